//! Turns the host's step into game time and sub-frames.

use super::error::not_negative;
use super::time::{self, Flicks};
use super::{FrameError, Lender, TickError, Ticks};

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

/// The rate of the logic that runs in fixed steps.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct FixedRate {
    hertz: f64,
    sub_frames: u8,
    max_catch_up: u32,
}

impl FixedRate {
    /// So many steps in each second of game time.
    pub fn hertz(hertz: f64) -> Self {
        Self { hertz, sub_frames: 1, max_catch_up: 8 }
    }

    /// Spreads each step over `count` sub-frames of equal length. The default is 1.
    pub fn sub_frames(self, count: u8) -> Self {
        Self { sub_frames: count, ..self }
    }

    /// The most steps that one frame runs. Time beyond them is dropped. The default is 8.
    pub fn max_catch_up(self, steps: u32) -> Self {
        Self { max_catch_up: steps, ..self }
    }
}

/// One part of a fixed step.
#[derive(Clone, Copy, Debug)]
pub(super) struct SubFrame {
    pub(super) index: u8,
    pub(super) is_last: bool,
    /// The length of the whole step, in seconds.
    pub(super) dt: f32,
}

impl SubFrame {
    /// Whether what is bound to sub-frame `bound` runs in this one. The last stands in for all
    /// beyond it, so that no change of rate leaves a tick without a sub-frame.
    pub(super) fn hosts(self, bound: u8) -> bool {
        bound == self.index || self.is_last && bound > self.index
    }
}

/// The two times that intervals count in: game time, and game time with the pauses left in.
pub(super) type Times = [Flicks; 2];

/// What one call of `run_frame` has to cover.
#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    pub(super) kind: FrameKind,
    pub(super) began: Times,
    pub(super) now: Times,
    /// In seconds, capped and dilated.
    pub(super) dt: f32,
    pub(super) was_capped: bool,
    pub(super) sub_frames: u32,
    pub(super) sub_frames_dropped: u64,
}

#[derive(Clone, Copy, Debug)]
struct Fixed {
    step: Flicks,
    sub_frames: u8,
    max_catch_up: u32,
    /// Game time that no sub-frame has covered yet, times `sub_frames`, which keeps it whole.
    banked: u64,
    next: u8,
}

#[derive(Debug)]
pub(super) struct Clock {
    pub(super) times: Times,
    kind: FrameKind,
    dilation: f64,
    max_step: f64,
    fixed: Option<Fixed>,
    fixed_steps: u64,
    /// The sub-frames that this frame has yet to begin.
    owed: u32,
    /// The length of the step that started last, and the game time at which it ends, in seconds.
    last_step: Option<(f32, f64)>,
    frames: u64,
}

impl Default for Clock {
    fn default() -> Self {
        Self {
            times: [0; 2],
            kind: FrameKind::Normal,
            dilation: 1.0,
            max_step: 0.25,
            fixed: None,
            fixed_steps: 0,
            owed: 0,
            last_step: None,
            frames: 0,
        }
    }
}

impl Clock {
    pub(super) fn advance(&mut self, seconds: f64) -> Result<Step, FrameError> {
        let length = time::from_seconds(seconds.min(self.max_step) * self.dilation);
        let began @ [game, with_pauses] = self.times;
        if !seconds.is_finite() || seconds < 0.0 || with_pauses + length >= time::LONGEST {
            return Err(FrameError::BadStep(seconds));
        }
        let game_length = if self.kind == FrameKind::Paused { 0 } else { length };
        self.times = [game + game_length, with_pauses + length];
        self.frames += 1;
        let (sub_frames, sub_frames_dropped) = match (self.kind, &mut self.fixed) {
            (FrameKind::Normal, Some(fixed)) => fixed.bank(length),
            (FrameKind::Normal, None) => (u32::from(length > 0), 0),
            _ => (0, 0),
        };
        self.owed = sub_frames;
        Ok(Step {
            kind: self.kind,
            began,
            now: self.times,
            dt: time::to_seconds(length) as f32,
            was_capped: seconds > self.max_step,
            sub_frames,
            sub_frames_dropped,
        })
    }

    /// Moves on to the next of the sub-frames that `step` covers.
    pub(super) fn begin_sub_frame(&mut self, step: &Step) -> SubFrame {
        let sub_frame = match &mut self.fixed {
            None => SubFrame { index: 0, is_last: true, dt: step.dt },
            Some(fixed) => {
                let index = fixed.next;
                fixed.next = (index + 1) % fixed.sub_frames;
                let dt = time::to_seconds(fixed.step) as f32;
                SubFrame { index, is_last: fixed.next == 0, dt }
            }
        };
        self.fixed_steps += u64::from(sub_frame.index == 0);
        self.owed = self.owed.saturating_sub(1);
        let ahead = self.fixed.map_or(0.0, |Fixed { step, sub_frames, banked, .. }| {
            let whole = f64::from(sub_frames - 1 - sub_frame.index) - f64::from(self.owed);
            (whole * time::to_seconds(step) - time::to_seconds(banked)) / f64::from(sub_frames)
        });
        self.last_step = Some((sub_frame.dt, time::to_seconds(self.times[0]) + ahead));
        sub_frame
    }

    /// The part of the clock that later frames depend on.
    pub(super) fn state(&self) -> [u64; 3] {
        let (banked, next) = self.fixed.map_or((0, 0), |fixed| (fixed.banked, fixed.next));
        [self.times[0], banked, next.into()]
    }
}

impl Fixed {
    /// Adds `length`, and returns how many sub-frames to run and how many the cap dropped.
    fn bank(&mut self, length: Flicks) -> (u32, u64) {
        let banked = u128::from(self.banked) + u128::from(length) * u128::from(self.sub_frames);
        let owed = banked / u128::from(self.step);
        self.banked = (banked % u128::from(self.step)) as u64;
        let run = owed.min(self.max_catch_up.saturating_mul(self.sub_frames.into()).into());
        (run as u32, u64::try_from(owed - run).unwrap_or(u64::MAX))
    }
}

/// The clock.
impl<G: 'static, W: Lender> Ticks<G, W> {
    /// Game time in seconds, this frame's step included.
    pub fn time(&self) -> f64 {
        time::to_seconds(self.clock.times[0])
    }

    /// How many frames have started, of any kind.
    pub fn frame_count(&self) -> u64 {
        self.clock.frames
    }

    /// The kind of the frames to come.
    pub fn frame_kind(&self) -> FrameKind {
        self.clock.kind
    }

    /// Pauses or resumes the game, from the next frame on.
    pub fn set_frame_kind(&mut self, kind: FrameKind) {
        self.clock.kind = kind;
    }

    /// The factor from the host's step to game time.
    pub fn time_dilation(&self) -> f64 {
        self.clock.dilation
    }

    /// Scales every later step, after the cap. The default is 1.
    pub fn set_time_dilation(&mut self, factor: f64) -> Result<(), TickError> {
        self.clock.dilation = not_negative("the time dilation", factor)?;
        Ok(())
    }

    /// Caps the host's step, so that a hitch or a breakpoint does not become a leap. The default is
    /// 0.25 s, and infinity lifts the cap.
    pub fn set_max_step(&mut self, seconds: f64) -> Result<(), TickError> {
        if seconds != f64::INFINITY {
            time::period("the longest step", seconds)?;
        }
        self.clock.max_step = seconds;
        Ok(())
    }

    /// Sets the rate of the ticks that are bound to a sub-frame, and starts a new step. With none,
    /// the default, each normal frame that moves time is one step of one sub-frame.
    pub fn set_fixed_rate(&mut self, rate: Option<FixedRate>) -> Result<(), TickError> {
        let Some(FixedRate { hertz, sub_frames, max_catch_up }) = rate else {
            self.clock.fixed = None;
            return Ok(());
        };
        let bad = |what, expected, value| TickError::BadValue { what, expected, value };
        if !(hertz > 0.0 && hertz < 1e9) {
            return Err(bad("the fixed rate", "above zero and below 1 GHz", hertz));
        }
        let step = time::from_seconds(hertz.recip());
        if sub_frames == 0 {
            return Err(bad("the number of sub-frames", "at least 1", 0.0));
        }
        if max_catch_up == 0 {
            return Err(bad("the most fixed steps in a frame", "at least 1", 0.0));
        }
        self.clock.fixed = Some(Fixed { step, sub_frames, max_catch_up, banked: 0, next: 0 });
        // What is there before the first step counts as the end of one.
        self.clock
            .last_step
            .get_or_insert((time::to_seconds(step) as f32, time::to_seconds(self.clock.times[0])));
        Ok(())
    }

    /// How many fixed steps have started.
    pub fn fixed_step_count(&self) -> u64 {
        self.clock.fixed_steps
    }

    /// The length of the step that started last, and the game time at which it ends.
    pub(crate) fn last_fixed_step(&self) -> Option<(f32, f64)> {
        self.clock.last_step
    }

    /// How far game time has gone from the end of the last whole fixed step towards the end of the
    /// next, from 0 up to 1. With no fixed rate it is 0.
    pub fn interpolation(&self) -> f32 {
        self.clock.fixed.map_or(0.0, |Fixed { step, sub_frames, banked, next, .. }| {
            ((f64::from(next) + banked as f64 / step as f64) / f64::from(sub_frames)) as f32
        })
    }
}
