//! The edges from prerequisites to dependents, as doubly linked lists in one pool.
//!
//! Each edge is on two lists: its dependent's list of prerequisites, and its prerequisite's list of
//! dependents. It costs no allocation of its own, and is removed in constant time.

use crate::slots::{BySlot, NONE, push_lean};

/// Which way to follow edges.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Toward {
    Prerequisites,
    Dependents,
}

use Toward::{Dependents, Prerequisites};

/// Each array is indexed by [`Toward`].
#[derive(Clone, Copy, Debug)]
struct Edge {
    /// The prerequisite and the dependent.
    ends: [u32; 2],
    /// The edge's neighbours on its two lists, or `NONE`.
    next: [u32; 2],
    previous: [u32; 2],
}

/// A place in the list of one tick's prerequisites or dependents. It borrows nothing, so that the
/// ticks can be changed along the way.
#[derive(Clone, Copy, Debug)]
pub(super) struct Walk {
    edge: u32,
    toward: Toward,
}

impl Walk {
    #[inline]
    pub(super) fn next(&mut self, edges: &Edges) -> Option<u32> {
        let edge = edges.edges.get(self.edge as usize)?;
        self.edge = edge.next[self.toward as usize];
        Some(edge.ends[self.toward as usize])
    }
}

#[derive(Debug, Default)]
pub(super) struct Edges {
    /// For each tick, the first edge of each of its two lists.
    first: BySlot<[u32; 2]>,
    edges: Vec<Edge>,
    /// The edges that are not in use.
    free: Vec<u32>,

    // Working memory of `path`.
    /// For each tick, a bit for each of the two searches that has visited it.
    seen: BySlot<u8>,
    /// The ticks with any such bit.
    seen_slots: Vec<u32>,
    /// The stack of each search.
    paths: [Vec<(u32, Walk)>; 2],
}

impl Edges {
    /// Makes room for a new tick, which has no edges.
    pub(super) fn add_slot(&mut self, slot: u32) {
        self.first.set(slot, [NONE; 2]);
        self.seen.set(slot, 0);
    }

    #[inline]
    pub(super) fn walk(&self, slot: u32, toward: Toward) -> Walk {
        Walk { edge: self.first[slot][toward as usize], toward }
    }

    /// The slots of a tick's prerequisites, or of its dependents.
    #[inline]
    pub(super) fn of(&self, slot: u32, toward: Toward) -> impl Iterator<Item = u32> {
        let mut walk = self.walk(slot, toward);
        std::iter::from_fn(move || walk.next(self))
    }

    /// Finds an edge in the time that the shorter of its two lists takes.
    pub(super) fn find(&self, prerequisite: u32, dependent: u32) -> Option<u32> {
        let mut up = self.walk(dependent, Prerequisites);
        let mut down = self.walk(prerequisite, Dependents);
        loop {
            for (walk, wanted) in [(&mut up, prerequisite), (&mut down, dependent)] {
                let edge = walk.edge;
                if walk.next(self)? == wanted {
                    return Some(edge);
                }
            }
        }
    }

    pub(super) fn link(&mut self, prerequisite: u32, dependent: u32) {
        let mut edge = Edge { ends: [prerequisite, dependent], next: [0; 2], previous: [NONE; 2] };
        let index = self.free.pop().unwrap_or_else(|| push_lean(&mut self.edges, edge));
        for (list, owner) in [dependent, prerequisite].into_iter().enumerate() {
            edge.next[list] = std::mem::replace(&mut self.first[owner][list], index);
            if let Some(next) = self.edges.get_mut(edge.next[list] as usize) {
                next.previous[list] = index;
            }
        }
        self.edges[index as usize] = edge;
    }

    pub(super) fn unlink(&mut self, index: u32) {
        let Edge { ends: [prerequisite, dependent], next, previous } = self.edges[index as usize];
        for (list, owner) in [dependent, prerequisite].into_iter().enumerate() {
            match self.edges.get_mut(previous[list] as usize) {
                Some(previous) => previous.next[list] = next[list],
                None => self.first[owner][list] = next[list],
            }
            if let Some(next) = self.edges.get_mut(next[list] as usize) {
                next.previous[list] = previous[list];
            }
        }
        self.free.push(index);
    }

    pub(super) fn unlink_all(&mut self, slot: u32) {
        for list in 0..2 {
            while self.first[slot][list] != NONE {
                self.unlink(self.first[slot][list]);
            }
        }
    }

    /// The ticks on a path of dependents from `from` to `to`, both included.
    ///
    /// It searches from both ends, an edge at a time, and stops when either side runs out. Joining
    /// two chains thus costs as much as the shorter one, and building a chain in any order takes
    /// nearly linear time.
    pub(super) fn path(&mut self, from: u32, to: u32) -> Option<Vec<u32>> {
        if from == to {
            return Some(vec![from]);
        }
        for (start, toward) in [(from, Dependents), (to, Prerequisites)] {
            self.paths[toward as usize].clear();
            self.enter(start, toward);
        }
        let found = 'search: loop {
            for (goal, toward) in [(to, Dependents), (from, Prerequisites)] {
                let Some((slot, mut walk)) = self.paths[toward as usize].pop() else {
                    break 'search None;
                };
                let Some(next) = walk.next(self) else { continue };
                self.paths[toward as usize].push((slot, walk));
                self.enter(next, toward);
                if next == goal {
                    break 'search Some(toward);
                }
            }
        };
        self.seen_slots.drain(..).for_each(|slot| self.seen[slot] = 0);
        let slots = self.paths[found? as usize].iter().map(|&(slot, _)| slot);
        Some(if found == Some(Dependents) { slots.collect() } else { slots.rev().collect() })
    }

    fn enter(&mut self, slot: u32, toward: Toward) {
        let bit = 1 << toward as u8;
        if self.seen[slot] & bit == 0 {
            self.seen[slot] |= bit;
            self.seen_slots.push(slot);
            let walk = self.walk(slot, toward);
            self.paths[toward as usize].push((slot, walk));
        }
    }

    /// Checks that each edge in use is on both its lists, and that the edges form no cycle.
    #[cfg(any(test, feature = "validate"))]
    pub(super) fn validate(&self, slot_count: usize) {
        assert_eq!(self.first.len(), slot_count, "the slots with lists of edges");
        let mut lists_on = vec![0; self.edges.len()];
        self.free.iter().for_each(|&index| lists_on[index as usize] += 2);
        for (first, slot) in self.first.iter().zip(0..) {
            for (list, mut index) in first.iter().copied().enumerate() {
                let mut previous = NONE;
                while let Some(edge) = self.edges.get(index as usize) {
                    let links = (edge.ends[1 - list], edge.previous[list]);
                    assert_eq!(
                        links,
                        (slot, previous),
                        "the owner and predecessor of edge {index}"
                    );
                    lists_on[index as usize] += 1;
                    (previous, index) = (index, edge.next[list]);
                }
            }
        }
        assert_eq!(lists_on.iter().position(|&lists| lists != 2), None, "an edge off its lists");

        // Kahn's algorithm reaches every tick unless there is a cycle.
        let slots = 0..slot_count as u32;
        let mut left: Vec<_> = slots.clone().map(|it| self.of(it, Prerequisites).count()).collect();
        let mut ready: Vec<_> = slots.filter(|&slot| left[slot as usize] == 0).collect();
        while let Some(slot) = ready.pop() {
            for dependent in self.of(slot, Dependents) {
                left[dependent as usize] -= 1;
                ready.extend((left[dependent as usize] == 0).then_some(dependent));
            }
        }
        assert_eq!(left.iter().position(|&left| left > 0), None, "a tick on or behind a cycle");
    }
}
