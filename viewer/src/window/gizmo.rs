//! The arrows by which an instance is dragged.

use egui::{Color32, Painter, Pos2, Shape, Stroke};
use framewright::glam::DVec3;

use super::viewport::Viewport;

/// The length of an arrow that lies across the line of sight, in points.
const ARROW: f64 = 64.0;
/// How near the pointer must be to grab a part.
const GRAB_DISTANCE: f32 = 9.0;
const AXIS_COLORS: [Color32; 3] = [
    Color32::from_rgb(226, 92, 92),
    Color32::from_rgb(128, 196, 92),
    Color32::from_rgb(92, 146, 236),
];

#[derive(Clone, Copy, PartialEq)]
enum Part {
    /// It slides over the ground, or across the picture if the camera is level with the ground.
    Center,
    Axis(usize),
}

/// The gizmo as it appears for an instance at `origin`.
pub(super) struct Gizmo {
    origin: DVec3,
    center: Pos2,
    /// An arrow that points at the camera has no tip, since it could not be dragged.
    tips: [Option<Pos2>; 3],
}

impl Gizmo {
    pub(super) fn new(viewport: &Viewport, origin: DVec3) -> Option<Self> {
        let center = viewport.project(origin)?;
        let aside = viewport.project(origin + viewport.view.rotation.as_dquat() * DVec3::X)?;
        let length = ARROW / f64::from(center.distance(aside));
        let tip = |axis| viewport.project(origin + axis * length);
        let tips = DVec3::AXES.map(|it| tip(it).filter(|tip| tip.distance(center) > 14.0));
        Some(Self { origin, center, tips })
    }

    fn part_at(&self, pointer: Pos2) -> Option<Part> {
        let arrows = self.tips.iter().enumerate().filter_map(|(axis, &tip)| {
            let arrow = tip? - self.center;
            let along = ((pointer - self.center).dot(arrow) / arrow.length_sq()).clamp(0.0, 1.0);
            Some((pointer.distance(self.center + along * arrow), Part::Axis(axis)))
        });
        let nearest = arrows.filter(|it| it.0 < GRAB_DISTANCE).min_by(|a, b| a.0.total_cmp(&b.0));
        let is_on_center = pointer.distance(self.center) < GRAB_DISTANCE + 2.0;
        is_on_center.then_some(Part::Center).or(nearest.map(|it| it.1))
    }

    /// Starts a drag, if the pointer is on a part.
    pub(super) fn grab(&self, viewport: &Viewport, pointer: Pos2) -> Option<Drag> {
        let (part, (_, sight)) = (self.part_at(pointer)?, viewport.ray(pointer));
        let normal = match part {
            Part::Center if sight.y.abs() > 0.15 => DVec3::Y,
            Part::Center => sight,
            Part::Axis(axis) => sight.reject_from(DVec3::AXES[axis]),
        };
        let drag = Drag { part, origin: self.origin, normal, grabbed: self.origin };
        Some(Drag { grabbed: drag.under(viewport, pointer)?, ..drag })
    }

    /// It is faint until the pointer is on it, so that it does not hide the effect.
    pub(super) fn paint(&self, painter: &Painter, pointer: Option<Pos2>, drag: Option<&Drag>) {
        let active = drag.map(|it| it.part).or_else(|| self.part_at(pointer?));
        let shade = |part, color: Color32| match active {
            Some(active) if active == part => Color32::from_rgb(255, 214, 92),
            Some(_) => color,
            None => color.gamma_multiply(0.6),
        };
        for (axis, tip) in self.tips.iter().enumerate() {
            let Some(tip) = *tip else { continue };
            let color = shade(Part::Axis(axis), AXIS_COLORS[axis]);
            let along = (tip - self.center).normalized();
            let (neck, wing) = (tip - 10.0 * along, 4.0 * along.rot90());
            painter.line_segment([self.center + 6.0 * along, neck], Stroke::new(2.0_f32, color));
            let head = vec![tip, neck + wing, neck - wing];
            painter.add(Shape::convex_polygon(head, color, Stroke::NONE));
        }
        let color = shade(Part::Center, Color32::from_gray(230));
        painter.circle_stroke(self.center, 6.0, Stroke::new(2.0_f32, color));
    }
}

/// A drag in progress. The pointer moves over a plane through the place where the instance was.
#[derive(Clone, Copy)]
pub(super) struct Drag {
    part: Part,
    origin: DVec3,
    normal: DVec3,
    /// The point of the plane that was under the pointer at the start.
    grabbed: DVec3,
}

impl Drag {
    /// Where the instance belongs now. There is no such place if the pointer is above the horizon.
    pub(super) fn position(&self, viewport: &Viewport, pointer: Pos2) -> Option<DVec3> {
        let moved = self.under(viewport, pointer)? - self.grabbed;
        Some(match self.part {
            Part::Center => self.origin + moved,
            Part::Axis(axis) => self.origin + moved * DVec3::AXES[axis],
        })
    }

    fn under(&self, viewport: &Viewport, pointer: Pos2) -> Option<DVec3> {
        let (eye, sight) = viewport.ray(pointer);
        let distance = (self.origin - eye).dot(self.normal) / sight.dot(self.normal);
        (0.0..1e7).contains(&distance).then(|| eye + sight * distance)
    }
}

#[cfg(test)]
mod tests {
    use egui::{Rect, pos2, vec2};
    use framewright::scene::View;

    use super::*;

    #[test]
    fn instance_stays_under_the_pointer_and_an_arrow_moves_it_along_one_axis() {
        let window = Rect::from_min_max(Pos2::ZERO, pos2(800.0, 400.0));
        let (free, origin) = (window.with_max_x(500.0), DVec3::new(1e5, 1.0, 2.0));
        for lens in [
            View::perspective(1.0, 2.0, 0.1, f32::INFINITY),
            View::orthographic(8.0, 4.0, 0.0, 99.0),
        ] {
            let camera = lens.looking(origin + DVec3::new(3.0, 4.0, 6.0), origin);
            let viewport = Viewport::new(camera, window, free);
            let gizmo = Gizmo::new(&viewport, origin).unwrap();
            assert!(gizmo.center.distance(free.center()) < 0.01);
            assert!(gizmo.grab(&viewport, gizmo.center + vec2(90.0, 0.0)).is_none());

            let dragged = |from, to| gizmo.grab(&viewport, from)?.position(&viewport, to);
            let to = gizmo.center + vec2(70.0, 30.0);
            let place = dragged(gizmo.center, to).unwrap();
            assert!(viewport.project(place).unwrap().distance(to) < 0.01);
            assert!((place.y - origin.y).abs() < 1e-6);
            for (axis, tip) in DVec3::AXES.into_iter().zip(gizmo.tips.map(Option::unwrap)) {
                let moved =
                    dragged(tip, tip + (tip - gizmo.center) + vec2(3.0, 3.0)).unwrap() - origin;
                assert!(moved.normalize().abs_diff_eq(axis, 1e-9), "{moved}");
            }
        }
    }
}
