// Framewright's scene, for a host's HLSL shaders on Vulkan. Call the `fw_` functions: the records'
// layouts may change. A *relative* position is in the world's axes, with the camera at the origin.
//
// FRAMEWRIGHT_SET        the descriptor set, 0 by default
// FRAMEWRIGHT_MESH_PASS  define it in shaders for the mesh pass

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

struct FwLight { float3 position; float range; float3 color; uint padding; };

// From a primitive's own space to relative space. `basis[n]` is axis n: use `mul(v, basis)`.
struct FwTransform { float3x3 basis; float3 origin; };

struct FwBounds { float3 center; float3 half_extent; };

[[vk::binding(0, FRAMEWRIGHT_SET)]] cbuffer FwView { FwViewRecord fw_view_record; };
[[vk::binding(1, FRAMEWRIGHT_SET)]] StructuredBuffer<FwTransformRecord> fw_transform_records;
[[vk::binding(2, FRAMEWRIGHT_SET)]] StructuredBuffer<FwTransformRecord> fw_previous_records;
[[vk::binding(3, FRAMEWRIGHT_SET)]] StructuredBuffer<FwStateRecord> fw_state_records;
[[vk::binding(5, FRAMEWRIGHT_SET)]] cbuffer FwLights { FwLight fw_light_records[256]; };

FwTransform fw_unpack(FwTransformRecord record) {
    // Tiles are subtracted as integers, so that nothing large is ever a float.
    int3 tiles = int3(record.tile_x, record.tile_y, record.tile_z) - fw_view_record.tile;
    FwTransform transform;
    transform.basis = float3x3(record.x_axis, record.y_axis, record.z_axis);
    transform.origin = float3(tiles) * 256.0 + (record.offset - fw_view_record.offset);
    return transform;
}

FwTransform fw_transform(uint id) { return fw_unpack(fw_transform_records[id]); }

// The transform of the last rendered frame, relative to this frame's camera.
FwTransform fw_previous_transform(uint id) {
    uint stamp = fw_transform_records[id].stamp;
    if ((stamp & 1u) == 0u && stamp - fw_view_record.motion.x < fw_view_record.motion.y) {
        return fw_unpack(fw_previous_records[id]);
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
// Vertex locations: 0 position, 1 normal, 2 texture coordinates, 3 colour.

struct FwDraw {
    float4 base_color;
    float3 emissive; float alpha_cutoff;
    uint first; uint stride; uint flags;
};

[[vk::push_constant]] ConstantBuffer<FwDraw> fw_draw;
[[vk::binding(4, 0)]] StructuredBuffer<uint> fw_instance_ids;
[[vk::binding(0, 1)]] Texture2D fw_texture;
[[vk::binding(1, 1)]] SamplerState fw_sampler;

// The primitive that an instance draws: pass SV_InstanceID.
uint fw_instance_id(uint instance_index) {
    return fw_instance_ids[fw_draw.first + instance_index * fw_draw.stride];
}

// The material's colour times its texture.
float4 fw_base_color(float2 uv) { return fw_draw.base_color * fw_texture.Sample(fw_sampler, uv); }

float3 fw_emissive() { return fw_draw.emissive; }
// Zero unless the material is masked.
float fw_alpha_cutoff() { return fw_draw.alpha_cutoff; }
bool fw_is_unlit() { return (fw_draw.flags & 1u) != 0u; }
#endif

#endif
