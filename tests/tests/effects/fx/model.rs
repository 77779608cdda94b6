//! Random activations, releases, rebuilds and lost instances, held against a model of the slots.

use std::collections::{BTreeMap, BTreeSet};

use framewright::fx::{Fx, FxBinding, FxStep, RenderIdentity};
use proptest::prelude::*;

use super::*;

/// For each subtype: the slots of a batch, and the steps for which one cools.
const SLOTS: [u32; 2] = [3, 40];
const COOLDOWNS: [u64; 2] = [0, 3];

#[derive(Clone, Debug)]
enum Action {
    Attach { first: u64, count: u64, subtype: u16 },
    Burst { unique_id: u64, subtype: u16 },
    Release { first: usize, count: usize },
    Hide(usize),
    Teleport(usize),
    LoseInstance(usize),
    Rebuild { rotation: usize },
    Process { steps: u64, frames: usize },
}

fn action() -> impl Strategy<Value = Action> {
    let (id, nth, subtype) = (0..120u64, 0..1000usize, 0..2u16);
    prop_oneof![
        4 => (id.clone(), 1..40u64, subtype.clone()).prop_map(|(first, count, subtype)| Action::Attach { first, count, subtype }),
        6 => (id, subtype).prop_map(|(unique_id, subtype)| Action::Burst { unique_id, subtype }),
        5 => (nth.clone(), 1..30usize).prop_map(|(first, count)| Action::Release { first, count }),
        2 => nth.clone().prop_map(Action::Hide),
        2 => nth.clone().prop_map(Action::Teleport),
        1 => nth.clone().prop_map(Action::LoseInstance),
        1 => nth.prop_map(|rotation| Action::Rebuild { rotation }),
        8 => (1..3u64, 0..3usize).prop_map(|(steps, frames)| Action::Process { steps, frames }),
    ]
}

#[derive(Clone, Debug)]
struct Entity {
    id: FxId,
    subtype: u16,
    is_burst: bool,
    /// Its X is like no other's.
    state: FxState,
    binding: Option<FxBinding>,
    has_jumped: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Slot {
    Held,
    Released,
    CoolingUntil(u64),
}

struct Trial {
    fx: Fx,
    effects: Effects,
    scheduler: Scheduler,
    /// Each subtype has its own, so that an instance tells whose it is.
    kinds: [EffectId; 2],
    step: u64,
    places: f64,
    entities: BTreeMap<u64, Entity>,
    slots: BTreeMap<(InstanceId, u32), Slot>,
    last_identity: RenderIdentity,
    /// The places of the bursts that have been delivered, and not yet seen.
    owed: BTreeSet<i64>,
}

impl Trial {
    fn new(counter: u32) -> Self {
        let (mut fx, mut effects, probe) = (Fx::new(), Effects::new(), compile(PROBE));
        let kinds = [0, 1].map(|subtype| {
            let effect = effects.add(&probe).unwrap();
            let settings =
                SubtypeDesc::new(effect).slots(SLOTS[subtype]).linger(subtype as f32 * STEP);
            let settings = settings.cooldown(COOLDOWNS[subtype] as f32 * STEP);
            fx.define(&mut effects, subtype as u16, settings).unwrap();
            effect
        });
        fx.resume_identities(RenderIdentity { epoch: 0, counter });
        let (entities, slots, last_identity, owed) = Default::default();
        let scheduler = Scheduler::new(0).unwrap();
        Self {
            fx,
            effects,
            scheduler,
            kinds,
            step: 0,
            places: 0.0,
            entities,
            slots,
            last_identity,
            owed,
        }
    }

    fn new_place(&mut self) -> FxState {
        self.places += 1.0;
        place(self.places)
    }

    fn activate(&mut self, unique_id: u64, subtype: u16, is_burst: bool) {
        let state = self.new_place();
        let make = if is_burst { FxDesc::burst } else { FxDesc::attached };
        let outcome = self.fx.activate(make(unique_id, subtype, state));
        if self.entities.contains_key(&unique_id) {
            return assert_eq!(outcome, Err(FxError::Duplicate(unique_id)));
        }
        let entity = Entity {
            id: outcome.unwrap(),
            subtype,
            is_burst,
            state,
            binding: None,
            has_jumped: false,
        };
        self.entities.insert(unique_id, entity);
    }

    fn pick(&self, nth: usize) -> Option<u64> {
        self.entities.keys().nth(nth % self.entities.len().max(1)).copied()
    }

    fn release(&mut self, unique_id: u64) {
        let entity = self.entities.remove(&unique_id).unwrap();
        self.fx.release(entity.id).unwrap();
        assert_eq!(self.fx.release(entity.id), Err(FxError::Stale));
        if let Some(FxBinding { instance, slot, .. }) = entity.binding {
            self.slots.insert((instance, slot), Slot::Released);
        }
    }

    fn apply(&mut self, action: Action) {
        match action {
            Action::Attach { first, count, subtype } => {
                (first..first + count).rev().for_each(|id| self.activate(id, subtype, false));
            }
            Action::Burst { unique_id, subtype } => self.activate(unique_id, subtype, true),
            Action::Release { first, count } => {
                for _ in 0..count {
                    self.pick(first).into_iter().for_each(|id| self.release(id));
                }
            }
            Action::Hide(nth) => {
                let Some(entity) = self.pick(nth).and_then(|id| self.entities.get_mut(&id)) else {
                    return;
                };
                entity.state.hidden ^= true;
                self.fx.update(entity.id, |state| state.hidden ^= true).unwrap();
            }
            Action::Teleport(nth) => {
                let to = self.new_place().position;
                let Some(entity) = self.pick(nth).and_then(|id| self.entities.get_mut(&id)) else {
                    return;
                };
                (entity.state.position, entity.has_jumped) = (to, true);
                self.fx.teleport(entity.id, |state| state.position = to).unwrap();
            }
            // Bursts that wait in it would be lost with it.
            Action::LoseInstance(nth) if self.owed.is_empty() => {
                let all: Vec<_> = self.effects.instances().collect();
                all.get(nth % all.len().max(1)).inspect(|&&id| self.effects.release(id).unwrap());
            }
            Action::LoseInstance(_) => {}
            Action::Rebuild { rotation } => self.rebuild(rotation),
            Action::Process { steps, frames } => {
                self.process(steps);
                (0..frames).for_each(|_| self.frame());
            }
        }
        self.fx.validate();
    }

    fn rebuild(&mut self, rotation: usize) {
        let mut all: Vec<_> = self.entities.iter_mut().collect();
        let rotation = rotation % all.len().max(1);
        all.rotate_left(rotation);
        let desc = |(id, entity): &(&u64, &mut Entity)| {
            let make = if entity.is_burst { FxDesc::burst } else { FxDesc::attached };
            make(**id, entity.subtype, entity.state)
        };
        let ids = self.fx.rebuild(&all.iter().map(desc).collect::<Vec<_>>()).unwrap();
        for ((_, entity), id) in all.into_iter().zip(ids) {
            assert_eq!(self.fx.state(std::mem::replace(&mut entity.id, id)), None);
        }
    }

    fn process(&mut self, steps: u64) {
        self.step += steps;
        self.slots.retain(|&(instance, _), slot| {
            let Some(effect) = self.effects.effect_of(instance) else { return false };
            if *slot == Slot::Released {
                *slot =
                    Slot::CoolingUntil(self.step + COOLDOWNS[usize::from(effect == self.kinds[1])]);
            }
            !matches!(*slot, Slot::CoolingUntil(end) if end <= self.step)
        });
        let mut known: BTreeSet<_> = self.effects.instances().collect();
        self.fx.process(&self.scheduler, &mut self.effects, FxStep::new(self.step, STEP)).unwrap();

        let owed = self.owed.len();
        for (unique_id, mut entity) in std::mem::take(&mut self.entities) {
            if entity.is_burst {
                assert_eq!((self.fx.find(unique_id), self.fx.state(entity.id)), (None, None));
                self.owed.extend((!entity.state.hidden).then_some(entity.state.position.x as i64));
                continue;
            }
            assert_eq!(self.fx.find(unique_id), Some(entity.id));
            self.check_binding(&mut entity, &mut known);
            self.entities.insert(unique_id, entity);
        }
        let (stats, held) = (self.fx.stats(), self.entities.len());
        assert_eq!(
            (stats.active, stats.slots, stats.cooling),
            (held, held, self.slots.len() - held)
        );
        assert_eq!((stats.bursts, stats.unplayed), (self.owed.len() - owed, 0));
        assert_eq!(stats.batches, self.effects.instances().count());
        assert!(self.slots.keys().all(|&(instance, _)| self.effects.effect_of(instance).is_some()));
    }

    /// Entities come here in order of unique id. `known` are the instances that were there before.
    fn check_binding(&mut self, entity: &mut Entity, known: &mut BTreeSet<InstanceId>) {
        let (found, subtype) = (self.fx.binding(entity.id).unwrap(), usize::from(entity.subtype));
        let kept = entity.binding.replace(found).filter(|old| known.contains(&old.instance));
        let has_jumped = std::mem::take(&mut entity.has_jumped);
        if let Some(old) = kept {
            assert_eq!((found.instance, found.slot), (old.instance, old.slot));
            if !has_jumped {
                return assert_eq!(found.identity, old.identity);
            }
        } else {
            let free = |id| (0..SLOTS[subtype]).find(|&slot| !self.slots.contains_key(&(id, slot)));
            assert_eq!(Some(found.slot), free(found.instance), "the slot is held or cooling");
            assert_eq!(self.effects.effect_of(found.instance), Some(self.kinds[subtype]));
            // Bursts make batches too, which are then empty.
            let is_rival =
                |&&id: &&InstanceId| self.effects.effect_of(id) == Some(self.kinds[subtype]);
            let are_full = known.iter().filter(is_rival).all(|&id| free(id).is_none());
            assert!(known.contains(&found.instance) || are_full || self.fx.stats().bursts > 0);
            known.insert(found.instance);
            self.slots.insert((found.instance, found.slot), Slot::Held);
        }
        assert!(found.identity > self.last_identity, "an identity has come again");
        self.last_identity = found.identity;
    }

    fn frame(&mut self) {
        self.effects.step(&self.scheduler, DT).unwrap();
        let mut played: Vec<_> =
            self.effects.events().iter().map(|it| it.position.x as i64).collect();
        played.sort_unstable();
        assert_eq!(played, Vec::from_iter(std::mem::take(&mut self.owed)));

        let shown = self.entities.values().filter(|entity| !entity.state.hidden);
        let mut shown: Vec<_> = shown.map(|entity| entity.state.position).collect();
        shown.sort_by(|a, b| a.x.total_cmp(&b.x));
        assert_eq!(positions(&self.effects, "marks"), shown);
        assert_eq!(positions(&self.effects, "trail"), [], "nothing here moves but by jumping");
    }
}

proptest! {
    #![proptest_config(cases(150))]

    #[test]
    fn slots_are_never_shared_identities_never_repeat_and_each_burst_plays_once(
        counter in prop_oneof![Just(1), u32::MAX - 60..=u32::MAX],
        actions in prop::collection::vec(action(), 1..80),
    ) {
        let mut trial = Trial::new(counter);
        actions.into_iter().for_each(|action| trial.apply(action));
        trial.apply(Action::Process { steps: 1, frames: 1 });
        trial.apply(Action::Release { first: 0, count: trial.entities.len() });
        (0..5).for_each(|_| trial.apply(Action::Process { steps: 1, frames: 1 }));
        prop_assert_eq!(trial.effects.instances().count(), 0);
    }
}
