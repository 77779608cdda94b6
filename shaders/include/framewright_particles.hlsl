// Framewright's particles, for a host's Vulkan HLSL shaders in a particle pass. It goes after
// framewright.hlsl. Call the `fw_` functions: the records' layouts may change.
//
// FRAMEWRIGHT_PARTICLE_TEXTURE  define it in a fragment shader that calls `fw_particle_texture`
// FRAMEWRIGHT_PARTICLE_SHADING  define it to get the pass's own fragment shader, and define
//                               `fw_shade_particle` after this file

#ifndef FRAMEWRIGHT_PARTICLES_HLSL
#define FRAMEWRIGHT_PARTICLES_HLSL

struct FwParticleRecord { float3 position; float size; uint2 color; uint rotation_frame; uint id; };

struct FwEffectInstanceRecord {
    float3 x_axis; uint tie_break;
    float3 y_axis; uint seen;
    float3 z_axis; float scale;
    float3 origin; float margin;
    float4 tint;
};

struct FwParticleDrawRecord {
    float4 base_color;
    float3 emissive; float soft;
    float3 axis; float extent;
    float3 forward; uint flags;
    uint flipbook; uint capacity; uint index_count;
    uint direction; uint key; uint age; uint row; uint identity; uint split;
    uint living;
    uint max_lights;
    uint band; uint other; uint sort_round;
    uint layer_grid;
    uint first_index;
};

struct FwParticleStyleRecord {
    float4 values[19];
    uint4 columns[5];
    uint given; uint flags; uint shading;
};

// A particle, for one vertex.
struct FwParticle {
    // Its centre, in relative space.
    float3 position;
    float size;
    float4 color;
    // In radians.
    float rotation;
    float frame;
    uint id;
    // The renderer's `custom` input.
    float4 custom;
    // Which corner of its quad the vertex is, from (0, 0) to (1, 1). A ribbon's X runs along it.
    float2 corner;
    // In a ribbon, the way from the particle before it to the one after it.
    float3 along;
    // If not, put the vertex outside clip space.
    bool is_shown;
};

[[vk::push_constant]] ConstantBuffer<FwParticleDrawRecord> fw_particle_draw;
[[vk::binding(0, 2)]] StructuredBuffer<FwParticleRecord> fw_particle_records;
[[vk::binding(1, 2)]] StructuredBuffer<uint> fw_particle_words;
[[vk::binding(2, 2)]] StructuredBuffer<FwEffectInstanceRecord> fw_effect_instances;
[[vk::binding(3, 2)]] StructuredBuffer<uint4> fw_particle_lists;
[[vk::binding(4, 2)]] cbuffer FwParticleStyle { FwParticleStyleRecord fw_particle_style; };

uint framewright_instance_count() {
    uint count, stride;
    fw_effect_instances.GetDimensions(count, stride);
    return count;
}

float4 framewright_halves(uint2 bits) {
    return float4(f16tof32(bits.x & 0xffffu), f16tof32(bits.x >> 16u), f16tof32(bits.y & 0xffffu), f16tof32(bits.y >> 16u));
}

static const uint FRAMEWRIGHT_SORTED = 112u;
static const uint FRAMEWRIGHT_RIBBON = 128u;
static const uint FRAMEWRIGHT_CLOSED = 1u;
static const uint FRAMEWRIGHT_CUSTOM = 18u;

bool framewright_has(uint flags) { return (fw_particle_draw.flags & flags) != 0u; }
bool framewright_has_style(uint flags) { return (fw_particle_style.flags & flags) != 0u; }
bool framewright_is_given(uint which) { return ((fw_particle_style.given >> which) & 1u) != 0u; }

// The renderer's `shading` number.
uint fw_particle_shading() { return fw_particle_style.shading; }

// The record that a draw call draws nth, or for a ribbon its place in the list of links.
uint framewright_item(uint n) {
    if (framewright_has(FRAMEWRIGHT_SORTED)) {
        return fw_particle_lists[16u + fw_particle_lists[fw_particle_draw.band].y + n].w & 0x0fffffffu;
    }
    if (framewright_has(FRAMEWRIGHT_RIBBON) || fw_particle_draw.living == 0u) return n;
    return fw_particle_words[fw_particle_draw.living + n];
}

FwParticle framewright_particle(uint index) {
    FwParticleRecord record = fw_particle_records[index];
    uint owner = fw_particle_words[4u + index] & 0x01ffffffu;
    FwEffectInstanceRecord instance = fw_effect_instances[min(owner, framewright_instance_count() - 1u)];
    FwParticle it;
    it.position = instance.x_axis * record.position.x + instance.y_axis * record.position.y
        + instance.z_axis * record.position.z + instance.origin;
    it.size = abs(record.size) * instance.scale;
    it.color = framewright_halves(record.color) * instance.tint;
    it.rotation = float(record.rotation_frame & 0xffffu) * (6.2831853 / 65536.0);
    it.frame = float(record.rotation_frame >> 16u) / 64.0;
    it.id = record.id;
    it.custom = fw_particle_style.values[FRAMEWRIGHT_CUSTOM];
    uint columns = fw_particle_style.columns[FRAMEWRIGHT_CUSTOM / 4u][FRAMEWRIGHT_CUSTOM % 4u];
    for (uint part = 0u; part < (columns & 7u); part++) {
        it.custom[part] = asfloat(fw_particle_words[4u + ((columns >> 3u) + part) * fw_particle_draw.capacity + index]);
    }
    it.corner = float2(0.0, 0.0);
    it.along = float3(0.0, 0.0, 0.0);
    it.is_shown = owner < framewright_instance_count() && instance.seen != 0u;
    return it;
}

// The particle that an instance of a mesh shows.
FwParticle fw_mesh_particle(uint instance_index) { return framewright_particle(framewright_item(instance_index)); }

uint4 framewright_link(uint link) { return fw_particle_lists[16u + 2u * fw_particle_draw.capacity + link]; }

uint framewright_neighbour(uint link, int steps) {
    uint2 strip = framewright_link(link).yz;
    int count = int(strip.y - strip.x) + 1;
    int place = int(link - strip.x) + steps;
    return strip.x + uint(framewright_has_style(FRAMEWRIGHT_CLOSED) ? (place + count) % count : clamp(place, 0, count - 1));
}

// The particle of a vertex of a sprite, or of a ribbon's segment, which has one at each end.
FwParticle fw_quad_particle(uint vertex_index, uint instance_index) {
    uint4 band = fw_particle_lists[fw_particle_draw.band];
    uint quad = instance_index * band.w + vertex_index / 4u;
    uint pieces = (fw_particle_draw.flags >> 28u) + 1u;
    uint item = framewright_item(min(quad / pieces, band.z - 1u));
    uint2 corner = uint2(vertex_index & 1u, (vertex_index >> 1u) & 1u);
    FwParticle it;
    if (framewright_has(FRAMEWRIGHT_RIBBON)) {
        uint link = framewright_neighbour(item, int(corner.x));
        it = framewright_particle(framewright_link(link).x);
        it.along = framewright_particle(framewright_link(framewright_neighbour(link, 1)).x).position
            - framewright_particle(framewright_link(framewright_neighbour(link, -1)).x).position;
        it.is_shown = it.is_shown && framewright_neighbour(item, 1) != item;
    } else {
        it = framewright_particle(item);
    }
    it.corner = float2(corner);
    it.is_shown = it.is_shown && quad / pieces < band.z && quad % pieces == 0u;
    return it;
}

#if defined(FRAMEWRIGHT_PARTICLE_TEXTURE) || defined(FRAMEWRIGHT_PARTICLE_SHADING)
[[vk::binding(5, 2)]] Texture2DArray<float4> fw_particle_frames;
[[vk::binding(6, 2)]] SamplerState fw_particle_sampler;

float2 framewright_layer_size(Texture2DArray<float4> image, SamplerState filtering) {
    uint width, height, layers;
    image.GetDimensions(width, height, layers);
    return float2(width, height);
}

float4 framewright_sample_layer(Texture2DArray<float4> image, SamplerState filtering, float2 uv, uint layer) {
    return image.Sample(filtering, float3(uv, layer));
}

float4 framewright_sample_by(Texture2DArray<float4> image, SamplerState filtering, float2 uv, uint layer, float2 across, float2 down) {
    return image.SampleGrad(filtering, float3(uv, layer), across, down);
}

static const uint FRAMEWRIGHT_BLEND_FRAMES = 4096u;
static const uint FRAMEWRIGHT_ALPHA_WEIGHTED = 0x10000u;
static const uint FRAMEWRIGHT_TEXTURE_WRAPS = 64u;
static const uint FRAMEWRIGHT_TEXTURE_REGION = 6u;

// Reads a part of a layer as if it were a whole texture. `wraps` is the style's flag for doing so across.
float4 framewright_sample_part(Texture2DArray<float4> image, SamplerState filtering, float2 uv, uint layer, float4 part, uint wraps) {
    // Half a texel in from the edge, so that what lies beside it does not show at full size.
    float2 margin = min(0.5 / (framewright_layer_size(image, filtering) * part.zw), 0.5);
    float2 wrapped = float2(framewright_has_style(wraps) ? frac(uv.x) : uv.x, framewright_has_style(2u * wraps) ? frac(uv.y) : uv.y);
    float2 at = part.xy + clamp(wrapped, margin, 1.0 - margin) * part.zw;
    return framewright_sample_by(image, filtering, at, layer, ddx(uv) * part.zw, ddy(uv) * part.zw);
}

float4 framewright_frame(float2 uv, uint frame) {
    uint2 grid = uint2(fw_particle_draw.layer_grid & 0xffffu, fw_particle_draw.layer_grid >> 16u);
    uint in_layer = grid.x * grid.y;
    if (in_layer == 1u && !framewright_is_given(FRAMEWRIGHT_TEXTURE_REGION)) {
        return framewright_sample_layer(fw_particle_frames, fw_particle_sampler, uv, frame);
    }
    float4 region = fw_particle_style.values[FRAMEWRIGHT_TEXTURE_REGION];
    float2 size = region.zw / float2(grid);
    float4 part = float4(region.xy + float2(frame % grid.x, frame % in_layer / grid.x) * size, size);
    return framewright_sample_part(fw_particle_frames, fw_particle_sampler, uv, frame / in_layer, part, FRAMEWRIGHT_TEXTURE_WRAPS);
}

// The renderer's texture, or white, in one frame of its flipbook.
float4 fw_particle_texture(float2 uv, float frame) {
    uint first = uint(frame) % (fw_particle_draw.flipbook & 0xffffu);
    float4 texel = framewright_frame(uv, first);
    if (framewright_has(FRAMEWRIGHT_BLEND_FRAMES)) {
        uint next = first + 1u >= (fw_particle_draw.flipbook >> 16u) ? 0u : first + 1u;
        texel = lerp(texel, framewright_frame(uv, next), frac(frame));
    }
    if (framewright_has(FRAMEWRIGHT_ALPHA_WEIGHTED)) texel.rgb = min(texel.rgb / max(texel.a, 1e-6), 1.0);
    return texel;
}
#endif

#ifdef FRAMEWRIGHT_PARTICLE_SHADING
struct FwParticleVertexRecord {
    float4 clip_position : SV_Position;
    [[vk::location(0)]] float4 color : TEXCOORD0;
    // Those of the texture, and those of the mask.
    [[vk::location(1)]] float4 uvs : TEXCOORD1;
    [[vk::location(2)]] float4 relative_size : TEXCOORD2;
    // With each of these goes one of the shape's own coordinates.
    [[vk::location(3)]] float4 normal_u : TEXCOORD3;
    [[vk::location(4)]] float4 edge_color_v : TEXCOORD4;
    // The threshold, the softness, the edge's width, and the distortion.
    [[vk::location(5)]] float4 erosion : TEXCOORD5;
    [[vk::location(6)]] float3 emission : TEXCOORD6;
    [[vk::location(7)]] float4 custom : TEXCOORD7;
    // In 64ths.
    [[vk::location(8)]] nointerpolation uint frame : TEXCOORD8;
};

struct FwParticleSurfaceRecord {
    float4 texel;
    float4 color;
    // What all that it gives and covers is multiplied by.
    float coverage;
    bool is_hole;
};

[[vk::binding(0, 1)]] Texture2D<float4> fw_scene_depth;
[[vk::binding(7, 2)]] Texture2DArray<float4> fw_particle_mask;
[[vk::binding(8, 2)]] SamplerState fw_particle_mask_sampler;

// The scene's depth at the nearest pixel.
float framewright_depth(float2 pixel) {
    uint width, height;
    fw_scene_depth.GetDimensions(width, height);
    return fw_scene_depth.Load(int3(clamp(pixel, 0.0, float2(width, height) - 1.0), 0)).x;
}

float4 framewright_clip_direction(float3 direction) {
    return fw_view_record.clip_from_relative[0] * direction.x + fw_view_record.clip_from_relative[1] * direction.y
        + fw_view_record.clip_from_relative[2] * direction.z;
}

static const uint FRAMEWRIGHT_FACE_PLANE = 4u;
static const uint FRAMEWRIGHT_ADDITIVE = 256u;
static const uint FRAMEWRIGHT_PREMULTIPLIED = 512u;
static const uint FRAMEWRIGHT_OPAQUE = 1024u;
static const uint FRAMEWRIGHT_TEXTURED = 2048u;
static const uint FRAMEWRIGHT_UNLIT = 8192u;
static const uint FRAMEWRIGHT_UPSIDE_DOWN = 16384u;
static const uint FRAMEWRIGHT_ENCODES_SRGB = 0x100000u;
static const uint FRAMEWRIGHT_HAS_DEPTH = 0x200000u;
static const uint FRAMEWRIGHT_MASKED = 8u;
static const uint FRAMEWRIGHT_MASK_IS_SRGB = 32u;
static const uint FRAMEWRIGHT_MASK_WRAPS = 256u;
static const uint FRAMEWRIGHT_ORIENTATION = 3u;
static const uint FRAMEWRIGHT_SPIN_AXIS = 5u;
static const uint FRAMEWRIGHT_MASK_REGION = 9u;
static const uint FRAMEWRIGHT_EROSION = 12u;

// The pixel that is being shaded, with its normal and its emission made final.
static FwParticleVertexRecord fw_shaded;

// Its place in the target, its relative position, and its unit normal.
float2 fw_particle_pixel() { return fw_shaded.clip_position.xy; }
float3 fw_particle_position() { return fw_shaded.relative_size.xyz; }
float3 fw_particle_normal() { return fw_shaded.normal_u.xyz; }
// The shape's own texture coordinates, before any repeat or offset.
float2 fw_particle_uv() { return float2(fw_shaded.normal_u.w, fw_shaded.edge_color_v.w); }
// The renderer's emission, with its material's and its eroding edge's.
float3 fw_particle_emission() { return fw_shaded.emission; }
float4 fw_particle_custom() { return fw_shaded.custom; }
bool fw_particle_is_lit() { return !framewright_has(FRAMEWRIGHT_UNLIT); }

bool framewright_is_mesh() { return fw_particle_draw.index_count != 0u; }

// No texture is empty, but a driver cannot know that. If a uniform alone counts the loop over the lights,
// lavapipe 22 compiles the shader anew for each draw, and never frees those copies.
uint framewright_light_count() {
    return fw_light_count() * min(uint(framewright_layer_size(fw_particle_frames, fw_particle_sampler).x), 1u);
}

// How much of a light reaches a pixel whose normal has this cosine with it. Light reaches round a cloud.
float framewright_facing(float cosine, bool is_cloud) {
    float wrapped = 0.5 + 0.5 * cosine;
    return is_cloud ? wrapped * wrapped : max(cosine, 0.0);
}

// The view's light on the pixel. A mesh or a flat quad is lit as by `fw_diffuse_light`. What turns to the
// camera stands for a cloud, and a light within it is no brighter than one at its edge.
float3 fw_particle_light() {
    bool is_cloud = !(framewright_is_mesh() || framewright_has(FRAMEWRIGHT_FACE_PLANE)
        || framewright_is_given(FRAMEWRIGHT_ORIENTATION) || framewright_is_given(FRAMEWRIGHT_SPIN_AXIS));
    float radius = is_cloud ? 0.5 * fw_shaded.relative_size.w : 0.0;
    float sun = framewright_facing(dot(fw_particle_normal(), fw_view_record.to_sun), is_cloud);
    float3 sum = fw_view_record.ambient + fw_view_record.sun_color * sun;
    for (uint n = 0u; n < framewright_light_count(); n++) {
        FwLight light = fw_light(n);
        float3 to_light = light.position - fw_particle_position();
        float share = dot(to_light, to_light) / (light.range * light.range);
        float squared = max(dot(to_light, to_light), max(radius * radius, 1e-4));
        float facing = framewright_facing(dot(fw_particle_normal(), to_light) * rsqrt(squared), is_cloud);
        sum += light.color * (saturate(1.0 - share * share) * facing / squared);
    }
    return sum;
}

// What the built-in pass makes of a colour.
float4 fw_default_particle_shading(float4 color) {
    float3 rgb = color.rgb;
    if (fw_particle_is_lit()) rgb *= fw_particle_light();
    return float4(rgb + fw_particle_emission(), color.a);
}

// You define it. It takes a pixel's colour with its texture, and returns the colour to blend.
float4 fw_shade_particle(float4 color);

float framewright_srgb(float value) {
    return value <= 0.0031308 ? value * 12.92 : 1.055 * pow(max(value, 1e-6), 1.0 / 2.4) - 0.055;
}

// The mask's red as it is stored, times its alpha.
float framewright_mask(float2 uv) {
    float4 texel;
    if (framewright_is_given(FRAMEWRIGHT_MASK_REGION)) {
        float4 region = fw_particle_style.values[FRAMEWRIGHT_MASK_REGION];
        texel = framewright_sample_part(fw_particle_mask, fw_particle_mask_sampler, uv, 0u, region, FRAMEWRIGHT_MASK_WRAPS);
    } else {
        texel = framewright_sample_layer(fw_particle_mask, fw_particle_mask_sampler, uv, 0u);
    }
    return (framewright_has_style(FRAMEWRIGHT_MASK_IS_SRGB) ? framewright_srgb(texel.r) : texel.r) * texel.a;
}

// From -1 to 1 across a sprite or a ribbon, with Y up.
float2 framewright_from_middle() {
    return (2.0 * fw_particle_uv() - 1.0) * float2(framewright_has(FRAMEWRIGHT_RIBBON) ? 0.0 : 1.0, -1.0);
}

float3 framewright_normal(float3 relative, float3 given) {
    float3 facet = normalize(cross(normalize(ddy(relative)), normalize(ddx(relative))));
    float3 toward_camera = framewright_has(FRAMEWRIGHT_UPSIDE_DOWN) ? -facet : facet;
    if (framewright_is_mesh() && dot(given, given) > 1e-8) {
        return normalize(dot(given, toward_camera) < 0.0 ? -given : given);
    }
    return normalize(given + toward_camera * sqrt(saturate(1.0 - dot(given, given))));
}

// Applies the texture, the mask and the erosion.
FwParticleSurfaceRecord framewright_surface() {
    fw_shaded.normal_u.xyz = framewright_normal(fw_particle_position(), fw_shaded.normal_u.xyz);
    FwParticleSurfaceRecord it;
    it.texel = float4(1.0, 1.0, 1.0, 1.0);
    it.coverage = 1.0;
    bool is_opaque = framewright_has(FRAMEWRIGHT_OPAQUE);
    if (framewright_has(FRAMEWRIGHT_TEXTURED)) {
        it.texel = fw_particle_texture(fw_shaded.uvs.xy, float(fw_shaded.frame) / 64.0);
    } else if (!framewright_is_mesh() && !is_opaque) {
        float falloff = saturate(1.0 - dot(framewright_from_middle(), framewright_from_middle()));
        it.coverage = falloff * falloff;
    }
    it.color = fw_shaded.color * it.texel;
    it.is_hole = framewright_is_mesh() && fw_particle_draw.extent > 0.0 && it.color.a < fw_particle_draw.extent;
    if (framewright_has_style(FRAMEWRIGHT_MASKED)) it.coverage *= framewright_mask(fw_shaded.uvs.zw);
    float shape = it.texel.a * it.coverage;
    if (framewright_is_given(FRAMEWRIGHT_EROSION)) {
        float threshold = fw_shaded.erosion.x;
        float above = shape - threshold;
        float width = max(fw_shaded.erosion.z, 1e-5);
        // The edge fades in with the threshold, so that a surface which is still whole does not glow.
        float glow = saturate(1.0 - above / width) * saturate(threshold / width);
        fw_shaded.emission += fw_shaded.edge_color_v.rgb * glow;
        it.coverage = saturate(above / max(fw_shaded.erosion.y, 1e-5));
        if (!framewright_has(FRAMEWRIGHT_PREMULTIPLIED)) it.color.a = fw_shaded.color.a;
        it.is_hole = it.is_hole || above < 0.0 || threshold >= 1.0;
    } else if (is_opaque && framewright_has_style(FRAMEWRIGHT_MASKED)) {
        it.is_hole = it.is_hole || shape < 0.5;
    }
    // Nothing multiplies such a colour by its alpha later.
    if (framewright_has(FRAMEWRIGHT_PREMULTIPLIED)) fw_shaded.emission *= saturate(it.color.a);
    return it;
}

// How far the scene at a pixel lies behind the one that is being shaded.
float framewright_gap(float2 pixel) {
    float stored = framewright_depth(pixel);
    float2 start = fw_clip_position(float3(0.0, 0.0, 0.0)).zw;
    float2 slope = framewright_clip_direction(fw_particle_draw.forward).zw;
    float divisor = stored * slope.y - slope.x;
    // An infinite far plane is where the divisor vanishes, give or take its rounding.
    if (abs(divisor) <= 1e-12 + 3e-7 * abs(slope.x)) return 1e30;
    return (start.x - stored * start.y) / divisor - dot(fw_particle_position(), fw_particle_draw.forward);
}

float4 framewright_shade() {
    FwParticleSurfaceRecord surface = framewright_surface();
    float coverage = surface.is_hole ? 0.0 : surface.coverage;
    if (framewright_has(FRAMEWRIGHT_HAS_DEPTH) && fw_particle_draw.soft > 0.0) {
        coverage *= saturate(framewright_gap(fw_particle_pixel()) / fw_particle_draw.soft);
    }
    float4 color = fw_shade_particle(surface.color);
    if (framewright_has(FRAMEWRIGHT_ENCODES_SRGB)) {
        color.rgb = float3(framewright_srgb(color.r), framewright_srgb(color.g), framewright_srgb(color.b));
    }
    if (framewright_has(FRAMEWRIGHT_OPAQUE)) {
        if (surface.is_hole) discard;
        return float4(color.rgb, 1.0);
    }
    bool is_additive = framewright_has(FRAMEWRIGHT_ADDITIVE);
    float weight = is_additive ? color.a : saturate(color.a);
    return float4(color.rgb * (framewright_has(FRAMEWRIGHT_PREMULTIPLIED) ? 1.0 : weight), is_additive ? 0.0 : weight) * coverage;
}

float4 main(FwParticleVertexRecord pixel) : SV_Target {
    fw_shaded = pixel;
    return framewright_shade();
}
#endif

#endif
