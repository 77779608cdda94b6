// The parts of the C interface that need no GPU, on the test's own allocator.

#include "check.h"

#include <pthread.h>
#include <stdatomic.h>

static atomic_long live_bytes, allocated;

long allocations(void) { return allocated; }

static void *allocate(size_t size, size_t alignment, void *user) {
    ++allocated;
    atomic_fetch_add((atomic_long *)user, (long)size);
#ifdef _WIN32
    return _aligned_malloc(size, alignment);
#else
    return alignment <= 16 ? malloc(size) : aligned_alloc(alignment, (size + alignment - 1) & ~(alignment - 1));
#endif
}

static void give_back(void *memory, size_t size, size_t alignment, void *user) {
    CHECK((uintptr_t)memory % alignment == 0);
    atomic_fetch_sub((atomic_long *)user, (long)size);
#ifdef _WIN32
    _aligned_free(memory);
#else
    free(memory);
#endif
}

void count(void *counter) { ++*(int *)counter; }

void run(const char *name, Test *test) {
    printf("%s\n", name);
    FwSchedulerDesc threads = fw_default_scheduler_desc();
    threads.workers = 1;
    const FwWorldDesc settings = fw_default_world_desc();
    FwScheduler *scheduler = NULL;
    FwWorld *world = NULL;
    OK(fw_scheduler_create(&threads, &scheduler));
    OK(fw_world_create(scheduler, &settings, &world));
    test(scheduler, world);
    OK(fw_scheduler_destroy(scheduler));
    OK(fw_world_destroy(world));
}

static void memory_comes_from_the_hosts_allocator_and_goes_back(void) {
    FwPacket *packet = NULL;
    OK(fw_packet_create(&packet));
    CHECK(live_bytes > 0);
    OK(fw_packet_destroy(packet));
    CHECK(live_bytes == 0);
    FAILS(fw_set_allocator(allocate, give_back, NULL), BUSY, "first call");
}

static void header_of_a_later_release_or_of_none_is_refused(void) {
    FAILS(fw_check_version(FW_VERSION + 1), VERSION, "header");
    FAILS(fw_check_version(0), VERSION, "header");
}

static void structs_of_older_headers_work_and_others_are_refused(FwScheduler *scheduler, FwWorld *world) {
    FwWorldDesc desc = fw_default_world_desc();
    CHECK(desc.size == sizeof desc && desc.max_step == 0.25);
    FwWorld *made = world;
    desc.size += 8;
    FAILS(fw_world_create(scheduler, &desc, &made), VERSION, "FwWorldDesc");
    desc.size = 0;
    FAILS(fw_world_create(scheduler, &desc, &made), INVALID, "fw_default_");
    CHECK(made == world);

    // On the heap, so that valgrind sees any access past their ends.
    const uint32_t sizes[] = {offsetof(FwWorldDesc, max_step), offsetof(FwFrameReport, ticks)};
    void *older_desc = malloc(sizes[0]), *older_report = malloc(sizes[1]);
    fw_init_world_desc(older_desc, sizes[0]);
    fw_init_frame_report(older_report, sizes[1]);
    OK(fw_world_create(scheduler, older_desc, &made));
    OK(fw_world_run_frame(made, 9, older_report));
    CHECK(((float *)older_report)[1] == 0.25F);
    OK(fw_world_destroy(made));
    free(older_desc);
    free(older_report);

    // As if the doubles had come later, and had raised the struct's alignment.
    desc.size = offsetof(FwWorldDesc, sub_frames);
    CHECK(desc.size % _Alignof(FwWorldDesc) != 0);
    desc.max_step = -1;
    OK(fw_world_create(scheduler, &desc, &made));
    OK(fw_world_destroy(made));
}

static void *run_all(void *unused) {
    OK(fw_check_version(FW_VERSION));
    OK(fw_set_allocator(allocate, give_back, &live_bytes));
    memory_comes_from_the_hosts_allocator_and_goes_back();
    header_of_a_later_release_or_of_none_is_refused();
    RUN(structs_of_older_headers_work_and_others_are_refused);
    test_jobs();
    test_scopes();
    test_background();
    test_effect_data();
    test_steady();
    test_ticks();
    test_scene();
    test_packets();
    test_particles();
    test_geometry();
    test_settings();
    test_effects();
    test_diagnostics();
    test_instance_control();
    test_fx();
    return NULL;
}

// Rust keeps a small record for each thread until that ends, which the main thread never does. On a thread of their
// own, the tests need no leak to be suppressed.
int main(void) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, run_all, NULL) == 0 && pthread_join(thread, NULL) == 0);
}
