//! The pipelines that draw primitives into one kind of target.
//!
//! Culling and winding are baked into pipelines, so that no dynamic state beyond Vulkan 1.0 is needed.

use std::sync::Arc;

use ash::vk;
use framewright::scene::{Vertex, VertexExtras};
use framewright_shaders::include::{indexed_pass_wgsl, mesh_pass_wgsl};
use framewright_shaders::internal::{MESH_WGSL, MeshConstants};

use super::vertex_inputs::VertexInputs;
use super::{HostShaders, PassDesc, PipelineBuilder, Renderer};
use crate::assets::MaterialState;
use crate::base::device::Device;
use crate::base::error::Error;
use crate::base::pipeline::{Shader, pipeline_layout};
use crate::base::retire::Owned;
use crate::culling::Phase;
use crate::graphics::{
    ALPHA_BLEND, Blending, DRAW_STAGES, GraphicsDesc, TargetDesc, check_takes_floats,
    extra_attributes, vertex_attributes,
};

/// Which set a pass reads a material's textures through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TextureSet {
    BaseColor,
    Material,
    Table,
}

/// The pipelines with which [`Renderer::draw`] draws into one kind of target.
#[derive(Debug)]
pub struct MeshPass {
    /// For opaque, masked and blended materials, if it draws those. Each list goes by whether the
    /// mesh has extras that the shader reads, then by sidedness, then by winding.
    pipelines: [Vec<Owned<vk::Pipeline>>; 3],
    layout: Owned<vk::PipelineLayout>,
    pub(crate) reversed_depth: bool,
    pub(super) textures: TextureSet,
    pub(super) reads_extras: bool,
    /// Such a shader is drawn one mesh at a time, so that the index counts from that mesh's first vertex.
    pub(super) reads_vertex_index: bool,
    /// Whether its pipelines for opaque materials are the built-in ones for depth, which read none.
    ignores_opaque_materials: bool,
    /// How many descriptor sets the host's shaders have.
    host_sets: usize,
}

/// What differs between the built-in pass and a host's.
struct PassShaders<'a> {
    vertex: Shader,
    /// For opaque, masked and blended materials. A host has one for all.
    fragments: Vec<Option<Shader>>,
    inputs: VertexInputs,
    set_layouts: &'a [vk::DescriptorSetLayout],
    textures: TextureSet,
}

impl PipelineBuilder {
    /// A pass that draws a renderer's culled primitives.
    ///
    /// # Safety
    ///
    /// The device supports `target`, and any blending in its formats. Its render pass is valid, or else
    /// dynamic rendering is enabled. Any shaders and set layouts are valid, and suit each other.
    pub unsafe fn mesh_pass(
        &self,
        target: &TargetDesc,
        desc: &PassDesc<'_>,
    ) -> Result<MeshPass, Error> {
        if !desc.depth_bias.iter().all(|it| it.is_finite()) {
            return Err(Error::Unsupported(format!("a depth bias of {:?}", desc.depth_bias)));
        }
        let (device, has_color) = (self.device(), !target.color_formats.is_empty());
        let program = match &desc.shaders {
            // SAFETY: the caller promises valid shaders.
            Some(shaders) => unsafe { self.host_shaders(shaders) }?,
            None => self.built_in_shaders(target)?,
        };
        let textures = match (program.textures, &self.textures.table) {
            (TextureSet::Table, Some(table)) => ***table,
            (TextureSet::Material, _) => *self.textures.material.raw,
            _ => *self.textures.single.raw,
        };
        let sets = [&[*self.draw_layout.raw, textures], program.set_layouts].concat();
        // SAFETY: the first two set layouts are the renderer's, and the caller promises that the
        // others are valid.
        let layout = unsafe {
            pipeline_layout(device, "mesh pass", &sets, DRAW_STAGES, size_of::<MeshConstants>())
        }?;

        let attributes = vertex_attributes().chain(extra_attributes());
        let attributes = Vec::from_iter(
            attributes.filter(|it| program.inputs.locations >> it.location & 1 == 1),
        );
        let reads_extras = attributes.iter().any(|it| it.binding == 1);
        let (opaque, blended) = (
            desc.phase != Phase::Blended,
            desc.phase == Phase::Blended || (desc.phase == Phase::All && has_color),
        );
        let mut pipelines = [const { Vec::new() }; 3];
        for kind in (0..3).filter(|&kind| if kind == 2 { blended } else { opaque }) {
            let blend = (kind == 2).then_some(ALPHA_BLEND);
            let blending = match (desc.blend, desc.shaders) {
                (Some(states), _) => Blending::Each(states),
                (None, Some(_)) => Blending::All(blend),
                (None, None) => Blending::First(blend),
            };
            for variant in 0..4 << u32::from(reads_extras) {
                // Without extras, every vertex reads the same zeros.
                let strides = [size_of::<Vertex>(), size_of::<VertexExtras>() * (variant / 4)];
                let bindings = [0, 1].map(|n| {
                    vk::VertexInputBindingDescription::default()
                        .binding(n)
                        .stride(strides[n as usize] as u32)
                });
                let pipeline = GraphicsDesc {
                    name: "mesh pass",
                    target,
                    reversed_depth: self.reversed_depth,
                    layout: *layout,
                    vertex: &program.vertex,
                    fragment: program.fragments[kind.min(program.fragments.len() - 1)].as_ref(),
                    vertex_input: &vk::PipelineVertexInputStateCreateInfo::default()
                        .vertex_binding_descriptions(&bindings[..1 + usize::from(reads_extras)])
                        .vertex_attribute_descriptions(&attributes),
                    blending,
                    writes_depth: desc.depth_write.unwrap_or(blend.is_none() || !has_color),
                    depth_bias: desc.depth_bias,
                    cull_mode: [vk::CullModeFlags::BACK, vk::CullModeFlags::NONE][variant / 2 % 2],
                    front_face: [vk::FrontFace::COUNTER_CLOCKWISE, vk::FrontFace::CLOCKWISE]
                        [variant % 2],
                };
                // SAFETY: the caller promises that the device supports the target, and that the
                // shaders suit the layout. The vertex input has every attribute that the shader reads.
                pipelines[kind].push(unsafe { pipeline.create(device) }?);
            }
        }
        Ok(MeshPass {
            pipelines,
            layout,
            reversed_depth: self.reversed_depth,
            textures: program.textures,
            reads_extras,
            reads_vertex_index: program.inputs.has_vertex_index,
            ignores_opaque_materials: program.fragments[0].is_none(),
            host_sets: program.set_layouts.len(),
        })
    }

    fn built_in_shaders(&self, target: &TargetDesc) -> Result<PassShaders<'static>, Error> {
        check_takes_floats(target)?;
        let (encode, indexed) = (target.encode_srgb, self.textures.table.is_some());
        let includes = if indexed { indexed_pass_wgsl() } else { mesh_pass_wgsl() };
        let source = format!(
            "{includes}const ENCODE_SRGB = {encode};\nconst INDEXED = {indexed};\n{MESH_WGSL}"
        );
        let shader = |entry| Shader::from_wgsl(self.device(), &source, entry);
        let fragments = if target.color_formats.is_empty() {
            vec![None, Some(shader("masked_depth")?)]
        } else {
            vec![Some(shader("opaque")?), Some(shader("masked")?), Some(shader("blended")?)]
        };
        let textures = if indexed { TextureSet::Table } else { TextureSet::BaseColor };
        let inputs = VertexInputs { locations: 0b1111, has_vertex_index: false };
        Ok(PassShaders { vertex: shader("vertex")?, fragments, inputs, set_layouts: &[], textures })
    }

    /// # Safety
    ///
    /// The shaders are valid.
    unsafe fn host_shaders<'a>(&self, shaders: &HostShaders<'a>) -> Result<PassShaders<'a>, Error> {
        let textures = match (shaders.indexed_materials, shaders.material_textures) {
            (true, _) if self.textures.table.is_none() => {
                let cause = "indexed materials, without multi-draw and descriptor indexing";
                return Err(Error::Unsupported(cause.into()));
            }
            (true, _) => TextureSet::Table,
            (false, true) => TextureSet::Material,
            (false, false) => TextureSet::BaseColor,
        };
        // SAFETY: the caller promises that the SPIR-V is valid.
        let load = |name, code| unsafe { Shader::from_spirv(self.device(), name, code) };
        Ok(PassShaders {
            vertex: load("host's vertex", shaders.vertex)?,
            fragments: vec![Some(load("host's fragment", shaders.fragment)?)],
            inputs: VertexInputs::of(shaders.vertex),
            set_layouts: shaders.set_layouts,
            textures,
        })
    }
}

impl MeshPass {
    /// The built-in pass: base colour, textures, vertex colours, alpha, a sun and point lights.
    ///
    /// # Safety
    ///
    /// The device supports `target`. Its render pass is valid, or else dynamic rendering is enabled.
    pub unsafe fn new(renderer: &Renderer, target: &TargetDesc) -> Result<Self, Error> {
        // SAFETY: the caller promises the same, and there are no shaders to vouch for.
        unsafe { renderer.pipeline_builder().mesh_pass(target, &PassDesc::default()) }
    }

    /// A pass that draws the same culled primitives with the host's shaders.
    /// [`PipelineBuilder::mesh_pass`] has more choices.
    ///
    /// # Safety
    ///
    /// As for [`new`](Self::new). The shaders and set layouts are valid, and suit each other.
    pub unsafe fn with_shaders(
        renderer: &Renderer,
        target: &TargetDesc,
        shaders: &HostShaders<'_>,
    ) -> Result<Self, Error> {
        // SAFETY: the caller promises the same.
        unsafe {
            renderer.pipeline_builder().mesh_pass(target, &PassDesc::default().shaders(*shaders))
        }
    }

    /// The pipeline layout, for the host to bind its own descriptor sets before it draws.
    pub fn layout(&self) -> vk::PipelineLayout {
        *self.layout
    }

    pub(crate) fn device(&self) -> &Arc<Device> {
        &self.layout.device
    }

    /// Refuses to draw for a renderer that it does not suit, or without the sets that it needs.
    pub(super) fn check(
        &self,
        renderer: &Renderer,
        sets: &[vk::DescriptorSet],
        with_particles: bool,
    ) -> Result<(), Error> {
        renderer.check_suits(self.device(), self.reversed_depth)?;
        let (given, wanted) = (sets.len(), self.host_sets);
        if given == wanted || (given == 0 && !with_particles) {
            return Ok(());
        }
        Err(Error::Unsupported(format!("{given} descriptor sets for shaders that have {wanted}")))
    }

    /// Whether a call can draw only one material of this state.
    pub(super) fn binds_material(&self, state: MaterialState) -> bool {
        self.textures != TextureSet::Table
            && (state.is_masked || state.is_blended || !self.ignores_opaque_materials)
    }

    pub(super) fn pipeline(
        &self,
        material: MaterialState,
        clockwise: bool,
        has_extras: bool,
    ) -> Option<vk::Pipeline> {
        let kind = usize::from(material.is_masked) + 2 * usize::from(material.is_blended);
        let bits = [has_extras && self.reads_extras, material.double_sided, clockwise];
        let variant = bits.into_iter().fold(0, |all, bit| 2 * all + usize::from(bit));
        self.pipelines[kind].get(variant).map(|pipeline| **pipeline)
    }
}
