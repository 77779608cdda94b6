//! A buffer with its memory, and the history from which its barriers follow.

use std::ops::RangeInclusive;
use std::ptr::NonNull;
use std::sync::Arc;

use ash::vk;

use super::barrier::History;
use super::device::Device;
use super::error::{During, Error, within};
use super::memory::{MemoryRequest, MemoryUse};
use super::retire::Owned;

/// The least size of a buffer. Even one that holds nothing can be bound as an array of any record.
const MIN_BYTES: u64 = 256;

#[derive(Debug)]
pub(crate) struct Buffer {
    raw: Owned<vk::Buffer>,
    size: u64,
    pub(crate) history: History,
}

impl Buffer {
    /// Makes a buffer that can be copied to and from. The size is rounded up to a multiple of four.
    pub(crate) fn new(
        device: &Arc<Device>,
        name: &str,
        size: u64,
        usage: vk::BufferUsageFlags,
        memory_use: MemoryUse,
    ) -> Result<Self, Error> {
        let size = size.max(MIN_BYTES).next_multiple_of(4);
        device.check_size(name, size)?;
        let copies = vk::BufferUsageFlags::TRANSFER_SRC | vk::BufferUsageFlags::TRANSFER_DST;
        let info = vk::BufferCreateInfo::default().size(size).usage(usage | copies);
        // SAFETY: the size is not zero, and the memory is allocated to this buffer's requirements.
        unsafe {
            let mut raw = Owned::new(device, name, device.raw.create_buffer(&info, None))?;
            let requirements = device.raw.get_buffer_memory_requirements(*raw);
            let request = MemoryRequest {
                name,
                requirements,
                usage: memory_use,
                linear: true,
                image: vk::Image::null(),
            };
            let memory = device.allocate(&request)?;
            let (block, offset, mapped) = (memory.block, memory.offset, memory.mapped);
            raw.memory = Some(memory);
            if memory_use != MemoryUse::Device && mapped.is_none() {
                return Err(vk::Result::ERROR_MEMORY_MAP_FAILED).during("Allocator::allocate");
            }
            device.raw.bind_buffer_memory(*raw, block, offset).during("vkBindBufferMemory")?;
            Ok(Self { raw, size, history: History::default() })
        }
    }

    /// A device-local buffer that can be bound whole for storage, with `needed` bytes and some to grow into.
    pub(crate) fn storage(
        device: &Arc<Device>,
        name: &str,
        needed: u64,
        usage: vk::BufferUsageFlags,
    ) -> Result<Self, Error> {
        let limit = device.limits.max_storage_buffer_range & !3;
        within(name, needed, "maxStorageBufferRange", limit)?;
        Self::with_room(device, name, needed..=device.largest_storage(), usage)
    }

    /// A device-local storage buffer with the least of `sizes`, and as much room to grow as they allow.
    fn with_room(
        device: &Arc<Device>,
        name: &str,
        sizes: RangeInclusive<u64>,
        usage: vk::BufferUsageFlags,
    ) -> Result<Self, Error> {
        let (needed, most) = sizes.into_inner();
        // Copies on the GPU are cheap and its memory is not, so it grows by a tenth at a time.
        let size = (needed + (needed / 10).max(needed.min(1 << 20))).min(most).max(needed);
        let usage = usage | vk::BufferUsageFlags::STORAGE_BUFFER;
        Self::new(device, name, size, usage, MemoryUse::Device)
    }

    /// Whether it has room for `needed` bytes, and is not far too large for them.
    pub(crate) fn suits(&self, needed: u64) -> bool {
        needed <= self.size && (self.size <= 1 << 20 || needed >= self.size / 4)
    }

    /// Calls `make` for a replacement, unless this buffer [suits](Self::suits). If this buffer is
    /// merely too large and `make` fails, it stays: removing things must work when memory has run
    /// out.
    pub(crate) fn replacement<T>(
        &self,
        needed: u64,
        make: impl FnOnce() -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        match (!self.suits(needed)).then(make).transpose() {
            Err(_) if needed <= self.size => Ok(None),
            outcome => outcome,
        }
    }

    pub(crate) fn raw(&self) -> vk::Buffer {
        *self.raw
    }

    pub(crate) fn size(&self) -> u64 {
        self.size
    }

    pub(crate) fn device(&self) -> &Arc<Device> {
        &self.raw.device
    }

    /// The first byte of a buffer that was made for the CPU to write or read.
    pub(crate) fn mapped(&self) -> NonNull<u8> {
        let mapped = self.raw.memory.as_ref().and_then(|memory| memory.mapped);
        mapped.expect("`new` checks that upload and readback memory is mapped")
    }

    pub(crate) fn whole(&self) -> vk::DescriptorBufferInfo {
        vk::DescriptorBufferInfo { buffer: self.raw(), offset: 0, range: self.size }
    }

    pub(crate) fn first(&self, bytes: u64) -> BufferRef<'_> {
        debug_assert!(bytes <= self.size);
        BufferRef { buffer: self, bytes }
    }
}

/// Replaces a storage buffer unless it [suits](Buffer::suits) `bytes`. Its contents are not kept.
pub(crate) fn fit(
    buffer: &mut Option<Buffer>,
    device: &Arc<Device>,
    name: &str,
    bytes: u64,
    usage: vk::BufferUsageFlags,
) -> Result<(), Error> {
    fit_with(buffer, bytes, || Buffer::storage(device, name, bytes, usage))
}

/// Like [`fit`], for a buffer of which only parts are bound, so that it may exceed a binding's range.
pub(crate) fn fit_parts(
    buffer: &mut Option<Buffer>,
    device: &Arc<Device>,
    name: &str,
    bytes: u64,
    usage: vk::BufferUsageFlags,
) -> Result<(), Error> {
    fit_with(buffer, bytes, || {
        Buffer::with_room(device, name, bytes..=device.largest_buffer(), usage)
    })
}

fn fit_with(
    buffer: &mut Option<Buffer>,
    bytes: u64,
    make: impl FnOnce() -> Result<Buffer, Error>,
) -> Result<(), Error> {
    let new = match buffer {
        Some(old) => old.replacement(bytes, make)?,
        None => Some(make()?),
    };
    *buffer = new.or(buffer.take());
    Ok(())
}

/// One of Framewright's buffers, for the host to bind or [read back](crate::Frame::read).
///
/// An upload may put another buffer in its place, so ask again in every frame. The old one lives
/// until the frames that used it have finished.
#[derive(Clone, Copy, Debug)]
pub struct BufferRef<'a> {
    pub(crate) buffer: &'a Buffer,
    bytes: u64,
}

impl BufferRef<'_> {
    /// The Vulkan buffer, which the host must not write to.
    pub fn raw(&self) -> vk::Buffer {
        self.buffer.raw()
    }

    /// How much of it is in use, from its start.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// The whole buffer, for a descriptor. Its range is never zero.
    pub fn descriptor(&self) -> vk::DescriptorBufferInfo {
        self.buffer.whole()
    }
}
