//! The buffers of one effect, and each emitter's parts of them.

use std::sync::Arc;

use ash::vk;
use bytemuck::{Pod, Zeroable};
use framewright::packet::ParticleRecord;
use framewright::packet::gpu::{GpuEmitter, GpuProgram};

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
pub(super) const IDLE: u32 = u32::MAX - 1;
pub(super) const CLEAR: u32 = u32::MAX;
pub(super) const FROM_TICK: u32 = 0;
pub(super) const FROM_PARTICLES: u32 = 4;
const BLOCK: u64 = 32;
const SEAT_VECTORS: u64 = 4;
pub(super) const VECTOR_BYTES: u64 = 16;

#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Parts {
    pub(super) state: u32,
    work: u32,
    pub(super) control: u32,
    marks: u32,
    mark_groups: u32,
    seat_groups: u32,
    pub(super) room: u32,
    work_room: u32,
    pub(super) width: u32,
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
    pub(super) is_last: u32,
}

/// The most particles that an emitter can have in a frame, and the most births in one round.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Need {
    pub(super) particles: u64,
    pub(super) births: u64,
}

/// What the renderers draw an emitter from.
#[derive(Debug)]
pub(super) struct Output {
    pub(super) records: Buffer,
    pub(super) words: Buffer,
}

#[derive(Debug)]
pub(super) struct Storage {
    /// How many seats it has room for.
    pub(super) seats: usize,
    pub(super) parts: Vec<Parts>,
    pub(super) outputs: Vec<Output>,
    pub(super) state: Buffer,
    pub(super) work: Buffer,
    pub(super) control: Buffer,
    pub(super) report: Buffer,
    pub(super) launches: Buffer,
}

/// Room for `needed`, with some to grow into unless it can never exceed `most`.
fn grown(old: u64, needed: u64, most: u64) -> u64 {
    let room = if needed <= old { old } else { (needed + needed / 4).min(most.max(needed)) };
    room.max(1).next_multiple_of(GROUP.into())
}

fn buffer(device: &Arc<Device>, name: &str, bytes: u64) -> Result<Buffer, Error> {
    within(name, bytes, "maxStorageBufferRange", device.limits.max_storage_buffer_range & !3)?;
    let usage = vk::BufferUsageFlags::STORAGE_BUFFER | vk::BufferUsageFlags::INDIRECT_BUFFER;
    Buffer::new(device, name, bytes, usage, MemoryUse::Device)
}

impl Output {
    fn new(device: &Arc<Device>, emitter: &GpuEmitter, room: u64) -> Result<Self, Error> {
        let columns = 1 + emitter.exports().last().map_or(0, |export| export.1.end) as u64;
        let words = u64::from(HEADER_WORDS) + columns * room;
        let record_bytes = room * size_of::<ParticleRecord>() as u64;
        Ok(Self {
            records: buffer(device, "GPU particle records", record_bytes)?,
            words: buffer(device, "GPU particle attributes", 4 * words)?,
        })
    }
}

impl Parts {
    fn need(&self) -> Need {
        Need { particles: self.room.into(), births: (self.work_room - self.room).into() }
    }
}

impl Storage {
    pub(super) fn suits(&self, seats: usize, needs: &[Need]) -> bool {
        let fits = |(parts, need): (&Parts, &Need)| {
            need.particles <= parts.need().particles && need.births <= parts.need().births
        };
        seats <= self.seats && self.parts.iter().zip(needs).all(fits)
    }

    /// No part of it is smaller than in `old`.
    pub(super) fn new(
        device: &Arc<Device>,
        program: &GpuProgram,
        (seats, needs): (usize, &[Need]),
        old: Option<&Self>,
    ) -> Result<Self, Error> {
        let seat_room = grown(old.map_or(0, |old| old.seats as u64), seats as u64, u64::MAX);
        let (mut parts, mut outputs) = (Vec::new(), Vec::new());
        let [mut state, mut work, mut control] = [0u64; 3];
        // An offset that does not fit in a word is in a buffer that is refused below.
        let take = |next: &mut u64, size: u64| std::mem::replace(next, *next + size) as u32;
        for (index, (emitter, need)) in program.emitters.iter().zip(needs).enumerate() {
            let had = old.map(|old| old.parts[index].need()).unwrap_or_default();
            let most = u64::from(emitter.capacity) * seats as u64;
            let room = grown(had.particles, need.particles, most);
            let work_room = room + grown(had.births, need.births, most);
            let (width, blocks) = (u64::from(emitter.width), work_room / BLOCK + 1);
            parts.push(Parts {
                state: take(&mut state, room * width),
                work: take(&mut work, work_room * width),
                control: take(&mut control, 1 + seat_room * SEAT_VECTORS),
                marks: take(&mut control, 2 * blocks),
                mark_groups: take(&mut control, 2 * blocks.div_ceil(GROUP.into())),
                seat_groups: take(&mut control, 2 * seat_room.div_ceil(GROUP.into())),
                room: room as u32,
                work_room: work_room as u32,
                width: emitter.width,
            });
            outputs.push(Output::new(device, emitter, room)?);
        }
        let emitters = parts.len() as u64;
        let report = emitters * seat_room * REPORT_WORDS as u64;
        let launches = emitters * u64::from(LAUNCHES) * VECTOR_BYTES;
        Ok(Self {
            seats: seat_room as usize,
            parts,
            outputs,
            work: buffer(device, "GPU particles in a step", 4 * work)?,
            state: buffer(device, "GPU particles", 4 * state)?,
            control: buffer(device, "GPU particle sums", VECTOR_BYTES * control)?,
            report: buffer(device, "GPU emitter report", 4 * report)?,
            launches: buffer(device, "GPU emitter dispatches", launches)?,
        })
    }

    /// What the kernels of an emitter write, in the order of their bindings from 1 on.
    pub(super) fn written(&self, emitter: usize) -> [&Buffer; 6] {
        let Output { records, words } = &self.outputs[emitter];
        [&self.state, &self.work, &self.control, &self.report, records, words]
    }

    pub(super) fn bytes(&self) -> u64 {
        let outputs = self.outputs.iter().flat_map(|output| [&output.records, &output.words]);
        let own = [&self.state, &self.work, &self.control, &self.report, &self.launches];
        outputs.chain(own).map(Buffer::size).sum()
    }

    /// Gives a new storage the particles and seats of the one that it replaces, or none.
    pub(super) fn record_start(&self, frame: &Frame<'_>, old: Option<&Self>) {
        frame.declare([&self.state, &self.control].map(|buffer| (buffer, Use::COPY_TO)));
        let Some(old) = old else {
            let (device, commands) = frame.raw();
            // SAFETY: the frame's contract, and the buffer has been declared.
            unsafe { device.cmd_fill_buffer(commands, self.control.raw(), 0, vk::WHOLE_SIZE, 0) };
            return;
        };
        frame.declare([&old.state, &old.control].map(|buffer| (buffer, Use::COPY_FROM)));
        let copy = |from: &Buffer, to: &Buffer, [offset, range, start]: [u64; 3]| {
            frame.copy(Staged { offset, range, ..from.whole() }, to, start);
        };
        let seats = 1 + old.seats as u64 * SEAT_VECTORS;
        for (from, to) in old.parts.iter().zip(&self.parts) {
            let words = [from.state, from.room * from.width, to.state];
            copy(&old.state, &self.state, words.map(|words| 4 * u64::from(words)));
            let vectors = [from.control.into(), seats, to.control.into()];
            copy(&old.control, &self.control, vectors.map(|vectors| VECTOR_BYTES * vectors));
        }
    }
}
