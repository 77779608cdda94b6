// How an effect's GPU emitters lie in its buffers.
//
// An instance has a *seat*, and a particle a *slot*, in which it stays and is updated in place. Only
// the *list* of slots is compacted. It has the living first, by seat and then oldest first, and then
// the free slots, the latest to be freed first. A step appends the newborn by taking the next
// entries, and then partitions the list into its other copy. Prefix sums give every place, so nothing
// depends on the order in which groups run.
//
// A particle's position and id are in its record. Its other words are in columns of `state`.

// One emitter's parts of the buffers: in words for `state`, and in vectors for `control`.
struct Parts {
    // The column of tags. The others follow it, and the count of the living is just before it.
    tags: u32,
    // The two copies of the list.
    lists: u32,
    // The totals, the slots in use, and then `SEAT_VECTORS` for each seat.
    control: u32,
    // How many slots there are.
    room: u32,
    // Two vectors for each block of the list: its marks, and the marks before it in its group.
    marks: u32,
    // Two vectors for each group of blocks: its marks, and those before it.
    mark_groups: u32,
    // The same for the births of each group of seats.
    seat_groups: u32,
}

struct Job {
    own: Parts,
    // The emitter that feeds this one.
    source: Parts,
    // Where this round's list is in `ticks`: for each seat its tick, or what stands for one.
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
    // The copy of the lists that this round starts from.
    side: u32,
    // Not zero in a frame's last round, which also writes the report.
    is_last: u32,
}

var<immediate> job: Job;

// It starts with the `tags`, `lists`, `control` and `room` of each emitter.
@group(0) @binding(0) var<storage, read> ticks: array<u32>;
@group(0) @binding(1) var<storage, read_write> state: array<u32>;
@group(0) @binding(2) var<storage, read_write> control: array<vec4u>;
// For each seat: the count, the dropped births, the largest size, and the greatest of each
// coordinate and of its negative. It starts each frame as zeros.
@group(0) @binding(3) var<storage, read_write> report: array<atomic<u32>>;

const GROUP = 128u;
const BLOCK = 32u;
// Dispatches are two-dimensional, with rows this long, to stay within every device's limits.
const GROUPS_IN_A_ROW = 32768u;
const REPORT_WORDS = 9u;
const HEADER_WORDS = 4u;
const SPAWN_WORDS = 6u;

// In place of a tick: the seat's particles stay; they go; they go and its counters start afresh.
const IDLE = 0xfffffffdu;
const EXPIRE = 0xfffffffeu;
const CLEAR = 0xffffffffu;
const FROM_TICK = 0u;
const FROM_PARTICLES = 4u;

// A particle's tag is its seat, below a bit for each lane of the marks.
const ALIVE = 1u;
const BORN = 2u;
const COLLIDED = 4u;
const DIED = 8u;
const FLAGS_SHIFT = 28u;
const SEAT_MASK = (1u << FLAGS_SHIFT) - 1u;

// The vector after the totals: how many slots had ever been taken before this step, and after it.
// Past those, a list is not stored: each entry is its own index.
const TAKEN = 1u;
const FIRST_SEAT = 2u;
const SEAT_VECTORS = 4u;
// What lasts from step to step: the first particle, the count, the next id and the dropped births.
const LASTING = 0u;
// In the list that the step starts from: the start and end of the seat's old particles, and of its newborn.
const RANGES = 1u;
// The births before the seat in its group, its own, their first id, and what multiplied them.
const BIRTHS = 2u;
// For the old particles and then for the newborn: what to add to the number of the living before
// one, and where they end.
const MOVES = 3u;

// The living, the seats that they belong to, and this step's old and newborn particles.
fn totals(parts: Parts) -> vec4u {
    return control[parts.control];
}

fn seat_at(parts: Parts, seat: u32) -> u32 {
    return parts.control + FIRST_SEAT + seat * SEAT_VECTORS;
}

fn group_of(id: vec3u) -> u32 {
    return id.y * GROUPS_IN_A_ROW + id.x;
}

// Where the list is that this round starts from.
fn list_of(parts: Parts) -> u32 {
    return parts.lists + job.side * parts.room;
}

// Where a word of a particle is. Column 0 has the tags.
fn cell(parts: Parts, column: u32, slot: u32) -> u32 {
    return parts.tags + column * parts.room + slot;
}

// How many particles before `index` in that list are alive, were born, collided and died.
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
