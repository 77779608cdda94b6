// Declared data, graphs whose tasks spawn, and what a scope can do beside spawning.

#include "check.h"

#include <stdatomic.h>

// Runs everything on the calling thread, in any order that the prerequisites allow.
static FwScheduler *shuffling(uint64_t seed) {
    FwSchedulerDesc desc = fw_default_scheduler_desc();
    desc.serial_seed = seed;
    FwScheduler *scheduler = NULL;
    OK(fw_scheduler_create(&desc, &scheduler));
    return scheduler;
}

static FwTaskDesc task_of(FwCallback work, void *user) {
    FwTaskDesc desc = fw_default_task_desc();
    desc.run = work;
    desc.user = user;
    return desc;
}

typedef struct Mix {
    uint32_t *from, *to;
} Mix;

static void mix(void *it) { *((Mix *)it)->to = *((Mix *)it)->to * 31 + *((Mix *)it)->from; }

static void declared_data_give_the_result_of_running_in_order(FwScheduler *unused, FwWorld *world) {
    enum { TASKS = 30, CELLS = 8 };
    for (uint32_t seed = 1; seed <= 10; ++seed) {
        uint32_t cells[CELLS] = {1, 2, 3, 4, 5, 6, 7, 8}, model[CELLS], random = seed;
        memcpy(model, cells, sizeof model);
        Mix tasks[TASKS];
        FwGraph *graph = NULL;
        OK(fw_graph_create(&graph));
        for (int n = 0; n < TASKS; ++n) {
            random = random * 1664525 + 1013904223;
            const uint32_t from = (random >> 16) % CELLS, to = (random >> 24) % CELLS;
            mix(&(Mix){&model[from], &model[to]});
            tasks[n] = (Mix){&cells[from], &cells[to]};
            FwTaskDesc desc = task_of(mix, &tasks[n]);
            desc.reads = (const void *[]){&cells[from]};
            desc.writes = (const void *[]){&cells[to]};
            desc.read_count = desc.write_count = 1;
            OK(fw_graph_add_task(graph, &desc, NULL));
        }
        FwScheduler *scheduler = shuffling(seed);
        OK(fw_graph_check(graph));
        OK(fw_graph_run(graph, scheduler));
        CHECK(memcmp(cells, model, sizeof model) == 0);
        OK(fw_scheduler_destroy(scheduler));
        OK(fw_graph_destroy(graph));
    }
}

static void readers_do_not_wait_for_each_other_and_a_check_finds_a_cycle(FwScheduler *scheduler, FwWorld *world) {
    FwGraph *graph = NULL;
    OK(fw_graph_create(&graph));
    int number = 0;
    FwTaskDesc desc = task_of(count, &number);
    desc.name = "reader";
    desc.read_count = 1;
    FAILS(fw_graph_add_task(graph, &desc, NULL), NULL, "reads");
    desc.reads = (const void *[]){&number};
    FwTaskId first, second;
    OK(fw_graph_add_task(graph, &desc, &first));
    OK(fw_graph_add_task(graph, &desc, &second));
    char dot[400];
    OK(fw_graph_dot(graph, dot, sizeof dot, NULL));
    CHECK(strstr(dot, "reader") && !strstr(dot, "->"));
    OK(fw_graph_add_prerequisite(graph, first, second));
    OK(fw_graph_add_prerequisite(graph, second, first));
    FAILS(fw_graph_check(graph), CYCLE, "reader");
    OK(fw_graph_destroy(graph));
}

typedef struct Family {
    atomic_int children;
    int others;
    FwTaskId other, last_child;
} Family;

static void child(void *family) { ++((Family *)family)->children; }

static void parent(void *user) {
    Family *family = user;
    bool is_complete = false;
    FAILS(fw_scope_is_complete(family->last_child, &is_complete), STALE, "scope");
    const FwTaskDesc desc = task_of(child, family);
    for (int n = 0; n < 5; ++n) OK(fw_scope_spawn(&desc, &family->last_child));
    FwTaskId other;
    FAILS(fw_scope_add_graph_task(family->last_child, &other), STALE, "graph");
    OK(fw_scope_add_graph_task(family->other, &other));
    OK(fw_scope_wait(&other, 1));
    OK(fw_scope_is_complete(other, &is_complete));
    CHECK(is_complete && family->others == 1);
}

static void after_parent(void *user) {
    Family *family = user;
    CHECK(atomic_exchange(&family->children, 0) == 5);
    family->others = 0;
    FAILS(fw_scope_wait(NULL, 0), INVALID, "`spawns`");
}

static void graphs_task_is_complete_only_with_what_it_spawns(FwScheduler *scheduler, FwWorld *world) {
    Family family = {0};
    FwGraph *graph = NULL;
    OK(fw_graph_create(&graph));
    FwTaskDesc desc = task_of(parent, &family);
    desc.spawns = true;
    FwTaskId first;
    OK(fw_graph_add_task(graph, &desc, &first));
    desc = task_of(count, &family.others);
    OK(fw_graph_add_task(graph, &desc, &family.other));
    desc = task_of(after_parent, &family);
    desc.after = &first;
    desc.after_count = 1;
    OK(fw_graph_add_task(graph, &desc, NULL));
    for (int run = 0; run < 3; ++run) OK(fw_graph_run(graph, scheduler));
    CHECK(family.last_child.generation != 0 && family.others == 0);
    OK(fw_graph_destroy(graph));
}

typedef struct Crowd {
    int size, done;
} Crowd;

static void check_all_are_done(void *crowd) { CHECK(((Crowd *)crowd)->done++ == ((Crowd *)crowd)->size); }

// Any one of the tasks can be the last to become ready, since it waits for an event.
static void follow_a_crowd(void *user) {
    const int size = ((int *)user)[0], late = ((int *)user)[1];
    Crowd crowd = {size, 0};
    FwEvent *event = NULL;
    OK(fw_event_create(&event));
    FwTaskId tasks[200] = {0}, gate, last;
    OK(fw_scope_add_event("gate", event, &gate));
    FwTaskDesc desc = task_of(count, &crowd.done);
    desc.after = &gate;
    for (int n = 0; n < size; ++n) {
        desc.after_count = n == late;
        OK(fw_scope_spawn(&desc, &tasks[n]));
    }
    desc = task_of(check_all_are_done, &crowd);
    desc.after = tasks;
    desc.after_count = size + 1;
    FAILS(fw_scope_spawn(&desc, NULL), STALE, "scope");
    desc.after_count = size;
    OK(fw_scope_spawn(&desc, &last));
    OK(fw_event_fire(event));
    OK(fw_scope_wait(&last, 1));
    CHECK(crowd.done == size + 1);
    OK(fw_event_destroy(event));
}

static void task_follows_any_number_of_prerequisites(FwScheduler *unused, FwWorld *world) {
    FwScheduler *scheduler = shuffling(3);
    int cases[][2] = {{1, 0}, {64, 63}, {65, 0}, {65, 64}, {128, 126}, {128, 127}, {199, 63}};
    for (size_t n = 0; n < sizeof cases / sizeof *cases; ++n) OK(fw_scope_run(scheduler, follow_a_crowd, cases[n]));
    OK(fw_scheduler_destroy(scheduler));
}

static void cancel(void *event) {
    int runs = 0;
    FwTaskDesc desc = task_of(count, &runs);
    desc.kind = FW_TASK_KIND_GAME;
    FwTaskId task;
    OK(fw_scope_spawn(&desc, &task));
    FAILS(fw_scope_add_graph_task(task, &task), INVALID, "graph");
    desc.writes = (const void *[]){&runs};
    desc.write_count = 1;
    FAILS(fw_scope_spawn(&desc, NULL), INVALID, "`writes`");

    bool is_cancelled = false;
    OK(fw_scope_cancel(event));
    OK(fw_scope_is_cancelled(&is_cancelled));
    CHECK(is_cancelled == !event);
    if (event) OK(fw_event_fire(event));
    CHECK(fw_scope_wait(&task, 1) == FW_STATUS_CANCELLED && runs == 0);
}

static void scope_is_cancelled_at_once_or_by_an_event(FwScheduler *scheduler, FwWorld *world) {
    FwEvent *event = NULL;
    OK(fw_event_create(&event));
    FAILS(fw_scope_run(scheduler, cancel, NULL), CANCELLED, "cancelled");
    FAILS(fw_scope_run(scheduler, cancel, event), CANCELLED, "cancelled");
    OK(fw_event_destroy(event));
}

typedef struct Nest {
    FwScheduler *scheduler;
    int depth;
} Nest;

static void nest(void *user) {
    ++((Nest *)user)->depth;
    fw_scope_run(((Nest *)user)->scheduler, nest, user);
}

static void runs_nest_only_as_deep_as_the_scheduler_allows(FwScheduler *usual, FwWorld *world) {
    FwSchedulerDesc desc = fw_default_scheduler_desc();
    desc.workers = 0;
    desc.max_wait_depth = 5;
    Nest it = {0};
    OK(fw_scheduler_create(&desc, &it.scheduler));
    OK(fw_scope_run(it.scheduler, nest, &it));
    CHECK(it.depth == 5);
    OK(fw_scheduler_release_memory(it.scheduler));
    const long before = allocations();
    OK(fw_scope_run(it.scheduler, count, &it.depth));
    size_t workers = 0;
    OK(fw_scheduler_workers(usual, &workers));
    CHECK(allocations() > before && workers == 1);
    OK(fw_scheduler_destroy(it.scheduler));
}

void test_scopes(void) {
    RUN(declared_data_give_the_result_of_running_in_order);
    RUN(readers_do_not_wait_for_each_other_and_a_check_finds_a_cycle);
    RUN(graphs_task_is_complete_only_with_what_it_spawns);
    RUN(task_follows_any_number_of_prerequisites);
    RUN(scope_is_cancelled_at_once_or_by_an_event);
    RUN(runs_nest_only_as_deep_as_the_scheduler_allows);
}
