#version 450
#extension GL_GOOGLE_include_directive : require
#define FRAMEWRIGHT_MESH_PASS
#include "framewright.glsl"

#define v2 vec2
#define v3 vec3
#define v4 vec4
bool near(v3 found, float x, float y, float z) { return distance(found, v3(x, y, z)) < 0.001; }

#ifdef VERTEX
layout(location = 0) in v3 corner;
layout(location = 0) out float failed;
void main() {
    uint id = fw_instance_id(gl_InstanceIndex);
    FwTransform now = fw_transform(id);
    failed = 0.0;
#include "checks.txt"
    gl_Position = fw_clip_position(fw_position(now, corner));
}
#else
layout(location = 0) in float failed;
layout(location = 0) out v4 color;
void main() { color = v4(failed / 255.0, fw_base_color(v2(0.0)).gba); }
#endif
