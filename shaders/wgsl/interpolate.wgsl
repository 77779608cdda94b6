// Puts each primitive that is on its way where this frame shows it, and keeps the transform that the
// last frame showed. So no other shader knows of interpolation. It goes after framewright.wgsl, of
// which it uses only a type. `records/interpolation.rs` explains the fields, and has the same arithmetic.

struct InterpolationRecord {
    from_x: vec3f, tile_x: i32,
    from_y: vec3f, tile_y: i32,
    from_z: vec3f, tile_z: i32,
    to_x: vec3f, primitive: u32,
    to_y: vec3f, span: u32,
    to_z: vec3f, padding: u32,
    from_offset: vec4f, to_offset: vec4f,
}

struct InterpolationConstants { uploaded: vec2u, uploaded_below: u32, now: u32, count: u32 }

var<immediate> settings: InterpolationConstants;
@group(0) @binding(0) var<storage> moves: array<InterpolationRecord>;
@group(0) @binding(1) var<storage> fractions: array<f32>;
@group(0) @binding(2) var<storage, read_write> current: array<FwTransformRecord>;
@group(0) @binding(3) var<storage, read_write> previous: array<FwTransformRecord>;

// Zero if the vector has no direction.
fn unit(it: vec3f) -> vec3f { return select(vec3f(), it / length(it), dot(it, it) > 1e-30); }

// Its last axis is zero if the matrix is flattened.
fn rotation_of(linear: mat3x3f) -> mat3x3f {
    let x = unit(linear[0]);
    let z = unit(cross(x, linear[1]));
    return mat3x3f(x, cross(z, x), z);
}

// Each candidate is the quaternion times one of its own components. The largest is the most precise.
fn quaternion_of(m: mat3x3f) -> vec4f {
    let skew = vec3f(m[1].z - m[2].y, m[2].x - m[0].z, m[0].y - m[1].x);
    let sums = vec3f(m[1].z + m[2].y, m[2].x + m[0].z, m[0].y + m[1].x);
    let trace = m[0].x + m[1].y + m[2].z;
    let own = 1.0 - trace + 2.0 * vec3f(m[0].x, m[1].y, m[2].z);
    let largest = max(max(own.x, own.y), max(own.z, 1.0 + trace));
    var q = vec4f(skew, 1.0 + trace);
    q = select(q, vec4f(own.x, sums.z, sums.y, skew.x), own.x == largest);
    q = select(q, vec4f(sums.z, own.y, sums.x, skew.y), own.y == largest);
    q = select(q, vec4f(sums.y, sums.x, own.z, skew.z), own.z == largest);
    return normalize(select(q, -q, q.w < 0.0));
}

fn turned(q: vec4f, it: vec3f) -> vec3f { return it + 2.0 * cross(q.xyz, cross(q.xyz, it) + q.w * it); }

fn mix_linear(first: mat3x3f, last: mat3x3f, fraction: f32) -> mat3x3f {
    let start = rotation_of(first);
    let end = rotation_of(last);
    let is_same = all(first[0] == last[0]) && all(first[1] == last[1]) && all(first[2] == last[2]);
    if is_same || all(start[2] == vec3f()) || all(end[2] == vec3f()) {
        return first + (last - first) * fraction;
    }
    let turn = end * transpose(start);
    let q = normalize(mix(vec4f(0.0, 0.0, 0.0, 1.0), quaternion_of(turn), fraction));
    let rest = first * (1.0 - fraction) + transpose(turn) * last * fraction;
    return mat3x3f(turned(q, rest[0]), turned(q, rest[1]), turned(q, rest[2]));
}

@compute @workgroup_size(128)
fn interpolate(@builtin(global_invocation_id) thread: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let n = thread.y * groups.x * 128u + thread.x;
    if n >= settings.count {
        return;
    }
    let it = moves[n];
    var stamp = current[it.primitive].stamp;
    if stamp - settings.uploaded.x >= settings.uploaded.y {
        stamp = settings.now;
        if it.primitive >= settings.uploaded_below {
            previous[it.primitive] = current[it.primitive];
        }
    }
    let fraction = fractions[it.span];
    let m = mix_linear(mat3x3f(it.from_x, it.from_y, it.from_z), mat3x3f(it.to_x, it.to_y, it.to_z), fraction);
    let offset = it.from_offset.xyz + (it.to_offset.xyz - it.from_offset.xyz) * fraction;
    current[it.primitive] = FwTransformRecord(m[0], it.tile_x, m[1], it.tile_y, m[2], it.tile_z, offset, stamp);
}
