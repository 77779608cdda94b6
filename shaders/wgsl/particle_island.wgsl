// Takes small emitters of one island through whole substeps, in one dispatch of one work group. Only
// that group's own barriers stand between the phases. It goes after particle_scans.wgsl, emitter.wgsl
// and particle_bounds.wgsl, and the buffers that it writes must be declared `@coherent`.
//
// `simulation/loop_bound.rs` in `framewright-vulkan` counts the iterations of every loop that this
// runs. A new loop in any phase must be added there.

struct IslandConstants {
    first_emitter: u32,
    end_emitter: u32,
    first_substep: u32,
    end_substep: u32,
    substeps: u32,
}

var<immediate> island: IslandConstants;

// Does what `KernelConstants::in_substep` does.
fn enter(emitter: u32, substep: u32) {
    kernel = emitters[emitter];
    kernel.step_table += substep * kernel.instances;
    kernel.list_copy = (kernel.list_copy + substep) % 2u;
    kernel.is_first = u32(substep == 0u);
    kernel.is_last = u32(substep + 1u == island.substeps);
}

// The group does the work of all groups in turn, so the sum of those before each is a running total.
fn store_prefix(first: u32, group: u32, thread: u32, before: vec4u) {
    if thread == 0u {
        control[prefix_at(first, group)] = before;
    }
}

fn count_all_flags(thread: u32, entries: u32) {
    var before = vec4u();
    for (var group = 0u; group <= count_group(entries); group++) {
        store_prefix(kernel.own.group_sums, group, thread, before);
        before += count_flags(group, thread, entries);
    }
    storageBarrier();
}

fn run_substep(thread: u32) {
    if thread == 0u {
        begin_substep();
    }
    storageBarrier();
    let slots = taken().before;
    for (var slot = thread; slot < slots; slot += GROUP) {
        update(slot);
    }
    storageBarrier();
    count_all_flags(thread, totals().old);

    if MAY_HAVE_PARENTS && kernel.spawn_source == FROM_PARENTS {
        let last = count_group(source_entries());
        var before = vec4u();
        for (var group = 0u; group <= last; group++) {
            store_prefix(group_tallies(), group, thread, before);
            before += tally_parents(group, thread);
        }
        storageBarrier();
    }
    var admitted = vec4u();
    for (var group = 0u; group < groups_for(kernel.instances); group++) {
        store_prefix(kernel.own.birth_sums, group, thread, admitted);
        admitted += admit_births(group, thread);
    }
    storageBarrier();
    if thread == 0u {
        limit_births(admitted.x);
    }
    storageBarrier();
    let counts = totals();
    for (var nth = thread; nth < counts.newborn; nth += GROUP) {
        birth(nth);
    }
    storageBarrier();
    count_all_flags(thread, counts.old + counts.newborn);

    for (var instance = thread; instance < kernel.instances; instance += GROUP) {
        plan_moves(instance);
    }
    storageBarrier();
    let entries = taken().after;
    for (var first = thread * RUN; first < entries; first += GROUP * RUN) {
        compact(first);
    }
    storageBarrier();
}

@compute @workgroup_size(GROUP)
fn island_kernel(@builtin(local_invocation_index) thread: u32) {
    // Each turn is one emitter in one substep. The loop tests at its end, because lavapipe 22 would
    // otherwise go through the whole body once more, with every thread masked off.
    let members = island.end_emitter - island.first_emitter;
    var turn = island.first_substep * members;
    loop {
        enter(island.first_emitter + turn % members, turn / members);
        run_substep(thread);
        let groups = select(0u, count_group(totals().living) + 1u, kernel.is_last != 0u);
        for (var group = 0u; group < groups; group++) {
            measure(group, thread);
        }
        // The next turn may be the same emitter's, and overwrite its totals.
        storageBarrier();
        continuing {
            turn++;
            break if turn == island.end_substep * members;
        }
    }
}
