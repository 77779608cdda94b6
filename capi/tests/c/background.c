// Named threads, detached tasks and loops that stop.
#include "check.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>

typedef struct {
    _Atomic(FwThread *) thread;
    FwEvent *quit;
    pthread_t id;
    int tasks;
} Render;

static void *render_loop(void *user) {
    Render *it = user;
    FwThread *thread = NULL;
    OK(fw_thread_attach("render", &thread));
    atomic_store(&it->thread, thread);
    OK(fw_thread_run_until(thread, it->quit));
    OK(fw_thread_destroy(thread));
    return NULL;
}

static void submit(void *user) {
    Render *it = user;
    CHECK(pthread_equal(pthread_self(), it->id));
    FAILS(fw_thread_run_ready(it->thread, NULL), BUSY, "thread");
    it->tasks++;
}

static void submit_detached(const FwDetachedContext *context, void *user) { submit(user); }

static FwTaskDesc submission(Render *render) {
    FwTaskDesc desc = fw_default_task_desc();
    desc.run = submit;
    desc.user = render;
    desc.thread = render->thread;
    return desc;
}

static void spawn_submission(void *render) {
    const FwTaskDesc desc = submission(render);
    OK(fw_scope_spawn(&desc, NULL));
}

static void tasks_run_on_their_named_thread_until_it_detaches(FwScheduler *scheduler, FwWorld *world) {
    Render render = {.tasks = 0};
    OK(fw_event_create(&render.quit));
    CHECK(pthread_create(&render.id, NULL, render_loop, &render) == 0);
    while (!atomic_load(&render.thread)) sched_yield();
    FAILS(fw_thread_run_ready(render.thread, NULL), INVALID, "the thread that attached");

    FwGraph *graph = NULL;
    OK(fw_graph_create(&graph));
    FwTaskDesc desc = submission(&render);
    OK(fw_graph_add_task(graph, &desc, NULL));
    desc.kind = FW_TASK_KIND_GAME;
    FAILS(fw_graph_add_task(graph, &desc, NULL), INVALID, "`thread`");
    OK(fw_graph_run(graph, scheduler));
    OK(fw_scope_run(scheduler, spawn_submission, &render));

    FwDetachedDesc later = fw_default_detached_desc();
    later.thread = render.thread;
    later.run = submit_detached;
    later.user = &render;
    FwDetached *task = NULL;
    OK(fw_detach(scheduler, &later, &task));
    OK(fw_detached_join(task));
    OK(fw_detached_destroy(task));

    OK(fw_event_fire(render.quit));
    CHECK(pthread_join(render.id, NULL) == 0 && render.tasks == 3);
    FAILS(fw_graph_run(graph, scheduler), CANCELLED, "render");
    OK(fw_graph_destroy(graph));
    OK(fw_event_destroy(render.quit));
}

static void append_one(const FwDetachedContext *context, void *number) { *(int *)number = *(int *)number * 10 + 1; }
static void append_two(const FwDetachedContext *context, void *number) { *(int *)number = *(int *)number * 10 + 2; }
static void note(bool fired, void *outcome) { *(int *)outcome += fired ? 1 : 100; }

static void detached_tasks_follow_priorities_and_prerequisites(FwScheduler *scheduler, FwWorld *world) {
    size_t workers = 0, ready = 0;
    OK(fw_scheduler_background_workers(scheduler, &workers));
    OK(fw_scheduler_set_background_workers(scheduler, 0));
    int number = 0, outcome = 0;
    FwDetachedDesc desc = fw_default_detached_desc();
    desc.run = append_one;
    desc.user = &number;
    FwDetached *first = NULL;
    FwEvent *done = NULL;
    OK(fw_detach(scheduler, &desc, &first));
    OK(fw_detached_event(first, &done));
    OK(fw_event_notify(done, note, &outcome));
    desc.run = append_two;
    desc.priority = FW_PRIORITY_HIGH;
    OK(fw_detach(scheduler, &desc, NULL));
    desc.after = &done;
    desc.after_count = 1;
    OK(fw_detach(scheduler, &desc, NULL));

    OK(fw_scheduler_pump(scheduler, 0, &ready));
    bool is_finished = true, has_fired = false;
    OK(fw_detached_is_finished(first, &is_finished));
    CHECK(workers == 1 && ready == 1 && number == 2 && outcome == 0 && !is_finished);
    FAILS(fw_scheduler_pump(scheduler, -1, NULL), INVALID, "seconds");
    OK(fw_scheduler_pump(scheduler, 1e300, &ready));
    OK(fw_event_notify(done, note, &outcome));
    OK(fw_event_has_fired(done, &has_fired));
    CHECK(ready == 0 && number == 212 && outcome == 2 && has_fired);
    OK(fw_detached_join(first));
    FAILS(fw_detached_join(first), INVALID, "joined");
    OK(fw_detached_destroy(first));
    OK(fw_event_destroy(done));
}

static void task_whose_prerequisite_is_destroyed_is_skipped_and_released(FwScheduler *scheduler, FwWorld *world) {
    int releases = 0, outcome = 0;
    FwEvent *read = NULL;
    OK(fw_event_create(&read));
    OK(fw_event_notify(read, note, &outcome));
    FwDetachedDesc desc = fw_default_detached_desc();
    desc.name = "decode";
    desc.after = &read;
    desc.after_count = 1;
    desc.user = &releases;
    desc.release = count;
    FAILS(fw_detach(scheduler, &desc, NULL), NULL, "run");
    desc.run = append_two;
    FwDetached *task = NULL;
    OK(fw_detach(scheduler, &desc, &task));
    OK(fw_event_destroy(read));
    FAILS(fw_detached_join(task), CANCELLED, "decode");
    CHECK(releases == 2 && outcome == 100);
    OK(fw_detached_destroy(task));
}

typedef struct {
    FwScheduler *scheduler;
    atomic_bool has_started;
} Baking;

static void bake_texels(size_t begin, size_t end, void *user) { atomic_store(&((Baking *)user)->has_started, true); }

static void bake(const FwDetachedContext *context, void *user) {
    FwScheduler *scheduler = ((Baking *)user)->scheduler;
    FAILS(fw_parallel_for_until_cancelled(scheduler, SIZE_MAX, 1, bake_texels, user), CANCELLED, "cancelled");
    CHECK(fw_detached_should_stop(context) && !fw_detached_is_out_of_time(context));
}

static bool is_small(size_t begin, size_t end, void *user) { return end < 1000; }

static void endless_loops_stop_when_they_are_asked_to(FwScheduler *scheduler, FwWorld *world) {
    OK(fw_parallel_for_while(scheduler, 999, 10, is_small, NULL));
    FAILS(fw_parallel_for_while(scheduler, SIZE_MAX, 10, is_small, NULL), CANCELLED, "false");
    for (int by_shutdown = 0; by_shutdown < 2; ++by_shutdown) {
        Baking baking = {.scheduler = scheduler};
        FwDetachedDesc desc = fw_default_detached_desc();
        desc.run = bake;
        desc.user = &baking;
        FwDetached *task = NULL;
        OK(fw_detach(scheduler, &desc, &task));
        while (!atomic_load(&baking.has_started)) sched_yield();
        OK(by_shutdown ? fw_scheduler_shutdown(scheduler) : fw_detached_cancel(task));
        OK(fw_detached_join(task));
        OK(fw_detached_destroy(task));
    }
}

void test_background(void) {
    RUN(tasks_run_on_their_named_thread_until_it_detaches);
    RUN(detached_tasks_follow_priorities_and_prerequisites);
    RUN(task_whose_prerequisite_is_destroyed_is_skipped_and_released);
    RUN(endless_loops_stop_when_they_are_asked_to);
}
