// A host that was written against 0.1.0, and is built with that release's header. Neither is ever edited.

#include "framewright.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void expect(bool holds, int line, const char *what) {
    if (holds) return;
    fprintf(stderr, "host.c:%d: %s (the last error: %s)\n", line, what, fw_error_message());
    exit(1);
}

#define EXPECT(condition) expect((condition), __LINE__, #condition)
#define MUST(call) EXPECT((call) == FW_STATUS_OK)

// Each callback appends a digit, so the number tells the order in which they ran.
static void one(void *digits) { *(int *)digits = *(int *)digits * 10 + 1; }
static void two(void *digits) { *(int *)digits = *(int *)digits * 10 + 2; }
static void tick_one(FwWorld *world, float dt, void *digits) { one(digits); }
static void tick_two(FwWorld *world, float dt, void *digits) { two(digits); }

static void mark(size_t begin, size_t end, void *marks) { memset((char *)marks + begin, 'x', end - begin); }

static void spawn_and_wait(void *digits) {
    FwTaskDesc desc = fw_default_task_desc();
    desc.run = one;
    desc.user = digits;
    FwTaskId task;
    MUST(fw_scope_spawn(&desc, &task));
    MUST(fw_scope_wait(&task, 1));
    two(digits);
}

static void jobs(FwScheduler *scheduler) {
    int digits = 0;
    FwGraph *graph;
    FwTaskId first, second;
    FwTaskDesc desc = fw_default_task_desc();
    MUST(fw_graph_create(&graph));
    desc.user = &digits;
    desc.run = one;
    desc.priority = FW_PRIORITY_BACKGROUND;
    MUST(fw_graph_add_task(graph, &desc, &first));
    desc.run = two;
    desc.kind = FW_TASK_KIND_GAME;
    desc.after = &first;
    desc.after_count = 1;
    MUST(fw_graph_add_task(graph, &desc, &second));
    MUST(fw_graph_run(graph, scheduler));
    MUST(fw_scope_run(scheduler, spawn_and_wait, &digits));
    EXPECT(digits == 1212);
    MUST(fw_graph_add_prerequisite(graph, first, second));
    EXPECT(fw_graph_run(graph, scheduler) == FW_STATUS_CYCLE);
    MUST(fw_graph_destroy(graph));

    char marks[] = ".........";
    MUST(fw_parallel_for(scheduler, 7, 2, mark, marks));
    EXPECT(strcmp(marks, "xxxxxxx..") == 0);
}

static void ticks(FwWorld *world) {
    int digits = 0, rings = 0;
    FwTickId late, early;
    FwTickDesc tick = fw_default_tick_desc();
    tick.user = &digits;
    tick.tick = tick_one;
    MUST(fw_tick_add(world, &tick, &early));
    tick.tick = tick_two;
    tick.group = FW_TICK_GROUP_POST_PHYSICS;
    MUST(fw_tick_add(world, &tick, &late));
    FwTimerDesc timer = fw_default_timer_desc();
    timer.delay = 0.2;
    timer.fire = tick_one;
    timer.user = &rings;
    MUST(fw_timer_add(world, &timer, NULL));

    FwFrameReport report = fw_default_frame_report();
    MUST(fw_world_run_frame(world, 0.125, &report));
    MUST(fw_tick_remove(world, early));
    MUST(fw_world_run_frame(world, 9, &report));
    EXPECT(digits == 122 && rings == 1 && report.dt == 0.25F && report.step_was_capped && report.timer_calls == 1);
    EXPECT(fw_tick_remove(world, early) == FW_STATUS_STALE);
    MUST(fw_tick_remove(world, late));
}

static void scene(FwWorld *world) {
    FwPrimitiveDesc desc = fw_default_primitive_desc(), stored = desc;
    const FwMaterialDesc material = fw_default_material_desc();
    const FwViewDesc view = fw_default_view_desc();
    MUST(fw_mesh_add_cube(world, &desc.mesh));
    MUST(fw_material_add(world, &material, &desc.material));
    MUST(fw_view_add(world, &view, NULL));
    desc.flags = 5;
    desc.custom[7] = 2.5F;
    FwTransform place = fw_translation(1e9, 2, 3);
    FwPrimitiveId id;
    MUST(fw_primitive_add(world, &desc, &place, &id));
    MUST(fw_primitive_get(world, id, &stored));
    place = fw_translation(0, 0, 0);
    MUST(fw_primitive_get_transform(world, id, &place));
    EXPECT(stored.flags == 5 && stored.custom[7] == 2.5F && place.translation.x == 1e9 && place.axes[2].z == 1);

    FwPacket *packet;
    size_t first, quiet;
    MUST(fw_packet_create(&packet));
    MUST(fw_world_write_packet(world, packet));
    MUST(fw_packet_primitive_bytes(packet, &first));
    MUST(fw_world_write_packet(world, packet));
    MUST(fw_packet_primitive_bytes(packet, &quiet));
    EXPECT(first > 0 && quiet == 0);
    MUST(fw_packet_destroy(packet));
}

static void effects(FwWorld *world) {
    const char *text = "Effect(version: 1, channels: {\"hits\": {\"position\": Position}}, emitters: ["
                       "Emitter(name: \"a\", spawn: [FromChannel(\"hits\"), Lifetime(9)], report: [Birth])])";
    FwEffectId effect;
    FwInstanceId instance;
    const FwInstanceDesc desc = fw_default_instance_desc();
    EXPECT(fw_effect_add(world, text, 9, &effect) == FW_STATUS_FILE);
    MUST(fw_effect_add(world, text, strlen(text), &effect));
    MUST(fw_instance_spawn(world, effect, &desc, &instance));
    const FwPosition hits[2] = {{4, 0, 0}, {4, 0, 0}};
    const FwColumn column = {"position", FW_TYPE_POSITION, hits};
    MUST(fw_effects_write_channel(world, "hits", &column, 1, 2));
    MUST(fw_world_run_frame(world, 0.125, NULL));

    FwInstanceInfo info = fw_default_instance_info();
    MUST(fw_instance_info(world, instance, &info));
    EXPECT(info.status == FW_INSTANCE_STATUS_ACTIVE && info.particles == 2);
    // The library must step through an array by this header's size of an element.
    FwParticleEvent events[2] = {fw_default_particle_event()};
    size_t count;
    MUST(fw_effects_events(world, events, 2, &count));
    EXPECT(count == 2 && events[1].kind == FW_PARTICLE_EVENT_KIND_BIRTH && events[1].position.x == 4);
    MUST(fw_instance_command(world, instance, FW_INSTANCE_COMMAND_RELEASE));
}

static void fx(FwWorld *world) {
    const char *text = "Effect(version: 1, arrays: {\"units\": Fx}, emitters: ["
                       "Emitter(name: \"a\", spawn: [ForEach(\"units\"), Burst(1), Lifetime(9)])])";
    FwFxSubtypeDesc subtype = fw_default_fx_subtype_desc();
    MUST(fw_effect_add(world, text, strlen(text), &subtype.effect));
    MUST(fw_fx_define(world, 1, &subtype));
    const FwFxState states[2] = {fw_default_fx_state(), fw_default_fx_state()};
    FwFxId ids[2];
    for (int n = 0; n < 2; ++n) MUST(fw_fx_attach(world, n, 1, &states[n], &ids[n]));
    MUST(fw_fx_update(world, ids, states, 2));
    for (int frame = 0; frame < 2; ++frame) MUST(fw_world_run_frame(world, 0.125, NULL));

    FwFxStats stats = fw_default_fx_stats();
    FwFxBinding binding = fw_default_fx_binding();
    MUST(fw_fx_stats(world, &stats));
    MUST(fw_fx_binding(world, ids[1], &binding));
    EXPECT(stats.active == 2 && stats.batches == 1 && binding.slot == 1);
}

int main(void) {
    MUST(fw_check_version(FW_VERSION));
    FwSchedulerDesc threads = fw_default_scheduler_desc();
    const FwWorldDesc settings = fw_default_world_desc();
    FwScheduler *scheduler;
    FwWorld *world;
    threads.workers = 1;
    MUST(fw_scheduler_create(&threads, &scheduler));
    MUST(fw_world_create(scheduler, &settings, &world));
    jobs(scheduler);
    ticks(world);
    scene(world);
    effects(world);
    fx(world);

    FwWorldInfo info = fw_default_world_info();
    MUST(fw_world_info(world, &info));
    EXPECT(info.frames == 5 && info.time == 0.75 && info.primitives == 1 && info.particles == 2);
    MUST(fw_world_destroy(world));
    MUST(fw_scheduler_destroy(scheduler));
}
