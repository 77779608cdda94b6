//! A packet's views and lights.

use std::ffi::c_void;

use framewright::bytemuck::{bytes_of, cast_slice};
use framewright::glam::Vec4;
use framewright::packet::{ClipSpace, FramePacket, PacketView};
use framewright::scene::SceneError;

use super::FwPacket;
use crate::arguments::{Growing, array, growing, non_null};
use crate::handle::Handle;
use crate::ids::FwViewId;
use crate::math::{FwPosition, FwVec4, FwWorldBounds};
use crate::results::{FwRange, list_values};
use crate::scene::views::FwLightDesc;
use crate::status::{FwStatus, Out, Result, call, returning, returning_optional};

/// A renderer's conventions for clip space. With neither, depth runs from 0 (near) to 1, and Y points down.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwClipSpace {
    pub size: u32,
    pub reversed_depth: bool,
    /// +Y is the top of the picture, as in Direct3D, Metal and OpenGL.
    pub y_up: bool,
    /// Leave it zero.
    pub reserved: u16,
}
growing!(FwClipSpace, fw_init_clip_space);

/// # Safety
///
/// `clip` is null, or has the size that it states.
unsafe fn clip_space(clip: *const FwClipSpace) -> Result<ClipSpace> {
    // SAFETY: the caller promises the same.
    let clip = unsafe { FwClipSpace::read(clip) }?;
    Ok(ClipSpace::default().reversed_depth(clip.reversed_depth).y_up(clip.y_up))
}

/// One view of a frame. Matrices are in columns.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwPacketView {
    pub size: u32,
    pub id: FwViewId,
    /// As in FwViewDesc.
    pub layers: u32,
    pub position: FwPosition,
    pub rotation: FwVec4,
    pub projection: [f64; 16],
    pub draw_distance: f32,
    pub occlusion: bool,
    /// A mesh's size on screen is the radius of the sphere around its bounds, times `lod_scale`. With a perspective, that
    /// is divided by its distance from `lod_position`.
    pub lod_is_perspective: bool,
    pub lod_scale: f32,
    pub lod_position: FwPosition,
    /// From positions relative to the camera, in the world's axes, to your clip space.
    pub clip_from_relative: [f64; 16],
    /// Its part of the two dynamic streams.
    pub dynamic: FwRange,
    /// Its part of FW_STREAM_BLEND_ORDER.
    pub blended: FwRange,
}
growing!(FwPacketView, fw_init_packet_view);

/// Lists the frame's views.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_packet_views(
    packet: Option<&FwPacket>,
    clip: *const FwClipSpace,
    views: *mut FwPacketView,
    capacity: usize,
    count: Out<usize>,
) -> FwStatus {
    returning(count, || {
        // SAFETY: the host promises that `clip` is null or has the size that it states.
        let (packet, clip) = (FwPacket::shared(packet)?, unsafe { clip_space(clip) }?);
        let items =
            packet.views().iter().map(|PacketView { id, view, lod, dynamic, blended, .. }| {
                FwPacketView {
                    size: 0,
                    id: (*id).into(),
                    layers: view.layers,
                    position: view.position.into(),
                    rotation: Vec4::from(view.rotation).into(),
                    projection: view.projection.to_cols_array(),
                    draw_distance: view.draw_distance,
                    occlusion: view.occlusion,
                    lod_is_perspective: lod.is_perspective,
                    lod_scale: lod.scale,
                    lod_position: lod.position.into(),
                    clip_from_relative: view.clip_from_relative(clip).to_cols_array(),
                    dynamic: dynamic.clone().into(),
                    blended: blended.clone().into(),
                }
            });
        // SAFETY: the host promises room for `capacity` structs, of the size that the first states.
        unsafe { FwPacketView::fill_array(views, capacity, items) }
    })
}

pub(crate) fn find_view(packet: &FramePacket, id: FwViewId) -> Result<&PacketView> {
    Ok(packet.views().iter().find(|it| it.id == id.into()).ok_or(SceneError::Stale("view"))?)
}

/// Says of each box whether a view can see it. `draw_distances` has one for each, or is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_packet_cull(
    packet: Option<&FwPacket>,
    view: FwViewId,
    boxes: *const FwWorldBounds,
    draw_distances: *const f32,
    count: usize,
    seen: *mut bool,
) -> FwStatus {
    // SAFETY: the host promises `count` boxes, as many distances if any, and room for as many results.
    call(|| unsafe {
        let frustum = find_view(&*FwPacket::shared(packet)?, view)?.view.frustum();
        let boxes = array(boxes, count, "boxes")?.iter().enumerate();
        let distances = array(
            draw_distances,
            if draw_distances.is_null() { 0 } else { count },
            "draw_distances",
        )?;
        let sees = |(n, &bounds): (usize, &FwWorldBounds)| {
            frustum.sees(&bounds.into(), distances.get(n).copied().unwrap_or(f32::INFINITY))
        };
        list_values(boxes.map(sees), seen, count).map(drop)
    })
}

/// Writes the constants that the shader includes read for a view, and the nearest point lights that reach it: at most
/// `max_lights`, and never over 256. FwPacketInfo has the sizes of both. `light_count` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_packet_view_records(
    packet: Option<&FwPacket>,
    view: FwViewId,
    clip: *const FwClipSpace,
    record: *mut c_void,
    lights: *mut c_void,
    max_lights: usize,
    light_count: Out<usize>,
) -> FwStatus {
    // SAFETY: the host promises that `clip` has the size that it states, and room for a view's record
    // and for `max_lights` lights.
    returning_optional(light_count, || unsafe {
        let (packet, clip) = (FwPacket::shared(packet)?, clip_space(clip)?);
        non_null((!record.is_null()).then_some(()), "record")?;
        // No call waits, so a thread that finds the packet's memory in use takes some of its own.
        let (mut spare, mut own) = (packet.spare_lights.try_lock(), Vec::new());
        let (view, nearest) = (find_view(&packet, view)?, spare.as_deref_mut().unwrap_or(&mut own));
        let constants = packet.view_records(view, clip, max_lights, nearest);
        for (bytes, target) in [(cast_slice(nearest), lights), (bytes_of(&constants), record)] {
            list_values(bytes.iter().copied(), target.cast::<u8>(), bytes.len())?;
        }
        Ok(nearest.len())
    })
}

/// Lists the frame's point lights: the scene's, and then those of particles.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_packet_lights(
    packet: Option<&FwPacket>,
    lights: *mut FwLightDesc,
    capacity: usize,
    count: Out<usize>,
) -> FwStatus {
    returning(count, || {
        let packet = FwPacket::shared(packet)?;
        // SAFETY: the host promises room for `capacity` structs, of the size that the first states.
        unsafe { FwLightDesc::fill_array(lights, capacity, packet.lights().iter().map(Into::into)) }
    })
}
