//! What a job hands to every batch that it simulates.

use crate::particles::data::{CollisionQuery, Instance, SurfaceList, Table};
use crate::particles::plan::{Plan, ScratchPool};
use crate::particles::vm::SimulationInputs;
use fearless_simd::Level;
use glam::DVec3;
use std::sync::Arc;

/// The inputs that do not depend on the batch, as they were when the job was dispatched.
pub(crate) struct SharedInputs {
    pub(crate) scratch_pool: Arc<ScratchPool>,
    pub(crate) simd: Level,
    /// For each channel, this frame's rows and the last frame's.
    pub(crate) channels: Vec<[Arc<Table>; 2]>,
    pub(crate) surfaces: Option<Arc<SurfaceList>>,
    pub(crate) query: Option<Arc<CollisionQuery>>,
    pub(crate) times_emitters: bool,
    pub(crate) camera: DVec3,
}

impl SharedInputs {
    /// Adds a batch's own data. It takes the parts apart, so that the caller can write to the
    /// others.
    pub(super) fn for_batch<'a>(
        &'a self,
        plan: &'a Plan,
        instances: &'a [Instance],
        tables: &'a [Vec<Table>],
    ) -> SimulationInputs<'a> {
        let (channels, query) = (&self.channels, self.query.as_deref());
        SimulationInputs {
            simd: self.simd,
            instances,
            tables,
            bindings: &plan.channels,
            channels,
            surface_bindings: &plan.surfaces,
            surfaces: self.surfaces.as_deref(),
            query,
        }
    }
}
