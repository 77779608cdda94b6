//! The scene's structures as the GPU holds them.
//!
//! Their layouts may change in any release. Treat them as bytes, and read them through their
//! methods here and through the [includes](crate::include) in shaders.

// The crate-private modules have the records that only Framewright's own shaders read. Sibling crates
// reach them through `crate::internal`. `wgsl/layout_tests.rs` holds every record against its shader.

/// Adds methods to records that lie among other data in an array of `u32` words.
macro_rules! stored_as_words {
    ($($record:ty),*) => {$(
        impl $record {
            /// The size of the record, in words.
            pub const WORDS: usize = size_of::<Self>() / 4;

            /// The record that starts at `words[at]`.
            #[inline]
            pub fn read(words: &[u32], at: usize) -> Self {
                bytemuck::cast_slice(&words[at..at + Self::WORDS])[0]
            }

            /// The record that starts at `words[at]`, to be written in place.
            #[inline]
            pub fn at_mut(words: &mut [u32], at: usize) -> &mut Self {
                &mut bytemuck::cast_slice_mut(&mut words[at..at + Self::WORDS])[0]
            }

            /// The record's words.
            #[inline]
            pub fn to_words(self) -> [u32; Self::WORDS] {
                bytemuck::cast(self)
            }
        }
    )*};
}

pub(crate) mod commands;
pub(crate) mod culling;
pub(crate) mod instances;
pub(crate) mod interpolation;
pub(crate) mod meshes;
pub(crate) mod particle_style;
pub(crate) mod particles;
pub(crate) mod scene;
pub(crate) mod simulation;
pub(crate) mod step;
pub(crate) mod surfaces;

pub use instances::MeshInstanceRecord;
pub use interpolation::InterpolationRecord;
pub use scene::{
    LightRecord, MAX_COORDINATE, MAX_LIGHTS, StateRecord, TransformRecord, ViewRecord,
};
