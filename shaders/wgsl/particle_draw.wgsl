// Sprites, ribbons and meshes. It goes after the scene's includes and particles.wgsl.
//
// Defined before this: `ENCODE_SRGB`, true where the target does not do that itself.

@group(1) @binding(0) var image: texture_2d<f32>;
@group(1) @binding(1) var image_sampler: sampler;
@group(2) @binding(3) var<storage> lists: array<vec4u>;
@group(3) @binding(0) var scene_depth: texture_2d<f32>;

const TAU = 6.2831853;
// A position outside clip space, for the vertices of a particle that is not drawn.
const NOWHERE = vec4f(2.0, 2.0, 2.0, 1.0);

struct Flat {
    @builtin(position) @invariant clip: vec4f,
    @location(0) color: vec4f,
    // The texture coordinates, the flipbook frame, and the depth along the view.
    @location(1) uv_frame_depth: vec4f,
}

struct Solid {
    @builtin(position) @invariant clip: vec4f,
    @location(0) color: vec4f,
    @location(1) uv: vec2f,
    @location(2) relative: vec3f,
    @location(3) normal: vec3f,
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

fn angle_of(record: u32) -> f32 {
    return f32(records[record].rotation_frame & 0xffffu) * (TAU / 65536.0);
}

// The velocity, or the fixed axis, in the instance's space.
fn direction_of(record: u32) -> vec3f {
    if has(FACE_VELOCITY | ORIENTED) {
        let at = settings.direction + vec3u(0u, 1u, 2u) * settings.capacity;
        return vec3f(real(at.x, record), real(at.y, record), real(at.z, record));
    }
    return settings.axis;
}

// Two triangles over the unit square.
fn corner(vertex: u32) -> vec2u {
    return (vec2u(0x16u, 0x34u) >> vec2u(vertex % 6u)) & vec2u(1u);
}

fn flat_vertex(record: u32, relative: vec3f, uv: vec2f, shown: bool) -> Flat {
    let frame = f32(records[record].rotation_frame >> 16u) / 64.0;
    let clip = select(NOWHERE, fw_clip_position(relative), shown);
    // Frames come in 64ths, so this small offset keeps interpolation from rounding to the frame before.
    let inside = frame + 1.0 / 512.0;
    return Flat(clip, color_of(record), vec4f(uv, inside, dot(relative, settings.forward)));
}

@vertex
fn sprite(@builtin(vertex_index) vertex: u32) -> Flat {
    let record = nth(vertex / 6u);
    let middle = center(record);
    let turn = basis(instance_of(record));
    var size = vec2f(size_of(record));
    var right = camera_axis(0u);
    var up = camera_axis(1u);
    if has(FACE_VELOCITY | FACE_AXIS) {
        let eye = to_eye(middle);
        var along = turn * direction_of(record);
        if has(FACE_VELOCITY) {
            // Only the motion across the picture counts, so that the sprite is never seen edge on.
            along -= eye * dot(along, eye);
            size.y += length(along) * settings.extent;
        }
        up = unit_or(along, up);
        right = unit_or(cross(up, eye), right);
    } else {
        if has(FACE_PLANE) {
            let across = unit_or(cross(vec3f(0.0, 1.0, 0.0), settings.axis), vec3f(1.0, 0.0, 0.0));
            right = unit_or(turn * across, right);
            up = unit_or(turn * cross(settings.axis, across), up);
        }
        let angle = angle_of(record);
        let turned = right * cos(angle) + up * sin(angle);
        up = up * cos(angle) - right * sin(angle);
        right = turned;
    }
    let uv = vec2f(corner(vertex));
    let offset = (uv - 0.5) * size;
    return flat_vertex(record, middle + right * offset.x - up * offset.y, uv, is_seen(record));
}

@vertex
fn ribbon(@builtin(vertex_index) vertex: u32) -> Flat {
    let start = nth(vertex / 6u);
    let first = link_at(start).first;
    let last = link_at(start).last;
    let link = min(start + corner(vertex).x, last);
    let record = link_at(link).record;
    let middle = center(record);
    let along = center(link_at(min(link + 1u, last)).record)
        - center(link_at(max(link, first + 1u) - 1u).record);

    var up = basis(instance_of(record)) * direction_of(record);
    if !has(FACE_VELOCITY | FACE_AXIS) {
        up = cross(select(to_eye(middle), up, has(FACE_PLANE)), along);
    }
    var uv = vec2f(f32(link - first) / f32(max(last - first, 1u)), f32(corner(vertex).y));
    if settings.extent > 0.0 {
        uv.x = link_at(link).length / settings.extent;
    }
    let offset = unit_or(up, vec3f()) * ((0.5 - uv.y) * size_of(record));
    return flat_vertex(record, middle + offset, uv, start != last);
}

fn rotate(quaternion: vec4f, vector: vec3f) -> vec3f {
    let across = cross(quaternion.xyz, vector) + quaternion.w * vector;
    return vector + 2.0 * cross(quaternion.xyz, across) / max(dot(quaternion, quaternion), 1e-30);
}

// A quaternion of any length, in the instance's space.
fn orientation_of(record: u32) -> vec4f {
    var up = direction_of(record);
    if has(ORIENTED) {
        return vec4f(up, real(settings.direction + 3u * settings.capacity, record));
    }
    if !has(FACE_VELOCITY | FACE_AXIS | FACE_PLANE) {
        up = to_eye(center(record)) * basis(instance_of(record));
    }
    up = unit_or(up, vec3f(0.0, 1.0, 0.0));
    return select(vec4f(up.z, 0.0, -up.x, 1.0 + up.y), vec4f(1.0, 0.0, 0.0, 0.0), up.y < -0.999999);
}

@vertex
fn mesh(
    @builtin(instance_index) instance: u32,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    @location(3) color: vec4f,
) -> Solid {
    let record = nth(instance);
    let turn = basis(instance_of(record));
    let orientation = orientation_of(record);
    let half_angle = 0.5 * angle_of(record);
    let spin = vec4f(0.0, sin(half_angle), 0.0, cos(half_angle));
    // A mirror would turn the triangles inside out, so the mesh is mirrored back along its own X.
    let hand = vec3f(select(1.0, -1.0, determinant(turn) < 0.0), 1.0, 1.0);
    let offset = rotate(orientation, rotate(spin, position * hand)) * abs(records[record].size);
    let relative = center(record) + turn * offset;
    return Solid(
        select(NOWHERE, fw_clip_position(relative), is_seen(record)),
        color * color_of(record) * settings.base_color,
        uv,
        relative,
        unit_or(turn * rotate(orientation, rotate(spin, normal * hand)), vec3f()),
    );
}

// The three blends are one blend state, which adds the colour and covers by the alpha.
fn blended(color: vec4f, coverage: f32) -> vec4f {
    var rgb = color.rgb;
    if ENCODE_SRGB {
        rgb = encode_srgb(rgb);
    }
    if has(OPAQUE) {
        return vec4f(rgb, 1.0);
    }
    let weight = select(saturate(color.a), color.a, has(ADDITIVE));
    rgb *= select(weight, 1.0, has(PREMULTIPLIED));
    return vec4f(rgb, select(weight, 0.0, has(ADDITIVE))) * coverage;
}

// Rises from 0 to 1 with the distance to the scene behind.
fn softness(pixel: vec2f, depth: f32) -> f32 {
    let stored = textureLoad(scene_depth, min(vec2u(pixel), textureDimensions(scene_depth) - 1u), 0).x;
    let slope = (fw_view_record.clip_from_relative * vec4f(settings.forward, 0.0)).zw;
    let start = fw_view_record.clip_from_relative[3].zw;
    let divisor = stored * slope.y - slope.x;
    let gap = (start.x - stored * start.y) / divisor - depth;
    // An infinite far plane is where the divisor vanishes, give or take its rounding.
    let is_sky = abs(divisor) <= 1e-12 + 3e-7 * abs(slope.x);
    return select(saturate(gap / settings.soft), 1.0, is_sky);
}

fn flipbook_frame(uv: vec2f, frame: u32) -> vec4f {
    let grid = vec2u(settings.flipbook & 0xffffu, settings.flipbook >> 16u);
    let cell = vec2f(vec2u(frame % grid.x, frame / grid.x % grid.y));
    // Half a texel in from the edge, so that neither the next frame nor the far side shows.
    let margin = min(0.5 * vec2f(grid) / vec2f(textureDimensions(image)), vec2f(0.5));
    var inside = clamp(uv, margin, 1.0 - margin);
    inside.x = select(inside.x, uv.x, settings.extent > 0.0 && has(RIBBON));
    return textureSample(image, image_sampler, (cell + inside) / vec2f(grid));
}

fn flat_color(in: Flat, coverage: f32) -> vec4f {
    let uv = in.uv_frame_depth.xy;
    if !has(TEXTURED) {
        let offset = (2.0 * uv - 1.0) * vec2f(f32(!has(RIBBON)), 1.0);
        let falloff = saturate(1.0 - dot(offset, offset));
        return blended(in.color, coverage * falloff * falloff);
    }
    let frame = select(in.uv_frame_depth.z, 0.0, has(RIBBON));
    var texel = flipbook_frame(uv, u32(frame));
    if has(BLEND_FRAMES) {
        texel = mix(texel, flipbook_frame(uv, u32(frame) + 1u), fract(frame));
    }
    return blended(in.color * texel, coverage);
}

fn solid_color(in: Solid, front: bool, coverage: f32) -> vec4f {
    var color = in.color;
    if has(TEXTURED) {
        color *= textureSample(image, image_sampler, in.uv);
    }
    let normal = shading_normal(in.relative, in.normal, front, has(UPSIDE_DOWN));
    var rgb = color.rgb;
    if !has(UNLIT) {
        rgb *= fw_diffuse_light(in.relative, normal);
    }
    return blended(vec4f(rgb + settings.emissive, color.a), coverage);
}

@fragment
fn hard_flat(in: Flat) -> @location(0) vec4f { return flat_color(in, 1.0); }

@fragment
fn soft_flat(in: Flat) -> @location(0) vec4f {
    return flat_color(in, softness(in.clip.xy, in.uv_frame_depth.w));
}

@fragment
fn hard_solid(in: Solid, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    return solid_color(in, front, 1.0);
}

@fragment
fn soft_solid(in: Solid, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    return solid_color(in, front, softness(in.clip.xy, dot(in.relative, settings.forward)));
}
