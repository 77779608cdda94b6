//! Game-thread ticks in chains of three, steady or with some replaced each frame.

use fastrand::Rng;
use framewright::jobs::Scheduler;
use framewright::tick::{TickDesc, TickId, Ticks};

use super::{Boxed, DT, Sum, boxed, frame, time_frames};
use crate::report::Report;

const CHAINS: usize = 33_334;
const TICKS: usize = 3 * CHAINS;
const FRAMES: usize = 20;

#[derive(Clone, Copy, PartialEq)]
enum Case {
    Steady,
    /// Each tick is registered before its prerequisite.
    Reversed,
    /// Whole chains are replaced, as when actors die and spawn.
    Churn,
    /// Single ticks are replaced and wired back in, which leaves chains in any order.
    Rewired,
}

impl Case {
    /// The ticks to replace in one frame: 1% of all.
    fn victims(self, random: &mut Rng) -> impl Iterator<Item = usize> {
        let (count, run) = match self {
            Self::Steady | Self::Reversed => (0, 1),
            Self::Churn => (CHAINS.div_ceil(100), 3),
            Self::Rewired => (TICKS / 100, 1),
        };
        (0..count).flat_map(move |_| {
            let first = random.usize(..TICKS / run) * run;
            first..first + run
        })
    }
}

pub(super) fn run(report: &Report, scheduler: &Scheduler) {
    for (name, case) in [
        ("plain/100k", Case::Steady),
        ("plain-reversed/100k", Case::Reversed),
        ("churn/100k", Case::Churn),
        ("churn-rewired/100k", Case::Rewired),
    ] {
        if report.wants(name) {
            compare(report, scheduler, name, case);
        }
    }
}

/// Adds tick `index`, and ties it to those of its chain that exist.
fn add(ticks: &mut Ticks<Sum>, ids: &mut [Option<TickId>], index: usize, number: u64) {
    let chain = &mut ids[index - index % 3..][..3];
    let before = chain[..index % 3].last().copied().flatten();
    let desc = before.into_iter().fold(TickDesc::new("link"), TickDesc::after);
    let id = ticks.add_tick(desc, move |sum, _| *sum += number).unwrap();
    if let Some(&Some(after)) = chain.get(index % 3 + 1) {
        ticks.add_prerequisite(after, id).unwrap();
    }
    chain[index % 3] = Some(id);
}

fn compare(report: &Report, scheduler: &Scheduler, name: &str, case: Case) {
    let (mut ticks, mut ids) = (Ticks::new(), vec![None; TICKS]);
    for n in 0..TICKS {
        let index = if case == Case::Reversed { TICKS - 1 - n } else { n };
        add(&mut ticks, &mut ids, index, index as u64);
    }
    let (mut our_sum, mut random, mut number) = (0, Rng::with_seed(1), TICKS as u64);
    let mut ours = || {
        for index in case.victims(&mut random) {
            number += 1;
            ticks.remove_tick(ids[index].unwrap()).unwrap();
            if case == Case::Churn && index % 3 < 2 {
                // The next of this chain goes too, so there is nothing to tie it to.
                let next = ids[index + 1].take();
                add(&mut ticks, &mut ids, index, number);
                ids[index + 1] = next;
            } else {
                add(&mut ticks, &mut ids, index, number);
            }
        }
        frame(&mut ticks, scheduler, &mut our_sum);
    };

    let mut closures: Vec<Boxed> = (0..TICKS as u64).map(boxed).collect();
    let (mut their_sum, mut random, mut number) = (0, Rng::with_seed(1), TICKS as u64);
    let mut theirs = || {
        for index in case.victims(&mut random) {
            number += 1;
            closures[index] = boxed(number);
        }
        closures.iter_mut().for_each(|closure| closure(&mut their_sum, DT as f32));
    };

    // Churn scatters memory as it goes on, so measure when nearly all has been replaced.
    if matches!(case, Case::Churn | Case::Rewired) {
        (0..400).for_each(|_| ours());
        (0..400).for_each(|_| theirs());
    }
    report.compare(
        name,
        "ns/tick",
        21,
        &mut || time_frames(FRAMES, TICKS, &mut ours),
        vec![("plain-loop", &mut || time_frames(FRAMES, TICKS, &mut theirs))],
    );
    assert_eq!(our_sum, their_sum, "{name} ran other ticks than its baseline");
}
