//! The corners of sprites.

use std::f32::consts::TAU;
use std::ops::Range;

use glam::{Mat3, Vec2, Vec3, Vec4Swizzles};

use super::reader::{SpanReader, rotate, unit_or};
use super::vertices::{Point, Triangles};
use crate::packet::{DrawInput, Facing, RendererKind};

/// Adds a quad for each of these particles, if the renderer is a sprite.
pub(super) fn expand(span: &SpanReader<'_>, particles: Range<usize>, triangles: &mut Triangles) {
    let &RendererKind::Sprite { stretch, .. } = span.kind else { return };
    for record in particles {
        let middle = span.center(record);
        let ([right, up], speed) = axes(span, record, middle);
        let size = span.size(record) * span.input(DrawInput::Scale, record).xy();
        let size = size + Vec2::new(0.0, speed * stretch);
        let pivot = span.input(DrawInput::Pivot, record);
        let corners = [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::ONE].map(|uv| {
            let offset = (Vec2::new(uv.x - 0.5, 0.5 - uv.y) - pivot.xy()) * size;
            (middle + right * offset.x + up * offset.y, uv)
        });
        let point = Point { record, next: record, share: 0.0, right, up };
        let first = triangles.add_vertices(span, &point, &corners);
        triangles.add_quad(span.sort_key(record, middle), [0, 1, 2, 3].map(|n| first + n));
    }
}

/// A sprite's own X and Y, and the speed that stretches it.
fn axes(span: &SpanReader<'_>, record: usize, middle: Vec3) -> ([Vec3; 2], f32) {
    let (mut right, mut up) = (span.camera.axes.x_axis, span.camera.axes.y_axis);
    let (mut speed, mut is_upright) = (0.0, false);
    let to_world = |direction| span.to_world(record, direction);
    match (span.given(DrawInput::Orientation, record), span.facing) {
        (Some(orientation), _) => {
            right = unit_or(to_world(rotate(orientation, Vec3::X)), right);
            up = unit_or(to_world(rotate(orientation, Vec3::Y)), up);
        }
        (None, Facing::Velocity | Facing::Axis(_)) => {
            let (eye, mut along) = (span.camera.to_eye(middle), to_world(span.direction(record)));
            if span.facing == Facing::Velocity {
                // Only the motion across the picture counts, so that the sprite is never seen edge on.
                along -= eye * along.dot(eye);
                speed = along.length();
            }
            up = unit_or(along, up);
            right = unit_or(up.cross(eye), right);
            is_upright = true;
        }
        (None, Facing::Plane(_)) => {
            let normal = span.direction(record);
            let across = unit_or(Vec3::Y.cross(normal), Vec3::X);
            right = unit_or(to_world(across), right);
            up = unit_or(to_world(normal.cross(across)), up);
        }
        (None, Facing::Camera) => {}
    }

    let angle = f32::from(span.records[record].rotation) * (TAU / 65536.0);
    let turned = match span.given(DrawInput::SpinAxis, record) {
        Some(axis) => {
            let (sin, cos) = (0.5 * angle).sin_cos();
            let spin = (unit_or(axis.xyz(), Vec3::Z) * sin).extend(cos);
            let axes = Mat3::from_cols(right, up, right.cross(up));
            [Vec3::X, Vec3::Y].map(|own| axes * rotate(spin, own))
        }
        None if is_upright || angle == 0.0 => [right, up],
        None => {
            let (sin, cos) = angle.sin_cos();
            [right * cos + up * sin, up * cos - right * sin]
        }
    };
    (turned, speed)
}
