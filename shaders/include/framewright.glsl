// Framewright's scene, for a host's Vulkan GLSL shaders. Call the `fw_` functions: the records'
// layouts may change. A *relative* position is in the world's axes, with the camera at the origin.
//
// FRAMEWRIGHT_SET                the descriptor set, 0 by default
// FRAMEWRIGHT_MESH_PASS          define it in shaders for the mesh pass
// FRAMEWRIGHT_INDEXED_MATERIALS  define it too, for a mesh pass with indexed materials
// FRAMEWRIGHT_CULL_TEST          define it in a culling test, and define `fw_keep` after this file

#ifndef FRAMEWRIGHT_GLSL
#define FRAMEWRIGHT_GLSL

#ifdef FRAMEWRIGHT_INDEXED_MATERIALS
#extension GL_EXT_nonuniform_qualifier : require
#endif

#ifndef FRAMEWRIGHT_SET
#define FRAMEWRIGHT_SET 0
#endif

struct FwTransformRecord {
    vec3 x_axis; int tile_x;
    vec3 y_axis; int tile_y;
    vec3 z_axis; int tile_z;
    vec3 offset; uint stamp;
};

struct FwStateRecord {
    vec3 center; float draw_distance;
    vec3 half_extent; uint layers;
    uint batch; uint flags; uint mesh; uint material;
    vec4 lightmap_scale_bias;
    vec4 custom[2];
};

struct FwMeshInstanceRecord { vec3 position; uint custom; uvec2 rotation; uvec2 scale; };

struct FwLight { vec3 position; float range; vec3 color; };

// From a primitive's own space to relative space.
struct FwTransform { mat3 basis; vec3 origin; };

struct FwBounds { vec3 center; vec3 half_extent; };

layout(set = FRAMEWRIGHT_SET, binding = 0, std140) uniform FwViewRecord {
    mat4 clip_from_relative;
    mat4 view_from_relative;
    vec4 planes[6];
    ivec3 tile; uint layers;
    vec3 offset; float draw_distance;
    vec3 to_sun; uint light_count;
    vec3 sun_color; uint persistent_count;
    vec3 ambient; uint padding;
    uvec2 motion; uint first_dynamic; uint dynamic_count;
} fw_view_record;
layout(set = FRAMEWRIGHT_SET, binding = 1, std430) readonly buffer FwTransforms {
    FwTransformRecord fw_transform_records[];
};
layout(set = FRAMEWRIGHT_SET, binding = 2, std430) readonly buffer FwPreviousTransforms {
    FwTransformRecord fw_previous_records[];
};
layout(set = FRAMEWRIGHT_SET, binding = 3, std430) readonly buffer FwStates {
    FwStateRecord fw_state_records[];
};
layout(set = FRAMEWRIGHT_SET, binding = 5, std140) uniform FwLights {
    FwLight fw_light_records[256];
};
// Only `fw_drawn_id` and the mesh pass's `fw_instance_id` read these two.
layout(set = FRAMEWRIGHT_SET, binding = 4, std430) readonly buffer FwInstances { uint fw_instance_ids[]; };
layout(set = FRAMEWRIGHT_SET, binding = 6, std430) readonly buffer FwMeshInstances {
    FwMeshInstanceRecord fw_instance_records[];
};

// The instance that this invocation is about. Its owner is one more than its primitive's id, or zero.
uint fw_selected_owner = 0u;
uint fw_selected_custom = 0u;
mat3 fw_selected_basis;
vec3 fw_selected_origin;

void framewright_select(uint id, uint instance) {
    fw_selected_owner = 0u;
    fw_selected_custom = 0u;
    if (instance != 0xffffffffu) {
        FwMeshInstanceRecord record = fw_instance_records[instance];
        vec4 q = vec4(unpackSnorm2x16(record.rotation.x), unpackSnorm2x16(record.rotation.y));
        vec3 d = q.xyz * (2.0 / dot(q, q));
        uint z = (record.scale.x << 21) | ((record.scale.y & 0x7ffu) << 10);
        vec3 scale = uintBitsToFloat(uvec3(record.scale & 0xfffff800u, z));
        fw_selected_basis = mat3(
            vec3(1.0 - q.y * d.y - q.z * d.z, q.x * d.y + q.w * d.z, q.x * d.z - q.w * d.y) * scale.x,
            vec3(q.x * d.y - q.w * d.z, 1.0 - q.x * d.x - q.z * d.z, q.y * d.z + q.w * d.x) * scale.y,
            vec3(q.x * d.z + q.w * d.y, q.y * d.z - q.w * d.x, 1.0 - q.x * d.x - q.y * d.y) * scale.z);
        fw_selected_origin = record.position;
        fw_selected_custom = record.custom;
        fw_selected_owner = id + 1u;
    }
}

FwTransform framewright_with_instance(uint id, FwTransform transform) {
    if (fw_selected_owner == id + 1u) {
        transform.origin += transform.basis * fw_selected_origin;
        transform.basis = transform.basis * fw_selected_basis;
    }
    return transform;
}

// The primitive that an instance of an indirect draw shows. `list` comes with the draw. If the
// primitive has instances, `fw_transform` and `fw_previous_transform` then give this one's.
uint fw_drawn_id(uint list, uint instance_index) {
    uint start = list & 0x7fffffffu;
    if (start == list) start = fw_instance_ids[list];
    uint id = fw_instance_ids[start + 2u * instance_index];
    framewright_select(id, fw_instance_ids[start + 2u * instance_index + 1u]);
    return id;
}

// The host's data of that instance, or zero for a primitive without instances.
uint fw_instance_custom() { return fw_selected_custom; }

FwTransform fw_unpack(FwTransformRecord record) {
    // Tiles are subtracted as integers, so that nothing large is ever a float.
    ivec3 tiles = ivec3(record.tile_x, record.tile_y, record.tile_z) - fw_view_record.tile;
    vec3 origin = vec3(tiles) * 256.0 + (record.offset - fw_view_record.offset);
    return FwTransform(mat3(record.x_axis, record.y_axis, record.z_axis), origin);
}

FwTransform fw_transform(uint id) {
    return framewright_with_instance(id, fw_unpack(fw_transform_records[id]));
}

// The transform of the last rendered frame, relative to this frame's camera.
FwTransform fw_previous_transform(uint id) {
    uint stamp = fw_transform_records[id].stamp;
    if ((stamp & 1u) == 0u && stamp - fw_view_record.motion.x < fw_view_record.motion.y) {
        FwTransformRecord record = fw_previous_records[id];
        if ((stamp & 2u) != 0u) {
            // Only the offset has changed, and only that has been kept.
            vec3 offset = record.offset;
            record = fw_transform_records[id];
            record.offset = offset;
        }
        return framewright_with_instance(id, fw_unpack(record));
    }
    return fw_transform(id);
}

vec3 fw_position(FwTransform transform, vec3 position) {
    return transform.basis * position + transform.origin;
}

bool fw_is_mirrored(FwTransform transform) {
    return dot(cross(transform.basis[0], transform.basis[1]), transform.basis[2]) < 0.0;
}

// Right under any scale, mirror or shear. The result is of unit length, or zero.
vec3 fw_normal(FwTransform transform, vec3 normal) {
    mat3 m = transform.basis;
    vec3 turned = mat3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1])) * normal;
    float scale = inversesqrt(max(dot(turned, turned), 1e-36));
    return turned * (fw_is_mirrored(transform) ? -scale : scale);
}

vec4 fw_clip_position(vec3 relative) {
    return fw_view_record.clip_from_relative * vec4(relative, 1.0);
}

vec3 fw_view_position(vec3 relative) {
    return (fw_view_record.view_from_relative * vec4(relative, 1.0)).xyz;
}

// A box along the world's axes, in relative space.
FwBounds fw_bounds(uint id, FwTransform transform) {
    mat3 m = transform.basis;
    vec3 half_extent = mat3(abs(m[0]), abs(m[1]), abs(m[2])) * fw_state_records[id].half_extent;
    return FwBounds(fw_position(transform, fw_state_records[id].center), half_extent);
}

bool fw_in_frustum(FwBounds bounds) {
    for (int i = 0; i < 6; i++) {
        vec4 plane = fw_view_record.planes[i];
        float reach = dot(plane.xyz, bounds.center) + dot(abs(plane.xyz), bounds.half_extent);
        if (reach + plane.w < 0.0) return false;
    }
    return true;
}

// The view has this many primitives: the persistent slots, then its own dynamic ones.
uint fw_primitive_count() { return fw_view_record.persistent_count + fw_view_record.dynamic_count; }

// The id of the nth of them.
uint fw_primitive_id(uint n) {
    uint persistent = fw_view_record.persistent_count;
    return n < persistent ? n : n - persistent + fw_view_record.first_dynamic;
}

// False for a hidden primitive and for a free slot.
bool fw_is_visible(uint id) { return (fw_state_records[id].flags & 2u) != 0u; }
bool fw_has_instances(uint id) { return (fw_state_records[id].flags & 8u) != 0u; }
uint fw_flags(uint id) { return (fw_state_records[id].flags >> 8) & 0xffu; }
uint fw_layers(uint id) { return fw_state_records[id].layers; }
uint fw_mesh(uint id) { return fw_state_records[id].mesh; }
uint fw_material(uint id) { return fw_state_records[id].material; }
// Row 0 is the first four floats, and row 1 the next four.
vec4 fw_custom(uint id, uint row) { return fw_state_records[id].custom[row]; }
uint fw_lightmap_index(uint id) { return fw_state_records[id].flags >> 16; }

vec2 fw_lightmap_uv(uint id, vec2 uv) {
    vec4 scale_bias = fw_state_records[id].lightmap_scale_bias;
    return uv * scale_bias.xy + scale_bias.zw;
}

uint fw_light_count() { return fw_view_record.light_count; }
FwLight fw_light(uint n) { return fw_light_records[n]; }

// The ambient light, sun and point lights that fall on a surface with this unit normal.
vec3 fw_diffuse_light(vec3 relative, vec3 normal) {
    vec3 sum = fw_view_record.ambient;
    sum += fw_view_record.sun_color * max(dot(normal, fw_view_record.to_sun), 0.0);
    for (uint n = 0u; n < fw_light_count(); n++) {
        FwLight light = fw_light(n);
        vec3 to_light = light.position - relative;
        float squared = max(dot(to_light, to_light), 1e-4);
        float share = squared / (light.range * light.range);
        float fade = clamp(1.0 - share * share, 0.0, 1.0) / squared;
        sum += light.color * (fade * max(dot(normal, to_light), 0.0) * inversesqrt(squared));
    }
    return sum;
}

#ifdef FRAMEWRIGHT_MESH_PASS
// Vertex locations: 0 position, 1 normal, 2 texture coordinates, 3 colour, 4 tangent, 5 second texture
// coordinates, 6 joints (unsigned), 7 weights.

layout(push_constant) uniform FwDraw {
    vec4 base_color;
    vec3 emissive; float alpha_cutoff;
    uint first; uint stride; uint flags; uint list;
    vec4 constants[4];
} fw_draw;

struct FwMaterialRecord {
    vec4 base_color;
    vec3 emissive; float alpha_cutoff;
    uint flags; uint image; uint images; uint padding;
    vec4 constants[4];
};

uint fw_used_material = 0u;

#ifdef FRAMEWRIGHT_INDEXED_MATERIALS
layout(set = 0, binding = 7, std430) readonly buffer FwMaterials { FwMaterialRecord fw_material_records[]; };
layout(set = 1, binding = 0) uniform texture2D fw_textures[4096];
layout(set = 1, binding = 1) uniform sampler fw_samplers[4096];

FwMaterialRecord framewright_material() { return fw_material_records[fw_used_material]; }

vec4 framewright_sample_at(uint image, vec2 uv) {
    return texture(nonuniformEXT(sampler2D(fw_textures[nonuniformEXT(image)], fw_samplers[nonuniformEXT(image)])), uv);
}

vec4 framewright_sample(vec2 uv) { return framewright_sample_at(framewright_material().image, uv); }

// One of the material's own textures, or white. `n` is below 7, and the same for the whole draw.
vec4 fw_material_texture(uint n, vec2 uv) {
    FwMaterialRecord material = framewright_material();
    return framewright_sample_at(n + 1u < material.images ? material.image + n + 1u : 0u, uv);
}
#endif

#ifndef FRAMEWRIGHT_INDEXED_MATERIALS
layout(set = 1, binding = 0) uniform texture2D fw_texture;
layout(set = 1, binding = 1) uniform sampler fw_sampler;

FwMaterialRecord framewright_material() {
    FwMaterialRecord material = { fw_draw.base_color, fw_draw.emissive, fw_draw.alpha_cutoff, fw_draw.flags, 0u, 0u, 0u, fw_draw.constants };
    return material;
}

vec4 framewright_sample(vec2 uv) { return texture(sampler2D(fw_texture, fw_sampler), uv); }

// A pass that calls the function below must ask for the material's textures.
layout(set = 1, binding = 2) uniform texture2D fw_texture_0;
layout(set = 1, binding = 3) uniform sampler fw_sampler_0;
layout(set = 1, binding = 4) uniform texture2D fw_texture_1;
layout(set = 1, binding = 5) uniform sampler fw_sampler_1;
layout(set = 1, binding = 6) uniform texture2D fw_texture_2;
layout(set = 1, binding = 7) uniform sampler fw_sampler_2;
layout(set = 1, binding = 8) uniform texture2D fw_texture_3;
layout(set = 1, binding = 9) uniform sampler fw_sampler_3;
layout(set = 1, binding = 10) uniform texture2D fw_texture_4;
layout(set = 1, binding = 11) uniform sampler fw_sampler_4;
layout(set = 1, binding = 12) uniform texture2D fw_texture_5;
layout(set = 1, binding = 13) uniform sampler fw_sampler_5;
layout(set = 1, binding = 14) uniform texture2D fw_texture_6;
layout(set = 1, binding = 15) uniform sampler fw_sampler_6;

// One of the material's own textures, or white. `n` is below 7, and the same for the whole draw.
vec4 fw_material_texture(uint n, vec2 uv) {
    if (n == 0u) return texture(sampler2D(fw_texture_0, fw_sampler_0), uv);
    if (n == 1u) return texture(sampler2D(fw_texture_1, fw_sampler_1), uv);
    if (n == 2u) return texture(sampler2D(fw_texture_2, fw_sampler_2), uv);
    if (n == 3u) return texture(sampler2D(fw_texture_3, fw_sampler_3), uv);
    if (n == 4u) return texture(sampler2D(fw_texture_4, fw_sampler_4), uv);
    if (n == 5u) return texture(sampler2D(fw_texture_5, fw_sampler_5), uv);
    return texture(sampler2D(fw_texture_6, fw_sampler_6), uv);
}
#endif

// With indexed materials, it says which material the functions below read. A fragment shader then
// calls it first, with the `fw_material(id)` that the vertex shader has sent on.
void fw_use_material(uint material) { fw_used_material = material; }

// The primitive that an instance draws: pass gl_InstanceIndex. If that primitive has instances,
// `fw_transform` and `fw_previous_transform` then give this one's. Its material is then in use.
uint fw_instance_id(uint instance_index) {
    uint id = fw_drawn_id(fw_draw.list, instance_index);
    fw_use_material(fw_material(id));
    return id;
}

// The material's colour times its texture.
vec4 fw_base_color(vec2 uv) { return framewright_material().base_color * framewright_sample(uv); }

vec3 fw_emissive() { return framewright_material().emissive; }
// Four of the material's 16 constants. `row` is below 4.
vec4 fw_material_constants(uint row) { return framewright_material().constants[row]; }
// Zero unless the material is masked.
float fw_alpha_cutoff() { return framewright_material().alpha_cutoff; }
bool fw_is_unlit() { return (framewright_material().flags & 1u) != 0u; }
#endif

#ifdef FRAMEWRIGHT_CULL_TEST
layout(set = 0, binding = 8, std430) buffer FwCandidates { uint fw_candidate_words[]; };
layout(set = 0, binding = 9, std430) buffer FwVisibility { uint fw_visibility_bits[]; };

// You define it. It is called for each primitive and each instance in the frustum, and
// `fw_transform(id)` gives the instance's transform.
bool fw_keep(uint id);

layout(local_size_x = 128) in;
void main() {
    uint n = gl_GlobalInvocationID.y * gl_NumWorkGroups.x * 128u + gl_GlobalInvocationID.x;
    if (n >= fw_candidate_words[3]) return;
    uint at = 4u + 3u * n;
    // An earlier test marks what it has rejected with all ones.
    if (fw_candidate_words[at + 2u] == 0xffffffffu) return;
    uint id = fw_candidate_words[at];
    framewright_select(id, fw_candidate_words[at + 1u]);
    if (!fw_keep(id)) {
        uint bit = fw_candidate_words[at + 2u];
        atomicAnd(fw_visibility_bits[bit / 32u], ~(1u << (bit % 32u)));
        fw_candidate_words[at + 2u] = 0xffffffffu;
    }
}
#endif

#endif
