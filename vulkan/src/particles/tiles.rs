//! The tables through which tiled ribbons keep their textures in place from frame to frame.
//!
//! Each renderer has two tables of `LaidLink`s. A frame that draws it reads one and writes the other,
//! and then they change places. `particle_tiles.wgsl` does the rest.

use std::collections::BTreeMap;
use std::sync::Arc;

use ash::vk;
use framewright_shaders::internal::LaidLink;

use crate::base::barrier::Use;
use crate::base::buffer::{Buffer, fit};
use crate::base::descriptors::{Binding, DescriptorSet, SetLayout};
use crate::base::device::Device;
use crate::base::error::Error;

const ENTRY_BYTES: u64 = size_of::<LaidLink>() as u64;

/// The bits of an effect's id with an emitter's index, and a renderer's index in that emitter.
pub(super) type RendererKey = ((u64, usize), usize);

#[derive(Debug, Default)]
struct Tables {
    /// What the last frame that drew the renderer wrote, and what the next will write.
    buffers: [Option<Buffer>; 2],
    /// Whether a frame has written the first.
    is_written: bool,
    /// Whether the last frame that was staged has been recorded, and has written the second.
    is_recorded: bool,
    /// How many entries the staged frame's draws take. It is zero if there is no draw.
    entries: u32,
    /// How many draws those are.
    draws: u32,
    set: Option<DescriptorSet>,
}

/// One draw's share of its renderer's tables.
#[derive(Clone, Copy, Debug)]
pub(super) struct TileEntries {
    key: RendererKey,
    /// The first entry that it writes.
    pub(super) first: u32,
    /// How many draws of earlier views write to the same table.
    pub(super) earlier_draws: u32,
}

#[derive(Debug, Default)]
pub(super) struct TileTables(BTreeMap<RendererKey, Tables>);

impl TileTables {
    /// Starts a frame, and drops the tables of emitters that are gone. One that is only out of view
    /// keeps its tables, and so comes back as it was.
    pub(super) fn begin(&mut self, exists: impl Fn((u64, usize)) -> bool) {
        self.0.retain(|key, _| exists(key.0));
        for tables in self.0.values_mut() {
            if std::mem::take(&mut tables.is_recorded) {
                tables.buffers.swap(0, 1);
                tables.is_written = true;
            }
            (tables.entries, tables.draws, tables.set) = (0, 0, None);
        }
    }

    /// Takes entries for one view's draw, unless the table would be too large for the device.
    pub(super) fn add(
        &mut self,
        device: &Device,
        key: RendererKey,
        count: u32,
    ) -> Option<TileEntries> {
        let tables = self.0.entry(key).or_default();
        let (first, earlier_draws) = (tables.entries, tables.draws);
        ((u64::from(first) + u64::from(count)) * ENTRY_BYTES <= device.largest_storage()).then(
            || {
                tables.entries += count;
                tables.draws += 1;
                TileEntries { key, first, earlier_draws }
            },
        )
    }

    /// Makes room for the entries that were taken, and writes the sets, which are of `layout`.
    pub(super) fn stage(
        &mut self,
        device: &Arc<Device>,
        layout: &Arc<SetLayout>,
    ) -> Result<(), Error> {
        for tables in self.0.values_mut().filter(|tables| tables.entries > 0) {
            let (bytes, usage) =
                (u64::from(tables.entries) * ENTRY_BYTES, vk::BufferUsageFlags::empty());
            for buffer in &mut tables.buffers[usize::from(tables.is_written)..] {
                fit(buffer, device, "ribbon tiles", bytes, usage)?;
            }
            let set = layout.allocate()?;
            // SAFETY: the set is new, and its bindings are two storage buffers.
            unsafe { set.write(&tables.buffers().map(|it| Binding::Buffer(it.whole()))) };
            tables.set = Some(set);
        }
        Ok(())
    }

    /// The tables that must be emptied first: those that this frame writes, and those that are new.
    pub(super) fn stale(&self) -> impl Iterator<Item = &Buffer> + Clone {
        let drawn = self.0.values().filter(|tables| tables.entries > 0);
        drawn.flat_map(|it| it.buffers[usize::from(it.is_written)..].iter().flatten())
    }

    pub(super) fn set(&self, entries: TileEntries) -> Option<vk::DescriptorSet> {
        Some(self.0[&entries.key].set.as_ref()?.raw)
    }

    /// How the kernels use a draw's tables.
    pub(super) fn uses(&self, entries: TileEntries) -> [(&Buffer, Use); 2] {
        let [before, now] = self.0[&entries.key].buffers();
        [(before, Use::COMPUTE_READ), (now, Use::COMPUTE_WRITE)]
    }

    /// Notes that the staged frame has been recorded.
    pub(super) fn commit(&mut self) {
        self.0.values_mut().for_each(|tables| tables.is_recorded = tables.entries > 0);
    }
}

impl Tables {
    fn buffers(&self) -> [&Buffer; 2] {
        self.buffers.each_ref().map(|it| it.as_ref().expect("staging has made both"))
    }
}
