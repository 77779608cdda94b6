//! The modules that place a new particle and set the first values of its attributes.

use super::schema::Phase::{Both, Spawn};
use super::schema::{
    AXIS, BuiltInModule, FieldKind, ModuleField, RADIUS, field, module, offset, place, surface,
};
use crate::effect::compiled::Type::{Bool, Float, Vec3, Vec4};
use crate::effect::compiled::definition::Space::Local;
use crate::packet::AssetKind;

const CENTER: ModuleField = offset("center", "0");
const SPEED: ModuleField = field("speed", Float, "0");
const ALONG: ModuleField =
    ModuleField { name: "along", kind: FieldKind::Share, default: "Range(0, 1)" };

/// A random direction in the XZ plane.
const AROUND: &str =
    "let turn = fixed_random() * (2 * pi); let around = (cos(turn), 0, sin(turn));";

#[rustfmt::skip]
pub(super) const MODULES: &[BuiltInModule] = &[
    module("Point", Spawn, Some(Local), &[offset("at", "")], &["position += at;"]),
    module("Sphere", Spawn, Some(Local),
        &[RADIUS, SPEED, field("surface", Bool, "false"), CENTER],
        &[AROUND, "
        let height = fixed_random() * 2 - 1;
        let outward = to_emitter_space(around * sqrt(1 - height * height) + (0, height, 0));
        position += center + outward * (radius * if(surface, 1, pow(fixed_random(), 1 / 3)));
        velocity += outward * speed;"]),
    module("Box", Spawn, Some(Local), &[field("size", Vec3, ""), CENTER],
        &["position += center + to_emitter_space(((fixed_random(), fixed_random(), fixed_random()) - 0.5) * size);"]),
    module("Cone", Spawn, Some(Local),
        &[field("angle", Float, ""), field("speed", Float, "1"), field("radius", Float, "0"), AXIS, CENTER],
        &[AROUND, "
        let share = fixed_random();
        let drop = share * (2 * pow(sin(radians(angle) / 2), 2));
        let outward = around * sqrt(max(drop * (2 - drop), 0)) + (0, 1 - drop, 0);
        position += center + to_emitter_space(align_y(axis, around * (radius * sqrt(share))));
        velocity += to_emitter_space(align_y(axis, outward * speed));"]),
    module("Ring", Spawn, Some(Local), &[RADIUS, SPEED, field("width", Float, "0"), AXIS, CENTER],
        &[AROUND, "
        let inner = max(radius - width / 2, 0);
        let outer = radius + width / 2;
        let outward = to_emitter_space(align_y(axis, around));
        position += center + outward * sqrt(mix(inner * inner, outer * outer, fixed_random()));
        velocity += outward * speed;"]),
    module("Line", Both, Some(Local), &[place("from", ""), place("to", ""), ALONG],
        &["position = if(is_spawn, position, 0) + mix(from, to, along);"]),
    module("Arc", Both, Some(Local),
        &[RADIUS, field("angle", Float, "360"), field("start", Float, "0"), ALONG, SPEED, AXIS, place("center", "0")], &["
        let turn = radians(start + angle * if(abs(angle) >= 360, closed_along, along));
        let outward = to_emitter_space(align_y(axis, (cos(turn), 0, -sin(turn))));
        position = if(is_spawn, position, 0) + center + outward * radius;
        velocity += outward * if(is_spawn, speed, 0);"]),
    module("MeshSurface", Spawn, Some(Local),
        &[surface("mesh", AssetKind::Mesh), SPEED, field("offset", Float, "0"), field("scale", Float, "1"), CENTER], &["
        let u = sqrt(fixed_random());
        let v = fixed_random();
        let uv = mix(a_uv, mix(b_uv, c_uv, v), u);
        let color = mix(a_color, mix(b_color, c_color, v), u);
        let smooth = mix(a_normal, mix(b_normal, c_normal, v), u);
        let outward = to_emitter_space(normalize(if(dot(smooth, smooth) > 0, smooth, cross(b - a, c - a))));
        let normal = normalize(outward);
        position += center + to_emitter_space(mix(a, mix(b, c, v), u) * scale) + outward * offset;
        velocity += outward * speed;"]),
    module("Lifetime", Spawn, None, &[field("seconds", Float, "")], &["lifetime = seconds;"]),
    module("Velocity", Spawn, Some(Local), &[field("value", Vec3, "")],
        &["velocity += to_emitter_space(value);"]),
    module("InheritVelocity", Spawn, None, &[field("share", Float, "1")],
        &["velocity += inherited * share;"]),
    module("Color", Both, None, &[field("value", Vec4, "")], &["color = value;"]),
    module("Size", Both, None, &[field("value", Float, "")], &["size = value;"]),
    module("Rotation", Both, None, &[field("angle", Float, "")], &["rotation = radians(angle);"]),
];
