// The host's own GLSL. Positions are relative to the camera, so that a large world stays precise.

#pragma once

namespace shaders {

// It goes before each of the others.
constexpr const char *common = R"(#version 330 core
uniform mat4 clip_from_relative;
uniform vec3 to_sun, sun_color, ambient;

// Framewright's depth runs from 0 to 1, and OpenGL's from -1.
vec4 clip_position(vec3 relative) {
    vec4 clip = clip_from_relative * vec4(relative, 1);
    return vec4(clip.xy, 2 * clip.z - clip.w, clip.w);
}

float saturate(float value) { return clamp(value, 0, 1); }
)";

constexpr const char *mesh_vertex = R"(
layout(location = 0) in vec3 position;
layout(location = 1) in vec2 uv;
layout(location = 2) in vec4 color;
layout(location = 3) in vec3 normal;
uniform mat3 axes;
uniform vec3 origin;
out Varyings { vec3 relative, normal; vec2 uv; vec4 color; } to;

void main() {
    to.relative = axes * position + origin;
    to.normal = transpose(inverse(axes)) * normal;
    to.uv = uv;
    to.color = color;
    gl_Position = clip_position(to.relative);
}
)";

constexpr int max_lights = 8;

constexpr const char *mesh_fragment = R"(
in Varyings { vec3 relative, normal; vec2 uv; vec4 color; } from;
uniform sampler2D image;
uniform vec4 base_color;
uniform vec3 emissive;
uniform float cutoff;
uniform bool textured, lit;
uniform int light_count;
// With each position goes the light's range.
uniform vec4 light_places[8];
uniform vec3 light_colors[8];
out vec4 pixel;

void main() {
    vec4 base = from.color * base_color * (textured ? texture(image, from.uv) : vec4(1));
    vec3 facet = cross(dFdx(from.relative), dFdy(from.relative));
    vec3 normal = normalize(from.normal == vec3(0) ? facet : faceforward(from.normal, -facet, from.normal));
    if (base.a < cutoff) discard;
    vec3 light = ambient + sun_color * saturate(dot(normal, to_sun));
    for (int n = 0; n < light_count; n++) {
        vec3 way = light_places[n].xyz - from.relative;
        float squared = max(dot(way, way), 1e-4), share = squared / pow(light_places[n].w, 2);
        light += light_colors[n] * saturate(1 - share * share) * saturate(dot(normal, normalize(way))) / squared;
    }
    pixel = vec4(base.rgb * (lit ? light : vec3(1)) + emissive, 1);
}
)";

// From location 3 on come the extras, in the order in which renderer.cpp asks for them.
constexpr const char *particle_vertex = R"(
layout(location = 0) in vec3 position;
layout(location = 1) in vec2 uv;
layout(location = 2) in vec4 color;
layout(location = 3) in vec4 extras[7];
out Varyings { vec3 relative; vec2 uv; vec4 color, coordinates, cell, next_frame, normal, erosion, edge, emission; } to;

void main() {
    to.relative = position;
    to.uv = uv;
    to.color = color;
    to.coordinates = extras[0];
    to.cell = extras[1];
    to.next_frame = extras[2];
    to.normal = extras[3];
    to.erosion = extras[4];
    to.edge = extras[5];
    to.emission = extras[6];
    gl_Position = clip_position(position);
}
)";

// Its result is premultiplied.
constexpr const char *particle_fragment = R"(
in Varyings { vec3 relative; vec2 uv; vec4 color, coordinates, cell, next_frame, normal, erosion, edge, emission; } from;
uniform sampler2D image, mask;
uniform bool textured, masked, erodes, lit, is_ribbon, is_opaque, is_premultiplied, adds;
uniform bvec2 image_wraps, mask_wraps;
uniform vec4 mask_region;
out vec4 pixel;

// Reads a part of a texture as if it were the whole. It stays half a texel in, so that what lies beside does not show.
vec4 read_cell(sampler2D whole, vec2 uv, vec4 cell, bvec2 wraps) {
    vec2 within = (uv - cell.xy) / cell.zw, margin = 0.5 / (textureSize(whole, 0) * cell.zw);
    within = clamp(mix(within, fract(within), wraps), margin, 1 - margin);
    return textureGrad(whole, cell.xy + within * cell.zw, dFdx(uv), dFdy(uv));
}

float as_stored(float linear) { return linear <= 0.0031308 ? 12.92 * linear : 1.055 * pow(linear, 1 / 2.4) - 0.055; }

void main() {
    vec4 texel = vec4(1);
    float coverage = 1;
    if (textured) {
        vec2 step = from.next_frame.xy;
        vec4 next = read_cell(image, from.uv + step, from.cell + vec4(step, 0, 0), image_wraps);
        texel = mix(read_cell(image, from.uv, from.cell, image_wraps), next, from.next_frame.z);
    } else if (!is_opaque) {
        vec2 from_middle = (2 * from.coordinates.xy - 1) * vec2(!is_ribbon, 1);
        coverage = pow(saturate(1 - dot(from_middle, from_middle)), 2);
    }
    if (masked) {
        vec4 painted = read_cell(mask, from.coordinates.zw, mask_region, mask_wraps);
        coverage *= as_stored(painted.r) * painted.a;
    }

    vec4 color = from.color * texel;
    if (lit) {
        vec3 facet = normalize(cross(dFdx(from.relative), dFdy(from.relative))), lean = from.normal.xyz;
        float sun = 0.5 + 0.5 * dot(normalize(lean + facet * sqrt(saturate(1 - dot(lean, lean)))), to_sun);
        color.rgb *= ambient + sun_color * sun * sun;
    }
    vec3 emission = from.emission.rgb;

    float shape = texel.a * coverage;
    if (erodes) {
        float threshold = from.erosion.x, above = shape - threshold, width = max(from.erosion.z, 1e-5);
        if (above < 0 || threshold >= 1) discard;
        emission += from.edge.rgb * saturate(1 - above / width) * saturate(threshold / width);
        coverage = saturate(above / max(from.erosion.y, 1e-5));
        if (!is_premultiplied) color.a = from.color.a;
    } else if (is_opaque && masked && shape < 0.5) {
        discard;
    }
    color.rgb += emission * (is_premultiplied ? saturate(color.a) : 1);
    float weight = adds ? color.a : saturate(color.a);
    pixel = is_opaque ? vec4(color.rgb, 1) : vec4(color.rgb * (is_premultiplied ? 1 : weight), adds ? 0 : weight) * coverage;
}
)";

} // namespace shaders
