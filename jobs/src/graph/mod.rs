//! Graphs: tasks that are declared first and run afterwards.
//!
//! A [`Graph`] is built once and run every frame. A [`Recording`] is declared anew for each run.
//! Both are thin typed faces on the same [`Tasks`](tasks::Tasks).

mod access;
mod dot;
mod methods;
mod plan;
mod ranks;
mod recording;
mod run;
#[cfg(all(test, not(loom)))]
mod schedule_quality;
mod slot;
mod stored;
mod tasks;

pub use access::{Access, Live, SendAccess, View, live};
pub use recording::{Recorder, Recording};
pub use slot::{Binding, Read, Slot, Value, Write};
pub use stored::Graph;
