// How an effect's GPU emitters lie in its buffers.
//
// An instance has a *seat*. An emitter's particles lie in `state` without gaps, by seat and then
// oldest first. A step copies them through the update into `work`, appends the newborn there, and
// moves the living back. Prefix sums give every place, so nothing depends on the order in which
// groups run.

// One emitter's parts of the buffers: in words for `state` and `work`, in vectors for `control`.
struct Parts {
    state: u32,
    work: u32,
    // The totals, and then `SEAT_VECTORS` for each seat.
    control: u32,
    // Two vectors for each block of `work`: its marks, and the marks before it in its group.
    marks: u32,
    // Two vectors for each group of blocks: its marks, and those before it.
    mark_groups: u32,
    // The same for the births of each group of seats.
    seat_groups: u32,
    // How many particles `state` and `work` have room for.
    room: u32,
    work_room: u32,
    width: u32,
}

struct Job {
    own: Parts,
    // The emitter that feeds this one.
    source: Parts,
    // Where this round's list is in `ticks`: for each seat its tick, `IDLE` or `CLEAR`.
    round: u32,
    // Where the seats' scales are in `ticks`.
    scales: u32,
    seats: u32,
    // Where the emitter's entry is in a tick.
    entry: u32,
    capacity: u32,
    // `FROM_TICK`, `FROM_PARTICLES`, or the lane of an event's marks.
    feed: u32,
    // Where the emitter's dispatch sizes are, and its report.
    launches: u32,
    report: u32,
    // Not zero in a frame's last round, which also writes records and reports.
    is_last: u32,
}

var<immediate> job: Job;

// It starts with the `state`, `control` and `width` of each emitter.
@group(0) @binding(0) var<storage, read> ticks: array<u32>;
@group(0) @binding(3) var<storage, read_write> control: array<vec4u>;
// For each seat: the count, the dropped births, the largest size, and the greatest of each
// coordinate and of its negative.
@group(0) @binding(4) var<storage, read_write> report: array<atomic<u32>>;
// The count, and then the columns that renderers read.
@group(0) @binding(6) var<storage, read_write> drawn: array<u32>;

const GROUP = 128u;
const BLOCK = 32u;
// Dispatches are two-dimensional, with rows this long, to stay within every device's limits.
const GROUPS_IN_A_ROW = 32768u;
const REPORT_WORDS = 9u;
const DRAWN_HEADER = 4u;
const SPAWN_WORDS = 6u;

const IDLE = 0xfffffffeu;
const CLEAR = 0xffffffffu;
const FROM_TICK = 0u;
const FROM_PARTICLES = 4u;

// A particle's tag is its seat, above a bit for each lane of the marks.
const ALIVE = 1u;
const BORN = 2u;
const COLLIDED = 4u;
const DIED = 8u;
const SEAT_SHIFT = 4u;

const SEAT_VECTORS = 4u;
// What lasts from step to step: the first particle, the count, the next id and the dropped births.
const LASTING = 0u;
// In `work`: the start and end of the seat's old particles, and of its newborn.
const RANGES = 1u;
// The births before the seat in its group, its own, their first id, and what multiplied them.
const BIRTHS = 2u;
// What to add to the number of the living before an old particle, and before a newborn.
const MOVES = 3u;

// The particles in `state`, the seats that they belong to, and the old and newborn ones in `work`.
fn totals(parts: Parts) -> vec4u {
    return control[parts.control];
}

fn seat_at(parts: Parts, seat: u32) -> u32 {
    return parts.control + 1u + seat * SEAT_VECTORS;
}

fn group_of(id: vec3u) -> u32 {
    return id.y * GROUPS_IN_A_ROW + id.x;
}

// Where a particle's tag is. Its columns follow at intervals of `BLOCK`.
fn place(first: u32, width: u32, index: u32) -> u32 {
    return first + (index / BLOCK) * (width * BLOCK) + index % BLOCK;
}

// How many particles before `index` in `work` are alive, were born, collided and died.
fn marks_before(parts: Parts, index: u32) -> vec4u {
    let block = index / BLOCK;
    let below = control[parts.marks + 2u * block] & vec4u((1u << (index % BLOCK)) - 1u);
    return control[parts.mark_groups + 2u * (block / GROUP) + 1u]
        + control[parts.marks + 2u * block + 1u]
        + countOneBits(below);
}

fn marks_between(parts: Parts, range: vec2u) -> vec4u {
    return marks_before(parts, range.y) - marks_before(parts, range.x);
}

// How many newborn come before a seat's.
fn births_before(seat: u32) -> u32 {
    return control[job.own.seat_groups + 2u * (seat / GROUP) + 1u].x
        + control[seat_at(job.own, seat) + BIRTHS].x;
}
