// Copies every so many pixels of a depth buffer, as keys. It goes after depth_header.wgsl. Depths are
// picked and never averaged, so each stays that of a true point of the scene.

struct DepthCopy { header: DepthHeader, keys: array<f32> }

@group(0) @binding(0) var depth: texture_2d<f32>;
@group(0) @binding(0) var sampled_depth: texture_multisampled_2d<f32>;
@group(0) @binding(1) var<storage, read_write> copy: DepthCopy;

fn item_of(thread: vec3u, work_groups: vec3u) -> u32 { return thread.y * work_groups.x * 128u + thread.x; }

fn pixel_of(item: u32) -> vec2u {
    let width = copy.header.size.x;
    return copy.header.first_pixel + vec2u(item % width, item / width) * copy.header.stride;
}

@compute @workgroup_size(128)
fn from_depth(@builtin(global_invocation_id) thread: vec3u, @builtin(num_workgroups) work_groups: vec3u) {
    let item = item_of(thread, work_groups);
    if item < copy.header.size.x * copy.header.size.y {
        copy.keys[item] = copy.header.sign * textureLoad(depth, pixel_of(item), 0).x;
    }
}

@compute @workgroup_size(128)
fn from_samples(@builtin(global_invocation_id) thread: vec3u, @builtin(num_workgroups) work_groups: vec3u) {
    let item = item_of(thread, work_groups);
    if item < copy.header.size.x * copy.header.size.y {
        copy.keys[item] = copy.header.sign * textureLoad(sampled_depth, pixel_of(item), 0).x;
    }
}
