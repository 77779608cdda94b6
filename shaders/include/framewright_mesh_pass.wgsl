
// For WGSL shaders in Framewright's mesh pass. It goes after framewright.wgsl.
// Vertex locations: 0 position, 1 normal, 2 texture coordinates, 3 colour, 4 tangent, 5 second texture
// coordinates, 6 joints (unsigned), 7 weights.

struct FwDraw {
    base_color: vec4f,
    emissive: vec3f, alpha_cutoff: f32,
    first: u32, stride: u32, flags: u32, list: u32,
    constants: mat4x4f,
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
// Four of the material's 16 constants. `row` is below 4.
fn fw_material_constants(row: u32) -> vec4f { return fw_draw.constants[row]; }

// A pass that calls the function below must ask for the material's textures.
@group(1) @binding(2) var fw_texture_0: texture_2d<f32>;
@group(1) @binding(3) var fw_sampler_0: sampler;
@group(1) @binding(4) var fw_texture_1: texture_2d<f32>;
@group(1) @binding(5) var fw_sampler_1: sampler;
@group(1) @binding(6) var fw_texture_2: texture_2d<f32>;
@group(1) @binding(7) var fw_sampler_2: sampler;
@group(1) @binding(8) var fw_texture_3: texture_2d<f32>;
@group(1) @binding(9) var fw_sampler_3: sampler;
@group(1) @binding(10) var fw_texture_4: texture_2d<f32>;
@group(1) @binding(11) var fw_sampler_4: sampler;
@group(1) @binding(12) var fw_texture_5: texture_2d<f32>;
@group(1) @binding(13) var fw_sampler_5: sampler;
@group(1) @binding(14) var fw_texture_6: texture_2d<f32>;
@group(1) @binding(15) var fw_sampler_6: sampler;

// One of the material's own textures, or white. `n` is below 7, and the same for the whole draw.
fn fw_material_texture(n: u32, uv: vec2f) -> vec4f {
    switch n {
        case 0u: { return textureSample(fw_texture_0, fw_sampler_0, uv); }
        case 1u: { return textureSample(fw_texture_1, fw_sampler_1, uv); }
        case 2u: { return textureSample(fw_texture_2, fw_sampler_2, uv); }
        case 3u: { return textureSample(fw_texture_3, fw_sampler_3, uv); }
        case 4u: { return textureSample(fw_texture_4, fw_sampler_4, uv); }
        case 5u: { return textureSample(fw_texture_5, fw_sampler_5, uv); }
        default: { return textureSample(fw_texture_6, fw_sampler_6, uv); }
    }
}
