//! Graphs of tasks that are built once and run every frame, and the events that they wait for.

use std::ffi::c_char;

use framewright::jobs::{Event, Graph, Signal, TaskDesc, TaskId};
use parking_lot::{Mutex, RwLock};

use crate::arguments::text;
use crate::handle::{Handle, handle};
use crate::ids::FwTaskId;
use crate::scheduler::FwScheduler;
use crate::status::{FwStatus, Out, call, give, offer};
use crate::task::{Declared, FwTaskDesc, FwTaskKind, TaskIds};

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
    give(graph, || Ok(FwGraph::create(Tasks { graph: Graph::new(), ids: TaskIds::new() })))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_graph_destroy(graph: *mut FwGraph) -> FwStatus {
    // SAFETY: the header's contract.
    unsafe { FwGraph::destroy(graph) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_graph_add_task(
    graph: Option<&FwGraph>,
    desc: *const FwTaskDesc,
    task: Out<FwTaskId>,
) -> FwStatus {
    offer(task, || {
        // SAFETY: the header's contract.
        let Declared { name, kind, priority, after, work } = unsafe { Declared::read(desc) }?;
        let tasks = &mut *FwGraph::exclusive(graph)?;
        let after = tasks.ids.find_all(after)?;
        let about = TaskDesc::new(name).after(&after).priority(priority);
        let work = move |()| work.run();
        let task = match kind {
            FwTaskKind::Worker => tasks.graph.worker(about, (), work),
            FwTaskKind::Game => tasks.graph.game(about, (), work),
            FwTaskKind::Finalize => tasks.graph.finalize(about, (), work),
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
    offer(task, || {
        let tasks = &mut *FwGraph::exclusive(graph)?;
        // SAFETY: the header's contract.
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
pub struct FwEvent(RwLock<Armed>);
handle!(FwEvent, Armed, "event");

pub(crate) struct Armed {
    event: Event,
    signal: Mutex<Option<Signal>>,
}

/// Makes an event that has not fired.
#[unsafe(no_mangle)]
pub extern "C" fn fw_event_create(event: Out<*mut FwEvent>) -> FwStatus {
    give(event, || {
        let (event, signal) = Event::new();
        Ok(FwEvent::create(Armed { event, signal: Mutex::new(Some(signal)) }))
    })
}

/// If it has not fired, the runs that wait for it end with FW_STATUS_CANCELLED.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_event_destroy(event: *mut FwEvent) -> FwStatus {
    // SAFETY: the header's contract.
    unsafe { FwEvent::destroy(event) }
}

#[unsafe(no_mangle)]
pub extern "C" fn fw_event_fire(event: Option<&FwEvent>) -> FwStatus {
    call(|| {
        // The event is let go of first, since whoever is woken may destroy it.
        let signal = FwEvent::shared(event)?.signal.lock().take();
        signal.into_iter().for_each(Signal::fire);
        Ok(())
    })
}

/// Makes it unfired again, for the next run.
#[unsafe(no_mangle)]
pub extern "C" fn fw_event_rearm(event: Option<&FwEvent>) -> FwStatus {
    call(|| {
        let armed = FwEvent::shared(event)?;
        let mut signal = armed.signal.lock();
        *signal = Some(armed.event.rearm());
        Ok(())
    })
}
