//! Has instances run after ticks of the host's.
//!
//! A world simulates each group's effects in one tick of its own. That tick gets, as prerequisites,
//! the ticks that the group's instances follow. A frame looks at each followed tick, and at a follower
//! only if it or one of its ticks has changed.

use super::instances::Instances;
use crate::particles::data::InstanceId;
use crate::tick::{Lender, TickGroup, TickId, Ticks};
use framewright_shaders::internal::Marks;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

const GROUPS: usize = TickGroup::ALL.len();

/// A tick that instances follow.
#[derive(Default)]
struct Followed {
    /// The group in which it ends, if it is active.
    end_group: Option<TickGroup>,
    /// How many of its followers are in each group.
    followers: [u32; GROUPS],
    /// For each group, whether that group's tick has it as a prerequisite.
    has_edge: [bool; GROUPS],
}

#[derive(Default)]
pub(crate) struct Prerequisites {
    /// Each instance and a tick that it follows, with the group in which the tick counts it.
    follows: BTreeMap<(InstanceId, TickId), Option<TickGroup>>,
    /// The same pairs, by tick.
    followers: BTreeSet<(TickId, InstanceId)>,
    ticks: BTreeMap<TickId, Followed>,
    /// The indices of the instances whose group must be worked out again.
    changed: Marks,
}

fn ticks_of(id: InstanceId) -> RangeInclusive<(InstanceId, TickId)> {
    (id, TickId::from_bits(0))..=(id, TickId::from_bits(u64::MAX))
}

fn followers_of(tick: TickId) -> RangeInclusive<(TickId, InstanceId)> {
    (tick, InstanceId::from_bits(0))..=(tick, InstanceId::from_bits(u64::MAX))
}

impl Prerequisites {
    pub(crate) fn insert(&mut self, id: InstanceId, tick: TickId) {
        self.follows.entry((id, tick)).or_default();
        self.followers.insert((tick, id));
        self.ticks.entry(tick).or_default();
        self.changed.insert(id.0.slot());
    }

    pub(crate) fn remove(&mut self, id: InstanceId, tick: TickId) {
        self.followers.remove(&(tick, id));
        if let Some(Some(group)) = self.follows.remove(&(id, tick))
            && let Some(followed) = self.ticks.get_mut(&tick)
        {
            followed.followers[group as usize] -= 1;
        }
    }

    /// Forgets an instance that has been released.
    pub(crate) fn remove_instance(&mut self, id: InstanceId) {
        self.changed.remove(id.0.slot());
        while let Some((&(_, tick), _)) = self.follows.range(ticks_of(id)).next() {
            self.remove(id, tick);
        }
    }

    /// Notes that the host has set an instance's group, which its ticks may overrule.
    pub(crate) fn note_group(&mut self, id: InstanceId) {
        if self.follows.range(ticks_of(id)).next().is_some() {
            self.changed.insert(id.0.slot());
        }
    }

    /// Notes that the groups' ticks have been replaced with ones that have no prerequisites.
    pub(crate) fn forget_prerequisites(&mut self) {
        self.ticks.values_mut().for_each(|followed| followed.has_edge.fill(false));
    }

    /// Assigns each follower to the group that its ticks call for, and has that group's tick wait
    /// for them. `own` has the tick of each group.
    pub(crate) fn place<G, W: Lender>(
        &mut self,
        instances: &mut Instances,
        ticks: &mut Ticks<G, W>,
        own: &[TickId],
    ) {
        self.read_ticks(ticks);
        self.assign_groups(instances);
        self.ticks.retain(|&tick, Followed { followers, has_edge, .. }| {
            // These fail only for a tick that is gone, and so has no edges. There can be no cycle,
            // because no tick of the host's waits for one of `own`.
            for ((&own, count), has_edge) in own.iter().zip(*followers).zip(&mut *has_edge) {
                match (std::mem::replace(has_edge, count > 0), count > 0) {
                    (false, true) => _ = ticks.add_prerequisite(own, tick),
                    (true, false) => _ = ticks.remove_prerequisite(own, tick),
                    _ => {}
                }
            }
            has_edge.contains(&true)
        });
    }

    /// Marks the followers of the ticks that have moved, and forgets the ticks that are gone.
    fn read_ticks<G, W: Lender>(&mut self, ticks: &mut Ticks<G, W>) {
        for (&tick, followed) in &mut self.ticks {
            let placement = ticks.placement(tick);
            let end_group = placement.as_ref().filter(|it| it.active).map(|it| it.end_group);
            if std::mem::replace(&mut followed.end_group, end_group) != end_group {
                let followers = self.followers.range(followers_of(tick));
                self.changed.extend(followers.map(|(_, id)| id.0.slot()));
            }
            if placement.is_none() {
                for (_, id) in self.followers.extract_if(followers_of(tick), |_| true) {
                    self.follows.remove(&(id, tick));
                }
                followed.followers.fill(0);
            }
        }
    }

    fn assign_groups(&mut self, instances: &mut Instances) {
        for index in self.changed.iter() {
            let id = instances.id_at(index).expect("a released instance is unmarked");
            let assigned = instances.reassign(id, |slot| {
                let ticks = self.follows.range(ticks_of(id)).map(|it| &self.ticks[&it.0.1]);
                let ends = ticks.filter_map(|followed| followed.end_group);
                slot.group = ends.fold(slot.requested, TickGroup::demoted_by);
                for ((_, tick), counted) in self.follows.range_mut(ticks_of(id)) {
                    let followed = self.ticks.get_mut(tick).expect("a followed tick is listed");
                    if let Some(old) = counted.replace(slot.group) {
                        followed.followers[old as usize] -= 1;
                    }
                    followed.followers[slot.group as usize] += 1;
                }
            });
            debug_assert!(assigned.is_ok());
        }
        self.changed.clear();
    }

    #[cfg(any(test, feature = "validate"))]
    pub(crate) fn validate(&self, instances: &Instances) {
        assert_eq!(self.follows.len(), self.followers.len(), "the count of followers");
        let mut counts = BTreeMap::<_, [u32; GROUPS]>::new();
        for (&(id, tick), group) in &self.follows {
            let slot = instances.get(id).expect("a released instance follows nothing");
            assert!(self.followers.contains(&(tick, id)), "{tick:?} lacks its follower {id:?}");
            let is_placed = *group == Some(slot.group);
            assert!(is_placed || self.changed.contains(id.0.slot()), "{id:?} is misplaced");
            let counts = counts.entry(tick).or_default();
            group.iter().for_each(|&group| counts[group as usize] += 1);
        }
        for (tick, followed) in &self.ticks {
            let counted = counts.remove(tick).unwrap_or_default();
            assert_eq!(followed.followers, counted, "the followers of {tick:?}");
        }
        assert!(counts.is_empty(), "a followed tick is not listed");
    }
}
