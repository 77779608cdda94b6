//! What there is to draw.

mod inspect;
pub(crate) mod materials;
pub(crate) mod mesh_instances;
mod meshes;
mod moves;
pub(crate) mod primitives;
mod surfaces;
pub(crate) mod textures;
pub(crate) mod views;
