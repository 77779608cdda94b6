//! Particles that have come to rest stay quiet, and those that slide do so evenly.

use super::*;

/// Lets 40 particles fall and settle, and checks that they then neither move nor cause events.
#[track_caller]
pub(super) fn assert_comes_to_rest(prepare: impl Fn(Rig) -> Rig, update: &str, rate: usize) {
    let mut rig = prepare(Rig::new(&format!(
        "report: [Collision], spawn: [Burst(40), Lifetime(99), Box(0.4, (0, 2, 0))],
         update: [Gravity((0, -25, 0)), {update}]"
    )));
    assert!(rig.listen(5, rate).len() >= 40, "{update} at {rate} fps");
    let settled = rig.positions();
    let events = rig.listen(3, rate);
    assert!(events.is_empty(), "{update} at {rate} fps: {:?}", events[0]);
    let moved = settled.iter().zip(rig.positions()).map(|(a, b)| a.distance(b)).fold(0.0, f64::max);
    let speed = rig.vectors("velocity").iter().map(|it| it.length()).fold(0.0, f32::max);
    assert!(moved < 1e-4 && speed < 1e-3, "{update} at {rate} fps: {moved} m, at {speed} m/s");
}

#[test]
fn particles_rest_on_floors_and_slopes_and_in_grooves_and_funnels() {
    let tilted = |x: f64, z: f64| (DVec3::new(x, 1.0, z).normalize(), 0.0);
    let grounds: [&[Wall]; 6] = [
        &[GROUND],
        &[(DVec3::Y, -30.0)],
        &[tilted(0.3, 0.1)],
        &[tilted(0.9, 0.0), tilted(-0.9, 0.0)],
        &[tilted(2.0, 0.0), tilted(-3.0, 0.0)],
        &[tilted(2.0, 0.0), tilted(-1.0, 1.7), tilted(-1.0, -1.7)],
    ];
    for (walls, rate) in grounds.iter().flat_map(|walls| RATES.map(|rate| (walls, rate))) {
        for by_host in [false, true] {
            let update = colliders(walls, by_host, "bounce: 0.4, friction: 0.6, min_speed: 0");
            assert_comes_to_rest(|rig| rig.among(walls), &update, rate);
        }
    }
}

#[test]
fn particles_rest_on_top_of_a_ball() {
    for (radius, rate) in [3, 500].into_iter().flat_map(|radius| RATES.map(|rate| (radius, rate))) {
        let ball = format!(
            "CollideSphere(radius: {radius}, center: (0, -{radius}, 0), bounce: 0.2, friction: 0.8)"
        );
        assert_comes_to_rest(|rig| rig, &ball, rate);
    }
}

#[test]
fn a_slide_down_a_slope_follows_coulombs_law() {
    let slope = [(DVec3::new(0.6, 0.8, 0.0), 0.0)];
    let distance = (0.6 - 0.25 * 0.8) * 10.0 * 2.0 * 2.0 / 2.0;
    for (rate, by_host) in RATES.into_iter().flat_map(|rate| [(rate, false), (rate, true)]) {
        let update =
            format!("Gravity((0, -10, 0)), {}", colliders(&slope, by_host, "friction: 0.25"));
        let mut rig = one("Point((0, 0.001, 0))", &update).among(&slope);
        assert!(rig.listen(2, rate).is_empty());
        assert_near(rig.positions()[0], DVec3::new(0.8, -0.6, 0.0) * distance, 0.02);
    }
}

#[test]
fn a_particle_that_slides_over_the_ground_bounces_off_a_wall() {
    let walls = [GROUND, (DVec3::NEG_X, -3.3)];
    for (rate, by_host) in RATES.into_iter().flat_map(|rate| [(rate, false), (rate, true)]) {
        let update = format!("Gravity, {}", colliders(&walls, by_host, "friction: 0"));
        let mut rig = one("Velocity((20, 0, 0))", &update).among(&walls);
        let events = rig.listen(1, rate);
        assert!(events.len() == 1 && events[0].normal == Vec3::NEG_X, "{events:?}");
        assert_near(rig.positions()[0], [3.3 - 10.0 * (1.0 - 3.3 / 20.0), 0.0, 0.0], 0.01);
    }
}

#[test]
fn a_particle_slides_quietly_off_a_ball() {
    for rate in RATES {
        let mut rig = one(
            "Point((0, 2, 0)), Velocity((0.5, 0, 0))",
            "Gravity, CollideSphere(radius: 2, friction: 0)",
        );
        assert!(rig.listen(2, rate).is_empty());
        let energy = f64::from(rig.vectors("velocity")[0].length_squared()) / 2.0;
        let share = energy / (0.125 + 9.81 * (2.0 - rig.positions()[0].y));
        assert!(energy > 20.0 && (share - 1.0).abs() < 0.03, "{share} at {rate} fps");
    }
}

#[test]
fn a_plane_lifts_what_rests_on_it_but_does_not_drag_it_along() {
    let mut rig = one("", "Gravity, CollidePlane(friction: 1)");
    for time in (0..=60).map(|frame| f64::from(frame) / 60.0) {
        rig.place(Transform::from_xyz(5.0 * time, 0.3 * time, 0.0)).step(DT);
        assert!(rig.effects.events().is_empty());
    }
    assert_near(rig.positions()[0], [0.0, 0.3, 0.0], 1e-5);
    assert_near(rig.vectors("velocity")[0], [0.0, 0.3, 0.0], 1e-4);
}
