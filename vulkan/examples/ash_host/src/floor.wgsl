// The floor's transform, colour and light all come through Framewright's accessors.

struct Varying { @builtin(position) clip: vec4f, @location(0) color: vec3f }

@vertex fn vertex(@builtin(vertex_index) corner: u32, @builtin(instance_index) id: u32) -> Varying {
    let transform = fw_transform(id);
    let position = fw_position(transform, vec3f(f32(corner & 1u) - 0.5, 0.0, f32(corner >> 1u) - 0.5));
    let light = fw_diffuse_light(position, fw_normal(transform, vec3f(0.0, 1.0, 0.0)));
    return Varying(fw_clip_position(position), fw_custom(id, 0u).rgb * light);
}

@fragment fn fragment(in: Varying) -> @location(0) vec4f {
    return vec4f(in.color, 1.0);
}
