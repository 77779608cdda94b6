//! The game thread's bookkeeping: which effects and instances exist, and where each instance is.
//!
//! Each part owns its state, and is handed the other parts that a call needs. An instance's id
//! leads through [`Instances`] to a slot of [`Batches`] and a row of that slot's batch, and the row
//! holds the same id. `validate` checks this, and every other link between the parts.

mod attachments;
mod batch_slot;
mod batches;
mod budgets;
mod bursts;
mod compaction;
mod gpu_reports;
mod instances;
mod jobs;
mod packets;
mod prerequisites;
mod registry;

pub(super) use attachments::Attachments;
pub(super) use batch_slot::BatchSlot;
pub(super) use batches::Batches;
pub(super) use budgets::Budgets;
pub(super) use bursts::NewBursts;
pub(super) use compaction::Compaction;
pub use gpu_reports::GpuEmitterReport;
pub(super) use gpu_reports::GpuReports;
pub(super) use instances::Instances;
pub(crate) use jobs::SimulationJob;
pub(super) use jobs::{JobKind, Jobs, Panic};
pub(super) use prerequisites::Prerequisites;
pub(super) use registry::Registry;
