//! One instance's life cycle and pose, and what they make of a frame's time.
//!
//! A *substep* is one run of the effect's programs, which the public documents call a step. A frame
//! has one, or several with a fixed step, a warm-up or a seek, or none.

use super::InstanceId;
use super::clocks::{NEARLY, Times, least_time};
use super::error::EffectError;
use crate::effect::Cull;
use crate::math::Transform;
use framewright_jobs::with_default_float_mode;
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
    /// It is idle and costs a frame nothing, until it is activated again.
    Complete,
}

/// An instance's place: a transform without shear or uneven scale.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Pose {
    pub(crate) translation: DVec3,
    /// A quaternion. glam's own is aligned to 16 bytes, which would pad every instance.
    pub(crate) rotation: [f32; 4],
    /// It is negative in a mirrored pose. Any mirror is a rotation with all three axes reversed.
    pub(crate) scale: f32,
}

/// Unit axes that span less volume than this lie in a plane, and have no handedness.
const FLAT: f32 = 1e-5;

impl Pose {
    pub(crate) const IDENTITY: Self =
        Self { translation: DVec3::ZERO, rotation: [0.0, 0.0, 0.0, 1.0], scale: 1.0 };

    /// The pose keeps the transform's Y axis, the plane of its X axis, and its largest scale.
    #[inline]
    pub(crate) fn new(transform: &Transform) -> Result<Self, EffectError> {
        let Transform { translation, linear } = *transform;
        if linear == Mat3::IDENTITY && translation.as_vec3().is_finite() {
            return Ok(Self { translation, ..Self::IDENTITY });
        }
        Self::of_any(transform)
    }

    /// Kept out of line, so that the usual pose can be made in place.
    #[inline(never)]
    fn of_any(transform: &Transform) -> Result<Self, EffectError> {
        with_default_float_mode(|| Self::decompose(transform.translation, transform.linear))
    }

    fn decompose(translation: DVec3, linear: Mat3) -> Result<Self, EffectError> {
        let scale = linear.x_axis.length().max(linear.y_axis.length()).max(linear.z_axis.length());
        if !(linear.is_finite() && scale.is_finite() && translation.as_vec3().is_finite()) {
            return Err(EffectError::NotFinite("transform".into()));
        }
        // The axes are made unit vectors first, or a small scale would round the determinant to zero.
        let [x, y, z] = [linear.x_axis, linear.y_axis, linear.z_axis].map(Vec3::normalize_or_zero);
        let sign = if x.cross(y).dot(z) < -FLAT { -1.0 } else { 1.0 };
        let up = (linear.y_axis * sign).normalize_or(Vec3::Y);
        let back = (linear.x_axis * sign)
            .cross(up)
            .try_normalize()
            .unwrap_or_else(|| up.any_orthonormal_vector());
        let rotation = Quat::from_mat3(&Mat3::from_cols(up.cross(back), up, back)).to_array();
        // An emitter in local space divides by the scale.
        Ok(Self { translation, rotation, scale: scale.max(1e-6) * sign })
    }

    /// The pose with the same X and Y axes that does not mirror.
    pub(crate) fn unmirrored(self) -> Self {
        let [x, y, z, w] = self.rotation;
        // Half a turn about Z turns the two reversed axes forward again.
        if self.scale < 0.0 {
            Self { rotation: [y, -x, w, -z], scale: -self.scale, ..self }
        } else {
            self
        }
    }

    pub(crate) fn transform(&self) -> Transform {
        Transform::new(self.translation, Quat::from_array(self.rotation), Vec3::splat(self.scale))
    }
}

/// What the CPU keeps of an instance beside its clocks and the values that its programs read, which
/// are in its batch's columns.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Instance {
    /// It is zero in a vacant row.
    pub(crate) id: InstanceId,
    /// Where the host last put it. The pose that programs read moves there over the substeps of the
    /// next frame.
    pub(crate) pose: Pose,
    /// The point of the world that its particles' `f32` positions are measured from.
    pub(crate) local_origin: DVec3,
    /// Time that it must simulate before any other, to warm up or to seek.
    pub(crate) catch_up: f64,
    pub(crate) time_scale: f32,
    pub(crate) priority: f32,
    /// The number of the host's call that last started it.
    pub(crate) started: u32,
    /// Completions that the host has not yet been told of.
    pub(crate) finishes: u32,
    pub(crate) status: Status,
    pub(crate) paused: bool,
    /// What its budget has done to it, if the budget may yet bring it back.
    pub(crate) culled: Option<Cull>,
    /// For how many more substeps the pose and the parameters in its columns must be updated.
    pub(crate) changing_steps: u8,
    /// Its next substep starts at its new pose, and does not travel there from the old.
    pub(crate) teleports: bool,
    /// It has been paused since its last substep, or has been changed while no time passed. Then
    /// its next substep judges whether it has travelled or has been put somewhere else.
    pub(crate) resumes: bool,
    /// A seek takes the place of the next frame's time.
    pub(crate) is_seeking: bool,
    /// Whether its last substep was part of a warm-up or a seek.
    pub(crate) is_catching_up: bool,
}

/// One substep for an instance to take.
#[derive(Clone, Copy, Default)]
pub(crate) struct Substep {
    pub(crate) seconds: f32,
    /// The fraction of the way to the host's latest pose and parameters that it goes.
    pub(crate) blend: f32,
    /// The length of the substep before it, or zero if that is not known.
    pub(crate) last_seconds: f32,
    /// How many ordinary substeps it stands for.
    pub(crate) joined: u32,
}

/// The step of a warm-up or a seek, unless the effect has a fixed one.
pub(crate) const CATCH_UP_STEP: f32 = 1.0 / 60.0;

impl Instance {
    pub(crate) fn vacant() -> Self {
        Self {
            id: InstanceId::from_bits(0),
            pose: Pose::IDENTITY,
            local_origin: DVec3::ZERO,
            catch_up: 0.0,
            time_scale: 1.0,
            priority: 0.0,
            started: 0,
            finishes: 0,
            status: Status::Complete,
            paused: false,
            culled: None,
            changing_steps: 0,
            teleports: false,
            resumes: false,
            is_seeking: false,
            is_catching_up: false,
        }
    }

    pub(crate) fn is_vacant(&self) -> bool {
        self.id.to_bits() == 0
    }

    /// Whether only a call of the host's can make it step again.
    pub(crate) fn is_at_rest(&self) -> bool {
        self.status == Status::Complete && self.culled.is_none()
    }

    /// Starts it afresh. What the host has set stays.
    pub(crate) fn restart(&mut self, warm_up: f32) {
        let Self { id, pose, time_scale, priority, started, finishes, paused, .. } = *self;
        let kept =
            Self { id, pose, time_scale, priority, started, finishes, paused, ..Self::vacant() };
        *self = Self {
            status: Status::Pending,
            catch_up: warm_up.into(),
            local_origin: pose.translation,
            ..kept
        };
    }

    /// Notes a new pose or parameter. One substep moves the current value there, and a second the
    /// value from before the substep.
    pub(crate) fn mark_changed(&mut self) {
        self.changing_steps = 2;
        self.resumes |= self.is_held();
    }

    /// Returns false if it was complete already.
    pub(crate) fn complete(&mut self) -> bool {
        let was_running = self.status != Status::Complete;
        if was_running {
            (self.status, self.catch_up) = (Status::Complete, 0.0);
            // An instance that its budget will bring back has not finished.
            self.finishes += u32::from(self.culled.is_none());
        }
        was_running
    }

    /// Whether its time stands still.
    pub(crate) fn is_held(&self) -> bool {
        self.paused || self.time_scale == 0.0 || self.culled == Some(Cull::Pause)
    }

    /// Notes a frame of `seconds`, and returns what they are multiplied by for this instance.
    #[inline]
    pub(crate) fn begin_frame(&mut self, seconds: f32) -> f32 {
        if self.status == Status::Complete || std::mem::take(&mut self.is_seeking) {
            return 0.0;
        }
        self.resumes |= self.is_held() || (seconds == 0.0 && self.changing_steps == 2);
        if self.is_held() { 0.0 } else { self.time_scale }
    }

    /// Whether its next substep is part of a warm-up or a seek.
    #[inline]
    pub(crate) fn must_catch_up(&self, fixed_step: Option<f32>) -> bool {
        self.catch_up >= least_time(fixed_step)
    }

    /// Plans the next substep, all but its length. If it must catch up, the substep stands for `joined`
    /// ordinary ones, and the second result is the time that it has taken out of `catch_up`.
    #[inline]
    pub(crate) fn begin_substep(
        &mut self,
        times: Times,
        fixed_step: Option<f32>,
        joined: u32,
    ) -> (Substep, f64) {
        let last_seconds = (times.clock - times.clock_before).max(0.0) as f32;
        let substep = Substep { seconds: 0.0, blend: 1.0, last_seconds, joined };
        self.is_catching_up = self.must_catch_up(fixed_step);
        if !self.is_catching_up {
            let blend = fixed_step
                .map(|step| f64::from(step) / times.pending_time)
                .filter(|&it| it < NEARLY);
            return (Substep { blend: blend.map_or(1.0, |it| it as f32), ..substep }, 0.0);
        }
        let last = self.catch_up * NEARLY <= CATCH_UP_STEP.into();
        let step = fixed_step.unwrap_or(if last { self.catch_up as f32 } else { CATCH_UP_STEP });
        let seconds = f64::from(step) * f64::from(joined);
        self.catch_up -= seconds;
        self.teleports = true;
        (substep, seconds)
    }
}
