//! The FX bursts that wait for an instance.
//!
//! They lie in a table of the instance's own until it has taken a step with them. So each plays once,
//! however short the frames are, and whichever of them reach the instance.

use super::Batch;
use crate::effect::definition::column;
use crate::particles::data::{BurstRow, Status};

/// An instance whose table has bursts.
#[derive(Clone, Copy, Debug)]
pub(super) struct Waiting {
    pub(super) row: usize,
    /// Whether a substep has seen them.
    has_played: bool,
}

impl Batch {
    /// Has an instance play these bursts in its next step. Its effect may have no table for them.
    pub(crate) fn add_bursts(&mut self, row: usize, bursts: &[BurstRow]) {
        let Some(table) = self.plan.definition.bursts().filter(|_| !bursts.is_empty()) else {
            return;
        };
        let columns = self.tables[table][row].columns_mut(0..bursts[0].len());
        for (word, column) in columns.iter_mut().enumerate() {
            column.extend(bursts.iter().map(|burst| burst[word]));
        }
        if self.waiting_bursts.iter().all(|it| it.row != row) {
            self.waiting_bursts.push(Waiting { row, has_played: false });
        }
    }

    /// The bursts that an instance has yet to play.
    pub(crate) fn bursts(&self, row: usize) -> impl ExactSizeIterator<Item = BurstRow> {
        let table = self.plan.definition.bursts().map(|table| &self.tables[table][row]);
        let burst = move |index| std::array::from_fn(|n| table.map_or(0, |it| it.word(n)[index]));
        (0..table.map_or(0, |table| table.rows())).map(burst)
    }

    /// Notes whose bursts this substep plays. A warm-up or a seek plays none.
    #[inline]
    pub(super) fn note_played_bursts(&mut self) {
        for Waiting { row, has_played } in &mut self.waiting_bursts {
            *has_played |=
                self.rows.get(column::STEP, *row) != 0 && !self.instances[*row].is_catching_up;
        }
    }

    /// After a frame of `seconds`, drops the bursts that have played, and those of instances that the
    /// host has stopped. The frame's GPU steps must have been written, since they read the bursts.
    #[inline]
    pub(crate) fn drop_played_bursts(&mut self, seconds: f32) {
        self.waiting_bursts.retain(|&Waiting { row, has_played }| {
            let instance = &self.instances[row];
            let is_stopped = instance.is_held() || instance.status == Status::Complete;
            let is_done = has_played || (is_stopped && seconds > 0.0);
            if is_done && let Some(table) = self.plan.definition.bursts() {
                self.tables[table][row].clear();
            }
            !is_done
        });
    }
}
