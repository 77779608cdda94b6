// Uses the Vulkan backend, in order and out of order.

#include "../examples/cpp_host/engine.hpp"

// Qt defines these, and many an engine's editor includes it first.
#define emit "not a name"
#define signals "not a name"
#define slots "not a name"
#include "c/check.h"

#include <valgrind/valgrind.h>

#include <atomic>
#include <iterator>
#include <new>
#include <string_view>
#include <thread>
#include <type_traits>
#include <vector>

// The test's runner defines this as the words of a culling test that rejects nothing.
#ifndef KEEP_ALL
#define KEEP_ALL 0
#endif

namespace {

static_assert(std::is_same_v<decltype(FwTickDesc::group), FwTickGroup> && FW_STATUS_MAX_ENUM == INT32_MAX);

std::atomic<long> heap_allocations;

void *allocate_heap(size_t size, size_t alignment, void *) {
    ++heap_allocations;
    return operator new (size, std::align_val_t{alignment});
}

// It keeps the memory, so that an object which is used after it has been freed looks unlocked. Valgrind sees such a
// use only if the memory is freed.
void wipe(void *memory, size_t size, size_t alignment, void *) {
    memset(memory, 0, size);
    if (RUNNING_ON_VALGRIND) operator delete (memory, std::align_val_t{alignment});
}

PFN_vkVoidFunction load_vulkan_1_0(VkInstance instance, const char *name) {
    return strstr(name, "Properties2") ? nullptr : vkGetInstanceProcAddr(instance, name);
}

struct Host {
    Engine engine;
    FwScheduler *scheduler = nullptr;
    FwWorld *world = nullptr;
    FwPacket *packet = nullptr;
    FwGpu *gpu = nullptr;
    FwRenderer *renderer = nullptr;
    bool is_full = false;
    bool is_ending = false;

    Host() {
        const FwSchedulerDesc threads = fw_default_scheduler_desc();
        const FwWorldDesc settings = fw_default_world_desc();
        const FwRendererDesc conventions = fw_default_renderer_desc();
        FwGpuDesc desc = fw_default_gpu_desc();
        desc.get_instance_proc_addr = vkGetInstanceProcAddr;
        desc.instance = engine.instance;
        desc.physical_device = engine.physical_device;
        FAILS(fw_gpu_create(&desc, &gpu), NULL, "device");
        desc.device = engine.device;
        desc.user = this;
        desc.allocate = allocate;
        FAILS(fw_gpu_create(&desc, &gpu), NULL, "free");
        desc.free = free;
        desc.get_instance_proc_addr = load_vulkan_1_0;
        FAILS(fw_gpu_create(&desc, &gpu), SYSTEM, "Vulkan 1.1");
        desc.get_instance_proc_addr = vkGetInstanceProcAddr;
        desc.debug_names = true;
        FAILS(fw_gpu_create(&desc, &gpu), SYSTEM, "VK_EXT_debug_utils");
        desc.debug_names = false;
        desc.timestamps = true;
        OK(fw_gpu_create(&desc, &gpu));
        OK(fw_renderer_create(gpu, &conventions, &renderer));
        OK(fw_scheduler_create(&threads, &scheduler));
        OK(fw_world_create(scheduler, &settings, &world));
        OK(fw_packet_create(&packet));
    }

    static VkResult allocate(const FwMemoryRequest *request, FwMemory *memory, void *user) {
        Host &host = *static_cast<Host *>(user);
        FAILS(fw_gpu_frame_finished(host.gpu, 0), BUSY, "GPU");
        FAILS(fw_gpu_destroy(host.gpu), BUSY, "GPU");
        if (host.is_full) return VK_ERROR_OUT_OF_DEVICE_MEMORY;
        Allocation found;
        CHECK(host.engine.allocate(request->requirements, true, found) == VK_SUCCESS);
        *memory = {found.memory, 0, found.mapped, 0};
        return VK_SUCCESS;
    }

    static void free(const FwMemory *memory, void *user) {
        Host &host = *static_cast<Host *>(user);
        if (host.is_ending) FAILS(fw_renderer_destroy(host.renderer), BUSY, "renderer");
        host.engine.free(memory->block);
    }

    void frames_out_of_order_are_refused_and_a_full_device_loses_nothing() {
        const FwPrimitiveDesc primitive = fw_default_primitive_desc();
        const FwTransform origin = fw_translation(0, 0, 0);
        for (int n = 0; n < 10000; ++n) OK(fw_primitive_add(world, &primitive, &origin, nullptr));
        const FwViewDesc camera = fw_default_view_desc();
        FwViewId view{};
        OK(fw_view_add(world, &camera, &view));
        OK(fw_world_write_packet(world, packet));
        VkCommandBuffer commands = engine.begin_frame(0);
        FAILS(fw_renderer_prepare(renderer, commands, packet, nullptr), INVALID, "fw_gpu_begin_frame");
        uint64_t number = 0;
        OK(fw_gpu_begin_frame(gpu, commands, &number));
        FAILS(fw_gpu_frame_finished(gpu, number + 1), INVALID, "not been begun");
        is_full = true;
        FAILS(fw_renderer_prepare(renderer, commands, packet, nullptr), OUT_OF_MEMORY, "bytes");
        is_full = false;
        FwRenderStats stats = fw_default_render_stats();
        OK(fw_renderer_prepare(renderer, commands, packet, &stats));
        CHECK(stats.scene_bytes >= 640000 && stats.uploaded_records == 20000 && stats.whole_buffers >= 2);
        FAILS(fw_renderer_prepare(renderer, commands, packet, nullptr), SEQUENCE, "");
        VkDescriptorSet set = VK_NULL_HANDLE;
        FAILS(fw_renderer_descriptor_set(renderer, commands, FwViewId{}, &set), INVALID, "prepared");
        OK(fw_renderer_descriptor_set(renderer, commands, view, &set));
        VkDescriptorSet draw_set = VK_NULL_HANDLE;
        VkDescriptorSetLayout draw_layout = VK_NULL_HANDLE;
        OK(fw_renderer_draw_set(renderer, view, &draw_set));
        OK(fw_renderer_draw_set_layout(renderer, &draw_layout));
        CHECK(set != VK_NULL_HANDLE && draw_set != VK_NULL_HANDLE && draw_layout != VK_NULL_HANDLE);
        engine.submit(0);
        vkDeviceWaitIdle(engine.device);
    }

    void host_takes_the_draws_adds_a_test_and_records_on_two_threads() {
        FwPrimitiveDesc cube = fw_default_primitive_desc();
        const FwMaterialDesc plain = fw_default_material_desc();
        OK(fw_mesh_add_cube(world, &cube.mesh));
        const FwTransform ahead = fw_translation(0, 0, -5);
        for (int n = 0; n < 2; ++n) {
            OK(fw_material_add(world, &plain, &cube.material));
            OK(fw_primitive_add(world, &cube, &ahead, nullptr));
        }
        FwViewDesc camera = fw_default_view_desc();
        FwDrawDesc draw = fw_default_draw_desc();
        draw.area.extent = Engine::extent;
        OK(fw_view_add(world, &camera, &draw.view));
        camera.occlusion = true;
        FwViewId occluded{};
        OK(fw_view_add(world, &camera, &occluded));
        OK(fw_world_write_packet(world, packet));

        const uint32_t keep_all[] = {KEEP_ALL};
        FwCullTest test = fw_default_cull_test();
        OK(fw_cull_pass_create(renderer, keep_all, std::size(keep_all), nullptr, 0, &test.pass));
        test.view = draw.view;
        test.constants = keep_all;
        test.constant_bytes = 3;
        const std::array<VkCommandBuffer, 2> commands{engine.begin_frame(0), engine.begin_frame(1)};
        uint64_t number = 0;
        OK(fw_gpu_begin_frame(gpu, commands[0], &number));
        FAILS(fw_renderer_prepare_with_tests(renderer, commands[0], packet, &test, 1, nullptr), SYSTEM, "3 bytes");
        test.constant_bytes = 4;
        OK(fw_renderer_prepare_with_tests(renderer, commands[0], packet, &test, 1, nullptr));

        FwDrawFeatures features = fw_default_draw_features();
        OK(fw_gpu_draw_features(gpu, &features));
        FwIndirectDraws first = fw_default_indirect_draws();
        size_t count = 0;
        FAILS(fw_renderer_indirect_draws(renderer, occluded, FW_PHASE_ALL, true, &first, 1, &count), INVALID,
              "occlusion");
        OK(fw_renderer_indirect_draws(renderer, draw.view, FW_PHASE_ALL, true, &first, 1, &count));
        FwMeshRange range = fw_default_mesh_range();
        FAILS(fw_renderer_mesh_range(renderer, cube.mesh.index, 1, &range), INVALID, "no level 1");
        OK(fw_renderer_mesh_range(renderer, cube.mesh.index, 0, &range));
        CHECK(!features.multi_draw && count == 2 && first.count == 1 && first.geometry == range.geometry);
        CHECK(range.index_count == 36 && fw_default_vertex_layout().normal == 12);

        FwPassDesc target = fw_default_pass_desc();
        target.color_formats = &Engine::color_format;
        target.color_count = 1;
        target.depth_format = Engine::depth_format;
        FwPass *pass = nullptr;
        OK(fw_pass_create(renderer, &target, &pass));
        // The two buffers share a pool, so the threads take turns. Neither needs the GPU's lock.
        for (size_t slot = 0; slot < 2; ++slot) {
            uint32_t calls = 0;
            engine.begin_pass(commands[slot]);
            std::thread([&] { OK(fw_renderer_record(renderer, commands[slot], pass, &draw, &calls)); }).join();
            CHECK(calls == 2);
            FwDrawDesc some = draw;
            some.materials = [](uint32_t material, void *id) {
                return material == static_cast<FwMaterialId *>(id)->index;
            };
            some.user = &cube.material;
            OK(fw_renderer_record(renderer, commands[slot], pass, &some, &calls));
            CHECK(calls == 1);
            engine.end_pass(commands[slot]);
            engine.submit(slot);
        }
        vkDeviceWaitIdle(engine.device);
        steady_frame_allocates_nothing(pass, draw, test, number);
        host_chooses_the_pipelines_of_particles(pass, draw);
        depth_is_captured_while_an_effect_wants_it(pass, draw);
        OK(fw_cull_pass_destroy(test.pass));
        OK(fw_pass_destroy(pass));
    }

    void host_chooses_the_pipelines_of_particles(FwPass *pass, FwDrawDesc draw) {
        const std::string_view text = R"(Effect(version: 1, emitters: [Emitter(name: "e", spawn: [Burst(1), Size(99)],
            renderers: [Sprite(shading: 5, blend: Multiply), Sprite(shading: 6), Sprite(distortion: 1)])]))";
        FwEffectId effect{};
        FwInstanceId instance{};
        const FwInstanceDesc at_origin = fw_default_instance_desc();
        OK(fw_effect_add(world, text.data(), text.size(), &effect));
        OK(fw_instance_spawn(world, effect, &at_origin, &instance));
        OK(fw_world_set_time_dilation(world, 1));
        OK(fw_world_run_frame(world, 0.01, nullptr));
        VkCommandBuffer commands = engine.begin_frame(0);
        uint64_t number = 0;
        bool distorts = false;
        OK(fw_gpu_begin_frame(gpu, commands, &number));
        FAILS(fw_renderer_has_distortion(renderer, draw.view, &distorts), INVALID, "prepared");
        OK(fw_renderer_prepare_world(renderer, commands, world, packet, nullptr, 0, nullptr));
        OK(fw_renderer_has_distortion(renderer, draw.view, &distorts));
        VkPipelineLayout layout = VK_NULL_HANDLE;
        OK(fw_pass_particle_layout(pass, &layout));

        engine.begin_pass(commands);
        std::array<uint32_t, 2> calls{};
        OK(fw_renderer_draw(renderer, commands, pass, &draw, &calls.front()));
        uint32_t sum = 0;
        draw.user = &sum;
        draw.particle_pipeline = [](const FwParticleDraw *call, VkPipeline *, void *user) {
            *static_cast<uint32_t *>(user) += call->shading;
            return call->size == sizeof *call && call->blend != FW_BLEND_MULTIPLY;
        };
        OK(fw_renderer_draw(renderer, commands, pass, &draw, &calls.back()));
        CHECK(distorts && layout != VK_NULL_HANDLE);
        CHECK(sum == 11 && calls[1] == calls[0] - 1);
        draw.phase = FW_PHASE_DISTORTION;
        FAILS(fw_renderer_draw(renderer, commands, pass, &draw, nullptr), SYSTEM, "scene_color");
        draw.particle_set_count = 1;
        FAILS(fw_renderer_draw(renderer, commands, pass, &draw, nullptr), NULL, "particle_sets");
        engine.end_pass(commands);
        engine.submit(0);
        vkDeviceWaitIdle(engine.device);
        OK(fw_instance_command(world, instance, FW_INSTANCE_COMMAND_RELEASE));
    }

    void depth_is_captured_while_an_effect_wants_it(FwPass *pass, const FwDrawDesc &draw) {
        const char text[] = "Effect(version: 1, emitters: [Emitter(name: \"a\", target: Gpu, spawn: [Rate(9)],"
                            "update: [CollideDepth])])";
        FwEffectId effect{};
        const FwInstanceDesc instance = fw_default_instance_desc();
        OK(fw_effect_add(world, text, strlen(text), &effect));
        FwPipelineBuilder *builder = nullptr;
        FwEffectPipelines *pipelines = nullptr;
        OK(fw_pipeline_builder_create(renderer, &builder));
        OK(fw_effect_pipelines_create(builder, world, effect, &pipelines));
        std::thread([&] { OK(fw_effect_pipelines_build(pipelines)); }).join();
        for (const bool is_running : {false, true}) {
            if (is_running) OK(fw_instance_spawn(world, effect, &instance, nullptr));
            OK(fw_world_run_frame(world, 0.01, nullptr));
            VkCommandBuffer commands = engine.begin_frame(0);
            uint64_t number = 0;
            OK(fw_gpu_begin_frame(gpu, commands, &number));
            OK(fw_renderer_prepare_world(renderer, commands, world, packet, nullptr, 0, nullptr));
            bool wants = !is_running;
            OK(fw_renderer_wants_depth(renderer, &wants));
            CHECK(wants == is_running);
            engine.begin_pass(commands);
            OK(fw_renderer_draw(renderer, commands, pass, &draw, nullptr));
            FwDepthBuffer depth = fw_default_depth_buffer();
            depth.layout = Engine::read_depth;
            depth.view = engine.suspend_pass(commands);
            if (is_running) FAILS(fw_renderer_capture_depth(renderer, commands, &draw, &depth), SYSTEM, "depth buffer");
            depth.format = Engine::depth_format;
            OK(fw_renderer_capture_depth(renderer, commands, &draw, &depth));
            engine.resume_pass(commands);
            engine.end_pass(commands);
            engine.submit(0);
        }
        OK(fw_effect_pipelines_destroy(pipelines));
        OK(fw_pipeline_builder_destroy(builder));
        OK(fw_effect_remove(world, effect));
        vkDeviceWaitIdle(engine.device);
    }

    void steady_frame_allocates_nothing(FwPass *pass, const FwDrawDesc &draw, const FwCullTest &test, uint64_t number) {
        long before = 0;
        for (int frame = 0; frame < 6; ++frame) {
            before = heap_allocations;
            OK(fw_world_run_frame(world, 0.01, nullptr));
            VkCommandBuffer commands = engine.begin_frame(0);
            OK(fw_gpu_frame_finished(gpu, number));
            OK(fw_gpu_begin_frame(gpu, commands, &number));
            OK(fw_renderer_prepare_world(renderer, commands, world, packet, &test, 1, nullptr));
            engine.begin_pass(commands);
            OK(fw_renderer_draw(renderer, commands, pass, &draw, nullptr));
            engine.end_pass(commands);
            engine.submit(0);
        }
        CHECK(heap_allocations == before);
        vkDeviceWaitIdle(engine.device);
    }

    void assets_keep_to_the_budget_while_another_thread_builds_a_pass() {
        FwPipelineBuilder *builder = nullptr;
        FwResidency *residency = nullptr;
        OK(fw_pipeline_builder_create(renderer, &builder));
        OK(fw_residency_create(renderer, &residency));
        FwPassDesc shadows = fw_default_pass_desc();
        shadows.depth_format = Engine::depth_format;
        shadows.no_particles = true;
        shadows.depth_bias[1] = 2;
        FwPass *pass = nullptr;
        std::thread loader([&] { OK(fw_pipeline_builder_pass(builder, &shadows, &pass)); });

        bool has = true;
        OK(fw_gpu_supports_format(gpu, FW_TEXTURE_FORMAT_BC7, &has));
        CHECK(!has);
        FAILS(fw_renderer_reserve(renderer, SIZE_MAX, 0), SYSTEM, "max");
        OK(fw_renderer_set_asset_budget(renderer, 500));
        FwMeshId cube{};
        OK(fw_mesh_add_cube(world, &cube));
        // A cube takes 1,296 bytes.
        uint64_t left = 1296;
        for (const uint64_t bytes : {500, 500, 296}) {
            OK(fw_residency_has_mesh(residency, cube, &has));
            VkCommandBuffer commands = engine.begin_frame(0);
            uint64_t number = 0;
            FwRenderStats stats = fw_default_render_stats();
            OK(fw_gpu_begin_frame(gpu, commands, &number));
            OK(fw_renderer_prepare_world(renderer, commands, world, packet, nullptr, 0, &stats));
            uint64_t pending = 0;
            OK(fw_residency_pending_bytes(residency, &pending));
            left -= bytes;
            CHECK(!has && stats.asset_bytes == bytes && pending == left);
            engine.submit(0);
        }
        OK(fw_residency_has_mesh(residency, cube, &has));
        FwPacketInfo sent = fw_default_packet_info();
        uint64_t prepared = 0;
        OK(fw_packet_info(packet, &sent));
        OK(fw_residency_last_packet(residency, &prepared));
        CHECK(has && prepared == sent.last && prepared > 3);
        loader.join();
        vkDeviceWaitIdle(engine.device);
        OK(fw_pass_destroy(pass));
        OK(fw_residency_destroy(residency));
        OK(fw_pipeline_builder_destroy(builder));
    }

    // Lets `record` fill a frame, and waits for that.
    template <class Record> void run_frame(Record record) {
        VkCommandBuffer commands = engine.begin_frame(0);
        uint64_t number = 0;
        OK(fw_gpu_begin_frame(gpu, commands, &number));
        record(commands);
        engine.submit(0);
        vkDeviceWaitIdle(engine.device);
        OK(fw_gpu_frame_finished(gpu, number));
    }

    void buffer_uploads_only_what_changed(size_t record_bytes, FwUploadMethod method) {
        FwBufferDesc desc = fw_default_buffer_desc();
        FwBuffer *buffer = nullptr;
        desc.record_bytes = record_bytes - 1;
        FAILS(fw_buffer_create(gpu, &desc, &buffer), INVALID, "multiple of four");
        desc.record_bytes = record_bytes;
        OK(fw_buffer_create(gpu, &desc, &buffer));
        FwUploadPolicy policy = fw_default_upload_policy();
        policy.method = method;
        OK(fw_buffer_set_policy(buffer, &policy));
        OK(fw_renderer_set_policy(renderer, &policy));
        FAILS(fw_buffer_resize(buffer, SIZE_MAX), SYSTEM, "max");
        OK(fw_buffer_reserve(buffer, 1000));
        OK(fw_buffer_resize(buffer, 100));
        std::vector<uint8_t> model(100 * record_bytes), copy(model.size());
        FAILS(fw_buffer_write(buffer, 99, model.data(), 2), INVALID, "only 100");
        run_frame([&](VkCommandBuffer commands) { OK(fw_buffer_upload(buffer, commands, nullptr)); });

        for (size_t n = 0; n < 2 * record_bytes; ++n) model[98 * record_bytes + n] = static_cast<uint8_t>(n + 1);
        OK(fw_buffer_write(buffer, 98, &model[98 * record_bytes], 2));
        FwReadback *readback = nullptr;
        size_t count = 0;
        run_frame([&](VkCommandBuffer commands) {
            uint64_t bytes = 0;
            OK(fw_buffer_upload(buffer, commands, &bytes));
            CHECK(method == FW_UPLOAD_METHOD_SCATTER ? bytes > 2 * record_bytes : bytes == 2 * record_bytes);
            OK(fw_buffer_read(buffer, commands, &readback));
            FAILS(fw_readback_bytes(readback, nullptr, 0, &count), BUSY, "finished");
        });
        VkDescriptorBufferInfo descriptor{};
        OK(fw_buffer_descriptor(buffer, &descriptor));
        OK(fw_buffer_destroy(buffer));
        FAILS(fw_readback_visible(readback, nullptr, 0, &count), INVALID, "fw_renderer_read_visible");
        OK(fw_readback_bytes(readback, copy.data(), copy.size(), &count));
        CHECK(count == model.size() && copy == model && descriptor.buffer != VK_NULL_HANDLE);
        OK(fw_readback_destroy(readback));
    }

    void visible_set_and_gpu_particles_are_read_back() {
        const FwWorldDesc settings = fw_default_world_desc();
        FwRendererDesc conventions = fw_default_renderer_desc();
        conventions.wait_for_pipelines = true;
        FwWorld *stage = nullptr;
        FwRenderer *mirror = nullptr;
        OK(fw_world_create(scheduler, &settings, &stage));
        OK(fw_renderer_create(gpu, &conventions, &mirror));
        FwViewId view{};
        const FwPrimitiveId ahead = populate(stage, view);
        const char sparks[] = R"(Effect(version: 1, emitters: [Emitter(name: "a", target: Gpu, capacity: 8,
            spawn: [Burst(5), Lifetime(9), Size(3)], renderers: [Sprite(attributes: ["lifetime"])])]))";
        const FwInstanceDesc at_origin = fw_default_instance_desc();
        FwEffectId effect{};
        FwInstanceId instance{};
        OK(fw_effect_add(stage, sparks, strlen(sparks), &effect));
        OK(fw_instance_spawn(stage, effect, &at_origin, &instance));
        OK(fw_world_run_frame(stage, 0.1, nullptr));
        FwReadback *seen = nullptr, *particles = nullptr;
        FwRenderStats stats = fw_default_render_stats();
        run_frame([&](VkCommandBuffer commands) {
            OK(fw_renderer_prepare_world(mirror, commands, stage, packet, nullptr, 0, &stats));
            FAILS(fw_renderer_read_visible(mirror, commands, FwViewId{}, &seen), INVALID, "prepared");
            OK(fw_renderer_read_visible(mirror, commands, view, &seen));
            OK(fw_renderer_read_particles(mirror, commands, &particles));
        });

        size_t count = 0;
        FwVisible visible = fw_default_visible();
        OK(fw_readback_visible(seen, &visible, 1, &count));
        CHECK(count == 1 && visible.primitive == ahead.index && visible.instance == FW_NO_INDEX);
        FwParticleRecord record{};
        uint32_t lifetime = 0;
        FAILS(fw_readback_particles(particles, instance, 1, &record, 1, &count), INVALID, "not on the GPU");
        OK(fw_readback_particles(particles, instance, 0, &record, 1, &count));
        OK(fw_readback_attribute(particles, instance, 0, fw_text("lifetime"), 0, &lifetime, 1, &count));
        CHECK(count == 5 && record.width == 3 && lifetime == 0x41100000 && stats.gpu_steps == 1);
        FwGpuEmitterReport report = fw_default_gpu_emitter_report();
        OK(fw_renderer_gpu_emitters(mirror, &report, 1, &count));
        CHECK(count == 1 && report.particles == 5 && report.has_bounds);
        FwSceneBuffers buffers = fw_default_scene_buffers();
        FwPassTiming timing = fw_default_pass_timing();
        uint64_t staging = 0;
        OK(fw_renderer_buffers(mirror, &buffers));
        OK(fw_gpu_timings(gpu, &timing, 1, &count));
        OK(fw_gpu_staging_bytes(gpu, &staging));
        CHECK(buffers.states.buffer != buffers.transforms.buffer && count > 1 && timing.name.length > 0 && staging > 0);
        for (FwReadback *readback : {seen, particles}) OK(fw_readback_destroy(readback));
        OK(fw_renderer_destroy(mirror));
        OK(fw_world_destroy(stage));
    }

    // Adds a red cube behind a new camera and one ahead of it, and returns the latter.
    static FwPrimitiveId populate(FwWorld *stage, FwViewId &view) {
        const FwViewDesc camera = fw_default_view_desc();
        FwMaterialDesc red = fw_default_material_desc();
        red.base_color = {1, 0, 0, 1};
        red.unlit = true;
        FwPrimitiveDesc cube = fw_default_primitive_desc();
        FwPrimitiveId id{};
        OK(fw_view_add(stage, &camera, &view));
        OK(fw_mesh_add_cube(stage, &cube.mesh));
        OK(fw_material_add(stage, &red, &cube.material));
        for (const FwTransform place : {fw_translation(0, 0, 3), fw_translation(0, 0, -3)}) {
            OK(fw_primitive_add(stage, &cube, &place, &id));
        }
        return id;
    }

    void headless_host_draws_a_packet() {
        const FwWorldDesc settings = fw_default_world_desc();
        FwWorld *stage = nullptr;
        OK(fw_world_create(scheduler, &settings, &stage));
        FwViewId view{};
        populate(stage, view);
        OK(fw_world_write_packet(stage, packet));
        FwHeadlessDesc desc = fw_default_headless_desc();
        desc.validate = true;
        desc.background = {0, 0, 1, 1};
        desc.width = desc.height = 9;
        FwHeadless *headless = nullptr;
        OK(fw_headless_create(&desc, &headless));
        uint8_t pixels[9][9][4] = {};
        const FwViewId stale{};
        FAILS(fw_headless_draw(headless, packet, &view, 1, **pixels, sizeof pixels - 1), INVALID, "324 bytes");
        FAILS(fw_headless_draw(headless, packet, &stale, 1, **pixels, sizeof pixels), STALE, "view");
        OK(fw_headless_draw(headless, packet, &view, 1, **pixels, sizeof pixels));
        CHECK(pixels[4][4][0] == 255 && pixels[4][4][2] == 0 && pixels[8][8][2] == 255);
        FAILS(fw_headless_draw(headless, packet, nullptr, 0, nullptr, 0), SEQUENCE, "");
        OK(fw_headless_destroy(headless));
        OK(fw_world_destroy(stage));
    }

    void layouts_are_given_out_and_half_a_pair_of_shaders_is_refused() {
        FwPassDesc desc = fw_default_pass_desc();
        desc.depth_format = Engine::depth_format;
        desc.no_particles = true;
        FwPass *pass = nullptr;
        OK(fw_pass_create(renderer, &desc, &pass));
        VkPipelineLayout pipeline_layout = VK_NULL_HANDLE;
        VkDescriptorSetLayout set_layout = VK_NULL_HANDLE;
        OK(fw_pass_pipeline_layout(pass, &pipeline_layout));
        OK(fw_renderer_descriptor_set_layout(renderer, &set_layout));
        FAILS(fw_pass_particle_layout(pass, &pipeline_layout), INVALID, "no_particles");
        CHECK(pipeline_layout != VK_NULL_HANDLE && set_layout != VK_NULL_HANDLE);
        OK(fw_pass_destroy(pass));
        const uint32_t word = 0;
        desc.vertex_shader = &word;
        desc.vertex_words = 1;
        FAILS(fw_pass_create(renderer, &desc, &pass), INVALID, "both shaders");
        desc.fragment_shader = &word;
        desc.fragment_words = 1;
        FAILS(fw_pass_create(renderer, &desc, &pass), SYSTEM, "not SPIR-V");
    }

    void objects_are_destroyed_in_any_order_and_give_all_memory_back() {
        OK(fw_scheduler_destroy(scheduler));
        OK(fw_gpu_destroy(gpu));
        OK(fw_world_destroy(world));
        is_ending = true;
        OK(fw_renderer_destroy(renderer));
        OK(fw_packet_destroy(packet));
        // The engine's two attachments and its buffer remain.
        CHECK(engine.live_allocations == 3);
    }
};

} // namespace

int main() {
    OK(fw_set_allocator(allocate_heap, wipe, nullptr));
    Host host;
    host.frames_out_of_order_are_refused_and_a_full_device_loses_nothing();
    host.host_takes_the_draws_adds_a_test_and_records_on_two_threads();
    host.assets_keep_to_the_budget_while_another_thread_builds_a_pass();
    host.buffer_uploads_only_what_changed(12, FW_UPLOAD_METHOD_REGIONS);
    host.buffer_uploads_only_what_changed(48, FW_UPLOAD_METHOD_SCATTER);
    host.buffer_uploads_only_what_changed(128, FW_UPLOAD_METHOD_AUTO);
    host.visible_set_and_gpu_particles_are_read_back();
    host.headless_host_draws_a_packet();
    host.layouts_are_given_out_and_half_a_pair_of_shaders_is_refused();
    host.objects_are_destroyed_in_any_order_and_give_all_memory_back();
}
