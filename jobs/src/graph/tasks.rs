//! A graph's tasks, edges and slots, with their types erased, and how they are run.

use super::access::{Access, Declaration};
use super::plan::{Edge, Plan};
use super::slot::SlotId;
use crate::arena::{Arena, Cursor};
use crate::error::{self, RunError};
use crate::executor::SlotPointer;
use crate::executor::event::Event;
use crate::executor::node::{self, Call, Header, NodeRef};
use crate::executor::scheduler::Scheduler;
use crate::executor::{Run, RunGraph, Runner};
use crate::sharing::History;
use crate::task::TaskId;
use crate::task::{Priority, TaskDesc, TaskKind};
use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

/// Only a source of unique numbers. Zero is left for scopes, which have no graph.
static NEXT_GRAPH_ID: AtomicU64 = AtomicU64::new(1);

/// The tasks that the next one to use a slot must follow.
#[derive(Default)]
struct Users {
    writer: Option<u32>,
    /// Those since the writer.
    readers: Vec<u32>,
}

#[derive(Default)]
pub(super) struct Tasks {
    pub(super) id: u64,
    arena: Arena,
    cursor: Cursor,
    pub(super) nodes: Vec<NodeRef>,
    pub(super) edges: Vec<Edge>,
    /// One for each slot.
    pub(super) pointers: Vec<SlotPointer>,
    /// At least one for each slot: entries outlive a recording, to keep their memory.
    users: Vec<Users>,
    /// Each with the node that it completes, or none if it cancels the run.
    events: Vec<(Event, Option<NodeRef>)>,
    pub(super) has_live_tasks: bool,
    has_priorities: bool,
    /// The name of the first task that was given an id or a slot of another graph.
    foreign_user: Option<String>,
    pub(super) plan: Plan,
    pub(super) history: History,
    /// The last run left marks on the nodes.
    needs_rewind: bool,
}

impl Tasks {
    /// Forgets every task, without dropping its closure, and becomes a new graph.
    pub(super) fn reset(&mut self) {
        self.id = NEXT_GRAPH_ID.fetch_add(1, Relaxed);
        self.nodes.clear();
        self.edges.clear();
        self.pointers.clear();
        self.events.clear();
        self.plan.reset();
        self.cursor.reset();
        self.arena.reset(0);
        (self.has_live_tasks, self.has_priorities, self.needs_rewind) = (false, false, false);
        self.foreign_user = None;
    }

    /// Drops every closure. If some panic, the rest are still dropped, and the first panic goes on.
    ///
    /// # Safety
    ///
    /// The closures are all still there, and what they borrow is too.
    pub(super) unsafe fn drop_closures(&mut self) {
        let mut first_panic = None;
        for node in self.nodes.drain(..) {
            // SAFETY: the caller's promise. A graph never leaves the thread that built it.
            match error::catch(|| unsafe { (node.call)(node, None) }) {
                Err(payload) if first_panic.is_none() => first_panic = Some(payload),
                result => error::discard(result),
            }
        }
        if let Some(payload) = first_panic.filter(|_| !std::thread::panicking()) {
            std::panic::resume_unwind(payload);
        }
    }

    pub(super) fn add_slot(&mut self, pointer: SlotPointer) -> SlotId {
        let index = self.pointers.len();
        self.pointers.push(pointer);
        if index == self.users.len() {
            self.users.push(Users::default());
        }
        self.users[index].writer = None;
        self.users[index].readers.clear();
        SlotId { graph: self.id, index: index as u32 }
    }

    /// Adds a task whose node holds `(closure, keys)`, for `call` to run.
    #[inline(always)]
    pub(super) fn add<A: Access, F>(
        &mut self,
        TaskDesc { name, after, priority }: TaskDesc<'_, TaskId>,
        kind: TaskKind,
        access: A,
        (call, closure): (Call, F),
    ) -> TaskId {
        let index = self.nodes.len() as u32;
        let (id, priority) = (self.id, priority.unwrap_or_default());
        if after.iter().all(|prerequisite| prerequisite.index_in(id, index as usize).is_some()) {
            self.edges
                .extend(after.iter().map(|before| Edge { before: before.index, after: index }));
        } else {
            self.note_foreign_user(name);
        }
        let keys = access.declare(&mut Declaration(self, name)).0;
        let header = Header { name, kind, priority, index, call };
        self.nodes.push(NodeRef::new(&self.cursor, &self.arena, header, 0, (closure, keys)));
        if priority != Priority::Normal {
            self.has_priorities = true;
        }
        self.plan.outdate();
        TaskId { graph: id as u32, index }
    }

    pub(super) fn add_event(&mut self, name: &str, event: &Event) -> TaskId {
        let id = self.add(name.into(), TaskKind::Event, (), (node::do_nothing, ()));
        self.events.push((event.clone(), self.nodes.last().copied()));
        id
    }

    pub(super) fn cancel_on(&mut self, event: &Event) {
        self.events.push((event.clone(), None));
    }

    pub(super) fn add_prerequisite(
        &mut self,
        task: TaskId,
        prerequisite: TaskId,
    ) -> Result<(), RunError> {
        let index = |id: TaskId| {
            let foreign = || RunError::Foreign { user: "add_prerequisite".to_owned() };
            id.index_in(self.id, self.nodes.len()).ok_or_else(foreign)
        };
        let edge = Edge { before: index(prerequisite)?, after: index(task)? };
        let node = self.nodes[edge.after as usize];
        if node.kind == TaskKind::Event {
            return Err(RunError::EventWithPrerequisite { event: node.name().to_owned() });
        }
        self.edges.push(edge);
        self.plan.outdate();
        self.plan.has_forward_edges |= edge.before >= edge.after;
        Ok(())
    }

    pub(super) fn declare_read(&mut self, name: &str, slot: SlotId) {
        if slot.graph != self.id {
            return self.note_foreign_user(name);
        }
        let (users, after) = (&mut self.users[slot.index as usize], self.nodes.len() as u32);
        self.edges.extend(users.writer.map(|before| Edge { before, after }));
        users.readers.push(after);
    }

    pub(super) fn declare_write(&mut self, name: &str, slot: SlotId) {
        if slot.graph != self.id {
            return self.note_foreign_user(name);
        }
        let (users, after) = (&mut self.users[slot.index as usize], self.nodes.len() as u32);
        // Readers follow the last writer already.
        let writer = users.writer.replace(after).filter(|_| users.readers.is_empty());
        self.edges
            .extend(users.readers.drain(..).chain(writer).map(|before| Edge { before, after }));
    }

    #[cold]
    fn note_foreign_user(&mut self, name: &str) {
        self.foreign_user.get_or_insert_with(|| name.to_owned());
    }

    /// Finds what would keep the graph from running.
    pub(super) fn check(&mut self) -> Result<(), RunError> {
        if let Some(user) = self.foreign_user.clone() {
            return Err(RunError::Foreign { user });
        }
        self.plan.sort(&self.nodes, &self.edges)
    }

    /// Runs the graph. `started` is called once it is certain that every task will be visited.
    ///
    /// # Safety
    ///
    /// Every pointer is valid for the call. The closures are all there, and if `keeps_closures` their
    /// `Call` leaves them there.
    pub(super) unsafe fn run(
        &mut self,
        scheduler: &Scheduler,
        keeps_closures: bool,
        started: impl FnOnce(),
    ) -> Result<(), RunError> {
        self.check()?;
        let Self { id, nodes, edges, pointers, events, plan, history, .. } = self;
        if self.needs_rewind {
            nodes.iter().for_each(|node| node.rewind());
        }
        let sealed = !self.has_live_tasks;
        let graph = RunGraph { id: *id, nodes, pointers, keeps_closures, sealed };
        let expects_trivial = history.expects_trivial;
        let one_order_suits = sealed
            && !self.has_priorities
            && events.iter().all(|(_, node)| node.is_none())
            && scheduler.shared().shuffle.is_none();
        let start_time = Cell::new(Instant::now());

        let start = |runner: &Runner<'_>| {
            started();
            if expects_trivial {
                runner.keep_while_trivial();
            }
            let subscribe =
                || events.iter().for_each(|(event, node)| runner.await_event(event, *node));
            let traced = runner.run.is_traced();
            if one_order_suits && !traced && (expects_trivial || scheduler.workers() == 0) {
                subscribe();
                let done = runner.run_in_order(plan.order(nodes));
                if done < nodes.len() {
                    plan.link(nodes, edges, false);
                }
                runner.account_for(&plan.order(nodes)[..done]);
            } else {
                plan.link(nodes, edges, !sealed || traced);
                // Linking is a cost of sharing, and says nothing about the tasks.
                start_time.set(Instant::now());
                if self.has_priorities {
                    runner.run.note_mixed_priorities();
                }
                subscribe();
                runner.start_graph(&plan.plain_roots, &plan.other_roots);
            }
        };
        let finished = |runner: &Runner<'_>| match expects_trivial {
            true => history.after_kept_run(runner.stayed_trivial()),
            false => history.after_shared_run(
                start_time.get().elapsed(),
                runner.run.threads_used(),
                nodes.len(),
            ),
        };
        let result = Run::execute(scheduler, graph, start, finished);
        self.needs_rewind = !sealed || result.is_err();
        result
    }
}
