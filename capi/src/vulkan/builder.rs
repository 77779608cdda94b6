//! Builds pipelines on a thread of the host's, while frames go on.

use framewright::packet::EffectShaders;
use framewright_vulkan::{BuiltEffect, PipelineBuilder};
use parking_lot::RwLock;

use super::gpu::{SharedGpu, destroy_on_gpu};
use super::pass::{FwPass, FwPassDesc, create_pass};
use super::renderer::FwRenderer;
use crate::handle::{Handle, handle};
use crate::ids::FwEffectId;
use crate::status::{FwStatus, Out, call, returning};
use crate::world::FwWorld;

/// Builds a renderer's pipelines. Its builds use neither that renderer nor its GPU, so they may overlap any call on those.
pub struct FwPipelineBuilder(RwLock<(PipelineBuilder, SharedGpu)>);
handle!(FwPipelineBuilder, (PipelineBuilder, SharedGpu), "pipeline builder");

#[unsafe(no_mangle)]
pub extern "C" fn fw_pipeline_builder_create(
    renderer: Option<&FwRenderer>,
    builder: Out<*mut FwPipelineBuilder>,
) -> FwStatus {
    returning(builder, || {
        let (renderer, gpu) = &*FwRenderer::shared(renderer)?;
        Ok(FwPipelineBuilder::create((renderer.pipeline_builder(), gpu.clone())))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_pipeline_builder_destroy(builder: *mut FwPipelineBuilder) -> FwStatus {
    // SAFETY: the host promises that `builder` is null or live, and does not use it once it is destroyed.
    unsafe { destroy_on_gpu(builder, |(_, gpu)| gpu) }
}

/// Like fw_pass_create. It must not be called from your device allocator.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_pipeline_builder_pass(
    builder: Option<&FwPipelineBuilder>,
    desc: *const FwPassDesc,
    pass: Out<*mut FwPass>,
) -> FwStatus {
    returning(pass, || {
        let (builder, gpu) = &*FwPipelineBuilder::shared(builder)?;
        // SAFETY: the host promises all that `fw_pass_create` needs.
        unsafe { create_pass(builder, gpu, desc) }
    })
}

/// The pipelines of an effect's GPU emitters. Once they are built, and while this lives, that effect starts in its first
/// frame.
pub struct FwEffectPipelines(RwLock<EffectBuild>);
handle!(FwEffectPipelines, EffectBuild, "effect's pipelines");

pub(crate) struct EffectBuild {
    shaders: EffectShaders,
    built: Option<BuiltEffect>,
    builder: PipelineBuilder,
    gpu: SharedGpu,
}

/// Takes an effect's shaders from its world, which is quick. Nothing is built yet.
#[unsafe(no_mangle)]
pub extern "C" fn fw_effect_pipelines_create(
    builder: Option<&FwPipelineBuilder>,
    world: Option<&FwWorld>,
    effect: FwEffectId,
    pipelines: Out<*mut FwEffectPipelines>,
) -> FwStatus {
    returning(pipelines, || {
        let (builder, gpu) = FwPipelineBuilder::shared(builder)?.clone();
        let shaders = FwWorld::parts(world, |it| Ok(it.effects.shaders(effect.into())?))?;
        Ok(FwEffectPipelines::create(EffectBuild { shaders, built: None, builder, gpu }))
    })
}

/// Builds them, on any thread. It must not be called from your device allocator.
#[unsafe(no_mangle)]
pub extern "C" fn fw_effect_pipelines_build(pipelines: Option<&FwEffectPipelines>) -> FwStatus {
    call(|| {
        let it = &mut *FwEffectPipelines::exclusive(pipelines)?;
        it.built = Some(it.builder.effect(&it.shaders)?);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_effect_pipelines_destroy(
    pipelines: *mut FwEffectPipelines,
) -> FwStatus {
    // SAFETY: the host promises that `pipelines` is null or live, and does not use it once it is destroyed.
    unsafe { destroy_on_gpu(pipelines, |it| &it.gpu) }
}

/// Builds those of a renderer's own pipelines that would wait for the first frame that needs them.
#[unsafe(no_mangle)]
pub extern "C" fn fw_renderer_build_pipelines(renderer: Option<&FwRenderer>) -> FwStatus {
    call(|| {
        let (renderer, gpu) = &mut *FwRenderer::exclusive(renderer)?;
        let _locked = gpu.try_lock()?;
        Ok(renderer.build_pipelines()?)
    })
}
