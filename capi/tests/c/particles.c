// Particles read back: from an instance, from a packet, and as the host's own objects.

#include "check.h"

static const char embers[] =
    "Effect(version: 1, system: System(attributes: {\"wind\": 3}), emitters: ["
    "Emitter(name: \"a\", capacity: 3, attributes: {\"heat\": 0}, spawn: [Burst(5), Lifetime(1), Size(2),"
    "Color((0.5, 0.25, 4, 1)), Set(\"heat\", \"age + 7\")],"
    "renderers: [Component(name: \"hiss\", limit: 2, attributes: [\"heat\"])])])";

static FwInstanceId start(FwWorld *world, FwEffectId effect, double x) {
    FwInstanceDesc desc = fw_default_instance_desc();
    desc.transform = fw_translation(x, 0, 0);
    FwInstanceId instance;
    OK(fw_instance_spawn(world, effect, &desc, &instance));
    return instance;
}

static FwEffectId add(FwWorld *world, const char *text) {
    FwEffectId effect;
    OK(fw_effect_add(world, text, strlen(text), &effect));
    return effect;
}

static FwInstanceInfo info_of(FwWorld *world, FwInstanceId instance) {
    FwInstanceInfo info = fw_default_instance_info();
    OK(fw_instance_info(world, instance, &info));
    return info;
}

static void instance_shows_its_particles_and_its_system(FwScheduler *scheduler, FwWorld *world) {
    const FwInstanceId instance = start(world, add(world, embers), 1e7);
    OK(fw_world_run_frame(world, 0.25, NULL));
    FwValue values[2];
    size_t total = 0;
    OK(fw_instance_particles(world, instance, "a", NULL, values, 2, &total));
    CHECK(total == 3 && values[1].value_type == FW_TYPE_POSITION && values[1].position.x == 1e7);
    OK(fw_instance_particles(world, instance, "a", "color", values, 2, &total));
    CHECK(values[1].value_type == FW_TYPE_VEC4 && values[1].floats.z == 4);
    FAILS(fw_instance_particles(world, instance, "a", "colour", values, 2, &total), INVALID, "colour");
    FAILS(fw_instance_particles(world, (FwInstanceId){0}, "a", NULL, values, 2, &total), STALE, "instance");
    uint64_t dropped = 0;
    OK(fw_instance_dropped(world, instance, "a", &dropped));
    OK(fw_instance_system_value(world, instance, "wind", values));
    CHECK(dropped == 2 && values[0].floats.x == 3);
    char text[400];
    OK(fw_instance_dump(world, instance, 0, text, sizeof text, NULL));
    CHECK(strstr(text, "3 alive, 2 dropped"));
    FwInstanceId listed;
    OK(fw_effects_instances(world, &listed, 1, &total));
    CHECK(total == 1 && listed.generation == instance.generation);

    FwGpuEmitterReport report = fw_default_gpu_emitter_report();
    report.instance = instance;
    report.particles = 40;
    OK(fw_effects_set_gpu_reports(world, &report, 1));
    CHECK(info_of(world, instance).particles == 43);
}

static void packet_has_particles_by_group_and_span(FwScheduler *scheduler, FwWorld *world) {
    const FwEffectId effect = add(world, embers);
    start(world, effect, 0);
    const FwInstanceId second = start(world, effect, 50);
    OK(fw_instance_set_tint(world, second, (FwVec4){1, 2, 3, 1}));
    OK(fw_instance_set_layers(world, second, 6));
    OK(fw_instance_set_occlusion_bounds(world, second, &(FwBounds){{1, 0, 0}, {9, 9, 9}}));
    OK(fw_world_run_frame(world, 0.25, NULL));
    FwViewDesc camera = fw_default_view_desc();
    camera.position.z = 20;
    FwViewId view;
    OK(fw_view_add(world, &camera, &view));
    const FwPrimitiveDesc edge = fw_default_primitive_desc();
    OK(fw_effects_draw_bounds(world, view, &edge));
    FwPacket *packet = NULL;
    OK(fw_packet_create(&packet));
    OK(fw_world_write_packet(world, packet));
    FwDelta edges = fw_default_delta();
    OK(fw_packet_delta(packet, FW_STREAM_DYNAMIC_STATES, &edges));
    CHECK(edges.length == 12);

    FwParticleGroup group = fw_default_particle_group();
    FwParticleSpan spans[2] = {fw_default_particle_span()};
    FwParticlePart part = fw_default_particle_part();
    size_t total = 0;
    OK(fw_packet_particle_groups(packet, &group, 1, &total));
    CHECK(total == 1 && group.record_count == 6 && group.effect.generation == effect.generation);
    OK(fw_packet_particle_spans(packet, 0, spans, 2, &total));
    CHECK(total == 2 && spans[1].instance.index == second.index && spans[1].particles.count == 3);
    const FwParticleRecord particle = group.records[spans[1].particles.first];
    CHECK(spans[1].transform.translation.x + particle.position.x == 50 && spans[1].occlusion_bounds.center.x == 51);
    CHECK(spans[1].tint.z == 3 && spans[1].layers == 6);
    CHECK(particle.width == 2 && fw_particle_color(particle).y == 0.25F);
    OK(fw_packet_particle_parts(packet, 0, 1, &part, 1, &total));
    CHECK(total == 1 && part.particles.first == 3 && part.bounds.center.x == spans[1].bounds.center.x);
    const uint32_t *words = NULL;
    float heat = 0;
    OK(fw_packet_particle_attribute(packet, 0, fw_text("heat"), 0, &words));
    memcpy(&heat, &words[5], sizeof heat);
    CHECK(heat == 7);
    FAILS(fw_packet_particle_attribute(packet, 0, fw_text("heat"), 1, &words), INVALID, "part 1 of `heat`");
    FAILS(fw_packet_particle_attribute(packet, 0, fw_text("\xFF"), 0, &words), INVALID, "UTF-8");
    FAILS(fw_packet_particle_spans(packet, 1, spans, 2, &total), INVALID, "group 1");
    FAILS(fw_packet_particle_parts(packet, 0, 2, &part, 1, &total), INVALID, "span 2");
    OK(fw_packet_destroy(packet));
}

static void packet_says_how_each_renderer_draws(FwScheduler *scheduler, FwWorld *world) {
    FwMeshId rock;
    FwTextureId puff;
    FwTextureDesc picture = fw_default_texture_desc();
    picture.width = picture.height = 1;
    picture.rgba = (const uint8_t[4]){0};
    OK(fw_texture_add(world, &picture, &puff));
    OK(fw_texture_set_name(world, puff, "puff"));
    OK(fw_mesh_add_cube(world, &rock));
    OK(fw_mesh_set_name(world, rock, "rock"));
    const char *text =
        "Effect(version: 1, emitters: [Emitter(name: \"a\", spawn: [Burst(1), Lifetime(9)], renderers: ["
        "Sprite(texture: \"puff\", mask: \"unknown\", blend: Multiply, sort: Key(\"age\"), flipbook: (4, 2),"
        "erosion: \"age * 2\", emission: (1, 2, 3)),"
        "Mesh(mesh: \"rock\", facing: Axis((0, 0, 2)), order: 1), Ribbon(tile: 3, closed: true, order: 2),"
        "Light(radius: 7, order: 3), Component(name: \"hiss\", limit: 2, order: 4)])])";
    start(world, add(world, text), 0);
    OK(fw_world_run_frame(world, 0.25, NULL));
    FwPacket *packet = NULL;
    OK(fw_packet_create(&packet));
    OK(fw_world_write_packet(world, packet));

    FwParticleRenderer all[5] = {fw_default_particle_renderer()};
    size_t total = 0;
    OK(fw_packet_particle_renderers(packet, 0, all, 5, &total));
    for (int n = 0; n < 5; ++n) CHECK(total == 5 && all[n].kind == (FwRendererKind)n && all[n].order == n);
    CHECK(all[0].texture.generation == puff.generation && is_text(all[0].mask_name, "unknown"));
    CHECK(all[0].mask.generation == 0 && all[0].blend == FW_BLEND_MULTIPLY && all[0].flipbook[0] == 4);
    CHECK(all[0].sort == FW_SORT_KEY && is_text(all[0].sort_key, "age"));
    CHECK(all[1].mesh.generation == rock.generation && all[1].material_name.chars == NULL);
    CHECK(all[1].facing == FW_FACING_AXIS && all[1].direction.z == 1 && all[2].tile == 3 && all[2].closed);
    CHECK(all[3].radius == 7 && is_text(all[4].component, "hiss") && all[4].limit == 2);

    FwInputValue input = fw_default_input_value();
    OK(fw_packet_particle_input(packet, 0, 0, FW_DRAW_INPUT_SCALE, &input));
    CHECK(!input.is_given && input.constant.y == 1);
    OK(fw_packet_particle_input(packet, 0, 0, FW_DRAW_INPUT_EMISSION, &input));
    CHECK(input.is_given && input.parts == 0 && input.constant.z == 3);
    OK(fw_packet_particle_input(packet, 0, 0, FW_DRAW_INPUT_EROSION, &input));
    const uint32_t *words = NULL;
    OK(fw_packet_particle_attribute(packet, 0, input.attribute, 0, &words));
    float erosion = 0;
    memcpy(&erosion, words, sizeof erosion);
    CHECK(input.parts == 1 && erosion == 0.5F);
    FAILS(fw_packet_particle_input(packet, 0, 5, FW_DRAW_INPUT_SCALE, &input), INVALID, "renderer 5");
    FAILS(fw_packet_particle_input(packet, 0, 0, 99, &input), INVALID, "FwDrawInput");
    OK(fw_packet_destroy(packet));
}

typedef struct Sounds {
    FwComponents *pool;
    int made, started, updated, released, destroyed;
} Sounds;

static void *make_sound(FwText name, void *sounds) {
    CHECK(is_text(name, "hiss"));
    FAILS(fw_components_trim(((Sounds *)sounds)->pool), BUSY, "components");
    ++((Sounds *)sounds)->made;
    return malloc(1);
}

static void update_sound(void *sound, const FwComponent *component, void *sounds) {
    FwComponentInfo info = fw_default_component_info();
    uint32_t heat = 0;
    OK(fw_component_info(component, &info));
    OK(fw_component_attribute(component, fw_text("heat"), 0, &heat));
    CHECK(info.position.x == 50 && info.width == 2 && info.layers == UINT32_MAX && heat == 0x40E00000);
    FAILS(fw_component_attribute(component, fw_text("cold"), 0, &heat), INVALID, "cold");
    ((Sounds *)sounds)->started += info.is_new;
    ++((Sounds *)sounds)->updated;
}

static void release_sound(void *sound, void *sounds) { ++((Sounds *)sounds)->released; }

static void destroy_sound(void *sound, void *sounds) {
    ++((Sounds *)sounds)->destroyed;
    free(sound);
}

static void sync_frames(FwWorld *world, FwPacket *packet, Sounds *sounds, int frames) {
    while (frames--) {
        OK(fw_world_run_frame(world, 0.25, NULL));
        OK(fw_world_write_packet(world, packet));
        OK(fw_components_sync(sounds->pool, packet));
    }
}

static void components_are_pooled_and_each_is_destroyed_once(FwScheduler *scheduler, FwWorld *world) {
    Sounds sounds = {0};
    FwComponentsDesc desc = {sizeof desc, make_sound, NULL, release_sound, destroy_sound, &sounds};
    FAILS(fw_components_create(&desc, &sounds.pool), NULL, "update");
    desc.update = update_sound;
    OK(fw_components_create(&desc, &sounds.pool));
    FwPacket *packet = NULL;
    OK(fw_packet_create(&packet));
    const FwInstanceId instance = start(world, add(world, embers), 50);
    sync_frames(world, packet, &sounds, 2);
    CHECK(sounds.made == 2 && sounds.started == 2 && sounds.updated == 4 && sounds.released == 0);
    sync_frames(world, packet, &sounds, 4);
    CHECK(sounds.released == 2 && sounds.destroyed == 0);
    OK(fw_components_trim(sounds.pool));
    CHECK(sounds.destroyed == 2);
    OK(fw_instance_command(world, instance, FW_INSTANCE_COMMAND_RESTART));
    sync_frames(world, packet, &sounds, 1);
    OK(fw_components_destroy(sounds.pool));
    CHECK(sounds.made == 4 && sounds.destroyed == 4);
    OK(fw_packet_destroy(packet));
}

static void manual_instance_ages_only_when_it_is_advanced(FwScheduler *scheduler, FwWorld *world) {
    const FwEffectId effect = add(world, embers);
    const FwInstanceId manual = start(world, effect, 0), solo = start(world, effect, 0),
                       early = start(world, effect, 0);
    start(world, effect, 0);
    FAILS(fw_instance_advance(world, manual, 0.5F), INVALID, "ticks with the frame");
    FAILS(fw_instance_set_ticking(world, manual, 3), INVALID, "FwTicking");
    OK(fw_instance_set_ticking(world, manual, FW_TICKING_MANUAL));
    OK(fw_instance_set_ticking(world, solo, FW_TICKING_SOLO));
    OK(fw_instance_set_group(world, early, FW_TICK_GROUP_PRE_PHYSICS));
    OK(fw_instance_advance(world, manual, 0.125F));
    OK(fw_world_run_frame(world, 0.25, NULL));
    CHECK(info_of(world, manual).age == 0.125F && info_of(world, solo).age == 0.25F);
    CHECK(info_of(world, early).group == FW_TICK_GROUP_PRE_PHYSICS && info_of(world, early).effect.generation != 0);
    FwWorldInfo totals = fw_default_world_info();
    OK(fw_world_info(world, &totals));
    CHECK(totals.batches == 4);
}

static void budget_keeps_the_nearest_or_the_newest(FwScheduler *scheduler, FwWorld *world) {
    const FwEffectId effect = add(world, embers);
    OK(fw_effects_set_viewers(world, &(FwPosition){0}, 1));
    FwBudget budget = fw_default_budget();
    budget.distance = -1;
    FAILS(fw_effect_set_budget(world, effect, &budget), INVALID, "distance");
    budget.distance = 100;
    budget.instances = 1;
    budget.cull = FW_CULL_KILL;
    for (int newest = 0; newest < 2; ++newest) {
        budget.keep_newest = newest;
        OK(fw_effect_set_budget(world, effect, &budget));
        const FwInstanceId ids[] = {start(world, effect, 5), start(world, effect, 50), start(world, effect, 500)};
        OK(fw_world_run_frame(world, 0.25, NULL));
        for (int n = 0; n < 3; ++n) CHECK(info_of(world, ids[n]).particles == (n == newest ? 3 : 0));
    }
}

static void rows_are_written_in_part_and_before_any_effect_reads_them(FwScheduler *scheduler, FwWorld *world) {
    const FwVec4 tints[] = {{1, 2, 3, 4}}, glows[] = {{5, 6, 7, 8}};
    const FwColumn columns[] = {{"tint", FW_TYPE_VEC4, tints}, {"glow", FW_TYPE_VEC4, glows}};
    FAILS(fw_effects_write_channel(world, "hits", columns, 2, 1), INVALID, "hits");
    OK(fw_effects_declare_channel(world, "hits", columns, 2));
    OK(fw_effects_write_channel(world, "hits", columns, 2, 1));
    FAILS(fw_effects_declare_channel(world, "hits", &(FwColumn){"tint", FW_TYPE_INT}, 1), INVALID, "hits.tint");
    const FwEffectId effect =
        add(world,
            "Effect(version: 1, channels: {\"hits\": {\"tint\": Vec4, \"glow\": Vec4}}, arrays: {\"marks\": {\"x\": "
            "Float}},"
            "emitters: [Emitter(name: \"a\", spawn: [FromChannel(\"hits\"), Color(\"element.glow - element.tint\")]),"
            "Emitter(name: \"b\", spawn: [ForEach(\"marks\"), Burst(1), Size(\"element.x\")])])");
    const FwInstanceId instance = start(world, effect, 0);
    OK(fw_instance_set_array(world, instance, "marks", "x", FW_TYPE_FLOAT, (const float[]){1, 2}, 2));
    OK(fw_instance_write_array(world, instance, "marks", "x", 1, FW_TYPE_FLOAT, (const float[]){10, 100}, 2));
    OK(fw_world_run_frame(world, 0.25, NULL));
    FwValue values[3];
    size_t total = 0;
    OK(fw_instance_particles(world, instance, "a", "color", values, 3, &total));
    CHECK(total == 1 && values[0].floats.y == 4);
    OK(fw_instance_particles(world, instance, "b", "size", values, 3, &total));
    CHECK(total == 3 && values[0].floats.x + values[1].floats.x + values[2].floats.x == 111);
}

void test_particles(void) {
    RUN(instance_shows_its_particles_and_its_system);
    RUN(packet_has_particles_by_group_and_span);
    RUN(packet_says_how_each_renderer_draws);
    RUN(components_are_pooled_and_each_is_destroyed_once);
    RUN(manual_instance_ages_only_when_it_is_advanced);
    RUN(budget_keeps_the_nearest_or_the_newest);
    RUN(rows_are_written_in_part_and_before_any_effect_reads_them);
}
