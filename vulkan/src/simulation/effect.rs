//! One effect on the GPU: it seats its instances, and stages and records their rounds.

use std::collections::VecDeque;
use std::sync::Arc;

use ash::vk;
use framewright::packet::gpu::{Feed, GpuEffect, GpuInstance, GpuProgram, Run};
use framewright_jobs::Scheduler;

use super::SimulationStats;
use super::pipelines::{Building, Common, KERNELS, Kernel, LAUNCHES, Size};
use super::reports::Report;
use super::storage::*;
use crate::barrier::Use;
use crate::buffer::Buffer;
use crate::descriptors::{Binding, DescriptorSet};
use crate::error::Error;
use crate::frame::Frame;
use crate::particles::source::{Source, Span};
use crate::readback::Readback;
use crate::staging::Staged;

/// For how many frames an effect with no instance keeps its buffers.
const PATIENCE: u32 = 256;

#[derive(Debug)]
pub(super) struct Running {
    id: u64,
    pub(super) program: Arc<GpuProgram>,
    pub(super) pipelines: Building,
    /// The ticks that came before the pipelines were ready.
    waiting: Option<GpuEffect>,
    /// Whose particles each seat has, in the commands recorded so far.
    runs: Vec<Option<Run>>,
    /// Who has each seat in the staged frame.
    pub(super) seats: Vec<Option<GpuInstance>>,
    pub(super) storage: Option<Storage>,
    /// If no frame has used the storage yet, it is to start as this one ended, or empty.
    replaced: Option<Option<Storage>>,
    ticks: Option<Buffer>,
    /// From the newest that is finished on.
    pub(super) reports: VecDeque<Report>,
    /// For each emitter, a span for each seat.
    spans: Vec<Span>,
    idle_frames: u32,
    /// What is uploaded before the ticks: the emitters' parts, the scales, and each round's list.
    lists: Vec<u32>,
    needs: Vec<Need>,
    staged: Option<Work>,
}

#[derive(Debug)]
enum Work {
    Wait(GpuEffect),
    /// The pipelines are ready, and there is nothing for them to do.
    Rest,
    Run(Rounds),
}

#[derive(Debug)]
struct Rounds {
    count: u32,
    upload: Staged,
    sets: Vec<DescriptorSet>,
    report: Readback,
}

impl Running {
    pub(super) fn new(sent: &GpuEffect, common: &Arc<Common>, jobs: Option<&Scheduler>) -> Self {
        Self {
            id: sent.effect,
            program: sent.program.clone(),
            pipelines: Building::start(common, &sent.program, jobs),
            waiting: None,
            runs: Vec::new(),
            seats: Vec::new(),
            storage: None,
            replaced: None,
            ticks: None,
            reports: VecDeque::new(),
            spans: Vec::new(),
            idle_frames: 0,
            lists: Vec::new(),
            needs: Vec::new(),
            staged: None,
        }
    }

    pub(super) fn stage(
        &mut self,
        frame: &mut Frame<'_>,
        sent: &GpuEffect,
        common: &Common,
        seat_hints: &mut Vec<u32>,
        stats: &mut SimulationStats,
    ) -> Result<(), Error> {
        let backlog = self.waiting.as_ref().map(|waiting| {
            let mut all = sent.clone();
            all.prepend(waiting);
            all
        });
        if self.pipelines.built.is_none() {
            stats.waiting_effects += 1;
            self.staged = Some(Work::Wait(backlog.unwrap_or_else(|| sent.clone())));
            return Ok(());
        }
        let sent = backlog.as_ref().unwrap_or(sent);
        stats.joined_steps += sent.joined;
        while self.reports.get(1).is_some_and(Report::is_finished) {
            self.reports.pop_front();
        }
        let has_leavers = self.seat(sent, seat_hints);
        self.staged = Some(Work::Rest);
        if self.seats.is_empty() {
            self.idle_frames = self.idle_frames.saturating_add(1);
            if self.idle_frames >= PATIENCE {
                (self.storage, self.replaced, self.ticks) = (None, None, None);
            }
        } else {
            self.idle_frames = 0;
            let rounds = self.measure(sent, stats);
            self.reserve(frame)?;
            let rounds = rounds.max((has_leavers || self.replaced.is_some()).into());
            if rounds > 0 {
                let rounds = self.stage_rounds(frame, sent, common, rounds)?;
                stats.upload_bytes += rounds.upload.range;
                stats.dispatches +=
                    u64::from(rounds.count) * (KERNELS.len() * rounds.sets.len()) as u64;
                self.staged = Some(Work::Run(rounds));
            }
        }
        stats.memory_bytes += self.storage.as_ref().map_or(0, Storage::bytes);
        let mut spans = std::mem::take(&mut self.spans);
        spans.clear();
        for emitter in 0..self.program.emitters.len() {
            spans.extend((0..self.seats.len()).map(|seat| self.span(emitter, seat)));
        }
        self.spans = spans;
        Ok(())
    }

    /// Gives each instance its old seat or an empty one, and says whether any has left. A seat that
    /// is left now is emptied in this frame, and can be taken from the next on.
    fn seat(&mut self, sent: &GpuEffect, hints: &mut Vec<u32>) -> bool {
        let slot = |run: Run| run.instance as u32 as usize;
        for (run, seat) in self.runs.iter().zip(0..) {
            if let Some(slot) = run.map(slot) {
                hints.resize(hints.len().max(slot + 1), 0);
                hints[slot] = seat;
            }
        }
        self.seats.clear();
        self.seats.resize(self.runs.len(), None);
        let mut empty = (0..).filter(|&seat| self.runs.get(seat).is_none_or(Option::is_none));
        let mut stayers = 0;
        for instance in &sent.instances {
            let hint = hints.get(slot(instance.run)).map(|&seat| seat as usize);
            let old = hint.filter(|&seat| self.runs.get(seat) == Some(&Some(instance.run)));
            stayers += usize::from(old.is_some());
            let seat = old.or_else(|| empty.next()).expect("seats never run out");
            self.seats.resize(self.seats.len().max(seat + 1), None);
            self.seats[seat] = Some(instance.clone());
        }
        stayers < self.runs.iter().flatten().count()
    }

    /// Works out the room that each emitter needs, and returns the number of rounds.
    fn measure(&mut self, sent: &GpuEffect, stats: &mut SimulationStats) -> u32 {
        self.needs.clear();
        for (index, emitter) in self.program.emitters.iter().enumerate() {
            let particles = sent.held(index).map(u64::from).sum();
            let most = |instance| {
                let births = sent.ticks(instance).map(|tick| emitter.births(&sent.words[tick]));
                u64::from(births.max().unwrap_or(0).min(emitter.capacity))
            };
            let births = match emitter.feed {
                Feed::Tick => sent.instances.iter().map(most).sum(),
                _ => particles,
            };
            self.needs.push(Need { particles, births });
        }
        let steps = sent.instances.iter().map(|instance| instance.steps);
        stats.steps += steps.clone().map(u64::from).sum::<u64>();
        steps.max().unwrap_or(0)
    }

    fn reserve(&mut self, frame: &Frame<'_>) -> Result<(), Error> {
        let (old, needs) = (self.storage.as_ref(), (self.seats.len(), &self.needs[..]));
        if !old.is_some_and(|old| old.suits(needs.0, needs.1)) {
            let new = Storage::new(frame.device(), &self.program, needs, old)?;
            let old = self.storage.replace(new);
            self.replaced.get_or_insert(old);
        }
        Ok(())
    }

    /// Where the scales start in what is uploaded. The rounds' lists follow.
    fn scales(&self) -> usize {
        3 * self.program.emitters.len()
    }

    fn stage_rounds(
        &mut self,
        frame: &mut Frame<'_>,
        sent: &GpuEffect,
        common: &Common,
        count: u32,
    ) -> Result<Rounds, Error> {
        let (seats, first_round) = (self.seats.len(), self.scales() + self.seats.len());
        let first_tick = first_round + count as usize * seats;
        let bytes = 4 * (first_tick + sent.words.len()) as u64;
        let ticks = match self.ticks.take().filter(|ticks| ticks.suits(bytes)) {
            Some(ticks) => ticks,
            None => Buffer::storage(frame.device(), "GPU ticks", bytes, Default::default())?,
        };
        let ticks = self.ticks.insert(ticks);
        let storage = self.storage.as_ref().expect("room has been reserved");

        let lists = &mut self.lists;
        lists.clear();
        lists.extend(storage.parts.iter().flat_map(|it| [it.state, it.control, it.width]));
        lists.extend(self.seats.iter().map(|it| it.as_ref().map_or(0, |it| it.scale.to_bits())));
        lists.resize(first_tick, IDLE);
        for (seat, instance) in self.seats.iter().enumerate() {
            let Some(instance) = instance else {
                lists[first_round + seat] = CLEAR;
                continue;
            };
            for (round, tick) in sent.ticks(instance).enumerate() {
                lists[first_round + round * seats + seat] = (first_tick + tick.start) as u32;
            }
        }

        let set = |emitter| {
            let (set, [a, b, c, d, e, f]) = (common.sets.allocate()?, storage.written(emitter));
            let buffers = [ticks, a, b, c, d, e, f, &storage.launches];
            // SAFETY: the set is new, and its bindings are eight storage buffers.
            unsafe { set.write(&buffers.map(|buffer| Binding::Buffer(buffer.whole()))) };
            Ok(set)
        };
        let emitters = storage.parts.len();
        Ok(Rounds {
            count,
            sets: (0..emitters).map(set).collect::<Result<_, Error>>()?,
            upload: frame
                .stage(&[bytemuck::cast_slice(lists), bytemuck::cast_slice(&sent.words)])?,
            report: Readback::new(frame, (4 * REPORT_WORDS * emitters * seats) as u64)?,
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
            written.into_iter().chain([(ticks, Use::COMPUTE_READ)]).chain(launches)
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
            round: self.scales() as u32 + (1 + round) * seats,
            scales: self.scales() as u32,
            seats,
            entry: emitter.entry as u32,
            capacity: emitter.capacity,
            feed,
            launches: index as u32 * LAUNCHES,
            report: (index * REPORT_WORDS) as u32 * seats,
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
        let Some(((rounds, storage, _), built)) = self.work().zip(self.pipelines.built.as_ref())
        else {
            return;
        };
        let (job, (device, commands)) = (self.job(storage, emitter, round), frame.raw());
        let (point, stage) = (vk::PipelineBindPoint::COMPUTE, vk::ShaderStageFlags::COMPUTE);
        let (layout, sets) = (*common.layout, [rounds.sets[emitter].raw]);
        // SAFETY: the frame's contract, and the set has been written. The kernels clamp births to the
        // room in `work` and survivors to that in `state`, and check the rows of every table.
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

    /// Takes the staged frame as recorded.
    pub(super) fn commit(&mut self) {
        let Some(work) = self.staged.take() else { return };
        self.waiting = None;
        self.runs.clear();
        self.runs.extend(self.seats.iter().map(|seat| Some(seat.as_ref()?.run)));
        match work {
            Work::Wait(ticks) => self.waiting = Some(ticks),
            Work::Rest => {}
            Work::Run(rounds) => {
                self.replaced = None;
                self.reports.push_back(Report { words: rounds.report, runs: self.runs.clone() });
            }
        }
        while self.runs.pop_if(|run| run.is_none()).is_some() {}
    }

    pub(super) fn sources(&self) -> impl Iterator<Item = Source<'_>> + Clone {
        let outputs = self.storage.iter().flat_map(|it| it.outputs.iter().zip(&it.parts));
        let emitters = self.program.emitters.iter().zip(outputs);
        let emitters = emitters.zip(self.spans.chunks(self.seats.len().max(1)));
        let sources = emitters.map(|((emitter, (output, parts)), spans)| Source {
            emitter: (self.id, emitter.index),
            renderers: emitter.renderers(),
            exports: emitter.exports(),
            spans,
            capacity: parts.room,
            records: &output.records,
            words: &output.words,
        });
        sources.filter(|source| !source.renderers.is_empty())
    }
}
