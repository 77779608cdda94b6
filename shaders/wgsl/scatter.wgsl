// Writes packed records to their places in a persistent buffer. Each invocation moves one unit of
// a record, so that neighbouring invocations touch neighbouring memory.
//
// Defined before this: the type `Unit`; `UNITS`, how many of them make a record; and `SENT`, how many
// of a record's last units are sent.

var<immediate> unit_count: u32;
@group(0) @binding(0) var<storage> indices: array<u32>;
@group(0) @binding(1) var<storage> packed_units: array<Unit>;
@group(0) @binding(2) var<storage, read_write> current: array<Unit>;
@group(0) @binding(3) var<storage, read_write> previous: array<Unit>;

fn destination(unit: u32) -> u32 {
    return indices[unit / SENT] * UNITS + (UNITS - SENT) + unit % SENT;
}

@compute @workgroup_size(128)
fn scatter(@builtin(global_invocation_id) invocation: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let unit = invocation.y * groups.x * 128u + invocation.x;
    if unit < unit_count {
        current[destination(unit)] = packed_units[unit];
    }
}

@compute @workgroup_size(128)
fn scatter_keeping_previous(@builtin(global_invocation_id) invocation: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let unit = invocation.y * groups.x * 128u + invocation.x;
    if unit < unit_count {
        let to = destination(unit);
        previous[to] = current[to];
        current[to] = packed_units[unit];
    }
}
