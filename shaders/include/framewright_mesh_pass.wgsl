
// For WGSL shaders in Framewright's mesh pass. It goes after framewright.wgsl.
// Vertex locations: 0 position, 1 normal, 2 texture coordinates, 3 colour.

struct FwDraw {
    base_color: vec4f,
    emissive: vec3f, alpha_cutoff: f32,
    first: u32, stride: u32, flags: u32, list: u32,
}

var<immediate> fw_draw: FwDraw;
@group(1) @binding(0) var fw_texture: texture_2d<f32>;
@group(1) @binding(1) var fw_sampler: sampler;

// The primitive that an instance draws. If that primitive has instances, `fw_transform` and
// `fw_previous_transform` then give this one's.
fn fw_instance_id(instance_index: u32) -> u32 {
    return fw_drawn_id(fw_draw.list, instance_index);
}

// It does nothing here, so that one shader can also be compiled for indexed materials.
fn fw_use_material(material: u32) {}

fn framewright_material() -> FwDraw { return fw_draw; }

// The material's colour times its texture.
fn fw_base_color(uv: vec2f) -> vec4f {
    return fw_draw.base_color * textureSample(fw_texture, fw_sampler, uv);
}

fn fw_emissive() -> vec3f { return fw_draw.emissive; }
// Zero unless the material is masked.
fn fw_alpha_cutoff() -> f32 { return fw_draw.alpha_cutoff; }
fn fw_is_unlit() -> bool { return (fw_draw.flags & 1u) != 0u; }
