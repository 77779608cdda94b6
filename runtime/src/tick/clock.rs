//! Turns the host's step into game time and sub-frames.

use super::FixedSteps;
use super::types::time::{self, Flicks};
use super::types::{FrameStep, SubFrame, Times, not_negative};
use super::{FrameError, FrameKind, Lender, TickError, Ticks};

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

/// The fixed rate, and how far its current step has got.
#[derive(Clone, Copy, Debug)]
struct Fixed {
    /// The length of a fixed step.
    step: Flicks,
    sub_frames: u8,
    max_catch_up: u32,
    /// Game time that no sub-frame has covered yet. It is multiplied by `sub_frames`, so that a
    /// sub-frame uses up exactly `step` of it.
    accumulator: u64,
    /// The index of the next sub-frame to run.
    next: u8,
}

#[derive(Debug)]
pub(super) struct Clock {
    pub(super) times: Times,
    kind: FrameKind,
    dilation: f64,
    /// The cap on the host's step, in seconds.
    max_step: f64,
    fixed: Option<Fixed>,
    /// How many fixed steps have started.
    fixed_steps: u64,
    /// The sub-frames that this frame has yet to begin.
    sub_frames_left: u32,
    /// The length of the step that started last, and the game time at which it ends, in seconds.
    last_step: Option<(f32, f64)>,
    /// The game time at which the sub-frame that began last fell due.
    sub_frame_time: f64,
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
            sub_frames_left: 0,
            last_step: None,
            sub_frame_time: 0.0,
            frames: 0,
        }
    }
}

impl Clock {
    /// Moves time on by the host's step. A step that is refused changes nothing.
    pub(super) fn advance(&mut self, seconds: f64) -> Result<FrameStep, FrameError> {
        let length = time::from_seconds(seconds.min(self.max_step) * self.dilation);
        let began @ [game, with_pauses] = self.times;
        if !seconds.is_finite() || seconds < 0.0 || with_pauses + length >= time::LONGEST {
            return Err(FrameError::BadStep(seconds));
        }
        let game_length = if self.kind == FrameKind::Paused { 0 } else { length };
        self.times = [game + game_length, with_pauses + length];
        self.frames += 1;
        let (sub_frames, sub_frames_dropped) = match (self.kind, &mut self.fixed) {
            (FrameKind::Normal, Some(fixed)) => fixed.accumulate(length),
            (FrameKind::Normal, None) => (u32::from(length > 0), 0),
            _ => (0, 0),
        };
        self.sub_frames_left = sub_frames;
        Ok(FrameStep {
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
    pub(super) fn begin_sub_frame(&mut self, step: &FrameStep) -> SubFrame {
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
        self.sub_frames_left = self.sub_frames_left.saturating_sub(1);
        let ahead = self.fixed.map_or(0.0, |Fixed { step, sub_frames, accumulator, .. }| {
            let whole =
                f64::from(sub_frames - 1 - sub_frame.index) - f64::from(self.sub_frames_left);
            (whole * time::to_seconds(step) - time::to_seconds(accumulator)) / f64::from(sub_frames)
        });
        self.last_step = Some((sub_frame.dt, time::to_seconds(self.times[0]) + ahead));
        let late = self.fixed.map_or(0.0, |Fixed { step, sub_frames, accumulator, .. }| {
            let whole = f64::from(self.sub_frames_left) * time::to_seconds(step);
            (whole + time::to_seconds(accumulator)) / f64::from(sub_frames)
        });
        self.sub_frame_time = time::to_seconds(self.times[0]) - late;
        sub_frame
    }

    /// The step that started last and the time of its latest sub-frame, if there is a fixed rate.
    pub(super) fn fixed_step(&self) -> Option<(FixedSteps, f64)> {
        let (number, seconds) = (self.fixed_steps as u32, self.fixed.and(self.last_step)?.0);
        Some((FixedSteps { first: number, last: number, seconds }, self.sub_frame_time))
    }

    /// The part of the clock that later frames depend on.
    pub(super) fn state(&self) -> [u64; 3] {
        let (accumulator, next) =
            self.fixed.map_or((0, 0), |fixed| (fixed.accumulator, fixed.next));
        [self.times[0], accumulator, next.into()]
    }
}

impl Fixed {
    /// Adds `length`, and returns how many sub-frames to run and how many the cap dropped.
    fn accumulate(&mut self, length: Flicks) -> (u32, u64) {
        let accumulator =
            u128::from(self.accumulator) + u128::from(length) * u128::from(self.sub_frames);
        let due = accumulator / u128::from(self.step);
        self.accumulator = (accumulator % u128::from(self.step)) as u64;
        let run = due.min(self.max_catch_up.saturating_mul(self.sub_frames.into()).into());
        (run as u32, u64::try_from(due - run).unwrap_or(u64::MAX))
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
        self.clock.fixed = Some(Fixed { step, sub_frames, max_catch_up, accumulator: 0, next: 0 });
        // Until the first step starts, the present counts as the end of a step.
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
        self.clock.fixed.map_or(0.0, |Fixed { step, sub_frames, accumulator, next, .. }| {
            ((f64::from(next) + accumulator as f64 / step as f64) / f64::from(sub_frames)) as f32
        })
    }
}
