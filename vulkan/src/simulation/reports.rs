//! What comes back from the GPU, some frames late: counts, bounds and, on request, the particles.

use std::collections::HashMap;
use std::f32::consts::FRAC_1_SQRT_2;
use std::sync::Arc;

use framewright::glam::{DVec3, Vec3};
use framewright::math::{Bounds, Transform, WorldBounds};
use framewright::packet::ParticleRecord;
use framewright::packet::gpu::{GpuInstance, GpuProgram, Run};
use framewright::particles::InstanceId;

use super::Simulation;
use super::effect::Running;
use super::storage::REPORT_WORDS;
use crate::error::Error;
use crate::frame::Frame;
use crate::particles::source::{HEADER_WORDS, Span};
use crate::readback::Readback;

/// Bounds are some frames old when they cull, so they are made this much larger.
const STALENESS: f64 = 1.5;

/// One GPU emitter of one instance, as of the last frame that has been reported finished.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct GpuEmitterReport {
    /// The instance.
    pub instance: InstanceId,
    /// The emitter's place in its effect.
    pub emitter: usize,
    /// How many particles were alive.
    pub particles: u32,
    /// How many were refused for want of capacity, since the instance last started.
    pub dropped: u32,
    /// The bounds of the particles, if there were any.
    pub bounds: Option<WorldBounds>,
}

/// A frame's report, for each emitter and seat.
#[derive(Debug)]
pub(super) struct Report {
    pub(super) words: Readback,
    pub(super) runs: Vec<Option<Run>>,
}

impl Report {
    pub(super) fn is_finished(&self) -> bool {
        self.words.bytes().is_some()
    }

    fn of(&self, run: Run, emitter: usize, seat: usize) -> Option<[u32; REPORT_WORDS]> {
        self.runs.get(seat).filter(|&&then| then == Some(run))?;
        let mut entries = self.words.bytes()?.chunks_exact(4 * REPORT_WORDS);
        Some(bytemuck::pod_read_unaligned(entries.nth(emitter * self.runs.len() + seat)?))
    }
}

/// The inverse of the coding in the shader's `raise`.
fn decode(word: u32) -> f32 {
    f32::from_bits(if word >> 31 == 1 { word ^ 1 << 31 } else { !word })
}

impl Running {
    fn frame_of(&self, instance: &GpuInstance, emitter: usize) -> Transform {
        let is_local = self.program.emitters[emitter].is_local;
        if is_local { instance.pose } else { Transform::from_translation(instance.anchor) }
    }

    fn report(&self, emitter: usize, seat: usize) -> Option<GpuEmitterReport> {
        let instance = self.seats[seat].as_ref()?;
        let report = self.reports.iter().rfind(|report| report.is_finished())?;
        let [particles, dropped, reach @ ..] = report.of(instance.run, emitter, seat)?;
        let measured = || {
            let reach = reach.map(decode);
            let (max, min) = (Vec3::from_slice(&reach[1..]), -Vec3::from_slice(&reach[4..]));
            let mut bounds =
                Bounds::from_min_max(min, max).transformed(&self.frame_of(instance, emitter));
            let radius = reach[0] * FRAC_1_SQRT_2 + self.program.margin;
            bounds.half_extent += f64::from(radius * instance.scale);
            bounds
        };
        Some(GpuEmitterReport {
            instance: InstanceId::from_bits(instance.run.instance),
            emitter: self.program.emitters[emitter].index,
            particles,
            dropped,
            bounds: (particles > 0).then(|| instance.bounds.unwrap_or_else(measured)),
        })
    }

    /// Particles that have been born since the last report are likely to be near the instance.
    pub(super) fn span(&self, emitter: usize, seat: usize) -> Span {
        let Some(instance) = &self.seats[seat] else {
            return Span { instance: 0, transform: Transform::IDENTITY, bounds: None };
        };
        let likely = || {
            let here = WorldBounds { center: instance.pose.translation, half_extent: DVec3::ZERO };
            let bounds = self.report(emitter, seat)?.bounds?.union(&here);
            Some(WorldBounds { half_extent: bounds.half_extent * STALENESS, ..bounds })
        };
        Span {
            instance: instance.run.instance,
            transform: self.frame_of(instance, emitter),
            bounds: instance.bounds.or_else(likely),
        }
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
    /// Each emitter's room, records and words.
    emitters: Vec<(usize, [Readback; 2])>,
}

/// One instance's share of an emitter's copy.
struct Share<'a> {
    copy: &'a EffectCopy,
    emitter: usize,
    particles: std::ops::Range<usize>,
}

impl GpuParticleReadback {
    fn find(&self, instance: InstanceId, emitter: usize) -> Option<Share<'_>> {
        let (copy, &seat) =
            self.0.iter().find_map(|copy| Some((copy, copy.seats.get(&instance.to_bits())?)))?;
        let emitter = copy.program.emitters.iter().position(|it| it.index == emitter)?;
        let words = copy.emitters[emitter].1[1].bytes()?.as_chunks().0;
        let owners = &words[HEADER_WORDS as usize..][..u32::from_ne_bytes(words[0]) as usize];
        let before = |seat| owners.partition_point(|&owner| u32::from_ne_bytes(owner) < seat);
        Some(Share { copy, emitter, particles: before(seat)..before(seat + 1) })
    }

    /// The particles of the emitter at this place in an instance's effect, oldest first, as a packet
    /// would carry them. It is `None` while the frame is unfinished, if the instance was not
    /// running, and if the emitter is not on the GPU.
    pub fn records(&self, instance: InstanceId, emitter: usize) -> Option<Vec<ParticleRecord>> {
        let Share { copy, emitter, particles } = self.find(instance, emitter)?;
        let records =
            copy.emitters[emitter].1[0].bytes()?.as_chunks::<{ size_of::<ParticleRecord>() }>().0;
        Some(records[particles].iter().copied().map(bytemuck::cast).collect())
    }

    /// For each of those records, one part of an attribute that a renderer uses or lists.
    pub fn attribute(
        &self,
        instance: InstanceId,
        emitter: usize,
        name: &str,
        part: usize,
    ) -> Option<Vec<u32>> {
        let Share { copy, emitter, particles } = self.find(instance, emitter)?;
        let (_, columns) =
            copy.program.emitters[emitter].exports().iter().find(|it| it.0 == name)?;
        let (room, [_, words]) = &copy.emitters[emitter];
        let first = HEADER_WORDS as usize + (1 + columns.clone().nth(part)?) * room;
        let words = &words.bytes()?.as_chunks().0[first..][particles];
        Some(words.iter().copied().map(u32::from_ne_bytes).collect())
    }
}

impl Simulation {
    pub(crate) fn reports(&self) -> impl Iterator<Item = GpuEmitterReport> {
        self.effects.iter().flat_map(|effect| {
            let of_seat = move |seat| {
                (0..effect.program.emitters.len()).filter_map(move |it| effect.report(it, seat))
            };
            (0..effect.seats.len()).flat_map(of_seat)
        })
    }

    /// Copies what the frame's rounds have left.
    pub(crate) fn read(&self, frame: &Frame<'_>) -> Result<GpuParticleReadback, Error> {
        let running = self.effects.iter().filter_map(|it| Some((it, it.storage.as_ref()?)));
        let mut copies = Vec::new();
        for (effect, storage) in running.clone() {
            let mut emitters = Vec::new();
            for (output, parts) in storage.outputs.iter().zip(&storage.parts) {
                let [records, words] =
                    [&output.records, &output.words].map(|it| Readback::new(frame, it.size()));
                emitters.push((parts.room as usize, [records?, words?]));
            }
            let seats = effect.seats.iter().zip(0..);
            let seats =
                seats.filter_map(|(it, seat)| Some((it.as_ref()?.run.instance, seat))).collect();
            copies.push(EffectCopy { program: effect.program.clone(), seats, emitters });
        }
        let outputs = running.flat_map(|(_, storage)| &storage.outputs);
        for ((_, [records, words]), output) in
            copies.iter().flat_map(|it| &it.emitters).zip(outputs)
        {
            records.record_from(frame, &output.records);
            words.record_from(frame, &output.words);
        }
        Ok(GpuParticleReadback(copies))
    }
}
