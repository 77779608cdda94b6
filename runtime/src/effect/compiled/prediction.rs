//! Predicts where an attached FX is shown between two ticks of the host's game logic.
//!
//! Each such tick gives an [`FxSample`], which is extrapolated until the next. The formula is
//! written once, over any kind of number. The compiler runs it on nodes of the intermediate form,
//! which gives the code of both targets. The FX processor runs it on floats, to learn how wrong the
//! prediction was when the next sample arrives.

use std::ops::{Add, Div, Mul, Sub};

/// For how many ticks of the game logic a sample is extrapolated. If the logic stalls, its FX stop
/// after that long.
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
    /// The rotation that applies `inner` first, and then this one.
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

/// A pose, measured from the parent's position in the sample. It also serves as the difference
/// between two poses.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FxPose<N> {
    pub(crate) offset: Triple<N>,
    pub(crate) rotation: Rotation<N>,
    pub(crate) scale: N,
}

/// What one tick of the game logic reported of an FX, apart from its parent's position. An FX with
/// no parent counts as its own parent, and stands still.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FxSample<N> {
    /// The parent's velocity.
    pub(crate) velocity: Triple<N>,
    /// The parent's angular velocity.
    pub(crate) spin: Triple<N>,
    /// The relative transform, turned into the world's axes by the parent's rotation.
    pub(crate) pose: FxPose<N>,
    /// The pose that was shown when this sample arrived, minus the pose that the sample gives. It
    /// fades out, so that the FX does not jump.
    pub(crate) error: FxPose<N>,
}

/// The time that all the FX of one instance share.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Clock<N> {
    /// Seconds since the sample arrived.
    pub(crate) elapsed: N,
    /// How old the sample was when it arrived. It is negative if the logic runs ahead.
    pub(crate) age: N,
    /// The length of a tick of the game logic.
    pub(crate) period: N,
}

/// How to use a sample at one instant.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Extrapolation<N> {
    /// How many seconds to extrapolate.
    pub(crate) ahead: N,
    /// How much of the error is left, from 1 down to 0.
    pub(crate) fade: N,
}

impl<N: Real> Clock<N> {
    #[inline(always)]
    pub(crate) fn moment(self, min: impl Fn(N, N) -> N) -> Extrapolation<N> {
        // The fade ends a little early, so that rounding cannot leave some of the error.
        let faded = min(self.elapsed * 1.0001, self.period) / self.period;
        Extrapolation {
            ahead: min(self.elapsed + self.age, self.period * HORIZON),
            fade: faded * -1.0 + 1.0,
        }
    }
}

impl<N: Real> FxSample<N> {
    pub(crate) const WORDS: usize = 22;

    #[inline(always)]
    pub(crate) fn from_words(w: [N; 22]) -> Self {
        Self {
            velocity: Triple(w[0], w[1], w[2]),
            spin: Triple(w[3], w[4], w[5]),
            pose: FxPose::from_words([w[6], w[7], w[8], w[9], w[10], w[11], w[12], w[13]]),
            error: FxPose::from_words([w[14], w[15], w[16], w[17], w[18], w[19], w[20], w[21]]),
        }
    }

    /// The parent's rotation over `seconds`, as the vector part of a quaternion whose real part is
    /// 1. Its length is the tangent of half the angle, from a series that stays finite.
    #[inline(always)]
    fn turn(&self, seconds: N) -> Triple<N> {
        let half = self.spin.times(seconds * 0.5);
        let square = half.dot(half);
        half.times((square * (2.0 / 15.0) + 1.0 / 3.0) * square + 1.0)
    }

    /// The offset from the parent to the FX, after the parent has turned by `turn`.
    #[inline(always)]
    fn turned_offset(&self, turn: Triple<N>) -> Triple<N> {
        let side = turn.cross(self.pose.offset);
        let Triple(x, y, z) = side.plus(turn.cross(side));
        let half = turn.dot(turn) * 0.5 + 0.5;
        self.pose.offset.plus(Triple(x / half, y / half, z / half))
    }

    /// Moves and turns the parent for so many seconds, and composes the relative transform.
    #[inline(always)]
    pub(crate) fn extrapolate(&self, seconds: N) -> FxPose<N> {
        let (turn, Rotation(axis, real)) = (self.turn(seconds), self.pose.rotation);
        let turned = axis.plus(turn.times(real)).plus(turn.cross(axis));
        FxPose {
            offset: self.velocity.times(seconds).plus(self.turned_offset(turn)),
            rotation: Rotation(turned, real - turn.dot(axis)),
            scale: self.pose.scale,
        }
    }

    /// The pose to show: the extrapolated pose, plus what is left of the error.
    #[inline(always)]
    pub(crate) fn show(&self, Extrapolation { ahead, fade }: Extrapolation<N>) -> FxPose<N> {
        let (pose, error) = (self.extrapolate(ahead), self.error);
        let axis = pose.rotation.0.plus(error.rotation.0.times(fade));
        FxPose {
            offset: pose.offset.plus(error.offset.times(fade)),
            rotation: Rotation(axis, pose.rotation.1 + error.rotation.1 * fade),
            scale: pose.scale + error.scale * fade,
        }
    }

    /// The velocity of the shown pose. `fading` is how much the fade falls in a second.
    #[inline(always)]
    pub(crate) fn velocity_at(&self, ahead: N, fading: N) -> Triple<N> {
        let sweep = self.spin.cross(self.turned_offset(self.turn(ahead)));
        self.velocity.plus(sweep).minus(self.error.offset.times(fading))
    }
}

impl<N: Real> FxPose<N> {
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
