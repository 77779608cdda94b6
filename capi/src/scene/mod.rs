//! What there is to draw.

mod assets;
pub(crate) mod primitives;
mod views;
