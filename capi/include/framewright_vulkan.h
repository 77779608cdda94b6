// The Vulkan backend of Framewright's C interface. Generated from the Rust sources: do not edit.
// The rules at the top of framewright.h hold here too.

#pragma once

#ifndef VK_VERSION_1_0
#include <vulkan/vulkan.h>
#endif

#include "framewright.h"

#ifdef __cplusplus
extern "C" {
#endif

// How changed records get from staging memory to their places.
typedef enum FwUploadMethod {
    // Long runs by copy regions, and short ones by the scatter shader if there are enough of them.
    FW_UPLOAD_METHOD_AUTO,
    FW_UPLOAD_METHOD_REGIONS,
    FW_UPLOAD_METHOD_SCATTER,
    FW_UPLOAD_METHOD_MAX_ENUM = 0x7FFFFFFF,
} FwUploadMethod;

// Which primitives and particles to draw, if you do something of your own in between.
typedef enum FwPhase {
    FW_PHASE_ALL,
    FW_PHASE_OPAQUE,
    FW_PHASE_BLENDED,
    // The first part of the opaque ones, which is drawn before occlusion is tested.
    FW_PHASE_EARLY,
    // The rest of the opaque ones.
    FW_PHASE_LATE,
    // The particles that distort the picture behind them, which are in no other phase. It needs `scene_color`.
    FW_PHASE_DISTORTION,
    FW_PHASE_MAX_ENUM = 0x7FFFFFFF,
} FwPhase;

// Whether a pass writes the depth of primitives.
typedef enum FwDepthWrite {
    // It does, except for blended materials in a pass with colour.
    FW_DEPTH_WRITE_BY_MATERIAL,
    FW_DEPTH_WRITE_ALWAYS,
    FW_DEPTH_WRITE_NEVER,
    FW_DEPTH_WRITE_MAX_ENUM = 0x7FFFFFFF,
} FwDepthWrite;

// What a particle renderer draws.
typedef enum FwParticleShape {
    // A quad for each particle. Its vertex shader has no inputs, and calls fw_quad_particle.
    FW_PARTICLE_SHAPE_SPRITE,
    // The same for each segment.
    FW_PARTICLE_SHAPE_RIBBON,
    // An instance for each particle. Its vertex shader has the mesh's vertices at binding 0, and calls fw_mesh_particle.
    FW_PARTICLE_SHAPE_MESH,
    FW_PARTICLE_SHAPE_MAX_ENUM = 0x7FFFFFFF,
} FwParticleShape;

// Who touches a piece of device memory.
typedef enum FwMemoryUse {
    // The GPU alone. It should be device-local.
    FW_MEMORY_USE_DEVICE,
    // The CPU writes it in order. It must be mapped and host-coherent.
    FW_MEMORY_USE_UPLOAD,
    // The CPU reads it. It must be mapped and host-coherent, and should be cached.
    FW_MEMORY_USE_READBACK,
    FW_MEMORY_USE_MAX_ENUM = 0x7FFFFFFF,
} FwMemoryUse;

// An array of your own records, of which only the changes are uploaded. It has the barriers on both sides of an
// upload, and may be destroyed while frames that use it are in flight.
typedef struct FwBuffer FwBuffer;

// The pipeline of your own culling test. It may be destroyed while frames that use it are in flight.
typedef struct FwCullPass FwCullPass;

// The pipelines of an effect's GPU emitters. Once they are built, and while this lives, that effect starts in its first
// frame.
typedef struct FwEffectPipelines FwEffectPipelines;

// Framewright's hold on your device. It counts as in use during any call on its renderers and passes.
typedef struct FwGpu FwGpu;

// A device of its own, with a renderer for one world and a picture to draw into. It is for tools and tests.
typedef struct FwHeadless FwHeadless;

// The pipelines that draw into one kind of target. It may be destroyed while frames that use it are in flight.
typedef struct FwPass FwPass;

// Builds a renderer's pipelines. Its builds use neither that renderer nor its GPU, so they may overlap any call on those.
typedef struct FwPipelineBuilder FwPipelineBuilder;

// A copy of something on the GPU. Until fw_gpu_frame_finished has been told of its frame, reading it gives
// FW_STATUS_BUSY.
typedef struct FwReadback FwReadback;

// The GPU's copy of one world. It may be destroyed while frames that use it are in flight.
typedef struct FwRenderer FwRenderer;

// Which meshes and textures a renderer has uploaded, as of the last packet that it prepared. Calls on it may overlap
// any call on that renderer.
typedef struct FwResidency FwResidency;

// A buffer's settings.
typedef struct FwBufferDesc {
    uint32_t size;
    // What it is used for, beside storage and copies.
    VkBufferUsageFlags usage;
    // A multiple of four.
    size_t record_bytes;
    // What errors and debuggers call it, or null.
    const char *name;
} FwBufferDesc;

// The choice of method, and the thresholds of the automatic one. The best ones depend on the driver.
typedef struct FwUploadPolicy {
    uint32_t size;
    FwUploadMethod method;
    // A run is long from this many bytes on.
    size_t long_run_bytes;
    // Fewer short runs than this go by regions too.
    size_t min_scattered_runs;
    // When there are more long runs than this, only the longest of them count as long.
    size_t max_regions;
} FwUploadPolicy;

// The attachments of your pass.
typedef struct FwPassDesc {
    uint32_t size;
    // Zero means one.
    VkSampleCountFlagBits samples;
    // None for a depth-only pass. The built-in shaders write to the first.
    const VkFormat *color_formats;
    size_t color_count;
    VkFormat depth_format;
    // Only for dynamic rendering.
    VkFormat stencil_format;
    // Null for dynamic rendering, which you enable.
    VkRenderPass render_pass;
    uint32_t subpass;
    // Shaders encode sRGB themselves, for a UNORM target that is shown as it is.
    bool encode_srgb;
    // The pass draws primitives alone.
    bool no_particles;
    // If set, primitives are drawn with your SPIR-V, whose entry points are `main`. Sizes are in words.
    const uint32_t *vertex_shader;
    size_t vertex_words;
    const uint32_t *fragment_shader;
    size_t fragment_words;
    // Those shaders' own descriptor sets, numbered from 2. Give the sets in each FwDrawDesc.
    const VkDescriptorSetLayout *set_layouts;
    size_t set_layout_count;
    // Those shaders were compiled with FRAMEWRIGHT_INDEXED_MATERIALS, which the GPU's FwDrawFeatures must have.
    VkBool32 indexed_materials;
    // They call fw_material_texture.
    VkBool32 material_textures;
    // If set, how all primitives are blended, with one state for each colour attachment. By default blended materials
    // go over what is there, except in integer attachments.
    const VkPipelineColorBlendAttachmentState *blend;
    // The materials that it has pipelines for. With no colour, FW_PHASE_ALL leaves out the blended ones.
    FwPhase phase;
    FwDepthWrite depth_write;
    // The constant and the slope factor. Positive ones push primitives away from the camera, with reversed depth too.
    float depth_bias[2];
    // If set, the SPIR-V of the particles' fragment shader, made with FRAMEWRIGHT_PARTICLE_SHADING.
    const uint32_t *particle_shader;
    size_t particle_shader_words;
    // Your descriptor sets for that shader, or for your own pipelines for particles, numbered from 3.
    const VkDescriptorSetLayout *particle_set_layouts;
    size_t particle_set_layout_count;
} FwPassDesc;

// One draw call of particles. Later releases may add fields at its end.
typedef struct FwParticleDraw {
    // The library sets it.
    uint32_t size;
    FwEffectId effect;
    // The emitter's place in its effect.
    uint32_t emitter;
    // The renderer's `shading` number.
    uint32_t shading;
    FwParticleShape shape;
    FwBlend blend;
} FwParticleDraw;

// Returns whether to draw the call. To draw it with a pipeline of yours, which has fw_pass_particle_layout and a dynamic
// viewport and scissor, write that to `pipeline`. It must not call into Framewright.
typedef bool (*FwParticlePipelineFn)(const FwParticleDraw *draw, VkPipeline *pipeline, void *user);

// What to draw, and where.
typedef struct FwDrawDesc {
    uint32_t size;
    FwViewId view;
    // The part of the target to fill, which is also the scissor.
    VkRect2D area;
    FwPhase phase;
    // The layout of `scene_depth`.
    VkImageLayout scene_depth_layout;
    // If set, particles with soft edges fade against it. It has one sample, and fragment shaders can read it.
    VkImageView scene_depth;
    // Null for one that fills the area with an upright picture.
    const VkViewport *viewport;
    // Your shaders' own descriptor sets, from number 2 on. If they have some and you bind them yourself, with
    // fw_pass_pipeline_layout, all blended particles are drawn after all blended primitives.
    const VkDescriptorSet *sets;
    size_t set_count;
    // For FW_PHASE_DISTORTION, a copy of the picture so far. It has one sample, and fragment shaders can read it.
    VkImageView scene_color;
    VkImageLayout scene_color_layout;
    // The sets of FwPassDesc::particle_set_layouts.
    const VkDescriptorSet *particle_sets;
    size_t particle_set_count;
    // If set, it is asked about each of the particles' draw calls.
    FwParticlePipelineFn particle_pipeline;
    void *user;
    // If set, it picks the primitives' materials by index, for a host that has a pass for each kind.
    bool (*materials)(uint32_t material, void *user);
} FwDrawDesc;

// Your depth buffer, as a view's early phase or its opaque draws have left it.
typedef struct FwDepthBuffer {
    uint32_t size;
    VkFormat format;
    // Zero means one.
    VkSampleCountFlagBits samples;
    // The layout that it is in, which shaders can read.
    VkImageLayout layout;
    // A view of its depth aspect alone.
    VkImageView view;
} FwDepthBuffer;

// A test to run for one view, in one frame.
typedef struct FwCullTest {
    uint32_t size;
    FwViewId view;
    FwCullPass *pass;
    // The shader's own descriptor sets. Compute shaders can read what they hold.
    const VkDescriptorSet *sets;
    size_t set_count;
    // Its push constants: whole words, and at most 128 bytes.
    const void *constants;
    size_t constant_bytes;
} FwCullTest;

// The bytes that a frame uploaded, and what its GPU emitters took.
typedef struct FwRenderStats {
    uint32_t size;
    // Primitives, instances, meshes and textures.
    uint64_t scene_bytes;
    // The views' constants, lights and orders of blending.
    uint64_t view_bytes;
    uint64_t particle_bytes;
    // The part of `scene_bytes` that is meshes and textures, and so counts against the budget.
    uint64_t asset_bytes;
    // The steps that GPU emitters took, over all instances, and those that were saved by joining others.
    uint64_t gpu_steps;
    uint64_t joined_steps;
    // The effects whose steps wait, because their pipelines are still being built.
    uint64_t waiting_effects;
    // The dispatches for those steps, and what was uploaded for them.
    uint64_t dispatches;
    uint64_t step_bytes;
    // The size of the buffers that hold the GPU's particles.
    uint64_t particle_memory_bytes;
    // The transforms, states and instances that were sent. Runs of them went by `copy_regions`, and the rest were
    // scattered by a shader. FwUploadPolicy chooses between the two.
    uint64_t uploaded_records;
    uint64_t copy_regions;
    uint64_t scattered_records;
    // How many of those three buffers were sent whole, and how many were replaced by a larger or a smaller one.
    uint32_t whole_buffers;
    uint32_t reallocated_buffers;
} FwRenderStats;

// What your allocator is asked for.
typedef struct FwMemoryRequest {
    // What it is for.
    const char *name;
    VkMemoryRequirements requirements;
    // True for a buffer, and false for an image with optimal tiling.
    bool linear;
    FwMemoryUse usage;
} FwMemoryRequest;

// A piece of device memory.
typedef struct FwMemory {
    VkDeviceMemory block;
    VkDeviceSize offset;
    // Its first byte, or null if it is not mapped.
    void *mapped;
    // Anything by which you will know it again, such as a VmaAllocation.
    uint64_t key;
} FwMemory;

// Your device. It needs Vulkan 1.1 and a queue with graphics and compute, and no feature or extension.
typedef struct FwGpuDesc {
    uint32_t size;
    // Names objects and labels passes. The instance must have VK_EXT_debug_utils.
    bool debug_names;
    // Times every pass, for traces.
    bool timestamps;
    // Every Vulkan function is loaded through this.
    PFN_vkGetInstanceProcAddr get_instance_proc_addr;
    VkInstance instance;
    VkPhysicalDevice physical_device;
    VkDevice device;
    // What you enabled, or null. It makes use of samplerAnisotropy, independentBlend, shaderInt64, texture
    // compression, and multiDrawIndirect with drawIndirectFirstInstance.
    const VkPhysicalDeviceFeatures *features;
    // The cache for all pipelines, or null.
    VkPipelineCache pipeline_cache;
    // If set, it fills large uploads in parallel and builds effects' pipelines in the background.
    FwScheduler *scheduler;
    // If this and `free` are set, device memory comes from them. They are called one at a time.
    VkResult (*allocate)(const FwMemoryRequest *request, FwMemory *memory, void *user);
    void (*free)(const FwMemory *memory, void *user);
    void *user;
    // You enabled drawIndirectCount, or VK_KHR_draw_indirect_count.
    VkBool32 draw_indirect_count;
    // You enabled shaderSampledImageArrayDynamicIndexing, shaderSampledImageArrayNonUniformIndexing,
    // descriptorBindingPartiallyBound, descriptorBindingSampledImageUpdateAfterBind and
    // descriptorBindingUpdateUnusedWhilePending.
    VkBool32 descriptor_indexing;
    // The stages in which your own commands read Framewright's buffers, beside compute and vertex shaders. Uploads wait
    // for those of earlier frames. Zero means all.
    VkPipelineStageFlags reader_stages;
    // Leave it zero.
    uint32_t reserved;
} FwGpuDesc;

// Which ways of drawing a GPU uses, given what you enabled. The last two need the first.
typedef struct FwDrawFeatures {
    uint32_t size;
    // One call draws all the meshes of a material.
    VkBool32 multi_draw;
    // A call skips the meshes of which nothing is visible.
    VkBool32 draw_count;
    // One call draws many materials.
    VkBool32 indexed_materials;
} FwDrawFeatures;

// How long one pass took on the GPU.
typedef struct FwPassTiming {
    uint32_t size;
    FwText name;
    // The number of its frame.
    uint64_t frame;
    // In seconds. The start counts from the frame's first pass.
    double start;
    double duration;
} FwPassTiming;

// A headless host's picture.
typedef struct FwHeadlessDesc {
    uint32_t size;
    // Turns on the validation layer. A call during which that complains gives FW_STATUS_SYSTEM, with its words.
    bool validate;
    uint32_t width;
    uint32_t height;
    // Zero means one.
    VkSampleCountFlagBits samples;
    // The linear colour that it is cleared to.
    FwVec4 background;
} FwHeadlessDesc;

// Draw commands that one call can draw. They last for the frame that prepared them.
typedef struct FwIndirectDraws {
    uint32_t size;
    // How many there are at most. It is 1 without multi-draw.
    uint32_t count;
    // Their 32-bit indices, and their vertices as fw_default_vertex_layout says. Bind it as both, at offset 0.
    VkBuffer geometry;
    // VkDrawIndexedIndirectCommands, end to end from `offset` on.
    VkBuffer commands;
    VkDeviceSize offset;
    // If set, it has their number at `count_offset`, and you call vkCmdDrawIndexedIndirectCount.
    VkBuffer count_buffer;
    VkDeviceSize count_offset;
    bool is_masked;
    bool is_blended;
    bool double_sided;
    // Their fronts wind clockwise.
    bool is_mirrored;
    // What your vertex shader gives to fw_drawn_id.
    uint32_t list;
    // The index of their material, or of the first if they may have several.
    uint32_t material;
    // Where in `geometry` their vertices' extras are, or zero if they have none.
    VkDeviceSize extras_offset;
} FwIndirectDraws;

// Where one level of a mesh is, if you write your own draw commands.
typedef struct FwMeshRange {
    uint32_t size;
    uint32_t index_count;
    uint32_t first_index;
    int32_t vertex_offset;
    // As in FwIndirectDraws. It can also be bound for storage.
    VkBuffer geometry;
    VkDeviceSize extras_offset;
} FwMeshRange;

// A primitive, or one of its instances, that a view draws.
typedef struct FwVisible {
    uint32_t size;
    // Its index.
    uint32_t primitive;
    // The number of the instance within that primitive, or FW_NO_INDEX.
    uint32_t instance;
    // Its level of detail, where 0 is the mesh itself.
    uint32_t lod;
} FwVisible;

// Your conventions. By default depth runs from 0 (near) to 1, and Y points down.
typedef struct FwRendererDesc {
    uint32_t size;
    bool reversed_depth;
    // Clip space has +Y at the top, under a viewport of negative height.
    bool y_up;
    // A frame waits for the pipelines of new GPU emitters, as an offline render should.
    bool wait_for_pipelines;
    // How many of the nearest point lights shade a view: 32 by default, and at most 256.
    uint32_t max_lights;
    // A GPU emitter with room for at most this many particles takes one dispatch: 4,096 by default.
    uint32_t small_emitter_particles;
    // Into how many draws a particle renderer may be split, from 1 to 16, so that its instances lie both before and
    // behind other blended ones.
    uint32_t max_particle_bands;
} FwRendererDesc;

// The primitives' buffers, for descriptor sets of your own. These are the includes' bindings 1, 2, 3 and 6.
typedef struct FwSceneBuffers {
    uint32_t size;
    VkDescriptorBufferInfo transforms;
    // A record means something only if its primitive moved in this frame.
    VkDescriptorBufferInfo previous_transforms;
    VkDescriptorBufferInfo states;
    VkDescriptorBufferInfo instances;
} FwSceneBuffers;

// Makes a buffer with no records.
FwStatus fw_buffer_create(FwGpu *gpu,
                               const FwBufferDesc *desc,
                               FwBuffer **buffer);

FwStatus fw_buffer_destroy(FwBuffer *buffer);

// Cuts a buffer to `count` records, or extends it with zeros, which cost nothing to upload.
FwStatus fw_buffer_resize(FwBuffer *buffer, size_t count);

// Has the next upload make room for so many records, which then stays until the next call.
FwStatus fw_buffer_reserve(FwBuffer *buffer, size_t count);

// Overwrites records from number `first` on. However often a record is written, it is uploaded once.
FwStatus fw_buffer_write(FwBuffer *buffer, size_t first, const void *records, size_t count);

// Records an upload of what has changed into the open frame, outside a pass, and gives its bytes unless `bytes` is null.
// After a failure, the next upload makes up for it.
FwStatus fw_buffer_upload(FwBuffer *buffer,
                               VkCommandBuffer commands,
                               uint64_t *bytes);

// The Vulkan buffer, as the last upload left it. The next may replace it, and you must not write to it.
FwStatus fw_buffer_descriptor(FwBuffer *buffer, VkDescriptorBufferInfo *descriptor);

FwStatus fw_buffer_set_policy(FwBuffer *buffer, const FwUploadPolicy *policy);

// Changes how transforms, states and instances are uploaded.
FwStatus fw_renderer_set_policy(FwRenderer *renderer, const FwUploadPolicy *policy);

FwStatus fw_pipeline_builder_create(FwRenderer *renderer, FwPipelineBuilder **builder);

FwStatus fw_pipeline_builder_destroy(FwPipelineBuilder *builder);

// Like fw_pass_create. It must not be called from your device allocator.
FwStatus fw_pipeline_builder_pass(FwPipelineBuilder *builder,
                                       const FwPassDesc *desc,
                                       FwPass **pass);

// Takes an effect's shaders from its world, which is quick. Nothing is built yet.
FwStatus fw_effect_pipelines_create(FwPipelineBuilder *builder,
                                         FwWorld *world,
                                         FwEffectId effect,
                                         FwEffectPipelines **pipelines);

// Builds them, on any thread. It must not be called from your device allocator.
FwStatus fw_effect_pipelines_build(FwEffectPipelines *pipelines);

FwStatus fw_effect_pipelines_destroy(FwEffectPipelines *pipelines);

// Builds those of a renderer's own pipelines that would wait for the first frame that needs them.
FwStatus fw_renderer_build_pipelines(FwRenderer *renderer);

// Whether a running effect has a GPU emitter with CollideDepth. If not, fw_renderer_capture_depth does nothing.
FwStatus fw_renderer_wants_depth(FwRenderer *renderer,
                                      bool *wants);

// Copies the depth that a view's opaque draws have left, for CollideDepth to use when the next frame is prepared.
// Call it outside a pass, after a barrier that lets compute shaders read the depth. `desc` has the view, the area and
// the viewport with which it was drawn.
FwStatus fw_renderer_capture_depth(FwRenderer *renderer,
                                        VkCommandBuffer commands,
                                        const FwDrawDesc *desc,
                                        const FwDepthBuffer *depth);

// Tests a view with occlusion against the depth that FW_PHASE_EARLY has left, and lists what the other phases draw.
// Call it outside a pass, after a barrier that lets compute shaders read the depth. `desc` has the view, the area and
// the viewport of that phase. For a view without occlusion it does nothing.
FwStatus fw_renderer_cull_occluded(FwRenderer *renderer,
                                        VkCommandBuffer commands,
                                        const FwDrawDesc *desc,
                                        const FwDepthBuffer *depth);

// Makes one from SPIR-V that was compiled with FRAMEWRIGHT_CULL_TEST. It may have three sets, numbered from 1.
FwStatus fw_cull_pass_create(FwRenderer *renderer,
                                  const uint32_t *shader,
                                  size_t shader_words,
                                  const VkDescriptorSetLayout *set_layouts,
                                  size_t set_layout_count,
                                  FwCullPass **pass);

FwStatus fw_cull_pass_destroy(FwCullPass *pass);

// Like fw_renderer_prepare, but views also leave out what these tests reject.
FwStatus fw_renderer_prepare_with_tests(FwRenderer *renderer,
                                             VkCommandBuffer commands,
                                             FwPacket *packet,
                                             const FwCullTest *tests,
                                             size_t test_count,
                                             FwRenderStats *stats);

// Writes a world's packet and prepares it in one step, which saves a copy of every move. `tests` and `stats` may be
// null. After a failure the packet is as fw_world_write_packet leaves it, unless the call could not begin to write it.
FwStatus fw_renderer_prepare_world(FwRenderer *renderer,
                                        VkCommandBuffer commands,
                                        FwWorld *world,
                                        FwPacket *packet,
                                        const FwCullTest *tests,
                                        size_t test_count,
                                        FwRenderStats *stats);

// Records the draws of a view that was prepared in this frame, inside your pass, and gives their number unless
// `draws` is null. It does not restore the pipeline, descriptor sets, viewport or scissor that you had bound.
FwStatus fw_renderer_draw(FwRenderer *renderer,
                               VkCommandBuffer commands,
                               FwPass *pass,
                               const FwDrawDesc *desc,
                               uint32_t *draws);

// Like fw_renderer_draw, but several threads can call it at once, each with a command buffer of its own that runs as
// a part of the open frame. What it records has no label and no timestamps.
FwStatus fw_renderer_record(FwRenderer *renderer,
                                 VkCommandBuffer commands,
                                 FwPass *pass,
                                 const FwDrawDesc *desc,
                                 uint32_t *draws);

// Takes up your device, which must outlive the GPU and its renderers and passes. Before you destroy the last of
// those, wait for the device to finish every frame.
FwStatus fw_gpu_create(const FwGpuDesc *desc,
                            FwGpu **gpu);

FwStatus fw_gpu_destroy(FwGpu *gpu);

FwStatus fw_gpu_draw_features(FwGpu *gpu, FwDrawFeatures *features);

// Lists the passes of the last finished frame, if `timestamps` is set.
FwStatus fw_gpu_timings(FwGpu *gpu,
                             FwPassTiming *timings,
                             size_t capacity,
                             size_t *count);

// The size of the staging ring.
FwStatus fw_gpu_staging_bytes(FwGpu *gpu, uint64_t *bytes);

// Begins the next frame in a command buffer that you are recording, outside a pass, and gives its number. Submit
// every frame, in order, to one queue. Any number may be in flight, and one may span several command buffers.
FwStatus fw_gpu_begin_frame(FwGpu *gpu,
                                 VkCommandBuffer commands,
                                 uint64_t *number);

// Says that you have seen a frame finish, and all before it, so that their memory can be used again.
FwStatus fw_gpu_frame_finished(FwGpu *gpu, uint64_t number);

// Loads the system's Vulkan, and makes a device on the best GPU at hand.
FwStatus fw_headless_create(const FwHeadlessDesc *desc, FwHeadless **headless);

FwStatus fw_headless_destroy(FwHeadless *headless);

// Takes a packet, draws any number of its views, and waits for the device. The pictures go to `pixels` one after another:
// four bytes of sRGB colour and alpha to a pixel, in rows from the top down. `bytes` is how much room that has.
FwStatus fw_headless_draw(FwHeadless *headless,
                               FwPacket *packet,
                               const FwViewId *views,
                               size_t view_count,
                               uint8_t *pixels,
                               size_t bytes);

// Lists the calls that draw a prepared view's primitives, in order. It writes up to `capacity` of them, and gives the
// number of all. Unless `by_material` is set, one call may have many materials.
FwStatus fw_renderer_indirect_draws(FwRenderer *renderer,
                                         FwViewId view,
                                         FwPhase phase,
                                         bool by_material,
                                         FwIndirectDraws *draws,
                                         size_t capacity,
                                         size_t *count);

// The layout of the set that the includes read, with what fw_drawn_id reads too.
FwStatus fw_renderer_draw_set_layout(FwRenderer *renderer,
                                          VkDescriptorSetLayout *layout);

// A view's set of that layout, for the frame that was just prepared alone.
FwStatus fw_renderer_draw_set(FwRenderer *renderer,
                                   FwViewId view,
                                   VkDescriptorSet *set);

// Finds a level of the mesh with this index, in the frame that was just prepared. Level 0 is the mesh itself.
FwStatus fw_renderer_mesh_range(FwRenderer *renderer,
                                     uint32_t mesh_index,
                                     uint32_t lod,
                                     FwMeshRange *range);

// The layout for your own pipelines that draw particles.
FwStatus fw_pass_particle_layout(FwPass *pass, VkPipelineLayout *layout);

// Whether a view that was prepared in this frame has anything to draw in FW_PHASE_DISTORTION. If not, there is no need
// to copy the picture.
FwStatus fw_renderer_has_distortion(FwRenderer *renderer,
                                         FwViewId view,
                                         bool *has_distortion);

// Makes pipelines with a renderer's conventions.
FwStatus fw_pass_create(FwRenderer *renderer,
                             const FwPassDesc *desc,
                             FwPass **pass);

FwStatus fw_pass_destroy(FwPass *pass);

// The pipeline layout with which primitives are drawn.
FwStatus fw_pass_pipeline_layout(FwPass *pass, VkPipelineLayout *layout);

FwStatus fw_readback_destroy(FwReadback *readback);

// Records a copy of what a buffer holds at this point of the open frame, outside a pass.
FwStatus fw_buffer_read(FwBuffer *buffer,
                             VkCommandBuffer commands,
                             FwReadback **readback);

// Lists the bytes of that copy.
FwStatus fw_readback_bytes(FwReadback *readback,
                                void *bytes,
                                size_t capacity,
                                size_t *count);

// Records a copy of what a view that was prepared in this frame sees, outside a pass. With occlusion, that is known only
// after fw_renderer_cull_occluded.
FwStatus fw_renderer_read_visible(FwRenderer *renderer,
                                       VkCommandBuffer commands,
                                       FwViewId view,
                                       FwReadback **readback);

// Lists what that view saw, in the order of drawing.
FwStatus fw_readback_visible(FwReadback *readback,
                                  FwVisible *visible,
                                  size_t capacity,
                                  size_t *count);

// Records a copy of the particles of all GPU emitters, as this frame's packet left them, outside a pass.
FwStatus fw_renderer_read_particles(FwRenderer *renderer,
                                         VkCommandBuffer commands,
                                         FwReadback **readback);

// Lists the particles of the emitter at this place in an instance's effect, oldest first.
FwStatus fw_readback_particles(FwReadback *readback,
                                    FwInstanceId instance,
                                    uint32_t emitter,
                                    FwParticleRecord *records,
                                    size_t capacity,
                                    size_t *count);

// Lists one part of an attribute for each of those, as fw_packet_particle_attribute would give it.
FwStatus fw_readback_attribute(FwReadback *readback,
                                    FwInstanceId instance,
                                    uint32_t emitter,
                                    FwText name,
                                    size_t part,
                                    uint32_t *words,
                                    size_t capacity,
                                    size_t *count);

// Lists the counts and bounds of each running instance's GPU emitters, as of the last frame that was reported finished.
FwStatus fw_renderer_gpu_emitters(FwRenderer *renderer,
                                       FwGpuEmitterReport *reports,
                                       size_t capacity,
                                       size_t *count);

// Makes a renderer, whose first packet is a world's first or follows fw_world_resend.
FwStatus fw_renderer_create(FwGpu *gpu,
                                 const FwRendererDesc *desc,
                                 FwRenderer **renderer);

FwStatus fw_renderer_destroy(FwRenderer *renderer);

// Records a packet's uploads, simulation and culling into the open frame, outside a pass. `stats` may be null.
// After a failure, prepare the same packet again or merge the next one into it, and no change is lost.
FwStatus fw_renderer_prepare(FwRenderer *renderer,
                                  VkCommandBuffer commands,
                                  FwPacket *packet,
                                  FwRenderStats *stats);

// The buffers as the last packet left them. The next may replace them.
FwStatus fw_renderer_buffers(FwRenderer *renderer, FwSceneBuffers *buffers);

// The layout of the set that framewright.glsl and framewright.hlsl read, for your own pipelines.
FwStatus fw_renderer_descriptor_set_layout(FwRenderer *renderer,
                                                VkDescriptorSetLayout *layout);

// A view's set of that layout, for the frame that was just prepared alone.
FwStatus fw_renderer_descriptor_set(FwRenderer *renderer,
                                         VkCommandBuffer commands,
                                         FwViewId view,
                                         VkDescriptorSet *set);

// Whether a renderer can take textures of this format, given the features that you enabled.
FwStatus fw_gpu_supports_format(FwGpu *gpu,
                                     FwTextureFormat format,
                                     bool *supports);

// Sets the most bytes of meshes and textures to upload in a frame. The rest wait, and what uses them is not drawn until
// then. By default there is no limit.
FwStatus fw_renderer_set_asset_budget(FwRenderer *renderer,
                                           uint64_t bytes);

// Has the next frame make room for so many primitives and instances in all.
FwStatus fw_renderer_reserve(FwRenderer *renderer, size_t primitives, size_t instances);

FwStatus fw_residency_create(FwRenderer *renderer, FwResidency **residency);

FwStatus fw_residency_destroy(FwResidency *residency);

// Whether all of a mesh is on the GPU. It is not while new contents are on their way.
FwStatus fw_residency_has_mesh(FwResidency *residency, FwMeshId mesh, bool *has);

FwStatus fw_residency_has_texture(FwResidency *residency,
                                       FwTextureId texture,
                                       bool *has);

// How many bytes of meshes and textures wait for a later frame.
FwStatus fw_residency_pending_bytes(FwResidency *residency, uint64_t *bytes);

// FwPacketInfo::last of the last packet that was prepared. Until that is the one which carries a replacement, the
// answers are about the old contents.
FwStatus fw_residency_last_packet(FwResidency *residency,
                                       uint64_t *number);

void fw_init_buffer_desc(FwBufferDesc *target, uint32_t size);
static inline FwBufferDesc fw_default_buffer_desc(void) {
    FwBufferDesc value;
    fw_init_buffer_desc(&value, sizeof value);
    return value;
}

void fw_init_cull_test(FwCullTest *target, uint32_t size);
static inline FwCullTest fw_default_cull_test(void) {
    FwCullTest value;
    fw_init_cull_test(&value, sizeof value);
    return value;
}

void fw_init_depth_buffer(FwDepthBuffer *target, uint32_t size);
static inline FwDepthBuffer fw_default_depth_buffer(void) {
    FwDepthBuffer value;
    fw_init_depth_buffer(&value, sizeof value);
    return value;
}

void fw_init_draw_desc(FwDrawDesc *target, uint32_t size);
static inline FwDrawDesc fw_default_draw_desc(void) {
    FwDrawDesc value;
    fw_init_draw_desc(&value, sizeof value);
    return value;
}

void fw_init_draw_features(FwDrawFeatures *target, uint32_t size);
static inline FwDrawFeatures fw_default_draw_features(void) {
    FwDrawFeatures value;
    fw_init_draw_features(&value, sizeof value);
    return value;
}

void fw_init_gpu_desc(FwGpuDesc *target, uint32_t size);
static inline FwGpuDesc fw_default_gpu_desc(void) {
    FwGpuDesc value;
    fw_init_gpu_desc(&value, sizeof value);
    return value;
}

void fw_init_headless_desc(FwHeadlessDesc *target, uint32_t size);
static inline FwHeadlessDesc fw_default_headless_desc(void) {
    FwHeadlessDesc value;
    fw_init_headless_desc(&value, sizeof value);
    return value;
}

void fw_init_indirect_draws(FwIndirectDraws *target, uint32_t size);
static inline FwIndirectDraws fw_default_indirect_draws(void) {
    FwIndirectDraws value;
    fw_init_indirect_draws(&value, sizeof value);
    return value;
}

void fw_init_mesh_range(FwMeshRange *target, uint32_t size);
static inline FwMeshRange fw_default_mesh_range(void) {
    FwMeshRange value;
    fw_init_mesh_range(&value, sizeof value);
    return value;
}

void fw_init_pass_desc(FwPassDesc *target, uint32_t size);
static inline FwPassDesc fw_default_pass_desc(void) {
    FwPassDesc value;
    fw_init_pass_desc(&value, sizeof value);
    return value;
}

void fw_init_pass_timing(FwPassTiming *target, uint32_t size);
static inline FwPassTiming fw_default_pass_timing(void) {
    FwPassTiming value;
    fw_init_pass_timing(&value, sizeof value);
    return value;
}

void fw_init_render_stats(FwRenderStats *target, uint32_t size);
static inline FwRenderStats fw_default_render_stats(void) {
    FwRenderStats value;
    fw_init_render_stats(&value, sizeof value);
    return value;
}

void fw_init_renderer_desc(FwRendererDesc *target, uint32_t size);
static inline FwRendererDesc fw_default_renderer_desc(void) {
    FwRendererDesc value;
    fw_init_renderer_desc(&value, sizeof value);
    return value;
}

void fw_init_scene_buffers(FwSceneBuffers *target, uint32_t size);
static inline FwSceneBuffers fw_default_scene_buffers(void) {
    FwSceneBuffers value;
    fw_init_scene_buffers(&value, sizeof value);
    return value;
}

void fw_init_upload_policy(FwUploadPolicy *target, uint32_t size);
static inline FwUploadPolicy fw_default_upload_policy(void) {
    FwUploadPolicy value;
    fw_init_upload_policy(&value, sizeof value);
    return value;
}

void fw_init_visible(FwVisible *target, uint32_t size);
static inline FwVisible fw_default_visible(void) {
    FwVisible value;
    fw_init_visible(&value, sizeof value);
    return value;
}

#ifdef __cplusplus
}  // extern "C"
#endif
