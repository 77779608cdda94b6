//! The velocity of something that the host moves in fixed steps.
//!
//! Such a thing jumps in some frames and stands still in the others. Its velocity is the length of
//! its last move over the fixed steps that made it, and holds until the next move is overdue.

use crate::tick::FixedSteps;
use glam::Vec3;

/// Frames' lengths are rounded to `f32`, so this share of a fixed step counts as a whole one.
const NEARLY: f32 = 0.999_999;

/// The last move of an instance, or of the rows of an array.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Pace {
    /// The steps that made it. `None` if a frame made it, or if it is over.
    pub(crate) steps: Option<FixedSteps>,
    /// How far it went. The rows of an array measure that themselves.
    pub(crate) travel: Vec3,
    /// Whether no substep has seen it yet.
    pub(crate) is_new: bool,
    /// The length of the first frame after it, and of all since that one.
    frames: Option<(f32, f32)>,
}

impl Pace {
    /// Notes a move that these fixed steps have made.
    pub(crate) fn add_move(&mut self, travel: Vec3, steps: FixedSteps) {
        let earlier = self.steps.filter(|earlier| self.is_new || earlier.last == steps.first);
        let (first, before) =
            earlier.map_or((steps.first, Vec3::ZERO), |it| (it.first, self.travel));
        let steps = Some(FixedSteps { first, ..steps });
        *self = Self { steps, travel: before + travel, is_new: true, frames: None };
    }

    /// Ends the move if a whole step has passed without another.
    pub(crate) fn add_frame(&mut self, seconds: f32) {
        let Some(steps) = self.steps.filter(|_| seconds > 0.0) else { return };
        // If the mover runs after the effects, its moves are seen a frame late. The time that it has
        // had then begins with the first frame, and otherwise it ends with this one.
        match &mut self.frames {
            None => self.frames = Some((seconds, 0.0)),
            Some((first, since))
                if self.is_new || *since + first.min(seconds) < steps.seconds * NEARLY =>
            {
                *since += seconds;
            }
            Some(_) => *self = Self::default(),
        }
    }

    pub(crate) fn velocity(&self) -> Option<Vec3> {
        Some(self.travel / self.steps?.total())
    }
}

/// All that is known of one instance's velocities beyond its places.
#[derive(Clone, Debug, Default)]
pub(crate) struct Paces {
    /// The velocity that the host has stated.
    pub(crate) stated: Option<Vec3>,
    pub(crate) own: Pace,
    /// By table, up to the last that a fixed step has moved.
    pub(crate) arrays: Vec<Pace>,
}

impl Paces {
    pub(crate) fn velocity(&self) -> Option<Vec3> {
        self.stated.or_else(|| self.own.velocity())
    }

    pub(crate) fn all_mut(&mut self) -> impl Iterator<Item = &mut Pace> {
        self.arrays.iter_mut().chain([&mut self.own])
    }
}
