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

#[cfg(feature = "compile")]
mod compile;
mod delta;
pub mod include;
mod marks;
mod ranges;
pub mod records;
mod scratch;
mod sequence;
mod stream;

pub use bytemuck;
#[cfg(feature = "compile")]
pub use compile::{CompileError, compile_wgsl};
pub use delta::Delta;
pub use sequence::{Sequence, SequenceError};
pub use stream::Stream;

/// What Framewright's own crates share. It may change in any release.
#[doc(hidden)]
pub mod internal {
    #[cfg(feature = "compile")]
    pub use crate::compile::compile_wgsl_unzeroed;
    pub use crate::delta::Outline;
    pub use crate::marks::Marks;
    pub use crate::ranges::{Ranges, touch};
    pub use crate::scratch::Scratch;

    pub const SCATTER_WGSL: &str = include_str!("../wgsl/scatter.wgsl");
    pub const CULL_WGSL: &str = include_str!("../wgsl/cull.wgsl");
    pub const MESH_WGSL: &str =
        concat!(include_str!("../wgsl/shading.wgsl"), include_str!("../wgsl/mesh.wgsl"));
    pub const PARTICLE_ORDER_WGSL: &str = concat!(
        include_str!("../wgsl/particles.wgsl"),
        include_str!("../wgsl/particle_order.wgsl"),
        include_str!("../wgsl/particle_lights.wgsl")
    );
    pub const PARTICLE_DRAW_WGSL: &str = concat!(
        include_str!("../wgsl/shading.wgsl"),
        include_str!("../wgsl/particles.wgsl"),
        include_str!("../wgsl/particle_draw.wgsl")
    );
    pub const PARTICLE_LAYOUT_WGSL: &str = include_str!("../wgsl/particle_layout.wgsl");
    pub const PARTICLE_SCANS_WGSL: &str = include_str!("../wgsl/particle_scans.wgsl");
    pub const EMITTER_WGSL: &str = include_str!("../wgsl/emitter.wgsl");
}
