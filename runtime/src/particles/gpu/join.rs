//! Joins two ticks into one as long as both, for when too many wait.
//!
//! The births keep their ids and their times. Poses and parameters run from the start of the first
//! to the end of the second, and arrays are as the second saw them.

use super::patches;
use super::plan::{Cargo, SentTable, patches_entry};
use super::tick::Draft;
use crate::effect::definition::{Definition, Origin, column};
use crate::effect::ir::{Input, Node, Op};
use crate::packet::gpu::{Feed, GpuEmitter, IN_IMAGE, Patches, ROW, SHIFT};
use glam::Vec3;
use std::sync::Arc;

/// A channel's rows add up as ticks are joined. Past this many, the earlier ones spawn nothing.
const MOST_CHANNEL_ROWS: u32 = 1 << 16;

pub(super) struct Joiner {
    pub(super) effect: Arc<Definition>,
    pub(super) cargoes: Vec<Cargo>,
    pub(super) tables: Vec<SentTable>,
}

fn section(tick: &[u32], entry: usize, width: usize) -> &[u32] {
    &tick[tick[entry] as usize..][..tick[entry + 1] as usize * width]
}

fn shift(tick: &[u32]) -> Vec3 {
    Vec3::from_slice(bytemuck::cast_slice(&tick[SHIFT..ROW]))
}

fn seconds(tick: &[u32]) -> f32 {
    f32::from_bits(tick[ROW + column::STEP])
}

impl Joiner {
    pub(super) fn join(&self, emitters: &[GpuEmitter], ticks: [&[u32]; 2], to: &mut Vec<u32>) {
        let [earlier, later] = ticks;
        let (row, shift) = (self.row(ticks).into_iter(), shift(earlier) + shift(later));
        let mut tick = Draft::new(to, shift, row, emitters.len(), &self.tables);
        for (emitter, &cargo) in emitters.iter().zip(&self.cargoes) {
            self.join_births(emitter, cargo, ticks, &mut tick);
        }
        for sent in &self.tables {
            if later[sent.entry] >= IN_IMAGE {
                tick.point(sent.entry, [later[sent.entry], later[sent.entry + 1]]);
                continue;
            }
            let kept = self.kept_rows(emitters, sent, ticks).unwrap_or(0) as usize;
            tick.section(sent.entry, |words| {
                let rows = later[sent.entry + 1] as usize;
                for column in 0..sent.words.len() {
                    for (tick, rows) in
                        [(earlier, kept), (later, rows)].into_iter().filter(|it| it.1 > 0)
                    {
                        words.extend(&tick[tick[sent.entry] as usize + column * rows..][..rows]);
                    }
                }
                kept + rows
            });
        }
        if let Some(entry) = patches_entry(&self.tables) {
            tick.section(entry, |words| {
                patches::join(ticks.map(|it| Patches::split(it, entry).1), words)
            });
        }
        tick.finish();
    }

    /// How many rows of the earlier tick stay before the later's, in a channel that spawns.
    fn kept_rows(&self, all: &[GpuEmitter], sent: &SentTable, ticks: [&[u32]; 2]) -> Option<u32> {
        let origin = Origin::Channel { table: sent.table };
        let spawns = all.iter().any(|it| self.effect.emitters[it.index].schedule.origin == origin);
        Some(ticks[0][sent.entry + 1]).filter(|&rows| spawns && rows <= MOST_CHANNEL_ROWS)
    }

    /// The later row, with what the instance's program derives from the step computed again.
    fn row(&self, [earlier, later]: [&[u32]; 2]) -> Vec<u32> {
        let effect = &*self.effect;
        let mut row = later[ROW..][..effect.columns].to_vec();
        row[column::STEP] = (seconds(earlier) + seconds(later)).to_bits();
        let befores = effect.parameters.iter().flat_map(|parameter| parameter.before());
        for column in befores.chain(column::POSE_BEFORE..column::POSE) {
            row[column] = earlier[ROW + column];
        }
        for (word, offset) in row[column::POSE_BEFORE..].iter_mut().zip(shift(later).to_array()) {
            *word = (f32::from_bits(*word) + offset).to_bits();
        }

        // The system stage has run already, so its results stand. So does all that reads a table.
        let program = &effect.instance;
        let system = effect.system_attributes.iter().map(|it| it.words.len()).sum();
        let mut values: Vec<Option<u32>> = vec![None; program.nodes.len()];
        for &(column, id) in &program.stores[..system] {
            if let Node::Op(Op::Select, [_, updated, _]) = program.nodes[id.index()] {
                values[updated.index()] = Some(row[column]);
            }
        }
        for (index, node) in program.nodes.iter().enumerate() {
            values[index] = values[index].or(match *node {
                Node::Constant(bits) => Some(bits),
                Node::Input(Input::Instance(column)) => Some(row[column]),
                Node::Op(op, operands) => match operands.map(|id| values[id.index()]) {
                    [Some(a), Some(b), Some(c)] => Some(op.apply([a, b, c])),
                    _ => None,
                },
                _ => None,
            });
        }
        for &(column, id) in &program.stores[system..] {
            row[column] = values[id.index()].unwrap_or(row[column]);
        }
        row
    }

    fn join_births(&self, emitter: &GpuEmitter, cargo: Cargo, ticks: [&[u32]; 2], to: &mut Draft) {
        let [earlier, later] = ticks;
        if let Feed::Events(..) = emitter.feed {
            return to.spawns(emitter.entry, emitter.spawns(later).iter().copied());
        }
        let origin = self.effect.emitters[emitter.index].schedule.origin;
        let channel = self.tables.iter().find(|it| origin == Origin::Channel { table: it.table });
        let kept =
            channel.map_or(Some(0), |it| self.kept_rows(std::slice::from_ref(emitter), it, ticks));
        let share = seconds(earlier) / (seconds(earlier) + seconds(later));
        let parts = [(earlier, 0.0, share, 0), (later, share, 1.0 - share, kept.unwrap_or(0))];

        let mut spawns = Vec::new();
        for (tick, start, length, rows) in parts.into_iter().skip(kept.is_none().into()) {
            let mut before = 0;
            for &[end, id, moment, spacing, element, elements] in emitter.spawns(tick) {
                let [moment, spacing] = [moment, spacing].map(|it| f32::from_bits(it) * length);
                let [moment, spacing] = [start + moment, spacing].map(f32::to_bits);
                spawns.push(([end - before, id, moment, spacing, element + rows, elements], tick));
                before = end;
            }
        }
        // What a whole capacity of later births would crowd out need not be kept.
        let mut births = 0u32;
        let oldest = spawns.iter().rposition(|(spawn, _)| {
            births = births.saturating_add(spawn[0]);
            births >= emitter.capacity
        });
        spawns.drain(..oldest.unwrap_or(0));

        let data = |tick| section(tick, emitter.entry + 2, 1);
        to.section(emitter.entry + 2, |words| {
            let first = words.len();
            match cargo {
                Cargo::Nothing => {}
                Cargo::Travels => {
                    let before = data(earlier).iter().chain(std::iter::repeat(&0));
                    let sum = |(&a, &b)| (f32::from_bits(a) + f32::from_bits(b)).to_bits();
                    words.extend(data(later).iter().zip(before).map(sum));
                }
                Cargo::Particles(source) => {
                    let columns = self.effect.emitters[source].columns;
                    for ((spawn, tick), nth) in spawns.iter_mut().zip(0..) {
                        words.extend(&data(tick)[spawn[4] as usize * columns..][..columns]);
                        spawn[4] = nth;
                    }
                }
            }
            words.len() - first
        });
        to.spawns(emitter.entry, spawns.into_iter().map(|(spawn, _)| spawn));
    }
}
