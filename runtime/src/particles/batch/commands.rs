//! What the host and the budgets can do to an instance in an idle batch.

use super::Batch;
use crate::effect::Cull;
use crate::effect::definition::column;
use crate::effect::prediction::Clock;
use crate::particles::data::{Instance, InstanceId, Pose, Status, Table, Times};
use crate::tick::FixedSteps;
use glam::Vec3;
use std::ops::Range;

/// A change to one instance. Its arguments have been checked, so it can be queued and cannot fail.
#[derive(Debug)]
pub(crate) enum Command {
    /// Puts a new instance into a vacant row.
    Occupy {
        id: InstanceId,
        pose: Pose,
        seed: u32,
    },
    Vacate,
    /// A life-cycle call, and its number among all such calls.
    Life(LifeCall, u32),
    Pause(bool),
    Move {
        pose: Pose,
        teleports: bool,
        /// The fixed steps that the move covers, unless it covers the frame.
        steps: Option<FixedSteps>,
    },
    /// The same for a write to the positions in an array.
    MoveRows {
        table: usize,
        steps: Option<FixedSteps>,
    },
    Velocity(Option<Vec3>),
    Parameter {
        index: usize,
        words: [u32; 6],
    },
    TimeScale(f32),
    Priority(f32),
    Enable {
        emitter: usize,
        enabled: bool,
    },
    /// A write to an array. The range says where its values are among the queued words.
    Write(ArrayTarget, Range<usize>),
}

/// Where in an array some values go.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ArrayTarget {
    pub(crate) table: usize,
    /// The column, counted in words.
    pub(crate) word: usize,
    /// The first row.
    pub(crate) first: usize,
    /// Whether the column ends with these values.
    pub(crate) is_whole: bool,
}

/// A call that changes an instance's status, named after the method of `Effects` that makes it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum LifeCall {
    Activate,
    Retrigger,
    Restart,
    Deactivate,
    Clear,
    Kill,
    Seek(f32),
}

impl Batch {
    pub(crate) fn apply(&mut self, row: usize, command: Command, queued_words: &[u32]) {
        self.ensure_row(row);
        self.clocks.mark(row);
        let instance = &mut self.instances[row];
        match command {
            Command::Occupy { id, pose, seed } => self.occupy(row, id, pose, seed),
            Command::Vacate => {
                *instance = Instance::vacant();
                self.forget_moves(row);
                self.waiting_bursts.retain(|waiting| waiting.row != row);
                self.clocks.set(row, Times::default());
                self.clear(row);
            }
            Command::Life(call, number) => self.apply_host_call(row, call, number),
            Command::Pause(paused) => instance.paused = paused,
            Command::Move { pose, teleports, steps } => {
                let travel = (pose.translation - instance.pose.translation).as_vec3();
                let pose = if self.plan.definition.mirrors { pose } else { pose.unmirrored() };
                let rescales = pose.scale != instance.pose.scale;
                if pose != instance.pose {
                    instance.pose = pose;
                    instance.mark_changed();
                    self.has_moves = true;
                }
                instance.teleports |= teleports;
                if instance.teleports {
                    self.forget_move(row)
                } else {
                    self.note_move(row, travel, steps)
                }
                if rescales {
                    self.outdate_records();
                }
            }
            Command::MoveRows { table, steps } => self.note_moved_rows(row, table, steps),
            Command::Velocity(velocity) => self.paces_mut(row).stated = velocity,
            Command::Parameter { index, words } => {
                self.rows.set_all(self.plan.definition.parameters[index].wanted(), row, &words);
                instance.mark_changed();
            }
            Command::TimeScale(scale) => instance.time_scale = scale,
            Command::Priority(priority) => instance.priority = priority,
            Command::Enable { emitter, enabled } => {
                self.pools[emitter].spawner.enable(row, enabled);
            }
            Command::Write(to, values) => self.write(row, to, queued_words[values].iter().copied()),
        }
    }

    pub(crate) fn write(
        &mut self,
        row: usize,
        to: ArrayTarget,
        values: impl ExactSizeIterator<Item = u32>,
    ) {
        self.instances[row].mark_changed();
        self.clocks.mark(row);
        self.tables[to.table][row].write(to.word, to.first, values, to.is_whole);
    }

    /// Gives a vacant row to a new instance. Nothing of the row's last instance is left.
    pub(super) fn occupy(&mut self, row: usize, id: InstanceId, pose: Pose, seed: u32) {
        debug_assert!(self.instances[row].is_vacant(), "row {row} is given away twice");
        let effect = &self.plan.definition;
        let pose = if effect.mirrors { pose } else { pose.unmirrored() };
        self.instances[row] =
            Instance { id, pose, local_origin: pose.translation, ..Instance::vacant() };
        (0..effect.columns).for_each(|column| self.rows.set(column, row, 0));
        self.rows.set(column::ROW, row, row as u32);
        self.rows.set(column::SEED, row, seed);
        for parameter in &effect.parameters {
            for copy in [parameter.wanted(), parameter.before(), parameter.now()] {
                self.rows.set_all(copy, row, &parameter.default.words());
            }
        }
        for attribute in &effect.system_attributes {
            for (word, bits) in attribute.words.iter().zip(attribute.default) {
                word.column().into_iter().for_each(|column| self.rows.set(column, row, bits));
            }
        }
        for (pool, emitter) in self.pools.iter_mut().zip(&effect.emitters) {
            pool.spawner.enable(row, emitter.enabled);
            pool.spawner.restart(row);
        }
        for table in self.tables.iter_mut().filter_map(|tables| tables.get_mut(row)) {
            table.clear();
        }
    }

    fn clear(&mut self, row: usize) {
        if self.pools.iter().any(|pool| pool.drawn(row) > 0) {
            self.outdate_records();
        }
        self.pools.iter_mut().for_each(|pool| pool.clear(row));
        self.gpu_states.clear(row);
    }

    fn restart(&mut self, row: usize) {
        self.clear(row);
        self.pools.iter_mut().for_each(|pool| pool.spawner.restart(row));
        self.instances[row].restart(self.plan.definition.warm_up);
        self.clocks.set(row, Times::default());
    }

    /// A call of the host's undoes a cull, until the budget next ranks the instance.
    fn apply_host_call(&mut self, row: usize, call: LifeCall, number: u32) {
        let instance = &mut self.instances[row];
        if instance.culled.take().is_some() && instance.status == Status::Complete {
            // Its budget completed it without reporting a finish, so that is still to come.
            instance.status = Status::Cleared;
        }
        if matches!(call, LifeCall::Activate | LifeCall::Retrigger | LifeCall::Restart) {
            instance.started = number;
        }
        self.apply_call(row, call);
    }

    fn apply_call(&mut self, row: usize, call: LifeCall) {
        let (instance, times) = (&mut self.instances[row], self.clocks.get(row));
        let is_over = matches!(instance.status, Status::Cleared | Status::Complete);
        match call {
            LifeCall::Activate | LifeCall::Retrigger if !is_over => {
                if instance.status == Status::Inactive {
                    instance.status =
                        if times.steps == 0 { Status::Pending } else { Status::Active };
                }
                if call == LifeCall::Retrigger {
                    self.clocks.set(row, Times { clock: 0.0, ..times });
                }
            }
            LifeCall::Activate | LifeCall::Retrigger | LifeCall::Restart => self.restart(row),
            LifeCall::Deactivate if !is_over => instance.status = Status::Inactive,
            LifeCall::Clear if !is_over => {
                instance.status = Status::Cleared;
                self.clear(row);
            }
            LifeCall::Deactivate | LifeCall::Clear => {}
            LifeCall::Kill => {
                self.complete(row);
                self.clear(row);
            }
            LifeCall::Seek(age) => {
                if is_over || age < times.age as f32 {
                    self.restart(row);
                }
                let (instance, times) = (&mut self.instances[row], self.clocks.get(row));
                (instance.catch_up, instance.is_seeking) =
                    ((f64::from(age) - times.age).max(0.0), true);
                self.clocks.set(row, Times { pending_time: 0.0, ..times });
                self.outdate_records();
            }
        }
    }

    /// Does what a budget does to an instance that it does not keep.
    pub(crate) fn cull(&mut self, row: usize, cull: Cull, resume: bool) {
        self.clocks.mark(row);
        self.instances[row].culled = (resume || cull == Cull::Pause).then_some(cull);
        match cull {
            Cull::Deactivate => self.apply_call(row, LifeCall::Deactivate),
            Cull::Kill => self.apply_call(row, LifeCall::Kill),
            Cull::Pause => {}
        }
    }

    /// Brings back a culled instance that its budget has room for.
    pub(crate) fn resume(&mut self, row: usize) {
        self.clocks.mark(row);
        if self.instances[row].culled.take().is_some_and(|cull| cull != Cull::Pause) {
            self.apply_call(row, LifeCall::Activate);
        }
    }

    /// Notes that the game has been paused for every instance.
    pub(crate) fn note_pause(&mut self) {
        for (row, instance) in self.instances.iter_mut().enumerate() {
            instance.resumes = true;
            self.clocks.mark(row);
        }
    }

    /// Exchanges an instance's array of FX with `slots`, and its FX clock with `clock`. Returns the
    /// old clock, or `None` if the effect has no such array.
    pub(crate) fn swap_fx_slots(
        &mut self,
        row: usize,
        slots: &mut Table,
        clock: Clock<f32>,
    ) -> Option<Clock<f32>> {
        let (table, first) = (self.plan.definition.slots()?, self.plan.definition.fx_clock()?);
        std::mem::swap(&mut self.tables[table][row], slots);
        let [elapsed, age, period] = [0, 1, 2].map(|n| self.rows.float(first + n, row));
        let words = [clock.elapsed, clock.age, clock.period].map(f32::to_bits);
        self.rows.set_all(first..first + words.len(), row, &words);
        Some(Clock { elapsed, age, period })
    }
}
