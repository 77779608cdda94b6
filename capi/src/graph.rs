//! Graphs of tasks that are built once and run every frame, and the events that they wait for.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use framewright::jobs::{Event, Graph, Priority, Signal, TaskDesc, TaskId};
use parking_lot::{Mutex, RwLock};

use crate::arguments::{Growing, array, choose, growing, needed, optional_text, text};
use crate::callback::{FwCallback, User};
use crate::handle::{Handle, handle};
use crate::ids::FwTaskId;
use crate::scheduler::FwScheduler;
use crate::status::{FwStatus, Result, call, give, offer};

/// Tasks that are declared once and run any number of times.
pub struct FwGraph(RwLock<Tasks>);
handle!(FwGraph, Tasks, "graph");

pub(crate) struct Tasks {
    graph: Graph,
    ids: Vec<TaskId>,
    /// In every id, to tell it from those of other graphs. It is never zero.
    generation: u32,
}

impl Tasks {
    fn find(&self, id: FwTaskId) -> Result<TaskId> {
        let task = self.ids.get(id.index as usize).filter(|_| id.generation == self.generation);
        task.copied().ok_or_else(|| FwStatus::Stale.because("the task is not of this graph"))
    }

    fn name(&mut self, task: TaskId) -> FwTaskId {
        self.ids.push(task);
        FwTaskId { index: self.ids.len() as u32 - 1, generation: self.generation }
    }
}

/// Where a task runs.
#[repr(C)]
#[allow(dead_code, reason = "it names numbers for the header")]
#[derive(Clone, Copy)]
pub enum FwTaskKind {
    /// On any thread.
    Worker,
    /// On the thread that runs the graph.
    Game,
    /// On that thread, in the order of declaration as far as prerequisites allow.
    Finalize,
}

/// Which of a run's ready tasks a thread takes first.
#[repr(C)]
#[allow(dead_code, reason = "it names numbers for the header")]
pub enum FwPriority {
    Normal,
    High,
    Background,
}

/// A task of a graph.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwTaskDesc {
    pub size: u32,
    /// What errors and traces call it, or null.
    pub name: *const c_char,
    /// An FwTaskKind.
    pub kind: u32,
    /// An FwPriority.
    pub priority: u32,
    /// The tasks that must be complete before it starts.
    pub after: *const FwTaskId,
    pub after_count: usize,
    pub run: FwCallback,
    pub user: *mut c_void,
    /// If set, it is called once when `user` is no longer needed, also if the task is refused.
    pub release: FwCallback,
}
growing!(FwTaskDesc, fw_init_task_desc);

/// Makes a graph with no tasks.
#[unsafe(no_mangle)]
pub extern "C" fn fw_graph_create(graph: Option<&mut MaybeUninit<*mut FwGraph>>) -> FwStatus {
    static GENERATIONS: AtomicU32 = AtomicU32::new(1);
    give(graph, || {
        let generation = GENERATIONS.fetch_add(2, Relaxed);
        Ok(FwGraph::create(Tasks { graph: Graph::new(), ids: Vec::new(), generation }))
    })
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
    task: Option<&mut MaybeUninit<FwTaskId>>,
) -> FwStatus {
    offer(task, || {
        // SAFETY: the header's contract.
        let (desc, user, name, after) = unsafe {
            let desc = FwTaskDesc::read(desc)?;
            let user = User::owned(desc.user, desc.release);
            (
                desc,
                user,
                optional_text(desc.name, "name")?,
                array(desc.after, desc.after_count, "after")?,
            )
        };
        let tasks = &mut *FwGraph::exclusive(graph)?;
        let after = after.iter().map(|&id| tasks.find(id)).collect::<Result<Vec<_>>>()?;
        let priorities = [Priority::Normal, Priority::High, Priority::Background];
        let priority = choose(desc.priority, &priorities, "FwPriority")?;
        let about = TaskDesc::new(name.unwrap_or("task")).after(&after).priority(priority);
        let run = needed(desc.run, "run")?;
        // SAFETY: the header's contract.
        let work = move |()| unsafe { run(user.get()) };
        let kinds = [FwTaskKind::Worker, FwTaskKind::Game, FwTaskKind::Finalize];
        let task = match choose(desc.kind, &kinds, "FwTaskKind")? {
            FwTaskKind::Worker => tasks.graph.worker(about, (), work),
            FwTaskKind::Game => tasks.graph.game(about, (), work),
            FwTaskKind::Finalize => tasks.graph.finalize(about, (), work),
        };
        Ok(tasks.name(task))
    })
}

/// Adds a task that is complete once `event` has fired.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_graph_add_event(
    graph: Option<&FwGraph>,
    name: *const c_char,
    event: Option<&FwEvent>,
    task: Option<&mut MaybeUninit<FwTaskId>>,
) -> FwStatus {
    offer(task, || {
        let tasks = &mut *FwGraph::exclusive(graph)?;
        // SAFETY: the header's contract.
        let task =
            tasks.graph.event(unsafe { text(name, "name") }?, &FwEvent::shared(event)?.event);
        Ok(tasks.name(task))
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
        Ok(tasks.graph.add_prerequisite(tasks.find(task)?, tasks.find(prerequisite)?)?)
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
pub extern "C" fn fw_event_create(event: Option<&mut MaybeUninit<*mut FwEvent>>) -> FwStatus {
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
