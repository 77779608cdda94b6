//! The modules that change a particle's velocity. A force needs only its entry in this table.
//!
//! An entry is the module's name, its stack, its default space, its fields and its code. A field is
//! a name, a type and a default, which is empty if the field is required. `schema.rs` says more.
//! The code only says how strong the force is. `compiler/motion.rs` integrates all of them together.

use super::schema::Phase::{Drag, Force};
use super::schema::{AXIS, BuiltInModule, field, module, point};
use crate::effect::compiled::Type::{Float, Vec3};
use crate::effect::compiled::definition::Space::{Local, World};

#[rustfmt::skip]
pub(super) const MODULES: &[BuiltInModule] = &[
    module("Gravity", Force, Some(World), &[field("acceleration", Vec3, "(0, -9.81, 0)")],
        &["let impulse = to_emitter_space(acceleration) * dt;"]),
    module("Force", Force, Some(Local), &[field("acceleration", Vec3, "")],
        &["let impulse = to_emitter_space(acceleration) * dt;"]),
    module("Drag", Drag, None, &[field("rate", Float, "")],
        &["let air = vec3(0);"]),
    module("Wind", Drag, Some(World), &[field("air", Vec3, ""), field("rate", Float, "1")],
        &["let air = to_emitter_space(air);"]),
    module("Attractor", Force, Some(Local),
        &[field("strength", Float, ""), point("center"), field("radius", Float, "1e30")], &["
        let toward = center - position;
        let fade = saturate(1 - length(toward) / (radius * unit));
        let impulse = normalize(toward) * (fade * (strength * unit * dt));"]),
    module("Vortex", Force, Some(Local),
        &[field("strength", Float, ""), field("pull", Float, "0"), AXIS, point("center")], &["
        let axis = normalize(to_emitter_space(axis));
        let along = normalize(cross(axis, position - center));
        let impulse = along * (strength * (unit * handedness) * dt) + cross(axis, along) * (pull * unit * dt);"]),
    module("CurlNoise", Force, None,
        &[field("strength", Float, ""), field("frequency", Float, "1"), field("drift", Vec3, "0")],
        &["let impulse = curl((position - drift * system.age) * frequency) * (strength * dt);"]),
];
