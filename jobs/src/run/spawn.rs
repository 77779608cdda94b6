//! Adding tasks and extensions to a run that is under way.

use super::Runner;
use super::runner::Released;
use crate::event::Event;
use crate::node::{Call, Header, NodeRef};
use crate::sync::{self, Relaxed};
use crate::task::{Priority, TaskKind};

/// How many task indices a lane reserves at a time, to keep the shared counter off a task's path.
pub(super) const INDEX_BATCH: u32 = 256;

impl Runner<'_> {
    /// Makes a node that counts towards the run's end. `submit` or `await_event` must follow.
    ///
    /// `parent`, a graph's task, is not complete until the new one is. It must be running on this
    /// thread, or be held incomplete by the task that is.
    #[inline(always)]
    pub(crate) fn create<F>(
        &self,
        (name, kind, priority): (&str, TaskKind, Priority),
        prerequisites: &[NodeRef],
        parent: Option<NodeRef>,
        (call, closure): (Call, F),
    ) -> NodeRef {
        let cursor = &self.lane.private.cursor;
        // Another core read this memory in the last run, and would stall the next atomic operation.
        sync::prefetch_for_write(cursor.position().wrapping_add(1024));
        sync::prefetch_for_write(cursor.position().wrapping_add(1088));
        sync::prefetch_for_write(cursor.position().wrapping_add(1152));
        let header = Header { name, kind, priority, index: self.next_index(), call };
        let arena = &self.run.storage.arena;
        let node = NodeRef::new(cursor, arena, header, closure);
        let list = cursor.allocate_array::<NodeRef>(arena, prerequisites.len());
        for (place, &prerequisite) in prerequisites.iter().enumerate() {
            // SAFETY: inside the fresh array.
            unsafe { list.add(place).write(prerequisite) };
        }
        // SAFETY: the node is not shared yet, and the list lies in its arena.
        unsafe { node.set_prerequisites(prerequisites.len() as u32, Some(list)) };
        self.lane.spawned.store(self.lane.spawned.load(Relaxed) + 1, Relaxed);
        self.run.note_priority(priority);
        if let Some(parent) = parent {
            self.add_awaited(parent, node);
            self.hold_until(parent, node);
        }
        node
    }

    #[inline(always)]
    fn next_index(&self) -> u32 {
        let (mut next, mut end) = self.lane.private.indices.get();
        if next == end {
            next = self.run.rarely_used.next_index.fetch_add(INDEX_BATCH, Relaxed);
            end = next.wrapping_add(INDEX_BATCH);
        }
        self.lane.private.indices.set((next.wrapping_add(1), end));
        next
    }

    /// Lets a new node run once its `prerequisites` are complete.
    #[inline]
    pub(crate) fn submit(&self, node: NodeRef, prerequisites: &[NodeRef]) {
        let count = prerequisites.len() as u32;
        let mut complete = 0;
        for &prerequisite in prerequisites {
            // SAFETY: the link is fresh.
            if !unsafe { prerequisite.dependents.push(self.link(Some(node))) } {
                complete += 1;
                if prerequisite.failed.load(Relaxed) {
                    node.failed.store(true, Relaxed);
                }
            }
        }
        if count == 0 || (complete > 0 && node.satisfy(complete)) {
            let mut released = Released::default();
            self.release(node, &mut released);
            self.announce(&released);
        }
    }

    /// Has `event` complete `node`, or with none cancel the run.
    pub(crate) fn await_event(&self, event: &Event, node: Option<NodeRef>) {
        if node.is_some() && self.is_game_thread() && self.stopwatch.get().is_none() {
            // The event may fire, and free worker tasks, while the game thread is busy.
            self.post();
        }
        self.run.subscribe(event, node.map(|node| self.link(Some(node))));
    }

    /// Keeps `task`, which this thread has claimed, incomplete until `target` is complete.
    pub(crate) fn extend(&self, task: NodeRef, target: NodeRef) {
        self.add_awaited(task, target);
        if self.closes_cycle(task, target) {
            task.failed.store(true, Relaxed);
        } else {
            self.hold_until(task, target);
        }
    }

    /// Shows walkers that `task` needs `target`, and has the sleeping ones walk again.
    pub(super) fn add_awaited(&self, task: NodeRef, target: NodeRef) {
        // SAFETY: the link is fresh.
        unsafe { task.awaited.push(self.link(Some(target))) };
        self.run.ring_own_waiters();
    }

    fn hold_until(&self, task: NodeRef, target: NodeRef) {
        // The caller holds a count of its own, so neither change here can complete the task.
        task.pending.fetch_add(1, Relaxed);
        // SAFETY: the link is fresh.
        if !unsafe { target.dependents.push(self.link(Some(task))) } {
            if target.failed.load(Relaxed) {
                task.failed.store(true, Relaxed);
            }
            task.pending.fetch_sub(1, sync::Release);
        }
    }
}
