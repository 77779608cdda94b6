//! When and where particles are born.

use crate::*;
use framewright::particles::Status;

#[test]
fn a_moving_emitter_spaces_its_particles_evenly_at_any_frame_rate() {
    for (source, rate) in
        ["Rate(1000)", "Distance(0.1)"].into_iter().flat_map(|s| [(s, 10), (s, 60), (s, 240)])
    {
        let mut rig = Rig::new(&format!(
            "capacity: 2000, spawn: [{source}, Lifetime(9), InheritVelocity(0)]"
        ));
        rig.step(1e-6);
        for frame in 1..=rate {
            rig.place(at(100.0 * f64::from(frame) / f64::from(rate))).step(1.0 / rate as f32);
        }
        assert_eq!(rig.count(), 1000, "{source} at {rate}");
        for (index, (position, age)) in
            rig.positions().into_iter().zip(rig.floats("age")).enumerate()
        {
            assert_near(position, [0.1 * (index + 1) as f64, 0.0, 0.0], 1e-3);
            assert!((age - 0.001 * (999 - index) as f32).abs() < 1e-4);
        }
    }
}

#[test]
fn the_same_particles_fly_the_same_ways_at_any_frame_rate() {
    let [slow, fast] = [8, 256].map(|rate| {
        let mut rig = Rig::new(
            "spawn: [Rate(100), Burst(9), Lifetime(Range(0.3, 2)), Cone(30, 5)], update: [Gravity]",
        );
        rig.run(rate, 1.0 / rate as f32).positions()
    });
    assert_eq!(slow.len(), fast.len());
    slow.into_iter().zip(fast).for_each(|(slow, fast)| assert_near(slow, fast, 1e-4));
}

#[test]
fn newborns_see_parameters_and_system_values_as_they_were_at_birth() {
    let mut rig = Rig::with(
        r#"parameters: {"k": 0}, system: (attributes: {"s": 0}, update: [Set("s", "user.k * 2")]),"#,
        r#"spawn: [Rate(4), Lifetime(9), Point(("user.k", "system.s", "system.age"))]"#,
    );
    rig.step(1.0);
    rig.effects.set_parameter(rig.id, "k", 8.0).unwrap();
    let expected = [1.0, 2.0, 3.0, 4.0].map(|n| DVec3::new(2.0 * n, 4.0 * n, 1.0 + n / 4.0));
    assert_eq!(rig.step(1.0).positions()[4..], expected);
}

#[test]
fn newborns_inherit_the_velocity_of_the_instance_unless_it_teleports() {
    let mut rig = Rig::new("spawn: [Rate(2), Lifetime(9), InheritVelocity(0.5)]");
    rig.step(0.5).place(at(3.0)).step(0.5).step(0.5);
    rig.effects.teleport(rig.id, at(50.0)).unwrap();
    assert_eq!(rig.step(0.5).vectors("velocity"), [0.0, 3.0, 0.0, 0.0].map(|x| Vec3::X * x));
}

#[test]
fn delay_duration_and_loops_hold_at_any_frame_rate() {
    for frames in [1, 7, 400] {
        let mut rig = Rig::new(
            r#"attributes: {"loop": 0}, spawn: [
                Timing(delay: 0.5, duration: 1, loops: 3), Burst(count: 2, at: 0.25), Burst(count: 50, at: 1),
                Lifetime(9), Set("loop", "emitter.loop"), Size("emitter.progress"),
            ]"#,
        );
        let ages = rig.run(frames, 5.0 / frames as f32).floats("age");
        assert_eq!(rig.floats("loop"), [0.0, 0.0, 1.0, 1.0, 2.0, 2.0]);
        assert!(
            ages.iter()
                .zip([4.25, 4.25, 3.25, 3.25, 2.25, 2.25])
                .all(|(a, b)| (a - b).abs() < 1e-3),
            "{ages:?}"
        );
        assert!(rig.floats("size").iter().all(|progress| (progress - 0.25).abs() < 1e-4));

        let mut rig =
            Rig::new("spawn: [Timing(delay: 1, duration: 0.5, loops: 2), Rate(30), Lifetime(4)]");
        assert_eq!(rig.run(frames, 4.0 / frames as f32).count(), 30);
        rig.step(3.0);
        assert_eq!(rig.effects.status(rig.id), Some(Status::Complete));
    }
}

#[test]
fn a_rate_that_follows_a_curve_spawns_its_integral() {
    for frames in [4, 100] {
        let mut rig = Rig::new("spawn: [Timing(2), Rate(Curve([(0, 0), (1, 100)])), Lifetime(9)]");
        assert_eq!(rig.run(frames, 2.0 / frames as f32).count(), 100);
    }
}

#[test]
fn a_burst_draws_its_count_anew_in_each_loop() {
    let mut rig = Rig::new("spawn: [Timing(1, Forever), Burst(Range(1, 900)), Lifetime(0.75)]");
    let counts: std::collections::HashSet<_> =
        (0..8).map(|_| (rig.step(0.5).count(), rig.step(0.5)).0).collect();
    assert!(counts.len() > 5, "{counts:?}");
}

#[test]
fn retrigger_adds_a_burst_and_restart_replaces_it() {
    let mut rig = Rig::new("spawn: [Burst(20), Box(1), Lifetime(9)]");
    let first = rig.step(DT).positions();
    rig.effects.retrigger(rig.id).unwrap();
    assert_eq!(rig.step(DT).count(), 40);
    rig.effects.restart(rig.id).unwrap();
    assert_eq!(rig.step(DT).positions(), first);
}

#[test]
fn a_pooled_trail_leaves_nothing_between_its_uses() {
    let mut rig = Rig::new("spawn: [Distance(0.5), Rate(100), Lifetime(9)]");
    rig.run(3, DT);
    rig.effects.release(rig.id).unwrap();
    rig.id = rig.spawn(InstanceDesc::at(at(1000.0)));
    assert!(rig.run(3, DT).positions() == [DVec3::X * 1000.0; 5]);

    rig.effects.kill(rig.id).unwrap();
    rig.effects.activate(rig.id).unwrap();
    assert!(rig.place(at(0.0)).run(3, DT).positions() == [DVec3::ZERO; 5]);
}

#[test]
fn overflow_drops_the_newest_counts_them_and_touches_no_other_instance() {
    let mut rig =
        Rig::with(r#"parameters: {"n": 150},"#, r#"capacity: 100, spawn: [Burst("user.n")]"#);
    let other = rig.spawn(InstanceDesc::default());
    rig.effects.set_parameter(other, "n", 60.0).unwrap();
    assert_eq!(rig.step(DT).values("id"), (0..100).map(Value::Int).collect::<Vec<_>>());
    let tally =
        |id| rig.effects.particles(id, "e").map(|particles| (particles.len(), particles.dropped()));
    assert_eq!([tally(rig.id), tally(other)], [Ok((100, 50)), Ok((60, 0))]);
}

#[test]
fn the_dead_make_room_for_the_newborn_of_the_same_step() {
    let mut rig = Rig::new("capacity: 10, spawn: [Timing(1, Forever), Burst(10), Lifetime(1)]");
    rig.run(10, 0.375);
    assert_eq!(rig.effects.particles(rig.id, "e").unwrap().dropped(), 0);
}

#[test]
fn absurd_rates_and_steps_end_quickly_at_the_capacity() {
    for source in [
        "Rate(1e30)",
        r#"Rate("1 / 0")"#,
        r#"Rate("sqrt(-1)")"#,
        "Burst(1e30)",
        "Timing(0.001, Forever), Burst(9)",
    ] {
        let mut rig = Rig::new(&format!("capacity: 50, spawn: [{source}, Lifetime(1e38)]"));
        assert!(rig.step(1e9).step(f32::MAX).step(DT).count() <= 50);
    }
}

#[test]
fn a_disabled_emitter_spawns_nothing_and_keeps_its_particles() {
    let mut rig = Rig::of(
        r#"Effect(version: 1, emitters: [
            (name: "e", enabled: false, spawn: [Rate(10), Lifetime(9)]), (name: "other", spawn: [Rate(0)])])"#,
    );
    for (enabled, count) in [(None, 0), (Some(true), 10), (Some(false), 10)] {
        enabled
            .into_iter()
            .for_each(|enabled| rig.effects.set_emitter_enabled(rig.id, "e", enabled).unwrap());
        assert_eq!(rig.step(1.0).count(), count);
    }
}

#[test]
fn a_burst_that_opens_a_loop_belongs_to_that_loop() {
    let mut rig = Rig::new(
        r#"spawn: [Timing(0.13, 100, 0.07), Burst(1), Lifetime(99), Size("emitter.loop + emitter.progress / 2")]"#,
    );
    let sizes = rig.run(800, DT).floats("size");
    assert_eq!(sizes.len(), 100);
    assert!(sizes.iter().zip(0..).all(|(size, n)| (size - n as f32).abs() < 1e-3), "{sizes:?}");
}

#[test]
fn a_burst_late_in_its_loop_draws_the_same_count_at_any_frame_rate() {
    let [slow, fast] = [5, 64].map(|rate| {
        let fields =
            "capacity: 9000, spawn: [Timing(1, 6), Burst(Range(1, 900), 0.9), Lifetime(99)]";
        Rig::new(fields).run(7 * rate, 1.0 / rate as f32).count()
    });
    assert_eq!(slow, fast);
}

#[test]
fn a_retriggered_burst_sees_the_parameters_that_were_set_for_it() {
    let mut rig =
        Rig::with(r#"parameters: {"k": 1},"#, r#"spawn: [Burst(1), Lifetime(9), Size("user.k")]"#);
    rig.step(DT);
    rig.effects.set_parameter(rig.id, "k", 5.0).unwrap();
    rig.effects.retrigger(rig.id).unwrap();
    assert_eq!(rig.step(DT).floats("size"), [1.0, 5.0]);
}
