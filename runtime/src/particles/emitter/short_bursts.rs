//! Keeps copies of the particles of *short bursts*, which are born and die within one frame, so that
//! they are drawn in that frame.
//!
//! The simulation never reads the copies. A particle that outlives its first substep is copied as it
//! is then. For one that does not, the birth program runs again as a *preview*, which stops in the
//! middle of its life. `emitter.wgsl` does the same.

use super::bounds::{ParticleBounds, bounds_of};
use super::context::EmitterContext;
use super::pool::Piece;
use crate::effect::definition::ID_COLUMN;
use crate::effect::ir::Input;
use crate::particles::data::{Columns, LANES, Lanes};
use crate::particles::plan::Scratch;
use crate::particles::vm::{RUN, Run};

/// A particle adds up its age in `f32`, so it may die this much sooner than its lifetime says.
const SLACK: f32 = 1.01;

#[derive(Clone, Copy)]
struct Entry {
    row: u32,
    id: u32,
    /// Where its words start.
    first: usize,
    bounds: ParticleBounds,
    /// Whether it has turned out to outlive the frame.
    lives: bool,
}

/// One emitter's copies, for all the instances of a batch.
#[derive(Default)]
pub(crate) struct ShortBursts {
    /// By row and id, once a substep's births are done.
    entries: Vec<Entry>,
    words: Vec<u32>,
    /// Whether any particle was alive when it was copied.
    may_have_survivors: bool,
}

impl ShortBursts {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub(crate) fn clear(&mut self) {
        self.entries.clear();
        self.words.clear();
    }

    pub(super) fn clear_row(&mut self, row: usize) {
        self.entries.retain(|entry| entry.row as usize != row);
    }

    #[inline]
    fn of_row(&self, row: usize) -> &[Entry] {
        if self.is_empty() {
            return &[];
        }
        let before = |row| self.entries.partition_point(|entry| (entry.row as usize) < row);
        &self.entries[before(row)..before(row + 1)]
    }

    /// The words of each copy in a row, which go on past its last column.
    #[inline]
    pub(crate) fn copies(&self, row: usize) -> impl ExactSizeIterator<Item = &[u32]> {
        self.of_row(row).iter().map(|entry| &self.words[entry.first..])
    }

    /// `bounds`, grown to hold a row's copies.
    #[inline]
    pub(super) fn grow(&self, row: usize, bounds: ParticleBounds) -> ParticleBounds {
        self.of_row(row).iter().fold(bounds, |bounds, entry| bounds.union(entry.bounds))
    }

    fn copy(&mut self, cx: &EmitterContext, row: u32, newborn: &Columns, lane: usize) {
        let (id, bounds) =
            (newborn.get(ID_COLUMN, lane), bounds_of(newborn, lane, &cx.plan.measured));
        self.entries.push(Entry { row, id, first: self.words.len(), bounds, lives: false });
        self.words.extend((0..cx.emitter.columns).map(|column| newborn.get(column, lane)));
    }

    /// Copies those newborns of bursts that will not see the end of the frame. The birth program has
    /// just run for `pieces` and given `flags`, and its inputs are still in the registers.
    pub(super) fn add(
        &mut self,
        cx: &EmitterContext,
        pieces: &[Piece],
        flags: &mut [[u16; 2]],
        scratch: &mut Scratch,
    ) {
        let is_alive =
            |flags: &[[u16; 2]], lane: usize| flags[lane / LANES][0] >> (lane % LANES) & 1 == 1;
        let [age, lifetime] = cx.plan.age_and_lifetime;
        // The row of each lane that has died of age.
        let mut previews = [None; RUN * LANES];
        for (spawn, births, first) in pieces {
            let instance = &cx.inputs.instances[spawn.row as usize];
            if spawn.spacing != 0.0 || instance.is_catching_up {
                continue;
            }
            let time_left = cx.clocks.get(spawn.row as usize).time_left(cx.fixed_step) * SLACK;
            for (lane, preview) in (*first..).zip(&mut previews[*first..][..births.len()]) {
                let [age, lifetime] = [age, lifetime].map(|word| {
                    f32::from_bits(word.read(|column| scratch.particles.get(column, lane)))
                });
                if !is_alive(flags, lane) {
                    *preview = (age >= lifetime).then_some(spawn.row);
                } else if lifetime - age <= time_left {
                    self.copy(cx, spawn.row, &scratch.particles, lane);
                    self.may_have_survivors = true;
                }
            }
        }
        if previews.iter().all(Option::is_none) {
            return;
        }
        for &(_, register) in
            cx.plan.code.birth.inputs.iter().filter(|it| it.0 == Input::BirthPreview)
        {
            scratch.registers[register * RUN..][..RUN].fill(Lanes([u32::MAX; LANES]));
        }
        Run::new(&mut scratch.registers, &mut scratch.particles, 0..flags.len(), cx.inputs)
            .with_flags(flags)
            .execute(&cx.plan.code.birth);
        for (lane, row) in previews.into_iter().enumerate() {
            if let Some(row) = row.filter(|_| is_alive(flags, lane)) {
                self.copy(cx, row, &scratch.particles, lane);
            }
        }
    }

    pub(super) fn sort(&mut self) {
        self.entries.sort_unstable_by_key(|entry| (entry.row, entry.id));
    }

    /// At the end of the frame, drops the copies of those that are among the `living` after all,
    /// which come with their rows and ids.
    pub(super) fn drop_survivors(&mut self, living: impl Iterator<Item = (u32, u32)>) {
        if std::mem::take(&mut self.may_have_survivors) {
            for particle in living {
                if let Ok(found) =
                    self.entries.binary_search_by_key(&particle, |it| (it.row, it.id))
                {
                    self.entries[found].lives = true;
                }
            }
            self.entries.retain(|entry| !entry.lives);
        }
    }
}
