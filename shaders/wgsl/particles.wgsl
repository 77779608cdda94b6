// What the shaders that order particles share with those that draw them. The Rust twins of
// these structs, in `records/particles.rs`, explain their fields and flags.

struct GpuParticle { position: vec3f, size: f32, color: vec2u, rotation_frame: u32, id: u32 }

struct InstanceRecord {
    x_axis: vec3f, tie_break: u32,
    y_axis: vec3f, seen: u32,
    z_axis: vec3f, scale: f32,
    origin: vec3f, margin: f32,
    tint: vec4f,
}

struct SortPass { list: u32, other: u32, round: u32 }

struct ParticleConstants {
    base_color: vec4f,
    emissive: vec3f, soft: f32,
    axis: vec3f, extent: f32,
    forward: vec3f, flags: u32,
    flipbook: u32, capacity: u32, index_count: u32,
    direction: u32, key: u32, age: u32, row: u32, identity: u32, split: u32,
    living: u32,
    max_lights: u32,
    sort: SortPass,
    layer_grid: u32,
    first_index: u32,
}

const FACE_VELOCITY = 1u;
const FACE_AXIS = 2u;
const FACE_PLANE = 4u;
const ORIENTED = 8u;
const BY_DEPTH = 16u;
const BY_DISTANCE = 32u;
const BY_KEY = 64u;
const SORTED = BY_DEPTH | BY_DISTANCE | BY_KEY;
const RIBBON = 128u;
const ADDITIVE = 256u;
const PREMULTIPLIED = 512u;
const OPAQUE = 1024u;
const TEXTURED = 2048u;
const BLEND_FRAMES = 4096u;
const UNLIT = 8192u;
const UPSIDE_DOWN = 16384u;
const BANDED = 32768u;
const ALPHA_WEIGHTED = 0x10000u;
const TINT_EMISSION = 0x20000u;
const CULLED = 0x40000u;
const PINNED = 0x80000u;
const PIECES_SHIFT = 28u;

var<immediate> settings: ParticleConstants;

@group(2) @binding(0) var<storage> records: array<GpuParticle>;
// A header, a column of tags, and a column for each word of the attributes that renderers read.
@group(2) @binding(1) var<storage> words: array<u32>;
@group(2) @binding(2) var<storage> instances: array<InstanceRecord>;

const SOURCE_HEADER_WORDS = 4u;
const TAG_INSTANCE_MASK = 0x01ffffffu;

// Binding 3 is `lists`, which only the GPU reads. Its entries are vectors, so that one sort serves
// two of its parts. The parts are:
// - For each band: the number of particles in all bands, in the bands before it, and in itself, and
//   how many quads each instance of its draw call has.
// - The draw order, of (key, tie break, age rank, item). The item is a record, or for a ribbon a link, with
//   the band in its upper bits.
// - A ribbon's particles in strip order, as (tie break, row, identity, record).
// - A ribbon's `Link`s, in that same order.
// A sort uses the part after its own as working memory.
const MAX_BANDS = 16u;
const BAND_SHIFT = 28u;
const ORDER = MAX_BANDS;
fn strips() -> u32 { return ORDER + settings.capacity; }
fn links() -> u32 { return ORDER + 2u * settings.capacity; }

// One particle of a ribbon, with the first and the last link of its strip, and the strip's length so far.
struct Link { record: u32, first: u32, last: u32, length: f32 }

fn link_at(link: u32) -> Link {
    let entry = lists[links() + link];
    return Link(entry.x, entry.y, entry.z, bitcast<f32>(entry.w));
}

fn listed() -> u32 { return lists[0].x; }

fn band_start(band: u32) -> u32 { return lists[band].y; }

// The record or link at a position in the draw order.
fn ordered_item(n: u32) -> u32 { return lists[ORDER + n].w & ((1u << BAND_SHIFT) - 1u); }

fn has(flags: u32) -> bool { return (settings.flags & flags) != 0u; }

// How many quads are drawn for a particle. Only a smoothed ribbon has more than one.
fn quads_for_each() -> u32 { return (settings.flags >> PIECES_SHIFT) + 1u; }

fn word(column: u32, record: u32) -> u32 {
    return select(words[column + record], 0u, column == 0u);
}

fn real(column: u32, record: u32) -> f32 { return bitcast<f32>(word(column, record)); }

// The record of the nth particle.
fn living(n: u32) -> u32 { return select(words[settings.living + n], n, settings.living == 0u); }

// The index of a particle's instance. The simulation keeps flags in the tag's upper bits.
fn owner(record: u32) -> u32 { return words[SOURCE_HEADER_WORDS + record] & TAG_INSTANCE_MASK; }

fn instance_of(record: u32) -> InstanceRecord { return instances[min(owner(record), arrayLength(&instances) - 1u)]; }

fn is_seen(record: u32) -> bool {
    return owner(record) < arrayLength(&instances) && instance_of(record).seen != 0u;
}

fn color_of(record: u32) -> vec4f {
    let color = records[record].color;
    return vec4f(unpack2x16float(color.x), unpack2x16float(color.y)) * instance_of(record).tint;
}

fn basis(instance: InstanceRecord) -> mat3x3f { return mat3x3f(instance.x_axis, instance.y_axis, instance.z_axis); }

fn center(record: u32) -> vec3f {
    let instance = instance_of(record);
    return basis(instance) * records[record].position + instance.origin;
}
