// Where the vertices of sprites, ribbons and meshes lie. It goes after the scene's includes and
// particles.wgsl.
//
// A *styled* renderer has any input or setting beyond the plain ones. It is drawn with shaders of its own,
// so that the others pay nothing. Each kind of shader defines `is_given`, `input` and `has_style`, and
// those of the plain kind are constant, which leaves no trace of the styles in them.

@group(2) @binding(3) var<storage> lists: array<vec4u>;

// A position outside clip space, for the vertices of a particle that is not drawn.
const NOWHERE = vec4f(2.0, 2.0, 2.0, 1.0);

// The inputs and the flags of a `ParticleStyle`, in `records/particle_style.rs`.
const SCALE = 0u;
const PIVOT = 1u;
const DIRECTION = 2u;
const ORIENTATION = 3u;
const FRAME = 4u;
const SPIN_AXIS = 5u;
const CLOSED = 1u;
const MITERED = 2u;
const SMOOTHED = 4u;

// How many times its width a mitered corner may take.
const MITER_LIMIT = 2.0;

// A vertex. That of a smoothed ribbon lies `share` of the way from `record` to `next`.
struct Corner {
    record: u32,
    next: u32,
    share: f32,
    relative: vec3f,
    uv: vec2f,
    // The surface's own X and Y, or for a mesh its normal and nothing.
    right: vec3f,
    up: vec3f,
    is_shown: bool,
}

// The record, or for a ribbon the link, that a draw call draws nth. `sort.list` is the call's band.
fn nth(n: u32) -> u32 {
    if has(SORTED) {
        return ordered_item(band_start(settings.sort.list) + n);
    }
    return select(living(n), n, has(RIBBON));
}

fn unit_or(vector: vec3f, fallback: vec3f) -> vec3f {
    let squared = dot(vector, vector);
    return select(fallback, vector * inverseSqrt(squared), squared > 1e-20);
}

fn camera_axis(axis: u32) -> vec3f { return transpose(fw_view_record.view_from_relative)[axis].xyz; }

fn to_eye(relative: vec3f) -> vec3f {
    let w = transpose(fw_view_record.clip_from_relative)[3].xyz;
    return select(unit_or(-relative, camera_axis(2u)), camera_axis(2u), all(w == vec3f()));
}

fn size_of(record: u32) -> f32 { return abs(records[record].size) * instance_of(record).scale; }

// In 65,536ths of a turn.
fn angle_of(record: u32) -> u32 { return records[record].rotation_frame & 0xffffu; }

// The cosine and sine of an angle in 131,072ths of a turn. A driver's own may be wrong by 2⁻¹¹, and by
// any amount beyond half a turn. These are exact at quarter turns, and within 10⁻⁶ between.
fn cos_sin(angle: u32) -> vec2f {
    let quarters = (angle + 0x4000u) >> 15u;
    let x = f32(i32(angle) - i32(quarters << 15u)) * (6.2831853 / 131072.0);
    let xx = x * x;
    let near = vec2f(
        1.0 + xx * (-0.5 + xx * (1.0 / 24.0 + xx * (-1.0 / 720.0 + xx * (1.0 / 40320.0)))),
        x + x * xx * (-1.0 / 6.0 + xx * (1.0 / 120.0 + xx * (-1.0 / 5040.0))),
    );
    let turned = select(near, vec2f(-near.y, near.x), (quarters & 1u) != 0u);
    return select(turned, -turned, (quarters & 2u) != 0u);
}

fn rotate(quaternion: vec4f, vector: vec3f) -> vec3f {
    let across = cross(quaternion.xyz, vector) + quaternion.w * vector;
    return vector + 2.0 * cross(quaternion.xyz, across) / max(dot(quaternion, quaternion), 1e-30);
}

// The quaternion that turns a particle by its rotation.
fn spin_of(record: u32, default_axis: vec3f) -> vec4f {
    let half_angle = cos_sin(angle_of(record));
    var axis = default_axis;
    if is_given(SPIN_AXIS) {
        axis = unit_or(input(SPIN_AXIS, record).xyz, default_axis);
    }
    return vec4f(axis * half_angle.y, half_angle.x);
}

// From the space that a renderer's directions are given in, to relative space.
fn frame_of(record: u32) -> mat3x3f {
    let turn = basis(instance_of(record));
    if is_given(FRAME) {
        let frame = input(FRAME, record);
        return turn * mat3x3f(
            rotate(frame, vec3f(1.0, 0.0, 0.0)), rotate(frame, vec3f(0.0, 1.0, 0.0)), rotate(frame, vec3f(0.0, 0.0, 1.0)),
        );
    }
    return turn;
}

// The velocity, or the axis of the facing, in the renderer's frame.
fn direction_of(record: u32) -> vec3f {
    if has(FACE_VELOCITY | ORIENTED) {
        let at = settings.direction + vec3u(0u, 1u, 2u) * settings.capacity;
        let velocity = vec3f(real(at.x, record), real(at.y, record), real(at.z, record));
        if is_given(FRAME) {
            return rotate(input(FRAME, record) * vec4f(1.0, 1.0, 1.0, -1.0), velocity);
        }
        return velocity;
    }
    if is_given(DIRECTION) {
        return unit_or(input(DIRECTION, record).xyz, vec3f(0.0, 1.0, 0.0));
    }
    return settings.axis;
}

// A vertex of a sprite, or of one piece of a ribbon's segment. The last few of a draw call may be
// `is_spare`.
struct QuadVertex { item: u32, piece: u32, corner: vec2u, is_spare: bool }

// The index buffer has four vertices for each quad, and a draw call repeats it as instances.
fn quad_vertex(vertex: u32, instance: u32) -> QuadVertex {
    let band = lists[settings.sort.list];
    let quad = instance * band.w + vertex / 4u;
    let pieces = select(1u, quads_for_each(), has_style(SMOOTHED));
    let corner = vec2u(vertex, vertex >> 1u) & vec2u(1u);
    return QuadVertex(nth(min(quad / pieces, band.z - 1u)), quad % pieces, corner, quad / pieces >= band.z);
}

fn sprite_corner(vertex: QuadVertex) -> Corner {
    let record = vertex.item;
    let middle = center(record);
    let turn = frame_of(record);
    var size = vec2f(size_of(record));
    if is_given(SCALE) {
        size *= input(SCALE, record).xy;
    }
    var right = camera_axis(0u);
    var up = camera_axis(1u);
    let is_upright = has(FACE_VELOCITY | FACE_AXIS) && !is_given(ORIENTATION);
    if is_given(ORIENTATION) {
        right = unit_or(turn * rotate(input(ORIENTATION, record), vec3f(1.0, 0.0, 0.0)), right);
        up = unit_or(turn * rotate(input(ORIENTATION, record), vec3f(0.0, 1.0, 0.0)), up);
    } else if is_upright {
        let eye = to_eye(middle);
        var along = turn * direction_of(record);
        if has(FACE_VELOCITY) {
            // Only the motion across the picture counts, so that the sprite is never seen edge on.
            along -= eye * dot(along, eye);
            size.y += length(along) * settings.extent;
        }
        up = unit_or(along, up);
        right = unit_or(cross(up, eye), right);
    } else if has(FACE_PLANE) {
        let normal = direction_of(record);
        let across = unit_or(cross(vec3f(0.0, 1.0, 0.0), normal), vec3f(1.0, 0.0, 0.0));
        right = unit_or(turn * across, right);
        up = unit_or(turn * cross(normal, across), up);
    }
    if is_given(SPIN_AXIS) {
        let axes = mat3x3f(right, up, cross(right, up));
        let spin = spin_of(record, vec3f(0.0, 0.0, 1.0));
        right = axes * rotate(spin, vec3f(1.0, 0.0, 0.0));
        up = axes * rotate(spin, vec3f(0.0, 1.0, 0.0));
    } else if !is_upright {
        let angle = cos_sin(2u * angle_of(record));
        let turned = right * angle.x + up * angle.y;
        up = up * angle.x - right * angle.y;
        right = turned;
    }
    let uv = vec2f(vertex.corner);
    var offset = uv - 0.5;
    if is_given(PIVOT) {
        offset -= input(PIVOT, record).xy * vec2f(1.0, -1.0);
    }
    offset *= size;
    let relative = middle + right * offset.x - up * offset.y;
    return Corner(record, record, 0.0, relative, uv, right, up, !vertex.is_spare && is_seen(record));
}

// The link that lies `steps` after another in its strip. It stops at the ends, unless the strip is closed.
fn neighbour(link: u32, steps: i32) -> u32 {
    let strip = link_at(link);
    let count = i32(strip.last - strip.first) + 1;
    let place = i32(link - strip.first) + steps;
    return strip.first + u32(select(clamp(place, 0, count - 1), (place + count) % count, has_style(CLOSED)));
}

fn link_center(link: u32) -> vec3f { return center(link_at(link).record); }

// From the middle of a ribbon to where its edge would be if it were two units wide.
fn ribbon_side(record: u32, middle: vec3f, along: vec3f) -> vec3f {
    let direction = frame_of(record) * direction_of(record);
    if has(FACE_VELOCITY | FACE_AXIS) {
        return unit_or(direction, vec3f());
    }
    return unit_or(cross(select(to_eye(middle), direction, has(FACE_PLANE)), along), vec3f());
}

fn ribbon_width(record: u32) -> f32 {
    return size_of(record) * select(1.0, input(SCALE, record).x, is_given(SCALE));
}

// The middle of a ribbon at one of its vertices, its direction, and the way to its edge times its width.
struct RibbonPoint { middle: vec3f, along: vec3f, across: vec3f }

fn point_at_link(link: u32) -> RibbonPoint {
    let record = link_at(link).record;
    let middle = center(record);
    let before = link_center(neighbour(link, -1));
    let after = link_center(neighbour(link, 1));
    var side = ribbon_side(record, middle, after - before);
    if has_style(MITERED) {
        // The edges of the two segments meet on the line halfway between their sides. An end has only one.
        let sides = ribbon_side(record, middle, middle - before) + ribbon_side(record, middle, after - middle);
        let is_end = all(before == middle) || all(after == middle);
        side = unit_or(sides, side) * select(min(2.0 / max(length(sides), 1e-3), MITER_LIMIT), 1.0, is_end);
    }
    return RibbonPoint(middle, after - before, side * ribbon_width(record));
}

// A point of the cubic B-spline, `share` of the way along the segment that begins at a link. The curve
// never leaves the box around its particles, so their bounds hold it.
fn point_on_spline(start: u32, share: f32) -> RibbonPoint {
    let links = vec4u(neighbour(start, -1), start, neighbour(start, 1), neighbour(start, 2));
    let near = link_center(links.y);
    // Points are measured from the segment's start. Beyond an end, the one before it is reflected, so
    // that the curve reaches that end.
    let c = link_center(links.z) - near;
    let a = select(link_center(links.x) - near, -c, links.x == links.y);
    let d = select(link_center(links.w) - near, 2.0 * c, links.w == links.z);
    let rest = 1.0 - share;
    let weights = vec3f(rest * rest * rest, 4.0 + rest * rest * (3.0 * rest - 6.0), share * share * share) / 6.0;
    let middle = near + mat3x3f(a, c, d) * weights;
    let along = mat3x3f(a, c, d) * vec3f(-rest * rest, rest * (4.0 - 3.0 * rest), share * share);
    let ends = vec2u(link_at(links.y).record, link_at(links.z).record);
    let side = mix(ribbon_side(ends.x, middle, along), ribbon_side(ends.y, middle, along), share);
    return RibbonPoint(middle, along, unit_or(side, vec3f()) * mix(ribbon_width(ends.x), ribbon_width(ends.y), share));
}

fn ribbon_corner(vertex: QuadVertex) -> Corner {
    let start = link_at(vertex.item);
    let end = neighbour(vertex.item, 1);
    var link = select(vertex.item, end, vertex.corner.x == 1u);
    var corner: Corner;
    var point: RibbonPoint;
    var share = f32(vertex.corner.x);
    if has_style(SMOOTHED) {
        share = f32(vertex.piece + vertex.corner.x) / f32(quads_for_each());
        // A segment's end is worked out as the next one's start, so that no crack opens between them.
        let is_next = vertex.piece + vertex.corner.x == quads_for_each() && neighbour(end, 1) != end;
        link = select(vertex.item, end, is_next);
        corner.share = select(share, 0.0, is_next);
        corner.next = link_at(neighbour(link, 1)).record;
        point = point_on_spline(link, corner.share);
    } else {
        point = point_at_link(link);
    }
    corner.record = link_at(link).record;

    let segments = start.last - start.first + u32(has_style(CLOSED));
    corner.uv = vec2f((f32(vertex.item - start.first) + share) / f32(max(segments, 1u)), f32(vertex.corner.y));
    if settings.extent > 0.0 {
        var length = link_at(end).length;
        if has_style(CLOSED) && end < vertex.item {
            length = start.length + distance(link_center(end), center(start.record));
        }
        corner.uv.x = select(mix(start.length, length, share), length, share == 1.0) / settings.extent;
    }
    let pivot = select(0.0, input(PIVOT, corner.record).x, is_given(PIVOT));
    corner.relative = point.middle + point.across * (0.5 - corner.uv.y - pivot);
    corner.right = unit_or(point.along, vec3f());
    corner.up = unit_or(point.across, vec3f());
    corner.is_shown = !vertex.is_spare && end != vertex.item && is_seen(corner.record);
    return corner;
}

// A quaternion of any length, in the renderer's frame.
fn orientation_of(record: u32) -> vec4f {
    if is_given(ORIENTATION) {
        return input(ORIENTATION, record);
    }
    var up = direction_of(record);
    if has(ORIENTED) {
        return vec4f(up, real(settings.direction + 3u * settings.capacity, record));
    }
    if !has(FACE_VELOCITY | FACE_AXIS | FACE_PLANE) {
        up = to_eye(center(record)) * frame_of(record);
    }
    up = unit_or(up, vec3f(0.0, 1.0, 0.0));
    return select(vec4f(up.z, 0.0, -up.x, 1.0 + up.y), vec4f(1.0, 0.0, 0.0, 0.0), up.y < -0.999999);
}

fn mesh_corner(instance: u32, given_position: vec3f, given_normal: vec3f, uv: vec2f) -> Corner {
    let record = nth(instance);
    let turn = frame_of(record);
    let orientation = orientation_of(record);
    let spin = spin_of(record, vec3f(0.0, 1.0, 0.0));
    var position = given_position;
    var normal = given_normal;
    if is_given(PIVOT) {
        position -= input(PIVOT, record).xyz;
    }
    if is_given(SCALE) {
        let scale = abs(input(SCALE, record).xyz);
        position *= scale;
        normal *= scale.yzx * scale.zxy;
    }
    // A mirror would turn the triangles inside out, so the mesh is mirrored back along its own X.
    let hand = vec3f(select(1.0, -1.0, determinant(turn) < 0.0), 1.0, 1.0);
    let offset = rotate(orientation, rotate(spin, position * hand)) * abs(records[record].size);
    normal = unit_or(turn * rotate(orientation, rotate(spin, normal * hand)), vec3f());
    return Corner(record, record, 0.0, center(record) + turn * offset, uv, normal, vec3f(), is_seen(record));
}

fn clip_of(corner: Corner) -> vec4f { return select(NOWHERE, fw_clip_position(corner.relative), corner.is_shown); }

// The light that a mesh's material gives.
fn material_emission(record: u32) -> vec3f {
    return settings.emissive * select(vec3f(1.0), color_of(record).rgb, has(TINT_EMISSION));
}
