//! The effects that have been added, each with the plan that its batches run.

use super::batches::Batches;
use crate::effect::definition::Definition;
use crate::packet::AssetNames;
use crate::particles::data::{EffectError, EffectId};
use crate::particles::plan::Plan;
use crate::slots::Pool;
use std::sync::Arc;

#[derive(Default)]
pub(crate) struct Registry {
    plans: Pool<Arc<Plan>>,
    /// New plans that wait until no batch of their effect is in flight. An effect has at most one.
    reloads: Vec<(EffectId, Arc<Plan>)>,
}

impl Registry {
    pub(crate) fn add(&mut self, plan: Arc<Plan>) -> EffectId {
        EffectId(self.plans.add(plan))
    }

    pub(crate) fn remove(&mut self, id: EffectId) {
        self.reloads.retain(|(other, _)| *other != id);
        self.plans.remove(id.0);
    }

    pub(crate) fn plan(&self, id: EffectId) -> Result<&Arc<Plan>, EffectError> {
        self.plans.value(id.0).ok_or(EffectError::StaleEffect)
    }

    pub(crate) fn definition(&self, id: EffectId) -> Result<&Definition, EffectError> {
        Ok(&self.plan(id)?.definition)
    }

    /// Every effect, in order of index.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (EffectId, &Arc<Plan>)> {
        self.plans.values().map(|(id, plan)| (EffectId(id), plan))
    }

    /// Whether an effect has ever been added, even if it has been removed since.
    pub(crate) fn has_been_used(&self) -> bool {
        self.plans.slot_count() > 0
    }

    /// Fits every plan to the scene's assets, and returns whether any bounds have changed.
    pub(crate) fn fit_to_assets(&self, names: &AssetNames) -> bool {
        let plans = self.iter().map(|it| it.1).chain(self.reloads.iter().map(|it| &it.1));
        plans.filter(|plan| plan.fit_to_assets(names)).count() > 0
    }

    /// Queues a new plan for an effect, in place of any that is still waiting.
    pub(crate) fn queue_reload(&mut self, id: EffectId, plan: Arc<Plan>) {
        self.reloads.retain(|(other, _)| *other != id);
        self.reloads.push((id, plan));
    }

    /// Moves each effect that has no batch in flight onto its queued plan.
    pub(crate) fn apply_reloads(&mut self, batches: &mut Batches) {
        for (id, plan) in std::mem::take(&mut self.reloads) {
            if batches.is_in_flight(id) {
                self.reloads.push((id, plan));
            } else if let Some(current) = self.plans.value_mut(id.0) {
                batches.reload(id, &plan);
                *current = plan;
            }
        }
    }

    #[cfg(any(test, feature = "validate"))]
    pub(crate) fn validate(&self) {
        self.plans.validate(|_| false);
        for (id, _) in &self.reloads {
            assert!(self.plans.contains(id.0), "a reload waits for the removed {id:?}");
            let waiting = self.reloads.iter().filter(|(other, _)| other == id).count();
            assert_eq!(waiting, 1, "reloads that wait for {id:?}");
        }
    }
}
