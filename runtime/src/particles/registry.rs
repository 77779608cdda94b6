//! Adds, reloads and removes effects, and finds their instances a place in a batch.

use super::batch::Batch;
use super::plan::Plan;
use super::shelf::Shelf;
use super::{EffectError, EffectId, Effects, InstanceId, Ticking};
use crate::effect::{Budget, Effect};
use crate::id::Generation;
use crate::tick::TickGroup;
use std::path::Path;
use std::sync::Arc;

pub(super) struct Entry {
    pub(super) plan: Arc<Plan>,
    /// The host's, in place of the file's.
    pub(super) budget: Option<Budget>,
    /// Whether a budget may have culled instances that must come back now that it is lifted.
    pub(super) was_limited: bool,
    /// For each tick group, the shelves with a free row.
    open: [Vec<usize>; TickGroup::ALL.len()],
    /// The empty shelves that solo instances have left.
    vacant: Vec<usize>,
}

/// Where an instance is, and where it is meant to be from the next frame on.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub(super) generation: Generation,
    pub(super) shelf: u32,
    pub(super) row: u32,
    /// The group that the host set. A tick that the instance follows may call for a later one.
    pub(super) requested: TickGroup,
    pub(super) group: TickGroup,
    pub(super) ticking: Ticking,
    pub(super) auto_release: bool,
}

impl Effects {
    /// Makes an effect available for spawning. Its channels must agree with those declared so far.
    pub fn add(&mut self, effect: &Effect) -> Result<EffectId, EffectError> {
        let plan = self.plan(effect)?;
        let index = self.free_entries.pop().unwrap_or_else(|| {
            self.entries.push((Generation::default(), None));
            self.entries.len() - 1
        });
        let (generation, entry) = &mut self.entries[index];
        *entry = Some(Entry {
            plan,
            budget: None,
            was_limited: false,
            open: Default::default(),
            vacant: Vec::new(),
        });
        Ok(EffectId(generation.occupy(index as u32)))
    }

    /// Loads an effect file and [adds](Self::add) it.
    pub fn load(&mut self, path: impl AsRef<Path>) -> Result<EffectId, EffectError> {
        self.add(&Effect::load(path)?)
    }

    /// Replaces an effect under its live instances. Emitters, attributes, parameters and arrays
    /// keep their state where name and type are unchanged. If any instance is in flight, this
    /// happens at the start of the next frame.
    pub fn reload(&mut self, id: EffectId, effect: &Effect) -> Result<(), EffectError> {
        self.entry(id)?;
        let plan = self.plan(effect)?;
        self.reloads.retain(|(other, _)| *other != id);
        self.reloads.push((id, plan));
        self.apply_reloads();
        Ok(())
    }

    /// Loads an effect file and [reloads](Self::reload) from it. A broken file changes nothing.
    pub fn reload_file(&mut self, id: EffectId, path: impl AsRef<Path>) -> Result<(), EffectError> {
        self.reload(id, &Effect::load(path)?)
    }

    /// Releases an effect's instances and frees its memory. It is refused while any is in flight.
    pub fn remove(&mut self, id: EffectId) -> Result<(), EffectError> {
        self.entry(id)?;
        if self.is_in_flight(id) {
            return Err(EffectError::InFlight);
        }
        let instances: Vec<_> =
            self.instances().filter(|&other| self.effect_of(other) == Some(id)).collect();
        instances.into_iter().try_for_each(|instance| self.release(instance))?;
        for (index, shelf) in self.shelves.iter_mut().enumerate().filter(|(_, s)| s.effect == id) {
            shelf.abandon();
            self.free_shelves.push(index);
        }
        self.unlisted.retain(|index| !self.free_shelves.contains(index));
        self.reloads.retain(|(other, _)| *other != id);
        let (generation, entry) = &mut self.entries[id.0.slot()];
        *entry = None;
        self.free_entries.extend(generation.vacate().then_some(id.0.slot()));
        Ok(())
    }

    fn plan(&mut self, effect: &Effect) -> Result<Arc<Plan>, EffectError> {
        let plan = Plan::new(effect, self.channels.bind(&effect.definition)?, self.gpu.clone());
        self.scratches.admit(&plan);
        Ok(Arc::new(plan))
    }

    fn is_in_flight(&self, id: EffectId) -> bool {
        self.shelves.iter().any(|shelf| shelf.effect == id && shelf.batch.is_none())
    }

    pub(super) fn apply_reloads(&mut self) {
        for (id, plan) in std::mem::take(&mut self.reloads) {
            if self.is_in_flight(id) {
                self.reloads.push((id, plan));
                continue;
            }
            for shelf in self.shelves.iter_mut().filter(|shelf| shelf.effect == id) {
                let Some(batch) = &mut shelf.batch else { continue };
                let old = std::mem::replace(&mut **batch, Batch::new(plan.clone()));
                for (row, instance) in old.instances.iter().enumerate() {
                    batch.reach_row(row);
                    if !instance.is_vacant() {
                        batch.adopt(row, &old, row);
                        shelf.summaries[row] = batch.summarize(row);
                    }
                }
            }
            if let Ok(entry) = self.entry_mut(id) {
                entry.plan = plan;
            }
        }
    }

    pub(super) fn entry(&self, id: EffectId) -> Result<&Entry, EffectError> {
        let found = self.entries.get(id.0.slot()).filter(|(generation, _)| generation.admits(id.0));
        found.and_then(|(_, entry)| entry.as_ref()).ok_or(EffectError::StaleEffect)
    }

    pub(super) fn entry_mut(&mut self, id: EffectId) -> Result<&mut Entry, EffectError> {
        self.entry(id)?;
        self.entries[id.0.slot()].1.as_mut().ok_or(EffectError::StaleEffect)
    }

    #[inline]
    pub(super) fn slot(&self, id: InstanceId) -> Result<Slot, EffectError> {
        match self.slots.get(id.0.slot()) {
            Some(slot) if slot.generation.admits(id.0) => Ok(*slot),
            _ => Err(EffectError::StaleInstance),
        }
    }

    /// Finds a shelf and a row for an instance.
    pub(super) fn claim(
        &mut self,
        effect: EffectId,
        group: TickGroup,
        ticking: Ticking,
    ) -> Result<(usize, usize), EffectError> {
        let entry = self.entry_mut(effect)?;
        let found = match ticking {
            Ticking::Batched => entry.open[group as usize].pop(),
            _ => entry.vacant.pop(),
        };
        let index = match found {
            Some(index) => index,
            None => {
                let shelf = Shelf::new(effect, entry.plan.clone(), group, ticking);
                let index = self.free_shelves.pop().unwrap_or(self.shelves.len());
                match self.shelves.get_mut(index) {
                    Some(abandoned) => *abandoned = shelf,
                    None => self.shelves.push(shelf),
                }
                index
            }
        };
        let shelf = &mut self.shelves[index];
        (shelf.group, shelf.ticking) = (group, ticking);
        let row = shelf.claim_row();
        shelf.is_listed = ticking == Ticking::Batched && shelf.occupied() < self.batch_size;
        if shelf.is_listed {
            self.entry_mut(effect)?.open[group as usize].push(index);
        }
        self.populations[group as usize] += 1;
        Ok((index, row))
    }

    /// Gives a row back.
    pub(super) fn unclaim(&mut self, index: usize, row: usize) -> Result<(), EffectError> {
        let shelf = &mut self.shelves[index];
        shelf.free_row(row);
        self.populations[shelf.group as usize] -= 1;
        if !shelf.is_listed && shelf.occupied() < self.batch_size {
            self.list(index)?;
        }
        Ok(())
    }

    /// Offers a shelf's free rows. A solo shelf in flight is not offered: its next owner could be
    /// meant for another group, or for the host to advance at once.
    pub(super) fn list(&mut self, index: usize) -> Result<(), EffectError> {
        let shelf = &mut self.shelves[index];
        let Shelf { effect, group, ticking, .. } = *shelf;
        if ticking != Ticking::Batched && shelf.batch.is_none() {
            self.unlisted.push(index);
            return Ok(());
        }
        shelf.is_listed = true;
        let entry = self.entry_mut(effect)?;
        let list = if ticking == Ticking::Batched {
            &mut entry.open[group as usize]
        } else {
            &mut entry.vacant
        };
        list.push(index);
        Ok(())
    }

    /// Moves an instance to the group and the kind of batch that it is meant to be in.
    pub(super) fn migrate(&mut self, id: InstanceId) -> Result<(), EffectError> {
        let slot = self.slot(id)?;
        let (from, old_row) = (slot.shelf as usize, slot.row as usize);
        let Shelf { effect, group, ticking, ref batch, .. } = self.shelves[from];
        if (group, ticking) == (slot.group, slot.ticking) {
            return Ok(());
        }
        // Within a frame it may have ticked already, or be about to.
        if batch.is_none() || (ticking != Ticking::Manual && self.is_in_frame) {
            return Err(EffectError::InFlight);
        }
        let (to, row) = self.claim(effect, slot.group, slot.ticking)?;
        if let Ok([old, new]) = self.shelves.get_disjoint_mut([from, to])
            && let (Some(source), Some(batch)) = (&old.batch, &mut new.batch)
        {
            batch.adopt(row, source, old_row);
            new.summaries[row] = old.summaries[old_row];
        }
        self.slots[id.0.slot()] = Slot { shelf: to as u32, row: row as u32, ..slot };
        self.unclaim(from, old_row)
    }
}
