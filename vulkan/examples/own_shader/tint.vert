#version 450
#extension GL_GOOGLE_include_directive : require
#define FRAMEWRIGHT_MESH_PASS
#include "framewright.glsl"

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 0) out vec3 color;

void main() {
    uint id = fw_instance_id(gl_InstanceIndex);
    FwTransform transform = fw_transform(id);
    vec3 relative = fw_position(transform, position);
    gl_Position = fw_clip_position(relative);

    // A tint from the primitive's custom data, which turns white with its speed.
    float moved = distance(relative, fw_position(fw_previous_transform(id), position));
    vec3 tint = mix(fw_custom(id, 0u).rgb, vec3(1.0), min(moved, 1.0));
    color = tint * fw_diffuse_light(relative, fw_normal(transform, normal));
}
