//! Divides a frame's time into substeps, a block of instances at a time.

use super::{Batch, SharedInputs};
use crate::effect::definition::column;
use crate::particles::data::{LANES, Status, Substep, Times, assign, lanes};
use crate::particles::emitter::ParticlePool;
use std::array::from_fn;

/// The base of a clock is a multiple of this many seconds.
const BASE_PERIOD: f64 = 16.0;

impl Batch {
    /// Gives every instance a frame's time. Returns whether any has to catch up.
    pub(super) fn add_time(&mut self, seconds: f32) -> bool {
        let (fixed_step, mut catches_up) = (self.plan.definition.fixed_step, false);
        for (block, instances) in
            self.clocks.blocks.iter_mut().zip(self.instances.chunks_mut(LANES))
        {
            for lane in lanes(block.marked) {
                let instance = &mut instances[lane];
                let was_seeking = instance.is_seeking;
                block.rate[lane] = instance.begin_frame(seconds);
                assign(&mut block.active, lane, instance.status == Status::Active);
                catches_up |= instance.must_catch_up(fixed_step);
                // Only another call can make it step again.
                let has_sought = was_seeking && !instance.is_seeking;
                if block.rate[lane] == 0.0 && !has_sought && !instance.must_catch_up(fixed_step) {
                    let is_due = block.due(fixed_step) >> lane & 1 == 1;
                    assign(&mut block.marked, lane, is_due);
                }
            }
            block.add_time(seconds, fixed_step);
        }
        catches_up
    }

    /// Whether any instance has time for another substep.
    pub(super) fn has_substep(&self) -> bool {
        let fixed_step = self.plan.definition.fixed_step;
        self.clocks.blocks.iter().zip(self.instances.chunks(LANES)).any(|(block, instances)| {
            block.due(fixed_step) != 0
                || lanes(block.marked).any(|lane| instances[lane].must_catch_up(fixed_step))
        })
    }

    /// Advances each instance's clocks, pose and parameters, and writes them into its columns. An
    /// instance with no time left gets a step of zero, and sits this one out.
    #[inline(always)]
    pub(super) fn begin_substep(&mut self, shared: &SharedInputs) {
        let fixed_step = self.plan.definition.fixed_step;
        for number in 0..self.clocks.blocks.len() {
            let (first, marked) = (number * LANES, self.clocks.blocks[number].marked);
            let (mut substeps, mut catch_up) = ([Substep::default(); LANES], [0.0; LANES]);
            let due = if marked == 0 { 0 } else { self.clocks.blocks[number].due(fixed_step) };
            for lane in lanes(marked) {
                let (row, instance) = (first + lane, &mut self.instances[first + lane]);
                if due >> lane & 1 == 1 || instance.must_catch_up(fixed_step) {
                    let joined = self.catch_ups.steps_to_join(row, instance);
                    (substeps[lane], catch_up[lane]) =
                        instance.begin_substep(self.clocks.get(row), fixed_step, joined);
                }
            }
            let lengths = self.clocks.blocks[number].advance(fixed_step, &catch_up);
            self.write_clocks(number, lengths);
            for lane in lanes(marked & self.clocks.blocks[number].stepping) {
                let seconds = lengths[lane];
                self.step_marked(first + lane, Substep { seconds, ..substeps[lane] }, shared);
            }
        }
    }

    /// Writes a block's clocks into the columns that programs read, and counts its substep.
    #[inline(always)]
    fn write_clocks(&mut self, number: usize, lengths: [f32; LANES]) {
        let (block, rows) = (&mut self.clocks.blocks[number], &mut self.rows);
        let steps = lengths.map(f32::to_bits);
        *rows.vector_mut(column::STEP, number) = steps;
        let mut write = |column: usize, words: [u32; LANES]| {
            let old = rows.vector_mut(column, number);
            *old = from_fn(|lane| if steps[lane] != 0 { words[lane] } else { old[lane] });
        };
        write(column::STEP_INDEX, block.steps);
        // Zero marks the first substep, so the count must not wrap to it.
        block.steps = from_fn(|n| {
            if steps[n] != 0 { block.steps[n].wrapping_add(1).max(1) } else { block.steps[n] }
        });
        let clocks = [
            (column::AGE, column::AGE_BASE, &block.age),
            (column::CLOCK, column::CLOCK_BASE, &block.clock),
        ];
        for (column, base_input, seconds) in clocks {
            let Some(base_column) = self.plan.definition.optional(base_input) else { continue };
            let base = |seconds: f64| ((seconds / BASE_PERIOD) as u64 as f64 * BASE_PERIOD) as f32;
            let bases = if seconds.iter().all(|&it| it < BASE_PERIOD) {
                [0.0; LANES]
            } else {
                seconds.map(base)
            };
            write(base_column, bases.map(f32::to_bits));
            write(column, from_fn(|n| ((seconds[n] - f64::from(bases[n])) as f32).to_bits()));
        }
    }

    /// The rest of a marked instance's entry into a substep. It loses its mark if the next needs none.
    fn step_marked(&mut self, row: usize, substep: Substep, shared: &SharedInputs) {
        let (instance, lane) = (&mut self.instances[row], row % LANES);
        let (block, steps) =
            (&mut self.clocks.blocks[row / LANES], self.rows.get(column::STEP_INDEX, row));
        block.steps[lane] = steps.wrapping_add(substep.joined).max(1);
        if instance.status == Status::Pending {
            instance.status = Status::Active;
            assign(&mut block.active, lane, true);
        }
        let (is_new, resumes) = (steps == 0, instance.resumes);
        if (resumes || instance.teleports)
            && let Some(jumps) = self.plan.definition.optional(column::JUMPS)
        {
            self.rows.set(jumps, row, self.rows.get(jumps, row).wrapping_add(1));
        }
        if let Some(ordinary) = self.plan.definition.optional(column::ORDINARY_STEP) {
            let seconds =
                if substep.joined > 1 { substep.seconds / substep.joined as f32 } else { 0.0 };
            self.rows.set(ordinary, row, seconds.to_bits());
        }
        if is_new || instance.changing_steps > 0 {
            self.blend_to_targets(row, &substep, is_new);
        }
        if resumes {
            self.settle_tracks(row, &substep, shared);
        }
        let (instance, block) = (&mut self.instances[row], &mut self.clocks.blocks[row / LANES]);
        (instance.teleports, instance.resumes) = (false, false);
        let is_steady =
            instance.changing_steps == 0 && !instance.is_catching_up && block.rate[lane] != 0.0;
        assign(&mut block.marked, lane, !is_steady);
    }

    /// Tells GPU emitters where in its frame each instance's substep lies.
    pub(super) fn place_in_frame(&mut self, begins_frame: bool) {
        let effect = &self.plan.definition;
        let columns = [column::TIME_LEFT, column::BEGINS_FRAME].map(|input| effect.optional(input));
        let [Some(time_left), Some(begins)] = columns else { return };
        for (row, instance) in self.instances.iter().enumerate() {
            let seconds = if instance.is_catching_up {
                -1.0
            } else {
                self.clocks.get(row).time_left(effect.fixed_step)
            };
            self.rows.set(time_left, row, seconds.to_bits());
            self.rows.set(begins, row, begins_frame.into());
        }
    }

    /// Completes the instances that have nothing left to do.
    pub(super) fn end_substep(&mut self) {
        for number in 0..self.clocks.blocks.len() {
            let block = &self.clocks.blocks[number];
            let has_more =
                self.pools.iter().fold(0, |set, pool| set | pool.spawner.has_more(number));
            for row in
                lanes(block.stepping & !(block.active & has_more)).map(|it| number * LANES + it)
            {
                let is_empty = |(index, pool): (usize, &ParticlePool)| {
                    pool.drawn(row) == 0 || self.plan.gpu.targets_gpu(index)
                };
                if self.pools.iter().enumerate().all(is_empty)
                    && self.gpu_states.is_empty_at(row, self.clocks.get(row).age)
                {
                    self.complete(row);
                }
            }
        }
    }

    pub(super) fn complete(&mut self, row: usize) {
        if self.instances[row].complete() {
            self.clocks.set(row, Times { pending_time: 0.0, ..self.clocks.get(row) });
        }
        self.has_finishes = true;
    }

    /// Checks that no instance which needs a mark lacks it.
    #[cfg(any(test, feature = "validate"))]
    pub(super) fn validate_marks(&self) {
        for (row, instance) in self.instances.iter().enumerate() {
            let (block, lane) = (&self.clocks.blocks[row / LANES], row % LANES);
            if block.marked >> lane & 1 == 0 {
                let mut next = *instance;
                assert_eq!(next.begin_frame(1.0), block.rate[lane], "the rate of {instance:?}");
                assert_eq!(
                    block.active >> lane & 1 == 1,
                    instance.status == Status::Active,
                    "{instance:?}"
                );
                let changes = instance.changing_steps > 0 || instance.resumes || instance.teleports;
                let is_new = instance.status == Status::Pending || block.steps[lane] == 0;
                let is_idle = block.rate[lane] == 0.0 && next.resumes == instance.resumes;
                assert!(is_idle || !(changes || is_new), "{instance:?} has no mark");
                assert!(
                    !instance.must_catch_up(self.plan.definition.fixed_step),
                    "{instance:?} has no mark"
                );
            }
        }
    }
}
