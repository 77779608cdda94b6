// A kernel for each phase that depends on the emitter, for one that needs many work groups. It goes
// after emitter.wgsl and particle_bounds.wgsl.

@compute @workgroup_size(GROUP)
fn update_kernel(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
    kernel = pushed;
    let slot = group_of(id) * GROUP + thread;
    if slot < taken().before {
        update(slot);
    }
}

@compute @workgroup_size(GROUP)
fn birth_kernel(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
    kernel = pushed;
    let nth = group_of(id) * GROUP + thread;
    if nth < totals().newborn {
        birth(nth);
    }
}

@compute @workgroup_size(GROUP)
fn measure_kernel(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
    kernel = pushed;
    measure(group_of(id), thread);
}
