//! The stretch of time that one frame covers.

use super::time::Flicks;

/// What a frame does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FrameKind {
    /// Game time moves, and everything runs.
    #[default]
    Normal,
    /// Game time stands still. Only the ticks and tickables that opt in run, and no timers.
    Paused,
    /// Game time moves, and only tickables run.
    TimeOnly,
}

/// One part of a fixed step.
#[derive(Clone, Copy, Debug)]
pub(in crate::tick) struct SubFrame {
    pub(in crate::tick) index: u8,
    pub(in crate::tick) is_last: bool,
    /// The length of the whole fixed step, in seconds.
    pub(in crate::tick) dt: f32,
}

impl SubFrame {
    /// Whether a tick that is bound to sub-frame `bound` runs in this one. The last sub-frame
    /// includes all numbers beyond it, so that no change of rate leaves a tick without one.
    pub(in crate::tick) fn includes(self, bound: u8) -> bool {
        bound == self.index || self.is_last && bound > self.index
    }
}

/// The two times that intervals count in. The first is game time, and the second also moves in
/// paused frames.
pub(in crate::tick) type Times = [Flicks; 2];

/// What one call of `run_frame` has to cover.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::tick) struct FrameStep {
    pub(in crate::tick) kind: FrameKind,
    /// The times before and after the step.
    pub(in crate::tick) began: Times,
    pub(in crate::tick) now: Times,
    /// The step in seconds, capped and dilated.
    pub(in crate::tick) dt: f32,
    pub(in crate::tick) was_capped: bool,
    /// How many sub-frames the frame runs, and how many more were due beyond the limit.
    pub(in crate::tick) sub_frames: u32,
    pub(in crate::tick) sub_frames_dropped: u64,
}

/// Some consecutive fixed steps. The type cannot be named from outside.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FixedSteps {
    /// The numbers of the first and the last. They wrap.
    pub(crate) first: u32,
    pub(crate) last: u32,
    /// The length of each.
    pub(crate) seconds: f32,
}

impl FixedSteps {
    /// The length of all.
    pub(crate) fn total(self) -> f32 {
        (self.last.wrapping_sub(self.first) as f32 + 1.0) * self.seconds
    }
}
