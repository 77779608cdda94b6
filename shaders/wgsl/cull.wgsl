// Culls one view's primitives into indirect draws. It goes after framewright.wgsl.
//
// A batch owns a range of the instance list with room for all its primitives. The ordinary ones
// fill it from the front and the mirrored ones from the back, each kind with a draw of its own.

struct ItemRange { first: u32, end: u32 }

// A batch whose range has no capacity is not drawn from here: it is unused, or blended.
struct BatchRange { first: u32, capacity: u32, index_count: u32, may_mirror: u32 }

struct DrawCommand {
    index_count: u32,
    instance_count: atomic<u32>,
    first_index: u32,
    vertex_offset: i32,
    first_instance: u32,
}

const NO_BATCH = 0xffffffffu;

var<immediate> items: ItemRange;
@group(1) @binding(0) var<storage> ranges: array<BatchRange>;
@group(1) @binding(1) var<storage, read_write> commands: array<DrawCommand>;
@group(1) @binding(2) var<storage, read_write> instances: array<u32>;

@compute @workgroup_size(128)
fn reset(@builtin(global_invocation_id) invocation: vec3u) {
    let n = items.first + invocation.x;
    if n < items.end {
        commands[n].index_count = ranges[n / 2u].index_count;
        atomicStore(&commands[n].instance_count, 0u);
        commands[n].first_index = 0u;
        commands[n].vertex_offset = 0;
        commands[n].first_instance = 0u;
    }
}

@compute @workgroup_size(128)
fn cull(@builtin(global_invocation_id) invocation: vec3u) {
    let n = items.first + invocation.x;
    if n >= items.end {
        return;
    }
    let id = fw_primitive_id(n);
    let batch = fw_state_records[id].batch;
    if !fw_is_visible(id) || batch == NO_BATCH || (fw_layers(id) & fw_view_record.layers) == 0u {
        return;
    }

    let transform = fw_transform(id);
    let bounds = fw_bounds(id, transform);
    let gap = length(max(abs(bounds.center) - bounds.half_extent, vec3f()));
    let draw_distance = min(fw_state_records[id].draw_distance, fw_view_record.draw_distance);
    let range = ranges[batch];
    if range.capacity == 0u || gap > draw_distance || !fw_in_frustum(bounds) {
        return;
    }

    // Rounding can give a flattened primitive either sign, so it counts as mirrored only if the CPU
    // recorded a mirrored draw for its batch.
    let mirrored = range.may_mirror != 0u && fw_is_mirrored(transform);
    let place = atomicAdd(&commands[2u * batch + u32(mirrored)].instance_count, 1u);
    instances[range.first + select(place, range.capacity - 1u - place, mirrored)] = id;
}
