//! What there is to draw.

mod assets;
mod mesh_instances;
pub(crate) mod primitives;
mod views;
