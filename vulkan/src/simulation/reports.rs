//! The counts and bounds that come back from the GPU some frames late, and the estimate from them
//! of where particles are now. That estimate orders instances, and never culls them.

use std::collections::VecDeque;

use framewright::glam::DVec3;
use framewright::math::{Bounds, Transform, WorldBounds};
use framewright::packet::gpu::{DrawnRadius, GpuInstance, GpuProgram, InstanceEpoch, SpawnSource};
use framewright::particles::{GpuEmitterReport, InstanceId};
use framewright_shaders::internal::InstanceReport;

use super::Simulation;
use super::effect::EffectState;
use crate::base::error::Error;
use crate::base::frame::Frame;
use crate::base::readback::Readback;
use crate::particles::source::{InstanceSpan, SpanBounds};

/// Reported bounds are some frames old when they are used, so they are enlarged by this
/// factor.
const BOUNDS_MARGIN: f64 = 1.5;

/// The instance that had a slot when a report was made, with its local origin at that time.
type SlotOwner = Option<(InstanceEpoch, DVec3)>;

/// A frame's report, for each emitter and instance slot.
#[derive(Debug)]
struct Report {
    words: Readback,
    epochs: Vec<SlotOwner>,
}

/// One effect's reports: the newest that has finished, and those that are still in flight.
#[derive(Debug, Default)]
pub(super) struct Reports {
    queue: VecDeque<Report>,
    /// This field and the next keep the memory of outdated reports.
    spare_words: Vec<Readback>,
    spare_epochs: Vec<Vec<SlotOwner>>,
}

impl Reports {
    /// Recycles each report that a later, finished one has outdated.
    pub(super) fn retire(&mut self) {
        while self.queue.get(1).is_some_and(|report| report.words.bytes().is_some())
            && let Some(Report { words, epochs }) = self.queue.pop_front()
        {
            self.spare_words.push(words);
            self.spare_epochs.push(epochs);
        }
    }

    pub(super) fn next_readback(
        &mut self,
        frame: &Frame<'_>,
        bytes: u64,
    ) -> Result<Readback, Error> {
        Readback::reusing(self.spare_words.pop(), frame, bytes)
    }

    pub(super) fn push(&mut self, words: Readback, instances: &[Option<GpuInstance>]) {
        let mut epochs = self.spare_epochs.pop().unwrap_or_default();
        epochs.clear();
        epochs.extend(
            instances.iter().map(|slot| slot.as_ref().map(|it| (it.epoch, it.local_origin))),
        );
        self.queue.push_back(Report { words, epochs });
    }

    fn latest(&self) -> Option<Finished<'_>> {
        self.queue.iter().rev().find_map(|Report { words, epochs }| {
            Some(Finished { entries: words.bytes()?.as_chunks().0, epochs })
        })
    }
}

/// A report whose frame has finished.
#[derive(Clone, Copy)]
struct Finished<'a> {
    entries: &'a [[u8; size_of::<InstanceReport>()]],
    epochs: &'a [SlotOwner],
}

/// From the space of an emitter's particles to the world.
fn transform_of(instance: &GpuInstance, local_origin: DVec3, is_local: bool) -> Transform {
    if is_local { instance.pose } else { Transform::from_translation(local_origin) }
}

impl Finished<'_> {
    /// What the report says of one emitter of an instance, unless another instance had the slot
    /// then.
    fn of(
        self,
        (program, emitter): (&GpuProgram, usize),
        radii: &[DrawnRadius],
        (instance, slot): (&GpuInstance, usize),
    ) -> Option<GpuEmitterReport> {
        let (_, local_origin) = self.epochs.get(slot)?.filter(|then| then.0 == instance.epoch)?;
        let entry @ InstanceReport { particles, dropped, .. } =
            bytemuck::pod_read_unaligned(self.entries.get(emitter * self.epochs.len() + slot)?);
        let (radius, emitter) = (*radii.get(emitter)?, &program.emitters[emitter]);
        let measured = || {
            let [min, max] = entry.corners();
            let transform = transform_of(instance, local_origin, emitter.is_local);
            let mut bounds = Bounds::from_min_max(min, max).transformed(&transform);
            let drawn = f64::from(entry.max_size() * radius.per_size)
                + radius.of_stretch(entry.max_speed_squared());
            let scale = f64::from(instance.scale.abs());
            bounds.half_extent += drawn * if emitter.is_local { scale } else { 1.0 }
                + f64::from(program.margin) * scale;
            bounds
        };
        let id = InstanceId::from_bits(instance.epoch.instance);
        let mut report = GpuEmitterReport::new(id, emitter.index);
        (report.particles, report.dropped) = (particles, dropped);
        report.bounds = (particles > 0).then(|| instance.bounds.unwrap_or_else(measured));
        Some(report)
    }
}

/// Estimates where particles are, from where they were `measured` and where new ones are born.
fn estimate_bounds(measured: Option<WorldBounds>, births: SpanBounds) -> SpanBounds {
    let Some(both) = births.known().map(|it| measured.map_or(it, |old| old.union(&it))) else {
        return births;
    };
    SpanBounds::Around(WorldBounds { half_extent: both.half_extent * BOUNDS_MARGIN, ..both })
}

impl EffectState {
    /// Appends a span for each emitter and instance slot.
    pub(super) fn write_spans(&self, spans: &mut Vec<InstanceSpan>) {
        let report = self.reports.latest();
        for (index, emitter) in self.program.emitters.iter().enumerate() {
            for (slot, instance) in self.slots.instances.iter().enumerate() {
                let Some(instance) = instance.as_ref().filter(|_| self.slots.occupied[slot]) else {
                    spans.push(InstanceSpan::VACANT);
                    continue;
                };
                let here =
                    WorldBounds { center: instance.pose.translation, half_extent: DVec3::ZERO };
                let births = match emitter.spawn_source {
                    SpawnSource::Step if emitter.spawns_anywhere => SpanBounds::Anywhere,
                    SpawnSource::Step => SpanBounds::Around(here),
                    SpawnSource::Particles(source)
                    | SpawnSource::Events(source, _)
                    | SpawnSource::Parents(source, _) => {
                        spans[source * self.slots.instances.len() + slot].bounds
                    }
                };
                let measured =
                    || report?.of((&self.program, index), &self.radii, (instance, slot))?.bounds;
                spans.push(InstanceSpan {
                    instance: instance.epoch.instance,
                    transform: transform_of(instance, instance.local_origin, emitter.is_local),
                    bounds: instance
                        .bounds
                        .map_or_else(|| estimate_bounds(measured(), births), SpanBounds::Within),
                    occlusion_bounds: instance.bounds,
                    margin: self.program.margin * instance.scale.abs(),
                    tint: instance.tint,
                    layers: instance.layers_of(emitter),
                });
            }
        }
    }

    fn reported(&self) -> impl Iterator<Item = GpuEmitterReport> {
        let known = self.reports.latest().zip(self.buffers.as_ref().map(|it| &*it.program));
        known.into_iter().flat_map(move |(report, program)| {
            let occupied =
                self.slots.instances.iter().zip(0..).filter_map(|(it, n)| Some((it.as_ref()?, n)));
            occupied.flat_map(move |occupied| {
                (0..program.emitters.len())
                    .filter_map(move |it| report.of((program, it), &self.radii, occupied))
            })
        })
    }
}

impl Simulation {
    pub(crate) fn reports(&self) -> impl Iterator<Item = GpuEmitterReport> {
        self.effects.iter().flat_map(EffectState::reported)
    }
}
