//! From a list of edges to what a run needs: an order, flat successor arrays and roots.
//!
//! Each part is worked out only when a run asks for it. A trivial graph whose prerequisites were
//! all declared first runs in the order of declaration, and needs none of them. A recording that
//! is like the one before uses the same lists again.

use crate::error::RunError;
use crate::executor::node::NodeRef;
use crate::task::{Priority, TaskKind};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ptr::NonNull;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Edge {
    pub(super) before: u32,
    pub(super) after: u32,
}

impl Edge {
    fn reversed(self) -> Self {
        Self { before: self.after, after: self.before }
    }
}

/// For each task, a list of others, all in one array.
#[derive(Default)]
struct Lists {
    /// Where each task's list ends.
    ends: Vec<u32>,
    entries: Vec<NodeRef>,
}

impl Lists {
    /// Lists each edge's `after` under its `before`, keeping their order.
    fn fill(&mut self, nodes: &[NodeRef], edges: impl Iterator<Item = Edge> + Clone) {
        self.ends.clear();
        self.ends.resize(nodes.len(), 0);
        edges.clone().for_each(|edge| self.ends[edge.before as usize] += 1);
        let mut total = 0;
        for end in &mut self.ends {
            total += std::mem::replace(end, total);
        }
        self.entries.resize(total as usize, NodeRef(NonNull::dangling()));
        edges.for_each(|edge| {
            let end = &mut self.ends[edge.before as usize];
            self.entries[*end as usize] = nodes[edge.after as usize];
            *end += 1;
        });
    }

    fn of(&self, task: usize) -> &[NodeRef] {
        let start = task.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.entries[start as usize..self.ends[task] as usize]
    }
}

/// How much of a plan has been worked out.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
enum Stage {
    #[default]
    Outdated,
    Sorted,
    Linked,
    LinkedBothWays,
}

/// What the lists and counts of a plan were made from.
#[derive(Default)]
struct Shape {
    /// Empty if the lists have been used for something else since.
    nodes: Vec<NodeRef>,
    edges: Vec<Edge>,
    finalize_order: Vec<Edge>,
    both_ways: bool,
}

impl Shape {
    /// Becomes the given shape, and says whether it was that already.
    fn update(&mut self, nodes: &[NodeRef], edges: [&[Edge]; 2], both_ways: bool) -> bool {
        // No early exit, so that the comparison of the long list is vectorised.
        let same = |a: &[Edge], b: &[Edge]| {
            let differ = |(a, b): (&Edge, &Edge)| (a.before ^ b.before) | (a.after ^ b.after);
            a.len() == b.len() && a.iter().zip(b).map(differ).fold(0, |all, bits| all | bits) == 0
        };
        let is_same = self.both_ways == both_ways
            && self.nodes == nodes
            && same(&self.edges, edges[0])
            && same(&self.finalize_order, edges[1]);
        if !is_same {
            nodes.clone_into(&mut self.nodes);
            edges[0].clone_into(&mut self.edges);
            edges[1].clone_into(&mut self.finalize_order);
            self.both_ways = both_ways;
        }
        is_same
    }
}

#[derive(Default)]
pub(super) struct Plan {
    stage: Stage,
    /// Some task needs one that was not declared before it, so the graph has to be sorted.
    pub(super) has_forward_edges: bool,
    pub(super) has_finalize_tasks: bool,
    sorted: Vec<NodeRef>,
    successors: Lists,
    prerequisites: Lists,
    /// From each finalize task to the next.
    finalize_order: Vec<Edge>,
    /// How many prerequisites each task has. A sort counts these down.
    counts: Vec<u32>,
    /// Only a recorder has one.
    shape: Option<Shape>,
    /// During a sort, the tasks whose prerequisites have all been placed.
    sortable: BinaryHeap<Reverse<(bool, u32)>>,
    /// The worker tasks of normal priority that have no prerequisite.
    pub(super) plain_roots: Vec<NodeRef>,
    pub(super) other_roots: Vec<NodeRef>,
}

impl Plan {
    pub(super) fn for_recordings() -> Self {
        Self { shape: Some(Shape::default()), ..Self::default() }
    }

    pub(super) fn reset(&mut self) {
        self.outdate();
        (self.has_forward_edges, self.has_finalize_tasks) = (false, false);
    }

    #[inline(always)]
    pub(super) fn outdate(&mut self) {
        self.stage = Stage::Outdated;
    }

    /// The tasks in a topological order, once they are sorted.
    pub(super) fn order<'a>(&'a self, nodes: &'a [NodeRef]) -> &'a [NodeRef] {
        if self.has_forward_edges { &self.sorted } else { nodes }
    }

    /// Finds a topological order, or a cycle. Other tasks go as early as they can, so that a
    /// finalize task overtakes one that was declared before it only where an edge forces that.
    pub(super) fn sort(&mut self, nodes: &[NodeRef], edges: &[Edge]) -> Result<(), RunError> {
        if self.stage == Stage::Outdated && self.has_forward_edges {
            self.shape.iter_mut().for_each(|shape| shape.nodes.clear());
            let key = |node: &NodeRef| Reverse((node.kind == TaskKind::Finalize, node.index));
            self.successors.fill(nodes, edges.iter().copied());
            count_prerequisites(&mut self.counts, nodes.len(), edges.iter());
            let roots = nodes.iter().filter(|node| self.counts[node.index as usize] == 0);
            self.sortable.extend(roots.map(key));
            self.sorted.clear();
            while let Some(Reverse((_, task))) = self.sortable.pop() {
                self.sorted.push(nodes[task as usize]);
                for successor in self.successors.of(task as usize) {
                    let count = &mut self.counts[successor.index as usize];
                    *count -= 1;
                    self.sortable.extend((*count == 0).then(|| key(successor)));
                }
            }
            if self.sorted.len() < nodes.len() {
                return Err(RunError::Cycle { tasks: self.cycle(nodes, edges) });
            }
        }
        if self.stage == Stage::Outdated {
            self.stage = Stage::Sorted;
        }
        Ok(())
    }

    /// Each task that a sort left over needs another such task, so following them finds a cycle.
    fn cycle(&self, nodes: &[NodeRef], edges: &[Edge]) -> Vec<String> {
        let mut needs = vec![None; nodes.len()];
        for edge in edges.iter().filter(|edge| self.counts[edge.before as usize] > 0) {
            needs[edge.after as usize] = Some(edge.before as usize);
        }
        let first = needs.iter().position(Option::is_some);
        let mut path = std::iter::successors(first, |&task| needs[task]);
        let on_cycle = path.nth(nodes.len());
        let mut cycle: Vec<usize> =
            path.take_while(|&task| Some(task) != on_cycle).chain(on_cycle).collect();
        let earliest = (0..cycle.len()).min_by_key(|&place| cycle[place]).unwrap_or(0);
        cycle.rotate_left(earliest);
        cycle.into_iter().map(|task| nodes[task].name().to_owned()).collect()
    }

    /// The edges that keep a sorted graph's finalize tasks in order.
    pub(super) fn finalize_order(&mut self, nodes: &[NodeRef]) -> &[Edge] {
        let order = if self.has_forward_edges { &self.sorted } else { nodes };
        let mut previous = None;
        self.finalize_order.clear();
        let order = if self.has_finalize_tasks { order } else { &[] };
        for node in order.iter().filter(|node| node.kind == TaskKind::Finalize) {
            let edge = |before| Edge { before, after: node.index };
            self.finalize_order.extend(previous.replace(node.index).map(edge));
        }
        &self.finalize_order
    }

    /// Gives a sorted graph's nodes their successors and counts, and with `both_ways` their lists
    /// of prerequisites. No other thread may be able to reach them. Returns whether the edges may
    /// differ from those that were linked last.
    pub(super) fn link(&mut self, nodes: &[NodeRef], edges: &[Edge], both_ways: bool) -> bool {
        let stage = if both_ways { Stage::LinkedBothWays } else { Stage::Linked };
        if self.stage >= stage {
            return false;
        }
        self.stage = stage;
        self.finalize_order(nodes);
        let update =
            |shape: &mut Shape| shape.update(nodes, [edges, &self.finalize_order], both_ways);
        let has_changed = !self.shape.as_mut().is_some_and(update);
        if has_changed {
            // The finalize order comes last, so it is the last entry of each list that it is in.
            let edges = edges.iter().chain(&self.finalize_order);
            self.successors.fill(nodes, edges.clone().copied());
            if both_ways {
                self.prerequisites.fill(nodes, edges.clone().map(|edge| edge.reversed()));
            }
            count_prerequisites(&mut self.counts, nodes.len(), edges);
        }
        self.plain_roots.clear();
        self.other_roots.clear();
        if self.shape.is_none() {
            // A stored graph does not grow again, so it need not double its memory.
            self.plain_roots.reserve_exact(self.counts.iter().filter(|&&count| count == 0).count());
        }
        for (task, (&node, &count)) in nodes.iter().zip(&self.counts).enumerate() {
            let prerequisites =
                both_ways.then(|| NonNull::from(self.prerequisites.of(task)).cast());
            // SAFETY: the lists change only once the plan is outdated, and then no run uses them
            // before they have been linked again.
            unsafe {
                node.set_successors(self.successors.of(task));
                node.set_prerequisites(count, prerequisites);
            }
            node.orders_last_successor.set(false);
            if count == 0 {
                let plain = node.kind == TaskKind::Worker && node.priority == Priority::Normal;
                if plain { &mut self.plain_roots } else { &mut self.other_roots }.push(node);
            }
        }
        for edge in &self.finalize_order {
            nodes[edge.before as usize].orders_last_successor.set(true);
        }
        has_changed
    }
}

fn count_prerequisites<'a>(
    counts: &mut Vec<u32>,
    tasks: usize,
    edges: impl Iterator<Item = &'a Edge>,
) {
    counts.clear();
    counts.resize(tasks, 0);
    edges.for_each(|edge| counts[edge.after as usize] += 1);
}
