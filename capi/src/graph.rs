//! Graphs of tasks that are built once and run every frame.

use std::ffi::c_char;

use framewright::jobs::{Graph, TaskDesc, TaskId};
use parking_lot::RwLock;

use crate::arguments::text;
use crate::event::FwEvent;
use crate::handle::{Handle, handle};
use crate::ids::FwTaskId;
use crate::scheduler::FwScheduler;
use crate::status::{FwStatus, Out, call, returning, returning_optional};
use crate::task::{CheckedTask, FwTaskDesc, FwTaskKind, TaskIds};

/// Tasks that are declared once and run any number of times.
pub struct FwGraph(RwLock<Tasks>);
handle!(FwGraph, Tasks, "graph");

pub(crate) struct Tasks {
    graph: Graph,
    ids: TaskIds<TaskId>,
}

/// Makes a graph with no tasks.
#[unsafe(no_mangle)]
pub extern "C" fn fw_graph_create(graph: Out<*mut FwGraph>) -> FwStatus {
    returning(graph, || Ok(FwGraph::create(Tasks { graph: Graph::new(), ids: TaskIds::new() })))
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
        let CheckedTask { name, kind, priority, after, thread, work } =
            unsafe { CheckedTask::read(desc) }?;
        let tasks = &mut *FwGraph::exclusive(graph)?;
        let after = tasks.ids.find_all(after)?;
        let desc = TaskDesc::new(name).after(&after).priority(priority);
        let work = move |()| work.run();
        let task = match (thread, kind) {
            (Some(thread), _) => tasks.graph.on_thread(&thread, desc, (), work),
            (None, FwTaskKind::Worker) => tasks.graph.worker(desc, (), work),
            (None, FwTaskKind::Game) => tasks.graph.game(desc, (), work),
            (None, FwTaskKind::Finalize) => tasks.graph.finalize(desc, (), work),
        };
        Ok(tasks.ids.add(task))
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
        Ok(tasks.ids.add(task))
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
        Ok(tasks.graph.add_prerequisite(tasks.ids.find(task)?, tasks.ids.find(prerequisite)?)?)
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

/// Runs every task, with this thread as the game thread, and returns when all are complete.
#[unsafe(no_mangle)]
pub extern "C" fn fw_graph_run(
    graph: Option<&FwGraph>,
    scheduler: Option<&FwScheduler>,
) -> FwStatus {
    call(|| Ok(FwGraph::exclusive(graph)?.graph.run(&*FwScheduler::shared(scheduler)?, [])?))
}
