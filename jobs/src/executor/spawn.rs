//! Adding tasks and extensions to a run that is under way.

use super::Runner;
use super::complete::Released;
use super::event::Event;
use super::links::Link;
use super::node::{Header, NodeRef};
use crate::sync::{self, Relaxed};
use crate::task::{Priority, TaskKind};
use std::ptr::NonNull;
use std::sync::atomic::AtomicI32;

/// How many task indices a thread state reserves at a time, to keep the shared counter off a task's path.
pub(super) const INDEX_BATCH: u32 = 256;

/// Where a spawned task's first few dependents lie, relative to it. It stands just before the node.
///
/// Following the list of dependents is a chain of cache misses. This only lets them be fetched while
/// the task runs, so races that lose an entry do no harm.
#[derive(Default)]
struct PrefetchHints([AtomicI32; 4]);

impl PrefetchHints {
    /// # Safety
    ///
    /// `node` was spawned.
    #[inline(always)]
    unsafe fn of<'a>(node: NodeRef) -> &'a Self {
        // SAFETY: `Runner::spawn` put them there, and they last as long as the run.
        unsafe { node.0.cast::<Self>().sub(1).as_ref() }
    }
}

/// A spawned task's memory for one prerequisite: a link, and an entry of its list.
const EDGE_SIZE: usize = size_of::<Link>() + size_of::<NodeRef>();

impl Runner<'_> {
    /// Adds a task that runs once `prerequisites`, which were all spawned, are complete. For an
    /// event's node, `await_event` must follow.
    ///
    /// `parent`, a graph's task, is not complete until the new one is. It must be running on this
    /// thread, or be held incomplete by the task that is.
    #[inline(always)]
    pub(crate) fn spawn<F>(
        &self,
        header: Header<'_>,
        prerequisites: &[NodeRef],
        parent: Option<NodeRef>,
        closure: F,
    ) -> NodeRef {
        let (node, links) = self.add_node(header, prerequisites, parent, closure);
        if header.kind != TaskKind::Event {
            // SAFETY: the links were just made, one for each prerequisite.
            unsafe { self.submit(node, prerequisites, links) };
        }
        node
    }

    /// Makes a task and counts it, without letting it start. Returns it with its unused links.
    #[inline(always)]
    pub(super) fn add_node<F>(
        &self,
        header: Header<'_>,
        prerequisites: &[NodeRef],
        parent: Option<NodeRef>,
        closure: F,
    ) -> (NodeRef, NonNull<Link>) {
        let count = prerequisites.len();
        let room = count * EDGE_SIZE + size_of::<PrefetchHints>();
        let node = NodeRef::new(&self.cursor, self.arena, header, self.next_index(), room, closure);
        // SAFETY: the list, the links and the hints fill the room before the node, which is not
        // shared yet. All are aligned no more strictly than it is.
        let links = unsafe {
            let hints = node.0.cast::<PrefetchHints>().sub(1);
            let links = hints.cast::<Link>().sub(count);
            let list = links.cast::<NodeRef>().sub(count);
            hints.write(PrefetchHints::default());
            for (place, &prerequisite) in prerequisites.iter().enumerate() {
                list.add(place).write(prerequisite);
                links.add(place).write(Link::new(Some(node)));
            }
            node.set_prerequisites(count as u32, Some(list));
            links
        };
        // Another core read the memory ahead in the last run, and would stall an atomic operation.
        for ahead in [1024, 1088, 1152] {
            sync::prefetch_for_write(node.0.as_ptr().wrapping_byte_add(ahead));
        }
        let spawned = &self.state.spawned;
        spawned.store(spawned.load(Relaxed) + 1, Relaxed);
        if header.priority != Priority::Normal {
            self.run.note_mixed_priorities();
        }
        if let Some(log) = self.log() {
            log.spawned(node, self.context.task.get().index);
        }
        if let Some(parent) = parent {
            node.rank.set(parent.rank.get());
            self.add_awaited(parent, node);
            self.hold_until(parent, node);
        }
        (node, links)
    }

    #[inline(always)]
    fn next_index(&self) -> u32 {
        let (mut next, mut end) = self.indices.get();
        if next == end {
            next = self.run.counters.next_index.fetch_add(INDEX_BATCH, Relaxed);
            end = next.wrapping_add(INDEX_BATCH);
        }
        self.indices.set((next.wrapping_add(1), end));
        next
    }

    /// # Safety
    ///
    /// `links` are unused, name `node`, and are as many as `prerequisites`, which were all spawned.
    #[inline]
    unsafe fn submit(&self, node: NodeRef, prerequisites: &[NodeRef], links: NonNull<Link>) {
        let mut complete = 0;
        for (place, &prerequisite) in prerequisites.iter().enumerate() {
            // SAFETY: a spawned prerequisite has hints, and this link is in the arena and unused.
            let (hints, is_pending) = unsafe {
                (PrefetchHints::of(prerequisite), prerequisite.dependents.push(links.add(place)))
            };
            if !is_pending {
                complete += 1;
                if prerequisite.failed.load(Relaxed) {
                    node.failed.store(true, Relaxed);
                }
            } else if let Some(hint) = hints.0.iter().find(|hint| hint.load(Relaxed) == 0) {
                hint.store(
                    node.0.addr().get().wrapping_sub(prerequisite.0.addr().get()) as i32,
                    Relaxed,
                );
            }
        }
        if prerequisites.is_empty() || (complete > 0 && node.satisfy(complete)) {
            let mut released = Released::default();
            self.release(node, &mut released);
            self.announce(&mut released);
        }
    }

    /// Fetches the counters of a task's dependents, which other cores hold, while its closure runs.
    #[inline(always)]
    pub(super) fn prefetch_dependents(&self, node: NodeRef) {
        if self.is_graph_task(node) {
            let successors = node.successors().iter().take(8);
            return successors.for_each(|successor| sync::prefetch_for_write(successor.0.as_ptr()));
        }
        // SAFETY: an index past the graph's is a spawned task's.
        let hints = unsafe { PrefetchHints::of(node) }.0.iter().map(|hint| hint.load(Relaxed));
        for offset in hints.take_while(|&offset| offset != 0) {
            let dependent = node.0.as_ptr().wrapping_byte_offset(offset as isize);
            sync::prefetch_for_write(dependent);
            // Its links.
            sync::prefetch(dependent.wrapping_byte_sub(64));
        }
    }

    /// Has `event` complete `node`, or with none cancel the run.
    pub(crate) fn await_event(&self, event: &Event, node: Option<NodeRef>) {
        if node.is_some() {
            self.register_for_outside_work();
        }
        self.run.subscribe(event, node.map(|node| self.link(Some(node))));
        node.into_iter().for_each(|node| self.run.add_producers(event, node.index));
    }

    /// An event or a named thread may release worker tasks while the game thread is busy, and only
    /// the game thread can register the run.
    pub(crate) fn register_for_outside_work(&self) {
        if self.is_game_thread() && self.stopwatch.get().is_none() {
            self.register();
        }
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
        // SAFETY: `link` makes a new link in the run's arena.
        unsafe { task.awaited.push(self.link(Some(target))) };
        self.run.notify_own_waiters();
    }

    fn hold_until(&self, task: NodeRef, target: NodeRef) {
        // The caller holds a count of its own, so neither change here can complete the task.
        task.pending.fetch_add(1, Relaxed);
        // SAFETY: `link` makes a new link in the run's arena.
        if !unsafe { target.dependents.push(self.link(Some(task))) } {
            if target.failed.load(Relaxed) {
                task.failed.store(true, Relaxed);
            }
            task.pending.fetch_sub(1, sync::Release);
        }
    }
}
