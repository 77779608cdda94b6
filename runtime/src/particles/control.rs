//! The host's calls on instances. Each is checked at once, and takes effect at once unless its
//! instance is in flight.

use super::command::{Call, Cells, Command};
use super::instance::{Pose, Status};
use super::registry::Slot;
use super::summary::Summary;
use super::tables::check_column;
use super::{EffectError, EffectId, Effects, InstanceDesc, InstanceId, Ticking};
use crate::effect::definition::{Definition, TableKind};
use crate::effect::{Value, ir};
use crate::id::Generation;
use crate::math::{Bounds, Transform};
use crate::tick::TickGroup;

type Outcome = Result<(), EffectError>;

/// A seek is simulated step by step, so its length is limited.
const LONGEST_SEEK: f32 = 3600.0;
const MOST_SEEK_STEPS: f32 = 216_000.0;

impl Effects {
    /// Makes an instance, in the memory of a released one if there is any.
    pub fn spawn(
        &mut self,
        effect: EffectId,
        desc: InstanceDesc,
    ) -> Result<InstanceId, EffectError> {
        let InstanceDesc { group, ticking, auto_release, .. } = desc;
        let pose = Pose::new(&desc.transform)?;
        let (shelf, row) = self.claim(effect, group, ticking)?;
        let index = self.free_slots.pop().map_or(self.slots.len(), |index| index as usize);
        let mut generation =
            self.slots.get(index).map_or(Generation::default(), |slot| slot.generation);
        let id = InstanceId(generation.occupy(index as u32));
        let slot = Slot {
            generation,
            shelf: shelf as u32,
            row: row as u32,
            requested: group,
            group,
            ticking,
            auto_release,
        };
        match self.slots.get_mut(index) {
            Some(old) => *old = slot,
            None => self.slots.push(slot),
        }
        self.spawned = self.spawned.wrapping_add(1);
        let seed = ir::hash(0x6c8e_9cf5, desc.seed.unwrap_or(self.spawned));
        let status = if desc.active { Status::Pending } else { Status::Complete };
        self.shelves[shelf].summaries[row] = Summary::idle(status);
        self.send(id, Command::Occupy { id, pose, seed })?;
        if desc.active {
            self.activate(id)?;
        }
        Ok(id)
    }

    /// Destroys an instance and its particles. Its id is stale at once, and it does not finish.
    pub fn release(&mut self, id: InstanceId) -> Outcome {
        let slot = self.slot(id)?;
        self.occlusion.remove(&id);
        self.links.attachments.remove(&id);
        if self.slots[id.0.slot()].generation.vacate() {
            self.free_slots.push(id.0.index);
        }
        self.unclaim(slot.shelf as usize, slot.row as usize)
    }

    /// Lets an inactive instance spawn again, or starts a cleared or complete one afresh.
    pub fn activate(&mut self, id: InstanceId) -> Outcome {
        self.call(id, Call::Activate)
    }

    /// Activates an instance and turns its emitters' clocks back to zero. Its particles live on.
    pub fn retrigger(&mut self, id: InstanceId) -> Outcome {
        self.call(id, Call::Retrigger)
    }

    /// Removes an instance's particles and starts it afresh, with the same seed.
    pub fn restart(&mut self, id: InstanceId) -> Outcome {
        self.call(id, Call::Restart)
    }

    /// Stops an instance from spawning. It completes when its last particle has died.
    pub fn deactivate(&mut self, id: InstanceId) -> Outcome {
        self.call(id, Call::Deactivate)
    }

    /// Deactivates an instance and removes its particles. It completes at its next step.
    pub fn clear(&mut self, id: InstanceId) -> Outcome {
        self.call(id, Call::Clear)
    }

    /// Removes an instance's particles and completes it at once. The next finalize reports it.
    pub fn kill(&mut self, id: InstanceId) -> Outcome {
        self.call(id, Call::Kill)
    }

    /// Has an instance's next frame take it to `age`, in place of that frame's time. It restarts if
    /// it is older. This works while it is paused, and in a frame of no time. That frame simulates
    /// every step on the way, so `age` is at most an hour, and at most 216,000 fixed steps.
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
        self.call(id, Call::Seek(age))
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

    /// A budget keeps instances of higher priority first. It starts as 0.
    pub fn set_priority(&mut self, id: InstanceId, priority: f32) -> Outcome {
        EffectError::check("priority", priority.into(), crate::effect::Type::Float)?;
        self.send(id, Command::Priority(priority))
    }

    /// Moves an instance over its next step, spawning along the way. It takes the transform's
    /// rotation and its largest scale.
    pub fn set_transform(&mut self, id: InstanceId, transform: Transform) -> Outcome {
        self.send(id, Command::Move { pose: Pose::new(&transform)?, jumps: false })
    }

    /// Moves an instance at once, with nothing spawned on the way and no velocity to inherit.
    pub fn teleport(&mut self, id: InstanceId, transform: Transform) -> Outcome {
        self.send(id, Command::Move { pose: Pose::new(&transform)?, jumps: true })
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
        self.send(id, Command::Parameter { index, words: value.words() })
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
        let (Slot { shelf, row, .. }, tables) = (self.slot(id)?, &self.definition(id)?.tables);
        let arrays = tables.iter().take_while(|table| table.kind == TableKind::Array);
        let table = EffectError::find("array", array, arrays.map(|table| &*table.name))?;
        if tables[table].is_fx {
            return Err(EffectError::OutOfRange("only the FX processor writes an array of `Fx`"));
        }
        let (is_whole, first) = (first.is_none(), first.unwrap_or(0));
        let values = values.iter().map(|&value| value.into());
        let words = check_column(&tables[table].columns, column, first, values.clone())?.words();
        let shelf = &mut self.shelves[shelf as usize];
        for (part, word) in words.enumerate() {
            let to = Cells { table, word, first, is_whole };
            shelf.write(row as usize, to, values.clone().map(|value| value.words()[part]));
        }
        Ok(())
    }

    /// Moves an instance to another tick group, from the next frame on.
    pub fn set_group(&mut self, id: InstanceId, group: TickGroup) -> Outcome {
        self.reassign(id, Slot { requested: group, group, ..self.slot(id)? });
        Ok(())
    }

    /// Changes how an instance ticks, from the next frame on. Its results do not change.
    pub fn set_ticking(&mut self, id: InstanceId, ticking: Ticking) -> Outcome {
        self.reassign(id, Slot { ticking, ..self.slot(id)? });
        Ok(())
    }

    pub(super) fn reassign(&mut self, id: InstanceId, slot: Slot) {
        let old = std::mem::replace(&mut self.slots[id.0.slot()], slot);
        if (old.group, old.ticking) != (slot.group, slot.ticking) {
            self.migrants.push(id);
        }
    }

    /// Sets a box in the instance's frame for a renderer to test for occlusion, in place of its bounds.
    pub fn set_occlusion_bounds(&mut self, id: InstanceId, bounds: Option<Bounds>) -> Outcome {
        self.slot(id)?;
        match bounds {
            Some(bounds) if !(bounds.center.is_finite() && bounds.half_extent.is_finite()) => {
                return Err(EffectError::NotFinite("bounds".into()));
            }
            Some(bounds) => self.occlusion.insert(id, bounds),
            None => self.occlusion.remove(&id),
        };
        Ok(())
    }

    fn call(&mut self, id: InstanceId, call: Call) -> Outcome {
        let group = self.shelves[self.slot(id)?.shelf as usize].group;
        self.has_starts[group as usize] |=
            !matches!(call, Call::Deactivate | Call::Clear | Call::Kill);
        self.calls = self.calls.wrapping_add(1);
        self.send(id, Command::Life(call, self.calls))
    }

    #[inline]
    pub(super) fn send(&mut self, id: InstanceId, command: Command) -> Outcome {
        let slot = self.slot(id)?;
        self.shelves[slot.shelf as usize].send(slot.row as usize, command);
        Ok(())
    }

    pub(super) fn definition(&self, id: InstanceId) -> Result<&Definition, EffectError> {
        Ok(&self.entry(self.shelves[self.slot(id)?.shelf as usize].effect)?.plan.definition)
    }

    pub(super) fn emitter_index(&self, id: InstanceId, name: &str) -> Result<usize, EffectError> {
        EffectError::find("emitter", name, self.definition(id)?.emitters.iter().map(|e| &*e.name))
    }
}
