//! The thin layer over Vulkan that every pass is built from. It knows nothing of scenes or particles.
//!
//! Three rules hold for all code above it:
//!
//! - Work is *staged* and then *recorded* ([`frame`]). Only staging can fail.
//! - A pass *declares* how it uses each buffer, and the barriers follow from that ([`barrier`]).
//! - Dropping a Vulkan object is right at any time, because its destruction waits for the frames that
//!   may use it ([`retire`]). So a `SAFETY` comment need not argue that an object outlives a command.
//!
//! A [`Frame`](frame::Frame) exists only while its command buffer is recording and no other thread
//! uses it: the host promises that in `Gpu::begin_frame`. The buffer is outside a render pass, except
//! in the `unsafe` functions that draw. "The frame is recording" in a `SAFETY` comment refers to this.

pub(crate) mod barrier;
pub(crate) mod buffer;
pub(crate) mod descriptors;
pub(crate) mod device;
pub(crate) mod error;
pub(crate) mod features;
pub(crate) mod frame;
pub(crate) mod gpu;
#[cfg(feature = "renderer")]
pub(crate) mod image;
pub(crate) mod memory;
pub(crate) mod pipeline;
pub(crate) mod readback;
pub(crate) mod retire;
pub(crate) mod staging;
pub(crate) mod timing;

/// Gives a descriptor a builder method for each of the named fields.
macro_rules! setters {
    ($($field:ident: $type:ty),* $(,)?) => {$(
        #[doc = concat!("Sets [`", stringify!($field), "`](Self#structfield.", stringify!($field), ").")]
        #[must_use]
        pub fn $field(mut self, $field: $type) -> Self {
            self.$field = $field.into();
            self
        }
    )*};
}
pub(crate) use setters;
