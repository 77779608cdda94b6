// Writes sRGB values to a target that does not encode them, so that the overlay blends in sRGB, as
// its colours expect.

@group(0) @binding(0) var image: texture_2d<f32>;
@group(0) @binding(1) var image_sampler: sampler;

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
    @location(1) color: vec4f,
}

@vertex
fn corner(@location(0) position: vec2f, @location(1) uv: vec2f, @location(2) color: vec4f) -> Corner {
    return Corner(vec4f(2.0 * position - 1.0, 0.0, 1.0), uv, color);
}

@fragment
fn overlay(in: Corner) -> @location(0) vec4f {
    return in.color * textureSample(image, image_sampler, in.uv);
}

fn encode(linear: vec3f) -> vec4f {
    let curved = 1.055 * pow(linear, vec3f(1.0 / 2.4)) - 0.055;
    return vec4f(select(curved, 12.92 * linear, linear <= vec3f(0.0031308)), 1.0);
}

@fragment
fn plain(in: Corner) -> @location(0) vec4f {
    return encode(textureLoad(image, vec2i(in.position.xy), 0).rgb);
}

// Levels up to this are shown as they are.
const KNEE = 0.6;
// The share of a channel's excess over 1 that spills into the others, so that any colour burns to white.
const SPILL = 0.03;

@fragment
fn tone_mapped(in: Corner) -> @location(0) vec4f {
    // A sum of many bright particles can reach infinity.
    let color = clamp(textureLoad(image, vec2i(in.position.xy), 0).rgb, vec3f(0.0), vec3f(60000.0));
    let level = color + SPILL * max(max(color.r, max(color.g, color.b)) - 1.0, 0.0);
    // The shoulder leaves the knee with a slope of 1, and never quite reaches 1.
    let excess = max(level - KNEE, vec3f(0.0));
    return encode(min(level, vec3f(KNEE)) + (1.0 - KNEE) * excess / (excess + 1.0 - KNEE));
}
