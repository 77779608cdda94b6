//! What a renderer has seen of the GPU's particles. It is shown to the host, and changes no step.

use crate::math::WorldBounds;
use crate::particles::{Effects, InstanceId, Status};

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

/// In order of instance and emitter.
#[derive(Debug, Default)]
pub(in crate::particles) struct Reports(Vec<GpuEmitterReport>);

impl Effects {
    /// Replaces what is known of the particles on the GPU with a renderer's reports. Counts, bounds,
    /// statistics and dumps then include them. They are some frames old and differ between machines,
    /// so nothing that is simulated reads them, and a deterministic game must not either.
    pub fn set_gpu_reports(&mut self, reports: impl IntoIterator<Item = GpuEmitterReport>) {
        let all = &mut self.gpu_reports.0;
        all.clear();
        all.extend(reports);
        all.sort_unstable_by_key(|report| (report.instance, report.emitter));
    }

    /// The reports of one instance, or of all, less those of instances that have been emptied since.
    pub(in crate::particles) fn gpu_reports(
        &self,
        only: Option<InstanceId>,
    ) -> impl Iterator<Item = &GpuEmitterReport> {
        let all = &self.gpu_reports.0;
        let first = all.partition_point(|report| Some(report.instance) < only);
        let own = all[first..].iter().take_while(move |it| only.is_none_or(|id| id == it.instance));
        own.filter(|it| matches!(self.status(it.instance), Some(Status::Active | Status::Inactive)))
    }
}
