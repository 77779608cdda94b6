//! What the host tells the processor about an FX.

use glam::{DVec3, Quat, Vec3};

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
    pub fn position(self, position: DVec3) -> Self {
        Self { position, ..self }
    }

    /// Sets [`rotation`](field@Self::rotation).
    #[must_use]
    pub fn rotation(self, rotation: Quat) -> Self {
        Self { rotation, ..self }
    }

    /// Sets [`velocity`](field@Self::velocity).
    #[must_use]
    pub fn velocity(self, velocity: Vec3) -> Self {
        Self { velocity, ..self }
    }

    /// Sets [`angular_velocity`](field@Self::angular_velocity).
    #[must_use]
    pub fn angular_velocity(self, angular_velocity: Vec3) -> Self {
        Self { angular_velocity, ..self }
    }
}

/// All that can change about an FX.
///
/// With a parent, its transform is relative to that, and it is predicted between full passs.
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
    pub fn on(parent: Parent, offset: Vec3) -> Self {
        Self { parent: Some(parent), ..Self::at(offset.as_dvec3()) }
    }

    /// Sets [`rotation`](field@Self::rotation).
    #[must_use]
    pub fn rotation(self, rotation: Quat) -> Self {
        Self { rotation, ..self }
    }

    /// Sets [`scale`](field@Self::scale).
    #[must_use]
    pub fn scale(self, scale: f32) -> Self {
        Self { scale, ..self }
    }

    /// Sets [`style`](field@Self::style).
    #[must_use]
    pub fn style(self, style: u16) -> Self {
        Self { style, ..self }
    }

    /// Sets [`hidden`](field@Self::hidden).
    #[must_use]
    pub fn hidden(self, hidden: bool) -> Self {
        Self { hidden, ..self }
    }

    /// Its parent, and its offset from that. An FX with no parent counts as its own, at rest.
    #[inline]
    pub(super) fn parent_and_offset(&self) -> (Parent, Vec3) {
        match self.parent {
            Some(parent) => (parent, self.position.as_vec3()),
            None => (Parent::at(self.position), Vec3::ZERO),
        }
    }

    /// Whether every number is finite as an `f32`, and the rotations can be normalised.
    #[inline]
    pub(super) fn is_valid(&self) -> bool {
        let is_near_unit = |rotation: Quat| (0.5..=2.0).contains(&rotation.length_squared());
        // Zero times a number is zero only if that is finite.
        let mut zero = self.position.as_vec3().extend(self.scale) * 0.0;
        let mut are_near_unit = is_near_unit(self.rotation);
        if let Some(Parent { position, rotation, velocity, angular_velocity }) = self.parent {
            zero += position.as_vec3().extend(0.0) * 0.0;
            zero += velocity.extend(0.0) * 0.0 + angular_velocity.extend(0.0) * 0.0;
            are_near_unit &= is_near_unit(rotation);
        }
        are_near_unit & !zero.is_nan()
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
