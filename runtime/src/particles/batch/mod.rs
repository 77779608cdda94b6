//! A *batch*: instances of one effect that are simulated together, as one thread's unit of work.
//!
//! Each instance has a *row*, which is its index in every list of the batch. A solo instance is a
//! batch of one. No result depends on which instances share a batch.

mod bursts;
mod catch_up;
mod commands;
mod gpu_state;
mod gpu_step;
mod inputs;
mod inspect;
mod migration;
mod packing;
mod parts;
mod pose;
mod substeps;
mod summary;
mod timing;
mod usage;
mod velocity;

pub(super) use commands::{ArrayTarget, Command, LifeCall};
pub(super) use inputs::SharedInputs;
pub use inspect::Particles;
pub(super) use packing::PacketRequest;
pub(super) use summary::Summary;
pub(super) use usage::Usage;

use crate::effect::ParticleEventKind;
use crate::effect::definition::{self, Definition, Space, SpawnFrom, TableKind, column, event};
use crate::effect::ir::Input;
use crate::math::Transform;
#[cfg(any(test, feature = "validate"))]
use crate::particles::data::Status;
use crate::particles::data::{Clocks, Columns, Instance, InstanceId, LANES, Paces, Table};
use crate::particles::emitter::{
    EmitterContext, EventRecords, Parents, ParticleEvent, ParticlePool, Sources, read_vec3,
};
use crate::particles::plan::{Plan, Scratch};
use crate::particles::vm::{RUN, Run};
use crate::prefetch;
use catch_up::CatchUps;
use fearless_simd::dispatch;
use framewright_jobs::Scheduler;
use glam::{Quat, Vec3};
use gpu_state::GpuStates;
use packing::PackedAhead;
use parking_lot::Mutex;
use std::sync::Arc;
use std::time::Duration;

/// What few batches need. It is kept apart, since every byte of a batch counts toward an idle instance's.
#[derive(Default)]
struct OptionalState {
    /// What each emitter took in the last simulation. It is empty unless they were timed.
    emitter_times: Vec<Duration>,
    /// Working memory for snapshots.
    order: Vec<(u32, u32)>,
}

pub(crate) struct Batch {
    pub(crate) plan: Arc<Plan>,
    pub(crate) instances: Vec<Instance>,
    pub(crate) clocks: Clocks,
    /// For each instance, the values that programs read of it, and its system attributes.
    pub(crate) rows: Columns,
    /// One for each emitter.
    pub(crate) pools: Vec<ParticlePool>,
    pub(crate) gpu_states: GpuStates,
    /// For each of the effect's tables, each instance's own. It is empty if instances have none, as
    /// with a channel.
    pub(crate) tables: Vec<Vec<Table>>,
    /// What the slot is to publish when the batch comes back. It is empty if no instance stepped.
    pub(crate) summaries: Vec<Summary>,
    /// The events for the host, until the batch comes back.
    pub(crate) events: Vec<ParticleEvent>,
    /// Whether any instance may have a finish to report.
    pub(crate) has_finishes: bool,
    /// Whether any has been moved since the last frame. Its bounds may follow even if it takes no step.
    has_moves: bool,
    /// What the last simulation has left, unless nothing stepped in it.
    pub(crate) measured: Option<Usage>,
    waiting_bursts: Vec<bursts::Waiting>,
    /// By row, up to the last instance that has had any.
    paces: Vec<Paces>,
    catch_ups: CatchUps,
    /// One for each emitter. A packet takes from it through a shared reference.
    packed: Vec<Mutex<PackedAhead>>,
    optional: Option<Box<OptionalState>>,
    /// Whether a panic of the host's collision query cut the last simulation short, so that the
    /// published summaries are older than the particles.
    #[cfg_attr(not(any(test, feature = "validate")), allow(dead_code))]
    pub(crate) was_interrupted: bool,
}

impl Batch {
    pub(crate) fn new(plan: Arc<Plan>) -> Self {
        let effect = &plan.definition;
        Self {
            instances: Vec::new(),
            clocks: Clocks::default(),
            rows: Columns::new(effect.columns),
            pools: effect.emitters.iter().map(ParticlePool::new).collect(),
            gpu_states: GpuStates::default(),
            tables: vec![Vec::new(); effect.tables.len()],
            summaries: Vec::new(),
            events: Vec::new(),
            has_finishes: false,
            has_moves: false,
            measured: None,
            waiting_bursts: Vec::new(),
            paces: Vec::new(),
            catch_ups: CatchUps::default(),
            packed: effect.emitters.iter().map(|_| Mutex::default()).collect(),
            optional: None,
            was_interrupted: false,
            plan,
        }
    }

    /// Adds vacant rows until `row` exists.
    pub(crate) fn ensure_row(&mut self, row: usize) {
        let effect = &self.plan.definition;
        while self.instances.len() <= row {
            let row = self.instances.len();
            self.instances.push(Instance::vacant());
            self.clocks.ensure_row(row);
            self.rows.grow((row + 1).div_ceil(LANES).next_power_of_two());
            self.rows.set(column::ROW, row, row as u32);
            self.rows.set(column::STEP, row, 0);
            self.pools.iter_mut().for_each(ParticlePool::add_row);
            self.gpu_states.add_row(&self.plan.gpu);
            for (tables, declared) in self.tables.iter_mut().zip(&effect.tables) {
                if is_per_instance(effect, declared) {
                    tables.push(Table::default());
                }
            }
        }
    }

    /// Takes every instance through a frame, in as many substeps as its time calls for.
    pub(crate) fn simulate(&mut self, seconds: f32, shared: &SharedInputs, scheduler: &Scheduler) {
        self.outdate_records();
        self.optional.iter_mut().for_each(|it| it.emitter_times.clear());
        let catches_up = self.add_time(seconds);
        let mut has_work = self.has_substep();
        self.paces.iter_mut().flat_map(Paces::all_mut).for_each(|pace| pace.add_frame(seconds));
        let had_short_bursts = self.pools.iter().any(|pool| !pool.short_bursts.is_empty());
        let had_moves = std::mem::take(&mut self.has_moves);
        if !(has_work || had_short_bursts) {
            if had_moves {
                self.summarize_all();
            }
            return;
        }
        self.pools.iter_mut().for_each(|pool| pool.short_bursts.clear());
        self.was_interrupted = true;
        self.prefetch();
        self.write_camera(shared.camera);
        self.plan_catch_ups(catches_up, shared);
        let trace = scheduler.trace_writer();
        shared.scratch_pool.with(|scratch| {
            let mut begins_frame = true;
            while has_work {
                dispatch!(shared.simd, _simd => self.begin_substep(shared));
                self.place_in_frame(std::mem::take(&mut begins_frame));
                self.write_velocities();
                self.run_system_stage(shared, scratch);
                self.run_emitters(shared, (scheduler, trace.as_ref()), scratch);
                self.record_gpu_step(shared);
                self.measure_catch_ups();
                self.note_played_bursts();
                self.end_moves();
                self.end_substep();
                has_work = self.has_substep();
            }
            self.pools.iter_mut().for_each(ParticlePool::end_frame);
            self.pack_ahead(shared.simd, scheduler, scratch);
        });
        self.summarize_all();
        self.was_interrupted = false;
    }

    /// Asks for what is needed after the first update. It lies in many short lists, and each would
    /// otherwise begin with a wait for memory.
    fn prefetch(&self) {
        prefetch::slice(&self.instances);
        for (pool, plan) in self.pools.iter().zip(&self.plan.emitters) {
            pool.prefetch();
            for &(input, _) in &plan.code.birth.inputs {
                if let Input::Instance(column) = input {
                    prefetch::slice(self.rows.lanes(column));
                }
            }
        }
    }

    fn run_system_stage(&mut self, shared: &SharedInputs, scratch: &mut Scratch) {
        let inputs = shared.for_batch(&self.plan, &self.instances, &self.tables);
        let vectors = self.instances.len().div_ceil(LANES);
        for first in (0..vectors).step_by(RUN) {
            let run = first..vectors.min(first + RUN);
            Run::new(&mut scratch.registers, &mut self.rows, run, &inputs)
                .execute(&self.plan.instance);
        }
    }

    /// Updates an emitter's particles, and then spawns into the room that the dead have left.
    fn run_emitter(
        &mut self,
        index: usize,
        shared: &SharedInputs,
        scheduler: &Scheduler,
        scratch: &mut Scratch,
    ) {
        let effect = &*self.plan.definition;
        let emitter = &effect.emitters[index];
        let inputs = shared.for_batch(&self.plan, &self.instances, &self.tables);
        let steps = &self.rows.column(column::STEP)[..self.instances.len()];
        let cx = EmitterContext {
            emitter,
            plan: &self.plan.emitters[index],
            update: self.plan.emitters[index].code.update_for(steps),
            steps,
            fixed_step: effect.fixed_step,
            rows: &self.rows,
            clocks: &self.clocks,
            paces: &self.paces,
            inputs: &inputs,
        };
        let none = EventRecords::default();
        let (earlier, rest) = self.pools.split_at_mut(index);
        let (pool, later) = rest.split_first_mut().expect("there is a pool for each emitter");
        let origin = emitter.schedule.spawn_from;
        let events = match origin.source() {
            Some(source) if source < index => &earlier[source].records,
            Some(source) => &later[source - index - 1].records,
            None => &none,
        };
        pool.update(&cx, scheduler, scratch);
        match origin {
            // Only the GPU knows the births of its own particles' children.
            SpawnFrom::Parents { emitter, .. } if self.plan.gpu.runs_on_gpu(emitter) => {}
            SpawnFrom::Parents { table, emitter, births } => {
                let columns = effect.emitters[emitter].columns;
                pool.spawner.plan_for_parents(&cx, &Parents { table, events, columns, births });
            }
            _ => pool.spawner.plan(&cx, effect, events),
        }
        self.catch_ups.drop_unseen(index, &self.instances, &mut pool.spawner.spawns);
        let runs_on_gpu = self.plan.gpu.runs_on_gpu(index);
        if !runs_on_gpu {
            let parent_words = std::mem::take(&mut pool.spawner.parent_words);
            pool.spawn(&cx, Sources::new(effect, origin, &parent_words, |_| events), scratch);
            pool.spawner.parent_words = parent_words;
        }

        if emitter.is_read {
            let tables = &mut self.tables[effect.table_of_emitter(index)];
            for (row, table) in tables.iter_mut().enumerate() {
                if runs_on_gpu {
                    // Emitters that spawn at these particles plan the births for one, and the GPU
                    // multiplies them.
                    table.columns_mut(0..1)[0].resize(1, 0);
                } else if self.rows.get(column::STEP, row) != 0 {
                    pool.snapshot(row, table, &mut self.optional.get_or_insert_default().order);
                }
            }
        }
        if !emitter.reported.is_empty() {
            self.report_events(index);
        }
    }

    /// Turns those of an emitter's events that the host asked for into world space.
    fn report_events(&mut self, index: usize) {
        let (emitter, records) =
            (&self.plan.definition.emitters[index], &self.pools[index].records);
        let [position, velocity, point, departure, normal] = [
            "position",
            "velocity",
            event::CONTACT_POSITION,
            event::CONTACT_VELOCITY,
            event::CONTACT_NORMAL,
        ]
        .map(|name| emitter.words(name));
        for record in records.list.iter().filter(|record| emitter.reported.contains(&record.kind)) {
            let (row, column) =
                (record.row as usize, |column| records.words[record.first + column]);
            let instance = &self.instances[row];
            if instance.is_catching_up {
                continue;
            }
            let mut frame = Transform::from_translation(instance.local_origin);
            if emitter.space == Space::Local {
                let [x, y, z, turn @ .., scale]: [f32; column::POSE_WORDS] =
                    std::array::from_fn(|n| self.rows.float(column::POSE + n, row));
                let origin = instance.local_origin + Vec3::new(x, y, z).as_dvec3();
                frame = Transform::new(origin, Quat::from_array(turn), Vec3::splat(scale));
            }
            let (position, velocity, normal) = match record.kind {
                ParticleEventKind::Collision if !point.is_empty() => {
                    (point, departure, read_vec3(normal, column))
                }
                _ => (position, velocity, Vec3::ZERO),
            };
            self.events.push(ParticleEvent {
                instance: instance.id,
                emitter: index,
                kind: record.kind,
                particle: record.id,
                position: frame.transform_point(read_vec3(position, column)),
                velocity: frame.linear * read_vec3(velocity, column),
                normal: (frame.linear * normal).normalize_or_zero(),
                user_data: 0,
                sequence: self.events.len(),
            });
        }
    }

    /// Appends each instance's id once for each time that it has finished since the last call.
    pub(crate) fn take_finished(&mut self, finished: &mut Vec<InstanceId>) {
        if std::mem::take(&mut self.has_finishes) {
            for instance in &mut self.instances {
                let count = std::mem::take(&mut instance.finishes) as usize;
                finished.extend(std::iter::repeat_n(instance.id, count));
            }
        }
    }

    /// Checks an idle batch: every list has an entry for each row, and nothing is left unpublished.
    #[cfg(any(test, feature = "validate"))]
    pub(crate) fn validate(&self) {
        let (effect, rows) = (&self.plan.definition, self.instances.len());
        assert!(
            self.summaries.is_empty() && self.events.is_empty(),
            "an idle batch has unpublished results"
        );
        for (tables, declared) in self.tables.iter().zip(&effect.tables) {
            let expected = if is_per_instance(effect, declared) { rows } else { 0 };
            assert_eq!(tables.len(), expected, "the copies of the table `{}`", declared.name);
        }
        self.pools.iter().for_each(|pool| pool.validate(rows));
        self.validate_marks();
        self.gpu_states.validate(&self.plan.gpu, rows);
        for (row, Instance { id, status, finishes, .. }) in self.instances.iter().enumerate() {
            assert_eq!(self.rows.get(column::ROW, row), row as u32, "the row number of {id:?}");
            assert!(*finishes == 0 || self.has_finishes, "a finish of {id:?} would go unreported");
            for (emitter, pool) in self.pools.iter().enumerate() {
                let is_empty = self.instances[row].is_vacant()
                    || self.plan.gpu.runs_on_gpu(emitter)
                    || *status == Status::Cleared
                    || (*status == Status::Complete && !self.plan.gpu.targets_gpu(emitter));
                assert!(
                    !is_empty || pool.len(row) == 0,
                    "{id:?}, {status:?}, has particles in emitter {emitter}"
                );
            }
        }
    }
}

/// Whether each instance has such a table to itself.
fn is_per_instance(effect: &Definition, table: &definition::Table) -> bool {
    match table.kind {
        TableKind::Array => true,
        TableKind::Emitter(emitter) => effect.emitters[emitter].is_read,
        TableKind::Channel { .. } => table.holds_bursts(),
        TableKind::Surface(_) => false,
    }
}
