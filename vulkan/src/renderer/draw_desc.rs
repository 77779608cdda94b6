//! What to draw, and where.

use ash::vk;
use framewright::packet::ClipSpace;
use framewright::scene::ViewId;

use super::particle_draws::{ParticleDraw, ParticlePipeline};
use crate::base::setters;
use crate::culling::Phase;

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
    /// Which primitives and particles to draw.
    pub phase: Phase,
    /// Picks materials by index, for a host that has a pass for each kind.
    pub materials: Option<&'a dyn Fn(u32) -> bool>,
    /// The depth that particles with soft edges fade against, and its layout. It has one sample and
    /// the target's size, and is ready for fragment shaders to read: a copy, or a read-only attachment.
    pub scene_depth: Option<(vk::ImageView, vk::ImageLayout)>,
    /// The descriptor sets of the host's shaders in the mesh pass, from number 2 on. With none, the
    /// host has bound them.
    pub sets: &'a [vk::DescriptorSet],
    /// A copy of the picture so far, and its layout, for [`Phase::Distortion`]. It has one sample and the
    /// target's size, and is ready for fragment shaders to read.
    pub scene_color: Option<(vk::ImageView, vk::ImageLayout)>,
    /// The descriptor sets of the host's shaders in the particle pass, from number 3 on.
    pub particle_sets: &'a [vk::DescriptorSet],
    /// Chooses the pipeline of each of the particles' draw calls.
    pub particle_pipelines: Option<&'a dyn Fn(&ParticleDraw) -> ParticlePipeline>,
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
            sets: &[],
            scene_color: None,
            particle_sets: &[],
            particle_pipelines: None,
        }
    }

    setters! {
        viewport: vk::Viewport,
        phase: Phase,
        materials: &'a dyn Fn(u32) -> bool,
        scene_depth: (vk::ImageView, vk::ImageLayout),
        sets: &'a [vk::DescriptorSet],
        scene_color: (vk::ImageView, vk::ImageLayout),
        particle_sets: &'a [vk::DescriptorSet],
        particle_pipelines: &'a dyn Fn(&ParticleDraw) -> ParticlePipeline,
    }

    /// The viewport that it names, or else the one that fills the area with an upright picture.
    pub(super) fn viewport_in(&self, clip: ClipSpace) -> vk::Viewport {
        let vk::Rect2D { offset, extent } = self.area;
        let (x, y) = (offset.x as f32, offset.y as f32);
        let (width, height) = (extent.width as f32, extent.height as f32);
        let (y, height) = if clip.y_up { (y + height, -height) } else { (y, height) };
        let upright = vk::Viewport { x, y, width, height, min_depth: 0.0, max_depth: 1.0 };
        self.viewport.unwrap_or(upright)
    }

    pub(super) fn is_upside_down(&self, clip: ClipSpace) -> bool {
        (self.viewport_in(clip).height < 0.0) != clip.y_up
    }
}
