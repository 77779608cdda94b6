//! Which records change in a frame.

use std::ops::Range;

use framewright::glam::{DVec3, Quat, Vec3};
use framewright::math::Transform;

/// How the changed records lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pattern {
    /// Each by itself.
    Random,
    /// In runs of a hundred.
    Clustered,
}

impl Pattern {
    /// `share` of the indices below `count`, in ascending order. `count` is a multiple of 100.
    pub fn pick(self, count: usize, share: f64, seed: u64) -> Vec<usize> {
        let run = if self == Self::Random { 1 } else { 100 };
        let runs = count / run;
        let mut picked =
            fastrand::Rng::with_seed(seed).choose_multiple(0..runs, (runs as f64 * share) as usize);
        picked.sort_unstable();
        picked.into_iter().flat_map(|n| n * run..(n + 1) * run).collect()
    }
}

/// The runs of consecutive numbers among ascending indices.
pub fn runs(indices: &[usize]) -> impl Iterator<Item = Range<usize>> {
    indices.chunk_by(|a, b| a + 1 == *b).map(|run| run[0]..run[0] + run.len())
}

/// One frame's moves, as the game hands them to every side.
pub(super) struct Moves {
    pub(super) indices: Vec<usize>,
    pub(super) transforms: Vec<Transform>,
}

impl Moves {
    pub(super) fn new(indices: Vec<usize>, frame: u64) -> Self {
        let rotation = Quat::from_rotation_y(frame as f32 + 1.0);
        let place =
            |&n: &usize| DVec3::new((n % 1000) as f64, frame as f64 + 1.0, (n / 1000) as f64);
        let transforms =
            indices.iter().map(|n| Transform::new(place(n), rotation, Vec3::ONE)).collect();
        Self { indices, transforms }
    }
}

/// Goes round a few frames of moves, so that no side finds the records that it writes in its cache.
pub(super) struct Cycle<'a> {
    frames: &'a [Moves],
    done: usize,
}

impl<'a> Cycle<'a> {
    pub(super) fn new(frames: &'a [Moves]) -> Self {
        Self { frames, done: 0 }
    }

    /// The next frame's number within the cycle, and its moves.
    pub(super) fn advance(&mut self) -> (usize, &'a Moves) {
        self.done += 1;
        (self.done % self.frames.len(), self.latest())
    }

    pub(super) fn latest(&self) -> &'a Moves {
        &self.frames[self.done % self.frames.len()]
    }
}
