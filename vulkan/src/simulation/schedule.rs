//! Puts the work of one effect's frame into *levels*.
//!
//! The tasks of one level, of all effects, are independent, and one barrier stands before them. Each
//! island takes the levels at its own pace. Only a patch of the mirrors, which all islands read,
//! makes them wait for each other.

use std::ops::Range;

use framewright_shaders::internal::IslandConstants;

use super::loop_bound::LoopBound;
use super::pipelines::{KERNELS, Kernel};
use crate::base::pipeline::MAX_LOOP_ITERATIONS;

#[derive(Clone, Copy, Debug)]
pub(super) enum Task {
    /// Brings the mirrors up to date for a substep.
    Patch { substep: u32 },
    /// One phase of one substep of a large emitter.
    Kernel { kernel: Kernel, emitter: usize, substep: u32 },
    /// Whole substeps of small emitters.
    Island(IslandConstants),
}

impl Task {
    /// An emitter that it simulates.
    pub(super) fn emitter(self) -> Option<usize> {
        match self {
            Self::Patch { .. } => None,
            Self::Kernel { emitter, .. } => Some(emitter),
            Self::Island(constants) => Some(constants.first_emitter as usize),
        }
    }

    pub(super) fn is_dispatch(self) -> bool {
        self.emitter().is_some()
    }
}

/// What decides an effect's tasks.
pub(super) struct Plan<'a> {
    pub(super) substeps: u32,
    /// For each emitter, present if it is small.
    pub(super) loop_bounds: &'a [Option<LoopBound>],
    /// Whether an emitter has parents on the GPU.
    pub(super) has_parents: &'a dyn Fn(usize) -> bool,
    /// Whether a substep has patches.
    pub(super) has_patches: &'a dyn Fn(u32) -> bool,
}

impl Plan<'_> {
    /// Calls `add` with each task and its level. Each island is a range of emitters.
    pub(super) fn schedule(
        &self,
        islands: impl Iterator<Item = Range<usize>> + Clone,
        mut add: impl FnMut(u32, Task),
    ) {
        let (mut first, mut free_level) = (0, 0);
        while first < self.substeps {
            let end = (first + 1..self.substeps).find(|&it| (self.has_patches)(it));
            let end = end.unwrap_or(self.substeps);
            if (self.has_patches)(first) {
                add(free_level, Task::Patch { substep: first });
                free_level += 1;
            }
            let start = free_level;
            for island in islands.clone() {
                let mut level = start;
                self.schedule_island(island, first..end, |task| {
                    add(level, task);
                    level += 1;
                });
                free_level = free_level.max(level);
            }
            first = end;
        }
    }

    /// How many substeps of these emitters fit in one dispatch. It is zero unless all are small.
    fn substeps_in_a_dispatch(&self, emitters: Range<usize>) -> u32 {
        let bound: Option<LoopBound> = self.loop_bounds[emitters].iter().copied().sum();
        bound.map_or(0, |it| (MAX_LOOP_ITERATIONS.saturating_sub(it.measure) / it.substep) as u32)
    }

    fn island_task(&self, emitters: Range<usize>, substeps: Range<u32>) -> Task {
        Task::Island(IslandConstants {
            first_emitter: emitters.start as u32,
            end_emitter: emitters.end as u32,
            first_substep: substeps.start,
            end_substep: substeps.end,
            substeps: self.substeps,
        })
    }

    /// Calls `add` with an island's tasks, each of which needs the one before.
    fn schedule_island(
        &self,
        island: Range<usize>,
        substeps: Range<u32>,
        mut add: impl FnMut(Task),
    ) {
        let together = self.substeps_in_a_dispatch(island.clone());
        if together > 0 {
            for first in substeps.clone().step_by(together as usize) {
                add(self.island_task(island.clone(), first..substeps.end.min(first + together)));
            }
            return;
        }
        for substep in substeps {
            let mut emitter = island.start;
            while emitter < island.end {
                let fits = |&end: &usize| self.substeps_in_a_dispatch(emitter..end) > 0;
                if let Some(end) = (emitter + 1..=island.end).take_while(fits).last() {
                    add(self.island_task(emitter..end, substep..substep + 1));
                    emitter = end;
                    continue;
                }
                let (has_parents, is_last) =
                    ((self.has_parents)(emitter), substep + 1 == self.substeps);
                for kernel in KERNELS.into_iter().filter(|it| it.serves(has_parents, is_last)) {
                    add(Task::Kernel { kernel, emitter, substep });
                }
                emitter += 1;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::super::pipelines::{Code, Scan};
    use super::*;

    fn any_bound() -> impl Strategy<Value = Option<LoopBound>> {
        let substep = prop_oneof![6 => 100..400u64, 2 => 400..40_000u64, 1 => 60_000..70_000u64];
        let bound =
            (substep, 0..3000u64).prop_map(|(substep, measure)| LoopBound { substep, measure });
        prop::option::weighted(0.8, bound)
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(2),
            failure_persistence: None,
            ..ProptestConfig::with_cases(300)
        })]

        #[test]
        fn each_island_takes_each_substep_once_in_order_and_between_its_patches(
            islands in prop::collection::vec(prop::collection::vec(any_bound(), 1..5), 1..4),
            patched in prop::collection::vec(prop::bool::weighted(0.02), 1..400),
        ) {
            let (loop_bounds, substeps) = (islands.concat(), patched.len() as u32);
            let ranges = islands.iter().scan(0, |end, it| Some(std::mem::replace(end, *end + it.len())..*end));
            let plan = Plan {
                substeps,
                loop_bounds: &loop_bounds,
                has_parents: &|_| false,
                has_patches: &|substep| patched[substep as usize],
            };
            let mut tasks = Vec::new();
            plan.schedule(ranges.clone(), |level, task| tasks.push((level, task)));
            tasks.sort_by_key(|it| it.0);

            for island in ranges {
                // What the island sees happen: a substep's patch, or one emitter's part of it.
                let (mut found, mut levels) = (Vec::new(), Vec::new());
                for &(level, task) in &tasks {
                    match task {
                        _ if task.emitter().is_some_and(|it| !island.contains(&it)) => continue,
                        Task::Patch { substep } => found.push((substep, None)),
                        Task::Kernel { kernel: Kernel(Code::Scan(Scan::Compact), _), emitter, substep } => {
                            found.push((substep, Some(emitter)));
                        }
                        Task::Kernel { .. } => {}
                        Task::Island(it) => {
                            let emitters = it.first_emitter as usize..it.end_emitter as usize;
                            let turns = u64::from(it.end_substep - it.first_substep);
                            let bounds = emitters.clone().map(|n| loop_bounds[n].unwrap());
                            prop_assert!(bounds.map(|n| turns * n.substep + n.measure).sum::<u64>() <= MAX_LOOP_ITERATIONS);
                            for substep in it.first_substep..it.end_substep {
                                found.extend(emitters.clone().map(|n| (substep, Some(n))));
                            }
                        }
                    }
                    levels.push(level);
                }
                let wanted = (0..substeps).flat_map(|substep| {
                    let patch = patched[substep as usize].then_some(None);
                    patch.into_iter().chain(island.clone().map(Some)).map(move |it| (substep, it))
                });
                prop_assert_eq!(found, Vec::from_iter(wanted));
                prop_assert!(levels.is_sorted_by(|a, b| a < b));
            }
        }
    }
}
