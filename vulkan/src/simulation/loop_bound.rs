//! Bounds the loop iterations that a thread of `particle_island.wgsl` runs for one small emitter, so
//! that a dispatch can be given as many substeps as fit in [`MAX_LOOP_ITERATIONS`].
//!
//! It counts as lavapipe 22 does, which is the most that any driver can. A loop that goes round `n`
//! times counts `n + 1`, and its last turn runs the loops within it once each. So do branches that
//! are not taken, among them those of the island's other emitters.
//!
//! [`MAX_LOOP_ITERATIONS`]: crate::base::pipeline::MAX_LOOP_ITERATIONS

use std::iter::Sum;

use framewright::packet::gpu::{GpuProgram, SpawnSource};
use framewright_shaders::internal::{EmitterLayout, InstanceReport, KernelConstants};

use super::buffers::Demand;
use super::sizing::GROUP;

const BLOCK: u64 = EmitterLayout::BLOCK as u64;
const RUN: u64 = KernelConstants::RUN as u64;
/// A loop over a report's maxima.
const MAXIMA: u64 = InstanceReport::MAXIMA as u64 + 1;
/// The most loops in any one of the ways to find a birth.
const BIRTH_LOOPS: u64 = 5;

/// What decides how long an effect's loops are in one frame.
pub(super) struct Workload<'a> {
    pub(super) program: &'a GpuProgram,
    pub(super) layouts: &'a [EmitterLayout],
    pub(super) demands: &'a [Demand],
    pub(super) instances: u64,
    /// The length of the longest step. No list of spawns and no table that is searched is longer.
    pub(super) step_words: u64,
}

/// The iterations of one emitter, or of several that share a dispatch.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct LoopBound {
    /// For each substep.
    pub(super) substep: u64,
    /// Once more, to measure the bounds.
    pub(super) measure: u64,
}

impl Sum for LoopBound {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |a, b| Self {
            substep: a.substep + b.substep,
            measure: a.measure + b.measure,
        })
    }
}

/// A loop that goes round `turns` times, with `loops` loops within it that take `body` in a turn.
fn nested(turns: u64, body: u64, loops: u64) -> u64 {
    turns * (1 + body) + 1 + loops
}

/// A binary search of so many items, or `sum_group` over so many threads.
fn halvings(items: u64) -> u64 {
    u64::from((items + 1).next_power_of_two().ilog2()) + 1
}

/// Counting or tallying a whole list of so many entries.
fn scan(entries: u64) -> u64 {
    let blocks = entries / BLOCK + 1;
    let groups = blocks.div_ceil(GROUP);
    nested(groups, BLOCK + 1 + halvings(blocks.min(GROUP)), 2)
}

impl LoopBound {
    pub(super) fn of(work: &Workload<'_>, index: usize) -> Self {
        let Workload { program, layouts, demands, instances, step_words } = *work;
        let (emitter, slots) = (&program.emitters[index], u64::from(layouts[index].slots));
        let island = program.islands[emitter.island].emitters.clone();
        let most_slots = layouts[island.clone()].iter().map(|it| it.slots).max().unwrap_or(0);
        let members = &program.emitters[island];
        let has_parents =
            members.iter().any(|it| matches!(it.spawn_source, SpawnSource::Parents(..)));

        // What a program's searches and traces take, and how many loops the island's programs of that kind have.
        let [(updating, update_loops), (bearing, birth_loops)] = [0, 1].map(|kind| {
            let loops: u64 =
                members.iter().map(|it| u64::from(it.searches[kind] + it.traces[kind].0)).sum();
            let own =
                u64::from(emitter.searches[kind]) * halvings(step_words.max(most_slots.into()));
            (own + u64::from(emitter.traces[kind].1) + loops, loops)
        });
        let update = nested(slots.div_ceil(GROUP), updating, update_loops);

        let source_slots = emitter.spawn_source.emitter().map_or(0, |it| layouts[it].slots.into());
        // `tally_within`, which both admitting and finding the births of parents call four times at most.
        let tallying = 4 * (BLOCK + 1);
        let (finding, admitting, tally) = match emitter.spawn_source {
            SpawnSource::Step | SpawnSource::Particles(_) => (halvings(step_words), 0, 0),
            SpawnSource::Events(..) => (halvings(source_slots), 0, 0),
            SpawnSource::Parents(..) => {
                (halvings(source_slots) + tallying, tallying, scan(source_slots))
            }
        };
        // With parents in the island, every emitter passes three loops of tallying and four of admitting.
        let (idle_tally, idle_admitting) = if has_parents { (3, 4) } else { (0, 0) };
        let instance_groups = instances.div_ceil(GROUP);
        let summing = halvings(instances.min(GROUP));
        let admit =
            nested(instance_groups, admitting + idle_admitting + summing, 1 + idle_admitting);

        // Each of the four ways to find a birth is in the shader once at most. The birth program may run
        // twice, for a preview.
        let idle_finding = BIRTH_LOOPS * (members.len() as u64 - 1).min(3);
        let one_birth = halvings(instances) + finding + idle_finding + 2 * (1 + bearing);
        let loops = 2 + BIRTH_LOOPS + idle_finding + birth_loops;
        let birth = nested(demands[index].births.min(slots).div_ceil(GROUP), one_birth, loops);

        let plan = nested(instance_groups, MAXIMA, MAXIMA);
        let compact = nested(slots.div_ceil(GROUP * RUN), RUN + 1, 1);
        // Going past `measure`.
        let idle_measure = nested(0, 0, 3 + 3 * MAXIMA);
        let one_instance = BLOCK + 1 + MAXIMA;
        let measure =
            MAXIMA + one_instance + nested(instances.min(BLOCK), one_instance, 1 + MAXIMA);
        Self {
            substep: 1
                + update
                + 2 * scan(slots)
                + tally
                + idle_tally
                + admit
                + birth
                + plan
                + compact
                + idle_measure,
            measure: (slots / (GROUP * BLOCK) + 1) * (1 + measure),
        }
    }
}
