//! Which moments a run plays, and which of them it keeps as pictures.

use anyhow::Result;
use framewright::glam::DVec3;
use framewright::math::WorldBounds;

use crate::arguments::RunOptions;
use crate::sheet::Sheet;
use crate::stage::{Stage, union};
use crate::trial::Trial;

/// The frames of a run off screen. They are counted from 1.
pub(crate) struct Schedule {
    /// The time of the first frame, if the run seeks to it.
    seek: Option<f32>,
    pub(crate) dt: f64,
    pub(crate) frames: u64,
    pub(crate) sheet: Option<Sheet>,
}

impl Schedule {
    pub(crate) fn new(options: &RunOptions, sheet: Option<Sheet>, stage: &Stage) -> Result<Self> {
        let is_one_moment = options.seek.is_some() && sheet.is_none();
        let frames = options.frames.unwrap_or(if is_one_moment { 1 } else { 120 });
        let mut schedule = Self { seek: options.seek, dt: options.step(), frames, sheet };
        if let Some(sheet) = sheet.filter(|_| options.frames.is_none())
            && let Some(life) = Trial::new(stage, None)?.life()?
        {
            let rest = life - f64::from(options.seek.unwrap_or(0.0));
            if rest > 0.0 && options.dt.is_none() {
                // A flash can be over in fewer ordinary frames than the sheet has cells.
                schedule.dt = schedule.dt.min(rest / sheet.cells() as f64);
            }
            if rest > 0.0 && schedule.dt > 0.0 {
                schedule.frames = ((rest / schedule.dt + 1e-6) as u64).max(1);
            }
        }
        Ok(schedule)
    }

    /// The time that a frame shows, in seconds.
    pub(crate) fn time_of(&self, frame: u64) -> f64 {
        self.seek.map_or(self.dt, f64::from) + (frame - 1) as f64 * self.dt
    }

    /// The frames whose pictures are kept, in order. The last frame is always one.
    pub(crate) fn kept_frames(&self) -> Vec<u64> {
        self.sheet.map_or(vec![self.frames], |sheet| sheet.choose(self.frames))
    }

    /// Where the particles go, for the camera to frame. For a sheet that is over the whole run.
    /// Otherwise it is over the first seconds, so that the camera stays put whatever `--frames` is.
    pub(crate) fn particle_bounds(&self, stage: &Stage) -> Result<Option<WorldBounds>> {
        use std::iter::repeat_n;
        if stage.effect_files.is_empty() {
            return Ok(None);
        }
        if self.sheet.is_some() {
            let frames = self.frames - u64::from(self.seek.is_some());
            let steps = frames.min(60);
            let dt = (frames as f64 * self.dt / steps.max(1) as f64).min(f32::MAX.into());
            let steps = self.seek.map(|_| 0.0).into_iter().chain(repeat_n(dt, steps as usize));
            return Trial::new(stage, self.seek)?.bounds(steps);
        }
        let steps = repeat_n(0.125 / 4.0, 4).chain(repeat_n(0.125, 23));
        let sought = self.seek.map(|time| Trial::new(stage, Some(time))?.bounds([0.0]));
        let all = union(Trial::new(stage, None)?.bounds(steps)?, sought.transpose()?.flatten());
        // A cloud of particles is roughly round, so the camera need not make room for the box's corners.
        let round = DVec3::new(0.6, 1.0, 0.6);
        Ok(all.map(|all| WorldBounds { half_extent: all.half_extent * round, ..all }))
    }
}
