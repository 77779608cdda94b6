//! x

use crate::particles::data::{CollisionQuery, Instance, Table};
use crate::particles::plan::{Plan, ScratchPool};
use crate::particles::vm::SimulationInputs;
use fearless_simd::Level;
use std::sync::Arc;

/// What all the batches of a flight read.
pub(crate) struct SharedInputs {
    pub(crate) scratch_pool: Arc<ScratchPool>,
    pub(crate) simd: Level,
    pub(crate) channels: Vec<[Arc<Table>; 2]>,
    pub(crate) query: Option<Arc<CollisionQuery>>,
}

impl SharedInputs {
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
            query,
        }
    }
}
