//! One effect on the GPU: it seats its instances, and keeps room for their particles.

use std::borrow::Cow;
use std::sync::Arc;

use framewright::packet::gpu::{Feed, GpuEffect, GpuInstance, GpuProgram, Run};

use super::SimulationStats;
use super::images::Images;
use super::pipelines::{Building, Common, KERNELS};
use super::reports::Reports;
use super::rounds::Rounds;
use super::storage::{Need, Storage};
use crate::buffer::Buffer;
use crate::descriptors::DescriptorSet;
use crate::error::Error;
use crate::frame::Frame;
use crate::particles::source::{Source, Span};

/// For how many frames an effect with no instance keeps its buffers.
const PATIENCE: u32 = 256;

#[derive(Debug)]
pub(super) struct Running {
    pub(super) id: u64,
    /// The latest version. Until its pipelines are ready, the storage stays that of the one before.
    pub(super) program: Arc<GpuProgram>,
    pub(super) pipelines: Building,
    /// The ticks that came before the pipelines were ready.
    waiting: Option<GpuEffect>,
    /// Whose particles each seat has, in the commands recorded so far.
    runs: Vec<Option<Run>>,
    /// Who has each seat in the staged frame.
    pub(super) seats: Vec<Option<GpuInstance>>,
    /// Whether each seat can have particles, in the staged frame and in the commands so far.
    pub(super) occupied: Vec<bool>,
    was_occupied: Vec<bool>,
    pub(super) storage: Option<Storage>,
    /// If no frame has used the storage yet, it is to start as this one ended, or empty.
    pub(super) replaced: Option<Option<Storage>>,
    pub(super) ticks: Option<Buffer>,
    pub(super) images: Images,
    /// One for each emitter, in the staged frame.
    pub(super) sets: Vec<DescriptorSet>,
    pub(super) reports: Reports,
    /// For each emitter, a span for each seat.
    spans: Vec<Span>,
    idle_frames: u32,
    /// What is uploaded before the ticks: the emitters' parts, the scales, the images' starts, and
    /// each round's list.
    pub(super) lists: Vec<u32>,
    needs: Vec<Need>,
    pub(super) staged: Option<Work>,
}

#[derive(Debug)]
pub(super) enum Work {
    Wait(GpuEffect),
    /// The pipelines are ready, and there is nothing for them to do.
    Rest,
    Run(Rounds),
}

fn rounds_of(sent: &GpuEffect) -> u32 {
    sent.instances.iter().map(|instance| instance.steps).max().unwrap_or(0)
}

impl Running {
    pub(super) fn new(sent: &GpuEffect, pipelines: Building) -> Self {
        Self {
            id: sent.effect,
            program: sent.program.clone(),
            pipelines,
            waiting: None,
            runs: Vec::new(),
            seats: Vec::new(),
            occupied: Vec::new(),
            was_occupied: Vec::new(),
            storage: None,
            replaced: None,
            ticks: None,
            images: Images::default(),
            sets: Vec::new(),
            reports: Reports::default(),
            spans: Vec::new(),
            idle_frames: 0,
            lists: Vec::new(),
            needs: Vec::new(),
            staged: None,
        }
    }

    /// Moves on to another version, which the ticks that wait mean nothing to. It returns the old
    /// pipelines.
    pub(super) fn reload(&mut self, sent: &GpuEffect, pipelines: Building) -> Building {
        (self.program, self.waiting) = (sent.program.clone(), None);
        if let Some(old) = self.replaced.take() {
            // A frame that failed has left a storage that holds nothing yet.
            self.storage = old;
            self.seats.clear();
            self.spans.clear();
        }
        std::mem::replace(&mut self.pipelines, pipelines)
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
            stats.memory_bytes += self.storage.as_ref().map_or(0, Storage::bytes);
            self.staged = Some(Work::Wait(backlog.unwrap_or_else(|| sent.clone())));
            return Ok(());
        }
        let mut sent = backlog.map_or(Cow::Borrowed(sent), Cow::Owned);
        self.reports.retire();
        self.spans.clear();
        let empties = self.seat(&sent, seat_hints);
        // An error would not help here: the steps that wait could only grow in number.
        let limit = frame.device().limits.max_storage_buffer_range.into();
        while rounds_of(&sent) > 1 && self.tick_bytes(&sent, rounds_of(&sent)) > limit {
            sent = Cow::Owned(sent.halved());
            // The seats say where their ticks are.
            self.seat(&sent, seat_hints);
        }
        let sent = &*sent;
        stats.joined_steps += sent.joined;
        self.staged = Some(Work::Rest);
        if self.seats.is_empty() {
            self.idle_frames = self.idle_frames.saturating_add(1);
            if self.idle_frames >= PATIENCE {
                (self.storage, self.replaced, self.ticks) = (None, None, None);
                self.images = Images::default();
            }
        } else {
            self.idle_frames = 0;
            let rounds = self.measure(sent, stats);
            self.reserve(frame)?;
            let rounds = rounds.max((empties || self.replaced.is_some()).into());
            if rounds > 0 {
                let rounds = self.stage_rounds(frame, sent, common, rounds)?;
                stats.upload_bytes += rounds.upload.range + rounds.patch_bytes;
                stats.dispatches +=
                    u64::from(rounds.count) * (KERNELS.len() * self.sets.len()) as u64;
                self.staged = Some(Work::Run(rounds));
            }
        }
        stats.memory_bytes += self.storage.as_ref().map_or(0, Storage::bytes);
        let mut spans = std::mem::take(&mut self.spans);
        self.write_spans(&mut spans);
        self.spans = spans;
        Ok(())
    }

    /// Gives each instance its old seat or an empty one, and says whether any seat is to be emptied.
    /// One that is left now is emptied in this frame, and can be taken from the next on.
    ///
    /// Ticks stop once all particles should be dead. Those that have missed a step, in a reload or a
    /// lost packet, would then stand still for ever, so their seat is emptied too.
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
        self.occupied.clear();
        self.occupied.resize(self.runs.len(), false);
        let mut empty = (0..).filter(|&seat| self.runs.get(seat).is_none_or(Option::is_none));
        let mut stayers = 0;
        for (index, instance) in sent.instances.iter().enumerate() {
            let hint = hints.get(slot(instance.run)).map(|&seat| seat as usize);
            let old = hint.filter(|&seat| self.runs.get(seat) == Some(&Some(instance.run)));
            stayers += usize::from(old.is_some());
            let seat = old.or_else(|| empty.next()).expect("seats never run out");
            self.seats.resize(self.seats.len().max(seat + 1), None);
            self.seats[seat] = Some(instance.clone());
            self.occupied.resize(self.seats.len(), false);
            self.occupied[seat] = sent.may_hold(index);
        }
        let mut changes = self.was_occupied.iter().zip(&self.occupied);
        stayers < self.runs.iter().flatten().count() || changes.any(|(&was, &is)| was && !is)
    }

    /// Works out the room that each emitter needs, and returns the number of rounds.
    fn measure(&mut self, sent: &GpuEffect, stats: &mut SimulationStats) -> u32 {
        stats.steps += sent.instances.iter().map(|it| u64::from(it.steps)).sum::<u64>();
        let rounds = rounds_of(sent);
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
            self.needs.push(Need { particles, births, rounds });
        }
        rounds
    }

    fn reserve(&mut self, frame: &Frame<'_>) -> Result<(), Error> {
        let (old, needs) = (self.storage.as_ref(), (self.seats.len(), &self.needs[..]));
        if !old.is_some_and(|old| old.suits(&self.program, needs.0, needs.1)) {
            let new = Storage::new(frame.device(), &self.program, needs, old)?;
            if old.is_some_and(|old| !Arc::ptr_eq(&old.program, &self.program)) {
                self.reports = Reports::default();
            }
            let old = self.storage.replace(new);
            self.replaced.get_or_insert(old);
        }
        Ok(())
    }

    /// The copy of the lists that has the living, once the staged frame has been recorded.
    pub(super) fn side(&self) -> u32 {
        self.storage.as_ref().map_or(0, |storage| (storage.side + self.rounds()) % 2)
    }

    /// Takes the staged frame as recorded.
    pub(super) fn commit(&mut self) {
        let rounds = match self.staged.take() {
            Some(Work::Wait(ticks)) => return self.waiting = Some(ticks),
            Some(Work::Run(rounds)) => Some(rounds),
            Some(Work::Rest) => None,
            None => return,
        };
        self.waiting = None;
        self.runs.clear();
        self.runs.extend(self.seats.iter().map(|seat| Some(seat.as_ref()?.run)));
        self.was_occupied.clone_from(&self.occupied);
        if let Some((rounds, storage)) = rounds.zip(self.storage.as_mut()) {
            self.replaced = None;
            self.images.commit();
            storage.advance(rounds.count, &self.needs);
            self.reports.push(rounds.report, &self.seats);
        }
        while self.runs.pop_if(|run| run.is_none()).is_some() {}
    }

    pub(super) fn sources(&self) -> impl Iterator<Item = Source<'_>> + Clone {
        let all = self.storage.iter().flat_map(move |storage| {
            let spans = self.spans.chunks(self.seats.len().max(1));
            spans.zip(&storage.program.emitters).enumerate().map(move |(n, (spans, emitter))| {
                let parts = storage.parts[n];
                Source {
                    emitter: (self.id, emitter.index),
                    renderers: emitter.renderers(),
                    exports: emitter.exports(),
                    spans,
                    capacity: parts.room,
                    living: parts.list(self.side()) - parts.header(),
                    records: &storage.records[n],
                    words: &storage.state,
                    offset: 4 * u64::from(parts.header()),
                }
            })
        });
        all.filter(|source| !source.renderers.is_empty())
    }
}
