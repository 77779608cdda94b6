//! Makes a height field of the scene as it is seen from above, for `CollideHeightField`.

use anyhow::{Context, Result};
use framewright::glam::{DVec2, DVec3, Vec2, Vec3Swizzles};
use framewright::math::WorldBounds;
use framewright::particles::HeightField;

use crate::collision::Colliders;

/// The cells along the longer side of the models.
const CELLS: f64 = 256.0;
/// How far a floor with no models on it reaches from the origin, in metres.
const BARE_FLOOR: f64 = 1000.0;

/// `models` holds all that `colliders` has beside its floor. With neither there is no field.
pub(crate) fn survey(
    colliders: &Colliders,
    models: Option<WorldBounds>,
) -> Result<Option<HeightField>> {
    let field = match (models.filter(|it| it.half_extent.xz() != DVec2::ZERO), colliders.floor) {
        (None, None) => return Ok(None),
        (None, Some(height)) => {
            let corner = DVec3::new(-BARE_FLOOR, height, -BARE_FLOOR);
            HeightField::new(&[0.0; 4], 2, Vec2::splat(2.0 * BARE_FLOOR as f32), corner)
        }
        (Some(models), floor) => {
            let spacing = 2.0 * models.half_extent.xz().max_element() / CELLS;
            // A floor goes on around the models, as far as they are long.
            let border = if floor.is_some() { CELLS } else { 0.0 };
            let cells = (2.0 * models.half_extent.xz() / spacing).ceil().max(DVec2::ONE);
            let [columns, rows] = (cells + 2.0 * border + 1.0).to_array().map(|it| it as usize);
            let corner = models.min().xz() - border * spacing;
            let bottom = floor.unwrap_or(models.min().y);
            let (low, high) = (bottom - spacing, models.max().y.max(bottom) + spacing);
            let height = |n: usize| {
                let at = corner + spacing * DVec2::new((n % columns) as f64, (n / columns) as f64);
                let is_over =
                    (at - models.center.xz()).abs().cmple(models.half_extent.xz() + spacing);
                let cast = || colliders.cast(at.extend(high).xzy(), at.extend(low).xzy());
                let hit = is_over.all().then(cast).flatten();
                hit.map_or(0.0, |hit| high + (low - high) * f64::from(hit.fraction) - bottom) as f32
            };
            let heights = Vec::from_iter((0..columns * rows).map(height));
            let corner = corner.extend(bottom).xzy();
            HeightField::new(&heights, columns, Vec2::splat(spacing as f32), corner)
        }
    };
    field.map(Some).context("the scene cannot be made into a height field")
}
