//! Moves instances between batches, so that memory and time follow what lives.
//!
//! It empties retired batches into new ones, which fit what is left. And it *gathers* running instances
//! that lie scattered among idle ones, so that the batches which they leave can sleep. No result
//! depends on an instance's batch, so none depends on this.

use super::batch_slot::BatchSlot;
use super::batches::Batches;
use super::instances::Instances;
use super::registry::Registry;
use crate::particles::batch::Summary;
use crate::particles::data::{Status, Ticking};

/// The retired batches are emptied over about so many frames, so that no frame takes long.
const EMPTYING_FRAMES: usize = 16;
/// Instances are gathered once in so many frames.
const GATHERING_PERIOD: u32 = 16;
/// A batch is sparse if at most one in so many of its instances runs.
const SPARSENESS: usize = 4;
/// An instance is gathered only when it has run for so many seconds. Most that are younger end before
/// the move has paid, and a pool of such never reaches a steady state if they are moved about.
const LEAST_AGE: f32 = 1.0;
/// Fewer sparse batches of one effect and group than this are left as they are.
const FEWEST_SPARSE: usize = 4;

#[derive(Default)]
pub(crate) struct Compaction {
    /// How many retired batches a frame empties.
    quota: usize,
    frames: u32,
    /// Working memory: the slots of the sparse batches.
    sparse: Vec<usize>,
}

impl Compaction {
    /// Does one frame's part. No batch may be in flight, and no instance may be waiting to migrate.
    pub(crate) fn run(
        &mut self,
        registry: &Registry,
        instances: &mut Instances,
        batches: &mut Batches,
    ) {
        self.empty_retired(registry, instances, batches);
        self.frames = (self.frames + 1) % GATHERING_PERIOD;
        if self.frames == 0 {
            self.gather(instances, batches);
        }
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.sparse = Vec::new();
    }

    fn empty_retired(
        &mut self,
        registry: &Registry,
        instances: &mut Instances,
        batches: &mut Batches,
    ) {
        self.quota = self.quota.max(batches.retired().div_ceil(EMPTYING_FRAMES));
        for _ in 0..self.quota {
            let Some(index) = batches.next_retired() else { return self.quota = 0 };
            for row in 0..batches[index].summaries.len() {
                if let Some(id) = batches[index].instance(row) {
                    instances
                        .move_to_open_batch(registry, batches, id)
                        .expect("its effect is there");
                }
            }
            batches.free(index);
        }
    }

    fn gather(&mut self, instances: &mut Instances, batches: &mut Batches) {
        let sparse = batches.awake().filter(|(_, slot)| {
            let running = slot.usage.running;
            (slot.ticking == Ticking::Batched && !slot.is_retired)
                && (running > 0 && running * SPARSENESS <= slot.occupied())
        });
        self.sparse.clear();
        self.sparse.extend(sparse.map(|(index, _)| index));
        let kind = |batches: &Batches, index: usize| (batches[index].effect, batches[index].group);
        self.sparse.sort_unstable_by_key(|&index| (kind(batches, index), batches[index].place));
        let mut rest = &self.sparse[..];
        while let Some(&first) = rest.first() {
            let alike = rest.partition_point(|&it| kind(batches, it) == kind(batches, first));
            if alike >= FEWEST_SPARSE {
                gather(&rest[..alike], instances, batches);
            }
            rest = &rest[alike..];
        }
    }
}

/// Has the running instances of sparse slots of one effect and group, from the last on, change places with
/// the idle ones of that effect's first slots. It is always those that fill, so only they have to grow.
fn gather(sparse: &[usize], instances: &mut Instances, batches: &mut Batches) {
    let BatchSlot { effect, group, .. } = batches[sparse[0]];
    let find = |slot: &BatchSlot, first: usize, is_idle: bool| {
        let is_such = |&row: &usize| match slot.summaries[row] {
            Summary { status: Status::Complete, .. } => is_idle,
            Summary { age, .. } => !is_idle && age >= LEAST_AGE,
        };
        let mut rows = (first..slot.summaries.len()).filter(is_such);
        rows.find_map(|row| Some((row, slot.instance(row)?)))
    };
    let (mut place, mut idle_row) = (0, 0);
    for &source in sparse.iter().rev() {
        let mut running_row = 0;
        while place < batches[source].place
            && let Some((row, running)) = find(&batches[source], running_row, false)
        {
            let slot = &batches[batches.of_effect(effect)[place]];
            let takes = slot.group == group && slot.ticking == Ticking::Batched && !slot.is_retired;
            if takes && let Some((found, idle)) = find(slot, idle_row, true) {
                instances.swap(batches, running, idle);
                (idle_row, running_row) = (found + 1, row + 1);
            } else {
                (place, idle_row, running_row) = (place + 1, 0, row);
            }
        }
    }
}
