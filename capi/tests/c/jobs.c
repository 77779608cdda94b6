#include "check.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

static FwTaskId add_task(FwGraph *graph, const char *name, FwCallback work, void *user, const FwTaskId *after) {
    FwTaskDesc desc = fw_default_task_desc();
    desc.name = name;
    desc.run = work;
    desc.user = user;
    desc.after = after;
    desc.after_count = after != NULL;
    FwTaskId task;
    OK(fw_graph_add_task(graph, &desc, &task));
    return task;
}

static void triple(void *number) { *(int *)number *= 3; }

static void tasks_follow_their_prerequisites_and_a_cycle_is_named(FwScheduler *scheduler, FwWorld *world) {
    FwGraph *graph = NULL, *other = NULL;
    OK(fw_graph_create(&graph));
    OK(fw_graph_create(&other));
    int number = 1;
    const FwTaskId last = add_task(graph, "triple", triple, &number, NULL);
    const FwTaskId first = add_task(graph, "add", count, &number, NULL);
    OK(fw_graph_add_prerequisite(graph, last, first));
    OK(fw_graph_run(graph, scheduler));
    OK(fw_graph_run(graph, scheduler));
    CHECK(number == 21);

    FAILS(fw_graph_add_prerequisite(graph, last, add_task(other, "", count, NULL, NULL)), STALE, "this graph");
    OK(fw_graph_add_prerequisite(graph, first, last));
    FAILS(fw_graph_run(graph, scheduler), CYCLE, "triple");
    CHECK(number == 21);
    OK(fw_graph_destroy(graph));
    OK(fw_graph_destroy(other));
}

static void fire(void *event) { OK(fw_event_fire(event)); }

static void event_releases_its_dependents_or_cancels_them(FwScheduler *scheduler, FwWorld *world) {
    FwGraph *graph = NULL;
    FwEvent *event = NULL;
    OK(fw_graph_create(&graph));
    OK(fw_event_create(&event));
    FwTaskId read;
    OK(fw_graph_add_event(graph, "read", event, &read));
    int runs = 0;
    add_task(graph, "parse", count, &runs, &read);
    OK(fw_event_fire(event));
    OK(fw_graph_run(graph, scheduler));
    OK(fw_event_rearm(event));
    OK(fw_event_destroy(event));
    FAILS(fw_graph_run(graph, scheduler), CANCELLED, "read");
    CHECK(runs == 1);
    OK(fw_graph_destroy(graph));

    OK(fw_graph_create(&graph));
    OK(fw_event_create(&event));
    OK(fw_graph_cancel_on(graph, event));
    const FwTaskId quit = add_task(graph, "quit", fire, event, NULL);
    add_task(graph, "skipped", count, &runs, &quit);
    CHECK(fw_graph_run(graph, scheduler) == FW_STATUS_CANCELLED && runs == 1);
    OK(fw_graph_destroy(graph));
    OK(fw_event_destroy(event));
}

typedef struct {
    FwScheduler *scheduler;
    FwGraph *graph;
    int visits[1000];
} Nested;

static void visit(size_t begin, size_t end, void *visits) {
    CHECK(end - begin <= 64);
    while (begin < end) ((int *)visits)[begin++]++;
}

static void call_back_in(void *user) {
    Nested *it = user;
    OK(fw_parallel_for(it->scheduler, 1000, 64, visit, it->visits));
    FAILS(fw_graph_run(it->graph, it->scheduler), BUSY, "graph");
    FAILS(fw_graph_destroy(it->graph), BUSY, "graph");
    FAILS(fw_scheduler_destroy(it->scheduler), BUSY, "scheduler");
}

static void task_can_run_a_loop_but_not_destroy_what_runs_it(FwScheduler *scheduler, FwWorld *world) {
    Nested it = {.scheduler = scheduler};
    OK(fw_graph_create(&it.graph));
    add_task(it.graph, "nested", call_back_in, &it, NULL);
    OK(fw_graph_run(it.graph, scheduler));
    for (int n = 0; n < 1000; ++n) CHECK(it.visits[n] == 1);
    OK(fw_graph_destroy(it.graph));
}

static void keep_request(FwHelper *helper, void *slot) { CHECK(!atomic_exchange((_Atomic(FwHelper *) *)slot, helper)); }

static void *answer_request(void *slot) {
    FwHelper *helper = NULL;
    while (!(helper = atomic_exchange((_Atomic(FwHelper *) *)slot, NULL))) sched_yield();
    OK(fw_helper_run(helper));
    return NULL;
}

// It returns only once two threads are inside it.
static void meet(void *arrived) {
    atomic_fetch_add((atomic_int *)arrived, 1);
    while (atomic_load((atomic_int *)arrived) < 2) sched_yield();
}

static void hosts_thread_helps_and_a_request_outlives_its_scheduler(FwScheduler *unused, FwWorld *world) {
    _Atomic(FwHelper *) request = NULL;
    FwSchedulerDesc desc = fw_default_scheduler_desc();
    desc.workers = 1;
    desc.request_thread = keep_request;
    desc.user = &request;
    FwScheduler *scheduler = NULL;
    FwGraph *graph = NULL;
    OK(fw_scheduler_create(&desc, &scheduler));
    OK(fw_graph_create(&graph));
    atomic_int arrived = 0;
    add_task(graph, "one", meet, &arrived, NULL);
    add_task(graph, "other", meet, &arrived, NULL);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, answer_request, &request) == 0);
    OK(fw_graph_run(graph, scheduler));
    CHECK(pthread_join(thread, NULL) == 0 && arrived == 2);

    int visits[1000] = {0};
    OK(fw_parallel_for(scheduler, 1000, 64, visit, visits));
    OK(fw_scheduler_destroy(scheduler));
    OK(fw_helper_decline(request));
    OK(fw_graph_destroy(graph));
}

static FwTaskId spawn(FwCallback work, void *user, const FwTaskId *after) {
    FwTaskDesc desc = fw_default_task_desc();
    desc.run = work;
    desc.user = user;
    desc.after = after;
    desc.after_count = after != NULL;
    FwTaskId task;
    OK(fw_scope_spawn(&desc, &task));
    return task;
}

// Replaces n with the nth Fibonacci number.
static void fibonacci(void *number) {
    int *n = number, parts[2] = {*n - 1, *n - 2};
    if (*n < 2) return;
    const FwTaskId tasks[2] = {spawn(fibonacci, &parts[0], NULL), spawn(fibonacci, &parts[1], NULL)};
    OK(fw_scope_wait(tasks, 2));
    *n = parts[0] + parts[1];
}

static void add_two_later(void *number) {
    const FwTaskId first = spawn(count, number, NULL);
    OK(fw_scope_extend_until(spawn(count, number, &first)));
}

static void add_then_triple(void *number) {
    const FwTaskId adding = spawn(add_two_later, number, NULL);
    spawn(triple, number, &adding);
}

static void spawned_tasks_spawn_wait_and_extend(FwScheduler *scheduler, FwWorld *world) {
    int number = 12;
    OK(fw_scope_run(scheduler, fibonacci, &number));
    CHECK(number == 144);
    FwSchedulerDesc desc = fw_default_scheduler_desc();
    for (desc.serial_seed = 1; desc.serial_seed < 9; ++desc.serial_seed) {
        OK(fw_scheduler_create(&desc, &scheduler));
        number = 1;
        OK(fw_scope_run(scheduler, add_then_triple, &number));
        CHECK(number == 9);
        OK(fw_scheduler_destroy(scheduler));
    }
}

static void wait_outside_a_scope(size_t begin, size_t end, void *user) {
    FAILS(fw_scope_wait(NULL, 0), INVALID, "fw_scope_run");
}

static void wait_for_a_stranger(void *task) {
    static int calls;
    spawn(count, &calls, NULL);
    FAILS(fw_scope_wait(task, 1), STALE, "scope");
}

static void nest(void *scheduler) {
    OK(fw_parallel_for(scheduler, 1, 1, wait_outside_a_scope, NULL));
    int calls = 0;
    FwTaskId task = spawn(count, &calls, NULL);
    OK(fw_scope_run(scheduler, wait_for_a_stranger, &task));
    OK(fw_scope_wait(&task, 1));
    CHECK(calls == 1);
}

static void scope_is_out_of_reach_of_loops_and_other_scopes(FwScheduler *scheduler, FwWorld *world) {
    OK(fw_scope_run(scheduler, nest, scheduler));
    wait_outside_a_scope(0, 0, NULL);
}

static void fibonacci_in_a_zone(void *scheduler) {
    int number = 6;
    OK(fw_trace_zone(scheduler, "zone", fibonacci, &number));
    CHECK(number == 8);
}

static void zone_keeps_its_callers_scope(FwScheduler *scheduler, FwWorld *world) {
    OK(fw_scope_run(scheduler, fibonacci_in_a_zone, scheduler));
}

static void destroy_again(void *graph) { FAILS(fw_graph_destroy(graph), BUSY, "graph"); }

static void id_can_replace_its_prerequisite_and_release_cannot_reach_its_graph(FwScheduler *scheduler, FwWorld *world) {
    FwGraph *graph = NULL;
    OK(fw_graph_create(&graph));
    int number = 1;
    FwTaskId last = add_task(graph, "add", count, &number, NULL);
    FwTaskDesc desc = fw_default_task_desc();
    desc.priority = FW_PRIORITY_HIGH;
    desc.after = &last;
    desc.after_count = 1;
    desc.run = triple;
    desc.user = &number;
    OK(fw_graph_add_task(graph, &desc, &last));
    desc.run = desc.release = destroy_again;
    desc.user = graph;
    OK(fw_graph_add_task(graph, &desc, &last));
    OK(fw_graph_run(graph, scheduler));
    CHECK(number == 6 && last.index == 2);
    OK(fw_graph_destroy(graph));
}

void test_jobs(void) {
    RUN(zone_keeps_its_callers_scope);
    RUN(id_can_replace_its_prerequisite_and_release_cannot_reach_its_graph);
    RUN(spawned_tasks_spawn_wait_and_extend);
    RUN(scope_is_out_of_reach_of_loops_and_other_scopes);
    RUN(tasks_follow_their_prerequisites_and_a_cycle_is_named);
    RUN(event_releases_its_dependents_or_cancels_them);
    RUN(task_can_run_a_loop_but_not_destroy_what_runs_it);
    RUN(hosts_thread_helps_and_a_request_outlives_its_scheduler);
}
