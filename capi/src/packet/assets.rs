//! The meshes, textures and materials that came, changed or went.

use std::ffi::c_void;
use std::mem::offset_of;

use framewright::packet::AssetChange;
use framewright::scene::{MaterialId, Mesh, MeshId, Texture, TextureId, Vertex, VertexExtras};

use super::FwPacket;
use crate::arguments::{Choice, Growing, growing};
use crate::handle::Handle;
use crate::ids::{FwMaterialId, FwMeshId, FwTextureId};
use crate::math::FwVec3;
use crate::results::FwText;
use crate::scene::materials::FwMaterialDesc;
use crate::scene::textures::{FILTERS, FwFilter, FwTextureFormat, FwWrap, WRAPS, formats};
use crate::status::{FwStatus, Out, returning};

/// Where a vertex has its parts, in bytes. All are 32-bit floats.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct FwVertexLayout {
    pub size: u32,
    pub stride: u32,
    pub position: u32,
    pub normal: u32,
    pub uv: u32,
    pub color: u32,
    /// The same for a vertex's extras. The joints are 16-bit integers.
    pub extras_stride: u32,
    pub tangent: u32,
    pub second_uv: u32,
    pub joints: u32,
    pub weights: u32,
}
growing!(FwVertexLayout, fw_init_vertex_layout);

impl Default for FwVertexLayout {
    fn default() -> Self {
        Self {
            size: 0,
            stride: size_of::<Vertex>() as u32,
            position: offset_of!(Vertex, position) as u32,
            normal: offset_of!(Vertex, normal) as u32,
            uv: offset_of!(Vertex, uv) as u32,
            color: offset_of!(Vertex, color) as u32,
            extras_stride: size_of::<VertexExtras>() as u32,
            tangent: offset_of!(VertexExtras, tangent) as u32,
            second_uv: offset_of!(VertexExtras, second_uv) as u32,
            joints: offset_of!(VertexExtras, joints) as u32,
            weights: offset_of!(VertexExtras, weights) as u32,
        }
    }
}

/// The new contents of one level of detail of a mesh.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwMeshChange {
    pub size: u32,
    /// The slot, by which primitives name it.
    pub index: u32,
    /// What the slot holds now. If that is zero the mesh is gone, and so is all the rest.
    pub id: FwMeshId,
    /// Which of its levels this is, where 0 is the mesh itself, and how many it has.
    pub lod: u32,
    pub lod_count: u32,
    /// As in FwLod. It is infinite for level 0.
    pub screen_size: f32,
    /// The box around all its levels.
    pub bounds_center: FwVec3,
    pub bounds_half_extent: FwVec3,
    /// As fw_default_vertex_layout says. `extras` is null if it has none.
    pub vertices: *const c_void,
    pub extras: *const c_void,
    pub vertex_count: usize,
    pub indices: *const u32,
    pub index_count: usize,
}
growing!(FwMeshChange, fw_init_mesh_change);

fn levels_of_mesh(change: &AssetChange<Mesh>) -> impl Iterator<Item = FwMeshChange> {
    let slot = FwMeshChange { index: change.index, ..Default::default() };
    let levels = change.asset.iter().flat_map(move |mesh| {
        let coarser = mesh.lods().iter().map(|lod| (&lod.mesh, lod.screen_size));
        let all = std::iter::once((&**mesh, f32::INFINITY)).chain(coarser);
        all.zip(0..).map(move |((level, screen_size), lod)| FwMeshChange {
            id: MeshId::from_bits(change.id).into(),
            lod,
            lod_count: 1 + mesh.lods().len() as u32,
            screen_size,
            bounds_center: mesh.bounds().center.into(),
            bounds_half_extent: mesh.bounds().half_extent.into(),
            vertices: level.vertices().as_ptr().cast(),
            extras: if level.extras().is_empty() {
                slot.extras
            } else {
                level.extras().as_ptr().cast()
            },
            vertex_count: level.vertices().len(),
            indices: level.indices().as_ptr(),
            index_count: level.indices().len(),
            ..slot
        })
    });
    levels.chain(change.asset.is_none().then_some(slot))
}

/// Lists the meshes that came, were replaced or went, with an entry for each level of detail.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_packet_meshes(
    packet: Option<&FwPacket>,
    changes: *mut FwMeshChange,
    capacity: usize,
    count: Out<usize>,
) -> FwStatus {
    returning(count, || {
        let packet = FwPacket::shared(packet)?;
        // SAFETY: the host promises room for `capacity` structs, of the size that the first states.
        unsafe {
            FwMeshChange::fill_array(
                changes,
                capacity,
                packet.meshes().iter().flat_map(levels_of_mesh),
            )
        }
    })
}

/// The new contents of one level of a texture.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwTextureChange {
    pub size: u32,
    /// The slot, by which shaders know it.
    pub index: u32,
    /// What the slot holds now. If that is zero the texture is gone, and so is all the rest.
    pub id: FwTextureId,
    /// Which of its levels this is, from the largest on, and how many it has.
    pub level: u32,
    pub level_count: u32,
    /// Of this level.
    pub width: u32,
    pub height: u32,
    pub format: Choice<FwTextureFormat>,
    /// The width and height of a block, in texels.
    pub block: [u8; 2],
    /// You are to make its other levels.
    pub needs_mipmaps: bool,
    pub filter: Choice<FwFilter>,
    pub wrap: [Choice<FwWrap>; 2],
    pub name: FwText,
    /// Its rows of blocks from the top down, with no padding.
    pub bytes: *const c_void,
    pub byte_count: usize,
}
growing!(FwTextureChange, fw_init_texture_change);

fn levels_of_texture(change: &AssetChange<Texture>) -> impl Iterator<Item = FwTextureChange> {
    let slot = FwTextureChange { index: change.index, ..Default::default() };
    let levels = change.asset.iter().flat_map(move |texture| {
        let format = texture.format();
        let block = format.block().0.map(|texels| texels as u8);
        texture.levels().enumerate().map(move |(level, bytes)| FwTextureChange {
            id: TextureId::from_bits(change.id).into(),
            level: level as u32,
            level_count: texture.levels().len() as u32,
            width: texture.level_size(level)[0],
            height: texture.level_size(level)[1],
            format: Choice::encode(format, &formats(block)),
            block,
            needs_mipmaps: texture.needs_mipmaps(),
            filter: Choice::encode(texture.filter(), &FILTERS),
            wrap: texture.wrap().map(|wrap| Choice::encode(wrap, &WRAPS)),
            name: texture.name().into(),
            bytes: bytes.as_ptr().cast(),
            byte_count: bytes.len(),
            ..slot
        })
    });
    levels.chain(change.asset.is_none().then_some(slot))
}

/// Lists the textures that came, were replaced or went, with an entry for each level.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_packet_textures(
    packet: Option<&FwPacket>,
    changes: *mut FwTextureChange,
    capacity: usize,
    count: Out<usize>,
) -> FwStatus {
    returning(count, || {
        let packet = FwPacket::shared(packet)?;
        // SAFETY: the host promises room for `capacity` structs, of the size that the first states.
        unsafe {
            FwTextureChange::fill_array(
                changes,
                capacity,
                packet.textures().iter().flat_map(levels_of_texture),
            )
        }
    })
}

/// A slot of the materials that has changed.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwMaterialChange {
    pub size: u32,
    /// The slot, by which primitives name it.
    pub index: u32,
    /// What the slot holds now, or zero if the material is gone.
    pub id: FwMaterialId,
}
growing!(FwMaterialChange, fw_init_material_change);

/// Lists the materials that came, changed or went.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_packet_materials(
    packet: Option<&FwPacket>,
    changes: *mut FwMaterialChange,
    capacity: usize,
    count: Out<usize>,
) -> FwStatus {
    returning(count, || {
        let packet = FwPacket::shared(packet)?;
        let items = packet.materials().iter().map(|change| FwMaterialChange {
            size: 0,
            index: change.index,
            id: MaterialId::from_bits(change.id).into(),
        });
        // SAFETY: the host promises room for `capacity` structs, of the size that the first states.
        unsafe { FwMaterialChange::fill_array(changes, capacity, items) }
    })
}

/// Lists the new contents of those, in the same order. One that is gone has the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_packet_material_descs(
    packet: Option<&FwPacket>,
    descs: *mut FwMaterialDesc,
    capacity: usize,
    count: Out<usize>,
) -> FwStatus {
    returning(count, || {
        let packet = FwPacket::shared(packet)?;
        let contents = packet.materials().iter().map(|change| change.asset.as_deref());
        let items = contents.map(|material| material.map(Into::into).unwrap_or_default());
        // SAFETY: the host promises room for `capacity` structs, of the size that the first states.
        unsafe { FwMaterialDesc::fill_array(descs, capacity, items) }
    })
}
