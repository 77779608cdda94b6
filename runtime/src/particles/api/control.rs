//! The host's calls on instances. Each is checked at once, and takes effect at once unless its
//! instance is in flight.

use super::Effects;
use crate::effect::Value;
use crate::effect::definition::TableKind;
use crate::math::{Bounds, Transform};
use crate::particles::batch::{ArrayTarget, Command, LifeCall};
use crate::particles::data::{
    EffectError, EffectId, InstanceDesc, InstanceId, Pose, Ticking, check_column,
};
use crate::tick::TickGroup;
use framewright_jobs::with_default_float_mode;
use glam::Vec3;

type Outcome = Result<(), EffectError>;

/// A seek may have to run the system stage for every step, so its length is limited.
const LONGEST_SEEK: f32 = 3600.0;
const MOST_SEEK_STEPS: f32 = 216_000.0;

impl Effects {
    /// Makes an instance, in the memory of a released one if there is any.
    pub fn spawn(
        &mut self,
        effect: EffectId,
        desc: InstanceDesc,
    ) -> Result<InstanceId, EffectError> {
        let id = self.instances.spawn(&self.registry, &mut self.batches, effect, desc)?;
        if desc.user_data != 0 {
            self.user_data.insert(id, desc.user_data);
        }
        if desc.active {
            self.activate(id)?;
        }
        Ok(id)
    }

    /// Destroys an instance and its particles. Its id is stale at once, and it does not finish.
    pub fn release(&mut self, id: InstanceId) -> Outcome {
        self.instances.release(&mut self.batches, id)?;
        self.occlusion.remove(&id);
        self.draw_overrides.remove(id);
        if !self.user_data.is_empty() {
            self.user_data.remove(&id);
        }
        self.attachments.remove(id);
        self.prerequisites.remove_instance(id);
        Ok(())
    }

    /// Lets an inactive instance spawn again, or starts a cleared or complete one afresh.
    pub fn activate(&mut self, id: InstanceId) -> Outcome {
        self.call(id, LifeCall::Activate)
    }

    /// Activates an instance and turns its emitters' clocks back to zero. Its particles live on.
    pub fn retrigger(&mut self, id: InstanceId) -> Outcome {
        self.call(id, LifeCall::Retrigger)
    }

    /// Removes an instance's particles and starts it afresh, with the same seed.
    pub fn restart(&mut self, id: InstanceId) -> Outcome {
        self.call(id, LifeCall::Restart)
    }

    /// Stops an instance from spawning. It completes when its last particle has died.
    pub fn deactivate(&mut self, id: InstanceId) -> Outcome {
        self.call(id, LifeCall::Deactivate)
    }

    /// Deactivates an instance and removes its particles. It completes at its next step.
    pub fn clear(&mut self, id: InstanceId) -> Outcome {
        self.call(id, LifeCall::Clear)
    }

    /// Removes an instance's particles and completes it at once. The next finalize reports it.
    pub fn kill(&mut self, id: InstanceId) -> Outcome {
        self.call(id, LifeCall::Kill)
    }

    /// Has an instance's next frame take it to `age`, in place of that frame's time. It restarts if
    /// it is older. This works while it is paused, and in a frame of no time. That frame makes
    /// only the particles that can still be seen. `age` is at most an hour, and at most 216,000
    /// fixed steps.
    pub fn seek(&mut self, id: InstanceId, age: f32) -> Outcome {
        if !(0.0..=LONGEST_SEEK).contains(&age) {
            return Err(EffectError::OutOfRange("an age to seek must be from 0 to 3,600 seconds"));
        }
        if self
            .definition(id)?
            .fixed_step
            .is_some_and(|step| (age / step).round() > MOST_SEEK_STEPS)
        {
            return Err(EffectError::OutOfRange(
                "an age to seek must be within 216,000 fixed steps",
            ));
        }
        self.call(id, LifeCall::Seek(age))
    }

    /// Stops or resumes an instance's time. It is still drawn.
    pub fn set_paused(&mut self, id: InstanceId, paused: bool) -> Outcome {
        self.send(id, Command::Pause(paused))
    }

    /// Scales the time that passes for an instance.
    pub fn set_time_scale(&mut self, id: InstanceId, scale: f32) -> Outcome {
        if !(scale >= 0.0 && scale.is_finite()) {
            return Err(EffectError::OutOfRange("a time scale must be finite and not negative"));
        }
        self.send(id, Command::TimeScale(scale))
    }

    /// Gives an instance 64 bits of the host's, such as an entity's id. They start as 0, come back with
    /// its events and completions, and are no part of the state hash.
    pub fn set_user_data(&mut self, id: InstanceId, data: u64) -> Outcome {
        self.instances.get(id)?;
        match data {
            0 => self.user_data.remove(&id),
            _ => self.user_data.insert(id, data),
        };
        Ok(())
    }

    /// A budget keeps instances of higher priority first. It starts as 0.
    pub fn set_priority(&mut self, id: InstanceId, priority: f32) -> Outcome {
        EffectError::check("priority", priority.into(), crate::effect::Type::Float)?;
        self.send(id, Command::Priority(priority))
    }

    /// Moves an instance over its next step, spawning along the way. It takes the transform's
    /// rotation, its mirroring and its largest scale. A move during a pause is a teleport.
    pub fn set_transform(&mut self, id: InstanceId, transform: Transform) -> Outcome {
        let (pose, steps) = (Pose::new(&transform)?, self.fixed_step);
        self.attachments.note_placing(id);
        self.send(id, Command::Move { pose, teleports: false, steps })
    }

    /// Moves an instance at once, with nothing spawned on the way and no velocity to inherit. Its
    /// ribbons break there.
    pub fn teleport(&mut self, id: InstanceId, transform: Transform) -> Outcome {
        let pose = Pose::new(&transform)?;
        self.attachments.note_placing(id);
        self.send(id, Command::Move { pose, teleports: true, steps: None })
    }

    /// States the velocity that an instance's particles inherit, in metres for each second of the
    /// frames' time, until it is stated again. With `None` it is measured from the instance's moves.
    ///
    /// A [`World`](crate::World) measures the moves of its own fixed steps correctly. This is for a
    /// host that moves the instance less often than every frame in some other way.
    pub fn set_velocity(&mut self, id: InstanceId, velocity: Option<Vec3>) -> Outcome {
        EffectError::check(
            "velocity",
            velocity.unwrap_or_default().into(),
            crate::effect::Type::Vec3,
        )?;
        self.send(id, Command::Velocity(velocity))
    }

    /// Changes a parameter over an instance's next step.
    pub fn set_parameter(
        &mut self,
        id: InstanceId,
        name: &str,
        value: impl Into<Value>,
    ) -> Outcome {
        let (value, parameters) = (value.into(), &self.definition(id)?.parameters);
        let index = EffectError::find("parameter", name, parameters.iter().map(|p| &*p.name))?;
        EffectError::check(name, value, parameters[index].default.ty())?;
        self.send(
            id,
            Command::Parameter { index, words: with_default_float_mode(|| value.words()) },
        )
    }

    /// A disabled emitter spawns nothing. Its particles live on.
    pub fn set_emitter_enabled(&mut self, id: InstanceId, emitter: &str, enabled: bool) -> Outcome {
        let emitter = self.emitter_index(id, emitter)?;
        self.send(id, Command::Enable { emitter, enabled })
    }

    /// Replaces a column of one of an instance's arrays. The array is as long as its longest column.
    pub fn set_array<T: Copy + Into<Value>>(
        &mut self,
        id: InstanceId,
        array: &str,
        column: &str,
        values: &[T],
    ) -> Outcome {
        self.write_rows(id, array, column, None, values)
    }

    /// Overwrites a column from row `first` on, and lengthens it if need be.
    pub fn write_array<T: Copy + Into<Value>>(
        &mut self,
        id: InstanceId,
        array: &str,
        column: &str,
        first: usize,
        values: &[T],
    ) -> Outcome {
        self.write_rows(id, array, column, Some(first), values)
    }

    fn write_rows<T: Copy + Into<Value>>(
        &mut self,
        id: InstanceId,
        array: &str,
        column: &str,
        first: Option<usize>,
        values: &[T],
    ) -> Outcome {
        let (slot, tables) = (self.instances.get(id)?, &self.definition(id)?.tables);
        let arrays = tables.iter().take_while(|table| table.kind == TableKind::Array);
        let table = EffectError::find("array", array, arrays.map(|table| &*table.name))?;
        if tables[table].is_fx {
            return Err(EffectError::OutOfRange("only the FX processor writes an array of `Fx`"));
        }
        let (is_whole, first) = (first.is_none(), first.unwrap_or(0));
        let values = values.iter().map(|&value| value.into());
        let words = check_column(&tables[table].columns, column, first, values.clone())?.words();
        let batch = self.batches.wake(slot.batch());
        if column == "position" {
            batch.send(slot.row(), Command::MoveRows { table, steps: self.fixed_step });
        }
        for (part, word) in words.enumerate() {
            let to = ArrayTarget { table, word, first, is_whole };
            let words = values.clone().map(|value| value.words()[part]);
            with_default_float_mode(|| batch.write(slot.row(), to, words));
        }
        Ok(())
    }

    /// Moves an instance to another tick group, from the next frame on.
    pub fn set_group(&mut self, id: InstanceId, group: TickGroup) -> Outcome {
        self.instances.reassign(id, |slot| (slot.requested, slot.group) = (group, group))?;
        self.prerequisites.note_group(id);
        Ok(())
    }

    /// Changes how an instance ticks, from the next frame on. Its results do not change.
    pub fn set_ticking(&mut self, id: InstanceId, ticking: Ticking) -> Outcome {
        self.instances.reassign(id, |slot| slot.ticking = ticking)?;
        self.attachments.wake(id);
        Ok(())
    }

    /// Sets a box in the instance's frame for a renderer to test for occlusion, in place of its bounds.
    pub fn set_occlusion_bounds(&mut self, id: InstanceId, bounds: Option<Bounds>) -> Outcome {
        self.instances.get(id)?;
        match bounds {
            Some(bounds) if !(bounds.center.is_finite() && bounds.half_extent.is_finite()) => {
                return Err(EffectError::NotFinite("bounds".into()));
            }
            Some(bounds) => self.occlusion.insert(id, bounds),
            None => self.occlusion.remove(&id),
        };
        Ok(())
    }

    fn call(&mut self, id: InstanceId, call: LifeCall) -> Outcome {
        let group = self.instances.call(&mut self.batches, id, call)?;
        if !matches!(call, LifeCall::Deactivate | LifeCall::Clear | LifeCall::Kill) {
            self.budgets.note_start(group);
            self.attachments.wake(id);
        }
        Ok(())
    }

    #[inline]
    fn send(&mut self, id: InstanceId, command: Command) -> Outcome {
        self.instances.send(&mut self.batches, id, command)
    }
}
