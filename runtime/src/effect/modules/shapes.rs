//! The shapes of colliders and kill volumes, as code that tests a stretch of a particle's path.
//!
//! A shape's `setup` runs on the module's inputs at both ends of the step. Each of its `moving`
//! values is then known as `name` for the end, and as `name_before` for the start. Times are
//! fractions of the step. `compiler/contacts` runs the `sweep`.
//!
//! The sweep of a collider looks at the path from `from`, at `time`, to `position`. It gives:
//!
//! | Name | Meaning |
//! |---|---|
//! | `meets` | Whether the path may touch the shape |
//! | `anchor`, `normal` | The plane that is tangent there, as it lies at the end of the step |
//! | `curvature` | How the surface bends away from that plane: 1 over a radius, or 0 |
//! | `ridge` | A direction in which it does not bend after all, as along a cylinder. By default there is none. |
//! | `shift`, `rise` | How far the surface moves in the step, and how far along the normal |
//! | `extent` | A length beyond the coordinates, whose rounding blurs the surface |
//!
//! The sweep of a volume looks at the line from `start`, at `start_time`, to `end`, at `end_time`.
//! It gives whether it `spares` the particle. Its `crossing` gives the `share` of the line at which one dies.
//! The line may end up to `tolerance` into the volume, and graze it by `skin`. The arc that the
//! particle has really flown is the Bézier curve whose control point lies `bulge` from the middle of the line.

/// The part of a module that is swept along the path.
pub(crate) struct Shape {
    pub(crate) kind: ShapeKind,
    pub(super) setup: &'static [&'static str],
    /// The first, if any, is the point that places the shape.
    pub(crate) moving: &'static [&'static str],
    pub(crate) sweep: &'static [&'static str],
    /// What goes on from a volume's sweep, if anyone needs the place of a death.
    pub(crate) crossing: &'static [&'static str],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ShapeKind {
    Collider,
    /// A collider that fills all the space behind its `point` and `normal`.
    Plane,
    /// A collider that only knows the lines that it is asked about. Its sweep starts at `safe`, and
    /// also gives `clear`, a point of that line just short of the surface.
    Host,
    /// A collider that has hollows, so that a particle can meet it several times in a step.
    Terrain,
    Volume,
}

impl ShapeKind {
    pub(crate) fn is_convex(self) -> bool {
        matches!(self, Self::Collider | Self::Plane)
    }
}

/// A plane has no marks on it, so it moves only along its normal.
pub(super) const PLANE: Shape = Shape {
    kind: ShapeKind::Plane,
    setup: &["let normal = normalize(to_emitter_space(normal));"],
    moving: &["point", "normal"],
    sweep: &["
        let meets = true;
        let anchor = point;
        let curvature = 0;
        let extent = 0;
        let rise = dot(from, normal_before - normal)
            + (dot(point, normal) - dot(point_before, normal_before));
        let shift = normal * rise;"],
    crossing: &[],
};

/// Where the line from `offset`, along `travel`, crosses a sphere about the origin whose radius goes
/// from `first_radius` by `growth`. It enters at the share `excess / (closing + root)`. The
/// discriminant is in a form that does not cancel for a small sphere far away.
pub(super) const CROSSING: &str = "
    let closing = first_radius * growth - dot(offset, travel);
    let excess = dot(offset, offset) - first_radius * first_radius;
    let width = travel * first_radius - offset * growth;
    let miss = cross(offset, travel);
    let discriminant = dot(width, width) - dot(miss, miss);
    let root = sqrt(max(discriminant, 0));";

/// The path as it is seen from a sphere's centre.
pub(super) const FROM_CENTER: &str = "
    let offset = from - mix(center_before, center, time);
    let first_radius = mix(radius_before, radius, time);
    let travel = position - center - offset;
    let growth = radius - first_radius;";

/// A particle that has settled on a sphere slides over it, so the straight line cuts through.
pub(super) const MEET_SPHERE: &str = "
    let enters = excess < 0 || (discriminant > 0 && excess < closing + root);
    let is_clear = is_settled && distance(position, center) > radius - 5e-7 * (radius + length(reach));
    let meets = enters && !is_clear;
    let normal = normalize(offset + travel * saturate(excess / max(closing + root, 1e-30)));
    let anchor = center + normal * radius;
    let curvature = 1 / max(radius, 1e-9);
    let extent = radius;
    let shift = center - center_before + normal * (radius - radius_before);
    let rise = dot(shift, normal);";

pub(super) const SPHERE: Shape = Shape {
    kind: ShapeKind::Collider,
    setup: &["let radius = max(radius * unit, 0);"],
    moving: &["center", "radius"],
    sweep: &[FROM_CENTER, CROSSING, MEET_SPHERE],
    crossing: &[],
};

const LINE_TO_TRACE: &str = "
    let line = position - safe;
    let line = if(goes_on, line + normalize(line) * 0.002, 0);";

/// Particles keep a millimetre off the host's surfaces, so that its own rounding cannot let them
/// through. The line is a little longer than the path, to find the surface that one rests on. A
/// line that grazes a surface finds it late, and a particle that is already closer is not pushed
/// back out, or it would never come to rest.
const MEET_TRACED: &str = "
    let meets = hit.w <= 1;
    let normal = normalize(hit.xyz);
    let margin = clamp(-dot(line, normal) * hit.w, min(2e-4 + dot(abs(safe), 5e-7), 0.001), 0.001);
    let anchor = safe + line * hit.w + normal * margin;
    let clear = safe + line * saturate(hit.w + margin / min(dot(line, normal), -1e-20));
    let curvature = 0;
    let extent = 0;
    let shift = vec3(0);
    let rise = 0;";

pub(super) const HOST: Shape = Shape {
    kind: ShapeKind::Host,
    setup: &[],
    moving: &[],
    sweep: &[LINE_TO_TRACE, "let hit = trace(safe, safe + line);", MEET_TRACED],
    crossing: &[],
};

pub(super) const DEPTH: Shape = Shape {
    sweep: &[LINE_TO_TRACE, "let hit = trace_depth(safe, safe + line);", MEET_TRACED],
    ..HOST
};

/// `first`, `middle` and `second` are the heights of the arc's three points over the plane. Between two
/// ends that are above it, the arc dips below if `middle` is further down than their geometric mean.
pub(super) const HALF_SPACE: Shape = Shape {
    kind: ShapeKind::Volume,
    setup: &["let normal = to_emitter_space(normal);"],
    moving: &["point", "normal"],
    sweep: &["
        let before = vec4(normal_before, -dot(point_before, normal_before));
        let now = vec4(normal, -dot(point, normal));
        let slack = tolerance * length(normal);
        let sag = dot(bulge, normal) + slack;
        let may_dip = sag < 0;
        let first = dot(vec4(1, start), mix(before, now, start_time).wxyz);
        let second = dot(vec4(1, end), mix(before, now, end_time).wxyz);
        let middle = (first + second) * 0.5 + sag;
        let ends_above = second >= -slack;
        let spares = ends_above && !(may_dip && middle * abs(middle) + abs(first * second) < 0);"],
    // In another order, `first` shares no operation with the sweep's, so either can be skipped alone.
    crossing: &["
        let first = dot(vec4(start, 1), mix(before, now, start_time));
        let middle = (first + second) * 0.5 + sag;
        let root = sqrt(max(middle * middle - first * second, 0));
        let share = saturate(first / (first - if(ends_above, middle - root, second)));"],
};

/// A particle dies a little short of the volume, so that one which is born from its death is not
/// born inside. Whether it dies is decided at its nearest approach, which costs less than the crossing.
pub(super) const BALL: Shape = Shape {
    kind: ShapeKind::Volume,
    setup: &["let radius = radius * unit;"],
    moving: &["center", "radius"],
    sweep: &[
        "
        let offset = start - mix(center_before, center, start_time);
        let end_offset = end - mix(center_before, center, end_time);
        let end_radius = mix(radius_before, radius, end_time);
        let skin = 5e-7 * (1 + dot(abs(center), 1)) + 2e-6 * abs(end_radius);
        let inset = if(outside, 0, skin);
        let first_radius = max(mix(radius_before, radius, start_time) - inset, 0);
        let growth = max(end_radius - inset, 0) - first_radius;
        let travel = end_offset - offset;
        let nearest = saturate(-dot(offset, travel) / max(dot(travel, travel), 1e-30));
        let gap = offset + travel * nearest;
        let radius_there = first_radius + growth * nearest;
        let passes = radius_there * radius_there <= dot(gap, gap);
        let slack = tolerance * (1 + abs(end_radius));
        let end_distance = length(end_offset);
        let spares = if(outside, end_distance < end_radius + slack, end_distance >= end_radius - slack && passes);",
    ],
    crossing: &[
        CROSSING,
        "
        let exit = if(closing > 0, (closing + root) / (dot(travel, travel) - growth * growth), excess / (closing - root));
        let entry = excess / max(closing + root, 1e-30);
        let share = saturate(if(outside, exit, entry) - 4 * skin / length(travel));",
    ],
};

/// The line is inside from when it has passed the last of the six faces until it passes one again.
/// Whether it enters is decided for a box that keeps its smaller size, which costs less. `above` and
/// `below` are the distances beyond the upper and the lower faces.
pub(super) const BOX: Shape = Shape {
    kind: ShapeKind::Volume,
    setup: &["
        let x_axis = to_module_space((1, 0, 0));
        let y_axis = to_module_space((0, 1, 0));
        let z_axis = to_module_space((0, 0, 1));
        let half = size / 2;"],
    moving: &["center", "x_axis", "y_axis", "z_axis", "half"],
    sweep: &["
        let was = start - center_before;
        let now = start - center;
        let first = mix(x_axis_before * was.x + y_axis_before * was.y + z_axis_before * was.z,
            x_axis * now.x + y_axis * now.y + z_axis * now.z, start_time);
        let was = end - center_before;
        let now = end - center;
        let second = mix(x_axis_before * was.x + y_axis_before * was.y + z_axis_before * was.z,
            x_axis * now.x + y_axis * now.y + z_axis * now.z, end_time);
        let first_half = mix(half_before, half, start_time);
        let second_half = mix(half_before, half, end_time);
        let past = abs(second) - second_half;
        let past = max(past.x, max(past.y, past.z));

        let skin = skin / unit;
        let inset = if(outside, 0, skin);
        let pace = 1 / (first - second + 1e-12);
        let at_middle = first * pace;
        let within = min(min(first_half, second_half) - inset, 1e12) * abs(pace);
        let entries = at_middle - within;
        let exits = at_middle + within;
        let passes = min(min(exits.x, exits.y), min(exits.z, 1)) <= max(max(entries.x, entries.y), max(entries.z, 0));
        let slack = tolerance / unit;
        let spares = if(outside, past < slack, past >= -slack && passes);"],
    crossing: &["
        let first_above = first - (first_half - inset);
        let first_below = -first - (first_half - inset);
        let second_above = second - (second_half - inset);
        let second_below = -second - (second_half - inset);
        let entries = max(
            saturate(first_above / max(first_above - second_above, 1e-30)),
            saturate(first_below / max(first_below - second_below, 1e-30)));
        let exits = max(
            saturate(second_above / max(second_above - first_above, 1e-30)),
            saturate(second_below / max(second_below - first_below, 1e-30)));
        let entry = max(entries.x, max(entries.y, entries.z));
        let exit = 1 - max(exits.x, max(exits.y, exits.z));
        let share = saturate(if(outside, exit, entry) - 4 * skin / distance(first, second));"],
};
