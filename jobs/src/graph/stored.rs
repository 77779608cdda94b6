//! A graph that is built once and run every frame.

use super::access::{Access, Running, SendAccess, View};
use super::methods::task_methods;
use super::slot::{Binding, Slot, Value};
use super::tasks::Tasks;
use crate::error::RunError;
use crate::executor::Runner;
use crate::executor::SlotPointer;
use crate::executor::event::Event;
use crate::executor::named_thread::NamedThread;
use crate::executor::node::NodeRef;
use crate::executor::scheduler::Scheduler;
use crate::task::TaskId;
use crate::task::{TaskDesc, TaskKind};
use std::fmt;

/// Tasks that are declared once and run any number of times.
///
/// Between runs it borrows nothing. Tasks name typed slots, and each run binds data to them. Tasks
/// whose access to a slot conflicts run in the order of their declaration, so the result is that of
/// running all tasks in that order.
///
/// ```
/// # use framewright_jobs::{Graph, Scheduler};
/// # let scheduler = Scheduler::new(1)?;
/// let mut graph = Graph::new();
/// let mut heights = graph.slot::<[f32]>("heights");
/// let step = graph.value::<f32>("step");
/// graph.worker("fall", (heights.write(), step.read()), |(heights, step)| {
///     heights.iter_mut().for_each(|height| *height -= step);
/// });
///
/// let mut bodies = vec![10.0];
/// for _ in 0..3 {
///     graph.run(&scheduler, [heights.bind(&mut bodies), step.bind(&0.5)])?;
///     bodies.push(10.0);
/// }
/// assert_eq!(bodies, [8.5, 9.0, 9.5, 10.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// A graph can hold closures that are not `Send`, so it stays on the thread that built it.
pub struct Graph {
    tasks: Tasks,
    /// Each slot's name, and how often the current run has bound it.
    slots: Vec<(String, usize)>,
}

impl Default for Graph {
    fn default() -> Self {
        Self { tasks: Tasks::for_stored_graph(), slots: Vec::new() }
    }
}

impl Graph {
    /// An empty graph.
    pub fn new() -> Self {
        Self::default()
    }

    /// Declares data that tasks read and write. Each run binds it with [`Slot::bind`].
    pub fn slot<T: ?Sized>(&mut self, name: &str) -> Slot<T> {
        self.slots.push((name.to_owned(), 0));
        Slot::new(self.tasks.add_slot(SlotPointer::NONE))
    }

    /// Declares data that tasks only read. Each run binds it with [`Value::bind`].
    pub fn value<T: ?Sized>(&mut self, name: &str) -> Value<T> {
        self.slots.push((name.to_owned(), 0));
        Value::new(self.tasks.add_slot(SlotPointer::NONE))
    }

    task_methods!(FnMut, 'static);

    /// Finds a cycle or a foreign id now, where [`run`](Self::run) would find it later.
    pub fn check(&mut self) -> Result<(), RunError> {
        self.tasks.check()
    }

    /// Runs every task, with this thread as the game thread. Each slot must be bound once.
    pub fn run<'a>(
        &mut self,
        scheduler: &Scheduler,
        bindings: impl IntoIterator<Item = Binding<'a>>,
    ) -> Result<(), RunError> {
        self.slots.iter_mut().for_each(|(_, times)| *times = 0);
        for Binding(slot, pointer, ..) in bindings {
            if slot.graph != self.tasks.id {
                return Err(RunError::Foreign { user: "run".to_owned() });
            }
            self.tasks.pointers[slot.index as usize] = pointer;
            self.slots[slot.index as usize].1 += 1;
        }
        if let Some((slot, times)) = self.slots.iter().find(|(_, times)| *times != 1).cloned() {
            return Err(RunError::Binding { slot, times });
        }
        // SAFETY: every pointer was just made from a borrow for `'a`, and `call` keeps its closure.
        unsafe { self.tasks.run(scheduler, || {}) }
    }
}

/// # Safety
///
/// That of [`Call`](crate::executor::node::Call), for a node that `Tasks::add` made from an `A` and an `F`.
unsafe fn call<A, F>(node: NodeRef, runner: Option<&Runner<'_>>)
where
    A: Access,
    F: for<'x> FnMut(<A as View<'x>>::View),
{
    // SAFETY: each node is one for this function, its closure is there, this thread alone is using
    // it, and the keys are its own.
    unsafe {
        match runner {
            Some(runner) => runner.run_consecutive(node, |node| {
                let (work, keys) = &mut *node.closure::<(F, A::Keys)>();
                work(A::view(*keys, Running(runner, node)));
            }),
            None => node.closure::<(F, A::Keys)>().drop_in_place(),
        }
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // SAFETY: runs leave the closures in place, and they borrow nothing.
        unsafe { self.tasks.drop_closures() };
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Graph")
            .field("tasks", &self.tasks.nodes.len())
            .finish_non_exhaustive()
    }
}
