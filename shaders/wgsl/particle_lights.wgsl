// Adds the lights of particles that only the GPU knows to a view's. It goes after the scene's
// includes and particle_order.wgsl, and chooses as `FramePacket::view_records` does.

const MAX_LIGHTS = 256u;

struct ViewConstants { view: FwViewRecord, @align(256) lights: array<FwLight, MAX_LIGHTS> }

@group(1) @binding(0) var<storage, read_write> constants: ViewConstants;

var<workgroup> gaps: array<u32, 2u * MAX_LIGHTS>;

fn light_of(record: u32) -> FwLight {
    let color = color_of(record);
    let range = settings.extent * instance_of(record).scale * records[record].size;
    return FwLight(center(record), range, color.rgb * color.a * settings.emissive);
}

// The key by which lights are ranked: the distance from the camera to the edge of the light's range.
fn gap_to(light: FwLight) -> u32 { return ordered(length(light.position) - light.range); }

// Whether a light is valid, and its range reaches into the view.
fn shines(light: FwLight) -> bool {
    let gap = length(max(abs(light.position) - light.range, vec3f()));
    var reaches = gap <= constants.view.draw_distance;
    for (var n = 0; n < 6; n++) {
        let plane = constants.view.planes[n];
        reaches &= dot(plane.xyz, light.position) + dot(abs(plane.xyz), vec3f(light.range)) + plane.w >= 0.0;
    }
    let exponents = bitcast<vec4u>(vec4f(light.color, light.range)) & vec4u(0x7f800000u);
    return reaches && light.range > 0.0 && any(light.color > vec3f()) && all(exponents != vec4u(0x7f800000u));
}

@compute @workgroup_size(THREADS)
fn gather_lights(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    for (var n = id.x; n < particle_count(); n += groups.x * THREADS) {
        let record = living(n);
        let light = light_of(record);
        if shines(light) {
            let entry = vec4u(gap_to(light), instance_of(record).tie_break, records[record].id, record);
            lists[ORDER + atomicAdd(&control.listed, 1u)] = entry;
        }
    }
}

// One group ranks the view's lights and the first of the sorted list together, and keeps the nearest.
@compute @workgroup_size(THREADS)
fn merge_lights(@builtin(local_invocation_index) thread: u32) {
    let old = constants.view.light_count;
    let count = old + min(listed(), settings.max_lights);
    var own: array<FwLight, 2u * MAX_LIGHTS / THREADS>;
    for (var n = thread; n < count; n += THREADS) {
        if n < old {
            own[n / THREADS] = constants.lights[n];
        } else {
            own[n / THREADS] = light_of(ordered_item(n - old));
        }
        gaps[n] = gap_to(own[n / THREADS]);
    }
    workgroupBarrier();
    storageBarrier();
    for (var n = thread; n < count; n += THREADS) {
        var rank = 0u;
        for (var other = 0u; other < count; other++) {
            rank += u32(gaps[other] < gaps[n] || (gaps[other] == gaps[n] && other < n));
        }
        if rank < settings.max_lights {
            constants.lights[rank] = own[n / THREADS];
        }
    }
    if thread == 0u {
        constants.view.light_count = min(count, settings.max_lights);
    }
}
