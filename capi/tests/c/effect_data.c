// Effects as objects of their own.

#include "check.h"

#include <math.h>
#include <pthread.h>

static const char stream[] = "Effect(version: 1, parameters: {\"rate\": 40, \"on\": true}, emitters: ["
                             "Emitter(name: \"drops\", spawn: [Rate(\"user.rate\"), Lifetime(9)])])";

static void *compile(void *data) {
    OK(fw_effect_data_create(stream, strlen(stream), data));
    return NULL;
}

// The frame cannot end before the other thread has compiled.
static void wait_for_the_loader(FwWorld *world, float dt, void *data) {
    pthread_t loader;
    CHECK(pthread_create(&loader, NULL, compile, data) == 0 && pthread_join(loader, NULL) == 0);
}

static size_t particles_after_a_frame(FwWorld *world) {
    OK(fw_world_run_frame(world, 0.25, NULL));
    FwWorldInfo info = fw_default_world_info();
    OK(fw_world_info(world, &info));
    return info.particles;
}

static void effect_compiles_during_a_frame_and_serves_two_worlds(FwScheduler *scheduler, FwWorld *world) {
    FwEffectData *data = NULL;
    FwTimerDesc timer = fw_default_timer_desc();
    timer.fire = wait_for_the_loader;
    timer.user = &data;
    OK(fw_timer_add(world, &timer, NULL));
    CHECK(particles_after_a_frame(world) == 0 && data != NULL);

    const FwWorldDesc settings = fw_default_world_desc();
    const FwInstanceDesc instance = fw_default_instance_desc();
    FwWorld *worlds[2] = {world, NULL};
    FwEffectId effects[2];
    OK(fw_world_create(scheduler, &settings, &worlds[1]));
    for (int n = 0; n < 2; ++n) OK(fw_effect_add_data(worlds[n], data, &effects[n]));
    FAILS(fw_effect_set_data(world, (FwEffectId){0}, data), STALE, "effect");
    OK(fw_effect_data_destroy(data));
    for (int n = 0; n < 2; ++n) {
        OK(fw_instance_spawn(worlds[n], effects[n], &instance, NULL));
        CHECK(particles_after_a_frame(worlds[n]) == 10);
    }

    FILE *file = fopen("slower.ron", "w");
    CHECK(file && fputs("Effect(version: 1, emitters: [Emitter(name: \"drops\", spawn: [Rate(4)])])", file) >= 0);
    CHECK(fclose(file) == 0);
    OK(fw_effect_data_load("slower.ron", &data));
    OK(fw_effect_set_data(world, effects[0], data));
    CHECK(particles_after_a_frame(worlds[0]) == 11 && particles_after_a_frame(worlds[1]) == 20);
    OK(fw_effect_data_destroy(data));
    OK(fw_world_destroy(worlds[1]));

    data = NULL;
    FAILS(fw_effect_data_create("Effect(verison: 1)", 18, &data), FILE, "1:8");
    FAILS(fw_effect_data_load("missing.ron", &data), FILE, "missing.ron");
    CHECK(data == NULL);
}

static void effect_lists_its_parameters_and_emitters_and_moves_them(FwScheduler *scheduler, FwWorld *world) {
    FwEffectData *data = NULL, *moved = NULL;
    compile(&data);
    FwEffectParameter parameters[2] = {fw_default_effect_parameter()};
    size_t total = 0;
    OK(fw_effect_data_parameters(data, NULL, 0, &total));
    CHECK(total == 2);
    OK(fw_effect_data_parameters(data, parameters, 2, &total));
    CHECK(is_text(parameters[0].name, "rate") && parameters[0].default_value.floats.x == 40);
    CHECK(parameters[1].default_value.value_type == FW_TYPE_BOOL && parameters[1].default_value.integer == 1);

    FAILS(fw_effect_data_with_target(data, 2, &moved), INVALID, "FwTarget");
    OK(fw_effect_data_with_target(data, FW_TARGET_GPU, &moved));
    FwEffectEmitter emitter = fw_default_effect_emitter();
    OK(fw_effect_data_emitters(data, &emitter, 1, &total));
    CHECK(total == 1 && is_text(emitter.name, "drops") && emitter.target == FW_TARGET_CPU);
    OK(fw_effect_data_emitters(moved, &emitter, 1, &total));
    CHECK(emitter.target == FW_TARGET_GPU);
    OK(fw_effect_data_destroy(data));
    OK(fw_effect_data_destroy(moved));

    const char *warm = "Effect(version: 1, warm_up: 1.5, emitters: [Emitter(name: \"e\", spawn: [Rate(1)])])";
    float seconds = 0;
    OK(fw_effect_data_create(warm, strlen(warm), &data));
    OK(fw_effect_data_warm_up(data, &seconds));
    CHECK(seconds == 1.5f);
    OK(fw_effect_data_destroy(data));
}

#define CHILDREN(...) (FwNode[]){__VA_ARGS__}, sizeof((FwNode[]){__VA_ARGS__}) / sizeof(FwNode)

static FwNode number(const char *key, double value) { return (FwNode){key, FW_NODE_KIND_NUMBER, value}; }

static void tree_becomes_an_effect_and_its_strings_stay_strings(FwScheduler *scheduler, FwWorld *world) {
    const char *const name = "a\"), Emitter(\\";
    const FwNode rate = {NULL, FW_NODE_KIND_GROUP, 0, "Rate", CHILDREN(number(NULL, 40))};
    const FwNode emitter = {NULL, FW_NODE_KIND_GROUP, 0, "Emitter",
                            CHILDREN({"name", FW_NODE_KIND_STRING, 0, name}, {"target", FW_NODE_KIND_GROUP, 0, "Gpu"},
                                     {"spawn", FW_NODE_KIND_LIST, 0, NULL, CHILDREN(rate)})};
    const FwNode wind = {"wind", FW_NODE_KIND_GROUP, 0, NULL, CHILDREN(number(NULL, -1e-7F), number(NULL, 0.1F))};
    FwNode root = {NULL, FW_NODE_KIND_GROUP, 0, "Effect",
                   CHILDREN(number("version", 1), {"parameters", FW_NODE_KIND_MAP, 0, NULL, CHILDREN(wind)},
                            {"emitters", FW_NODE_KIND_LIST, 0, NULL, CHILDREN(emitter)})};
    char text[400];
    size_t length = 0, total = 0;
    OK(fw_effect_write(&root, text, sizeof text, &length));
    FwEffectData *data = NULL;
    OK(fw_effect_data_create(text, length, &data));
    FwEffectEmitter listed = fw_default_effect_emitter();
    FwEffectParameter parameter = fw_default_effect_parameter();
    OK(fw_effect_data_parameters(data, &parameter, 1, &total));
    OK(fw_effect_data_emitters(data, &listed, 1, &total));
    CHECK(total == 1 && is_text(listed.name, name) && listed.target == FW_TARGET_GPU);
    CHECK(parameter.default_value.floats.x == -1e-7F && parameter.default_value.floats.y == 0.1F);
    OK(fw_effect_data_destroy(data));

    FAILS(fw_effect_write(&(FwNode){NULL, FW_NODE_KIND_GROUP, 0, "Rate(1), Burst"}, NULL, 0, NULL), INVALID, "a name");
    FAILS(fw_effect_write(&(FwNode){NULL, FW_NODE_KIND_MAP, 0, NULL, &rate, 1}, NULL, 0, NULL), NULL, "key");
    FAILS(fw_effect_write(&(FwNode){NULL, FW_NODE_KIND_NUMBER, NAN}, NULL, 0, NULL), INVALID, "finite");
    root.children = &root;
    root.child_count = 1;
    FAILS(fw_effect_write(&root, NULL, 0, NULL), INVALID, "64 levels");
}

void test_effect_data(void) {
    RUN(tree_becomes_an_effect_and_its_strings_stay_strings);
    RUN(effect_compiles_during_a_frame_and_serves_two_worlds);
    RUN(effect_lists_its_parameters_and_emitters_and_moves_them);
}
