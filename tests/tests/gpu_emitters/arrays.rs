//! Large arrays stay on the GPU, and only what changes in them is sent.

use std::num::NonZeroU32;

use framewright::particles::Ticking;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::*;

/// Each of its particles shows one row of two arrays, and keeps no trace of the earlier steps.
fn gauge() -> Effect {
    effect(
        r#"arrays: {"big": {"x": Float, "y": Float}, "small": {"z": Float}},"#,
        &[r#"capacity: 3000, spawn: [Burst(3000), Lifetime(1000)],
            update: [Set("position", "(big.x[id], big.y[id] + big.count / 64, small.z[id])")]"#],
    )
}

#[derive(Clone, Debug)]
enum Action {
    Set {
        column: usize,
        length: usize,
    },
    Write {
        column: usize,
        first: usize,
        length: usize,
    },
    Restart,
    Replace,
    Migrate(bool),
    /// Steps that go into one packet.
    Simulate(usize),
    Check,
}

fn action() -> impl Strategy<Value = (usize, Action)> {
    let length = prop_oneof![0..60usize, 0..3000usize];
    let action = prop_oneof![
        3 => (0..3usize, length.clone()).prop_map(|(column, length)| Action::Set { column, length }),
        8 => (0..3usize, length, 1..70usize).prop_map(|(column, first, length)| Action::Write { column, first, length }),
        1 => Just(Action::Restart),
        1 => Just(Action::Replace),
        1 => any::<bool>().prop_map(Action::Migrate),
        8 => (1..3usize).prop_map(Action::Simulate),
        2 => Just(Action::Check),
    ];
    (0..3usize, action)
}

#[test]
fn arrays_match_the_cpus_through_writes_growth_restarts_and_joined_steps() {
    const COLUMNS: [[&str; 2]; 3] = [["big", "x"], ["big", "y"], ["small", "z"]];
    let (mut twins, gauge) = (Twins::new(), gauge());
    twins.both(|effects| effects.set_gpu_backlog(NonZeroU32::new(3).unwrap()));
    let kind = twins.add(&gauge);
    let mut ids = [0; 3].map(|_| twins.spawn(kind, 0.0));
    let mut runner = TestRunner::new(Config { rng_seed: RngSeed::Fixed(8), ..Config::default() });
    let actions = prop::collection::vec(action(), 400).new_tree(&mut runner).unwrap().current();
    for (nth, (which, action)) in actions.into_iter().enumerate() {
        let id = ids[which];
        let values = |length| Vec::from_iter((0..length).map(|n| ((n + 7 * nth) % 23) as f32));
        match action {
            Action::Set { column, length } => {
                let [array, column] = COLUMNS[column];
                twins.both(|it| it.set_array(id, array, column, &values(length)).unwrap());
            }
            Action::Write { column, first, length } => {
                let [array, column] = COLUMNS[column];
                twins.both(|it| it.write_array(id, array, column, first, &values(length)).unwrap());
            }
            Action::Restart => twins.both(|effects| effects.restart(id).unwrap()),
            Action::Replace => {
                twins.both(|effects| effects.release(id).unwrap());
                ids[which] = twins.spawn(kind, 0.0);
            }
            Action::Migrate(is_solo) => {
                let ticking = if is_solo { Ticking::Solo } else { Ticking::Batched };
                twins.both(|effects| effects.set_ticking(id, ticking).unwrap());
            }
            Action::Simulate(steps) => (0..steps).for_each(|_| twins.simulate(DT)),
            Action::Check => _ = twins.assert_agreement(&gauge),
        }
    }
}

fn filled(twins: &mut Twins) -> InstanceId {
    let id = twins.play(&gauge());
    twins.both(|it| it.set_array(id, "big", "x", &[1.0; 100_000]).unwrap());
    twins.run(2);
    id
}

#[test]
fn an_array_costs_a_frame_only_the_blocks_that_have_changed() {
    let mut twins = Twins::new();
    let id = filled(&mut twins);
    let quiet = twins.run(1).upload_bytes;
    assert!(quiet < 1000, "{quiet} bytes");
    for first in [40, 2000] {
        twins.both(|it| it.write_array(id, "big", "x", first, &[9.0, 8.0]).unwrap());
    }
    assert_eq!([0; 2].map(|_| twins.run(1).upload_bytes - quiet), [2 * 128, 0]);
    twins.assert_agreement(&gauge());
}

#[test]
fn a_new_renderer_waits_a_frame_for_whole_arrays() {
    let (mut twins, mut fresh) = (Twins::new(), Twins::new());
    let id = twins.play(&effect(
        r#"arrays: {"big": {"x": Float}},"#,
        &[r#"spawn: [Rate(60), Point("big.x[id]")]"#],
    ));
    twins.both(|it| it.set_array(id, "big", "x", &[5.0; 1000]).unwrap());
    twins.run(3);
    std::mem::swap(&mut twins.gpu, &mut fresh.gpu);
    fresh.gpu.scene.resend();
    fresh.run(3);
    let records = fresh.read().records(id, 0).unwrap();
    assert_eq!(
        Vec::from_iter(records.iter().map(|it| (it.id, it.position.x))),
        [(4, 5.0), (5, 5.0)]
    );
}
