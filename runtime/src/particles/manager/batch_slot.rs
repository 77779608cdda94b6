//! The game thread's side of a batch, which stays behind while the batch is in flight: which rows
//! are taken, what each instance last published, and the commands that wait for the batch.

use crate::particles::batch::{ArrayTarget, Batch, Command, Summary};
#[cfg(any(test, feature = "validate"))]
use crate::particles::data::InstanceId;
use crate::particles::data::{EffectId, Status, Ticking};
use crate::particles::plan::Plan;
use crate::tick::TickGroup;
use std::sync::Arc;

pub(crate) struct BatchSlot {
    /// In a free slot this is an id that no effect has.
    pub(crate) effect: EffectId,
    pub(crate) group: TickGroup,
    pub(crate) ticking: Ticking,
    /// Whether it is on one of its effect's lists of slots that take new instances.
    pub(super) is_listed: bool,
    /// `None` while a job has the batch, and in a free slot.
    pub(crate) batch: Option<Box<Batch>>,
    /// One for each row. A free row reads as a complete instance.
    pub(crate) summaries: Vec<Summary>,
    free_rows: Vec<u32>,
    /// The commands that came while the batch was in flight, each with its row.
    queue: Vec<(usize, Command)>,
    /// The values of the queue's writes to arrays.
    queued_words: Vec<u32>,
}

impl BatchSlot {
    pub(super) fn new(
        effect: EffectId,
        plan: Arc<Plan>,
        group: TickGroup,
        ticking: Ticking,
    ) -> Self {
        Self {
            effect,
            group,
            ticking,
            is_listed: false,
            batch: Some(Box::new(Batch::new(plan))),
            summaries: Vec::new(),
            free_rows: Vec::new(),
            queue: Vec::new(),
            queued_words: Vec::new(),
        }
    }

    /// Drops the batch of an empty slot, which then belongs to no effect.
    pub(super) fn free(&mut self) {
        debug_assert_eq!(self.occupied(), 0, "a slot is freed with instances in it");
        (self.effect, self.batch, self.is_listed) = (EffectId::from_bits(0), None, false);
        (self.summaries, self.free_rows) = Default::default();
    }

    /// How many rows hold an instance.
    pub(crate) fn occupied(&self) -> usize {
        self.summaries.len() - self.free_rows.len()
    }

    pub(super) fn claim_row(&mut self) -> usize {
        let row = self.free_rows.pop().map_or(self.summaries.len(), |row| row as usize);
        self.summaries.resize(self.summaries.len().max(row + 1), Summary::idle(Status::Complete));
        row
    }

    pub(super) fn free_row(&mut self, row: usize) {
        self.send(row, Command::Vacate);
        self.summaries[row] = Summary::idle(Status::Complete);
        self.free_rows.push(row as u32);
    }

    /// Carries out a command, or queues it if the batch is in flight.
    #[inline]
    pub(crate) fn send(&mut self, row: usize, command: Command) {
        let Some(batch) = &mut self.batch else { return self.queue.push((row, command)) };
        let changes_life =
            matches!(command, Command::Life(..) | Command::Occupy { .. } | Command::Vacate);
        batch.apply(row, command, &self.queued_words);
        if changes_life {
            self.summaries[row] = batch.summarize(row);
        }
    }

    /// Writes into an instance's array, or queues the values if the batch is in flight.
    pub(crate) fn write(
        &mut self,
        row: usize,
        to: ArrayTarget,
        values: impl ExactSizeIterator<Item = u32>,
    ) {
        if let Some(batch) = &mut self.batch {
            return batch.write(row, to, values);
        }
        let first = self.queued_words.len();
        self.queued_words.extend(values);
        self.queue.push((row, Command::Write(to, first..self.queued_words.len())));
    }

    /// Takes the batch back from its job, publishes its summaries, and carries out the queue.
    pub(super) fn complete(&mut self, mut batch: Box<Batch>) {
        debug_assert!(self.batch.is_none(), "a batch comes back to a slot that has one");
        // The batch has no summaries if nothing stepped, and none for rows that were claimed since.
        if batch.summaries.len() == self.summaries.len() {
            std::mem::swap(&mut self.summaries, &mut batch.summaries);
        } else {
            self.summaries.iter_mut().zip(&batch.summaries).for_each(|(old, new)| *old = *new);
        }
        batch.summaries.clear();
        self.batch = Some(batch);
        let mut queue = std::mem::take(&mut self.queue);
        queue.drain(..).for_each(|(row, command)| self.send(row, command));
        self.queue = queue;
        self.queued_words.clear();
    }

    /// Publishes the summaries of an idle batch afresh.
    pub(crate) fn summarize(&mut self) {
        let Some(batch) = &self.batch else { return };
        for (row, _) in batch.instances.iter().enumerate().filter(|it| !it.1.is_vacant()) {
            self.summaries[row] = batch.summarize(row);
        }
    }

    /// Replaces an idle batch with one that runs `plan`. Every instance keeps its row.
    pub(super) fn reload(&mut self, plan: &Arc<Plan>) {
        let Some(batch) = &mut self.batch else { return };
        let old = std::mem::replace(&mut **batch, Batch::new(plan.clone()));
        for (row, instance) in old.instances.iter().enumerate() {
            batch.ensure_row(row);
            if !instance.is_vacant() {
                batch.copy_row(row, &old, row);
                self.summaries[row] = batch.summarize(row);
            }
        }
    }

    /// `owners` has, for each row, the instance whose id leads there.
    #[cfg(any(test, feature = "validate"))]
    pub(super) fn validate(&self, owners: &[Option<InstanceId>]) {
        let mut free_rows = self.free_rows.clone();
        free_rows.sort_unstable();
        let unowned: Vec<u32> =
            (0..).zip(owners).filter(|it| it.1.is_none()).map(|it| it.0).collect();
        assert_eq!(free_rows, unowned, "the free rows, and the rows to which no id leads");
        let Some(batch) = &self.batch else { return };
        assert!(
            self.queue.is_empty() && self.queued_words.is_empty(),
            "commands wait for an idle batch"
        );
        assert_eq!(batch.instances.len(), owners.len(), "the rows of a batch, and of its slot");
        for (row, instance) in batch.instances.iter().enumerate() {
            let held = (!instance.is_vacant()).then_some(instance.id);
            assert_eq!(held, owners[row], "the id in row {row}, and the id that leads there");
            if !batch.was_interrupted {
                let [published, actual] =
                    [self.summaries[row], batch.summarize(row)].map(|it| (it.status, it.particles));
                assert_eq!(published, actual, "the published status and count of {held:?}");
            }
        }
        batch.validate();
    }
}
