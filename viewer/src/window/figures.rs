//! The lines of statistics in the window's corner.

use std::time::{Duration, Instant};

use crate::player::Player;

/// How often they are updated.
const REFRESH: Duration = Duration::from_millis(250);

/// The text, and the frames since it was written.
pub(super) struct Figures {
    pub(super) text: String,
    start: Instant,
    frames: u32,
    /// `Player::simulation` at the start.
    simulation: Duration,
}

impl Figures {
    pub(super) fn new() -> Self {
        Self { text: String::new(), start: Instant::now(), frames: 0, simulation: Duration::ZERO }
    }

    /// Counts a frame, and says whether it is to end with an [update](Self::update).
    pub(super) fn count_frame(&mut self) -> bool {
        self.frames += 1;
        self.start.elapsed() >= REFRESH
    }

    pub(super) fn update(&mut self, player: &Player) {
        let Player { stage, renderer, simulation, critical_path, .. } = player;
        let [frame_ms, simulation_ms] = [self.start.elapsed(), *simulation - self.simulation]
            .map(|total| total.as_secs_f64() * 1e3 / f64::from(self.frames));
        let rendered = renderer.as_ref().map(|it| it.status().rendered.clone()).unwrap_or_default();
        let (primitives, particles) =
            (stage.world.scene.len(), stage.world.effects.stats().particles);
        let (draws, bytes) = (rendered.draw_calls, rendered.scene_upload_bytes);
        let text = format!(
            "{frame_ms:.1} ms a frame, of which {simulation_ms:.2} ms simulation\n\
             Particles: {particles}  ·  Primitives: {primitives}  ·  Draws: {draws}  ·  Bytes uploaded: {bytes}\n\
             Critical path: {critical_path}"
        );
        *self = Self { text, simulation: *simulation, ..Self::new() };
    }
}
