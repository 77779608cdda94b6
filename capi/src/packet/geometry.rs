//! A view's sprites and ribbons, as triangles that any renderer can draw.

use std::mem::offset_of;

use framewright::packet::{FramePacket, ParticleExtra, ParticleGeometry, ParticleVertex};
use framewright::scene::View;
use parking_lot::RwLock;

use super::FwPacket;
use super::views::find_view;
use crate::arguments::{Choice, Growing, array, growing};
use crate::blend::FwBlend;
use crate::handle::{Handle, handle};
use crate::ids::{FwTextureId, FwViewId};
use crate::math::{FwVec2, FwVec3, FwVec4};
use crate::results::FwRange;
use crate::scene::views::{FwViewDesc, view_of};
use crate::status::{FwStatus, Out, Result, call, returning};

/// The sprites and ribbons of one view, as triangles. Keep one for each view: it reuses its memory, and remembers where
/// the tiles of ribbons lie.
pub struct FwParticleGeometry(RwLock<Geometry>);
handle!(FwParticleGeometry, Geometry, "geometry");

#[derive(Default)]
pub(crate) struct Geometry {
    triangles: ParticleGeometry,
    /// The working memory of `fw_packet_expand_particles`.
    spare_extras: Vec<ParticleExtra>,
}

#[unsafe(no_mangle)]
pub extern "C" fn fw_particle_geometry_create(geometry: Out<*mut FwParticleGeometry>) -> FwStatus {
    returning(geometry, || Ok(FwParticleGeometry::create(Geometry::default())))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_particle_geometry_destroy(
    geometry: *mut FwParticleGeometry,
) -> FwStatus {
    // SAFETY: the host promises that `geometry` is null or live, and does not use it once it is destroyed.
    unsafe { FwParticleGeometry::destroy(geometry) }
}

/// A corner of a sprite or of a piece of a ribbon, in 36 bytes. Its layout will not change.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct FwParticleVertex {
    /// Relative to the camera, in the world's axes.
    pub position: FwVec3,
    /// From the top left of the whole texture, with the repeat, the offset, the region and the flipbook's frame applied.
    pub uv: FwVec2,
    /// Linear red, green, blue and alpha, times the instance's tint. It is not premultiplied.
    pub color: FwVec4,
}

// The host reads the runtime's vertices in place.
const _: () = {
    assert!(size_of::<FwParticleVertex>() == size_of::<ParticleVertex>());
    assert!(offset_of!(FwParticleVertex, uv) == offset_of!(ParticleVertex, uv));
    assert!(offset_of!(FwParticleVertex, color) == offset_of!(ParticleVertex, color));
};

/// Four more floats for each vertex, which you can ask for.
#[repr(C)]
#[allow(dead_code, reason = "it names numbers for the header")]
pub enum FwParticleExtra {
    /// The shape's own texture coordinates, before any repeat, and then the mask's in its whole texture.
    Coordinates,
    /// The left, top, width and height of the part of the texture that `uv` is for. To wrap or clamp within a region or a
    /// frame, keep the coordinates inside this.
    Cell,
    /// What to add to `uv` for the flipbook's next frame, that frame's share of the colour, and zero.
    NextFrame,
    /// The part of the normal that lies in the shape's plane, and the particle's size. The rest faces the camera.
    Normal,
    /// The renderer's erosion, erosion_softness, edge_width and distortion.
    Erosion,
    /// The renderer's inputs of these names.
    EdgeColor,
    Emission,
    Custom,
}

const EXTRAS: [ParticleExtra; FwParticleExtra::Custom as usize + 1] = {
    use ParticleExtra::*;
    [Coordinates, Cell, NextFrame, Normal, Erosion, EdgeColor, Emission, Custom]
};

/// Overwrites `geometry` with the sprites and ribbons that a view sees, and with these extras for each vertex. Each extra
/// may be given once. Meshes and GPU emitters are left out. After a failure, `geometry` is as it was.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_packet_expand_particles(
    packet: Option<&FwPacket>,
    view: FwViewId,
    extras: *const Choice<FwParticleExtra>,
    extra_count: usize,
    geometry: Option<&FwParticleGeometry>,
) -> FwStatus {
    call(|| {
        let packet = FwPacket::shared(packet)?;
        // SAFETY: the host promises `extra_count` extras.
        let extras = unsafe { array(extras, extra_count, "extras") }?;
        expand(&packet, &find_view(&packet, view)?.view, extras, geometry)
    })
}

/// The same for a camera that is not in the packet, such as one that the render thread has moved or made. With
/// fw_world_set_particle_culling, a packet has only the particles that its own views see.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_packet_expand_particles_for_camera(
    packet: Option<&FwPacket>,
    camera: *const FwViewDesc,
    extras: *const Choice<FwParticleExtra>,
    extra_count: usize,
    geometry: Option<&FwParticleGeometry>,
) -> FwStatus {
    call(|| {
        let packet = FwPacket::shared(packet)?;
        // SAFETY: the host promises a null or valid `camera`, and `extra_count` extras.
        let (view, extras) = unsafe { (view_of(camera)?, array(extras, extra_count, "extras")?) };
        expand(&packet, &view, extras, geometry)
    })
}

fn expand(
    packet: &FramePacket,
    view: &View,
    extras: &[Choice<FwParticleExtra>],
    geometry: Option<&FwParticleGeometry>,
) -> Result<()> {
    let Geometry { triangles, spare_extras } = &mut *FwParticleGeometry::exclusive(geometry)?;
    spare_extras.clear();
    for extra in extras {
        spare_extras.push(extra.decode(&EXTRAS)?);
    }
    Ok(packet.expand_particles(view, spare_extras, triangles)?)
}

/// What to upload of a geometry. The pointers last until that is next written or destroyed.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwGeometryArrays {
    pub size: u32,
    pub vertices: *const FwParticleVertex,
    pub vertex_count: usize,
    /// For one vertex after another, the extras that you asked for, in that order.
    pub extras: *const FwVec4,
    pub extra_count: usize,
    /// Three for each triangle, counted from the first of all vertices. Either side may face the camera.
    pub indices: *const u32,
    pub index_count: usize,
}
growing!(FwGeometryArrays, fw_init_geometry_arrays);

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_particle_geometry_arrays(
    geometry: Option<&FwParticleGeometry>,
    arrays: *mut FwGeometryArrays,
) -> FwStatus {
    let query = || {
        let it = &FwParticleGeometry::shared(geometry)?.triangles;
        Ok(FwGeometryArrays {
            size: 0,
            vertices: it.vertices().as_ptr().cast(),
            vertex_count: it.vertices().len(),
            extras: it.extras().as_ptr().cast(),
            extra_count: it.extras().len(),
            indices: it.indices().as_ptr(),
            index_count: it.indices().len(),
        })
    };
    // SAFETY: the host promises that `arrays` is null or has the size that it states.
    call(|| unsafe { FwGeometryArrays::fill_required(arrays, query) })
}

/// The triangles of one renderer that are drawn together.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwGeometryDraw {
    pub size: u32,
    pub blend: Choice<FwBlend>,
    /// Zero unless the renderer has a texture that the scene has named.
    pub texture: FwTextureId,
    /// Whether it shows the picture behind it, shifted. Leave it out if you cannot do that.
    pub distorts: bool,
    /// Its part of the indices, which is never empty, and the vertices that those name.
    pub indices: FwRange,
    pub vertices: FwRange,
    /// The place of one of its emitter's groups in the packet, and that of its renderer in the group.
    pub group: usize,
    pub renderer: usize,
}
growing!(FwGeometryDraw, fw_init_geometry_draw);

/// Lists the draws in order: what is opaque, then what is blended, and then what distorts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_particle_geometry_draws(
    geometry: Option<&FwParticleGeometry>,
    draws: *mut FwGeometryDraw,
    capacity: usize,
    count: Out<usize>,
) -> FwStatus {
    returning(count, || {
        let geometry = FwParticleGeometry::shared(geometry)?;
        let items = geometry.triangles.draws().iter().map(|draw| FwGeometryDraw {
            size: 0,
            blend: draw.blend.into(),
            texture: draw.texture.map(Into::into).unwrap_or_default(),
            distorts: draw.distorts,
            indices: draw.indices.clone().into(),
            vertices: draw.vertices.clone().into(),
            group: draw.group,
            renderer: draw.renderer,
        });
        // SAFETY: the host promises room for `capacity` structs, of the size that the first states.
        unsafe { FwGeometryDraw::fill_array(draws, capacity, items) }
    })
}
