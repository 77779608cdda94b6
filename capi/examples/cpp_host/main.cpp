// A C++ engine that keeps its own device, allocator and pass. It plays one second, and saves the last frame.

#include "engine.hpp" // Vulkan's header comes first, so that Framewright's declares the backend.

#include <framewright.h>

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

// Calls one of the `create` functions, whose last argument is its result.
template <class T, class Create, class... Arguments>
auto own(FwStatus (*destroy)(T *), Create create, Arguments... arguments) {
    T *object = nullptr;
    check(create(arguments..., &object));
    return std::unique_ptr<T, decltype(destroy)>(object, destroy);
}

struct Game {
    FwViewId view{};
    FwPrimitiveId cube{};
    double x = -3;
};

void slide(FwWorld *world, float dt, void *user) noexcept {
    Game &game = *static_cast<Game *>(user);
    game.x += 1.5 * dt;
    const FwTransform place = fw_translation(game.x, 0.25, 0);
    if (fw_primitive_set_transform(world, game.cube, &place) != FW_STATUS_OK) std::puts(fw_error_message());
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

void populate(FwWorld *world, Game &game) {
    FwViewDesc camera = fw_default_view_desc();
    camera.position = {0, 2.5, 6};
    camera.rotation = fw_look_rotation(camera.position, {0, 1, 0});
    camera.fov_y = 0.8F;
    camera.aspect = static_cast<float>(Engine::extent.width) / Engine::extent.height;
    camera.occlusion = true;
    check(fw_view_add(world, &camera, &game.view));
    check(fw_world_set_lighting(world, {0, 0.8F, 0.6F}, {1, 1, 1}, {0.2F, 0.2F, 0.2F}));

    FwMeshId mesh;
    check(fw_mesh_add_cube(world, &mesh));
    add_box(world, mesh, {0.2F, 0.3F, 0.2F, 1}, fw_transform({0, -0.5, 0}, {0, 0, 0, 1}, {8, 1, 4}));
    game.cube = add_box(world, mesh, {0.9F, 0.1F, 0.05F, 1}, fw_translation(game.x, 0.25, 0));
    FwTickDesc tick = fw_default_tick_desc();
    tick.name = "slide";
    tick.tick = slide;
    tick.user = &game;
    check(fw_tick_add(world, &tick, nullptr));

    FwEffectId effect;
    check(fw_effect_add(world, fountain.data(), fountain.size(), &effect));
    FwInstanceDesc instance = fw_default_instance_desc();
    instance.transform = fw_translation(1.5, 0, 0);
    check(fw_instance_spawn(world, effect, &instance, nullptr));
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
    Game game;

    const FwSchedulerDesc threads = fw_default_scheduler_desc();
    const auto scheduler = own(fw_scheduler_destroy, fw_scheduler_create, &threads);
    const FwWorldDesc settings = fw_default_world_desc();
    const auto world = own(fw_world_destroy, fw_world_create, scheduler.get(), &settings);
    const auto packet = own(fw_packet_destroy, fw_packet_create);
    populate(world.get(), game);

    const FwGpuDesc device = describe(engine, scheduler.get());
    const auto gpu = own(fw_gpu_destroy, fw_gpu_create, &device);
    const FwRendererDesc conventions = fw_default_renderer_desc();
    const auto renderer = own(fw_renderer_destroy, fw_renderer_create, gpu.get(), &conventions);
    FwPassDesc target = fw_default_pass_desc();
    target.color_formats = &Engine::color_format;
    target.color_count = 1;
    target.depth_format = Engine::depth_format;
    const auto pass = own(fw_pass_destroy, fw_pass_create, renderer.get(), &target);
    // However this function ends, the device is idle before the objects above are destroyed.
    const std::unique_ptr<VkDevice_T, PFN_vkDeviceWaitIdle> idle(engine.device, vkDeviceWaitIdle);

    FwDrawDesc picture = fw_default_draw_desc();
    picture.view = game.view;
    picture.area.extent = Engine::extent;
    const auto draw = [&](VkCommandBuffer commands, FwPhase phase) {
        picture.phase = phase;
        check(fw_renderer_draw(renderer.get(), commands, pass.get(), &picture, nullptr));
    };
    FwDepthBuffer depth = fw_default_depth_buffer();
    depth.format = Engine::depth_format;
    depth.layout = Engine::read_depth;
    std::array<uint64_t, Engine::frames_in_flight> numbers{};
    for (size_t frame = 0; frame < 60; ++frame) {
        check(fw_world_run_frame(world.get(), 1.0 / 60, nullptr));
        check(fw_world_write_packet(world.get(), packet.get()));

        const size_t slot = frame % Engine::frames_in_flight;
        VkCommandBuffer commands = engine.begin_frame(slot);
        check(fw_gpu_frame_finished(gpu.get(), numbers[slot]));
        check(fw_gpu_begin_frame(gpu.get(), commands, &numbers[slot]));
        check(fw_renderer_prepare(renderer.get(), commands, packet.get(), nullptr));
        engine.begin_pass(commands);
        draw(commands, FW_PHASE_EARLY);
        // A view without occlusion needs only one pass, and FW_PHASE_ALL.
        depth.view = engine.suspend_pass(commands);
        check(fw_renderer_cull_occluded(renderer.get(), commands, &picture, &depth));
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
