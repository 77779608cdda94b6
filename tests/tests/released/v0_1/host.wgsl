alias v2 = vec2f;
alias v3 = vec3f;
alias v4 = vec4f;
fn near(found: v3, x: f32, y: f32, z: f32) -> bool { return distance(found, v3(x, y, z)) < 0.001; }

struct Varyings { @builtin(position) clip: v4, @location(0) failed: f32 }

@vertex fn vertex(@builtin(instance_index) instance: u32, @location(0) corner: v3) -> Varyings {
    let id = fw_instance_id(instance);
    let now: FwTransform = fw_transform(id);
    var failed = 0.0;
    CHECKS
    return Varyings(fw_clip_position(fw_position(now, corner)), failed);
}

@fragment fn fragment(in: Varyings) -> @location(0) v4 {
    return v4(in.failed / 255.0, fw_base_color(v2(0.0)).gba);
}
