//! The part of the window that the panels leave free, and how the world appears in it.

use egui::{Pos2, Rect};
use framewright::glam::{DMat4, DVec2, DVec3, Vec4Swizzles};
use framewright::scene::View;

/// Positions in the window are in egui's points.
#[derive(Clone, Copy)]
pub(super) struct Viewport {
    /// The camera, with a lens that covers the whole window and centres the picture in `free`.
    pub(super) view: View,
    window: Rect,
    pub(super) free: Rect,
    /// How large the picture is, against one that fills the window.
    pub(super) scale: f64,
}

impl Viewport {
    /// `camera` has the window's shape. All that it sees is fitted into `free`, unless that is tiny.
    pub(super) fn new(camera: View, window: Rect, free: Rect) -> Self {
        let fitted = if free.size().min_elem() > 32.0 { free } else { window };
        let scale = f64::from((fitted.size() / window.size()).min_elem());
        let mut viewport = Self { view: camera, window, free, scale };
        let shift = DMat4::from_translation(viewport.to_clip(fitted.center()).extend(0.0));
        let shrink = DMat4::from_scale(DVec3::new(scale, scale, 1.0));
        viewport.view.projection = shift * shrink * camera.projection;
        viewport
    }

    pub(super) fn with_camera(self, camera: View) -> Self {
        Self::new(camera, self.window, self.free)
    }

    /// Where a point of the world appears, unless it is behind the camera.
    pub(super) fn project(&self, point: DVec3) -> Option<Pos2> {
        let seen = self.view.rotation.as_dquat().inverse() * (point - self.view.position);
        let clip = self.view.projection * seen.extend(1.0);
        let share = (clip.xy() / clip.w * DVec2::new(0.5, -0.5) + 0.5).as_vec2();
        (clip.w > 0.0 && share.is_finite()).then(|| self.window.lerp_inside([share.x, share.y]))
    }

    /// The line of sight through a position: a point on it, and its unit direction.
    pub(super) fn ray(&self, position: Pos2) -> (DVec3, DVec3) {
        let (unproject, clip) = (self.view.projection.inverse(), self.to_clip(position));
        let [near, far] = [0.0, 0.5].map(|depth| unproject.project_point3(clip.extend(depth)));
        let rotation = self.view.rotation.as_dquat();
        (self.view.position + rotation * near, rotation * (far - near).normalize())
    }

    fn to_clip(self, position: Pos2) -> DVec2 {
        let share = (position - self.window.min) / self.window.size();
        DVec2::new(2.0 * f64::from(share.x) - 1.0, 1.0 - 2.0 * f64::from(share.y))
    }
}
