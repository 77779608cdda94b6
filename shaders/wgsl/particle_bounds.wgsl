// Measures each instance's bounds, after a frame's last substep. It goes after emitter.wgsl.
//
// A thread takes a block of the list, in which each instance's particles are consecutive. The thread
// that has an instance's first particle in a work group is its *leader* there. The others hand their
// maxima to the leader through the group's memory, so each group raises an instance's report once.

// Indices into a report's `maxima`.
const MAX_SIZE = 0u;
const MAX_POSITION = 1u;
const MAX_NEGATED_POSITION = 4u;
const MAX_SPEED_SQUARED = 7u;

// For each thread, the maxima that later threads have found for the last instance that it leads.
var<workgroup> handed_over: array<atomic<u32>, MAXIMA * GROUP>;

// The first four and the last four of a report's maxima.
struct Maxima { low: vec4u, high: vec4u }

fn nth_maximum(it: Maxima, which: u32) -> u32 { return select(it.low, it.high, which >= 4u)[which % 4u]; }

// Codes the bits of floats so that they compare as the floats do.
fn coded(floats: vec4u) -> vec4u {
    return floats ^ select(vec4u(0x80000000u), vec4u(0xffffffffu), floats >= vec4u(0x80000000u));
}

fn maxima_between(first: u32, end: u32) -> Maxima {
    const SIGN = 0x80000000u;
    var low = vec4u();
    var high = vec4u();
    for (var index = first; index < end; index++) {
        let slot = state[next_list_of(kernel.own) + index];
        let it = recorded_position_size(slot);
        let velocity = stretching_velocity(slot);
        low = max(low, coded(vec4u(scaled_size(slot, it.w) & ~SIGN, it.xyz)));
        high = max(high, coded(vec4u(it.xyz ^ vec3u(SIGN), bits(dot(velocity, velocity)))));
    }
    return Maxima(low, high);
}

fn instance_at(index: u32) -> u32 {
    return state[kernel.own.tags + state[next_list_of(kernel.own) + index]] & TAG_INSTANCE_MASK;
}

fn measure(group: u32, thread: u32) {
    let start = group * GROUP * BLOCK;
    let end = min(start + (thread + 1u) * BLOCK, totals().living);
    var next = start + thread * BLOCK;
    for (var which = 0u; which < maxima_count(); which++) {
        atomicStore(&handed_over[which * GROUP + thread], 0u);
    }
    workgroupBarrier();
    if next < end {
        let population = population_of(kernel.own.control, instance_at(next));
        let leader = (max(population.first, start) - start) / BLOCK;
        if leader < thread {
            let until = min(population.first + population.count, end);
            let maxima = maxima_between(next, until);
            for (var which = 0u; which < maxima_count(); which++) {
                atomicMax(&handed_over[which * GROUP + leader], nth_maximum(maxima, which));
            }
            next = until;
        }
    }
    workgroupBarrier();
    while next < end {
        let instance = instance_at(next);
        let population = population_of(kernel.own.control, instance);
        let until = min(population.first + population.count, end);
        let maxima = maxima_between(next, until);
        for (var which = 0u; which < maxima_count(); which++) {
            let others = select(0u, atomicLoad(&handed_over[which * GROUP + thread]), until == end);
            atomicMax(&reports[kernel.first_report + instance].maxima[which], max(nth_maximum(maxima, which), others));
        }
        next = until;
    }
}
