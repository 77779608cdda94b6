//! The inputs of renderers, as a host reads them from a packet.

use framewright::effect::Effect;
use framewright::glam::{Quat, Vec3, Vec4};
use framewright::packet::{DrawInput, InputValue, ParticleFrame};
use proptest::prelude::*;

use crate::{DT, Rig, cases, effect_text};

impl Rig {
    fn frame(&mut self) -> ParticleFrame {
        let mut frame = ParticleFrame::default();
        self.effects.write_particles(&self.scheduler, &mut frame);
        frame
    }

    /// An input of the last emitter's first renderer, for each particle from the oldest.
    fn input(&mut self, input: DrawInput) -> Vec<Vec4> {
        let frame = self.frame();
        let group = frame.groups().last().unwrap();
        let mut order = Vec::from_iter(0..group.records().len());
        order.sort_by_key(|&n| group.records()[n].id);
        order.into_iter().map(|n| group.input(&group.renderers()[0], input, n)).collect()
    }
}

#[test]
fn an_input_of_plain_numbers_is_a_constant_and_any_other_follows_its_particle() {
    let mut rig = Rig::with(
        r#"parameters: {"glow": 2},"#,
        r#"attributes: {"steps": 0}, spawn: [Burst(3), Lifetime(2)], update: [Set("steps", "steps + 1")],
        renderers: [Sprite(scale: (2, 3), erosion: "life", custom: "(steps, burst.share, id, user.glow)")]"#,
    );
    rig.run(2, 0.25);
    let frame = rig.frame();
    let scale = frame.groups()[0].renderers()[0].input(DrawInput::Scale);
    assert_eq!(scale, Some(&InputValue::Constant(Vec4::new(2.0, 3.0, 1.0, 1.0))));
    assert_eq!(rig.input(DrawInput::Erosion), [Vec4::X * 0.25; 3]);
    assert_eq!(rig.input(DrawInput::Emission), [Vec4::ZERO; 3]);
    let expected = [0.0, 1.0, 2.0].map(|id| Vec4::new(2.0, id / 2.0, id, 2.0));
    assert_eq!(rig.input(DrawInput::Custom), expected);
}

#[test]
fn a_renderers_inputs_leave_the_simulation_as_it_was() {
    let positions = |renderer: &str| {
        let stacks =
            r#"spawn: [Rate(300), Sphere(1, 2)], update: [Force(Range(-9, 9)), Size("random()")]"#;
        let mut rig = Rig::new(&format!("{stacks}, renderers: [{renderer}]"));
        (rig.run(9, DT).positions(), rig.floats("size"))
    };
    let styled =
        r#"Sprite(scale: Range(1, 2), spin_axis: Random, space: Local, erosion: "random()")"#;
    assert_eq!(positions(styled), positions("Sprite"));
}

#[test]
fn an_input_can_read_a_later_emitter_and_its_own_parent() {
    let mut rig = Rig::of(
        r#"Effect(version: 1, emitters: [
            Emitter(name: "far", spawn: [Burst(2), Size("5 + id")]),
            Emitter(name: "e", spawn: [ForEach("emitters.far"), Burst(1)],
                renderers: [Sprite(custom: "(element.size, emitters.late.count, initial.size, 0)")]),
            Emitter(name: "late", spawn: [Burst(7)]),
        ])"#,
    );
    let expected = [5.0, 6.0].map(|size| Vec4::new(size, 7.0, 1.0, 0.0));
    assert_eq!(rig.run(2, DT).input(DrawInput::Custom), expected);
}

#[test]
fn a_scroll_can_read_another_emitter() {
    let mut rig = Rig::of(
        r#"Effect(version: 1, emitters: [
            Emitter(name: "e", spawn: [Burst(1)], renderers: [Sprite(texture: Texture(name: "t", scroll: "emitters.late.count"))]),
            Emitter(name: "late", spawn: [Burst(2)]),
        ])"#,
    );
    assert_eq!(rig.step(0.25).input(DrawInput::TextureOffset), [Vec4::new(-0.5, -0.5, 0.0, 0.0)]);
}

#[test]
fn scrolling_is_as_precise_after_an_hour() {
    let texture = r#"Texture(name: "t", offset: (0.5, 0), scroll: (0.25, -1))"#;
    let mut rig = Rig::new(&format!("spawn: [Rate(1)], renderers: [Sprite(texture: {texture})]"));
    rig.effects.seek(rig.id, 3_600.0).unwrap();
    let seconds = 0.0011;
    rig.step(0.0).step(seconds);
    let offset = rig.input(DrawInput::TextureOffset)[0];
    let expected = Vec4::new(0.5 - 0.25 * seconds, seconds - 2.0, 0.0, 0.0);
    assert!(offset.abs_diff_eq(expected, 1e-5), "{offset} is not {expected}");
}

#[test]
fn an_input_that_is_not_finite_is_zero_and_leaves_the_bounds_alone() {
    let mut rig = Rig::new(
        r#"spawn: [Burst(2)], renderers: [Sprite(scale: "1 / id", erosion: "sqrt(id - 1) + 1")]"#,
    );
    for _ in 0..2 {
        let scales = rig.step(DT).input(DrawInput::Scale);
        assert_eq!(scales, [Vec4::new(0.0, 0.0, 1.0, 1.0), Vec4::ONE]);
        assert!(rig.input(DrawInput::Erosion).iter().all(|it| it.is_finite()));
        assert!(rig.frame().groups()[0].spans()[0].bounds.half_extent.max_element() < 1.0);
    }
}

#[test]
fn a_mesh_or_a_height_field_does_not_disturb_emitters_that_read_others() {
    let mut rig = Rig::of(
        r#"Effect(version: 1, emitters: [
            Emitter(name: "a", spawn: [Burst(2)], update: [CollideHeightField("ground")]),
            Emitter(name: "b", spawn: [Burst(5)]),
            Emitter(name: "none", spawn: [Burst(1), MeshSurface("missing")]),
            Emitter(name: "e", spawn: [ForEach("emitters.a"), Burst(1)], renderers: [Sprite(custom: "emitters.b.count")]),
        ])"#,
    );
    assert_eq!(rig.run(2, DT).input(DrawInput::Custom), [Vec4::splat(5.0); 2]);
}

#[test]
fn a_mistake_in_a_renderer_is_named() {
    for (renderer, words) in [
        (r#"Sprite(pivot: ("life", 0))"#, "the same for every particle"),
        ("Sprite(scale: (1, 2, 3))", "Vec2"),
        (r#"Sprite(erosion: "lief")"#, "`life`"),
        ("Sprite(edge_color: (1, 0, 0))", "needs an `erosion`"),
        ("Sprite(distortion: 1, blend: Additive)", "must be `Alpha`"),
        ("Sprite(distortion: 1, lit: true)", "nothing beside `distortion`"),
        ("Sprite(orientation: (0, 0, 0, 1), facing: Velocity)", "nothing beside `orientation`"),
        (r#"Sprite(scale: "life", sort: Key("draw.size"))"#, "unknown attribute"),
        ("Sprite(orientation: 1)", "not Vec4"),
        ("Sprite(space: Loca)", "`Local`"),
        ("Sprite(closed: true)", "`Sprite` field"),
        ("Ribbon(smoothing: 17)", "16"),
        ("Light(scale: 2)", "`Light` field"),
        (r#"Sprite(mask: Texture(name: "t", region: (0.5, 0, 0.6, 1)))"#, "outside its texture"),
        (r#"Sprite(mask: Texture(name: "t", region: 1))"#, "left, top"),
        ("Sprite(texture: Texture(scroll: 1))", "needs `name`"),
    ] {
        let text = effect_text("", &format!("spawn: [Burst(1)], renderers: [{renderer}]"));
        let error = Effect::from_ron(&text).unwrap_err().to_string();
        assert!(error.contains(words), "{renderer}: {error}");
    }
}

proptest! {
    #![proptest_config(cases(24))]

    #[test]
    fn bounds_hold_every_corner_of_a_scaled_and_turned_sprite(
        scale in prop::array::uniform2(-6.0f32..6.0),
        pivot in prop::array::uniform2(-2.0f32..2.0),
        axis in prop::array::uniform3(0.1f32..1.0),
        varies: bool,
    ) {
        let ([x, y], [left, up], [a, b, c]) = (scale, pivot, axis);
        let scale = if varies { format!(r#""({x}, {y}) * (1 + 9 * age)""#) } else { format!("({x}, {y})") };
        let turn = format!("compose(axis_angle(({a}, {b}, {c}), id), axis_angle((1, 0, 0), 2))");
        let mut rig = Rig::new(&format!(
            r#"spawn: [Rate(200), Sphere(1)], update: [Size("1 + life")],
            renderers: [Sprite(scale: {scale}, pivot: ({left}, {up}), orientation: "{turn}")]"#
        ));
        let frame = rig.run(6, DT).frame();
        let (group, bounds) = (&frame.groups()[0], frame.groups()[0].spans()[0].bounds);
        for (n, record) in group.records().iter().enumerate() {
            let input = |input| group.input(&group.renderers()[0], input, n);
            let turn = Quat::from_vec4(input(DrawInput::Orientation));
            let model = Quat::from_axis_angle(Vec3::from(axis).normalize(), record.id as f32) * Quat::from_rotation_x(2.0);
            prop_assert!(turn.abs_diff_eq(model, 1e-3));
            for corner in [[-0.5, -0.5], [-0.5, 0.5], [0.5, -0.5], [0.5, 0.5]] {
                let own = (Vec4::new(corner[0], corner[1], 0.0, 0.0) - input(DrawInput::Pivot)) * input(DrawInput::Scale);
                let point = record.position + turn * own.truncate() * record.size;
                prop_assert!((point.as_dvec3() - bounds.center).abs().cmple(bounds.half_extent + 1e-3).all());
            }
        }
    }
}
