//! The buffers of one effect, and each emitter's parts of them.

use std::sync::Arc;

use ash::vk;
use bytemuck::{Pod, Zeroable};
use framewright::packet::ParticleRecord;
use framewright::packet::gpu::{GpuEmitter, GpuProgram, Heritage};

use super::pipelines::LAUNCHES;
use crate::barrier::Use;
use crate::buffer::Buffer;
use crate::device::Device;
use crate::error::{Error, within};
use crate::frame::Frame;
use crate::memory::MemoryUse;
use crate::particles::source::HEADER_WORDS;
use crate::staging::Staged;

// These, `Parts` and `Job` are as in `particle_layout.wgsl`.
pub(super) const GROUP: u32 = 128;
pub(super) const GROUPS_IN_A_ROW: u32 = 32768;
pub(super) const REPORT_WORDS: usize = 9;
pub(super) const IDLE: u32 = u32::MAX - 2;
pub(super) const EXPIRE: u32 = u32::MAX - 1;
pub(super) const CLEAR: u32 = u32::MAX;
pub(super) const FROM_TICK: u32 = 0;
pub(super) const FROM_PARTICLES: u32 = 4;
const BLOCK: u64 = 32;
const FIRST_SEAT: u64 = 2;
const SEAT_VECTORS: u64 = 4;
pub(super) const VECTOR_BYTES: u64 = 16;
/// Renderers bind an emitter's part of the state, so it starts where every device allows that.
const ALIGNMENT_WORDS: u64 = 64;

#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Parts {
    pub(super) tags: u32,
    pub(super) lists: u32,
    pub(super) control: u32,
    pub(super) room: u32,
    marks: u32,
    mark_groups: u32,
    seat_groups: u32,
}

impl Parts {
    /// Where the words that renderers read begin.
    pub(super) fn header(&self) -> u32 {
        self.tags - HEADER_WORDS
    }

    pub(super) fn list(&self, side: u32) -> u32 {
        self.lists + side * self.room
    }
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Job {
    pub(super) own: Parts,
    pub(super) source: Parts,
    pub(super) round: u32,
    pub(super) scales: u32,
    pub(super) seats: u32,
    pub(super) entry: u32,
    pub(super) capacity: u32,
    pub(super) feed: u32,
    pub(super) launches: u32,
    pub(super) report: u32,
    pub(super) side: u32,
    pub(super) is_last: u32,
}

/// What one emitter needs in a frame.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Need {
    /// The most particles that any of its steps can leave.
    pub(super) particles: u64,
    /// The most births in one round.
    pub(super) births: u64,
    pub(super) rounds: u32,
}

impl Need {
    /// Those that die in a round keep their slots through it, for their events to be read.
    fn slots(&self, survivors: u64) -> u64 {
        survivors.max(if self.rounds > 1 { self.particles } else { 0 }) + self.births
    }
}

#[derive(Debug)]
pub(super) struct Storage {
    /// The version of the effect that it is laid out for.
    pub(super) program: Arc<GpuProgram>,
    /// How many seats it has room for.
    seats: usize,
    pub(super) parts: Vec<Parts>,
    /// For each emitter, the most particles that the recorded rounds can have left.
    survivors: Vec<u64>,
    /// The copy of the lists that they have left them in.
    pub(super) side: u32,
    pub(super) records: Vec<Buffer>,
    pub(super) state: Buffer,
    control: Buffer,
    pub(super) report: Buffer,
    pub(super) launches: Buffer,
}

/// Room for `needed`, with some to grow into unless it can never exceed `most`.
fn grown(old: u64, needed: u64, most: u64) -> u64 {
    let room = if needed <= old { old } else { (needed + needed / 8).min(most.max(needed)) };
    room.max(1).next_multiple_of(GROUP.into())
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
    // SAFETY: the frame's contract, and the words are in range.
    unsafe { device.cmd_fill_buffer(commands, buffer.raw(), offset, 4 * words, word) };
}

impl Storage {
    pub(super) fn suits(&self, program: &Arc<GpuProgram>, seats: usize, needs: &[Need]) -> bool {
        let fits = |n: usize| needs[n].slots(self.survivors[n]) <= self.parts[n].room.into();
        Arc::ptr_eq(&self.program, program) && seats <= self.seats && (0..needs.len()).all(fits)
    }

    /// Its emitter whose particles `heir` takes over.
    fn predecessor(&self, heir: &GpuEmitter) -> Option<usize> {
        self.program.emitters.iter().position(|emitter| heir.succeeds(emitter))
    }

    /// No emitter has less room than its predecessor in `old`.
    pub(super) fn new(
        device: &Arc<Device>,
        program: &Arc<GpuProgram>,
        (seats, needs): (usize, &[Need]),
        old: Option<&Self>,
    ) -> Result<Self, Error> {
        let seat_room = grown(old.map_or(0, |old| old.seats as u64), seats as u64, u64::MAX);
        let (mut parts, mut survivors, mut records) = (Vec::new(), Vec::new(), Vec::new());
        let [mut state, mut control] = [0u64; 2];
        // An offset that does not fit in a word is in a buffer that is refused below.
        let take = |next: &mut u64, size: u64| std::mem::replace(next, *next + size) as u32;
        for (emitter, need) in program.emitters.iter().zip(needs) {
            let had = old.and_then(|old| {
                old.predecessor(emitter).map(|n| (old.parts[n].room.into(), old.survivors[n]))
            });
            let (old_room, alive) = had.unwrap_or_default();
            let most = u64::from(emitter.capacity) * seats as u64 + need.births + need.births / 8;
            let room = grown(old_room, need.slots(alive), most);
            let blocks = room / BLOCK + 1;
            state = state.next_multiple_of(ALIGNMENT_WORDS) + u64::from(HEADER_WORDS);
            parts.push(Parts {
                tags: take(&mut state, emitter.width() as u64 * room),
                lists: take(&mut state, 2 * room),
                control: take(&mut control, FIRST_SEAT + seat_room * SEAT_VECTORS),
                room: room as u32,
                marks: take(&mut control, 2 * blocks),
                mark_groups: take(&mut control, 2 * blocks.div_ceil(GROUP.into())),
                seat_groups: take(&mut control, 2 * seat_room.div_ceil(GROUP.into())),
            });
            survivors.push(alive);
            let bytes = room * size_of::<ParticleRecord>() as u64;
            records.push(buffer(device, "GPU particle records", bytes)?);
        }
        let emitters = parts.len() as u64;
        let report = emitters * seat_room * REPORT_WORDS as u64;
        let launches = emitters * u64::from(LAUNCHES) * VECTOR_BYTES;
        Ok(Self {
            program: program.clone(),
            seats: seat_room as usize,
            parts,
            survivors,
            side: 0,
            records,
            state: buffer(device, "GPU particles", 4 * state)?,
            control: buffer(device, "GPU particle sums", VECTOR_BYTES * control)?,
            report: buffer(device, "GPU emitter report", 4 * report)?,
            launches: buffer(device, "GPU emitter dispatches", launches)?,
        })
    }

    /// What the kernels of an emitter write, in the order of their bindings from 1 on.
    pub(super) fn written(&self, emitter: usize) -> [&Buffer; 4] {
        [&self.state, &self.control, &self.report, &self.records[emitter]]
    }

    pub(super) fn bytes(&self) -> u64 {
        let own = [&self.state, &self.control, &self.report, &self.launches];
        self.records.iter().chain(own).map(Buffer::size).sum()
    }

    pub(super) fn record_empty_report(&self, frame: &Frame<'_>) {
        frame.declare([(&self.report, Use::COPY_TO)]);
        fill(frame, &self.report, 0, self.report.size() / 4, 0);
    }

    /// Gives a new storage the particles and seats of the one that it replaces, or none.
    pub(super) fn record_start(&self, frame: &Frame<'_>, old: Option<&Self>) {
        frame.declare([(&self.control, Use::COPY_TO)]);
        fill(frame, &self.control, 0, self.control.size() / 4, 0);
        let Some(old) = old else { return };
        frame.declare([&self.state, &self.control].map(|buffer| (buffer, Use::COPY_TO)));
        frame.declare([&old.state, &old.control].map(|buffer| (buffer, Use::COPY_FROM)));
        let copy = |from: &Buffer, to: &Buffer, [offset, range, start]: [u64; 3]| {
            frame.copy(Staged { offset, range, ..from.whole() }, to, start);
        };
        for (index, emitter) in self.program.emitters.iter().enumerate() {
            let Some(earlier) = old.predecessor(emitter) else { continue };
            let (from, to) = (old.parts[earlier], self.parts[index]);
            let copy_column = |first: u32, start: u32| {
                copy(&old.state, &self.state, [first, from.room, start].map(|n| 4 * u64::from(n)));
            };
            copy_column(from.list(old.side), to.list(self.side));
            for (heritage, column) in emitter.heritage(&old.program.emitters[earlier]).zip(0..) {
                let start = to.tags + column * to.room;
                match heritage {
                    Heritage::Column(n) => copy_column(from.tags + n as u32 * from.room, start),
                    Heritage::Constant(it) => fill(frame, &self.state, start, from.room.into(), it),
                }
            }
            let seats = FIRST_SEAT + old.seats as u64 * SEAT_VECTORS;
            let vectors = [from.control.into(), seats, to.control.into()];
            copy(&old.control, &self.control, vectors.map(|vectors| VECTOR_BYTES * vectors));
            let records = &old.records[earlier];
            frame.copy_start(records, &self.records[index], records.size());
        }
    }

    /// Notes that a frame's rounds have been recorded.
    pub(super) fn advance(&mut self, rounds: u32, needs: &[Need]) {
        self.side = (self.side + rounds) % 2;
        self.survivors.iter_mut().zip(needs).for_each(|(most, need)| *most = need.particles);
    }
}
