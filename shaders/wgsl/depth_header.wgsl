// `DepthHeader` in `records/surfaces.rs` explains the fields, and what a key is.
struct DepthHeader {
    screen_from_relative: mat4x4f,
    camera_high: vec3f, sign: f32,
    camera_low: vec3f, far: f32,
    size: vec2u, first_pixel: vec2u,
    stride: u32,
}

