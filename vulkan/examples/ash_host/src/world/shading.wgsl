// The engine's own material: skinning, a normal map and a shadow map. It goes after the includes.

// The one from the camera's relative space into the sun's clip space, and then the joints.
@group(2) @binding(0) var<storage> matrices: array<mat4x4f>;
@group(2) @binding(1) var shadow_map: texture_depth_2d;

// A mesh without joints has weights of zero, and so stays as it is.
fn skinned(point: vec4f, joints: vec4u, weights: vec4f) -> vec3f {
    var sum = point * (1.0 - dot(weights, vec4f(1.0)));
    for (var n = 0; n < 4; n++) {
        sum += weights[n] * (matrices[1u + joints[n]] * point);
    }
    return sum.xyz;
}

@vertex
fn caster(
    @builtin(instance_index) instance: u32,
    @location(0) position: vec3f,
    @location(6) joints: vec4u,
    @location(7) weights: vec4f,
) -> @builtin(position) vec4f {
    let transform = fw_transform(fw_instance_id(instance));
    return fw_clip_position(fw_position(transform, skinned(vec4f(position, 1.0), joints, weights)));
}

@fragment
fn nothing() {}

struct Surface {
    @builtin(position) clip: vec4f,
    @location(0) relative: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    @location(3) tangent: vec4f,
}

@vertex
fn surface(
    @builtin(instance_index) instance: u32,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    @location(4) tangent: vec4f,
    @location(6) joints: vec4u,
    @location(7) weights: vec4f,
) -> Surface {
    let transform = fw_transform(fw_instance_id(instance));
    let relative = fw_position(transform, skinned(vec4f(position, 1.0), joints, weights));
    let turned = fw_normal(transform, skinned(vec4f(normal, 0.0), joints, weights));
    return Surface(fw_clip_position(relative), relative, turned, uv, vec4f(transform.basis * tangent.xyz, tangent.w));
}

// Depth is reversed, so what is nearer to the sun has more.
fn is_in_shadow(relative: vec3f) -> bool {
    let clip = matrices[0] * vec4f(relative, 1.0);
    let texel = (0.5 + 0.5 * clamp(clip.xy, vec2f(-1.0), vec2f(0.999))) * vec2f(textureDimensions(shadow_map));
    return textureLoad(shadow_map, vec2u(texel), 0) > clip.z;
}

@fragment
fn shade(in: Surface) -> @location(0) vec4f {
    let lean = (2.0 * fw_material_texture(0u, in.uv).xy - 1.0) * fw_material_constants(0u).x;
    let up = normalize(in.normal);
    let bitangent = cross(up, in.tangent.xyz) * in.tangent.w;
    let normal = lean.x * in.tangent.xyz + lean.y * bitangent + sqrt(max(1.0 - dot(lean, lean), 0.0)) * up;
    // With no normal, only the ambient light is left.
    let light = fw_diffuse_light(in.relative, select(normal, vec3f(), is_in_shadow(in.relative)));
    return vec4f(fw_base_color(in.uv).rgb * light, 1.0);
}
