//! Shapes and ranges against their distributions.

use crate::*;
use std::f64::consts::TAU;

const COUNT: usize = 20_000;

fn sample(modules: &str) -> (Vec<DVec3>, Vec<DVec3>) {
    let mut rig = Rig::new(&format!("capacity: {COUNT}, spawn: [Burst({COUNT}), {modules}]"));
    let velocities = rig.step(1e-6).vectors("velocity").into_iter().map(DVec3::from).collect();
    (rig.positions(), velocities)
}

/// The Kolmogorov-Smirnov test against the uniform distribution on 0..1, at a level of 0.001.
#[track_caller]
fn assert_uniform(points: &[DVec3], share: impl Fn(DVec3) -> f64) {
    let mut shares: Vec<f64> = points.iter().copied().map(share).collect();
    shares.sort_by(f64::total_cmp);
    assert!(shares.len() == COUNT && shares[0] > -1e-3 && shares[COUNT - 1] < 1.001);
    let gaps =
        shares.iter().enumerate().map(|(rank, share)| (share - rank as f64 / COUNT as f64).abs());
    let gap = gaps.fold(0.0, f64::max);
    assert!(gap < 1.95 / (COUNT as f64).sqrt(), "the distribution is off by {gap}");
}

fn bearing(a: f64, b: f64) -> f64 {
    a.atan2(b) / TAU + 0.5
}

#[test]
fn a_sphere_fills_its_volume_or_its_surface_evenly() {
    let (points, velocities) = sample("Sphere(radius: 2, speed: 3)");
    assert_uniform(&points, |p| (p.length() / 2.0).powi(3));
    assert_uniform(&points, |p| p.normalize().x / 2.0 + 0.5);
    assert_uniform(&points, |p| bearing(p.x, p.y));
    points.iter().zip(velocities).for_each(|(p, v)| assert_near(v, p.normalize() * 3.0, 1e-3));
    let (points, _) = sample("Sphere(radius: 2, surface: true, center: (0, 5, 0))");
    assert!(points.iter().all(|p| (p.distance(DVec3::Y * 5.0) - 2.0).abs() < 1e-5));
}

#[test]
fn a_box_fills_evenly_with_independent_axes() {
    let (points, _) = sample("Box(size: (2, 4, 8), center: (1, 2, 4))");
    (0..3).for_each(|axis| assert_uniform(&points, |p| p[axis] / f64::from(2 << axis)));
    // The largest of three independent uniform numbers, cubed, is uniform.
    assert_uniform(&points, |p| (p / DVec3::new(2.0, 4.0, 8.0)).max_element().powi(3));
}

#[test]
fn a_cone_covers_its_solid_angle_evenly_about_any_axis() {
    for axis in [DVec3::Y, DVec3::NEG_Y, DVec3::new(1.0, -2.0, 2.0)] {
        let (points, velocities) = sample(&format!(
            "Cone(angle: 40, speed: 2, radius: 3, axis: ({}, {}, {}))",
            axis.x, axis.y, axis.z
        ));
        let axis = axis.normalize();
        let (side, other) = axis.any_orthonormal_pair();
        assert_uniform(&velocities, |v| {
            (1.0 - v.dot(axis) / 2.0) / (1.0 - 40f64.to_radians().cos())
        });
        assert_uniform(&velocities, |v| bearing(v.dot(side), v.dot(other)));
        assert_uniform(&points, |p| p.length_squared() / 9.0);
        assert!(points.iter().all(|p| p.dot(axis).abs() < 1e-4));
    }
}

#[test]
fn a_ring_covers_its_area_evenly() {
    let (points, _) = sample("Ring(radius: 2, width: 2, axis: (0, 0, 1))");
    assert_uniform(&points, |p| (p.length_squared() - 1.0) / 8.0);
    assert_uniform(&points, |p| bearing(p.x, p.y));
    assert!(points.iter().all(|p| p.z.abs() < 1e-5));
}

#[test]
fn a_line_and_an_arc_are_covered_evenly() {
    let (points, _) = sample("Line((1, 0, 0), (1, 4, 2))");
    assert_uniform(&points, |p| p.y / 4.0);
    points.iter().for_each(|p| assert_near(*p, [1.0, p.y, p.y / 2.0], 1e-6));
    let (points, velocities) =
        sample("Arc(radius: 2, angle: 90, start: 45, speed: 3, axis: (0, 0, 1))");
    assert_uniform(&points, |p| (p.y.atan2(p.x).to_degrees() - 45.0) / 90.0);
    points.iter().zip(velocities).for_each(|(p, v)| assert_near(v, p * 1.5, 1e-4));
}

#[test]
fn range_draws_each_part_and_between_draws_once() {
    let (points, velocities) =
        sample("Point(Range(0, (1, 1, 1))), Velocity(Between(0, (1, 2, 3)))");
    assert_uniform(&points, |p| p.max_element().powi(3));
    assert_uniform(&velocities, |v| v.x);
    velocities.iter().for_each(|v| assert_near(*v, DVec3::new(1.0, 2.0, 3.0) * v.x, 1e-6));
}

#[test]
fn a_range_is_kept_for_life_and_random_is_drawn_at_each_step() {
    let mut rig =
        Rig::new(r#"spawn: [Burst(50)], update: [Size(Range(1, 2)), Rotation("random()")]"#);
    let (sizes, rotations) = (rig.step(DT).floats("size"), rig.floats("rotation"));
    assert_eq!(rig.step(DT).floats("size"), sizes);
    assert!(rig.floats("rotation").iter().zip(rotations).all(|(new, old)| *new != old));
}

#[test]
fn instances_differ_unless_they_share_a_seed() {
    let mut rig = Rig::new("spawn: [Burst(5), Box(1)]");
    let ids = [Some(7), Some(7), Some(8), None, None].map(|seed| {
        rig.spawn(seed.map_or(InstanceDesc::default(), |seed| InstanceDesc::default().seed(seed)))
    });
    rig.step(DT);
    let [a, b, c, d, e] = ids.map(|id| rig.effects.bounds(id));
    assert!(a == b && b != c && d != e);
}
