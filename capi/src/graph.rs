//! Graphs of tasks that are built once and run every frame, and the events that they wait for.

use std::ffi::c_char;

use framewright::jobs::{Event, Graph, Signal, TaskDesc, TaskId};
use parking_lot::{Mutex, RwLock};

use crate::arguments::text;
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
        let CheckedTask { name, kind, priority, after, work } = unsafe { CheckedTask::read(desc) }?;
        let tasks = &mut *FwGraph::exclusive(graph)?;
        let after = tasks.ids.find_all(after)?;
        let desc = TaskDesc::new(name).after(&after).priority(priority);
        let work = move |()| work.run();
        let task = match kind {
            FwTaskKind::Worker => tasks.graph.worker(desc, (), work),
            FwTaskKind::Game => tasks.graph.game(desc, (), work),
            FwTaskKind::Finalize => tasks.graph.finalize(desc, (), work),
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
        let task =
            tasks.graph.event(unsafe { text(name, "name") }?, &FwEvent::shared(event)?.event);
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
        FwGraph::exclusive(graph)?.graph.cancel_on(&FwEvent::shared(event)?.event);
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

/// Something that tasks wait for, such as a fence or a finished read. Any thread may fire it.
pub struct FwEvent(RwLock<EventState>);
handle!(FwEvent, EventState, "event");

pub(crate) struct EventState {
    event: Event,
    /// What fires the event, until it has been fired.
    signal: Mutex<Option<Signal>>,
}

/// Makes an event that has not fired.
#[unsafe(no_mangle)]
pub extern "C" fn fw_event_create(event: Out<*mut FwEvent>) -> FwStatus {
    returning(event, || {
        let (event, signal) = Event::new();
        Ok(FwEvent::create(EventState { event, signal: Mutex::new(Some(signal)) }))
    })
}

/// If it has not fired, the runs that wait for it end with FW_STATUS_CANCELLED.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_event_destroy(event: *mut FwEvent) -> FwStatus {
    // SAFETY: the host promises that `event` is null or live, and does not use it once it is
    // destroyed.
    unsafe { FwEvent::destroy(event) }
}

#[unsafe(no_mangle)]
pub extern "C" fn fw_event_fire(event: Option<&FwEvent>) -> FwStatus {
    call(|| {
        // The event's lock is released before it fires, since a thread that wakes may destroy it.
        let signal = FwEvent::shared(event)?.signal.lock().take();
        signal.into_iter().for_each(Signal::fire);
        Ok(())
    })
}

/// Makes it unfired again, for the next run.
#[unsafe(no_mangle)]
pub extern "C" fn fw_event_rearm(event: Option<&FwEvent>) -> FwStatus {
    call(|| {
        let state = FwEvent::shared(event)?;
        let mut signal = state.signal.lock();
        *signal = Some(state.event.rearm());
        Ok(())
    })
}
