//! The buffers of one effect, and each emitter's parts of them.
//!
//! No buffer that the kernels write is shared between islands, so islands need no barrier between them.

use std::sync::Arc;

use ash::vk;
use framewright::packet::ParticleRecord;
use framewright::packet::gpu::{ColumnRemap, GpuEmitter, GpuIsland, GpuProgram, SpawnSource};
use framewright_shaders::internal::{
    DispatchCommand, EmitterLayout, IndirectKernel, InstanceReport, SOURCE_HEADER_WORDS,
};

use super::sizing::{Claim, GROUP, share};
use crate::base::buffer::Buffer;
use crate::base::device::Device;
use crate::base::error::{Error, within};
use crate::base::frame::Frame;
use crate::base::memory::MemoryUse;
use crate::base::staging::Staged;
use crate::particles::overflow::most_particles;

const VECTOR_BYTES: u64 = EmitterLayout::VECTOR_BYTES;
const RECORD_BYTES: u64 = size_of::<ParticleRecord>() as u64;
/// Renderers bind an emitter's part of the state, so it starts where every device allows that.
const ALIGNMENT_WORDS: u64 = 64;

/// What one emitter needs in a frame.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Demand {
    /// The most particles that any of its steps can leave.
    pub(super) particles: u64,
    /// The most births in one substep.
    pub(super) births: u64,
    /// How many substeps the frame has.
    pub(super) substeps: u32,
}

impl Demand {
    /// How many particle slots the frame needs, if it starts with at most `survivors` particles. A
    /// particle that dies in a substep keeps its slot to the end of that substep, so that its
    /// events can be read.
    fn slots(&self, survivors: u64) -> u64 {
        survivors.max(if self.substeps > 1 { self.particles } else { 0 }) + self.births
    }
}

/// The buffers that the emitters of one island share.
#[derive(Debug)]
pub(super) struct IslandBuffers {
    /// Each emitter's tags, attribute columns and slot lists.
    pub(super) state: Buffer,
    /// The counters and prefix sums of the kernels.
    pub(super) control: Buffer,
    /// An [`InstanceReport`] for each emitter and instance slot.
    pub(super) report: Buffer,
    /// The commands of the indirect dispatches.
    pub(super) dispatches: Buffer,
}

/// Where an emitter's records are.
#[derive(Clone, Copy, Debug)]
pub(super) struct RecordPlace {
    /// The index of the buffer.
    pub(super) buffer: usize,
    /// The index there of the record of slot 0. It is a number of whole groups.
    pub(super) first: u32,
    /// The small emitters of an island share one buffer, so that one dispatch can run them all.
    pub(super) is_small: bool,
}

#[derive(Debug)]
pub(super) struct EffectBuffers {
    /// The version of the effect that it is laid out for.
    pub(super) program: Arc<GpuProgram>,
    /// How many instance slots the buffers have room for.
    instances: usize,
    pub(super) layouts: Vec<EmitterLayout>,
    /// For each emitter, the most particles that the recorded substeps can have left.
    survivors: Vec<u64>,
    /// The copy of the slot lists that has the living after the recorded substeps.
    pub(super) list_copy: u32,
    /// A `ParticleRecord` for each particle slot.
    pub(super) records: Vec<Buffer>,
    /// One for each emitter.
    pub(super) places: Vec<RecordPlace>,
    pub(super) islands: Vec<IslandBuffers>,
    /// For how many instance slots the last recorded substep wrote reports.
    pub(super) reported: usize,
}

/// A size of at least `needed` and `old`, in whole work groups. Growth adds an eighth, but not
/// beyond `most`.
fn grown(old: u64, needed: u64, most: u64) -> u64 {
    let slots = if needed <= old { old } else { (needed + needed / 8).min(most.max(needed)) };
    slots.max(1).next_multiple_of(GROUP)
}

/// How many vectors an emitter's counters take in the `control` buffer.
fn counter_vectors(instances: u64) -> u64 {
    u64::from(EmitterLayout::EMITTER_VECTORS)
        + instances * u64::from(EmitterLayout::INSTANCE_VECTORS)
}

fn buffer(device: &Arc<Device>, name: &str, bytes: u64) -> Result<Buffer, Error> {
    within(name, bytes, "maxStorageBufferRange", device.limits.max_storage_buffer_range & !3)?;
    let usage = vk::BufferUsageFlags::STORAGE_BUFFER | vk::BufferUsageFlags::INDIRECT_BUFFER;
    Buffer::new(device, name, bytes, usage, MemoryUse::Device)
}

/// Records the filling of some words of a buffer that has been declared [`Use::COPY_TO`].
fn fill(frame: &Frame<'_>, buffer: &Buffer, first: u32, words: u64, word: u32) {
    let ((device, commands), offset) = (frame.raw(), 4 * u64::from(first));
    assert!(offset + 4 * words <= buffer.size());
    // SAFETY: the frame is recording, and the words are in range.
    unsafe { device.cmd_fill_buffer(commands, buffer.raw(), offset, 4 * words, word) };
}

/// How many slots each emitter gets in buffers that replace `old`.
fn plan_slots(
    device: &Device,
    program: &GpuProgram,
    instances: usize,
    demands: &[Demand],
    old: Option<&EffectBuffers>,
) -> Vec<u64> {
    let claim = |(emitter, demand): (&GpuEmitter, &Demand)| {
        let had = old.and_then(|old| {
            old.predecessor(emitter).map(|n| (old.layouts[n].slots.into(), old.survivors[n]))
        });
        let (old, alive) = had.unwrap_or_default();
        let most =
            u64::from(emitter.capacity) * instances as u64 + demand.births + demand.births / 8;
        let needed = demand.slots(alive);
        Claim {
            old,
            needed,
            wanted: grown(old, needed, most),
            ceiling: most_particles(device, emitter.renderers()),
            // The columns, and the two copies of the list.
            slot_bytes: 4 * (emitter.width() as u64 + 2),
        }
    };
    let claims: Vec<_> = program.emitters.iter().zip(demands).map(claim).collect();
    let header_bytes = 4 * (ALIGNMENT_WORDS + u64::from(SOURCE_HEADER_WORDS));
    let islands = program.islands.iter().map(|island| &claims[island.emitters.clone()]);
    islands
        .flat_map(|claims| {
            share(claims, device.largest_storage() - header_bytes * claims.len() as u64)
        })
        .collect()
}

impl EffectBuffers {
    /// Whether new buffers would be no better.
    pub(super) fn suits(
        &self,
        device: &Device,
        program: &Arc<GpuProgram>,
        instances: usize,
        demands: &[Demand],
    ) -> bool {
        let slots = || self.layouts.iter().map(|layout| u64::from(layout.slots));
        let meets_needs = || slots().enumerate().all(|(n, slots)| self.needed(n, demands) <= slots);
        let is_full = || slots().eq(plan_slots(device, program, instances, demands, Some(self)));
        Arc::ptr_eq(&self.program, program)
            && instances <= self.instances
            && (meets_needs() || is_full())
    }

    /// How many slots an emitter may need in a frame with these demands.
    pub(super) fn needed(&self, emitter: usize, demands: &[Demand]) -> u64 {
        demands[emitter].slots(self.survivors[emitter])
    }

    /// The index of the emitter here whose particles `successor` takes over.
    fn predecessor(&self, successor: &GpuEmitter) -> Option<usize> {
        self.program.emitters.iter().position(|emitter| successor.replaces(emitter))
    }

    /// Makes buffers that meet the demands, as far as the device allows. No emitter gets fewer slots
    /// than its predecessor in `old`, so that the old slots can be copied as they are.
    pub(super) fn new(
        device: &Arc<Device>,
        program: &Arc<GpuProgram>,
        (instances, demands): (usize, &[Demand]),
        small_slots: u64,
        old: Option<&Self>,
    ) -> Result<Self, Error> {
        let survivors =
            |emitter| old.and_then(|old| Some(old.survivors[old.predecessor(emitter)?]));
        let had = old.map_or(0, |old| old.instances as u64);
        let mut new = Self {
            program: program.clone(),
            instances: grown(had, instances as u64, u64::MAX) as usize,
            layouts: Vec::new(),
            survivors: program.emitters.iter().map(|it| survivors(it).unwrap_or(0)).collect(),
            list_copy: 0,
            records: Vec::new(),
            places: Vec::new(),
            islands: Vec::new(),
            reported: 0,
        };
        let slots = plan_slots(device, program, instances, demands, old);
        for island in &program.islands {
            new.add_records(device, island, &slots, small_slots)?;
            new.add_island(device, island, &slots)?;
        }
        Ok(new)
    }

    /// Decides which of the next island's emitters are small, and makes the buffers of their records.
    fn add_records(
        &mut self,
        device: &Arc<Device>,
        island: &GpuIsland,
        slots: &[u64],
        small_slots: u64,
    ) -> Result<(), Error> {
        let records = |slots| buffer(device, "GPU particle records", slots * RECORD_BYTES);
        let mut shared = 0;
        for index in island.emitters.clone() {
            // An emitter goes over all its instances and all its parents, as well as its own particles.
            let parents = match self.program.emitters[index].spawn_source {
                SpawnSource::Parents(source, _) => slots[source],
                _ => 0,
            };
            let is_small = slots[index].max(parents).max(self.instances as u64) <= small_slots
                && (shared + slots[index]) * RECORD_BYTES <= device.largest_storage();
            let first = if is_small { shared as u32 } else { 0 };
            self.places.push(RecordPlace { buffer: self.records.len(), first, is_small });
            if is_small {
                shared += slots[index];
            } else {
                self.records.push(records(slots[index])?);
            }
        }
        if shared > 0 {
            let small = self.places[island.emitters.clone()].iter_mut().filter(|it| it.is_small);
            small.for_each(|place| place.buffer = self.records.len());
            self.records.push(records(shared)?);
        }
        Ok(())
    }

    /// Lays out the next island's emitters, and makes the buffers that they share.
    fn add_island(
        &mut self,
        device: &Arc<Device>,
        island: &GpuIsland,
        slots: &[u64],
    ) -> Result<(), Error> {
        let (emitters, instance_slots) = (&self.program.emitters, self.instances as u64);
        let [mut state, mut control] = [0u64; 2];
        // An offset that does not fit in a word is in a buffer that is refused below.
        let take = |next: &mut u64, size: u64| std::mem::replace(next, *next + size) as u32;
        for index in island.emitters.clone() {
            let slots = slots[index];
            let blocks = slots / u64::from(EmitterLayout::BLOCK) + 1;
            let has_children = emitters.iter().any(|child| {
                matches!(child.spawn_source, SpawnSource::Parents(parent, _) if parent == index)
            });
            state = state.next_multiple_of(ALIGNMENT_WORDS) + u64::from(SOURCE_HEADER_WORDS);
            self.layouts.push(EmitterLayout {
                tags: take(&mut state, emitters[index].width() as u64 * slots),
                lists: take(&mut state, 2 * slots),
                control: take(&mut control, counter_vectors(instance_slots)),
                slots: slots as u32,
                block_sums: take(&mut control, 2 * blocks),
                group_sums: take(&mut control, 2 * blocks.div_ceil(GROUP)),
                birth_sums: take(&mut control, 2 * instance_slots.div_ceil(GROUP)),
                tallies: take(
                    &mut control,
                    if has_children { 2 * (blocks + blocks.div_ceil(GROUP)) } else { 0 },
                ),
            });
        }
        let members = island.emitters.len() as u64;
        let report = members * instance_slots * size_of::<InstanceReport>() as u64;
        let dispatches =
            members * u64::from(IndirectKernel::COUNT) * size_of::<DispatchCommand>() as u64;
        self.islands.push(IslandBuffers {
            state: buffer(device, "GPU particles", 4 * state)?,
            control: buffer(device, "GPU particle sums", VECTOR_BYTES * control)?,
            report: buffer(device, "GPU emitter report", report)?,
            dispatches: buffer(device, "GPU emitter dispatches", dispatches)?,
        });
        Ok(())
    }

    pub(super) fn island_of(&self, emitter: usize) -> &IslandBuffers {
        &self.islands[self.program.emitters[emitter].island]
    }

    /// How many emitters of the same island come before this one.
    pub(super) fn position_in_island(&self, emitter: usize) -> u32 {
        (emitter - self.program.islands[self.program.emitters[emitter].island].emitters.start)
            as u32
    }

    /// The buffer that has an emitter's records.
    pub(super) fn records_of(&self, emitter: usize) -> &Buffer {
        &self.records[self.places[emitter].buffer]
    }

    /// What the kernels of an emitter write, in the order of their bindings from 1 on.
    pub(super) fn written(&self, emitter: usize) -> [&Buffer; 4] {
        let IslandBuffers { state, control, report, .. } = self.island_of(emitter);
        [state, control, report, self.records_of(emitter)]
    }

    /// The buffers whose contents last from frame to frame.
    pub(super) fn lasting(&self) -> impl Iterator<Item = &Buffer> {
        self.islands.iter().flat_map(|it| [&it.state, &it.control]).chain(&self.records)
    }

    pub(super) fn bytes(&self) -> u64 {
        let others = self.islands.iter().flat_map(|it| [&it.report, &it.dispatches]);
        self.lasting().chain(others).map(Buffer::size).sum()
    }

    /// Records the copying of the particles and counters of `old` into these new buffers. The
    /// [lasting](Self::lasting) buffers of both have been declared.
    pub(super) fn record_takeover(&self, frame: &Frame<'_>, old: &Self) {
        let copy = |from: &Buffer, to: &Buffer, item_bytes: u64, items: [u32; 3]| {
            let [offset, range, start] = items.map(|items| item_bytes * u64::from(items));
            frame.copy(Staged { offset, range, ..from.whole() }, to, start);
        };
        for (index, emitter) in self.program.emitters.iter().enumerate() {
            let Some(earlier) = old.predecessor(emitter) else { continue };
            let (from, to) = (old.layouts[earlier], self.layouts[index]);
            let (before, now) = (old.island_of(earlier), self.island_of(index));
            debug_assert!(from.slots <= to.slots && old.instances <= self.instances);
            let copy_column =
                |first, start| copy(&before.state, &now.state, 4, [first, from.slots, start]);
            copy_column(from.list(old.list_copy), to.list(self.list_copy));
            for (remap, column) in emitter.column_remap(&old.program.emitters[earlier]).zip(0..) {
                let start = to.tags + column * to.slots;
                match remap {
                    ColumnRemap::Column(n) => copy_column(from.tags + n as u32 * from.slots, start),
                    ColumnRemap::Constant(it) => {
                        fill(frame, &now.state, start, from.slots.into(), it)
                    }
                }
            }
            let counters = [from.control, counter_vectors(old.instances as u64) as u32, to.control];
            copy(&before.control, &now.control, VECTOR_BYTES, counters);
            let records = [old.places[earlier].first, from.slots, self.places[index].first];
            copy(old.records_of(earlier), self.records_of(index), RECORD_BYTES, records);
        }
    }

    /// Notes that a frame's substeps have been recorded.
    pub(super) fn advance(&mut self, substeps: u32, demands: &[Demand], instances: usize) {
        self.reported = instances;
        self.list_copy = (self.list_copy + substeps) % 2;
        self.survivors.iter_mut().zip(demands).for_each(|(most, demand)| *most = demand.particles);
    }
}
