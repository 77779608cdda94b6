//! Writes the states of a batch's FX into its instance's array, a block of slots at a time.
//!
//! The array holds each FX's last state, so the pose that the effect is showing can be worked out
//! from it. That pose's difference from the new state is the *error*. It is written beside the new
//! state, and the effect fades it out. So neither the CPU nor the GPU has to keep anything for a slot.

use super::FxState;
use super::batch::{Block, FxBatch, OwnPoses, lanes};
use super::states::{ParentLine, States, split};
use crate::effect::Value;
use crate::effect::fx::slot::{self, BLOCK};
use crate::effect::prediction::{Clock, Extrapolation, FxPose, FxSample, Real, Rotation, Triple};
use crate::particles::{BurstRow, Progress, Table};
use crate::prefetch;
use fearless_simd::{Level, dispatch, f32x8, mask32x8, prelude::*};
use glam::DVec3;

/// Slots in a vector.
const WIDTH: usize = 8;
/// The floats of a state: the parent's position in a high and a low part, its velocity, angular velocity
/// and rotation, and then the FX's pose in the parent's frame.
const STATE_WORDS: usize = 24;
/// How many of the array's columns hold floats. They come first.
const FLOAT_COLUMNS: usize = slot::STYLE;
/// The first of the eight columns of the error.
const ERROR: usize = slot::SPEED - 8;

/// Words of spare room after a column. Columns of a round size would lie whole pages apart, and
/// compete for the same cache sets.
const STAGGER: usize = 76;

/// One block of one column.
type Cells<T> = [T; BLOCK];

/// What prediction needs of a state's floats. The error in the result is only a placeholder.
#[inline(always)]
fn sample<N: Real>(w: &[N; STATE_WORDS]) -> FxSample<N> {
    let parent = Rotation(Triple(w[12], w[13], w[14]), w[15]);
    let own = FxPose::from_words([w[16], w[17], w[18], w[19], w[20], w[21], w[22], w[23]]);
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
    let ((parent, own), mut words) = (split(state), [0.0; STATE_WORDS]);
    words[6..16].copy_from_slice(&parent.floats);
    words[16..].copy_from_slice(&own.pose());
    let (sample, ahead) = (sample(&words), clock.moment(f32::min).ahead);
    let pose = sample.extrapolate(ahead);
    let [x, y, z, i, j, k, w, scale] = pose.words();
    let place = parent.position + DVec3::new(x.into(), y.into(), z.into());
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

/// Working memory: what the float columns of one block are to become.
#[repr(align(64))]
struct NewColumns([Cells<f32>; FLOAT_COLUMNS]);

/// Fetches the memory of later blocks while this one computes. The processor cannot foresee their rows,
/// nor follow so many columns. It drops requests that come all at once, so they are spread out.
#[derive(Clone, Copy)]
struct Ahead<'a> {
    parents: &'a [ParentLine],
    /// The rows and the poses of the block that lies [`Self::BLOCKS`] ahead.
    rows: &'a [u32; BLOCK],
    poses: *const OwnPoses,
    /// Where the next stretch starts, in each of the columns that this block fetches it for.
    stretches: &'a [*const u32; BLOCK / Ahead::STRETCH],
    /// The first lane of the vector that is being computed.
    first: usize,
}

impl Ahead<'_> {
    const BLOCKS: usize = 3;
    /// Columns are fetched so many blocks at a time, since memory delivers neighbouring lines sooner.
    /// Each block of one such stretch fetches the next for its share of the columns.
    const STRETCH: usize = 4;

    #[inline(always)]
    fn stretches(columns: &[Vec<u32>], index: usize) -> [*const u32; BLOCK / Ahead::STRETCH] {
        let (start, share) = ((index / Self::STRETCH + 1) * Self::STRETCH, index % Self::STRETCH);
        std::array::from_fn(|n| {
            let column = &columns[(share * BLOCK / Self::STRETCH + n).min(slot::STYLE)];
            column.as_ptr().wrapping_add(start * BLOCK)
        })
    }

    /// Asks for one of the four quarters of this vector's share.
    #[inline(always)]
    fn fetch(self, quarter: usize) {
        let lane = (self.first + 2 * quarter) % BLOCK;
        prefetch::line(self.poses.cast::<[u8; 32]>().wrapping_add(lane));
        for lane in [lane, lane | 1] {
            prefetch::line(self.parents.as_ptr().wrapping_add(self.rows[lane] as usize));
            // A column need not start on a cache line, so these are the ends of the block's halves.
            let cells =
                self.stretches[lane / Self::STRETCH].wrapping_add(lane % Self::STRETCH * BLOCK);
            prefetch::line(cells.wrapping_add(BLOCK / 2 - 1));
            prefetch::line(cells.wrapping_add(BLOCK - 1));
        }
    }
}

impl FxBatch {
    /// Writes every live slot into the borrowed array.
    pub(super) fn write(&mut self, simd: Level, states: &States, clock: Clock<f32>) {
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
            let length = self.blocks.len() * if word < slot::VISIBLE_BITS { BLOCK } else { 1 };
            if length > column.capacity() {
                column.reserve_exact(length.next_power_of_two() + STAGGER - column.len());
            }
            column.resize(length, 0);
        }
        self.array.reserve_marks(0..slot::VISIBLE_BITS, self.blocks.len() * BLOCK);
        self.blocks.iter_mut().skip(known).for_each(|block| block.renewed = block.live);
        let jumps = if is_running { 0 } else { u32::MAX };
        self.poses.resize_with(self.blocks.len(), OwnPoses::default);
        let changed = dispatch!(simd, simd => self.write_blocks(simd, states, &times, jumps));
        self.changed_bytes = changed * size_of::<Cells<u32>>();
    }

    /// Returns how many blocks of columns it has changed. `jumps` has a bit for each lane that must not
    /// blend.
    #[inline(always)]
    fn write_blocks<S: Simd>(
        &mut self,
        simd: S,
        states: &States,
        times: &Times,
        jumps: u32,
    ) -> usize {
        let Self { blocks, poses, array, .. } = self;
        let mut new = NewColumns([[0.0; BLOCK]; FLOAT_COLUMNS]);
        let mut changed = 0;
        let mut outdated = blocks.first().map_or(0, |block| find_outdated(block, states));
        for (index, poses) in poses.iter_mut().enumerate() {
            let later_poses = std::ptr::from_ref(poses).wrapping_add(Ahead::BLOCKS);
            // The masks and the rows of a block are needed before its turn.
            let start = blocks.as_ptr().wrapping_add(index + 2 + Ahead::BLOCKS).cast::<u8>();
            (0..=3).for_each(|line| prefetch::line(start.wrapping_add(64 * line)));
            let (done, later) = blocks.split_at_mut(index + 1);
            let (block, next) = (&mut done[index], later.first().filter(|it| it.live != 0));
            if times.has_stepped {
                block.seen = array.words[slot::VISIBLE_BITS][index];
            }
            let (stopped, renewed) =
                (std::mem::take(&mut block.stopped), std::mem::take(&mut block.renewed));
            let own =
                std::mem::replace(&mut outdated, next.map_or(0, |it| find_outdated(it, states)));
            if own != 0 {
                changed += copy_own(array, index, (block, poses), own, states);
            }
            let shown = block.live & !block.hidden;
            if block.live | stopped != 0 {
                let stretches = &Ahead::stretches(&array.words, index);
                let rows = &later.get(Ahead::BLOCKS - 1).unwrap_or(block).rows;
                let columns: [_; slot::SPEED] =
                    std::array::from_fn(|word| cells(array, word, index));
                for first in (0..BLOCK / WIDTH).map(|vector| vector * WIDTH) {
                    let ahead = Ahead {
                        parents: &states.parents,
                        rows,
                        poses: later_poses,
                        stretches,
                        first,
                    };
                    ahead.fetch(0);
                    let state = gather(simd, &states.parents, &block.rows[first..], poses, first);
                    ahead.fetch(1);
                    let mut old = [state[0]; slot::SPEED];
                    for word in 0..slot::SPEED {
                        let cells: &Cells<f32> = bytemuck::cast_ref(columns[word]);
                        old[word] = f32x8::from_slice(simd, &cells[first..first + WIDTH]);
                    }
                    let masks = [block.live >> first, (renewed | jumps) >> first];
                    blend(simd, (&state, old), (&mut new, first), masks, times, ahead);
                }
                let (group, bit) = (index / 64, 1 << (index % 64));
                let columns = array.words.iter_mut().zip(&mut array.changed);
                for (new, (column, marks)) in new.0.iter().zip(columns) {
                    let old = &mut column.as_chunks_mut().0[index];
                    if differ(old, bytemuck::cast_ref(new)) {
                        (*old, changed) = (bytemuck::cast(*new), changed + 1);
                        marks[group] |= bit;
                    }
                }
                changed += write_flags(array, index, block, [shown, renewed]);
            }
            block.seen &= !renewed;
            array.words[slot::VISIBLE_BITS][index] = shown;
            array.words[slot::NEW_BITS][index] = shown & !block.seen;
        }
        changed
    }
}

/// The live slots of a block whose own parts have to be copied. It asks for the memory of those.
#[inline(always)]
fn find_outdated(block: &Block, states: &States) -> u32 {
    let mut outdated = block.renewed & block.live;
    for lane in lanes(if states.has_own_changes { block.live } else { 0 }) {
        let flags = states.flags[block.rows[lane] as usize];
        outdated |= u32::from(flags.changed_in == states.pass) << lane;
    }
    lanes(outdated).for_each(|lane| prefetch::record(&states.own, block.rows[lane]));
    outdated
}

/// Copies the own parts of some slots of a block. Returns how many blocks of the array have changed.
#[inline(always)]
fn copy_own(
    array: &mut Table,
    index: usize,
    (block, poses): (&mut Block, &mut OwnPoses),
    outdated: u32,
    states: &States,
) -> usize {
    let mut styles = *cells(array, slot::STYLE, index);
    for lane in lanes(outdated) {
        let own = &states.own[block.rows[lane] as usize];
        for (column, word) in poses.0.iter_mut().zip(own.pose()) {
            column[lane] = word;
        }
        styles[lane] = own.style.into();
        block.hidden = block.hidden & !(1 << lane) | u32::from(own.hidden) << lane;
    }
    store(array, slot::STYLE, index, &styles)
}

/// The floats of the states of a vector of slots, from `lane` on. `rows` starts with their rows.
#[inline(always)]
fn gather<S: Simd>(
    simd: S,
    parents: &[ParentLine],
    rows: &[u32],
    poses: &OwnPoses,
    lane: usize,
) -> [f32x8<S>; STATE_WORDS] {
    let zero = f32x8::splat(simd, 0.0);
    let (mut positions, mut first, mut rest) = ([[0.0; WIDTH]; 3], [[0.0; WIDTH]; 2], [zero; 8]);
    for (n, &row) in rows[..WIDTH].iter().enumerate() {
        // A slot that is not held may name a row that is gone.
        let ParentLine { position, floats } =
            parents.get(row as usize).unwrap_or(&ParentLine::UNUSED);
        (positions[0][n], positions[1][n], positions[2][n]) = (position.x, position.y, position.z);
        (first[0][n], first[1][n]) = (floats[0], floats[1]);
        rest[n] = f32x8::from_slice(simd, &floats[2..]);
    }
    // Three rounds of interleaving turn a vector for each slot into one for each word.
    for _ in 0..3 {
        let before = rest;
        for pair in 0..4 {
            (rest[2 * pair], rest[2 * pair + 1]) = before[pair].interleave(before[pair + 4]);
        }
    }
    let mut state = [zero; STATE_WORDS];
    for axis in 0..3 {
        let (mut high, mut low) = ([0.0; WIDTH], [0.0; WIDTH]);
        for n in 0..WIDTH {
            high[n] = positions[axis][n] as f32;
            low[n] = (positions[axis][n] - f64::from(high[n])) as f32;
        }
        (state[axis], state[axis + 3]) =
            (f32x8::from_slice(simd, &high), f32x8::from_slice(simd, &low));
    }
    (state[6], state[7]) = (f32x8::from_slice(simd, &first[0]), f32x8::from_slice(simd, &first[1]));
    state[8..16].copy_from_slice(&rest);
    for (vector, column) in state[16..].iter_mut().zip(&poses.0) {
        *vector = f32x8::from_slice(simd, &column[lane..][..WIDTH]);
    }
    state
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
    (state, old): (&[f32x8<S>; STATE_WORDS], [f32x8<S>; slot::SPEED]),
    (columns, lane): (&mut NewColumns, usize),
    [live, jumps]: [u32; 2],
    times: &Times,
    later_blocks: Ahead,
) {
    let zero = f32x8::splat(simd, 0.0);
    let [_, _, _, _, _, _, last @ ..] = old;
    let moment = Extrapolation { ahead: zero + times.old.ahead, fade: zero + times.old.fade };
    let (was, mut sample, ahead) =
        (FxSample::from_words(last).show(moment), sample(state), zero + times.new.ahead);
    let is = sample.extrapolate(ahead);

    later_blocks.fetch(2);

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

    later_blocks.fetch(3);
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
        columns.0[word][lane..][..WIDTH].copy_from_slice(&vector.to_array());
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

/// Overwrites a block of a column and marks it, if it differs. Returns how many blocks have changed.
#[inline(always)]
fn store(array: &mut Table, word: usize, block: usize, new: &Cells<u32>) -> usize {
    if !differ(cells(array, word, block), new) {
        return 0;
    }
    array.words[word].as_chunks_mut().0[block] = *new;
    array.changed[word][block / 64] |= 1 << (block % 64);
    1
}
