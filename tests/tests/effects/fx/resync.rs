//! Worlds agree on their FX, whatever the order of their rows and however they are run.

use framewright::fx::FxBinding;
use proptest::prelude::*;

use super::*;

const UNITS: u64 = 300;

fn state_of(unique_id: u64, step: u64) -> FxState {
    let velocity = Vec3::new(1.0, 0.0, (unique_id % 5) as f32);
    let position = DVec3::X * unique_id as f64 + velocity.as_dvec3() * (step * step) as f64 / 50.0;
    let parent = Parent::at(position).velocity(velocity).angular_velocity(Vec3::Y);
    FxState::on(parent, Vec3::Z)
}

fn unit(unique_id: u64, step: u64) -> FxDesc {
    FxDesc::attached(unique_id, unique_id.is_multiple_of(3).into(), state_of(unique_id, step))
}

fn is_alive(unique_id: u64, step: u64) -> bool {
    !(unique_id + step / 2).is_multiple_of(7)
}

/// Plays the same battle, and makes each step's calls in `order`. With `rebuilds`, the rows are
/// made anew in every step.
fn play(
    order: &[u64],
    workers: usize,
    simd: u32,
    rebuilds: bool,
) -> Vec<(u64, Vec<Option<FxBinding>>)> {
    let mut crowd = Crowd::of(PROBE, workers, |settings| settings.slots(70).cooldown(STEP));
    crowd.world.effects.limit_simd(simd);
    let step = |step: u64| {
        let fx = &mut crowd.world.fx;
        let living = order.iter().filter(|&&n| is_alive(n, step)).map(|&n| unit(n, step));
        let shots = order.iter().filter(|&&n| n % 11 == step);
        let shots = shots.map(|&n| FxDesc::burst(UNITS + n, 0, place(n as f64)));
        if rebuilds {
            fx.rebuild(&living.chain(shots).collect::<Vec<_>>()).unwrap();
        } else {
            for &n in order {
                match (fx.find(n), is_alive(n, step)) {
                    (Some(id), true) => fx.update(id, |state| *state = state_of(n, step)).unwrap(),
                    (Some(id), false) => fx.release(id).unwrap(),
                    (None, true) => _ = fx.activate(unit(n, step)).unwrap(),
                    (None, false) => {}
                }
            }
            shots.for_each(|shot| _ = fx.activate(shot).unwrap());
        }
        let world = &crowd.steps(1).world;
        (world.state_hash(), (0..UNITS).map(|n| world.fx.binding(world.fx.find(n)?)).collect())
    };
    let history = (0..8).map(step).collect();
    assert!(crowd.positions("trail").len() > 500);
    history
}

proptest! {
    #![proptest_config(cases(16))]

    #[test]
    fn shuffled_or_rebuilt_rows_and_any_workers_give_the_same_slots_identities_and_hash(
        order in Just(Vec::from_iter(0..UNITS)).prop_shuffle(),
        workers in 0..5usize,
        simd in prop::sample::select(vec![0, 128, 512]),
        rebuilds: bool,
    ) {
        let wanted = play(&Vec::from_iter(0..UNITS), 0, 512, false);
        prop_assert!(play(&order, workers, simd, rebuilds) == wanted);
    }
}

#[test]
fn outside_deterministic_mode_fx_are_registered_in_the_order_of_their_rows() {
    for (is_deterministic, wanted) in [(true, [2, 0, 1]), (false, [0, 1, 2])] {
        let mut crowd = Crowd::new();
        crowd.world.fx.set_deterministic(is_deterministic);
        let ids = [9, 3, 5].map(|unique_id| crowd.attach(unique_id, place(0.0)));
        assert_eq!(ids.map(|id| crowd.steps(1).slot(id)), wanted);
    }
}

#[test]
fn the_hash_covers_every_part_of_an_fx_before_and_after_it_is_processed() {
    let parent = Parent::at(DVec3::ZERO);
    let (plain, turn) = (FxState::on(parent, Vec3::ZERO), Quat::from_rotation_x(0.1));
    let parents = [
        Parent::at(DVec3::Y),
        parent.rotation(turn),
        parent.velocity(Vec3::Y),
        parent.angular_velocity(Vec3::Y),
    ];
    let states =
        [plain, plain.hidden(true), place(0.0), FxState::on(parent, Vec3::Y), plain.rotation(turn)];
    let states = states.into_iter().chain([plain.scale(2.0), plain.style(1)]);
    let states = states.chain(parents.map(|parent| FxState::on(parent, Vec3::ZERO)));
    let others =
        [FxDesc::attached(2, 0, plain), FxDesc::attached(1, 1, plain), FxDesc::burst(1, 0, plain)];
    let mut hashes = std::collections::HashSet::new();
    for desc in states.map(|state| FxDesc::attached(1, 0, state)).chain(others) {
        let mut crowd = Crowd::new();
        crowd.world.fx.activate(desc).unwrap();
        assert!(hashes.insert(crowd.world.state_hash()), "{desc:?}");
        assert!(hashes.insert(crowd.steps(1).world.state_hash()), "{desc:?}");
    }
}

#[test]
fn the_hash_covers_the_bursts_that_wait_for_the_next_frame() {
    let [left, right] = [1.0, 2.0].map(|x| {
        let mut crowd = Crowd::new();
        crowd.world.fx.activate(FxDesc::burst(1, 0, place(x))).unwrap();
        crowd.steps(1).world.state_hash()
    });
    assert_ne!(left, right);
}
