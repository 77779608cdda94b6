#include "check.h"

#include <pthread.h>

static char said[64];

static void say(FwWorld *world, float dt, void *letter) { said[strlen(said)] = *(const char *)letter; }

// Runs a frame, and gives what its callbacks said.
static bool frame_says(FwWorld *world, double dt, const char *expected) {
    memset(said, 0, sizeof said);
    OK(fw_world_run_frame(world, dt, NULL));
    return strcmp(said, expected) == 0;
}

static FwTickDesc saying(char *letter, FwTickGroup group) {
    FwTickDesc desc = fw_default_tick_desc();
    desc.name = letter;
    desc.user = letter;
    desc.group = group;
    desc.tick = say;
    return desc;
}

static FwTickId add(FwWorld *world, FwTickDesc desc) {
    FwTickId tick;
    OK(fw_tick_add(world, &desc, &tick));
    return tick;
}

static void ticks_run_by_group_and_prerequisite(FwScheduler *scheduler, FwWorld *world) {
    const FwTickId late = add(world, saying("l", FW_TICK_GROUP_POST_PHYSICS));
    const FwTickId early = add(world, saying("e", FW_TICK_GROUP_PRE_PHYSICS));
    CHECK(frame_says(world, 0.1, "el"));
    OK(fw_tick_add_prerequisite(world, early, late));
    FAILS(fw_tick_add_prerequisite(world, late, early), CYCLE, "cycle");
    CHECK(frame_says(world, 0.1, "le"));

    char text[200], start[5];
    size_t length = 0;
    OK(fw_ticks_explain(world, text, sizeof text, NULL));
    OK(fw_ticks_explain(world, start, sizeof start, &length));
    CHECK(strstr(text, "demoted by l") && length == strlen(text) && strcmp(start, "Post") == 0);

    OK(fw_tick_remove_prerequisite(world, early, late));
    CHECK(frame_says(world, 0.1, "el"));
    OK(fw_tick_set_group(world, early, FW_TICK_GROUP_LAST_DEMOTABLE));
    FAILS(fw_tick_set_group(world, early, 7), INVALID, "FwTickGroup");
    CHECK(frame_says(world, 0.1, "le"));
    OK(fw_tick_set_enabled(world, early, false));
    OK(fw_tick_remove(world, late));
    add(world, saying("n", FW_TICK_GROUP_PRE_PHYSICS));
    FAILS(fw_tick_remove(world, late), STALE, "");
    FAILS(fw_world_run_frame(world, -1, NULL), INVALID, "step");
    CHECK(frame_says(world, 0.1, "n"));
}

static void roles_levels_pauses_and_fixed_steps_choose_the_ticks(FwScheduler *scheduler, FwWorld *unused) {
    FwWorldDesc settings = fw_default_world_desc();
    settings.role = FW_ROLE_CLIENT;
    settings.fixed_hertz = 4;
    settings.sub_frames = 2;
    FwWorld *world = NULL;
    OK(fw_world_create(scheduler, &settings, &world));
    FwTickDesc server = saying("s", 0), fixed = saying("f", 0), menu = saying("m", 0);
    server.roles = 1 << 3;
    FAILS(fw_tick_add(world, &server, NULL), INVALID, "FwRole");
    server.roles = 1 << FW_ROLE_DEDICATED_SERVER;
    fixed.fixed_step = true;
    fixed.sub_frame = 1;
    menu.when_paused = true;
    OK(fw_level_add(world, 0, &menu.level));
    add(world, server);
    add(world, fixed);
    add(world, menu);
    CHECK(frame_says(world, 0.125, "m") && frame_says(world, 0.125, "fm"));
    OK(fw_world_set_frame_kind(world, FW_FRAME_KIND_PAUSED));
    CHECK(frame_says(world, 0.25, "m"));
    OK(fw_level_set_enabled(world, menu.level, false));
    CHECK(frame_says(world, 0.25, ""));
    FwWorldInfo info = fw_default_world_info();
    OK(fw_world_info(world, &info));
    CHECK(info.time == 0.25);
    OK(fw_world_destroy(world));
}

static void timers_and_tickables_follow_the_ticks(FwScheduler *scheduler, FwWorld *world) {
    FwTickableDesc tickable = fw_default_tickable_desc();
    tickable.tick = say;
    tickable.user = "k";
    FwTickableId id;
    OK(fw_tickable_add(world, &tickable, &id));
    FwTimerDesc desc = fw_default_timer_desc();
    desc.fire = say;
    desc.user = "1";
    OK(fw_timer_add(world, &desc, NULL));
    desc.user = "t";
    desc.period = 0.125;
    FwTimerId timer;
    OK(fw_timer_add(world, &desc, &timer));
    add(world, saying("p", FW_TICK_GROUP_POST_PHYSICS));
    CHECK(frame_says(world, 0.25, "p1ttk"));

    OK(fw_tickable_remove(world, id));
    OK(fw_world_set_time_dilation(world, 0.25));
    CHECK(frame_says(world, 0.25, "p"));
    OK(fw_timer_set_paused(world, timer, true));
    CHECK(frame_says(world, 0.25, "p"));
    double left = 0;
    OK(fw_timer_time_left(world, timer, &left));
    CHECK(left == 0.0625);
    OK(fw_timer_clear(world, timer));
    FAILS(fw_timer_time_left(world, timer, &left), STALE, "");
}

static void keep_step(FwWorld *world, float dt, void *step) { *(float *)step = dt; }

static void ticks_timers_and_tickables_can_be_changed_later(FwScheduler *scheduler, FwWorld *world) {
    float step = 0;
    FwTickDesc desc = fw_default_tick_desc();
    desc.tick = keep_step;
    desc.user = &step;
    OK(fw_level_add(world, 0, &desc.level));
    const FwTickId tick = add(world, desc);
    OK(fw_tick_set_dilation(world, tick, 2));
    CHECK(frame_says(world, 0.125, "") && step == 0.25F);
    OK(fw_tick_set_interval(world, tick, 0.5));
    CHECK(frame_says(world, 0.25, "") && step == 0.25F && frame_says(world, 0.25, "") && step == 1);
    OK(fw_level_remove(world, desc.level));
    FAILS(fw_tick_remove(world, tick), STALE, "");

    FwTickableDesc tickable = fw_default_tickable_desc();
    FwTimerDesc timer = fw_default_timer_desc();
    tickable.tick = timer.fire = say;
    tickable.user = "k";
    timer.user = "t";
    timer.delay = 0.375;
    FwTickableId tickable_id;
    FwTimerId timer_id;
    OK(fw_tickable_add(world, &tickable, &tickable_id));
    OK(fw_timer_add(world, &timer, &timer_id));
    CHECK(frame_says(world, 0.25, "k"));
    OK(fw_tickable_set_enabled(world, tickable_id, false));
    OK(fw_timer_reset(world, timer_id));
    CHECK(frame_says(world, 0.25, "") && frame_says(world, 0.25, "t"));
}

typedef struct {
    FwWorld *world;
    FwTickId tick;
    int phases, releases;
} Caller;

static void *knock(void *user) {
    FAILS(fw_world_set_time_dilation(((Caller *)user)->world, 2), BUSY, "world");
    return NULL;
}

static void prepare(FwWorld *world, float dt, void *user) {
    Caller *it = user;
    CHECK(world == it->world && it->phases++ == 0);
    add(world, saying("n", FW_TICK_GROUP_POST_PHYSICS));
    FAILS(fw_world_run_frame(world, dt, NULL), BUSY, "world");
    FAILS(fw_world_destroy(world), BUSY, "world");
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, knock, it) == 0 && pthread_join(thread, NULL) == 0);
}

static void work(float dt, void *user) {
    CHECK(dt == 0.25F && ((Caller *)user)->phases++ == 1);
    knock(user);
}

static void finalize(FwWorld *world, float dt, void *user) {
    Caller *it = user;
    OK(fw_tick_remove(world, it->tick));
    CHECK(it->phases++ == 2 && it->releases == 0);
}

static void release(void *user) {
    knock(user);
    ((Caller *)user)->releases++;
}

static void callbacks_on_the_game_thread_can_use_the_world_and_others_cannot(FwScheduler *scheduler, FwWorld *world) {
    Caller it = {.world = world};
    FwTickDesc desc = fw_default_tick_desc();
    desc.tick = prepare;
    desc.run = work;
    desc.finalize = finalize;
    desc.release = release;
    desc.user = &it;
    it.tick = add(world, desc);
    CHECK(frame_says(world, 0.25, "n") && frame_says(world, 0.25, "n"));
    CHECK(it.phases == 3 && it.releases == 1);
}

static void knock_in_loop(size_t begin, size_t end, void *user) { knock(user); }

static void knock_in_task(void *user) { knock(user); }

static void use_world(void *user) {
    OK(fw_world_set_time_dilation(((Caller *)user)->world, 1));
    ((Caller *)user)->phases++;
}

static void spawn_both_kinds(void *user) {
    FwTaskDesc desc = fw_default_task_desc();
    desc.user = user;
    desc.run = knock_in_task;
    OK(fw_scope_spawn(&desc, NULL));
    desc.kind = FW_TASK_KIND_GAME;
    desc.run = use_world;
    OK(fw_scope_spawn(&desc, NULL));
}

static void share_work(FwWorld *world, float dt, void *user) {
    // With no workers, all of it runs on the thread that has the world.
    FwSchedulerDesc threads = fw_default_scheduler_desc();
    FwScheduler *alone = NULL;
    threads.workers = -2;
    FAILS(fw_scheduler_create(&threads, &alone), INVALID, "workers");
    threads.workers = 0;
    OK(fw_scheduler_create(&threads, &alone));
    OK(fw_parallel_for(alone, 1, 1, knock_in_loop, user));
    OK(fw_scope_run(alone, spawn_both_kinds, user));
    OK(fw_trace_zone(alone, "zone", use_world, user));
    OK(fw_scheduler_destroy(alone));
}

static void work_for_any_thread_never_gets_its_ticks_world(FwScheduler *scheduler, FwWorld *world) {
    Caller it = {.world = world};
    FwTickDesc desc = fw_default_tick_desc();
    desc.tick = share_work;
    desc.user = &it;
    add(world, desc);
    CHECK(frame_says(world, 0.25, "") && it.phases == 2);
}

static void user_is_released_once_when_refused_and_with_its_world(FwScheduler *scheduler, FwWorld *unused) {
    const FwWorldDesc settings = fw_default_world_desc();
    FwWorld *world = NULL;
    OK(fw_world_create(scheduler, &settings, &world));
    int releases = 0;
    FwTickDesc desc = saying("a", 0);
    desc.user = &releases;
    desc.release = count;
    add(world, desc);
    FAILS(fw_tick_add(NULL, &desc, NULL), NULL, "world");
    desc.name = "\xff";
    FAILS(fw_tick_add(world, &desc, NULL), INVALID, "UTF-8");
    CHECK(releases == 2);
    OK(fw_world_destroy(world));
    CHECK(releases == 3);
}

static void spawn_another(FwWorld *world, float dt, void *user) {
    FwTickDesc desc = fw_default_tick_desc();
    desc.tick = spawn_another;
    add(world, desc);
}

static void keep_message(FwLogLevel level, const char *message, void *text) {
    CHECK(level == FW_LOG_LEVEL_WARNING);
    FAILS(fw_set_logger(NULL, 0, NULL), BUSY, "logger");
    snprintf(text, 100, "%s", message);
}

static void runaway_spawning_is_reported_and_logged(FwScheduler *scheduler, FwWorld *world) {
    char text[100] = "";
    OK(fw_set_logger(keep_message, FW_LOG_LEVEL_WARNING, text));
    spawn_another(world, 0, NULL);
    FwFrameReport report = fw_default_frame_report();
    OK(fw_world_run_frame(world, 0.1, &report));
    CHECK(report.ticks == 101 && report.ticks_postponed == 1 && strstr(text, "next frame"));
    OK(fw_set_logger(NULL, 0, NULL));
}

static void trace_has_the_ticks_and_what_the_host_adds(FwScheduler *scheduler, FwWorld *world) {
    add(world, saying("pawn", FW_TICK_GROUP_POST_PHYSICS));
    int calls = 0;
    OK(fw_trace_start(scheduler));
    CHECK(frame_says(world, 0.1, "p"));
    OK(fw_trace_zone(scheduler, "audio", count, &calls));
    OK(fw_trace_counter(scheduler, "voices", 12));
    FAILS(fw_trace_finish(scheduler, "missing/trace.json"), FILE, "missing/trace.json");
    OK(fw_trace_finish(scheduler, "trace.json"));
    FAILS(fw_trace_finish(scheduler, "trace.json"), INVALID, "fw_trace_start");
    char text[4000] = "";
    FILE *file = fopen("trace.json", "r");
    CHECK(file && fread(text, 1, sizeof text - 1, file) > 0 && fclose(file) == 0);
    CHECK(calls == 1 && strstr(text, "pawn") && strstr(text, "audio") && strstr(text, "voices"));
}

void test_ticks(void) {
    RUN(trace_has_the_ticks_and_what_the_host_adds);
    RUN(ticks_run_by_group_and_prerequisite);
    RUN(roles_levels_pauses_and_fixed_steps_choose_the_ticks);
    RUN(timers_and_tickables_follow_the_ticks);
    RUN(ticks_timers_and_tickables_can_be_changed_later);
    RUN(callbacks_on_the_game_thread_can_use_the_world_and_others_cannot);
    RUN(work_for_any_thread_never_gets_its_ticks_world);
    RUN(user_is_released_once_when_refused_and_with_its_world);
    RUN(runaway_spawning_is_reported_and_logged);
}
