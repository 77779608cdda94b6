// Reads the surfaces that all of an effect's instances share. `records/surfaces.rs` has their layouts.
// It goes after emitter.wgsl and depth_header.wgsl.

// Only the kernels that every emitter shares have the sizes of dispatches at this binding.
@group(0) @binding(5) var<storage, read> surfaces: array<u32>;

struct HeightFieldHeader { corner_high: vec3f, top: f32, corner_low: vec3f, spacing: vec2f, size: vec2u }

// Where the values start, after a header.
const HEIGHTS = 12u;
const DEPTHS = 32u;
// How long the loops of the two traces are.
const MOST_TRIANGLES = 64u;
const MOST_PIXELS = 16u;

// The upload has the start of each of the effect's surfaces before the scales, last to first.
fn surface_start(surface: u32) -> u32 { return upload[kernel.scales - 1u - surface]; }

fn surface_pair(at: u32) -> vec2u { return vec2u(surfaces[at], surfaces[at + 1u]); }

fn surface_vector(at: u32) -> vec4f { return bitcast<vec4f>(vec4u(surface_pair(at), surface_pair(at + 2u))); }

// A word of a mesh, or zero past its column's last row. Like `section_word`, it has no branch.
fn mesh_word(surface: u32, column: u32, row: u32) -> u32 {
    let start = surface_start(surface);
    let section = surface_pair(start + 2u * column);
    let is_inside = mask(row < section.y);
    return surfaces[(start + section.x + row) & is_inside] & is_inside;
}

// ---- Height fields. `trace` in the runtime's `data/height_field.rs` does the same, and explains it.

fn load_height_field(at: u32) -> HeightFieldHeader {
    let high = surface_vector(at);
    let spacing = bitcast<vec2f>(surface_pair(at + 8u));
    return HeightFieldHeader(high.xyz, high.w, surface_vector(at + 4u).xyz, spacing, surface_pair(at + 10u));
}

// The normal and the level of the triangle at a point of the grid.
fn triangle_at(start: u32, field: HeightFieldHeader, corner: vec3f, point: vec2f) -> vec4f {
    let cell = min(vec2u(max(point, vec2f())), field.size - 2u);
    let within = point - vec2f(cell);
    let is_along_x = within.x >= within.y;
    let at = start + HEIGHTS + cell.y * field.size.x + cell.x;
    let first = real(surfaces[at]);
    let middle = real(surfaces[at + select(field.size.x, 1u, is_along_x)]);
    let last = real(surfaces[at + field.size.x + 1u]);
    let rises = vec2f(middle - first, last - middle);
    let slope = select(rises.yx, rises, is_along_x) / field.spacing;
    let normal = normalize(vec3f(-slope.x, 1.0, -slope.y));
    let across = vec2f(cell) * field.spacing;
    return vec4f(normal, dot(normal, corner + vec3f(across.x, first, across.y)));
}

// The level and the normal of the first triangle that a line goes under, or zeros.
fn trace_height_field(surface: u32, origin_high: vec3f, origin_low: vec3f, a: vec3f, b: vec3f) -> vec4u {
    let start = surface_start(surface);
    let field = load_height_field(start);
    let corner = (field.corner_high - origin_high) + (field.corner_low - origin_low);
    var found = vec4f();
    if field.size.x > 0u && min(a.y, b.y) <= corner.y + field.top {
        let first = (a.xz - corner.xz) / field.spacing;
        let way = (b.xz - a.xz) / field.spacing;
        let travel = vec3f(way, way.x - way.y);
        let pace = 1.0 / max(abs(travel), vec3f(1e-20));
        let direction = select(vec3f(1.0), vec3f(-1.0), travel < vec3f());
        let near = -first * (direction * pace).xy;
        let far = (vec2f(field.size - 1u) - first) * (direction * pace).xy;
        let entries = min(near, far);
        let exits = select(max(near, far), vec2f(1.0), (way == vec2f()) & (max(near, far) >= vec2f()));
        var done = max(max(entries.x, entries.y), 0.0);
        let end = min(min(exits.x, exits.y), 1.0);

        let crossings = dot(abs(travel), vec3f(1.0)) * (end - done);
        let stride = max(ceil(crossings / f32(MOST_TRIANGLES - 4u)), 1.0);
        let lines = (vec3f(first, first.x - first.y) + travel * done) * direction;
        var next = done + (floor(lines) + 1.0 - lines) * pace;
        var left = select(0u, MOST_TRIANGLES, done <= end);
        while left > 0u {
            let stop = min(min(next.x, next.y), min(next.z, end));
            let share = select((done + stop) * 0.5, stop, stride > 1.0);
            let plane = triangle_at(start, field, corner, first + way * share);
            let is_under = max(dot(a + (b - a) * stop, plane.xyz), dot(b, plane.xyz)) < plane.w;
            found = select(found, plane.wxyz, is_under);
            left = select(left - 1u, 0u, is_under || stop >= end);
            next = select(next, next + stride * pace, next <= vec3f(stop));
            done = stop;
        }
    }
    return bitcast<vec4u>(found);
}

// ---- The depth buffer. On a plane, the key is linear in the pixel's coordinates, so a pixel and its
// neighbours give the plane that is tangent to the scene there.

fn load_depth(at: u32) -> DepthHeader {
    let matrix = mat4x4f(surface_vector(at), surface_vector(at + 4u), surface_vector(at + 8u), surface_vector(at + 12u));
    let high = surface_vector(at + 16u);
    let low = surface_vector(at + 20u);
    return DepthHeader(matrix, high.xyz, high.w, low.xyz, low.w, surface_pair(at + 24u), surface_pair(at + 26u), surfaces[at + 28u]);
}

// Where the key is of the pixel that a point falls in, or 0 if that lacks a neighbour on any side.
fn key_at(start: u32, size: vec2u, point: vec4f) -> u32 {
    let is_inside = point.w > 0.0 && all(point.xy >= vec2f(point.w)) && all(point.xy < (vec2f(size) - 1.0) * point.w);
    let pixel = clamp(vec2u(point.xy / max(point.w, 1e-20)), vec2u(1u), size - 2u);
    return select(0u, start + DEPTHS + pixel.y * size.x + pixel.x, is_inside);
}

// How the keys change from the pixel at `at` to the next, across and down. A neighbour may belong to another
// object, so the lesser slope of the two sides is taken.
fn slope_at(at: u32, width: u32) -> vec2f {
    let key = real(surfaces[at]);
    let before = key - bitcast<vec2f>(vec2u(surfaces[at - 1u], surfaces[at - width]));
    let after = bitcast<vec2f>(vec2u(surfaces[at + 1u], surfaces[at + width])) - key;
    return max(min(before, after), min(max(before, after), vec2f()));
}

// The plane of the pixel with this key and slope that `point` falls in. A point on the screen times the
// plane is positive in front of it.
fn plane_of(key: f32, slope: vec2f, point: vec4f) -> vec4f {
    return vec4f(slope, -1.0, key - dot(slope, floor(point.xy / point.w) + 0.5));
}

// The share of a line at which it goes in through the plane of the pixel that `sample` falls in, and the
// normal there. The share is 2 if it does not. The ends and the sample are on the screen, and the samples
// of the line are `gap` metres apart.
fn pixel_hit(start: u32, depth: DepthHeader, a: vec4f, b: vec4f, sample: vec4f, gap: f32) -> vec4f {
    const MISS = vec4f(2.0, 0.0, 0.0, 0.0);
    let at = key_at(start, depth.size, sample);
    let key = real(surfaces[at]);
    if at == 0u || key >= depth.far {
        return MISS;
    }
    let slope = slope_at(at, depth.size.x);
    let pixel = sample.xy / sample.w;
    let sampled_plane = plane_of(key, slope, sample);
    let outward = (sampled_plane * depth.screen_from_relative).xyz;
    let metres = 1.0 / max(length(outward), 1e-30);

    // How far the two ends and the sample are in front of the plane.
    let heights = sampled_plane * mat3x4f(a, b, sample) * metres;
    let pixel_size = sample.w / length((vec4f(1.0, 0.0, 0.0, -pixel.x) * depth.screen_from_relative).xyz);
    // A line that starts well behind the plane only passes behind the object.
    if !(heights.z < 0.0 && heights.y < heights.x && heights.x > -pixel_size) {
        return MISS;
    }
    // The plane goes on beyond the object's edge, so the scene must also be seen at the crossing.
    let share = saturate(heights.x / (heights.x - heights.y));
    let crossing = mix(a, b, share);
    let there = key_at(start, depth.size, crossing);
    let error = abs(real(surfaces[there]) * crossing.w - crossing.z) - (abs(slope.x) + abs(slope.y)) * crossing.w;
    if !(there != 0u && error * metres < 2.0 * pixel_size + gap) {
        return MISS;
    }
    // The sample may be several pixels from the crossing, and at an edge. So the normal is that of the
    // crossing's own pixel, unless the line does not go in through that.
    let plane = plane_of(real(surfaces[there]), slope_at(there, depth.size.x), crossing);
    let normal = select(outward, (plane * depth.screen_from_relative).xyz, dot(plane, b - a) < 0.0);
    return vec4f(share, normal / max(length(normal), 1e-30));
}

// The share of a line that is free, or 2 if it meets nothing on the screen, and the normal there.
fn trace_depth(surface: u32, origin_high: vec3f, origin_low: vec3f, first: vec3f, last: vec3f) -> vec4u {
    let start = surface_start(surface);
    let depth = load_depth(start);
    var found = vec4f(2.0, 0.0, 0.0, 0.0);
    if depth.size.x > 0u && any(first != last) {
        let origin = (origin_high - depth.camera_high) + (origin_low - depth.camera_low);
        let a = depth.screen_from_relative * vec4f(first + origin, 1.0);
        let b = depth.screen_from_relative * vec4f(last + origin, 1.0);
        let pixels = distance(a.xy / max(a.w, 1e-6), b.xy / max(b.w, 1e-6));
        let samples = clamp(u32(min(pixels * 0.5, 1e6)) + 1u, 1u, MOST_PIXELS);
        let gap = distance(first, last) / f32(samples);
        for (var n = 1u; n <= samples && found.x > 1.0; n++) {
            found = pixel_hit(start, depth, a, b, mix(a, b, f32(n) / f32(samples)), gap);
        }
    }
    return bitcast<vec4u>(found);
}
