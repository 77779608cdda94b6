//! The ticks' records and the prerequisites between them, which every other part works on.
//!
//! The graph has no cycle, and no tick waits for one in a later level collection.

use super::edges::Edges;
use super::edges::Toward::{Dependents, Prerequisites};
use super::record::{Cold, Flags, Hot, Key, Phase, Timing};
use crate::slots::{BySlot, Slots, push_lean};
use crate::tick::queues::Entry;
use crate::tick::types::{TickError, TickGroup, TickId};

#[derive(Default)]
pub(in crate::tick) struct Graph {
    pub(super) hot: Slots<Hot>,
    pub(super) timing: BySlot<Timing>,
    pub(super) cold: BySlot<Cold>,
    pub(super) edges: Edges,
    /// Whether any tick has ever been given a prerequisite younger than itself. Until then there
    /// are no followers, and an older prerequisite cannot close a cycle.
    pub(super) has_backward_edges: bool,
    next_serial: u64,
}

impl Graph {
    /// How many ticks there are.
    pub(in crate::tick) fn len(&self) -> usize {
        self.hot.len()
    }

    #[inline]
    pub(in crate::tick) fn slot(&self, id: TickId) -> Result<u32, TickError> {
        if self.hot.contains(id.0) { Ok(id.0.index) } else { Err(TickError::StaleTick(id)) }
    }

    pub(super) fn id(&self, slot: u32) -> TickId {
        TickId(self.hot.as_slice()[slot as usize].id(slot))
    }

    /// The slots of all ticks.
    pub(super) fn slots(&self) -> impl Iterator<Item = u32> {
        self.hot.ids().map(|id| id.index)
    }

    /// A tick's entry under the key that it was last indexed with.
    #[inline]
    pub(super) fn entry(&self, slot: u32) -> Entry {
        Entry { key: self.timing[slot].key, slot }
    }

    /// The key that a tick's present group and priority call for.
    pub(super) fn wanted_key(&self, slot: u32) -> u64 {
        let special = Flags::INTERVAL | Flags::SUB_FRAME | Flags::CONCURRENT;
        let cold = &self.cold[slot];
        let key = cold.phase().key(cold.high_priority, self.serial(slot));
        key | u64::from(self.hot[slot].flags.intersects(special))
    }

    /// A tick's place in the order of registration.
    pub(in crate::tick) fn serial(&self, slot: u32) -> u64 {
        Key(self.timing[slot].key).serial()
    }

    pub(in crate::tick) fn name(&self, id: TickId) -> Option<&str> {
        Some(&self.cold[self.slot(id).ok()?].name)
    }

    pub(in crate::tick) fn is_enabled(&self, slot: u32) -> bool {
        self.cold[slot].enabled
    }

    pub(in crate::tick) fn set_dilation(&mut self, slot: u32, factor: f32) {
        self.hot[slot].dilation = factor;
    }

    #[inline(always)]
    pub(in crate::tick) fn has_script(&self, id: TickId) -> bool {
        self.hot.get(id.0).is_some_and(|tick| tick.is(Flags::SCRIPT))
    }

    #[inline(always)]
    pub(in crate::tick) fn has_sub_frame(&self, id: TickId) -> bool {
        self.hot.get(id.0).is_some_and(|tick| tick.is(Flags::SUB_FRAME))
    }

    pub(in crate::tick) fn prerequisites(&self, id: TickId) -> impl Iterator<Item = TickId> {
        let slots = self.slot(id).into_iter().flat_map(|slot| self.edges.of(slot, Prerequisites));
        slots.map(|slot| self.id(slot))
    }

    /// Gives a new tick its slot and its serial number.
    pub(super) fn insert(&mut self, hot: Hot, timing: Timing, cold: Cold) -> u32 {
        let queued = |last: Option<&Hot>| last.map_or(Flags::empty(), |last| last.flags);
        let slot =
            self.hot.insert_with(|last| Hot { flags: hot.flags | queued(last), ..hot }).index;
        let key = Phase::default().key(false, self.next_serial);
        self.next_serial += 1;
        self.timing.set(slot, Timing { key, ..timing });
        self.cold.set(slot, cold);
        self.edges.add_slot(slot);
        slot
    }

    /// Removes a tick and its edges. The slot of one in flight is freed when its job ends.
    pub(super) fn remove(&mut self, slot: u32) {
        self.edges.unlink_all(slot);
        self.cold[slot].name = "".into();
        self.hot[slot].flags &= Flags::QUEUED | Flags::IN_FLIGHT;
        self.hot.expire(slot);
        if !self.is_in_flight(slot) {
            self.hot.recycle(slot);
        }
    }

    /// Adds an edge, unless that would break an invariant. Returns false if it was there already.
    pub(super) fn link(&mut self, prerequisite: u32, dependent: u32) -> Result<bool, TickError> {
        if self.edges.find(prerequisite, dependent).is_some() {
            return Ok(false);
        }
        let Cold { collection, name, .. } = &self.cold[dependent];
        self.check_collections(prerequisite, *collection, name)?;
        if self.has_backward_edges || self.serial(prerequisite) >= self.serial(dependent) {
            if let Some(path) = self.edges.path(dependent, prerequisite) {
                let names = path.iter().map(|&slot| self.cold[slot].name.to_string());
                return Err(TickError::Cycle { names: names.collect() });
            }
            self.has_backward_edges = true;
        }
        self.edges.link(prerequisite, dependent);
        self.hot[dependent].flags |= Flags::MUST_CHECK;
        Ok(true)
    }

    /// Checks that the tick called `name`, in `collection`, may wait for `prerequisite`.
    pub(super) fn check_collections(
        &self,
        prerequisite: u32,
        collection: u8,
        name: &str,
    ) -> Result<(), TickError> {
        let prerequisite = &self.cold[prerequisite];
        if prerequisite.collection <= collection {
            return Ok(());
        }
        let prerequisite = prerequisite.name.to_string();
        Err(TickError::LaterCollection { tick: name.to_owned(), prerequisite })
    }

    /// Puts `slot` on a queue, unless `flag` says that it is on it already.
    #[inline]
    pub(super) fn enqueue(&mut self, slot: u32, flag: Flags, queue: &mut Vec<u32>) {
        let flags = &mut self.hot[slot].flags;
        if !flags.contains(flag) {
            *flags |= flag;
            push_lean(queue, slot);
        }
    }

    /// Whether a queue holds more memory than it is likely to need again. Loading a level makes a
    /// queue as long as the level, and nothing after that does.
    pub(super) fn is_oversized(&self, queue: &Vec<u32>) -> bool {
        queue.capacity() > (self.hot.slot_count() / 2).max(4096)
    }

    /// Has the dependents of `slot` check their prerequisites before they next run.
    #[inline]
    pub(super) fn make_dependents_check(&mut self, slot: u32) {
        for dependent in self.edges.of(slot, Dependents) {
            self.hot[dependent].flags |= Flags::MUST_CHECK;
        }
    }
}

/// Concurrent ticks.
impl Graph {
    pub(in crate::tick) fn is_in_flight(&self, slot: u32) -> bool {
        self.hot[slot].is(Flags::IN_FLIGHT)
    }

    /// Notes that a concurrent tick starts job `number` during `phase`. Returns the group at whose
    /// close the job must be joined.
    pub(in crate::tick) fn start_job(
        &mut self,
        id: TickId,
        number: u32,
        phase: Phase,
    ) -> TickGroup {
        let mut end = phase.group;
        if let Ok(slot) = self.slot(id) {
            let cold = &mut self.cold[slot];
            cold.job = number;
            if cold.collection == phase.collection {
                end = end.max(cold.requested.end_group);
            }
        }
        end.joined_in()
    }

    /// Notes that the tick in `slot` is not in flight any more. Returns true if it was removed in
    /// flight, in which case this frees its slot.
    #[inline(always)]
    pub(in crate::tick) fn end_job(&mut self, slot: u32) -> bool {
        let tick = &mut self.hot.as_mut_slice()[slot as usize];
        let was_removed = tick.value.is(Flags::IN_FLIGHT) && !tick.is_occupied();
        tick.value.flags -= Flags::IN_FLIGHT;
        if was_removed {
            self.hot.recycle(slot);
        }
        was_removed
    }

    /// The numbers of the jobs that the tick in `slot` waits for.
    pub(in crate::tick) fn jobs_before(&self, slot: u32) -> impl Iterator<Item = u32> {
        self.edges
            .of(slot, Prerequisites)
            .filter(|&slot| self.hot[slot].is(Flags::ACTIVE | Flags::IN_FLIGHT))
            .map(|slot| self.cold[slot].job)
    }
}

#[cfg(any(test, feature = "validate"))]
impl Graph {
    pub(in crate::tick) fn ids(&self) -> impl Iterator<Item = TickId> {
        self.hot.ids().map(TickId)
    }

    pub(super) fn validate(&self) {
        let slot_count = self.hot.slot_count();
        self.hot.validate(|tick| tick.is(Flags::IN_FLIGHT));
        assert_eq!([self.timing.len(), self.cold.len()], [slot_count; 2], "records of each kind");
        self.edges.validate(slot_count);
        for (record, slot) in self.hot.as_slice().iter().zip(0..) {
            let tick = &record.value;
            if !record.is_occupied() {
                let kept = Flags::QUEUED | Flags::IN_FLIGHT;
                assert!(kept.contains(tick.flags), "free slot {slot} has {:?}", tick.flags);
                let mut edges =
                    self.edges.of(slot, Prerequisites).chain(self.edges.of(slot, Dependents));
                assert_eq!(edges.next(), None, "free slot {slot} has an edge");
                continue;
            }
            assert!(self.serial(slot) < self.next_serial, "tick {slot} has an unissued serial");
            let has_interval = self.timing[slot].interval > 0;
            assert_eq!(tick.is(Flags::INTERVAL), has_interval, "tick {slot} has an interval");
            for prerequisite in self.edges.of(slot, Prerequisites) {
                let is_later = self.cold[prerequisite].collection > self.cold[slot].collection;
                assert!(!is_later, "tick {slot} waits for a later collection");
                let is_older = self.serial(prerequisite) < self.serial(slot);
                assert!(is_older || self.has_backward_edges, "tick {slot} has a backward edge");
            }
        }
    }

    /// Checks that `queue` holds each slot that has `flag` once, and no other.
    pub(super) fn validate_queue(&self, flag: Flags, queue: &[u32]) {
        let mut queued = queue.to_vec();
        queued.sort_unstable();
        let flagged = (0..self.hot.slot_count() as u32).filter(|&slot| self.hot[slot].is(flag));
        assert!(flagged.eq(queued), "the queue of {flag:?} differs from the slots with that flag");
    }
}
