//! The pipelines that draw particles into one kind of target.
//!
//! Plain renderers have small shaders of their own. All that are styled share one more set of pipelines,
//! whose fragment shader the host can replace.

use std::collections::hash_map::{Entry, HashMap};
use std::sync::Arc;

use ash::vk::{self, CullModeFlags as Cull, FrontFace};
use framewright::packet::Blend;
use framewright::scene::Vertex;
use framewright_shaders::include::{particle_shading_wgsl, scene_wgsl};
use framewright_shaders::internal::{PARTICLE_DRAW_WGSL, PARTICLE_STYLED_WGSL, ParticleConstants};

use super::{PipelineBuilder, Renderer};
use crate::base::descriptors::SetLayout;
use crate::base::error::{Error, within};
use crate::base::pipeline::{Shader, pipeline_layout};
use crate::base::retire::Owned;
use crate::base::setters;
use crate::graphics::{
    ALPHA_BLEND, Blending, DRAW_STAGES, GraphicsDesc, TargetDesc, check_takes_floats,
    vertex_attributes,
};
use crate::particles::{DrawState, Shape};

type BlendState = vk::PipelineColorBlendAttachmentState;

/// The shaders premultiply, so that this one state serves alpha, additive and premultiplied blending.
const PREMULTIPLIED: BlendState =
    BlendState { src_color_blend_factor: vk::BlendFactor::ONE, ..ALPHA_BLEND };

/// This and the next leave the target's alpha as it is.
const MULTIPLY: BlendState = BlendState {
    src_color_blend_factor: vk::BlendFactor::DST_COLOR,
    src_alpha_blend_factor: vk::BlendFactor::ZERO,
    dst_alpha_blend_factor: vk::BlendFactor::ONE,
    ..ALPHA_BLEND
};

const SUBTRACT: BlendState =
    BlendState { color_blend_op: vk::BlendOp::REVERSE_SUBTRACT, ..PREMULTIPLIED };

/// How a pipeline writes its fragments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Output {
    Opaque,
    /// Opaque, with holes. Styled shaders need no pipeline of their own for this, or for the next.
    Masked,
    /// Blended, and fading against the scene's depth.
    Soft,
    Blended,
    Multiply,
    Subtract,
    /// Blended, by a fragment shader that shows the picture behind.
    Distortion,
}

impl Output {
    fn blend_state(self) -> Option<BlendState> {
        match self {
            Self::Opaque | Self::Masked => None,
            Self::Soft | Self::Blended | Self::Distortion => Some(PREMULTIPLIED),
            Self::Multiply => Some(MULTIPLY),
            Self::Subtract => Some(SUBTRACT),
        }
    }
}

/// What a pipeline draws.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Geometry {
    /// With styled shaders, ribbons too.
    Sprites,
    Ribbons,
    Meshes(Cull, FrontFace),
}

impl Geometry {
    /// Every kind of mesh. Styled shaders need no front face for those that have two sides, and so do
    /// without the last.
    const MESHES: [Self; 4] = [
        Self::Meshes(Cull::BACK, FrontFace::COUNTER_CLOCKWISE),
        Self::Meshes(Cull::BACK, FrontFace::CLOCKWISE),
        Self::Meshes(Cull::NONE, FrontFace::COUNTER_CLOCKWISE),
        Self::Meshes(Cull::NONE, FrontFace::CLOCKWISE),
    ];
}

/// Pipelines that share a layout.
#[derive(Debug)]
pub(super) struct Pipelines {
    pub(super) layout: Owned<vk::PipelineLayout>,
    list: Vec<(Output, Geometry, Owned<vk::Pipeline>)>,
}

impl Pipelines {
    fn find(&self, output: Output, geometry: Geometry) -> Option<vk::Pipeline> {
        self.list.iter().find(|it| (it.0, it.1) == (output, geometry)).map(|it| *it.2)
    }
}

/// The host's part in a [`ParticlePass`].
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct ParticleShading<'a> {
    /// A fragment shader for all the particles, as SPIR-V whose entry point is `main`. It is made from
    /// the [include](framewright_shaders::include::particle_shading_wgsl) for shading particles and the
    /// host's `fw_shade_particle`. A pass with no colour does not use it.
    pub fragment: Option<&'a [u32]>,
    /// The host's own descriptor sets, numbered from 3, for that shader or for pipelines of its own.
    pub set_layouts: &'a [vk::DescriptorSetLayout],
}

impl<'a> ParticleShading<'a> {
    setters! { fragment: &'a [u32], set_layouts: &'a [vk::DescriptorSetLayout] }
}

/// The pipelines with which [`Renderer::draw_particles`] draws into one kind of target.
#[derive(Debug)]
pub struct ParticlePass {
    /// It has no pipelines if the host shades the particles.
    pub(super) plain: Pipelines,
    pub(super) styled: Pipelines,
    /// The layout of a set with the scene's depth and its colour.
    pub(super) images_layout: Arc<SetLayout>,
    pub(super) host_sets: usize,
    pub(super) encodes_srgb: bool,
    pub(super) reversed_depth: bool,
}

impl ParticlePass {
    /// The built-in pass for sprites, ribbons and meshes.
    ///
    /// # Safety
    ///
    /// The device supports `target`. Its render pass is valid, or else dynamic rendering is enabled.
    pub unsafe fn new(renderer: &Renderer, target: &TargetDesc) -> Result<Self, Error> {
        // SAFETY: the caller promises the same, and there is nothing of the host's.
        unsafe { renderer.pipeline_builder().particle_pass(target, &ParticleShading::default()) }
    }

    /// The layout for the host's [own pipelines](crate::ParticlePipeline::Own).
    pub fn layout(&self) -> vk::PipelineLayout {
        *self.styled.layout
    }

    /// Whether it draws this with its styled pipelines.
    pub(super) fn is_styled(&self, state: &DrawState) -> bool {
        state.is_styled || self.plain.list.is_empty()
    }

    /// It is `None` for a kind that the pass does not draw.
    pub(super) fn pipeline(
        &self,
        state: &DrawState,
        has_depth: bool,
        upside_down: bool,
    ) -> Option<vk::Pipeline> {
        let is_plain = !self.is_styled(state);
        let output = match (state.blend, state.shape) {
            (Blend::Opaque, Shape::Mesh { is_masked: true, .. }) if is_plain => Output::Masked,
            (Blend::Opaque, _) => Output::Opaque,
            _ if state.distorts => Output::Distortion,
            (Blend::Multiply, _) => Output::Multiply,
            (Blend::Subtract, _) => Output::Subtract,
            _ if is_plain && has_depth && state.constants.soft > 0.0 => Output::Soft,
            _ => Output::Blended,
        };
        let geometry = match state.shape {
            Shape::Light => return None,
            Shape::Ribbon if is_plain => Geometry::Ribbons,
            Shape::Sprite | Shape::Ribbon => Geometry::Sprites,
            Shape::Mesh { double_sided, .. } => {
                let is_clockwise = upside_down && (is_plain || !double_sided);
                Geometry::MESHES[2 * usize::from(double_sided) + usize::from(is_clockwise)]
            }
        };
        if is_plain { &self.plain } else { &self.styled }.find(output, geometry)
    }
}

impl PipelineBuilder {
    /// A pass that draws particles. With the default `shading` it is the [built-in one](ParticlePass::new).
    ///
    /// # Safety
    ///
    /// As for [`ParticlePass::new`]. The shader and the set layouts are valid, and suit each other.
    pub unsafe fn particle_pass(
        &self,
        target: &TargetDesc,
        shading: &ParticleShading<'_>,
    ) -> Result<ParticlePass, Error> {
        // SAFETY: the caller promises the same.
        unsafe { self.build_particle_pass(target, Some(*shading)) }
    }

    /// Without `styled`, the pass draws only plain renderers.
    ///
    /// # Safety
    ///
    /// As for [`particle_pass`](Self::particle_pass).
    pub(crate) unsafe fn build_particle_pass(
        &self,
        target: &TargetDesc,
        styled: Option<ParticleShading<'_>>,
    ) -> Result<ParticlePass, Error> {
        check_takes_floats(target)?;
        let ParticleShading { fragment, set_layouts } = styled.unwrap_or_default();
        let (device, images) = (self.device(), [vk::DescriptorType::SAMPLED_IMAGE; 2]);
        let (sets, most) = (3 + set_layouts.len() as u64, device.limits.max_bound_descriptor_sets);
        within("the particle pass's descriptor sets", sets, "maxBoundDescriptorSets", most)?;
        let images_layout =
            SetLayout::new(device, "scene images", vk::ShaderStageFlags::FRAGMENT, &images)?;
        let (scene, images) = (*self.scene_layout.raw, *images_layout.raw);
        let empty = |sets: &[_]| -> Result<Pipelines, Error> {
            let bytes = size_of::<ParticleConstants>();
            // SAFETY: the sets have just been counted, and the requirements allow eight storage buffers.
            // The caller vouches for the host's layouts.
            let layout = unsafe { pipeline_layout(device, "particles", sets, DRAW_STAGES, bytes) }?;
            Ok(Pipelines { layout, list: Vec::new() })
        };
        let mut pass = ParticlePass {
            plain: empty(&[scene, *self.textures.single.raw, *self.particle_layout.raw, images])?,
            styled: empty(&[&[scene, images, *self.styled_layout.raw], set_layouts].concat())?,
            images_layout,
            host_sets: set_layouts.len(),
            encodes_srgb: target.encode_srgb,
            reversed_depth: self.reversed_depth,
        };
        let fragment = fragment.filter(|_| !target.color_formats.is_empty());
        // SAFETY: the caller vouches for the target and the shader, and each set has its own layout.
        unsafe {
            if fragment.is_none() {
                self.add_plain(&mut pass.plain, target)?;
            }
            if styled.is_some() {
                self.add_styled(&mut pass.styled, target, fragment)?;
            }
        }
        Ok(pass)
    }

    /// # Safety
    ///
    /// The device supports the target, and `to` has the plain layout.
    unsafe fn add_plain(&self, to: &mut Pipelines, target: &TargetDesc) -> Result<(), Error> {
        let (encode, scene) = (target.encode_srgb, scene_wgsl(0));
        let source = format!("const ENCODE_SRGB = {encode};\n{scene}{PARTICLE_DRAW_WGSL}");
        let shader = |entry| Shader::from_wgsl(self.device(), &source, entry);
        let flat = [(Geometry::Sprites, shader("sprite")?), (Geometry::Ribbons, shader("ribbon")?)];
        let mesh = shader("mesh")?;
        // Each output's fragment shaders, for flat shapes and for meshes.
        let outputs: &[_] = match target.color_formats.is_empty() {
            true => &[(Output::Opaque, [None; 2]), (Output::Masked, [None, Some("masked_depth")])],
            false => &[
                (Output::Opaque, [Some("hard_flat"), Some("hard_solid")]),
                (Output::Masked, [None, Some("masked_solid")]),
                (Output::Blended, [Some("hard_flat"), Some("hard_solid")]),
                (Output::Soft, [Some("soft_flat"), Some("soft_solid")]),
            ],
        };
        let mut fragments = HashMap::new();
        for &(output, entries) in outputs {
            for entry in entries.into_iter().flatten() {
                if let Entry::Vacant(vacant) = fragments.entry(entry) {
                    vacant.insert(shader(entry)?);
                }
            }
            let [of_flat, of_mesh] = entries.map(|entry| entry.map(|it| &fragments[it]));
            let flat = flat.iter().filter(|_| output != Output::Masked);
            let flat = flat.map(|(geometry, vertex)| (*geometry, vertex, of_flat));
            for shaders in flat.chain(Geometry::MESHES.map(|it| (it, &mesh, of_mesh))) {
                // SAFETY: the caller vouches for the target, and the shaders are written for the layout.
                unsafe { self.add_pipeline(to, target, output, shaders) }?;
            }
        }
        Ok(())
    }

    /// # Safety
    ///
    /// The device supports the target, and `to` has the styled layout, which any shader of the host's suits.
    unsafe fn add_styled(
        &self,
        to: &mut Pipelines,
        target: &TargetDesc,
        hosts: Option<&[u32]>,
    ) -> Result<(), Error> {
        let (device, source) = (self.device(), particle_shading_wgsl() + PARTICLE_STYLED_WGSL);
        let shader = |entry| Shader::from_wgsl(device, &source, entry);
        let (flat, mesh) = (shader("styled_flat")?, shader("styled_mesh")?);
        let has_color = !target.color_formats.is_empty();
        let fragment = match hosts {
            // SAFETY: the caller promises a valid shader.
            Some(code) => unsafe { Shader::from_spirv(device, "host's particle shading", code) }?,
            None => shader(if has_color { "shade_particle" } else { "styled_depth" })?,
        };
        let distortion = has_color.then(|| shader("distort")).transpose()?;
        let blends =
            [Output::Blended, Output::Multiply, Output::Subtract].map(|it| (it, &fragment));
        let with_color =
            distortion.iter().flat_map(|it| blends.into_iter().chain([(Output::Distortion, it)]));
        for (output, fragment) in with_color.chain([(Output::Opaque, &fragment)]) {
            let meshes = Geometry::MESHES[..3].iter().map(|&it| (it, &mesh));
            for (geometry, vertex) in meshes.chain([(Geometry::Sprites, &flat)]) {
                // SAFETY: the caller vouches for the target, and the shaders are written for the layout.
                unsafe {
                    self.add_pipeline(to, target, output, (geometry, vertex, Some(fragment)))
                }?;
            }
        }
        Ok(())
    }

    /// # Safety
    ///
    /// The device supports the target, and the shaders suit the geometry and the layout of `to`.
    unsafe fn add_pipeline(
        &self,
        to: &mut Pipelines,
        target: &TargetDesc,
        output: Output,
        (geometry, vertex, fragment): (Geometry, &Shader, Option<&Shader>),
    ) -> Result<(), Error> {
        let attributes: Vec<_> = vertex_attributes().collect();
        let binding =
            [vk::VertexInputBindingDescription::default().stride(size_of::<Vertex>() as u32)];
        let none = vk::PipelineVertexInputStateCreateInfo::default();
        let vertices =
            none.vertex_binding_descriptions(&binding).vertex_attribute_descriptions(&attributes);
        let (vertex_input, cull_mode, front_face) = match geometry {
            Geometry::Meshes(cull_mode, front_face) => (&vertices, cull_mode, front_face),
            _ => (&none, Cull::NONE, FrontFace::COUNTER_CLOCKWISE),
        };
        let blend = output.blend_state();
        let desc = GraphicsDesc {
            name: "particles",
            target,
            reversed_depth: self.reversed_depth,
            layout: *to.layout,
            vertex,
            fragment,
            vertex_input,
            blending: Blending::First(blend),
            writes_depth: blend.is_none(),
            depth_bias: [0.0; 2],
            cull_mode,
            front_face,
        };
        // SAFETY: the caller promises the same.
        to.list.push((output, geometry, unsafe { desc.create(self.device()) }?));
        Ok(())
    }
}
