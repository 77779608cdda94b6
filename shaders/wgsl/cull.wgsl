// Finds what one view sees. It goes after cull_layout.wgsl and pyramid.wgsl.
//
// What lies in the frustum is appended to the candidates, in any order. What is to be drawn also
// sets its own visibility bit, and the order of those bits is the order of drawing.

// The size of a dispatch whose last work group has the thread for item `n`.
fn dispatch_for(n: u32) -> vec2u {
    let last = n / THREADS;
    return vec2u(min(last + 1u, ROW), last / ROW + 1u);
}

fn is_shown(id: u32) -> bool {
    let batch = fw_state_records[id].batch;
    return fw_is_visible(id) && (fw_layers(id) & fw_view_record.layers) != 0u && batch != NONE && batches[batch].lods != 0u;
}

fn distance_to(bounds: FwBounds, point: vec3f) -> f32 {
    return length(max(abs(bounds.center - point) - bounds.half_extent, vec3f()));
}

fn is_in_view(id: u32, bounds: FwBounds) -> bool {
    let is_near = distance_to(bounds, vec3f()) <= fw_view_record.draw_distance;
    return is_near && distance_to(bounds, cull.lod_origin) <= fw_state_records[id].draw_distance && fw_in_frustum(bounds);
}

// It agrees with `LodView::level`.
fn lod_of(id: u32, batch: u32, basis: mat3x3f, center: vec3f) -> u32 {
    let scale = vec3f(length(basis[0]), length(basis[1]), length(basis[2]));
    let size = length(fw_state_records[id].half_extent * scale) * cull.lod_scale;
    let away = select(1.0, distance(center, cull.lod_origin), (cull.flags & PERSPECTIVE) != 0u);
    var lod = 0u;
    while lod + 1u < batches[batch].lods && size < batches[batch].lod_sizes[lod] * away {
        lod++;
    }
    return lod;
}

fn history_bit(id: u32, instance: u32) -> u32 { return select(2u * instance + 1u, 2u * id, instance == NONE); }

fn was_occluded(bit: u32) -> bool { return (atomicLoad(&history[bit / 32u]) & mask_of(bit)) != 0u; }

fn add_candidate(id: u32, instance: u32, rank: u32, transform: FwTransform, bounds: FwBounds) {
    let batch = fw_state_records[id].batch;
    // Rounding can give a flattened primitive either sign, so it counts as mirrored only if its
    // batch has bins for that.
    let mirrored = batches[batch].may_mirror & u32(fw_is_mirrored(transform));
    let bin = mirrored * batches[batch].lods + lod_of(id, batch, transform.basis, bounds.center);
    let bit = cull.blended_bits + batches[batch].first_bit + bin * batches[batch].ranks + rank;

    // All threads add to one address, which drivers turn into one atomic for each subgroup.
    let n = atomicAdd(&candidates.header.count, 1u);
    candidates.all[n] = Candidate(id, instance, bit);
    if n % THREADS == 0u {
        atomicMax(&candidates.header.dispatch.x, dispatch_for(n).x);
        atomicMax(&candidates.header.dispatch.y, dispatch_for(n).y);
    }
    if cull.phases == 1u || !was_occluded(history_bit(id, instance)) {
        atomicOr(&atomic_bits[bit / 32u], mask_of(bit));
    }
}

@compute @workgroup_size(THREADS)
fn cull_primitives(@builtin(global_invocation_id) thread: vec3u, @builtin(num_workgroups) work_groups: vec3u) {
    let n = item_of(thread, work_groups);
    if n >= cull.items {
        return;
    }
    let id = members[n];
    let is_own = id < fw_view_record.persistent_count || id - fw_view_record.first_dynamic < fw_view_record.dynamic_count;
    if !is_own || !is_shown(id) {
        return;
    }
    let transform = fw_unpack(fw_transform_records[id]);
    let bounds = fw_bounds(id, transform);
    if is_in_view(id, bounds) {
        add_candidate(id, NONE, ranks[id], transform, bounds);
    }
}

@compute @workgroup_size(THREADS)
fn cull_groups(@builtin(global_invocation_id) thread: vec3u, @builtin(num_workgroups) work_groups: vec3u) {
    let n = item_of(thread, work_groups);
    if n >= cull.items || !is_shown(groups[n].primitive) {
        return;
    }
    let group = groups[n];
    let id = group.primitive;
    let transform = fw_unpack(fw_transform_records[id]);
    let m = transform.basis;
    // However an instance is turned, its bounds lie within this distance of its position.
    let radius = group.max_scale * length(abs(fw_state_records[id].center) + fw_state_records[id].half_extent);
    let half_extent = mat3x3f(abs(m[0]), abs(m[1]), abs(m[2])) * (1.0001 * (group.half_extent + radius));
    if is_in_view(id, FwBounds(fw_position(transform, group.center), half_extent)) {
        let at = atomicAdd(&visible_groups.header.count, 1u);
        visible_groups.all[at] = VisibleGroup(id, group.first, group.count, ranks[id] + group.before);
        atomicMax(&visible_groups.header.dispatch.x, dispatch_for(at * GROUP_SIZE).x);
        atomicMax(&visible_groups.header.dispatch.y, dispatch_for(at * GROUP_SIZE).y);
    }
}

@compute @workgroup_size(THREADS)
fn cull_instances(@builtin(global_invocation_id) thread: vec3u, @builtin(num_workgroups) work_groups: vec3u) {
    let n = item_of(thread, work_groups);
    if n / GROUP_SIZE >= atomicLoad(&visible_groups.header.count) {
        return;
    }
    let group = visible_groups.all[n / GROUP_SIZE];
    let nth = n % GROUP_SIZE;
    if nth >= group.count {
        return;
    }
    framewright_select(group.primitive, group.first + nth);
    let transform = fw_transform(group.primitive);
    let bounds = fw_bounds(group.primitive, transform);
    let local = fw_selected_basis;
    let has_size = any(abs(local[0]) + abs(local[1]) + abs(local[2]) != vec3f());
    if has_size && is_in_view(group.primitive, bounds) {
        add_candidate(group.primitive, group.first + nth, group.rank + nth, transform, bounds);
    }
}

// Tests every candidate against the depth that the early phase has left. One that is not occluded
// is drawn in the late phase, unless it has been drawn already.
@compute @workgroup_size(THREADS)
fn cull_occluded(@builtin(global_invocation_id) thread: vec3u, @builtin(num_workgroups) work_groups: vec3u) {
    let n = item_of(thread, work_groups);
    if n >= atomicLoad(&candidates.header.count) || candidates.all[n].bit == NONE {
        return;
    }
    let candidate = candidates.all[n];
    let id = candidate.primitive;
    framewright_select(id, candidate.instance);
    let transform = fw_transform(id);
    let half = fw_state_records[id].half_extent;
    let axes = mat3x3f(transform.basis[0] * half.x, transform.basis[1] * half.y, transform.basis[2] * half.z);
    let occluded = is_occluded(fw_position(transform, fw_state_records[id].center), axes);

    let own = history_bit(id, candidate.instance);
    if occluded != was_occluded(own) {
        atomicXor(&history[own / 32u], mask_of(own));
    }
    let bit = candidate.bit;
    if !occluded && (atomicLoad(&atomic_bits[bit / 32u]) & mask_of(bit)) == 0u {
        atomicOr(&atomic_bits[cull.phase_words + bit / 32u], mask_of(bit));
    }
}
