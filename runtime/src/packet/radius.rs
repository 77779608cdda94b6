//! How far from a particle's centre its renderers draw, which bounds must allow for.

use std::f32::consts::FRAC_1_SQRT_2;

use super::{AssetNames, Facing, ParticleRenderer, RendererKind};

/// All that is drawn for a particle lies within `size * per_size + speed * per_speed` of its centre.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct DrawnRadius {
    /// Half the diagonal of a unit square, or the radius of the largest mesh if that is more.
    pub per_size: f32,
    /// Half the longest stretch, in seconds.
    pub per_speed: f32,
}

impl DrawnRadius {
    /// For an emitter with these renderers. A mesh that has no name yet is not drawn.
    pub fn of(renderers: &[ParticleRenderer], names: &AssetNames) -> Self {
        let mut radius = Self { per_size: FRAC_1_SQRT_2, per_speed: 0.0 };
        for renderer in renderers {
            match &renderer.kind {
                RendererKind::Sprite { facing: Facing::Velocity, stretch, .. } => {
                    radius.per_speed = radius.per_speed.max(stretch / 2.0);
                }
                RendererKind::Mesh { mesh, .. } => {
                    let named = names.meshes.get(mesh);
                    radius.per_size = radius.per_size.max(named.map_or(0.0, |it| it.radius));
                }
                _ => {}
            }
        }
        radius
    }

    /// What stretch adds to the radius. Speeds are measured as squares, which may have overflowed.
    #[inline]
    pub fn of_stretch(self, speed_squared: f32) -> f64 {
        f64::from((speed_squared.min(f32::MAX).sqrt() * self.per_speed).min(f32::MAX))
    }
}
