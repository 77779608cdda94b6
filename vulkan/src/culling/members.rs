//! Lists the primitives that are drawn, and gives each a *rank* in its batch.
//!
//! A batch is drawn in order of rank, and a primitive keeps its rank while others come and go. One
//! with instances has a run of ranks. The list has no gaps, so culling never visits a free slot.

use std::sync::Arc;

use framewright::packet::{FramePacket, InstanceRange, StateRecord};
use framewright_shaders::internal::{Marks, RunAllocator};

use crate::base::device::Device;
use crate::base::error::Error;
use crate::persistent::MirroredStream;

const NONE: u32 = StateRecord::NONE;

#[derive(Clone, Copy, Debug)]
struct Member {
    /// It is `NONE` for a free slot, and for a primitive that the mesh pass does not draw.
    batch: u32,
    /// Its place in the list, or `NONE` if it has instances.
    place: u32,
    /// How many instances it has, or 1 if it is drawn without any.
    items: u32,
    /// How many ranks are set aside for it.
    ranks: u32,
}

const VACANT: Member = Member { batch: NONE, place: NONE, items: 0, ranks: 0 };

#[derive(Debug, Default)]
struct BatchRanks {
    allocator: RunAllocator,
    /// The sum of its members' `items`.
    items: u32,
}

#[derive(Debug)]
pub(super) struct Members {
    /// By slot, dynamic primitives included.
    members: Vec<Member>,
    /// A copy of the packets' ranges of instances.
    pub(super) instance_ranges: Vec<InstanceRange>,
    batches: Vec<BatchRanks>,
    /// The sum of all members' `ranks`, and of the ends of all batches' allocators.
    reserved: u64,
    spanned: u64,
    /// The batches whose members have changed since their draws were last laid out.
    pub(super) touched: Marks,
    /// The slots of the members that have no instances.
    pub(super) list: MirroredStream<u32>,
    /// By slot, the first of a member's ranks.
    pub(super) first_ranks: MirroredStream<u32>,
}

impl Members {
    pub(super) fn new(device: &Arc<Device>) -> Result<Self, Error> {
        Ok(Self {
            members: Vec::new(),
            instance_ranges: Vec::new(),
            batches: Vec::new(),
            reserved: 0,
            spanned: 0,
            touched: Marks::default(),
            list: MirroredStream::new(device, "drawn primitives")?,
            first_ranks: MirroredStream::new(device, "ranks")?,
        })
    }

    /// How many ranks a batch spans, and how many primitives and instances it has.
    pub(super) fn size_of(&self, batch: usize) -> (u32, u32) {
        self.batches.get(batch).map_or((0, 0), |it| (it.allocator.end(), it.items))
    }

    /// Applies a packet. To do so again, or with a packet that it was merged into, does no harm.
    pub(super) fn apply(&mut self, packet: &FramePacket) {
        let (states, dynamic) = (packet.states(), packet.dynamic_primitives().1);
        for slot in (states.kept()..self.members.len()).rev() {
            self.remove(slot);
        }
        let len = states.stream_len() + dynamic.len();
        self.members.resize(len, VACANT);
        if len < self.members.capacity() / 4 {
            self.members.shrink_to(2 * len + 1024);
        }
        self.first_ranks.records.resize(len);
        packet.instance_ranges().apply_to(&mut self.instance_ranges);

        for (first, run) in states.runs().chain([(states.stream_len(), dynamic)]) {
            for (slot, state) in (first..).zip(run) {
                self.set(
                    slot,
                    if state.is_live() { state.batch } else { NONE },
                    state.has_instances(),
                );
            }
        }
        for slot in packet.instance_ranges().ranges().flatten() {
            if self.members[slot].place == NONE {
                self.set(slot, self.members[slot].batch, true);
            }
        }
        if self.spanned > 4 * self.reserved + (1 << 16) {
            self.close_gaps();
        }
    }

    fn set(&mut self, slot: usize, batch: u32, has_instances: bool) {
        let old = self.members[slot];
        if (old.batch, old.place == NONE) != (batch, has_instances) {
            self.remove(slot);
            if batch != NONE && !has_instances {
                self.members[slot].place = self.list.records.len() as u32;
                self.list.records.push(slot as u32);
            }
            self.members[slot].batch = batch;
        }
        if batch != NONE {
            let instances = self.instance_ranges.get(slot).map_or(0, |it| it.records().len());
            self.resize(slot, if has_instances { instances as u32 } else { 1 });
        }
    }

    fn remove(&mut self, slot: usize) {
        let Member { batch, place, .. } = self.members[slot];
        if batch == NONE {
            return;
        }
        self.resize(slot, 0);
        if place != NONE {
            let list = &mut self.list.records;
            let last = list[list.len() - 1];
            list[place as usize] = last;
            list.resize(list.len() - 1);
            self.members[last as usize].place = place;
        }
        self.members[slot] = VACANT;
    }

    /// Gives a member ranks for `items`. They stay where they are if there is room.
    fn resize(&mut self, slot: usize, items: u32) {
        let member = &mut self.members[slot];
        let (index, old, first) =
            (member.batch as usize, member.ranks, self.first_ranks.records[slot]);
        if member.items == items {
            return;
        }
        self.batches.resize_with(self.batches.len().max(index + 1), BatchRanks::default);
        let batch = &mut self.batches[index];
        self.spanned -= u64::from(batch.allocator.end());
        if items <= old / 4 {
            batch.allocator.free(first + items, old - items);
            member.ranks = items;
        } else if items > old {
            member.ranks = if old == 0 { items } else { items + items / 4 };
            if old == 0 || !batch.allocator.extend(first + old, member.ranks - old) {
                batch.allocator.free(first, old);
                self.first_ranks
                    .records
                    .set_if_changed(slot, batch.allocator.allocate(member.ranks));
            }
        }
        self.spanned += u64::from(batch.allocator.end());
        self.reserved = self.reserved + u64::from(member.ranks) - u64::from(old);
        batch.items = batch.items + items - std::mem::replace(&mut member.items, items);
        self.touched.insert(index);
    }

    /// Renumbers all ranks in their present order. It runs only when most of them have been freed.
    fn close_gaps(&mut self) {
        let ranked = self.members.iter().enumerate().filter(|(_, it)| it.ranks > 0);
        let mut slots = Vec::from_iter(ranked.map(|(slot, _)| slot));
        slots.sort_unstable_by_key(|&slot| self.first_ranks.records[slot]);
        self.batches.iter_mut().for_each(|batch| batch.allocator = RunAllocator::default());
        for slot in slots {
            let Member { batch, ranks, .. } = self.members[slot];
            let first = self.batches[batch as usize].allocator.allocate(ranks);
            self.first_ranks.records.set_if_changed(slot, first);
            self.touched.insert(batch as usize);
        }
        self.spanned = self.reserved;
    }
}
