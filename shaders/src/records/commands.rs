//! The sizes of dispatches and draws.

use bytemuck::{Pod, Zeroable};

/// A `VkDispatchIndirectCommand`: the number of work groups along each axis.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct DispatchCommand {
    pub(crate) x: u32,
    pub(crate) y: u32,
    pub(crate) z: u32,
}

impl DispatchCommand {
    /// The `@workgroup_size` of a shader that has a thread for each item. Every device allows it.
    pub const THREADS: u32 = 128;
    /// Every device allows this many work groups along X. More go into further rows, along Y.
    pub const ROW: u32 = 65_535;

    /// The dispatch that has a thread for each of `items`.
    pub fn of_items(items: u32) -> Self {
        let groups = items.div_ceil(Self::THREADS);
        let rows = groups.div_ceil(Self::ROW).max(1);
        Self { x: groups.div_ceil(rows), y: rows, z: 1 }
    }

    /// The number of work groups along each axis.
    pub fn groups(self) -> [u32; 3] {
        [self.x, self.y, self.z]
    }
}

/// A `VkDrawIndexedIndirectCommand`.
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
