#![doc = include_str!("../README.md")]

mod arena;
mod error;
mod executor;
mod float_mode;
mod graph;
mod loops;
#[cfg(doctest)]
mod misuse;
mod scope;
mod sharing;
mod shuffle;
mod sync;
mod task;
mod threads;
mod trace;

pub use error::{BuildError, RunError, TaskPanic, WaitError};
pub use executor::SchedulerBuilder;
pub use executor::detached::{Detached, DetachedContext};
pub use executor::event::{Event, Signal};
pub use executor::scheduler::Scheduler;
pub use executor::workers::{Helper, HostThreads};
#[doc(hidden)]
pub use float_mode::with_default_float_mode;
pub use graph::{
    Access, Binding, Graph, Live, Read, Recorder, Recording, SendAccess, Slot, Value, View, Write,
    live,
};
pub use loops::{
    Chunks, ChunksMut, DistinctIndices, IndexError, Scatter, ScatterBlocks, Source, chunks,
    chunks_mut, scatter, scatter_blocks,
};
pub use scope::{GameScope, Scope, Task};
pub use task::{Priority, TaskDesc, TaskId, TaskKind};
pub use trace::{
    OrderCheck, OrderError, Outcome, RunTrace, Sample, TaskSpan, Trace, TraceWriter, Zone,
    ZoneGuard, ZoneId,
};
