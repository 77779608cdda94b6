//! A graph's tasks, edges and slots, with their types erased.

use super::access::{Access, Declaration};
use super::plan::{Edge, Plan};
use super::ranks::Ranks;
use super::slot::SlotId;
use crate::arena::{Arena, Cursor};
use crate::error::{self, RunError};
use crate::executor::event::Event;
use crate::executor::named_thread::NamedThread;
use crate::executor::node::{self, Call, Header, NodeRef};
use crate::executor::{MAX_NAMED_THREADS, SlotPointer};
use crate::sharing::History;
use crate::sync;
use crate::task::{Priority, TaskDesc, TaskId, TaskKind};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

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
    pub(super) events: Vec<(Event, Option<NodeRef>)>,
    /// The named threads that tasks are bound to, by the numbers that their nodes hold.
    pub(super) named_threads: Vec<NamedThread>,
    pub(super) has_live_tasks: bool,
    pub(super) has_priorities: bool,
    /// The first task that cannot be run as it was declared, and why.
    mistake: Option<(String, Mistake)>,
    pub(super) plan: Plan,
    pub(super) ranks: Ranks,
    pub(super) history: History,
    /// The graph is a stored one, whose closures stay for the next run.
    pub(super) keeps_closures: bool,
    /// The last run left marks on the nodes.
    pub(super) needs_rewind: bool,
}

#[derive(Clone, Copy)]
enum Mistake {
    /// It was given an id or a slot of another graph.
    Foreign,
    TooManyThreads,
}

impl Tasks {
    pub(super) fn for_stored_graph() -> Self {
        let mut tasks = Self { keeps_closures: true, ..Self::default() };
        tasks.reset();
        tasks
    }

    pub(super) fn for_recordings() -> Self {
        Self { plan: Plan::for_recordings(), ranks: Ranks::for_recordings(), ..Self::default() }
    }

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
        self.named_threads.clear();
        self.mistake = None;
    }

    /// Drops every closure. If some panic, the rest are still dropped, and the first panic goes on.
    ///
    /// # Safety
    ///
    /// The closures are all still there, and what they borrow is too.
    pub(super) unsafe fn drop_closures(&mut self) {
        let mut first_panic = None;
        for node in self.nodes.drain(..) {
            // SAFETY: the closure is there, and is dropped this once. A graph never leaves the thread that built it.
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
        (kind, thread): (TaskKind, u8),
        access: A,
        (call, closure): (Call, F),
    ) -> TaskId {
        let index = self.nodes.len() as u32;
        let (id, priority) = (self.id, priority.unwrap_or_default());
        if after.iter().all(|prerequisite| prerequisite.index_in(id, index as usize).is_some()) {
            self.edges
                .extend(after.iter().map(|before| Edge { before: before.index, after: index }));
        } else {
            self.note_mistake(name, Mistake::Foreign);
        }
        let keys = access.declare(&mut Declaration(self, name)).0;
        let header = Header { name, kind, priority, thread, call };
        let node = NodeRef::new(&self.cursor, &self.arena, header, index, 0, (closure, keys));
        self.nodes.push(node);
        // Other cores used the memory ahead in the last run, and this one has to take it back.
        for ahead in [1024, 1088] {
            sync::prefetch_for_write(node.0.as_ptr().wrapping_byte_add(ahead));
        }
        if priority != Priority::Normal {
            self.has_priorities = true;
        }
        if kind == TaskKind::Finalize {
            self.plan.has_finalize_tasks = true;
        }
        self.plan.outdate();
        TaskId { graph: id as u32, index }
    }

    pub(super) fn add_event(&mut self, name: &str, event: &Event) -> TaskId {
        let id = self.add(name.into(), (TaskKind::Event, 0), (), (node::do_nothing, ()));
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
            return self.note_mistake(name, Mistake::Foreign);
        }
        let (users, after) = (&mut self.users[slot.index as usize], self.nodes.len() as u32);
        self.edges.extend(users.writer.map(|before| Edge { before, after }));
        users.readers.push(after);
    }

    pub(super) fn declare_write(&mut self, name: &str, slot: SlotId) {
        if slot.graph != self.id {
            return self.note_mistake(name, Mistake::Foreign);
        }
        let (users, after) = (&mut self.users[slot.index as usize], self.nodes.len() as u32);
        // Readers follow the last writer already.
        let writer = users.writer.replace(after).filter(|_| users.readers.is_empty());
        self.edges
            .extend(users.readers.drain(..).chain(writer).map(|before| Edge { before, after }));
    }

    /// The number that the nodes know `thread` by. `task` is about to be bound to it.
    pub(super) fn number_of(&mut self, thread: &NamedThread, task: &str) -> u8 {
        let threads = &mut self.named_threads;
        let number = threads.iter().position(|known| known == thread).unwrap_or(threads.len());
        if number == MAX_NAMED_THREADS {
            self.note_mistake(task, Mistake::TooManyThreads);
        } else if number == threads.len() {
            threads.push(thread.clone());
        }
        number as u8
    }

    #[cold]
    fn note_mistake(&mut self, task: &str, mistake: Mistake) {
        self.mistake.get_or_insert_with(|| (task.to_owned(), mistake));
    }

    /// Finds what would keep the graph from running.
    pub(super) fn check(&mut self) -> Result<(), RunError> {
        if let Some((task, mistake)) = self.mistake.clone() {
            return Err(match mistake {
                Mistake::Foreign => RunError::Foreign { user: task },
                Mistake::TooManyThreads => {
                    RunError::TooManyThreads { task, limit: MAX_NAMED_THREADS }
                }
            });
        }
        self.plan.sort(&self.nodes, &self.edges)
    }
}
