//! The host's settings for GPU emitters. An effect takes them when it is added or reloaded.

use std::sync::Arc;

/// What becomes of emitters whose target is the GPU. Instances complete at the same step, and the
/// state hash is the same, in each case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GpuEmitters {
    /// Their steps go into a [`World`](crate::World)'s packets, for the renderer to simulate.
    OnGpu,
    /// They are simulated like any other, for a renderer that has no compute shaders for them.
    OnCpu,
    /// They have no particles, as suits a server.
    Skipped,
}

/// Where the steps of GPU emitters are written, which the API calls their ticks. They are the same
/// in each case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum GpuTicks {
    /// By the worker that simulates the batch.
    #[default]
    OnWorkers,
    /// On the game thread, at finalize. If a frame has several steps, that is only the last.
    AtFinalize,
}

#[derive(Clone, Debug)]
pub(crate) struct GpuSettings {
    /// Ids repeat from one `Effects` to another, so this tells them apart.
    pub(crate) owner: Arc<()>,
    pub(crate) emitters: GpuEmitters,
    /// Where steps are written.
    pub(crate) written: GpuTicks,
    /// The most steps that one instance may have waiting.
    pub(crate) backlog: u32,
}

impl Default for GpuSettings {
    fn default() -> Self {
        Self {
            owner: Arc::default(),
            emitters: GpuEmitters::OnCpu,
            written: GpuTicks::OnWorkers,
            backlog: 256,
        }
    }
}
