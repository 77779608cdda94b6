#include "check.h"

#include <math.h>

enum { UNITS = 300, ENGINE = 2 };

static const char exhaust[] =
    "Effect(version: 1, arrays: {\"engines\": Fx}, channels: {\"backfires\": Bursts}, emitters: ["
    "Emitter(name: \"a\", spawn: [ForEach(\"engines\"), Burst(1), Lifetime(99), Size(0)], update: [Follow]),"
    "Emitter(name: \"b\", spawn: [FromChannel(\"backfires\", 8), Lifetime(99)])])";

static void define(FwWorld *world, uint32_t slots) {
    FwFxSubtypeDesc desc = fw_default_fx_subtype_desc();
    desc.max_slots = slots;
    FAILS(fw_fx_define(world, ENGINE, &desc), STALE, "effect");
    OK(fw_effect_add(world, exhaust, strlen(exhaust), &desc.effect));
    OK(fw_fx_define(world, ENGINE, &desc));
}

static FwFxStats after_frames(FwWorld *world, int frames) {
    while (frames--) OK(fw_world_run_frame(world, 0.125, NULL));
    FwFxStats stats = fw_default_fx_stats();
    OK(fw_fx_stats(world, &stats));
    return stats;
}

static FwFxBinding binding_of(FwWorld *world, FwFxId fx) {
    FwFxBinding binding = fw_default_fx_binding();
    OK(fw_fx_binding(world, fx, &binding));
    return binding;
}

static void crowd_fills_batches_in_order_of_unique_id(FwScheduler *scheduler, FwWorld *world) {
    define(world, 128);
    FwFxState state = fw_default_fx_state();
    FwFxId ids[UNITS], found;
    for (int n = UNITS; n--;) OK(fw_fx_attach(world, n, ENGINE, &state, &ids[n]));
    FAILS(fw_fx_attach(world, 7, ENGINE, &state, NULL), INVALID, "unique id 7");
    FAILS(fw_fx_burst(world, UNITS, 9, &state), INVALID, "subtype 9");
    OK(fw_fx_burst(world, UNITS, ENGINE, &state));
    CHECK(binding_of(world, ids[130]).counter == 0);
    const FwFxStats stats = after_frames(world, 1);
    CHECK(stats.held_slots == UNITS && stats.batches == 3 && stats.bursts == 1);
    const FwFxBinding before = binding_of(world, ids[130]);
    CHECK(before.slot == 2);

    OK(fw_fx_teleport(world, ids[130], &state));
    after_frames(world, 1);
    CHECK(binding_of(world, ids[130]).counter > before.counter);
    OK(fw_fx_find(world, 5, &found));
    OK(fw_fx_release(world, found));
    FAILS(fw_fx_update(world, &ids[5], &state, 1), STALE, "FX");
    CHECK(after_frames(world, 1).cooling_slots == 1);
}

static void bulk_update_moves_each_fx_even_from_an_older_header(FwScheduler *scheduler, FwWorld *world) {
    define(world, 8);
    FwFxState states[2] = {fw_default_fx_state(), fw_default_fx_state()};
    FwFxId ids[2];
    for (int n = 0; n < 2; ++n) OK(fw_fx_attach(world, n, ENGINE, &states[n], &ids[n]));
    states[0].position.x = -5;
    // A half turn about Y takes the offset from 3 to -3.
    states[1].has_parent = true;
    states[1].parent_position.x = 20;
    states[1].parent_rotation = (FwVec4){0, 1, 0, 0};
    states[1].position.x = 3;

    const uint32_t size = offsetof(FwFxState, parent_velocity);
    char *older = malloc(2 * (size_t)size);
    for (size_t n = 0; n < 2; ++n) {
        states[n].size = size;
        memcpy(older + n * size, &states[n], size);
    }
    OK(fw_fx_update(world, ids, (FwFxState *)older, 2));
    free(older);
    after_frames(world, 4);
    FwInstanceInfo info = fw_default_instance_info();
    OK(fw_instance_info(world, binding_of(world, ids[0]).instance, &info));
    CHECK(info.particles == 2 && fabs(info.bounds_min.x + 5) < 0.01 && fabs(info.bounds_max.x - 17) < 0.01);
}

static void process(FwWorld *world, float dt, void *user) { OK(fw_fx_process(world)); }

static void processor_can_be_left_to_the_host_and_called_from_a_tick(FwScheduler *scheduler, FwWorld *world) {
    define(world, 8);
    OK(fw_fx_set_sub_frame(world, -1));
    const FwFxState state = fw_default_fx_state();
    OK(fw_fx_attach(world, 1, ENGINE, &state, NULL));
    CHECK(after_frames(world, 1).held_slots == 0);
    OK(fw_fx_process(world));
    OK(fw_fx_attach(world, 2, ENGINE, &state, NULL));
    CHECK(after_frames(world, 1).held_slots == 1);
    FwTickDesc tick = fw_default_tick_desc();
    tick.tick = process;
    OK(fw_tick_add(world, &tick, NULL));
    CHECK(after_frames(world, 1).held_slots == 2);
}

static void rebuilt_fx_keep_their_slots_and_identities_go_on(FwScheduler *scheduler, FwWorld *world) {
    define(world, 8);
    FwFxState states[2] = {fw_default_fx_state(), fw_default_fx_state()}, read = states[0];
    FwFxId old, ids[2];
    OK(fw_fx_attach(world, 7, ENGINE, &states[0], &old));
    CHECK(after_frames(world, 1).next_epoch == 0);
    const FwFxBinding before = binding_of(world, old);
    FwFxEntry entries[2] = {{sizeof *entries, ENGINE, false, 7}, {sizeof *entries, ENGINE, false, 7}};
    FAILS(fw_fx_rebuild(world, entries, states, 2, ids), INVALID, "unique id 7");
    entries[0].unique_id = 3;
    states[1].has_parent = true;
    states[1].parent_velocity.y = 4;
    OK(fw_fx_resume_identities(world, 2, 50));
    OK(fw_fx_rebuild(world, entries, states, 2, ids));
    FAILS(fw_fx_get(world, old, &read), STALE, "FX");
    OK(fw_fx_get(world, ids[1], &read));
    CHECK(read.has_parent && read.parent_velocity.y == 4);
    CHECK(after_frames(world, 1).next_counter == 51 && binding_of(world, ids[0]).epoch == 2);
    CHECK(binding_of(world, ids[1]).counter == before.counter && binding_of(world, ids[1]).slot == before.slot);
}

void test_fx(void) {
    RUN(rebuilt_fx_keep_their_slots_and_identities_go_on);
    RUN(crowd_fills_batches_in_order_of_unique_id);
    RUN(bulk_update_moves_each_fx_even_from_an_older_header);
    RUN(processor_can_be_left_to_the_host_and_called_from_a_tick);
}
