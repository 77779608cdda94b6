//! Joins two GPU steps into one that is as long as both, for when too many are waiting.
//!
//! The births keep their ids and their times. Poses and parameters run from the start of the first
//! step to the end of the second, and arrays are as the second saw them.

use super::arrays::join_patches;
use super::plan::{SentTable, SpawnPayload, patches_entry};
use super::writer::StepWriter;
use crate::effect::definition::{Definition, SpawnFrom, column};
use crate::effect::ir::{Input, Node, Op};
use crate::packet::gpu::{GpuEmitter, Patches};
use framewright_shaders::internal::{GpuSpawn, StepEmitter, StepHeader, StepSection};
use glam::Vec3;
use std::sync::Arc;

/// A channel's rows add up as steps are joined. If the earlier step has more than this, its rows
/// and their births are dropped.
const MOST_CHANNEL_ROWS: u32 = 1 << 16;

pub(crate) struct StepJoiner {
    pub(crate) effect: Arc<Definition>,
    /// One for each GPU emitter.
    pub(super) payloads: Vec<SpawnPayload>,
    pub(crate) tables: Vec<SentTable>,
}

fn shift(step: &[u32]) -> Vec3 {
    StepHeader::read(step, 0).origin_shift.into()
}

/// The instance's values, and all that follows them in the step.
fn values(step: &[u32]) -> &[u32] {
    &step[StepHeader::WORDS..]
}

fn seconds(step: &[u32]) -> f32 {
    f32::from_bits(values(step)[column::STEP])
}

/// An emitter's spawns in a step, each with its own number of births.
fn spawns_in(step: &[u32], entry: usize) -> impl Iterator<Item = (u32, GpuSpawn)> {
    let words = StepEmitter::read(step, entry).spawns.words(step, GpuSpawn::WORDS);
    let spawns: &[GpuSpawn] = bytemuck::cast_slice(words);
    spawns
        .iter()
        .scan(0, |before, &spawn| Some((spawn.end - std::mem::replace(before, spawn.end), spawn)))
}

impl StepJoiner {
    pub(crate) fn join(&self, emitters: &[GpuEmitter], steps: [&[u32]; 2], to: &mut Vec<u32>) {
        let [earlier, later] = steps;
        let (row, shift) = (self.row(steps).into_iter(), shift(earlier) + shift(later));
        let mut writer = StepWriter::new(to, shift, row, emitters.len(), &self.tables);
        for (emitter, &payload) in emitters.iter().zip(&self.payloads) {
            self.join_births(emitter, payload, steps, &mut writer);
        }
        for sent in &self.tables {
            self.join_table(emitters, sent, steps, &mut writer);
        }
        if let Some(entry) = patches_entry(&self.tables) {
            writer.section(entry, |words| {
                join_patches(steps.map(|it| Patches::split(it, entry).1), words)
            });
        }
        writer.finish();
    }

    fn join_table(
        &self,
        emitters: &[GpuEmitter],
        sent: &SentTable,
        steps: [&[u32]; 2],
        to: &mut StepWriter,
    ) {
        let [earlier, later] = steps;
        let [old, new] = steps.map(|step| StepSection::read(step, sent.entry));
        if new.is_in_mirror() {
            return to.set_entry(sent.entry, new);
        }
        let kept = self.kept_rows(emitters, sent, steps).unwrap_or(0);
        let parts = [(earlier, StepSection { len: kept, ..old }), (later, new)];
        to.section(sent.entry, |words| {
            for column in 0..sent.words.len() {
                for (step, part) in parts.into_iter().filter(|(_, part)| part.len > 0) {
                    let (table, rows) = (part.words(step, sent.words.len()), part.len as usize);
                    words.extend(&table[column * rows..][..rows]);
                }
            }
            (kept + new.len) as usize
        });
    }

    /// How many of a table's rows in the earlier step stay, before those of the later. `None` if
    /// the table is no channel that one of `all` spawns from, or has too many.
    fn kept_rows(&self, all: &[GpuEmitter], sent: &SentTable, steps: [&[u32]; 2]) -> Option<u32> {
        let origin = SpawnFrom::Channel { table: sent.table };
        let spawns =
            all.iter().any(|it| self.effect.emitters[it.index].schedule.spawn_from == origin);
        Some(StepSection::read(steps[0], sent.entry).len)
            .filter(|&rows| spawns && rows <= MOST_CHANNEL_ROWS)
    }

    /// The instance's values in the later step, with those that follow from the step's length and
    /// its start computed again.
    fn row(&self, [earlier, later]: [&[u32]; 2]) -> Vec<u32> {
        let effect = &*self.effect;
        let mut row = values(later)[..effect.columns].to_vec();
        row[column::STEP] = (seconds(earlier) + seconds(later)).to_bits();
        if let Some(column) = effect.optional(column::BEGINS_FRAME) {
            row[column] |= values(earlier)[column];
        }
        let befores = effect.parameters.iter().flat_map(|parameter| parameter.before());
        for column in befores.chain(column::POSE_BEFORE..column::POSE) {
            row[column] = values(earlier)[column];
        }
        for (word, offset) in row[column::POSE_BEFORE..].iter_mut().zip(shift(later).to_array()) {
            *word = (f32::from_bits(*word) + offset).to_bits();
        }

        // The system stage has run already, so its results stand. So does all that reads a table.
        let program = &effect.instance;
        let system = effect.system_attributes.iter().map(|it| it.words.len()).sum();
        let mut results: Vec<Option<u32>> = vec![None; program.nodes.len()];
        for &(column, id) in &program.stores[..system] {
            if let Node::Op(Op::Select, [_, updated, _]) = program.nodes[id.index()] {
                results[updated.index()] = Some(row[column]);
            }
        }
        for (index, node) in program.nodes.iter().enumerate() {
            results[index] = results[index].or(match *node {
                Node::Constant(bits) => Some(bits),
                Node::Input(Input::Instance(column)) => Some(row[column]),
                Node::Op(op, operands) => match operands.map(|id| results[id.index()]) {
                    [Some(a), Some(b), Some(c)] => Some(op.apply([a, b, c])),
                    _ => None,
                },
                _ => None,
            });
        }
        for &(column, id) in &program.stores[system..] {
            row[column] = results[id.index()].unwrap_or(row[column]);
        }
        row
    }

    fn join_births(
        &self,
        emitter: &GpuEmitter,
        payload: SpawnPayload,
        steps: [&[u32]; 2],
        to: &mut StepWriter,
    ) {
        let [earlier, later] = steps;
        if emitter.spawn_source.is_counted_on_gpu() {
            // The GPU decides these births, so the step says only how many for each event.
            return to.spawns(emitter.entry, spawns_in(later, emitter.entry));
        }
        let origin = self.effect.emitters[emitter.index].schedule.spawn_from;
        let channel =
            self.tables.iter().find(|it| origin == SpawnFrom::Channel { table: it.table });
        let kept =
            channel.map_or(Some(0), |it| self.kept_rows(std::slice::from_ref(emitter), it, steps));
        let share = seconds(earlier) / (seconds(earlier) + seconds(later));
        // Each step, with its start and length as moments of the joined one, and the rows before its own.
        let parts = [(earlier, 0.0, share, 0), (later, share, 1.0 - share, kept.unwrap_or(0))];

        let mut spawns = Vec::new();
        for (step, start, length, rows) in parts.into_iter().skip(kept.is_none().into()) {
            spawns.extend(spawns_in(step, emitter.entry).map(|(births, spawn)| {
                let (moment, spacing) = (start + spawn.moment * length, spawn.spacing * length);
                (births, GpuSpawn { moment, spacing, element: spawn.element + rows, ..spawn }, step)
            }));
        }
        // If the later births alone fill the capacity, the earlier ones are dropped.
        let mut later_births = 0u32;
        let oldest = spawns.iter().rposition(|(births, ..)| {
            later_births = later_births.saturating_add(*births);
            later_births >= emitter.capacity
        });
        spawns.drain(..oldest.unwrap_or(0));

        let data = |step| StepEmitter::read(step, emitter.entry).payload.words(step, 1);
        to.payload(emitter.entry, |words| match payload {
            SpawnPayload::Nothing => {}
            SpawnPayload::Travels => {
                let before = data(earlier).iter().chain(std::iter::repeat(&0));
                let sum = |(&a, &b)| (f32::from_bits(a) + f32::from_bits(b)).to_bits();
                words.extend(data(later).iter().zip(before).map(sum));
            }
            SpawnPayload::Particles(source) => {
                let columns = self.effect.emitters[source].columns;
                let mut copies = 0;
                for (_, spawn, step) in &mut spawns {
                    let [first, length] =
                        [spawn.element, spawn.elements].map(|it| it as usize * columns);
                    words.extend(&data(step)[first..][..length]);
                    (spawn.element, copies) = (copies, copies + spawn.elements);
                }
            }
        });
        to.spawns(emitter.entry, spawns.into_iter().map(|(births, spawn, _)| (births, spawn)));
    }
}
