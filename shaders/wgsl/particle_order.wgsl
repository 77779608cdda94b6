// Lists the particles that a view sees, and sorts them. It goes after particles.wgsl.
//
// The sort takes a fixed number of passes. The first sorts each block with a bitonic network, and each
// of the others merges as many runs at a time as the list's length needs. No two entries are equal, so
// the order in which they were listed leaves no trace. No work group waits for another within a dispatch.

struct DispatchCommand { x: u32, y: u32, z: u32 }

struct DrawCommand {
    index_count: u32,
    instance_count: u32,
    first_index: u32,
    vertex_offset: i32,
    first_instance: u32,
}

const MAX_CUTS = 6u;

struct DrawControl {
    listed: atomic<u32>,
    dispatch: DispatchCommand,
    draws: array<DrawCommand, MAX_BANDS>,
    in_band: array<atomic<u32>, MAX_BANDS>,
    cuts: array<f32, MAX_CUTS>,
}

@group(0) @binding(0) var<storage, read_write> control: DrawControl;
@group(2) @binding(3) var<storage, read_write> lists: array<vec4u>;

const THREADS = 128u;
// How many entries one work group takes.
const SORT_BLOCK = 512u;
// How many passes merge sorted runs, or sum the lengths along a strip.
const SORT_ROUNDS = 4u;
// How many sums one of those passes adds up, unless it is the last.
const TERMS = 32u;
// How many quads the index buffer of sprites and ribbons has.
const INDEXED_QUADS = 4096u;

var<workgroup> block: array<vec4u, SORT_BLOCK>;

fn particle_count() -> u32 { return min(words[0], settings.capacity); }

// An instance has a band for each of the slices into which the cuts divide the view.
fn band_of(record: u32) -> u32 {
    if !has(BANDED) {
        return 0u;
    }
    let depth = dot(center(record), settings.forward);
    var slice = 0u;
    for (var cut = 0u; cut < MAX_CUTS; cut++) {
        slice += u32(depth < control.cuts[cut]);
    }
    return (instance_of(record).seen >> (4u + 4u * slice)) & 15u;
}

// A number that orders as the float does.
fn ordered(value: f32) -> u32 {
    let bits = bitcast<u32>(value);
    return select(bits | 0x80000000u, ~bits, bits > 0x80000000u);
}

// A number that is lower for the older of an instance's particles. Ids wrap, so it measures them from
// one that is in use. To compare their differences would not give the total order that merging needs.
fn age_rank(record: u32) -> u32 { return records[record].id - records[living(0u)].id + 0x80000000u; }

fn order_entry(record: u32, relative: vec3f, item: u32) -> vec4u {
    var key = real(settings.key, record);
    if has(BY_DEPTH) {
        key = -dot(relative, settings.forward);
    } else if has(BY_DISTANCE) {
        key = -dot(relative, relative);
    }
    return vec4u(ordered(key), instance_of(record).tie_break, age_rank(record), item | (band_of(record) << BAND_SHIFT));
}

// Whether ribbons out of view are listed too. This draw runs in every frame, even if the view sees
// nothing, and a strip that it did not list would forget where its tiles lie.
fn lists_unseen() -> bool { return has(PINNED) && has(CULLED); }

// Lists the particles of the instances that the view sees.
@compute @workgroup_size(THREADS)
fn gather(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    for (var n = id.x; n < particle_count(); n += groups.x * THREADS) {
        let record = living(n);
        if is_seen(record) || (lists_unseen() && owner(record) < arrayLength(&instances)) {
            let at = atomicAdd(&control.listed, 1u);
            if has(BANDED) {
                atomicAdd(&control.in_band[band_of(record)], 1u);
            }
            if has(RIBBON) {
                let row = vec2u(word(settings.row, record), word(settings.identity, record));
                lists[strips() + at] = vec4u(instance_of(record).tie_break, row, record);
            } else {
                lists[ORDER + at] = order_entry(record, center(record), record);
            }
        }
    }
}

// In place of `gather`, for particles that need no list: all are drawn if any instance is seen.
@compute @workgroup_size(THREADS)
fn find_seen(@builtin(local_invocation_index) thread: u32) {
    for (var n = thread; n < arrayLength(&instances); n += THREADS) {
        if instances[n].seen != 0u {
            atomicStore(&control.listed, particle_count());
            return;
        }
    }
}

// Writes the commands that depend on the counts.
@compute @workgroup_size(MAX_BANDS)
fn write_commands(@builtin(local_invocation_index) band: u32) {
    let total = select(particle_count(), atomicLoad(&control.listed), has(SORTED | RIBBON | CULLED));
    let count = select(total, atomicLoad(&control.in_band[band]), has(BANDED));
    var before = 0u;
    for (var other = 0u; other < band; other++) {
        before += atomicLoad(&control.in_band[other]);
    }
    // Quads are shared evenly among instances of the index buffer, so that few are left over.
    let all_quads = count * quads_for_each();
    let repeats = (all_quads + INDEXED_QUADS - 1u) / INDEXED_QUADS;
    let quads = (all_quads + repeats - min(repeats, 1u)) / max(repeats, 1u);
    lists[band] = vec4u(total, before, count, quads);
    if band == 0u {
        control.dispatch = DispatchCommand((total + SORT_BLOCK - 1u) / SORT_BLOCK, 1u, 1u);
    }
    if settings.index_count == 0u {
        control.draws[band] = DrawCommand(6u * quads, repeats, 0u, 0, 0u);
    } else {
        control.draws[band] = DrawCommand(settings.index_count, count, settings.first_index, 0, 0u);
    }
}

// Compares two entries of the strip order, or else of the draw order.
fn precedes(a: vec4u, b: vec4u, in_strips: bool) -> bool {
    if !in_strips && (a.w ^ b.w) >> BAND_SHIFT != 0u { return a.w < b.w; }
    if a.x != b.x { return a.x < b.x; }
    if a.y != b.y { return a.y < b.y; }
    if a.z != b.z { return a.z < b.z; }
    if in_strips {
        let split = vec2u(word(settings.split, a.w), word(settings.split, b.w));
        if split.x != split.y { return split.x < split.y; }
        let age = vec2u(ordered(real(settings.age, a.w)), ordered(real(settings.age, b.w)));
        if age.x != age.y { return age.x > age.y; }
        let rank = vec2u(age_rank(a.w), age_rank(b.w));
        if rank.x != rank.y { return rank.x < rank.y; }
    }
    return a.w < b.w;
}

// The two entries of the nth comparison of a step of the network. The higher is at least twice `n`.
// All comparisons point one way, so a block of any length needs no padding.
fn pair(n: u32, run: u32, gap: u32) -> vec2u {
    let offset = n & (gap - 1u);
    let middle = 2u * (n - offset) + gap;
    return vec2u(middle - select(gap - offset, offset + 1u, 2u * gap == run), middle + offset);
}

fn sort_block(group: u32, thread: u32, in_strips: bool) {
    let start = settings.sort.list + group * SORT_BLOCK;
    let count = min(listed() - group * SORT_BLOCK, SORT_BLOCK);
    for (var n = thread; n < count; n += THREADS) {
        block[n] = lists[start + n];
    }
    workgroupBarrier();
    for (var run = 2u; run < 2u * count; run *= 2u) {
        for (var gap = run / 2u; gap > 0u; gap /= 2u) {
            for (var n = thread; 2u * n < count; n += THREADS) {
                let at = pair(n, run, gap);
                if at.y < count {
                    let low = block[at.x];
                    let high = block[at.y];
                    if precedes(high, low, in_strips) {
                        block[at.x] = high;
                        block[at.y] = low;
                    }
                }
            }
            workgroupBarrier();
        }
    }
    for (var n = thread; n < count; n += THREADS) {
        lists[start + n] = block[n];
    }
}

fn power(base: u32, exponent: u32) -> u32 {
    var product = 1u;
    for (var n = 0u; n < exponent; n++) {
        product *= base;
    }
    return product;
}

// Merges neighbouring runs of the pass's list into its other list. An entry's new place is the number
// of entries that precede it in those runs, which a binary search of each finds.
fn merge_runs(first: u32, stride: u32, in_strips: bool) {
    let count = listed();
    var ways = 1u;
    while SORT_BLOCK * power(ways, SORT_ROUNDS) < count {
        ways++;
    }
    let run = SORT_BLOCK * power(ways, settings.sort.round);
    for (var n = first; n < count; n += stride) {
        let entry = lists[settings.sort.list + n];
        let start = n - n % (run * ways);
        let end = min(start + run * ways, count);
        let own = n - n % run;
        var place = start + n - own;
        for (var before = start; before + run < end; before += run) {
            let other = select(before + run, before, before < own);
            var range = vec2u(other, min(other + run, end));
            while range.x < range.y {
                let middle = (range.x + range.y) / 2u;
                let is_before = precedes(lists[settings.sort.list + middle], entry, in_strips);
                range = select(vec2u(range.x, middle), vec2u(middle + 1u, range.y), is_before);
            }
            place += range.x - other;
        }
        lists[settings.sort.other + place] = entry;
    }
}

@compute @workgroup_size(THREADS)
fn sort_order(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    sort_block(group.x, thread, false);
}

@compute @workgroup_size(THREADS)
fn merge_order(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    merge_runs(id.x, groups.x * THREADS, false);
}

@compute @workgroup_size(THREADS)
fn sort_strips(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    sort_block(group.x, thread, true);
}

@compute @workgroup_size(THREADS)
fn merge_strips(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    merge_runs(id.x, groups.x * THREADS, true);
}

fn strip_of(link: u32) -> vec4u {
    let entry = lists[strips() + link];
    return vec4u(entry.xyz, word(settings.split, entry.w));
}

// The furthest link of the same strip, at most `limit` links away in the direction of `sign`.
fn end_of_strip(link: u32, sign: u32, limit: u32) -> u32 {
    let strip = strip_of(link);
    var steps = 0u;
    for (var jump = 1u << firstLeadingBit(limit | 1u); jump > 0u; jump /= 2u) {
        if all(strip_of(link + sign * min(steps + jump, limit)) == strip) {
            steps = min(steps + jump, limit);
        }
    }
    return link + sign * steps;
}

// Between two particles of one instance. It is the same for every view, wherever that is.
fn distance_between(a: u32, b: u32) -> f32 {
    return length(basis(instance_of(a)) * (records[a].position - records[b].position));
}

// Makes a link of each particle in strip order, and lists the links for the draw order.
@compute @workgroup_size(THREADS)
fn link_strips(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    for (var link = id.x; link < listed(); link += groups.x * THREADS) {
        let first = end_of_strip(link, 0xffffffffu, link);
        let last = end_of_strip(link, 1u, listed() - 1u - link);
        let record = lists[strips() + link].w;
        let here = center(record);
        let before = lists[strips() + max(link, first + 1u) - 1u].w;
        let after = center(lists[strips() + min(link + 1u, last)].w);
        lists[links() + link] = vec4u(record, first, last, bitcast<u32>(distance_between(before, record)));
        lists[ORDER + link] = order_entry(record, 0.5 * (here + after), link);
    }
}

// One pass of a prefix sum of the lengths along each strip. Each pass adds up the sums of the one before,
// and the last goes back to the strip's start. The sums alternate between the links and the strip
// order, which is not needed any more.
@compute @workgroup_size(THREADS)
fn sum_lengths(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let gap = power(TERMS, settings.sort.round);
    let most = select(TERMS, 0xffffffffu, settings.sort.round + 1u == SORT_ROUNDS);
    for (var link = id.x; link < listed(); link += groups.x * THREADS) {
        var sum = 0.0;
        for (var terms = min((link - link_at(link).first) / gap + 1u, most); terms > 0u; terms--) {
            sum += bitcast<f32>(lists[settings.sort.list + link - (terms - 1u) * gap].w);
        }
        lists[settings.sort.other + link].w = bitcast<u32>(sum);
    }
}
