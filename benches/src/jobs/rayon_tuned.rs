//! A graph on rayon, as fast as its users can make one: prebuilt counters that rewind themselves,
//! none for a single prerequisite, `par_iter` over the roots, and the first ready successor inline.

use super::workload::{Body, Shape, TASKS};
use rayon::prelude::*;
use std::sync::atomic::{AtomicU32, Ordering};

pub(super) struct TunedGraph {
    roots: Vec<u32>,
    starts: Vec<u32>,
    successors: Vec<u32>,
    /// Prerequisites outstanding, and in all.
    counters: Vec<(AtomicU32, u32)>,
}

impl TunedGraph {
    pub(super) fn new(shape: &Shape) -> Self {
        let mut lists = vec![Vec::new(); TASKS];
        for task in 0..TASKS {
            shape.needs(task).iter().for_each(|&need| lists[need as usize].push(task as u32));
        }
        let ends = lists.iter().scan(0, |end, list| {
            *end += list.len() as u32;
            Some(*end)
        });
        let counts = (0..TASKS).map(|task| shape.needs(task).len() as u32);
        Self {
            roots: (0..TASKS as u32)
                .filter(|&task| shape.needs(task as usize).is_empty())
                .collect(),
            starts: [0].into_iter().chain(ends).collect(),
            successors: lists.concat(),
            counters: counts.map(|count| (AtomicU32::new(count), count)).collect(),
        }
    }

    /// Call this from inside the pool.
    pub(super) fn run(&self, body: &Body) {
        rayon::scope(|scope| {
            self.roots.par_iter().for_each(|&root| self.run_from(root, body, scope))
        });
    }

    fn run_from<'a>(&'a self, first: u32, body: &'a Body, scope: &rayon::Scope<'a>) {
        let mut next = Some(first);
        while let Some(task) = next.take() {
            body.run(task);
            let (start, end) = (self.starts[task as usize], self.starts[task as usize + 1]);
            for &successor in &self.successors[start as usize..end as usize] {
                let (pending, all) = &self.counters[successor as usize];
                if *all > 1 {
                    if pending.fetch_sub(1, Ordering::AcqRel) > 1 {
                        continue;
                    }
                    pending.store(*all, Ordering::Relaxed);
                }
                match next {
                    None => next = Some(successor),
                    Some(_) => scope.spawn(move |scope| self.run_from(successor, body, scope)),
                }
            }
        }
    }
}
