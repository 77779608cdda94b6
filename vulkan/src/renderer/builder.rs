//! Builds pipelines on any thread, while the renderer goes on with its frames.

use std::sync::Arc;

use ash::vk;
use framewright::packet::EffectShaders;

use super::Renderer;
use crate::assets::TextureLayouts;
use crate::base::descriptors::SetLayout;
use crate::base::device::Device;
use crate::base::error::Error;
use crate::culling::CullPass;
use crate::simulation::{EffectPipelines, SharedPipelines};

/// Builds a renderer's passes and effects, with the host's pipeline cache. It borrows nothing, so a
/// loader thread can keep it.
#[derive(Clone, Debug)]
pub struct PipelineBuilder {
    pub(super) scene_layout: Arc<SetLayout>,
    pub(super) draw_layout: Arc<SetLayout>,
    test_layout: Arc<SetLayout>,
    pub(super) particle_layout: Arc<SetLayout>,
    pub(super) styled_layout: Arc<SetLayout>,
    pub(super) textures: TextureLayouts,
    pub(super) reversed_depth: bool,
    simulation: Arc<SharedPipelines>,
}

/// The pipelines of an effect's GPU emitters. While it lives, that effect starts in its first frame.
#[derive(Debug)]
#[must_use]
pub struct BuiltEffect {
    _pipelines: Option<EffectPipelines>,
}

impl PipelineBuilder {
    /// Builds the pipelines of an effect, from [`Effects::shaders`](framewright::particles::Effects::shaders).
    pub fn effect(&self, shaders: &EffectShaders) -> Result<BuiltEffect, Error> {
        Ok(BuiltEffect {
            _pipelines: shaders.program().map(|it| self.simulation.build(it)).transpose()?,
        })
    }

    /// Makes a host's culling test, from SPIR-V that was compiled with the includes'
    /// `FRAMEWRIGHT_CULL_TEST` or [`cull_test_wgsl`](framewright_shaders::include::cull_test_wgsl).
    /// It may have up to three descriptor sets of its own, numbered from 1.
    ///
    /// # Safety
    ///
    /// The shader and the set layouts are valid, and suit each other.
    pub unsafe fn cull_pass(
        &self,
        shader: &[u32],
        set_layouts: &[vk::DescriptorSetLayout],
    ) -> Result<CullPass, Error> {
        // SAFETY: the caller promises the same.
        unsafe { CullPass::new(&self.test_layout, shader, set_layouts) }
    }

    pub(super) fn device(&self) -> &Arc<Device> {
        &self.scene_layout.raw.device
    }
}

/// Building ahead.
impl Renderer {
    /// What builds its passes and effects on any thread.
    pub fn pipeline_builder(&self) -> PipelineBuilder {
        let kernels = &self.culling.kernels;
        PipelineBuilder {
            scene_layout: kernels.scene_layout.clone(),
            draw_layout: kernels.draw_layout.clone(),
            test_layout: kernels.test_layout.clone(),
            particle_layout: self.particles.set_layout().clone(),
            styled_layout: self.particles.styled_layout().clone(),
            textures: self.assets.layouts(),
            reversed_depth: self.clip_space().reversed_depth,
            simulation: self.simulation.shared.clone(),
        }
    }

    /// Builds those of its own pipelines that would wait for the first frame that needs them, such as
    /// for instances, occlusion and interpolation.
    pub fn build_pipelines(&mut self) -> Result<(), Error> {
        let device = self.device().clone();
        self.transforms.build_pipeline()?;
        self.transforms.buffer.build_tail_scatter()?;
        self.culling.kernels.build_all(&device)?;
        self.pyramid.get_mut().build(0..3)?;
        self.particles.build_pipelines(&device)
    }
}
