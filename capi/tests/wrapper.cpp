// The C++ wrapper, and the manual's recipe for a left-handed engine.

#include <framewright.hpp>

#include "c/check.h"
// The test's runner cuts it out of the manual.
#include "coordinates.hpp"

#include <array>
#include <atomic>
#include <cmath>
#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <vector>

namespace {

std::atomic<long> live_blocks;

void *allocate(size_t size, size_t alignment, void *) {
    ++live_blocks;
    return operator new (size, std::align_val_t{alignment});
}

void give_back(void *memory, size_t, size_t alignment, void *) {
    --live_blocks;
    operator delete (memory, std::align_val_t{alignment});
}

struct Game {
    fw::Scheduler scheduler;
    fw::World world;

    Game() {
        FwSchedulerDesc threads = fw_default_scheduler_desc();
        threads.workers = 1;
        const FwWorldDesc settings = fw_default_world_desc();
        OK(fw_scheduler_create(&threads, scheduler.put()));
        OK(fw_world_create(scheduler, &settings, world.put()));
    }
};

void owner_destroys_its_object_once() {
    static_assert(!std::is_copy_constructible_v<fw::Packet> && sizeof(fw::Packet) == sizeof(void *));
    {
        fw::Packet first, second;
        OK(fw_packet_create(first.put()));
        const long one = live_blocks;
        OK(fw_packet_create(first.put()));
        OK(fw_packet_create(second.put()));
        CHECK(one > 0 && live_blocks == 2 * one);
        FwPacket *const kept = first;
        second = std::move(first);
        const fw::Packet third(std::move(second));
        CHECK(live_blocks == one && third == kept);
    }
    CHECK(live_blocks == 0);
}

void lambdas_are_tasks_and_keep_their_state() {
    const Game game;
    fw::Graph graph;
    OK(fw_graph_create(graph.put()));
    int pose = 0, mesh = 0;
    auto shared = std::make_shared<int>(10);
    OK(fw::add_task(graph, fw::Task("animate").writes({&pose}), [&pose, frame = 0]() mutable { pose = ++frame; }));
    OK(fw::add_task(graph, fw::Task("skin").reads({&pose}).writes({&mesh}), [&, shared] { mesh += *shared * pose; }));
    FAILS(fw::add_task(graph, fw::Task("refused").after({FwTaskId{}}), [shared] {}), STALE, "graph");
    CHECK(shared.use_count() == 2);
    // It would fit into the pointer, but must not lose its count between runs.
    static int runs;
    OK(fw::add_task(graph, "count", [count = 0]() mutable { runs = ++count; }));
    for (int run = 0; run < 2; ++run) OK(fw_graph_run(graph, game.scheduler));
    graph.reset();
    CHECK(mesh == 30 && runs == 2 && shared.use_count() == 1);

    std::vector<int> numbers(100);
    const auto fill = [&](size_t begin, size_t end) { std::fill(&numbers[begin], numbers.data() + end, 1); };
    const auto loop = [&] { OK(fw::parallel_for(game.scheduler, numbers.size(), 7, fill)); };
    FwTaskDesc desc = fw_default_task_desc();
    fw::detail::adopt(desc, std::ref(loop));
    CHECK(desc.release == nullptr);
    OK(fw::scope(game.scheduler, [&] {
        FwTaskId first, second;
        OK(fw::spawn("fill", std::ref(loop), &first));
        OK(fw::spawn(
            fw::Task("sum").after({first}).kind(FW_TASK_KIND_GAME),
            [&, extra = std::make_unique<int>(5)] { mesh = numbers.front() + numbers.back() + *extra; }, &second));
        OK(fw::zone(game.scheduler, "wait", [&] { OK(fw::wait({first, second})); }));
        CHECK(mesh == 7);
    }));

    fw::Detached loading;
    OK(fw::detach(
        game.scheduler, fw_default_detached_desc(), [&pose](const FwDetachedContext *) { pose = -1; }, loading.put()));
    OK(fw_detached_join(loading));
    CHECK(pose == -1);
}

void lambdas_are_ticks_and_containers_are_arrays() {
    const Game game;
    const FwPrimitiveDesc desc = fw_default_primitive_desc();
    const FwTransform origin = fw_translation(0, 0, 0);
    std::vector<FwPrimitiveId> ids(3);
    for (FwPrimitiveId &id : ids) OK(fw_primitive_add(game.world, &desc, &origin, &id));
    std::string order;
    FwTickDesc tick = fw_default_tick_desc();
    tick.name = "a tick with a long name";
    OK(fw::add_tickable(game.world, fw_default_tickable_desc(), [&](FwWorld *, float) { order += "c"; }));
    OK(fw::add_timer(game.world, fw_default_timer_desc(), [&](FwWorld *, float) { order += "b"; }));
    OK(fw::add_tick(game.world, tick, [&](FwWorld *world, float dt) {
        order += "a";
        const std::array<FwPosition, 3> places{{{1, 0, 0}, {2, 0, 0}, {dt, 0, 0}}};
        FAILS(fw::set_transforms(world, ids, {origin}), INVALID, "differ in length");
        OK(fw::set_positions(world, ids, places));
        OK(fw::set_transforms(world, {ids[0]}, {fw_translation(9, 0, 0)}));
    }));
    OK(fw_world_run_frame(game.world, 0.25, nullptr));
    FwTransform first, last;
    OK(fw_primitive_get_transform(game.world, ids[0], &first));
    OK(fw_primitive_get_transform(game.world, ids[2], &last));
    CHECK(order == "abc" && first.translation.x == 9 && last.translation.x == 0.25);
    const FwMeshInstance copies[2] = {{{}, {0, 0, 0, 1}, {1, 1, 1}}, {{}, {0, 0, 0, 1}, {1, 1, 1}}};
    size_t instances = 0;
    OK(fw::set_instances(game.world, ids[1], copies));
    OK(fw_primitive_instance_count(game.world, ids[1], &instances));
    CHECK(instances == 2);
    FAILS(fw::update_fx(game.world, {FwFxId{}}, {fw_default_fx_state()}), STALE, "FX");

    std::vector<FwPrimitiveId> listed(1);
    OK(fw::list(listed, fw_primitive_list, game.world, FW_PRIMITIVE_SET_ALL));
    CHECK(listed.size() == 3 && listed[2].index == ids[2].index);
    FAILS(fw::list(listed, fw_primitive_list, nullptr, FW_PRIMITIVE_SET_ALL), NULL, "world");
    CHECK(listed.empty());
    OK(fw::text(order, fw_ticks_explain, game.world));
    CHECK(order.find(tick.name) != std::string::npos && order.size() == strlen(order.c_str()));
}

void lambdas_are_the_stages_of_a_concurrent_tick() {
    const Game game;
    auto order = std::make_shared<std::string>();
    const auto first = [order](FwWorld *, float) { *order += "a"; };
    FwTickId id;
    OK(fw::add_concurrent_tick(
        game.world, fw_default_tick_desc(), first, [order](float) { *order += "b"; },
        [order](FwWorld *, float) { *order += "c"; }, &id));
    OK(fw_world_run_frame(game.world, 0.25, nullptr));
    OK(fw_tick_remove(game.world, id));

    FwTickDesc mixed = fw_default_tick_desc();
    mixed.run = [](float, void *) {};
    FAILS(fw::add_tick(game.world, mixed, first), INVALID, "no callback");
    FwTimerDesc timer = fw_default_timer_desc();
    timer.fire = [](FwWorld *, float, void *) {};
    FAILS(fw::add_timer(game.world, timer, first), INVALID, "no callback");
    FwTickableDesc tickable = fw_default_tickable_desc();
    tickable.tick = timer.fire;
    FAILS(fw::add_tickable(game.world, tickable, first), INVALID, "no callback");
    FAILS(fw::add_timer(game.world, FwTimerDesc{}, first), INVALID, "fw_default_");
    OK(fw_world_run_frame(game.world, 0.25, nullptr));
    CHECK(*order == "abc" && order.use_count() == 2);
}

// The engine's own arithmetic, which knows nothing of Framewright's axes.
FwVec3 cross(FwVec3 a, FwVec3 b) { return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x}; }
FwVec3 plus(FwVec3 a, float times, FwVec3 b) { return {a.x + times * b.x, a.y + times * b.y, a.z + times * b.z}; }
FwVec3 rotate(FwVec4 q, FwVec3 v) {
    return plus(v, 2, cross({q.x, q.y, q.z}, plus(cross({q.x, q.y, q.z}, v), q.w, v)));
}
bool is_near(FwVec3 a, FwVec3 b) { return std::abs(a.x - b.x) + std::abs(a.y - b.y) + std::abs(a.z - b.z) < 1e-3F; }

void point_is_shown_where_the_left_handed_engine_would_show_it() {
    const FwVec4 turn{0.1F, -0.5F, 0.5F, 0.7F}, look{0.1F, 0.1F, 0.14F, 0.98F};
    const FwVec3 vertex{30, -20, 50}, scale{1, 2, 3};
    const FwVec3 in_world = plus({900, 250, -100}, 1, rotate(turn, {30, -40, 150}));
    const FwVec3 in_view = rotate({-look.x, -look.y, -look.z, look.w}, plus(in_world, -1, {-100, 20, 170}));

    const Game game;
    FwViewDesc camera = fw_default_view_desc();
    camera.position = position_to_fw({-100, 20, 170});
    camera.rotation = rotation_to_fw(look);
    camera.fov_y = 2 * std::atan(1.0F);
    OK(fw_view_add(game.world, &camera, nullptr));
    fw::Packet packet;
    OK(fw_packet_create(packet.put()));
    OK(fw_world_write_packet(game.world, packet));
    FwClipSpace clip = fw_default_clip_space();
    clip.y_up = true;
    std::vector<FwPacketView> views;
    OK(fw::list(views, fw_packet_views, packet, &clip));

    const FwTransform place = transform_to_fw({900, 250, -100}, turn, scale);
    const FwVec3 local = vector_to_fw(vertex);
    const FwVec3 offset = plus(plus(plus({}, local.x, place.axes[0]), local.y, place.axes[1]), local.z, place.axes[2]);
    const auto shown = [&](int row) {
        const double *matrix = views.at(0).clip_from_relative + row;
        return static_cast<float>(matrix[0] * (place.translation.x + offset.x - camera.position.x) +
                                  matrix[4] * (place.translation.y + offset.y - camera.position.y) +
                                  matrix[8] * (place.translation.z + offset.z - camera.position.z) + matrix[12]);
    };
    CHECK(is_near({shown(0), shown(1), shown(3)}, {in_view.y / 100, in_view.z / 100, in_view.x / 100}));

    CHECK(is_near(rotate(rotation_from_fw(rotation_to_fw(turn)), vertex), rotate(turn, vertex)));
    const FwVec3 normal{0, 0, 1}, along{0.6F, 0.8F, 0};
    const FwVec4 tangent = tangent_to_fw({along.x, along.y, along.z, 1});
    const FwVec3 bitangent = plus({}, tangent.w, cross(direction_to_fw(normal), {tangent.x, tangent.y, tangent.z}));
    CHECK(is_near(direction_from_fw(bitangent), cross(normal, along)));

    const FwVec3 spin{1, 2, 3};
    CHECK(is_near(vector_from_fw(cross(angular_velocity_to_fw(spin), local)), cross(spin, vertex)));
    CHECK(is_near(direction_from_fw(direction_to_fw(spin)), spin) &&
          is_near(direction_to_fw(vertex), plus({}, 100, local)));
}

void particle_falls_down_the_engines_z_in_centimetres() {
    const Game game;
    const std::string_view drop = R"(Effect(version: 1, emitters: [Emitter(name: "drop",
        spawn: [Burst(1), Lifetime(9), Velocity((0, 0, -2))], update: [Gravity])]))";
    fw::EffectData data;
    FwEffectId effect;
    FwInstanceId instance;
    std::vector<FwEffectEmitter> emitters;
    OK(fw_effect_data_create(drop.data(), drop.size(), data.put()));
    OK(fw::list(emitters, fw_effect_data_emitters, data));
    CHECK(emitters.size() == 1 && fw::view(emitters[0].name) == "drop");
    OK(fw_effect_add_data(game.world, data, &effect));
    FwInstanceDesc desc = fw_default_instance_desc();
    desc.transform = transform_to_fw({100, 200, 1000}, {0, 0, 0, 1}, {1, 1, 1});
    OK(fw_instance_spawn(game.world, effect, &desc, &instance));
    for (int frame = 0; frame < 4; ++frame) OK(fw_world_run_frame(game.world, 0.25, nullptr));
    std::vector<FwValue> places;
    OK(fw::list(places, fw_instance_particles, game.world, instance, "drop", nullptr));
    const FwPosition end = position_from_fw(places.at(0).position);
    CHECK(std::abs(end.x - 300) < 0.1 && std::abs(end.y - 200) < 0.1 && std::abs(end.z - 510) < 1);
}

} // namespace

// Rust keeps a small record for each thread until that ends, which the main thread never does.
int main() {
    std::thread([] {
        OK(fw_set_allocator(allocate, give_back, nullptr));
        owner_destroys_its_object_once();
        lambdas_are_tasks_and_keep_their_state();
        lambdas_are_ticks_and_containers_are_arrays();
        lambdas_are_the_stages_of_a_concurrent_tick();
        point_is_shown_where_the_left_handed_engine_would_show_it();
        particle_falls_down_the_engines_z_in_centimetres();
    }).join();
}
