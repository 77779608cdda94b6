//! How time passes in the window: pausing, stepping, scrubbing and looping.

use anyhow::Result;

use crate::arguments::{LATEST_SEEK, RunOptions};
use crate::stage::Stage;
use crate::trial::Trial;

/// A longer frame slows the world down, so that it does not leap after a stall.
const LONGEST_STEP: f64 = 0.1;
/// The timeline's first length, in seconds, for effects that do not end.
const USUAL_LENGTH: f64 = 5.0;
/// How many counts of particles are kept along the timeline.
const SAMPLES: usize = 240;

pub(super) struct Playback {
    pub(super) paused: bool,
    /// Single frames that the user has asked for while paused.
    steps_wanted: u32,
    /// The length of such a frame, and whether every other frame has it too.
    step: f64,
    has_fixed_step: bool,
    pub(super) speed: f64,
    /// Whether it starts again at the end of the timeline.
    pub(super) looping: bool,
    /// The timeline's length in seconds.
    length: f64,
    /// Whether that length is the effects' life. A loop then waits until they have really ended.
    fits_effects: bool,
    /// Whether the user has chosen the length, which a reload then leaves alone.
    has_chosen_length: bool,
    /// The live particles along the timeline, where it has been played.
    pub(super) counts: [Option<usize>; SAMPLES],
}

impl Playback {
    pub(super) fn new(options: &RunOptions, stage: &Stage) -> Result<Self> {
        let mut playback = Self {
            // With `--frames` it must play by itself, and as it would off screen.
            paused: options.seek.is_some() && options.frames.is_none(),
            steps_wanted: 0,
            step: options.step(),
            has_fixed_step: options.dt.is_some(),
            speed: 1.0,
            looping: false,
            length: USUAL_LENGTH,
            fits_effects: false,
            has_chosen_length: false,
            counts: [None; SAMPLES],
        };
        playback.fit(stage)?;
        playback.looping = playback.fits_effects && options.frames.is_none();
        Ok(playback)
    }

    /// Makes the timeline as long as the effects last, if they end.
    pub(super) fn fit(&mut self, stage: &Stage) -> Result<()> {
        if !self.has_chosen_length {
            let life = Trial::new(stage, None)?.life()?;
            self.fits_effects = life.is_some();
            self.length = life.map_or(USUAL_LENGTH, |life| (life * 10.5).ceil() / 10.0);
        }
        self.counts.fill(None);
        Ok(())
    }

    pub(super) fn length(&self) -> f64 {
        self.length
    }

    pub(super) fn choose_length(&mut self, length: f64) {
        (self.length, self.has_chosen_length, self.fits_effects) = (length, true, false);
        self.counts.fill(None);
    }

    pub(super) fn step_forward(&mut self) {
        (self.paused, self.steps_wanted) = (true, self.steps_wanted + 1);
    }

    pub(super) fn step_back(&mut self, stage: &mut Stage) -> Result<()> {
        self.scrub(stage, stage.game.time - self.step)
    }

    /// Pauses at a time. The demo cannot seek, so it stays where it is.
    pub(super) fn scrub(&mut self, stage: &mut Stage, time: f64) -> Result<()> {
        self.paused = true;
        if stage.files.is_empty() {
            return Ok(());
        }
        stage.seek((time as f32).clamp(0.0, LATEST_SEEK))
    }

    pub(super) fn restart(&mut self, stage: &mut Stage) -> Result<()> {
        if self.paused { self.scrub(stage, 0.0) } else { stage.restart() }
    }

    /// Call this when an effect has been changed. While paused, it plays the present moment again, so
    /// that the change shows.
    pub(super) fn show_change(&mut self, stage: &mut Stage) -> Result<()> {
        self.counts.fill(None);
        stage.effect_files.iter_mut().for_each(|file| file.forget_dropped_births());
        if self.paused { self.scrub(stage, stage.game.time) } else { Ok(()) }
    }

    /// The length of the frame to simulate now, if any, given the seconds since the last one.
    pub(super) fn next_step(&mut self, stage: &mut Stage, elapsed: f64) -> Result<Option<f64>> {
        if stage.is_seeking() {
            return Ok(Some(0.0));
        }
        if self.paused {
            let is_wanted = self.steps_wanted > 0;
            self.steps_wanted = self.steps_wanted.saturating_sub(1);
            return Ok(is_wanted.then_some(self.step));
        }
        let is_over = !self.fits_effects || stage.effects_are_complete();
        if self.looping && stage.game.time >= self.length && is_over {
            stage.restart()?;
        }
        let step = if self.has_fixed_step { self.step } else { elapsed.min(LONGEST_STEP) };
        Ok(Some(step * self.speed))
    }

    /// Notes the particles after a frame, and lengthens the timeline if time has run off its end.
    pub(super) fn record(&mut self, stage: &Stage) {
        let time = stage.game.time;
        while time > self.length && !self.looping && self.length < f64::from(LATEST_SEEK) {
            self.length *= 2.0;
            let at = |n: usize| self.counts.get(n).copied().flatten();
            self.counts = std::array::from_fn(|n| at(2 * n).max(at(2 * n + 1)));
        }
        if let Some(count) = self.counts.get_mut((time / self.length * SAMPLES as f64) as usize) {
            *count = Some(stage.world.effects.stats().particles);
        }
    }
}
