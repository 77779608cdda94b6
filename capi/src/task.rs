//! What graphs and scopes share: the description of a task, and the ids of tasks.

use std::ffi::{c_char, c_void};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use framewright::jobs::{NamedThread, Priority};

use crate::arguments::{Choice, Growing, array, growing, non_null, optional_text};
use crate::callback::{FwCallback, User};
use crate::ids::FwTaskId;
use crate::named_thread::FwThread;
use crate::status::{FwStatus, Result};
use crate::thread_state::as_worker;

/// Where a task runs.
#[repr(C)]
#[allow(dead_code, reason = "it names numbers for the header")]
#[derive(Clone, Copy)]
pub enum FwTaskKind {
    /// On any thread.
    Worker,
    /// On the thread that runs the graph or the scope.
    Game,
    /// On that thread, and in a graph in the order of declaration as far as prerequisites allow.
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

impl Choice<FwPriority> {
    pub(crate) fn priority(self) -> Result<Priority> {
        self.decode(&[Priority::Normal, Priority::High, Priority::Background])
    }
}

/// A task of a graph or a scope.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwTaskDesc {
    pub size: u32,
    /// What errors and traces call it, or null.
    pub name: *const c_char,
    pub kind: Choice<FwTaskKind>,
    pub priority: Choice<FwPriority>,
    /// The tasks that must be complete before it starts.
    pub after: *const FwTaskId,
    pub after_count: usize,
    pub run: FwCallback,
    pub user: *mut c_void,
    /// If set, it is called once when `user` is no longer needed, also if the task is refused.
    pub release: FwCallback,
    /// If set, the only thread that runs it. `kind` is then left as it is by default.
    pub thread: *const FwThread,
    /// In a graph: the addresses of the data that it reads, and of the data that it writes. They are only compared. Of
    /// two tasks that name one address, and do not both read it, the one that was added first runs first.
    pub reads: *const *const c_void,
    pub read_count: usize,
    pub writes: *const *const c_void,
    pub write_count: usize,
    /// In a graph: it may call the fw_scope_ functions, and is not complete until all that it spawns is. A scope's tasks
    /// always may.
    pub spawns: bool,
    /// Leave it zero.
    pub reserved: [u8; 7],
}
growing!(FwTaskDesc, fw_init_task_desc);

/// An [`FwTaskDesc`] that has been checked.
pub(crate) struct CheckedTask<'a> {
    pub(crate) name: &'a str,
    pub(crate) kind: FwTaskKind,
    pub(crate) priority: Priority,
    pub(crate) after: &'a [FwTaskId],
    pub(crate) thread: Option<NamedThread>,
    pub(crate) reads: &'a [*const c_void],
    pub(crate) writes: &'a [*const c_void],
    pub(crate) spawns: bool,
    pub(crate) work: Work,
}

impl CheckedTask<'_> {
    /// # Safety
    ///
    /// `desc` is as the header says.
    pub(crate) unsafe fn read(desc: *const FwTaskDesc) -> Result<Self> {
        let kinds = [FwTaskKind::Worker, FwTaskKind::Game, FwTaskKind::Finalize];
        // SAFETY: the caller vouches for `desc`, and so for its name, its arrays, its
        // `release` and its `thread`.
        unsafe {
            let desc = FwTaskDesc::read(desc)?;
            let user = User::owned(desc.user, desc.release);
            let kind = desc.kind.decode(&kinds)?;
            let thread = FwThread::optional(desc.thread.as_ref())?;
            if thread.is_some() && !matches!(kind, FwTaskKind::Worker) {
                return Err(
                    FwStatus::Invalid.because("a game or finalize task cannot have a `thread`")
                );
            }
            Ok(Self {
                thread,
                name: optional_text(desc.name, "name")?.unwrap_or("task"),
                kind,
                priority: desc.priority.priority()?,
                after: array(desc.after, desc.after_count, "after")?,
                reads: array(desc.reads, desc.read_count, "reads")?,
                writes: array(desc.writes, desc.write_count, "writes")?,
                spawns: desc.spawns,
                work: Work { function: non_null(desc.run, "run")?, user, kind },
            })
        }
    }
}

/// A task's callback, with its pointer.
pub(crate) struct Work {
    function: unsafe extern "C" fn(*mut c_void),
    user: User,
    kind: FwTaskKind,
}

impl Work {
    pub(crate) fn run(&self) {
        // SAFETY: the host gave this function with this pointer, which is not released while `self`
        // lives.
        let run = || unsafe { (self.function)(self.user.get()) };
        match self.kind {
            FwTaskKind::Worker => as_worker(run),
            FwTaskKind::Game | FwTaskKind::Finalize => run(),
        }
    }
}

/// The tasks of one graph or scope, by their ids.
pub(crate) struct TaskIds<T> {
    tasks: Vec<T>,
    /// In every id, to tell it from those of other graphs and scopes. It is never zero.
    generation: u32,
}

fn next_generation() -> u32 {
    static GENERATIONS: AtomicU32 = AtomicU32::new(1);
    GENERATIONS.fetch_add(2, Relaxed)
}

impl<T: Copy> TaskIds<T> {
    pub(crate) fn new() -> Self {
        Self { tasks: Vec::new(), generation: next_generation() }
    }

    /// Makes every id stale, and keeps the memory.
    pub(crate) fn clear(&mut self) {
        self.tasks.clear();
        self.generation = next_generation();
    }

    pub(crate) fn add(&mut self, task: T) -> FwTaskId {
        self.tasks.push(task);
        FwTaskId { index: self.tasks.len() as u32 - 1, generation: self.generation }
    }

    pub(crate) fn find(&self, id: FwTaskId) -> Result<T> {
        let task = self.tasks.get(id.index as usize).filter(|_| id.generation == self.generation);
        task.copied()
            .ok_or_else(|| FwStatus::Stale.because("the task is not of this graph or scope"))
    }
}
