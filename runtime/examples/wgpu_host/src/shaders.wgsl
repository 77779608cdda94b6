// The `fw_` functions come from Framewright's include, which goes before this.

@group(0) @binding(9) var<storage> material_colors: array<vec4f>;

struct Surface {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) color: vec3f,
}

@vertex fn mesh_vertex(
    @builtin(instance_index) id: u32,
    @location(0) corner: vec3f,
    @location(1) normal: vec3f,
) -> Surface {
    let transform = fw_transform(id);
    let position = fw_position(transform, corner);
    let color = material_colors[fw_material(id)].rgb;
    return Surface(fw_clip_position(position), position, fw_normal(transform, normal), color);
}

@fragment fn mesh_fragment(in: Surface) -> @location(0) vec4f {
    return vec4f(in.color * fw_diffuse_light(in.position, normalize(in.normal)), 1.0);
}

struct Dot { @builtin(position) clip: vec4f, @location(0) corner: vec2f, @location(1) color: vec4f }

@vertex fn sprite_vertex(
    @builtin(vertex_index) n: u32,
    @location(0) center: vec3f,
    @location(1) size: f32,
    @location(2) color: vec4f,
) -> Dot {
    let to_view = mat3x3f(
        fw_view_position(vec3f(1, 0, 0)), fw_view_position(vec3f(0, 1, 0)), fw_view_position(vec3f(0, 0, 1)));
    // The two triangles have the corners 0, 1, 2 and 1, 2, 3.
    let index = n % 3u + n / 3u;
    let corner = 2.0 * vec2f(f32(index & 1u), f32(index >> 1u)) - 1.0;
    let offset = transpose(to_view) * vec3f(0.5 * size * corner, 0.0);
    return Dot(fw_clip_position(center + offset), corner, color);
}

@fragment fn sprite_fragment(in: Dot) -> @location(0) vec4f {
    return in.color * saturate(1.0 - dot(in.corner, in.corner));
}
