//! Graphs of tasks that are built once and run every frame.

use std::collections::HashMap;
use std::ffi::{c_char, c_void};
use std::sync::Arc;

use framewright::jobs::{Graph, NamedThread, SendAccess, TaskDesc, TaskId, View, live};
use parking_lot::{Mutex, RwLock};

use crate::arguments::text;
use crate::event::FwEvent;
use crate::handle::{Handle, handle};
use crate::ids::FwTaskId;
use crate::results::write_text;
use crate::scheduler::FwScheduler;
use crate::scope_tasks::ScopeIds;
use crate::status::{FwStatus, Out, Result, call, returning, returning_optional};
use crate::task::{CheckedTask, FwTaskDesc, FwTaskKind, TaskIds};

/// Tasks that are declared once and run any number of times.
pub struct FwGraph(RwLock<Tasks>);
handle!(FwGraph, Tasks, "graph");

pub(crate) struct Tasks {
    graph: Graph,
    /// The tasks that spawn share these.
    ids: Arc<Mutex<TaskIds<TaskId>>>,
    /// By the address that they declared.
    users: HashMap<*const c_void, Users>,
}

/// The tasks that the next one to use some data must follow.
#[derive(Default)]
struct Users {
    writer: Option<TaskId>,
    /// Those since the writer.
    readers: Vec<TaskId>,
}

impl Tasks {
    /// A task's prerequisites: those that it names, and those that its data imply.
    fn prerequisites(&self, task: &CheckedTask<'_>) -> Result<Vec<TaskId>> {
        let ids = self.ids.lock();
        let mut after = task.after.iter().map(|&id| ids.find(id)).collect::<Result<Vec<_>>>()?;
        after.extend(task.reads.iter().filter_map(|data| self.users.get(data)?.writer));
        for users in task.writes.iter().filter_map(|data| self.users.get(data)) {
            // Readers follow the last writer already.
            after.extend(&users.readers);
            after.extend(users.writer.filter(|_| users.readers.is_empty()));
        }
        Ok(after)
    }

    fn add<A: SendAccess>(
        &mut self,
        desc: TaskDesc<'_, TaskId>,
        place: (Option<NamedThread>, FwTaskKind),
        access: A,
        work: impl for<'x> FnMut(<A as View<'x>>::View) + Send + 'static,
    ) -> TaskId {
        match place {
            (Some(thread), _) => self.graph.on_thread(&thread, desc, access, work),
            (None, FwTaskKind::Worker) => self.graph.worker(desc, access, work),
            (None, FwTaskKind::Game) => self.graph.game(desc, access, work),
            (None, FwTaskKind::Finalize) => self.graph.finalize(desc, access, work),
        }
    }
}

/// Makes a graph with no tasks.
#[unsafe(no_mangle)]
pub extern "C" fn fw_graph_create(graph: Out<*mut FwGraph>) -> FwStatus {
    returning(graph, || {
        let ids = Arc::new(Mutex::new(TaskIds::new()));
        Ok(FwGraph::create(Tasks { graph: Graph::new(), ids, users: HashMap::new() }))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_graph_destroy(graph: *mut FwGraph) -> FwStatus {
    // SAFETY: the host promises that `graph` is null or live, and does not use it once it is
    // destroyed.
    unsafe { FwGraph::destroy(graph) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_graph_add_task(
    graph: Option<&FwGraph>,
    desc: *const FwTaskDesc,
    task: Out<FwTaskId>,
) -> FwStatus {
    returning_optional(task, || {
        // SAFETY: the host promises that `desc` is null or valid, as are the pointers in it.
        let checked = unsafe { CheckedTask::read(desc) }?;
        let tasks = &mut *FwGraph::exclusive(graph)?;
        let after = tasks.prerequisites(&checked)?;
        let CheckedTask { name, kind, priority, thread, reads, writes, spawns, work, .. } = checked;
        let desc = TaskDesc::new(name).after(&after).priority(priority);
        let task = if spawns {
            let ids = ScopeIds::new(Some(tasks.ids.clone()));
            // SAFETY: only this task uses these ids, and a graph's runs do not overlap.
            tasks.add(desc, (thread, kind), live(), move |scope| unsafe {
                ids.begin(&scope, || work.run())
            })
        } else {
            tasks.add(desc, (thread, kind), (), move |()| work.run())
        };
        for &data in reads {
            tasks.users.entry(data).or_default().readers.push(task);
        }
        for &data in writes {
            tasks.users.insert(data, Users { writer: Some(task), readers: Vec::new() });
        }
        Ok(tasks.ids.lock().add(task))
    })
}

/// Adds a task that is complete once `event` has fired.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_graph_add_event(
    graph: Option<&FwGraph>,
    name: *const c_char,
    event: Option<&FwEvent>,
    task: Out<FwTaskId>,
) -> FwStatus {
    returning_optional(task, || {
        let tasks = &mut *FwGraph::exclusive(graph)?;
        // SAFETY: the host promises that `name` is null or a string that ends in a zero.
        let task = tasks.graph.event(unsafe { text(name, "name") }?, &FwEvent::get(event)?);
        Ok(tasks.ids.lock().add(task))
    })
}

/// Makes `task` wait for `prerequisite`, which may have been added after it. A cycle is found by the next run.
#[unsafe(no_mangle)]
pub extern "C" fn fw_graph_add_prerequisite(
    graph: Option<&FwGraph>,
    task: FwTaskId,
    prerequisite: FwTaskId,
) -> FwStatus {
    call(|| {
        let tasks = &mut *FwGraph::exclusive(graph)?;
        let ids = tasks.ids.lock();
        Ok(tasks.graph.add_prerequisite(ids.find(task)?, ids.find(prerequisite)?)?)
    })
}

/// Has runs skip the tasks that have not started, once `event` has fired.
#[unsafe(no_mangle)]
pub extern "C" fn fw_graph_cancel_on(graph: Option<&FwGraph>, event: Option<&FwEvent>) -> FwStatus {
    call(|| {
        FwGraph::exclusive(graph)?.graph.cancel_on(&FwEvent::get(event)?);
        Ok(())
    })
}

/// Finds a cycle now, where fw_graph_run would find it later.
#[unsafe(no_mangle)]
pub extern "C" fn fw_graph_check(graph: Option<&FwGraph>) -> FwStatus {
    call(|| Ok(FwGraph::exclusive(graph)?.graph.check()?))
}

/// Writes the graph in Graphviz's DOT language.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_graph_dot(
    graph: Option<&FwGraph>,
    buffer: *mut c_char,
    capacity: usize,
    length: Out<usize>,
) -> FwStatus {
    returning_optional(length, || {
        // SAFETY: the host promises room for `capacity` bytes.
        unsafe { write_text(&FwGraph::exclusive(graph)?.graph.dot(), buffer, capacity) }
    })
}

/// Runs every task, with this thread as the game thread, and returns when all are complete.
#[unsafe(no_mangle)]
pub extern "C" fn fw_graph_run(
    graph: Option<&FwGraph>,
    scheduler: Option<&FwScheduler>,
) -> FwStatus {
    call(|| Ok(FwGraph::exclusive(graph)?.graph.run(&**FwScheduler::shared(scheduler)?, [])?))
}
