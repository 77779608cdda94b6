//! Writes the states of a batch's FX into its instance's array, a block of slots at a time.
//!
//! The array holds each FX's last state, so the pose that the effect is showing can be worked out
//! from it. That pose's difference from the new state is the *error*. It is written beside the new
//! state, and the effect fades it out. So neither the CPU nor the GPU has to keep anything for a slot.

use super::FxState;
use super::batch::{Block, FxBatch, lanes};
use super::entities::Row;
use crate::effect::Value;
use crate::effect::fx::slot::{self, BLOCK};
use crate::effect::prediction::{Clock, Extrapolation, FxPose, FxSample, Real, Rotation, Triple};
use crate::particles::{BurstRow, Progress, Table};
use crate::prefetch;
use fearless_simd::{Level, dispatch, f32x8, mask32x8, prelude::*};
use glam::DVec3;

/// Slots in a vector.
const WIDTH: usize = 8;
/// How many floats [`words`] makes of a state.
const STATE_WORDS: usize = 24;
/// How many of the array's columns hold floats. They come first.
const FLOAT_COLUMNS: usize = slot::STYLE;
/// The first of the eight columns of the error.
const ERROR: usize = slot::SPEED - 8;

/// One block of one column.
type Cells<T> = [T; BLOCK];

/// A state as floats: the parent's position in a high and a low part, its velocity and angular
/// velocity, the FX's offset, rotation and scale in the parent's frame, and the parent's rotation.
#[inline(always)]
fn words(state: &FxState) -> [f32; STATE_WORDS] {
    let (parent, offset) = state.parent_and_offset();
    let high = parent.position.as_vec3();
    let low = (parent.position - high.as_dvec3()).as_vec3();
    let (velocity, spin) = (parent.velocity, parent.angular_velocity);
    let ([i, j, k, w], [p, q, r, s]) = (state.rotation.to_array(), parent.rotation.to_array());
    #[rustfmt::skip]
    let words = [
        high.x, high.y, high.z, low.x, low.y, low.z,
        velocity.x, velocity.y, velocity.z, spin.x, spin.y, spin.z,
        offset.x, offset.y, offset.z, i, j, k, w, state.scale,
        p, q, r, s,
    ];
    words
}

/// What prediction needs of a state's [`words`]. The error in the result is only a placeholder.
#[inline(always)]
fn sample<N: Real>(w: &[N; STATE_WORDS]) -> FxSample<N> {
    let parent = Rotation(Triple(w[20], w[21], w[22]), w[23]);
    let own = FxPose::from_words([w[12], w[13], w[14], w[15], w[16], w[17], w[18], w[19]]);
    let pose =
        FxPose { offset: parent.apply(own.offset), rotation: parent.after(own.rotation), ..own };
    FxSample {
        velocity: Triple(w[6], w[7], w[8]),
        spin: Triple(w[9], w[10], w[11]),
        pose,
        error: pose,
    }
}

/// A burst, where its parent has carried it by the time on `clock`.
pub(super) fn burst(state: &FxState, subtype: u16, clock: Clock<f32>) -> BurstRow {
    let (sample, ahead) = (sample(&words(state)), clock.moment(f32::min).ahead);
    let pose = sample.extrapolate(ahead);
    let [x, y, z, i, j, k, w, scale] = pose.words();
    let place = state.parent_and_offset().0.position + DVec3::new(x.into(), y.into(), z.into());
    let length = pose.rotation.dot(pose.rotation).sqrt();
    let Triple(east, up, south) = sample.velocity_at(ahead, 0.0);
    let floats = [i / length, j / length, k / length, w / length, scale, east, up, south];
    let mut row = BurstRow::default();
    row[..6].copy_from_slice(&Value::Position(place).words());
    row[6..14].copy_from_slice(&floats.map(f32::to_bits));
    row[14..].copy_from_slice(&[subtype.into(), state.style.into()]);
    row
}

/// Roughly where a burst is.
pub(super) fn place_of(burst: &BurstRow) -> DVec3 {
    DVec3::from_array([0, 1, 2].map(|axis| f32::from_bits(burst[axis]).into()))
}

/// What all the blocks of a batch share.
struct Times {
    /// How far the old state, and the new one, are extrapolated at the time that the instance has
    /// reached.
    old: Extrapolation<f32>,
    new: Extrapolation<f32>,
    /// The length of a fixed step in seconds.
    period: f32,
    /// Whether the instance has been simulated since the array was last written.
    has_stepped: bool,
}

/// Working memory for the columns of one block.
#[repr(align(64))]
struct BlockColumns {
    /// The [`words`] of the new states.
    state: [Cells<f32>; STATE_WORDS],
    /// A copy of the array's columns. Those tend to fall into the same cache sets, so each is read
    /// only once.
    old: [Cells<f32>; FLOAT_COLUMNS],
    /// What the columns are to become.
    new: [Cells<f32>; FLOAT_COLUMNS],
}

impl FxBatch {
    /// Writes every live slot into the borrowed array.
    pub(super) fn write(&mut self, simd: Level, rows: &[Row], clock: Clock<f32>) {
        let Some(Progress { clock: old, is_running }) = self.progress else { return };
        let times = Times {
            old: old.moment(f32::min),
            new: clock.moment(f32::min),
            period: clock.period,
            has_stepped: old.elapsed > 0.0,
        };
        // The array has fewer blocks if the batch has grown, and none if a reload has emptied it.
        let known = self.array.columns_mut(0..slot::WORDS)[slot::VISIBLE_BITS].len();
        for (word, column) in self.array.words.iter_mut().enumerate() {
            column.resize(self.blocks.len() * if word < slot::VISIBLE_BITS { BLOCK } else { 1 }, 0);
        }
        self.array.reserve_marks(0..slot::VISIBLE_BITS, self.blocks.len() * BLOCK);
        self.blocks.iter_mut().skip(known).for_each(|block| block.renewed = block.live);
        let jumps = if is_running { 0 } else { u32::MAX };
        let (blocks, array) = (&mut self.blocks[..], &mut self.array);
        let changed =
            dispatch!(simd, simd => write_blocks(simd, blocks, rows, array, &times, jumps));
        self.changed_bytes = changed * size_of::<Cells<u32>>();
    }
}

/// Returns how many blocks of columns it has changed. `jumps` has a bit for each lane that must not
/// blend.
#[inline(always)]
fn write_blocks<S: Simd>(
    simd: S,
    blocks: &mut [Block],
    rows: &[Row],
    array: &mut Table,
    times: &Times,
    jumps: u32,
) -> usize {
    let mut columns = BlockColumns {
        state: [[0.0; BLOCK]; STATE_WORDS],
        old: [[0.0; BLOCK]; FLOAT_COLUMNS],
        new: [[0.0; BLOCK]; FLOAT_COLUMNS],
    };
    let mut changed = 0;
    for index in 0..blocks.len() {
        let (done, later) = blocks.split_at_mut(index + 1);
        let (block, mut shown) = (&mut done[index], 0);
        if times.has_stepped {
            block.seen = array.words[slot::VISIBLE_BITS][index];
        }
        let (stopped, renewed) =
            (std::mem::take(&mut block.stopped), std::mem::take(&mut block.renewed));
        if block.live | stopped != 0 {
            let next = &later.first().unwrap_or(block).rows;
            let mut styles = *cells(array, slot::STYLE, index);
            for lane in 0..BLOCK {
                prefetch_cells(array, lane, index + 1);
                if block.live >> lane & 1 == 1 {
                    let state = &rows[block.rows[lane] as usize].0;
                    for (column, word) in columns.state.iter_mut().zip(words(state)) {
                        column[lane] = word;
                    }
                    styles[lane] = state.style.into();
                    shown |= u32::from(!state.hidden) << lane;
                }
            }
            for (word, old) in columns.old.iter_mut().enumerate() {
                *old = bytemuck::cast(*cells(array, word, index));
            }
            for first in (0..BLOCK).step_by(WIDTH) {
                // Rows lie in any order, so the next block's are fetched while this one computes.
                next[first..][..WIDTH].iter().for_each(|&row| prefetch_row(rows, row));
                let masks = [block.live >> first, (renewed | jumps) >> first];
                blend(simd, &mut columns, first, masks, times);
            }
            for (word, (old, new)) in columns.old.iter().zip(&columns.new).enumerate() {
                if differ(bytemuck::cast_ref(old), bytemuck::cast_ref(new)) {
                    changed += overwrite(array, word, index, bytemuck::cast_ref(new));
                }
            }
            changed += store(array, slot::STYLE, index, &styles);
            changed += write_flags(array, index, block, [shown, renewed]);
        }
        block.seen &= !renewed;
        array.words[slot::VISIBLE_BITS][index] = shown;
        array.words[slot::NEW_BITS][index] = shown & !block.seen;
    }
    changed
}

/// Writes the columns of visibility and identity, which seldom change.
#[inline(always)]
fn write_flags(
    array: &mut Table,
    index: usize,
    block: &Block,
    [shown, renewed]: [u32; 2],
) -> usize {
    let mut changed = 0;
    if shown != array.words[slot::VISIBLE_BITS][index] {
        let visible = std::array::from_fn(|lane| (shown >> lane & 1).wrapping_neg());
        changed += store(array, slot::VISIBLE, index, &visible);
    }
    if renewed != 0 {
        let [mut counters, mut epochs] =
            [slot::IDENTITY, slot::EPOCH].map(|it| *cells(array, it, index));
        for lane in lanes(renewed) {
            (counters[lane], epochs[lane]) =
                (block.identities[lane].counter, block.identities[lane].epoch);
        }
        changed += store(array, slot::IDENTITY, index, &counters);
        changed += store(array, slot::EPOCH, index, &epochs);
    }
    changed
}

/// Works out the float columns of a vector of slots from `lane` on. Slots that are not `live`
/// stay where they are shown. Slots with their bit in `jumps` get no error.
#[inline(always)]
fn blend<S: Simd>(
    simd: S,
    columns: &mut BlockColumns,
    lane: usize,
    [live, jumps]: [u32; 2],
    times: &Times,
) {
    let zero = f32x8::splat(simd, 0.0);
    let (mut state, mut old) = ([zero; STATE_WORDS], [zero; slot::SPEED]);
    for (vector, column) in state.iter_mut().zip(&columns.state) {
        *vector = f32x8::from_slice(simd, &column[lane..][..WIDTH]);
    }
    for (vector, column) in old.iter_mut().zip(&columns.old) {
        *vector = f32x8::from_slice(simd, &column[lane..][..WIDTH]);
    }
    let [_, _, _, _, _, _, last @ ..] = old;
    let moment = Extrapolation { ahead: zero + times.old.ahead, fade: zero + times.old.fade };
    let (was, mut sample, ahead) =
        (FxSample::from_words(last).show(moment), sample(&state), zero + times.new.ahead);
    let is = sample.extrapolate(ahead);

    // Of the two quaternions for the old rotation, the nearer one blends the short way round.
    let sign = was.rotation.dot(is.rotation).simd_lt(zero).select(zero - 1.0, zero + 1.0);
    let (was, is, mut error) = (was.words(), is.words(), [zero; 8]);
    for axis in 0..3 {
        let moved = (old[axis] - state[axis]) + (old[axis + 3] - state[axis + 3]);
        error[axis] = moved + (was[axis] - is[axis]);
    }
    for part in 3..7 {
        error[part] = was[part] * sign - is[part];
    }
    error[7] = was[7] - is[7];

    // An error that has overflowed would feed itself for ever, so that slot jumps too.
    let mut poison = zero;
    for part in error {
        poison += part * 0.0;
    }
    let is_live = mask32x8::from_bitmask(simd, (live & 0xff).into());
    let blends = poison.simd_eq(zero) & mask32x8::from_bitmask(simd, (live & !jumps & 0xff).into());
    for part in &mut error {
        *part = blends.select(*part, zero);
    }
    sample.error = FxPose::from_words(error);
    let velocity = sample.velocity_at(ahead, zero + 1.0 / times.period);
    let speed = velocity.dot(velocity).sqrt();

    let (mut new, mut still) = ([zero; FLOAT_COLUMNS], [zero; FLOAT_COLUMNS]);
    new[..12].copy_from_slice(&state[..12]);
    new[12..ERROR].copy_from_slice(&sample.pose.words());
    new[ERROR..slot::SPEED].copy_from_slice(&error);
    new[slot::SPEED] = speed.simd_lt(zero + f32::INFINITY).select(speed, zero);
    for axis in 0..3 {
        (still[axis], still[axis + 3]) = (old[axis], old[axis + 3] + was[axis]);
    }
    still[15..ERROR].copy_from_slice(&was[3..]);
    for word in 0..FLOAT_COLUMNS {
        let vector = is_live.select(new[word], still[word]);
        columns.new[word][lane..][..WIDTH].copy_from_slice(&vector.to_array());
    }
}

#[inline(always)]
fn cells(array: &Table, word: usize, block: usize) -> &Cells<u32> {
    &array.words[word].as_chunks().0[block]
}

#[inline(always)]
fn differ(old: &Cells<u32>, new: &Cells<u32>) -> bool {
    let mut difference = 0;
    for lane in 0..BLOCK {
        difference |= old[lane] ^ new[lane];
    }
    difference != 0
}

/// Overwrites a block of a column and marks it. It returns 1, the number of blocks that have changed.
#[inline(always)]
fn overwrite(array: &mut Table, word: usize, block: usize, new: &Cells<u32>) -> usize {
    array.words[word].as_chunks_mut().0[block] = *new;
    array.changed[word][block / 64] |= 1 << (block % 64);
    1
}

/// Overwrites a block of a column if it differs. Returns how many blocks have changed.
#[inline(always)]
fn store(array: &mut Table, word: usize, block: usize, new: &Cells<u32>) -> usize {
    if differ(cells(array, word, block), new) { overwrite(array, word, block, new) } else { 0 }
}

/// Asks for two cache lines, which is the size of a row and of a block of a column.
#[inline(always)]
fn prefetch_lines(start: *const u8) {
    prefetch::line(start);
    prefetch::line(start.wrapping_add(64));
}

#[inline(always)]
fn prefetch_row(rows: &[Row], row: u32) {
    prefetch_lines(rows.as_ptr().wrapping_add(row as usize).cast());
}

#[inline(always)]
fn prefetch_cells(array: &Table, word: usize, block: usize) {
    if word <= slot::STYLE {
        prefetch_lines(array.words[word].as_ptr().wrapping_add(block * BLOCK + BLOCK / 2).cast());
    }
}
