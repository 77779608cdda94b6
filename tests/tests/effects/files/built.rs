//! Effects that are built in code, and text from users that must stay text.

use super::outcome;
use crate::*;
use framewright::World;
use framewright::effect::{
    EffectBuilder, Input, LoadError, LoadErrorKind as Kind, Module, Stacks, Target, Type,
};
use framewright::packet::FramePacket;

/// Each would close or open something if it were pasted into RON or WGSL. None is an identifier.
const HOSTILE: [&str; 16] = [
    "5), Burst(7",
    "Rate(per_second: 5), Burst",
    "per_second: 5), Burst(count",
    "[Burst(7)]",
    "a\": 1, \"b",
    "a\", capacity: 1, enabled: \"",
    "1\"), Burst(\"7",
    "1; size = 7",
    "a\\",
    "\\u{22}",
    "Local /*",
    "Local // \n",
    "r#\"",
    "\0\r\u{feff}\u{301}'",
    "*/ } fn main() {",
    "<\"a\">",
];

fn rate(per_second: impl Into<Input>) -> Module {
    Module::new("Rate").with("per_second", per_second)
}

/// An emitter that spawns three particles in its first step.
fn emitter(name: &str) -> Stacks {
    Stacks::emitter(name).spawn(Module::new("Burst").with("count", 3))
}

fn effect(emitter: Stacks) -> EffectBuilder {
    Effect::builder().emitter(emitter)
}

/// The error of an effect that must be refused both as it is built and as its text, at one place.
#[track_caller]
fn refusal(builder: &EffectBuilder) -> LoadError {
    let text = builder.to_ron();
    let (built, parsed) =
        (builder.build().expect_err(&text), Effect::from_ron(&text).expect_err(&text));
    assert_eq!((built.line, built.column), (parsed.line, parsed.column), "{text}");
    built
}

#[test]
fn an_effect_built_in_code_equals_its_file() {
    let emitter =
        Stacks::emitter("e")
            .with("space", Input::word("Local"))
            .attribute("heat", Vec3::ONE)
            .spawn(Module::new("Rate").with("per_second", "user.rate * system.gain"))
            .spawn(Module::new("Velocity").with(
                "value",
                Input::tuple([Input::range(-1, 1.5), 2.into(), "emitter.age".into()]),
            ))
            .update(Module::new("Size").with("value", Input::curve([(0.0, 1), (1.0, 3)])))
            .renderer(Module::new("Sprite"));
    let system = Stacks::system().attribute("gain", 2.0);
    let built = Effect::builder()
        .with("warm_up", 0.25)
        .parameter("rate", 20.0)
        .system(system)
        .emitter(emitter);
    let mut written = Rig::with(
        r#"warm_up: 0.25, parameters: {"rate": 20}, system: (attributes: {"gain": 2}),"#,
        r#"space: Local, attributes: {"heat": (1, 1, 1)},
           spawn: [Rate("user.rate * system.gain"), Velocity((Range(-1, 1.5), 2, "emitter.age"))],
           update: [Size(Curve([(0, 1), (1, 3)]))]"#,
    );
    assert_eq!(hash(&Rig::of(&built.to_ron()).step(DT).effects), hash(&written.step(DT).effects));
    assert_eq!(outcome(&built.build().unwrap()), outcome(&compile(&built.to_ron())));
    assert_eq!(written.count(), 10);
}

#[test]
fn every_method_of_the_builder_makes_what_the_file_says() {
    let set = Module::new("Set").with("attribute", "gain").with("value", "gain + dt");
    let timing =
        Module::new("Timing").with("duration", 0.1f32).with("loops", Input::word("Forever"));
    let emitter = Stacks::emitter("e")
        .with("enabled", Input::word("true"))
        .with("capacity", Module::new("Some").with("value", 50u32))
        .with("target", Input::word("None"))
        .with("report", Input::list([Input::word("Birth")]))
        .attribute("n", 7u32)
        .attribute("on", true)
        .spawn(rate(1).with("per_second", 600))
        .spawn(timing)
        .spawn(Module::new("Point").with("at", "user.goal + path.count + hits.count"))
        .update(Module::new("Force").with("acceleration", Vec3::new(0.1, -0.0, 1e-40)))
        .renderer(Module::new("Sprite").with("sort", Module::new("Key").with("attribute", "age")));
    let built = effect(emitter)
        .with("budget", Module::new("").with("instances", 4))
        .parameter("goal", DVec3::new(0.1, 1e9 + 0.25, -3.0))
        .array("path", &[("at", Type::Position), ("a b", Type::Int)])
        .fx_array("attached")
        .channel("hits", &[])
        .fx_channel("bursts")
        .system(Stacks::system().attribute("gain", 1.0).update(set));
    let written = compile(&effect_text(
        r#"budget: (instances: 4), parameters: {"goal": Position(0.1, 1000000000.25, -3)},
           arrays: {"path": {"at": Position, "a b": Int}, "attached": Fx},
           channels: {"hits": {}, "bursts": Bursts},
           system: (attributes: {"gain": 1}, update: [Set("gain", "gain + dt")]),"#,
        r#"capacity: 50, report: [Birth], attributes: {"n": Int(7), "on": true},
           spawn: [Rate(600), Timing(0.1, Forever), Point("user.goal + path.count + hits.count")],
           update: [Force((0.1, -0.0, 1e-40))], renderers: [Sprite(sort: Key("age"))]"#,
    ));
    let direct = built.build().unwrap();
    assert!(direct.parameters().eq(written.parameters()));
    for effect in [direct.with_target(Target::Cpu).unwrap(), compile(&built.to_ron()), direct] {
        assert_eq!(outcome(&effect), outcome(&written));
    }
}

#[test]
fn text_where_an_identifier_belongs_is_refused_and_quoted() {
    for text in HOSTILE.into_iter().chain([""]) {
        let e = || Stacks::emitter("e");
        let mut places = vec![
            effect(e().spawn(rate(Input::word(text)))),
            effect(e().spawn(rate(Input::range(1, Input::word(text))))),
            effect(e().spawn(rate(Input::curve([(0.0, Input::word(text))])))),
            effect(e().spawn(rate(Input::tuple([Input::word(text)])))),
            effect(e().with("spawn", Input::list([Input::word(text)]))),
            effect(e().spawn(Module::new("Rate").with(text, 5))),
            effect(emitter("e").with(text, 5)),
            effect(emitter("e")).with(text, 5),
            effect(emitter("e")).system(Stacks::system().with(text, 5)),
        ];
        // A group may have no name.
        if !text.is_empty() {
            let module = || Module::new(text).with("count", 7);
            places.extend(
                [Stacks::spawn, Stacks::update, Stacks::renderer]
                    .map(|add| effect(add(emitter("e"), module()))),
            );
            places.push(effect(emitter("e")).with("bounds", module()));
        }
        for builder in places {
            let error = refusal(&builder);
            assert!(
                error.kind == Kind::Syntax && error.message.contains(&format!("{text:?}")),
                "{error}"
            );
        }
    }
}

#[test]
fn text_where_an_expression_or_its_names_belong_is_refused() {
    for text in HOSTILE.into_iter().filter(|text| !text.starts_with("Local")) {
        let set = |attribute: &str, value: &str| {
            Module::new("Set").with("attribute", attribute).with("value", value)
        };
        let places = [
            effect(emitter("e").spawn(rate(text))),
            effect(emitter("e").update(set("size", text))),
            effect(emitter("e").update(set(text, "1"))),
            effect(emitter("e").attribute(text, 1.0)),
            effect(emitter("e")).array(text, &[("x", Type::Float)]),
            effect(emitter("e")).channel(text, &[("x", Type::Float)]),
            effect(emitter("e")).fx_array(text),
            effect(emitter("e")).fx_channel(text),
        ];
        for builder in places {
            assert_eq!(refusal(&builder), Effect::from_ron(&builder.to_ron()).unwrap_err());
        }
    }
}

/// An effect that has `name` in every place where any text is a valid name.
fn named(name: &str) -> EffectBuilder {
    let size = Module::new("Size").with("value", Module::new("Parameter").with("name", name));
    let mesh = Module::new("Mesh").with("mesh", name).with("material", name).with("texture", name);
    let sparks = Stacks::emitter("sparks").spawn(Module::new("OnDeath").with("emitter", name));
    effect(emitter(name).spawn(size).renderer(mesh))
        .emitter(sparks)
        .parameter(name, 2.0)
        .array("rows", &[(name, Type::Float)])
        .channel("hits", &[(name, Type::Float)])
}

#[test]
fn any_text_is_kept_as_a_name() {
    for name in HOSTILE {
        let builder = named(name);
        for effect in [builder.build().unwrap(), compile(&builder.to_ron())] {
            assert!(effect.emitters().map(|it| it.0).eq([name, "sparks"]));
            assert!(effect.parameters().eq([(name, Value::Float(2.0))]));
        }
        let mut rig = Rig::of(&builder.to_ron());
        rig.effects.set_array(rig.id, "rows", name, &[1f32]).unwrap();
        assert_eq!(rig.step(DT).values_of(name, "size"), [Value::Float(2.0); 3]);
    }
}

#[test]
fn no_name_reaches_a_shader() {
    let shaders = |name: &str, attribute: &str| {
        let set = Module::new("Set")
            .with("attribute", attribute)
            .with("value", &*format!("{attribute}_rows.x[id]"));
        let sprite = Module::new("Sprite").with("attributes", Input::list([attribute]));
        let third = emitter("third").attribute(attribute, 0.0).update(set).renderer(sprite);
        let builder =
            named(name).array(&format!("{attribute}_rows"), &[("x", Type::Float)]).emitter(third);
        let (scheduler, mut world) = (Scheduler::new(0).unwrap(), World::<()>::new());
        let effect = builder.build().unwrap().with_target(Target::Gpu).unwrap();
        let effect = world.effects.add(&effect).unwrap();
        world.effects.spawn(effect, InstanceDesc::default()).unwrap();
        world.run_frame(&scheduler, &mut (), DT).unwrap();
        let mut packet = FramePacket::default();
        world.write_packet(&scheduler, &mut packet);
        let emitters = &packet.gpu_effects()[0].program.emitters;
        emitters.iter().map(|emitter| emitter.source.clone()).collect::<Vec<_>>()
    };
    let plain = shaders("plain", "heat");
    assert!(plain.len() == 3 && plain.iter().all(|source| source.contains("fn ")));
    for (name, attribute) in
        HOSTILE.into_iter().zip(["fn", "v0", "state", "गर्मी"].into_iter().cycle())
    {
        assert_eq!(shaders(name, attribute), plain, "{name:?} and {attribute}");
    }
}

#[test]
fn a_number_that_is_not_finite_is_refused_as_a_number() {
    for number in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
        let places = [
            effect(emitter("e").spawn(rate(number))),
            effect(emitter("e").spawn(rate(f64::from(number)))),
            effect(emitter("e").spawn(rate(1e300))),
            effect(emitter("e").spawn(rate(Input::curve([(number, 1)])))),
            effect(emitter("e").spawn(Module::new("Point").with("at", Vec3::splat(number)))),
            effect(emitter("e").attribute("heat", number)),
            effect(emitter("e")).parameter("goal", DVec3::splat(number.into())),
            effect(emitter("e")).with("warm_up", number),
        ];
        for builder in places {
            let error = refusal(&builder);
            assert!(error.kind == Kind::Invalid && error.message.contains("finite"), "{error}");
        }
    }
}

#[test]
fn an_error_points_into_the_text_of_the_built_effect() {
    let drag = Module::new("Drag").with("rate", "1 +\n\t/* \"é\" */ agee");
    let builder = effect(emitter("a\nb").update(drag));
    let (error, text) = (refusal(&builder), builder.to_ron());
    let line = text.lines().nth(error.line - 1).unwrap();
    assert!(line.chars().skip(error.column - 1).collect::<String>().starts_with("agee"), "{error}");
    assert!(error.message.contains("did you mean `age`?"), "{error}");
}

#[test]
fn a_built_effect_has_the_limits_of_a_file_on_a_small_stack() {
    let check = || {
        let nested = |depth| (0..depth).fold(Input::from(1), |inner, _| Input::tuple([inner]));
        let drag = |input| effect(emitter("e").update(Module::new("Drag").with("rate", input)));
        // The effect, its emitters, the emitter, its stack and the module are five levels.
        drag(nested(64 - 5)).build().unwrap();
        let too_much = [
            (nested(64 - 4), "64 levels"),
            (nested(20_000), "64 levels"),
            (Input::list(vec![1; 1 << 18]), "262144 values"),
            (Input::from(&*" ".repeat(4 << 20)), "4 MiB"),
        ];
        for (input, limit) in too_much {
            let error = refusal(&drag(input));
            assert!(error.kind == Kind::Limit && error.message.contains(limit), "{error}");
        }
    };
    std::thread::Builder::new().stack_size(512 << 10).spawn(check).unwrap().join().unwrap();
}
