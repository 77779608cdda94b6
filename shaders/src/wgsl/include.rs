//! Shader sources through which a host's own shaders read the scene.
//!
//! All three languages offer the same `fw_` functions. They bind one descriptor set:
//!
//! | Binding | Kind | Holds |
//! |---|---|---|
//! | 0 | uniform | the [view](crate::records::ViewRecord) |
//! | 1, 2 | storage | current and previous [transforms](crate::records::TransformRecord) |
//! | 3 | storage | [states](crate::records::StateRecord) |
//! | 4 | storage | the ids that the mesh pass's instances draw |
//! | 5 | uniform | [`MAX_LIGHTS`](crate::records::MAX_LIGHTS) [lights](crate::records::LightRecord) |

/// `framewright.glsl`. Define `FRAMEWRIGHT_SET` before it to use a set other than 0, and
/// `FRAMEWRIGHT_MESH_PASS` in shaders for the mesh pass.
pub const GLSL: &str = include_str!("../../include/framewright.glsl");

/// `framewright.hlsl`, which takes the same definitions as [`GLSL`].
pub const HLSL: &str = include_str!("../../include/framewright.hlsl");

const WGSL: &str = include_str!("../../include/framewright.wgsl");
const MESH_PASS_WGSL: &str = include_str!("../../include/framewright_mesh_pass.wgsl");

/// The WGSL accessors, with their bindings in `group`. Put them before your own source.
pub fn scene_wgsl(group: u32) -> String {
    WGSL.replace("@group(0)", &format!("@group({group})"))
}

/// The WGSL accessors, with those for the mesh pass's instances and material.
pub fn mesh_pass_wgsl() -> String {
    [WGSL, MESH_PASS_WGSL].concat()
}
