//! The shipped fire, whose long programs show the interpreter's cost as the fountain's do not.

use super::{DT, FRAMES, KERNELS, ROUNDS, WARM_UP_FRAMES, Workload, effects};
use crate::report::{Report, time};
use framewright::StateHasher;
use framewright::jobs::Scheduler;
use framewright::math::Transform;
use framewright::particles::{Effects, InstanceDesc};
use std::hash::Hasher;

const INSTANCES: usize = 2000;

fn fires(is_compiled: bool, scheduler: &Scheduler) -> Effects {
    let mut effects = Effects::new();
    if is_compiled {
        effects.add_kernels(KERNELS);
    }
    let fire = effects.add(&effects::fire()).expect("it has no channels");
    for index in 0..INSTANCES {
        let place = Transform::from_translation(Workload::origin(index).into());
        effects.spawn(fire, InstanceDesc::at(place)).expect("the effect is there");
    }
    (0..WARM_UP_FRAMES).for_each(|_| effects.step(scheduler, DT).expect("the step is sound"));
    effects
}

/// Measures the interpreter against generated kernels, and checks that they give the same bits.
pub(super) fn run(report: &Report, case: &str) {
    let scheduler = Scheduler::new(0).expect("it starts no thread");
    let [mut interpreted, mut compiled] = [false, true].map(|it| fires(it, &scheduler));
    let round = |effects: &mut Effects| {
        let step = |_| effects.step(&scheduler, DT).expect("the step is sound");
        time(|| (0..FRAMES).for_each(step)).as_secs_f64() * 1e9
            / (FRAMES * effects.stats().particles) as f64
    };
    let theirs = &mut || round(&mut compiled);
    report.compare(
        case,
        "ns/particle",
        ROUNDS,
        &mut || round(&mut interpreted),
        vec![("compiled", theirs)],
    );
    let [ours, theirs] = [interpreted, compiled].map(|effects| {
        let mut hasher = StateHasher::new();
        effects.hash_into(&mut hasher);
        hasher.finish()
    });
    assert_eq!(ours, theirs, "the kernels have changed the fire");
}
