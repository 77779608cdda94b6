//! Height fields.

use super::*;
use framewright::glam::{DVec2, Quat, Vec2};
use framewright::particles::{EffectError, HeightField};
use proptest::prelude::*;

/// The samples along each side of a field, which are half a metre apart.
const SIDE: usize = 17;

/// A field around `center`, with the heights that `height` gives for offsets from there.
fn field(center: DVec3, height: impl Fn(f32, f32) -> f32) -> HeightField {
    let offset = |n: usize| n as f32 / 2.0 - 4.0;
    let heights =
        Vec::from_iter((0..SIDE * SIDE).map(|n| height(offset(n % SIDE), offset(n / SIDE))));
    HeightField::new(&heights, SIDE, Vec2::splat(0.5), center - DVec3::new(4.0, 0.0, 4.0)).unwrap()
}

impl Rig {
    fn over(mut self, field: &HeightField) -> Self {
        self.effects.set_height_field("g", field);
        self
    }
}

/// How far a point is above the triangles of such a field, unless it is beyond the edge.
fn clearance(point: DVec3, height: impl Fn(f32, f32) -> f32) -> Option<f64> {
    let grid = DVec2::new(point.x, point.z) * 2.0;
    let (cell, DVec2 { x, y: z }) = (grid.floor(), grid - grid.floor());
    let at =
        |x: f64, z: f64| f64::from(height((cell.x + x) as f32 / 2.0, (cell.y + z) as f32 / 2.0));
    let side = if x > z { at(1.0, 0.0) } else { at(0.0, 1.0) };
    let ground = at(0.0, 0.0) * (1.0 - x.max(z)) + side * (x - z).abs() + at(1.0, 1.0) * x.min(z);
    (grid.abs().max_element() < 8.0).then_some(point.y - ground)
}

proptest! {
    #![proptest_config(cases(6))]

    #[test]
    fn a_shot_hits_rough_ground_where_it_first_touches_anywhere_in_the_world(
        (a, b, far) in (1.0..9f32, 1.0..9f32, prop_oneof![Just(0.0), Just(1e7)]),
    ) {
        let (height, center) = (|x: f32, z: f32| (a * x).sin() * (b * z + x).cos(), DVec3::splat(far));
        let mut rig = Rig::new(
            r#"report: [Collision], attributes: {"start": (0, 0, 0), "aim": (0, 0, 0)},
            spawn: [Burst(60), Box((10, 0.5, 10), (0, 1.3, 0)), Set("start", "position"),
                Velocity("position * (-30, -20, -30)"), Set("aim", "velocity")],
            update: [CollideHeightField("g")]"#,
        ).over(&field(center, height));
        let events = rig.place(Transform::from_xyz(far, far, far)).step(0.05).effects.events().to_vec();
        prop_assert!(events.len() > 15);
        for (id, (start, aim)) in rig.vectors("start").into_iter().zip(rig.vectors("aim")).enumerate() {
            let line = (0..1000).map(|n| (start + aim * (n as f32 * 0.05 / 1000.0)).as_dvec3());
            let first = line.clone().find(|&it| clearance(it, height).is_some_and(|it| it < -1e-3));
            let event = events.iter().find(|event| event.particle == id as u32);
            // One that comes in under the edge is not met at the surface.
            if first.is_some_and(|it| it.x.abs().max(it.z.abs()) > 3.9) {
                continue;
            }
            prop_assert!(first.is_none() || event.is_some(), "{id} passes at {first:?}");
            let Some(point) = event.map(|event| event.position - center) else { continue };
            prop_assert!(clearance(point, height).is_none_or(|it| it.abs() < 1e-3), "{point}");
            prop_assert!(first.is_none_or(|first| (first - point).dot(aim.as_dvec3()) > -0.2));
        }
    }
}

#[test]
fn particles_rest_on_a_slope_and_in_a_valley_and_a_pit() {
    let grounds: [fn(f32, f32) -> f32; 4] = [
        |x, z| 0.3 * x + 0.1 * z,
        |x, _| 1.5 * x.abs(),
        |x, z| (x - z).abs(),
        |x, z| 1.2 * x.hypot(z),
    ];
    for (ground, rate) in grounds.into_iter().zip([20, 20, 144, 60]) {
        let update = r#"CollideHeightField(field: "g", bounce: 0.3, friction: 0.6, min_speed: 0)"#;
        resting::assert_comes_to_rest(|rig| rig.over(&field(DVec3::ZERO, ground)), update, rate);
    }
}

#[test]
fn a_slide_over_many_triangles_follows_coulombs_law_and_ends_at_the_edge() {
    for rate in RATES {
        let update = r#"Gravity((0, -10, 0)), CollideHeightField(field: "g", friction: 0.25)"#;
        let mut rig = one("Point((0, 0, 0.1))", update).over(&field(DVec3::ZERO, |x, _| -0.75 * x));
        assert!(rig.listen(1, rate).is_empty());
        assert_near(rig.positions()[0], [1.6, -1.2, 0.1], 0.01);
        assert!(rig.listen(2, rate).is_empty());
        assert!(rig.positions()[0].y < -0.75 * rig.positions()[0].x - 3.0);
    }
}

#[test]
fn a_field_lifts_and_bats_particles_by_its_offset_or_with_the_instance() {
    let by_offset = r#"CollideHeightField(field: "g", offset: "(0, 3 * system.age, 0)")"#;
    let by_instance = r#"CollideHeightField(field: "g", space: Local)"#;
    for (module, x) in [(by_offset, 0.0), (by_instance, 50.0)] {
        let mut rig = one("Point((1, 1, 0))", module).over(&field(DVec3::ZERO, |_, _| 0.0));
        for frame in 0..30 {
            rig.place(Transform::from_xyz(x, f64::from(frame) / 20.0, 0.0)).step(DT);
        }
        assert_near(rig.vectors("velocity")[0], [0.0, 4.5, 0.0], 1e-3);
    }
}

#[test]
fn particles_in_local_space_land_on_a_field_in_the_world() {
    let mut rig = Rig::new(
        r#"space: Local, spawn: [Burst(1), Lifetime(9)], update: [Gravity, CollideHeightField("g", 0, 0, 9)]"#,
    )
    .over(&field(DVec3::ZERO, |x, _| 0.25 * x));
    let pose =
        Transform::new(DVec3::new(2.0, 3.0, 1.0), Quat::from_rotation_z(1.0), Vec3::splat(2.0));
    assert_near(rig.place(pose).run(90, DT).positions()[0], [2.0, 0.5, 1.0], 1e-3);
}

#[test]
fn a_field_can_come_late_rise_and_go() {
    let mut rig = one("Point((0.2, 1, 0.1))", r#"Gravity, CollideHeightField("g", 0, 0)"#);
    assert!(rig.run(30, DT).positions()[0].y < -0.2);
    for level in [0.0, 2.0] {
        rig = rig.over(&field(DVec3::ZERO, |_, _| level));
        assert_near(rig.run(2, DT).positions()[0], [0.2, level.into(), 0.1], 1e-5);
    }
    rig.effects.set_height_field("g", None);
    assert!(rig.run(30, DT).positions()[0].y < 1.0);
}

#[test]
fn a_line_over_more_triangles_than_are_tested_still_lands() {
    let fine = HeightField::new(&[0.0; 4000], 2000, Vec2::new(0.01, 2.0), DVec3::NEG_Z).unwrap();
    let update = r#"CollideHeightField("g", 0, 0, 0)"#;
    let mut rig = one("Point((0, 1, 0)), Velocity((180, -12, 0))", update).over(&fine);
    assert_near(rig.step(0.1).effects.events()[0].position, [15.0, 0.0, 0.0], 1e-3);
}

#[test]
fn a_bad_field_is_refused() {
    let new = |heights: &[f32], columns, spacing, corner| {
        HeightField::new(heights, columns, Vec2::new(1.0, spacing), DVec3::splat(corner))
    };
    assert!(new(&[0.0; 4], 2, 1.0, 0.0).is_ok());
    for bad in [
        new(&[], 0, 1.0, 0.0),
        new(&[0.0; 4], 1, 1.0, 0.0),
        new(&[0.0; 4], 4, 1.0, 0.0),
        new(&[0.0; 5], 2, 1.0, 0.0),
        new(&[0.0; 4], 2, 0.0, 0.0),
        new(&[0.0; 4], 2, f32::NAN, 0.0),
        new(&[0.0, 0.0, 0.0, f32::NAN], 2, 1.0, 0.0),
    ] {
        assert!(matches!(bad, Err(EffectError::OutOfRange(_))));
    }
    assert!(matches!(new(&[0.0; 4], 2, 1.0, 1e300), Err(EffectError::NotFinite(_))));
}

#[test]
fn on_the_cpu_the_depth_buffer_is_the_hosts_world_or_nothing() {
    let fall = || one("Point((0, 1, 0))", "Gravity, CollideDepth(bounce: 0)");
    assert_near(fall().among(&[GROUND]).run(60, DT).positions()[0], [0.0; 3], 2e-3);
    assert!(fall().run(60, DT).positions()[0].y < -3.0);
}
