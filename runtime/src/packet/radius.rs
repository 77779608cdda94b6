//! How far from a particle's centre its renderers draw, which bounds must allow for.

use std::f32::consts::FRAC_1_SQRT_2;

use glam::Vec4Swizzles;

use super::{AssetNames, DrawInput, Facing, ParticleRenderer, RendererKind};

/// All that is drawn for a particle lies within `size * per_size + speed * per_speed` of its centre.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct DrawnRadius {
    /// Half the diagonal of a unit square, or more if a mesh, a scale or a pivot reaches farther.
    /// Where a scale varies, the size is taken to be multiplied by it already.
    pub per_size: f32,
    /// Half the longest stretch, in seconds.
    pub per_speed: f32,
}

impl DrawnRadius {
    /// For an emitter with these renderers. A mesh that has no name yet is not drawn.
    pub fn of(renderers: &[ParticleRenderer], names: &AssetNames) -> Self {
        let mut radius = Self { per_size: FRAC_1_SQRT_2, per_speed: 0.0 };
        for renderer in renderers {
            let [scale, pivot] =
                [DrawInput::Scale, DrawInput::Pivot].map(|it| renderer.constant(it).abs());
            let reach = match &renderer.kind {
                RendererKind::Sprite { facing, stretch, .. } => {
                    if *facing == Facing::Velocity {
                        radius.per_speed = radius.per_speed.max(stretch * (0.5 + pivot.y));
                    }
                    ((0.5 + pivot) * scale).xy().length()
                }
                RendererKind::Mesh { mesh, .. } => {
                    let own = names.meshes.get(mesh).map_or(0.0, |it| it.radius);
                    (own + pivot.length()) * scale.xyz().max_element()
                }
                RendererKind::Ribbon { miter, .. } => {
                    (0.5 + pivot.x) * scale.x * if *miter { 2.0 } else { 1.0 }
                }
                _ => 0.0,
            };
            radius.per_size = radius.per_size.max(reach.min(f32::MAX));
        }
        radius
    }

    /// What stretch adds to the radius. Speeds are measured as squares, which may have overflowed.
    #[inline]
    pub fn of_stretch(self, speed_squared: f32) -> f64 {
        f64::from((speed_squared.min(f32::MAX).sqrt() * self.per_speed).min(f32::MAX))
    }
}
