// Framewright's particles, for a host's Vulkan GLSL shaders in a particle pass. It goes after
// framewright.glsl. Call the `fw_` functions: the records' layouts may change.
//
// FRAMEWRIGHT_PARTICLE_TEXTURE  define it in a fragment shader that calls `fw_particle_texture`
// FRAMEWRIGHT_PARTICLE_SHADING  define it to get the pass's own fragment shader, and define
//                               `fw_shade_particle` after this file

#ifndef FRAMEWRIGHT_PARTICLES_GLSL
#define FRAMEWRIGHT_PARTICLES_GLSL

struct FwParticleRecord { vec3 position; float size; uvec2 color; uint rotation_frame; uint id; };

struct FwEffectInstanceRecord {
    vec3 x_axis; uint tie_break;
    vec3 y_axis; uint seen;
    vec3 z_axis; float scale;
    vec3 origin; float margin;
    vec4 tint;
};

struct FwParticleDrawRecord {
    vec4 base_color;
    vec3 emissive; float soft;
    vec3 axis; float extent;
    vec3 forward; uint flags;
    uint flipbook; uint capacity; uint index_count;
    uint direction; uint key; uint age; uint row; uint identity; uint split;
    uint living;
    uint max_lights;
    uint band; uint other; uint sort_round;
    uint layer_grid;
    uint first_index;
};

struct FwParticleStyleRecord {
    vec4 values[19];
    uvec4 columns[5];
    uint given; uint flags; uint shading;
};

// A particle, for one vertex.
struct FwParticle {
    // Its centre, in relative space.
    vec3 position;
    float size;
    vec4 color;
    // In radians.
    float rotation;
    float frame;
    uint id;
    // The renderer's `custom` input.
    vec4 custom;
    // Which corner of its quad the vertex is, from (0, 0) to (1, 1). A ribbon's X runs along it.
    vec2 corner;
    // In a ribbon, the way from the particle before it to the one after it.
    vec3 along;
    // If not, put the vertex outside clip space.
    bool is_shown;
};

layout(push_constant, std430) uniform FwParticleDraw { FwParticleDrawRecord fw_particle_draw; };
layout(set = 2, binding = 0, std430) readonly buffer FwParticles { FwParticleRecord fw_particle_records[]; };
layout(set = 2, binding = 1, std430) readonly buffer FwParticleWords { uint fw_particle_words[]; };
layout(set = 2, binding = 2, std430) readonly buffer FwEffectInstances { FwEffectInstanceRecord fw_effect_instances[]; };
layout(set = 2, binding = 3, std430) readonly buffer FwParticleLists { uvec4 fw_particle_lists[]; };
layout(set = 2, binding = 4, std140) uniform FwParticleStyle { FwParticleStyleRecord fw_particle_style; };

uint framewright_instance_count() { return uint(fw_effect_instances.length()); }
vec4 framewright_halves(uvec2 bits) { return vec4(unpackHalf2x16(bits.x), unpackHalf2x16(bits.y)); }

const uint FRAMEWRIGHT_SORTED = 112u;
const uint FRAMEWRIGHT_RIBBON = 128u;
const uint FRAMEWRIGHT_CLOSED = 1u;
const uint FRAMEWRIGHT_CUSTOM = 18u;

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
        it.custom[part] = uintBitsToFloat(fw_particle_words[4u + ((columns >> 3u) + part) * fw_particle_draw.capacity + index]);
    }
    it.corner = vec2(0.0, 0.0);
    it.along = vec3(0.0, 0.0, 0.0);
    it.is_shown = owner < framewright_instance_count() && instance.seen != 0u;
    return it;
}

// The particle that an instance of a mesh shows.
FwParticle fw_mesh_particle(uint instance_index) { return framewright_particle(framewright_item(instance_index)); }

uvec4 framewright_link(uint link) { return fw_particle_lists[16u + 2u * fw_particle_draw.capacity + link]; }

uint framewright_neighbour(uint link, int steps) {
    uvec2 strip = framewright_link(link).yz;
    int count = int(strip.y - strip.x) + 1;
    int place = int(link - strip.x) + steps;
    return strip.x + uint(framewright_has_style(FRAMEWRIGHT_CLOSED) ? (place + count) % count : clamp(place, 0, count - 1));
}

// The particle of a vertex of a sprite, or of a ribbon's segment, which has one at each end.
FwParticle fw_quad_particle(uint vertex_index, uint instance_index) {
    uvec4 band = fw_particle_lists[fw_particle_draw.band];
    uint quad = instance_index * band.w + vertex_index / 4u;
    uint pieces = (fw_particle_draw.flags >> 28u) + 1u;
    uint item = framewright_item(min(quad / pieces, band.z - 1u));
    uvec2 corner = uvec2(vertex_index & 1u, (vertex_index >> 1u) & 1u);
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
    it.corner = vec2(corner);
    it.is_shown = it.is_shown && quad / pieces < band.z && quad % pieces == 0u;
    return it;
}

#if defined(FRAMEWRIGHT_PARTICLE_TEXTURE) || defined(FRAMEWRIGHT_PARTICLE_SHADING)
layout(set = 2, binding = 5) uniform texture2DArray fw_particle_frames;
layout(set = 2, binding = 6) uniform sampler fw_particle_sampler;

vec2 framewright_layer_size(texture2DArray image, sampler filtering) {
    return vec2(textureSize(sampler2DArray(image, filtering), 0).xy);
}

vec4 framewright_sample_layer(texture2DArray image, sampler filtering, vec2 uv, uint layer) {
    return texture(sampler2DArray(image, filtering), vec3(uv, layer));
}

vec4 framewright_sample_by(texture2DArray image, sampler filtering, vec2 uv, uint layer, vec2 across, vec2 down) {
    return textureGrad(sampler2DArray(image, filtering), vec3(uv, layer), across, down);
}

const uint FRAMEWRIGHT_BLEND_FRAMES = 4096u;
const uint FRAMEWRIGHT_ALPHA_WEIGHTED = 0x10000u;
const uint FRAMEWRIGHT_TEXTURE_WRAPS = 64u;
const uint FRAMEWRIGHT_TEXTURE_REGION = 6u;

// Reads a part of a layer as if it were a whole texture. `wraps` is the style's flag for doing so across.
vec4 framewright_sample_part(texture2DArray image, sampler filtering, vec2 uv, uint layer, vec4 part, uint wraps) {
    // Half a texel in from the edge, so that what lies beside it does not show at full size.
    vec2 margin = min(0.5 / (framewright_layer_size(image, filtering) * part.zw), 0.5);
    vec2 wrapped = vec2(framewright_has_style(wraps) ? fract(uv.x) : uv.x, framewright_has_style(2u * wraps) ? fract(uv.y) : uv.y);
    vec2 at = part.xy + clamp(wrapped, margin, 1.0 - margin) * part.zw;
    return framewright_sample_by(image, filtering, at, layer, dFdx(uv) * part.zw, dFdy(uv) * part.zw);
}

vec4 framewright_frame(vec2 uv, uint frame) {
    uvec2 grid = uvec2(fw_particle_draw.layer_grid & 0xffffu, fw_particle_draw.layer_grid >> 16u);
    uint in_layer = grid.x * grid.y;
    if (in_layer == 1u && !framewright_is_given(FRAMEWRIGHT_TEXTURE_REGION)) {
        return framewright_sample_layer(fw_particle_frames, fw_particle_sampler, uv, frame);
    }
    vec4 region = fw_particle_style.values[FRAMEWRIGHT_TEXTURE_REGION];
    vec2 size = region.zw / vec2(grid);
    vec4 part = vec4(region.xy + vec2(frame % grid.x, frame % in_layer / grid.x) * size, size);
    return framewright_sample_part(fw_particle_frames, fw_particle_sampler, uv, frame / in_layer, part, FRAMEWRIGHT_TEXTURE_WRAPS);
}

// The renderer's texture, or white, in one frame of its flipbook.
vec4 fw_particle_texture(vec2 uv, float frame) {
    uint first = uint(frame) % (fw_particle_draw.flipbook & 0xffffu);
    vec4 texel = framewright_frame(uv, first);
    if (framewright_has(FRAMEWRIGHT_BLEND_FRAMES)) {
        uint next = first + 1u >= (fw_particle_draw.flipbook >> 16u) ? 0u : first + 1u;
        texel = mix(texel, framewright_frame(uv, next), fract(frame));
    }
    if (framewright_has(FRAMEWRIGHT_ALPHA_WEIGHTED)) texel.rgb = min(texel.rgb / max(texel.a, 1e-6), 1.0);
    return texel;
}
#endif

#ifdef FRAMEWRIGHT_PARTICLE_SHADING
struct FwParticleVertexRecord {
    vec4 clip;
    vec4 color;
    // Those of the texture, and those of the mask.
    vec4 uvs;
    vec4 relative_size;
    // With each of these goes one of the shape's own coordinates.
    vec4 normal_u;
    vec4 edge_color_v;
    // The threshold, the softness, the edge's width, and the distortion.
    vec4 erosion;
    vec3 emission;
    vec4 custom;
    // In 64ths.
    uint frame;
};

struct FwParticleSurfaceRecord {
    vec4 texel;
    vec4 color;
    // What all that it gives and covers is multiplied by.
    float coverage;
    bool is_hole;
};

layout(set = 1, binding = 0) uniform texture2D fw_scene_depth;
layout(set = 2, binding = 7) uniform texture2DArray fw_particle_mask;
layout(set = 2, binding = 8) uniform sampler fw_particle_mask_sampler;

// The scene's depth at the nearest pixel. The sampler has no say in it.
float framewright_depth(vec2 pixel) {
    vec2 last = vec2(textureSize(sampler2D(fw_scene_depth, fw_particle_sampler), 0)) - 1.0;
    return texelFetch(sampler2D(fw_scene_depth, fw_particle_sampler), ivec2(clamp(pixel, vec2(0.0), last)), 0).x;
}

vec4 framewright_clip_direction(vec3 direction) { return fw_view_record.clip_from_relative * vec4(direction, 0.0); }
float framewright_saturate(float value) { return clamp(value, 0.0, 1.0); }

const uint FRAMEWRIGHT_FACE_PLANE = 4u;
const uint FRAMEWRIGHT_ADDITIVE = 256u;
const uint FRAMEWRIGHT_PREMULTIPLIED = 512u;
const uint FRAMEWRIGHT_OPAQUE = 1024u;
const uint FRAMEWRIGHT_TEXTURED = 2048u;
const uint FRAMEWRIGHT_UNLIT = 8192u;
const uint FRAMEWRIGHT_UPSIDE_DOWN = 16384u;
const uint FRAMEWRIGHT_ENCODES_SRGB = 0x100000u;
const uint FRAMEWRIGHT_HAS_DEPTH = 0x200000u;
const uint FRAMEWRIGHT_MASKED = 8u;
const uint FRAMEWRIGHT_MASK_IS_SRGB = 32u;
const uint FRAMEWRIGHT_MASK_WRAPS = 256u;
const uint FRAMEWRIGHT_ORIENTATION = 3u;
const uint FRAMEWRIGHT_SPIN_AXIS = 5u;
const uint FRAMEWRIGHT_MASK_REGION = 9u;
const uint FRAMEWRIGHT_EROSION = 12u;

// The pixel that is being shaded, with its normal and its emission made final.
FwParticleVertexRecord fw_shaded;

// Its place in the target, its relative position, and its unit normal.
vec2 fw_particle_pixel() { return fw_shaded.clip.xy; }
vec3 fw_particle_position() { return fw_shaded.relative_size.xyz; }
vec3 fw_particle_normal() { return fw_shaded.normal_u.xyz; }
// The shape's own texture coordinates, before any repeat or offset.
vec2 fw_particle_uv() { return vec2(fw_shaded.normal_u.w, fw_shaded.edge_color_v.w); }
// The renderer's emission, with its material's and its eroding edge's.
vec3 fw_particle_emission() { return fw_shaded.emission; }
vec4 fw_particle_custom() { return fw_shaded.custom; }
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
vec3 fw_particle_light() {
    bool is_cloud = !(framewright_is_mesh() || framewright_has(FRAMEWRIGHT_FACE_PLANE)
        || framewright_is_given(FRAMEWRIGHT_ORIENTATION) || framewright_is_given(FRAMEWRIGHT_SPIN_AXIS));
    float radius = is_cloud ? 0.5 * fw_shaded.relative_size.w : 0.0;
    float sun = framewright_facing(dot(fw_particle_normal(), fw_view_record.to_sun), is_cloud);
    vec3 sum = fw_view_record.ambient + fw_view_record.sun_color * sun;
    for (uint n = 0u; n < framewright_light_count(); n++) {
        FwLight light = fw_light(n);
        vec3 to_light = light.position - fw_particle_position();
        float share = dot(to_light, to_light) / (light.range * light.range);
        float squared = max(dot(to_light, to_light), max(radius * radius, 1e-4));
        float facing = framewright_facing(dot(fw_particle_normal(), to_light) * inversesqrt(squared), is_cloud);
        sum += light.color * (framewright_saturate(1.0 - share * share) * facing / squared);
    }
    return sum;
}

// What the built-in pass makes of a colour.
vec4 fw_default_particle_shading(vec4 color) {
    vec3 rgb = color.rgb;
    if (fw_particle_is_lit()) rgb *= fw_particle_light();
    return vec4(rgb + fw_particle_emission(), color.a);
}

// You define it. It takes a pixel's colour with its texture, and returns the colour to blend.
vec4 fw_shade_particle(vec4 color);

float framewright_srgb(float value) {
    return value <= 0.0031308 ? value * 12.92 : 1.055 * pow(max(value, 1e-6), 1.0 / 2.4) - 0.055;
}

// The mask's red as it is stored, times its alpha.
float framewright_mask(vec2 uv) {
    vec4 texel;
    if (framewright_is_given(FRAMEWRIGHT_MASK_REGION)) {
        vec4 region = fw_particle_style.values[FRAMEWRIGHT_MASK_REGION];
        texel = framewright_sample_part(fw_particle_mask, fw_particle_mask_sampler, uv, 0u, region, FRAMEWRIGHT_MASK_WRAPS);
    } else {
        texel = framewright_sample_layer(fw_particle_mask, fw_particle_mask_sampler, uv, 0u);
    }
    return (framewright_has_style(FRAMEWRIGHT_MASK_IS_SRGB) ? framewright_srgb(texel.r) : texel.r) * texel.a;
}

// From -1 to 1 across a sprite or a ribbon, with Y up.
vec2 framewright_from_middle() {
    return (2.0 * fw_particle_uv() - 1.0) * vec2(framewright_has(FRAMEWRIGHT_RIBBON) ? 0.0 : 1.0, -1.0);
}

vec3 framewright_normal(vec3 relative, vec3 given) {
    vec3 facet = normalize(cross(normalize(dFdy(relative)), normalize(dFdx(relative))));
    vec3 toward_camera = framewright_has(FRAMEWRIGHT_UPSIDE_DOWN) ? -facet : facet;
    if (framewright_is_mesh() && dot(given, given) > 1e-8) {
        return normalize(dot(given, toward_camera) < 0.0 ? -given : given);
    }
    return normalize(given + toward_camera * sqrt(framewright_saturate(1.0 - dot(given, given))));
}

// Applies the texture, the mask and the erosion.
FwParticleSurfaceRecord framewright_surface() {
    fw_shaded.normal_u.xyz = framewright_normal(fw_particle_position(), fw_shaded.normal_u.xyz);
    FwParticleSurfaceRecord it;
    it.texel = vec4(1.0, 1.0, 1.0, 1.0);
    it.coverage = 1.0;
    bool is_opaque = framewright_has(FRAMEWRIGHT_OPAQUE);
    if (framewright_has(FRAMEWRIGHT_TEXTURED)) {
        it.texel = fw_particle_texture(fw_shaded.uvs.xy, float(fw_shaded.frame) / 64.0);
    } else if (!framewright_is_mesh() && !is_opaque) {
        float falloff = framewright_saturate(1.0 - dot(framewright_from_middle(), framewright_from_middle()));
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
        float glow = framewright_saturate(1.0 - above / width) * framewright_saturate(threshold / width);
        fw_shaded.emission += fw_shaded.edge_color_v.rgb * glow;
        it.coverage = framewright_saturate(above / max(fw_shaded.erosion.y, 1e-5));
        if (!framewright_has(FRAMEWRIGHT_PREMULTIPLIED)) it.color.a = fw_shaded.color.a;
        it.is_hole = it.is_hole || above < 0.0 || threshold >= 1.0;
    } else if (is_opaque && framewright_has_style(FRAMEWRIGHT_MASKED)) {
        it.is_hole = it.is_hole || shape < 0.5;
    }
    // Nothing multiplies such a colour by its alpha later.
    if (framewright_has(FRAMEWRIGHT_PREMULTIPLIED)) fw_shaded.emission *= framewright_saturate(it.color.a);
    return it;
}

// How far the scene at a pixel lies behind the one that is being shaded.
float framewright_gap(vec2 pixel) {
    float stored = framewright_depth(pixel);
    vec2 start = fw_clip_position(vec3(0.0, 0.0, 0.0)).zw;
    vec2 slope = framewright_clip_direction(fw_particle_draw.forward).zw;
    float divisor = stored * slope.y - slope.x;
    // An infinite far plane is where the divisor vanishes, give or take its rounding.
    if (abs(divisor) <= 1e-12 + 3e-7 * abs(slope.x)) return 1e30;
    return (start.x - stored * start.y) / divisor - dot(fw_particle_position(), fw_particle_draw.forward);
}

vec4 framewright_shade() {
    FwParticleSurfaceRecord surface = framewright_surface();
    float coverage = surface.is_hole ? 0.0 : surface.coverage;
    if (framewright_has(FRAMEWRIGHT_HAS_DEPTH) && fw_particle_draw.soft > 0.0) {
        coverage *= framewright_saturate(framewright_gap(fw_particle_pixel()) / fw_particle_draw.soft);
    }
    vec4 color = fw_shade_particle(surface.color);
    if (framewright_has(FRAMEWRIGHT_ENCODES_SRGB)) {
        color.rgb = vec3(framewright_srgb(color.r), framewright_srgb(color.g), framewright_srgb(color.b));
    }
    if (framewright_has(FRAMEWRIGHT_OPAQUE)) {
        if (surface.is_hole) discard;
        return vec4(color.rgb, 1.0);
    }
    bool is_additive = framewright_has(FRAMEWRIGHT_ADDITIVE);
    float weight = is_additive ? color.a : framewright_saturate(color.a);
    return vec4(color.rgb * (framewright_has(FRAMEWRIGHT_PREMULTIPLIED) ? 1.0 : weight), is_additive ? 0.0 : weight) * coverage;
}

layout(location = 0) in vec4 fw_in_color;
layout(location = 1) in vec4 fw_in_uvs;
layout(location = 2) in vec4 fw_in_relative_size;
layout(location = 3) in vec4 fw_in_normal_u;
layout(location = 4) in vec4 fw_in_edge_color_v;
layout(location = 5) in vec4 fw_in_erosion;
layout(location = 6) in vec3 fw_in_emission;
layout(location = 7) in vec4 fw_in_custom;
layout(location = 8) flat in uint fw_in_frame;
layout(location = 0) out vec4 fw_out_color;

void main() {
    fw_shaded = FwParticleVertexRecord(
        gl_FragCoord, fw_in_color, fw_in_uvs, fw_in_relative_size, fw_in_normal_u, fw_in_edge_color_v, fw_in_erosion,
        fw_in_emission, fw_in_custom, fw_in_frame);
    fw_out_color = framewright_shade();
}
#endif

#endif
