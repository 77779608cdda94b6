//! What is said about a task, whichever way it comes in.

/// Where a task runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TaskKind {
    /// On any thread.
    Worker,
    /// On the game thread, which is the one that started the run.
    Game,
    /// On the game thread, and in a fixed order among a graph's finalize tasks.
    Finalize,
    /// Nowhere: it is complete once its [`Event`](crate::Event) has fired.
    Event,
    /// On the [`NamedThread`](crate::NamedThread) that it is bound to.
    Bound,
}

impl TaskKind {
    #[inline(always)]
    pub(crate) fn needs_game_thread(self) -> bool {
        matches!(self, Self::Game | Self::Finalize)
    }
}

/// Which of a run's ready tasks a thread takes first. Among tasks of one priority, a graph starts
/// those with the longest remaining path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Priority {
    /// Before all others.
    High,
    /// The default.
    #[default]
    Normal,
    /// When there is nothing else, and only on the
    /// [workers that background work may hold](crate::SchedulerBuilder::background_workers).
    /// Loops and runs that such a task starts are background work too.
    Background,
}

/// A task's name, prerequisites and priority. A plain name converts into one.
///
/// `Id` is [`Task`](crate::Task) in a scope, [`TaskId`] in a graph, and [`Event`](crate::Event) for
/// a detached task.
///
/// ```
/// # use framewright_jobs::{Priority, Scheduler, TaskDesc};
/// # Scheduler::new(1)?.scope(|scope| {
/// let cull = scope.worker("cull", |_| {});
/// scope.worker(TaskDesc::new("sort").after(&[cull]).priority(Priority::High), |_| {});
/// # })?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct TaskDesc<'a, Id> {
    pub(crate) name: &'a str,
    pub(crate) after: &'a [Id],
    pub(crate) priority: Option<Priority>,
}

impl<'a, Id> TaskDesc<'a, Id> {
    /// A task with no prerequisites. Errors, traces and profilers show `name`.
    #[inline]
    pub fn new(name: &'a str) -> Self {
        Self { name, after: &[], priority: None }
    }

    /// Sets the tasks that must be complete before this one starts.
    #[inline]
    pub fn after(self, prerequisites: &'a [Id]) -> Self {
        Self { after: prerequisites, ..self }
    }

    /// Sets the priority. Without one, a task has that of the task that spawns it, or else normal.
    #[inline]
    pub fn priority(self, priority: Priority) -> Self {
        Self { priority: Some(priority), ..self }
    }
}

impl<'a, Id> From<&'a str> for TaskDesc<'a, Id> {
    #[inline]
    fn from(name: &'a str) -> Self {
        Self::new(name)
    }
}

/// A task of a [`Graph`](crate::Graph) or a [`Recording`](crate::Recording).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TaskId {
    /// The low half of the graph's id. It catches mistakes; memory safety rests on a bounds check.
    pub(crate) graph: u32,
    pub(crate) index: u32,
}

impl TaskId {
    /// The task's index, if it is one of the first `tasks` of the graph with this id.
    #[inline(always)]
    pub(crate) fn index_in(self, graph: u64, tasks: usize) -> Option<u32> {
        (self.graph == graph as u32 && (self.index as usize) < tasks).then_some(self.index)
    }
}
