//! The game thread's side of a batch: which rows are taken, what was last published, and the
//! commands that wait while the batch is in flight.

use super::batch::Batch;
use super::command::{Cells, Command};
use super::instance::Status;
use super::plan::Plan;
use super::summary::Summary;
use super::{EffectId, Ticking};
use crate::tick::TickGroup;
use std::sync::Arc;

pub(super) struct Shelf {
    pub(super) effect: EffectId,
    pub(super) group: TickGroup,
    pub(super) ticking: Ticking,
    /// Whether its effect offers it to new instances.
    pub(super) is_listed: bool,
    /// It is away while it is in flight.
    pub(super) batch: Option<Box<Batch>>,
    pub(super) summaries: Vec<Summary>,
    free_rows: Vec<u32>,
    queue: Vec<(usize, Command)>,
    /// The values that the queue has for arrays.
    set_aside: Vec<u32>,
}

impl Shelf {
    pub(super) fn new(
        effect: EffectId,
        plan: Arc<Plan>,
        group: TickGroup,
        ticking: Ticking,
    ) -> Self {
        let batch = Some(Box::new(Batch::new(plan)));
        Self {
            effect,
            group,
            ticking,
            is_listed: false,
            batch,
            summaries: Vec::new(),
            free_rows: Vec::new(),
            queue: Vec::new(),
            set_aside: Vec::new(),
        }
    }

    /// Frees an empty shelf's memory, and cuts it off from its effect.
    pub(super) fn abandon(&mut self) {
        (self.effect, self.batch) = (EffectId::from_bits(0), None);
        (self.summaries, self.free_rows) = Default::default();
    }

    pub(super) fn occupied(&self) -> usize {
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

    #[inline]
    pub(super) fn send(&mut self, row: usize, command: Command) {
        let Some(batch) = &mut self.batch else { return self.queue.push((row, command)) };
        let changes_life =
            matches!(command, Command::Life(..) | Command::Occupy { .. } | Command::Vacate);
        batch.apply(row, command, &self.set_aside);
        if changes_life {
            self.summaries[row] = batch.summarize(row);
        }
    }

    pub(super) fn write(
        &mut self,
        row: usize,
        to: Cells,
        values: impl ExactSizeIterator<Item = u32>,
    ) {
        if let Some(batch) = &mut self.batch {
            return batch.write(row, to, values);
        }
        let first = self.set_aside.len();
        self.set_aside.extend(values);
        self.queue.push((row, Command::Write(to, first..self.set_aside.len())));
    }

    /// Takes the batch back, publishes its results, and carries out the commands that waited.
    pub(super) fn land(&mut self, mut batch: Box<Batch>) {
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
        self.set_aside.clear();
    }
}
