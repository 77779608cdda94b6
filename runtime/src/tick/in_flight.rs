//! The concurrent ticks that are *in flight*: between their `prepare` and their `finalize`.
//!
//! Each has a *job*, which is its `run` phase, and jobs are known by number. A tick that is removed
//! in flight keeps its slot and its closures until it has been finalized.

use super::schedule::Graph;
use super::{TickGroup, TickId};
use crate::slots::push_lean;

#[derive(Clone, Copy)]
struct Started {
    id: TickId,
    /// The group at whose close the job is joined at the latest.
    ends: TickGroup,
}

#[derive(Default)]
pub(super) struct InFlight {
    /// By job number. Finalized ticks are dropped from the end, so their numbers are used again.
    ticks: Vec<Option<Started>>,
    /// The numbers of the jobs that are about to be finalized, the oldest tick's first.
    selected: Vec<u32>,
    /// How many of `selected` have been.
    finalized: usize,
}

impl InFlight {
    /// The number that the job of the next tick to be added will have.
    pub(super) fn next_number(&self) -> u32 {
        self.ticks.len() as u32
    }

    pub(super) fn add(&mut self, id: TickId, ends: TickGroup) {
        push_lean(&mut self.ticks, Some(Started { id, ends }));
    }

    /// Selects the jobs that the tick in `slot` waits for.
    pub(super) fn select_before(&mut self, slot: u32, graph: &Graph) {
        self.selected.clear();
        graph.jobs_before(slot).for_each(|number| _ = push_lean(&mut self.selected, number));
        self.sort_selected(graph);
    }

    /// Selects the jobs that must be over when `group` closes. Returns false if there are none.
    pub(super) fn select_ending_by(&mut self, group: TickGroup, graph: &Graph) -> bool {
        self.selected.clear();
        for (number, tick) in (0..).zip(&self.ticks) {
            if tick.is_some_and(|tick| tick.ends <= group) {
                push_lean(&mut self.selected, number);
            }
        }
        self.sort_selected(graph);
        !self.selected.is_empty()
    }

    fn sort_selected(&mut self, graph: &Graph) {
        let serial = |tick: Started| graph.serial(tick.id.0.index);
        self.selected.sort_unstable_by_key(|&number| self.ticks[number as usize].map(serial));
        self.finalized = 0;
    }

    pub(super) fn selected(&self) -> &[u32] {
        &self.selected[self.finalized..]
    }

    /// Removes the next of the selected jobs, and returns its number and its tick.
    pub(super) fn pop_selected(&mut self) -> Option<(u32, TickId)> {
        let number = *self.selected.get(self.finalized)?;
        let tick = self.ticks[number as usize].take()?;
        self.finalized += 1;
        while self.ticks.pop_if(|last| last.is_none()).is_some() {}
        Some((number, tick.id))
    }
}
