//! Records a view's draws inside the host's pass.

use ash::vk;
use framewright::packet::Batch;
use framewright::scene::{TextureId, ViewId};
use framewright_shaders::internal::MeshConstants;

use super::batches::COMMAND_BYTES;
use super::views::PreparedView;
use super::{MeshPass, Renderer};
use crate::assets::{Assets, GpuMesh};
use crate::base::buffer::Buffer;
use crate::base::error::Error;
use crate::base::frame::Frame;
use crate::base::setters;
use crate::graphics::DRAW_STAGES;

/// Which primitives to draw, for a host that draws something of its own in between.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// The opaque ones, and then the blended ones.
    #[default]
    All,
    /// Those whose material is opaque or masked.
    Opaque,
    /// Those whose material is blended, from back to front.
    Blended,
}

/// What to draw, and where.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct DrawDesc<'a> {
    /// The view.
    pub view: ViewId,
    /// The part of the target to fill, which is also the scissor.
    pub area: vk::Rect2D,
    /// The viewport, where it is not just the area. By default it has a negative height if clip
    /// space has Y up, so that the picture is upright. The other sign turns the picture over.
    pub viewport: Option<vk::Viewport>,
    /// Which primitives to draw.
    pub phase: Phase,
    /// Picks materials by index, for a host that has a pass for each kind.
    pub materials: Option<&'a dyn Fn(u32) -> bool>,
    /// The depth that particles with soft edges fade against, and its layout. It has one sample and
    /// the target's size, and is ready for fragment shaders to read: a copy, or a read-only attachment.
    pub scene_depth: Option<(vk::ImageView, vk::ImageLayout)>,
}

impl<'a> DrawDesc<'a> {
    /// Draws everything that the view sees into `area`, which may be a `vk::Extent2D`.
    pub fn new(view: ViewId, area: impl Into<vk::Rect2D>) -> Self {
        Self {
            view,
            area: area.into(),
            viewport: None,
            phase: Phase::All,
            materials: None,
            scene_depth: None,
        }
    }

    setters! { viewport: vk::Viewport, phase: Phase, materials: &'a dyn Fn(u32) -> bool, scene_depth: (vk::ImageView, vk::ImageLayout) }

    /// Sets the viewport and scissor, and says whether they turn the picture over.
    pub(crate) fn set_area(&self, frame: &Frame<'_>, y_up: bool) -> bool {
        let vk::Rect2D { offset, extent } = self.area;
        let (x, y) = (offset.x as f32, offset.y as f32);
        let (width, height) = (extent.width as f32, extent.height as f32);
        let (y, height) = if y_up { (y + height, -height) } else { (y, height) };
        let upright = vk::Viewport { x, y, width, height, min_depth: 0.0, max_depth: 1.0 };
        let viewport = self.viewport.unwrap_or(upright);
        let (device, commands) = frame.raw();
        // SAFETY: the frame is recording, and the caller of `draw` or `draw_particles` promises
        // that the area and the viewport are valid.
        unsafe {
            device.cmd_set_viewport(commands, 0, &[viewport]);
            device.cmd_set_scissor(commands, 0, &[self.area]);
        }
        (viewport.height < 0.0) != y_up
    }
}

/// Binds what each draw needs, unless the draw before has bound it.
struct Binder<'a> {
    frame: &'a Frame<'a>,
    pass: &'a MeshPass,
    assets: &'a Assets,
    materials: Option<&'a dyn Fn(u32) -> bool>,
    upside_down: bool,
    /// This field and the next two say what is bound.
    pipeline: vk::Pipeline,
    texture: vk::DescriptorSet,
    mesh: Option<u32>,
    draw_calls: u32,
}

impl<'a> Binder<'a> {
    fn bind_set(&self, number: u32, set: vk::DescriptorSet) {
        let ((device, commands), point) = (self.frame.raw(), vk::PipelineBindPoint::GRAPHICS);
        // SAFETY: the frame is recording. Callers pass written sets of the layout's kinds.
        unsafe {
            device.cmd_bind_descriptor_sets(
                commands,
                point,
                self.pass.layout(),
                number,
                &[set],
                &[],
            )
        };
    }

    /// Binds what a draw of the batch needs, for instances whose ids are at `first`, `first +
    /// stride` and so on. Returns the batch's mesh, or `None` if this pass does not draw the batch.
    fn bind(
        &mut self,
        batch: &Batch,
        mirrored: bool,
        first: u32,
        stride: i32,
    ) -> Option<&'a GpuMesh> {
        let wanted = self.materials.is_none_or(|wanted| wanted(batch.material()));
        let material = self.assets.material(batch.material()).filter(|_| wanted)?;
        let mesh = self.assets.mesh(batch.mesh())?;
        let pipeline = self.pass.pipeline(material, mirrored != self.upside_down)?;
        let texture = self.assets.texture_set(material.texture.map(TextureId::index))?;
        let constants = MeshConstants {
            base_color: material.base_color.to_array(),
            emissive: material.emissive.to_array(),
            alpha_cutoff: material.alpha_cutoff(),
            first,
            stride,
            flags: (u32::from(material.unlit) * MeshConstants::UNLIT)
                | (u32::from(material.texture.is_some()) * MeshConstants::TEXTURED)
                | (u32::from(self.upside_down) * MeshConstants::UPSIDE_DOWN),
            padding: 0,
        };

        if std::mem::replace(&mut self.texture, texture) != texture {
            self.bind_set(1, texture);
        }
        if self.mesh.replace(batch.mesh()) != Some(batch.mesh()) {
            mesh.bind(self.frame);
        }
        let ((device, commands), bytes) = (self.frame.raw(), bytemuck::bytes_of(&constants));
        // SAFETY: the frame is recording. The pipeline and the constants are of the pass's layout.
        unsafe {
            if std::mem::replace(&mut self.pipeline, pipeline) != pipeline {
                device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::GRAPHICS, pipeline);
            }
            device.cmd_push_constants(commands, self.pass.layout(), DRAW_STAGES, 0, bytes);
        }
        self.draw_calls += 1;
        Some(mesh)
    }
}

impl Renderer {
    /// Records the draws of a view that was prepared in this frame, and returns their number.
    ///
    /// # Safety
    ///
    /// The command buffer is inside a pass of the kind that `pass` was made for, and the area and
    /// viewport are valid for it. Any descriptor sets of the host's shaders are bound.
    pub unsafe fn draw(
        &self,
        frame: &mut Frame<'_>,
        pass: &MeshPass,
        desc: &DrawDesc<'_>,
    ) -> Result<u32, Error> {
        profiling::scope!("record draws");
        self.check_suits(pass.device(), pass.reversed_depth)?;
        let (view, buffers) = self.prepared(frame, desc.view)?;
        Ok(frame.pass(c"draw meshes", |frame| {
            let mut binder = Binder {
                upside_down: desc.set_area(frame, self.clip_space().y_up),
                frame,
                pass,
                assets: &self.assets,
                materials: desc.materials,
                pipeline: vk::Pipeline::null(),
                texture: vk::DescriptorSet::null(),
                mesh: None,
                draw_calls: 0,
            };
            // SAFETY: the caller promises that the frame is inside a pass that suits the binder's
            // pipelines, with the host's own sets bound.
            unsafe {
                if desc.phase != Phase::Blended {
                    self.draw_opaque(&mut binder, view, &buffers.commands);
                }
                if desc.phase != Phase::Opaque {
                    self.draw_blended(&mut binder, view);
                }
            }
            binder.draw_calls
        }))
    }

    /// # Safety
    ///
    /// The frame is inside a pass of the kind that the binder's `MeshPass` was made for, with a
    /// valid viewport. Any descriptor sets of the host's shaders are bound.
    unsafe fn draw_opaque(&self, binder: &mut Binder<'_>, view: &PreparedView, indirect: &Buffer) {
        let (device, commands) = binder.frame.raw();
        binder.bind_set(0, view.set.raw);
        for mirrored in [false, true] {
            for &index in &self.batch_draws.opaque {
                let (batch, range) = (
                    &self.batch_draws.batches[index as usize],
                    self.batch_draws.ranges[index as usize],
                );
                let (first, stride) = if mirrored {
                    (range.first + range.capacity - 1, -1)
                } else {
                    (range.first, 1)
                };
                if (!mirrored || batch.may_mirror())
                    && binder.bind(batch, mirrored, first, stride).is_some()
                {
                    let offset = (2 * u64::from(index) + u64::from(mirrored)) * COMMAND_BYTES;
                    let stride = COMMAND_BYTES as u32;
                    // SAFETY: the caller promises a suitable render pass, `bind` has bound the
                    // pipeline and the mesh, and culling has written this command.
                    unsafe {
                        device.cmd_draw_indexed_indirect(
                            commands,
                            indirect.raw(),
                            offset,
                            1,
                            stride,
                        )
                    };
                }
            }
        }
    }

    /// # Safety
    ///
    /// The frame is inside a pass of the kind that the binder's `MeshPass` was made for, with a
    /// valid viewport. Any descriptor sets of the host's shaders are bound.
    unsafe fn draw_blended(&self, binder: &mut Binder<'_>, view: &PreparedView) {
        let (device, commands) = binder.frame.raw();
        binder.bind_set(0, view.blended_set.raw);
        let mut position = view.blended.start as u32;
        let order = &self.batch_draws.blend_order[view.blended.clone()];
        for run in
            order.chunk_by(|a, b| (a.batch(), a.is_mirrored()) == (b.batch(), b.is_mirrored()))
        {
            let (batch, count) =
                (&self.batch_draws.batches[run[0].batch() as usize], run.len() as u32);
            // An entry of the order is two words, of which the first is the id.
            if let Some(mesh) = binder.bind(batch, run[0].is_mirrored(), 2 * position, 2) {
                // SAFETY: the caller promises a suitable render pass, and `bind` has bound the
                // pipeline and the mesh. The GPU's blend order equals this copy, so the run's ids
                // are within it.
                unsafe { device.cmd_draw_indexed(commands, mesh.index_count, count, 0, 0, 0) };
            }
            position += count;
        }
    }
}
