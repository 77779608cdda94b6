//! What there is to draw.

mod materials;
mod mesh_instances;
mod meshes;
mod moves;
pub(crate) mod primitives;
pub(crate) mod textures;
mod views;
