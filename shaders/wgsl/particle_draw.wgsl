// Sprites, ribbons and meshes. It goes after the scene's includes and particles.wgsl.
//
// Defined before this: `ENCODE_SRGB`, true where the target does not do that itself.

// A mesh has an image. A sprite or a ribbon has a layer for each frame, so that no filter mixes two.
@group(1) @binding(0) var image: texture_2d<f32>;
@group(1) @binding(0) var frames: texture_2d_array<f32>;
@group(1) @binding(1) var image_sampler: sampler;
@group(2) @binding(3) var<storage> lists: array<vec4u>;
@group(3) @binding(0) var scene_depth: texture_2d<f32>;

// A position outside clip space, for the vertices of a particle that is not drawn.
const NOWHERE = vec4f(2.0, 2.0, 2.0, 1.0);

struct Flat {
    @builtin(position) @invariant clip: vec4f,
    @location(0) color: vec4f,
    // The texture coordinates, and the depth along the view.
    @location(1) uv_depth: vec3f,
    // The flipbook frame, in 64ths.
    @location(2) @interpolate(flat) frame: u32,
}

struct Solid {
    @builtin(position) @invariant clip: vec4f,
    @location(0) color: vec4f,
    @location(1) uv: vec2f,
    @location(2) relative: vec3f,
    @location(3) normal: vec3f,
    @location(4) @interpolate(flat) emission: vec3f,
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

// The velocity, or the fixed axis, in the instance's space.
fn direction_of(record: u32) -> vec3f {
    if has(FACE_VELOCITY | ORIENTED) {
        let at = settings.direction + vec3u(0u, 1u, 2u) * settings.capacity;
        return vec3f(real(at.x, record), real(at.y, record), real(at.z, record));
    }
    return settings.axis;
}

// A vertex of a sprite, or of a ribbon's segment. The last few of a draw call may be `is_spare`.
struct QuadVertex { item: u32, corner: vec2u, is_spare: bool }

// The index buffer has four vertices for each quad, and a draw call repeats it as instances.
fn quad_vertex(vertex: u32, instance: u32) -> QuadVertex {
    let band = lists[settings.sort.list];
    let quad = instance * band.w + vertex / 4u;
    return QuadVertex(nth(min(quad, band.z - 1u)), vec2u(vertex, vertex >> 1u) & vec2u(1u), quad >= band.z);
}

fn flat_vertex(record: u32, relative: vec3f, uv: vec2f, shown: bool) -> Flat {
    let frame = select(records[record].rotation_frame >> 16u, 0u, has(RIBBON));
    let clip = select(NOWHERE, fw_clip_position(relative), shown);
    return Flat(clip, color_of(record), vec3f(uv, dot(relative, settings.forward)), frame);
}

@vertex
fn sprite(@builtin(vertex_index) index: u32, @builtin(instance_index) instance: u32) -> Flat {
    let vertex = quad_vertex(index, instance);
    let record = vertex.item;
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
        let angle = cos_sin(2u * angle_of(record));
        let turned = right * angle.x + up * angle.y;
        up = up * angle.x - right * angle.y;
        right = turned;
    }
    let uv = vec2f(vertex.corner);
    let offset = (uv - 0.5) * size;
    return flat_vertex(record, middle + right * offset.x - up * offset.y, uv, !vertex.is_spare && is_seen(record));
}

@vertex
fn ribbon(@builtin(vertex_index) index: u32, @builtin(instance_index) instance: u32) -> Flat {
    let vertex = quad_vertex(index, instance);
    let start = vertex.item;
    let first = link_at(start).first;
    let last = link_at(start).last;
    let link = min(start + vertex.corner.x, last);
    let record = link_at(link).record;
    let middle = center(record);
    let along = center(link_at(min(link + 1u, last)).record)
        - center(link_at(max(link, first + 1u) - 1u).record);

    var up = basis(instance_of(record)) * direction_of(record);
    if !has(FACE_VELOCITY | FACE_AXIS) {
        up = cross(select(to_eye(middle), up, has(FACE_PLANE)), along);
    }
    var uv = vec2f(f32(link - first) / f32(max(last - first, 1u)), f32(vertex.corner.y));
    if settings.extent > 0.0 {
        uv.x = link_at(link).length / settings.extent;
    }
    let offset = unit_or(up, vec3f()) * ((0.5 - uv.y) * size_of(record));
    return flat_vertex(record, middle + offset, uv, !vertex.is_spare && start != last && is_seen(record));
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
    let half_angle = cos_sin(angle_of(record));
    let spin = vec4f(0.0, half_angle.y, 0.0, half_angle.x);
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
        settings.emissive * select(vec3f(1.0), color_of(record).rgb, has(TINT_EMISSION)),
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

// Texels are filtered with their alpha as a weight, so that the colour of clear ones does not show.
// This divides the weight out again.
fn unweighted(texel: vec4f) -> vec4f {
    let color = min(texel.rgb / max(texel.a, 1e-6), vec3f(1.0));
    return select(texel, vec4f(color, texel.a), has(ALPHA_WEIGHTED));
}

fn flipbook_frame(uv: vec2f, frame: u32) -> vec4f {
    let grid = vec2u(settings.layer_grid & 0xffffu, settings.layer_grid >> 16u);
    let in_layer = grid.x * grid.y;
    var at = uv;
    if in_layer > 1u {
        // Half a texel in from the edge, so that the next frame does not show at full size.
        let margin = min(0.5 * vec2f(grid) / vec2f(textureDimensions(frames)), vec2f(0.5));
        let cell = vec2u(frame % grid.x, frame % in_layer / grid.x);
        at = (vec2f(cell) + clamp(uv, margin, 1.0 - margin)) / vec2f(grid);
    }
    return textureSample(frames, image_sampler, at, frame / in_layer);
}

fn flat_color(in: Flat, coverage: f32) -> vec4f {
    let uv = in.uv_depth.xy;
    if !has(TEXTURED) {
        let offset = (2.0 * uv - 1.0) * vec2f(f32(!has(RIBBON)), 1.0);
        let falloff = saturate(1.0 - dot(offset, offset));
        return blended(in.color, coverage * falloff * falloff);
    }
    let frame = (in.frame >> 6u) % (settings.flipbook & 0xffffu);
    var texel = flipbook_frame(uv, frame);
    if has(BLEND_FRAMES) {
        let next = select(frame + 1u, 0u, frame + 1u >= settings.flipbook >> 16u);
        texel = mix(texel, flipbook_frame(uv, next), f32(in.frame & 63u) * (1.0 / 64.0));
    }
    return blended(in.color * unweighted(texel), coverage);
}

fn base_color(in: Solid) -> vec4f {
    if has(TEXTURED) {
        return in.color * unweighted(textureSample(image, image_sampler, in.uv));
    }
    return in.color;
}

// The cutoff is zero unless the material is masked.
fn is_hole(base: vec4f) -> bool { return settings.extent > 0.0 && base.a < settings.extent; }

fn solid_color(in: Solid, front: bool, base: vec4f, coverage: f32) -> vec4f {
    let normal = shading_normal(in.relative, in.normal, front, has(UPSIDE_DOWN));
    var rgb = base.rgb;
    if !has(UNLIT) {
        rgb *= fw_diffuse_light(in.relative, normal);
    }
    return blended(vec4f(rgb + in.emission, base.a), select(coverage, 0.0, is_hole(base)));
}

@fragment
fn hard_flat(in: Flat) -> @location(0) vec4f { return flat_color(in, 1.0); }

@fragment
fn soft_flat(in: Flat) -> @location(0) vec4f {
    return flat_color(in, softness(in.clip.xy, in.uv_depth.z));
}

@fragment
fn hard_solid(in: Solid, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    return solid_color(in, front, base_color(in), 1.0);
}

@fragment
fn soft_solid(in: Solid, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    let coverage = softness(in.clip.xy, dot(in.relative, settings.forward));
    return solid_color(in, front, base_color(in), coverage);
}

// An opaque mesh with holes has shaders of its own, since a `discard` costs the early depth test.
@fragment
fn masked_solid(in: Solid, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    let base = base_color(in);
    // Shaded first: derivatives are undefined once a neighbour has been discarded.
    let color = solid_color(in, front, base, 1.0);
    if is_hole(base) {
        discard;
    }
    return color;
}

@fragment
fn masked_depth(in: Solid) {
    if is_hole(base_color(in)) {
        discard;
    }
}
