//! Files ticks that are older than their prerequisites where they will run, so that they need not
//! wait and be woken in every frame.
//!
//! This concerns *regular* ticks, which run in every normal frame and no other, on the game thread.
//! A tick's *leader* is the one with the greatest key among itself and all that it waits for through
//! regular ticks. One that is not its own leader is a *follower*. The steady roster lists followers
//! just after their leader, in the order that waiting and waking would have given.
//!
//! Followers are filed only between passes. A change during one *detaches* those that it may let
//! run sooner, and for the rest of that pass they wait and are woken like any other tick.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Schedule;
use super::edges::Toward::{Dependents, Prerequisites};
use super::record::{Flags, Key};
use crate::slots::{NONE, push_lean};
use crate::tick::roster::Entry;

#[derive(Default)]
pub(super) struct Followers {
    /// By slot, each follower's leader. It stays empty until there is a follower.
    leaders: Vec<u32>,
    /// The ticks whose leaders may have changed.
    to_order: Vec<u32>,
    /// The leaders whose followers have changed.
    to_list: Vec<Entry>,
    /// Leaders, each with a tick that waits for it.
    claims: BinaryHeap<(Entry, u32)>,
    ready: BinaryHeap<Reverse<Entry>>,
    detaching: Vec<u32>,
}

impl Schedule {
    fn entry(&self, slot: u32) -> Entry {
        Entry { key: self.key(slot), slot }
    }

    fn leader(&self, slot: u32) -> Option<Entry> {
        let tick = &self.hot[slot as usize];
        let follows = tick.is(Flags::FOLLOWS);
        let leader = if follows { self.followers.leaders[slot as usize] } else { slot };
        tick.is_regular().then(|| self.entry(leader))
    }

    /// Notes that `slot`, or what waits for it, may need another leader.
    pub(super) fn request_ordering(&mut self, slot: u32) {
        let flags = &mut self.hot[slot as usize].flags;
        if self.has_backward_edges && !flags.contains(Flags::TO_ORDER) {
            *flags |= Flags::TO_ORDER;
            push_lean(&mut self.followers.to_order, slot);
        }
    }

    /// Takes `slot` from its leader, if it has one.
    pub(super) fn stop_following(&mut self, slot: u32) {
        if self.hot[slot as usize].is(Flags::FOLLOWS) {
            self.followers.to_list.push(self.entry(self.followers.leaders[slot as usize]));
            self.hot[slot as usize].flags -= Flags::FOLLOWS;
        }
    }

    /// Detaches `slot` if it is a follower, and with it the followers that wait for it.
    pub(super) fn detach(&mut self, slot: u32) {
        if self.detach_alone(slot) {
            self.detach_dependents(slot);
        }
    }

    pub(super) fn detach_dependents(&mut self, slot: u32) {
        let mut next = Some(slot).filter(|_| self.has_backward_edges);
        while let Some(slot) = next {
            let mut dependents = self.edges.walk(slot, Dependents);
            while let Some(dependent) = dependents.next(&self.edges) {
                if self.detach_alone(dependent) {
                    self.followers.detaching.push(dependent);
                }
            }
            next = self.followers.detaching.pop();
        }
    }

    fn detach_alone(&mut self, slot: u32) -> bool {
        let follows = self.hot[slot as usize].is(Flags::FOLLOWS);
        if follows {
            self.stop_following(slot);
            self.request_ordering(slot);
            self.hot[slot as usize].flags |= Flags::CAUTIOUS;
            self.bring_up_by_own_key(slot);
        }
        follows
    }

    /// Brings the followers in the steady roster up to date. With no changes, it costs nothing.
    pub(super) fn file_followers(&mut self) {
        if self.followers.to_order.is_empty() && self.followers.to_list.is_empty() {
            return;
        }
        self.claim_from_changes();
        self.settle_claims();
        while let Some(slot) = self.followers.to_order.pop() {
            self.update_own_entry(slot);
        }
        let mut leaders = std::mem::take(&mut self.followers.to_list);
        leaders.sort_unstable();
        leaders.dedup_by_key(|leader| leader.key);
        for leader in &leaders {
            self.files.steady.remove_all(Key(leader.key).of_followers());
        }
        self.files.steady.tidy();
        leaders.drain(..).for_each(|leader| self.list_followers(leader));
        // Loading a level makes these lists as long as the level, and nothing after it does.
        let Followers { to_order, to_list, claims, .. } = &mut self.followers;
        if to_order.capacity() > (self.hot.len() / 2).max(4096) {
            (*to_order, *claims) = Default::default();
        } else {
            *to_list = leaders;
        }
    }

    fn claim_from_changes(&mut self) {
        for index in 0..self.followers.to_order.len() {
            let slot = self.followers.to_order[index];
            let Some(own) = self.leader(slot) else { continue };
            let leaders = self.edges.of(slot, Prerequisites).filter_map(|other| self.leader(other));
            if let Some(leader) = leaders.max().filter(|&leader| leader > own) {
                self.followers.claims.push((leader, slot));
            }
            self.claim_dependents(slot, own);
        }
    }

    fn claim_dependents(&mut self, slot: u32, leader: Entry) {
        for dependent in self.edges.of(slot, Dependents) {
            if self.leader(dependent).is_some_and(|own| own < leader) {
                self.followers.claims.push((leader, dependent));
            }
        }
    }

    /// The greatest leaders go first, so no tick changes its leader twice.
    fn settle_claims(&mut self) {
        while let Some((leader, slot)) = self.followers.claims.pop() {
            if self.leader(slot) >= Some(leader) {
                continue;
            }
            self.stop_following(slot);
            self.request_ordering(slot);
            while self.followers.leaders.len() <= slot as usize {
                push_lean(&mut self.followers.leaders, NONE);
            }
            self.followers.leaders[slot as usize] = leader.slot;
            self.followers.to_list.push(leader);
            self.hot[slot as usize].flags |= Flags::FOLLOWS;
            self.caution_dependents(slot);
            self.claim_dependents(slot, leader);
        }
    }

    /// Leaves a regular tick in the roster under its own key exactly if it follows no other.
    fn update_own_entry(&mut self, slot: u32) {
        let (entry, tick) = (self.entry(slot), &mut self.hot[slot as usize]);
        tick.flags -= Flags::TO_ORDER;
        match (tick.is(Flags::FOLLOWS), tick.is(Flags::UNLISTED)) {
            (true, false) => self.files.steady.remove(entry.key),
            (false, true) => self.files.steady.add(entry),
            _ => return,
        }
        tick.flags.toggle(Flags::UNLISTED);
    }

    /// Lists a leader's followers: always the least among those with no prerequisite left to list.
    fn list_followers(&mut self, leader: Entry) {
        let key = Key(leader.key).of_followers();
        let mut next = Some(leader.slot).filter(|&slot| self.leader(slot) == Some(leader));
        while let Some(slot) = next {
            let mut dependents = self.edges.walk(slot, Dependents);
            while let Some(dependent) = dependents.next(&self.edges) {
                if self.leader(dependent) == Some(leader) && self.count_off(dependent, leader) {
                    self.followers.ready.push(Reverse(self.entry(dependent)));
                }
            }
            next = self.followers.ready.pop().map(|Reverse(follower)| follower.slot);
            if let Some(slot) = next {
                self.files.steady.add(Entry { key, slot });
            }
        }
    }

    /// Notes that one more prerequisite of a follower is listed, and says whether it was the last.
    fn count_off(&mut self, slot: u32, leader: Entry) -> bool {
        let to_go = if self.hot[slot as usize].is(Flags::TO_ORDER) {
            self.cold[slot as usize].progress
        } else {
            let prerequisites = self.edges.of(slot, Prerequisites);
            prerequisites.filter(|&other| self.leader(other) == Some(leader)).count() as u32
        };
        self.cold[slot as usize].progress = to_go - 1;
        self.hot[slot as usize].flags.set(Flags::TO_ORDER, to_go > 1);
        to_go == 1
    }
}
