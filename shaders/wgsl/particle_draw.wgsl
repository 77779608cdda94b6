// The shaders of plain sprites, ribbons and meshes. It goes after particle_geometry.wgsl.
//
// Defined before this: `ENCODE_SRGB`, true where the target does not do that itself.

// It has a layer for each frame, so that no filter mixes two.
@group(1) @binding(0) var frames: texture_2d_array<f32>;
@group(1) @binding(1) var image_sampler: sampler;
@group(3) @binding(0) var scene_depth: texture_2d<f32>;

struct Flat {
    @builtin(position) @invariant clip: vec4f,
    @location(0) color: vec4f,
    // The texture coordinates, and the depth along the view.
    @location(1) uv_depth: vec3f,
    // The flipbook frame, in 64ths.
    @location(2) @interpolate(flat) frame: u32,
}

struct Solid {
    @builtin(position) @invariant clip: vec4f,
    @location(0) color: vec4f,
    @location(1) uv: vec2f,
    @location(2) relative: vec3f,
    @location(3) normal: vec3f,
    @location(4) @interpolate(flat) emission: vec3f,
}

fn is_given(which: u32) -> bool { return false; }
fn input(which: u32, record: u32) -> vec4f { return vec4f(); }
fn has_style(flags: u32) -> bool { return false; }

fn flat_vertex(corner: Corner) -> Flat {
    let frame = select(records[corner.record].rotation_frame >> 16u, 0u, has(RIBBON));
    let depth = dot(corner.relative, settings.forward);
    return Flat(clip_of(corner), color_of(corner.record), vec3f(corner.uv, depth), frame);
}

@vertex
fn sprite(@builtin(vertex_index) index: u32, @builtin(instance_index) instance: u32) -> Flat {
    return flat_vertex(sprite_corner(quad_vertex(index, instance)));
}

@vertex
fn ribbon(@builtin(vertex_index) index: u32, @builtin(instance_index) instance: u32) -> Flat {
    return flat_vertex(ribbon_corner(quad_vertex(index, instance)));
}

@vertex
fn mesh(
    @builtin(instance_index) instance: u32,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    @location(3) color: vec4f,
) -> Solid {
    let corner = mesh_corner(instance, position, normal, uv);
    let tinted = color * color_of(corner.record) * settings.base_color;
    return Solid(clip_of(corner), tinted, uv, corner.relative, corner.right, material_emission(corner.record));
}

// The three blends are one blend state, which adds the colour and covers by the alpha.
fn blended(color: vec4f, coverage: f32) -> vec4f {
    var rgb = color.rgb;
    if ENCODE_SRGB {
        rgb = encode_srgb(rgb);
    }
    if has(OPAQUE) {
        return vec4f(rgb, 1.0);
    }
    let weight = select(saturate(color.a), color.a, has(ADDITIVE));
    rgb *= select(weight, 1.0, has(PREMULTIPLIED));
    return vec4f(rgb, select(weight, 0.0, has(ADDITIVE))) * coverage;
}

// Rises from 0 to 1 with the distance to the scene behind.
fn softness(pixel: vec2f, depth: f32) -> f32 {
    let stored = textureLoad(scene_depth, min(vec2u(pixel), textureDimensions(scene_depth) - 1u), 0).x;
    let slope = (fw_view_record.clip_from_relative * vec4f(settings.forward, 0.0)).zw;
    let start = fw_view_record.clip_from_relative[3].zw;
    let divisor = stored * slope.y - slope.x;
    let gap = (start.x - stored * start.y) / divisor - depth;
    // An infinite far plane is where the divisor vanishes, give or take its rounding.
    let is_sky = abs(divisor) <= 1e-12 + 3e-7 * abs(slope.x);
    return select(saturate(gap / settings.soft), 1.0, is_sky);
}

// Texels are filtered with their alpha as a weight, so that the colour of clear ones does not show.
// This divides the weight out again.
fn unweighted(texel: vec4f) -> vec4f {
    let color = min(texel.rgb / max(texel.a, 1e-6), vec3f(1.0));
    return select(texel, vec4f(color, texel.a), has(ALPHA_WEIGHTED));
}

fn flipbook_frame(uv: vec2f, frame: u32) -> vec4f {
    let grid = vec2u(settings.layer_grid & 0xffffu, settings.layer_grid >> 16u);
    let in_layer = grid.x * grid.y;
    var at = uv;
    if in_layer > 1u {
        // Half a texel in from the edge, so that the next frame does not show at full size.
        let margin = min(0.5 * vec2f(grid) / vec2f(textureDimensions(frames)), vec2f(0.5));
        let cell = vec2u(frame % grid.x, frame % in_layer / grid.x);
        at = (vec2f(cell) + clamp(uv, margin, 1.0 - margin)) / vec2f(grid);
    }
    return textureSample(frames, image_sampler, at, frame / in_layer);
}

fn flat_color(in: Flat, coverage: f32) -> vec4f {
    let uv = in.uv_depth.xy;
    if !has(TEXTURED) {
        let offset = (2.0 * uv - 1.0) * vec2f(f32(!has(RIBBON)), 1.0);
        let falloff = saturate(1.0 - dot(offset, offset));
        return blended(in.color, coverage * falloff * falloff);
    }
    let frame = (in.frame >> 6u) % (settings.flipbook & 0xffffu);
    var texel = flipbook_frame(uv, frame);
    if has(BLEND_FRAMES) {
        let next = select(frame + 1u, 0u, frame + 1u >= settings.flipbook >> 16u);
        texel = mix(texel, flipbook_frame(uv, next), f32(in.frame & 63u) * (1.0 / 64.0));
    }
    return blended(in.color * unweighted(texel), coverage);
}

fn base_color(in: Solid) -> vec4f {
    if has(TEXTURED) {
        return in.color * unweighted(textureSample(frames, image_sampler, in.uv, 0u));
    }
    return in.color;
}

// The cutoff is zero unless the material is masked.
fn is_hole(base: vec4f) -> bool { return settings.extent > 0.0 && base.a < settings.extent; }

fn solid_color(in: Solid, front: bool, base: vec4f, coverage: f32) -> vec4f {
    let normal = shading_normal(in.relative, in.normal, front, has(UPSIDE_DOWN));
    var rgb = base.rgb;
    if !has(UNLIT) {
        rgb *= fw_diffuse_light(in.relative, normal);
    }
    return blended(vec4f(rgb + in.emission, base.a), select(coverage, 0.0, is_hole(base)));
}

@fragment
fn hard_flat(in: Flat) -> @location(0) vec4f { return flat_color(in, 1.0); }

@fragment
fn soft_flat(in: Flat) -> @location(0) vec4f {
    return flat_color(in, softness(in.clip.xy, in.uv_depth.z));
}

@fragment
fn hard_solid(in: Solid, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    return solid_color(in, front, base_color(in), 1.0);
}

@fragment
fn soft_solid(in: Solid, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    let coverage = softness(in.clip.xy, dot(in.relative, settings.forward));
    return solid_color(in, front, base_color(in), coverage);
}

// An opaque mesh with holes has shaders of its own, since a `discard` costs the early depth test.
@fragment
fn masked_solid(in: Solid, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    let base = base_color(in);
    // Shaded first: derivatives are undefined once a neighbour has been discarded.
    let color = solid_color(in, front, base, 1.0);
    if is_hole(base) {
        discard;
    }
    return color;
}

@fragment
fn masked_depth(in: Solid) {
    if is_hole(base_color(in)) {
        discard;
    }
}
