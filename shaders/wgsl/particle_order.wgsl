// Lists the particles that a view sees, and sorts them. It goes after particles.wgsl.
//
// The sort is a bitonic network whose comparisons all point one way, so a list of any length needs
// no padding. No two entries are equal, so the order in which they were listed leaves no trace.
// No work group waits for another within a dispatch.

struct DispatchCommand { x: u32, y: u32, z: u32 }

struct DrawCommand {
    index_count: u32,
    instance_count: u32,
    first_index: u32,
    vertex_offset: i32,
    first_instance: u32,
}

struct DrawControl {
    listed: atomic<u32>,
    dispatch: DispatchCommand,
    draws: array<DrawCommand, MAX_BANDS>,
    in_band: array<atomic<u32>, MAX_BANDS>,
}

@group(0) @binding(0) var<storage, read_write> control: DrawControl;
@group(2) @binding(3) var<storage, read_write> lists: array<vec4u>;

const THREADS = 128u;
// How many entries one work group takes.
const SORT_BLOCK = 512u;

var<workgroup> block: array<vec4u, SORT_BLOCK>;

fn particle_count() -> u32 { return min(words[0], settings.capacity); }

fn band_of(record: u32) -> u32 { return select(0u, max(instance_of(record).seen, 1u) - 1u, has(BANDED)); }

// A number that orders as the float does.
fn ordered(value: f32) -> u32 {
    let bits = bitcast<u32>(value);
    return select(bits | 0x80000000u, ~bits, bits > 0x80000000u);
}

fn order_entry(record: u32, relative: vec3f, item: u32) -> vec4u {
    var key = real(settings.key, record);
    if has(BY_DEPTH) {
        key = -dot(relative, settings.forward);
    } else if has(BY_DISTANCE) {
        key = -dot(relative, relative);
    }
    return vec4u(ordered(key), instance_of(record).tie_break, records[record].id, item | (band_of(record) << BAND_SHIFT));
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
    lists[band] = vec4u(total, before, 0u, 0u);
    if band == 0u {
        control.dispatch = DispatchCommand((total + SORT_BLOCK - 1u) / SORT_BLOCK, 1u, 1u);
    }
    if settings.index_count == 0u {
        control.draws[band] = DrawCommand(6u * count, 1u, 0u, 0, 0u);
    } else {
        control.draws[band] = DrawCommand(settings.index_count, count, 0u, 0, 0u);
    }
}

// Ids wrap, so it is their difference that tells which is older.
fn is_older(a: u32, b: u32) -> bool { return bitcast<i32>(a - b) < 0; }

// Compares two entries of the draw order, or of the strip order, as the pass's list says.
fn precedes(a: vec4u, b: vec4u) -> bool {
    if (a.w ^ b.w) >> BAND_SHIFT != 0u { return a.w < b.w; }
    if a.x != b.x { return a.x < b.x; }
    if a.y != b.y { return a.y < b.y; }
    if settings.sort.list == ORDER {
        return select(a.w < b.w, is_older(a.z, b.z), a.z != b.z);
    }
    if a.z != b.z { return a.z < b.z; }
    let split = vec2u(word(settings.split, a.w), word(settings.split, b.w));
    if split.x != split.y { return split.x < split.y; }
    let age = vec2u(ordered(real(settings.age, a.w)), ordered(real(settings.age, b.w)));
    if age.x != age.y { return age.x > age.y; }
    return is_older(records[a.w].id, records[b.w].id);
}

// The two entries of the nth comparison of a pass. The higher is at least twice `n`.
fn pair(n: u32, run: u32, gap: u32) -> vec2u {
    let offset = n & (gap - 1u);
    let middle = 2u * (n - offset) + gap;
    return vec2u(middle - select(gap - offset, offset + 1u, 2u * gap == run), middle + offset);
}

// Takes one block through those passes of the runs from `first_run` to `last_run` that stay within it.
fn sort_block(group: u32, thread: u32, first_run: u32, last_run: u32) {
    let start = settings.sort.list + group * SORT_BLOCK;
    let count = min(listed() - group * SORT_BLOCK, SORT_BLOCK);
    for (var n = thread; n < count; n += THREADS) {
        block[n] = lists[start + n];
    }
    workgroupBarrier();
    for (var run = first_run; run <= last_run; run *= 2u) {
        for (var gap = min(run, SORT_BLOCK) / 2u; gap > 0u; gap /= 2u) {
            for (var n = thread; 2u * n < count; n += THREADS) {
                let at = pair(n, run, gap);
                if at.y < count {
                    let low = block[at.x];
                    let high = block[at.y];
                    if precedes(high, low) {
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

@compute @workgroup_size(THREADS)
fn sort_near(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    // A list that is no longer than the runs that are merged is in order already.
    let last_run = min(max(settings.sort.run, SORT_BLOCK), 2u * listed() - 1u);
    sort_block(group.x, thread, settings.sort.run, last_run);
}

// One pass whose comparisons are too far apart for one block.
@compute @workgroup_size(THREADS)
fn sort_far(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let count = select(listed(), 0u, settings.sort.run >= 2u * listed());
    for (var n = id.x; 2u * n < count; n += groups.x * THREADS) {
        let at = pair(n, settings.sort.run, settings.sort.gap);
        if at.y < count {
            let low = lists[settings.sort.list + at.x];
            let high = lists[settings.sort.list + at.y];
            if precedes(high, low) {
                lists[settings.sort.list + at.x] = high;
                lists[settings.sort.list + at.y] = low;
            }
        }
    }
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

// One pass of a prefix sum of the lengths along each strip. The sums alternate between the links and
// the strip order, which is not needed any more. The pass's list says which of the two has them.
@compute @workgroup_size(THREADS)
fn sum_lengths(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let other = strips() + links() - settings.sort.list;
    for (var link = id.x; link < listed(); link += groups.x * THREADS) {
        var sum = bitcast<f32>(lists[settings.sort.list + link].w);
        if link - link_at(link).first >= settings.sort.gap {
            sum += bitcast<f32>(lists[settings.sort.list + link - settings.sort.gap].w);
        }
        lists[other + link].w = bitcast<u32>(sum);
    }
}
