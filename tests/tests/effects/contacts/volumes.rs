//! Kill volumes take every particle whose path enters them.

use super::*;
use framewright::glam::Quat;
use proptest::prelude::*;

fn vector(range: std::ops::Range<f64>) -> impl Strategy<Value = DVec3> {
    [range.clone(), range.clone(), range].prop_map(DVec3::from)
}

proptest! {
    #![proptest_config(cases(80))]

    /// The model walks each straight path in tiny steps, in the frame of the moving volume.
    #[test]
    fn a_volume_kills_those_whose_path_enters_it_and_where_it_does(
        (is_box, outside) in any::<(bool, bool)>(),
        (size, center, drift) in (vector(0.05..3.0), vector(-1.0..1.0), vector(-2.0..2.0)),
        angle in 0.0..3.0f32,
        rate in 1..30usize,
    ) {
        let size = if outside { size + 6.0 } else { size };
        let shape = if is_box { format!("KillBox(size: {}", tuple(size)) } else { format!("KillSphere(radius: {}", size.x / 2.0) };
        let effect = |update: &str| {
            format!("report: [Death], spawn: [Burst(100), Lifetime(9), Box(5), Velocity(Range((-6, -6, -6), 6))], update: [{update}]")
        };
        let pose = Transform::IDENTITY.rotated(Quat::from_rotation_x(angle));
        let mut free = Rig::new(&effect(""));
        let ends = free.place(pose).step(1.0).positions();
        let center_now = format!(r#""{} + {} * system.age""#, tuple(center), tuple(drift));
        let mut rig = Rig::new(&effect(&format!("{shape}, center: {center_now}, outside: {outside})")));
        let deaths = rig.place(pose).listen(1, rate);

        for ((end, velocity), id) in ends.into_iter().zip(free.vectors("velocity")).zip(0..) {
            let place = |time: f64| end - velocity.as_dvec3() * (1.0 - time);
            let depth = |time: f64| {
                let offset = pose.linear.transpose().as_dmat3() * place(time) - center - drift * time;
                let past = if is_box { (offset.abs() - size / 2.0).max_element() } else { offset.length() - size.x / 2.0 };
                if outside { past } else { -past }
            };
            let first = |least: f64| (0..=2000).map(|n| f64::from(n) / 2000.0).find(|&time| depth(time) > least);
            match (deaths.iter().find(|death| death.particle == id), first(-0.01), first(0.001)) {
                (None, _, None) => {}
                (Some(death), Some(earliest), latest) => {
                    let time = 1.0 - (end - death.position).length() / f64::from(velocity.length());
                    prop_assert!(time > earliest - 0.001 && time < latest.unwrap_or(1.0) + 0.001, "{id} dies at {time}");
                }
                other => prop_assert!(false, "particle {id}: {other:?}"),
            }
        }
    }
}

#[test]
fn a_particle_that_is_born_on_a_volumes_surface_and_leaves_it_lives() {
    let pose = |x| at(x).rotated(Quat::from_rotation_z(0.7));
    for (shape, volume) in [
        ("Sphere(radius: 1, speed: 1, surface: true)", "KillSphere(1)"),
        ("Sphere(radius: 9, speed: -1, surface: true)", "KillSphere(radius: 9, outside: true)"),
        ("Box((4, 0, 4)), Velocity((0, 1, 0))", "KillPlane"),
        ("Box((4, 0, 4), (0, 1, 0)), Velocity((0, 1, 0))", "KillBox((9, 2, 9))"),
    ] {
        let mut rig =
            Rig::new(&format!("spawn: [Rate(600), Lifetime(9), {shape}], update: [{volume}]"));
        (0..30).for_each(|frame| _ = rig.place(pose(f64::from(frame) / 600.0)).step(DT));
        assert_eq!(rig.count(), 300, "{volume}");
    }
}

#[test]
fn a_jump_is_not_swept_and_nor_is_a_volume_that_says_so() {
    let wall = "KillBox(size: (0.1, 9, 9), center: (2, 0, 0)";
    for (spawn, update, count) in [
        ("Velocity((100, 0, 0))", format!("{wall})"), 0),
        ("Velocity((100, 0, 0))", format!("{wall}, swept: false)"), 1),
        ("", format!(r#"Set("position.x", "position.x + 100 * dt"), {wall})"#), 0),
        ("", format!(r#"Set("position.x", 5), {wall})"#), 1),
        ("", format!(r#"KillPlane, Set("position.x", 5), {wall})"#), 1),
    ] {
        assert_eq!(one(spawn, &update).run(2, 0.05).count(), count, "{update}");
    }
}

#[test]
fn a_kill_plane_sees_the_top_of_an_arc() {
    // The throw reaches 0.769 m after 77 ms, and is at 0.7 m and below at the ends of steps of 50 ms.
    for (height, count) in [(0.72, 0), (0.765, 0), (0.775, 1)] {
        let forces = [
            "Gravity((0, -260, 0))",
            r#"Set("velocity.y", "velocity.y - 260 * dt"), CollidePlane((0, -99, 0))"#,
            r#"Force("(0, -260, 0) - velocity * 0.001")"#,
        ];
        for (force, rate) in forces.iter().flat_map(|it| [5, 20, 60, 240].map(|rate| (it, rate))) {
            let update = format!("{force}, KillPlane((0, {height}, 0), (0, -1, 0))");
            let mut rig = one("Velocity((3, 20, 0))", &update);
            assert_eq!(
                rig.run(rate / 5, 1.0 / rate as f32).count(),
                count,
                "{update} at {rate} fps"
            );
        }
    }
    for rate in RATES {
        let mut braked =
            one("Velocity((0, 300, 0))", "Drag(300), KillPlane((0, 1.01, 0), (0, -1, 0))");
        let mut resting = one("Point((0, 1, 0))", "Gravity, CollidePlane, KillPlane");
        for rig in [&mut braked, &mut resting] {
            assert_eq!(rig.run(3 * rate, 1.0 / rate as f32).count(), 1, "at {rate} fps");
        }
    }
}
