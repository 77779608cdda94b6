// Measures how much stack calls need, by running each on a thread whose stack has been filled with a pattern.
//
//     cc stack.c $(pkg-config --cflags --libs framewright) -pthread && ./a.out path/to/effects/*.ron
//
// It prints a line for each kind of call, with its bytes.

#define _POSIX_C_SOURCE 200809L // NOLINT(bugprone-reserved-identifier)

#include "c/check.h"

#include <pthread.h>

enum { STACK = 4 << 20, PATTERN = 0xA5, MOST_EFFECTS = 64, NESTED = 8 };

static FwScheduler *scheduler;
static FwWorld *world;
static FwPacket *packet;
static FwEffectData *effects[MOST_EFFECTS];
static char **paths;
static int effect_count;

static void (*measured)(void);
static uintptr_t top;

static void *enter(void *unused) {
    top = (uintptr_t)__builtin_frame_address(0);
    measured();
    return NULL;
}

static size_t stack_of(void (*work)(void)) {
    unsigned char *stack = aligned_alloc(4096, STACK);
    CHECK(stack != NULL);
    memset(stack, PATTERN, STACK);
    pthread_attr_t attributes;
    pthread_t thread;
    measured = work;
    CHECK(pthread_attr_init(&attributes) == 0 && pthread_attr_setstack(&attributes, stack, STACK) == 0);
    CHECK(pthread_create(&thread, &attributes, enter, NULL) == 0 && pthread_join(thread, NULL) == 0);
    size_t untouched = 0;
    while (stack[untouched] == PATTERN) ++untouched;
    const size_t used = top - (uintptr_t)(stack + untouched);
    free(stack);
    return used;
}

static void change_the_scene(void) {
    FwPrimitiveDesc cube = fw_default_primitive_desc();
    const FwViewDesc camera = fw_default_view_desc();
    const FwTransform place = fw_translation(0, 0, -5);
    FwPrimitiveId id;
    OK(fw_view_add(world, &camera, NULL));
    OK(fw_mesh_add_cube(world, &cube.mesh));
    OK(fw_primitive_add(world, &cube, &place, &id));
    OK(fw_primitive_set_transforms(world, &id, &place, 1));
    FAILS(fw_primitive_remove(world, (FwPrimitiveId){0}), STALE, "primitive");
}

static void compile(void) {
    for (int n = 0; n < effect_count; ++n) OK(fw_effect_data_load(paths[n], &effects[n]));
}

// Brackets as deep as an expression may have them.
static void compile_the_deepest(void) {
    static char text[1000];
    int length = sprintf(text, "Effect(version: 1, emitters: [Emitter(name: \"a\", spawn: [Rate(1), Set(\"size\", \"");
    for (int n = 0; n < 62; ++n) length += sprintf(text + length, "1 + sin(");
    length += sprintf(text + length, "age");
    for (int n = 0; n < 62; ++n) text[length++] = ')';
    length += sprintf(text + length, "\")])])");
    FwEffectData *data = NULL;
    OK(fw_effect_data_create(text, length, &data));
    OK(fw_effect_data_destroy(data));
}

static void add_effects(void) {
    const FwInstanceDesc instance = fw_default_instance_desc();
    for (int n = 0; n < effect_count; ++n) {
        FwEffectId effect;
        OK(fw_effect_add_data(world, effects[n], &effect));
        OK(fw_instance_spawn(world, effect, &instance, NULL));
    }
}

static void run_frames(void) {
    for (int n = 0; n < 3; ++n) {
        OK(fw_world_run_frame(world, 0.05, NULL));
        OK(fw_world_write_packet(world, packet));
    }
    FwViewDesc camera = fw_default_view_desc();
    camera.position.z = 20;
    FwParticleGeometry *geometry = NULL;
    OK(fw_particle_geometry_create(&geometry));
    OK(fw_packet_expand_particles_for_camera(packet, &camera, NULL, 0, geometry));
    OK(fw_particle_geometry_destroy(geometry));
}

static void spawn_and_wait(void *levels) {
    if ((*(int *)levels)-- == 0) return;
    FwTaskDesc desc = fw_default_task_desc();
    desc.run = spawn_and_wait;
    desc.user = levels;
    FwTaskId task;
    OK(fw_scope_spawn(&desc, &task));
    OK(fw_scope_wait(&task, 1));
}

static void run_a_task(void) { OK(fw_scope_run(scheduler, spawn_and_wait, &(int){1})); }

static void run_nested_tasks(void) { OK(fw_scope_run(scheduler, spawn_and_wait, &(int){1 + NESTED})); }

int main(int argument_count, char **arguments) {
    paths = arguments + 1;
    effect_count = argument_count - 1;
    CHECK(effect_count <= MOST_EFFECTS);
    // With no workers, all that a call leads to is on the measured stack.
    FwSchedulerDesc threads = fw_default_scheduler_desc();
    threads.workers = 0;
    const FwWorldDesc settings = fw_default_world_desc();
    OK(fw_scheduler_create(&threads, &scheduler));
    OK(fw_world_create(scheduler, &settings, &world));
    OK(fw_packet_create(&packet));

    const size_t task = stack_of(run_a_task);
    printf("task %zu\n", task);
    printf("nested-wait %zu\n", (stack_of(run_nested_tasks) - task) / NESTED);
    printf("scene %zu\n", stack_of(change_the_scene));
    printf("compile %zu\n", stack_of(compile));
    printf("compile-deepest %zu\n", stack_of(compile_the_deepest));
    printf("add-effect %zu\n", stack_of(add_effects));
    printf("frame %zu\n", stack_of(run_frames));
}
