// The phases of a substep that are the same for every emitter. With the emitter's own in brackets, they
// run in this order: begin_substep, (update), count_flags, admit_births, limit_births, (birth),
// count_flags, plan_moves, compact. An emitter that has parents on the GPU also runs tally_parents,
// before admit_births. Each needs all that the last has written.
//
// `particle_kernels.wgsl` makes dispatches of them, and `particle_island.wgsl` runs them all in one. A
// phase that sums within a work group returns the group's total, and its caller sums those.
//
// Defined with this: `MAY_HAVE_SOURCE` and `MAY_HAVE_PARENTS`. They are false in a shader that serves
// no emitter whose births come from a GPU emitter, or from parents there, which makes it smaller.

// How many entries a thread of `compact` takes. It divides `BLOCK`.
const RUN = 8u;

var<workgroup> shares: array<vec4u, GROUP>;

struct Sum {
    before: vec4u,
    total: vec4u,
}

// A prefix sum across the group's first `count` threads, with no use of subgroups. All must call it.
fn sum_group(thread: u32, share: vec4u, count: u32) -> Sum {
    var sum = share;
    // Other threads may still be reading the total of an earlier call.
    workgroupBarrier();
    shares[thread] = sum;
    workgroupBarrier();
    for (var gap = 1u; gap < count; gap *= 2u) {
        sum += select(vec4u(), shares[max(thread, gap) - gap], thread >= gap);
        workgroupBarrier();
        shares[thread] = sum;
        workgroupBarrier();
    }
    return Sum(sum - share, shares[count - 1u]);
}

// How many threads of a work group have a block, when a list is counted to one past its `entries`.
fn blocks_in(group: u32, entries: u32) -> u32 {
    return min(entries / BLOCK + 1u - group * GROUP, GROUP);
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

fn survivors_before(index: u32) -> u32 {
    return flags_before(kernel.own, index).x;
}

// Makes the last substep's living particles this substep's old ones. One thread does it.
fn begin_substep() {
    let last = totals();
    set_totals(Totals(last.living, last.instances, last.living, 0u));
    let slots = select(taken().after, 0u, last.living == 0u);
    set_taken(Taken(slots, slots));
}

// Gathers the flags in the tags of each block into a mask for each flag, and sums them in the group.
// The list has `count` entries.
fn count_flags(group: u32, thread: u32, count: u32) -> vec4u {
    let block = group * GROUP + thread;
    var masks = vec4u();
    let first = list_of(kernel.own) + block * BLOCK;
    let length = min(count - min(block * BLOCK, count), BLOCK);
    for (var n = 0u; n < length; n++) {
        let flags = vec4u(state[kernel.own.tags + state[first + n]]) >> (FLAGS_SHIFT + vec4u(0u, 1u, 2u, 3u));
        masks |= (flags & vec4u(1u)) << vec4u(n);
    }
    let sum = sum_group(thread, countOneBits(masks), blocks_in(group, count));
    if block * BLOCK <= count {
        control[value_at(kernel.own.block_sums, block)] = masks;
        control[prefix_at(kernel.own.block_sums, block)] = sum.before;
    }
    return sum.total;
}

fn tally_parents(group: u32, thread: u32) -> vec4u {
    let block = group * GROUP + thread;
    let count = source_entries();
    let tally = tally_within(block * BLOCK, min((block + 1u) * BLOCK, count));
    let sum = sum_group(thread, tally, blocks_in(group, count));
    if block * BLOCK <= count {
        control[prefix_at(kernel.source.tallies, block)] = sum.before;
    }
    return sum.total;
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
        if MAY_HAVE_SOURCE && kernel.spawn_source == FROM_PARTICLES {
            factor = population_of(kernel.source.control, instance).count;
        } else if MAY_HAVE_SOURCE && kernel.spawn_source != FROM_STEP && kernel.spawn_source != FROM_PARENTS {
            let ranges = ranges_of(kernel.source.control, instance);
            let events = flags_between(kernel.source, ranges.old) + flags_between(kernel.source, ranges.newborn);
            factor = events[kernel.spawn_source];
        }
        let spawns = own_entry(step).spawns;
        asked = saturating_product(nth_spawn(step, spawns, spawns.len - 1u).end, factor);
        if MAY_HAVE_PARENTS && kernel.spawn_source == FROM_PARENTS {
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

fn admit_births(group: u32, thread: u32) -> vec4u {
    let instance = group * GROUP + thread;
    var births = Births();
    if instance < kernel.instances {
        births = admit_instance(instance);
    }
    let sum = sum_group(thread, vec4u(births.count), min(kernel.instances - group * GROUP, GROUP));
    if instance < kernel.instances {
        births.before = sum.before.x;
        set_births(instance, births);
    }
    return sum.total;
}

// Limits the births that all instances have admitted to the free slots. One thread does it.
fn limit_births(admitted: u32) {
    var counts = totals();
    counts.newborn = min(admitted, kernel.own.slots - counts.old);
    let before = taken().before;
    set_taken(Taken(before, max(before, counts.old + counts.newborn)));
    set_totals(counts);
}

// Finds where each instance's survivors go: after the old and the newborn of the instances before it.
fn plan_moves(instance: u32) {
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
        for (var which = 0u; which < maxima_count(); which++) {
            atomicStore(&reports[kernel.first_report + instance].maxima[which], 0u);
        }
    }
    if instance == kernel.instances - 1u {
        set_living(kept.y, kernel.instances);
        state[kernel.own.tags - SOURCE_HEADER_WORDS] = kept.y;
    }
}

// Writes the other copy of the list: the living, then this substep's dead, then the other free slots.
// A thread takes a run of entries, which share their block's masks and mostly their instance.
fn compact(first: u32) {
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
        state[next_list_of(kernel.own) + to] = slot;
    }
}
