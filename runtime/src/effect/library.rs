//! The built-in modules, each written once in the language of expressions.
//!
//! A module's code sees its inputs by name, and `unit`: the length, in the emitter's space, of one
//! unit of the module's frame. `chance()` is a random number that a particle keeps for life.

use super::definition::Space::{self, Local, World};
use super::value::Type::{self, Bool, Float, Vec3, Vec4};

pub(super) struct Module {
    pub(super) name: &'static str,
    pub(super) phase: Phase,
    /// What its points and vectors are relative to, unless its `space` field says otherwise.
    pub(super) frame: Option<Space>,
    pub(super) fields: &'static [Field],
    pub(super) code: &'static [&'static str],
}

/// The stacks in which a module can stand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    Spawn,
    Update,
    Both,
    /// In `update`; particles move just before the first such module.
    Moved,
}

pub(super) struct Field {
    pub(super) name: &'static str,
    pub(super) kind: FieldKind,
    /// An input as it would stand in a file. It is empty if the field is required.
    pub(super) default: &'static str,
}

#[derive(Clone, Copy)]
pub(super) enum FieldKind {
    Plain(Type),
    /// A point, which the code sees in the emitter's space.
    Point,
    /// A displacement, which the code sees in the emitter's space.
    Offset,
}

const fn field(name: &'static str, ty: Type, default: &'static str) -> Field {
    Field { name, kind: FieldKind::Plain(ty), default }
}

const fn point(name: &'static str) -> Field {
    Field { name, kind: FieldKind::Point, default: "0" }
}

const fn offset(name: &'static str, default: &'static str) -> Field {
    Field { name, kind: FieldKind::Offset, default }
}

const fn module(
    name: &'static str,
    phase: Phase,
    frame: Option<Space>,
    fields: &'static [Field],
    code: &'static [&'static str],
) -> Module {
    Module { name, phase, frame, fields, code }
}

const CENTER: Field = offset("center", "0");
const SPEED: Field = field("speed", Float, "0");
const AXIS: Field = field("axis", Vec3, "(0, 1, 0)");
const NORMAL: Field = field("normal", Vec3, "(0, 1, 0)");
const RADIUS: Field = field("radius", Float, "");
const OUTSIDE: Field = field("outside", Bool, "false");
const BOUNCE: Field = field("bounce", Float, "0.5");
const FRICTION: Field = field("friction", Float, "0.2");
const MIN_SPEED: Field = field("min_speed", Float, "0.5");

/// A random direction in the XZ plane.
const AROUND: &str = "let turn = chance() * (2 * pi); let around = (cos(turn), 0, sin(turn));";

/// Answers a contact of `depth` along `normal`. Friction is Coulomb's, in proportion to the blow,
/// so that sliding is the same at any frame rate.
const RESPOND: &str = "
    let approach = dot(velocity, normal);
    let blow = if(depth > 0, max(-approach, 0), 0);
    let slide = velocity - normal * approach;
    let grip = saturate(friction * (1 + bounce) * blow / max(length(slide), 1e-20));
    position += normal * (max(depth, 0) * if(blow > 0, 1 + bounce, 1));
    velocity += normal * (blow * (1 + bounce)) - slide * grip;
    collided = collided || blow > min_speed * unit;";

use Phase::{Both, Moved, Spawn, Update};

#[rustfmt::skip]
pub(super) const MODULES: &[Module] = &[
    module("Point", Spawn, Some(Local), &[offset("at", "")], &["position += at;"]),
    module("Sphere", Spawn, Some(Local),
        &[RADIUS, SPEED, field("surface", Bool, "false"), CENTER],
        &[AROUND, "
        let height = chance() * 2 - 1;
        let outward = from_frame(around * sqrt(1 - height * height) + (0, height, 0));
        position += center + outward * (radius * if(surface, 1, pow(chance(), 1 / 3)));
        velocity += outward * speed;"]),
    module("Box", Spawn, Some(Local), &[field("size", Vec3, ""), CENTER],
        &["position += center + from_frame(((chance(), chance(), chance()) - 0.5) * size);"]),
    module("Cone", Spawn, Some(Local),
        &[field("angle", Float, ""), field("speed", Float, "1"), field("radius", Float, "0"), AXIS, CENTER],
        &[AROUND, "
        let share = chance();
        let drop = share * (2 * pow(sin(radians(angle) / 2), 2));
        let outward = around * sqrt(max(drop * (2 - drop), 0)) + (0, 1 - drop, 0);
        position += center + from_frame(upright(axis, around * (radius * sqrt(share))));
        velocity += from_frame(upright(axis, outward * speed));"]),
    module("Ring", Spawn, Some(Local), &[RADIUS, SPEED, field("width", Float, "0"), AXIS, CENTER],
        &[AROUND, "
        let inner = max(radius - width / 2, 0);
        let outer = radius + width / 2;
        let outward = from_frame(upright(axis, around));
        position += center + outward * sqrt(mix(inner * inner, outer * outer, chance()));
        velocity += outward * speed;"]),
    module("Lifetime", Spawn, None, &[field("seconds", Float, "")], &["lifetime = seconds;"]),
    module("Velocity", Spawn, Some(Local), &[field("value", Vec3, "")],
        &["velocity += from_frame(value);"]),
    module("InheritVelocity", Spawn, None, &[field("share", Float, "1")],
        &["velocity += inherited * share;"]),
    module("Color", Both, None, &[field("value", Vec4, "")], &["color = value;"]),
    module("Size", Both, None, &[field("value", Float, "")], &["size = value;"]),
    module("Rotation", Both, None, &[field("angle", Float, "")], &["rotation = radians(angle);"]),

    module("Gravity", Update, Some(World), &[field("acceleration", Vec3, "(0, -9.81, 0)")],
        &["velocity += from_frame(acceleration) * dt;"]),
    module("Force", Update, Some(Local), &[field("acceleration", Vec3, "")],
        &["velocity += from_frame(acceleration) * dt;"]),
    module("Drag", Update, None, &[field("rate", Float, "")],
        &["velocity = velocity * exp(-rate * dt);"]),
    module("Wind", Update, Some(World), &[field("air", Vec3, ""), field("rate", Float, "1")],
        &["velocity = mix(from_frame(air), velocity, exp(-rate * dt));"]),
    module("Attractor", Update, Some(Local),
        &[field("strength", Float, ""), point("center"), field("radius", Float, "1e30")], &["
        let toward = center - position;
        let fade = saturate(1 - length(toward) / (radius * unit));
        velocity += normalize(toward) * (fade * (strength * unit * dt));"]),
    module("Vortex", Update, Some(Local),
        &[field("strength", Float, ""), field("pull", Float, "0"), AXIS, point("center")], &["
        let axis = normalize(from_frame(axis));
        let along = normalize(cross(axis, position - center));
        velocity += along * (strength * unit * dt) + cross(axis, along) * (pull * unit * dt);"]),
    module("CurlNoise", Update, None,
        &[field("strength", Float, ""), field("frequency", Float, "1"), field("drift", Vec3, "0")],
        &["velocity += curl((position - drift * system.age) * frequency) * (strength * dt);"]),

    module("CollidePlane", Moved, Some(Local), &[point("point"), NORMAL, BOUNCE, FRICTION, MIN_SPEED],
        &["
        let normal = normalize(from_frame(normal));
        let depth = dot(point, normal) - dot(position, normal);", RESPOND]),
    module("CollideSphere", Moved, Some(Local),
        &[RADIUS, point("center"), BOUNCE, FRICTION, MIN_SPEED], &["
        let normal = normalize(position - center);
        let depth = radius * unit - distance(position, center);", RESPOND]),
    module("CollideHost", Moved, None, &[BOUNCE, FRICTION, MIN_SPEED], &["
        let hit = trace(departure, position);
        let normal = normalize(hit.xyz);
        let depth = if(hit.w <= 1, dot(departure - position, normal) * (1 - hit.w) + 0.001, 0);",
        RESPOND]),
    module("KillBox", Moved, Some(Local), &[field("size", Vec3, ""), point("center"), OUTSIDE], &["
        let past = abs(into_frame(position - center)) - size / 2;
        alive = alive && (max(past.x, max(past.y, past.z)) < 0) == outside;"]),
    module("KillSphere", Moved, Some(Local), &[RADIUS, point("center"), OUTSIDE],
        &["alive = alive && (distance(position, center) < radius * unit) == outside;"]),
    module("KillPlane", Moved, Some(Local), &[point("point"), NORMAL],
        &["alive = alive && dot(position - point, from_frame(normal)) >= 0;"]),
    module("Follow", Moved, Some(Local), &[offset("at", "0")], &["
        position = element.position + at;
        velocity = element.velocity;
        alive = alive && element.visible && element.identity == identity;"]),
    module("Kill", Both, None, &[field("when", Bool, "")], &["alive = alive && !when;"]),

    module("ColorOverLife", Update, None, &[field("factor", Vec4, "")],
        &["color = initial.color * factor;"]),
    module("SizeOverLife", Update, None, &[field("factor", Float, "")],
        &["size = initial.size * factor;"]),
    module("RotationOverLife", Update, None, &[field("angle", Float, "")],
        &["rotation = initial.rotation + radians(angle);"]),
    module("Spin", Update, None, &[field("speed", Float, "")],
        &["rotation += radians(speed) * dt;"]),
    module("Flipbook", Update, None,
        &[field("frames", Float, ""), field("fps", Float, "0"), field("start", Float, "0")],
        &["frame = (start + if(fps == 0, life * frames, age * fps)) % frames;"]),
];
