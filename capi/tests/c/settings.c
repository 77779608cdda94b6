// A world's settings, and what it tells of its ticks and its frames.

#include "check.h"

#include <math.h>

static FwWorldInfo info_of(FwWorld *world) {
    FwWorldInfo info = fw_default_world_info();
    OK(fw_world_info(world, &info));
    return info;
}

static void settings_change_together_or_not_at_all(FwScheduler *scheduler, FwWorld *world) {
    FwWorldDesc desc = fw_default_world_desc();
    desc.role = FW_ROLE_CLIENT;
    desc.fixed_hertz = 8;
    desc.batch_size = 0;
    FAILS(fw_world_configure(world, &desc), INVALID, "batch_size");
    desc.batch_size = 1;
    desc.max_step = -1;
    FAILS(fw_world_configure(world, &desc), INVALID, "step");
    OK(fw_world_run_frame(world, 0.0625, NULL));
    CHECK(info_of(world).role == FW_ROLE_STANDALONE && info_of(world).interpolation == 0);

    desc.max_step = 1;
    desc.max_catch_up = 2;
    OK(fw_world_configure(world, &desc));
    OK(fw_world_run_frame(world, 0.0625, NULL));
    // The rate stays, so the step that is under way does too.
    desc.simd_bits = 0;
    OK(fw_world_configure(world, &desc));
    const FwWorldInfo before = info_of(world);
    CHECK(before.role == FW_ROLE_CLIENT && before.interpolation == 0.5F && before.group == -1);
    OK(fw_world_set_time_dilation(world, 2));
    OK(fw_world_run_frame(world, 0.5, NULL));
    CHECK(info_of(world).fixed_steps == before.fixed_steps + 2 && info_of(world).time_dilation == 2);
}

static void add_another(FwWorld *world, float dt, void *unused) {
    FwTickDesc desc = fw_default_tick_desc();
    desc.tick = add_another;
    OK(fw_tick_add(world, &desc, NULL));
}

static void runaway_ticks_are_postponed_and_listed(FwScheduler *scheduler, FwWorld *world) {
    FwWorldDesc desc = fw_default_world_desc();
    desc.max_spawn_rounds = 3;
    OK(fw_world_configure(world, &desc));
    add_another(world, 0, NULL);
    FwFrameReport report = fw_default_frame_report();
    OK(fw_world_run_frame(world, 0.1, &report));
    FwTickId postponed;
    size_t total = 0;
    OK(fw_world_postponed_ticks(world, &postponed, 1, &total));
    CHECK(total == 1 && report.spawn_rounds == 3 && info_of(world).ticks == 5);
    OK(fw_tick_remove(world, postponed));
}

static void add_one(FwWorld *world, float dt, void *number) { ++*(int *)number; }

static void triple(FwWorld *world, float dt, void *number) {
    CHECK(info_of(world).group == FW_TICK_GROUP_POST_PHYSICS);
    *(int *)number *= 3;
}

static void add_thousand(void *number) { *(int *)number += 1000; }

static void script_follows_its_tick_and_is_released_once(FwScheduler *scheduler, FwWorld *world) {
    int number = 0;
    FwTickDesc desc = fw_default_tick_desc();
    desc.group = FW_TICK_GROUP_POST_PHYSICS;
    desc.tick = add_one;
    desc.user = &number;
    FwTickId tick = {0};
    const FwScriptDesc script = {sizeof script, false, triple, &number, add_thousand}, none = fw_default_script_desc();
    FAILS(fw_tick_set_script(world, tick, &script), STALE, "");
    CHECK(number == 1000);
    number = 0;
    OK(fw_tick_add(world, &desc, &tick));
    OK(fw_tick_set_script(world, tick, &script));
    OK(fw_world_run_frame(world, 0.1, NULL));
    FwWorldDesc server = fw_default_world_desc();
    server.role = FW_ROLE_DEDICATED_SERVER;
    OK(fw_world_configure(world, &server));
    OK(fw_world_run_frame(world, 0.1, NULL));
    OK(fw_tick_set_script(world, tick, &none));
    CHECK(number == 1004);
}

static void simulate(float dt, void *unused) {}

static void demoted_tick_says_why_and_lies_on_the_critical_path(FwScheduler *scheduler, FwWorld *world) {
    int number = 0;
    FwTickDesc desc = fw_default_tick_desc();
    desc.tick = add_one;
    desc.user = &number;
    desc.name = "physics";
    desc.run = simulate;
    FwTickId first, second;
    OK(fw_tick_add(world, &desc, &first));
    desc.name = "camera";
    desc.run = NULL;
    OK(fw_tick_add(world, &desc, &second));
    OK(fw_tick_add_prerequisite(world, second, first));
    OK(fw_tick_set_end_group(world, first, FW_TICK_GROUP_POST_PHYSICS));
    OK(fw_tick_set_high_priority(world, second, true));
    FwTickInfo info = fw_default_tick_info();
    OK(fw_tick_info(world, second, &info));
    CHECK(info.requested_group == FW_TICK_GROUP_PRE_PHYSICS && info.group == FW_TICK_GROUP_POST_PHYSICS);
    CHECK(info.demoted_by.index == first.index && info.high_priority && info.active && is_text(info.name, "camera"));
    FAILS(fw_tick_info(world, (FwTickId){0}, &info), STALE, "");

    OK(fw_trace_start(scheduler));
    OK(fw_world_run_frame(world, 0.1, NULL));
    FwPathStep steps[8] = {fw_default_path_step()};
    size_t total = 0;
    OK(fw_world_critical_path(world, steps, 8, &total));
    CHECK(total > 2 && is_text(steps[1].name, "physics (run)") && is_text(steps[total - 1].name, "camera"));
    FAILS(fw_trace_add_zone(scheduler, NULL, "late", NAN, 1), INVALID, "finite");
    OK(fw_trace_add_zone(scheduler, "my GPU", "shadows", 0, 0.001));
    OK(fw_trace_finish(scheduler, "path.json"));
    static char trace[1 << 14];
    FILE *file = fopen("path.json", "r");
    CHECK(file && fread(trace, 1, sizeof trace - 1, file) > 0 && fclose(file) == 0);
    CHECK(strstr(trace, "my GPU") && strstr(trace, "shadows"));
}

static void timer_says_whether_it_is_paused(FwScheduler *scheduler, FwWorld *world) {
    FwTimerDesc desc = fw_default_timer_desc();
    desc.fire = add_one;
    FwTimerId timer = {0};
    bool is_paused = true;
    FAILS(fw_timer_is_paused(world, timer, &is_paused), STALE, "");
    OK(fw_timer_add(world, &desc, &timer));
    for (int pauses = 0; pauses < 2; ++pauses) {
        OK(fw_timer_set_paused(world, timer, pauses));
        OK(fw_timer_is_paused(world, timer, &is_paused));
        CHECK(is_paused == pauses);
    }
}

void test_settings(void) {
    RUN(settings_change_together_or_not_at_all);
    RUN(runaway_ticks_are_postponed_and_listed);
    RUN(script_follows_its_tick_and_is_released_once);
    RUN(demoted_tick_says_why_and_lies_on_the_critical_path);
    RUN(timer_says_whether_it_is_paused);
}
