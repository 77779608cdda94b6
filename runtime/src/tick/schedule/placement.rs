//! Works out each tick's actual group and priority, in time that follows what changed.
//!
//! Groups flow from prerequisites to dependents, and priority flows the other way. Whatever a
//! change may have lowered is first reset to what the host asked for, and then everything only
//! rises. A tick can rise only a few times, so no order of visits is needed to keep this linear.

use super::Schedule;
use super::edges::Toward::{Dependents, Prerequisites};
use super::record::Flags;
use crate::slots::push_lean;
use crate::tick::TickGroup;

impl Schedule {
    /// Notes that the placement of `slot` may have changed.
    pub(super) fn mark(&mut self, slot: u32) {
        let flags = &mut self.hot[slot as usize].flags;
        if !flags.contains(Flags::TO_PLACE) {
            *flags |= Flags::TO_PLACE;
            push_lean(&mut self.to_place, slot);
        }
    }

    /// Marks the neighbours that may owe their group or priority to `slot`.
    pub(super) fn mark_influenced(&mut self, slot: u32) {
        let mut dependents = self.edges.walk(slot, Dependents);
        while let Some(dependent) = dependents.next(&self.edges) {
            let cold = &self.cold[dependent as usize];
            if cold.group != cold.requested.group {
                self.mark(dependent);
            }
        }
        if self.cold[slot as usize].high_priority {
            let mut prerequisites = self.edges.walk(slot, Prerequisites);
            while let Some(prerequisite) = prerequisites.next(&self.edges) {
                if !self.cold[prerequisite as usize].requested.high_priority {
                    self.mark(prerequisite);
                }
            }
        }
    }

    /// Brings every tick's group and priority up to date.
    pub(super) fn place_marked(&mut self) {
        let mut reset = 0;
        while let Some(&slot) = self.to_place.get(reset) {
            self.mark_influenced(slot);
            let cold = &mut self.cold[slot as usize];
            (cold.group, cold.high_priority) = (cold.requested.group, cold.requested.high_priority);
            reset += 1;
        }
        for index in 0..reset {
            let slot = self.to_place[index];
            self.hot[slot as usize].flags -= Flags::TO_PLACE;
            self.take_from_neighbours(slot);
            self.pass_to_neighbours(slot);
            while let Some(raised) = self.raised.pop() {
                self.pass_to_neighbours(raised);
            }
        }
        self.to_place.clear();
    }

    fn take_from_neighbours(&mut self, slot: u32) {
        let prerequisites = self.edges.of(slot, Prerequisites);
        let group = prerequisites.map(|prerequisite| self.demotion(prerequisite, slot)).max();
        let is_pulled = self.edges.of(slot, Dependents).any(|dependent| self.pulls(dependent));
        let cold = &mut self.cold[slot as usize];
        cold.group = cold.group.max(group.unwrap_or_default());
        cold.high_priority |= is_pulled;
    }

    fn pass_to_neighbours(&mut self, slot: u32) {
        self.request_filing(slot);
        for dependent in self.edges.of(slot, Dependents) {
            let group = self.demotion(slot, dependent);
            if group > self.cold[dependent as usize].group {
                self.cold[dependent as usize].group = group;
                self.raised.push(dependent);
            }
        }
        if self.pulls(slot) {
            for prerequisite in self.edges.of(slot, Prerequisites) {
                if !std::mem::replace(&mut self.cold[prerequisite as usize].high_priority, true) {
                    self.raised.push(prerequisite);
                }
            }
        }
    }

    /// The group that `dependent` would run in if it had only this `prerequisite`.
    pub(super) fn demotion(&self, prerequisite: u32, dependent: u32) -> TickGroup {
        let (before, after) = (&self.cold[prerequisite as usize], &self.cold[dependent as usize]);
        let counts = self.hot[prerequisite as usize].is(Flags::ACTIVE)
            && before.collection == after.collection;
        let requested = after.requested.group;
        if counts { requested.demoted_by(before.end_group()) } else { requested }
    }

    fn pulls(&self, slot: u32) -> bool {
        self.cold[slot as usize].high_priority && self.hot[slot as usize].is(Flags::ACTIVE)
    }
}
