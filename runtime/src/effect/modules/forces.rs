//! The modules that change a particle's velocity. A force needs only its entry in this table.
//!
//! An entry is the module's name, its stack, its default space, its fields and its code. A field is
//! a name, a type and a default, which is empty if the field is required. `schema.rs` says more.

use super::schema::Phase::Update;
use super::schema::{AXIS, BuiltInModule, field, module, point};
use crate::effect::compiled::Type::{Float, Vec3};
use crate::effect::compiled::definition::Space::{Local, World};

#[rustfmt::skip]
pub(super) const MODULES: &[BuiltInModule] = &[
    module("Gravity", Update, Some(World), &[field("acceleration", Vec3, "(0, -9.81, 0)")],
        &["velocity += to_emitter_space(acceleration) * dt;"]),
    module("Force", Update, Some(Local), &[field("acceleration", Vec3, "")],
        &["velocity += to_emitter_space(acceleration) * dt;"]),
    module("Drag", Update, None, &[field("rate", Float, "")],
        &["velocity = velocity * exp(-rate * dt);"]),
    module("Wind", Update, Some(World), &[field("air", Vec3, ""), field("rate", Float, "1")],
        &["velocity = mix(to_emitter_space(air), velocity, exp(-rate * dt));"]),
    module("Attractor", Update, Some(Local),
        &[field("strength", Float, ""), point("center"), field("radius", Float, "1e30")], &["
        let toward = center - position;
        let fade = saturate(1 - length(toward) / (radius * unit));
        velocity += normalize(toward) * (fade * (strength * unit * dt));"]),
    module("Vortex", Update, Some(Local),
        &[field("strength", Float, ""), field("pull", Float, "0"), AXIS, point("center")], &["
        let axis = normalize(to_emitter_space(axis));
        let along = normalize(cross(axis, position - center));
        velocity += along * (strength * unit * dt) + cross(axis, along) * (pull * unit * dt);"]),
    module("CurlNoise", Update, None,
        &[field("strength", Float, ""), field("frequency", Float, "1"), field("drift", Vec3, "0")],
        &["velocity += curl((position - drift * system.age) * frequency) * (strength * dt);"]),
];
