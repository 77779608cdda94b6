// Culls the instances of one emitter for one view. It goes after pyramid.wgsl.
//
// Those of a GPU emitter go by the bounds that this frame's simulation has measured. The CPU cannot
// cull them: the bounds that it has are some frames old.

struct InstanceCullConstants {
    sides: mat4x4f,
    ends: mat2x4f,
    draw_distance: f32,
    first_report: u32,
    reports: u32,
    radius_per_size: f32,
    radius_per_speed: f32,
}

struct InstanceReport { particles: u32, dropped: u32, maxima: array<u32, 8> }

struct InstanceBox { center: vec3f, is_known: u32, half_extent: vec3f }

struct InstanceRecord {
    x_axis: vec3f, tie_break: u32,
    y_axis: vec3f, seen: u32,
    z_axis: vec3f, scale: f32,
    origin: vec3f, margin: f32,
    tint: vec4f,
}

var<immediate> cull: InstanceCullConstants;
@group(0) @binding(0) var<storage> reports: array<InstanceReport>;
@group(0) @binding(0) var<storage> boxes: array<InstanceBox>;
@group(0) @binding(1) var<storage, read_write> instances: array<InstanceRecord>;

const MAX_SIZE = 0u;
const MAX_POSITION = 1u;
const MAX_NEGATED_POSITION = 4u;
const MAX_SPEED_SQUARED = 7u;

// Undoes `coded` in particle_bounds.wgsl.
fn maximum(report: u32, which: u32) -> f32 {
    let coded = reports[report].maxima[which];
    return bitcast<f32>(select(~coded, coded & 0x7fffffffu, coded >= 0x80000000u));
}

fn corner(report: u32, first: u32) -> vec3f {
    return vec3f(maximum(report, first), maximum(report, first + 1u), maximum(report, first + 2u));
}

fn is_empty(index: u32) -> bool {
    // A maximum that no particle has raised is still zero, which is no float's code.
    return index >= cull.reports || reports[cull.first_report + index].maxima[MAX_SIZE] == 0u;
}

// The box around all that is drawn of an instance that has particles.
fn measured_box(index: u32) -> InstanceBox {
    let report = cull.first_report + index;
    let high = corner(report, MAX_POSITION);
    let low = -corner(report, MAX_NEGATED_POSITION);
    let size = maximum(report, MAX_SIZE);
    let speed_squared = maximum(report, MAX_SPEED_SQUARED);
    // The sums below could overflow, and drivers differ in what they make of that.
    if any(max(high, -low) > vec3f(1e15)) || size > 1e15 || speed_squared > 1e30 {
        return InstanceBox();
    }

    let it = instances[index];
    let center = mat3x3f(it.x_axis, it.y_axis, it.z_axis) * (0.5 * (high + low)) + it.origin;
    let radius = size * cull.radius_per_size + sqrt(speed_squared) * cull.radius_per_speed;
    let turned = mat3x3f(abs(it.x_axis), abs(it.y_axis), abs(it.z_axis)) * (0.5 * (high - low));
    // The last term allows for rounding.
    let half_extent = turned + (radius * it.scale + it.margin) + 1e-6 * (abs(center) + abs(it.origin) + turned);
    return InstanceBox(center, 1u, half_extent);
}

fn is_out_of_view(box: InstanceBox) -> bool {
    var planes = array(cull.sides[0], cull.sides[1], cull.sides[2], cull.sides[3], cull.ends[0], cull.ends[1]);
    var is_outside = length(max(abs(box.center) - box.half_extent, vec3f())) > cull.draw_distance;
    for (var n = 0; n < 6; n++) {
        let plane = planes[n];
        is_outside |= dot(plane.xyz, box.center) + dot(abs(plane.xyz), box.half_extent) + plane.w < 0.0;
    }
    return is_outside && box.is_known != 0u;
}

fn is_box_occluded(box: InstanceBox) -> bool {
    let half = box.half_extent;
    let axes = mat3x3f(half.x, 0.0, 0.0, 0.0, half.y, 0.0, 0.0, 0.0, half.z);
    return box.is_known != 0u && is_occluded(box.center, axes);
}

@compute @workgroup_size(128)
fn cull_instances(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let n = id.y * groups.x * 128u + id.x;
    if n < arrayLength(&instances) && (is_empty(n) || is_out_of_view(measured_box(n))) {
        instances[n].seen = 0u;
    }
}

@compute @workgroup_size(128)
fn occlude_measured(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let n = id.y * groups.x * 128u + id.x;
    if n < arrayLength(&instances) && instances[n].seen != 0u && is_box_occluded(measured_box(n)) {
        instances[n].seen = 0u;
    }
}

@compute @workgroup_size(128)
fn occlude_boxes(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let n = id.y * groups.x * 128u + id.x;
    if n < arrayLength(&instances) && instances[n].seen != 0u && is_box_occluded(boxes[cull.first_report + n]) {
        instances[n].seen = 0u;
    }
}
