#include "check.h"

static const char careless[] = "Effect(version: 1, emitters: [Emitter(name: \"e\", spawn: [Burst(5000)],\n"
                               "renderers: [Mesh(mesh: \"cueb\"), Component(\"a\\0b\")])])";

// What the callbacks have been told, as text.
typedef struct Told {
    char text[1024];
} Told;

static void tell_diagnostic(const FwDiagnostic *it, void *user) {
    Told *told = user;
    CHECK(it->size == sizeof *it);
    // Each error in this file is a misspelling.
    CHECK(it->error_kind ==
          (it->kind == FW_DIAGNOSTIC_KIND_ERROR ? FW_LOAD_ERROR_KIND_UNKNOWN_NAME : FW_LOAD_ERROR_KIND_NONE));
    const size_t used = strlen(told->text);
    snprintf(told->text + used, sizeof told->text - used, "[%d %u:%u %s / %s]", (int)it->kind, it->line, it->column,
             it->message, it->hint);
}

static void check_gives_every_error_or_else_the_warnings(FwScheduler *scheduler, FwWorld *world) {
    const char broken[] = "Effect(version: 1, emitters: [Emitter(name: \"e\",\nspawn: [Rat(1)],\nupdate: [Gravty])])";
    Told told = {0};
    FAILS(fw_effect_check(broken, strlen(broken), tell_diagnostic, &told), FILE, "2:9");
    CHECK(!strcmp(told.text, "[0 2:9 unknown module `Rat` / did you mean `Rate`?]"
                             "[0 3:10 unknown module `Gravty` / did you mean `Gravity`?]"));
    told.text[0] = 0;
    OK(fw_effect_check(careless, strlen(careless), tell_diagnostic, &told));
    CHECK(strstr(told.text, "[2 1:31 the emitter `e` will drop births") == told.text);
    FAILS(fw_effect_check(careless, strlen(careless), NULL, NULL), NULL, "visit");
    FAILS(fw_effect_check(NULL, 1, tell_diagnostic, &told), NULL, "contents");
}

static void data_has_its_assets_and_says_why_an_emitter_stays_on_the_cpu(FwScheduler *scheduler, FwWorld *world) {
    FwEffectData *data, *moved;
    OK(fw_effect_data_create(careless, strlen(careless), &data));
    OK(fw_effect_data_with_target(data, FW_TARGET_GPU, &moved));
    Told told = {0};
    OK(fw_effect_data_warnings(moved, tell_diagnostic, &told));
    CHECK(strstr(told.text, "[4 2:33 the emitter `e` runs on the CPU") && strstr(told.text, "`Component`"));
    FwAssetUse assets[2] = {fw_default_asset_use()};
    size_t total = 0;
    OK(fw_effect_data_assets(data, assets, 2, &total));
    CHECK(total == 2 && assets[1].kind == FW_ASSET_KIND_COMPONENT && assets[1].name.length == 3);
    CHECK(assets[0].kind == FW_ASSET_KIND_MESH && is_text(assets[0].name, "cueb") && assets[0].column == 24);
    FAILS(fw_effect_data_assets(data, NULL, 1, &total), NULL, "FwAssetUse");
    FAILS(fw_effect_data_warnings(data, NULL, NULL), NULL, "visit");
    OK(fw_effect_data_destroy(data));
    OK(fw_effect_data_destroy(moved));
}

static void asset_is_warned_of_until_it_is_named(FwScheduler *scheduler, FwWorld *world) {
    FwEffectId effect;
    OK(fw_effect_add(world, careless, strlen(careless), &effect));
    FwMeshId cube;
    OK(fw_mesh_add_cube(world, &cube));
    Told before = {0}, after = {0};
    OK(fw_mesh_set_name(world, cube, "cube"));
    OK(fw_effect_warnings(world, effect, tell_diagnostic, &before));
    OK(fw_mesh_set_name(world, cube, "cueb"));
    OK(fw_effect_warnings(world, effect, tell_diagnostic, &after));
    CHECK(strstr(before.text, "[1 2:24 unknown mesh `cueb` / did you mean `cube`?]"));
    CHECK(!strstr(after.text, "unknown") && strstr(after.text, "will drop"));

    FAILS(fw_effect_warnings(world, effect, NULL, NULL), NULL, "visit");
    OK(fw_effect_remove(world, effect));
    FAILS(fw_effect_warnings(world, effect, tell_diagnostic, &after), STALE, "effect");
}

static void emitter_has_figures_and_a_time_on_request(FwScheduler *scheduler, FwWorld *world) {
    FwEffectId effect;
    OK(fw_effect_add(world, careless, strlen(careless), &effect));
    const FwInstanceDesc desc = fw_default_instance_desc();
    OK(fw_instance_spawn(world, effect, &desc, NULL));
    FwEmitterStats stats = fw_default_emitter_stats();
    size_t total = 0;
    for (int timed = 0; timed < 2; ++timed) {
        OK(fw_effects_set_emitter_timing(world, timed));
        OK(fw_world_run_frame(world, 0.25, NULL));
        OK(fw_effect_emitter_stats(world, effect, &stats, 1, &total));
        CHECK(total == 1 && is_text(stats.name, "e") && stats.target == FW_TARGET_CPU);
        CHECK(stats.particles == 1000 && stats.dropped == 4000 && (stats.cpu_seconds > 0) == timed);
    }
    Told told = {0};
    OK(fw_effect_warnings(world, effect, tell_diagnostic, &told));
    CHECK(strstr(told.text, "[3 1:31 the emitter `e` has dropped 4000 births"));
    FAILS(fw_effect_emitter_stats(world, (FwEffectId){0}, &stats, 1, &total), STALE, "effect");
    stats.size = 0;
    FAILS(fw_effect_emitter_stats(world, effect, &stats, 1, &total), INVALID, "size");
}

void test_diagnostics(void) {
    RUN(check_gives_every_error_or_else_the_warnings);
    RUN(data_has_its_assets_and_says_why_an_emitter_stays_on_the_cpu);
    RUN(asset_is_warned_of_until_it_is_named);
    RUN(emitter_has_figures_and_a_time_on_request);
}
