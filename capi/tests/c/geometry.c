// Sprites and ribbons, expanded into triangles.

#include "check.h"

static const char flare[] = "Effect(version: 1, emitters: [Emitter(name: \"a\", spawn: [Burst(2), Lifetime(9), "
                            "Size(2), Point(\"(0, 0, -id)\")],"
                            "renderers: [Light, Sprite(texture: Texture(name: \"atlas\", region: (0.5, 0, 0.5, 0.25)), "
                            "custom: \"(id, 7, 0, 0)\"),"
                            "Ribbon(blend: Opaque, tile: 1), Sprite(distortion: 0.1)])])";

static FwGeometryArrays arrays_of(FwParticleGeometry *geometry) {
    FwGeometryArrays arrays = fw_default_geometry_arrays();
    OK(fw_particle_geometry_arrays(geometry, &arrays));
    return arrays;
}

static void particles_become_triangles_and_misuse_changes_nothing(FwScheduler *scheduler, FwWorld *world) {
    FwTextureDesc texels = fw_default_texture_desc();
    texels.width = texels.height = 1;
    texels.rgba = (const uint8_t[]){1, 2, 3, 4};
    FwTextureId atlas;
    OK(fw_texture_add(world, &texels, &atlas));
    OK(fw_texture_set_name(world, atlas, "atlas"));
    FwEffectId effect;
    OK(fw_effect_add(world, flare, strlen(flare), &effect));
    FwInstanceDesc place = fw_default_instance_desc();
    place.transform = fw_translation(1e9, 0, 0);
    FwInstanceId instance;
    OK(fw_instance_spawn(world, effect, &place, &instance));
    OK(fw_instance_set_tint(world, instance, (FwVec4){1, 2, 3, 0.5F}));
    FwViewDesc camera = fw_default_view_desc();
    camera.position = (FwPosition){1e9, 0, 10};
    FwViewId view, gone;
    OK(fw_view_add(world, &camera, &view));
    OK(fw_view_add(world, &camera, &gone));
    OK(fw_view_remove(world, gone));
    OK(fw_world_run_frame(world, 0.25, NULL));
    FwPacket *packet = NULL;
    OK(fw_packet_create(&packet));
    OK(fw_world_write_packet(world, packet));

    FwParticleGeometry *geometry = NULL;
    OK(fw_particle_geometry_create(&geometry));
    CHECK(arrays_of(geometry).index_count == 0);
    const FwParticleExtra extras[] = {FW_PARTICLE_EXTRA_CUSTOM, FW_PARTICLE_EXTRA_CELL, FW_PARTICLE_EXTRA_CUSTOM};
    for (int warming = 0; warming < 2; warming++) OK(fw_packet_expand_particles(packet, view, extras, 2, geometry));
    const long before = allocations();
    OK(fw_packet_expand_particles(packet, view, extras, 2, geometry));
    CHECK(allocations() == before);

    const FwParticleExtra unknown = FW_PARTICLE_EXTRA_MAX_ENUM;
    FAILS(fw_packet_expand_particles(packet, view, extras, 3, geometry), INVALID, "only once");
    FAILS(fw_packet_expand_particles(packet, view, &unknown, 1, geometry), INVALID, "FwParticleExtra");
    FAILS(fw_packet_expand_particles(packet, view, extras, SIZE_MAX, geometry), INVALID, "too long");
    FAILS(fw_packet_expand_particles(packet, view, NULL, 1, geometry), NULL, "extras");
    FAILS(fw_packet_expand_particles(packet, view, NULL, 0, NULL), NULL, "geometry");
    FAILS(fw_packet_expand_particles(NULL, view, NULL, 0, geometry), NULL, "packet");
    FAILS(fw_packet_expand_particles(packet, gone, NULL, 0, geometry), STALE, "view");
    FAILS(fw_particle_geometry_arrays(geometry, &(FwGeometryArrays){0}), INVALID, "fw_default_");
    size_t total = 0;
    FAILS(fw_particle_geometry_draws(geometry, NULL, 1, &total), NULL, "FwGeometryDraw");

    // The geometry owns all that it points at.
    OK(fw_packet_destroy(packet));
    FwGeometryDraw draws[3] = {fw_default_geometry_draw()};
    OK(fw_particle_geometry_draws(geometry, draws, 3, &total));
    CHECK(total == 3 && draws[0].blend == FW_BLEND_OPAQUE && draws[0].renderer == 2 && draws[0].indices.count == 6);
    CHECK(draws[0].texture.generation == 0 && draws[1].texture.generation == atlas.generation);
    CHECK(draws[1].vertices.first == 4 && draws[1].vertices.count == 8 && !draws[1].distorts && draws[2].distorts);
    const FwGeometryArrays arrays = arrays_of(geometry);
    CHECK(arrays.vertex_count == 20 && arrays.extra_count == 40 && arrays.index_count == 30);
    // The bottom right corner of the farther sprite.
    const size_t index = arrays.indices[draws[1].indices.first + 2];
    const FwParticleVertex corner = arrays.vertices[index];
    CHECK(corner.position.x == 1 && corner.position.y == -1 && corner.position.z == -11);
    CHECK(corner.uv.x == 1 && corner.uv.y == 0.25F && corner.color.z == 3 && corner.color.w == 0.5F);
    CHECK(arrays.extras[2 * index].x == 1 && arrays.extras[2 * index].y == 7 &&
          arrays.extras[2 * index + 1].w == 0.25F);
    OK(fw_particle_geometry_destroy(geometry));
}

static void camera_that_turns_away_and_back_allocates_nothing(FwScheduler *scheduler, FwWorld *world) {
    const char cloud[] = "Effect(version: 1, emitters: [Emitter(name: \"a\", spawn: [Burst(900), Lifetime(9)],"
                         "renderers: [Sprite])])";
    FwEffectId effect;
    const FwInstanceDesc at_origin = fw_default_instance_desc();
    FwPacket *packet = NULL;
    FwParticleGeometry *geometry = NULL;
    OK(fw_effect_add(world, cloud, strlen(cloud), &effect));
    OK(fw_instance_spawn(world, effect, &at_origin, NULL));
    OK(fw_world_run_frame(world, 0.25, NULL));
    OK(fw_packet_create(&packet));
    OK(fw_world_write_packet(world, packet));
    OK(fw_particle_geometry_create(&geometry));

    FwViewDesc camera = fw_default_view_desc();
    long before = 0;
    for (int frame = 0; frame <= 120; ++frame) {
        const bool sees = frame % 120 < 2;
        if (frame == 2) before = allocations();
        camera.position.z = sees ? 10 : -10;
        OK(fw_packet_expand_particles_for_camera(packet, &camera, NULL, 0, geometry));
        CHECK(arrays_of(geometry).vertex_count == (sees ? 3600 : 0));
    }
    CHECK(allocations() == before);
    OK(fw_particle_geometry_destroy(geometry));
    OK(fw_packet_destroy(packet));
}

void test_geometry(void) {
    RUN(particles_become_triangles_and_misuse_changes_nothing);
    RUN(camera_that_turns_away_and_back_allocates_nothing);
}
