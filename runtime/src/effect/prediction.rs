//! Where an attached FX is shown between two simulation ticks.
//!
//! The formula is written once, over any kind of number. The compiler runs it on nodes of the
//! intermediate form, which gives the code of both targets. The FX processor runs it on floats, to
//! learn how far the last prediction had strayed when the next truth arrives.

use std::ops::{Add, Div, Mul, Sub};

/// For how many simulation ticks a truth is extrapolated. When the logic stalls, its FX stop soon,
/// and do not fly off.
pub(crate) const HORIZON: f32 = 2.0;

/// A float, a vector of floats, or a node that computes one.
pub(crate) trait Real:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Add<f32, Output = Self>
    + Mul<f32, Output = Self>
{
}

impl<N> Real for N where
    N: Copy
        + Add<Output = N>
        + Sub<Output = N>
        + Mul<Output = N>
        + Div<Output = N>
        + Add<f32, Output = N>
        + Mul<f32, Output = N>
{
}

/// A vector. Its parts are spelled out, since a closure would not be inlined into SIMD code.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Triple<N>(pub(crate) N, pub(crate) N, pub(crate) N);

impl<N: Real> Triple<N> {
    #[inline(always)]
    pub(crate) fn plus(self, other: Self) -> Self {
        Self(self.0 + other.0, self.1 + other.1, self.2 + other.2)
    }

    #[inline(always)]
    pub(crate) fn minus(self, other: Self) -> Self {
        Self(self.0 - other.0, self.1 - other.1, self.2 - other.2)
    }

    #[inline(always)]
    pub(crate) fn times(self, factor: N) -> Self {
        Self(self.0 * factor, self.1 * factor, self.2 * factor)
    }

    #[inline(always)]
    pub(crate) fn dot(self, other: Self) -> N {
        self.0 * other.0 + self.1 * other.1 + self.2 * other.2
    }

    #[inline(always)]
    fn cross(self, Self(x, y, z): Self) -> Self {
        Self(self.1 * z - self.2 * y, self.2 * x - self.0 * z, self.0 * y - self.1 * x)
    }
}

/// A quaternion of any length but zero.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rotation<N>(pub(crate) Triple<N>, pub(crate) N);

impl<N: Real> Rotation<N> {
    /// `inner`, and then this.
    #[inline(always)]
    pub(crate) fn after(self, inner: Self) -> Self {
        let axis = inner.0.times(self.1).plus(self.0.times(inner.1)).plus(self.0.cross(inner.0));
        Self(axis, self.1 * inner.1 - self.0.dot(inner.0))
    }

    #[inline(always)]
    pub(crate) fn dot(self, other: Self) -> N {
        self.0.dot(other.0) + self.1 * other.1
    }

    #[inline(always)]
    pub(crate) fn apply(self, vector: Triple<N>) -> Triple<N> {
        let side = self.0.cross(vector);
        let Triple(x, y, z) = side.times(self.1).plus(self.0.cross(side));
        let half = self.dot(self) * 0.5;
        vector.plus(Triple(x / half, y / half, z / half))
    }
}

/// A pose, measured from the position that came with the truth. It also serves as the difference
/// between two.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shown<N> {
    pub(crate) offset: Triple<N>,
    pub(crate) rotation: Rotation<N>,
    pub(crate) scale: N,
}

/// What a simulation tick said of an FX, beside its parent's position. Without a parent, it is its
/// own, and stands still.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Truth<N> {
    pub(crate) velocity: Triple<N>,
    pub(crate) spin: Triple<N>,
    /// The relative transform, turned into the world's axes by the parent's rotation.
    pub(crate) pose: Shown<N>,
    /// What was being shown when this arrived, less what it calls for.
    pub(crate) error: Shown<N>,
}

/// The time of all the FX in a batch.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Clock<N> {
    /// Seconds since the truth arrived.
    pub(crate) elapsed: N,
    /// How old the truth was then. It is negative if the logic runs ahead.
    pub(crate) age: N,
    /// The length of a simulation tick.
    pub(crate) period: N,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Moment<N> {
    /// How many seconds to extrapolate.
    pub(crate) ahead: N,
    /// How much of the error is left, from 1 down to 0.
    pub(crate) fade: N,
}

impl<N: Real> Clock<N> {
    #[inline(always)]
    pub(crate) fn moment(self, least: impl Fn(N, N) -> N) -> Moment<N> {
        // The fade ends a little early, so that no rounding leaves a rest.
        let faded = least(self.elapsed * 1.0001, self.period) / self.period;
        Moment {
            ahead: least(self.elapsed + self.age, self.period * HORIZON),
            fade: faded * -1.0 + 1.0,
        }
    }
}

impl<N: Real> Truth<N> {
    pub(crate) const WORDS: usize = 22;

    #[inline(always)]
    pub(crate) fn from_words(w: [N; 22]) -> Self {
        Self {
            velocity: Triple(w[0], w[1], w[2]),
            spin: Triple(w[3], w[4], w[5]),
            pose: Shown::from_words([w[6], w[7], w[8], w[9], w[10], w[11], w[12], w[13]]),
            error: Shown::from_words([w[14], w[15], w[16], w[17], w[18], w[19], w[20], w[21]]),
        }
    }

    /// The axis of the parent's turn in so many seconds, for a quaternion whose last part is 1.
    /// Its length is the tangent of half the angle, by a series that never reaches a pole.
    #[inline(always)]
    fn turn(&self, seconds: N) -> Triple<N> {
        let half = self.spin.times(seconds * 0.5);
        let square = half.dot(half);
        half.times((square * (2.0 / 15.0) + 1.0 / 3.0) * square + 1.0)
    }

    /// From the parent to the FX, once the parent has turned.
    #[inline(always)]
    fn arm(&self, turn: Triple<N>) -> Triple<N> {
        let side = turn.cross(self.pose.offset);
        let Triple(x, y, z) = side.plus(turn.cross(side));
        let half = turn.dot(turn) * 0.5 + 0.5;
        self.pose.offset.plus(Triple(x / half, y / half, z / half))
    }

    /// Moves and turns the parent for so many seconds, and composes the relative transform.
    #[inline(always)]
    pub(crate) fn extrapolate(&self, seconds: N) -> Shown<N> {
        let (turn, Rotation(axis, real)) = (self.turn(seconds), self.pose.rotation);
        let turned = axis.plus(turn.times(real)).plus(turn.cross(axis));
        Shown {
            offset: self.velocity.times(seconds).plus(self.arm(turn)),
            rotation: Rotation(turned, real - turn.dot(axis)),
            scale: self.pose.scale,
        }
    }

    #[inline(always)]
    pub(crate) fn show(&self, Moment { ahead, fade }: Moment<N>) -> Shown<N> {
        let (pose, error) = (self.extrapolate(ahead), self.error);
        let axis = pose.rotation.0.plus(error.rotation.0.times(fade));
        Shown {
            offset: pose.offset.plus(error.offset.times(fade)),
            rotation: Rotation(axis, pose.rotation.1 + error.rotation.1 * fade),
            scale: pose.scale + error.scale * fade,
        }
    }

    /// The velocity of what is shown, while the fade falls by `fading` in a second.
    #[inline(always)]
    pub(crate) fn velocity_at(&self, ahead: N, fading: N) -> Triple<N> {
        let sweep = self.spin.cross(self.arm(self.turn(ahead)));
        self.velocity.plus(sweep).minus(self.error.offset.times(fading))
    }
}

impl<N: Real> Shown<N> {
    #[inline(always)]
    pub(crate) fn from_words([x, y, z, i, j, k, w, scale]: [N; 8]) -> Self {
        Self { offset: Triple(x, y, z), rotation: Rotation(Triple(i, j, k), w), scale }
    }

    #[inline(always)]
    pub(crate) fn words(&self) -> [N; 8] {
        let (Triple(x, y, z), Rotation(Triple(i, j, k), w)) = (self.offset, self.rotation);
        [x, y, z, i, j, k, w, self.scale]
    }
}
