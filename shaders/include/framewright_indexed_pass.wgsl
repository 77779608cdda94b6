
// In place of framewright_mesh_pass.wgsl, for a pass with indexed materials. It goes after
// framewright.wgsl, and the source must begin with `enable wgpu_binding_array;`.

struct FwDraw {
    base_color: vec4f,
    emissive: vec3f, alpha_cutoff: f32,
    first: u32, stride: u32, flags: u32, list: u32,
    constants: mat4x4f,
}

struct FwMaterialRecord {
    base_color: vec4f,
    emissive: vec3f, alpha_cutoff: f32,
    flags: u32, image: u32, images: u32,
    constants: mat4x4f,
}

var<immediate> fw_draw: FwDraw;
@group(0) @binding(7) var<storage> fw_material_records: array<FwMaterialRecord>;
@group(1) @binding(0) var fw_textures: binding_array<texture_2d<f32>, 4096>;
@group(1) @binding(1) var fw_samplers: binding_array<sampler, 4096>;
var<private> fw_used_material: u32;

// The primitive that an instance draws. If that primitive has instances, `fw_transform` and
// `fw_previous_transform` then give this one's. Its material is then in use.
fn fw_instance_id(instance_index: u32) -> u32 {
    let id = fw_drawn_id(fw_draw.list, instance_index);
    fw_use_material(fw_material(id));
    return id;
}

// Says which material the functions below read. A fragment shader calls it first, with the
// `fw_material(id)` that the vertex shader has sent on.
fn fw_use_material(material: u32) { fw_used_material = material; }

fn framewright_material() -> FwMaterialRecord { return fw_material_records[fw_used_material]; }

// The material's colour times its texture.
fn fw_base_color(uv: vec2f) -> vec4f {
    let material = framewright_material();
    return material.base_color * textureSample(fw_textures[material.image], fw_samplers[material.image], uv);
}

fn fw_emissive() -> vec3f { return framewright_material().emissive; }
// Zero unless the material is masked.
fn fw_alpha_cutoff() -> f32 { return framewright_material().alpha_cutoff; }
fn fw_is_unlit() -> bool { return (framewright_material().flags & 1u) != 0u; }
// Four of the material's 16 constants. `row` is below 4.
fn fw_material_constants(row: u32) -> vec4f { return fw_material_records[fw_used_material].constants[row]; }

// One of the material's own textures, or white. `n` is below 7, and the same for the whole draw.
fn fw_material_texture(n: u32, uv: vec2f) -> vec4f {
    let material = framewright_material();
    let image = select(0u, material.image + n + 1u, n + 1u < material.images);
    return textureSample(fw_textures[image], fw_samplers[image], uv);
}
