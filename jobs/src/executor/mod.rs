//! The executor: the scheduler, its runs, and the threads that work on them.
//!
//! These files are one mechanism, and know each other. The nouns:
//!
//! - A *run* is one execution of a graph or a scope. The thread that starts it is its *game thread*.
//! - A *node* is a task in memory.
//! - A *runner* is one thread at work on one run. It holds one of the run's *thread states*.
//! - A task is *ready* once its prerequisites are complete, and *claimed* once a thread has taken it.
//! - A *bound* task runs only on one named thread.
//! - A run is *ranked* if its threads take ready tasks by [rank](crate::ranking).
//! - A run is *sealed* if none of its tasks can spawn, wait or extend its completion.

mod bound;
mod builder;
mod complete;
pub(crate) mod detached_queue;
pub(crate) mod event;
mod finalize;
mod game_thread;
mod links;
pub(crate) mod named_thread;
pub(crate) mod node;
mod producers;
mod queue;
mod ranked;
mod run;
mod run_log;
mod runner;
pub(crate) mod scheduler;
#[cfg(all(test, not(loom)))]
mod simulation;
mod slot_pointer;
mod spawn;
mod start;
mod storage;
mod take;
mod wait;
pub(crate) mod workers;

pub(crate) use bound::MAX_NAMED_THREADS;
pub use builder::SchedulerBuilder;
pub(crate) use game_thread::GameTask;
pub(crate) use ranked::GraphRanks;
pub(crate) use run::{Run, RunGraph};
pub(crate) use runner::Runner;
pub(crate) use slot_pointer::SlotPointer;
