//! One instance's life cycle, clocks and pose.

use super::InstanceId;
use super::error::EffectError;
use crate::effect::Cull;
use crate::math::Transform;
use glam::{DVec3, Mat3, Quat, Vec3};

/// Where an instance is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Status {
    /// It has been started, and has not yet taken a step.
    Pending,
    /// It spawns.
    Active,
    /// It no longer spawns, and its particles live on.
    Inactive,
    /// It is inactive and its particles are gone. It completes at its next step.
    Cleared,
    /// It is idle and costs next to nothing, until it is activated again.
    Complete,
}

/// An instance's place: a transform without shear, mirror or uneven scale.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Pose {
    pub(super) translation: DVec3,
    /// A quaternion. glam's own is aligned to 16 bytes, which would pad every instance.
    pub(super) rotation: [f32; 4],
    pub(super) scale: f32,
}

impl Pose {
    pub(super) const IDENTITY: Self =
        Self { translation: DVec3::ZERO, rotation: [0.0, 0.0, 0.0, 1.0], scale: 1.0 };

    /// It keeps the transform's Y axis, the plane of its X axis, and its largest scale.
    pub(super) fn new(transform: &Transform) -> Result<Self, EffectError> {
        let Transform { translation, linear } = *transform;
        if linear == Mat3::IDENTITY && translation.as_vec3().is_finite() {
            return Ok(Self { translation, ..Self::IDENTITY });
        }
        let scale = linear.x_axis.length().max(linear.y_axis.length()).max(linear.z_axis.length());
        if !(linear.is_finite() && scale.is_finite() && translation.as_vec3().is_finite()) {
            return Err(EffectError::NotFinite("transform".into()));
        }
        let up = linear.y_axis.normalize_or(Vec3::Y);
        let back =
            linear.x_axis.cross(up).try_normalize().unwrap_or_else(|| up.any_orthonormal_vector());
        let rotation = Quat::from_mat3(&Mat3::from_cols(up.cross(back), up, back)).to_array();
        // An emitter in local space divides by the scale.
        Ok(Self { translation, rotation, scale: scale.max(1e-6) })
    }

    pub(super) fn transform(&self) -> Transform {
        Transform::new(self.translation, Quat::from_array(self.rotation), Vec3::splat(self.scale))
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Instance {
    pub(super) id: InstanceId,
    /// Where the host last put it. The row follows, step by step.
    pub(super) pose: Pose,
    /// The point of the world that its particles' positions are measured from.
    pub(super) anchor: DVec3,
    pub(super) age: f64,
    /// Seconds since it was last triggered, at the end and at the start of its last step.
    pub(super) clock: f64,
    pub(super) clock_before: f64,
    /// Time from frames that it has not yet stepped through.
    pub(super) owed: f64,
    /// Time that it must step through first, to warm up or to seek.
    pub(super) catch_up: f64,
    pub(super) ticks: u32,
    pub(super) time_scale: f32,
    pub(super) priority: f32,
    /// The number of the host's call that last started it.
    pub(super) started: u32,
    /// Completions that the host has not yet been told of.
    pub(super) finishes: u32,
    pub(super) status: Status,
    pub(super) paused: bool,
    pub(super) culled: Option<Cull>,
    /// For how many steps the pose and the parameters in its row still change.
    pub(super) unsettled: u8,
    /// Its next step starts where it is, and not where it was.
    pub(super) jumps: bool,
    /// A seek takes the place of the next frame's time.
    pub(super) is_seeking: bool,
    pub(super) is_catching_up: bool,
}

/// A step for an instance to take.
pub(super) struct Stride {
    pub(super) seconds: f32,
    /// How much of the way to the host's latest pose and parameters it goes.
    pub(super) share: f32,
}

/// The step of a warm-up or a seek, unless the effect has a fixed one.
const CATCH_UP_STEP: f32 = 1.0 / 60.0;
/// Time for more fixed steps than this in one frame is dropped.
const MOST_STEPS: f64 = 64.0;
/// Steps are rounded to `f32`, so this much of one counts as all of it.
const NEARLY: f64 = 0.999;
/// A step so short that it would not move a clock, or would overflow a velocity, waits for more.
const SHORTEST: f64 = 1e-7;

impl Instance {
    pub(super) fn vacant() -> Self {
        Self {
            id: InstanceId::from_bits(0),
            pose: Pose::IDENTITY,
            anchor: DVec3::ZERO,
            age: 0.0,
            clock: 0.0,
            clock_before: 0.0,
            owed: 0.0,
            catch_up: 0.0,
            ticks: 0,
            time_scale: 1.0,
            priority: 0.0,
            started: 0,
            finishes: 0,
            status: Status::Complete,
            paused: false,
            culled: None,
            unsettled: 0,
            jumps: false,
            is_seeking: false,
            is_catching_up: false,
        }
    }

    pub(super) fn is_vacant(&self) -> bool {
        self.id.to_bits() == 0
    }

    pub(super) fn restart(&mut self, warm_up: f32) {
        let Self { id, pose, time_scale, priority, started, finishes, paused, .. } = *self;
        let kept =
            Self { id, pose, time_scale, priority, started, finishes, paused, ..Self::vacant() };
        *self = Self {
            status: Status::Pending,
            catch_up: warm_up.into(),
            anchor: pose.translation,
            ..kept
        };
    }

    pub(super) fn stir(&mut self) {
        self.unsettled = 2;
    }

    pub(super) fn complete(&mut self) {
        if self.status != Status::Complete {
            (self.status, self.owed, self.catch_up) = (Status::Complete, 0.0, 0.0);
            // One that its budget will bring back has not finished.
            self.finishes += u32::from(self.culled.is_none());
        }
    }

    fn is_held(&self) -> bool {
        self.paused || self.time_scale == 0.0 || self.culled == Some(Cull::Pause)
    }

    /// Gives the instance a frame's time.
    #[inline]
    pub(super) fn grant(&mut self, seconds: f32, fixed_step: Option<f32>) {
        if self.status == Status::Complete || std::mem::take(&mut self.is_seeking) {
            return;
        }
        if self.is_held() {
            // It must not smear what it spawns next along a way that it was carried while it stood.
            self.jumps = true;
            return;
        }
        self.owed += f64::from(seconds) * f64::from(self.time_scale);
        self.owed =
            self.owed.min(fixed_step.map_or(f32::MAX.into(), |step| f64::from(step) * MOST_STEPS));
    }

    #[inline]
    pub(super) fn has_stride(&self, fixed_step: Option<f32>) -> bool {
        let least = fixed_step.map_or(SHORTEST, |step| f64::from(step) * NEARLY);
        self.owed >= least || self.catch_up >= least
    }

    /// Takes the next step out of the time that it has, and advances its clocks.
    #[inline]
    pub(super) fn stride(&mut self, fixed_step: Option<f32>) -> Stride {
        self.is_catching_up =
            self.catch_up >= fixed_step.map_or(SHORTEST, |step| f64::from(step) * NEARLY);
        let stride = if self.is_catching_up {
            let last = self.catch_up * NEARLY <= CATCH_UP_STEP.into();
            let seconds =
                fixed_step.unwrap_or(if last { self.catch_up as f32 } else { CATCH_UP_STEP });
            self.catch_up -= f64::from(seconds);
            self.jumps = true;
            Stride { seconds, share: 1.0 }
        } else if let Some(seconds) = fixed_step {
            let share = f64::from(seconds) / self.owed;
            self.owed -= f64::from(seconds);
            Stride { seconds, share: if share < NEARLY { share as f32 } else { 1.0 } }
        } else {
            Stride { seconds: std::mem::take(&mut self.owed) as f32, share: 1.0 }
        };
        self.clock_before = self.clock;
        self.clock += f64::from(stride.seconds);
        self.age += f64::from(stride.seconds);
        stride
    }
}
