//! The built-in modules. Each is one entry of a table, with code in the language of expressions, and
//! that one entry serves the CPU and the GPU.
//!
//! | File | Its modules |
//! |---|---|
//! | `initial.rs` | Shapes, and the first values of attributes |
//! | `forces.rs` | Change the velocity |
//! | `collisions.rs` | Collide, kill and follow. `shapes.rs` and `solids.rs` have the code that sweeps their shapes. |
//! | `over_life.rs` | Animate colour, size, rotation and the flipbook |
//!
//! To add a module, add its entry to one of these files; `schema.rs` says what an entry holds and
//! what its code can use. The tests then ask for its line in `docs/effect-reference.md`, and
//! for a use of it in one of the shipped effects.

mod apply;
mod catalogue;
mod collisions;
mod forces;
mod initial;
mod over_life;
mod schema;
mod shapes;
mod solids;
#[cfg(test)]
mod tests;
mod usage;

pub(crate) use apply::{SPACES, apply, run, set_up_shape};
pub(crate) use catalogue::{
    SPAWN_FROM, SPAWN_OVER_TIME, event_fields, event_of, module_name, needs_host, signature,
    surface_of,
};
pub(crate) use shapes::{Shape, ShapeKind};
pub(crate) use usage::{Role, Usage};
