// One fountain, by hand. It sees who will die from the ages alone, and so can update, compact in
// order, write records and measure bounds in a single pass over the particles.

struct Step {
    // Which half of each buffer is read. The other is written.
    side: u32,
    births: u32,
    first_id: u32,
    // How long before the end of the step the last birth is, and the time between births.
    youngest: f32,
    spacing: f32,
    drag: f32,
}

struct Motion {
    position: vec3f,
    id: u32,
    velocity: vec3f,
}

var<immediate> step: Step;
@group(0) @binding(0) var<storage, read_write> motions: array<Motion>;
// Age and lifetime.
@group(0) @binding(1) var<storage, read_write> lives: array<vec2f>;
// For each 32 particles: who lives on, and how many do before them in their group.
@group(0) @binding(2) var<storage, read_write> blocks: array<vec2u>;
// The count on each side, the survivors, and then the survivors of each group of blocks.
@group(0) @binding(3) var<storage, read_write> sums: array<u32>;
@group(0) @binding(4) var<storage, read_write> records: array<vec4u>;
@group(0) @binding(5) var<storage, read_write> bounds: array<atomic<u32>, 7>;

var<workgroup> shares: array<u32, 128>;

fn before_and_total(lane: u32, share: u32) -> vec2u {
    shares[lane] = share;
    workgroupBarrier();
    var sum = vec2u();
    for (var n = 0u; n < 128u; n++) {
        sum += vec2u(select(0u, shares[n], n < lane), shares[n]);
    }
    return sum;
}

@compute @workgroup_size(128)
fn count(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    var alive = 0u;
    for (var index = id.x * 32u; index < min(id.x * 32u + 32u, sums[step.side]); index++) {
        let life = lives[step.side * CAPACITY + index];
        alive |= u32(life.x + DT < life.y) << (index % 32u);
    }
    let sum = before_and_total(lane, countOneBits(alive));
    blocks[id.x] = vec2u(alive, sum.x);
    if lane == 0u {
        sums[3u + id.x / 128u] = sum.y;
    }
}

@compute @workgroup_size(128)
fn total(@builtin(local_invocation_index) lane: u32) {
    let each = (CAPACITY / 4096u + 127u) / 128u;
    let end = min((lane + 1u) * each, CAPACITY / 4096u);
    var share = 0u;
    for (var n = lane * each; n < end; n++) {
        share += sums[3u + n];
    }
    var sum = before_and_total(lane, share);
    for (var n = lane * each; n < end; n++) {
        let own = sums[3u + n];
        sums[3u + n] = sum.x;
        sum.x += own;
    }
    if lane == 0u {
        sums[2] = sum.y;
        sums[1u - step.side] = min(sum.y + step.births, CAPACITY);
    }
    if lane < 7u {
        atomicStore(&bounds[lane], 0u);
    }
}

fn raise(which: u32, value: f32) {
    let bits = bitcast<u32>(value);
    let ordered = select(bits | 0x80000000u, ~bits, value < 0.0);
    if ordered > atomicLoad(&bounds[which]) {
        atomicMax(&bounds[which], ordered);
    }
}

fn advance(to: u32, old: Motion, life: vec2f, seconds: f32, drag: f32) {
    let velocity = (old.velocity + vec3f(0.0, GRAVITY * seconds, 0.0)) * drag;
    let position = old.position + (old.velocity + velocity) * (0.5 * seconds);
    motions[(1u - step.side) * CAPACITY + to] = Motion(position, old.id, velocity);
    lives[(1u - step.side) * CAPACITY + to] = vec2f(life.x + seconds, life.y);

    let share = (life.x + seconds) / life.y;
    let color = vec4f(0.8, 0.9, 1.0, 0.9)
        + vec4f(-0.5, -0.4, -0.05, -0.3) * saturate(share / 0.7)
        + vec4f(-0.1, -0.1, -0.05, -0.6) * saturate((share - 0.7) / 0.3);
    let size = mix(0.05, 0.12, share);
    records[2u * to] = bitcast<vec4u>(vec4f(position, size));
    records[2u * to + 1u] = vec4u(pack2x16float(color.xy), pack2x16float(color.zw), 0u, old.id);
    raise(0u, size);
    raise(1u, position.x);
    raise(2u, position.y);
    raise(3u, position.z);
    raise(4u, -position.x);
    raise(5u, -position.y);
    raise(6u, -position.z);
}

@compute @workgroup_size(128)
fn update(@builtin(global_invocation_id) id: vec3u) {
    let block = blocks[id.x / 32u];
    let bit = 1u << (id.x % 32u);
    if (block.x & bit) != 0u {
        let to = sums[3u + id.x / 4096u] + block.y + countOneBits(block.x & (bit - 1u));
        let at = step.side * CAPACITY + id.x;
        advance(to, motions[at], lives[at], DT, step.drag);
    }
}

@compute @workgroup_size(128)
fn spawn(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= step.births || sums[2] + id.x >= CAPACITY {
        return;
    }
    var seeds = (3u * (step.first_id + id.x) + vec3u(0u, 1u, 2u)) * 747796405u + 2891336453u;
    seeds = ((seeds >> ((seeds >> vec3u(28u)) + 4u)) ^ seeds) * 277803737u;
    let random = vec3f(((seeds >> vec3u(22u)) ^ seeds) >> vec3u(8u)) / 16777216.0;
    let up = mix(cos(radians(9.0)), 1.0, random.x);
    let out = sqrt(1.0 - up * up) * vec2f(cos(random.y * 6.2831855), sin(random.y * 6.2831855));
    let newborn = Motion(vec3f(), step.first_id + id.x, 8.0 * vec3f(out.x, up, out.y));
    let age = step.youngest + f32(step.births - 1u - id.x) * step.spacing;
    advance(sums[2] + id.x, newborn, vec2f(0.0, mix(SHORTEST, LONGEST, random.z)), age, exp(-DRAG * age));
}
