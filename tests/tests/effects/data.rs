//! Arrays, channels and the host's collision query.

use crate::*;
use framewright::effect::Type;
use framewright::particles::{EffectError, Hit};

const UNITS: &str = r#"arrays: {"units": {"position": Position, "identity": Int, "heat": Float}},"#;
const HITS: &str = r#"channels: {"hits": {"position": Position, "power": Float}},"#;

fn line<const N: usize>(xs: [f64; N]) -> [DVec3; N] {
    xs.map(|x| DVec3::X * x)
}

#[test]
fn each_instance_reads_its_own_array_and_zero_past_its_end() {
    let mut rig = Rig::with(
        UNITS,
        r#"spawn: [Burst("units.count + 1"), Size("units.heat[id] + units.heat[-1]")]"#,
    );
    let other = rig.spawn(InstanceDesc::default());
    rig.effects.set_array(rig.id, "units", "heat", &[9.0; 5]).unwrap();
    rig.effects.set_array(rig.id, "units", "heat", &[1.0, 2.0, 3.0]).unwrap();
    rig.effects.write_array(rig.id, "units", "heat", 1, &[5.0]).unwrap();
    rig.effects.write_array(other, "units", "heat", 1, &[7.0]).unwrap();
    assert_eq!(rig.step(DT).floats("size"), [1.0, 5.0, 3.0, 0.0]);
    rig.id = other;
    assert_eq!(rig.floats("size"), [0.0, 7.0, 0.0]);
}

#[test]
fn an_array_serves_as_a_curve() {
    let mut rig =
        Rig::with(UNITS, r#"spawn: [Burst(7), Size("sample(units.heat, (id - 1) / 4)")]"#);
    rig.effects.set_array(rig.id, "units", "heat", &[1.0, 3.0, 7.0]).unwrap();
    assert_eq!(rig.step(DT).floats("size"), [1.0, 1.0, 2.0, 3.0, 5.0, 7.0, 7.0]);
}

#[test]
fn particles_keep_the_index_and_identity_of_their_element() {
    let mut rig = Rig::with(
        UNITS,
        r#"spawn: [ForEach("units"), Burst(2)], update: [Size("element.heat"), Kill("element.identity != identity")]"#,
    );
    let names = [u32::MAX, u32::MAX - 1];
    rig.effects.set_array(rig.id, "units", "position", &line([1e7 + 0.001, 1e7 + 2.0])).unwrap();
    rig.effects.set_array(rig.id, "units", "identity", &names).unwrap();
    assert_near(rig.place(at(1e7)).step(DT).positions()[2], [1e7 + 0.001, 0.0, 0.0], 1e-6);
    assert_eq!(rig.values("index"), [0, 1, 0, 1].map(Value::Int));
    assert_eq!(rig.values("identity"), names.map(Value::Int).repeat(2));
    rig.effects.set_array(rig.id, "units", "heat", &[4.0, 5.0]).unwrap();
    rig.effects.write_array(rig.id, "units", "identity", 0, &[u32::MAX - 2]).unwrap();
    assert_eq!(rig.step(DT).floats("size"), [5.0, 5.0]);
}

#[test]
fn each_element_lays_its_own_trail_and_a_new_identity_starts_afresh() {
    let mut rig = Rig::with(UNITS, r#"spawn: [ForEach("units"), Distance(1), Lifetime(9)]"#);
    for (xs, names) in [
        ([0.0, 100.0], [1u32, 2]),
        ([1.5, 100.5], [1, 2]),
        ([3.0, 500.0], [1, 3]),
        ([3.0, 501.0], [1, 3]),
    ] {
        rig.effects.set_array(rig.id, "units", "position", &line(xs)).unwrap();
        rig.effects.set_array(rig.id, "units", "identity", &names).unwrap();
        rig.step(0.25);
    }
    assert_eq!(rig.count(), 4);
    rig.positions()
        .into_iter()
        .zip(line([1.0, 2.0, 3.0, 501.0]))
        .for_each(|(a, b)| assert_near(a, b, 1e-5));
}

#[test]
fn one_instance_bursts_at_every_row_of_a_channel_once() {
    for (channel, lag) in [("hits", 0), ("last.hits", 1)] {
        let mut rig = Rig::with(
            HITS,
            &format!(r#"spawn: [FromChannel("{channel}", 2), Size("element.power")]"#),
        );
        let first = [
            Column::new("position", &[const { Vec3::new(3.0, 0.0, 0.0) }]),
            Column::new("power", &[1.0]),
        ];
        rig.effects.write_channel("hits", &first).unwrap();
        let second = line([-8.0]);
        let second = [Column::new("power", &[2.0]), Column::new("position", &second)];
        rig.effects.write_channel("hits", &second).unwrap();
        assert_eq!(rig.step(0.0).run(lag, DT).count(), 0);
        assert_eq!(rig.step(DT).positions(), line([3.0, -8.0, 3.0, -8.0]));
        assert_eq!(rig.run(3, DT).floats("size"), [1.0, 2.0, 1.0, 2.0]);
    }
}

#[test]
fn a_channel_takes_whole_rows_or_nothing() {
    let mut rig = Rig::with(HITS, r#"spawn: [FromChannel("hits"), Size("element.power")]"#);
    let places = line([1.0, 2.0]);
    let (places, power) = (Column::new("position", &places), Column::new("power", &[5.0]));
    let mut refusal =
        |columns: &[Column]| rig.effects.write_channel("hits", columns).unwrap_err().to_string();
    assert_eq!(refusal(&[places, power]), "`power` has 1 values, and the first column 2");
    assert_eq!(refusal(&[power, power]), "the column `power` is given twice");
    assert_eq!(
        refusal(&[places, Column::new("power", &[1.0, f32::NAN])]),
        "`power` must be finite"
    );
    rig.effects.write_channel("hits", &[places]).unwrap();
    rig.effects.write_channel("hits", &[power]).unwrap();
    assert_eq!(rig.step(DT).positions(), line([1.0, 2.0, 0.0]));
    assert_eq!(rig.floats("size"), [0.0, 0.0, 5.0]);
}

#[test]
fn effects_share_a_channel_by_the_names_of_its_columns() {
    let mut rig = Rig::with(HITS, "spawn: [Rate(1)]");
    rig.effects.declare_channel("hits", &[("extra", Type::Vec3)]).unwrap();
    let reader = |columns: &str| {
        compile(&effect_text(
            &format!(r#"channels: {{"hits": {{{columns}}}}},"#),
            r#"spawn: [Burst(1), Size("hits.power[hits.count - 1]")]"#,
        ))
    };
    let refusal = rig.effects.add(&reader(r#""power": Int"#)).unwrap_err();
    assert_eq!(refusal.to_string(), "`hits.power` has the type Float, not Int");
    rig.effect = rig.effects.add(&reader(r#""new": Bool, "power": Float"#)).unwrap();
    rig.id = rig.spawn(InstanceDesc::default());
    rig.effects.write_channel("hits", &[Column::new("power", &[4.0, 6.0])]).unwrap();
    assert!(matches!(
        rig.effects.write_channel("hits", &[Column::new("power", &[1.0, f32::NAN])]),
        Err(EffectError::NotFinite(_))
    ));
    assert!(matches!(
        rig.effects.write_channel("hits", &[Column::new("power", &[true])]),
        Err(EffectError::WrongType { .. })
    ));
    assert!(matches!(
        rig.effects.write_channel("hit", &[Column::new("power", &[1.0])]),
        Err(EffectError::UnknownName(_))
    ));
    assert_eq!(rig.step(DT).floats("size"), [6.0]);
}

#[test]
fn a_position_parameter_is_a_point_of_the_world_in_any_frame() {
    let mut rig = Rig::with(
        r#"parameters: {"goal": Position(0, 0, 0)},"#,
        r#"space: Local, spawn: [Burst(1), Point("user.goal + (0, 1, 0)")]"#,
    );
    rig.effects.set_parameter(rig.id, "goal", DVec3::X * (1e7 + 0.125)).unwrap();
    assert_near(rig.place(at(1e7 + 5.0)).step(DT).positions()[0], [1e7 + 0.125, 1.0, 0.0], 1e-6);
}

#[test]
fn particles_bounce_off_what_the_host_finds_in_world_coordinates() {
    const WALL: f64 = 1e7 + 2.0;
    for space in ["World", "Local"] {
        let mut rig = Rig::new(&format!(
            "space: {space}, spawn: [Burst(20), Velocity((10, 0, 1))], update: [CollideHost(bounce: 1, friction: 0)]"
        ));
        rig.effects.set_collision_query(|from, to| {
            (from.x < WALL && to.x >= WALL)
                .then(|| Hit::new(((WALL - from.x) / (to.x - from.x)) as f32, Vec3::NEG_X))
        });
        rig.place(at(1e7))
            .run(4, 0.125)
            .positions()
            .into_iter()
            .for_each(|p| assert_near(p, [1e7 - 1.0, 0.0, 0.5], 0.01));
    }
}

#[test]
fn a_panic_in_the_collision_query_reaches_the_host_and_loses_no_instance() {
    let mut rig = Rig::new("spawn: [Rate(60), Velocity((1, 0, 0))], update: [CollideHost]");
    rig.run(3, DT).effects.set_collision_query(|_, _| std::panic::resume_unwind(Box::new("query")));
    let panic = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| rig.step(DT).count()));
    assert_eq!(panic.unwrap_err().downcast_ref(), Some(&"query"));
    rig.effects.set_collision_query(|_, _| None);
    assert_eq!(rig.step(DT).count(), 4);
}

#[test]
fn a_panic_in_the_collision_query_during_a_birth_leaves_nothing_behind() {
    let mut rig =
        Rig::new("spawn: [Rate(8), Lifetime(9), Velocity((1, 0, 0))], update: [CollideHost]");
    rig.effects.set_collision_query(|_, _| std::panic::resume_unwind(Box::new("query")));
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| rig.step(0.5).count())).unwrap_err();
    rig.effects.set_collision_query(|_, _| None);
    assert_eq!(rig.step(0.5).values("id"), [4, 5, 6, 7].map(Value::Int));
}
