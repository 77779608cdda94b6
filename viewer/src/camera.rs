//! A camera for scenes that bring none.

use framewright::glam::{BVec3, DQuat, DVec3, EulerRot};
use framewright::math::WorldBounds;
use framewright::scene::View;

const FOV_Y: f32 = 0.7;
/// How much of the picture's height or width the bounds may fill.
const FILL: f64 = 0.9;

/// Where a camera stands, as seen from the point that it looks at.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Viewpoint {
    /// Degrees from +Z toward +X.
    pub(crate) yaw: f64,
    /// Degrees above the horizon.
    pub(crate) pitch: f64,
    pub(crate) distance: Option<f64>,
}

/// Looks at `focus`. By default that is from the front, a little above and to the right, and from
/// just far enough to see all of `bounds`.
pub(crate) fn framing(
    bounds: WorldBounds,
    focus: DVec3,
    from: Option<Viewpoint>,
    aspect: f32,
) -> View {
    let usual = (0.55f64.atan(), 0.35f64.atan2(0.55f64.hypot(1.0)));
    let (yaw, pitch) = from.map_or(usual, |it| (it.yaw.to_radians(), it.pitch.to_radians()));
    let rotation = DQuat::from_euler(EulerRot::YXZ, yaw, -pitch, 0.0);
    let [right, up, back] = DVec3::AXES.map(|axis| rotation * axis);
    let slope = f64::from(FOV_Y / 2.0).tan() * FILL;

    let needed = (0..8).map(|n| {
        let signs = BVec3::new(n & 1 == 0, n & 2 == 0, n & 4 == 0);
        let corner =
            DVec3::select(signs, bounds.half_extent, -bounds.half_extent) + (bounds.center - focus);
        let aside = corner.dot(up).abs().max(corner.dot(right).abs() / f64::from(aspect));
        corner.dot(back) + aside / slope
    });
    let fitting = Some(needed.fold(0.0, f64::max)).filter(|&distance| distance > 1e-20);
    let distance = from.and_then(|it| it.distance).or(fitting).unwrap_or(1.0);
    // Depth is reversed, so a near plane this close costs no precision.
    View::perspective(FOV_Y, aspect, distance as f32 / 1000.0, f32::INFINITY)
        .placed(focus + back * distance, rotation.as_quat())
}
