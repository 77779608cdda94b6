//! Holding a trace against the order that a user expects.

use super::{Moment, Outcome, RunTrace, TaskSpan, Trace};
use std::collections::HashSet;

/// Rules about the order of tasks, for a test to hold a [`Trace`] against.
///
/// A rule fails if the tasks ran in the wrong order, and also if they ran in the right one only by
/// luck, with no chain of prerequisites between them.
///
/// ```
/// # use framewright_jobs::{Graph, OrderCheck, Scheduler};
/// # let scheduler = Scheduler::new(1)?;
/// let mut graph = Graph::new();
/// let mut pose = graph.slot::<f32>("pose");
/// graph.worker("animate", pose.write(), |pose| *pose = 1.0);
/// graph.worker("skin", pose.read(), |_| {});
/// graph.finalize("draw", (), |()| {});
///
/// scheduler.start_trace();
/// graph.run(&scheduler, [pose.bind(&mut 0.0)])?;
/// let trace = scheduler.finish_trace();
///
/// OrderCheck::new().before("animate", "skin").once("draw").on_game_thread("draw").check(&trace)?;
/// assert!(OrderCheck::new().before("skin", "draw").check(&trace).is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct OrderCheck {
    rules: Vec<Rule>,
}

#[derive(Clone, Debug)]
enum Rule {
    Before(String, String),
    Once(String),
    OnGameThread(String),
}

/// A broken rule of an [`OrderCheck`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum OrderError {
    /// No run has the tasks that a rule names.
    #[error("no run in the trace has {}", .0.join(" and "))]
    Missing(Vec<String>),
    /// The second task started before the first was complete.
    #[error("`{second}` started before `{first}` was complete")]
    #[non_exhaustive]
    StartedEarly {
        /// The task that was to come first.
        first: String,
        /// The task that was to follow it.
        second: String,
    },
    /// The first task happened to come first, and nothing makes it.
    #[error("`{first}` came before `{second}`, but no prerequisite makes it so")]
    #[non_exhaustive]
    Unordered {
        /// The task that was to come first.
        first: String,
        /// The task that was to follow it.
        second: String,
    },
    /// A task did not run exactly once in a run that has it.
    #[error("`{task}` ran {times} times in one run")]
    #[non_exhaustive]
    Count {
        /// Its name.
        task: String,
        /// How often it ran.
        times: usize,
    },
    /// A task ran on a worker.
    #[error("`{0}` ran off the game thread")]
    OffGameThread(String),
}

impl OrderCheck {
    /// A check of what every run promises: tasks start after their prerequisites are complete, and
    /// game and finalize tasks run on the game thread.
    pub fn new() -> Self {
        Self::default()
    }

    /// In each run that has both, every task named `second` needs every task named `first`.
    pub fn before(mut self, first: &str, second: &str) -> Self {
        self.rules.push(Rule::Before(first.to_owned(), second.to_owned()));
        self
    }

    /// In each run that has it, `task` runs to its end exactly once.
    pub fn once(mut self, task: &str) -> Self {
        self.rules.push(Rule::Once(task.to_owned()));
        self
    }

    /// `task` only runs on the thread that started its run.
    pub fn on_game_thread(mut self, task: &str) -> Self {
        self.rules.push(Rule::OnGameThread(task.to_owned()));
        self
    }

    /// Returns the first broken rule.
    pub fn check(&self, trace: &Trace) -> Result<(), OrderError> {
        trace.runs.iter().try_for_each(check_promises)?;
        for rule in &self.rules {
            let names = match rule {
                Rule::Before(first, second) => vec![first.clone(), second.clone()],
                Rule::Once(task) | Rule::OnGameThread(task) => vec![task.clone()],
            };
            let has_all =
                |run: &&RunTrace| names.iter().all(|name| named(run, name).next().is_some());
            if !trace.runs.iter().any(|run| has_all(&run)) {
                return Err(OrderError::Missing(names));
            }
            trace.runs.iter().filter(has_all).try_for_each(|run| rule.check(run))?;
        }
        Ok(())
    }
}

impl Rule {
    fn check(&self, run: &RunTrace) -> Result<(), OrderError> {
        match self {
            Self::Before(first, second) => named(run, first).try_for_each(|(place, earlier)| {
                let follows = forced_after(run, place);
                named(run, second).try_for_each(|(place, later)| {
                    check_order(earlier, later)?;
                    let unordered =
                        || OrderError::Unordered { first: first.clone(), second: second.clone() };
                    follows.contains(&Moment::start(place)).then_some(()).ok_or_else(unordered)
                })
            }),
            Self::Once(name) => {
                match named(run, name).filter(|(_, task)| task.outcome == Outcome::Ran).count() {
                    1 => Ok(()),
                    times => Err(OrderError::Count { task: name.clone(), times }),
                }
            }
            Self::OnGameThread(name) => {
                named(run, name).try_for_each(|(_, task)| check_thread(run, task))
            }
        }
    }
}

fn named<'a>(run: &'a RunTrace, name: &'a str) -> impl Iterator<Item = (usize, &'a TaskSpan)> {
    run.tasks.iter().enumerate().filter(move |(_, task)| task.name == name)
}

/// The moments that cannot come before `first` is complete.
fn forced_after(run: &RunTrace, first: usize) -> HashSet<Moment> {
    let mut forced = HashSet::from([Moment::completion(first)]);
    for moment in run.moments() {
        if run.causes(moment).any(|(cause, _)| forced.contains(&cause)) {
            forced.insert(moment);
        }
    }
    forced
}

fn check_promises(run: &RunTrace) -> Result<(), OrderError> {
    for task in &run.tasks {
        let mut prerequisites = task.prerequisites.iter().filter_map(|&place| run.tasks.get(place));
        prerequisites.try_for_each(|prerequisite| check_order(prerequisite, task))?;
        if task.kind.needs_game_thread() {
            check_thread(run, task)?;
        }
    }
    Ok(())
}

fn check_order(first: &TaskSpan, second: &TaskSpan) -> Result<(), OrderError> {
    let early =
        || OrderError::StartedEarly { first: first.name.clone(), second: second.name.clone() };
    (first.completed <= second.start).then_some(()).ok_or_else(early)
}

fn check_thread(run: &RunTrace, task: &TaskSpan) -> Result<(), OrderError> {
    (task.thread == run.game_thread)
        .then_some(())
        .ok_or_else(|| OrderError::OffGameThread(task.name.clone()))
}
