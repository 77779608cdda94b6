//! Children, which `ForEach` spawns at the particles of another emitter, each on its own clock.

use crate::*;
use proptest::prelude::*;

/// The children are `e`, and their parents `p`.
fn family_text(parent: &str, spawn: &str, child: &str) -> String {
    format!(
        r#"Effect(version: 1, emitters: [
            (name: "e", capacity: 99999, spawn: [ForEach("emitters.p"), {spawn}], {child}),
            (name: "p", {parent})])"#
    )
}

fn family(parent: &str, spawn: &str, child: &str) -> Rig {
    Rig::of(&family_text(parent, spawn, child))
}

/// One value of each child, in ascending order for each parent.
fn by_parent(rig: &Rig, values: Vec<f64>) -> Vec<Vec<f64>> {
    let mut all = Vec::new();
    for (parent, value) in rig.values("identity").into_iter().zip(values) {
        let Value::Int(parent) = parent else { panic!("{parent:?}") };
        all.resize(all.len().max(parent as usize + 1), Vec::new());
        all[parent as usize].push(value);
    }
    all.iter_mut().for_each(|values| values.sort_by(f64::total_cmp));
    all
}

fn floats(rig: &Rig, attribute: &str) -> Vec<Vec<f64>> {
    by_parent(rig, rig.floats(attribute).into_iter().map(f64::from).collect())
}

fn xs(rig: &Rig) -> Vec<Vec<f64>> {
    by_parent(rig, rig.positions().iter().map(|it| it.x).collect())
}

#[track_caller]
fn assert_all_near(found: &[f64], expected: impl IntoIterator<Item = f64>, tolerance: f64) {
    let expected: Vec<f64> = expected.into_iter().collect();
    let is_near = found.iter().zip(&expected).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(found.len() == expected.len() && is_near, "{found:.4?}, not {expected:.4?}");
}

proptest! {
    #![proptest_config(cases(48))]

    #[test]
    fn a_child_has_the_values_of_its_own_parent_or_the_last_that_it_had(
        seed: u32,
        spaces in prop::sample::select(vec![("World", "World"), ("Local", "World"), ("World", "Local")]),
        clock in prop::sample::select(vec!["Parent", "Instance"]),
        is_far: bool,
    ) {
        let parent = format!(
            r#"space: {}, spawn: [Rate(40), Lifetime(Range(0.05, 0.4)), Sphere(1, 5), Size(Range(1, 2))],
               update: [Gravity, SizeOverLife("1 + life")]"#,
            spaces.0
        );
        let child = format!(r#"space: {}, update: [Set("position", "element.position"), Size("element.size")]"#, spaces.1);
        let text = family_text(&parent, "Rate(70), Lifetime(0.3)", &child);
        let mut rig = Rig::of(&text.replace(r#""emitters.p""#, &format!(r#""emitters.p", {clock}"#)));
        rig.id = rig.spawn(InstanceDesc::at(at(3.0)).seed(seed));
        let (mut last, mut orphans) = (std::collections::HashMap::new(), 0);
        for frame in 0..40 {
            // That moves the local origin, from which the values of dead parents are measured.
            if is_far && frame == 30 && spaces.1 == "World" {
                rig.effects.teleport(rig.id, at(3000.0)).unwrap();
            }
            let ids = rig.step(DT).values_of("p", "id");
            let parents = rig.positions_of("p").into_iter().zip(rig.values_of("p", "size"));
            last.extend(ids.iter().map(|id| format!("{id:?}")).zip(parents));
            let children = rig.positions().into_iter().zip(rig.values("size"));
            for (parent, (position, size)) in rig.values("identity").into_iter().zip(children) {
                let (wanted, wanted_size) = last[&format!("{parent:?}")];
                let is_orphan = !ids.contains(&parent);
                // One that is born in its parent's last step has seen it later than the host has.
                if is_orphan && size != wanted_size {
                    prop_assert_eq!(clock, "Parent");
                    prop_assert!(position.distance(wanted) < 0.2 || (is_far && spaces.0 == "Local"));
                } else {
                    assert_near(position, wanted, 1e-3);
                    prop_assert_eq!(size, wanted_size);
                    orphans += usize::from(is_orphan);
                }
            }
        }
        prop_assert!(orphans > 100);
    }

    #[test]
    fn each_parent_spawns_on_its_own_clock_at_any_frame_rate(
        frames in prop::sample::select(vec![1usize, 7, 80, 240, 960]),
        (delay, duration, loops) in (0..3u8, 2..6u8, 1..4u8),
        (at, rate) in (0..3u8, 0..20u8),
    ) {
        // The odd numbers keep births away from the ends of lives and of loops.
        let [delay, duration, at] = [(delay, 0.113), (duration, 0.1071), (at, 0.0937)].map(|(n, unit)| f64::from(n) * unit);
        let rate = f64::from(rate) * 1.37;
        let mut rig = family(
            r#"spawn: [Timing(1.1), Rate(4), Lifetime("0.31 + 0.43 * id"), Velocity((2, 0, 0))]"#,
            &format!("Timing({duration}, {loops}, {delay}), Rate({rate}), Burst(2, {at}), Lifetime(9)"),
            "",
        );
        rig.run(frames, 4.0 / frames as f32);
        let (ages, xs) = (floats(&rig, "age"), xs(&rig));
        for parent in 0..4 {
            let (birth, life) = (0.25 * (parent + 1) as f64, 0.31 + 0.43 * parent as f64);
            let bursts = (0..loops).flat_map(|n| [f64::from(n) * duration + at; 2]);
            let stream = (1..).map(|n| f64::from(n) / rate).take_while(|&it| it < duration * f64::from(loops));
            let mut times: Vec<f64> = bursts.chain(stream).map(|it| it + delay).filter(|&it| it < life).collect();
            times.sort_by(f64::total_cmp);
            let of = |all: &[Vec<f64>]| all.get(parent).cloned().unwrap_or_default();
            assert_all_near(&of(&ages), times.iter().rev().map(|it| 4.0 - birth - it), 1e-3);
            assert_all_near(&of(&xs), times.iter().map(|it| 2.0 * it), 1e-3);
        }
    }
}

#[test]
fn a_child_keeps_its_parent_when_an_older_one_dies() {
    let mut rig = family(
        r#"spawn: [Burst(3), Lifetime("0.5 + id"), Point("(10 + 10 * id, 0, 0)")]"#,
        "Burst(count: 1, at: 0.1), Lifetime(5)",
        r#"update: [Set("position", "element.position")]"#,
    );
    for _ in 0..4 {
        assert_eq!(xs(rig.run(60, DT)), [[10.0], [20.0], [30.0]]);
    }
}

#[test]
fn distance_spaces_children_evenly_along_the_path_of_each_parent_up_to_its_death() {
    for (parent, moves) in [
        (r#"spawn: [Burst(3), Lifetime(0.83), Velocity(("1 + 2 * id", 0, 0))]"#, false),
        (
            r#"spawn: [Burst(3), Lifetime(0.83)], update: [Set("position.x", "position.x + dt * (1 + 2 * id)")]"#,
            false,
        ),
        (r#"space: Local, spawn: [Burst(3), Lifetime(0.83), Velocity(("2 * id", 0, 0))]"#, true),
        (
            r#"spawn: [Burst(3), Lifetime(9), Velocity(("1 + 2 * id", 0, 0))],
            update: [Kill("false"), KillPlane(point: ("0.83 * (1 + 2 * id)", 0, 0), normal: (-1, 0, 0))]"#,
            false,
        ),
    ] {
        for frames in [3, 20, 240] {
            let mut rig = family(parent, "Distance(0.1), Lifetime(9)", "");
            rig.step(1e-6);
            for frame in 1..=frames {
                rig.place(at(if moves { f64::from(frame) / f64::from(frames) } else { 0.0 }));
                rig.step(1.0 / frames as f32);
            }
            assert_eq!(xs(&rig).len(), 3);
            for (found, count) in xs(&rig).iter().zip([8, 24, 41]) {
                assert_all_near(found, (1..=count).map(|n| 0.1 * f64::from(n)), 1e-3);
            }
        }
    }
}

#[test]
fn a_trail_follows_its_parent_into_a_bounce() {
    let parent = "spawn: [Burst(1), Lifetime(9), Point((0, 1.33, 0)), Velocity((50, -50, 0))],
        update: [CollidePlane(bounce: 1, friction: 0)]";
    for rule in ["Rate(500)", "Distance(0.1414)"] {
        for rate in [10, 20, 60, 240] {
            let mut rig = family(parent, rule, "");
            let trail = rig.run(rate / 10, 1.0 / rate as f32).positions();
            assert_eq!(trail.len(), 50, "{rule} at {rate} fps");
            for (n, &point) in trail.iter().enumerate() {
                let x = (n + 1) as f64 / 10.0;
                assert_near(point, [x, (x - 1.33).abs(), 0.0], 2e-3);
            }
        }
    }
}

#[test]
fn nothing_spawns_on_the_way_to_where_an_update_first_puts_a_parent() {
    let parent = r#"spawn: [Rate(5)], update: [Set("position", "(5 + age, 0, 0)")]"#;
    let mut rig = family(parent, "Distance(0.1), Rate(300), Lifetime(9)", "");
    let positions = rig.run(60, DT).positions();
    assert!(positions.len() > 500 && positions.iter().all(|it| it.x >= 5.0));
}

#[test]
fn the_emitters_clock_is_the_parents_in_rules_in_spawn_and_in_update() {
    for frames in [80, 960] {
        let mut rig = family(
            "spawn: [Timing(0.7), Rate(3), Lifetime(2.75)]",
            r#"Timing(1, Forever), Rate(Curve([(0, 0), (1, 201)])), Lifetime(9), Size("emitter.loop + emitter.progress")"#,
            r#"update: [Set("rotation", "emitter.loop + emitter.age")]"#,
        );
        rig.run(frames, 4.0 / frames as f32);
        for (parent, birth) in [1.0 / 3.0, 2.0 / 3.0].into_iter().enumerate() {
            let (at_birth, now) =
                (&floats(&rig, "size")[parent], &floats(&rig, "rotation")[parent]);
            assert!(
                at_birth.len().abs_diff(257) <= if frames < 100 { 7 } else { 1 },
                "{}",
                at_birth.len()
            );
            let ages = &floats(&rig, "age")[parent];
            assert_all_near(at_birth, ages.iter().rev().map(|age| 4.0 - birth - age), 1e-3);
            assert_all_near(now, vec![4.0 - birth; now.len()], 1e-3);
        }
    }
}

#[test]
fn the_instances_clock_has_all_parents_spawn_at_once() {
    let text = family_text("spawn: [Rate(4), Lifetime(9)]", "Burst(1, 0.9), Lifetime(9)", "");
    let mut rig = Rig::of(&text.replace(r#""emitters.p""#, r#"of: "emitters.p", clock: Instance"#));
    assert_all_near(&floats(rig.run(120, DT), "age").concat(), [1.1; 3], 1e-4);

    let shared = text.replace(r#""emitters.p")"#, r#""emitters.p", Instance), Distance(1)"#);
    assert!(Effect::from_ron(&shared).unwrap_err().to_string().contains("clock: Instance"));
    let rows =
        effect_text(r#"arrays: {"a": {"x": Float}},"#, r#"spawn: [ForEach("a", Parent), Rate(1)]"#);
    assert!(Effect::from_ron(&rows).unwrap_err().to_string().contains("have clocks"));
}

#[test]
fn a_parent_that_has_lived_for_1000_hours_spawns_like_a_new_one() {
    for (rules, count) in
        [("Rate(10)", 20), ("Timing(0.25, Forever), Burst(3)", 24), ("Distance(0.5)", 0)]
    {
        let mut rig =
            family("spawn: [Burst(1), Lifetime(1e9)]", &format!("{rules}, Lifetime(2)"), "");
        rig.step(3.6e6).run(240, DT);
        assert!(rig.positions().len().abs_diff(count) <= 3, "{rules}: {}", rig.positions().len());
    }
}

#[test]
fn a_parents_clock_is_as_precise_after_1000_hours() {
    let child = r#"Rate(50), Lifetime(0.5), Point("(emitter.age % 4, 0, 0)")"#;
    let mut rig = family("spawn: [Burst(1), Lifetime(1e9)]", child, "");
    rig.step(3.6e6).run(97, 0.01);
    let times = &xs(&rig)[0];
    assert!(times.len() > 20 && (times[0] - 0.48).abs() < 0.021, "{times:?}");
    assert_all_near(times, (0..times.len()).map(|n| times[0] + n as f64 * 0.02), 1e-4);
}

#[test]
fn rules_that_make_no_sense_spawn_nothing_and_leave_the_parents_alone() {
    for value in ["0 / user.zero", "-1 / user.zero", "-3"] {
        let rules = format!(
            r#"Rate("{value}"), Burst("{value}"), Distance("{value}"), Distance("user.zero")"#
        );
        let text = family_text("spawn: [Burst(2), Lifetime(9), Velocity(1)]", &rules, "");
        let mut rig =
            Rig::of(&text.replace("version: 1,", r#"version: 1, parameters: {"zero": 0},"#));
        assert_eq!((rig.run(9, DT).positions_of("p").len(), rig.count()), (2, 2), "{value}");
    }
}

#[test]
fn a_collider_that_follows_the_parent_knocks_its_children_on() {
    let mut rig = family(
        "spawn: [Burst(1), Lifetime(9), Velocity((30, 0, 0))]",
        "Burst(1), Lifetime(9), Point((5.2, 0, 0))",
        r#"update: [CollideSphere(radius: 0.2, center: "element.position", bounce: 0)]"#,
    );
    assert_near(rig.run(9, 0.05).vectors("velocity")[0], [30.0, 0.0, 0.0], 1e-2);
}
