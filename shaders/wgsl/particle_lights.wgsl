// Adds the lights of particles that only the GPU knows to a view's. It goes after the scene's
// includes and particle_order.wgsl, and chooses as `FramePacket::view_records` does.

const MAX_LIGHTS = 256u;

struct ViewConstants { view: FwViewRecord, @align(256) lights: array<FwLight, MAX_LIGHTS> }

// For each draw, an entry whose `range` is the number of its nearest lights, and then those lights.
@group(0) @binding(0) var<storage, read_write> candidates: array<FwLight>;
@group(1) @binding(0) @coherent var<storage, read_write> constants: ViewConstants;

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
            let entry = vec4u(gap_to(light), instance_of(record).tie_break, age_rank(record), record);
            lists[ORDER + atomicAdd(&control.listed, 1u)] = entry;
        }
    }
}

// Writes a draw's candidates: the first of its sorted list.
@compute @workgroup_size(THREADS)
fn list_lights(@builtin(local_invocation_index) thread: u32) {
    let count = min(listed(), settings.max_lights);
    for (var n = thread; n < count; n += THREADS) {
        candidates[1u + n] = light_of(ordered_item(n));
    }
    if thread == 0u {
        candidates[0].range = f32(count);
    }
}

// Ranks the view's `old` lights together with the candidates from `first` on, and keeps the nearest.
fn keep_nearest(thread: u32, old: u32, first: u32, count: u32) {
    var own: array<FwLight, 2u * MAX_LIGHTS / THREADS>;
    for (var n = thread; n < count; n += THREADS) {
        if n < old {
            own[n / THREADS] = constants.lights[n];
        } else {
            own[n / THREADS] = candidates[first + n - old];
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
    workgroupBarrier();
    storageBarrier();
}

// One group takes the candidates of several draws in turn. The pass's list is the distance between them.
@compute @workgroup_size(THREADS)
fn merge_lights(@builtin(local_invocation_index) thread: u32) {
    var kept = constants.view.light_count;
    for (var first = 0u; first < arrayLength(&candidates); first += settings.sort.list) {
        let count = kept + u32(candidates[first].range);
        keep_nearest(thread, kept, first + 1u, count);
        kept = min(count, settings.max_lights);
    }
    if thread == 0u {
        constants.view.light_count = kept;
    }
}
