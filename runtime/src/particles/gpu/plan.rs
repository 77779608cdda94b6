//! Decides which emitters of an effect leave the CPU, and lays out their steps.
//!
//! An emitter's *index* is its position in the effect, and its *GPU index* that among the GPU
//! emitters.

use super::columns::GpuColumns;
use super::islands::{islands, reads};
use super::join::StepJoiner;
use super::settings::{GpuEmitters, GpuSettings, GpuTicks};
use super::shader::{emitter_source, island_source};
use crate::effect::ParticleEventKind;
use crate::effect::definition::{BoundsMode, Definition, Emitter, Space, SpawnFrom, TableKind};
use crate::effect::ir::{Input, Node, Program, Tracer};
use crate::effect::longest_life::LongestLife;
use crate::packet::gpu::{GpuEmitter, GpuIsland, GpuProgram, SpawnSource};
use crate::particles::data::BlendLayout;
use framewright_shaders::internal::{
    DepthHeader, HeightFieldHeader, StepEmitter, StepHeader, StepSection,
};
use std::collections::BTreeSet;
use std::sync::Arc;

/// What a step carries for an emitter's births, beside their number and their times.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SpawnPayload {
    Nothing,
    /// For each element of an array, the words that say how far it moved.
    Travels,
    /// A copy of each particle of this CPU emitter that causes births, by an event or as a parent.
    Particles(usize),
}

#[derive(Debug)]
pub(crate) struct GpuEmitterPlan {
    /// Its position in the effect.
    pub(crate) index: usize,
    /// The number of its island. An island's emitters are consecutive.
    pub(crate) island: usize,
    pub(crate) spawn_source: SpawnSource,
    pub(crate) payload: SpawnPayload,
    /// Bounds the lifetime of its births.
    pub(crate) life: LongestLife,
}

impl GpuEmitterPlan {
    /// The GPU index of the emitter whose particles or events decide its births.
    pub(crate) fn source(&self) -> Option<usize> {
        self.spawn_source.emitter()
    }
}

/// A table that GPU emitters read, and that the CPU sends with each step.
#[derive(Clone, Debug)]
pub(crate) struct SentTable {
    /// Its position among the effect's tables.
    pub(crate) table: usize,
    /// Where in a step its entry is, which says where its rows start and how many there are.
    pub(crate) entry: usize,
    /// The words of a row that shaders read. They are sent column by column.
    pub(crate) words: Vec<usize>,
    /// Whether it can be sent as patches instead.
    pub(crate) is_array: bool,
}

/// Where in a step the entry of its patches is: after those of the tables, if any is an array.
pub(crate) fn patches_entry(tables: &[SentTable]) -> Option<usize> {
    tables
        .last()
        .filter(|_| tables.iter().any(|it| it.is_array))
        .map(|last| last.entry + StepSection::WORDS)
}

#[derive(Debug, Default)]
pub(crate) struct GpuPlan {
    /// The GPU emitters, in the order in which they run.
    pub(crate) emitters: Vec<GpuEmitterPlan>,
    pub(crate) tables: Vec<SentTable>,
    /// The tables that they read and that are surfaces, in order.
    pub(crate) surfaces: Vec<usize>,
    /// For each of the effect's emitters, its position in `emitters`.
    pub(crate) gpu_indices: Vec<Option<usize>>,
    /// Whether the CPU simulates these emitters after all.
    is_on_cpu: bool,
    pub(crate) written: GpuTicks,
    /// The shaders, unless no emitter runs on the GPU.
    pub(crate) program: Option<Arc<GpuProgram>>,
}

impl GpuPlan {
    pub(crate) fn new(effect: &Arc<Definition>, settings: GpuSettings) -> Self {
        let mut plan = Self {
            gpu_indices: vec![None; effect.emitters.len()],
            is_on_cpu: settings.emitters == GpuEmitters::OnCpu,
            written: settings.written,
            ..Self::default()
        };
        let islands = islands(effect).into_iter().enumerate();
        for (island, index) in islands.flat_map(|(n, all)| all.into_iter().map(move |it| (n, it))) {
            let emitter = &effect.emitters[index];
            let (life, (spawn_source, payload)) =
                (LongestLife::of(emitter), plan.spawn_source(effect, emitter));
            if !life.may_be_finite() {
                log::warn!(
                    "the lifetime in the GPU emitter `{}` has no known limit, so its instances \
                     never complete by themselves: put `min(…, limit)` around it",
                    emitter.name
                );
            }
            plan.gpu_indices[index] = Some(plan.emitters.len());
            plan.emitters.push(GpuEmitterPlan { index, island, spawn_source, payload, life });
        }
        if settings.emitters == GpuEmitters::OnGpu && !plan.emitters.is_empty() {
            plan.tables = plan.sent_tables(effect);
            plan.surfaces = plan.surfaces_read(effect);
            plan.program = Some(Arc::new(plan.compile(effect, settings)));
        }
        plan
    }

    /// Whether an emitter's target is the GPU. Its live-count bound then says when it is done,
    /// wherever it runs, so that instances complete at the same step with and without a GPU.
    #[inline]
    pub(crate) fn targets_gpu(&self, emitter: usize) -> bool {
        self.gpu_indices[emitter].is_some()
    }

    /// Whether the CPU leaves an emitter's particles to the GPU, or skips them.
    #[inline]
    pub(crate) fn runs_on_gpu(&self, emitter: usize) -> bool {
        !self.is_on_cpu && self.targets_gpu(emitter)
    }

    /// The GPU index of the emitter whose particles are this table, if it is a GPU emitter.
    pub(crate) fn table_owner(&self, effect: &Definition, table: usize) -> Option<usize> {
        self.gpu_indices[effect.tables[table].emitter()?]
    }

    /// Where in a step the entry of a GPU emitter is.
    pub(crate) fn entry(effect: &Definition, gpu_index: usize) -> usize {
        StepHeader::WORDS + effect.columns + gpu_index * StepEmitter::WORDS
    }

    /// Who decides an emitter's births, and what a step must carry for them.
    fn spawn_source(&self, effect: &Definition, emitter: &Emitter) -> (SpawnSource, SpawnPayload) {
        let is_travel = |node: &Node| matches!(node, Node::Input(Input::BirthTravel(_)));
        match emitter.schedule.spawn_from {
            SpawnFrom::Event { emitter, event } => {
                let kind = match event {
                    ParticleEventKind::Birth => 1,
                    ParticleEventKind::Collision => 2,
                    ParticleEventKind::Death => 3,
                };
                self.gpu_indices[emitter]
                    .map_or((SpawnSource::Step, SpawnPayload::Particles(emitter)), |source| {
                        (SpawnSource::Events(source, kind), SpawnPayload::Nothing)
                    })
            }
            SpawnFrom::Parents { emitter, births, .. } => match self.gpu_indices[emitter] {
                Some(source) => {
                    let column = GpuColumns::of(effect, emitter).gpu_column(births);
                    (SpawnSource::Parents(source, column as u32), SpawnPayload::Nothing)
                }
                None => (SpawnSource::Step, SpawnPayload::Particles(emitter)),
            },
            SpawnFrom::Each { table } => match self.table_owner(effect, table) {
                Some(source) => (SpawnSource::Particles(source), SpawnPayload::Nothing),
                None if emitter.birth.nodes.iter().any(is_travel) => {
                    (SpawnSource::Step, SpawnPayload::Travels)
                }
                None => (SpawnSource::Step, SpawnPayload::Nothing),
            },
            SpawnFrom::Instance | SpawnFrom::Slots { .. } | SpawnFrom::Channel { .. } => {
                (SpawnSource::Step, SpawnPayload::Nothing)
            }
        }
    }

    fn surfaces_read(&self, effect: &Definition) -> Vec<usize> {
        let all = self.emitters.iter().flat_map(|planned| reads(&effect.emitters[planned.index]));
        let all = all.map(|read| read.0).filter(|&table| effect.tables[table].surface().is_some());
        BTreeSet::from_iter(all).into_iter().collect()
    }

    /// Whether any of its emitters collides with the depth buffer.
    pub(super) fn reads_depth(&self, effect: &Definition) -> bool {
        let emitters = self.emitters.iter().map(|planned| &effect.emitters[planned.index]);
        let mut nodes = emitters.flat_map(|it| it.birth.nodes.iter().chain(&it.update.nodes));
        nodes.any(|node| matches!(node, Node::Trace(Tracer::Depth, _)))
    }

    fn sent_tables(&self, effect: &Definition) -> Vec<SentTable> {
        let all = self.emitters.iter().flat_map(|planned| reads(&effect.emitters[planned.index]));
        let is_sent = |table| {
            self.table_owner(effect, table).is_none() && effect.tables[table].surface().is_none()
        };
        let mut all: Vec<_> = all.filter(|read| is_sent(read.0)).collect();
        all.sort_unstable();
        all.dedup();
        let entries = (Self::entry(effect, self.emitters.len())..).step_by(StepSection::WORDS);
        let table = |(reads, entry): (&[(usize, Option<usize>)], usize)| SentTable {
            table: reads[0].0,
            entry,
            words: reads.iter().filter_map(|read| read.1).collect(),
            is_array: effect.tables[reads[0].0].kind == TableKind::Array,
        };
        all.chunk_by(|a, b| a.0 == b.0).zip(entries).map(table).collect()
    }

    fn compile(&self, effect: &Arc<Definition>, settings: GpuSettings) -> GpuProgram {
        let all: Vec<_> = self.emitters.iter().map(|it| GpuColumns::of(effect, it.index)).collect();
        let searches = |program: &Program| {
            program.nodes.iter().filter(|node| matches!(node, Node::Find { .. })).count() as u32
        };
        let emitter = |(gpu_index, planned): (usize, &GpuEmitterPlan)| {
            let emitter = &effect.emitters[planned.index];
            let [columns, constants] = all[gpu_index].names(emitter);
            GpuEmitter {
                index: planned.index,
                capacity: emitter.capacity,
                name: emitter.name.clone(),
                columns,
                constants,
                entry: Self::entry(effect, gpu_index),
                spawn_source: planned.spawn_source,
                is_local: emitter.space == Space::Local,
                spawns_anywhere: planned.spawn_source == SpawnSource::Step
                    && emitter.schedule.spawn_from != SpawnFrom::Instance,
                island: planned.island,
                searches: [&emitter.update, &emitter.birth].map(searches),
                traces: [&emitter.update, &emitter.birth].map(trace_loops),
                source: emitter_source(effect, self, &all, gpu_index),
                render_settings: emitter.render_settings.clone(),
            }
        };
        let islands =
            self.emitters.chunk_by(|a, b| a.island == b.island).scan(0, |end, members| {
                let emitters = std::mem::replace(end, *end + members.len())..*end;
                Some(GpuIsland {
                    source: island_source(effect, self, &all, emitters.clone()),
                    emitters,
                })
            });
        let joiner = StepJoiner {
            effect: effect.clone(),
            payloads: self.emitters.iter().map(|planned| planned.payload).collect(),
            tables: self.tables.clone(),
        };
        GpuProgram {
            emitters: self.emitters.iter().enumerate().map(emitter).collect(),
            islands: islands.collect(),
            margin: if let BoundsMode::Measured { margin } = effect.bounds_mode {
                margin
            } else {
                0.0
            },
            blends: self
                .emitters
                .iter()
                .any(|it| BlendLayout::of(&effect.emitters[it.index]).is_some()),
            patches: patches_entry(&self.tables),
            reads_depth: self.reads_depth(effect),
            owner: settings.owner,
            backlog: settings.backlog,
            join: Box::new(move |emitters, steps, to| joiner.join(emitters, steps, to)),
        }
    }
}

/// How many loops a program's traces have, and how often they may go round in all.
fn trace_loops(program: &Program) -> (u32, u32) {
    program.nodes.iter().fold((0, 0), |(loops, turns), node| match node {
        Node::Trace(Tracer::Depth, _) => (loops + 1, turns + DepthHeader::MOST_PIXELS),
        Node::Trace(..) => (loops + 1, turns + HeightFieldHeader::MOST_TRIANGLES),
        _ => (loops, turns),
    })
}
