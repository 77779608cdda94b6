//! What a renderer has seen of the GPU's particles. It is shown to the host, and changes no step.

use crate::math::WorldBounds;
use crate::particles::data::InstanceId;

/// One GPU emitter of one instance, as a renderer last saw it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct GpuEmitterReport {
    /// The instance.
    pub instance: InstanceId,
    /// The emitter's place in its effect.
    pub emitter: usize,
    /// How many particles were alive.
    pub particles: u32,
    /// How many were refused for want of capacity, since the instance last started.
    pub dropped: u32,
    /// The bounds of the particles, if there were any.
    pub bounds: Option<WorldBounds>,
}

impl GpuEmitterReport {
    /// A report of no particles, for a renderer to fill in.
    #[doc(hidden)]
    pub fn new(instance: InstanceId, emitter: usize) -> Self {
        Self { instance, emitter, particles: 0, dropped: 0, bounds: None }
    }
}

/// The latest reports, in order of instance and emitter.
#[derive(Debug, Default)]
pub(crate) struct GpuReports(Vec<GpuEmitterReport>);

impl GpuReports {
    pub(crate) fn replace(&mut self, reports: impl IntoIterator<Item = GpuEmitterReport>) {
        self.0.clear();
        self.0.extend(reports);
        self.0.sort_unstable_by_key(|report| (report.instance, report.emitter));
    }

    /// The reports of one instance, or of all. An instance may have been emptied or released since.
    pub(crate) fn iter(&self, only: Option<InstanceId>) -> impl Iterator<Item = &GpuEmitterReport> {
        let first = self.0.partition_point(|report| Some(report.instance) < only);
        self.0[first..].iter().take_while(move |it| only.is_none_or(|id| id == it.instance))
    }
}
