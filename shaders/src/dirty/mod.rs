//! Dirty tracking: keeps a copy of an array current, at a cost that follows what changed.
//!
//! The way from a write to a copy on the GPU:
//!
//! 1. **Mark.** A [`Stream`] is an array that sets a bit in its [`Marks`] for each record that is
//!    borrowed for writing. A second level of bits says which words of the first have a mark, so
//!    unmarked stretches are skipped 4,096 records at a time. A second write to a record adds nothing.
//! 2. **Outline.** Once a frame, `Stream::outline` turns the marks into sorted, merged [`Ranges`]. An
//!    [`Outline`] is those ranges, with the stream's length and how many of the receiver's records are
//!    still valid. If nearly every record is marked, the outline is one range over the whole stream.
//! 3. **Pack.** `Ranges::gather` copies the marked records end to end, in parts that threads can fill
//!    side by side. [`Stream::take_changes`] packs into a [`Delta`], which can cross to another
//!    thread. A stream on the render thread is packed straight into staging memory instead. Then
//!    `Stream::mark_sent` clears the marks.
//! 4. **Carry.** Each delta has a [`Sequence`] number, by which a receiver refuses one that is lost,
//!    repeated or from another stream. If the receiver falls behind, [`Delta::merge`] joins two deltas.
//! 5. **Copy.** [`Delta::apply_to`] updates a `Vec`. On the GPU, `PersistentBuffer` in
//!    `framewright-vulkan` (`persistent/`) sends long ranges by copy regions, and short ones through
//!    `scatter.wgsl`.
//!
//! The scene's arrays are [`PagedStream`]s, which grow without copying. The arrays that are refilled in each frame are [`Scratch`] vectors, so a steady frame does not
//! allocate.

mod allocator;
mod delta;
mod marks;
mod paged;
mod ranges;
mod scratch;
mod sequence;
mod stream;
mod tracker;

pub use allocator::RunAllocator;
pub use delta::{Delta, Outline};
pub use marks::Marks;
pub use paged::{PAGE, PagedStream};
pub use ranges::{Ranges, Records, touch};
pub use scratch::Scratch;
pub use sequence::{Sequence, SequenceError};
pub use stream::Stream;
