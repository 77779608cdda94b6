//! Stages and records the rounds of one effect.

use ash::vk;
use framewright::packet::gpu::{Feed, GpuEffect};

use super::effect::{Running, Work};
use super::pipelines::{Common, Kernel, LAUNCHES, Size};
use super::storage::*;
use crate::barrier::Use;
use crate::buffer::Buffer;
use crate::descriptors::Binding;
use crate::error::Error;
use crate::frame::Frame;
use crate::particles::fit;
use crate::readback::Readback;
use crate::staging::Staged;

#[derive(Debug)]
pub(super) struct Rounds {
    pub(super) count: u32,
    pub(super) upload: Staged,
    pub(super) patch_bytes: u64,
    pub(super) report: Readback,
}

impl Running {
    /// Where the scales start in what is uploaded.
    fn scales(&self) -> usize {
        4 * self.program.emitters.len()
    }

    /// Where a round's list starts: after the scales and, if there are arrays, the images' starts.
    fn round(&self, round: usize) -> usize {
        self.scales() + (1 + usize::from(self.program.patches.is_some()) + round) * self.seats.len()
    }

    /// The size of all that is uploaded for some rounds.
    pub(super) fn tick_bytes(&self, sent: &GpuEffect, rounds: u32) -> u64 {
        4 * (self.round(rounds as usize) + sent.words.len()) as u64
    }

    pub(super) fn stage_rounds(
        &mut self,
        frame: &mut Frame<'_>,
        sent: &GpuEffect,
        common: &Common,
        count: u32,
    ) -> Result<Rounds, Error> {
        let (seats, first_round, first_tick) =
            (self.seats.len(), self.round(0), self.round(count as usize));
        let storage = self.storage.as_ref().expect("room has been reserved");
        let has_patches = self.program.patches.is_some();
        if has_patches {
            self.images.reserve(frame, sent, &self.seats)?;
        } else {
            self.images = Default::default();
        }

        let lists = &mut self.lists;
        lists.clear();
        lists.extend(storage.parts.iter().flat_map(|it| [it.tags, it.lists, it.control, it.room]));
        lists.extend(self.seats.iter().map(|it| it.as_ref().map_or(0, |it| it.scale.to_bits())));
        lists.extend(self.images.starts());
        lists.resize(first_tick, IDLE);
        for (seat, instance) in self.seats.iter().enumerate() {
            let Some(instance) = instance else {
                lists[first_round + seat] = CLEAR;
                continue;
            };
            if !self.occupied[seat] {
                lists[first_round + seat] = EXPIRE;
            }
            for (round, tick) in sent.ticks(instance).enumerate().filter(|_| !has_patches) {
                lists[first_round + round * seats + seat] = (first_tick + tick.start) as u32;
            }
        }
        // Patches go straight to the images, so the ticks that have them are copied without.
        let (mut words, mut patch_bytes) = (&sent.words[..], 0);
        if has_patches {
            words = &[];
            patch_bytes = self.images.stage(frame, sent, &self.seats, |round, seat, tick| {
                lists[first_round + round * seats + seat] = lists.len() as u32;
                lists.extend_from_slice(tick);
            })?;
        }
        let bytes = 4 * (lists.len() + words.len()) as u64;
        fit(&mut self.ticks, frame, "GPU ticks", bytes, Default::default())?;
        let ticks = self.ticks.as_ref().expect("it has been made");

        let emitters = storage.parts.len();
        self.sets.clear();
        for emitter in 0..emitters {
            let (set, [a, b, c, d]) = (common.sets.allocate()?, storage.written(emitter));
            let buffers =
                [ticks, a, b, c, d, &storage.launches, self.images.buffer().unwrap_or(ticks)];
            // SAFETY: the set is new, and its bindings are seven storage buffers.
            unsafe { set.write(&buffers.map(|buffer| Binding::Buffer(buffer.whole()))) };
            self.sets.push(set);
        }
        let report_bytes = (4 * REPORT_WORDS * emitters * seats) as u64;
        Ok(Rounds {
            count,
            upload: frame.stage(&[bytemuck::cast_slice(lists), bytemuck::cast_slice(words)])?,
            patch_bytes,
            report: self.reports.room(frame, report_bytes)?,
        })
    }

    pub(super) fn rounds(&self) -> u32 {
        self.work().map_or(0, |(rounds, ..)| rounds.count)
    }

    fn work(&self) -> Option<(&Rounds, &Storage, &Buffer)> {
        let Some(Work::Run(rounds)) = &self.staged else { return None };
        Some((rounds, self.storage.as_ref()?, self.ticks.as_ref()?))
    }

    pub(super) fn record_uploads(&self, frame: &Frame<'_>) {
        let Some((rounds, storage, ticks)) = self.work() else { return };
        frame.declare([(ticks, Use::COPY_TO)]);
        frame.copy(rounds.upload, ticks, 0);
        self.images.record_moves(frame);
        storage.record_empty_report(frame);
        if let Some(old) = &self.replaced {
            storage.record_start(frame, old.as_ref());
        }
    }

    pub(super) fn uses(
        &self,
        emitter: usize,
        Kernel(_, size): &Kernel,
    ) -> impl Iterator<Item = (&Buffer, Use)> {
        let launches = match size {
            Size::Launching => Some(Use::COMPUTE_WRITE),
            Size::Launched(_) => Some(Use::INDIRECT),
            Size::OneGroup | Size::Seats => None,
        };
        self.work().into_iter().flat_map(move |(_, storage, ticks)| {
            let written = storage.written(emitter).map(|buffer| (buffer, Use::COMPUTE_WRITE));
            let launches = launches.map(|how| (&storage.launches, how));
            let read = self.images.buffer().into_iter().chain([ticks]);
            written
                .into_iter()
                .chain(read.map(|buffer| (buffer, Use::COMPUTE_READ)))
                .chain(launches)
        })
    }

    fn job(&self, storage: &Storage, index: usize, round: u32) -> Job {
        let (emitter, seats) = (&self.program.emitters[index], self.seats.len() as u32);
        let (source, feed) = match emitter.feed {
            Feed::Tick => (index, FROM_TICK),
            Feed::Particles(source) => (source, FROM_PARTICLES),
            Feed::Events(source, kind) => (source, kind),
        };
        Job {
            own: storage.parts[index],
            source: storage.parts[source],
            round: self.round(round as usize) as u32,
            scales: self.scales() as u32,
            seats,
            entry: emitter.entry as u32,
            capacity: emitter.capacity,
            feed,
            launches: index as u32 * LAUNCHES,
            report: (index * REPORT_WORDS) as u32 * seats,
            side: (storage.side + round) % 2,
            is_last: (round + 1 == self.rounds()).into(),
        }
    }

    /// Records a kernel whose [uses](Self::uses) have been declared.
    pub(super) fn dispatch(
        &self,
        frame: &Frame<'_>,
        common: &Common,
        &Kernel(code, size): &Kernel,
        emitter: usize,
        round: u32,
    ) {
        let Some(((_, storage, _), built)) = self.work().zip(self.pipelines.built.as_ref()) else {
            return;
        };
        let (job, (device, commands)) = (self.job(storage, emitter, round), frame.raw());
        let (point, stage) = (vk::PipelineBindPoint::COMPUTE, vk::ShaderStageFlags::COMPUTE);
        let (layout, sets) = (*common.layout, [self.sets[emitter].raw]);
        // SAFETY: the frame's contract, and the set has been written. The kernels clamp births to the
        // free slots, and check the rows of every table.
        unsafe {
            device.cmd_bind_pipeline(commands, point, built.get(code, emitter));
            device.cmd_bind_descriptor_sets(commands, point, layout, 0, &sets, &[]);
            device.cmd_push_constants(commands, layout, stage, 0, bytemuck::bytes_of(&job));
            match size {
                Size::OneGroup | Size::Launching => device.cmd_dispatch(commands, 1, 1, 1),
                Size::Seats => {
                    let groups = job.seats.div_ceil(GROUP);
                    let rows = groups.div_ceil(GROUPS_IN_A_ROW);
                    device.cmd_dispatch(commands, groups.min(GROUPS_IN_A_ROW), rows, 1);
                }
                Size::Launched(which) => {
                    let offset = u64::from(job.launches + which) * VECTOR_BYTES;
                    device.cmd_dispatch_indirect(commands, storage.launches.raw(), offset);
                }
            }
        }
    }

    pub(super) fn record_report(&self, frame: &Frame<'_>) {
        if let Some((rounds, storage, _)) = self.work() {
            rounds.report.record_from(frame, &storage.report);
        }
    }
}
