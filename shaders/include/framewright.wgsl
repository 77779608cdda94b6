// Framewright's scene, for a host's WGSL shaders. Call the `fw_` functions: the records' layouts
// may change. A *relative* position is in the world's axes, with the view's camera at the origin.

struct FwTransformRecord {
    x_axis: vec3f, tile_x: i32,
    y_axis: vec3f, tile_y: i32,
    z_axis: vec3f, tile_z: i32,
    offset: vec3f, stamp: u32,
}

struct FwStateRecord {
    center: vec3f, draw_distance: f32,
    half_extent: vec3f, layers: u32,
    batch: u32, flags: u32, mesh: u32, material: u32,
    lightmap_scale_bias: vec4f,
    custom: array<vec4f, 2>,
}

struct FwViewRecord {
    clip_from_relative: mat4x4f,
    view_from_relative: mat4x4f,
    planes: array<vec4f, 6>,
    tile: vec3i, layers: u32,
    offset: vec3f, draw_distance: f32,
    to_sun: vec3f, light_count: u32,
    sun_color: vec3f, persistent_count: u32,
    ambient: vec3f, padding: u32,
    motion: vec2u, first_dynamic: u32, dynamic_count: u32,
}

struct FwMeshInstanceRecord { position: vec3f, custom: u32, rotation: vec2u, scale: vec2u }

struct FwLight { position: vec3f, range: f32, color: vec3f }

// From a primitive's own space to relative space.
struct FwTransform { basis: mat3x3f, origin: vec3f }

struct FwBounds { center: vec3f, half_extent: vec3f }

@group(0) @binding(0) var<uniform> fw_view_record: FwViewRecord;
@group(0) @binding(1) var<storage> fw_transform_records: array<FwTransformRecord>;
@group(0) @binding(2) var<storage> fw_previous_records: array<FwTransformRecord>;
@group(0) @binding(3) var<storage> fw_state_records: array<FwStateRecord>;
@group(0) @binding(5) var<uniform> fw_light_records: array<FwLight, 256>;
// Only `fw_drawn_id` and the mesh pass's `fw_instance_id` read these two.
@group(0) @binding(4) var<storage> fw_instance_ids: array<u32>;
@group(0) @binding(6) var<storage> fw_instance_records: array<FwMeshInstanceRecord>;

// The instance that this invocation is about. Its owner is one more than its primitive's id, or zero.
// They are no struct, since naga gives a struct a layout, which newer SPIR-V refuses in a variable.
var<private> fw_selected_owner: u32;
var<private> fw_selected_custom: u32;
var<private> fw_selected_basis: mat3x3f;
var<private> fw_selected_origin: vec3f;

fn framewright_select(id: u32, instance: u32) {
    fw_selected_owner = 0u;
    fw_selected_custom = 0u;
    if instance != 0xffffffffu {
        let record = fw_instance_records[instance];
        let q = vec4f(unpack2x16snorm(record.rotation.x), unpack2x16snorm(record.rotation.y));
        let d = q.xyz * (2.0 / dot(q, q));
        let z = (record.scale.x << 21u) | ((record.scale.y & 0x7ffu) << 10u);
        let scale = bitcast<vec3f>(vec3u(record.scale & vec2u(0xfffff800u), z));
        fw_selected_basis = mat3x3f(
            vec3f(1.0 - q.y * d.y - q.z * d.z, q.x * d.y + q.w * d.z, q.x * d.z - q.w * d.y) * scale.x,
            vec3f(q.x * d.y - q.w * d.z, 1.0 - q.x * d.x - q.z * d.z, q.y * d.z + q.w * d.x) * scale.y,
            vec3f(q.x * d.z + q.w * d.y, q.y * d.z - q.w * d.x, 1.0 - q.x * d.x - q.y * d.y) * scale.z,
        );
        fw_selected_origin = record.position;
        fw_selected_custom = record.custom;
        fw_selected_owner = id + 1u;
    }
}

fn framewright_with_instance(id: u32, transform: FwTransform) -> FwTransform {
    if fw_selected_owner == id + 1u {
        return FwTransform(transform.basis * fw_selected_basis, fw_position(transform, fw_selected_origin));
    }
    return transform;
}

// The primitive that an instance of an indirect draw shows. `list` comes with the draw. If the
// primitive has instances, `fw_transform` and `fw_previous_transform` then give this one's.
fn fw_drawn_id(list: u32, instance_index: u32) -> u32 {
    var start = list & 0x7fffffffu;
    if start == list {
        start = fw_instance_ids[list];
    }
    let id = fw_instance_ids[start + 2u * instance_index];
    framewright_select(id, fw_instance_ids[start + 2u * instance_index + 1u]);
    return id;
}

// The host's data of that instance, or zero for a primitive without instances.
fn fw_instance_custom() -> u32 { return fw_selected_custom; }

fn fw_unpack(record: FwTransformRecord) -> FwTransform {
    // Tiles are subtracted as integers, so that nothing large is ever a float.
    let tiles = vec3i(record.tile_x, record.tile_y, record.tile_z) - fw_view_record.tile;
    let origin = vec3f(tiles) * 256.0 + (record.offset - fw_view_record.offset);
    return FwTransform(mat3x3f(record.x_axis, record.y_axis, record.z_axis), origin);
}

fn fw_transform(id: u32) -> FwTransform {
    return framewright_with_instance(id, fw_unpack(fw_transform_records[id]));
}

// The transform of the last rendered frame, relative to this frame's camera.
fn fw_previous_transform(id: u32) -> FwTransform {
    let stamp = fw_transform_records[id].stamp;
    if (stamp & 1u) == 0u && stamp - fw_view_record.motion.x < fw_view_record.motion.y {
        if (stamp & 2u) != 0u {
            // Only the offset has changed, and only that has been kept.
            let it = fw_transform_records[id];
            let offset = fw_previous_records[id].offset;
            let record = FwTransformRecord(it.x_axis, it.tile_x, it.y_axis, it.tile_y, it.z_axis, it.tile_z, offset, stamp);
            return framewright_with_instance(id, fw_unpack(record));
        }
        return framewright_with_instance(id, fw_unpack(fw_previous_records[id]));
    }
    return fw_transform(id);
}

fn fw_position(transform: FwTransform, position: vec3f) -> vec3f {
    return transform.basis * position + transform.origin;
}

fn fw_is_mirrored(transform: FwTransform) -> bool {
    return dot(cross(transform.basis[0], transform.basis[1]), transform.basis[2]) < 0.0;
}

// Right under any scale, mirror or shear. The result is of unit length, or zero.
fn fw_normal(transform: FwTransform, normal: vec3f) -> vec3f {
    let m = transform.basis;
    let turned = mat3x3f(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1])) * normal;
    let scale = inverseSqrt(max(dot(turned, turned), 1e-36));
    return turned * select(scale, -scale, fw_is_mirrored(transform));
}

fn fw_clip_position(relative: vec3f) -> vec4f {
    return fw_view_record.clip_from_relative * vec4f(relative, 1.0);
}

fn fw_view_position(relative: vec3f) -> vec3f {
    return (fw_view_record.view_from_relative * vec4f(relative, 1.0)).xyz;
}

// A box along the world's axes, in relative space.
fn fw_bounds(id: u32, transform: FwTransform) -> FwBounds {
    let m = transform.basis;
    let half_extent = mat3x3f(abs(m[0]), abs(m[1]), abs(m[2])) * fw_state_records[id].half_extent;
    return FwBounds(fw_position(transform, fw_state_records[id].center), half_extent);
}

fn fw_in_frustum(bounds: FwBounds) -> bool {
    var inside = true;
    for (var i = 0; i < 6; i++) {
        let plane = fw_view_record.planes[i];
        let reach = dot(plane.xyz, bounds.center) + dot(abs(plane.xyz), bounds.half_extent);
        inside &= reach + plane.w >= 0.0;
    }
    return inside;
}

// The view has this many primitives: the persistent slots, then its own dynamic ones.
fn fw_primitive_count() -> u32 {
    return fw_view_record.persistent_count + fw_view_record.dynamic_count;
}

// The id of the nth of them.
fn fw_primitive_id(n: u32) -> u32 {
    let persistent = fw_view_record.persistent_count;
    return select(n - persistent + fw_view_record.first_dynamic, n, n < persistent);
}

// False for a hidden primitive and for a free slot.
fn fw_is_visible(id: u32) -> bool { return (fw_state_records[id].flags & 2u) != 0u; }
fn fw_has_instances(id: u32) -> bool { return (fw_state_records[id].flags & 8u) != 0u; }
fn fw_flags(id: u32) -> u32 { return (fw_state_records[id].flags >> 8u) & 0xffu; }
fn fw_layers(id: u32) -> u32 { return fw_state_records[id].layers; }
fn fw_mesh(id: u32) -> u32 { return fw_state_records[id].mesh; }
fn fw_material(id: u32) -> u32 { return fw_state_records[id].material; }
// Row 0 is the first four floats, and row 1 the next four.
fn fw_custom(id: u32, row: u32) -> vec4f { return fw_state_records[id].custom[row]; }
fn fw_lightmap_index(id: u32) -> u32 { return fw_state_records[id].flags >> 16u; }

fn fw_lightmap_uv(id: u32, uv: vec2f) -> vec2f {
    let scale_bias = fw_state_records[id].lightmap_scale_bias;
    return uv * scale_bias.xy + scale_bias.zw;
}

fn fw_light_count() -> u32 { return fw_view_record.light_count; }
fn fw_light(n: u32) -> FwLight { return fw_light_records[n]; }

// The ambient light, sun and point lights that fall on a surface with this unit normal.
fn fw_diffuse_light(relative: vec3f, normal: vec3f) -> vec3f {
    var sum = fw_view_record.ambient;
    sum += fw_view_record.sun_color * max(dot(normal, fw_view_record.to_sun), 0.0);
    for (var n = 0u; n < fw_light_count(); n++) {
        let light = fw_light(n);
        let to_light = light.position - relative;
        let squared = max(dot(to_light, to_light), 1e-4);
        let share = squared / (light.range * light.range);
        let fade = saturate(1.0 - share * share) / squared;
        sum += light.color * (fade * max(dot(normal, to_light), 0.0) * inverseSqrt(squared));
    }
    return sum;
}
