// Owners for the objects of the Vulkan backend. Wait for the device before the last of one GPU's goes.

#pragma once

#include "framewright_vulkan.h"

#include "framewright.hpp"

namespace fw {

using Gpu = Owner<FwGpu, fw_gpu_destroy>;
using Renderer = Owner<FwRenderer, fw_renderer_destroy>;
using Pass = Owner<FwPass, fw_pass_destroy>;
using CullPass = Owner<FwCullPass, fw_cull_pass_destroy>;
using PipelineBuilder = Owner<FwPipelineBuilder, fw_pipeline_builder_destroy>;
using EffectPipelines = Owner<FwEffectPipelines, fw_effect_pipelines_destroy>;
using Residency = Owner<FwResidency, fw_residency_destroy>;
using Buffer = Owner<FwBuffer, fw_buffer_destroy>;
using Readback = Owner<FwReadback, fw_readback_destroy>;
using Headless = Owner<FwHeadless, fw_headless_destroy>;

} // namespace fw
