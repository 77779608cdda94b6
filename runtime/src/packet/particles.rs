//! The particles that were simulated on the CPU, ready to draw.

use super::{DrawInput, InputValue, ParticleRenderer};
use crate::id::define_id;
use crate::math::{Transform, WorldBounds};
use crate::peak::Peak;
use bytemuck::{Pod, Zeroable};
use framewright_shaders::internal::GpuParticle;
use glam::{Vec3, Vec4};
use std::mem::offset_of;
use std::ops::Range;
use std::sync::Arc;

define_id! {
    /// Names an effect that has been added to an [`Effects`](crate::particles::Effects).
    EffectId
}
define_id! {
    /// Names an instance of an effect.
    InstanceId
}

/// What every renderer needs of a particle, in 32 bytes that can go into a vertex buffer as they are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct ParticleRecord {
    /// Its centre, in the space of its span's [transform](ParticleSpan::transform).
    pub position: Vec3,
    /// Its width, in the same space.
    pub size: f32,
    /// Linear red, green, blue and alpha, as half-precision floats that are never negative.
    pub color: [u16; 4],
    /// Its rotation, in 65,536ths of a turn.
    pub rotation: u16,
    /// Its flipbook frame, in 64ths.
    pub frame: u16,
    /// It counts up with each birth in its emitter, and wraps. Records are in no particular order,
    /// so this is what keeps ties in a sort from flickering.
    pub id: u32,
}

// Shaders read these bytes as a `GpuParticle`.
const _: () = {
    assert!(size_of::<ParticleRecord>() == size_of::<GpuParticle>());
    assert!(offset_of!(ParticleRecord, position) == offset_of!(GpuParticle, position));
    assert!(offset_of!(ParticleRecord, size) == offset_of!(GpuParticle, size));
    assert!(offset_of!(ParticleRecord, color) == offset_of!(GpuParticle, color));
    assert!(offset_of!(ParticleRecord, rotation) == offset_of!(GpuParticle, rotation_frame));
    assert!(offset_of!(ParticleRecord, frame) == offset_of!(GpuParticle, rotation_frame) + 2);
    assert!(offset_of!(ParticleRecord, id) == offset_of!(GpuParticle, id));
};

impl ParticleRecord {
    /// [`color`](Self::color) as `f32`.
    pub fn unpack_color(&self) -> Vec4 {
        let widen = |half: u16| if half == 0 { 0 } else { (u32::from(half) << 13) + (112 << 23) };
        self.color.map(widen).map(f32::from_bits).into()
    }
}

/// The particles of one emitter of one instance.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ParticleSpan {
    /// Whose they are.
    pub instance: InstanceId,
    /// From the particles' space to the world.
    pub transform: Transform,
    /// What to cull the particles by.
    pub bounds: WorldBounds,
    /// What to test for occlusion: the host's box if it has set one, or else the bounds.
    pub occlusion_bounds: WorldBounds,
    /// Which of the group's particles these are. It is never empty.
    pub particles: Range<usize>,
    /// The instance's [tint](crate::particles::Effects::set_tint). Multiply each record's colour by it.
    pub tint: Vec4,
    /// The instance's layers. A view shows a renderer if some layer is in the masks of all three.
    pub layers: u32,
}

/// Some of a span's particles that lie close together, from [`ParticleGroup::parts`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ParticlePart {
    /// What to cull these particles by.
    pub bounds: WorldBounds,
    /// Which of the group's particles these are. It is never empty.
    pub particles: Range<usize>,
}

/// The particles of one emitter, for some of its effect's instances.
#[derive(Debug, Default)]
pub struct ParticleGroup {
    /// The bits of the effect's id.
    pub(crate) effect: u64,
    /// The emitter's index in its effect.
    pub(crate) emitter: usize,
    /// The batch slot in which the simulation keeps these particles.
    pub(crate) batch_slot: usize,
    pub(crate) render_settings: Option<Arc<RenderSettings>>,
    pub(crate) spans: Vec<ParticleSpan>,
    /// The parts of all the spans, in order, or none if the spans are not divided.
    pub(crate) parts: Vec<ParticlePart>,
    /// The particles, and after them what earlier frames left. The vector keeps its greatest
    /// length, so that it is never zeroed only to be overwritten.
    pub(crate) records: Vec<ParticleRecord>,
    /// The exported attributes: a column for each word.
    pub(crate) words: Vec<Vec<u32>>,
}

/// What a renderer needs to know of an emitter.
#[derive(Debug)]
pub(crate) struct RenderSettings {
    /// The emitter's name, for warnings.
    pub(crate) name: String,
    pub(crate) renderers: Vec<ParticleRenderer>,
    /// The attributes that renderers need beyond a record's, with their words in the group.
    pub(crate) exports: Vec<(String, Range<usize>)>,
}

impl ParticleGroup {
    /// The effect, and the emitter's place in it. Groups for which both are the same can share a draw.
    pub fn emitter(&self) -> (EffectId, usize) {
        (EffectId::from_bits(self.effect), self.emitter)
    }

    /// The emitter's renderers, in draw order. There is at least one.
    pub fn renderers(&self) -> &[ParticleRenderer] {
        self.render_settings.as_ref().map_or(&[], |it| &it.renderers)
    }

    /// The instances that have particles, and are not hidden.
    pub fn spans(&self) -> &[ParticleSpan] {
        &self.spans
    }

    /// The parts that make up one of its spans, in order, for culling. The span of a crowd's
    /// [FX](crate::fx) is divided by place, though never through a ribbon. Any other is one part.
    pub fn parts(&self, span: &ParticleSpan) -> impl Iterator<Item = ParticlePart> {
        let before = |record| self.parts.partition_point(|part| part.particles.start < record);
        let own = self.parts.get(before(span.particles.start)..before(span.particles.end));
        let whole = ParticlePart { bounds: span.bounds, particles: span.particles.clone() };
        own.unwrap_or_default().iter().cloned().chain(self.parts.is_empty().then_some(whole))
    }

    /// All the particles.
    pub fn records(&self) -> &[ParticleRecord] {
        &self.records[..self.spans.last().map_or(0, |span| span.particles.end)]
    }

    /// One part of an attribute that a renderer uses or lists in `attributes`: a word for each
    /// record, which holds the bits of a float, an integer, or all ones for true.
    pub fn attribute(&self, name: &str, part: usize) -> Option<&[u32]> {
        let (_, words) =
            self.render_settings.as_ref()?.exports.iter().find(|export| export.0 == name)?;
        Some(&self.words[words.clone().nth(part)?])
    }

    /// The value that an input of one of its renderers has for the record with this index. It is the
    /// input's default if the effect gives none, or if there is no such record.
    pub fn input(&self, renderer: &ParticleRenderer, input: DrawInput, record: usize) -> Vec4 {
        let mut value = renderer.constant(input);
        if let Some(InputValue::Attribute { name, parts }) = renderer.input(input) {
            for part in 0..*parts {
                let word = self.attribute(name, part).and_then(|words| words.get(record));
                value[part] = word.map_or(value[part], |&bits| f32::from_bits(bits));
            }
        }
        value
    }
}

/// A frame's particles. Keep it and write it again: it reuses its memory.
#[derive(Debug, Default)]
pub struct ParticleFrame {
    pub(crate) groups: Vec<ParticleGroup>,
    /// How many of the groups belong to this frame. The others are kept for their memory.
    pub(crate) used: usize,
    peak: Peak,
    /// After a peak has passed, how many more writings it takes to give its memory back.
    writings_left: u8,
}

impl ParticleFrame {
    /// Gives back the memory of a peak that has passed. It is called after each writing.
    pub(crate) fn shrink_after_peak(&mut self) {
        let bytes = |it: &ParticleGroup| {
            size_of_val(it) + size_of_val(it.spans()) + size_of_val(it.records())
        };
        if self.peak.has_passed(self.groups().iter().map(bytes).sum()) {
            self.writings_left = 24;
        }
        // The batches of the peak take 16 frames to go, and their groups grow again until then. Groups
        // also exchange their records with the batches, so one shrinking would not reach all.
        self.writings_left = self.writings_left.saturating_sub(1);
        if (1..=4).contains(&self.writings_left) {
            self.groups.truncate(self.used);
            self.groups.shrink_to_fit();
            for group in &mut self.groups {
                group.records.truncate(2 * group.records().len());
                group.records.shrink_to_fit();
                group.spans.shrink_to_fit();
                group.words.iter_mut().for_each(Vec::shrink_to_fit);
            }
        }
    }

    /// A group for each batch of instances and each of its emitters. A batch whose instances are all
    /// complete may be left out.
    pub fn groups(&self) -> &[ParticleGroup] {
        &self.groups[..self.used]
    }
}
