// Turns one phase's visibility bits into an instance list and draw commands. It goes after
// cull_layout.wgsl.
//
// A prefix sum of the bits gives each instance its place, so no order depends on timing.

fn word_sums() -> u32 { return cull.phases * cull.phase_words; }
fn block_sums() -> u32 { return 2u * word_sums(); }
fn phase_blocks() -> u32 { return cull.phase_words / SCAN_BLOCK; }

fn sum_block(block: u32) {
    var sum = 0u;
    for (var word = block * SCAN_BLOCK; word < (block + 1u) * SCAN_BLOCK; word++) {
        bits[word_sums() + word] = sum;
        sum += countOneBits(bits[word]);
    }
    bits[block_sums() + block] = sum;
}

@compute @workgroup_size(THREADS)
fn sum_words(@builtin(global_invocation_id) thread: vec3u, @builtin(num_workgroups) work_groups: vec3u) {
    let n = item_of(thread, work_groups);
    if n < cull.items {
        sum_block(cull.phase * phase_blocks() + n);
    }
}

var<workgroup> thread_sums: array<u32, THREADS>;

// It runs as one work group, each of whose threads takes a run of the blocks. If there are so few
// that each thread has one at most, it does the work of `sum_words` too, which saves a barrier.
@compute @workgroup_size(THREADS)
fn sum_blocks(@builtin(local_invocation_index) thread: u32) {
    let share = (phase_blocks() + THREADS - 1u) / THREADS;
    let run = block_sums() + cull.phase * phase_blocks() + min(vec2u(thread, thread + 1u) * share, vec2u(phase_blocks()));
    if share == 1u && run.x < run.y {
        sum_block(run.x - block_sums());
    }
    var sum = 0u;
    for (var at = run.x; at < run.y; at++) {
        sum += bits[at];
    }
    thread_sums[thread] = sum;
    workgroupBarrier();

    var before = 0u;
    for (var other = 0u; other < thread && run.x < run.y; other++) {
        before += thread_sums[other];
    }
    for (var at = run.x; at < run.y; at++) {
        let own = bits[at];
        bits[at] = before;
        before += own;
    }
}

// How many of a phase's bits are set below `bit`.
fn set_below(phase: u32, bit: u32) -> u32 {
    let word = phase * cull.phase_words + bit / 32u;
    let in_word = countOneBits(bits[word] & (mask_of(bit) - 1u));
    return bits[block_sums() + word / SCAN_BLOCK] + bits[word_sums() + word] + in_word;
}

// The entries of `count` instances of a batch, of which the first has `bit`, begin at this entry.
// Ordinary instances fill the batch's range from the front and mirrored ones from the back, each
// with the late phase after the early.
fn first_entry(batch: u32, bit: u32, count: u32) -> u32 {
    let half = batches[batch].lods * batches[batch].ranks;
    var start = cull.blended_bits + batches[batch].first_bit;
    let mirrored = bit >= start + half;
    start += select(0u, half, mirrored);
    var before = set_below(cull.phase, bit) - set_below(cull.phase, start);
    if cull.phase == 1u {
        before += set_below(0u, start + half) - set_below(0u, start);
    }
    return select(batches[batch].first_entry + before, batches[batch].end_entry - before - count, mirrored);
}

@compute @workgroup_size(THREADS)
fn write_entries(@builtin(global_invocation_id) thread: vec3u, @builtin(num_workgroups) work_groups: vec3u) {
    let n = item_of(thread, work_groups);
    if n >= atomicLoad(&candidates.header.count) {
        return;
    }
    let candidate = candidates.all[n];
    let bit = candidate.bit;
    if bit == NONE || (bits[cull.phase * cull.phase_words + bit / 32u] & mask_of(bit)) == 0u {
        return;
    }
    var entry: u32;
    if bit < cull.blended_bits {
        entry = cull.blended_entry + set_below(cull.phase, bit);
    } else {
        entry = first_entry(fw_state_records[candidate.primitive].batch, bit, 1u);
    }
    entries[entry] = vec2u(candidate.primitive, candidate.instance);
}

// Where this phase's three parts of `counts` begin.
fn count_parts() -> vec3u {
    let sums = cull.slots / 1024u + 1u;
    let start = cull.phase * (cull.counted_draws + 33u * sums);
    return start + vec3u(0u, cull.counted_draws, cull.counted_draws + sums);
}

@compute @workgroup_size(THREADS)
fn write_commands(@builtin(global_invocation_id) thread: vec3u, @builtin(num_workgroups) work_groups: vec3u) {
    let n = item_of(thread, work_groups);
    if n >= cull.items {
        return;
    }
    var indices = IndexRange();
    var entry = 0u;
    var count = 0u;
    if n >= cull.slots {
        let run = blended_runs[cull.first_run + n - cull.slots];
        let before = set_below(cull.phase, run.first);
        indices = run.indices;
        entry = cull.blended_entry + before;
        count = set_below(cull.phase, run.first + run.count) - before;
    } else if slots[n].indices.index_count != 0u {
        let slot = slots[n];
        let ranks = batches[slot.batch].ranks;
        let bit = cull.blended_bits + batches[slot.batch].first_bit + slot.bin * ranks;
        indices = slot.indices;
        count = set_below(cull.phase, bit + ranks) - set_below(cull.phase, bit);
        if count != 0u {
            entry = first_entry(slot.batch, bit, count);
            if cull.counted_draws != 0u {
                atomicAdd(&counts[count_parts().y + n / 1024u], 1u);
                atomicOr(&counts[count_parts().z + n / 32u], mask_of(n));
            }
        }
    }
    let at = cull.phase * cull.commands + n;
    let first_instance = select(0u, entry, (cull.flags & FIRST_INSTANCE) != 0u);
    commands[at] = DrawCommand(indices.index_count, count, indices.first_index, indices.vertex_offset, first_instance);
    commands[cull.phases * cull.commands + at] = DrawCommand(indices.index_count, count, indices.first_index, 0, first_instance);
    list_starts[at] = cull.list_start + 2u * entry;
}

// How many of the slots below `slot` draw something.
fn drawn_below(slot: u32) -> u32 {
    let parts = count_parts();
    var sum = countOneBits(atomicLoad(&counts[parts.z + slot / 32u]) & (mask_of(slot) - 1u));
    for (var block = 0u; block < slot / 1024u; block++) {
        sum += atomicLoad(&counts[parts.y + block]);
    }
    for (var word = slot / 1024u * 32u; word < slot / 32u; word++) {
        sum += countOneBits(atomicLoad(&counts[parts.z + word]));
    }
    return sum;
}

// Copies the commands that draw something to the front of their counted draw, in the same order.
@compute @workgroup_size(THREADS)
fn compact_commands(@builtin(global_invocation_id) thread: vec3u, @builtin(num_workgroups) work_groups: vec3u) {
    let n = item_of(thread, work_groups);
    if n >= cull.items || commands[cull.phase * cull.commands + n].instance_count == 0u {
        return;
    }
    var draw = 0u;
    while draw + 1u < cull.counted_draws && counted_starts[draw + 1u] <= n {
        draw++;
    }
    let start = counted_starts[draw];
    let place = start + drawn_below(n) - drawn_below(start);
    commands[(2u * cull.phases + cull.phase) * cull.commands + place] = commands[cull.phase * cull.commands + n];
    atomicAdd(&counts[count_parts().x + draw], 1u);
}
