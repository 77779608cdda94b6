
// ---- The births that the source's particles have counted for this emitter, as its *parents*.
//
// Those are the entries of the source's list in this substep, with the ones that have died in it.
// Births go parent by parent, oldest first. If all have as many, they take turns instead, which
// needs no search. `emitter/parents.rs` keeps the same order.
//
// A *tally* of some entries has the sums of the three bytes of their births, so that it cannot
// overflow, and then how many of them have another number of births than the entry before.

fn source_entries() -> u32 {
    let v = control[kernel.source.control + TOTALS];
    return v.z + v.w;
}

fn parent_births(index: u32) -> u32 {
    let slot = state[list_of(kernel.source) + index];
    let is_parent = ((state[kernel.source.tags + slot] >> FLAGS_SHIFT) & (ALIVE | DIED)) != 0u;
    return select(0u, state[cell(kernel.source, kernel.births_column, slot)], is_parent);
}

// The entry of an instance's parent, counted from its oldest.
fn nth_parent(ranges: Ranges, nth: u32) -> u32 {
    let old = ranges.old.y - ranges.old.x;
    return select(ranges.newborn.x + nth - old, ranges.old.x + nth, nth < old);
}

fn tally_of_one(births: u32, before: u32) -> vec4u {
    return vec4u((vec3u(births) >> vec3u(0u, 8u, 16u)) & vec3u(255u), u32(births != before));
}

// The tally of the entries from `first` up to `end`, which lie in one block.
fn tally_within(first: u32, end: u32) -> vec4u {
    var tally = vec4u();
    var before = 0u;
    if first > 0u && first < end {
        before = parent_births(first - 1u);
    }
    for (var index = first; index < end; index++) {
        let births = parent_births(index);
        tally += tally_of_one(births, before);
        before = births;
    }
    return tally;
}

// The tallies of the work groups follow those of the blocks.
fn group_tallies() -> u32 { return value_at(kernel.source.tallies, kernel.source.slots / BLOCK + 1u); }

fn tally_before_block(block: u32) -> vec4u {
    return control[prefix_at(group_tallies(), block / GROUP)] + control[prefix_at(kernel.source.tallies, block)];
}

fn tally_before(index: u32) -> vec4u {
    return tally_before_block(index / BLOCK) + tally_within(index / BLOCK * BLOCK, index);
}

// The births in a tally, or the largest `u32` if there are more.
fn births_in(tally: vec4u) -> u32 {
    let middle = tally.y + (tally.x >> 8u);
    let high = tally.z + (middle >> 8u);
    return select((high << 16u) | ((middle & 255u) << 8u) | (tally.x & 255u), 0xffffffffu, high > 0xffffu);
}
