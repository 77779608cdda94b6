//! Gives each opaque batch its places in a view: its visibility bits, its range of the instance
//! list, and the slots of its commands.
//!
//! The work follows the batches that changed. Bits and entries are filled anew in every frame, so a
//! batch that outgrows its places just takes new ones at the end. All are packed together again
//! when a third of the space has been left behind in that way.

use std::sync::Arc;

use bytemuck::Zeroable;
use framewright::packet::{Batch, FramePacket};
use framewright_shaders::internal::{BatchRecord, DrawSlot};

use super::members::Members;
use super::slots::{DrawState, SlotKey, SlotOrder};
use crate::assets::Assets;
use crate::base::device::Device;
use crate::base::error::Error;
use crate::persistent::MirroredStream;

/// What decides a batch's slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Bins {
    /// The key of the first bin.
    first: SlotKey,
    lods: u32,
    may_mirror: bool,
    /// Tells the mesh from an earlier one in its slot.
    serial: u64,
}

impl Bins {
    /// The bins of a batch, unless it is unused or blended.
    fn of(batch: &Batch, assets: &Assets) -> Option<Self> {
        let material = assets.material(batch.material()).filter(|it| !it.state.is_blended)?;
        let mesh = assets.mesh(batch.mesh()).filter(|_| batch.primitives() > 0)?;
        let state = DrawState { material: material.state, mirrored: false, page: mesh.page };
        Some(Self {
            first: SlotKey { state, material: batch.material(), mesh: batch.mesh(), lod: 0 },
            lods: mesh.levels.len() as u32,
            may_mirror: batch.may_mirror(),
            serial: mesh.serial,
        })
    }

    fn keys(self) -> impl Iterator<Item = SlotKey> {
        (0..self.lods << u32::from(self.may_mirror)).map(move |bin| {
            let state = DrawState { mirrored: bin >= self.lods, ..self.first.state };
            SlotKey { state, lod: bin % self.lods, ..self.first }
        })
    }
}

/// A number of visibility bits, and one of entries of the instance list.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Space {
    pub(super) bits: u64,
    pub(super) entries: u64,
}

impl Space {
    fn of(record: &BatchRecord) -> Self {
        let bits = u64::from(record.ranks) * u64::from(record.lods << record.may_mirror);
        Self { bits, entries: record.end_entry.wrapping_sub(record.first_entry).into() }
    }

    /// Moves a record to the end of this space, which grows by it. Numbers wrap only in a space that
    /// is too large to be used.
    fn append(&mut self, record: BatchRecord) -> BatchRecord {
        let (own, first_bit, first_entry) =
            (Self::of(&record), self.bits as u32, self.entries as u32);
        (self.bits, self.entries) = (self.bits + own.bits, self.entries + own.entries);
        BatchRecord { first_bit, first_entry, end_entry: self.entries as u32, ..record }
    }
}

#[derive(Debug)]
pub(super) struct BatchLayout {
    /// A copy of the scene's batches.
    pub(super) batches: Vec<Batch>,
    bins: Vec<Option<Bins>>,
    pub(super) records: MirroredStream<BatchRecord>,
    pub(super) slots: MirroredStream<DrawSlot>,
    pub(super) order: SlotOrder,
    /// How far the batches' places reach.
    pub(super) end: Space,
    /// How much of that they hold.
    pub(super) held: Space,
    /// Working memory: the slots that a packet adds.
    added: Vec<(SlotKey, DrawSlot)>,
}

impl BatchLayout {
    pub(super) fn new(device: &Arc<Device>) -> Result<Self, Error> {
        Ok(Self {
            batches: Vec::new(),
            bins: Vec::new(),
            records: MirroredStream::new(device, "batches")?,
            slots: MirroredStream::new(device, "draw slots")?,
            order: SlotOrder::default(),
            end: Space::default(),
            held: Space::default(),
            added: Vec::new(),
        })
    }

    /// Applies a packet that `members` and `assets` have applied. To do so again does no harm.
    pub(super) fn apply(
        &mut self,
        packet: &FramePacket,
        members: &mut Members,
        assets: &mut Assets,
    ) {
        let changes = packet.batches();
        changes.apply_to(&mut self.batches);
        members.touched.extend(changes.ranges().flatten().chain(changes.kept()..self.bins.len()));
        if !(assets.replaced_meshes.is_empty() && assets.replaced_materials.is_empty()) {
            let is_replaced = |it: &Batch| {
                assets.replaced_meshes.contains(it.mesh() as usize)
                    || assets.replaced_materials.contains(it.material() as usize)
            };
            let batches = self.batches.iter().enumerate();
            members.touched.extend(batches.filter(|it| is_replaced(it.1)).map(|it| it.0));
            assets.replaced_meshes.clear();
            assets.replaced_materials.clear();
        }
        if members.touched.is_empty() {
            return;
        }

        let len = self.bins.len().max(self.batches.len());
        self.bins.resize(len, None);
        self.records.records.resize(len);
        for index in members.touched.iter().take_while(|&index| index < len) {
            self.update(index, members.size_of(index), assets);
        }
        members.touched.clear();
        self.bins.truncate(self.batches.len());
        self.records.records.resize(self.batches.len());
        self.order.add(&mut self.slots.records, &self.added);
        self.added.clear();
        self.added.shrink_to(1024);

        let is_sparse = |end: u64, held: u64| end > held + held / 2 + 4096;
        if is_sparse(self.end.bits, self.held.bits)
            || is_sparse(self.end.entries, self.held.entries)
        {
            self.end = Space::default();
            for index in (0..self.bins.len()).filter(|&index| self.bins[index].is_some()) {
                let record = self.end.append(self.records.records[index]);
                self.records.records.set_if_changed(index, record);
            }
        }
    }

    fn update(&mut self, index: usize, (ranks, items): (u32, u32), assets: &Assets) {
        let bins = self.batches.get(index).and_then(|batch| Bins::of(batch, assets));
        let (old_bins, old) =
            (std::mem::replace(&mut self.bins[index], bins), self.records.records[index]);
        let suits = |held: u64, needed: u32| (held / 4..=held).contains(&needed.into());
        if bins == old_bins
            && suits(old.ranks.into(), ranks)
            && suits(Space::of(&old).entries, items)
        {
            return;
        }

        let mut record = BatchRecord::zeroed();
        if bins != old_bins {
            let keys = old_bins.into_iter().flat_map(Bins::keys);
            keys.for_each(|key| self.order.remove(&mut self.slots.records, key));
        }
        if let Some((new, mesh)) = bins.and_then(|it| Some((it, assets.mesh(it.first.mesh)?))) {
            record = self.end.append(BatchRecord {
                ranks: ranks + ranks / 8,
                end_entry: items + items / 8,
                lods: new.lods,
                may_mirror: new.may_mirror.into(),
                lod_sizes: mesh.lod_sizes,
                ..record
            });
            let slot = |(key, bin): (SlotKey, u32)| {
                (key, DrawSlot { indices: mesh.levels[key.lod as usize], batch: index as u32, bin })
            };
            self.added.extend(new.keys().zip(0..).map(slot).filter(|_| bins != old_bins));
        }
        let (gained, lost) = (Space::of(&record), Space::of(&old));
        self.held.bits = self.held.bits + gained.bits - lost.bits;
        self.held.entries = self.held.entries + gained.entries - lost.entries;
        self.records.records.set_if_changed(index, record);
    }
}
