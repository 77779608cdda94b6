//! What there is to draw.

mod inspect;
pub(crate) mod materials;
pub(crate) mod mesh_instances;
pub(crate) mod meshes;
mod moves;
pub(crate) mod primitives;
pub(crate) mod textures;
pub(crate) mod views;
