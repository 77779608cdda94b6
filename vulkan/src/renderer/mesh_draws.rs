//! Records the draws of primitives inside the host's pass.

use ash::vk;
use framewright::scene::VertexExtras;
use framewright_shaders::internal::{DrawCommand, MaterialRecord, MeshConstants};

use super::mesh_pass::TextureSet;
use super::{DrawDesc, MeshPass, Renderer};
use crate::assets::bind_geometry;
use crate::base::device::Device;
use crate::base::frame::Commands;
use crate::culling::{DrawState, IndirectDraws};
use crate::graphics::DRAW_STAGES;

/// Records the call of `draws`.
///
/// # Safety
///
/// `commands` is inside a pass, with a pipeline, its sets and the draws' geometry bound. The draws
/// were prepared in this frame, on this device.
pub(super) unsafe fn draw_indirect(
    device: &Device,
    commands: vk::CommandBuffer,
    draws: &IndirectDraws,
) {
    let IndirectDraws { commands: buffer, offset, count, .. } = *draws;
    let stride = size_of::<DrawCommand>() as u32;
    // SAFETY: the caller has bound all that a draw needs, and culling has written these commands.
    // There are several, or a count, only where the host has enabled that.
    unsafe {
        match device.draw_count.zip(draws.count_at) {
            Some((draw, (counts, at))) => {
                draw(commands, buffer, offset, counts, at, count, stride);
                if device.keeps_draw_count {
                    draw(commands, buffer, offset, counts, draws.no_count_at, 0, stride);
                }
            }
            None => device.raw.cmd_draw_indexed_indirect(commands, buffer, offset, count, stride),
        }
    }
}

/// What has been bound for a mesh pass.
#[derive(Clone, Copy, Default)]
struct Bound {
    has_view: bool,
    pipeline: vk::Pipeline,
    textures: vk::DescriptorSet,
    /// A page, and the vertex that it is bound from.
    geometry: (vk::Buffer, u32),
}

/// Records a view's calls with a mesh pass, and binds only what the call before has not.
pub(super) struct MeshDraws<'a> {
    renderer: &'a Renderer,
    commands: Commands<'a>,
    pass: &'a MeshPass,
    desc: &'a DrawDesc<'a>,
    view: usize,
    upside_down: bool,
    bound: Bound,
}

impl<'a> MeshDraws<'a> {
    pub(super) fn new(
        (renderer, commands): (&'a Renderer, Commands<'a>),
        pass: &'a MeshPass,
        desc: &'a DrawDesc<'a>,
        view: usize,
    ) -> Self {
        let upside_down = desc.is_upside_down(renderer.clip_space());
        Self { renderer, commands, pass, desc, view, upside_down, bound: Bound::default() }
    }

    /// The calls of the description's phase and materials.
    pub(super) fn calls(&self) -> impl Iterator<Item = IndirectDraws> + use<'a> {
        let Self { renderer, pass, desc, view, .. } = *self;
        let splits = move |state: &DrawState| {
            desc.materials.is_some() || pass.binds_material(state.material)
        };
        let all = renderer.culling.draws(
            view,
            desc.phase,
            &renderer.assets,
            splits,
            pass.reads_vertex_index,
        );
        all.filter(|it| desc.materials.is_none_or(|wanted| wanted(it.material)))
    }

    /// Notes that something else has been drawn, and has bound its own.
    pub(super) fn forget_bindings(&mut self) {
        self.bound = Bound::default();
    }

    /// Records one of the calls, unless the pass does not draw its kind of material.
    ///
    /// # Safety
    ///
    /// The command buffer is inside a pass of the kind that the `MeshPass` was made for, with a valid
    /// viewport. Any descriptor sets of the host's shaders are bound, or are in the description.
    pub(super) unsafe fn record(&mut self, draws: &IndirectDraws) -> Option<()> {
        let (assets, layout) = (&self.renderer.assets, self.pass.layout());
        let material = assets.material(draws.material)?;
        let clockwise = draws.is_mirrored != self.upside_down;
        let pipeline =
            self.pass.pipeline(material.state, clockwise, draws.extras_offset.is_some())?;
        let textures = match self.pass.textures {
            TextureSet::BaseColor => material.sets[0],
            TextureSet::Material => material.sets[1],
            TextureSet::Table => assets.table_set(draws.table)?,
        };
        let MaterialRecord { base_color, emissive, alpha_cutoff, flags, constants, .. } =
            material.record;
        let constants = MeshConstants {
            base_color,
            emissive,
            alpha_cutoff,
            first: draws.first_and_stride.0,
            stride: draws.first_and_stride.1,
            flags: flags | (u32::from(self.upside_down) * MeshConstants::UPSIDE_DOWN),
            list: draws.list,
            constants,
        };

        let now = Bound {
            has_view: true,
            pipeline,
            textures,
            geometry: (draws.geometry, draws.first_vertex),
        };
        let (before, (device, commands)) = (std::mem::replace(&mut self.bound, now), self.commands);
        let point = vk::PipelineBindPoint::GRAPHICS;
        // SAFETY: the caller promises a suitable pass, and vouches for the host's sets. The others
        // were written in this frame, and all that is bound is of the pass's layout.
        unsafe {
            let bind = |first, sets: &[_]| {
                device.cmd_bind_descriptor_sets(commands, point, layout, first, sets, &[])
            };
            if !before.has_view {
                bind(0, &[self.renderer.culling.views[self.view].draw_set.raw]);
                if !self.desc.sets.is_empty() {
                    bind(2, self.desc.sets);
                }
            }
            if before.textures != textures {
                bind(1, &[textures]);
            }
            if before.geometry != now.geometry {
                bind_geometry(self.commands, draws.geometry, draws.first_vertex);
                if self.pass.reads_extras {
                    let skipped = u64::from(draws.first_vertex) * size_of::<VertexExtras>() as u64;
                    let own = draws.extras_offset.map(|it| (draws.geometry, it + skipped));
                    let (buffer, offset) = own.unwrap_or((assets.no_extras(), 0));
                    device.cmd_bind_vertex_buffers(commands, 1, &[buffer], &[offset]);
                }
            }
            if before.pipeline != pipeline {
                device.cmd_bind_pipeline(commands, point, pipeline);
            }
            device.cmd_push_constants(
                commands,
                layout,
                DRAW_STAGES,
                0,
                bytemuck::bytes_of(&constants),
            );
            draw_indirect(self.renderer.device(), commands, draws);
        }
        Some(())
    }
}
