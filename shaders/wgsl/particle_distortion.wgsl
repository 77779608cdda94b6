// The fragment shader of particles that distort the picture. It goes after the includes for shading particles.

@group(1) @binding(1) var scene_color: texture_2d<f32>;

const TEXTURE_IS_SRGB = 16u;

fn scene_texel(pixel: vec2f) -> vec3f {
    let last = vec2f(textureDimensions(scene_color)) - 1.0;
    return textureLoad(scene_color, vec2i(clamp(pixel, vec2f(), last)), 0).rgb;
}

// It is filtered here, since not every format of a target can be filtered by a sampler.
fn scene_color_at(pixel: vec2f) -> vec3f {
    let first = floor(pixel - 0.5);
    let share = pixel - 0.5 - first;
    let top = mix(scene_texel(first), scene_texel(first + vec2f(1.0, 0.0)), share.x);
    let bottom = mix(scene_texel(first + vec2f(0.0, 1.0)), scene_texel(first + 1.0), share.x);
    return mix(top, bottom, share.y);
}

// The direction in the target in which a value rises.
fn gradient_of(value: f32) -> vec2f {
    let gradient = vec2f(dpdx(value), dpdy(value));
    return gradient * inverseSqrt(max(dot(gradient, gradient), 1e-30));
}

// The picture behind the pixel, pushed along the texture's red and green, or else outward.
fn distorted(texel: vec4f, distance: f32) -> vec3f {
    var push = framewright_from_middle();
    if framewright_has(FRAMEWRIGHT_TEXTURED) {
        push = 2.0 * select(texel.rg, framewright_srgb(texel.rgb).rg, framewright_has_style(TEXTURE_IS_SRGB)) - 1.0;
    }
    push = gradient_of(fw_shaded_uv.x) * push.x - gradient_of(fw_shaded_uv.y) * push.y;
    if framewright_is_mesh() && !framewright_has(FRAMEWRIGHT_TEXTURED) {
        push = fw_view_position(fw_shaded_normal).xy * vec2f(1.0, select(-1.0, 1.0, framewright_has(FRAMEWRIGHT_UPSIDE_DOWN)));
    }
    let pixel_size = min(length(dpdx(fw_particle_position())), length(dpdy(fw_particle_position())));
    var source = fw_shaded_pixel - push * (distance / max(pixel_size, 1e-12));
    // What stands in front of the particle must not show through it.
    if framewright_has(FRAMEWRIGHT_HAS_DEPTH) && framewright_gap(source) < 0.0 {
        source = fw_shaded_pixel;
    }
    return scene_color_at(source);
}

@fragment
fn distort(in: FwParticleVertexRecord) -> @location(0) vec4f {
    let surface = framewright_surface(in);
    let strength = saturate(surface.color.a) * framewright_coverage(surface);
    let behind = distorted(surface.texel, in.erosion.w * in.relative_size.w * strength);
    // The push fades to nothing by itself. The cover fades only for the sake of other distortions.
    return vec4f(behind * mix(vec3f(1.0), in.color.rgb, strength), 1.0) * saturate(8.0 * strength);
}
