//! What the host can do to an instance. A command for an instance in flight waits until it lands.

use super::InstanceId;
use super::batch::Batch;
use super::instance::{Instance, Pose, Status};
use crate::effect::Cull;
use crate::effect::definition::column;
use std::ops::Range;

#[derive(Debug)]
pub(super) enum Command {
    Occupy {
        id: InstanceId,
        pose: Pose,
        seed: u32,
    },
    Vacate,
    /// It carries the number of the host's call.
    Life(Call, u32),
    Pause(bool),
    Move {
        pose: Pose,
        jumps: bool,
    },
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
    /// Its values are among the words that its shelf has set aside.
    Write(Cells, Range<usize>),
}

/// Where in an array some values go.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cells {
    pub(super) table: usize,
    pub(super) word: usize,
    pub(super) first: usize,
    /// Whether the column ends with them.
    pub(super) is_whole: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Call {
    Activate,
    Retrigger,
    Restart,
    Deactivate,
    Clear,
    Kill,
    Seek(f32),
}

impl Batch {
    pub(super) fn apply(&mut self, row: usize, command: Command, set_aside: &[u32]) {
        self.reach_row(row);
        let instance = &mut self.instances[row];
        match command {
            Command::Occupy { id, pose, seed } => self.occupy(row, id, pose, seed),
            Command::Vacate => {
                *instance = Instance::vacant();
                self.clear(row);
            }
            Command::Life(call, number) => self.obey(row, call, number),
            Command::Pause(paused) => instance.paused = paused,
            Command::Move { pose, jumps } => {
                if pose != instance.pose {
                    instance.pose = pose;
                    instance.stir();
                }
                instance.jumps |= jumps;
            }
            Command::Parameter { index, words } => {
                self.rows.set_all(self.plan.definition.parameters[index].wanted(), row, &words);
                instance.stir();
            }
            Command::TimeScale(scale) => instance.time_scale = scale,
            Command::Priority(priority) => instance.priority = priority,
            Command::Enable { emitter, enabled } => {
                self.pools[emitter].spawner.states[row].enabled = enabled;
            }
            Command::Write(to, values) => self.write(row, to, set_aside[values].iter().copied()),
        }
    }

    pub(super) fn write(
        &mut self,
        row: usize,
        to: Cells,
        values: impl ExactSizeIterator<Item = u32>,
    ) {
        self.tables[to.table][row].write(to.word, to.first, values, to.is_whole);
    }

    /// Gives a vacant row to a new instance, with nothing of the last one's.
    pub(super) fn occupy(&mut self, row: usize, id: InstanceId, pose: Pose, seed: u32) {
        let effect = &self.plan.definition;
        self.instances[row] = Instance { id, pose, anchor: pose.translation, ..Instance::vacant() };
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
            pool.spawner.states[row].enabled = emitter.enabled;
            pool.spawner.restart(row);
        }
        for table in self.tables.iter_mut().filter_map(|tables| tables.get_mut(row)) {
            table.clear();
        }
    }

    fn clear(&mut self, row: usize) {
        self.pools.iter_mut().for_each(|pool| pool.clear(row));
        self.accounts.clear(row);
    }

    fn restart(&mut self, row: usize) {
        self.clear(row);
        self.pools.iter_mut().for_each(|pool| pool.spawner.restart(row));
        self.instances[row].restart(self.plan.definition.warm_up);
    }

    /// The host's word overrides its budget's, until the budget next looks.
    fn obey(&mut self, row: usize, call: Call, number: u32) {
        let instance = &mut self.instances[row];
        if instance.culled.take().is_some() && instance.status == Status::Complete {
            // It was only waiting to come back, so it is still to finish.
            instance.status = Status::Cleared;
        }
        if matches!(call, Call::Activate | Call::Retrigger | Call::Restart) {
            instance.started = number;
        }
        self.change(row, call);
    }

    pub(super) fn change(&mut self, row: usize, call: Call) {
        let instance = &mut self.instances[row];
        let is_over = matches!(instance.status, Status::Cleared | Status::Complete);
        match call {
            Call::Activate | Call::Retrigger if !is_over => {
                if instance.status == Status::Inactive {
                    instance.status =
                        if instance.ticks == 0 { Status::Pending } else { Status::Active };
                }
                if call == Call::Retrigger {
                    instance.clock = 0.0;
                }
            }
            Call::Activate | Call::Retrigger | Call::Restart => self.restart(row),
            Call::Deactivate if !is_over => instance.status = Status::Inactive,
            Call::Clear if !is_over => {
                instance.status = Status::Cleared;
                self.clear(row);
            }
            Call::Deactivate | Call::Clear => {}
            Call::Kill => {
                instance.complete();
                self.has_finishes = true;
                self.clear(row);
            }
            Call::Seek(age) => {
                if is_over || age < instance.age as f32 {
                    self.restart(row);
                }
                let instance = &mut self.instances[row];
                instance.catch_up = (f64::from(age) - instance.age).max(0.0);
                (instance.owed, instance.is_seeking) = (0.0, true);
            }
        }
    }

    /// Does what a budget does to an instance that it does not keep.
    pub(super) fn cull(&mut self, row: usize, cull: Cull, resume: bool) {
        self.instances[row].culled = (resume || cull == Cull::Pause).then_some(cull);
        match cull {
            Cull::Deactivate => self.change(row, Call::Deactivate),
            Cull::Kill => self.change(row, Call::Kill),
            Cull::Pause => {}
        }
    }
}
