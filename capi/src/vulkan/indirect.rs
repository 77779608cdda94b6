//! What the host needs to draw the culled primitives in passes of its own.

use framewright_vulkan::IndirectDraws;

use super::draw::{FwPhase, phase_of};
use super::names::{VkBuffer, VkDescriptorSet, VkDescriptorSetLayout, VkDeviceSize};
use super::renderer::FwRenderer;
use crate::arguments::{Choice, Growing, growing};
use crate::handle::Handle;
use crate::ids::FwViewId;
use crate::status::{FwStatus, Out, call, returning};

/// Draw commands that one call can draw. They last for the frame that prepared them.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwIndirectDraws {
    pub size: u32,
    /// How many there are at most. It is 1 without multi-draw.
    pub count: u32,
    /// Their 32-bit indices, and their vertices as fw_default_vertex_layout says. Bind it as both, at offset 0.
    pub geometry: VkBuffer,
    /// VkDrawIndexedIndirectCommands, end to end from `offset` on.
    pub commands: VkBuffer,
    pub offset: VkDeviceSize,
    /// If set, it has their number at `count_offset`, and you call vkCmdDrawIndexedIndirectCount.
    pub count_buffer: VkBuffer,
    pub count_offset: VkDeviceSize,
    pub is_masked: bool,
    pub is_blended: bool,
    pub double_sided: bool,
    /// Their fronts wind clockwise.
    pub is_mirrored: bool,
    /// What your vertex shader gives to fw_drawn_id.
    pub list: u32,
    /// The index of their material, or of the first if they may have several.
    pub material: u32,
    /// Where in `geometry` their vertices' extras are, or zero if they have none.
    pub extras_offset: VkDeviceSize,
}
growing!(FwIndirectDraws, fw_init_indirect_draws);

impl From<IndirectDraws> for FwIndirectDraws {
    fn from(it: IndirectDraws) -> Self {
        let (count_buffer, count_offset) = it.count_at.unwrap_or_default();
        Self {
            size: 0,
            count: it.count,
            geometry: it.geometry,
            commands: it.commands,
            offset: it.offset,
            count_buffer,
            count_offset,
            is_masked: it.is_masked,
            is_blended: it.is_blended,
            double_sided: it.double_sided,
            is_mirrored: it.is_mirrored,
            list: it.list,
            material: it.material,
            extras_offset: it.extras_offset.unwrap_or(0),
        }
    }
}

/// Lists the calls that draw a prepared view's primitives, in order. It writes up to `capacity` of them, and gives the
/// number of all. Unless `by_material` is set, one call may have many materials.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_renderer_indirect_draws(
    renderer: Option<&FwRenderer>,
    view: FwViewId,
    phase: Choice<FwPhase>,
    by_material: bool,
    draws: *mut FwIndirectDraws,
    capacity: usize,
    count: Out<usize>,
) -> FwStatus {
    returning(count, || {
        let renderer = FwRenderer::shared(renderer)?;
        let all =
            renderer.0.recorder()?.indirect_draws(view.into(), phase_of(phase)?, by_material)?;
        // SAFETY: the host promises room for `capacity` structs, of the size that the first states.
        unsafe { FwIndirectDraws::fill_array(draws, capacity, all.map(Into::into)) }
    })
}

/// The layout of the set that the includes read, with what fw_drawn_id reads too.
#[unsafe(no_mangle)]
pub extern "C" fn fw_renderer_draw_set_layout(
    renderer: Option<&FwRenderer>,
    layout: Out<VkDescriptorSetLayout>,
) -> FwStatus {
    returning(layout, || Ok(FwRenderer::shared(renderer)?.0.draw_set_layout()))
}

/// A view's set of that layout, for the frame that was just prepared alone.
#[unsafe(no_mangle)]
pub extern "C" fn fw_renderer_draw_set(
    renderer: Option<&FwRenderer>,
    view: FwViewId,
    set: Out<VkDescriptorSet>,
) -> FwStatus {
    returning(set, || Ok(FwRenderer::shared(renderer)?.0.recorder()?.draw_set(view.into())?))
}

/// Where one level of a mesh is, if you write your own draw commands.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwMeshRange {
    pub size: u32,
    pub index_count: u32,
    pub first_index: u32,
    pub vertex_offset: i32,
    /// As in FwIndirectDraws. It can also be bound for storage.
    pub geometry: VkBuffer,
    pub extras_offset: VkDeviceSize,
}
growing!(FwMeshRange, fw_init_mesh_range);

/// Finds a level of the mesh with this index, in the frame that was just prepared. Level 0 is the mesh itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_renderer_mesh_range(
    renderer: Option<&FwRenderer>,
    mesh_index: u32,
    lod: u32,
    range: *mut FwMeshRange,
) -> FwStatus {
    let find = || {
        let found = FwRenderer::shared(renderer)?.0.recorder()?.mesh(mesh_index, lod as usize);
        let it = found.ok_or_else(|| {
            FwStatus::Invalid.because(format_args!("mesh {mesh_index} has no level {lod}"))
        })?;
        let (index_count, first_index) = (it.index_count, it.first_index);
        Ok(FwMeshRange {
            size: 0,
            index_count,
            first_index,
            vertex_offset: it.vertex_offset,
            geometry: it.geometry,
            extras_offset: it.extras_offset.unwrap_or(0),
        })
    };
    // SAFETY: the host promises that `range` is null or has the size that it states.
    call(|| unsafe { FwMeshRange::fill_required(range, find) })
}
