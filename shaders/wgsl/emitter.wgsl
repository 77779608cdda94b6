// The steps of a round that depend on the emitter. What it computes is appended to this text:
// `find_birth`, `size_factor`, `run_update` and `run_birth`.

@group(0) @binding(4) var<storage, read_write> records: array<vec4u>;
// Each seat's image of its large arrays. In `ticks`, where they start follows the seats' scales.
@group(0) @binding(6) var<storage, read> images: array<u32>;

const IN_IMAGE = 0x80000000u;

struct Birth {
    id: u32,
    moment: u32,
    ordinal: u32,
    // A table's row. For an event on the GPU, the slot of its particle.
    element: u32,
}

// What a program returns: the flags of the tag, and what goes into the record.
struct Outcome {
    flags: u32,
    x: u32,
    y: u32,
    z: u32,
    size: u32,
    red: u32,
    green: u32,
    blue: u32,
    alpha: u32,
    rotation: u32,
    frame: u32,
    id: u32,
}

// A word of a section of a tick, or zero past its end.
fn table_word(tick: u32, entry: u32, column: u32, row: u32) -> u32 {
    let rows = ticks[tick + entry + 1u];
    if row >= rows {
        return 0u;
    }
    return ticks[tick + ticks[tick + entry] + column * rows + row];
}

// The same for an array, which may lie in the seat's image instead.
fn array_word(tick: u32, seat: u32, entry: u32, column: u32, row: u32) -> u32 {
    let first = ticks[tick + entry];
    let rows = ticks[tick + entry + 1u];
    let home = ticks[job.scales + job.seats + seat];
    if first < IN_IMAGE || row >= rows {
        return table_word(tick, entry, column, row);
    }
    return images[home + (first - IN_IMAGE) + column * rows + row];
}

fn cargo(tick: u32, word: u32) -> u32 {
    return table_word(tick, job.entry + 2u, 0u, word);
}

// The first particle and the count of another emitter, which has finished this round.
fn particles_of(emitter: u32, seat: u32) -> vec2u {
    return control[ticks[4u * emitter + 2u] + FIRST_SEAT + seat * SEAT_VECTORS + LASTING].xy;
}

fn particle_word(emitter: u32, seat: u32, column: u32, row: u32) -> u32 {
    let particles = particles_of(emitter, seat);
    if row >= particles.y {
        return 0u;
    }
    let room = ticks[4u * emitter + 3u];
    let slot = state[ticks[4u * emitter + 1u] + (1u - job.side) * room + particles.x + row];
    return state[ticks[4u * emitter] + column * room + slot];
}

// The flags of a tag. What has no place causes no event.
fn fate(alive: u32, collided: u32, position: vec3u) -> u32 {
    let has_place = is_finite(position.x) & is_finite(position.y) & is_finite(position.z);
    return (alive & ALIVE) | (mask(has_place) & (BORN | (collided & COLLIDED) | (~alive & DIED)));
}

// Finds the spawn that the `nth` of a tick's births belongs to.
fn listed_birth(tick: u32, seat: u32, nth: u32) -> Birth {
    let first = tick + ticks[tick + job.entry];
    var low = 0u;
    var high = ticks[tick + job.entry + 1u] - 1u;
    var before = 0u;
    while low < high {
        let middle = (low + high) / 2u;
        let end = ticks[first + middle * SPAWN_WORDS];
        if end <= nth {
            low = middle + 1u;
            before = end;
        } else {
            high = middle;
        }
    }
    let spawn = first + low * SPAWN_WORDS;
    let own = nth - before;
    let ordinal = own / ticks[spawn + 5u];
    let moment = saturate(real(ticks[spawn + 2u]) + f32(ordinal) * real(ticks[spawn + 3u]));
    let element = ticks[spawn + 4u] + own % ticks[spawn + 5u];
    return Birth(ticks[spawn + 1u] + own, bits(moment), ordinal, element);
}

// The tick lists the births of one particle of the source, and each of them has as many.
fn following_birth(tick: u32, seat: u32, nth: u32) -> Birth {
    let births = control[seat_at(job.own, seat) + BIRTHS];
    let listed = listed_birth(tick, seat, nth / births.w);
    return Birth(births.z + nth, listed.moment, listed.ordinal, nth % births.w);
}

// Finds the particle whose event causes a birth. Events count from the oldest particle on.
fn event_birth(tick: u32, seat: u32, nth: u32) -> Birth {
    let each = ticks[tick + ticks[tick + job.entry]];
    let ranges = control[seat_at(job.source, seat) + RANGES];
    let of_old = marks_between(job.source, ranges.xy)[job.feed];
    let is_old = nth / each < of_old;
    var range = select(ranges.zw, ranges.xy, is_old);
    let wanted = marks_before(job.source, range.x)[job.feed] + nth / each - select(of_old, 0u, is_old);
    while range.x + 1u < range.y {
        let middle = (range.x + range.y) / 2u;
        let is_later = marks_before(job.source, middle)[job.feed] <= wanted;
        range = select(vec2u(range.x, middle), vec2u(middle, range.y), is_later);
    }
    let id = control[seat_at(job.own, seat) + BIRTHS].z + nth;
    return Birth(id, bits(1.0), nth % each, state[list_of(job.source) + range.x]);
}

// Rounds to half precision as the CPU does: nothing is negative, and nothing overflows.
fn halves(floats: vec4u) -> vec2u {
    const BIAS = 112i << 23u;
    let clamped = clamp(bitcast<vec4i>(floats), vec4i(BIAS), vec4i(0x477fe000));
    let rounded = vec4u(clamped + ((1i << 12u) - BIAS)) >> vec4u(13u);
    return rounded.xz | (rounded.yw << vec2u(16u));
}

// Raises a word of the report to a float, coded so that integers compare as the floats do. Few
// particles set a record, so most only read.
fn raise(at: u32, value: u32) {
    let coded = value ^ select(0x80000000u, 0xffffffffu, value >= 0x80000000u);
    if coded > atomicLoad(&report[at]) {
        atomicMax(&report[at], coded);
    }
}

// Makes a seat's bounds hold the first half of a record.
fn enclose(seat: u32, place: vec4u) {
    let first = job.report + seat * REPORT_WORDS;
    raise(first + 2u, place.w & 0x7fffffffu);
    raise(first + 3u, place.x);
    raise(first + 4u, place.y);
    raise(first + 5u, place.z);
    raise(first + 6u, place.x ^ 0x80000000u);
    raise(first + 7u, place.y ^ 0x80000000u);
    raise(first + 8u, place.z ^ 0x80000000u);
}

// It returns the first half.
fn write_record(slot: u32, seat: u32, it: Outcome) -> vec4u {
    let size = real(it.size) * size_factor(real(ticks[job.scales + seat]));
    let rotation = u32(fract(real(it.rotation) * 0.15915494) * 65536.0) & 0xffffu;
    let frame = u32(clamp(real(it.frame) * 64.0, 0.0, 65535.0));
    let color = halves(vec4u(it.red, it.green, it.blue, it.alpha));
    let place = vec4u(it.x, it.y, it.z, bits(size));
    records[2u * slot] = place;
    records[2u * slot + 1u] = vec4u(color, rotation | (frame << 16u), it.id);
    return place;
}

// It goes by slots and not by the list, so that neighbouring threads touch neighbouring memory.
@compute @workgroup_size(GROUP)
fn update(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let slot = group_of(id) * GROUP + lane;
    if slot >= control[job.own.control + TAKEN].x {
        return;
    }
    let tag = state[job.own.tags + slot];
    if ((tag >> FLAGS_SHIFT) & ALIVE) == 0u {
        return;
    }
    let seat = tag & SEAT_MASK;
    let tick = ticks[job.round + seat];
    var place = records[2u * slot];
    var flags = select(0u, ALIVE, tick == IDLE);
    if tick < IDLE {
        let outcome = run_update(tick, seat, slot, vec4u(place.xyz, records[2u * slot + 1u].w));
        place = write_record(slot, seat, outcome);
        flags = outcome.flags & ~BORN;
    }
    if flags != tag >> FLAGS_SHIFT {
        state[job.own.tags + slot] = (flags << FLAGS_SHIFT) | seat;
    }
    if job.is_last != 0u && (flags & ALIVE) != 0u {
        enclose(seat, place);
    }
}

@compute @workgroup_size(GROUP)
fn birth(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let nth = group_of(id) * GROUP + lane;
    if nth >= totals(job.own).w {
        return;
    }
    var seats = vec2u(0u, job.seats);
    while seats.x + 1u < seats.y {
        let middle = (seats.x + seats.y) / 2u;
        seats = select(vec2u(seats.x, middle), vec2u(middle, seats.y), births_before(middle) <= nth);
    }
    let seat = seats.x;
    let index = totals(job.own).z + nth;
    let entry = list_of(job.own) + index;
    let slot = select(index, state[entry], index < control[job.own.control + TAKEN].x);
    state[entry] = slot;

    let tick = ticks[job.round + seat];
    let outcome = run_birth(tick, seat, slot, find_birth(tick, seat, nth - births_before(seat)));
    state[job.own.tags + slot] = (outcome.flags << FLAGS_SHIFT) | seat;
    let place = write_record(slot, seat, outcome);
    if job.is_last != 0u && (outcome.flags & ALIVE) != 0u {
        enclose(seat, place);
    }
}

fn instance_word(step: u32, column: u32) -> u32 { return ticks[step + 4u + column]; }
fn origin_shift(step: u32, axis: u32) -> f32 { return real(ticks[step + 1u + axis]); }
fn own_word(column: u32, slot: u32) -> u32 { return state[cell(job.own, column, slot)]; }
fn set_own_word(column: u32, slot: u32, word: u32) { state[cell(job.own, column, slot)] = word; }
fn source_word(column: u32, slot: u32) -> u32 { return state[cell(job.source, column, slot)]; }
fn payload_word(step: u32, word: u32) -> u32 { return cargo(step, word); }
fn table_rows(step: u32, entry: u32) -> u32 { return ticks[step + entry + 1u]; }
fn particle_count(emitter: u32, instance: u32) -> u32 { return particles_of(emitter, instance).y; }
fn tag_flags(alive: u32, collided: u32, position: vec3u) -> u32 { return fate(alive, collided, position); }
