//! The fields for an instance's place.

use egui::{DragValue, Ui};
use framewright::glam::{DVec3, EulerRot, Quat, Vec3};
use framewright::math::Transform;

use super::row;

/// An instance's transform as the user types it.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Pose {
    pub(super) position: DVec3,
    /// About X, Y and Z. The turn about Y is applied last.
    pub(super) degrees: DVec3,
    pub(super) scale: f32,
}

impl Default for Pose {
    fn default() -> Self {
        Self { position: DVec3::ZERO, degrees: DVec3::ZERO, scale: 1.0 }
    }
}

impl Pose {
    pub(super) fn transform(&self) -> Transform {
        let [x, y, z] = self.degrees.to_array().map(|it| it.to_radians() as f32);
        let rotation = Quat::from_euler(EulerRot::YXZ, y, x, z);
        Transform::new(self.position, rotation, Vec3::splat(self.scale))
    }

    /// Returns the new pose, if the user has changed it.
    pub(super) fn edit(self, ui: &mut Ui, shows_gizmo: &mut bool) -> Option<Self> {
        let (mut new, size) = (self, [62.0, ui.spacing().interact_size.y]);
        row(ui, "Position", |ui| {
            for part in new.position.as_mut() {
                ui.add_sized(size, DragValue::new(part).speed(0.02).fixed_decimals(2));
            }
        });
        row(ui, "Rotation", |ui| {
            for part in new.degrees.as_mut() {
                ui.add_sized(size, DragValue::new(part).max_decimals(1).suffix("°"));
            }
        });
        row(ui, "Scale", |ui| {
            ui.add_sized(size, DragValue::new(&mut new.scale).speed(0.01).range(0.01..=1000.0));
            ui.add_sized(size, egui::Checkbox::new(shows_gizmo, "Gizmo"));
            let reset = ui.add_enabled_ui(self != Self::default(), |ui| {
                ui.add_sized(size, egui::Button::new("Reset"))
            });
            if reset.inner.clicked() {
                new = Self::default();
            }
        });
        (new != self).then_some(new)
    }
}
