// Framewright's scene, for a host's HLSL shaders on Vulkan. Call the `fw_` functions: the records'
// layouts may change. A *relative* position is in the world's axes, with the camera at the origin.
//
// FRAMEWRIGHT_SET                the descriptor set, 0 by default
// FRAMEWRIGHT_MESH_PASS          define it in shaders for the mesh pass
// FRAMEWRIGHT_INDEXED_MATERIALS  define it too, for a mesh pass with indexed materials
// FRAMEWRIGHT_CULL_TEST          define it in a culling test, and define `fw_keep` after this file

#ifndef FRAMEWRIGHT_HLSL
#define FRAMEWRIGHT_HLSL

#ifndef FRAMEWRIGHT_SET
#define FRAMEWRIGHT_SET 0
#endif

struct FwTransformRecord {
    float3 x_axis; int tile_x;
    float3 y_axis; int tile_y;
    float3 z_axis; int tile_z;
    float3 offset; uint stamp;
};

struct FwStateRecord {
    float3 center; float draw_distance;
    float3 half_extent; uint layers;
    uint batch; uint flags; uint mesh; uint material;
    float4 lightmap_scale_bias;
    float4 custom[2];
};

// Matrices are held as columns, so that no compiler's packing option changes their meaning.
struct FwViewRecord {
    float4 clip_from_relative[4];
    float4 view_from_relative[4];
    float4 planes[6];
    int3 tile; uint layers;
    float3 offset; float draw_distance;
    float3 to_sun; uint light_count;
    float3 sun_color; uint persistent_count;
    float3 ambient; uint padding;
    uint2 motion; uint first_dynamic; uint dynamic_count;
};

struct FwMeshInstanceRecord { float3 position; uint custom; uint2 rotation; uint2 scale; };

struct FwLight { float3 position; float range; float3 color; uint padding; };

// From a primitive's own space to relative space. `basis[n]` is axis n: use `mul(v, basis)`.
struct FwTransform { float3x3 basis; float3 origin; };

struct FwBounds { float3 center; float3 half_extent; };

[[vk::binding(0, FRAMEWRIGHT_SET)]] cbuffer FwView { FwViewRecord fw_view_record; };
[[vk::binding(1, FRAMEWRIGHT_SET)]] StructuredBuffer<FwTransformRecord> fw_transform_records;
[[vk::binding(2, FRAMEWRIGHT_SET)]] StructuredBuffer<FwTransformRecord> fw_previous_records;
[[vk::binding(3, FRAMEWRIGHT_SET)]] StructuredBuffer<FwStateRecord> fw_state_records;
[[vk::binding(5, FRAMEWRIGHT_SET)]] cbuffer FwLights { FwLight fw_light_records[256]; };
// Only `fw_drawn_id` and the mesh pass's `fw_instance_id` read these two.
[[vk::binding(4, FRAMEWRIGHT_SET)]] StructuredBuffer<uint> fw_instance_ids;
[[vk::binding(6, FRAMEWRIGHT_SET)]] StructuredBuffer<FwMeshInstanceRecord> fw_instance_records;

// The instance that this invocation is about. Its owner is one more than its primitive's id, or zero.
static uint fw_selected_owner = 0u;
static uint fw_selected_custom = 0u;
static float3x3 fw_selected_basis;
static float3 fw_selected_origin;

void framewright_select(uint id, uint instance) {
    fw_selected_owner = 0u;
    fw_selected_custom = 0u;
    if (instance != 0xffffffffu) {
        FwMeshInstanceRecord record = fw_instance_records[instance];
        int4 parts = int4(record.rotation.xxyy << uint4(16u, 0u, 16u, 0u)) >> 16;
        float4 q = float4(parts) / 32767.0;
        float3 d = q.xyz * (2.0 / dot(q, q));
        uint z = (record.scale.x << 21) | ((record.scale.y & 0x7ffu) << 10);
        float3 scale = asfloat(uint3(record.scale & 0xfffff800u, z));
        fw_selected_basis = float3x3(
            float3(1.0 - q.y * d.y - q.z * d.z, q.x * d.y + q.w * d.z, q.x * d.z - q.w * d.y) * scale.x,
            float3(q.x * d.y - q.w * d.z, 1.0 - q.x * d.x - q.z * d.z, q.y * d.z + q.w * d.x) * scale.y,
            float3(q.x * d.z + q.w * d.y, q.y * d.z - q.w * d.x, 1.0 - q.x * d.x - q.y * d.y) * scale.z);
        fw_selected_origin = record.position;
        fw_selected_custom = record.custom;
        fw_selected_owner = id + 1u;
    }
}

FwTransform framewright_with_instance(uint id, FwTransform transform) {
    if (fw_selected_owner == id + 1u) {
        transform.origin += mul(fw_selected_origin, transform.basis);
        transform.basis = mul(fw_selected_basis, transform.basis);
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
    int3 tiles = int3(record.tile_x, record.tile_y, record.tile_z) - fw_view_record.tile;
    FwTransform transform;
    transform.basis = float3x3(record.x_axis, record.y_axis, record.z_axis);
    transform.origin = float3(tiles) * 256.0 + (record.offset - fw_view_record.offset);
    return transform;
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
            float3 offset = record.offset;
            record = fw_transform_records[id];
            record.offset = offset;
        }
        return framewright_with_instance(id, fw_unpack(record));
    }
    return fw_transform(id);
}

float3 fw_position(FwTransform transform, float3 position) {
    return mul(position, transform.basis) + transform.origin;
}

bool fw_is_mirrored(FwTransform transform) {
    return dot(cross(transform.basis[0], transform.basis[1]), transform.basis[2]) < 0.0;
}

// Right under any scale, mirror or shear. The result is of unit length, or zero.
float3 fw_normal(FwTransform transform, float3 normal) {
    float3x3 m = transform.basis;
    float3 turned = mul(normal, float3x3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1])));
    float scale = rsqrt(max(dot(turned, turned), 1e-36));
    return turned * (fw_is_mirrored(transform) ? -scale : scale);
}

float4 fw_apply(float4 columns[4], float3 p) {
    return columns[0] * p.x + columns[1] * p.y + columns[2] * p.z + columns[3];
}

float4 fw_clip_position(float3 relative) {
    return fw_apply(fw_view_record.clip_from_relative, relative);
}

float3 fw_view_position(float3 relative) {
    return fw_apply(fw_view_record.view_from_relative, relative).xyz;
}

// A box along the world's axes, in relative space.
FwBounds fw_bounds(uint id, FwTransform transform) {
    float3x3 m = transform.basis;
    FwBounds bounds;
    bounds.center = fw_position(transform, fw_state_records[id].center);
    bounds.half_extent =
        mul(fw_state_records[id].half_extent, float3x3(abs(m[0]), abs(m[1]), abs(m[2])));
    return bounds;
}

bool fw_in_frustum(FwBounds bounds) {
    for (int i = 0; i < 6; i++) {
        float4 plane = fw_view_record.planes[i];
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
float4 fw_custom(uint id, uint row) { return fw_state_records[id].custom[row]; }
uint fw_lightmap_index(uint id) { return fw_state_records[id].flags >> 16; }

float2 fw_lightmap_uv(uint id, float2 uv) {
    float4 scale_bias = fw_state_records[id].lightmap_scale_bias;
    return uv * scale_bias.xy + scale_bias.zw;
}

uint fw_light_count() { return fw_view_record.light_count; }
FwLight fw_light(uint n) { return fw_light_records[n]; }

// The ambient light, sun and point lights that fall on a surface with this unit normal.
float3 fw_diffuse_light(float3 relative, float3 normal) {
    float3 sum = fw_view_record.ambient;
    sum += fw_view_record.sun_color * max(dot(normal, fw_view_record.to_sun), 0.0);
    for (uint n = 0u; n < fw_light_count(); n++) {
        FwLight light = fw_light(n);
        float3 to_light = light.position - relative;
        float squared = max(dot(to_light, to_light), 1e-4);
        float share = squared / (light.range * light.range);
        float fade = saturate(1.0 - share * share) / squared;
        sum += light.color * (fade * max(dot(normal, to_light), 0.0) * rsqrt(squared));
    }
    return sum;
}

#ifdef FRAMEWRIGHT_MESH_PASS
// Vertex locations: 0 position, 1 normal, 2 texture coordinates, 3 colour, 4 tangent, 5 second texture
// coordinates, 6 joints (unsigned), 7 weights.

struct FwDraw {
    float4 base_color;
    float3 emissive; float alpha_cutoff;
    uint first; uint stride; uint flags; uint list;
    float4 constants[4];
};

[[vk::push_constant]] ConstantBuffer<FwDraw> fw_draw;

struct FwMaterialRecord {
    float4 base_color;
    float3 emissive; float alpha_cutoff;
    uint flags; uint image; uint images; uint padding;
    float4 constants[4];
};

static uint fw_used_material = 0u;

#ifdef FRAMEWRIGHT_INDEXED_MATERIALS
[[vk::binding(7, 0)]] StructuredBuffer<FwMaterialRecord> fw_material_records;
[[vk::binding(0, 1)]] Texture2D fw_textures[4096];
[[vk::binding(1, 1)]] SamplerState fw_samplers[4096];

FwMaterialRecord framewright_material() { return fw_material_records[fw_used_material]; }

float4 framewright_sample_at(uint image, float2 uv) {
    // DXC has this function and glslang does not. Each command of a draw has one material.
#ifdef __spirv__
    image = NonUniformResourceIndex(image);
#endif
    return fw_textures[image].Sample(fw_samplers[image], uv);
}

float4 framewright_sample(float2 uv) { return framewright_sample_at(framewright_material().image, uv); }

// One of the material's own textures, or white. `n` is below 7, and the same for the whole draw.
float4 fw_material_texture(uint n, float2 uv) {
    FwMaterialRecord material = framewright_material();
    return framewright_sample_at(n + 1u < material.images ? material.image + n + 1u : 0u, uv);
}
#endif

#ifndef FRAMEWRIGHT_INDEXED_MATERIALS
[[vk::binding(0, 1)]] Texture2D fw_texture;
[[vk::binding(1, 1)]] SamplerState fw_sampler;

FwMaterialRecord framewright_material() {
    FwMaterialRecord material = { fw_draw.base_color, fw_draw.emissive, fw_draw.alpha_cutoff, fw_draw.flags, 0u, 0u, 0u, fw_draw.constants };
    return material;
}

float4 framewright_sample(float2 uv) { return fw_texture.Sample(fw_sampler, uv); }

// A pass that calls the function below must ask for the material's textures.
[[vk::binding(2, 1)]] Texture2D fw_texture_0;
[[vk::binding(3, 1)]] SamplerState fw_sampler_0;
[[vk::binding(4, 1)]] Texture2D fw_texture_1;
[[vk::binding(5, 1)]] SamplerState fw_sampler_1;
[[vk::binding(6, 1)]] Texture2D fw_texture_2;
[[vk::binding(7, 1)]] SamplerState fw_sampler_2;
[[vk::binding(8, 1)]] Texture2D fw_texture_3;
[[vk::binding(9, 1)]] SamplerState fw_sampler_3;
[[vk::binding(10, 1)]] Texture2D fw_texture_4;
[[vk::binding(11, 1)]] SamplerState fw_sampler_4;
[[vk::binding(12, 1)]] Texture2D fw_texture_5;
[[vk::binding(13, 1)]] SamplerState fw_sampler_5;
[[vk::binding(14, 1)]] Texture2D fw_texture_6;
[[vk::binding(15, 1)]] SamplerState fw_sampler_6;

// One of the material's own textures, or white. `n` is below 7, and the same for the whole draw.
float4 fw_material_texture(uint n, float2 uv) {
    if (n == 0u) return fw_texture_0.Sample(fw_sampler_0, uv);
    if (n == 1u) return fw_texture_1.Sample(fw_sampler_1, uv);
    if (n == 2u) return fw_texture_2.Sample(fw_sampler_2, uv);
    if (n == 3u) return fw_texture_3.Sample(fw_sampler_3, uv);
    if (n == 4u) return fw_texture_4.Sample(fw_sampler_4, uv);
    if (n == 5u) return fw_texture_5.Sample(fw_sampler_5, uv);
    return fw_texture_6.Sample(fw_sampler_6, uv);
}
#endif

// With indexed materials, it says which material the functions below read. A fragment shader then
// calls it first, with the `fw_material(id)` that the vertex shader has sent on.
void fw_use_material(uint material) { fw_used_material = material; }

// The primitive that an instance draws: pass SV_InstanceID. If that primitive has instances,
// `fw_transform` and `fw_previous_transform` then give this one's. Its material is then in use.
uint fw_instance_id(uint instance_index) {
    uint id = fw_drawn_id(fw_draw.list, instance_index);
    fw_use_material(fw_material(id));
    return id;
}

// The material's colour times its texture.
float4 fw_base_color(float2 uv) { return framewright_material().base_color * framewright_sample(uv); }

float3 fw_emissive() { return framewright_material().emissive; }
// Four of the material's 16 constants. `row` is below 4.
float4 fw_material_constants(uint row) { return framewright_material().constants[row]; }
// Zero unless the material is masked.
float fw_alpha_cutoff() { return framewright_material().alpha_cutoff; }
bool fw_is_unlit() { return (framewright_material().flags & 1u) != 0u; }
#endif

#ifdef FRAMEWRIGHT_CULL_TEST
[[vk::binding(8, 0)]] RWStructuredBuffer<uint> fw_candidate_words;
[[vk::binding(9, 0)]] RWStructuredBuffer<uint> fw_visibility_bits;

// You define it. It is called for each primitive and each instance in the frustum, and
// `fw_transform(id)` gives the instance's transform.
bool fw_keep(uint id);

[numthreads(128, 1, 1)]
void main(uint3 thread : SV_DispatchThreadID) {
    uint n = thread.y * fw_candidate_words[0] * 128u + thread.x;
    if (n >= fw_candidate_words[3]) return;
    uint at = 4u + 3u * n;
    // An earlier test marks what it has rejected with all ones.
    if (fw_candidate_words[at + 2u] == 0xffffffffu) return;
    uint id = fw_candidate_words[at];
    framewright_select(id, fw_candidate_words[at + 1u]);
    if (!fw_keep(id)) {
        uint bit = fw_candidate_words[at + 2u];
        InterlockedAnd(fw_visibility_bits[bit / 32u], ~(1u << (bit % 32u)));
        fw_candidate_words[at + 2u] = 0xffffffffu;
    }
}
#endif

#endif
