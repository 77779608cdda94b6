//! The shapes of the colliders that can turn: boxes, capsules and height fields. `shapes.rs` says what
//! their code reads and gives.

use super::shapes::{CROSSING, FROM_CENTER, MEET_SPHERE, Shape, ShapeKind};

/// A box is at least a millimetre thick, or rounding would decide which side of it a particle lies on.
pub(super) const BOX_AXES: &str = "
    let x_axis = normalize(to_emitter_space(rotate(rotation, (1, 0, 0))));
    let y_axis = normalize(to_emitter_space(rotate(rotation, (0, 1, 0))));
    let z_axis = normalize(to_emitter_space(rotate(rotation, (0, 0, 1))));
    let half = max(size * (unit / 2), 5e-4);
    let is_solid = max(size.x, max(size.y, size.z)) > 0;";

/// The face that the point `at`, in the box's axes, is nearest to or furthest beyond. `past` has its
/// distances beyond the faces, and `gap` is the greatest of those.
pub(super) const NEAREST_FACE: &str = "
    let gap = max(past.x, max(past.y, past.z));
    let face = if(past.y >= gap, (0, 1, 0), if(past.x >= gap, (1, 0, 0), (0, 0, 1)));
    let normal = (x_axis * face.x + y_axis * face.y + z_axis * face.z) * if(dot(at, face) < 0, -1, 1);";

/// The line can enter only when it has passed the last of the faces that it starts beyond, and it does if
/// it is then within the others. After a contact the box is smaller by `inset`, so that a particle which
/// slides over a surface does not stumble over the edge of a box that is flush with that.
pub(super) const BOX: Shape = Shape {
    kind: ShapeKind::Collider,
    setup: &[BOX_AXES],
    moving: &["center", "x_axis", "y_axis", "z_axis", "half"],
    sweep: &[
        "
        let was = from - center_before;
        let now = from - center;
        let first = mix((dot(was, x_axis_before), dot(was, y_axis_before), dot(was, z_axis_before)),
            (dot(now, x_axis), dot(now, y_axis), dot(now, z_axis)), time);
        let now = position - center;
        let second = (dot(now, x_axis), dot(now, y_axis), dot(now, z_axis));
        let sizes = reach + abs(center);
        let blur = 2.5e-7 * ((dot(abs(x_axis), sizes), dot(abs(y_axis), sizes), dot(abs(z_axis), sizes)) + half);
        let inset = if(is_first_round, 0, 3 * blur);
        let first_half = mix(half_before, half, time) - inset;
        let second_half = half - inset;

        let side = clamp(first * 1e20, -1, 1);
        let first_past = abs(first) - first_half;
        let entries = saturate(first_past / max(first_past - (second * side - second_half), 1e-20));
        let entry = max(entries.x, max(entries.y, entries.z));
        let at = mix(first, second, entry);
        let past = abs(at) - mix(first_half, second_half, entry);
        let beyond = past - blur;
        let meets = is_solid && max(beyond.x, max(beyond.y, beyond.z)) <= 0;",
        NEAREST_FACE,
        "
        let anchor = center + normal * dot(half, face);
        let curvature = 0;
        let extent = 0;
        let turned = (x_axis - x_axis_before) * at.x + (y_axis - y_axis_before) * at.y + (z_axis - z_axis_before) * at.z;
        let shift = center - center_before + turned + normal * dot(half - half_before, face);
        let rise = dot(shift, normal);",
    ],
    crossing: &[],
};

pub(super) const CAPSULE_AXIS: &str = "
    let center = (from + to) / 2;
    let half = (to - from) / 2;
    let radius = max(radius * unit, 0);";

/// A capsule is made of spheres along its axis, and a line meets the one at the place where it enters
/// the endless cylinder, or comes nearest to that. Between the ends, motion along the axis does not count.
pub(super) const CAPSULE: Shape = Shape {
    kind: ShapeKind::Collider,
    setup: &[CAPSULE_AXIS],
    moving: &["center", "half", "radius"],
    sweep: &[
        FROM_CENTER,
        "
        let first = offset;
        let second = position - center;
        let first_half = mix(half_before, half, time);
        let offset = first - first_half * (dot(first, first_half) / max(dot(first_half, first_half), 1e-20));
        let travel = second - half * (dot(second, half) / max(dot(half, half), 1e-20)) - offset;",
        CROSSING,
        "
        let entry = excess / max(closing + root, 1e-30);
        let share = saturate(if(excess < 0 || discriminant > 0, entry, closing / max(dot(travel, travel), 1e-30)));
        let axis = mix(first_half, half, share);
        let along = dot(mix(first, second, share), axis) / max(dot(axis, axis), 1e-20);
        let ridge = if(abs(along) < 1, normalize(axis), 0);
        let center_before = center_before + half_before * clamp(along, -1, 1);
        let center = center + half * clamp(along, -1, 1);",
        FROM_CENTER,
        "
        let offset = offset - ridge * dot(offset, ridge);
        let travel = travel - ridge * dot(travel, ridge);",
        CROSSING,
        MEET_SPHERE,
        "let extent = extent + length(half);",
    ],
    crossing: &[],
};

/// The line is taken into the module's space, whose axes move if the emitter is in the other. After a
/// contact it is lifted a little, so that it does not find the triangle again that it lies on.
pub(super) const HEIGHT_FIELD: Shape = Shape {
    kind: ShapeKind::Terrain,
    setup: &["
        let origin = module_origin();
        let x_axis = to_module_space((1, 0, 0));
        let y_axis = to_module_space((0, 1, 0));
        let z_axis = to_module_space((0, 0, 1));"],
    moving: &["origin", "offset", "x_axis", "y_axis", "z_axis"],
    sweep: &["
        let was = from - origin_before;
        let now = from - origin;
        let first_before = x_axis_before * was.x + y_axis_before * was.y + z_axis_before * was.z;
        let first_now = x_axis * now.x + y_axis * now.y + z_axis * now.z;
        let first = mix(first_before - offset_before, first_now - offset, time);
        let now = position - origin;
        let second = x_axis * now.x + y_axis * now.y + z_axis * now.z - offset;
        let extent = dot(abs(origin), 1) + dot(abs(offset), unit);
        let lift = (0, if(is_first_round, 0, if(goes_on, 5e-7 * (dot(reach, 1) + extent) / unit, 1e20)), 0);
        let plane = trace_heights(field, is_local, first + lift, second + lift);

        let meets = dot(plane.xyz, plane.xyz) > 0;
        let normal = (dot(x_axis, plane.xyz), dot(y_axis, plane.xyz), dot(z_axis, plane.xyz)) * unit;
        let anchor = position + normal * ((plane.w - dot(second, plane.xyz)) * unit);
        let curvature = 0;
        let moved = first_before - first_now + (offset - offset_before);
        let shift = (dot(x_axis, moved), dot(y_axis, moved), dot(z_axis, moved)) * (unit * unit);
        let rise = dot(shift, normal);"],
    crossing: &[],
};
