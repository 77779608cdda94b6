#include "check.h"

#include <math.h>

static const char spark[] = "Effect(version: 1, emitters: [Emitter(name: \"a\", space: Local,"
                            "spawn: [Burst(1), Size(0), Lifetime(9)], report: [Birth], renderers: [Sprite])])";

// Starts two instances, whose user data are 1 and 2 in the highest byte.
static FwEffectId start_two(FwWorld *world, FwInstanceId instances[2]) {
    FwEffectId effect;
    OK(fw_effect_add(world, spark, strlen(spark), &effect));
    FwInstanceDesc desc = fw_default_instance_desc();
    desc.auto_release = true;
    desc.user_data = UINT64_C(1) << 56;
    for (int n = 0; n < 2; ++n) OK(fw_instance_spawn(world, effect, &desc, &instances[n]));
    OK(fw_instance_set_user_data(world, instances[1], UINT64_C(2) << 56));
    return effect;
}

static void drawing_is_set_and_read_back_outside_the_hash(FwScheduler *scheduler, FwWorld *world) {
    FwInstanceId ids[2];
    const FwEffectId effect = start_two(world, ids);
    uint64_t before = 0, after = 1;
    OK(fw_world_state_hash(world, &before));
    OK(fw_instance_set_visible(world, ids[0], false));
    OK(fw_instance_set_emitter_visible(world, ids[0], "a", false));
    OK(fw_instance_set_tint(world, ids[0], (FwVec4){1, 2, 3, 0.5F}));
    OK(fw_instance_set_layers(world, ids[0], 6));
    FAILS(fw_instance_set_tint(world, ids[0], (FwVec4){1, NAN, 1, 1}), INVALID, "tint");
    FAILS(fw_instance_set_emitter_visible(world, ids[0], "b", false), INVALID, "emitter `b`");
    FAILS(fw_instance_set_emitter_visible(world, ids[0], NULL, false), NULL, "emitter");
    OK(fw_world_state_hash(world, &after));
    FwInstanceSettings it = fw_default_instance_settings();
    OK(fw_instance_settings(world, ids[0], &it));
    CHECK(before == after && !it.visible && it.layers == 6 && it.tint.y == 2 && it.user_data >> 56 == 1);

    OK(fw_effect_command(world, effect, FW_INSTANCE_COMMAND_RELEASE));
    FAILS(fw_instance_settings(world, ids[0], &it), STALE, "instance");
    FAILS(fw_instance_set_visible(world, ids[0], true), STALE, "instance");
    FAILS(fw_instance_set_layers(world, ids[0], 1), STALE, "instance");
    FAILS(fw_instance_set_user_data(world, ids[1], 1), STALE, "instance");
}

static void user_data_comes_back_with_events_and_when_all_are_stopped(FwScheduler *scheduler, FwWorld *world) {
    FwInstanceId ids[2];
    const FwEffectId effect = start_two(world, ids);
    OK(fw_world_run_frame(world, 0.25, NULL));
    FwParticleEvent events[2] = {fw_default_particle_event()};
    size_t total = 0;
    OK(fw_effects_events(world, events, 2, &total));
    CHECK(total == 2 && events[0].user_data >> 56 == 1 && events[1].user_data >> 56 == 2);

    FAILS(fw_effect_command(world, effect, (FwInstanceCommand)99), INVALID, "99");
    FAILS(fw_effect_command(world, (FwEffectId){0}, FW_INSTANCE_COMMAND_KILL), STALE, "effect");
    OK(fw_effect_instances(world, effect, NULL, 0, &total));
    CHECK(total == 2);
    OK(fw_effect_command(world, effect, FW_INSTANCE_COMMAND_KILL));
    OK(fw_world_run_frame(world, 0.25, NULL));
    uint64_t data[2] = {0};
    FAILS(fw_effects_finished_user_data(world, NULL, 2, &total), NULL, "array");
    OK(fw_effects_finished_user_data(world, data, 2, &total));
    CHECK(total == 2 && data[0] >> 56 == 1 && data[1] >> 56 == 2);
    OK(fw_effect_instances(world, effect, ids, 2, &total));
    CHECK(total == 0);
}

static double x_after_a_frame(FwWorld *world, FwInstanceId instance) {
    OK(fw_world_run_frame(world, 0.25, NULL));
    FwInstanceInfo info = fw_default_instance_info();
    OK(fw_instance_info(world, instance, &info));
    return info.bounds_min.x;
}

static void many_instances_move_or_none_does(FwScheduler *scheduler, FwWorld *world) {
    FwInstanceId ids[3] = {0};
    start_two(world, ids);
    FwTransform places[3] = {fw_translation(4, 0, 0), fw_translation(8, 0, 0), fw_translation(NAN, 0, 0)};
    FAILS(fw_instance_set_transforms(world, ids, places, 3), STALE, "entry 2");
    FAILS(fw_instance_set_transforms(world, ids, places + 1, 2), INVALID, "entry 1");
    FAILS(fw_instance_set_transforms(world, ids, NULL, 2), NULL, "transforms");
    OK(fw_instance_set_transforms(world, NULL, NULL, 0));
    CHECK(x_after_a_frame(world, ids[0]) == 0);
    OK(fw_instance_set_transforms(world, ids, places, 2));
    CHECK(x_after_a_frame(world, ids[0]) == 4 && x_after_a_frame(world, ids[1]) == 8);
}

static void camera_changes_what_is_drawn_and_not_the_hash(FwScheduler *scheduler, FwWorld *world) {
    const char text[] = "Effect(version: 1, emitters: [Emitter(name: \"a\", spawn: [Burst(1), Lifetime(9)],"
                        "update: [Size(\"camera.position.x\")])])";
    FwWorld *worlds[2] = {world};
    const FwWorldDesc settings = fw_default_world_desc();
    OK(fw_world_create(scheduler, &settings, &worlds[1]));
    FAILS(fw_effects_set_camera(world, &(FwPosition){NAN, 0, 0}), INVALID, "camera");
    uint64_t hashes[2];
    for (int n = 0; n < 2; ++n) {
        FwEffectId effect;
        FwInstanceId instance;
        const FwInstanceDesc desc = fw_default_instance_desc();
        OK(fw_effect_add(worlds[n], text, strlen(text), &effect));
        OK(fw_instance_spawn(worlds[n], effect, &desc, &instance));
        OK(fw_effects_set_camera(worlds[n], &(FwPosition){10, 0, 0}));
        if (n == 1) OK(fw_effects_set_camera(worlds[n], NULL));
        CHECK((x_after_a_frame(worlds[n], instance) < -5) == (n == 0));
        OK(fw_world_state_hash(worlds[n], &hashes[n]));
    }
    CHECK(hashes[0] == hashes[1]);
    OK(fw_world_destroy(worlds[1]));
}

void test_instance_control(void) {
    RUN(camera_changes_what_is_drawn_and_not_the_hash);
    RUN(drawing_is_set_and_read_back_outside_the_hash);
    RUN(user_data_comes_back_with_events_and_when_all_are_stopped);
    RUN(many_instances_move_or_none_does);
}
