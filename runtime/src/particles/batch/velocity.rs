//! Gives programs the velocity of an instance whose places alone do not tell it: one that the host
//! moves in fixed steps, or whose velocity the host has stated.

use super::Batch;
use crate::effect::definition::column;
use crate::particles::data::{Pace, Paces};
use crate::tick::FixedSteps;
use glam::Vec3;

impl Batch {
    pub(super) fn paces_mut(&mut self, row: usize) -> &mut Paces {
        self.paces.resize_with(self.paces.len().max(row + 1), Paces::default);
        &mut self.paces[row]
    }

    /// Notes a move of an instance, and the fixed steps that have made it, if any have.
    #[inline]
    pub(super) fn note_move(&mut self, row: usize, travel: Vec3, steps: Option<FixedSteps>) {
        match steps.filter(|_| !self.instances[row].is_held()) {
            Some(steps) => self.paces_mut(row).own.add_move(travel, steps),
            None if travel != Vec3::ZERO => self.forget_move(row),
            None => {}
        }
    }

    /// The same for the rows of one of its arrays.
    pub(super) fn note_moved_rows(&mut self, row: usize, table: usize, steps: Option<FixedSteps>) {
        if let Some(steps) = steps.filter(|_| !self.instances[row].is_held()) {
            let arrays = &mut self.paces_mut(row).arrays;
            arrays.resize(arrays.len().max(table + 1), Pace::default());
            arrays[table].add_move(Vec3::ZERO, steps);
        } else if let Some(pace) = self.paces.get_mut(row).and_then(|it| it.arrays.get_mut(table)) {
            *pace = Pace::default();
        }
    }

    /// Has an instance's velocity be measured from its places again, unless it is stated.
    #[inline]
    pub(super) fn forget_move(&mut self, row: usize) {
        if let Some(paces) = self.paces.get_mut(row) {
            paces.own = Pace::default();
        }
    }

    /// Forgets all that is known of the velocities in a row that is being vacated.
    pub(super) fn forget_moves(&mut self, row: usize) {
        if let Some(paces) = self.paces.get_mut(row) {
            (paces.stated, paces.own) = Default::default();
            paces.arrays.clear();
        }
    }

    /// Writes the velocities into the columns of the instances that take this substep.
    #[inline]
    pub(super) fn write_velocities(&mut self) {
        for (row, paces) in self.paces.iter().enumerate() {
            let time_scale = self.instances[row].time_scale;
            let velocity = paces.velocity().filter(|_| time_scale > 0.0).map(|it| it / time_scale);
            let [x, y, z] = velocity.unwrap_or_default().to_array().map(f32::to_bits);
            let words = [if velocity.is_some() { u32::MAX } else { 0 }, x, y, z];
            for (input, word) in (column::HAS_VELOCITY..).zip(words) {
                if let Some(column) = self.plan.definition.optional(input) {
                    self.rows.set(column, row, word);
                }
            }
        }
    }

    /// Notes that the instances which took this substep have seen their moves.
    #[inline]
    pub(super) fn end_moves(&mut self) {
        for (row, paces) in self.paces.iter_mut().enumerate() {
            if self.rows.get(column::STEP, row) != 0 {
                paces.all_mut().for_each(|pace| pace.is_new = false);
            }
        }
    }
}
