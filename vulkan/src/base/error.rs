//! What can go wrong.

use ash::vk;
use framewright_shaders::{CompileError, SequenceError};

/// Why a call failed. It has then recorded nothing, and may be made again.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The driver refused a call.
    #[error("{call} failed: {result}")]
    #[non_exhaustive]
    Vulkan {
        /// The Vulkan function.
        call: &'static str,
        /// What it returned.
        result: vk::Result,
    },
    /// The allocator had no memory.
    #[error("could not allocate {bytes} bytes for {name}: {result}")]
    #[non_exhaustive]
    Allocation {
        /// What the memory was for.
        name: String,
        /// How much was asked for.
        bytes: u64,
        /// What the allocator returned.
        result: vk::Result,
    },
    /// Something is too large for the device.
    #[error("{what} needs {needed}, but the device's {limit} is {allowed}")]
    #[non_exhaustive]
    Limit {
        /// What is too large.
        what: String,
        /// The limit's name in Vulkan.
        limit: &'static str,
        /// What it would have to be.
        needed: u64,
        /// What it is.
        allowed: u64,
    },
    /// The device lacks something, or a setting makes no sense.
    #[error("unsupported: {0}")]
    Unsupported(String),
    /// There is no Vulkan loader, driver or device.
    #[error(
        "no Vulkan device ({0}); install your GPU's Vulkan driver, or for a software one on \
         Debian and Ubuntu: apt install libvulkan1 mesa-vulkan-drivers"
    )]
    NoDevice(String),
    /// Validation was asked for, and its layer is not installed.
    #[error(
        "the Vulkan validation layer is not installed; it comes with the Vulkan SDK, and on \
         Debian and Ubuntu with: apt install vulkan-validationlayers"
    )]
    NoValidationLayer,
    /// A packet or a delta does not follow the last one.
    #[error(transparent)]
    Sequence(#[from] SequenceError),
    /// A shader did not compile.
    #[error(transparent)]
    Shader(#[from] CompileError),
    /// Objects that belong to different [`Gpu`](crate::Gpu)s were used together.
    #[error("the object belongs to another Gpu")]
    OtherGpu,
    /// A view was to be used that the renderer has not prepared in this frame.
    #[error("the view has not been prepared in this frame")]
    NotPrepared,
    /// A view that culls by occlusion was to be drawn past its early phase, before its occlusion
    /// was tested in this frame.
    #[error("the view culls by occlusion, so `cull_occluded` must come before this phase")]
    OcclusionNotTested,
}

/// Names the call that a driver's error came from.
pub(crate) trait During<T> {
    fn during(self, call: &'static str) -> Result<T, Error>;
}

impl<T> During<T> for Result<T, vk::Result> {
    fn during(self, call: &'static str) -> Result<T, Error> {
        self.map_err(|result| Error::Vulkan { call, result })
    }
}

/// Fails, naming the limit, if `what` needs more than it allows.
pub(crate) fn within(
    what: &str,
    needed: u64,
    limit: &'static str,
    allowed: impl Into<u64>,
) -> Result<(), Error> {
    let allowed = allowed.into();
    if needed <= allowed {
        return Ok(());
    }
    Err(Error::Limit { what: what.into(), limit, needed, allowed })
}
