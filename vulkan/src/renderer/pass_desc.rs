//! What a mesh pass draws, and how.

use ash::vk;

use crate::base::setters;
use crate::culling::Phase;

/// A host's own shaders for the mesh pass, as SPIR-V with entry points named `main`. They read the
/// scene through the [includes](framewright_shaders::include), and write every colour attachment.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct HostShaders<'a> {
    /// The vertex shader.
    pub vertex: &'a [u32],
    /// The fragment shader, for materials of every kind.
    pub fragment: &'a [u32],
    /// The host's own descriptor sets, numbered from 2. It binds them with
    /// [`MeshPass::layout`](crate::MeshPass::layout).
    pub set_layouts: &'a [vk::DescriptorSetLayout],
    /// Whether they were compiled for indexed materials, so that one call can draw many. The
    /// [`Gpu`](crate::Gpu::draw_features) must have those.
    pub indexed_materials: bool,
    /// Whether they call `fw_material_texture`. Without indexed materials, that takes eight of a
    /// stage's images and samplers, in place of one.
    pub material_textures: bool,
}

impl<'a> HostShaders<'a> {
    /// Shaders with no descriptor sets of their own.
    pub fn new(vertex: &'a [u32], fragment: &'a [u32]) -> Self {
        Self {
            vertex,
            fragment,
            set_layouts: &[],
            indexed_materials: false,
            material_textures: false,
        }
    }

    setters! { set_layouts: &'a [vk::DescriptorSetLayout], indexed_materials: bool, material_textures: bool }
}

/// What a [`MeshPass`](crate::MeshPass) draws, and how. The default is the built-in pass.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct PassDesc<'a> {
    /// The host's shaders, in place of the built-in ones.
    pub shaders: Option<HostShaders<'a>>,
    /// The materials that it has pipelines for. It skips the others. With `All`, a pass with no
    /// colour skips the blended ones.
    pub phase: Phase,
    /// How everything that it draws is blended, with one state for each colour attachment. By default
    /// blended materials go over what is there, except in integer attachments.
    pub blend: Option<&'a [vk::PipelineColorBlendAttachmentState]>,
    /// Whether it writes depth. By default it does, except for blended materials in a pass with colour.
    pub depth_write: Option<bool>,
    /// The constant and the slope factor of a depth bias. Positive ones push surfaces away from the
    /// camera, with reversed depth too.
    pub depth_bias: [f32; 2],
}

impl<'a> PassDesc<'a> {
    setters! {
        shaders: HostShaders<'a>,
        phase: Phase,
        blend: &'a [vk::PipelineColorBlendAttachmentState],
        depth_write: bool,
        depth_bias: [f32; 2],
    }
}
