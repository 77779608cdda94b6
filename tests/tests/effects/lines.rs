//! A particle's place in its burst, and the lines and arcs that are laid out by it.

use crate::*;

const PLACE: &str = r#"Set("place", "(burst.index, burst.count, burst.share)")"#;

/// The places in bursts of these sizes, one after the other.
fn bursts(counts: &[usize]) -> Vec<Vec3> {
    let place = |n: usize, count: usize| {
        Vec3::new(n as f32, count as f32, n as f32 / (count.max(2) - 1) as f32)
    };
    counts.iter().flat_map(|&count| (0..count).map(move |n| place(n, count))).collect()
}

#[test]
fn each_burst_numbers_its_own_particles_in_spawn_and_in_update() {
    let looping = "Timing(0.004, 3), Burst(2)";
    for (rules, counts) in [
        ("Burst(5), Burst(3, 0.001), Burst(1)", &[5, 3, 1][..]),
        (looping, &[2, 2, 2]),
        ("Burst(700)", &[700]),
        ("Rate(90), Burst(3)", &[3, 1, 1, 1]),
        (r#"OnBirth("p", 3)"#, &[3, 3]),
        (r#"ForEach("emitters.p"), Burst(2), Burst(3), Rate(40)"#, &[2, 3, 1, 2, 3]),
        (&format!(r#"ForEach("emitters.p"), {looping}"#), &[2; 6]),
    ] {
        for stacks in [format!("{PLACE}]"), format!("], update: [{PLACE}]")] {
            let mut rig = Rig::of(&format!(
                r#"Effect(version: 1, emitters: [(name: "p", spawn: [Burst(1), Burst(1, 0.018)]),
                    (name: "e", attributes: {{"place": (0, 0, 0)}}, spawn: [{rules}, {stacks})])"#
            ));
            let mut found = rig.run(2, DT).vectors("place");
            let mut wanted = bursts(counts);
            for places in [&mut found, &mut wanted] {
                places.sort_by_key(|it| (it.y as u32, it.x as u32));
            }
            assert_eq!(found, wanted, "{rules}");
        }
    }
}

#[test]
fn each_row_has_a_burst_of_its_own() {
    let mut rig = Rig::with(
        r#"arrays: {"ends": {"to": Vec3}},"#,
        r#"spawn: [ForEach("ends"), Burst(3), Line(0, "element.to", Even)]"#,
    );
    rig.effects.set_array(rig.id, "ends", "to", &[Vec3::X, Vec3::Y]).unwrap();
    let wanted = [0.0, 0.5, 1.0].map(|share| [DVec3::X * share, DVec3::Y * share]);
    assert_eq!(rig.step(DT).positions(), wanted.concat());
}

#[test]
fn a_beam_stays_between_two_moving_positions() {
    for space in ["World", "Local"] {
        let mut rig = Rig::with(
            r#"parameters: {"from": Position(0, 0, 0), "to": Position(0, 0, 0)},"#,
            &format!(
                r#"space: {space}, spawn: [Burst(5)], update: [Line("user.from", "user.to", Even)]"#
            ),
        );
        for frame in (0..4).map(f64::from) {
            let (from, to) = (DVec3::new(1e6, frame, 0.0), DVec3::new(1e6 + 4.0, 0.0, -frame));
            rig.effects.set_parameter(rig.id, "from", from).unwrap();
            rig.effects.set_parameter(rig.id, "to", to).unwrap();
            let found = rig.place(at(1e6 + frame)).step(DT).positions();
            (0..5).for_each(|n| assert_near(found[n], from.lerp(to, n as f64 / 4.0), 1e-5));
        }
    }
}

#[test]
fn an_even_arc_reaches_its_end_unless_it_is_a_whole_circle() {
    for (angle, gap) in [(360, 90f64), (-360, -90.0), (270, 90.0), (30, 10.0)] {
        let arc = format!("Arc(radius: 2, angle: {angle}, along: Even, center: (0, 1, 0))");
        for stacks in [format!("{arc}]"), format!("Point(7)], update: [{arc}]")] {
            let mut rig = Rig::new(&format!("spawn: [Burst(4), {stacks}"));
            let found = rig.place(at(5.0)).run(3, DT).positions();
            assert_eq!(found.len(), 4);
            for (n, found) in found.into_iter().enumerate() {
                let (sin, cos) = (gap * n as f64).to_radians().sin_cos();
                assert_near(found, [5.0 + 2.0 * cos, 1.0, -2.0 * sin], 1e-5);
            }
        }
    }
}

#[test]
fn only_a_place_that_update_reads_is_stored() {
    let is_stored = |stacks: &str| {
        let mut rig = Rig::new(&format!("spawn: [Burst(3), {stacks}"));
        rig.step(DT);
        rig.effects.particles(rig.id, "e").unwrap().values("burst.index").is_ok()
    };
    assert!(!is_stored("Line(0, 1, Even)]") && is_stored("], update: [Line(0, 1, Even)]"));
}

#[test]
fn an_attribute_or_an_array_may_still_be_called_burst() {
    let mut rig = Rig::new(r#"attributes: {"burst": (4, 5)}, spawn: [Burst(1), Size("burst.y")]"#);
    assert_eq!(rig.step(DT).floats("size"), [5.0]);
    let array = r#"arrays: {"burst": {"x": Float}},"#;
    let mut rig = Rig::with(array, r#"spawn: [Burst(2), Size("burst.count"), Line(0, 1, Even)]"#);
    assert_eq!(rig.step(DT).floats("size"), [0.0; 2]);
    assert_eq!(rig.positions(), [DVec3::ZERO, DVec3::ONE]);
}

#[test]
fn a_stream_cannot_be_laid_out_as_a_burst() {
    for module in ["Line(0, 1, Even)", r#"Size("burst.share")"#] {
        let text = effect_text("", &format!("spawn: [Rate(9), {module}]"));
        let error = Effect::from_ron(&text).unwrap_err().to_string();
        assert!(error.contains("a place in a burst"), "{error}");
    }
}
