//! The game thread's side of a batch, which stays behind while the batch is in flight: which rows
//! are taken, what each instance last published, and the commands that wait for the batch.

use crate::particles::batch::{ArrayTarget, Batch, Command, Summary, Usage};
use crate::particles::data::{BurstRow, EffectId, InstanceId, Status, Ticking};
use crate::particles::plan::Plan;
use crate::tick::TickGroup;
use std::sync::Arc;

/// About what an instance takes in a batch that it shares, and in one of its own.
const BATCHED_BYTES: usize = 512;
const SOLO_BYTES: usize = 4096;

pub(crate) struct BatchSlot {
    /// In a free slot this is an id that no effect has.
    pub(crate) effect: EffectId,
    pub(crate) group: TickGroup,
    pub(crate) ticking: Ticking,
    /// Whether it is on one of its effect's lists of slots that take new instances.
    pub(super) is_listed: bool,
    pub(super) is_awake: bool,
    pub(super) is_retired: bool,
    /// For how many frames it has stayed awake at rest.
    pub(super) resting_frames: u8,
    /// Its index among the slots of its effect.
    pub(super) place: usize,
    /// Its part of its effect's use of memory, as of the end of the last frame.
    pub(super) counted_bytes: usize,
    pub(super) usage: Usage,
    /// Whether a call has made `usage` out of date.
    has_changed: bool,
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
        place: usize,
        plan: Arc<Plan>,
        group: TickGroup,
        ticking: Ticking,
    ) -> Self {
        Self {
            effect,
            group,
            ticking,
            is_listed: false,
            is_awake: false,
            is_retired: false,
            resting_frames: 0,
            place,
            counted_bytes: 0,
            usage: Usage::default(),
            has_changed: false,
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
        (self.summaries, self.free_rows, self.queue, self.queued_words) = Default::default();
        self.is_retired = false;
    }

    /// How many rows hold an instance.
    pub(crate) fn occupied(&self) -> usize {
        self.summaries.len() - self.free_rows.len()
    }

    /// The instance in a row, unless the row is free or the batch is in flight.
    pub(crate) fn instance(&self, row: usize) -> Option<InstanceId> {
        self.batch.as_ref()?.instances.get(row).filter(|it| !it.is_vacant()).map(|it| it.id)
    }

    /// About how much memory its instances need.
    pub(super) fn bytes(&self) -> usize {
        let each = if self.ticking == Ticking::Batched { BATCHED_BYTES } else { SOLO_BYTES };
        self.occupied() * each + self.usage.bytes
    }

    /// Brings `usage` up to date, and returns whether the batch is at rest.
    pub(super) fn settle(&mut self) -> bool {
        let Some(batch) = &mut self.batch else { return false };
        if self.summaries.len() == self.free_rows.len() {
            // No job takes an empty batch, so nothing else would lower this flag.
            batch.has_finishes = false;
        }
        if std::mem::take(&mut self.has_changed) {
            self.usage = batch.usage(&self.summaries);
        }
        self.usage.running == 0 && batch.is_at_rest()
    }

    /// Replaces what is in a row of an idle batch with an instance of `source`.
    pub(super) fn replace_row(
        &mut self,
        row: usize,
        source: &Batch,
        from: usize,
        summary: Summary,
    ) {
        if let Some(batch) = &mut self.batch {
            batch.copy_row(row, source, from);
            (self.summaries[row], self.has_changed) = (summary, true);
        }
    }

    /// Has an instance of an idle batch play these bursts in its next step.
    pub(crate) fn add_bursts(&mut self, row: usize, bursts: &[BurstRow]) {
        self.batch.iter_mut().for_each(|batch| batch.add_bursts(row, bursts));
        self.has_changed = true;
    }

    /// Publishes the summary of an instance that has been changed in an idle batch.
    #[inline]
    pub(super) fn publish(&mut self, row: usize) {
        if let Some(batch) = &self.batch {
            (self.summaries[row], self.has_changed) = (batch.summarize(row), true);
        }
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
            self.publish(row);
        }
    }

    /// Writes into an instance's array, or queues the values if the batch is in flight.
    pub(crate) fn write(
        &mut self,
        row: usize,
        to: ArrayTarget,
        values: impl ExactSizeIterator<Item = u32>,
    ) {
        self.has_changed = true;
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
        if let Some(usage) = batch.measured.take() {
            // Only queued commands are newer than this.
            (self.usage, self.has_changed) = (usage, !self.queue.is_empty() && self.has_changed);
        }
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
