//! The code that finds a contact with a shape's tangent plane, and responds to it.
//!
//! It reads the names of `Path::state` and of a collider's sweep. The last segment of the path is
//! taken as the parabola that leaves `from` with `from_velocity` and ends at `position`. That is
//! exact under gravity alone, and under drag alone. A `share` is a fraction of the segment.

/// What tells rounding from motion: the size of the coordinates, and the speed that the step adds.
pub(super) const SCALES: &str = "
    let reach = abs(from) + abs(position);
    let gained = dot(abs(velocity - from_velocity), 1);";

/// Whether the segment ends behind the plane. `skin` is how far rounding blurs the surface. After an
/// earlier contact the particle may lie on this surface, and must not meet it again for that.
pub(super) const TOUCH: &str = "
    let level = dot(anchor, normal);
    let depth = level - dot(position, normal);
    let skin = 2.5e-7 * (dot(abs(normal), reach + abs(anchor)) + extent);
    let touches = meets && depth > if(is_first_round, 0, skin);";

/// When the particle meets the plane, and how fast. A contact that is slow beside what the forces
/// add in the step is no impact: the particle rests, and neither bounces nor causes an event. One
/// that lies on a surface of the host's may have fallen for a step without finding it. At one
/// moment, an impact has the lower `rank`.
pub(super) const TIME: &str = "
    let rise_left = rise * (1 - time);
    let height = dot(from, normal) - level + rise_left;
    let height = if(height < skin, 0, height);
    let first_speed = dot(from_velocity, normal);
    let second_speed = dot(velocity, normal);
    let climb = first_speed * span - rise_left;
    let sag = depth + height + climb;
    let root = sqrt(max(climb * climb + 4 * sag * height, 0));
    let share = saturate(if(climb < 0, 2 * height, root + climb) / if(climb < 0, root - climb, 2 * sag));
    let speed = rise / step - mix(first_speed, second_speed, share);
    let least_impact = gained * if(is_host && height <= 0, 1.5, 0.001);
    let is_impact = speed > 0.1 * max(first_speed - second_speed, 0) + least_impact;
    let rank = if(touches, share + if(is_impact, 0, 1e-4), 2);";

/// What the response needs of the collider that is met first.
pub(super) const OF_FIRST: [&str; 18] = [
    "rank",
    "share",
    "speed",
    "is_impact",
    "anchor",
    "normal",
    "curvature",
    "ridge",
    "level",
    "skin",
    "shift",
    "rise",
    "bounce",
    "friction",
    "least_speed",
    "is_host",
    "clear",
    "number",
];

/// Where the contact is. A particle that rests is left exactly where it is, or it would creep.
pub(super) const LOCATE: &str = "
    let meeting_time = mix(time, 1, share);
    let time_left = 1 - meeting_time;
    let straight = from_velocity * span;
    let bulge_so_far = bulge * (share * share);
    let point = from + (straight + (position - from - straight) * share) * share;
    let gap = level - rise * time_left - dot(point, normal);
    let point = point + normal * if(is_impact || abs(gap) > skin, gap, 0);
    let arrival = mix(from_velocity, velocity, share);
    let next_safe = if(is_host, clear, point);";

/// Changes the velocity at the contact, and the end of the path by what follows from that. Friction
/// is Coulomb's, in proportion to the push.
pub(super) const BOUNCE: &str = "
    let surface_velocity = shift / step;
    let push = if(is_impact, speed * (1 + bounce), 0);
    let sliding = arrival - surface_velocity + normal * speed;
    let kick = normal * push - sliding * saturate(friction * push / max(length(sliding), 1e-20));
    let kept = 1 / max(mix(1, left, share), 1e-20);
    let next_span = span * (1 - share) * kept;
    let next_left = min(left * kept, max(left, 1));
    let next_velocity = arrival + kick;
    let end = position + kick * next_span;
    let end_velocity = velocity + kick * next_left;
    let counts = hits && is_impact && speed > least_speed;";

/// If the particle is back at the surface by the end of the step, it stays on it. It is pushed out
/// along `way`, which keeps it on the surfaces that hold it already, so that it can rest in a groove.
/// Friction takes from the distance that it slides as it does from the speed, so that it can rest on
/// a slope.
pub(super) const SETTLE: &str = "
    let offset = end - anchor;
    let offset = offset - ridge * dot(offset, ridge);
    let above = dot(offset, normal);
    let curvature = if(above * curvature > -1, curvature, 0);
    let outward = normal + offset * curvature;
    let stretch = length(outward);
    let clearance = (2 * above + curvature * dot(offset, offset)) / (stretch + 1);
    let settles = hits && clearance < skin;

    let up = outward / max(stretch, 1e-20);
    let across = up - held * dot(up, held) - held_before * dot(up, held_before);
    let overlap = dot(across, up);
    let holds = settles && overlap > 0.01;
    let way = if(!is_first_round && overlap > 0.01, across / overlap, up);

    let relative = end_velocity - surface_velocity;
    let approach = max(-dot(relative, up), 0);
    let relative = relative + way * approach;
    let sliding = relative - up * dot(relative, up);
    let braking = saturate(friction * approach / max(length(sliding), 1e-20));
    let rest_velocity = relative - sliding * braking + surface_velocity;

    let rest = end - way * clearance;
    let carried = point + shift * time_left;
    let slide = rest - carried;
    let slide = slide - up * dot(slide, up);
    let grip = saturate(friction * -clearance / max(length(slide), 1e-20));
    let rest = if(grip >= 1, carried, rest - slide * grip);

    let next_bulge = if(settles, 0, bulge * ((1 - share) * (1 - share)));
    let next_held = if(holds, across / sqrt(overlap), held);
    let next_held_before = if(holds, held, held_before);
    position = if(hits, if(settles, rest, end), position);
    velocity = if(hits, if(settles, rest_velocity, end_velocity), velocity);";

/// Ends the path at the contact. The next step responds to it. Until then the particle is in a wedge
/// between this surface and the `earlier` one, and moves with that, unless the host would have to be
/// asked about the way.
pub(super) const STOP: &str = "
    let cosine = dot(normal, earlier_normal);
    let overlap = 1 - cosine * cosine;
    let lift = max(earlier_rise, 0);
    let across = (normal - earlier_normal * cosine) * ((max(rise, 0) - lift * cosine) / overlap);
    let carry = if(!asks_host && overlap > 0.01, (earlier_normal * lift + across) * time_left, 0);
    position = if(hits, next_safe + carry, position);
    velocity = if(hits, arrival, velocity);";

/// A particle that has been stopped may be crushed between colliders, and so lie inside one. A plane has
/// no other side to come out on, so it puts the particle back. Those that stand still do so last.
pub(super) const KEEP_IN_FRONT: &str = "
    let depth = dot(point - position, normal);
    let is_still = abs(dot(point_before - position, normal_before) - depth) < 1e-5;
    position = if(hits, position + normal * if(is_still || !is_last, max(depth, 0), 0), position);";
