// The two phases of a substep that depend on the emitter: `update` and `birth`. The runtime appends
// `find_birth`, `size_factor`, `stretching_velocity`, `scaled_size`, `blends`, `column_position`, `blended`,
// `shows_short_bursts`, the columns `TIME_LEFT` and `BEGINS_FRAME`, `run_update` and `run_birth` to
// this text. In a shader for several emitters, each of those functions goes by `kernel.emitter`.

// Two vectors for each slot, which together are a `GpuParticle`. The first has the position and the
// size. The second has the colour, the rotation with the frame, and the id.
@group(0) @binding(4) var<storage, read_write> records: array<vec4u>;
// Each instance's mirror of its large arrays.
@group(0) @binding(6) var<storage, read> mirrors: array<u32>;

// A mark in a tag: the particle's position is in its columns, and its record is blended from those.
// Particles that a reload has brought from an emitter that does not blend lack it until their next step.
const IN_COLUMNS = 1u << 25u;
// The marks of a *short burst*, whose particles are born and die within one frame and are drawn in that
// frame. One that is to die is `SHORT_LIVED`. Once it has, it is `ONLY_DRAWN`, and keeps the flag
// `ALIVE` and its record until the next frame begins. `emitter/short_bursts.rs` does the same.
const SHORT_LIVED = 1u << 26u;
const ONLY_DRAWN = 1u << 27u;
const SHORT_BURST_MARKS = SHORT_LIVED | ONLY_DRAWN;

// What the birth program is told of a new particle.
struct Birth {
    id: u32,
    // The bits of the time of birth, from 0 at the start of the step to 1 at its end.
    moment: u32,
    // How many particles of the same spawn and element came before it.
    ordinal: u32,
    // How many those are in all. It is not known for the child of a parent on the GPU.
    count: u32,
    // A table's row. For an event or a parent on the GPU, the slot of that particle.
    element: u32,
    // Whether it is one of a burst, an event or a channel, and not of a stream.
    is_burst: bool,
}

// What a program returns: the flags of the tag, the seconds left to live, and what goes into the record.
struct Outcome {
    flags: u32,
    life_left: f32,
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

// ---- The accessors through which generated programs read and write. They use nothing else.

fn instance_word(step: u32, column: u32) -> u32 { return upload[step + STEP_ROW + column]; }

fn origin_shift(step: u32, axis: u32) -> f32 { return real(upload[step + STEP_ORIGIN_SHIFT + axis]); }

fn own_word(column: u32, slot: u32) -> u32 { return state[cell(kernel.own, column, slot)]; }

fn set_own_word(column: u32, slot: u32, word: u32) { state[cell(kernel.own, column, slot)] = word; }

fn source_word(column: u32, slot: u32) -> u32 { return state[cell(kernel.source, column, slot)]; }

// A word of a section that is stored column by column, or zero past the section's last row.
// A program may call it dozens of times. With a branch in each, SwiftShader takes minutes to compile that.
fn section_word(step: u32, section: StepSection, column: u32, row: u32) -> u32 {
    let is_inside = mask(row < section.len);
    return upload[(step + section.start + column * section.len + row) & is_inside] & is_inside;
}

fn table_rows(step: u32, entry: u32) -> u32 { return load_section(step + entry).len; }

fn table_word(step: u32, entry: u32, column: u32, row: u32) -> u32 {
    return section_word(step, load_section(step + entry), column, row);
}

// Like `table_word`, for an array, which may lie in the instance's mirror and not in the step. It has no
// branch either.
fn array_word(step: u32, instance: u32, entry: u32, column: u32, row: u32) -> u32 {
    let section = load_section(step + entry);
    let is_mirrored = mask(section.start >= IN_MIRROR);
    let is_inside = is_mirrored & mask(row < section.len);
    let at = mirror_start(instance) + (section.start - IN_MIRROR) + column * section.len + row;
    let in_step = StepSection(section.start, section.len & ~is_mirrored);
    return section_word(step, in_step, column, row) | (mirrors[at & is_inside] & is_inside);
}

fn payload_word(step: u32, word: u32) -> u32 {
    return section_word(step, own_entry(step).payload, 0u, word);
}

// How many particles an instance has in another emitter, which has finished this substep.
fn particle_count(emitter: u32, instance: u32) -> u32 {
    return population_of(emitters[emitter].own.control, instance).count;
}

// A word of one of those particles, counted from the oldest, or zero past the last.
fn particle_word(emitter: u32, instance: u32, column: u32, row: u32) -> u32 {
    let other = emitters[emitter].own;
    let population = population_of(other.control, instance);
    let is_inside = mask(row < population.count);
    let entry = next_list_of(other) + population.first + row;
    return state[(other.tags + column * other.slots + state[entry & is_inside]) & is_inside] & is_inside;
}

// Where the ids of another emitter's particles are: in a GPU emitter, or in a table of the step.
struct IdColumn { is_on_gpu: bool, emitter_or_entry: u32, column: u32 }

fn id_at(ids: IdColumn, step: u32, instance: u32, row: u32) -> u32 {
    if ids.is_on_gpu {
        return particle_word(ids.emitter_or_entry, instance, ids.column, row);
    }
    return table_word(step, ids.emitter_or_entry, ids.column, row);
}

// How many of those particles are older than one with this id.
fn older_than(ids: IdColumn, step: u32, instance: u32, id: u32) -> u32 {
    var range = vec2u();
    if ids.is_on_gpu {
        range.y = particle_count(ids.emitter_or_entry, instance);
    } else {
        range.y = table_rows(step, ids.emitter_or_entry);
    }
    // Ids wrap, so they are measured from the middle of those that lie outside the table's.
    let oldest = id_at(ids, step, instance, 0u);
    let zero = oldest - (oldest - id_at(ids, step, instance, range.y - 1u) - 1u) / 2u;
    while range.x < range.y {
        let middle = (range.x + range.y) / 2u;
        let is_older = id_at(ids, step, instance, middle) - zero < id - zero;
        range = select(vec2u(range.x, middle), vec2u(middle + 1u, range.y), is_older);
    }
    return range.x;
}

// The flags of a particle's tag. A particle whose position is not finite causes no event.
fn tag_flags(alive: u32, collided: u32, position: vec3u) -> u32 {
    let has_position = is_finite(position.x) & is_finite(position.y) & is_finite(position.z);
    return (alive & ALIVE) | (mask(has_position) & (BORN | (collided & COLLIDED) | (~alive & DIED)));
}

// A product that is rounded before it is used, as on the CPU. The driver cannot tell that the top bit
// of the count is zero, and so cannot merge the multiplication with a later addition.
fn rounded_product(x: f32, y: f32) -> f32 { return real(bits(x * y) ^ (kernel.instances >> 31u)); }

// ---- The four ways to find an instance's `nth` birth. `find_birth` calls the emitter's own.

// The step lists the births. This finds the spawn that the birth belongs to.
fn listed_birth(step: u32, instance: u32, nth: u32) -> Birth {
    let spawns = own_entry(step).spawns;
    var low = 0u;
    var high = spawns.len - 1u;
    var before = 0u;
    while low < high {
        let middle = (low + high) / 2u;
        let end = nth_spawn(step, spawns, middle).end;
        if end <= nth {
            low = middle + 1u;
            before = end;
        } else {
            high = middle;
        }
    }
    let spawn = nth_spawn(step, spawns, low);
    let own = nth - before;
    let ordinal = own / spawn.elements;
    let moment = saturate(spawn.moment + rounded_product(f32(ordinal), spawn.spacing));
    let element = spawn.element + own % spawn.elements;
    let count = (spawn.end - before) / spawn.elements;
    return Birth(spawn.first_id + own, bits(moment), ordinal, count, element, spawn.spacing == 0.0);
}

// The step lists the births for one particle of the source, and every particle there has as many.
fn following_birth(step: u32, instance: u32, nth: u32) -> Birth {
    let births = births_of(instance);
    let listed = listed_birth(step, instance, nth / births.factor);
    let id = births.first_id + nth;
    return Birth(id, listed.moment, listed.ordinal, listed.count, nth % births.factor, listed.is_burst);
}

// The step gives the births for one event. This finds the particle whose event causes the birth.
// Events count from the oldest particle on.
fn event_birth(step: u32, instance: u32, nth: u32) -> Birth {
    let kind = kernel.spawn_source;
    let each = nth_spawn(step, own_entry(step).spawns, 0u).end;
    let ranges = ranges_of(kernel.source.control, instance);
    let of_old = flags_between(kernel.source, ranges.old)[kind];
    let is_old = nth / each < of_old;
    var range = select(ranges.newborn, ranges.old, is_old);
    let wanted = flags_before(kernel.source, range.x)[kind] + nth / each - select(of_old, 0u, is_old);
    while range.x + 1u < range.y {
        let middle = (range.x + range.y) / 2u;
        let is_later = flags_before(kernel.source, middle)[kind] <= wanted;
        range = select(vec2u(range.x, middle), vec2u(middle, range.y), is_later);
    }
    let id = births_of(instance).first_id + nth;
    return Birth(id, bits(1.0), nth % each, each, state[list_of(kernel.source) + range.x], true);
}

// Each particle of the source has counted its own births. This finds the parent of one, first its
// block of the list and then its entry there.
fn child_birth(step: u32, instance: u32, nth: u32) -> Birth {
    let births = births_of(instance);
    let ranges = ranges_of(kernel.source.control, instance);
    var index = 0u;
    var ordinal = 0u;
    if births.factor > 0u {
        index = nth_parent(ranges, nth % births.factor);
        ordinal = nth / births.factor;
    } else {
        let of_old = births_in(tally_before(ranges.old.y) - tally_before(ranges.old.x));
        let range = select(ranges.newborn, ranges.old, nth < of_old);
        let base = tally_before(range.x);
        let wanted = nth - select(of_old, 0u, nth < of_old);
        var blocks = vec2u(range.x / BLOCK, (range.y - 1u) / BLOCK + 1u);
        ordinal = wanted;
        while blocks.x + 1u < blocks.y {
            let middle = (blocks.x + blocks.y) / 2u;
            let before = births_in(tally_before_block(middle) - base);
            blocks = select(vec2u(blocks.x, middle), vec2u(middle, blocks.y), before <= wanted);
            ordinal = select(ordinal, wanted - before, before <= wanted);
        }
        for (index = max(blocks.x * BLOCK, range.x); index + 1u < range.y; index++) {
            let own = parent_births(index);
            if ordinal < own {
                break;
            }
            ordinal -= own;
        }
    }
    return Birth(births.first_id + nth, bits(1.0), ordinal, 0u, state[list_of(kernel.source) + index], true);
}

// ---- Records, and the two phases.

// Rounds to half precision as the CPU does: nothing is negative, and nothing overflows.
fn halves(floats: vec4u) -> vec2u {
    const BIAS = 112i << 23u;
    let clamped = clamp(bitcast<vec4i>(floats), vec4i(BIAS), vec4i(0x477fe000));
    let rounded = vec4u(clamped + ((1i << 12u) - BIAS)) >> vec4u(13u);
    return rounded.xz | (rounded.yw << vec2u(16u));
}

// Packs as the CPU does. Drivers differ in what `fract` and `clamp` make of what is not finite, so
// those cases are decided on the bits.
fn rotation_and_frame(rotation: u32, frame: u32) -> u32 {
    let turns = rounded_product(real(rotation), 0.15915494);
    let angle = select(0u, u32((turns - floor(turns)) * 65536.0) & 0xffffu, is_finite(rotation));
    const INFINITY = 0x7f800000u;
    // Above infinity lie the NaNs and the negative numbers.
    let positive = real(select(min(frame, bits(1024.0)), 0u, frame > INFINITY));
    return angle | (min(u32(positive * 64.0), 0xffffu) << 16u);
}

fn record_at(slot: u32) -> u32 { return 2u * (kernel.first_record + slot); }

fn recorded_position_size(slot: u32) -> vec4u { return records[record_at(slot)]; }

fn recorded_id(slot: u32) -> u32 { return records[record_at(slot) + 1u].w; }

// How much of a particle's previous values is drawn. A newborn's are those of its birth, so it waits
// there until then.
fn share_of_previous(instance: u32, age: u32, step_seconds: u32) -> f32 {
    return min(lag_of(instance) / max(min(real(age), real(step_seconds)), 1e-9), 1.0);
}

fn toward(now: u32, before: u32, share: f32) -> u32 {
    return bits(real(now) + (real(before) - real(now)) * share);
}

fn write_record(slot: u32, instance: u32, it: Outcome) {
    let size = real(it.size) * size_factor(scale_of(instance));
    let color = halves(vec4u(it.red, it.green, it.blue, it.alpha));
    records[record_at(slot)] = vec4u(it.x, it.y, it.z, bits(size));
    records[record_at(slot) + 1u] = vec4u(color, rotation_and_frame(it.rotation, it.frame), it.id);
}

// In a frame's last substep, writes the record of a living particle that is drawn between two steps.
fn blend_record(slot: u32, tag: u32) {
    const DECIDING = (ALIVE << FLAGS_SHIFT) | IN_COLUMNS | ONLY_DRAWN;
    if blends() && kernel.is_last != 0u && (tag & DECIDING) == (DECIDING & ~ONLY_DRAWN) {
        let instance = tag & TAG_INSTANCE_MASK;
        write_record(slot, instance, blended(instance, slot));
    }
}

// Whether the frame in which an instance took its last step is over.
fn begins_frame(step: u32) -> bool {
    if step < IDLE {
        return instance_word(step, BEGINS_FRAME) != 0u;
    }
    return step != IDLE || kernel.is_first != 0u;
}

// A thread takes a slot, and not an entry of the list, so that neighbouring threads touch
// neighbouring memory.
fn update(slot: u32) {
    let tag = state[kernel.own.tags + slot];
    if ((tag >> FLAGS_SHIFT) & ALIVE) == 0u {
        return;
    }
    let instance = tag & TAG_INSTANCE_MASK;
    let step = step_of(instance);
    var flags = select(0u, ALIVE, step == IDLE);
    var marks = tag & (select(0u, IN_COLUMNS, blends()) | select(0u, SHORT_BURST_MARKS, shows_short_bursts()));
    if (marks & SHORT_LIVED) != 0u && begins_frame(step) {
        marks &= ~SHORT_LIVED;
    }
    if (marks & ONLY_DRAWN) != 0u {
        flags = select(ALIVE, 0u, begins_frame(step));
    } else if step < IDLE {
        var position = recorded_position_size(slot).xyz;
        if (marks & IN_COLUMNS) != 0u {
            position = column_position(slot);
        }
        let outcome = run_update(step, instance, slot, vec4u(position, recorded_id(slot)));
        flags = outcome.flags & ~BORN;
        if (marks & SHORT_LIVED) != 0u && (flags & ALIVE) == 0u {
            flags |= ALIVE;
            marks |= ONLY_DRAWN;
        } else if blends() {
            marks |= IN_COLUMNS;
        } else {
            write_record(slot, instance, outcome);
        }
    }
    let new_tag = (flags << FLAGS_SHIFT) | marks | instance;
    if new_tag != tag {
        state[kernel.own.tags + slot] = new_tag;
    }
    blend_record(slot, new_tag);
}

// A thread takes one birth, finds its instance by binary search, and takes the next free slot.
fn birth(nth: u32) {
    var range = vec2u(0u, kernel.instances);
    while range.x + 1u < range.y {
        let middle = (range.x + range.y) / 2u;
        range = select(vec2u(range.x, middle), vec2u(middle, range.y), births_before(middle) <= nth);
    }
    let instance = range.x;
    let index = totals().old + nth;
    let entry = list_of(kernel.own) + index;
    let slot = select(index, state[entry], index < taken().before);
    state[entry] = slot;

    let step = step_of(instance);
    let born = find_birth(step, instance, nth - births_before(instance));
    var time_left = -1.0;
    if shows_short_bursts() && born.is_burst {
        time_left = real(instance_word(step, TIME_LEFT));
    }
    // A particle of a burst that has died of age goes round again, for its preview. With the loop,
    // the program is in the shader only once. Its results are used within the loop, because lavapipe
    // loses those of a thread that leaves before the others.
    var tag = select(0u, IN_COLUMNS, blends()) | instance;
    for (var preview = 0u; ; preview = 0xffffffffu) {
        let outcome = run_birth(step, instance, slot, born, preview);
        let is_alive = (outcome.flags & ALIVE) != 0u;
        // The factor allows for the rounding of ages.
        let most = select(0.0, time_left * 1.01, is_alive);
        let is_short = shows_short_bursts() && preview == 0u && time_left >= 0.0 && outcome.life_left <= most;
        if preview == 0u {
            tag |= (outcome.flags << FLAGS_SHIFT) | select(0u, SHORT_LIVED, is_short);
        } else if is_alive {
            tag |= (ALIVE << FLAGS_SHIFT) | ONLY_DRAWN;
        }
        state[kernel.own.tags + slot] = tag;
        write_record(slot, instance, outcome);
        blend_record(slot, tag);
        if is_alive || !is_short {
            break;
        }
    }
}
