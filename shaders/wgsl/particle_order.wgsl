// Lists the particles that a view sees, and sorts them. It goes after particles.wgsl.
//
// The sort is a bitonic network whose comparisons all point one way, so a list of any length needs
// no padding. No two entries are equal, so the order in which they were listed leaves no trace.
// Work groups meet only between dispatches.

struct Control {
    listed: atomic<u32>,
    groups: array<u32, 3>,
    draws: array<array<u32, 5>, BANDS>,
    in_band: array<atomic<u32>, BANDS>,
}

@group(0) @binding(0) var<storage, read_write> control: Control;
@group(2) @binding(3) var<storage, read_write> lists: array<vec4u>;

const THREADS = 128u;
// How many entries one work group takes.
const BLOCK = 512u;

var<workgroup> block: array<vec4u, BLOCK>;

fn listed() -> u32 { return lists[0].x; }

fn particle_count() -> u32 { return min(words[0], settings.capacity); }

fn band_of(record: u32) -> u32 { return select(0u, place_of(record).seen - 1u, has(BANDED)); }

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
    return vec4u(ordered(key), place_of(record).tie, records[record].id, item | (band_of(record) << BAND_SHIFT));
}

@compute @workgroup_size(THREADS)
fn gather(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    for (var n = id.x; n < particle_count(); n += groups.x * THREADS) {
        let record = living(n);
        if is_seen(record) {
            let at = atomicAdd(&control.listed, 1u);
            if has(BANDED) {
                atomicAdd(&control.in_band[band_of(record)], 1u);
            }
            if has(RIBBON) {
                let row = vec2u(word(settings.row, record), word(settings.identity, record));
                lists[strips() + at] = vec4u(place_of(record).tie, row, record);
            } else {
                lists[ORDER + at] = order_entry(record, center(record), record);
            }
        }
    }
}

// Writes the commands that depend on the counts.
@compute @workgroup_size(BANDS)
fn plan(@builtin(local_invocation_index) band: u32) {
    let total = select(particle_count(), atomicLoad(&control.listed), has(SORTED | RIBBON));
    let count = select(total, atomicLoad(&control.in_band[band]), has(BANDED));
    var before = 0u;
    for (var other = 0u; other < band; other++) {
        before += atomicLoad(&control.in_band[other]);
    }
    lists[band] = vec4u(total, before, 0u, 0u);
    if band == 0u {
        control.groups = array((total + BLOCK - 1u) / BLOCK, 1u, 1u);
    }
    if settings.index_count == 0u {
        control.draws[band] = array(6u * count, 1u, 0u, 0u, 0u);
    } else {
        control.draws[band] = array(settings.index_count, count, 0u, 0u, 0u);
    }
}

// Ids wrap, so it is their difference that tells which is older.
fn is_older(a: u32, b: u32) -> bool { return bitcast<i32>(a - b) < 0; }

fn precedes(a: vec4u, b: vec4u) -> bool {
    if (a.w ^ b.w) >> BAND_SHIFT != 0u { return a.w < b.w; }
    if a.x != b.x { return a.x < b.x; }
    if a.y != b.y { return a.y < b.y; }
    if settings.list == ORDER {
        return select(a.w < b.w, is_older(a.z, b.z), a.z != b.z);
    }
    if a.z != b.z { return a.z < b.z; }
    let split = vec2u(word(settings.split, a.w), word(settings.split, b.w));
    if split.x != split.y { return split.x < split.y; }
    let age = vec2u(ordered(real(settings.age, a.w)), ordered(real(settings.age, b.w)));
    if age.x != age.y { return age.x > age.y; }
    return is_older(records[a.w].id, records[b.w].id);
}

// The two entries of the nth comparison of a step. The higher is at least twice `n`.
fn pair(n: u32, run: u32, gap: u32) -> vec2u {
    let offset = n & (gap - 1u);
    let middle = 2u * (n - offset) + gap;
    return vec2u(middle - select(gap - offset, offset + 1u, 2u * gap == run), middle + offset);
}

// Takes one block through those steps of the runs from `first_run` to `last_run` that stay within it.
fn sort_block(group: u32, thread: u32, first_run: u32, last_run: u32) {
    let start = settings.list + group * BLOCK;
    let count = min(listed() - group * BLOCK, BLOCK);
    for (var n = thread; n < count; n += THREADS) {
        block[n] = lists[start + n];
    }
    workgroupBarrier();
    for (var run = first_run; run <= last_run; run *= 2u) {
        for (var gap = min(run, BLOCK) / 2u; gap > 0u; gap /= 2u) {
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
    let last_run = min(max(settings.run, BLOCK), 2u * listed() - 1u);
    sort_block(group.x, thread, settings.run, last_run);
}

@compute @workgroup_size(THREADS)
fn sort_far(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let count = select(listed(), 0u, settings.run >= 2u * listed());
    for (var n = id.x; 2u * n < count; n += groups.x * THREADS) {
        let at = pair(n, settings.run, settings.gap);
        if at.y < count {
            let low = lists[settings.list + at.x];
            let high = lists[settings.list + at.y];
            if precedes(high, low) {
                lists[settings.list + at.x] = high;
                lists[settings.list + at.y] = low;
            }
        }
    }
}

fn strip_of(link: u32) -> vec4u {
    let entry = lists[strips() + link];
    return vec4u(entry.xyz, word(settings.split, entry.w));
}

// The furthest link of the same strip, at most `room` links away in the direction of `sign`.
fn end_of_strip(link: u32, sign: u32, room: u32) -> u32 {
    let strip = strip_of(link);
    var steps = 0u;
    for (var jump = 1u << firstLeadingBit(room | 1u); jump > 0u; jump /= 2u) {
        if all(strip_of(link + sign * min(steps + jump, room)) == strip) {
            steps = min(steps + jump, room);
        }
    }
    return link + sign * steps;
}

@compute @workgroup_size(THREADS)
fn join(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    for (var link = id.x; link < listed(); link += groups.x * THREADS) {
        let first = end_of_strip(link, 0xffffffffu, link);
        let last = end_of_strip(link, 1u, listed() - 1u - link);
        let record = lists[strips() + link].w;
        let here = center(record);
        let before = center(lists[strips() + max(link, first + 1u) - 1u].w);
        let after = center(lists[strips() + min(link + 1u, last)].w);
        lists[links() + link] = vec4u(record, first, last, bitcast<u32>(distance(before, here)));
        lists[ORDER + link] = order_entry(record, 0.5 * (here + after), link);
    }
}

// One step of summing lengths along each strip. The sums go back and forth between the links and
// the strips, which have served their purpose; `list` says where they are now.
@compute @workgroup_size(THREADS)
fn measure(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let other = strips() + links() - settings.list;
    for (var link = id.x; link < listed(); link += groups.x * THREADS) {
        var sum = bitcast<f32>(lists[settings.list + link].w);
        if link - lists[links() + link].y >= settings.gap {
            sum += bitcast<f32>(lists[settings.list + link - settings.gap].w);
        }
        lists[other + link].w = bitcast<u32>(sum);
    }
}
