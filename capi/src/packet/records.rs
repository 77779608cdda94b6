//! Reads the records of a packet's streams, whose layouts the header does not show.

use std::ffi::c_void;

use framewright::bytemuck::{self, Pod};
use framewright::math::Transform;
use framewright::packet::{
    Batch, BlendedDetail, BlendedPrimitive, InstanceRange, InterpolationRecord, MeshInstanceRecord,
    StateRecord, TransformRecord,
};
use framewright::scene::MeshInstance;

use super::FwPacket;
use crate::arguments::{Growing, array, growing, non_null};
use crate::handle::Handle;
use crate::math::{FwTransform, FwVec2, FwVec3};
use crate::results::{FwRange, list_values};
use crate::scene::mesh_instances::FwMeshInstance;
use crate::status::{FwStatus, Result, call};

/// An index that names nothing.
pub const FW_NO_INDEX: u32 = 0xFFFFFFFF;

/// # Safety
///
/// `records` is null, or has `count` records that last for `'a`. They need not be aligned.
unsafe fn read<'a, T: Pod>(
    records: *const c_void,
    count: usize,
) -> Result<impl Iterator<Item = T> + Clone + 'a> {
    // SAFETY: the caller vouches for this many bytes.
    let bytes = unsafe { array(records.cast(), count.saturating_mul(size_of::<T>()), "records") }?;
    Ok(bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned))
}

/// Reads `count` records of FW_STREAM_TRANSFORMS or FW_STREAM_DYNAMIC_TRANSFORMS, from a delta or from your copy.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_unpack_transforms(
    records: *const c_void,
    count: usize,
    transforms: *mut FwTransform,
) -> FwStatus {
    let unpack =
        |it: TransformRecord| Transform { translation: it.translation(), linear: it.linear() };
    // SAFETY: the host promises `count` records, and room for as many results.
    call(|| unsafe { list_values(read(records, count)?.map(unpack), transforms, count).map(drop) })
}

/// Says of each of these transforms whether it moved in this packet, without a jump. Only then does its previous
/// transform differ from it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_packet_find_moved(
    packet: Option<&FwPacket>,
    records: *const c_void,
    count: usize,
    moved: *mut bool,
) -> FwStatus {
    call(|| {
        let sequence = FwPacket::shared(packet)?.sequence();
        let has_moved = |it: TransformRecord| it.moved_in(sequence);
        // SAFETY: the host promises `count` records, and room for as many results.
        unsafe { list_values(read(records, count)?.map(has_moved), moved, count) }.map(drop)
    })
}

/// Reads records of FW_STREAM_INTERPOLATIONS: the index of each one's primitive, and where this packet shows it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_packet_interpolate(
    packet: Option<&FwPacket>,
    records: *const c_void,
    count: usize,
    primitives: *mut u32,
    transforms: *mut FwTransform,
) -> FwStatus {
    // SAFETY: the host promises `count` records, and room for as many of both results.
    call(|| unsafe {
        let (packet, records) =
            (FwPacket::shared(packet)?, read::<InterpolationRecord>(records, count)?);
        non_null((count == 0 || !transforms.is_null()).then_some(()), "transforms")?;
        if records.clone().any(|it| it.span() >= packet.fractions().len()) {
            return Err(
                FwStatus::Invalid.because("the records are not up to date with this packet")
            );
        }
        list_values(records.clone().map(|it| it.primitive()), primitives, count)?;
        let shown = records.map(|it| it.at(packet.fractions()[it.span()]));
        let shown = shown.map(|(linear, translation)| Transform { translation, linear });
        list_values(shown, transforms, count).map(drop)
    })
}

/// All of a primitive but its transform, as a renderer knows it.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwPrimitiveState {
    pub size: u32,
    /// Whether the slot holds a primitive.
    pub is_live: bool,
    /// Whether it holds one that is not hidden.
    pub is_visible: bool,
    /// Whether it is drawn once for each of its instances, of which there may be none.
    pub has_instances: bool,
    pub flags: u8,
    /// Indices, or FW_NO_INDEX.
    pub mesh: u32,
    pub material: u32,
    pub layers: u32,
    pub draw_distance: f32,
    /// In its own space, or in that of each instance.
    pub bounds_center: FwVec3,
    pub bounds_half_extent: FwVec3,
    pub lightmap_index: u32,
    pub lightmap_scale: FwVec2,
    pub lightmap_bias: FwVec2,
    pub custom: [f32; 8],
}
growing!(FwPrimitiveState, fw_init_primitive_state);

impl From<StateRecord> for FwPrimitiveState {
    fn from(it: StateRecord) -> Self {
        let ((center, half_extent), [sx, sy, bx, by]) = (it.bounds(), it.lightmap_scale_bias);
        Self {
            size: 0,
            is_live: it.is_live(),
            is_visible: it.is_visible(),
            has_instances: it.has_instances(),
            flags: it.flags(),
            mesh: it.mesh().unwrap_or(FW_NO_INDEX),
            material: it.material().unwrap_or(FW_NO_INDEX),
            layers: it.layers(),
            draw_distance: it.draw_distance,
            bounds_center: center.into(),
            bounds_half_extent: half_extent.into(),
            lightmap_index: it.lightmap_index.into(),
            lightmap_scale: FwVec2 { x: sx, y: sy },
            lightmap_bias: FwVec2 { x: bx, y: by },
            custom: it.custom,
        }
    }
}

/// Reads records of FW_STREAM_STATES or FW_STREAM_DYNAMIC_STATES.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_unpack_states(
    records: *const c_void,
    count: usize,
    states: *mut FwPrimitiveState,
) -> FwStatus {
    // SAFETY: the host promises `count` records, and room for as many results.
    call(|| unsafe {
        let items = read::<StateRecord>(records, count)?.map(Into::into);
        FwPrimitiveState::fill_array(states, count, items).map(drop)
    })
}

/// Reads records of FW_STREAM_INSTANCES.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_unpack_instances(
    records: *const c_void,
    count: usize,
    instances: *mut FwMeshInstance,
) -> FwStatus {
    // SAFETY: the host promises `count` records, and room for as many results.
    call(|| unsafe {
        let items = read::<MeshInstanceRecord>(records, count)?.map(MeshInstance::from);
        list_values(items, instances, count).map(drop)
    })
}

/// Reads records of FW_STREAM_INSTANCE_RANGES.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_unpack_instance_ranges(
    records: *const c_void,
    count: usize,
    ranges: *mut FwRange,
) -> FwStatus {
    let unpack = |it: InstanceRange| it.records().start as usize..it.records().end as usize;
    // SAFETY: the host promises `count` records, and room for as many results.
    call(|| unsafe { list_values(read(records, count)?.map(unpack), ranges, count).map(drop) })
}

/// The primitives that share a mesh and a material, and so can share a draw.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwBatch {
    pub size: u32,
    /// False if none of them has a mirroring transform, which turns triangles' winding round.
    pub may_mirror: bool,
    /// Indices.
    pub mesh: u32,
    pub material: u32,
    /// How many it has, hidden and dynamic ones included. A batch with none is unused.
    pub primitives: u32,
}
growing!(FwBatch, fw_init_batch);

/// Reads records of FW_STREAM_BATCHES.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_unpack_batches(
    records: *const c_void,
    count: usize,
    batches: *mut FwBatch,
) -> FwStatus {
    let unpack = |it: Batch| FwBatch {
        size: 0,
        may_mirror: it.may_mirror(),
        mesh: it.mesh(),
        material: it.material(),
        primitives: it.primitives(),
    };
    // SAFETY: the host promises `count` records, and room for as many results.
    call(|| unsafe {
        FwBatch::fill_array(batches, count, read(records, count)?.map(unpack)).map(drop)
    })
}

/// A blended primitive that a view sees, or one of its instances.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwBlended {
    pub size: u32,
    pub is_mirrored: bool,
    /// Indices. That of the instance is in FW_STREAM_INSTANCES, or is FW_NO_INDEX.
    pub primitive: u32,
    pub instance: u32,
    pub batch: u32,
    /// Its level of detail, where 0 is the mesh itself.
    pub lod: u32,
    /// The box around it, along the world's axes and relative to the camera.
    pub bounds_center: FwVec3,
    pub bounds_half_extent: FwVec3,
}
growing!(FwBlended, fw_init_blended);

/// Reads records of FW_STREAM_BLEND_ORDER, with those of FW_STREAM_BLEND_DETAILS that have the same indices.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_unpack_blended(
    order: *const c_void,
    details: *const c_void,
    count: usize,
    blended: *mut FwBlended,
) -> FwStatus {
    let unpack = |(it, detail): (BlendedPrimitive, BlendedDetail)| FwBlended {
        size: 0,
        is_mirrored: it.is_mirrored(),
        primitive: it.index(),
        instance: detail.instance().unwrap_or(FW_NO_INDEX),
        batch: it.batch(),
        lod: detail.lod() as u32,
        bounds_center: detail.bounds().center.into(),
        bounds_half_extent: detail.bounds().half_extent.into(),
    };
    // SAFETY: the host promises `count` of both records, and room for as many results.
    call(|| unsafe {
        let items = read(order, count)?.zip(read(details, count)?).map(unpack);
        FwBlended::fill_array(blended, count, items).map(drop)
    })
}
