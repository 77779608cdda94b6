// A depth pyramid, and the test of a box against it. `PyramidHeader` in `records/culling.rs`
// explains keys and levels.

struct PyramidHeader {
    screen_from_relative: mat4x4f,
    corner: vec2u, size: vec2u,
    sign: f32, margin: f32, relative_margin: f32, samples: u32,
    levels: u32, starts: array<u32, 15>,
}

struct Pyramid { header: PyramidHeader, cells: array<f32> }

@group(1) @binding(0) var<storage> pyramid: Pyramid;

// How many cells a level has, across and down.
fn level_size(pixels: vec2u, level: u32) -> vec2u { return ((pixels - 1u) >> vec2u(level + 1u)) + 1u; }

// Whether every sample that a box may cover has something nearer than all of the box. Each of `axes`
// goes from its centre to a face. In any doubt the answer is no.
fn is_occluded(center: vec3f, axes: mat3x3f) -> bool {
    let m = pyramid.header.screen_from_relative;
    let middle = m * vec4f(center, 1.0);
    let edges = mat3x4f(m[0], m[1], m[2]) * axes;
    let half_extent = abs(edges[0]) + abs(edges[1]) + abs(edges[2]);
    // The box may reach behind the camera, or be so large that the quotients below would overflow.
    if !(middle.w - half_extent.w > 1e-6 * (abs(middle.w) + half_extent.w) && all(abs(middle) + half_extent < vec4f(1e18))) {
        return false;
    }
    var low = vec3f(3e38);
    var high = vec2f(-3e38);
    for (var n = 0u; n < 8u; n++) {
        let signs = select(vec3f(-1.0), vec3f(1.0), (vec3u(n) & vec3u(1u, 2u, 4u)) != vec3u());
        let corner = middle + edges * signs;
        let point = corner.xyz / corner.w;
        low = min(low, point);
        high = max(high, point.xy);
    }
    let nearest = low.z - pyramid.header.margin - abs(low.z) * pyramid.header.relative_margin;

    // One more pixel on each side allows for the snapping of vertices, and for a host's jitter.
    let last = vec2f(pyramid.header.size - 1u);
    let first_pixel = vec2u(clamp(low.xy - 1.0, vec2f(), last));
    let last_pixel = vec2u(clamp(high + 1.0, vec2f(), last));
    // This is the lowest level at which the box covers at most four cells each way.
    let span = last_pixel - first_pixel;
    let level = min(firstLeadingBit((max(span.x, span.y) / 3u) | 1u), pyramid.header.levels - 1u);
    let first = first_pixel >> vec2u(level + 1u);
    let end = (last_pixel >> vec2u(level + 1u)) + 1u;
    let width = level_size(pyramid.header.size, level).x;
    let start = pyramid.header.starts[level];
    for (var y = first.y; y < end.y; y++) {
        for (var x = first.x; x < end.x; x++) {
            if pyramid.cells[start + y * width + x] >= nearest {
                return false;
            }
        }
    }
    return true;
}
