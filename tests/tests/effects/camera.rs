//! `camera.position`: what it reads, and that it never reaches the simulation.

use super::*;
use framewright::effect::LoadErrorKind;
use framewright::glam::Quat;
use framewright::scene::View;
use framewright::tick::TickDesc;
use proptest::prelude::*;

const SEES: &str = r#"attributes: {"eye": (0, 0, 0)}, spawn: [Burst(1), Lifetime(9)], update: [Set("eye", "camera.position")]"#;

#[test]
fn camera_is_in_the_emitters_space_and_precise_far_from_the_origin() {
    let far = DVec3::new(1e9, 0.0, -3e8);
    let place = Transform::new(far, Quat::from_rotation_y(90f32.to_radians()), Vec3::splat(2.0));
    for (space, expected) in [("World", [4.25, 1.0, 0.0]), ("Local", [0.0, 0.5, 2.125])] {
        let mut rig = Rig::new(&format!("space: {space}, {SEES}"));
        rig.effects.teleport(rig.id, place).unwrap();
        rig.effects.set_camera(Some(far + DVec3::new(4.25, 1.0, 0.0))).unwrap();
        assert!(rig.effects.set_camera(Some(DVec3::NAN)).is_err());
        for _ in 0..2 {
            assert_near(rig.step(DT).vectors("eye")[0], expected, 1e-5);
        }
    }
}

#[test]
fn world_reads_its_first_view_as_this_frame_has_placed_it_unless_a_camera_is_set() {
    let mut game = Game::of(&effect_text("", SEES));
    let eye = |game: &mut Game| {
        let id = game.id;
        game.run(1, DT).world.effects.particles(id, "e").unwrap().values("eye").unwrap().next()
    };
    assert_eq!(eye(&mut game), Some(Vec3::ZERO.into()));
    let view_at = |x| View::orthographic(1.0, 1.0, 0.0, 1.0).placed(DVec3::X * x, Quat::IDENTITY);
    let [first, _] = [1.0, 2.0].map(|x| game.world.scene.add_view(view_at(x)).unwrap());
    let moves = game.world.add_tick(TickDesc::new("camera"), move |_, tick| {
        tick.scene.set_view(first, view_at(3.0)).unwrap();
    });
    moves.unwrap();
    for (set, expected) in [(None, 3.0), (Some(DVec3::X * 5.0), 5.0), (None, 3.0)] {
        game.world.effects.set_camera(set).unwrap();
        assert_eq!(eye(&mut game), Some((Vec3::X * expected).into()));
    }
}

/// Each case has `@` for the use that is at fault, between uses that are not.
#[test]
fn use_that_could_reach_the_simulation_is_refused_where_it_stands() {
    let second = |spawn: &str| format!(r#"), Emitter(name: "f", spawn: [{spawn}]"#);
    for (system, spawn, update, other, reached) in [
        ("", r#"Point("@")"#, "", String::new(), "the `position` of `e`"),
        ("", "", r#"Force("@ - position")"#, String::new(), "the `velocity` of `e`"),
        ("", r#"Lifetime("@.x")"#, "", String::new(), "the `lifetime` of `e`"),
        ("", "", r#"Kill("log(@.x) > 1")"#, String::new(), "the deaths or collisions of `e`"),
        ("", "", r#"CollideSphere(1, "@")"#, String::new(), "of `e`"),
        ("", r#"Rate("@.y")"#, "", String::new(), "the spawning of `e`"),
        ("", r#"Timing("@.y")"#, "", String::new(), "the spawning of `e`"),
        (
            r#"Set("t", "s"), Set("s", "@.z")"#,
            r#"Burst("system.t")"#,
            "",
            String::new(),
            "the spawning of `e`",
        ),
        ("", "", r#"Kill("a > 1"), Set("a", "b"), Set("b", "@.x")"#, String::new(), "the deaths"),
        (
            "",
            r#"Set("a", "@.x")"#,
            r#"Set("a", 0), Drag("initial.a")"#,
            String::new(),
            "the `velocity`",
        ),
        (
            "",
            "",
            r#"Size("@.x")"#,
            second(r#"OnDeath("e"), Size("source.size")"#),
            "`f`, which reads it from `e`",
        ),
        (
            "",
            "",
            r#"Size("@.x")"#,
            second(r#"Rate(1), Size("emitters.e.size[0]")"#),
            "`f`, which reads",
        ),
        (
            "",
            "",
            r#"Size("@.x")"#,
            second(r#"ForEach("emitters.e"), Rate(1), Size("element.size")"#),
            "`f`, which reads",
        ),
        ("", "", "", second(r#"ForEach("emitters.e"), Rate("@.x")"#), "what spawns from it"),
        ("", "", "", second(r#"OnBirth("e", "@.x")"#), "the spawning of `f`"),
    ] {
        let list =
            |modules: &str| if modules.is_empty() { String::new() } else { format!("{modules},") };
        let (spawn, update) = (list(spawn), list(update));
        let marked = effect_text(
            &format!(
                r#"/* camera */ system: System(attributes: {{"s": 0, "t": 0}}, update: [{system}]),"#
            ),
            &format!(
                r#"attributes: {{"a": 0, "b": 0}}, spawn: [Burst(1), Rotation("camera.position.x"), {spawn}], update: [{update} Color("camera.position.x")]{other}"#
            ),
        );
        let error = Effect::from_ron(&marked.replace('@', "camera.position")).unwrap_err();
        assert!(
            error.kind == LoadErrorKind::Invalid && error.message.contains(reached),
            "{marked}: {error}"
        );
        assert_eq!(Some(error.column - 1), marked.find('@'), "{marked}");
        compile(&marked.replace('@', "system.position"));
    }
}

#[test]
fn array_attribute_parameter_or_emitter_can_still_be_called_camera() {
    for (settings, fields) in [
        (
            r#"arrays: {"camera": {"position": Vec3}},"#,
            r#"spawn: [Burst(1), Velocity("camera.position[0] + 2")]"#,
        ),
        (
            r#"channels: {"camera": {"x": Float}},"#,
            r#"spawn: [Burst(1), Velocity("camera.count + 2")]"#,
        ),
        ("", r#"attributes: {"camera": (2, 0)}, spawn: [Burst(1), Velocity("camera.x")]"#),
        (r#"parameters: {"camera": 2},"#, r#"spawn: [Burst(1), Velocity("user.camera")]"#),
        (
            r#"system: System(attributes: {"camera": 1}, spawn: [Set("camera", "camera * 2")]),"#,
            r#"spawn: [Burst(1), Velocity("system.camera")]"#,
        ),
    ] {
        assert_eq!(Rig::with(settings, fields).step(DT).vectors("velocity"), [Vec3::splat(2.0)]);
    }
    compile(
        r#"Effect(version: 1, emitters: [Emitter(name: "camera", spawn: [Burst(1)]),
            Emitter(name: "e", spawn: [Burst(1), Point("emitters.camera.position[0]")])])"#,
    );
    let error =
        Effect::from_ron(&effect_text("", r#"spawn: [Burst(1), Size("camera.postion.x")]"#));
    assert_eq!(error.unwrap_err().hint, "did you mean `position`?");
}

#[test]
fn value_that_is_not_finite_becomes_zero_and_kills_nothing() {
    let mut rig = Rig::new(
        r#"spawn: [Burst(1), Lifetime(9)], update: [Size("1 / distance(position, camera.position)")], renderers: [Sprite]"#,
    );
    for (x, size) in [(0.0, 0.0), (4.0, 0.25), (0.0, 0.0)] {
        rig.effects.set_camera(Some(DVec3::X * x)).unwrap();
        assert_eq!(rig.step(DT).floats("size"), [size]);
        assert_eq!(drawn(&rig.effects)[0].record.size, size);
    }
}

#[test]
fn hash_keeps_the_parts_of_an_attribute_that_do_not_depend_on_the_camera() {
    let hash_with = |red: u32| {
        let update =
            format!(r#"update: [Set("color.a", "camera.position.x"), Set("color.r", {red})]"#);
        hash(&Rig::new(&format!("spawn: [Burst(1)], {update}")).step(DT).effects)
    };
    assert_ne!(hash_with(1), hash_with(2));
}

#[test]
fn reload_carries_nothing_from_the_camera_into_the_simulation() {
    let text = |value: &str, update: &str| {
        effect_text(
            &format!(r#"system: System(attributes: {{"s": 0}}, spawn: [Set("s", "{value}")]),"#),
            &format!(r#"spawn: [Burst(1), Size("{value}")], update: [{update}]"#),
        )
    };
    let [a, b] = [1.0, 2.0].map(|x| {
        let mut rig = Rig::of(&text("camera.position.x", ""));
        rig.effects.set_camera(Some(DVec3::X * x)).unwrap();
        rig.step(DT);
        rig.effects
            .reload(rig.effect, &compile(&text("random()", r#"Force("size + system.s")"#)))
            .unwrap();
        hash(&rig.step(DT).effects)
    });
    assert_eq!(a, b);
}

const TARGETS: [&str; 12] = [
    "a",
    "a",
    "b",
    "b",
    "size",
    "color.a",
    "color",
    "rotation",
    "frame",
    "lifetime",
    "velocity.x",
    "position.y",
];
const VALUES: [&str; 9] = [
    "camera.position.x",
    "distance(position, camera.position)",
    "1 / camera.position.x",
    "sqrt(camera.position.x - 1) * life",
    "system.s",
    "a + 1",
    "b * size",
    "color.a",
    "random() + 0.2",
];

fn sets() -> impl Strategy<Value = String> {
    let set = (prop::sample::select(&TARGETS[..]), prop::sample::select(&VALUES[..]));
    let set = set.prop_map(|(target, value)| format!(r#"Set("{target}", "{value}"),"#));
    prop::collection::vec(set, 0..4).prop_map(|sets| sets.concat())
}

proptest! {
    #![proptest_config(cases(32))]

    /// Whatever the compiler lets through must hash alike.
    #[test]
    fn worlds_with_different_cameras_have_equal_hashes_and_events(
        (spawn, update) in (sets(), sets()),
        settings in prop::sample::select(&["", "fixed_step: 0.04,", "warm_up: 0.1,"][..]),
    ) {
        let text = format!(
            r#"Effect(version: 1, {settings}
            system: System(attributes: {{"s": 0}}, update: [Set("s", "s + camera.position.x")]), emitters: [
            Emitter(name: "e", attributes: {{"a": 0, "b": 1}}, report: [Death], renderers: [Sprite],
                spawn: [Rate(90), Lifetime(0.1), {spawn}], update: [{update} SizeOverLife("1 - life")]),
            Emitter(name: "f", spawn: [OnDeath("e")])])"#
        );
        if let Err(error) = Effect::from_ron(&text) {
            prop_assert!(error.message.contains("only for what is drawn"), "{}", error);
            return Ok(());
        }
        let mut rigs = [(); 2].map(|()| Rig::of(&text));
        for frame in 0..5 {
            for (rig, x) in rigs.iter_mut().zip([0.0, 2.0 + f64::from(frame)]) {
                rig.effects.set_camera(Some(DVec3::X * x))?;
                rig.step(0.05);
            }
            prop_assert_eq!(hash(&rigs[0].effects), hash(&rigs[1].effects));
            prop_assert_eq!(rigs[0].effects.events(), rigs[1].effects.events());
        }
    }
}
