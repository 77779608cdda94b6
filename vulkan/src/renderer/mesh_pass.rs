//! The pipelines that draw primitives into one kind of target.
//!
//! Culling and winding are baked into pipelines, so that no dynamic state beyond Vulkan 1.0 is needed.

use std::sync::Arc;

use ash::vk;
use framewright::scene::Vertex;
use framewright_shaders::include::{indexed_pass_wgsl, mesh_pass_wgsl};
use framewright_shaders::internal::{MESH_WGSL, MeshConstants};

use super::Renderer;
use crate::assets::MaterialState;
use crate::base::device::Device;
use crate::base::error::Error;
use crate::base::pipeline::{Shader, pipeline_layout};
use crate::base::retire::Owned;
use crate::base::setters;
use crate::graphics::{ALPHA_BLEND, DRAW_STAGES, GraphicsDesc, TargetDesc, vertex_attributes};

/// A host's own shaders for the mesh pass, as SPIR-V with entry points named `main`. They read the
/// scene through the [includes](framewright_shaders::include), and write every colour attachment.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct HostShaders<'a> {
    /// The vertex shader.
    pub vertex: &'a [u32],
    /// The fragment shader, for materials of every kind.
    pub fragment: &'a [u32],
    /// The host's own descriptor sets, numbered from 2. It binds them with [`MeshPass::layout`].
    pub set_layouts: &'a [vk::DescriptorSetLayout],
    /// Whether they were compiled for indexed materials, so that one call can draw many. The
    /// [`Gpu`](crate::Gpu::draw_features) must have those.
    pub indexed_materials: bool,
}

impl<'a> HostShaders<'a> {
    /// Shaders with no descriptor sets of their own.
    pub fn new(vertex: &'a [u32], fragment: &'a [u32]) -> Self {
        Self { vertex, fragment, set_layouts: &[], indexed_materials: false }
    }

    setters! { set_layouts: &'a [vk::DescriptorSetLayout], indexed_materials: bool }
}

/// The pipelines with which [`Renderer::draw`] draws into one kind of target.
#[derive(Debug)]
pub struct MeshPass {
    /// By kind of alpha, then sidedness, then winding. A depth-only pass has no blended ones.
    pipelines: Vec<Owned<vk::Pipeline>>,
    layout: Owned<vk::PipelineLayout>,
    pub(crate) reversed_depth: bool,
    pub(super) has_indexed_materials: bool,
    /// Whether its pipelines for opaque materials are the built-in ones for depth, which read none.
    ignores_opaque_materials: bool,
    /// How many descriptor sets the host's shaders have.
    host_sets: usize,
}

/// What differs between the built-in pass and a host's.
struct PassShaders<'a> {
    vertex: &'a Shader,
    /// For opaque, masked and blended materials, as far as the pass draws them.
    fragments: &'a [Option<&'a Shader>],
    /// A bit for each vertex location that the shader reads.
    inputs: u32,
    /// How many colour attachments the fragment shaders write.
    outputs: usize,
    set_layouts: &'a [vk::DescriptorSetLayout],
    indexed_materials: bool,
}

impl MeshPass {
    /// The built-in pass: base colour, textures, vertex colours, alpha, a sun and point lights.
    ///
    /// # Safety
    ///
    /// The device supports `target`. Its render pass is valid, or else dynamic rendering is enabled.
    pub unsafe fn new(renderer: &Renderer, target: &TargetDesc) -> Result<Self, Error> {
        let (encode, indexed) =
            (target.encode_srgb, renderer.device().draw_features.indexed_materials);
        let includes = if indexed { indexed_pass_wgsl() } else { mesh_pass_wgsl() };
        let source = format!(
            "{includes}const ENCODE_SRGB = {encode};\nconst INDEXED = {indexed};\n{MESH_WGSL}"
        );
        let shader = |entry| Shader::from_wgsl(renderer.device(), &source, entry);
        let fragments = if target.color_formats.is_empty() {
            vec![None, Some(shader("masked_depth")?)]
        } else {
            vec![Some(shader("opaque")?), Some(shader("masked")?), Some(shader("blended")?)]
        };
        let fragments: Vec<_> = fragments.iter().map(Option::as_ref).collect();
        let vertex = &shader("vertex")?;
        let program = PassShaders {
            vertex,
            fragments: &fragments,
            inputs: !0,
            outputs: 1,
            set_layouts: &[],
            indexed_materials: indexed,
        };
        // SAFETY: the caller promises that the device supports the target, and the built-in shaders
        // are written for this pass.
        unsafe { Self::create(renderer, target, &program) }
    }

    /// A pass that draws the same culled primitives with the host's shaders.
    ///
    /// # Safety
    ///
    /// As for [`new`](Self::new). The shaders and set layouts are valid, and suit each other.
    pub unsafe fn with_shaders(
        renderer: &Renderer,
        target: &TargetDesc,
        shaders: &HostShaders<'_>,
    ) -> Result<Self, Error> {
        if shaders.indexed_materials && !renderer.device().draw_features.indexed_materials {
            let cause = "indexed materials, without multi-draw and descriptor indexing";
            return Err(Error::Unsupported(cause.into()));
        }
        // SAFETY: the caller promises that the SPIR-V and the set layouts are valid and suit each
        // other, and that the device supports the target.
        unsafe {
            let vertex = Shader::from_spirv(renderer.device(), "host's vertex", shaders.vertex)?;
            let fragment =
                Shader::from_spirv(renderer.device(), "host's fragment", shaders.fragment)?;
            let kinds = if target.color_formats.is_empty() { 2 } else { 3 };
            let program = PassShaders {
                vertex: &vertex,
                fragments: &[Some(&fragment); 3][..kinds],
                inputs: input_locations(shaders.vertex),
                outputs: usize::MAX,
                set_layouts: shaders.set_layouts,
                indexed_materials: shaders.indexed_materials,
            };
            Self::create(renderer, target, &program)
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
        !self.has_indexed_materials && (state.is_masked || !self.ignores_opaque_materials)
    }

    pub(super) fn pipeline(
        &self,
        material: MaterialState,
        clockwise: bool,
    ) -> Option<vk::Pipeline> {
        let kind = usize::from(material.is_masked) + 2 * usize::from(material.is_blended);
        let index = 4 * kind + 2 * usize::from(material.double_sided) + usize::from(clockwise);
        self.pipelines.get(index).map(|pipeline| **pipeline)
    }

    /// # Safety
    ///
    /// The device supports `target`, whose render pass is valid unless dynamic rendering is
    /// enabled. The shaders and the set layouts suit each other.
    unsafe fn create(
        renderer: &Renderer,
        target: &TargetDesc,
        program: &PassShaders<'_>,
    ) -> Result<Self, Error> {
        let device = renderer.device();
        let tables = renderer.assets.table_layout().filter(|_| program.indexed_materials);
        let own = [renderer.draw_set_layout(), tables.unwrap_or(renderer.assets.texture_layout())];
        let sets = [&own, program.set_layouts].concat();
        let (stages, push_bytes) = (DRAW_STAGES, size_of::<MeshConstants>());
        // SAFETY: the first two set layouts are the renderer's, and the caller promises that the
        // others are valid.
        let layout = unsafe { pipeline_layout(device, "mesh pass", &sets, stages, push_bytes) }?;

        let binding =
            [vk::VertexInputBindingDescription::default().stride(size_of::<Vertex>() as u32)];
        let attributes: Vec<_> =
            vertex_attributes().filter(|it| program.inputs >> it.location & 1 == 1).collect();
        let vertex_input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&binding)
            .vertex_attribute_descriptions(&attributes);

        let (mut pipelines, reversed_depth) = (Vec::new(), renderer.clip_space().reversed_depth);
        for (&fragment, blend) in program.fragments.iter().zip([None, None, Some(ALPHA_BLEND)]) {
            for cull_mode in [vk::CullModeFlags::BACK, vk::CullModeFlags::NONE] {
                for front_face in [vk::FrontFace::COUNTER_CLOCKWISE, vk::FrontFace::CLOCKWISE] {
                    let desc = GraphicsDesc {
                        name: "mesh pass",
                        target,
                        reversed_depth,
                        layout: *layout,
                        vertex: program.vertex,
                        fragment,
                        vertex_input: &vertex_input,
                        outputs: program.outputs,
                        blend,
                        cull_mode,
                        front_face,
                    };
                    // SAFETY: the caller promises that the device supports the target, and that the
                    // shaders suit the layout. The vertex input has every attribute that the shader
                    // reads.
                    pipelines.push(unsafe { desc.create(device) }?);
                }
            }
        }
        Ok(Self {
            pipelines,
            layout,
            reversed_depth,
            has_indexed_materials: program.indexed_materials,
            ignores_opaque_materials: program.fragments[0].is_none(),
            host_sets: program.set_layouts.len(),
        })
    }
}

/// A bit for each location at which a SPIR-V module has an input. To feed one that it does not read
/// would cost bandwidth, and a warning from the validation layer.
fn input_locations(spirv: &[u32]) -> u32 {
    const HEADER_WORDS: usize = 5;
    const OP_VARIABLE: u32 = 59;
    const OP_DECORATE: u32 = 71;
    const LOCATION: u32 = 30;
    const INPUT: u32 = 1;

    // Decorations come before variables.
    let (mut located, mut inputs) = (Vec::new(), 0);
    let mut rest = spirv.get(HEADER_WORDS..).unwrap_or_default();
    while let Some((instruction, later)) =
        rest.first().and_then(|first| rest.split_at_checked((first >> 16).max(1) as usize))
    {
        match (instruction[0] & 0xffff, &instruction[1..]) {
            (OP_DECORATE, &[id, LOCATION, location @ ..32]) => located.push((id, 1 << location)),
            (OP_VARIABLE, &[_, id, INPUT, ..]) => {
                inputs |= located.iter().find(|it| it.0 == id).map_or(0, |it| it.1);
            }
            _ => {}
        }
        rest = later;
    }
    inputs
}
