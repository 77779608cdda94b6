// The kernels of a substep that are the same for every emitter. With the emitter's own two in
// brackets, they run in this order: begin_substep, (update), count_old, sum_counts, admit_births,
// begin_births, (birth), count_newborn, sum_counts, plan_moves, compact. An emitter that has
// parents on the GPU also runs tally_parents and sum_tallies, before admit_births.

struct DispatchCommand { x: u32, y: u32, z: u32 }

@group(0) @binding(5) var<storage, read_write> dispatches: array<DispatchCommand>;

// The emitter's indirect dispatches, as in `IndirectKernel`.
const UPDATE = 0u;
const COUNT_OLD = 1u;
const TALLY_PARENTS = 2u;
const BIRTH = 3u;
const COUNT_NEWBORN = 4u;
const COMPACT = 5u;

// How many entries a thread of `compact` takes. It divides `BLOCK`.
const RUN = 8u;
// How many threads' shares one thread of `sum_group` scans.
const SEGMENT = 8u;
var<workgroup> shares: array<vec4u, GROUP>;
var<workgroup> segment_sums: array<vec4u, GROUP / SEGMENT>;

struct Sum {
    before: vec4u,
    total: vec4u,
}

// A prefix sum across the group, with two barriers and no use of subgroups. A few threads each scan
// one segment, and then every thread adds up the segments before its own.
fn sum_group(thread: u32, share: vec4u) -> Sum {
    shares[thread] = share;
    workgroupBarrier();
    if thread < GROUP / SEGMENT {
        var running = vec4u();
        for (var n = thread * SEGMENT; n < (thread + 1u) * SEGMENT; n++) {
            let next = running + shares[n];
            shares[n] = running;
            running = next;
        }
        segment_sums[thread] = running;
    }
    workgroupBarrier();
    var sum = Sum(shares[thread], vec4u());
    for (var n = 0u; n < GROUP / SEGMENT; n++) {
        sum.before += select(vec4u(), segment_sums[n], n < thread / SEGMENT);
        sum.total += segment_sums[n];
    }
    return sum;
}

// Writes the sum of the groups before each of `count` groups, and returns the sum of all.
fn sum_groups(thread: u32, first: u32, count: u32) -> vec4u {
    let each = (count + GROUP - 1u) / GROUP;
    let end = min((thread + 1u) * each, count);
    var share = vec4u();
    for (var n = thread * each; n < end; n++) {
        share += control[value_at(first, n)];
    }
    var sum = sum_group(thread, share);
    for (var n = thread * each; n < end; n++) {
        control[prefix_at(first, n)] = sum.before;
        sum.before += control[value_at(first, n)];
    }
    return sum.total;
}

fn set_dispatch(which: u32, groups: u32) {
    let rows = (groups + GROUPS_IN_A_ROW - 1u) / GROUPS_IN_A_ROW;
    dispatches[kernel.first_dispatch + which] = DispatchCommand(min(groups, GROUPS_IN_A_ROW), rows, 1u);
}

fn set_totals(it: Totals) {
    control[kernel.own.control + TOTALS] = vec4u(it.living, it.instances, it.old, it.newborn);
}

// `plan_moves` writes one half of the totals while its other threads read the other half, so these
// two functions touch single components.
fn set_living(living: u32, instances: u32) {
    control[kernel.own.control + TOTALS].x = living;
    control[kernel.own.control + TOTALS].y = instances;
}

fn old_and_newborn() -> vec2u {
    return vec2u(control[kernel.own.control + TOTALS].z, control[kernel.own.control + TOTALS].w);
}

fn set_taken(it: Taken) {
    control[kernel.own.control + TAKEN] = vec4u(it.before, it.after, 0u, 0u);
}

fn set_counters(instance: u32, which: u32, vector: vec4u) {
    control[counters_at(kernel.own.control, instance) + which] = vector;
}

fn set_population(instance: u32, it: Population) {
    set_counters(instance, POPULATION, vec4u(it.first, it.count, it.next_id, it.dropped));
}

fn set_ranges(instance: u32, it: Ranges) {
    set_counters(instance, RANGES, vec4u(it.old, it.newborn));
}

fn set_births(instance: u32, it: Births) {
    set_counters(instance, BIRTHS, vec4u(it.before, it.count, it.first_id, it.factor));
}

fn set_moves(instance: u32, it: Moves) {
    set_counters(instance, MOVES, vec4u(it.old_offset, it.old_end, it.newborn_offset, it.newborn_end));
}

fn groups_for(items: u32) -> u32 {
    return (items + GROUP - 1u) / GROUP;
}

// The work group of blocks that a list entry is in. Flags are counted to one past the last particle.
fn count_group(index: u32) -> u32 {
    return index / (GROUP * BLOCK);
}

fn survivors_before(index: u32) -> u32 {
    return flags_before(kernel.own, index).x;
}

// Makes the last substep's living particles this substep's old ones, and sizes the kernels for them.
@compute @workgroup_size(1)
fn begin_substep() {
    let last = totals();
    set_totals(Totals(last.living, last.instances, last.living, 0u));
    let slots = select(taken().after, 0u, last.living == 0u);
    set_taken(Taken(slots, slots));
    set_dispatch(UPDATE, groups_for(slots));
    set_dispatch(COUNT_OLD, count_group(last.living) + 1u);
    if kernel.spawn_source == FROM_PARENTS {
        set_dispatch(TALLY_PARENTS, count_group(source_entries()) + 1u);
    }
}

// Gathers the flags in the tags of each block into a mask for each flag, and sums them in the group.
fn count_flags(group: u32, thread: u32) {
    let count = totals().old + totals().newborn;
    let block = group * GROUP + thread;
    var masks = vec4u();
    let first = list_of(kernel.own) + block * BLOCK;
    let length = min(count - min(block * BLOCK, count), BLOCK);
    for (var n = 0u; n < length; n++) {
        let flags = vec4u(state[kernel.own.tags + state[first + n]]) >> (FLAGS_SHIFT + vec4u(0u, 1u, 2u, 3u));
        masks |= (flags & vec4u(1u)) << vec4u(n);
    }
    let sum = sum_group(thread, countOneBits(masks));
    if block * BLOCK <= count {
        control[value_at(kernel.own.block_sums, block)] = masks;
        control[prefix_at(kernel.own.block_sums, block)] = sum.before;
        if thread == 0u {
            control[value_at(kernel.own.group_sums, group)] = sum.total;
        }
    }
}

@compute @workgroup_size(GROUP)
fn count_old(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
    count_flags(group_of(id), thread);
}

@compute @workgroup_size(GROUP)
fn count_newborn(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
    count_flags(count_group(totals().old) + group_of(id), thread);
}

@compute @workgroup_size(GROUP)
fn sum_counts(@builtin(local_invocation_index) thread: u32) {
    sum_groups(thread, kernel.own.group_sums, count_group(totals().old + totals().newborn) + 1u);
}

@compute @workgroup_size(GROUP)
fn tally_parents(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
    let block = group_of(id) * GROUP + thread;
    let count = source_entries();
    let sum = sum_group(thread, tally_within(block * BLOCK, min((block + 1u) * BLOCK, count)));
    if block * BLOCK <= count {
        control[prefix_at(kernel.source.tallies, block)] = sum.before;
        if thread == 0u {
            control[value_at(group_tallies(), group_of(id))] = sum.total;
        }
    }
}

@compute @workgroup_size(GROUP)
fn sum_tallies(@builtin(local_invocation_index) thread: u32) {
    sum_groups(thread, group_tallies(), count_group(source_entries()) + 1u);
}

// The tally of a range of the source's list, in which the first entry is held against `births` and
// not against the entry before it.
fn tally_of(range: vec2u, births: u32) -> vec4u {
    if range.x == range.y {
        return vec4u();
    }
    let rest = tally_before(range.y) - tally_before(range.x + 1u);
    return rest + tally_of_one(parent_births(range.x), births);
}

// The births of an instance's parents, and the number of those if all have as many.
fn births_of_parents(instance: u32) -> vec2u {
    let ranges = ranges_of(kernel.source.control, instance);
    let parents = ranges.old.y - ranges.old.x + ranges.newborn.y - ranges.newborn.x;
    if parents == 0u {
        return vec2u();
    }
    let first = parent_births(nth_parent(ranges, 0u));
    let tally = tally_of(ranges.old, first) + tally_of(ranges.newborn, first);
    return vec2u(births_in(tally), select(0u, parents, tally.w == 0u));
}

fn saturating_product(a: u32, b: u32) -> u32 {
    return select(a * b, 0xffffffffu, a > 0xffffffffu / max(b, 1u));
}

// Admits as many of an instance's births as its survivors leave capacity for.
fn admit_instance(instance: u32) -> Births {
    let step = step_of(instance);
    var population = Population(totals().old, 0u, 0u, 0u);
    if instance < totals().instances {
        population = population_of(kernel.own.control, instance);
    }
    let old = vec2u(population.first, population.first + population.count);
    var asked = 0u;
    var factor = 1u;
    if step < IDLE && own_entry(step).spawns.len > 0u {
        if kernel.spawn_source == FROM_PARTICLES {
            factor = population_of(kernel.source.control, instance).count;
        } else if kernel.spawn_source != FROM_STEP && kernel.spawn_source != FROM_PARENTS {
            let ranges = ranges_of(kernel.source.control, instance);
            let events = flags_between(kernel.source, ranges.old) + flags_between(kernel.source, ranges.newborn);
            factor = events[kernel.spawn_source];
        }
        let spawns = own_entry(step).spawns;
        asked = saturating_product(nth_spawn(step, spawns, spawns.len - 1u).end, factor);
        if kernel.spawn_source == FROM_PARENTS {
            let of_parents = births_of_parents(instance);
            asked = of_parents.x;
            factor = of_parents.y;
        }
    }
    let admitted = min(asked, kernel.capacity - min(flags_between(kernel.own, old).x, kernel.capacity));
    let first_id = population.next_id;
    let dropped = population.dropped + min(asked - admitted, ~population.dropped);
    population.next_id = select(first_id + asked, 0u, step == CLEAR);
    population.dropped = select(dropped, 0u, step == CLEAR);
    set_population(instance, population);
    set_ranges(instance, Ranges(old, vec2u()));
    return Births(0u, admitted, first_id, factor);
}

@compute @workgroup_size(GROUP)
fn admit_births(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
    let instance = group_of(id) * GROUP + thread;
    var births = Births();
    if instance < kernel.instances {
        births = admit_instance(instance);
    }
    let sum = sum_group(thread, vec4u(births.count));
    if instance < kernel.instances {
        births.before = sum.before.x;
        set_births(instance, births);
        if thread == 0u {
            control[value_at(kernel.own.birth_sums, group_of(id))] = sum.total;
        }
    }
}

// Sums the births of all instances, limits them to the free slots, and sizes the remaining kernels.
@compute @workgroup_size(GROUP)
fn begin_births(@builtin(local_invocation_index) thread: u32) {
    let admitted = sum_groups(thread, kernel.own.birth_sums, groups_for(kernel.instances)).x;
    if thread == 0u {
        var counts = totals();
        counts.newborn = min(admitted, kernel.own.slots - counts.old);
        let end = counts.old + counts.newborn;
        let slots = Taken(taken().before, max(taken().before, end));
        set_taken(slots);
        set_totals(counts);
        set_dispatch(BIRTH, groups_for(counts.newborn));
        set_dispatch(COUNT_NEWBORN, count_group(end) - count_group(counts.old) + 1u);
        set_dispatch(COMPACT, groups_for((slots.after + RUN - 1u) / RUN));
    }
}

// Finds where each instance's survivors go: after the old and the newborn of the instances before it.
@compute @workgroup_size(GROUP)
fn plan_moves(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
    let instance = group_of(id) * GROUP + thread;
    if instance >= kernel.instances {
        return;
    }
    let all_old = old_and_newborn().x;
    let all_newborn = old_and_newborn().y;
    let first = births_before(instance);
    // Each of these vectors is a start and an end.
    let newborn = all_old + min(vec2u(first, first + births_of(instance).count), vec2u(all_newborn));
    let old = ranges_of(kernel.own.control, instance).old;
    let old_survivors = survivors_before(all_old);
    let old_before = vec2u(survivors_before(old.x), survivors_before(old.y));
    let newborn_before = vec2u(survivors_before(newborn.x), survivors_before(newborn.y)) - old_survivors;
    let kept = old_before + newborn_before;

    var population = population_of(kernel.own.control, instance);
    population.first = kept.x;
    population.count = kept.y - kept.x;
    // These births fitted the capacity, but found no free slot.
    let refused = births_of(instance).count - (newborn.y - newborn.x);
    population.dropped += min(refused, ~population.dropped);
    set_population(instance, population);
    set_ranges(instance, Ranges(old, newborn));
    set_moves(instance, Moves(newborn_before.x, old.y, old_before.y - old_survivors, newborn.y));
    if kernel.is_last != 0u {
        atomicStore(&reports[kernel.first_report + instance].particles, population.count);
        atomicStore(&reports[kernel.first_report + instance].dropped, population.dropped);
    }
    if instance == kernel.instances - 1u {
        set_living(kept.y, kernel.instances);
        state[kernel.own.tags - SOURCE_HEADER_WORDS] = kept.y;
    }
}

// Writes the other copy of the list: the living, then this substep's dead, then the other free slots.
// A thread takes a run of entries, which share their block's masks and mostly their instance.
@compute @workgroup_size(GROUP)
fn compact(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
    let first = (group_of(id) * GROUP + thread) * RUN;
    let end = min(first + RUN, taken().after);
    let counts = totals();
    let counted = min(first, counts.old + counts.newborn);
    let alive = control[value_at(kernel.own.block_sums, counted / BLOCK)].x;
    var living_before = survivors_before(counted);
    var offset = 0u;
    var instance_end = 0u;
    for (var index = first; index < end; index++) {
        let slot = state[list_of(kernel.own) + index];
        var to = index;
        if index < counts.old + counts.newborn {
            let is_alive = ((alive >> (index % BLOCK)) & 1u) != 0u;
            if is_alive && index >= instance_end {
                let moves = moves_of(state[kernel.own.tags + slot] & TAG_INSTANCE_MASK);
                offset = select(moves.old_offset, moves.newborn_offset, index >= counts.old);
                instance_end = select(moves.old_end, moves.newborn_end, index >= counts.old);
            }
            to = select(counts.living + index - living_before, living_before + offset, is_alive);
            living_before += u32(is_alive);
        }
        state[kernel.own.lists + (1u - kernel.list_copy) * kernel.own.slots + to] = slot;
    }
}
