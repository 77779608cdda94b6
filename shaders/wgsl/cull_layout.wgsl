// The buffers of culling. It goes after framewright.wgsl. The Rust twins of these structs, in
// `records/culling.rs`, explain their fields, and `culling/` in the Vulkan backend the passes.

struct CullConstants {
    lod_origin: vec3f, lod_scale: f32,
    items: u32, flags: u32, phase: u32, phases: u32,
    phase_words: u32, blended_bits: u32, blended_entry: u32, slots: u32,
    commands: u32, first_run: u32, list_start: u32, counted_draws: u32,
}

struct BatchRecord {
    first_bit: u32, ranks: u32,
    first_entry: u32, end_entry: u32,
    lods: u32, may_mirror: u32,
    lod_sizes: array<f32, 7>,
}

struct InstanceGroup {
    center: vec3f, primitive: u32,
    half_extent: vec3f, max_scale: f32,
    first: u32, count: u32, before: u32,
}

struct IndexRange { index_count: u32, first_index: u32, vertex_offset: i32 }
struct DrawSlot { indices: IndexRange, batch: u32, bin: u32 }
struct BlendedRun { indices: IndexRange, first: u32, count: u32 }
struct Candidate { primitive: u32, instance: u32, bit: u32 }
struct VisibleGroup { primitive: u32, first: u32, count: u32, rank: u32 }

struct DispatchCommand { x: atomic<u32>, y: atomic<u32>, z: u32 }
struct ListHeader { dispatch: DispatchCommand, count: atomic<u32> }
struct Candidates { header: ListHeader, all: array<Candidate> }
struct VisibleGroups { header: ListHeader, all: array<VisibleGroup> }

struct DrawCommand {
    index_count: u32,
    instance_count: u32,
    first_index: u32,
    vertex_offset: i32,
    first_instance: u32,
}

const NONE = 0xffffffffu;
const THREADS = 128u;
const ROW = 65535u;
const GROUP_SIZE = 64u;
const SCAN_BLOCK = 32u;
const PERSPECTIVE = 1u;
const FIRST_INSTANCE = 2u;

var<immediate> cull: CullConstants;

@group(0) @binding(8) var<storage, read_write> candidates: Candidates;
// The visibility bits of all phases. Then, for each of their words, how many bits are set before it
// in its block. Then, for each block, how many are set before it in its phase.
@group(0) @binding(9) var<storage, read_write> bits: array<u32>;
@group(0) @binding(9) var<storage, read_write> atomic_bits: array<atomic<u32>>;
// A bit for each primitive and each instance, which is set if it was occluded when last tested.
@group(0) @binding(10) var<storage, read_write> history: array<atomic<u32>>;
@group(0) @binding(11) var<storage, read_write> visible_groups: VisibleGroups;
// The ids of the primitives that are drawn and have no instances, in any order.
@group(0) @binding(12) var<storage> members: array<u32>;
// For each primitive, its rank in its batch, or that of its first instance.
@group(0) @binding(13) var<storage> ranks: array<u32>;
@group(0) @binding(14) var<storage> groups: array<InstanceGroup>;
@group(0) @binding(15) var<storage> batches: array<BatchRecord>;
@group(0) @binding(16) var<storage> slots: array<DrawSlot>;
@group(0) @binding(17) var<storage> blended_runs: array<BlendedRun>;
// The commands of each phase; then the same with no vertex offset; then the compacted ones.
@group(0) @binding(18) var<storage, read_write> commands: array<DrawCommand>;
// The two parts of the instance list: the word at which each command's entries begin, and the
// entries, each of a primitive and an instance.
@group(0) @binding(19) var<storage, read_write> list_starts: array<u32>;
@group(0) @binding(20) var<storage, read_write> entries: array<vec2u>;
// For each phase: the count of each counted draw, how many of each 1,024 slots draw something, and
// a bit for each slot that does.
@group(0) @binding(21) var<storage, read_write> counts: array<atomic<u32>>;
// The first slot of each counted draw.
@group(0) @binding(22) var<storage> counted_starts: array<u32>;

fn item_of(thread: vec3u, work_groups: vec3u) -> u32 { return thread.y * work_groups.x * THREADS + thread.x; }

fn mask_of(bit: u32) -> u32 { return 1u << (bit % 32u); }
