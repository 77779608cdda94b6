//! The sun, the ambient light and point lights.

use glam::{DVec3, Vec3};

use super::error::{SceneError, require};

/// The light that reaches everything. Colours are linear: 1 shows a surface's own colour.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Lighting {
    /// The direction in which the sun stands, of any length but zero.
    pub to_sun: Vec3,
    /// The sun's light on a surface that faces it.
    pub sun_color: Vec3,
    /// The light on every surface.
    pub ambient: Vec3,
}

impl Default for Lighting {
    fn default() -> Self {
        Self::new(Vec3::new(0.35, 0.8, 0.5), Vec3::splat(0.8), Vec3::splat(0.25))
    }
}

impl Lighting {
    /// A sun and an ambient light.
    pub fn new(to_sun: Vec3, sun_color: Vec3, ambient: Vec3) -> Self {
        Self { to_sun, sun_color, ambient }
    }

    pub(crate) fn check(&self) -> Result<(), SceneError> {
        let direction = self.to_sun.try_normalize().is_some();
        require(direction, "the sun's direction", "finite and not zero")?;
        require(self.sun_color.is_finite() && self.ambient.is_finite(), "light colours", "finite")
    }
}

/// A light that falls off with the square of the distance, and fades to nothing at its range.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PointLight {
    /// Where it is.
    pub position: DVec3,
    /// Its linear colour on a surface that faces it from a distance of 1.
    pub color: Vec3,
    /// How far it reaches.
    pub range: f32,
    /// It shines in the views whose layer mask shares a bit with this.
    pub layers: u32,
}

impl PointLight {
    /// A point light in all layers.
    pub fn new(position: DVec3, color: Vec3, range: f32) -> Self {
        Self { position, color, range, layers: u32::MAX }
    }

    /// Sets [`layers`](Self#structfield.layers).
    #[must_use]
    pub fn layers(self, layers: u32) -> Self {
        Self { layers, ..self }
    }

    pub(crate) fn check(&self) -> Result<(), SceneError> {
        super::view::check_position(self.position)?;
        require(self.color.is_finite(), "light colours", "finite")?;
        require(
            self.range > 0.0 && self.range.is_finite(),
            "a light's range",
            "positive and finite",
        )
    }
}
