//! What comes back from the GPU, some frames late: counts, bounds and, on request, the particles.

use std::collections::{HashMap, VecDeque};
use std::f32::consts::FRAC_1_SQRT_2;
use std::sync::Arc;

use framewright::glam::{DVec3, Vec3};
use framewright::math::{Bounds, Transform, WorldBounds};
use framewright::packet::ParticleRecord;
use framewright::packet::gpu::{Feed, GpuInstance, GpuProgram, Run};
use framewright::particles::{GpuEmitterReport, InstanceId};

use super::Simulation;
use super::effect::Running;
use super::storage::{Parts, REPORT_WORDS};
use crate::error::Error;
use crate::frame::Frame;
use crate::particles::source::{HEADER_WORDS, Reach, SPAN_MASK, Span};
use crate::readback::Readback;

/// Bounds are some frames old when they cull, so they are made this much larger.
const STALENESS: f64 = 1.5;

/// Who had a seat, and the anchor that their particles were then measured from.
type Seated = Option<(Run, DVec3)>;

/// A frame's report, for each emitter and seat.
#[derive(Debug)]
struct Report {
    words: Readback,
    runs: Vec<Seated>,
}

/// One effect's reports, from the newest that is finished on.
#[derive(Debug, Default)]
pub(super) struct Reports {
    queue: VecDeque<Report>,
    spare_words: Vec<Readback>,
    spare_runs: Vec<Vec<Seated>>,
}

impl Reports {
    /// Sets aside those that a later one has outdated.
    pub(super) fn retire(&mut self) {
        while self.queue.get(1).is_some_and(|report| report.words.bytes().is_some())
            && let Some(Report { words, runs }) = self.queue.pop_front()
        {
            self.spare_words.push(words);
            self.spare_runs.push(runs);
        }
    }

    pub(super) fn room(&mut self, frame: &Frame<'_>, bytes: u64) -> Result<Readback, Error> {
        Readback::reusing(self.spare_words.pop(), frame, bytes)
    }

    pub(super) fn push(&mut self, words: Readback, seats: &[Option<GpuInstance>]) {
        let mut runs = self.spare_runs.pop().unwrap_or_default();
        runs.clear();
        runs.extend(seats.iter().map(|seat| seat.as_ref().map(|it| (it.run, it.anchor))));
        self.queue.push_back(Report { words, runs });
    }

    fn latest(&self) -> Option<Finished<'_>> {
        self.queue.iter().rev().find_map(|Report { words, runs }| {
            Some(Finished { entries: words.bytes()?.as_chunks().0, runs })
        })
    }
}

#[derive(Clone, Copy)]
struct Finished<'a> {
    entries: &'a [[u8; 4 * REPORT_WORDS]],
    runs: &'a [Seated],
}

/// The inverse of the coding in the shader's `raise`.
fn decode(word: u32) -> f32 {
    f32::from_bits(if word >> 31 == 1 { word ^ 1 << 31 } else { !word })
}

fn frame_of(instance: &GpuInstance, anchor: DVec3, is_local: bool) -> Transform {
    if is_local { instance.pose } else { Transform::from_translation(anchor) }
}

impl Finished<'_> {
    fn of(
        self,
        (program, emitter): (&GpuProgram, usize),
        (instance, seat): (&GpuInstance, usize),
    ) -> Option<GpuEmitterReport> {
        let (_, anchor) = self.runs.get(seat)?.filter(|then| then.0 == instance.run)?;
        let [particles, dropped, reach @ ..]: [u32; REPORT_WORDS] =
            bytemuck::pod_read_unaligned(self.entries.get(emitter * self.runs.len() + seat)?);
        let emitter = &program.emitters[emitter];
        let measured = || {
            let reach = reach.map(decode);
            let (max, min) = (Vec3::from_slice(&reach[1..]), -Vec3::from_slice(&reach[4..]));
            let frame = frame_of(instance, anchor, emitter.is_local);
            let mut bounds = Bounds::from_min_max(min, max).transformed(&frame);
            let size = reach[0] * if emitter.is_local { instance.scale } else { 1.0 };
            bounds.half_extent += f64::from(size * FRAC_1_SQRT_2 + program.margin * instance.scale);
            bounds
        };
        let id = InstanceId::from_bits(instance.run.instance);
        let mut report = GpuEmitterReport::new(id, emitter.index);
        (report.particles, report.dropped) = (particles, dropped);
        report.bounds = (particles > 0).then(|| instance.bounds.unwrap_or_else(measured));
        Some(report)
    }
}

/// Where particles are likely to be, from where they were `measured` and where new ones are born.
fn likely(measured: Option<WorldBounds>, cradle: Reach) -> Reach {
    let Some(both) = cradle.bounds().map(|it| measured.map_or(it, |old| old.union(&it))) else {
        return cradle;
    };
    let both = WorldBounds { half_extent: both.half_extent * STALENESS, ..both };
    match (measured, cradle) {
        (Some(_), Reach::Within(_)) => Reach::Within(both),
        _ => Reach::Around(both),
    }
}

impl Running {
    /// Appends a span for each emitter and seat.
    pub(super) fn write_spans(&self, spans: &mut Vec<Span>) {
        let report = self.reports.latest();
        for (index, emitter) in self.program.emitters.iter().enumerate() {
            for (seat, instance) in self.seats.iter().enumerate() {
                let Some(instance) = instance.as_ref().filter(|_| self.occupied[seat]) else {
                    spans.push(Span::VACANT);
                    continue;
                };
                let here =
                    WorldBounds { center: instance.pose.translation, half_extent: DVec3::ZERO };
                let cradle = match emitter.feed {
                    Feed::Tick if emitter.roams => Reach::Anywhere,
                    Feed::Tick => Reach::Within(here),
                    Feed::Particles(source) | Feed::Events(source, _) => {
                        spans[source * self.seats.len() + seat].reach
                    }
                };
                let measured = || report?.of((&self.program, index), (instance, seat))?.bounds;
                spans.push(Span {
                    instance: instance.run.instance,
                    transform: frame_of(instance, instance.anchor, emitter.is_local),
                    reach: instance
                        .bounds
                        .map_or_else(|| likely(measured(), cradle), Reach::Within),
                });
            }
        }
    }

    fn reported(&self) -> impl Iterator<Item = GpuEmitterReport> {
        let known = self.reports.latest().zip(self.storage.as_ref().map(|it| &*it.program));
        known.into_iter().flat_map(|(report, program)| {
            let seated = self.seats.iter().zip(0..).filter_map(|(it, n)| Some((it.as_ref()?, n)));
            seated.flat_map(move |seated| {
                (0..program.emitters.len()).filter_map(move |it| report.of((program, it), seated))
            })
        })
    }
}

/// A copy of every GPU emitter's particles, which can be looked at once its frame has finished.
#[derive(Debug)]
pub struct GpuParticleReadback(Vec<EffectCopy>);

#[derive(Debug)]
struct EffectCopy {
    program: Arc<GpuProgram>,
    /// By the bits of the instance's id.
    seats: HashMap<u64, u32>,
    parts: Vec<Parts>,
    side: u32,
    state: Readback,
    records: Vec<Readback>,
}

/// One instance's share of an emitter's copy.
struct Share<'a> {
    copy: &'a EffectCopy,
    emitter: usize,
    /// The emitter's words, from its tags on.
    columns: &'a [[u8; 4]],
    slots: &'a [[u8; 4]],
}

impl Share<'_> {
    fn slots(&self) -> impl Iterator<Item = usize> {
        self.slots.iter().map(|&slot| u32::from_ne_bytes(slot) as usize)
    }
}

impl GpuParticleReadback {
    fn find(&self, instance: InstanceId, emitter: usize) -> Option<Share<'_>> {
        let (copy, &seat) =
            self.0.iter().find_map(|copy| Some((copy, copy.seats.get(&instance.to_bits())?)))?;
        let emitter = copy.program.emitters.iter().position(|it| it.index == emitter)?;
        let (parts, state) = (copy.parts[emitter], copy.state.bytes()?.as_chunks().0);
        let words = &state[parts.header() as usize..];
        let (count, columns) = (u32::from_ne_bytes(words[0]), &words[HEADER_WORDS as usize..]);
        let living = &state[parts.list(copy.side) as usize..][..count as usize];
        let owner = |slot| u32::from_ne_bytes(columns[u32::from_ne_bytes(slot) as usize]);
        let before = |seat| living.partition_point(|&slot| owner(slot) & SPAN_MASK < seat);
        Some(Share { copy, emitter, columns, slots: &living[before(seat)..before(seat + 1)] })
    }

    /// The particles of the emitter at this place in an instance's effect, oldest first, as a packet
    /// would carry them. It is `None` while the frame is unfinished, if the instance was not
    /// running, and if the emitter is not on the GPU.
    pub fn records(&self, instance: InstanceId, emitter: usize) -> Option<Vec<ParticleRecord>> {
        let share = self.find(instance, emitter)?;
        let records = share.copy.records[share.emitter].bytes()?;
        let records = records.as_chunks::<{ size_of::<ParticleRecord>() }>().0;
        Some(share.slots().map(|slot| bytemuck::cast(records[slot])).collect())
    }

    /// For each of those records, one part of an attribute that a renderer uses or lists.
    pub fn attribute(
        &self,
        instance: InstanceId,
        emitter: usize,
        name: &str,
        part: usize,
    ) -> Option<Vec<u32>> {
        let share @ Share { copy, emitter, columns, .. } = self.find(instance, emitter)?;
        let (_, exported) =
            copy.program.emitters[emitter].exports().iter().find(|it| it.0 == name)?;
        let first = (1 + exported.clone().nth(part)?) * copy.parts[emitter].room as usize;
        Some(share.slots().map(|slot| u32::from_ne_bytes(columns[first + slot])).collect())
    }
}

impl Simulation {
    pub(crate) fn reports(&self) -> impl Iterator<Item = GpuEmitterReport> {
        self.effects.iter().flat_map(Running::reported)
    }

    /// Copies what the frame's rounds have left.
    pub(crate) fn read(&self, frame: &Frame<'_>) -> Result<GpuParticleReadback, Error> {
        let running = self.effects.iter().filter_map(|it| Some((it, it.storage.as_ref()?)));
        let mut copies = Vec::new();
        for (effect, storage) in running.clone() {
            let seats = effect.seats.iter().zip(0..);
            let records = storage.records.iter().map(|it| Readback::new(frame, it.size()));
            copies.push(EffectCopy {
                program: storage.program.clone(),
                seats: seats.filter_map(|(it, n)| Some((it.as_ref()?.run.instance, n))).collect(),
                parts: storage.parts.clone(),
                side: storage.side,
                state: Readback::new(frame, storage.state.size())?,
                records: records.collect::<Result<_, _>>()?,
            });
        }
        for (copy, (_, storage)) in copies.iter().zip(running) {
            copy.state.record_from(frame, &storage.state);
            for (copy, records) in copy.records.iter().zip(&storage.records) {
                copy.record_from(frame, records);
            }
        }
        Ok(GpuParticleReadback(copies))
    }
}
