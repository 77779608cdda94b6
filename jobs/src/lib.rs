#![doc = include_str!("../README.md")]

mod arena;
mod bell;
mod board;
mod context;
mod detached;
mod error;
mod event;
mod graph;
mod loops;
#[cfg(doctest)]
mod misuse;
mod node;
mod pace;
mod run;
mod scheduler;
mod scope;
mod shuffle;
mod sync;
mod task;
mod trace;
mod workers;

pub use detached::{Detached, DetachedContext};
pub use error::{BuildError, RunError, TaskPanic, WaitError};
pub use event::{Event, Signal};
pub use graph::{
    Access, Binding, Graph, Live, Read, Recorder, Recording, SendAccess, Slot, TaskId, Value, View,
    Write, live,
};
pub use loops::{
    Chunks, ChunksMut, DistinctIndices, IndexError, Scatter, ScatterBlocks, Source, chunks,
    chunks_mut, scatter, scatter_blocks,
};
pub use scheduler::{Scheduler, SchedulerBuilder};
pub use scope::{GameScope, Scope, Task};
pub use task::{Priority, TaskDesc, TaskKind};
pub use trace::{
    OrderCheck, OrderError, Outcome, RunTrace, Sample, TaskSpan, Trace, TraceWriter, Zone,
    ZoneGuard, ZoneId,
};
pub use workers::{Helper, HostThreads};
