//! The sizes of dispatches and draws: indirect commands, and the range of a split dispatch.

use bytemuck::{Pod, Zeroable};

/// The items that one dispatch covers, where a device's limit may split the work into several.
/// An invocation's item is `first` plus its global id, and it does nothing unless that is below `end`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct ItemRange {
    /// The first item.
    pub first: u32,
    /// One past the last item.
    pub end: u32,
}

/// A `VkDispatchIndirectCommand`: the number of work groups along each axis.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct DispatchCommand {
    pub(crate) x: u32,
    pub(crate) y: u32,
    pub(crate) z: u32,
}

/// A `VkDrawIndexedIndirectCommand`. Its offsets are always zero.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct DrawCommand {
    pub(crate) index_count: u32,
    /// How many instances are drawn.
    pub instance_count: u32,
    pub(crate) first_index: u32,
    pub(crate) vertex_offset: i32,
    pub(crate) first_instance: u32,
}
