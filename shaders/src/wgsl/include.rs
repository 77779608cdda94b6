//! Shader sources through which a host's own shaders read the scene.
//!
//! All three languages offer the same `fw_` functions. They bind one descriptor set:
//!
//! | Binding | Kind | Holds |
//! |---|---|---|
//! | 0 | uniform | the [view](crate::records::ViewRecord) |
//! | 1, 2 | storage | current and previous [transforms](crate::records::TransformRecord) |
//! | 3 | storage | [states](crate::records::StateRecord) |
//! | 4 | storage | what each instance of a draw shows |
//! | 5 | uniform | [`MAX_LIGHTS`](crate::records::MAX_LIGHTS) [lights](crate::records::LightRecord) |
//! | 6 | storage | the primitives' [instances](crate::records::MeshInstanceRecord) |
//!
//! Only `fw_drawn_id` and `fw_instance_id` read bindings 4 and 6.

/// `framewright.glsl`. Its first lines list what you can define before it.
pub const GLSL: &str = include_str!("../../include/framewright.glsl");

/// `framewright.hlsl`, which takes the same definitions as [`GLSL`].
pub const HLSL: &str = include_str!("../../include/framewright.hlsl");

/// `framewright_particles.glsl`, for shaders in a particle pass. It goes after [`GLSL`], and its first
/// lines list what you can define before it.
pub const PARTICLES_GLSL: &str = include_str!("../../include/framewright_particles.glsl");

/// `framewright_particles.hlsl`, which goes after [`HLSL`], and takes the same definitions as
/// [`PARTICLES_GLSL`].
pub const PARTICLES_HLSL: &str = include_str!("../../include/framewright_particles.hlsl");

const WGSL: &str = include_str!("../../include/framewright.wgsl");
const MESH_PASS_WGSL: &str = include_str!("../../include/framewright_mesh_pass.wgsl");
const INDEXED_PASS_WGSL: &str = include_str!("../../include/framewright_indexed_pass.wgsl");
const CULL_TEST_WGSL: &str = include_str!("../../include/framewright_cull_test.wgsl");
const PARTICLES_WGSL: &str = include_str!("../../include/framewright_particles.wgsl");
const PARTICLE_SHADING_WGSL: &str = include_str!("../../include/framewright_particle_shading.wgsl");

/// The WGSL accessors, with their bindings in `group`. Put them before your own source.
pub fn scene_wgsl(group: u32) -> String {
    WGSL.replace("@group(0)", &format!("@group({group})"))
}

/// The WGSL accessors, with those for the mesh pass's instances and material.
pub fn mesh_pass_wgsl() -> String {
    [WGSL, MESH_PASS_WGSL].concat()
}

/// Like [`mesh_pass_wgsl`], for a pass with indexed materials. Its fragment shader calls
/// `fw_use_material` before it reads the material.
pub fn indexed_pass_wgsl() -> String {
    ["enable wgpu_binding_array;\n", WGSL, INDEXED_PASS_WGSL].concat()
}

/// The WGSL accessors, with the entry point `cull` of a host's culling test. Append
/// `fn fw_keep(id: u32) -> bool`.
pub fn cull_test_wgsl() -> String {
    [WGSL, CULL_TEST_WGSL].concat()
}

/// The WGSL accessors, with those for a pipeline of the host's that draws particles.
pub fn particles_wgsl() -> String {
    [WGSL, PARTICLES_WGSL].concat()
}

/// The WGSL accessors, with the entry point `shade_particle` of a particle pass's fragment shader.
/// Append `fn fw_shade_particle(color: vec4f) -> vec4f`.
pub fn particle_shading_wgsl() -> String {
    [WGSL, PARTICLES_WGSL, PARTICLE_SHADING_WGSL].concat()
}
