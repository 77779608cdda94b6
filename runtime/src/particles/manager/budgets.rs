//! Keeps each effect's running instances within its budget.
//!
//! The instances of an effect are ranked by distance limit, priority, significance and id, so the
//! outcome does not depend on how they are batched.

use super::batches::Batches;
use super::instances::Instances;
use super::registry::Registry;
use crate::effect::{Budget, Cull, Significance};
use crate::particles::data::{EffectError, EffectId, Instance, InstanceId, Status};
use crate::particles::plan::Plan;
use crate::tick::TickGroup;
use glam::DVec3;

#[derive(Clone, Copy, Default)]
struct EffectBudget {
    /// The host's budget, which replaces that of the effect's file.
    from_host: Option<Budget>,
    /// Whether there was a limit when instances were last ranked. If it has been lifted since, they
    /// are ranked once more, so that the culled ones come back.
    was_limited: bool,
}

impl EffectBudget {
    fn budget(&self, plan: &Plan) -> Budget {
        self.from_host.unwrap_or(plan.definition.budget)
    }
}

/// An instance that runs, or that would if its budget let it.
struct Candidate {
    effect: EffectId,
    is_too_far: bool,
    priority: f32,
    /// Its distance, or how many calls ago it started. Lower is more significant.
    rank: f64,
    id: InstanceId,
    batch: usize,
    row: usize,
}

#[derive(Default)]
pub(crate) struct Budgets {
    /// By the index of the effect's id.
    effects: Vec<EffectBudget>,
    /// The places that distances are measured from.
    viewers: Vec<DVec3>,
    /// For each tick group, whether an instance may have started since it was last ranked.
    has_starts: [bool; TickGroup::ALL.len()],
    /// Working memory, which is empty between calls.
    candidates: Vec<Candidate>,
}

impl Budgets {
    pub(crate) fn add_effect(&mut self, effect: EffectId) {
        let index = effect.0.slot();
        self.effects.resize(self.effects.len().max(index + 1), EffectBudget::default());
        self.effects[index] = EffectBudget::default();
    }

    pub(crate) fn set(
        &mut self,
        registry: &Registry,
        effect: EffectId,
        budget: Budget,
    ) -> Result<(), EffectError> {
        if budget.distance.is_some_and(|distance| distance.is_nan() || distance < 0.0) {
            return Err(EffectError::OutOfRange("a budget's distance must not be negative"));
        }
        registry.plan(effect)?;
        self.effects[effect.0.slot()].from_host = Some(budget);
        Ok(())
    }

    pub(crate) fn set_viewers(&mut self, viewers: &[DVec3]) -> Result<(), EffectError> {
        if !viewers.iter().all(|viewer| viewer.is_finite()) {
            return Err(EffectError::NotFinite("viewers".into()));
        }
        viewers.clone_into(&mut self.viewers);
        Ok(())
    }

    /// Notes that an instance in `group` may have started.
    pub(crate) fn note_start(&mut self, group: TickGroup) {
        self.has_starts[group as usize] = true;
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.candidates = Vec::new();
    }

    /// Culls and resumes instances, at the start of a frame.
    pub(crate) fn enforce(
        &mut self,
        registry: &Registry,
        instances: &Instances,
        batches: &mut Batches,
    ) {
        self.has_starts.fill(false);
        self.rank(registry, instances, batches);
        self.apply(registry, batches, |_, _| true);
        for (_, slot) in batches.awake() {
            let Ok(plan) = registry.plan(slot.effect) else { continue };
            let effect = &mut self.effects[slot.effect.0.slot()];
            effect.was_limited = effect.budget(plan).is_limited();
        }
    }

    /// Culls those of a group's instances that have started within the frame, before they can
    /// burst. The others wait for the next frame, when no batch is in flight and all can be counted.
    pub(crate) fn enforce_on_starts(
        &mut self,
        registry: &Registry,
        instances: &Instances,
        batches: &mut Batches,
        group: TickGroup,
    ) {
        if std::mem::take(&mut self.has_starts[group as usize]) {
            self.rank(registry, instances, batches);
            self.apply(registry, batches, |of, instance| {
                of == group && instance.status == Status::Pending && instance.culled.is_none()
            });
        }
    }

    /// Lists the candidates of the idle batches by effect, with those to keep first.
    fn rank(&mut self, registry: &Registry, instances: &Instances, batches: &Batches) {
        for (index, slot) in batches.awake() {
            let (Ok(plan), Some(batch)) = (registry.plan(slot.effect), &slot.batch) else {
                continue;
            };
            let effect = &self.effects[slot.effect.0.slot()];
            let budget = effect.budget(plan);
            if !budget.is_limited() && !effect.was_limited {
                continue;
            }
            let competes = |instance: &Instance| match instance.culled {
                Some(cull) => budget.resume || cull != Cull::Pause || !budget.is_limited(),
                None => matches!(instance.status, Status::Pending | Status::Active),
            };
            for (row, instance) in batch.instances.iter().enumerate().filter(|(_, i)| competes(i)) {
                let distances =
                    self.viewers.iter().map(|viewer| viewer.distance(instance.pose.translation));
                let distance = distances.reduce(f64::min).unwrap_or(0.0);
                self.candidates.push(Candidate {
                    effect: slot.effect,
                    is_too_far: budget.distance.is_some_and(|most| distance > most.into()),
                    priority: instance.priority,
                    rank: match budget.keep {
                        Significance::Nearest => distance,
                        Significance::Newest => {
                            instances.calls().wrapping_sub(instance.started).into()
                        }
                    },
                    id: instance.id,
                    batch: index,
                    row,
                });
            }
        }
        self.candidates.sort_unstable_by(|a, b| {
            let coarse = (a.effect, a.is_too_far).cmp(&(b.effect, b.is_too_far));
            coarse
                .then(b.priority.total_cmp(&a.priority))
                .then(a.rank.total_cmp(&b.rank))
                .then(a.id.cmp(&b.id))
        });
    }

    /// Culls the ranked candidates that are over their budget, and resumes those that are within
    /// it. It changes only those for which `may_change` holds.
    fn apply(
        &mut self,
        registry: &Registry,
        batches: &mut Batches,
        may_change: impl Fn(TickGroup, &Instance) -> bool,
    ) {
        for of_effect in self.candidates.chunk_by(|a, b| a.effect == b.effect) {
            let Ok(plan) = registry.plan(of_effect[0].effect) else { continue };
            let effect = &mut self.effects[of_effect[0].effect.0.slot()];
            let budget = effect.budget(plan);
            effect.was_limited |= budget.is_limited();
            for (position, candidate) in of_effect.iter().enumerate() {
                let is_kept = !candidate.is_too_far
                    && budget.instances.is_none_or(|most| position < most as usize);
                let (slot, row) = (batches.wake(candidate.batch), candidate.row);
                let Some(batch) = &mut slot.batch else { continue };
                if !may_change(slot.group, &batch.instances[row]) {
                    continue;
                }
                match (is_kept, batch.instances[row].culled) {
                    (false, None) => batch.cull(row, budget.cull, budget.resume),
                    (true, Some(_)) => batch.resume(row),
                    _ => continue,
                }
                slot.publish(row);
            }
        }
        self.candidates.clear();
    }

    /// Checks that no culled instance has been forgotten: its effect will be ranked again.
    #[cfg(any(test, feature = "validate"))]
    pub(crate) fn validate(&self, batches: &Batches) {
        for slot in batches.iter() {
            let instances = slot.batch.iter().flat_map(|batch| &batch.instances);
            for Instance { id, .. } in instances.filter(|instance| instance.culled.is_some()) {
                assert!(
                    self.effects[slot.effect.0.slot()].was_limited,
                    "{id:?} is culled by no budget"
                );
            }
        }
    }
}
