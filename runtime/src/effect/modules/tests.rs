//! Holds the modules to their own rules, and the reference and the shipped effects to the modules.

use super::catalogue::{built_in, module_names};
use super::schema::{BuiltInModule, FieldKind, Needs, Phase};
use super::usage::Usage;
use crate::effect::document::parse;
use crate::effect::expression::functions;
use crate::effect::tests::read;
use crate::effect::{Effect, Input, Module, Stacks, Target, Type};

/// An effect that uses `module` with only its required fields, in each stack where it can stand.
fn effect_with(module: &BuiltInModule) -> Effect {
    let required = module.fields.iter().filter(|field| field.default.is_empty());
    let used = required.fold(Module::new(module.name), |used, field| match field.kind {
        FieldKind::Plain(Type::Bool) => used.with(field.name, true),
        FieldKind::Surface(_) => used.with(field.name, "ground"),
        _ => used.with(field.name, Input::range(1, 2)),
    });
    let mut emitter = Stacks::emitter("e").spawn(Module::new("Rate").with("per_second", 1));
    if module.needs == Needs::FxArray {
        emitter = emitter.spawn(Module::new("ForEach").with("of", "fx"));
    }
    let emitter = match module.phase {
        Phase::Spawn => emitter.spawn(used),
        Phase::Both => emitter.spawn(used.clone()).update(used),
        _ => emitter.update(used),
    };
    let built = Effect::builder().fx_array("fx").emitter(emitter).build();
    built.unwrap_or_else(|error| panic!("`{}` does not compile: {error}", module.name))
}

#[test]
fn every_module_compiles_and_stays_on_the_cpu_only_if_it_calls_the_host() {
    for module in built_in() {
        let sweep = module.shape.map_or(&[][..], |shape| shape.sweep);
        let calls_host = [module.code, sweep].concat().concat().contains("trace(");
        let effect = effect_with(module).with_target(Target::Gpu).unwrap();
        let expected = if calls_host { Target::Cpu } else { Target::Gpu };
        assert!(effect.emitters().eq([("e", expected)]), "`{}` has the wrong `needs`", module.name);
    }
}

/// The integrator takes more care over a force that reads the velocity, so it must know of such reads.
#[test]
fn a_force_reads_the_attributes_in_its_own_code() {
    let node = parse(r#"Vortex(strength: "spin")"#).unwrap();
    let reads = ["position", "spin", "velocity", "along", "center"]
        .map(|it| Usage::of(&node, true).reads(it));
    assert_eq!(reads, [true, true, false, false, false]);
}

#[test]
fn no_two_modules_have_one_name() {
    for name in module_names() {
        assert_eq!(module_names().filter(|other| *other == name).count(), 1, "`{name}`");
    }
}

#[test]
fn the_reference_lists_every_module_with_its_fields() {
    let reference = read("../docs/effect-reference.md");
    for name in module_names() {
        assert!(reference.contains(&format!("`{name}(")), "add `{name}` to the effect reference");
    }
    for module in built_in() {
        let fields = module.fields.iter().map(|field| match field.default {
            "" => field.name.into(),
            default => format!("{} = {default}", field.name),
        });
        let fields = fields.collect::<Vec<_>>().join(", ");
        let fields = fields.replace("bounce = 0.5, friction = 0.2, min_speed = 0.5", "..");
        let signature = format!("`{}({fields})`", module.name);
        assert!(reference.contains(&signature), "add {signature} to the effect reference");
        let forces = reference.lines().find(|line| line.starts_with("The forces are")).unwrap();
        let is_listed = forces.contains(&format!("`{}`", module.name));
        let is_force = matches!(module.phase, Phase::Force | Phase::Drag);
        assert_eq!(is_listed, is_force, "`{}` in the reference's list of forces", module.name);
    }
}

/// A fuzzer would take very long to come upon a name by itself.
#[test]
fn the_seeds_of_the_fuzzer_compile_and_use_every_module_field_and_function() {
    let files =
        std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/fuzz/seeds/effect"));
    let mut all = String::new();
    for path in files.unwrap().map(|file| file.unwrap().path()) {
        Effect::load(&path).unwrap();
        all += &std::fs::read_to_string(path).unwrap();
    }
    let fields = built_in().flat_map(|module| module.fields).map(|field| field.name);
    for name in module_names().chain(fields).chain(functions::names()) {
        let is_used = all.split(|c: char| !c.is_alphanumeric() && c != '_').any(|it| it == name);
        assert!(is_used, "use `{name}` in one of the effects in `tests/fuzz/seeds/effect`");
    }
}

/// The shipped effects are the examples of the modules, and many other tests run them.
#[test]
fn the_shipped_effects_use_every_module() {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/effects")).unwrap();
    let paths = files.map(|file| file.unwrap().path());
    let effects = paths.filter(|it| it.extension() == Some("ron".as_ref()));
    let all: String = effects.map(|path| std::fs::read_to_string(path).unwrap()).collect();
    for name in module_names() {
        let code = all.lines().filter_map(|line| line.split("//").next());
        let is_used =
            code.flat_map(|it| it.split(|c: char| !c.is_alphanumeric())).any(|it| it == name);
        assert!(is_used, "use `{name}` in one of the effects in `runtime/effects`");
    }
}
