//! The modules that collide, kill or carry a particle. All but `Kill` run after it has moved.
//!
//! Colliders and kill volumes sweep a shape along the path. Their code here is what they do with
//! `swept: false`, when they look only at the end of the step.

use super::schema::Phase::{AfterMove, Both};
use super::schema::{
    BuiltInModule, FieldKind, ModuleField, Needs, RADIUS, field, module, offset, point, surface,
};
use super::{shapes, solids};
use crate::effect::compiled::Type::{Bool, Float, Vec3};
use crate::effect::compiled::definition::Space::{Local, World};
use crate::packet::AssetKind;

const NORMAL: ModuleField = field("normal", Vec3, "(0, 1, 0)");
const OUTSIDE: ModuleField = field("outside", Bool, "false");
const ROTATION: ModuleField =
    ModuleField { name: "rotation", kind: FieldKind::Rotation, default: "0" };
const FROM: ModuleField = ModuleField { default: "", ..point("from") };
const TO: ModuleField = ModuleField { default: "", ..point("to") };
const BOUNCE: ModuleField = field("bounce", Float, "0.5");
const FRICTION: ModuleField = field("friction", Float, "0.2");
const MIN_SPEED: ModuleField = field("min_speed", Float, "0.5");

/// Resolves a contact of `depth` along `normal`. Friction is Coulomb's, in proportion to the
/// impact, so that sliding is the same at any frame rate.
const CONTACT_RESPONSE: &str = "
    let normal_speed = dot(velocity, normal);
    let impact_speed = if(depth > 0, max(-normal_speed, 0), 0);
    let tangent_velocity = velocity - normal * normal_speed;
    let friction_share = saturate(friction * (1 + bounce) * impact_speed / max(length(tangent_velocity), 1e-20));
    position += normal * (max(depth, 0) * if(impact_speed > 0, 1 + bounce, 1));
    velocity += normal * (impact_speed * (1 + bounce)) - tangent_velocity * friction_share;
    let counts = impact_speed > min_speed * unit;
    collided = collided || counts;";

#[rustfmt::skip]
pub(super) const MODULES: &[BuiltInModule] = &[
    module("CollidePlane", AfterMove, Some(Local), &[point("point"), NORMAL, BOUNCE, FRICTION, MIN_SPEED],
        &["
        let normal = normalize(to_emitter_space(normal));
        let depth = dot(point, normal) - dot(position, normal);", CONTACT_RESPONSE])
        .sweeps(&shapes::PLANE),
    module("CollideSphere", AfterMove, Some(Local),
        &[RADIUS, point("center"), BOUNCE, FRICTION, MIN_SPEED], &["
        let normal = normalize(position - center);
        let depth = radius * unit - distance(position, center);", CONTACT_RESPONSE])
        .sweeps(&shapes::SPHERE),
    module("CollideBox", AfterMove, Some(Local),
        &[field("size", Vec3, ""), point("center"), ROTATION, BOUNCE, FRICTION, MIN_SPEED], &[solids::BOX_AXES, "
        let at = (dot(position - center, x_axis), dot(position - center, y_axis), dot(position - center, z_axis));
        let past = abs(at) - half;", solids::NEAREST_FACE, "let depth = if(is_solid, -gap, 0);", CONTACT_RESPONSE])
        .sweeps(&solids::BOX),
    module("CollideCapsule", AfterMove, Some(Local),
        &[RADIUS, FROM, TO, BOUNCE, FRICTION, MIN_SPEED], &[solids::CAPSULE_AXIS, "
        let center = center + half * clamp(dot(position - center, half) / max(dot(half, half), 1e-20), -1, 1);
        let normal = normalize(position - center);
        let depth = radius - distance(position, center);", CONTACT_RESPONSE])
        .sweeps(&solids::CAPSULE),
    module("CollideHeightField", AfterMove, Some(World),
        &[surface("field", AssetKind::HeightField), field("offset", Vec3, "0"), BOUNCE, FRICTION, MIN_SPEED], &[])
        .sweeps(&solids::HEIGHT_FIELD),
    module("CollideDepth", AfterMove, None, &[BOUNCE, FRICTION, MIN_SPEED], &[]).sweeps(&shapes::DEPTH),
    module("CollideHost", AfterMove, None, &[BOUNCE, FRICTION, MIN_SPEED], &[])
        .sweeps(&shapes::HOST).needs(Needs::Host),
    module("KillBox", AfterMove, Some(Local), &[field("size", Vec3, ""), point("center"), OUTSIDE], &["
        let past = abs(to_module_space(position - center)) - size / 2;
        alive = alive && (max(past.x, max(past.y, past.z)) < 0) == outside;"])
        .sweeps(&shapes::BOX),
    module("KillSphere", AfterMove, Some(Local), &[RADIUS, point("center"), OUTSIDE],
        &["alive = alive && (distance(position, center) < radius * unit) == outside;"])
        .sweeps(&shapes::BALL),
    module("KillPlane", AfterMove, Some(Local), &[point("point"), NORMAL],
        &["alive = alive && dot(position - point, to_emitter_space(normal)) >= 0;"])
        .sweeps(&shapes::HALF_SPACE),
    module("Follow", AfterMove, Some(Local), &[offset("at", "0")], &["
        position = element.position + at;
        velocity = element.velocity;
        alive = alive && element.visible && element.identity == identity;"]).needs(Needs::FxArray),
    module("Kill", Both, None, &[field("when", Bool, "")], &["alive = alive && !when;"]),
];
