//! A camera that turns about a point. Drags are measured in heights of the window.

use std::f64::consts::{FRAC_PI_2, PI};

use framewright::glam::{DMat4, DQuat, DVec2, DVec3, EulerRot};
use framewright::scene::View;

/// How far from its start the camera can zoom, either way.
const ZOOM_RANGE: f64 = 500.0;

pub(super) struct Orbit {
    /// The view as it was when the user took it over.
    pub(super) original: View,
    pivot: DVec3,
    distance: f64,
    yaw: f64,
    pitch: f64,
    /// The zoom, from 1 at the start. It scales an orthographic view, and moves any other closer.
    magnification: f64,
}

impl Orbit {
    /// Starts where `view` is, and turns about the point ahead of it that is as far as `focus`.
    pub(super) fn new(view: View, focus: DVec3) -> Self {
        let rotation = view.rotation.as_dquat().normalize();
        let (yaw, pitch, _) = rotation.to_euler(EulerRot::YXZ);
        let distance = Some(view.position.distance(focus)).filter(|&it| it > 0.0).unwrap_or(1.0);
        let pivot = view.position - rotation * DVec3::Z * distance;
        Self { original: view, pivot, distance, yaw, pitch, magnification: 1.0 }
    }

    pub(super) fn turn(&mut self, drag: DVec2) {
        self.yaw -= PI * drag.x;
        self.pitch = (self.pitch - PI * drag.y).clamp(-FRAC_PI_2, FRAC_PI_2);
    }

    /// What lies at the pivot follows the cursor.
    pub(super) fn pan(&mut self, drag: DVec2) {
        let depth = if self.is_orthographic() { 1.0 } else { self.distance };
        let height = 2.0 * depth / (self.original.projection.y_axis.y * self.magnification);
        self.pivot += self.rotation() * DVec3::new(-drag.x, drag.y, 0.0) * height;
    }

    pub(super) fn zoom(&mut self, notches: f64) {
        self.magnification =
            (self.magnification * 1.15f64.powf(notches)).clamp(1.0 / ZOOM_RANGE, ZOOM_RANGE);
    }

    pub(super) fn view(&self) -> View {
        let (mut view, mut distance) = (self.original, self.distance);
        if self.is_orthographic() {
            view.projection *= DMat4::from_scale(DVec2::splat(self.magnification).extend(1.0));
        } else {
            distance /= self.magnification;
        }
        view.placed(self.pivot + self.rotation() * DVec3::Z * distance, self.rotation().as_quat())
    }

    fn rotation(&self) -> DQuat {
        DQuat::from_euler(EulerRot::YXZ, self.yaw, self.pitch, 0.0)
    }

    fn is_orthographic(&self) -> bool {
        self.original.projection.w_axis.w != 0.0
    }
}

#[cfg(test)]
mod tests {
    use framewright::packet::ClipSpace;

    use super::*;

    #[test]
    fn focus_stays_in_the_middle_while_turning_and_follows_a_pan() {
        let (focus, eye) = (DVec3::new(1e6, 2.0, 3.0), DVec3::new(1e6 + 3.0, 6.0, 3.0));
        for lens in
            [View::perspective(1.0, 1.0, 0.1, 99.0), View::orthographic(4.0, 4.0, 0.0, 99.0)]
        {
            let mut orbit = Orbit::new(lens.looking(eye, focus), focus);
            let is_at = |orbit: &Orbit, wanted: DVec2| {
                let view = orbit.view();
                let clip = view
                    .clip_from_relative(ClipSpace::default())
                    .project_point3(focus - view.position);
                clip.truncate().abs_diff_eq(wanted, 1e-5)
            };
            assert!(orbit.view().position.abs_diff_eq(eye, 1e-5));
            orbit.turn(DVec2::new(0.3, 9.0));
            orbit.zoom(3.0);
            assert!(is_at(&orbit, DVec2::ZERO) && orbit.view().position.y > focus.y + 3.0);
            orbit.pan(DVec2::new(0.25, -0.1));
            assert!(is_at(&orbit, DVec2::new(0.5, -0.2)));
        }
    }
}
