#include "check.h"

#include <math.h>

static size_t bytes_of_next_packet(FwWorld *world, FwPacket *packet) {
    size_t bytes = 0;
    OK(fw_world_write_packet(world, packet));
    OK(fw_packet_primitive_bytes(packet, &bytes));
    return bytes;
}

static void primitives_keep_what_they_are_given_and_send_only_changes(FwScheduler *scheduler, FwWorld *world) {
    FwPrimitiveDesc desc = fw_default_primitive_desc(), found = desc;
    desc.layers = 6;
    desc.lightmap_index = 9;
    desc.custom[7] = 1.5F;
    FwPrimitiveId ids[100];
    FwTransform places[100], place;
    for (int n = 0; n < 100; ++n) {
        places[n] = fw_translation(0, 0, 0);
        OK(fw_primitive_add(world, &desc, &places[n], &ids[n]));
    }
    OK(fw_primitive_get(world, ids[99], &found));
    CHECK(found.layers == 6 && found.lightmap_index == 9 && found.custom[7] == 1.5F && !found.hidden);
    FwPacket *packet = NULL;
    OK(fw_packet_create(&packet));
    const size_t everything = bytes_of_next_packet(world, packet);
    CHECK(bytes_of_next_packet(world, packet) == 0);

    // A quarter turn about Z takes X to Y.
    places[1] = fw_transform((FwPosition){1e7, 2, 3}, (FwVec4){0, 0, 0.7071068F, 0.7071068F}, (FwVec3){2, 1, 1});
    OK(fw_primitive_set_transforms(world, ids, places, 2));
    OK(fw_primitive_get_transform(world, ids[1], &place));
    CHECK(place.translation.x == 1e7 && place.translation.z == 3 && fabsf(place.axes[0].y - 2) < 1e-5F);
    const size_t two_moves = bytes_of_next_packet(world, packet);
    CHECK(two_moves >= 128 && two_moves <= 136);
    OK(fw_world_resend(world));
    CHECK(bytes_of_next_packet(world, packet) == everything);

    OK(fw_primitive_remove(world, ids[50]));
    FAILS(fw_primitive_set_transforms(world, ids, places, 100), STALE, "primitive");
    places[0].translation.y = NAN;
    FAILS(fw_primitive_teleport(world, ids[0], &places[0]), INVALID, "finite");
    OK(fw_packet_destroy(packet));
}

static void packets_merge_only_in_order(FwScheduler *scheduler, FwWorld *world) {
    FwPacket *packets[3];
    for (int n = 0; n < 3; ++n) {
        OK(fw_packet_create(&packets[n]));
        OK(fw_world_write_packet(world, packets[n]));
    }
    FAILS(fw_packet_merge(packets[0], packets[0]), BUSY, "packet");
    FAILS(fw_packet_merge(packets[0], packets[2]), SEQUENCE, "");
    OK(fw_packet_merge(packets[0], packets[1]));
    OK(fw_packet_merge(packets[0], packets[2]));
    for (int n = 0; n < 3; ++n) OK(fw_packet_destroy(packets[n]));
}

static void assets_are_checked_and_stay_while_they_are_used(FwScheduler *scheduler, FwWorld *world) {
    FwPrimitiveDesc primitive = fw_default_primitive_desc();
    const FwVec3 corners[] = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}};
    uint32_t indices[] = {0, 1, 3};
    FwMeshDesc mesh = fw_default_mesh_desc();
    mesh.vertex_count = mesh.index_count = 3;
    mesh.indices = indices;
    FAILS(fw_mesh_add(world, &mesh, NULL), NULL, "positions");
    mesh.positions = mesh.normals = corners;
    FAILS(fw_mesh_add(world, &mesh, NULL), INVALID, "3");
    indices[2] = 2;
    OK(fw_mesh_add(world, &mesh, &primitive.mesh));

    FwMaterialDesc material = fw_default_material_desc();
    FwTextureDesc texture = fw_default_texture_desc();
    texture.rgba = (const uint8_t[8]){0};
    texture.width = texture.height = UINT32_MAX;
    FAILS(fw_texture_add(world, &texture, NULL), INVALID, "too long");
    texture.width = 2;
    texture.height = 1;
    OK(fw_texture_add(world, &texture, &material.texture));
    OK(fw_material_add(world, &material, &primitive.material));
    FwPrimitiveId id;
    const FwTransform origin = fw_translation(0, 0, 0);
    OK(fw_primitive_add(world, &primitive, &origin, &id));

    OK(fw_mesh_set_name(world, primitive.mesh, "shard"));
    OK(fw_texture_set_name(world, material.texture, "shard"));
    OK(fw_material_set_name(world, primitive.material, "shard"));
    FAILS(fw_texture_remove(world, material.texture), INVALID, "use");
    FAILS(fw_mesh_remove(world, primitive.mesh), INVALID, "use");

    // Once their users have been changed, they can go.
    const FwMaterialDesc plain = fw_default_material_desc();
    OK(fw_material_set(world, primitive.material, &plain));
    OK(fw_texture_remove(world, material.texture));
    const FwPrimitiveDesc bare = fw_default_primitive_desc();
    OK(fw_primitive_set(world, id, &bare));
    OK(fw_material_remove(world, primitive.material));
    FAILS(fw_material_set_name(world, primitive.material, "gone"), STALE, "material");
    FAILS(fw_primitive_add(world, &primitive, &origin, NULL), STALE, "material");
}

static void views_and_lights_refuse_nonsense(FwScheduler *scheduler, FwWorld *world) {
    FwViewDesc camera = fw_default_view_desc();
    FwViewId view;
    OK(fw_view_add(world, &camera, &view));
    camera.projection = (const double[16]){0};
    FAILS(fw_view_set(world, view, &camera), INVALID, "projection");
    const FwPrimitiveDesc gizmo = fw_default_primitive_desc();
    const FwTransform origin = fw_translation(0, 0, 0);
    OK(fw_primitive_add_dynamic(world, view, &gizmo, &origin));
    OK(fw_view_remove(world, view));
    FAILS(fw_primitive_add_dynamic(world, view, &gizmo, &origin), STALE, "view");
    FwLightDesc lamp = fw_default_light_desc();
    FwLightId light;
    OK(fw_light_add(world, &lamp, &light));
    lamp.range = NAN;
    FAILS(fw_light_set(world, light, &lamp), INVALID, "range");
    OK(fw_light_remove(world, light));
}

static void instances_and_levels_of_detail_are_kept_and_checked(FwScheduler *scheduler, FwWorld *world) {
    FwMeshDesc triangle = fw_default_mesh_desc();
    triangle.vertex_count = triangle.index_count = 3;
    triangle.positions = (const FwVec3[]){{0, 0, 0}, {1, 0, 0}, {0, 1, 0}};
    triangle.indices = (const uint32_t[]){0, 1, 2};
    FwLod lods[] = {fw_default_lod(), fw_default_lod()};
    lods[0].mesh = lods[1].mesh = &triangle;
    lods[0].screen_size = lods[1].screen_size = 0.5F;
    FwPrimitiveDesc tree = fw_default_primitive_desc();
    FwMeshData *levels;
    FAILS(fw_mesh_data_create(&triangle, lods, 2, false, &levels), INVALID, "below the last");
    OK(fw_mesh_data_create(&triangle, lods, 1, false, &levels));
    OK(fw_mesh_add_data(world, levels, &tree.mesh));
    OK(fw_mesh_data_destroy(levels));

    FwPrimitiveId forest;
    const FwTransform origin = fw_translation(0, 0, 0);
    OK(fw_primitive_add(world, &tree, &origin, &forest));
    FwMeshInstance trees[] = {{{1, 2, 3}, {0, 0, 0, 2}, {1, 1, -4}, 7}, {{4, 5, 6}, {0, 0, 0, 0}, {1, 1, 1}, 8}};
    FAILS(fw_primitive_set_instances(world, forest, trees, 2), INVALID, "entry 1");
    trees[1].rotation.y = 1;
    OK(fw_primitive_set_instances(world, forest, trees, 2));
    OK(fw_primitive_update_instances(world, forest, 1, trees, 2));
    FAILS(fw_primitive_update_instances(world, forest, 4, trees, 2), INVALID, "first");
    FwMeshInstance found;
    OK(fw_primitive_get_instance(world, forest, 1, &found));
    CHECK(found.position.z == 3 && found.rotation.w == 1 && found.scale.z == -4 && found.custom == 7);
    size_t count = 0;
    OK(fw_primitive_instance_count(world, forest, &count));
    CHECK(count == 3);
    OK(fw_primitive_truncate_instances(world, forest, 1));
    FAILS(fw_primitive_get_instance(world, forest, 1, &found), INVALID, "no instance 1");
    OK(fw_primitive_remove_instances(world, forest));
    OK(fw_primitive_instance_count(world, forest, &count));
    CHECK(count == 0);
}

// More primitives than one chunk has.
enum { CROWD = 4500 };

typedef struct {
    FwWorld *world;
    FwPrimitiveId low, high;
} Pair;

static void lift_own_primitive(FwChunk *chunk, uint32_t first, uint32_t end, void *user) {
    const Pair *pair = user;
    const FwPosition up = {0, first == 0 ? 1 : 2, 0};
    CHECK(end > first && end <= CROWD + 1);
    if (first > 0 && end <= CROWD) return;
    FAILS(fw_chunk_set_positions(chunk, first == 0 ? &pair->high : &pair->low, &up, 1), INVALID, "within the chunk");
    OK(fw_chunk_set_positions(chunk, first == 0 ? &pair->low : &pair->high, &up, 1));
    FwTransform place;
    OK(fw_chunk_get_transform(chunk, first == 0 ? pair->low : pair->high, &place));
    CHECK(place.translation.y == up.y);
    FAILS(fw_chunk_set_transforms(chunk, first == 0 ? &pair->high : &pair->low, &place, 1), INVALID, "within");
    OK(fw_chunk_set_transforms(chunk, first == 0 ? &pair->low : &pair->high, &place, 1));
    FAILS(fw_primitive_set_position(pair->world, pair->low, up), BUSY, "world");
}

static void positions_are_set_in_bulk_and_in_chunks_and_are_interpolated(FwScheduler *scheduler, FwWorld *world) {
    const FwPrimitiveDesc plain = fw_default_primitive_desc();
    FwTransform found = fw_translation(0, 0, 0);
    Pair pair = {.world = world};
    OK(fw_world_reserve(world, 5000, 0));
    OK(fw_primitive_add(world, &plain, &found, &pair.low));
    for (uint32_t n = 0; n < CROWD; ++n) OK(fw_primitive_add(world, &plain, &found, &pair.high));
    OK(fw_primitive_for_each_chunk(world, lift_own_primitive, &pair));
    OK(fw_primitive_get_transform(world, pair.high, &found));
    CHECK(found.translation.y == 2);

    OK(fw_world_interpolate_moves(world, 1, 3));
    OK(fw_primitive_set_positions(world, &pair.low, &(FwPosition){8, 1, 0}, 1));
    OK(fw_world_interpolate_moves(world, 0, 0));
    OK(fw_world_set_display_time(world, 1.5));
    OK(fw_primitive_get_shown_transform(world, pair.low, &found));
    CHECK(found.translation.x == 2 && found.translation.y == 1);

    FwPrimitiveDesc state = fw_default_primitive_desc();
    FAILS(fw_primitive_set_custom(world, 8, &pair.high, &(float){2}, 1), INVALID, "below 8");
    OK(fw_primitive_set_custom(world, 7, &pair.high, &(float){2}, 1));
    OK(fw_primitive_get(world, pair.high, &state));
    CHECK(state.custom[7] == 2);
}

static void streamed_assets_are_checked_and_are_missing_after_a_resend_until_set(FwScheduler *scheduler,
                                                                                 FwWorld *world) {
    const uint8_t blocks[32] = {0};
    FwTextureLevel levels[] = {{blocks, 32}, {blocks, 16}};
    FwTextureDesc desc = fw_default_texture_desc();
    desc.width = desc.height = 8;
    desc.format = FW_TEXTURE_FORMAT_BC1;
    desc.levels = levels;
    desc.level_count = 2;
    FwTextureData *data = NULL;
    FAILS(fw_texture_data_create(&desc, true, &data), INVALID, "expected 8 bytes of texels in a mipmap");
    levels[1].byte_count = 8;
    OK(fw_texture_data_create(&desc, true, &data));
    FwMaterialDesc material = fw_default_material_desc();
    OK(fw_texture_add_data(world, data, &material.textures[6]));
    OK(fw_material_add(world, &material, NULL));
    FAILS(fw_texture_remove(world, material.textures[6]), INVALID, "in use");

    FwMeshDesc triangle = fw_default_mesh_desc();
    triangle.vertex_count = triangle.index_count = 3;
    triangle.positions = (const FwVec3[]){{0, 0, 0}, {1, 0, 0}, {0, 1, 0}};
    triangle.indices = (const uint32_t[]){0, 1, 2};
    triangle.joints = (const uint16_t[12]){0};
    FwMeshData *shape = NULL;
    FAILS(fw_mesh_data_create(&triangle, NULL, 0, true, &shape), NULL, "weights");
    triangle.weights = (const FwVec4[3]){{1, 0, 0, 0}};
    OK(fw_mesh_data_create(&triangle, NULL, 0, true, &shape));
    FwMeshId mesh;
    OK(fw_mesh_add_data(world, shape, &mesh));

    FwPacket *packet = NULL;
    OK(fw_packet_create(&packet));
    OK(fw_world_write_packet(world, packet));
    OK(fw_world_resend(world));
    FwTextureId missing;
    size_t textures = 0;
    size_t meshes = 0;
    OK(fw_texture_list_missing(world, &missing, 1, &textures));
    OK(fw_mesh_list_missing(world, NULL, 0, &meshes));
    CHECK(textures == 1 && meshes == 1 && missing.index == material.textures[6].index);
    OK(fw_texture_set_data(world, missing, data));
    OK(fw_mesh_set_data(world, mesh, shape));
    OK(fw_texture_list_missing(world, NULL, 0, &textures));
    OK(fw_mesh_list_missing(world, NULL, 0, &meshes));
    CHECK(textures == 0 && meshes == 0);
    OK(fw_texture_data_destroy(data));
    OK(fw_mesh_data_destroy(shape));
    OK(fw_packet_destroy(packet));
}

void test_scene(void) {
    RUN(positions_are_set_in_bulk_and_in_chunks_and_are_interpolated);
    RUN(streamed_assets_are_checked_and_are_missing_after_a_resend_until_set);
    RUN(instances_and_levels_of_detail_are_kept_and_checked);
    RUN(primitives_keep_what_they_are_given_and_send_only_changes);
    RUN(packets_merge_only_in_order);
    RUN(assets_are_checked_and_stay_while_they_are_used);
    RUN(views_and_lights_refuse_nonsense);
}
