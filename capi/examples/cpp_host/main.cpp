// A C++ engine that keeps its own device, allocator and pass. It plays one second, and saves the last frame.

#include "engine.hpp"

#include <framewright_vulkan.hpp>

#include <cstdio>
#include <memory>
#include <stdexcept>
#include <string_view>

namespace {

constexpr std::string_view fountain = R"(Effect(version: 1, emitters: [Emitter(
    name: "water", capacity: 2000, update: [Gravity], renderers: [Sprite(blend: Alpha)],
    spawn: [Rate(1000), Lifetime(1.5), Cone(angle: 10, speed: 7), Size(0.12), Color((0.1, 0.4, 1))],
)]))";

void check(FwStatus status) {
    if (status != FW_STATUS_OK) throw std::runtime_error(fw_error_message());
}

FwPrimitiveId add_box(FwWorld *world, FwMeshId mesh, FwVec4 color, const FwTransform &place) {
    FwMaterialDesc material = fw_default_material_desc();
    material.base_color = color;
    FwPrimitiveDesc primitive = fw_default_primitive_desc();
    primitive.mesh = mesh;
    check(fw_material_add(world, &material, &primitive.material));
    FwPrimitiveId id;
    check(fw_primitive_add(world, &primitive, &place, &id));
    return id;
}

FwViewId populate(FwWorld *world) {
    FwViewDesc camera = fw_default_view_desc();
    camera.position = {0, 2.5, 6};
    camera.rotation = fw_look_rotation(camera.position, {0, 1, 0});
    camera.fov_y = 0.8F;
    camera.aspect = static_cast<float>(Engine::extent.width) / Engine::extent.height;
    camera.occlusion = true;
    FwViewId view;
    check(fw_view_add(world, &camera, &view));
    check(fw_world_set_lighting(world, {0, 0.8F, 0.6F}, {1, 1, 1}, {0.2F, 0.2F, 0.2F}));

    FwMeshId mesh;
    check(fw_mesh_add_cube(world, &mesh));
    add_box(world, mesh, {0.2F, 0.3F, 0.2F, 1}, fw_transform({0, -0.5, 0}, {0, 0, 0, 1}, {8, 1, 4}));
    const FwPrimitiveId cube = add_box(world, mesh, {0.9F, 0.1F, 0.05F, 1}, fw_translation(-3, 0.25, 0));
    FwTickDesc tick = fw_default_tick_desc();
    tick.name = "slide";
    check(fw::add_tick(world, tick, [cube, x = -3.0](FwWorld *world, float dt) mutable {
        x += 1.5 * dt;
        const FwTransform place = fw_translation(x, 0.25, 0);
        if (fw_primitive_set_transform(world, cube, &place) != FW_STATUS_OK) std::puts(fw_error_message());
    }));

    FwEffectId effect;
    check(fw_effect_add(world, fountain.data(), fountain.size(), &effect));
    FwInstanceDesc instance = fw_default_instance_desc();
    instance.transform = fw_translation(1.5, 0, 0);
    check(fw_instance_spawn(world, effect, &instance, nullptr));
    return view;
}

// Lends Framewright the engine's device and allocator.
FwGpuDesc describe(Engine &engine, FwScheduler *scheduler) {
    FwGpuDesc desc = fw_default_gpu_desc();
    desc.get_instance_proc_addr = vkGetInstanceProcAddr;
    desc.instance = engine.instance;
    desc.physical_device = engine.physical_device;
    desc.device = engine.device;
    desc.features = &engine.features;
    desc.scheduler = scheduler;
    desc.user = &engine;
    desc.allocate = [](const FwMemoryRequest *request, FwMemory *memory, void *user) {
        Allocation found;
        const bool mapped = request->usage != FW_MEMORY_USE_DEVICE;
        const VkResult result = static_cast<Engine *>(user)->allocate(request->requirements, mapped, found);
        *memory = {found.memory, 0, found.mapped, 0};
        return result;
    };
    desc.free = [](const FwMemory *memory, void *user) { static_cast<Engine *>(user)->free(memory->block); };
    return desc;
}

void play(const char *path) {
    check(fw_check_version(FW_VERSION));
    check(fw_set_logger([](FwLogLevel, const char *text, void *) { std::puts(text); }, FW_LOG_LEVEL_WARNING, nullptr));
    Engine engine;

    const FwSchedulerDesc threads = fw_default_scheduler_desc();
    fw::Scheduler scheduler;
    check(fw_scheduler_create(&threads, scheduler.put()));
    const FwWorldDesc settings = fw_default_world_desc();
    fw::World world;
    check(fw_world_create(scheduler, &settings, world.put()));
    fw::Packet packet;
    check(fw_packet_create(packet.put()));
    const FwViewId view = populate(world);

    const FwGpuDesc device = describe(engine, scheduler);
    fw::Gpu gpu;
    check(fw_gpu_create(&device, gpu.put()));
    const FwRendererDesc conventions = fw_default_renderer_desc();
    fw::Renderer renderer;
    check(fw_renderer_create(gpu, &conventions, renderer.put()));
    FwPassDesc target = fw_default_pass_desc();
    target.color_formats = &Engine::color_format;
    target.color_count = 1;
    target.depth_format = Engine::depth_format;
    fw::Pass pass;
    check(fw_pass_create(renderer, &target, pass.put()));
    // However this function ends, the device is idle before the objects above are destroyed.
    const std::unique_ptr<VkDevice_T, PFN_vkDeviceWaitIdle> idle(engine.device, vkDeviceWaitIdle);

    FwDrawDesc picture = fw_default_draw_desc();
    picture.view = view;
    picture.area.extent = Engine::extent;
    const auto draw = [&](VkCommandBuffer commands, FwPhase phase) {
        picture.phase = phase;
        check(fw_renderer_draw(renderer, commands, pass, &picture, nullptr));
    };
    FwDepthBuffer depth = fw_default_depth_buffer();
    depth.format = Engine::depth_format;
    depth.layout = Engine::read_depth;
    std::array<uint64_t, Engine::frames_in_flight> numbers{};
    for (size_t frame = 0; frame < 60; ++frame) {
        check(fw_world_run_frame(world, 1.0 / 60, nullptr));
        check(fw_world_write_packet(world, packet));

        const size_t slot = frame % Engine::frames_in_flight;
        VkCommandBuffer commands = engine.begin_frame(slot);
        check(fw_gpu_frame_finished(gpu, numbers[slot]));
        check(fw_gpu_begin_frame(gpu, commands, &numbers[slot]));
        check(fw_renderer_prepare(renderer, commands, packet, nullptr));
        engine.begin_pass(commands);
        draw(commands, FW_PHASE_EARLY);
        // A view without occlusion needs only one pass, and FW_PHASE_ALL.
        depth.view = engine.suspend_pass(commands);
        check(fw_renderer_cull_occluded(renderer, commands, &picture, &depth));
        engine.resume_pass(commands);
        draw(commands, FW_PHASE_LATE);
        draw(commands, FW_PHASE_BLENDED);
        engine.end_pass(commands);
        engine.submit(slot);
    }
    engine.save(path);
}

} // namespace

int main(int count, char **arguments) try {
    play(count > 1 ? arguments[1] : "frame.ppm");
} catch (const std::exception &error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
}
