// What the shaders that order particles share with those that draw them.

struct Record { position: vec3f, size: f32, color: vec2u, rotation_frame: u32, id: u32 }

// From one span's space to relative space. `tie` is the same for an instance in every frame, and
// `seen` is zero or one more than its band.
struct Place {
    x_axis: vec3f, tie: u32,
    y_axis: vec3f, seen: u32,
    z_axis: vec3f, scale: f32,
    origin: vec3f,
}

struct Settings {
    base_color: vec4f,
    emissive: vec3f, soft: f32,
    // `reach` is a sprite's stretch, the length of a ribbon's tile, or a light's radius.
    axis: vec3f, reach: f32,
    forward: vec3f, flags: u32,
    // The columns, and above them the rows.
    flipbook: u32, capacity: u32, index_count: u32,
    // Where attributes begin in `words`, or zero. `direction` is a velocity or a quaternion.
    direction: u32, key: u32, age: u32, row: u32, identity: u32, split: u32,
    // Where the list of the living records begins in `words`, or zero if they come first.
    living: u32,
    most_lights: u32,
    // The step of a sort: where its list begins, how long the runs that it merges will be, and how
    // far apart the entries that it compares are. In a draw, `list` is the band.
    list: u32, run: u32, gap: u32,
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
// It is drawn band by band. That implies `SORTED`.
const BANDED = 32768u;

var<immediate> settings: Settings;
@group(2) @binding(0) var<storage> records: array<Record>;
@group(2) @binding(1) var<storage> words: array<u32>;
@group(2) @binding(2) var<storage> places: array<Place>;

// Binding 3 is `lists`. It has:
// - for each band, the number of particles in all bands and the number before it;
// - the draw order, of (key, tie, id, record), or for a ribbon (key, tie, id, link), with the band
//   in the upper bits of the last;
// - a ribbon's strips, of (span, row, identity, record);
// - its links in that order, of (record, the strip's first link, its last, the length so far).
const BANDS = 16u;
const BAND_SHIFT = 28u;
const ORDER = BANDS;
fn strips() -> u32 { return ORDER + settings.capacity; }
fn links() -> u32 { return ORDER + 2u * settings.capacity; }

fn has(flags: u32) -> bool { return (settings.flags & flags) != 0u; }

fn word(column: u32, record: u32) -> u32 {
    return select(words[column + record], 0u, column == 0u);
}

fn real(column: u32, record: u32) -> f32 { return bitcast<f32>(word(column, record)); }

// The record of the nth particle.
fn living(n: u32) -> u32 { return select(words[settings.living + n], n, settings.living == 0u); }

// The simulation keeps flags in the upper bits.
fn owner(record: u32) -> u32 { return words[4u + record] & 0x0fffffffu; }

fn place_of(record: u32) -> Place { return places[min(owner(record), arrayLength(&places) - 1u)]; }

fn is_seen(record: u32) -> bool {
    return owner(record) < arrayLength(&places) && place_of(record).seen != 0u;
}

fn color_of(record: u32) -> vec4f {
    let color = records[record].color;
    return vec4f(unpack2x16float(color.x), unpack2x16float(color.y));
}

fn basis(place: Place) -> mat3x3f { return mat3x3f(place.x_axis, place.y_axis, place.z_axis); }

fn center(record: u32) -> vec3f {
    let place = place_of(record);
    return basis(place) * records[record].position + place.origin;
}
