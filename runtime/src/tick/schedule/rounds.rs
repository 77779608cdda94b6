//! Cuts a pass into rounds, each a sorted run of entries for the frame to walk.
//!
//! A group's first round holds all that is due in it. Each later one holds the ticks that were
//! spawned, enabled or moved during the round before.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::graph::Graph;
use super::index::Index;
use super::pass::Pass;
use super::record::Phase;
use crate::tick::queues::{Entry, RunSorter, count_below, merge_back};
use crate::tick::types::FrameKind;

/// Which list holds the entries of a round. Most rounds draw on only one, and are walked in place.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum List {
    #[default]
    Normal,
    Due,
    Merged,
}

#[derive(Debug, Default)]
pub(super) struct Rounds {
    /// What this pass runs beside the index's normal list, sorted.
    due: Vec<Entry>,
    sorter: RunSorter<Entry>,
    /// The ticks that became due after this pass began, or were carried over from a round.
    pub(super) arrivals: BinaryHeap<Reverse<Entry>>,
    /// How many entries of the normal list, and of the due list, earlier rounds have taken.
    normal_taken: usize,
    due_taken: usize,

    /// The current round is this range of this list.
    list: List,
    range: Range<usize>,
    merged: Vec<Entry>,
    /// The keys of the current round are below this. It is zero while a round is being prepared.
    pub(super) end_key: u64,
}

impl Rounds {
    pub(super) fn begin_pass(&mut self, index: &mut Index, pass: &Pass) {
        (self.normal_taken, self.due_taken) = (0, 0);
        self.arrivals.clear();
        self.due.clear();
        index.gather_due(pass, &mut self.due);
        self.sorter.sort(&mut self.due, |entry| entry.key);
        self.due.dedup();
    }

    /// Starts a round of all that is due up to the end of `phase`, and returns its length.
    pub(super) fn begin(
        &mut self,
        graph: &Graph,
        index: &Index,
        pass: &Pass,
        phase: Phase,
    ) -> usize {
        let end = phase.end_key();
        self.end_key = end;
        let take = |entries: &[Entry], taken: &mut usize| {
            let first = *taken;
            *taken += count_below(&entries[first..], end);
            first..*taken
        };
        let due = take(&self.due, &mut self.due_taken);
        let normal = match pass.kind {
            Some(FrameKind::Normal) => take(index.normal.entries(), &mut self.normal_taken),
            _ => 0..0,
        };
        self.merged.clear();
        while let Some(&Reverse(entry)) = self.arrivals.peek().filter(|next| next.0.key < end) {
            self.arrivals.pop();
            let (tick, timing) = (&graph.hot[entry.slot], &graph.timing[entry.slot]);
            let is_current = timing.key == entry.key && pass.has_to_run(tick, timing);
            if is_current && self.merged.last() != Some(&entry) {
                self.merged.push(entry);
            }
        }
        (self.list, self.range) = match (normal.len(), due.len(), self.merged.len()) {
            (_, 0, 0) => (List::Normal, normal),
            (0, _, 0) => (List::Due, due),
            _ => {
                for more in [&self.due[due], &index.normal.entries()[normal]] {
                    self.merged.extend_from_slice(more);
                    merge_back(&mut self.merged, more, |entry| entry.key);
                }
                (List::Merged, 0..self.merged.len())
            }
        };
        self.range.len()
    }

    /// The list that holds the current round, and the round's part of it.
    pub(super) fn entries<'a>(
        &'a mut self,
        index: &'a mut Index,
    ) -> (&'a mut Vec<Entry>, Range<usize>) {
        let list = match self.list {
            List::Normal => index.normal.storage(),
            List::Due => &mut self.due,
            List::Merged => &mut self.merged,
        };
        (list, self.range.clone())
    }

    /// The entries of a round that is not its group's first, which are all arrivals.
    pub(super) fn spawned(&self) -> &[Entry] {
        debug_assert_eq!(self.list, List::Merged);
        &self.merged
    }
}
