//! Instances of one effect that are simulated together. A solo instance is a batch of one.

use super::chunk::Context;
use super::events::{ParticleEvent, Records};
use super::flight::Shared;
use super::gpu::Accounts;
use super::grid::{Grid, LANES};
use super::instance::{Instance, Status};
use super::machine::{Machine, RUN};
use super::plan::{Plan, Scratch};
use super::pool::{self, Pool};
use super::summary::Summary;
use super::tables::{Surroundings, Table};
use crate::effect::definition::{Origin, Space, TableKind, column};
use crate::effect::{Type, Value};
use crate::math::Transform;
use framewright_jobs::Scheduler;
use glam::{Quat, Vec3};
use std::sync::Arc;

/// An instance that is this far from its anchor gets a new one, before `f32` becomes too coarse.
const ANCHOR_RANGE: f64 = 2048.0;

pub(super) struct Batch {
    pub(super) plan: Arc<Plan>,
    pub(super) instances: Vec<Instance>,
    /// Each instance's row: what programs read of it, and what its system stage keeps.
    pub(super) rows: Grid,
    pub(super) pools: Vec<Pool>,
    pub(super) accounts: Accounts,
    /// For each of the effect's tables, each instance's own. It is empty if there is no such thing.
    pub(super) tables: Vec<Vec<Table>>,
    /// What finalize will publish. It is empty if no instance took a step.
    pub(super) summaries: Vec<Summary>,
    pub(super) events: Vec<ParticleEvent>,
    pub(super) has_finishes: bool,
    order: Vec<(u32, u32)>,
}

impl Batch {
    pub(super) fn new(plan: Arc<Plan>) -> Self {
        let effect = &plan.definition;
        Self {
            instances: Vec::new(),
            rows: Grid::new(effect.columns),
            pools: effect.emitters.iter().map(Pool::new).collect(),
            accounts: Accounts::default(),
            tables: vec![Vec::new(); effect.tables.len()],
            summaries: Vec::new(),
            events: Vec::new(),
            has_finishes: false,
            order: Vec::new(),
            plan,
        }
    }

    /// Adds vacant rows until `row` exists.
    pub(super) fn reach_row(&mut self, row: usize) {
        let effect = &self.plan.definition;
        while self.instances.len() <= row {
            let row = self.instances.len();
            self.instances.push(Instance::vacant());
            self.rows.grow((row + 1).div_ceil(LANES).next_power_of_two());
            self.rows.set(column::ROW, row, row as u32);
            self.rows.set(column::STEP, row, 0);
            self.pools.iter_mut().for_each(Pool::add_row);
            self.accounts.add_row(&self.plan.gpu);
            for (tables, declared) in self.tables.iter_mut().zip(&effect.tables) {
                match declared.kind {
                    TableKind::Emitter(emitter) if !effect.emitters[emitter].is_read => {}
                    TableKind::Channel { .. } => {}
                    _ => tables.push(Table::default()),
                }
            }
        }
    }

    /// Takes every instance through a frame, in as many steps as its time calls for.
    pub(super) fn simulate(&mut self, seconds: f32, shared: &Shared, scheduler: &Scheduler) {
        let fixed_step = self.plan.definition.fixed_step;
        let mut has_work = false;
        for instance in &mut self.instances {
            instance.grant(seconds, fixed_step);
            has_work |= instance.has_stride(fixed_step);
        }
        if !has_work {
            return;
        }
        shared.scratches.with(|scratch| {
            while has_work {
                self.begin_step();
                self.run_system_stage(shared, scratch);
                for position in 0..self.pools.len() {
                    self.run_emitter(
                        self.plan.definition.order[position],
                        shared,
                        scheduler,
                        scratch,
                    );
                }
                self.settle_gpu_step(shared);
                has_work = self.end_step();
            }
        });
        let mut summaries = std::mem::take(&mut self.summaries);
        summaries.extend((0..self.instances.len()).map(|row| self.summarize(row)));
        self.summaries = summaries;
    }

    /// Advances each instance's clocks, pose and parameters, and writes them into its row.
    fn begin_step(&mut self) {
        let fixed_step = self.plan.definition.fixed_step;
        for row in 0..self.instances.len() {
            let instance = &mut self.instances[row];
            if !instance.has_stride(fixed_step) {
                self.rows.set(column::STEP, row, 0);
                continue;
            }
            let stride = instance.stride(fixed_step);
            self.rows.set(column::STEP, row, stride.seconds.to_bits());
            self.rows.set(column::AGE, row, (instance.age as f32).to_bits());
            self.rows.set(column::CLOCK, row, (instance.clock as f32).to_bits());
            self.rows.set(column::TICK, row, instance.ticks);
            if instance.status == Status::Pending {
                instance.status = Status::Active;
            }
            let is_new = instance.ticks == 0;
            // Zero marks the first step, so it must not come round again.
            instance.ticks = instance.ticks.wrapping_add(1).max(1);
            if is_new || instance.unsettled > 0 {
                self.follow_host(row, stride.share, is_new);
            }
            self.instances[row].jumps = false;
        }
    }

    /// Moves a row's pose and parameters `share` of the way to what the host last set.
    fn follow_host(&mut self, row: usize, share: f32, is_new: bool) {
        let instance = &self.instances[row];
        if is_new
            || (instance.pose.translation - instance.anchor).abs().max_element() > ANCHOR_RANGE
        {
            self.move_anchor(row);
        }
        let (instance, rows) = (&mut self.instances[row], &mut self.rows);
        let jumps = is_new || instance.jumps;
        let share = if jumps { 1.0 } else { share };
        instance.unsettled = if share < 1.0 { 2 } else { instance.unsettled.saturating_sub(1) };

        let columns = column::POSE..column::POSE + column::POSE_WORDS;
        let [x, y, z, turn @ .., scale]: [f32; column::POSE_WORDS] =
            std::array::from_fn(|n| rows.float(column::POSE + n, row));
        let mut position = (instance.pose.translation - instance.anchor).as_vec3();
        let (mut rotation, mut size) = (instance.pose.rotation, instance.pose.scale);
        // Of the two quaternions for a rotation, the nearer one blends the short way round.
        if !jumps && turn.iter().zip(rotation).map(|(a, b)| a * b).sum::<f32>() < 0.0 {
            rotation = rotation.map(|part| -part);
        }
        if share < 1.0 {
            position = Vec3::new(x, y, z).lerp(position, share);
            let blend: [f32; 4] =
                std::array::from_fn(|n| turn[n] + (rotation[n] - turn[n]) * share);
            let length = blend.iter().map(|part| part * part).sum::<f32>().sqrt();
            (rotation, size) = (blend.map(|part| part / length), scale + (size - scale) * share);
        }
        let [i, j, k, w] = rotation;
        let pose = [position.x, position.y, position.z, i, j, k, w, size].map(f32::to_bits);
        rows.copy(columns.clone(), column::POSE_BEFORE, row);
        rows.set_all(columns.clone(), row, &pose);
        if jumps {
            rows.copy(columns, column::POSE_BEFORE, row);
        }

        // The bursts of a retrigger open the step, and are to see what the host set for them.
        let jumps = jumps || instance.clock_before == 0.0;
        let share = if jumps { 1.0 } else { share };
        for parameter in &self.plan.definition.parameters {
            let (wanted, now) = (parameter.wanted(), parameter.now());
            rows.copy(
                if jumps { wanted.clone() } else { now.clone() },
                parameter.before().start,
                row,
            );
            if share < 1.0 {
                let read = |first: usize| {
                    Value::from_words(parameter.default.ty(), |n| rows.get(first + n, row))
                };
                let between = read(now.start).toward(read(wanted.start), share);
                rows.set_all(now, row, &between.words());
            } else {
                rows.copy(wanted, now.start, row);
            }
        }
    }

    /// Puts an instance's anchor where the instance is. Its particles stay where they are in the world.
    fn move_anchor(&mut self, row: usize) {
        let instance = &mut self.instances[row];
        let offset = (instance.anchor - instance.pose.translation).as_vec3();
        instance.anchor = instance.pose.translation;
        self.rows.set_all(
            column::ANCHOR..column::FIXED,
            row,
            &Value::Position(instance.anchor).words(),
        );
        for axis in 0..3 {
            let moved = self.rows.float(column::POSE + axis, row) + offset[axis];
            self.rows.set(column::POSE + axis, row, moved.to_bits());
        }
        for (pool, emitter) in self.pools.iter_mut().zip(&self.plan.definition.emitters) {
            let points = emitter
                .attributes
                .iter()
                .filter(|a| a.ty == Type::Position && emitter.space == Space::World);
            let words = points.flat_map(|point| point.words.iter().zip(offset.to_array()));
            pool.translate(row, words.filter_map(|(word, offset)| Some((word.column()?, offset))));
        }
    }

    fn run_system_stage(&mut self, shared: &Shared, scratch: &mut Scratch) {
        let around = shared.surroundings(&self.plan, &self.instances, &self.tables);
        let vectors = self.instances.len().div_ceil(LANES);
        for first in (0..vectors).step_by(RUN) {
            let machine = Machine::new(
                &mut scratch.registers,
                &mut self.rows,
                first..vectors.min(first + RUN),
            );
            machine.run(&self.plan.instance, &around, &mut []);
        }
    }

    /// Updates an emitter's particles, and then spawns into the room that the dead have left.
    fn run_emitter(
        &mut self,
        index: usize,
        shared: &Shared,
        scheduler: &Scheduler,
        scratch: &mut Scratch,
    ) {
        let effect = &*self.plan.definition;
        let emitter = &effect.emitters[index];
        let around: Surroundings = shared.surroundings(&self.plan, &self.instances, &self.tables);
        let cx = Context {
            emitter,
            plan: &self.plan.emitters[index],
            rows: &self.rows,
            around: &around,
        };
        let none = Records::default();
        let (earlier, rest) = self.pools.split_at_mut(index);
        let (pool, later) = rest.split_first_mut().expect("there is a pool for each emitter");
        let events = match emitter.schedule.origin {
            Origin::Event { emitter, .. } if emitter < index => &earlier[emitter].records,
            Origin::Event { emitter, .. } => &later[emitter - index - 1].records,
            _ => &none,
        };
        pool.update(&cx, scheduler, &shared.scratches, scratch);
        pool.spawner.plan(&cx, effect, events);
        let is_remote = self.plan.gpu.is_remote(index);
        if !is_remote {
            pool.spawn(&cx, &events.words, scratch);
        }

        if emitter.is_read {
            let tables = &mut self.tables[effect.tables.len() - effect.emitters.len() + index];
            for (row, table) in tables.iter_mut().enumerate() {
                if is_remote {
                    // Its followers plan the births of one particle, and the GPU multiplies them.
                    table.columns_mut(0..1)[0].resize(1, 0);
                } else if self.rows.get(column::STEP, row) != 0 {
                    pool.snapshot(row, table, &mut self.order);
                }
            }
        }
        if !emitter.reported.is_empty() {
            self.report_events(index);
        }
    }

    fn report_events(&mut self, index: usize) {
        let (emitter, records) =
            (&self.plan.definition.emitters[index], &self.pools[index].records);
        let (position, velocity) = (emitter.words("position"), emitter.words("velocity"));
        for record in records.list.iter().filter(|record| emitter.reported.contains(&record.kind)) {
            let (row, column) =
                (record.row as usize, |column| records.words[record.first + column]);
            let instance = &self.instances[row];
            if instance.is_catching_up {
                continue;
            }
            let mut frame = Transform::from_translation(instance.anchor);
            if emitter.space == Space::Local {
                let [x, y, z, turn @ .., scale]: [f32; column::POSE_WORDS] =
                    std::array::from_fn(|n| self.rows.float(column::POSE + n, row));
                let origin = instance.anchor + Vec3::new(x, y, z).as_dvec3();
                frame = Transform::new(origin, Quat::from_array(turn), Vec3::splat(scale));
            }
            self.events.push(ParticleEvent {
                instance: instance.id,
                emitter: index,
                kind: record.kind,
                particle: record.id,
                position: frame.transform_point(pool::vector(position, column)),
                velocity: frame.linear * pool::vector(velocity, column),
                sequence: self.events.len(),
            });
        }
    }

    /// Completes the instances that have nothing left to do, and says whether any has another step.
    fn end_step(&mut self) -> bool {
        let (fixed_step, mut has_work) = (self.plan.definition.fixed_step, false);
        for (row, instance) in self.instances.iter_mut().enumerate() {
            if self.rows.get(column::STEP, row) == 0 {
                continue;
            }
            let is_active = instance.status == Status::Active;
            let is_done = |(index, pool): (usize, &Pool)| {
                !(is_active && pool.spawner.states[row].has_more)
                    && (pool.len(row) == 0 || self.plan.gpu.covers(index))
            };
            if self.pools.iter().enumerate().all(is_done)
                && self.accounts.are_settled(row, instance.age)
            {
                instance.complete();
                self.has_finishes = true;
            }
            has_work |= instance.has_stride(fixed_step);
        }
        has_work
    }
}
