//! Graphs: tasks that are declared first and run afterwards.
//!
//! A [`Graph`] is built once and run every frame. A [`Recording`] is declared anew for each run.
//! Both are thin typed faces on the same [`Tasks`](tasks::Tasks).

mod access;
mod dot;
mod plan;
mod recording;
mod slot;
mod stored;
mod tasks;

pub use access::{Access, Live, SendAccess, View, live};
pub use recording::{Recorder, Recording};
pub(crate) use slot::Loan;
pub use slot::{Binding, Read, Slot, Value, Write};
pub use stored::Graph;

use crate::node::NodeRef;
use crate::run::RunGraph;

/// A task of a [`Graph`] or a [`Recording`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TaskId {
    /// The low half of the graph's id. It catches mistakes; memory safety rests on a bounds check.
    graph: u32,
    index: u32,
}

impl TaskId {
    #[inline(always)]
    fn index_in(self, graph: u64, tasks: usize) -> Option<u32> {
        (self.graph == graph as u32 && (self.index as usize) < tasks).then_some(self.index)
    }

    pub(crate) fn node_in(self, graph: &RunGraph<'_>) -> Option<NodeRef> {
        self.index_in(graph.id, graph.nodes.len()).map(|index| graph.nodes[index as usize])
    }
}
