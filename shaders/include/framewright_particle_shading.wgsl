
// The fragment shader `shade_particle` of a particle pass. It goes after framewright_particles.wgsl.
// Append `fn fw_shade_particle(color: vec4f) -> vec4f`, which takes a pixel's colour with its texture,
// and returns the colour to blend.

struct FwParticleVertexRecord {
    @builtin(position) @invariant clip: vec4f,
    @location(0) color: vec4f,
    // Those of the texture, and those of the mask.
    @location(1) uvs: vec4f,
    @location(2) relative_size: vec4f,
    // With each of these goes one of the shape's own coordinates.
    @location(3) normal_u: vec4f,
    @location(4) edge_color_v: vec4f,
    // The threshold, the softness, the edge's width, and the distortion.
    @location(5) erosion: vec4f,
    @location(6) emission: vec3f,
    @location(7) custom: vec4f,
    // In 64ths.
    @location(8) @interpolate(flat) frame: u32,
}

struct FwParticleSurfaceRecord {
    texel: vec4f,
    color: vec4f,
    // What all that it gives and covers is multiplied by.
    coverage: f32,
    is_hole: bool,
}

@group(1) @binding(0) var fw_scene_depth: texture_2d<f32>;
@group(2) @binding(7) var fw_particle_mask: texture_2d_array<f32>;
@group(2) @binding(8) var fw_particle_mask_sampler: sampler;

const FRAMEWRIGHT_FACE_PLANE = 4u;
const FRAMEWRIGHT_ADDITIVE = 256u;
const FRAMEWRIGHT_PREMULTIPLIED = 512u;
const FRAMEWRIGHT_OPAQUE = 1024u;
const FRAMEWRIGHT_TEXTURED = 2048u;
const FRAMEWRIGHT_UNLIT = 8192u;
const FRAMEWRIGHT_UPSIDE_DOWN = 16384u;
const FRAMEWRIGHT_ENCODES_SRGB = 0x100000u;
const FRAMEWRIGHT_HAS_DEPTH = 0x200000u;
const FRAMEWRIGHT_MASKED = 8u;
const FRAMEWRIGHT_MASK_IS_SRGB = 32u;
const FRAMEWRIGHT_MASK_WRAPS = 256u;
const FRAMEWRIGHT_ORIENTATION = 3u;
const FRAMEWRIGHT_SPIN_AXIS = 5u;
const FRAMEWRIGHT_MASK_REGION = 9u;
const FRAMEWRIGHT_EROSION = 12u;

var<private> fw_shaded_pixel: vec2f;
var<private> fw_shaded_relative_size: vec4f;
var<private> fw_shaded_normal: vec3f;
var<private> fw_shaded_uv: vec2f;
var<private> fw_shaded_emission: vec3f;
var<private> fw_shaded_custom: vec4f;

// The pixel that is being shaded: its place in the target, its relative position, and its unit normal.
fn fw_particle_pixel() -> vec2f { return fw_shaded_pixel; }
fn fw_particle_position() -> vec3f { return fw_shaded_relative_size.xyz; }
fn fw_particle_normal() -> vec3f { return fw_shaded_normal; }
// The shape's own texture coordinates, before any repeat or offset.
fn fw_particle_uv() -> vec2f { return fw_shaded_uv; }
// The renderer's emission, with its material's and its eroding edge's.
fn fw_particle_emission() -> vec3f { return fw_shaded_emission; }
fn fw_particle_custom() -> vec4f { return fw_shaded_custom; }
fn fw_particle_is_lit() -> bool { return !framewright_has(FRAMEWRIGHT_UNLIT); }

fn framewright_is_mesh() -> bool { return fw_particle_draw.index_count != 0u; }

// No texture is empty, but a driver cannot know that. If a uniform alone counts the loop over the lights,
// lavapipe 22 compiles the shader anew for each draw, and never frees those copies.
fn framewright_light_count() -> u32 { return fw_light_count() * min(textureDimensions(fw_particle_frames).x, 1u); }

// How much of a light reaches a pixel whose normal has this cosine with it. Light reaches round a cloud.
fn framewright_facing(cosine: f32, is_cloud: bool) -> f32 {
    let wrapped = 0.5 + 0.5 * cosine;
    return select(max(cosine, 0.0), wrapped * wrapped, is_cloud);
}

// The view's light on the pixel. A mesh or a flat quad is lit as by `fw_diffuse_light`. What turns to the
// camera stands for a cloud, and a light within it is no brighter than one at its edge.
fn fw_particle_light() -> vec3f {
    let is_cloud = !(framewright_is_mesh() || framewright_has(FRAMEWRIGHT_FACE_PLANE)
        || framewright_is_given(FRAMEWRIGHT_ORIENTATION) || framewright_is_given(FRAMEWRIGHT_SPIN_AXIS));
    let radius = select(0.0, 0.5 * fw_shaded_relative_size.w, is_cloud);
    let sun = framewright_facing(dot(fw_shaded_normal, fw_view_record.to_sun), is_cloud);
    var sum = fw_view_record.ambient + fw_view_record.sun_color * sun;
    for (var n = 0u; n < framewright_light_count(); n++) {
        let light = fw_light(n);
        let to_light = light.position - fw_particle_position();
        let share = dot(to_light, to_light) / (light.range * light.range);
        let squared = max(dot(to_light, to_light), max(radius * radius, 1e-4));
        let facing = framewright_facing(dot(fw_shaded_normal, to_light) * inverseSqrt(squared), is_cloud);
        sum += light.color * (saturate(1.0 - share * share) * facing / squared);
    }
    return sum;
}

// What the built-in pass makes of a colour.
fn fw_default_particle_shading(color: vec4f) -> vec4f {
    var rgb = color.rgb;
    if fw_particle_is_lit() {
        rgb *= fw_particle_light();
    }
    return vec4f(rgb + fw_particle_emission(), color.a);
}

fn framewright_srgb(color: vec3f) -> vec3f {
    let curve = 1.055 * pow(max(color, vec3f(1e-6)), vec3f(1.0 / 2.4)) - 0.055;
    return select(curve, color * 12.92, color <= vec3f(0.0031308));
}

// The mask's red as it is stored, times its alpha.
fn framewright_mask(uv: vec2f) -> f32 {
    var texel: vec4f;
    if framewright_is_given(FRAMEWRIGHT_MASK_REGION) {
        let region = fw_particle_style.values[FRAMEWRIGHT_MASK_REGION];
        texel = framewright_sample_part(fw_particle_mask, fw_particle_mask_sampler, uv, 0u, region, FRAMEWRIGHT_MASK_WRAPS);
    } else {
        texel = textureSample(fw_particle_mask, fw_particle_mask_sampler, uv, 0u);
    }
    return select(texel.r, framewright_srgb(texel.rgb).r, framewright_has_style(FRAMEWRIGHT_MASK_IS_SRGB)) * texel.a;
}

// From -1 to 1 across a sprite or a ribbon, with Y up.
fn framewright_from_middle() -> vec2f {
    return (2.0 * fw_shaded_uv - 1.0) * vec2f(select(1.0, 0.0, framewright_has(FRAMEWRIGHT_RIBBON)), -1.0);
}

fn framewright_normal(relative: vec3f, given: vec3f) -> vec3f {
    let facet = normalize(cross(normalize(dpdy(relative)), normalize(dpdx(relative))));
    let toward_camera = select(facet, -facet, framewright_has(FRAMEWRIGHT_UPSIDE_DOWN));
    if framewright_is_mesh() && dot(given, given) > 1e-8 {
        return normalize(select(given, -given, dot(given, toward_camera) < 0.0));
    }
    return normalize(given + toward_camera * sqrt(saturate(1.0 - dot(given, given))));
}

// Applies the texture, the mask and the erosion, and sets what the accessors give.
fn framewright_surface(in: FwParticleVertexRecord) -> FwParticleSurfaceRecord {
    fw_shaded_pixel = in.clip.xy;
    fw_shaded_relative_size = in.relative_size;
    fw_shaded_normal = framewright_normal(in.relative_size.xyz, in.normal_u.xyz);
    fw_shaded_uv = vec2f(in.normal_u.w, in.edge_color_v.w);
    fw_shaded_emission = in.emission;
    fw_shaded_custom = in.custom;

    var it = FwParticleSurfaceRecord(vec4f(1.0), in.color, 1.0, false);
    let is_opaque = framewright_has(FRAMEWRIGHT_OPAQUE);
    if framewright_has(FRAMEWRIGHT_TEXTURED) {
        it.texel = fw_particle_texture(in.uvs.xy, f32(in.frame) / 64.0);
        it.color *= it.texel;
    } else if !framewright_is_mesh() && !is_opaque {
        let falloff = saturate(1.0 - dot(framewright_from_middle(), framewright_from_middle()));
        it.coverage = falloff * falloff;
    }
    it.is_hole = framewright_is_mesh() && fw_particle_draw.extent > 0.0 && it.color.a < fw_particle_draw.extent;
    if framewright_has_style(FRAMEWRIGHT_MASKED) {
        it.coverage *= framewright_mask(in.uvs.zw);
    }
    let shape = it.texel.a * it.coverage;
    if framewright_is_given(FRAMEWRIGHT_EROSION) {
        let above = shape - in.erosion.x;
        let width = max(in.erosion.z, 1e-5);
        // The edge fades in with the threshold, so that a surface which is still whole does not glow.
        fw_shaded_emission += in.edge_color_v.rgb * (saturate(1.0 - above / width) * saturate(in.erosion.x / width));
        it.coverage = saturate(above / max(in.erosion.y, 1e-5));
        it.color.a = select(in.color.a, it.color.a, framewright_has(FRAMEWRIGHT_PREMULTIPLIED));
        it.is_hole = it.is_hole || above < 0.0 || in.erosion.x >= 1.0;
    } else if is_opaque && framewright_has_style(FRAMEWRIGHT_MASKED) {
        it.is_hole = it.is_hole || shape < 0.5;
    }
    // Nothing multiplies such a colour by its alpha later.
    if framewright_has(FRAMEWRIGHT_PREMULTIPLIED) {
        fw_shaded_emission *= saturate(it.color.a);
    }
    return it;
}

// How far the scene at a pixel lies behind the one that is being shaded.
fn framewright_gap(pixel: vec2f) -> f32 {
    let last = vec2f(textureDimensions(fw_scene_depth)) - 1.0;
    let stored = textureLoad(fw_scene_depth, vec2i(clamp(pixel, vec2f(), last)), 0).x;
    let start = fw_clip_position(vec3f()).zw;
    let slope = (fw_view_record.clip_from_relative * vec4f(fw_particle_draw.forward, 0.0)).zw;
    let divisor = stored * slope.y - slope.x;
    // An infinite far plane is where the divisor vanishes, give or take its rounding.
    if abs(divisor) <= 1e-12 + 3e-7 * abs(slope.x) {
        return 1e30;
    }
    return (start.x - stored * start.y) / divisor - dot(fw_particle_position(), fw_particle_draw.forward);
}

// A surface's coverage, faded against the scene behind it.
fn framewright_coverage(surface: FwParticleSurfaceRecord) -> f32 {
    let coverage = select(surface.coverage, 0.0, surface.is_hole);
    if framewright_has(FRAMEWRIGHT_HAS_DEPTH) && fw_particle_draw.soft > 0.0 {
        return coverage * saturate(framewright_gap(fw_shaded_pixel) / fw_particle_draw.soft);
    }
    return coverage;
}

@fragment
fn shade_particle(in: FwParticleVertexRecord) -> @location(0) vec4f {
    let surface = framewright_surface(in);
    var color = fw_shade_particle(surface.color);
    if framewright_has(FRAMEWRIGHT_ENCODES_SRGB) {
        color = vec4f(framewright_srgb(color.rgb), color.a);
    }
    if framewright_has(FRAMEWRIGHT_OPAQUE) {
        if surface.is_hole {
            discard;
        }
        return vec4f(color.rgb, 1.0);
    }
    let weight = select(saturate(color.a), color.a, framewright_has(FRAMEWRIGHT_ADDITIVE));
    let rgb = color.rgb * select(weight, 1.0, framewright_has(FRAMEWRIGHT_PREMULTIPLIED));
    return vec4f(rgb, select(weight, 0.0, framewright_has(FRAMEWRIGHT_ADDITIVE))) * framewright_coverage(surface);
}
