//! Decides which emitters of an effect leave the CPU, and lays out their ticks.

use super::columns::Columns;
use super::{GpuEmitters, GpuTicks, join, shader};
use crate::effect::definition::{Definition, Emitter, Extent, Origin, Space, TableKind};
use crate::effect::ir::{Input, Node};
use crate::effect::longest_life::LongestLife;
use crate::effect::{ParticleEventKind, Target};
use crate::packet::gpu::{ENTRY_WORDS, Feed, GpuEmitter, GpuProgram, ROW};
use std::sync::Arc;

#[derive(Clone, Debug)]
pub(in crate::particles) struct Settings {
    /// Ids repeat from one `Effects` to another, so this tells them apart.
    owner: Arc<()>,
    pub(super) emitters: GpuEmitters,
    pub(super) ticks: GpuTicks,
    pub(super) backlog: u32,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            owner: Arc::default(),
            emitters: GpuEmitters::OnCpu,
            ticks: GpuTicks::OnWorkers,
            backlog: 256,
        }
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
    /// Whether it can be sent as patches instead.
    pub(super) is_array: bool,
}

/// Where the entry of a tick's patches is: after those of the tables, if any is an array.
pub(super) fn patches_entry(tables: &[SentTable]) -> Option<usize> {
    tables.last().filter(|_| tables.iter().any(|it| it.is_array)).map(|last| last.entry + 2)
}

#[derive(Debug, Default)]
pub(in crate::particles) struct GpuPlan {
    /// The GPU emitters, in the order in which they run.
    pub(super) emitters: Vec<Remote>,
    pub(super) tables: Vec<SentTable>,
    /// For each of the effect's emitters, its place in `emitters`.
    pub(super) places: Vec<Option<usize>>,
    is_on_cpu: bool,
    pub(super) ticks: GpuTicks,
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

impl GpuPlan {
    pub(in crate::particles) fn new(effect: &Arc<Definition>, settings: Settings) -> Self {
        let mut plan = Self {
            places: vec![None; effect.emitters.len()],
            is_on_cpu: settings.emitters == GpuEmitters::OnCpu,
            ticks: settings.ticks,
            ..Self::default()
        };
        for &index in effect.order.iter().filter(|&&it| effect.emitters[it].target == Target::Gpu) {
            let emitter = &effect.emitters[index];
            let (life, (feed, cargo)) = (LongestLife::of(emitter), plan.supply(effect, emitter));
            if !life.may_be_finite() {
                log::warn!(
                    "the lifetime in the GPU emitter `{}` has no known limit, so its instances \
                     never complete by themselves: put `min(…, limit)` around it",
                    emitter.name
                );
            }
            plan.places[index] = Some(plan.emitters.len());
            plan.emitters.push(Remote { index, feed, cargo, life });
        }
        if settings.emitters == GpuEmitters::OnGpu && !plan.emitters.is_empty() {
            plan.tables = plan.sent_tables(effect);
            plan.program = Some(Arc::new(plan.compile(effect, settings)));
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
                    ParticleEventKind::Birth => 1,
                    ParticleEventKind::Collision => 2,
                    ParticleEventKind::Death => 3,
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
            Origin::Instance | Origin::Slots { .. } | Origin::Channel { .. } => {
                (Feed::Tick, Cargo::Nothing)
            }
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
            is_array: effect.tables[reads[0].0].kind == TableKind::Array,
        };
        all.chunk_by(|a, b| a.0 == b.0).zip(entries).map(table).collect()
    }

    fn compile(&self, effect: &Arc<Definition>, settings: Settings) -> GpuProgram {
        let all: Vec<_> = self.emitters.iter().map(|it| Columns::of(effect, it.index)).collect();
        let emitter = |(place, remote): (usize, &Remote)| {
            let emitter = &effect.emitters[remote.index];
            let [columns, constants] = all[place].names(emitter);
            GpuEmitter {
                index: remote.index,
                capacity: emitter.capacity,
                name: emitter.name.clone(),
                columns,
                constants,
                entry: Self::entry(effect, place),
                feed: remote.feed,
                is_local: emitter.space == Space::Local,
                roams: remote.feed == Feed::Tick && emitter.schedule.origin != Origin::Instance,
                source: shader::source(effect, self, &all, place),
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
            patches: patches_entry(&self.tables),
            owner: settings.owner,
            backlog: settings.backlog,
            join: Box::new(move |emitters, ticks, to| joiner.join(emitters, ticks, to)),
        }
    }
}
