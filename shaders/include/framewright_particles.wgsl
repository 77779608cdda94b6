
// For WGSL shaders that draw particles, in a pipeline with a particle pass's layout. It goes after
// framewright.wgsl. Call the `fw_` functions: the records' layouts may change.

struct FwParticleRecord { position: vec3f, size: f32, color: vec2u, rotation_frame: u32, id: u32 }

struct FwEffectInstanceRecord {
    x_axis: vec3f, tie_break: u32,
    y_axis: vec3f, seen: u32,
    z_axis: vec3f, scale: f32,
    origin: vec3f, margin: f32,
    tint: vec4f,
}

struct FwParticleSortRecord { list: u32, other: u32, round: u32 }

struct FwParticleDrawRecord {
    base_color: vec4f,
    emissive: vec3f, soft: f32,
    axis: vec3f, extent: f32,
    forward: vec3f, flags: u32,
    flipbook: u32, capacity: u32, index_count: u32,
    direction: u32, key: u32, age: u32, row: u32, identity: u32, split: u32,
    living: u32,
    max_lights: u32,
    sort: FwParticleSortRecord,
    layer_grid: u32,
    first_index: u32,
}

struct FwParticleStyleRecord {
    values: array<vec4f, 19>,
    columns: array<vec4u, 5>,
    given: u32, flags: u32, shading: u32,
}

// A particle, for one vertex.
struct FwParticle {
    // Its centre, in relative space.
    position: vec3f,
    size: f32,
    color: vec4f,
    // In radians.
    rotation: f32,
    frame: f32,
    id: u32,
    // The renderer's `custom` input.
    custom: vec4f,
    // Which corner of its quad the vertex is, from (0, 0) to (1, 1). A ribbon's X runs along it.
    corner: vec2f,
    // In a ribbon, the way from the particle before it to the one after it.
    along: vec3f,
    // If not, put the vertex outside clip space.
    is_shown: bool,
}

var<immediate> fw_particle_draw: FwParticleDrawRecord;
@group(2) @binding(0) var<storage> fw_particle_records: array<FwParticleRecord>;
@group(2) @binding(1) var<storage> fw_particle_words: array<u32>;
@group(2) @binding(2) var<storage> fw_effect_instances: array<FwEffectInstanceRecord>;
@group(2) @binding(3) var<storage> fw_particle_lists: array<vec4u>;
@group(2) @binding(4) var<uniform> fw_particle_style: FwParticleStyleRecord;
@group(2) @binding(5) var fw_particle_frames: texture_2d_array<f32>;
@group(2) @binding(6) var fw_particle_sampler: sampler;

const FRAMEWRIGHT_SORTED = 112u;
const FRAMEWRIGHT_RIBBON = 128u;
const FRAMEWRIGHT_BLEND_FRAMES = 4096u;
const FRAMEWRIGHT_ALPHA_WEIGHTED = 0x10000u;
const FRAMEWRIGHT_CLOSED = 1u;
const FRAMEWRIGHT_TEXTURE_WRAPS = 64u;
const FRAMEWRIGHT_TEXTURE_REGION = 6u;
const FRAMEWRIGHT_CUSTOM = 18u;

fn framewright_has(flags: u32) -> bool { return (fw_particle_draw.flags & flags) != 0u; }
fn framewright_has_style(flags: u32) -> bool { return (fw_particle_style.flags & flags) != 0u; }
fn framewright_is_given(input: u32) -> bool { return ((fw_particle_style.given >> input) & 1u) != 0u; }

// The renderer's `shading` number.
fn fw_particle_shading() -> u32 { return fw_particle_style.shading; }

// The record that a draw call draws nth, or for a ribbon its place in the list of links.
fn framewright_item(n: u32) -> u32 {
    if framewright_has(FRAMEWRIGHT_SORTED) {
        return fw_particle_lists[16u + fw_particle_lists[fw_particle_draw.sort.list].y + n].w & 0x0fffffffu;
    }
    if framewright_has(FRAMEWRIGHT_RIBBON) || fw_particle_draw.living == 0u {
        return n;
    }
    return fw_particle_words[fw_particle_draw.living + n];
}

fn framewright_particle(index: u32) -> FwParticle {
    let record = fw_particle_records[index];
    let owner = fw_particle_words[4u + index] & 0x01ffffffu;
    let instance = fw_effect_instances[min(owner, arrayLength(&fw_effect_instances) - 1u)];
    var it: FwParticle;
    it.position = instance.x_axis * record.position.x + instance.y_axis * record.position.y
        + instance.z_axis * record.position.z + instance.origin;
    it.size = abs(record.size) * instance.scale;
    it.color = vec4f(unpack2x16float(record.color.x), unpack2x16float(record.color.y)) * instance.tint;
    it.rotation = f32(record.rotation_frame & 0xffffu) * (6.2831853 / 65536.0);
    it.frame = f32(record.rotation_frame >> 16u) / 64.0;
    it.id = record.id;
    it.custom = fw_particle_style.values[FRAMEWRIGHT_CUSTOM];
    let columns = fw_particle_style.columns[FRAMEWRIGHT_CUSTOM / 4u][FRAMEWRIGHT_CUSTOM % 4u];
    for (var part = 0u; part < (columns & 7u); part++) {
        it.custom[part] = bitcast<f32>(fw_particle_words[4u + ((columns >> 3u) + part) * fw_particle_draw.capacity + index]);
    }
    it.is_shown = owner < arrayLength(&fw_effect_instances) && instance.seen != 0u;
    return it;
}

// The particle that an instance of a mesh shows.
fn fw_mesh_particle(instance_index: u32) -> FwParticle { return framewright_particle(framewright_item(instance_index)); }

fn framewright_link(link: u32) -> vec4u { return fw_particle_lists[16u + 2u * fw_particle_draw.capacity + link]; }

fn framewright_neighbour(link: u32, steps: i32) -> u32 {
    let strip = framewright_link(link).yz;
    let count = i32(strip.y - strip.x) + 1;
    let place = i32(link - strip.x) + steps;
    return strip.x + u32(select(clamp(place, 0, count - 1), (place + count) % count, framewright_has_style(FRAMEWRIGHT_CLOSED)));
}

// The particle of a vertex of a sprite, or of a ribbon's segment, which has one at each end.
fn fw_quad_particle(vertex_index: u32, instance_index: u32) -> FwParticle {
    let band = fw_particle_lists[fw_particle_draw.sort.list];
    let quad = instance_index * band.w + vertex_index / 4u;
    let pieces = (fw_particle_draw.flags >> 28u) + 1u;
    let item = framewright_item(min(quad / pieces, band.z - 1u));
    let corner = vec2u(vertex_index, vertex_index >> 1u) & vec2u(1u);
    var it: FwParticle;
    if framewright_has(FRAMEWRIGHT_RIBBON) {
        let link = framewright_neighbour(item, i32(corner.x));
        it = framewright_particle(framewright_link(link).x);
        it.along = framewright_particle(framewright_link(framewright_neighbour(link, 1)).x).position
            - framewright_particle(framewright_link(framewright_neighbour(link, -1)).x).position;
        it.is_shown = it.is_shown && framewright_neighbour(item, 1) != item;
    } else {
        it = framewright_particle(item);
    }
    it.corner = vec2f(corner);
    it.is_shown = it.is_shown && quad / pieces < band.z && quad % pieces == 0u;
    return it;
}

// Reads a part of a layer as if it were a whole texture. `wraps` is the style's flag for doing so across.
fn framewright_sample_part(image: texture_2d_array<f32>, filtering: sampler, uv: vec2f, layer: u32, part: vec4f, wraps: u32) -> vec4f {
    // Half a texel in from the edge, so that what lies beside it does not show at full size.
    let margin = min(0.5 / (vec2f(textureDimensions(image)) * part.zw), vec2f(0.5));
    let wrapped = select(uv, fract(uv), vec2(framewright_has_style(wraps), framewright_has_style(2u * wraps)));
    let at = part.xy + clamp(wrapped, margin, 1.0 - margin) * part.zw;
    return textureSampleGrad(image, filtering, at, layer, dpdx(uv) * part.zw, dpdy(uv) * part.zw);
}

fn framewright_frame(uv: vec2f, frame: u32) -> vec4f {
    let grid = vec2u(fw_particle_draw.layer_grid & 0xffffu, fw_particle_draw.layer_grid >> 16u);
    let in_layer = grid.x * grid.y;
    if in_layer == 1u && !framewright_is_given(FRAMEWRIGHT_TEXTURE_REGION) {
        return textureSample(fw_particle_frames, fw_particle_sampler, uv, frame);
    }
    let region = fw_particle_style.values[FRAMEWRIGHT_TEXTURE_REGION];
    let size = region.zw / vec2f(grid);
    let part = vec4f(region.xy + vec2f(vec2u(frame % grid.x, frame % in_layer / grid.x)) * size, size);
    return framewright_sample_part(fw_particle_frames, fw_particle_sampler, uv, frame / in_layer, part, FRAMEWRIGHT_TEXTURE_WRAPS);
}

// For a fragment shader: the renderer's texture, or white, in one frame of its flipbook.
fn fw_particle_texture(uv: vec2f, frame: f32) -> vec4f {
    let first = u32(frame) % (fw_particle_draw.flipbook & 0xffffu);
    var texel = framewright_frame(uv, first);
    if framewright_has(FRAMEWRIGHT_BLEND_FRAMES) {
        let next = select(first + 1u, 0u, first + 1u >= fw_particle_draw.flipbook >> 16u);
        texel = mix(texel, framewright_frame(uv, next), fract(frame));
    }
    if framewright_has(FRAMEWRIGHT_ALPHA_WEIGHTED) {
        return vec4f(min(texel.rgb / max(texel.a, 1e-6), vec3f(1.0)), texel.a);
    }
    return texel;
}
