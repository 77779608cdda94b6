#![doc = include_str!("../README.md")]

mod arena;
mod detached;
mod error;
mod event_future;
mod executor;
mod float_mode;
mod graph;
mod loops;
#[cfg(doctest)]
mod misuse;
mod pool;
mod ranking;
mod scope;
mod sharing;
mod shuffle;
mod sync;
mod task;
mod threads;
mod trace;

pub use detached::{Detached, DetachedContext};
pub use error::{BuildError, RunError, SignalDropped, TaskPanic, WaitError};
pub use event_future::EventFuture;
pub use executor::SchedulerBuilder;
pub use executor::event::{Event, Signal};
pub use executor::named_thread::{AttachedThread, NamedThread};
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
#[doc(hidden)]
pub use ranking::ForkJoinRanks;
pub use scope::{GameScope, Scope, Task};
pub use task::{Priority, TaskDesc, TaskId, TaskKind};
pub use trace::{
    OrderCheck, OrderError, Outcome, RunTrace, Sample, TaskSpan, Trace, TraceWriter, Zone,
    ZoneGuard, ZoneId,
};
