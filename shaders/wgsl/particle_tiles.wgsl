// Keeps a tiled ribbon's texture where it was laid. It goes after particle_order.wgsl.
//
// The texture runs by the length along a strip, whose start moves whenever its oldest particle dies.
// So each frame stores the length at every particle, and the next starts a strip from the length that
// its oldest particle had. `LaidLink` in `records/particles.rs` explains the table.

struct LaidLink {
    head: u32, next: u32, instance: u32, id: u32, before_id: u32, strip: u32, length: f32, slack: f32,
}

struct NewLaidLink {
    head: atomic<u32>, next: u32, instance: u32, id: u32, before_id: u32, strip: u32, length: f32, slack: f32,
}

@group(3) @binding(0) var<storage> laid_before: array<LaidLink>;
@group(3) @binding(1) var<storage, read_write> laid_now: array<NewLaidLink>;

// Ids count up, so the particles of one instance get neighbouring chains.
fn key_hash(record: u32) -> u32 { return records[record].id + instance_of(record).tie_break * 0x9e3779b9u; }

// One more than the index of a particle's entry in the last table, or zero. Each view that saw the
// particle has left an entry. The last is taken, so that the order of a chain does not matter.
fn find_laid(record: u32) -> u32 {
    var found = 0u;
    var at = laid_before[key_hash(record) % arrayLength(&laid_before)].head;
    while at != 0u {
        let entry = laid_before[at - 1u];
        if entry.id == records[record].id && entry.instance == instance_of(record).tie_break {
            found = max(found, at);
        }
        at = entry.next;
    }
    return found;
}

fn record_before(link: u32) -> u32 { return link_at(max(link, link_at(link).first + 1u) - 1u).record; }

// How much more texture than distance lies between two neighbours. If the particles between them
// have just died, the two keep the texture that they had, though the strip now cuts the bend.
fn slack_between(before: u32, record: u32) -> f32 {
    let found = find_laid(record);
    if found == 0u || before == record {
        return 0.0;
    }
    let own = laid_before[found - 1u];
    if own.before_id == records[before].id {
        return own.slack;
    }
    let other = find_laid(before);
    if other == 0u || other >= found || laid_before[other - 1u].strip != own.strip {
        return 0.0;
    }
    return own.length - laid_before[other - 1u].length - distance_between(before, record);
}

// Runs before the lengths are summed, and so sets what each link adds to the one before.
@compute @workgroup_size(THREADS)
fn recall_tiles(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    for (var link = id.x; link < listed(); link += groups.x * THREADS) {
        let it = link_at(link);
        var length = max(it.length + slack_between(record_before(link), it.record), 0.0);
        if link == it.first {
            let found = find_laid(it.record);
            length = select(laid_before[max(found, 1u) - 1u].length, 0.0, found == 0u);
            // Whole periods are taken off to keep precision. A mirrored texture's is two tiles, and
            // one period stays, so that a clamped texture does not come back.
            let period = 2.0 * settings.extent;
            length -= period * max(floor(length / period) - 1.0, 0.0);
        }
        lists[links() + link].w = bitcast<u32>(length);
    }
}

// Runs after the lengths are summed. The pass's list is where this view's entries begin.
@compute @workgroup_size(THREADS)
fn remember_tiles(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    for (var link = id.x; link < listed(); link += groups.x * THREADS) {
        let it = link_at(link);
        let before = record_before(link);
        let at = settings.sort.list + link;
        laid_now[at].next = atomicExchange(&laid_now[key_hash(it.record) % arrayLength(&laid_now)].head, at + 1u);
        laid_now[at].instance = instance_of(it.record).tie_break;
        laid_now[at].id = records[it.record].id;
        laid_now[at].before_id = records[before].id;
        laid_now[at].strip = settings.sort.list + it.first;
        laid_now[at].length = it.length;
        laid_now[at].slack = slack_between(before, it.record);
    }
}
