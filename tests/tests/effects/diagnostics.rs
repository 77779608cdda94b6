//! What an effect's author is told: its assets, its warnings, all its errors, and its emitters' figures.

use super::*;
use framewright::effect::{AssetKind, LoadError, LoadErrorKind, Target, WarningKind};
use framewright::scene::Mesh;
use proptest::prelude::*;
use std::time::Duration;

/// The text from a line and a column on.
fn text_at(text: &str, line: usize, column: usize) -> String {
    text.lines().nth(line - 1).unwrap().chars().skip(column - 1).collect()
}

#[test]
fn assets_are_listed_once_for_each_emitter_with_their_places() {
    let text = r#"Effect(version: 1, emitters: [
        Emitter(name: "smoke", spawn: [Burst(1)], renderers: [Light,
            Sprite(texture: "smoke", order: 2), Ribbon(texture: "smoke"), Component("hiß")]),
        Emitter(name: "rocks", spawn: [Burst(1)], renderers: [Mesh("rock", "moss"), Mesh(mesh: "é", texture: "smoke")]),
    ])"#;
    let effect = compile(text);
    let found = Vec::from_iter(effect.assets().iter().map(|it| (it.emitter, it.kind, &*it.name)));
    use AssetKind::{Component, Material, Mesh, Texture};
    let smoke = [(0, Texture, "smoke"), (0, Component, "hiß")];
    let rocks = [(1, Mesh, "rock"), (1, Material, "moss"), (1, Mesh, "é"), (1, Texture, "smoke")];
    assert_eq!(found, [&smoke[..], &rocks].concat());
    assert_eq!(effect.assets()[0].line, 3);
    for it in effect.assets() {
        assert!(
            text_at(text, it.line, it.column).starts_with(&format!("\"{}\"", it.name)),
            "{it:?}"
        );
    }
    assert_eq!(effect.with_target(Target::Gpu).unwrap().assets(), effect.assets());
}

#[test]
fn unknown_asset_gets_the_nearest_name_of_its_own_kind() {
    let fields = r#"spawn: [Burst(1)], renderers: [Sprite(texture: "cube"), Mesh("cueb"), Mesh("cube"), Mesh("tree")]"#;
    let (effect, mut scene) = (compile(&effect_text("", fields)), World::<()>::new().scene);
    let mesh = scene.add_mesh(Mesh::cube()).unwrap();
    ["rock", "cube"].into_iter().for_each(|name| scene.name_mesh(name, mesh).unwrap());
    let mut effects = Effects::new();
    let id = effects.add(&effect).unwrap();
    let warnings = effects.asset_warnings(id, &scene).unwrap();
    assert_eq!(
        Vec::from_iter(warnings.iter().map(|it| it.to_string())),
        [
            "1:98: unknown texture `cube`; give a texture this name",
            "1:112: unknown mesh `cueb`; did you mean `cube`?",
            "1:140: unknown mesh `tree`; expected `cube`, `rock`",
        ]
    );
}

#[test]
fn births_that_are_sure_not_to_fit_are_found_when_compiling() {
    for (fields, least) in [
        ("spawn: [Burst(5000)]", Some(5000)),
        ("spawn: [Burst(1000)]", None),
        ("spawn: [Burst(600), Burst(401)]", Some(1001)),
        ("spawn: [Burst(600), Burst(600, 2)]", None),
        ("spawn: [Burst(Range(2000, 3000))]", Some(2000)),
        ("spawn: [Burst(Range(900, 3000))]", None),
        (r#"spawn: [Burst("user.n * 2")]"#, Some(1400)),
        ("spawn: [Burst(5000, 3), Timing(2)]", None),
        ("spawn: [Burst(300), Timing(1, Forever), Lifetime(4)]", Some(1200)),
        ("spawn: [Burst(300), Timing(1, 3), Lifetime(4)]", None),
        ("spawn: [Rate(600), Lifetime(Range(2, 3))], update: [CollidePlane]", Some(1200)),
        ("spawn: [Rate(600), Lifetime(2), Timing(1)]", None),
        ("spawn: [Rate(600), Lifetime(2)], update: [KillPlane]", None),
        (r#"spawn: [Rate(600), Lifetime(2)], update: [Set("lifetime", 1)]"#, None),
        ("spawn: [Rate(Curve([(0, 9000), (0.1, 0)]))]", None),
        (r#"spawn: [FromChannel("c", 1001)]"#, Some(1001)),
    ] {
        let settings = r#"parameters: {"n": 700}, channels: {"c": {"x": Float}},"#;
        let effect = compile(&effect_text(settings, fields));
        assert_eq!(effect.warnings().len(), usize::from(least.is_some()), "{fields}");
        for (warning, least) in effect.warnings().iter().zip(least) {
            assert_eq!(warning.kind, WarningKind::OverCapacity);
            assert!(warning.message.ends_with(&format!("at least {least}")), "{fields}: {warning}");
        }
    }
    for (name, text) in shipped() {
        assert_eq!(compile(&text).warnings(), [], "{name}");
    }
}

proptest! {
    #![proptest_config(cases(40))]

    #[test]
    fn emitter_that_is_warned_of_does_drop_births(
        (rate, burst, capacity) in (0..40u32, 0..25u32, 1..50u32),
        (life, duration, loops) in (1..8u32, 1..5u32, 1..4u32),
    ) {
        let [life, duration] = [life, duration].map(|quarters| quarters as f32 / 4.0);
        let mut rig = Rig::new(&format!(
            "capacity: {capacity}, spawn: [Rate({rate}), Burst({burst}), Timing({duration}, {loops}),
            Lifetime(Range({life}, 2))]"
        ));
        let is_warned = !rig.effects.warnings(rig.effect).unwrap().is_empty();
        rig.run(26, 0.125);
        let dropped = rig.effects.emitter_stats(rig.effect).unwrap()[0].dropped;
        prop_assert!(!is_warned || dropped > 0);
        prop_assert!(is_warned || burst <= capacity);
    }
}

#[test]
fn figures_are_summed_over_instances_and_dropped_births_are_warned_of() {
    let mut rig = Rig::of(
        r#"Effect(version: 1, parameters: {"n": 1}, emitters: [
            Emitter(name: "calm", spawn: [Burst(2)]),
            Emitter(name: "full", capacity: 10, spawn: [Burst("user.n")]),
        ])"#,
    );
    assert_eq!(rig.effects.warnings(rig.effect), Ok(vec![]));
    let other = rig.spawn(InstanceDesc::default().ticking(framewright::particles::Ticking::Solo));
    for (id, count) in [(rig.id, 13.0), (other, 14.0)] {
        rig.effects.set_parameter(id, "n", count).unwrap();
    }
    rig.step(DT);
    let stats = rig.effects.emitter_stats(rig.effect).unwrap();
    let rows =
        Vec::from_iter(stats.iter().map(|it| (it.name, it.particles, it.dropped, it.cpu_time)));
    assert_eq!(rows, [("calm", 4, 0, Duration::ZERO), ("full", 20, 7, Duration::ZERO)]);
    let [warning] = &rig.effects.warnings(rig.effect).unwrap()[..] else { panic!() };
    assert_eq!((warning.kind, warning.emitter, warning.line), (WarningKind::DroppedBirths, 1, 3));
    assert!(warning.message.contains("`full` has dropped 7 births"), "{warning}");

    let is_timed = |rig: &mut Rig| {
        rig.step(DT);
        let stats = rig.effects.emitter_stats(rig.effect).unwrap();
        stats.iter().any(|it| !it.cpu_time.is_zero())
    };
    for is_on in [true, false, true] {
        rig.effects.set_emitter_timing(is_on);
        assert_eq!(is_timed(&mut rig), is_on);
    }
    [rig.id, other].into_iter().for_each(|id| rig.effects.kill(id).unwrap());
    assert!(!is_timed(&mut rig));
    rig.effects.remove(rig.effect).unwrap();
    assert!(rig.effects.warnings(rig.effect).is_err());
    assert!(rig.effects.asset_warnings(rig.effect, &World::<()>::new().scene).is_err());
}

#[test]
fn emitter_that_stays_on_the_cpu_says_why() {
    let text = r#"Effect(version: 1, emitters: [
        Emitter(name: "shell", spawn: [Burst(1)]),
        Emitter(name: "chips", spawn: [OnDeath("shell")], update: [CollideHost]),
        Emitter(name: "smoke", spawn: [OnBirth("chips")]),
    ])"#;
    assert_eq!(compile(text).warnings(), []);
    let effect = compile(text).with_target(Target::Gpu).unwrap();
    let mut effects = Effects::new();
    let id = effects.add(&effect).unwrap();
    let warnings = effects.warnings(id).unwrap();
    assert_eq!(effect.warnings(), &warnings[..2]);
    let expected = [
        ("feed the CPU emitter `chips`", "\"shell\")"),
        ("use `CollideHost`", "CollideHost"),
        ("the host simulates nothing on the GPU", "Emitter(name: \"smoke\""),
    ];
    assert_eq!(warnings.len(), expected.len());
    for (emitter, (it, (reason, place))) in warnings.iter().zip(expected).enumerate() {
        assert_eq!((it.kind, it.emitter), (WarningKind::CpuFallback, emitter));
        assert!(
            it.message.ends_with(reason) && text_at(text, it.line, it.column).starts_with(place),
            "{it}"
        );
    }
    assert!(effects.emitter_stats(id).unwrap().iter().all(|it| it.target == Target::Cpu));
}

#[test]
fn trace_names_emitters() {
    let mut rig =
        Rig::of(r#"Effect(version: 1, emitters: [Emitter(name: "sp\"arks", spawn: [Burst(1)])])"#);
    rig.scheduler.start_trace();
    let mut json = Vec::new();
    rig.step(DT).scheduler.finish_trace().write_json(&mut json).unwrap();
    assert!(String::from_utf8(json).unwrap().contains(r#""emitter sp\u0022arks""#));
}

/// Checks that the errors are at the marks `@`, which are taken out.
#[track_caller]
fn errors_at_marks(marked: &str) -> Vec<LoadError> {
    let text = marked.replace('@', "");
    let errors = Effect::check_bytes(text.as_bytes()).unwrap_err();
    let marks = marked.lines().zip(1..).flat_map(|(line, number)| {
        line.match_indices('@').enumerate().map(move |(n, (at, _))| (number, at + 1 - n))
    });
    let places = errors.iter().map(|it| (it.line, it.column));
    assert_eq!(Vec::from_iter(places), Vec::from_iter(marks), "{errors:#?}");
    assert!(
        errors
            .iter()
            .all(|it| !it.hint.is_empty() && !it.message_without_hint().contains(&it.hint))
    );
    assert!(errors.contains(&Effect::from_ron(&text).unwrap_err()));
    errors
}

#[test]
fn one_check_reports_every_error_with_its_place_and_a_hint() {
    let errors = errors_at_marks(
        r#"Effect(version: 1, warm_up: @-1, emitters: [
            Emitter(name: "a", capacity: @0, spawn: [Rate("5 * @ag"), Sphere(@true), @Gravity],
                update: [@Gravty, Drag("1 +@")], renderers: [Sprite(blend: @Add, @textur: "x")]),
            @Emitter(name: "b", update: [Set("@age", 1)]),
            Emitter(name: "c", target: Gpu, spawn: [Burst(1)], report: [@Death]),
        ])"#,
    );
    let told = |n: usize| (errors[n].message_without_hint(), &*errors[n].hint);
    assert_eq!(told(5), ("unknown module `Gravty`", "did you mean `Gravity`?"));
    assert!(told(3).1.starts_with("the module is `Sphere(radius: Float, speed: Float = 0"));
    assert_eq!(told(4), ("`Gravity` belongs in `update`", "move the module there"));
    assert!(told(11).1.contains("`target: Cpu`"));
}

#[test]
fn error_that_follows_from_another_is_not_reported() {
    for (settings, fields) in [
        ("", r#"spawn: [@Rat(5)]"#),
        ("", r#"@spwan: [Rate(5)]"#),
        ("", r#"spawn: [Rate(5), Cone(@angel: 5), Lifetime(seconds: Range(from: "@x", to: 2))]"#),
        ("", r#"attributes: {"heat": @[]}, spawn: [Rate(5), Size("heat"), Set("heat", "@hot")]"#),
        (
            "",
            r#"@atributes: {"heat": 1}, spawn: [Rate(5)], renderers: [Sprite(sort: Key("heat"))]"#,
        ),
        ("", r#"spawn: [OnDeath(@"nobody"), Size("source.size"), Size("@sise")]"#),
        (r#"parameters: {"k": @[]},"#, r#"spawn: [Rate("user.k"), Size("user.@wind")]"#),
        (
            r#"@arays: {"rows": {"x": Float}},"#,
            r#"spawn: [ForEach("rows"), Rate(1), Size("element.x")]"#,
        ),
        (r#"arrays: {"rows": {"x": @Flot}},"#, r#"spawn: [Rate("rows.x[0]")]"#),
    ] {
        errors_at_marks(&effect_text(settings, fields));
    }
    errors_at_marks(
        r#"Effect(version: 1, emitters: [Emitter(@nam: "a", spawn: [Rate(1)]),
            Emitter(name: "b", spawn: [OnDeath("a"), Size("emitters.a.count"), @Gravity])])"#,
    );
}

#[test]
fn check_stops_at_twenty_errors_or_at_one_that_hides_the_rest() {
    let many = effect_text("", &format!("spawn: [Rate(1)], update: [{}]", "Gravty, ".repeat(200)));
    assert_eq!(Effect::check_bytes(many.as_bytes()).unwrap_err().len(), 20);
    errors_at_marks("Effect(version: 1, warm_up: -1, emitters: [@)");
    errors_at_marks("Effect(version: @2, warm_up: -1, emitters: [Gravty])");
    let [missing] = &Effect::check_file("no such.ron").unwrap_err()[..] else { panic!() };
    assert_eq!(
        (missing.kind, missing.file.clone()),
        (LoadErrorKind::Io, Some("no such.ron".into()))
    );
    assert!(Effect::check_bytes(shipped()[0].1.as_bytes()).is_ok());
}

proptest! {
    #![proptest_config(cases(24))]

    #[test]
    fn check_of_a_damaged_file_has_the_error_of_loading_it(
        file in any::<prop::sample::Index>(),
        slips in prop::collection::vec(any::<prop::sample::Index>(), 1..5),
    ) {
        let mut bytes = file.get(&shipped()).1.clone().into_bytes();
        let letters = Vec::from_iter((0..bytes.len()).filter(|&n| bytes[n].is_ascii_alphabetic()));
        slips.iter().for_each(|slip| bytes[*slip.get(&letters)] = b'q');
        match (Effect::from_bytes(&bytes), Effect::check_bytes(&bytes)) {
            (Err(first), Err(all)) => prop_assert!(all.contains(&first)),
            (loaded, checked) => prop_assert!(loaded.is_ok() && checked.is_ok()),
        }
    }
}
