// A kernel for each phase of `particle_scans.wgsl`, for emitters that need many work groups, and those
// that sum the groups' totals. Two of them also write the sizes of the later ones.

struct DispatchCommand { x: u32, y: u32, z: u32 }

@group(0) @binding(5) var<storage, read_write> dispatches: array<DispatchCommand>;

const MAY_HAVE_SOURCE = true;
const MAY_HAVE_PARENTS = true;

// The emitter's indirect dispatches, as in `IndirectKernel`.
const UPDATE = 0u;
const COUNT_OLD = 1u;
const TALLY_PARENTS = 2u;
const BIRTH = 3u;
const COUNT_NEWBORN = 4u;
const COMPACT = 5u;
const MEASURE = 6u;

fn set_dispatch(which: u32, groups: u32) {
    let rows = (groups + GROUPS_IN_A_ROW - 1u) / GROUPS_IN_A_ROW;
    dispatches[kernel.first_dispatch + which] = DispatchCommand(min(groups, GROUPS_IN_A_ROW), rows, 1u);
}

// Leaves a work group's total for `sum_groups`.
fn store_total(first: u32, group: u32, thread: u32, total: vec4u) {
    if thread == 0u {
        control[value_at(first, group)] = total;
    }
}

// Writes the sum of the groups before each of `count` groups, and returns the sum of all.
fn sum_groups(thread: u32, first: u32, count: u32) -> vec4u {
    let each = (count + GROUP - 1u) / GROUP;
    let end = min((thread + 1u) * each, count);
    var share = vec4u();
    for (var n = thread * each; n < end; n++) {
        share += control[value_at(first, n)];
    }
    var sum = sum_group(thread, share, min(count, GROUP));
    for (var n = thread * each; n < end; n++) {
        control[prefix_at(first, n)] = sum.before;
        sum.before += control[value_at(first, n)];
    }
    return sum.total;
}

fn list_entries() -> u32 { return totals().old + totals().newborn; }

@compute @workgroup_size(1)
fn begin_substep_kernel() {
    kernel = pushed;
    begin_substep();
    set_dispatch(UPDATE, groups_for(taken().before));
    set_dispatch(COUNT_OLD, count_group(totals().old) + 1u);
    if kernel.spawn_source == FROM_PARENTS {
        set_dispatch(TALLY_PARENTS, count_group(source_entries()) + 1u);
    }
}

@compute @workgroup_size(GROUP)
fn count_old_kernel(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
    kernel = pushed;
    store_total(kernel.own.group_sums, group_of(id), thread, count_flags(group_of(id), thread, list_entries()));
}

@compute @workgroup_size(GROUP)
fn sum_flags_kernel(@builtin(local_invocation_index) thread: u32) {
    kernel = pushed;
    sum_groups(thread, kernel.own.group_sums, count_group(list_entries()) + 1u);
}

@compute @workgroup_size(GROUP)
fn tally_parents_kernel(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
    kernel = pushed;
    store_total(group_tallies(), group_of(id), thread, tally_parents(group_of(id), thread));
}

@compute @workgroup_size(GROUP)
fn sum_tallies_kernel(@builtin(local_invocation_index) thread: u32) {
    kernel = pushed;
    sum_groups(thread, group_tallies(), count_group(source_entries()) + 1u);
}

@compute @workgroup_size(GROUP)
fn admit_births_kernel(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
    kernel = pushed;
    store_total(kernel.own.birth_sums, group_of(id), thread, admit_births(group_of(id), thread));
}

@compute @workgroup_size(GROUP)
fn limit_births_kernel(@builtin(local_invocation_index) thread: u32) {
    kernel = pushed;
    let admitted = sum_groups(thread, kernel.own.birth_sums, groups_for(kernel.instances)).x;
    if thread == 0u {
        limit_births(admitted);
        let counts = totals();
        let last_group = count_group(counts.old + counts.newborn);
        set_dispatch(BIRTH, groups_for(counts.newborn));
        set_dispatch(COUNT_NEWBORN, last_group - count_group(counts.old) + 1u);
        set_dispatch(COMPACT, groups_for((taken().after + RUN - 1u) / RUN));
        set_dispatch(MEASURE, last_group + 1u);
    }
}

@compute @workgroup_size(GROUP)
fn count_newborn_kernel(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
    kernel = pushed;
    let group = count_group(totals().old) + group_of(id);
    store_total(kernel.own.group_sums, group, thread, count_flags(group, thread, list_entries()));
}

@compute @workgroup_size(GROUP)
fn plan_moves_kernel(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
    kernel = pushed;
    let instance = group_of(id) * GROUP + thread;
    if instance < kernel.instances {
        plan_moves(instance);
    }
}

@compute @workgroup_size(GROUP)
fn compact_kernel(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
    kernel = pushed;
    compact((group_of(id) * GROUP + thread) * RUN);
}
