//! The modules that collide, kill or carry a particle. All but `Kill` run after it has moved.

use super::schema::Phase::{AfterMove, Both};
use super::schema::{BuiltInModule, ModuleField, Needs, RADIUS, field, module, offset, point};
use crate::effect::compiled::Type::{Bool, Float, Vec3};
use crate::effect::compiled::definition::Space::Local;

const NORMAL: ModuleField = field("normal", Vec3, "(0, 1, 0)");
const OUTSIDE: ModuleField = field("outside", Bool, "false");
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
    collided = collided || impact_speed > min_speed * unit;";

#[rustfmt::skip]
pub(super) const MODULES: &[BuiltInModule] = &[
    module("CollidePlane", AfterMove, Some(Local), &[point("point"), NORMAL, BOUNCE, FRICTION, MIN_SPEED],
        &["
        let normal = normalize(to_emitter_space(normal));
        let depth = dot(point, normal) - dot(position, normal);", CONTACT_RESPONSE]),
    module("CollideSphere", AfterMove, Some(Local),
        &[RADIUS, point("center"), BOUNCE, FRICTION, MIN_SPEED], &["
        let normal = normalize(position - center);
        let depth = radius * unit - distance(position, center);", CONTACT_RESPONSE]),
    module("CollideHost", AfterMove, None, &[BOUNCE, FRICTION, MIN_SPEED], &["
        let hit = trace(previous_position, position);
        let normal = normalize(hit.xyz);
        let depth = if(hit.w <= 1, dot(previous_position - position, normal) * (1 - hit.w) + 0.001, 0);",
        CONTACT_RESPONSE]).needs(Needs::Host),
    module("KillBox", AfterMove, Some(Local), &[field("size", Vec3, ""), point("center"), OUTSIDE], &["
        let past = abs(to_module_space(position - center)) - size / 2;
        alive = alive && (max(past.x, max(past.y, past.z)) < 0) == outside;"]),
    module("KillSphere", AfterMove, Some(Local), &[RADIUS, point("center"), OUTSIDE],
        &["alive = alive && (distance(position, center) < radius * unit) == outside;"]),
    module("KillPlane", AfterMove, Some(Local), &[point("point"), NORMAL],
        &["alive = alive && dot(position - point, to_emitter_space(normal)) >= 0;"]),
    module("Follow", AfterMove, Some(Local), &[offset("at", "0")], &["
        position = element.position + at;
        velocity = element.velocity;
        alive = alive && element.visible && element.identity == identity;"]).needs(Needs::FxArray),
    module("Kill", Both, None, &[field("when", Bool, "")], &["alive = alive && !when;"]),
];
