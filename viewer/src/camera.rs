//! A camera for scenes that bring none.

use framewright::glam::{BVec3, DVec3};
use framewright::math::WorldBounds;
use framewright::scene::View;

const FOV_Y: f32 = 0.7;
/// How much of the picture's height or width the bounds may fill.
const FILL: f64 = 0.9;

/// Looks from the front, a little above and to the right, from just far enough to see all of `bounds`.
pub(crate) fn framing(bounds: WorldBounds, aspect: f32) -> View {
    let back = DVec3::new(0.55, 0.35, 1.0).normalize();
    let right = DVec3::Y.cross(back).normalize();
    let up = back.cross(right);
    let slope = f64::from(FOV_Y / 2.0).tan() * FILL;

    let needed = (0..8).map(|n| {
        let signs = BVec3::new(n & 1 == 0, n & 2 == 0, n & 4 == 0);
        let corner = DVec3::select(signs, bounds.half_extent, -bounds.half_extent);
        let aside = corner.dot(up).abs().max(corner.dot(right).abs() / f64::from(aspect));
        corner.dot(back) + aside / slope
    });
    let distance =
        Some(needed.fold(0.0, f64::max)).filter(|&distance| distance > 1e-20).unwrap_or(1.0);
    // Depth is reversed, so a near plane this close costs no precision.
    View::perspective(FOV_Y, aspect, distance as f32 / 1000.0, f32::INFINITY)
        .looking(bounds.center + back * distance, bounds.center)
}
