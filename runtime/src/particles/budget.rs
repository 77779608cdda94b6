//! Keeps each effect's running instances within its budget.

use super::command::Call;
use super::instance::{Instance, Status};
use super::{EffectError, EffectId, Effects, InstanceId};
use crate::effect::{Budget, Cull, Significance};
use crate::tick::TickGroup;
use glam::DVec3;

/// An instance that runs, or that would if its budget let it.
pub(super) struct Candidate {
    effect: EffectId,
    is_too_far: bool,
    priority: f32,
    /// Lower is more significant.
    rank: f64,
    id: InstanceId,
    shelf: usize,
    row: usize,
}

impl Effects {
    /// Replaces the budget that an effect's file gave it.
    pub fn set_budget(&mut self, effect: EffectId, budget: Budget) -> Result<(), EffectError> {
        if budget.distance.is_some_and(|distance| distance.is_nan() || distance < 0.0) {
            return Err(EffectError::OutOfRange("a budget's distance must not be negative"));
        }
        self.entry_mut(effect)?.budget = Some(budget);
        Ok(())
    }

    /// Says where budgets measure distances from. With no viewers, nothing is too far away.
    pub fn set_viewers(&mut self, viewers: &[DVec3]) -> Result<(), EffectError> {
        if !viewers.iter().all(|viewer| viewer.is_finite()) {
            return Err(EffectError::NotFinite("viewers".into()));
        }
        viewers.clone_into(&mut self.viewers);
        Ok(())
    }

    fn budget(&self, effect: EffectId) -> Budget {
        self.entry(effect)
            .map_or(Budget::default(), |entry| entry.budget.unwrap_or(entry.plan.definition.budget))
    }

    /// Culls and resumes instances, at the start of a frame.
    pub(super) fn enforce_budgets(&mut self) {
        self.has_starts.fill(false);
        self.judge(|_, _| true);
        for entry in self.entries.iter_mut().filter_map(|(_, entry)| entry.as_mut()) {
            entry.was_limited = entry.budget.unwrap_or(entry.plan.definition.budget).is_limited();
        }
    }

    /// Culls those of a group's instances that have started within the frame, before they can
    /// burst. The others wait for the next frame, when no batch is in flight and all can be counted.
    pub(super) fn admit_starts(&mut self, group: TickGroup) {
        if std::mem::take(&mut self.has_starts[group as usize]) {
            self.judge(|of, instance| {
                of == group && instance.status == Status::Pending && instance.culled.is_none()
            });
        }
    }

    /// Ranks all instances, and changes those that are `concerned`.
    fn judge(&mut self, concerned: impl Fn(TickGroup, &Instance) -> bool) {
        let mut candidates = std::mem::take(&mut self.candidates);
        self.gather_candidates(&mut candidates);
        candidates.sort_unstable_by(|a, b| {
            let coarse = (a.effect, a.is_too_far).cmp(&(b.effect, b.is_too_far));
            coarse
                .then(b.priority.total_cmp(&a.priority))
                .then(a.rank.total_cmp(&b.rank))
                .then(a.id.cmp(&b.id))
        });
        for of_effect in candidates.chunk_by(|a, b| a.effect == b.effect) {
            let budget = self.budget(of_effect[0].effect);
            for (place, candidate) in of_effect.iter().enumerate() {
                let is_kept = !candidate.is_too_far
                    && budget.instances.is_none_or(|most| place < most as usize);
                let (shelf, row) = (&mut self.shelves[candidate.shelf], candidate.row);
                let Some(batch) = &mut shelf.batch else { continue };
                if !concerned(shelf.group, &batch.instances[row]) {
                    continue;
                }
                match (is_kept, batch.instances[row].culled) {
                    (false, None) => batch.cull(row, budget.cull, budget.resume),
                    (true, Some(cull)) => {
                        batch.instances[row].culled = None;
                        if cull != Cull::Pause {
                            batch.change(row, Call::Activate);
                        }
                    }
                    _ => continue,
                }
                shelf.summaries[row] = batch.summarize(row);
            }
            if let Ok(entry) = self.entry_mut(of_effect[0].effect) {
                entry.was_limited |= budget.is_limited();
            }
        }
        candidates.clear();
        self.candidates = candidates;
    }

    fn gather_candidates(&self, candidates: &mut Vec<Candidate>) {
        for (index, shelf) in self.shelves.iter().enumerate() {
            let (Ok(entry), Some(batch)) = (self.entry(shelf.effect), &shelf.batch) else {
                continue;
            };
            let budget = self.budget(shelf.effect);
            if !budget.is_limited() && !entry.was_limited {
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
                candidates.push(Candidate {
                    effect: shelf.effect,
                    is_too_far: budget.distance.is_some_and(|most| distance > most.into()),
                    priority: instance.priority,
                    rank: match budget.keep {
                        Significance::Nearest => distance,
                        Significance::Newest => self.calls.wrapping_sub(instance.started).into(),
                    },
                    id: instance.id,
                    shelf: index,
                    row,
                });
            }
        }
    }
}
