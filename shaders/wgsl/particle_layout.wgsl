// How GPU emitters lie in their buffers, and the accessors that the kernels use. The emitters of one
// *island*, which read each other's particles, share the buffers that are written.
//
// An instance has an *instance slot*, whose index is called `instance` here. A particle has a *slot*,
// in which it stays and is updated in place. Only the *list* of slots is compacted. It has the living
// first, by instance and then oldest first, and then the free slots, the latest to be freed first. A
// substep appends the newborn by taking the next entries, and then partitions the list into its other
// copy. Prefix sums give every position, so nothing depends on the order in which work groups run.
//
// A particle's position and id are in its record. Its other words are in columns of `state`.
//
// The Rust twins of the shared structs, in `records/simulation.rs` and `records/step.rs`, explain
// their fields.

struct EmitterLayout {
    tags: u32,
    lists: u32,
    control: u32,
    slots: u32,
    block_sums: u32,
    group_sums: u32,
    birth_sums: u32,
    tallies: u32,
}

struct KernelConstants {
    own: EmitterLayout,
    source: EmitterLayout,
    emitter: u32,
    first_record: u32,
    step_table: u32,
    scales: u32,
    lags: u32,
    instances: u32,
    entry: u32,
    capacity: u32,
    spawn_source: u32,
    births_column: u32,
    first_dispatch: u32,
    first_report: u32,
    list_copy: u32,
    is_first: u32,
    is_last: u32,
}

struct InstanceReport {
    particles: atomic<u32>,
    dropped: atomic<u32>,
    maxima: array<atomic<u32>, MAXIMA>,
}

var<immediate> pushed: KernelConstants;
// The emitter and the substep that a thread is working on. Each entry point sets it first.
var<private> kernel: KernelConstants;

// The frame's upload: each emitter's `KernelConstants`, the start of each surface, each instance's
// scale, the start of each instance's mirror if the effect reads arrays, each instance's lag if it
// blends, a step table for each substep, and then the steps.
@group(0) @binding(0) var<storage, read> upload: array<u32>;
@group(0) @binding(1) var<storage, read_write> state: array<u32>;
@group(0) @binding(2) var<storage, read_write> control: array<vec4u>;
@group(0) @binding(3) var<storage, read_write> reports: array<InstanceReport>;
// The start of the upload again: each emitter's constants for the frame's first substep.
@group(0) @binding(7) var<storage, read> emitters: array<KernelConstants>;

const GROUP = 128u;
const BLOCK = 32u;
const MAXIMA = 8u;
const GROUPS_IN_A_ROW = 32768u;
const SOURCE_HEADER_WORDS = 4u;

// In place of a step: the instance's particles stay; they go; they go and its counters are reset.
const IDLE = 0xfffffffdu;
const EXPIRE = 0xfffffffeu;
const CLEAR = 0xffffffffu;
const FROM_STEP = 0u;
const FROM_PARTICLES = 4u;
const FROM_PARENTS = 5u;

// A particle's tag has its instance in the lower bits, and these flags above them. A vector of flag
// masks or flag counts has one component for each flag, in this order.
const ALIVE = 1u;
const BORN = 2u;
const COLLIDED = 4u;
const DIED = 8u;
const FLAGS_SHIFT = 28u;
// Between the two lie some *marks*, which `emitter.wgsl` explains.
const TAG_INSTANCE_MASK = (1u << 25u) - 1u;

fn group_of(id: vec3u) -> u32 {
    return id.y * GROUPS_IN_A_ROW + id.x;
}

// `MAXIMA`, in a form that keeps a driver from unrolling a loop. A software driver's build time grows
// faster than the number of memory operations in a shader.
fn maxima_count() -> u32 { return MAXIMA + (kernel.instances >> 31u); }

fn groups_for(items: u32) -> u32 {
    return (items + GROUP - 1u) / GROUP;
}

// The work group of blocks that a list entry is in. Flags are counted to one past the last particle.
fn count_group(index: u32) -> u32 {
    return index / (GROUP * BLOCK);
}

// ---- The upload. A `load_` function reads a shared struct from consecutive words.

struct StepSection { start: u32, len: u32 }
struct StepEmitter { spawns: StepSection, payload: StepSection }
struct GpuSpawn { end: u32, first_id: u32, moment: f32, spacing: f32, element: u32, elements: u32 }

const SPAWN_WORDS = 6u;
// Where the origin shift is in a step's header, and where the instance's row follows that header.
const STEP_ORIGIN_SHIFT = 1u;
const STEP_ROW = 4u;
const IN_MIRROR = 0x80000000u;

fn load_section(at: u32) -> StepSection {
    return StepSection(upload[at], upload[at + 1u]);
}

fn load_entry(at: u32) -> StepEmitter {
    return StepEmitter(load_section(at), load_section(at + 2u));
}

fn load_spawn(at: u32) -> GpuSpawn {
    let moment = bitcast<f32>(upload[at + 2u]);
    let spacing = bitcast<f32>(upload[at + 3u]);
    return GpuSpawn(upload[at], upload[at + 1u], moment, spacing, upload[at + 4u], upload[at + 5u]);
}

// The offset of the step that an instance takes in this substep, or `IDLE`, `EXPIRE` or `CLEAR`.
fn step_of(instance: u32) -> u32 { return upload[kernel.step_table + instance]; }

fn scale_of(instance: u32) -> f32 { return bitcast<f32>(upload[kernel.scales + instance]); }

fn lag_of(instance: u32) -> f32 { return bitcast<f32>(upload[kernel.lags + instance]); }

fn mirror_start(instance: u32) -> u32 { return upload[kernel.scales + kernel.instances + instance]; }

// The simulated emitter's entry in a step.
fn own_entry(step: u32) -> StepEmitter { return load_entry(step + kernel.entry); }

fn nth_spawn(step: u32, spawns: StepSection, n: u32) -> GpuSpawn {
    return load_spawn(step + spawns.start + n * SPAWN_WORDS);
}

// ---- The counters in `control`, which only the GPU reads. Each struct is one vector. `base` is an
// emitter's `EmitterLayout.control`.

// The vectors that an emitter starts with.
const TOTALS = 0u;
const TAKEN = 1u;
const EMITTER_VECTORS = 2u;
// The vectors of each instance.
const POPULATION = 0u;
const RANGES = 1u;
const BIRTHS = 2u;
const MOVES = 3u;
const INSTANCE_VECTORS = 4u;

struct Totals {
    // The living particles, and the instance slots, when the last substep ended.
    living: u32,
    instances: u32,
    // The particles that this substep started with, and those that it added.
    old: u32,
    newborn: u32,
}

// How many slots had ever been taken before this substep, and after it. Past those the list is not
// stored, and each entry is its own index.
struct Taken { before: u32, after: u32 }

// What an instance keeps from one substep to the next. `first` and `count` are its part of the list.
struct Population { first: u32, count: u32, next_id: u32, dropped: u32 }

// The start and end of an instance's particles in the list that the substep starts from.
struct Ranges { old: vec2u, newborn: vec2u }

struct Births {
    // The births of the earlier instances in the same work group.
    before: u32,
    count: u32,
    first_id: u32,
    // The number of source particles or events that the step's births were multiplied by. With parents,
    // it is their number if they take turns, and else zero.
    factor: u32,
}

// How `compact` moves an instance's old particles and its newborn. A survivor's new position is the
// number of survivors before it in the list, plus the offset. The ends are those of `Ranges`.
struct Moves { old_offset: u32, old_end: u32, newborn_offset: u32, newborn_end: u32 }

fn totals() -> Totals {
    let v = control[kernel.own.control + TOTALS];
    return Totals(v.x, v.y, v.z, v.w);
}

fn taken() -> Taken {
    let v = control[kernel.own.control + TAKEN];
    return Taken(v.x, v.y);
}

fn counters_at(base: u32, instance: u32) -> u32 {
    return base + EMITTER_VECTORS + instance * INSTANCE_VECTORS;
}

fn population_of(base: u32, instance: u32) -> Population {
    let v = control[counters_at(base, instance) + POPULATION];
    return Population(v.x, v.y, v.z, v.w);
}

fn ranges_of(base: u32, instance: u32) -> Ranges {
    let v = control[counters_at(base, instance) + RANGES];
    return Ranges(v.xy, v.zw);
}

fn births_of(instance: u32) -> Births {
    let v = control[counters_at(kernel.own.control, instance) + BIRTHS];
    return Births(v.x, v.y, v.z, v.w);
}

fn moves_of(instance: u32) -> Moves {
    let v = control[counters_at(kernel.own.control, instance) + MOVES];
    return Moves(v.x, v.y, v.z, v.w);
}

// An array of sums that starts at `first` has two vectors for each item: the item's own value, and
// the sum over the items before it.
fn value_at(first: u32, item: u32) -> u32 { return first + 2u * item; }
fn prefix_at(first: u32, item: u32) -> u32 { return first + 2u * item + 1u; }

// How many particles before `index` in the list are alive, were born, collided and died.
fn flags_before(emitter: EmitterLayout, index: u32) -> vec4u {
    let block = index / BLOCK;
    let below = control[value_at(emitter.block_sums, block)] & vec4u((1u << (index % BLOCK)) - 1u);
    return control[prefix_at(emitter.group_sums, block / GROUP)]
        + control[prefix_at(emitter.block_sums, block)]
        + countOneBits(below);
}

fn flags_between(emitter: EmitterLayout, range: vec2u) -> vec4u {
    return flags_before(emitter, range.y) - flags_before(emitter, range.x);
}

// How many newborn of other instances come before an instance's own.
fn births_before(instance: u32) -> u32 {
    return control[prefix_at(kernel.own.birth_sums, instance / GROUP)].x + births_of(instance).before;
}

// ---- The particles in `state`.

// Where the copy of the list begins that this substep starts from.
fn list_of(emitter: EmitterLayout) -> u32 {
    return emitter.lists + kernel.list_copy * emitter.slots;
}

// Where the copy begins that this substep leaves.
fn next_list_of(emitter: EmitterLayout) -> u32 {
    return emitter.lists + (1u - kernel.list_copy) * emitter.slots;
}

// Where a word of a particle is. Column 0 has the tags.
fn cell(emitter: EmitterLayout, column: u32, slot: u32) -> u32 {
    return emitter.tags + column * emitter.slots + slot;
}
