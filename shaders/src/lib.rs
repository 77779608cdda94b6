//! What Framewright's CPU and GPU sides agree on.
//!
//! - A [`Stream`] is an array that remembers which records changed. A [`Delta`] carries those
//!   changes to another copy of the array, on the GPU or anywhere else.
//! - [`records`] are the scene's structures as the GPU holds them.
//! - [`include`](mod@include) has the accessors through which a host's shaders read those records.
//!
//! ```
//! use framewright_shaders::{Delta, Stream};
//!
//! let mut heights = Stream::from(vec![0.0f32; 1000]);
//! let (mut delta, mut copy) = (Delta::default(), Vec::new());
//! heights.take_changes(&mut delta);
//! delta.apply_to(&mut copy);
//!
//! heights[7] = 1.5;
//! heights.take_changes(&mut delta);
//! assert_eq!(delta.records(), [1.5]);
//! delta.apply_to(&mut copy);
//! assert_eq!(copy, *heights);
//! ```

#![forbid(unsafe_code)]

// Each folder imports only from those listed after it: `wgsl`, `records`, `dirty`.
mod dirty;
pub mod records;
mod wgsl;

pub use bytemuck;
pub use dirty::{Delta, Sequence, SequenceError, Stream};
#[cfg(feature = "compile")]
pub use wgsl::compile::{CompileError, compile_wgsl};
pub use wgsl::include;

/// What Framewright's own crates share. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::dirty::{
        Marks, Outline, PAGE, PagedStream, Ranges, Records, RunAllocator, Scratch, touch,
    };
    pub use crate::records::commands::*;
    pub use crate::records::culling::*;
    pub use crate::records::instances::InstanceGroup;
    pub use crate::records::interpolation::InterpolationConstants;
    pub use crate::records::meshes::*;
    pub use crate::records::particle_style::*;
    pub use crate::records::particles::*;
    pub use crate::records::scene::{LightFields, Stamp, StampWindow, ViewConstants, ViewFields};
    pub use crate::records::simulation::*;
    pub use crate::records::step::*;
    pub use crate::records::surfaces::*;
    #[cfg(feature = "compile")]
    pub use crate::wgsl::compile::compile_wgsl_unzeroed;
    pub use crate::wgsl::sources::*;
}
