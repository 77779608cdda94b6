// The built-in mesh pass. It goes after the mesh pass's includes.
//
// Defined before this: `ENCODE_SRGB`, true where the target does not do that itself, and `INDEXED`,
// true with indexed materials.

struct Varyings {
    @builtin(position) @invariant clip: vec4f,
    @location(0) relative: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    @location(3) color: vec4f,
    @location(4) @interpolate(flat) material: u32,
}

@vertex
fn vertex(
    @builtin(instance_index) instance: u32,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    @location(3) color: vec4f,
) -> Varyings {
    let id = fw_instance_id(instance);
    let transform = fw_transform(id);
    let relative = fw_position(transform, position);
    var material = 0u;
    if INDEXED {
        material = fw_material(id);
    }
    return Varyings(fw_clip_position(relative), relative, fw_normal(transform, normal), uv, color, material);
}

const TEXTURED = 2u;
const UPSIDE_DOWN = 4u;

// Every fragment shader calls this first, so it also puts the material into use.
fn base_color(in: Varyings) -> vec4f {
    fw_use_material(in.material);
    if (framewright_material().flags & TEXTURED) != 0u {
        return in.color * fw_base_color(in.uv);
    }
    return in.color * framewright_material().base_color;
}

fn shade(in: Varyings, front: bool, base: vec3f) -> vec3f {
    let normal = shading_normal(in.relative, in.normal, front, (fw_draw.flags & UPSIDE_DOWN) != 0u);
    var color = base;
    if !fw_is_unlit() {
        color *= fw_diffuse_light(in.relative, normal);
    }
    color += fw_emissive();
    if ENCODE_SRGB {
        color = encode_srgb(color);
    }
    return color;
}

@fragment
fn opaque(in: Varyings, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    return vec4f(shade(in, front, base_color(in).rgb), 1.0);
}

@fragment
fn masked(in: Varyings, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    let base = base_color(in);
    // Shaded first: derivatives are undefined once a neighbour has been discarded.
    let color = shade(in, front, base.rgb);
    if base.a < fw_alpha_cutoff() {
        discard;
    }
    return vec4f(color, 1.0);
}

@fragment
fn blended(in: Varyings, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    let base = base_color(in);
    return vec4f(shade(in, front, base.rgb), base.a);
}

@fragment
fn masked_depth(in: Varyings) {
    if base_color(in).a < fw_alpha_cutoff() {
        discard;
    }
}
