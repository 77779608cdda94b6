//! Decides which emitters of an effect leave the CPU, and lays out their ticks.

use super::GpuEmitters;
use super::{join, shader};
use crate::effect::definition::{Definition, Emitter, Extent, Origin, Space, TableKind};
use crate::effect::ir::{Input, Node};
use crate::effect::longest_life::LongestLife;
use crate::effect::{ParticleEvent, Target};
use crate::packet::gpu::{ENTRY_WORDS, Feed, GpuEmitter, GpuProgram, ROW};
use std::sync::Arc;

#[derive(Clone, Copy, Debug)]
pub(in crate::particles) struct Settings {
    pub(super) emitters: GpuEmitters,
    pub(super) backlog: u32,
}

impl Default for Settings {
    fn default() -> Self {
        Self { emitters: GpuEmitters::OnCpu, backlog: 256 }
    }
}

/// What a tick carries for an emitter's births, beside their number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cargo {
    Nothing,
    /// Three words for each element of an array: how far it moved.
    Travels,
    /// For each event of this CPU emitter, the particle.
    Particles(usize),
}

#[derive(Debug)]
pub(super) struct Remote {
    pub(super) index: usize,
    pub(super) feed: Feed,
    pub(super) cargo: Cargo,
    pub(super) life: LongestLife,
}

impl Remote {
    /// The GPU emitter that decides its births.
    pub(super) fn source(&self) -> Option<usize> {
        match self.feed {
            Feed::Tick => None,
            Feed::Particles(source) | Feed::Events(source, _) => Some(source),
        }
    }
}

/// A table that goes into each tick: its entry has where it starts and its rows.
#[derive(Clone, Debug)]
pub(super) struct SentTable {
    pub(super) table: usize,
    pub(super) entry: usize,
    /// The words of a row that shaders read. They are sent column by column.
    pub(super) words: Vec<usize>,
}

#[derive(Debug, Default)]
pub(in crate::particles) struct GpuPlan {
    /// The GPU emitters, in the order in which they run.
    pub(super) emitters: Vec<Remote>,
    pub(super) tables: Vec<SentTable>,
    /// For each of the effect's emitters, its place in `emitters`.
    pub(super) places: Vec<Option<usize>>,
    is_on_cpu: bool,
    /// There is one if ticks are sent.
    pub(super) program: Option<Arc<GpuProgram>>,
}

/// The tables that an emitter's programs read, with the word if they read more than the length.
fn reads(emitter: &Emitter) -> impl Iterator<Item = (usize, Option<usize>)> {
    emitter.birth.nodes.iter().chain(&emitter.update.nodes).filter_map(|node| match *node {
        Node::Load { table, word, .. } => Some((table, Some(word))),
        Node::Rows { table, .. } => Some((table, None)),
        _ => None,
    })
}

/// The emitter whose particles are this table.
pub(super) fn emitter_of(effect: &Definition, table: usize) -> Option<usize> {
    match effect.tables[table].kind {
        TableKind::Emitter(emitter) => Some(emitter),
        _ => None,
    }
}

/// The longest life of each emitter that can leave the CPU. Without one nobody could tell when it
/// is done, so it stays, and with it all that it reads.
fn lives(effect: &Definition) -> Vec<Option<LongestLife>> {
    let wanted = |emitter: &Emitter| {
        let life = LongestLife::of((emitter.target == Target::Gpu).then_some(emitter)?);
        if life.is_none() {
            log::warn!("`{}` runs on the CPU, since its lifetime has no known limit", emitter.name);
        }
        life
    };
    let mut lives: Vec<_> = effect.emitters.iter().map(wanted).collect();
    for &index in effect.order.iter().rev() {
        let emitter = &effect.emitters[index];
        if lives[index].is_none() {
            let tables = reads(emitter).map(|read| read.0).chain(emitter.schedule.origin.table());
            tables.filter_map(|table| emitter_of(effect, table)).for_each(|it| lives[it] = None);
            if let Origin::Event { emitter, .. } = emitter.schedule.origin {
                lives[emitter] = None;
            }
        }
    }
    lives
}

impl GpuPlan {
    pub(in crate::particles) fn new(effect: &Arc<Definition>, settings: Settings) -> Self {
        let mut plan = Self {
            places: vec![None; effect.emitters.len()],
            is_on_cpu: settings.emitters == GpuEmitters::OnCpu,
            ..Self::default()
        };
        let mut lives = lives(effect);
        for &index in &effect.order {
            let Some(life) = lives[index].take() else { continue };
            let (feed, cargo) = plan.supply(effect, &effect.emitters[index]);
            plan.places[index] = Some(plan.emitters.len());
            plan.emitters.push(Remote { index, feed, cargo, life });
        }
        if settings.emitters == GpuEmitters::OnGpu && !plan.emitters.is_empty() {
            plan.tables = plan.sent_tables(effect);
            plan.program = Some(Arc::new(plan.compile(effect, settings.backlog)));
        }
        plan
    }

    /// Whether the ledger says when an emitter is done.
    #[inline]
    pub(in crate::particles) fn covers(&self, emitter: usize) -> bool {
        self.places[emitter].is_some()
    }

    /// Whether the CPU makes none of an emitter's particles.
    #[inline]
    pub(in crate::particles) fn is_remote(&self, emitter: usize) -> bool {
        !self.is_on_cpu && self.covers(emitter)
    }

    /// The place of the GPU emitter whose particles are this table.
    pub(super) fn holder(&self, effect: &Definition, table: usize) -> Option<usize> {
        self.places[emitter_of(effect, table)?]
    }

    /// Where the entry of the GPU emitter at `place` is in a tick.
    pub(super) fn entry(effect: &Definition, place: usize) -> usize {
        ROW + effect.columns + place * ENTRY_WORDS
    }

    fn supply(&self, effect: &Definition, emitter: &Emitter) -> (Feed, Cargo) {
        let is_travel = |node: &Node| matches!(node, Node::Input(Input::BirthTravel(_)));
        match emitter.schedule.origin {
            Origin::Event { emitter, event } => {
                let kind = match event {
                    ParticleEvent::Birth => 1,
                    ParticleEvent::Collision => 2,
                    ParticleEvent::Death => 3,
                };
                self.places[emitter].map_or((Feed::Tick, Cargo::Particles(emitter)), |source| {
                    (Feed::Events(source, kind), Cargo::Nothing)
                })
            }
            Origin::Each { table } => match self.holder(effect, table) {
                Some(source) => (Feed::Particles(source), Cargo::Nothing),
                None if emitter.birth.nodes.iter().any(is_travel) => (Feed::Tick, Cargo::Travels),
                None => (Feed::Tick, Cargo::Nothing),
            },
            Origin::Instance | Origin::Channel { .. } => (Feed::Tick, Cargo::Nothing),
        }
    }

    fn sent_tables(&self, effect: &Definition) -> Vec<SentTable> {
        let all = self.emitters.iter().flat_map(|remote| reads(&effect.emitters[remote.index]));
        let mut all: Vec<_> = all.filter(|read| self.holder(effect, read.0).is_none()).collect();
        all.sort_unstable();
        all.dedup();
        let entries = (Self::entry(effect, self.emitters.len())..).step_by(2);
        let table = |(reads, entry): (&[(usize, Option<usize>)], usize)| SentTable {
            table: reads[0].0,
            entry,
            words: reads.iter().filter_map(|read| read.1).collect(),
        };
        all.chunk_by(|a, b| a.0 == b.0).zip(entries).map(table).collect()
    }

    fn compile(&self, effect: &Arc<Definition>, backlog: u32) -> GpuProgram {
        let emitter = |(place, remote): (usize, &Remote)| {
            let emitter = &effect.emitters[remote.index];
            GpuEmitter {
                index: remote.index,
                capacity: emitter.capacity,
                width: emitter.columns as u32 + 1,
                entry: Self::entry(effect, place),
                feed: remote.feed,
                is_local: emitter.space == Space::Local,
                source: shader::source(effect, self, place),
                look: emitter.look.clone(),
            }
        };
        let joiner = join::Joiner {
            effect: effect.clone(),
            cargoes: self.emitters.iter().map(|remote| remote.cargo).collect(),
            tables: self.tables.clone(),
        };
        GpuProgram {
            emitters: self.emitters.iter().enumerate().map(emitter).collect(),
            margin: if let Extent::Measured { margin } = effect.extent { margin } else { 0.0 },
            backlog,
            join: Box::new(move |emitters, ticks, to| joiner.join(emitters, ticks, to)),
        }
    }
}
