//! The buffers that meshes share, so that one command can draw many of them.
//!
//! Each buffer is a *page*, which never grows or moves. Space in it is counted in vertices. A mesh
//! has one piece of one page: the indices of all its levels, and then their vertices. Meshes with
//! extras have pages of their own, whose second half has those at the same places as the first has
//! the vertices. So one vertex offset serves both.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use ash::vk;
use framewright::scene::{Mesh, Vertex, VertexExtras};
use framewright_shaders::internal::{IndexRange, MAX_LODS};
use offset_allocator::ext::min_allocator_size;
use offset_allocator::{Allocation, Allocator};

use crate::base::buffer::Buffer;
use crate::base::device::Device;
use crate::base::error::{Error, within};
use crate::base::frame::{Commands, Frame};
use crate::base::memory::MemoryUse;
use crate::base::staging::Staged;

const UNIT: u64 = size_of::<Vertex>() as u64;
const _: () = assert!(size_of::<VertexExtras>() == size_of::<Vertex>());
const INDICES_IN_A_UNIT: u32 = UNIT as u32 / 4;
/// The least size of a page, and the greatest of one that is not for a single mesh.
const PAGE_BYTES: [u64; 2] = [1 << 20, 256 << 20];

pub(crate) struct GpuMesh {
    pub(crate) page: u32,
    allocation: Allocation,
    /// The mesh itself, and then its coarser levels.
    pub(crate) levels: Vec<IndexRange>,
    /// The size on screen below which each coarser level is drawn.
    pub(crate) lod_sizes: [f32; MAX_LODS - 1],
    /// Differs from that of every mesh before it.
    pub(crate) serial: u64,
}

/// Staged bytes, and where they go.
#[derive(Debug)]
pub(super) struct MeshCopy {
    pub(super) from: Staged,
    pub(super) page: u32,
    pub(super) offset: u64,
}

impl std::fmt::Debug for GpuMesh {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "GpuMesh(page {}, {:?})", self.page, self.levels)
    }
}

#[derive(Debug)]
struct Page {
    buffer: Buffer,
    allocator: Allocator,
    meshes: usize,
    has_extras: bool,
}

#[derive(Debug, Default)]
pub(super) struct GeometryPool {
    pages: Vec<Option<Page>>,
    serial: u64,
}

fn levels(mesh: &Mesh) -> impl Iterator<Item = &Mesh> + Clone {
    std::iter::once(mesh).chain(mesh.lods().iter().map(|lod| &lod.mesh))
}

fn index_units(mesh: &Mesh) -> u64 {
    levels(mesh).map(|it| size_of_val(it.indices()) as u64).sum::<u64>().div_ceil(UNIT)
}

fn has_extras(mesh: &Mesh) -> bool {
    levels(mesh).any(|it| !it.extras().is_empty())
}

fn vertex_units(mesh: &Mesh) -> u64 {
    levels(mesh).map(|it| it.vertices().len() as u64).sum()
}

/// How many bytes of a mesh are uploaded.
pub(super) fn mesh_bytes(mesh: &Mesh) -> u64 {
    UNIT * (index_units(mesh) + (vertex_units(mesh) << u32::from(has_extras(mesh))))
}

/// Refuses a mesh that the device cannot take.
pub(super) fn check_mesh(device: &Device, mesh: &Mesh) -> Result<(), Error> {
    for level in levels(mesh) {
        let (last, limit) =
            (level.vertices().len() - 1, device.limits.max_draw_indexed_index_value);
        within("a mesh", last as u64, "maxDrawIndexedIndexValue", limit)?;
    }
    let bytes = (UNIT * (index_units(mesh) + vertex_units(mesh))) << u32::from(has_extras(mesh));
    // A draw command counts a page's indices in 32 bits.
    within("a mesh", bytes, "maxMemoryAllocationSize", device.largest_allocation.min(1 << 33))
}

impl GeometryPool {
    /// Stages some of a mesh's bytes, which count through its indices, its vertices and its extras.
    pub(super) fn stage(
        &self,
        frame: &mut Frame<'_>,
        (mesh, placed): (&Mesh, &GpuMesh),
        bytes: Range<u64>,
        copies: &mut Vec<MeshCopy>,
    ) -> Result<(), Error> {
        let indices = levels(mesh).map(|it| bytemuck::cast_slice(it.indices()));
        let gap = UNIT * index_units(mesh) - indices.clone().map(|it| it.len() as u64).sum::<u64>();
        let vertices = levels(mesh).map(|it| bytemuck::cast_slice(it.vertices()));
        let first_half =
            indices.chain([&[0; UNIT as usize][..gap as usize]]).chain(vertices).map(Cow::Borrowed);
        let second_half = levels(mesh).filter(|_| has_extras(mesh)).map(|it| match it.extras() {
            [] => Cow::Owned(vec![0; size_of_val(it.vertices())]),
            extras => Cow::Borrowed(bytemuck::cast_slice(extras)),
        });
        let (start, page) = (u64::from(placed.allocation.offset) * UNIT, placed.page);
        let extras_start = start + UNIT * index_units(mesh) + self.extras_offset(page).unwrap_or(0);

        let mut at = 0;
        for (parts, offset) in
            [(Vec::from_iter(first_half), start), (Vec::from_iter(second_half), extras_start)]
        {
            let skipped = bytes.start.saturating_sub(at);
            let wanted = Vec::from_iter(parts.iter().map(|part| {
                let [first, end] = [bytes.start, bytes.end]
                    .map(|it| part.len().min(it.saturating_sub(at) as usize));
                at += part.len() as u64;
                &part[first..end]
            }));
            if wanted.iter().any(|it| !it.is_empty()) {
                copies.push(MeshCopy {
                    from: frame.stage(&wanted)?,
                    page,
                    offset: offset + skipped,
                });
            }
        }
        Ok(())
    }

    /// Places a mesh that has been checked. If that takes a new page, it has room for `coming` bytes.
    pub(super) fn add(
        &mut self,
        device: &Arc<Device>,
        mesh: &Mesh,
        coming: u64,
    ) -> Result<GpuMesh, Error> {
        let units = (index_units(mesh) + vertex_units(mesh)) as u32;
        let (page, allocation) = self.allocate(device, (units, has_extras(mesh)), coming)?;
        let mut first_index = allocation.offset * INDICES_IN_A_UNIT;
        let mut vertex_offset = (allocation.offset + index_units(mesh) as u32) as i32;
        let ranges = levels(mesh).map(|level| {
            let index_count = level.indices().len() as u32;
            let range = IndexRange { index_count, first_index, vertex_offset };
            first_index += index_count;
            vertex_offset += level.vertices().len() as i32;
            range
        });
        let lod_sizes =
            std::array::from_fn(|n| mesh.lods().get(n).map_or(0.0, |it| it.screen_size));
        self.serial += 1;
        let (levels, serial) = (ranges.collect(), self.serial);
        Ok(GpuMesh { page, allocation, levels, lod_sizes, serial })
    }

    fn allocate(
        &mut self,
        device: &Arc<Device>,
        (units, has_extras): (u32, bool),
        coming: u64,
    ) -> Result<(u32, Allocation), Error> {
        for (index, page) in (0..).zip(&mut self.pages) {
            if let Some(page) = page
                && page.has_extras == has_extras
                && let Some(allocation) = page.allocator.allocate(units)
            {
                page.meshes += 1;
                return Ok((index, allocation));
            }
        }

        // Each page is twice as large as all before it, so that there are few.
        let held: u64 = self
            .pages
            .iter()
            .flatten()
            .filter(|it| it.has_extras == has_extras)
            .map(|it| it.buffer.size())
            .sum();
        let unit = UNIT << u32::from(has_extras);
        let bytes = (2 * held).max(coming + coming / 8).clamp(PAGE_BYTES[0], PAGE_BYTES[1]);
        let size = ((bytes.min(device.largest_buffer()) / unit) as u32).max(units);
        use vk::BufferUsageFlags as Usage;
        let usage = Usage::VERTEX_BUFFER | Usage::INDEX_BUFFER | Usage::STORAGE_BUFFER;
        // The allocator rounds requests up, so a mesh that nearly fills a page gets one to itself.
        let is_shared = min_allocator_size(units) <= size;
        let (size, pieces) =
            if is_shared { (size, (size / 8).clamp(4, 1 << 17)) } else { (units, 3) };
        let buffer =
            Buffer::new(device, "meshes", u64::from(size) * unit, usage, MemoryUse::Device)?;
        let room = if is_shared { size } else { min_allocator_size(units) };
        let mut allocator = Allocator::with_max_allocs(room, pieces);
        let taken = if is_shared { units } else { room };
        let allocation = allocator.allocate(taken).expect("the page was sized for it");

        let index = self.pages.iter().position(Option::is_none).unwrap_or(self.pages.len());
        self.pages.resize_with(self.pages.len().max(index + 1), || None);
        self.pages[index] = Some(Page { buffer, allocator, meshes: 1, has_extras });
        Ok((index as u32, allocation))
    }

    /// Gives a mesh's piece back. It can be used again at once: the barrier before the next copy
    /// into the page waits for the frames that drew from it.
    pub(super) fn remove(&mut self, mesh: GpuMesh) {
        let slot = &mut self.pages[mesh.page as usize];
        let page = slot.as_mut().expect("a page stays while it has meshes");
        page.allocator.free(mesh.allocation);
        page.meshes -= 1;
        slot.take_if(|page| page.meshes == 0);
    }

    pub(super) fn buffer(&self, page: u32) -> &Buffer {
        &self.page(page).buffer
    }

    /// Where a page's extras begin, if it has any.
    pub(super) fn extras_offset(&self, page: u32) -> Option<u64> {
        self.page(page).has_extras.then(|| self.buffer(page).size() / 2)
    }

    fn page(&self, page: u32) -> &Page {
        self.pages[page as usize].as_ref().expect("a page stays while it has meshes")
    }
}

/// Binds a page's indices, and its vertices from `first_vertex` on to binding 0. Indices cannot be
/// offset too: lavapipe 22 ignores an index buffer's offset in indirect draws.
///
/// # Safety
///
/// The command buffer is recording, and `page` is a page with that vertex.
pub(crate) unsafe fn bind_geometry(
    (device, commands): Commands<'_>,
    page: vk::Buffer,
    first_vertex: u32,
) {
    // SAFETY: the caller promises a page, which has both usages and outlives the frame.
    unsafe {
        device.cmd_bind_vertex_buffers(commands, 0, &[page], &[u64::from(first_vertex) * UNIT]);
        device.cmd_bind_index_buffer(commands, page, 0, vk::IndexType::UINT32);
    }
}
