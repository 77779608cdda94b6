//! The prerequisite graph, as linked lists in one pool: an edge costs no allocation of its own, and
//! leaves in constant time however many others its ticks have.

use crate::slots::{NONE, push_lean};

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
    first: Vec<[u32; 2]>,
    edges: Vec<Edge>,
    free: Vec<u32>,
    /// For each tick, one bit for each direction of the search that is under way.
    seen: Vec<u8>,
    seen_slots: Vec<u32>,
    paths: [Vec<(u32, Walk)>; 2],
}

impl Edges {
    pub(super) fn add_slot(&mut self) {
        push_lean(&mut self.first, [NONE; 2]);
        push_lean(&mut self.seen, 0);
    }

    #[inline]
    pub(super) fn walk(&self, slot: u32, toward: Toward) -> Walk {
        Walk { edge: self.first[slot as usize][toward as usize], toward }
    }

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
            edge.next[list] = std::mem::replace(&mut self.first[owner as usize][list], index);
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
                None => self.first[owner as usize][list] = next[list],
            }
            if let Some(next) = self.edges.get_mut(next[list] as usize) {
                next.previous[list] = previous[list];
            }
        }
        self.free.push(index);
    }

    pub(super) fn unlink_all(&mut self, slot: u32) {
        for list in 0..2 {
            while self.first[slot as usize][list] != NONE {
                self.unlink(self.first[slot as usize][list]);
            }
        }
    }

    /// The ticks on a path of dependents from `from` to `to`, both included.
    ///
    /// It searches from both ends, an edge at a time, and stops when either side runs out. Joining
    /// two chains so costs the shorter one, and building a chain in any order is near-linear.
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
        self.seen_slots.drain(..).for_each(|slot| self.seen[slot as usize] = 0);
        let slots = self.paths[found? as usize].iter().map(|&(slot, _)| slot);
        Some(if found == Some(Dependents) { slots.collect() } else { slots.rev().collect() })
    }

    fn enter(&mut self, slot: u32, toward: Toward) {
        let bit = 1 << toward as u8;
        if self.seen[slot as usize] & bit == 0 {
            self.seen[slot as usize] |= bit;
            self.seen_slots.push(slot);
            let walk = self.walk(slot, toward);
            self.paths[toward as usize].push((slot, walk));
        }
    }
}
