// The steps of a round that are the same for every emitter. They run in this order:
// launch_update, (update), mark_old, sum_marks, admit, launch_births, (birth), mark_newborn,
// sum_marks, settle, compact.

// The sizes of the indirect dispatches.
@group(0) @binding(5) var<storage, read_write> launches: array<vec4u>;

const UPDATE = 0u;
const MARK_OLD = 1u;
const BIRTH = 2u;
const MARK_NEWBORN = 3u;
const COMPACT = 4u;

// How many entries a thread of `compact` takes. It divides `BLOCK`.
const RUN = 8u;
const RAKE = 8u;
var<workgroup> shares: array<vec4u, GROUP>;
var<workgroup> rakes: array<vec4u, GROUP / RAKE>;

struct Sum {
    before: vec4u,
    total: vec4u,
}

// A prefix sum across the group, with two barriers and no use of subgroups.
fn sum_group(lane: u32, share: vec4u) -> Sum {
    shares[lane] = share;
    workgroupBarrier();
    if lane < GROUP / RAKE {
        var running = vec4u();
        for (var n = lane * RAKE; n < (lane + 1u) * RAKE; n++) {
            let next = running + shares[n];
            shares[n] = running;
            running = next;
        }
        rakes[lane] = running;
    }
    workgroupBarrier();
    var sum = Sum(shares[lane], vec4u());
    for (var n = 0u; n < GROUP / RAKE; n++) {
        sum.before += select(vec4u(), rakes[n], n < lane / RAKE);
        sum.total += rakes[n];
    }
    return sum;
}

// Writes the sum of the groups before each of `count` groups, and returns the sum of all.
fn sum_groups(lane: u32, first: u32, count: u32) -> vec4u {
    let each = (count + GROUP - 1u) / GROUP;
    let end = min((lane + 1u) * each, count);
    var share = vec4u();
    for (var n = lane * each; n < end; n++) {
        share += control[first + 2u * n];
    }
    var sum = sum_group(lane, share);
    for (var n = lane * each; n < end; n++) {
        control[first + 2u * n + 1u] = sum.before;
        sum.before += control[first + 2u * n];
    }
    return sum.total;
}

fn launch(which: u32, groups: u32) {
    let rows = (groups + GROUPS_IN_A_ROW - 1u) / GROUPS_IN_A_ROW;
    launches[job.launches + which] = vec4u(min(groups, GROUPS_IN_A_ROW), rows, 1u, 0u);
}

fn groups_for(items: u32) -> u32 {
    return (items + GROUP - 1u) / GROUP;
}

// The group of blocks that a particle is in. The marks reach one past the last particle.
fn mark_group(index: u32) -> u32 {
    return index / (GROUP * BLOCK);
}

@compute @workgroup_size(1)
fn launch_update() {
    let last = totals(job.own);
    control[job.own.control] = vec4u(last.xy, last.x, 0u);
    let taken = select(control[job.own.control + TAKEN].y, 0u, last.x == 0u);
    control[job.own.control + TAKEN] = vec4u(taken);
    launch(UPDATE, groups_for(taken));
    launch(MARK_OLD, mark_group(last.x) + 1u);
}

// Gathers the flags in the tags of each block into a word for each kind.
fn mark(group: u32, lane: u32) {
    let count = totals(job.own).z + totals(job.own).w;
    let block = group * GROUP + lane;
    var marks = vec4u();
    let first = list_of(job.own) + block * BLOCK;
    let length = min(count - min(block * BLOCK, count), BLOCK);
    for (var n = 0u; n < length; n++) {
        let flags = vec4u(state[job.own.tags + state[first + n]]) >> (FLAGS_SHIFT + vec4u(0u, 1u, 2u, 3u));
        marks |= (flags & vec4u(1u)) << vec4u(n);
    }
    let sum = sum_group(lane, countOneBits(marks));
    if block * BLOCK <= count {
        control[job.own.marks + 2u * block] = marks;
        control[job.own.marks + 2u * block + 1u] = sum.before;
        if lane == 0u {
            control[job.own.mark_groups + 2u * group] = sum.total;
        }
    }
}

@compute @workgroup_size(GROUP)
fn mark_old(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    mark(group_of(id), lane);
}

@compute @workgroup_size(GROUP)
fn mark_newborn(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    mark(mark_group(totals(job.own).z) + group_of(id), lane);
}

@compute @workgroup_size(GROUP)
fn sum_marks(@builtin(local_invocation_index) lane: u32) {
    let count = totals(job.own).z + totals(job.own).w;
    sum_groups(lane, job.own.mark_groups, mark_group(count) + 1u);
}

fn saturating_product(a: u32, b: u32) -> u32 {
    return select(a * b, 0xffffffffu, a > 0xffffffffu / max(b, 1u));
}

// Lets in as many of a seat's births as its survivors leave room for.
fn admit_seat(seat: u32) -> vec4u {
    let at = seat_at(job.own, seat);
    let tick = ticks[job.round + seat];
    var lasting = vec4u(totals(job.own).z, 0u, 0u, 0u);
    if seat < totals(job.own).y {
        lasting = control[at + LASTING];
    }
    let old = vec2u(lasting.x, lasting.x + lasting.y);
    var asked = 0u;
    var factor = 1u;
    if tick < IDLE && ticks[tick + job.entry + 1u] > 0u {
        let last = ticks[tick + job.entry] + (ticks[tick + job.entry + 1u] - 1u) * SPAWN_WORDS;
        if job.feed == FROM_PARTICLES {
            factor = control[seat_at(job.source, seat) + LASTING].y;
        } else if job.feed != FROM_TICK {
            let ranges = control[seat_at(job.source, seat) + RANGES];
            let events = marks_between(job.source, ranges.xy) + marks_between(job.source, ranges.zw);
            factor = events[job.feed];
        }
        asked = saturating_product(ticks[tick + last], factor);
    }
    let admitted = min(asked, job.capacity - min(marks_between(job.own, old).x, job.capacity));
    let dropped = lasting.w + min(asked - admitted, ~lasting.w);
    let counters = select(vec2u(lasting.z + asked, dropped), vec2u(), tick == CLEAR);
    control[at + LASTING] = vec4u(lasting.xy, counters);
    control[at + RANGES] = vec4u(old, 0u, 0u);
    return vec4u(0u, admitted, lasting.z, factor);
}

@compute @workgroup_size(GROUP)
fn admit(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let seat = group_of(id) * GROUP + lane;
    var births = vec4u();
    if seat < job.seats {
        births = admit_seat(seat);
    }
    let sum = sum_group(lane, births.yyyy);
    if seat < job.seats {
        control[seat_at(job.own, seat) + BIRTHS] = vec4u(sum.before.x, births.yzw);
        if lane == 0u {
            control[job.own.seat_groups + 2u * group_of(id)] = sum.total;
        }
    }
}

@compute @workgroup_size(GROUP)
fn launch_births(@builtin(local_invocation_index) lane: u32) {
    let admitted = sum_groups(lane, job.own.seat_groups, groups_for(job.seats)).x;
    if lane == 0u {
        let old = totals(job.own).z;
        let newborn = min(admitted, job.own.room - old);
        let taken = max(control[job.own.control + TAKEN].x, old + newborn);
        control[job.own.control + TAKEN].y = taken;
        control[job.own.control].w = newborn;
        launch(BIRTH, groups_for(newborn));
        launch(MARK_NEWBORN, mark_group(old + newborn) - mark_group(old) + 1u);
        launch(COMPACT, groups_for((taken + RUN - 1u) / RUN));
    }
}

// Finds where each seat's particles go: after the old and the newborn of the seats before it.
@compute @workgroup_size(GROUP)
fn settle(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let seat = group_of(id) * GROUP + lane;
    if seat >= job.seats {
        return;
    }
    let at = seat_at(job.own, seat);
    let all_old = control[job.own.control].z;
    let all_newborn = control[job.own.control].w;
    let first = births_before(seat);
    let newborn = all_old + min(vec2u(first, first + control[at + BIRTHS].y), vec2u(all_newborn));
    let old = control[at + RANGES].xy;
    let survivors = marks_before(job.own, all_old).x;
    let old_before = vec2u(marks_before(job.own, old.x).x, marks_before(job.own, old.y).x);
    let newborn_before =
        vec2u(marks_before(job.own, newborn.x).x, marks_before(job.own, newborn.y).x) - survivors;
    let kept = old_before + newborn_before;

    let lasting = vec4u(kept.x, kept.y - kept.x, control[at + LASTING].zw);
    control[at + LASTING] = lasting;
    control[at + RANGES] = vec4u(old, newborn);
    control[at + MOVES] = vec4u(newborn_before.x, old.y, old_before.y - survivors, newborn.y);
    if job.is_last != 0u {
        let to = job.report + seat * REPORT_WORDS;
        atomicStore(&report[to], lasting.y);
        atomicStore(&report[to + 1u], lasting.w);
    }
    if seat == job.seats - 1u {
        control[job.own.control].x = kept.y;
        control[job.own.control].y = job.seats;
        state[job.own.tags - HEADER_WORDS] = kept.y;
    }
}

// Writes the other copy of the list: the living, then this step's dead, then the other free slots.
// A thread takes a run of entries, which share their block's marks and mostly their seat.
@compute @workgroup_size(GROUP)
fn compact(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let first = (group_of(id) * GROUP + lane) * RUN;
    let end = min(first + RUN, control[job.own.control + TAKEN].y);
    let all = totals(job.own);
    let marked = min(first, all.z + all.w);
    let alive = control[job.own.marks + 2u * (marked / BLOCK)].x;
    var living_before = marks_before(job.own, marked).x;
    var moved = 0u;
    var seat_end = 0u;
    for (var index = first; index < end; index++) {
        let slot = state[list_of(job.own) + index];
        var to = index;
        if index < all.z + all.w {
            let is_alive = ((alive >> (index % BLOCK)) & 1u) != 0u;
            if is_alive && index >= seat_end {
                let moves = control[seat_at(job.own, state[job.own.tags + slot] & SEAT_MASK) + MOVES];
                moved = select(moves.x, moves.z, index >= all.z);
                seat_end = select(moves.y, moves.w, index >= all.z);
            }
            to = select(all.x + index - living_before, living_before + moved, is_alive);
            living_before += u32(is_alive);
        }
        state[job.own.lists + (1u - job.side) * job.own.room + to] = slot;
    }
}
