//! What the host tells the processor about an FX.

use glam::{DVec3, Quat, Vec3, Vec3A};

#[inline(always)]
fn is_near_unit(rotation: Quat) -> bool {
    (0.5..=2.0).contains(&rotation.length_squared())
}

/// What carries an FX, as it is at the end of a fixed step.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Parent {
    /// Its place in the world.
    pub position: DVec3,
    /// Its rotation in the world.
    pub rotation: Quat,
    /// In metres a second.
    pub velocity: Vec3,
    /// Along the axis that it turns about, in the world's axes, in radians a second.
    pub angular_velocity: Vec3,
}

impl Parent {
    /// One that stands at `position`, unturned.
    #[inline]
    pub const fn at(position: DVec3) -> Self {
        Self {
            position,
            rotation: Quat::IDENTITY,
            velocity: Vec3::ZERO,
            angular_velocity: Vec3::ZERO,
        }
    }

    /// Sets [`position`](field@Self::position).
    #[must_use]
    #[inline]
    pub fn position(self, position: DVec3) -> Self {
        Self { position, ..self }
    }

    /// Sets [`rotation`](field@Self::rotation).
    #[must_use]
    #[inline]
    pub fn rotation(self, rotation: Quat) -> Self {
        Self { rotation, ..self }
    }

    /// Sets [`velocity`](field@Self::velocity).
    #[must_use]
    #[inline]
    pub fn velocity(self, velocity: Vec3) -> Self {
        Self { velocity, ..self }
    }

    /// Sets [`angular_velocity`](field@Self::angular_velocity).
    #[must_use]
    #[inline]
    pub fn angular_velocity(self, angular_velocity: Vec3) -> Self {
        Self { angular_velocity, ..self }
    }

    /// Whether every number is finite as an `f32`, and the rotation can be normalised.
    #[inline(always)]
    pub(super) fn is_valid(&self) -> bool {
        // Zero times a number is zero only if that is finite.
        let zero = self.position.as_vec3a() * 0.0
            + Vec3A::from(self.velocity) * 0.0
            + Vec3A::from(self.angular_velocity) * 0.0;
        is_near_unit(self.rotation) & !zero.is_nan()
    }
}

/// All that can change about an FX.
///
/// With a parent, its transform is relative to that, and it is predicted between full passes.
/// Without one its transform is the world's, and it glides there over the next step.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct FxState {
    /// What carries it.
    pub parent: Option<Parent>,
    /// Its place.
    pub position: DVec3,
    /// Its rotation.
    pub rotation: Quat,
    /// Its scale.
    pub scale: f32,
    /// The variant of its effect, which that reads as `element.style`.
    pub style: u16,
    /// Whether it spawns nothing. It keeps its slot.
    pub hidden: bool,
}

impl FxState {
    /// At a place in the world.
    #[inline]
    pub const fn at(position: DVec3) -> Self {
        Self {
            parent: None,
            position,
            rotation: Quat::IDENTITY,
            scale: 1.0,
            style: 0,
            hidden: false,
        }
    }

    /// At `offset` in a parent's frame.
    #[inline]
    pub fn on(parent: Parent, offset: Vec3) -> Self {
        Self { parent: Some(parent), ..Self::at(offset.as_dvec3()) }
    }

    /// Sets [`rotation`](field@Self::rotation).
    #[must_use]
    #[inline]
    pub fn rotation(self, rotation: Quat) -> Self {
        Self { rotation, ..self }
    }

    /// Sets [`scale`](field@Self::scale).
    #[must_use]
    #[inline]
    pub fn scale(self, scale: f32) -> Self {
        Self { scale, ..self }
    }

    /// Sets [`style`](field@Self::style).
    #[must_use]
    #[inline]
    pub fn style(self, style: u16) -> Self {
        Self { style, ..self }
    }

    /// Sets [`hidden`](field@Self::hidden).
    #[must_use]
    #[inline]
    pub fn hidden(self, hidden: bool) -> Self {
        Self { hidden, ..self }
    }

    /// Its parent. An FX with none counts as its own, at rest and unturned.
    #[inline(always)]
    pub(super) fn carrier(&self) -> Parent {
        self.parent.unwrap_or(Parent::at(self.position))
    }

    /// Whether every number is finite as an `f32`, and the rotations can be normalised.
    #[inline]
    pub(super) fn is_valid(&self) -> bool {
        let zero = self.position.as_vec3().extend(self.scale) * 0.0;
        self.carrier().is_valid() & is_near_unit(self.rotation) & !zero.is_nan()
    }
}

/// An FX to activate.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct FxDesc {
    pub(super) unique_id: u64,
    pub(super) subtype: u16,
    pub(super) is_burst: bool,
    pub(super) state: FxState,
}

impl FxDesc {
    /// One that lasts until it is released. No two active FX may share a `unique_id`, and machines
    /// that are to agree must use the same ones.
    pub fn attached(unique_id: u64, subtype: u16, state: FxState) -> Self {
        Self { unique_id, subtype, is_burst: false, state }
    }

    /// One that plays once, at the next full pass, and then goes back to the pool.
    pub fn burst(unique_id: u64, subtype: u16, state: FxState) -> Self {
        Self { unique_id, subtype, is_burst: true, state }
    }
}
