#include "check.h"

#include <math.h>

static const char stream[] = "Effect(version: 1, parameters: {\"rate\": 40}, emitters: [Emitter(name: \"a\","
                             "spawn: [Rate(\"user.rate\"), Lifetime(9), Sphere(1)])])";

static const char debris[] =
    "Effect(version: 1, channels: {\"hits\": {\"position\": Position, \"tint\": Vec4}}, emitters: ["
    "Emitter(name: \"a\", spawn: [FromChannel(\"hits\"), Velocity((0, -8, 0))],"
    "update: [CollideHost], report: [Collision])])";

static const char switched[] = "Effect(version: 1, parameters: {\"on\": true}, channels: {\"c\": {\"on\": Bool}},"
                               "emitters: [Emitter(name: \"a\", spawn: [Burst(1)])])";

static const char markers[] =
    "Effect(version: 1, arrays: {\"marks\": {\"position\": Position}}, emitters: ["
    "Emitter(name: \"a\", spawn: [ForEach(\"marks\"), Burst(1), Lifetime(9), Size(0), Point(\"element.position\")])])";

static FwInstanceId start(FwWorld *world, const char *text, FwEffectId *effect) {
    OK(fw_effect_add(world, text, strlen(text), effect));
    const FwInstanceDesc desc = fw_default_instance_desc();
    FwInstanceId instance;
    OK(fw_instance_spawn(world, *effect, &desc, &instance));
    return instance;
}

static FwInstanceInfo after_a_frame(FwWorld *world, FwInstanceId instance) {
    OK(fw_world_run_frame(world, 0.25, NULL));
    FwInstanceInfo info = fw_default_instance_info();
    OK(fw_instance_info(world, instance, &info));
    return info;
}

static void instance_goes_through_its_life(FwScheduler *scheduler, FwWorld *world) {
    FwEffectId effect;
    const FwInstanceId instance = start(world, stream, &effect);
    bool uses_kernels = true;
    OK(fw_effect_uses_kernels(world, effect, &uses_kernels));
    CHECK(!uses_kernels);
    OK(fw_world_set_particle_culling(world, true));
    const FwTransform place = fw_translation(100, 0, 0);
    OK(fw_instance_teleport(world, instance, &place));
    FwInstanceInfo info = after_a_frame(world, instance);
    CHECK(info.status == FW_INSTANCE_STATUS_ACTIVE && info.particles == 10 && info.age == 0.25F);
    CHECK(info.has_bounds && info.bounds_min.x > 97 && info.bounds_max.x < 103);

    const float rate = 80;
    FAILS(fw_instance_set_parameter(world, instance, "rat", FW_TYPE_FLOAT, &rate), INVALID, "rat");
    OK(fw_instance_set_parameter(world, instance, "rate", FW_TYPE_FLOAT, &rate));
    OK(fw_instance_command(world, instance, FW_INSTANCE_COMMAND_RESTART));
    FAILS(fw_effect_reload(world, effect, "Effect(verison: 1)", 18), FILE, "1:8");
    CHECK(after_a_frame(world, instance).particles == 20);
    OK(fw_instance_command(world, instance, FW_INSTANCE_COMMAND_DEACTIVATE));
    info = after_a_frame(world, instance);
    CHECK(info.status == FW_INSTANCE_STATUS_INACTIVE && info.particles == 20);

    OK(fw_instance_command(world, instance, FW_INSTANCE_COMMAND_CLEAR));
    CHECK(after_a_frame(world, instance).status == FW_INSTANCE_STATUS_COMPLETE);
    FwInstanceId finished;
    size_t total = 0;
    OK(fw_effects_finished(world, &finished, 1, &total));
    CHECK(total == 1 && finished.generation == instance.generation);
    OK(fw_instance_command(world, instance, FW_INSTANCE_COMMAND_RELEASE));
    FAILS(fw_instance_info(world, instance, &info), STALE, "instance");
    FAILS(fw_effect_load(world, "missing.ron", NULL), FILE, "missing.ron");
}

static void instances_time_and_emitters_can_be_steered(FwScheduler *scheduler, FwWorld *world) {
    FwEffectId effect;
    const FwInstanceId instance = start(world, stream, &effect);
    OK(fw_instance_set_time_scale(world, instance, 2));
    CHECK(after_a_frame(world, instance).particles == 20);
    OK(fw_instance_seek(world, instance, 2));
    CHECK(fabsf(after_a_frame(world, instance).age - 2) < 1e-3F);
    OK(fw_instance_command(world, instance, FW_INSTANCE_COMMAND_PAUSE));
    const FwInstanceInfo paused = after_a_frame(world, instance);
    CHECK(fabsf(paused.age - 2) < 1e-3F);
    OK(fw_instance_command(world, instance, FW_INSTANCE_COMMAND_RESUME));
    OK(fw_instance_set_emitter_enabled(world, instance, "a", false));
    CHECK(after_a_frame(world, instance).particles <= paused.particles);
    FAILS(fw_instance_set_priority(world, instance, NAN), INVALID, "priority");
    FAILS(fw_effects_set_viewers(world, &(FwPosition){0, NAN, 0}, 1), INVALID, "finite");
    OK(fw_effect_remove(world, effect));
    FAILS(fw_instance_seek(world, instance, 0), STALE, "instance");
}

static void particles_inherit_a_stated_velocity(FwScheduler *scheduler, FwWorld *world) {
    FwEffectId effect;
    const FwInstanceId instance = start(
        world, "Effect(version: 1, emitters: [Emitter(name: \"a\", spawn: [Rate(40), Size(0), InheritVelocity(1)])])",
        &effect);
    FAILS(fw_instance_set_velocity(world, instance, &(FwVec3){NAN, 0, 0}), INVALID, "velocity");
    OK(fw_instance_set_velocity(world, instance, &(FwVec3){40, 0, 0}));
    CHECK(after_a_frame(world, instance).bounds_max.x > 8);
    OK(fw_instance_set_velocity(world, instance, NULL));
    OK(fw_instance_command(world, instance, FW_INSTANCE_COMMAND_RESTART));
    CHECK(after_a_frame(world, instance).bounds_max.x < 1);
}

static void move_instance(FwWorld *world, float dt, void *instance) {
    const FwTransform place = fw_translation(0, 50, 0);
    OK(fw_instance_set_transform(world, *(FwInstanceId *)instance, &place));
}

static void instance_attaches_and_follows_only_what_exists(FwScheduler *scheduler, FwWorld *world) {
    FwEffectId effect;
    FwInstanceId instance = start(world, stream, &effect);
    const FwPrimitiveDesc desc = fw_default_primitive_desc();
    const FwTransform place = fw_translation(100, 0, 0);
    FwPrimitiveId primitive = {0};
    FAILS(fw_instance_attach(world, instance, primitive, &place), STALE, "primitive");
    OK(fw_primitive_add(world, &desc, &place, &primitive));
    OK(fw_instance_attach(world, instance, primitive, &place));
    CHECK(after_a_frame(world, instance).bounds_min.x > 197);
    OK(fw_instance_command(world, instance, FW_INSTANCE_COMMAND_DETACH));

    // The tick's group is later than the instance's, so the move shows in this frame only if it follows.
    FwTickDesc late = fw_default_tick_desc();
    late.group = FW_TICK_GROUP_LAST_DEMOTABLE;
    late.tick = move_instance;
    late.user = &instance;
    FwTickId tick = {0};
    FAILS(fw_instance_follow(world, instance, tick), STALE, "");
    OK(fw_tick_add(world, &late, &tick));
    OK(fw_instance_follow(world, instance, tick));
    CHECK(after_a_frame(world, instance).bounds_max.y > 40);
    OK(fw_tick_remove(world, tick));
    OK(fw_instance_unfollow(world, instance, tick));
}

static void array_spawns_a_particle_for_each_element(FwScheduler *scheduler, FwWorld *world) {
    FwEffectId effect;
    const FwInstanceId instance = start(world, markers, &effect);
    const FwPosition places[] = {{-5, 0, 0}, {0, 0, 0}, {8, 0, 0}};
    FAILS(fw_instance_set_array(world, instance, "marks", "position", 7, places, 3), INVALID, "FwType");
    OK(fw_instance_set_array(world, instance, "marks", "position", FW_TYPE_POSITION, places, 3));
    const FwInstanceInfo info = after_a_frame(world, instance);
    CHECK(info.particles == 3 && fabs(info.bounds_min.x + 5) < 0.01 && fabs(info.bounds_max.x - 8) < 0.01);
}

static bool hit_the_ground(FwPosition from, FwPosition to, FwHit *hit, void *world) {
    FAILS(fw_world_resend(world), BUSY, "world");
    *hit = (FwHit){(float)(from.y / (from.y - to.y)), {0, 1, 0}};
    return from.y >= 0 && to.y < 0;
}

static void channel_spawns_particles_that_hit_the_hosts_world(FwScheduler *scheduler, FwWorld *world) {
    FwEffectId effect;
    const FwInstanceId instance = start(world, debris, &effect);
    OK(fw_effects_set_collision_query(world, hit_the_ground, world));
    const FwPosition hits[] = {{4, 0.5, 0}, {9, 50, 0}, {7, 0.5, 0}};
    const FwVec4 *tints = (const FwVec4 *)((const float[13]){0} + 1);
    const FwColumn columns[] = {{"position", FW_TYPE_POSITION, hits}, {"tint", FW_TYPE_VEC4, tints}};
    OK(fw_effects_write_channel(world, "hits", columns, 2, 3));
    CHECK(after_a_frame(world, instance).particles == 3);
    FwParticleEvent *first = malloc(sizeof *first);
    *first = fw_default_particle_event();
    size_t total = 0;
    OK(fw_effects_events(world, first, 1, &total));
    CHECK(total == 2 && first->kind == FW_PARTICLE_EVENT_KIND_COLLISION && fabs(first->position.x - 4) < 1e-4);
    CHECK(fabs(first->position.y) < 2e-3 && first->normal.x == 0 && first->normal.y == 1);

    // In an older header, an event might have ended with its kind.
    uint32_t older[2][offsetof(FwParticleEvent, particle) / 4] = {{offsetof(FwParticleEvent, particle)}};
    OK(fw_effects_events(world, (FwParticleEvent *)older, 2, &total));
    CHECK(memcmp(older[0], older[1], sizeof older[0]) == 0 && older[1][2] == instance.generation);
    free(first);

    OK(fw_effects_set_collision_query(world, NULL, NULL));
    OK(fw_effects_write_channel(world, "hits", columns, 2, 3));
    CHECK(after_a_frame(world, instance).particles == 6);
    OK(fw_effects_events(world, NULL, 0, &total));
    CHECK(total == 0);
}

static void bytes_other_than_zero_and_one_are_no_bools(FwScheduler *scheduler, FwWorld *world) {
    FwEffectId effect;
    const FwInstanceId instance = start(world, switched, &effect);
    const uint8_t bytes[] = {1, 0, 255};
    OK(fw_instance_set_parameter(world, instance, "on", FW_TYPE_BOOL, &bytes[1]));
    FAILS(fw_instance_set_parameter(world, instance, "on", FW_TYPE_BOOL, &bytes[2]), INVALID, "255 is not a bool");
    const FwColumn column = {"on", FW_TYPE_BOOL, bytes};
    OK(fw_effects_write_channel(world, "c", &column, 1, 2));
    FAILS(fw_effects_write_channel(world, "c", &column, 1, 3), INVALID, "255 is not a bool");
}

static void state_hash_is_the_same_on_any_scheduler(FwScheduler *unused, FwWorld *world) {
    FwSchedulerDesc threads = fw_default_scheduler_desc();
    threads.serial_seed = 7;
    const FwWorldDesc settings = fw_default_world_desc();
    FwScheduler *serial = NULL;
    FwWorld *worlds[2] = {world, NULL};
    OK(fw_scheduler_create(&threads, &serial));
    OK(fw_world_create(serial, &settings, &worlds[1]));
    OK(fw_scheduler_destroy(serial));
    uint64_t before = 0, hashes[2];
    OK(fw_world_state_hash(world, &before));
    for (int n = 0; n < 2; ++n) {
        FwEffectId effect;
        after_a_frame(worlds[n], start(worlds[n], stream, &effect));
        OK(fw_world_state_hash(worlds[n], &hashes[n]));
    }
    CHECK(hashes[0] == hashes[1] && hashes[0] != before);
    OK(fw_world_destroy(worlds[1]));
}

static void particles_spawn_on_a_mesh_and_land_on_a_height_field(FwScheduler *scheduler, FwWorld *world) {
    (void)scheduler;
    FwEffectId effect;
    const FwInstanceId instance = start(world,
                                        "Effect(version: 1, emitters: [Emitter(name: \"a\", report: [Collision],"
                                        "spawn: [Rate(8), Lifetime(9), MeshSurface(\"roof\", 1000)],"
                                        "update: [CollideHeightField(\"ground\")])])",
                                        &effect);
    CHECK(after_a_frame(world, instance).particles == 0);

    const FwVec3 corners[] = {{0, 5, 0}, {1, 5, 0}, {0, 5, 1}};
    const uint32_t downward[] = {0, 1, 2};
    FwMeshDesc mesh = fw_default_mesh_desc();
    mesh.vertex_count = mesh.index_count = 3;
    mesh.positions = corners;
    mesh.indices = downward;
    OK(fw_effects_set_surface_mesh(world, "roof", &mesh));
    const float heights[] = {1, 1, 1, 1};
    FwHeightFieldDesc field = fw_default_height_field_desc();
    field.columns = 3;
    field.height_count = 4;
    field.heights = heights;
    field.spacing = (FwVec2){4, 4};
    field.corner = (FwPosition){-2, 1, -2};
    FAILS(fw_effects_set_height_field(world, "ground", &field), INVALID, "whole rows");
    field.columns = 2;
    OK(fw_effects_set_height_field(world, "ground", &field));
    CHECK(after_a_frame(world, instance).particles == 2);
    FwParticleEvent event = fw_default_particle_event();
    size_t events = 0;
    OK(fw_effects_events(world, &event, 1, &events));
    CHECK(events > 0 && fabs(event.position.y - 2) < 1e-3 && event.normal.y == 1);

    OK(fw_effects_set_height_field(world, "ground", NULL));
    after_a_frame(world, instance);
    OK(fw_effects_events(world, &event, 1, &events));
    OK(fw_effects_set_surface_mesh(world, "roof", NULL));
    CHECK(events == 0 && after_a_frame(world, instance).particles == 4);
}

void test_effects(void) {
    RUN(particles_spawn_on_a_mesh_and_land_on_a_height_field);
    RUN(instance_goes_through_its_life);
    RUN(instances_time_and_emitters_can_be_steered);
    RUN(particles_inherit_a_stated_velocity);
    RUN(instance_attaches_and_follows_only_what_exists);
    RUN(array_spawns_a_particle_for_each_element);
    RUN(channel_spawns_particles_that_hit_the_hosts_world);
    RUN(bytes_other_than_zero_and_one_are_no_bools);
    RUN(state_hash_is_the_same_on_any_scheduler);
}
