//! The particles that were simulated on the CPU.

use std::mem::offset_of;

use framewright::bytemuck;
use framewright::packet::{FramePacket, ParticleGroup, ParticleRecord};

use super::FwPacket;
use crate::arguments::{Growing, growing};
use crate::handle::Handle;
use crate::ids::{FwEffectId, FwInstanceId};
use crate::math::{FwTransform, FwVec3, FwVec4, FwWorldBounds};
use crate::results::{FwRange, FwText};
use crate::status::{Failure, FwStatus, Out, Result, returning};

/// What every renderer needs of a particle, in 32 bytes that can go into a vertex buffer as they are.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct FwParticleRecord {
    /// Its centre and its width, in the space of its span's transform.
    pub position: FwVec3,
    pub width: f32,
    /// Linear red, green, blue and alpha, as half-precision floats that are never negative.
    pub color: [u16; 4],
    /// In 65,536ths of a turn.
    pub rotation: u16,
    /// Its flipbook frame, in 64ths.
    pub frame: u16,
    /// It counts up with each birth in its emitter, and wraps. Records are in no order, so break ties in a sort by this.
    pub id: u32,
}

// The host reads the runtime's records in place.
const _: () = {
    assert!(size_of::<FwParticleRecord>() == size_of::<ParticleRecord>());
    assert!(offset_of!(FwParticleRecord, width) == offset_of!(ParticleRecord, size));
    assert!(offset_of!(FwParticleRecord, color) == offset_of!(ParticleRecord, color));
    assert!(offset_of!(FwParticleRecord, rotation) == offset_of!(ParticleRecord, rotation));
    assert!(offset_of!(FwParticleRecord, frame) == offset_of!(ParticleRecord, frame));
    assert!(offset_of!(FwParticleRecord, id) == offset_of!(ParticleRecord, id));
};

/// A record's colour, as floats.
#[unsafe(no_mangle)]
pub extern "C" fn fw_particle_color(record: FwParticleRecord) -> FwVec4 {
    ParticleRecord { color: record.color, ..bytemuck::Zeroable::zeroed() }.unpack_color().into()
}

/// The particles of one emitter, for some of its effect's instances. Groups of the same effect and emitter can share a draw.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwParticleGroup {
    pub size: u32,
    pub effect: FwEffectId,
    /// The emitter's place in its effect.
    pub emitter: u32,
    pub records: *const FwParticleRecord,
    pub record_count: usize,
}
growing!(FwParticleGroup, fw_init_particle_group);

/// Lists the groups of the frame's particles. The functions below know a group by its place in this list.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_packet_particle_groups(
    packet: Option<&FwPacket>,
    groups: *mut FwParticleGroup,
    capacity: usize,
    count: Out<usize>,
) -> FwStatus {
    returning(count, || {
        let packet = FwPacket::shared(packet)?;
        let items = packet.particles().groups().iter().map(|group| FwParticleGroup {
            size: 0,
            effect: group.emitter().0.into(),
            emitter: group.emitter().1 as u32,
            records: group.records().as_ptr().cast(),
            record_count: group.records().len(),
        });
        // SAFETY: the host promises room for `capacity` structs, of the size that the first states.
        unsafe { FwParticleGroup::fill_array(groups, capacity, items) }
    })
}

pub(super) fn nth<'a, T>(items: &'a [T], n: usize, what: &str) -> Result<&'a T> {
    items.get(n).ok_or_else(|| FwStatus::Invalid.because(format_args!("there is no {what} {n}")))
}

pub(super) fn group_of(packet: &FramePacket, group: usize) -> Result<&ParticleGroup> {
    nth(packet.particles().groups(), group, "particle group")
}

/// The particles of one emitter of one instance.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwParticleSpan {
    pub size: u32,
    pub instance: FwInstanceId,
    /// A view shows a renderer if some layer is in the masks of the view, the renderer and this.
    pub layers: u32,
    /// Multiply each record's colour by it.
    pub tint: FwVec4,
    /// From the particles' space to the world.
    pub transform: FwTransform,
    /// What to cull them by.
    pub bounds: FwWorldBounds,
    /// What to test for occlusion: your box if you have set one, or else the bounds.
    pub occlusion_bounds: FwWorldBounds,
    /// Which of the group's records they are. It is never empty.
    pub particles: FwRange,
}
growing!(FwParticleSpan, fw_init_particle_span);

/// Lists a group's instances that have particles, and are not hidden.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_packet_particle_spans(
    packet: Option<&FwPacket>,
    group: usize,
    spans: *mut FwParticleSpan,
    capacity: usize,
    count: Out<usize>,
) -> FwStatus {
    returning(count, || {
        let packet = FwPacket::shared(packet)?;
        let items = group_of(&packet, group)?.spans().iter().map(|span| FwParticleSpan {
            size: 0,
            instance: span.instance.into(),
            layers: span.layers,
            tint: span.tint.into(),
            transform: span.transform.into(),
            bounds: span.bounds.into(),
            occlusion_bounds: span.occlusion_bounds.into(),
            particles: span.particles.clone().into(),
        });
        // SAFETY: the host promises room for `capacity` structs, of the size that the first states.
        unsafe { FwParticleSpan::fill_array(spans, capacity, items) }
    })
}

/// Some of a span's particles that lie close together.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwParticlePart {
    pub size: u32,
    pub bounds: FwWorldBounds,
    /// Which of the group's records they are. It is never empty.
    pub particles: FwRange,
}
growing!(FwParticlePart, fw_init_particle_part);

/// Lists the parts of a span, for culling. The span of a crowd's FX is divided by place, and any other is one part.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_packet_particle_parts(
    packet: Option<&FwPacket>,
    group: usize,
    span: usize,
    parts: *mut FwParticlePart,
    capacity: usize,
    count: Out<usize>,
) -> FwStatus {
    returning(count, || {
        let packet = FwPacket::shared(packet)?;
        let group = group_of(&packet, group)?;
        let items = group.parts(nth(group.spans(), span, "span")?).map(|part| FwParticlePart {
            size: 0,
            bounds: part.bounds.into(),
            particles: part.particles.into(),
        });
        // SAFETY: the host promises room for `capacity` structs, of the size that the first states.
        unsafe { FwParticlePart::fill_array(parts, capacity, items) }
    })
}

/// An attribute that the emitter's renderers neither use nor list, or a part that it lacks.
pub(crate) fn no_attribute(name: &str, part: usize) -> Failure {
    FwStatus::Invalid
        .because(format_args!("the emitter's renderers have no part {part} of `{name}`"))
}

/// One part of an attribute that a renderer uses or lists in `attributes`: a word for each of the group's records, with
/// the bits of a float, an integer, or all ones for true.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_packet_particle_attribute(
    packet: Option<&FwPacket>,
    group: usize,
    name: FwText,
    part: usize,
    words: Out<*const u32>,
) -> FwStatus {
    returning(words, || {
        // SAFETY: the host promises that `name` has as many bytes as it says.
        let (packet, name) = (FwPacket::shared(packet)?, unsafe { name.read("name") }?);
        let words = group_of(&packet, group)?.attribute(name, part);
        Ok(words.ok_or_else(|| no_attribute(name, part))?.as_ptr())
    })
}
