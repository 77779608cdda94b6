#define FRAMEWRIGHT_MESH_PASS
#include "framewright.hlsl"

#define v2 float2
#define v3 float3
#define v4 float4
bool near(v3 found, float x, float y, float z) { return distance(found, v3(x, y, z)) < 0.001; }

#ifdef VERTEX
v4 main(uint instance : SV_InstanceID, [[vk::location(0)]] v3 corner : POSITION,
        [[vk::location(0)]] out float failed : TEXCOORD) : SV_Position {
    uint id = fw_instance_id(instance);
    FwTransform now = fw_transform(id);
    failed = 0.0;
#include "checks.txt"
    return fw_clip_position(fw_position(now, corner));
}
#else
v4 main([[vk::location(0)]] float failed : TEXCOORD) : SV_Target {
    return v4(failed / 255.0, fw_base_color(v2(0.0, 0.0)).gba);
}
#endif
