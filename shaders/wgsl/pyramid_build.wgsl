// Builds a depth pyramid, two levels in each dispatch. It goes after pyramid.wgsl.
//
// A thread reads four by four pixels or cells. It writes four cells of the lower level, and one of
// the upper. Past an edge it reads the edge again, so any size will do.

// The lower of the two levels to write.
var<immediate> lower: u32;
@group(0) @binding(0) var depth: texture_2d<f32>;
@group(0) @binding(0) var sampled_depth: texture_multisampled_2d<f32>;
@group(1) @binding(0) var<storage, read_write> built: Pyramid;

// The thread's cell of the upper level. Its row is past the last if the thread has no work.
fn upper_cell(thread: vec3u, work_groups: vec3u) -> vec2u {
    let n = thread.y * work_groups.x * 128u + thread.x;
    let width = level_size(built.header.size, lower + 1u).x;
    return vec2u(n % width, n / width);
}

// The nth of the 16 that a thread reads, out of `size`. Each four in a row make one lower cell.
fn source_of(cell: vec2u, n: u32, size: vec2u) -> vec2u {
    let within = vec2u((n & 1u) | ((n >> 1u) & 2u), ((n >> 1u) & 1u) | ((n >> 2u) & 2u));
    return min(4u * cell + within, size - 1u);
}

fn store(level: u32, cell: vec2u, key: f32) {
    let size = level_size(built.header.size, level);
    if all(cell < size) {
        built.cells[built.header.starts[level] + cell.y * size.x + cell.x] = key;
    }
}

fn store_both(cell: vec2u, keys: vec4f) {
    store(lower, 2u * cell, keys.x);
    store(lower, 2u * cell + vec2u(1u, 0u), keys.y);
    store(lower, 2u * cell + vec2u(0u, 1u), keys.z);
    store(lower, 2u * cell + vec2u(1u, 1u), keys.w);
    store(lower + 1u, cell, max(max(keys.x, keys.y), max(keys.z, keys.w)));
}

@compute @workgroup_size(128)
fn from_depth(@builtin(global_invocation_id) thread: vec3u, @builtin(num_workgroups) work_groups: vec3u) {
    let cell = upper_cell(thread, work_groups);
    var keys = vec4f(-3e38);
    for (var n = 0u; n < 16u; n++) {
        let pixel = built.header.corner + source_of(cell, n, built.header.size);
        keys[n / 4u] = max(keys[n / 4u], built.header.sign * textureLoad(depth, pixel, 0).x);
    }
    store_both(cell, keys);
}

@compute @workgroup_size(128)
fn from_samples(@builtin(global_invocation_id) thread: vec3u, @builtin(num_workgroups) work_groups: vec3u) {
    let cell = upper_cell(thread, work_groups);
    var keys = vec4f(-3e38);
    for (var n = 0u; n < 16u; n++) {
        let pixel = built.header.corner + source_of(cell, n, built.header.size);
        for (var nth = 0u; nth < built.header.samples; nth++) {
            keys[n / 4u] = max(keys[n / 4u], built.header.sign * textureLoad(sampled_depth, pixel, i32(nth)).x);
        }
    }
    store_both(cell, keys);
}

@compute @workgroup_size(128)
fn from_level(@builtin(global_invocation_id) thread: vec3u, @builtin(num_workgroups) work_groups: vec3u) {
    let cell = upper_cell(thread, work_groups);
    let size = level_size(built.header.size, lower - 1u);
    var keys = vec4f(-3e38);
    for (var n = 0u; n < 16u; n++) {
        let at = source_of(cell, n, size);
        keys[n / 4u] = max(keys[n / 4u], built.cells[built.header.starts[lower - 1u] + at.y * size.x + at.x]);
    }
    store_both(cell, keys);
}
