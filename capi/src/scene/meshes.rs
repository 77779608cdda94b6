//! Meshes.

use std::ffi::c_char;
use std::sync::Arc;

use framewright::scene::Mesh;
use parking_lot::RwLock;

use crate::arguments::{Growing, Strided, array, growing, text};
use crate::handle::{Handle, handle};
use crate::ids::FwMeshId;
use crate::math::{FwBounds, FwVec2, FwVec3, FwVec4};
use crate::results::list_values;
use crate::status::{FwStatus, Out, Result, returning};
use crate::world::{FwWorld, add, change};

/// Indexed triangles, whose fronts wind counter-clockwise.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwMeshDesc {
    pub size: u32,
    pub vertex_count: usize,
    pub positions: *const FwVec3,
    /// Null to shade it flat.
    pub normals: *const FwVec3,
    /// Null for none.
    pub uvs: *const FwVec2,
    /// Null for white.
    pub colors: *const FwVec4,
    pub index_count: usize,
    pub indices: *const u32,
    /// For your shaders, or null. A tangent has the sign of its bitangent last.
    pub tangents: *const FwVec4,
    pub second_uvs: *const FwVec2,
    /// Four for each vertex. It needs `weights`.
    pub joints: *const u16,
    pub weights: *const FwVec4,
    /// If set, it replaces the box that is measured around the mesh.
    pub bounds: *const FwBounds,
}
growing!(FwMeshDesc, fw_init_mesh_desc);

impl FwMeshDesc {
    /// # Safety
    ///
    /// `first` is null, or has a value for each vertex.
    unsafe fn column<T: Copy + Into<U>, U>(&self, first: *const T, what: &str) -> Result<Vec<U>> {
        // SAFETY: the caller vouches for `vertex_count` values.
        Ok(unsafe { array(first, self.vertex_count, what) }?.iter().map(|&it| it.into()).collect())
    }
}

/// # Safety
///
/// `desc` is null or valid, and each of its arrays is null or as long as it says.
pub(super) unsafe fn mesh_of(desc: *const FwMeshDesc) -> Result<Mesh> {
    // SAFETY: the caller vouches for `desc` and its arrays.
    unsafe {
        let desc = FwMeshDesc::read(desc)?;
        let indices = array(desc.indices, desc.index_count, "indices")?;
        let mut mesh = Mesh::new(&desc.column(desc.positions, "positions")?, indices)?;
        if !desc.normals.is_null() {
            mesh = mesh.with_normals(&desc.column(desc.normals, "normals")?)?;
        }
        if !desc.uvs.is_null() {
            mesh = mesh.with_uvs(&desc.column(desc.uvs, "uvs")?)?;
        }
        if !desc.colors.is_null() {
            mesh = mesh.with_colors(&desc.column(desc.colors, "colors")?)?;
        }
        if !desc.tangents.is_null() {
            mesh = mesh.with_tangents(&desc.column(desc.tangents, "tangents")?)?;
        }
        if !desc.second_uvs.is_null() {
            mesh = mesh.with_second_uvs(&desc.column(desc.second_uvs, "second_uvs")?)?;
        }
        if !(desc.joints.is_null() && desc.weights.is_null()) {
            let joints = array(desc.joints.cast(), desc.vertex_count, "joints")?;
            mesh = mesh.with_joints(joints, &desc.column(desc.weights, "weights")?)?;
        }
        if let Some(&bounds) = desc.bounds.as_ref() {
            mesh = mesh.with_bounds(bounds.into())?;
        }
        Ok(mesh)
    }
}

/// # Safety
///
/// There are `lod_count` levels, and every description is as [`mesh_of`] requires.
unsafe fn mesh_with_lods(
    desc: *const FwMeshDesc,
    lods: *const FwLod,
    lod_count: usize,
) -> Result<Mesh> {
    // SAFETY: the caller vouches for the levels and their descriptions.
    unsafe {
        let (mut mesh, lods) = (mesh_of(desc)?, Strided::new(lods, lod_count)?);
        for lod in (0..lod_count).map(|n| lods.get(n)) {
            mesh = mesh.with_lod(mesh_of(lod.mesh)?, lod.screen_size)?;
        }
        Ok(mesh)
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_mesh_add(
    world: Option<&FwWorld>,
    desc: *const FwMeshDesc,
    mesh: Out<FwMeshId>,
) -> FwStatus {
    // SAFETY: the host promises that `desc` and its arrays are valid.
    add(world, mesh, |it| Ok(it.scene.add_mesh(unsafe { mesh_of(desc) }?)?))
}

/// A coarser level of detail.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwLod {
    pub size: u32,
    /// It is drawn when the mesh takes up less than this share of a view's height.
    pub screen_size: f32,
    pub mesh: *const FwMeshDesc,
}
growing!(FwLod, fw_init_lod);

/// A mesh that has been copied and checked. Any thread can make one, and a world then takes it at no cost.
pub struct FwMeshData(RwLock<Arc<Mesh>>);
handle!(FwMeshData, Arc<Mesh>, "mesh data");

/// A mesh can have up to seven coarser levels of detail, each for a smaller size on screen than the last. If it is
/// `streamed`, a world drops its share of the data once a packet has carried that.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_mesh_data_create(
    desc: *const FwMeshDesc,
    lods: *const FwLod,
    lod_count: usize,
    streamed: bool,
    data: Out<*mut FwMeshData>,
) -> FwStatus {
    returning(data, || {
        // SAFETY: the host promises `lod_count` levels, and that every description and its arrays are valid.
        let mesh = unsafe { mesh_with_lods(desc, lods, lod_count) }?;
        Ok(FwMeshData::create(if streamed { mesh.into_streamed() } else { mesh.into() }))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_mesh_data_destroy(data: *mut FwMeshData) -> FwStatus {
    // SAFETY: the host promises that `data` is null or live, and does not use it once it is destroyed.
    unsafe { FwMeshData::destroy(data) }
}

/// Adds a mesh that shares `data`, which you may then destroy.
#[unsafe(no_mangle)]
pub extern "C" fn fw_mesh_add_data(
    world: Option<&FwWorld>,
    data: Option<&FwMeshData>,
    mesh: Out<FwMeshId>,
) -> FwStatus {
    add(world, mesh, |it| Ok(it.scene.add_mesh(FwMeshData::shared(data)?.clone())?))
}

/// Replaces a mesh's contents, for all that use it. Other bounds take a pass over the primitives.
#[unsafe(no_mangle)]
pub extern "C" fn fw_mesh_set_data(
    world: Option<&FwWorld>,
    mesh: FwMeshId,
    data: Option<&FwMeshData>,
) -> FwStatus {
    change(world, |it| Ok(it.scene.set_mesh(mesh.into(), FwMeshData::shared(data)?.clone())?))
}

/// Lists the streamed meshes that fw_world_resend could not send again, and that you have yet to set. It writes up to
/// `capacity` of them, and gives the number of all.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_mesh_list_missing(
    world: Option<&FwWorld>,
    ids: *mut FwMeshId,
    capacity: usize,
    count: Out<usize>,
) -> FwStatus {
    returning(count, || {
        // SAFETY: the host promises room for `capacity` ids.
        FwWorld::parts(world, |it| unsafe { list_values(it.scene.missing_meshes(), ids, capacity) })
    })
}

/// Adds a cube of side 1 about the origin.
#[unsafe(no_mangle)]
pub extern "C" fn fw_mesh_add_cube(world: Option<&FwWorld>, mesh: Out<FwMeshId>) -> FwStatus {
    add(world, mesh, |it| Ok(it.scene.add_mesh(Mesh::cube())?))
}

/// Adds a square of side 1 about the origin that faces +Z.
#[unsafe(no_mangle)]
pub extern "C" fn fw_mesh_add_quad(world: Option<&FwWorld>, mesh: Out<FwMeshId>) -> FwStatus {
    add(world, mesh, |it| Ok(it.scene.add_mesh(Mesh::quad())?))
}

/// Removes a mesh that no primitive uses.
#[unsafe(no_mangle)]
pub extern "C" fn fw_mesh_remove(world: Option<&FwWorld>, mesh: FwMeshId) -> FwStatus {
    change(world, |it| Ok(it.scene.remove_mesh(mesh.into())?))
}

/// Gives a mesh the name by which effects ask for it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_mesh_set_name(
    world: Option<&FwWorld>,
    mesh: FwMeshId,
    name: *const c_char,
) -> FwStatus {
    // SAFETY: the host promises that `name` is null or a string that ends in a zero.
    change(world, |it| Ok(it.scene.name_mesh(unsafe { text(name, "name") }?, mesh.into())?))
}
