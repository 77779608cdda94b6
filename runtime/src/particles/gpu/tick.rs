//! Writes one step of one instance as a tick.

use super::patches::Image;
use super::plan::{Cargo, GpuPlan, Remote, SentTable, patches_entry};
use crate::effect::definition::Definition;
use crate::packet::gpu::{ENTRY_WORDS, Feed, SPAWN_WORDS};
use crate::particles::grid::Grid;
use crate::particles::pool::Pool;
use crate::particles::tables::Surroundings;
use glam::Vec3;

/// A tick at the end of a list of words, while it is being written.
pub(super) struct Draft<'a> {
    words: &'a mut Vec<u32>,
    first: usize,
}

impl<'a> Draft<'a> {
    /// Writes all that comes before the entries, and leaves room for them.
    pub(super) fn new(
        words: &'a mut Vec<u32>,
        shift: Vec3,
        row: impl Iterator<Item = u32>,
        emitters: usize,
        tables: &[SentTable],
    ) -> Self {
        let first = words.len();
        words.extend([0.0, shift.x, shift.y, shift.z].map(f32::to_bits));
        words.extend(row);
        let sections = tables.len() + usize::from(patches_entry(tables).is_some());
        words.resize(words.len() + emitters * ENTRY_WORDS + sections * 2, 0);
        Self { words, first }
    }

    /// Lets `write` append words, and has the two at `entry` say where, and the size that it returns.
    #[inline]
    pub(super) fn section(&mut self, entry: usize, write: impl FnOnce(&mut Vec<u32>) -> usize) {
        self.words[self.first + entry] = (self.words.len() - self.first) as u32;
        self.words[self.first + entry + 1] = write(self.words) as u32;
    }

    /// Fills in an entry that points to nothing in the tick.
    pub(super) fn point(&mut self, entry: usize, to: [u32; 2]) {
        self.words[self.first + entry..][..2].copy_from_slice(&to);
    }

    /// Appends spawns, whose first word is their own count.
    #[inline]
    pub(super) fn spawns(&mut self, entry: usize, all: impl Iterator<Item = [u32; SPAWN_WORDS]>) {
        self.section(entry, |words| {
            let (mut end, mut count) = (0u32, 0);
            for mut spawn in all {
                end = end.saturating_add(spawn[0]);
                (spawn[0], count) = (end, count + 1);
                words.extend(spawn);
            }
            count
        });
    }

    pub(super) fn finish(self) {
        self.words[self.first] = (self.words.len() - self.first) as u32;
    }
}

/// Appends a column of `rows` words, which reads as zeros past its end.
pub(super) fn append_column(words: &mut Vec<u32>, column: &[u32], rows: usize) {
    let end = words.len() + rows;
    words.extend_from_slice(column);
    words.resize(end, 0);
}

/// An instance, just after its CPU emitters have taken a step and its spawners have planned one.
pub(super) struct Step<'a> {
    pub(super) effect: &'a Definition,
    pub(super) plan: &'a GpuPlan,
    pub(super) rows: &'a Grid,
    pub(super) pools: &'a [Pool],
    pub(super) row: usize,
}

impl Step<'_> {
    /// `known` has the lengths of the arrays in the GPU's image.
    pub(super) fn write(
        &self,
        around: &Surroundings,
        shift: Vec3,
        known: &mut Vec<usize>,
        to: &mut Vec<u32>,
    ) {
        let Self { effect, plan, rows, row, .. } = *self;
        let columns = (0..effect.columns).map(|column| rows.get(column, row));
        let mut tick = Draft::new(to, shift, columns, plan.emitters.len(), &plan.tables);
        for (place, emitter) in plan.emitters.iter().enumerate() {
            self.write_births(emitter, GpuPlan::entry(effect, place), &mut tick);
        }
        let image = Image { sent: &plan.tables, tables: around.tables, row };
        let is_kept = image.size() > 0;
        for sent in plan.tables.iter().filter(|sent| !(sent.is_array && is_kept)) {
            let length = around.rows(sent.table, row);
            tick.section(sent.entry, |words| {
                for &word in &sent.words {
                    append_column(words, around.words(sent.table, word, row), length);
                }
                length
            });
        }
        if let Some(entry) = patches_entry(&plan.tables) {
            image.write(entry, known, &mut tick);
        }
        tick.finish();
    }

    fn write_births(&self, emitter: &Remote, entry: usize, tick: &mut Draft) {
        let (spawner, row) = (&self.pools[emitter.index].spawner, self.row);
        if let Feed::Events(..) = emitter.feed {
            let count = self.effect.emitters[emitter.index].schedule.count;
            let each = f32::from_bits(count.read(|column| self.rows.get(column, row))).round();
            let spawn = [each as u32, 0, 0, 0, 0, 1];
            return tick.spawns(entry, spawner.states[row].enabled.then_some(spawn).into_iter());
        }
        let spawns = spawner.spawns_of(row);
        let has_particles = matches!(emitter.cargo, Cargo::Particles(_));
        let words = spawns.iter().zip(0..).map(|(spawn, nth)| {
            let element = if has_particles { nth } else { spawn.element as u32 };
            let [moment, spacing] = [spawn.moment, spawn.spacing].map(f32::to_bits);
            [spawn.count, spawn.first_id, moment, spacing, element, spawn.elements]
        });
        tick.spawns(entry, words);
        tick.section(entry + 2, |words| {
            let first = words.len();
            match emitter.cargo {
                Cargo::Nothing => {}
                Cargo::Travels => {
                    let tracks = spawner.tracks.iter().flat_map(|tracks| &tracks[row]);
                    words.extend(tracks.flat_map(|it| it.travel.to_array().map(f32::to_bits)));
                }
                Cargo::Particles(source) => {
                    let particles = &self.pools[source].records.words;
                    let columns = self.effect.emitters[source].columns;
                    words.extend(spawns.iter().flat_map(|it| &particles[it.element..][..columns]));
                }
            }
            words.len() - first
        });
    }
}
