// A frame that does what earlier ones did allocates nothing.

#include "check.h"

static const char debris[] =
    "Effect(version: 1, parameters: {\"size\": 1}, arrays: {\"marks\": {\"position\": Position}},"
    "channels: {\"hits\": {\"position\": Position, \"tint\": Vec4, \"glow\": Vec4}}, emitters: [Emitter(name: \"a\","
    "spawn: [FromChannel(\"hits\"), Lifetime(0.2), Size(\"user.size\")], report: [Birth], renderers: [Sprite])])";

static const char exhaust[] = "Effect(version: 1, arrays: {\"engines\": Fx}, emitters: ["
                              "Emitter(name: \"a\", spawn: [ForEach(\"engines\"), Rate(8), Lifetime(0.2)])])";

typedef struct Game {
    FwScheduler *scheduler;
    FwWorld *world;
    FwPacket *packet;
    FwGraph *graph;
    FwPrimitiveId primitive;
    FwViewId view;
    FwInstanceId instance;
    FwFxId fx;
    int tasks;
    double x;
} Game;

static void spawn_and_wait(void *tasks) {
    FwTaskDesc desc = fw_default_task_desc();
    desc.run = count;
    desc.user = tasks;
    FwTaskId ids[70];
    desc.after = ids;
    for (size_t n = 0; n < 70; ++n) {
        desc.after_count = n == 69 ? n : n % 2;
        OK(fw_scope_spawn(&desc, &ids[n]));
    }
    OK(fw_scope_wait(ids, 70));
}

static void visit(size_t begin, size_t end, void *unused) {}

static void think(FwWorld *world, float dt, void *user) {
    Game *game = user;
    game->x += dt;
    const FwTransform place = fw_translation(game->x, 0, 0);
    OK(fw_primitive_set_transform(world, game->primitive, &place));
    OK(fw_primitive_set_positions(world, &game->primitive, &place.translation, 1));
    const FwPrimitiveDesc gizmo = fw_default_primitive_desc();
    OK(fw_primitive_add_dynamic(world, game->view, &gizmo, &place));
    const FwViewDesc camera = fw_default_view_desc();
    OK(fw_view_set(world, game->view, &camera));

    const FwPosition hits[2] = {{game->x, 0, 0}};
    const FwVec4 colors[2] = {{1, 0, 0, 1}};
    const FwColumn columns[] = {
        {"tint", FW_TYPE_VEC4, colors}, {"position", FW_TYPE_POSITION, hits}, {"glow", FW_TYPE_VEC4, colors}};
    OK(fw_effects_write_channel(world, "hits", columns, 3, 2));
    OK(fw_effects_set_viewers(world, hits, 2));
    OK(fw_instance_set_transform(world, game->instance, &place));
    OK(fw_instance_set_parameter(world, game->instance, "size", FW_TYPE_FLOAT, &dt));
    OK(fw_instance_set_array(world, game->instance, "marks", "position", FW_TYPE_POSITION, hits, 2));
    FwFxState state = fw_default_fx_state();
    state.position = place.translation;
    OK(fw_fx_update(world, &game->fx, &state, 1));

    // A game meets these two in the ordinary run of things.
    FwFxId missing;
    FAILS(fw_fx_find(world, 99, &missing), STALE, "FX");
    FAILS(fw_world_write_packet(world, game->packet), BUSY, "world");

    OK(fw_scope_run(game->scheduler, spawn_and_wait, &game->tasks));
    OK(fw_graph_run(game->graph, game->scheduler));
    OK(fw_parallel_for(game->scheduler, 100, 10, visit, NULL));
}

static void populate(Game *game) {
    const FwPrimitiveDesc primitive = fw_default_primitive_desc();
    const FwViewDesc camera = fw_default_view_desc();
    const FwInstanceDesc instance = fw_default_instance_desc();
    OK(fw_primitive_add(game->world, &primitive, &instance.transform, &game->primitive));
    OK(fw_view_add(game->world, &camera, &game->view));
    const FwLightDesc lamp = fw_default_light_desc();
    OK(fw_light_add(game->world, &lamp, NULL));
    FwEffectId effect;
    OK(fw_effect_add(game->world, debris, strlen(debris), &effect));
    OK(fw_instance_spawn(game->world, effect, &instance, &game->instance));
    FwFxSubtypeDesc subtype = fw_default_fx_subtype_desc();
    const FwFxState state = fw_default_fx_state();
    OK(fw_effect_add(game->world, exhaust, strlen(exhaust), &subtype.effect));
    OK(fw_fx_define(game->world, 0, &subtype));
    OK(fw_fx_attach(game->world, 1, 0, &state, &game->fx));

    FwTaskDesc task = fw_default_task_desc();
    task.run = spawn_and_wait;
    task.user = &game->tasks;
    task.spawns = true;
    OK(fw_graph_add_task(game->graph, &task, NULL));
    FwTickDesc tick = fw_default_tick_desc();
    tick.tick = think;
    tick.user = game;
    OK(fw_tick_add(game->world, &tick, NULL));
}

static void run_frames(Game *game, int frames) {
    while (frames--) {
        FwFrameReport report = fw_default_frame_report();
        OK(fw_world_run_frame(game->world, 0.125, &report));
        OK(fw_world_write_packet(game->world, game->packet));
        const FwClipSpace clip = fw_default_clip_space();
        char constants[1024], lights[256];
        OK(fw_packet_view_records(game->packet, game->view, &clip, constants, lights, 1, NULL));
        FwParticleEvent events[2] = {fw_default_particle_event()};
        size_t births = 0;
        OK(fw_effects_events(game->world, events, 2, &births));
        FwInstanceInfo info = fw_default_instance_info();
        OK(fw_instance_info(game->world, game->instance, &info));
        CHECK(births == 2 && info.particles > 0);
    }
}

// With a worker, the frame in which that first needs memory would depend on timing.
static void steady_frame_allocates_nothing(FwScheduler *unused, FwWorld *idle) {
    FwSchedulerDesc threads = fw_default_scheduler_desc();
    threads.workers = 0;
    const FwWorldDesc settings = fw_default_world_desc();
    Game game = {0};
    OK(fw_scheduler_create(&threads, &game.scheduler));
    OK(fw_world_create(game.scheduler, &settings, &game.world));
    OK(fw_packet_create(&game.packet));
    OK(fw_graph_create(&game.graph));
    populate(&game);
    run_frames(&game, 8);
    const long before = allocations();
    run_frames(&game, 8);
    CHECK(before > 0 && allocations() == before && game.tasks == 16 * 140);
    OK(fw_graph_destroy(game.graph));
    OK(fw_packet_destroy(game.packet));
    OK(fw_world_destroy(game.world));
    OK(fw_scheduler_destroy(game.scheduler));
}

void test_steady(void) { RUN(steady_frame_allocates_nothing); }
