// Reads packets, as a renderer of the host's would.

#include "check.h"

#include <math.h>

enum { MOST = 64 };

// A renderer's copy of a stream.
typedef struct Copy {
    FwStream stream;
    size_t length, stride;
    unsigned char *records;
} Copy;

// The copy has no room to spare, so that valgrind sees a write past its end.
static void catch_up(Copy *copy, FwPacket *packet) {
    FwDelta delta = fw_default_delta();
    OK(fw_packet_delta(packet, copy->stream, &delta));
    unsigned char *records = malloc(delta.length * delta.record_bytes + 1);
    CHECK(records != NULL && delta.kept <= copy->length);
    if (delta.kept > 0) memcpy(records, copy->records, delta.kept * delta.record_bytes);
    free(copy->records);
    *copy = (Copy){copy->stream, delta.length, delta.record_bytes, records};
    if (delta.length > 0) FAILS(fw_packet_apply(packet, copy->stream, records, delta.length - 1), INVALID, "room");
    OK(fw_packet_apply(packet, copy->stream, records, delta.length));
}

static const void *whole(FwPacket *packet, FwStream stream, size_t length) {
    FwDelta delta = fw_default_delta();
    OK(fw_packet_delta(packet, stream, &delta));
    CHECK(delta.length == length && delta.record_count == length);
    return delta.records;
}

static FwPacket *packet_of(FwWorld *world) {
    FwPacket *packet = NULL;
    OK(fw_packet_create(&packet));
    OK(fw_world_write_packet(world, packet));
    return packet;
}

static void copies_follow_a_world_through_random_changes_and_merges(FwScheduler *scheduler, FwWorld *world) {
    Copy transforms = {FW_STREAM_TRANSFORMS}, states = {FW_STREAM_STATES}, own = {0};
    FAILS(fw_stream_add(world, 12, &own.stream), INVALID, "128 bytes");
    OK(fw_stream_add(world, 4, &own.stream));
    OK(fw_stream_add(world, sizeof(double), &own.stream));
    FwPacket *packet = NULL, *later = NULL;
    OK(fw_packet_create(&packet));
    OK(fw_packet_create(&later));
    FwPrimitiveId ids[MOST] = {0};
    double model[MOST] = {0};
    uint32_t random = 1;
    uint64_t last = 0;
    for (int frame = 0; frame < 30; ++frame) {
        for (int change = 0; change < 6; ++change) {
            random = random * 1664525 + 1013904223;
            const uint32_t n = (random >> 16) % 24;
            const double x = 1e6 + (random >> 20);
            FwPrimitiveDesc desc = fw_default_primitive_desc();
            desc.layers = n;
            const FwTransform place = fw_translation(x, 0, 0);
            if (ids[n].generation && random >> 30 == 0) {
                OK(fw_primitive_remove(world, ids[n]));
                ids[n] = (FwPrimitiveId){0};
            } else {
                OK(ids[n].generation ? fw_primitive_set_transform(world, ids[n], &place)
                                     : fw_primitive_add(world, &desc, &place, &ids[n]));
                OK(fw_primitive_set_record(world, ids[n], own.stream, &x));
                OK(fw_primitive_get_record(world, ids[n], own.stream, &model[n]));
            }
            if (change == 2 && frame % 3 == 0) OK(fw_world_write_packet(world, packet));
        }
        OK(fw_world_write_packet(world, frame % 3 == 0 ? later : packet));
        if (frame % 3 == 0) OK(fw_packet_merge(packet, later));
        FwPacketInfo info = fw_default_packet_info();
        OK(fw_packet_info(packet, &info));
        CHECK(info.is_complete == (frame == 0) && info.first == last + 1 && info.last == info.first + (frame % 3 == 0));
        last = info.last;

        catch_up(&transforms, packet);
        catch_up(&states, packet);
        catch_up(&own, packet);
        FwTransform places[MOST];
        FwPrimitiveState all[MOST] = {fw_default_primitive_state()};
        OK(fw_unpack_transforms(transforms.records, transforms.length, places));
        OK(fw_unpack_states(states.records, states.length, all));
        size_t live = 0;
        for (size_t n = 0; n < states.length; ++n) live += all[n].is_live;
        for (uint32_t n = 0; n < MOST; ++n) {
            if (!ids[n].generation) continue;
            const uint32_t at = ids[n].index;
            CHECK(live-- > 0 && all[at].layers == n && all[at].mesh == FW_NO_INDEX);
            CHECK(places[at].translation.x == model[n] && ((double *)own.records)[at] == model[n]);
        }
        CHECK(live == 0);
    }
    FwDelta delta = fw_default_delta();
    FAILS(fw_packet_delta(packet, own.stream + 1, &delta), STALE, "stream");
    FAILS(fw_packet_delta(packet, FW_STREAM_MAX_ENUM, &delta), STALE, "stream");
    FAILS(fw_packet_delta(packet, FW_STREAM_BLEND_DETAILS + 1, &delta), INVALID, "FwStream");
    FAILS(fw_primitive_set_record(world, (FwPrimitiveId){0}, own.stream, model), STALE, "primitive");
    FAILS(fw_primitive_get_record(world, ids[0], FW_STREAM_STATES, model), STALE, "stream");
    free(transforms.records);
    free(states.records);
    free(own.records);
    OK(fw_packet_destroy(packet));
    OK(fw_packet_destroy(later));
}

static void packet_says_what_moved_and_where_it_is_shown(FwScheduler *scheduler, FwWorld *world) {
    const FwPrimitiveDesc desc = fw_default_primitive_desc();
    const FwTransform origin = fw_translation(0, 0, 0), away = fw_translation(8, 0, 0);
    FwPrimitiveId ids[10], listed[10];
    for (int n = 0; n < 10; ++n) OK(fw_primitive_add(world, &desc, &origin, &ids[n]));
    FwPacket *packet = packet_of(world);
    OK(fw_primitive_teleport(world, ids[2], &away));
    OK(fw_primitive_set_transform(world, ids[3], &away));
    OK(fw_world_interpolate_moves(world, 0, 1));
    OK(fw_primitive_set_transform(world, ids[7], &away));
    OK(fw_world_set_display_time(world, 0.25));
    size_t total = 0;
    OK(fw_primitive_list(world, FW_PRIMITIVE_SET_MOVED, listed, 10, &total));
    CHECK(total == 3 && listed[2].index == 7);
    OK(fw_primitive_list(world, FW_PRIMITIVE_SET_EDITED, NULL, 0, &total));
    CHECK(total == 0);
    OK(fw_primitive_list(world, FW_PRIMITIVE_SET_ALL, listed, 1, &total));
    CHECK(total == 10);
    OK(fw_world_write_packet(world, packet));

    FwRange ranges[2];
    OK(fw_packet_ranges(packet, FW_STREAM_TRANSFORMS, ranges, 2, &total));
    CHECK(total == 2 && ranges[0].first == 2 && ranges[0].count == 2 && ranges[1].first == 7);
    FwDelta delta = fw_default_delta();
    OK(fw_packet_delta(packet, FW_STREAM_TRANSFORMS, &delta));
    bool moved[2];
    OK(fw_packet_find_moved(packet, delta.records, 2, moved));
    CHECK(delta.record_count == 3 && !moved[0] && moved[1]);
    uint32_t primitive = 0;
    FwTransform shown;
    const void *on_its_way = whole(packet, FW_STREAM_INTERPOLATIONS, 1);
    OK(fw_packet_interpolate(packet, on_its_way, 1, &primitive, &shown));
    CHECK(primitive == 7 && shown.translation.x == 2);
    FwPacket *unwritten = NULL;
    OK(fw_packet_create(&unwritten));
    FAILS(fw_packet_interpolate(unwritten, on_its_way, 1, &primitive, &shown), INVALID, "up to date");
    FAILS(fw_unpack_transforms(NULL, 1, &shown), NULL, "records");
    FAILS(fw_unpack_transforms(delta.records, 1, NULL), NULL, "array");
    OK(fw_packet_destroy(unwritten));
    OK(fw_packet_destroy(packet));
}

static void packet_carries_assets_level_by_level_and_their_removal(FwScheduler *scheduler, FwWorld *world) {
    const FwVec3 corners[] = {{0, 0, 0}, {2, 0, 0}, {0, 4, 0}};
    FwMeshDesc coarse = fw_default_mesh_desc();
    coarse.vertex_count = coarse.index_count = 3;
    coarse.positions = corners;
    coarse.indices = (const uint32_t[]){2, 0, 1};
    FwMeshDesc fine = coarse;
    fine.second_uvs = (const FwVec2[]){{0, 0}, {7, 0}, {0, 0}};
    FwMeshId mesh;
    FwMeshData *both;
    OK(fw_mesh_data_create(&fine, &(FwLod){sizeof(FwLod), 0.25F, &coarse}, 1, false, &both));
    OK(fw_mesh_add_data(world, both, &mesh));
    OK(fw_mesh_data_destroy(both));
    FwTextureDesc picture = fw_default_texture_desc();
    picture.width = picture.height = 2;
    picture.format = FW_TEXTURE_FORMAT_R8;
    picture.levels = &(FwTextureLevel){(const uint8_t[]){10, 10, 30, 30}, 4};
    picture.level_count = 1;
    picture.add_mipmaps = true;
    picture.wrap[1] = FW_WRAP_CLAMP;
    picture.name = "mask";
    FwMaterialDesc look = fw_default_material_desc(), read = look;
    OK(fw_texture_add(world, &picture, &look.textures[2]));
    look.alpha = FW_ALPHA_MASKED;
    look.alpha_cutoff = 0.75F;
    FwMaterialId material;
    OK(fw_material_add(world, &look, &material));
    FwPacket *packet = packet_of(world);

    FwMeshChange meshes[2] = {fw_default_mesh_change()};
    size_t total = 0;
    OK(fw_packet_meshes(packet, meshes, 2, &total));
    CHECK(total == 2 && meshes[1].id.generation == mesh.generation && meshes[1].lod == 1 && meshes[1].lod_count == 2);
    CHECK(meshes[1].screen_size == 0.25F && meshes[1].indices[0] == 2 && meshes[1].bounds_half_extent.y == 2);
    const FwVertexLayout layout = fw_default_vertex_layout();
    CHECK(((const float *)meshes[0].vertices)[(layout.stride + layout.position) / 4] == 2);
    CHECK(((const float *)meshes[0].extras)[(layout.extras_stride + layout.second_uv) / 4] == 7);
    FwTextureChange textures[2] = {fw_default_texture_change()};
    OK(fw_packet_textures(packet, textures, 2, &total));
    CHECK(total == 2 && textures[1].width == 1 && textures[1].byte_count == 1 && is_text(textures[1].name, "mask"));
    CHECK(*(const uint8_t *)textures[1].bytes == 20 && textures[1].format == FW_TEXTURE_FORMAT_R8);
    CHECK(textures[0].wrap[1] == FW_WRAP_CLAMP && !textures[0].needs_mipmaps);
    FwMaterialChange change = fw_default_material_change();
    OK(fw_packet_materials(packet, &change, 1, &total));
    OK(fw_packet_material_descs(packet, &read, 1, &total));
    CHECK(change.id.generation == material.generation && read.alpha == FW_ALPHA_MASKED && read.alpha_cutoff == 0.75F);
    read = fw_default_material_desc();
    OK(fw_material_get(world, material, &read));
    CHECK(read.textures[2].generation == look.textures[2].generation && read.texture.generation == 0);

    OK(fw_material_remove(world, material));
    OK(fw_texture_remove(world, look.textures[2]));
    OK(fw_mesh_remove(world, mesh));
    FAILS(fw_material_get(world, material, &read), STALE, "material");
    OK(fw_world_write_packet(world, packet));
    OK(fw_packet_meshes(packet, meshes, 2, &total));
    CHECK(total == 1 && meshes[0].index == mesh.index && meshes[0].id.generation == 0);
    OK(fw_packet_textures(packet, textures, 2, &total));
    CHECK(total == 1 && textures[0].id.generation == 0);
    OK(fw_packet_materials(packet, &change, 1, &total));
    CHECK(total == 1 && change.id.generation == 0);

    OK(fw_mesh_add_quad(world, &mesh));
    OK(fw_world_write_packet(world, packet));
    OK(fw_packet_meshes(packet, meshes, 2, &total));
    CHECK(total == 1 && meshes[0].index_count == 6 && meshes[0].extras == NULL);
    OK(fw_packet_destroy(packet));
}

static void view_has_its_gizmos_its_lights_and_an_order_of_blending(FwScheduler *scheduler, FwWorld *world) {
    FwViewDesc camera = fw_default_view_desc();
    camera.position.x = 100;
    FwViewId view;
    OK(fw_view_add(world, &camera, &view));
    FwPrimitiveDesc glass = fw_default_primitive_desc();
    FwMaterialDesc look = fw_default_material_desc();
    look.alpha = FW_ALPHA_BLENDED;
    OK(fw_mesh_add_cube(world, &glass.mesh));
    OK(fw_material_add(world, &look, &glass.material));
    const FwTransform ahead = fw_translation(100, 0, -5);
    FwPrimitiveId panes;
    OK(fw_primitive_add(world, &glass, &ahead, &panes));
    const FwMeshInstance copies[] = {{{0, 0, 0}, {0, 0, 0, 1}, {1, 1, 1}, 5}, {{0, 0, -4}, {0, 0, 0, 1}, {1, 1, 1}, 6}};
    OK(fw_primitive_set_instances(world, panes, copies, 2));
    FwWorldBounds bounds;
    OK(fw_primitive_get_bounds(world, panes, &bounds));
    CHECK(fabs(bounds.center.z + 7) < 1e-3 && fabs(bounds.half_extent.z - 2.5) < 1e-3);
    FwPrimitiveDesc gizmo = fw_default_primitive_desc();
    gizmo.flags = 9;
    OK(fw_primitive_add_dynamic(world, view, &gizmo, &ahead));
    FwLightDesc lamp = fw_default_light_desc(), lamps[2] = {lamp};
    FwLightId light;
    OK(fw_light_add(world, &lamp, NULL));
    lamp.position = ahead.translation;
    OK(fw_light_add(world, &lamp, &light));
    FwPacket *packet = packet_of(world);

    FwClipSpace clip = fw_default_clip_space();
    FwPacketView seen = fw_default_packet_view();
    size_t total = 0;
    OK(fw_packet_views(packet, &clip, &seen, 1, &total));
    CHECK(total == 1 && seen.position.x == 100 && seen.clip_from_relative[5] == -seen.projection[5]);
    clip.y_up = true;
    OK(fw_packet_views(packet, &clip, &seen, 1, &total));
    CHECK(seen.clip_from_relative[5] == seen.projection[5] && seen.dynamic.count == 1 && seen.blended.count == 2);
    FwPrimitiveState state = fw_default_primitive_state();
    FwTransform place;
    OK(fw_unpack_states(whole(packet, FW_STREAM_DYNAMIC_STATES, 1), 1, &state));
    OK(fw_unpack_transforms(whole(packet, FW_STREAM_DYNAMIC_TRANSFORMS, 1), 1, &place));
    CHECK(state.flags == 9 && place.translation.z == -5);

    Copy instances = {FW_STREAM_INSTANCES}, batches = {FW_STREAM_BATCHES};
    Copy blended = {FW_STREAM_BLEND_ORDER}, details = {FW_STREAM_BLEND_DETAILS};
    catch_up(&blended, packet);
    catch_up(&details, packet);
    catch_up(&instances, packet);
    catch_up(&batches, packet);
    FwBlended order[2] = {fw_default_blended()};
    OK(fw_unpack_blended(blended.records, details.records, 2, order));
    FwMeshInstance furthest;
    FwBatch batch = fw_default_batch();
    FwRange range;
    OK(fw_unpack_instances(instances.records + order[0].instance * instances.stride, 1, &furthest));
    OK(fw_unpack_batches(batches.records + order[0].batch * batches.stride, 1, &batch));
    OK(fw_unpack_instance_ranges(whole(packet, FW_STREAM_INSTANCE_RANGES, 1), 1, &range));
    CHECK(furthest.custom == 6 && order[1].instance == range.first && range.count == 2);
    CHECK(order[0].bounds_center.z == -9 && batch.mesh == glass.mesh.index && batch.primitives == 1);

    const FwWorldBounds boxes[] = {bounds, bounds, {{100, 0, 5}, {1, 1, 1}}};
    bool sees[3];
    OK(fw_packet_cull(packet, view, boxes, (const float[]){9, 1, 9}, 3, sees));
    CHECK(sees[0] && !sees[1] && !sees[2]);
    FAILS(fw_packet_cull(packet, (FwViewId){0}, boxes, NULL, 3, sees), STALE, "view");
    OK(fw_packet_lights(packet, lamps, 2, &total));
    OK(fw_light_get(world, light, &lamps[0]));
    CHECK(total == 2 && lamps[1].position.x == 100 && lamps[0].position.x == 100);
    FwPacketInfo info = fw_default_packet_info();
    OK(fw_packet_info(packet, &info));
    float *constants = malloc(info.view_record_bytes), *nearest = malloc((size_t)2 * info.light_record_bytes);
    FAILS(fw_packet_view_records(packet, view, &clip, constants, NULL, 2, &total), NULL, "array");
    OK(fw_packet_view_records(packet, view, &clip, constants, nearest, 2, &total));
    CHECK(total == 1 && nearest[2] == -5 && constants[5] == (float)seen.projection[5]);
    free(constants);
    free(nearest);
    free(instances.records);
    free(batches.records);
    free(blended.records);
    free(details.records);
    OK(fw_packet_destroy(packet));
}

void test_packets(void) {
    RUN(copies_follow_a_world_through_random_changes_and_merges);
    RUN(packet_says_what_moved_and_where_it_is_shown);
    RUN(packet_carries_assets_level_by_level_and_their_removal);
    RUN(view_has_its_gizmos_its_lights_and_an_order_of_blending);
}
