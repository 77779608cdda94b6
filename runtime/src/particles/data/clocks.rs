//! The clocks of a batch's instances, in columns, so that a block of them is stepped at once.
//!
//! Most instances only pass time. One that needs more is *marked*: it has been started, moved, paused or
//! changed in any other way. A frame looks at the [`Instance`](super::Instance) of marked rows alone.

use super::columns::LANES;
use std::array::from_fn;

/// Time for more fixed steps than this in one frame is dropped.
const MOST_STEPS: f64 = 64.0;
/// Steps are rounded to `f32`, so this fraction of one counts as a whole one.
pub(super) const NEARLY: f64 = 0.999;
/// Less time than this is kept for a later frame. It would not move a clock, or would overflow a
/// velocity.
const SHORTEST: f64 = 1e-7;

/// The least time for which a substep is taken.
#[inline]
pub(super) fn least_time(fixed_step: Option<f32>) -> f64 {
    fixed_step.map_or(SHORTEST, |step| f64::from(step) * NEARLY)
}

/// A bit for each row of a block.
pub(crate) type LaneSet = u16;

/// The lanes for which `is_in` holds.
#[inline(always)]
pub(crate) fn lane_set(is_in: impl Fn(usize) -> bool) -> LaneSet {
    (0..LANES).fold(0, |set, lane| set | LaneSet::from(is_in(lane)) << lane)
}

/// The lanes of a set, in rising order.
#[inline]
pub(crate) fn lanes(mut set: LaneSet) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(lane)
    })
}

/// Puts a row into the set of its block, or takes it out.
#[inline]
pub(crate) fn assign(set: &mut LaneSet, row: usize, is_in: bool) {
    *set = *set & !(1 << (row % LANES)) | LaneSet::from(is_in) << (row % LANES);
}

/// The clocks of one instance.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Times {
    /// The seconds that it has simulated since it last started.
    pub(crate) age: f64,
    /// The seconds since it was last triggered, at the end of its last substep.
    pub(crate) clock: f64,
    /// The same, at the start of that substep.
    pub(crate) clock_before: f64,
    /// Time that frames have given it and that it has not yet simulated.
    pub(crate) pending_time: f64,
    /// How many substeps it has taken since it last started.
    pub(crate) steps: u32,
}

impl Times {
    /// The seconds by which what is drawn lies before the end of the last substep. It is drawn one
    /// fixed step late, so that there is a substep on either side.
    #[inline]
    pub(crate) fn lag(&self, fixed_step: Option<f32>) -> f32 {
        fixed_step.map_or(0.0, |step| (step - self.pending_time as f32).clamp(0.0, step))
    }

    /// The seconds of the substeps that are yet to be taken in this frame, after any catching up.
    #[inline]
    pub(crate) fn time_left(&self, fixed_step: Option<f32>) -> f32 {
        let steps = |step: f32| (self.pending_time / f64::from(step) + (1.0 - NEARLY)) as u32;
        fixed_step.map_or(0.0, |step| steps(step) as f32 * step)
    }
}

/// The [`Times`] of [`LANES`] rows, and what else a frame needs of every one.
#[derive(Clone, Debug, Default)]
pub(crate) struct ClockBlock {
    pub(crate) age: [f64; LANES],
    pub(crate) clock: [f64; LANES],
    pub(crate) clock_before: [f64; LANES],
    pub(crate) pending_time: [f64; LANES],
    pub(crate) steps: [u32; LANES],
    /// What a frame's time is multiplied by. It is zero while time stands still.
    pub(crate) rate: [f32; LANES],
    pub(crate) marked: LaneSet,
    /// The rows whose status is `Active`. Like `rate`, it may be out of date for a marked row.
    pub(crate) active: LaneSet,
    /// The rows that take part in this substep.
    pub(crate) stepping: LaneSet,
}

impl ClockBlock {
    /// Gives every row a frame's time.
    #[inline]
    pub(crate) fn add_time(&mut self, seconds: f32, fixed_step: Option<f32>) {
        let most = fixed_step.map_or(f32::MAX.into(), |step| f64::from(step) * MOST_STEPS);
        for (pending, &rate) in self.pending_time.iter_mut().zip(&self.rate) {
            let sum = *pending + f64::from(seconds) * f64::from(rate);
            *pending = if sum < most { sum } else { most };
        }
    }

    /// The rows that have time for another substep.
    #[inline]
    pub(crate) fn due(&self, fixed_step: Option<f32>) -> LaneSet {
        let least = least_time(fixed_step);
        lane_set(|lane| self.pending_time[lane] >= least)
    }

    /// Takes a substep out of each row's pending time, and advances its clocks. A row with a time in
    /// `catch_up` advances by that instead. Returns the substeps' lengths, with zero for a row that sits
    /// this one out.
    #[inline(always)]
    pub(crate) fn advance(
        &mut self,
        fixed_step: Option<f32>,
        catch_up: &[f64; LANES],
    ) -> [f32; LANES] {
        let (least, pending) = (least_time(fixed_step), self.pending_time);
        let taken = fixed_step.map_or(pending, |step| [step.into(); LANES]);
        let taken: [f64; LANES] =
            from_fn(|n| if (pending[n] >= least) & (catch_up[n] == 0.0) { taken[n] } else { 0.0 });
        self.pending_time = from_fn(|n| pending[n] - taken[n]);
        let seconds: [f64; LANES] = from_fn(|n| f64::from(taken[n] as f32) + catch_up[n]);
        let Self { clock, clock_before, age, .. } = self;
        *clock_before = from_fn(|n| if seconds[n] > 0.0 { clock[n] } else { clock_before[n] });
        *clock = from_fn(|n| clock[n] + seconds[n]);
        *age = from_fn(|n| age[n] + seconds[n]);
        self.stepping = lane_set(|lane| seconds[lane] > 0.0);
        seconds.map(|it| it as f32)
    }
}

/// The clocks of a batch. Rows beyond its last stand still.
#[derive(Debug, Default)]
pub(crate) struct Clocks {
    pub(crate) blocks: Vec<ClockBlock>,
}

impl Clocks {
    pub(crate) fn ensure_row(&mut self, row: usize) {
        let blocks = self.blocks.len().max(row / LANES + 1);
        self.blocks.reserve_exact(blocks.next_power_of_two() - self.blocks.len());
        self.blocks.resize_with(blocks, ClockBlock::default);
    }

    #[inline]
    pub(crate) fn get(&self, row: usize) -> Times {
        let (block, lane) = (&self.blocks[row / LANES], row % LANES);
        Times {
            age: block.age[lane],
            clock: block.clock[lane],
            clock_before: block.clock_before[lane],
            pending_time: block.pending_time[lane],
            steps: block.steps[lane],
        }
    }

    /// Changes a row's clocks, and marks it.
    pub(crate) fn set(&mut self, row: usize, times: Times) {
        self.mark(row);
        let (block, lane) = (&mut self.blocks[row / LANES], row % LANES);
        Times {
            age: block.age[lane],
            clock: block.clock[lane],
            clock_before: block.clock_before[lane],
            pending_time: block.pending_time[lane],
            steps: block.steps[lane],
        } = times;
    }

    /// Has the next frame look at a row's instance. Whatever changes an instance must call this.
    #[inline]
    pub(crate) fn mark(&mut self, row: usize) {
        assign(&mut self.blocks[row / LANES].marked, row, true);
    }
}
