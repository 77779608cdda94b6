//! The CPU's part in GPU emitters: it bounds how many particles each can have, knows when they are
//! done, and keeps their steps until the next packet. It never sees their particles.

use super::Batch;
use super::gpu_step::{StepSource, sources_of};
use super::inputs::SharedInputs;
use crate::effect::definition::{BoundsMode, Word, column};
use crate::effect::ir::{Input, Node};
use crate::effect::longest_life::{ANYTHING, Interval};
use crate::packet::gpu::{GpuEffect, GpuInstance, InstanceEpoch};
use crate::particles::data::{DrawOverrides, Status};
use crate::particles::gpu::{GpuEmitterPlan, GpuPlan, GpuTicks, LiveCountBound, SpawnPayload};
use crate::particles::vm::SimulationInputs;
#[cfg(any(test, feature = "validate"))]
use framewright_shaders::internal::StepHeader;
use glam::DVec3;
use std::ops::Range;
use std::sync::Arc;

/// What a batch keeps of one instance for its GPU emitters.
#[derive(Debug, Default)]
struct GpuInstanceState {
    /// How often the row's particles have been removed. When it changes, the GPU removes its own.
    clearings: u32,
    /// The point that the GPU's particles are measured from, once it has run the steps.
    local_origin: DVec3,
    /// One for each GPU emitter.
    live_counts: Vec<LiveCountBound>,
    /// The lengths of the arrays in the GPU's mirror, once it has run the steps. If this is empty,
    /// the next step brings them whole.
    mirror_lengths: Vec<usize>,
    /// The steps since the last packet, end to end.
    step_words: Vec<u32>,
    step_count: u32,
    /// How many steps have been lost since the last packet, by being joined to others.
    joined: u32,
}

/// A batch's states, by row. There are none if its effect has no GPU emitter.
#[derive(Debug, Default)]
pub(crate) struct GpuStates {
    rows: Vec<GpuInstanceState>,
    /// Working memory for bounding lifetimes.
    intervals: Vec<Interval>,
    /// Whether the last substep has yet to be written as GPU steps.
    are_steps_due: bool,
}

impl GpuStates {
    pub(crate) fn add_row(&mut self, plan: &GpuPlan) {
        if !plan.emitters.is_empty() {
            let live_counts = vec![LiveCountBound::default(); plan.emitters.len()];
            self.rows.push(GpuInstanceState { live_counts, ..GpuInstanceState::default() });
        }
    }

    pub(crate) fn clear(&mut self, row: usize) {
        if let Some(state) = self.rows.get_mut(row) {
            state.clearings = state.clearings.wrapping_add(1);
            state.live_counts.fill(LiveCountBound::default());
            state.mirror_lengths.clear();
            state.step_words.clear();
            state.step_count = 0;
        }
    }

    /// Has each instance's next step bring its arrays whole.
    pub(crate) fn forget_mirrors(&mut self) {
        self.rows.iter_mut().for_each(|state| state.mirror_lengths.clear());
    }

    #[cfg(any(test, feature = "validate"))]
    pub(crate) fn validate(&self, plan: &GpuPlan, rows: usize) {
        assert_eq!(
            self.rows.len(),
            if plan.emitters.is_empty() { 0 } else { rows },
            "the GPU states of a batch"
        );
        assert!(!self.are_steps_due, "an idle batch has GPU steps to write");
        for state in &self.rows {
            assert_eq!(
                state.live_counts.len(),
                plan.emitters.len(),
                "the live-count bounds of an instance"
            );
            let length = |at| StepHeader::read(&state.step_words, at).words as usize;
            let end = (0..state.step_count).fold(0, |at, _| at + length(at));
            assert_eq!(end, state.step_words.len(), "the words of {} GPU steps", state.step_count);
            let backlog = plan.program.as_ref().map_or(0, |program| program.backlog);
            assert!(state.step_count <= backlog, "more GPU steps wait than the backlog allows");
        }
    }

    /// The most particles that an instance's GPU emitters can have at this age.
    pub(super) fn most_alive(&self, row: usize, age: f64) -> u64 {
        let bounds = self.rows.get(row).into_iter().flat_map(|state| &state.live_counts);
        bounds.map(|bound| u64::from(bound.most_alive(age))).sum()
    }

    /// Whether no GPU emitter of an instance can have a particle left at this age.
    #[inline]
    pub(super) fn is_empty_at(&self, row: usize, age: f64) -> bool {
        self.rows.get(row).is_none_or(|it| {
            it.live_counts.iter().all(|live_count| !live_count.may_have_particles(age))
        })
    }
}

impl Batch {
    /// Takes over an instance's state from another batch. After a reload, emitters are matched by
    /// name and space, and the steps that have not been sent are dropped: they fit only the old
    /// shaders.
    pub(super) fn copy_gpu_state(&mut self, row: usize, old: &Self, from: usize) {
        let (Some(new), Some(state)) =
            (self.gpu_states.rows.get_mut(row), old.gpu_states.rows.get(from))
        else {
            return;
        };
        if Arc::ptr_eq(&self.plan, &old.plan) {
            (new.clearings, new.local_origin) = (state.clearings, state.local_origin);
            (new.step_count, new.joined) = (state.step_count, state.joined);
            new.live_counts.clone_from(&state.live_counts);
            new.step_words.clone_from(&state.step_words);
            // The marks of what has changed in the arrays are not copied, so they must be sent
            // whole.
            return new.mirror_lengths.clear();
        }
        (new.clearings, new.local_origin) = (state.clearings, state.local_origin);
        for (live_count, planned) in new.live_counts.iter_mut().zip(&self.plan.gpu.emitters) {
            let emitter = &self.plan.definition.emitters[planned.index];
            let mut earlier = old.plan.definition.emitters.iter();
            let same =
                earlier.position(|it| (&it.name, it.space) == (&emitter.name, emitter.space));
            if let Some(gpu_index) = same.and_then(|same| old.plan.gpu.gpu_indices[same]) {
                *live_count = state.live_counts[gpu_index];
                live_count.extend_lifetimes(old.clocks.get(from).age, planned.life.of_survivors());
            }
        }
    }

    /// Adds this substep's births to the live-count bounds, and writes its GPU steps, unless that
    /// is left to finalize.
    pub(super) fn record_gpu_step(&mut self, shared: &SharedInputs) {
        let (plan, effect) = (&self.plan.gpu, &self.plan.definition);
        let inputs = shared.for_batch(&self.plan, &self.instances, &self.tables);
        let mut intervals = std::mem::take(&mut self.gpu_states.intervals);
        for row in 0..self.gpu_states.rows.len() {
            let Some(ages) = self.step_of(row) else { continue };
            for (gpu_index, emitter) in plan.emitters.iter().enumerate() {
                let spawner = &self.pools[emitter.index].spawner;
                let capacity = effect.emitters[emitter.index].capacity;
                let births = match emitter.source() {
                    Some(source) => (self.gpu_states.rows[row].live_counts[source]
                        .may_have_particles(ages.start)
                        && spawner.is_enabled(row))
                    .then_some(capacity),
                    None => {
                        spawner.spawns_of(row).iter().map(|s| s.count).reduce(u32::saturating_add)
                    }
                };
                if let Some(births) = births {
                    let given = |node| self.known(node, emitter, &inputs, row);
                    let mut life = emitter.life.seconds(given, &mut intervals);
                    let instance = &self.instances[row];
                    if effect.emitters[emitter.index].shows_short_bursts && !instance.is_catching_up
                    {
                        // What has died keeps its slot, and its instance, until it has been drawn.
                        life = life.max(self.clocks.get(row).time_left(effect.fixed_step));
                    }
                    self.gpu_states.rows[row].live_counts[gpu_index]
                        .add_births(births, life, &ages, capacity);
                }
            }
        }
        self.gpu_states.intervals = intervals;
        self.gpu_states.are_steps_due = plan.program.is_some();
        if plan.written == GpuTicks::OnWorkers || self.has_substep() {
            self.write_due_gpu_steps(shared);
        }
    }

    /// An instance's ages at the two ends of this substep, unless it sits the substep out.
    fn step_of(&self, row: usize) -> Option<Range<f64>> {
        let (age, step) = (self.clocks.get(row).age, self.rows.float(column::STEP, row));
        (step != 0.0).then(|| age - f64::from(step)..age)
    }

    /// What the CPU knows of a value that an emitter's births read in this substep. Of particles on
    /// the GPU, it knows only how long they can live.
    fn known(
        &self,
        node: Node,
        emitter: &GpuEmitterPlan,
        inputs: &SimulationInputs,
        row: usize,
    ) -> Interval {
        let (plan, effect) = (&self.plan.gpu, &self.plan.definition);
        let unseen = |gpu_index: usize, column| {
            let lifetime = effect.emitters[plan.emitters[gpu_index].index].words("lifetime")[0];
            let longest = self.gpu_states.rows[row].live_counts[gpu_index].longest();
            if lifetime == Word::Column(column) {
                Interval::Between(0.0, longest)
            } else {
                ANYTHING
            }
        };
        match (node, emitter.payload) {
            (Node::Input(Input::Instance(column)), _) => {
                Interval::Exactly(self.rows.get(column, row))
            }
            (Node::Input(Input::Source(column)), SpawnPayload::Particles(_)) => {
                let spawns = self.pools[emitter.index].spawner.spawns_of(row).iter();
                let sources = sources_of(effect, &self.pools, emitter.index);
                let copies = spawns.flat_map(|it| sources.of(it).chunks(sources.columns));
                Interval::among(copies.map(|copy| copy[column]))
            }
            (Node::Input(Input::Source(column)), _) => {
                emitter.source().map_or(ANYTHING, |source| unseen(source, column))
            }
            (Node::Load { table, word, .. }, _) => match plan.table_owner(effect, table) {
                Some(table_owner) => unseen(table_owner, word),
                None => inputs.interval(table, word, row),
            },
            _ => ANYTHING,
        }
    }

    /// Writes the last substep as a GPU step, for each instance that may have particles.
    pub(crate) fn write_due_gpu_steps(&mut self, shared: &SharedInputs) {
        let (plan, effect) = (&self.plan.gpu, &self.plan.definition);
        let is_due = std::mem::take(&mut self.gpu_states.are_steps_due);
        let Some(program) = plan.program.as_ref().filter(|_| is_due) else { return };
        for row in 0..self.gpu_states.rows.len() {
            let Some(ages) = self.step_of(row) else { continue };
            let (state, local_origin) =
                (&mut self.gpu_states.rows[row], self.instances[row].local_origin);
            let shift = std::mem::replace(&mut state.local_origin, local_origin) - local_origin;
            if state.live_counts.iter().any(|live_count| live_count.may_have_particles(ages.start))
            {
                let source = StepSource { effect, plan, rows: &self.rows, pools: &self.pools, row };
                let inputs = shared.for_batch(&self.plan, &self.instances, &self.tables);
                source.write(
                    &inputs,
                    shift.as_vec3(),
                    &mut state.mirror_lengths,
                    &mut state.step_words,
                );
                for sent in plan.tables.iter().filter(|sent| sent.is_array) {
                    self.tables[sent.table][row].changed.iter_mut().for_each(|marks| marks.fill(0));
                }
                let steps = program.shorten(&mut state.step_words, 0, state.step_count + 1);
                state.joined = state.joined.saturating_add(state.step_count + 1 - steps);
                state.step_count = steps;
            }
        }
    }

    /// Moves the running instances, and their steps, into a packet.
    pub(crate) fn move_gpu_steps(&mut self, overrides: &DrawOverrides, to: &mut GpuEffect) {
        for row in 0..self.gpu_states.rows.len() {
            let instance = &self.instances[row];
            if instance.status == Status::Complete {
                continue;
            }
            let is_fixed = matches!(self.plan.definition.bounds_mode, BoundsMode::Fixed { .. });
            let bounds = is_fixed.then(|| self.bounds_of(0)(row));
            let (state, first) = (&mut self.gpu_states.rows[row], to.words.len());
            to.words.append(&mut state.step_words);
            to.joined += u64::from(std::mem::take(&mut state.joined));
            to.live_bounds.extend(
                state.live_counts.iter_mut().map(|it| it.take_peak(self.clocks.get(row).age)),
            );
            let (drawing, mut hidden_emitters) = (overrides.get(instance.id), 0);
            if !overrides.is_empty() {
                for (index, emitter) in self.plan.definition.emitters.iter().enumerate() {
                    hidden_emitters |= u64::from(!drawing.shows(&emitter.name)) << index;
                }
            }
            to.instances.push(GpuInstance {
                epoch: InstanceEpoch {
                    instance: instance.id.to_bits(),
                    clearings: state.clearings,
                },
                pose: instance.pose.transform(),
                local_origin: state.local_origin,
                scale: instance.pose.scale.abs(),
                lag: self.clocks.get(row).lag(self.plan.definition.fixed_step),
                bounds,
                tint: drawing.tint.to_array(),
                layers: drawing.layers,
                hidden_emitters,
                words: first..to.words.len(),
                steps: std::mem::take(&mut state.step_count),
            });
        }
    }
}
