//! An array of the host's own records, kept current on the GPU.

use std::ffi::{c_char, c_void};

use framewright_vulkan::bytemuck::{self, Pod};
use framewright_vulkan::{
    BufferDesc, BufferRef, Error, Frame, Gpu, PersistentBuffer, Stream, UploadMethod, UploadPolicy,
};
use parking_lot::RwLock;

use super::gpu::{FwGpu, SharedGpu, destroy_on_gpu};
use super::names::{VkBufferUsageFlags, VkCommandBuffer, VkDescriptorBufferInfo};
use super::renderer::FwRenderer;
use crate::arguments::{Choice, Growing, array, growing, optional_text};
use crate::handle::{Handle, handle};
use crate::status::{FwStatus, Out, Result, call, returning, returning_optional};

/// An array of your own records, of which only the changes are uploaded. It has the barriers on both sides of an
/// upload, and may be destroyed while frames that use it are in flight.
pub struct FwBuffer(RwLock<Records>);
handle!(FwBuffer, Records, "buffer");

pub(crate) struct Records {
    pub(super) copies: Box<dyn Copies>,
    record_bytes: usize,
    /// How many records there are on the CPU, and how many the host has reserved room for.
    count: usize,
    reserved: usize,
    pub(super) gpu: SharedGpu,
}

/// A stream and its buffer. The size of a record is known only at run time, so these hold the largest
/// pieces that a record is made of. All numbers are in bytes, and are whole records.
pub(super) trait Copies {
    fn reserve(&mut self, bytes: usize) -> Result<(), Error>;
    fn resize(&mut self, bytes: usize);
    fn write(&mut self, offset: usize, bytes: &[u8]);
    fn set_policy(&mut self, policy: UploadPolicy);
    fn upload(&mut self, frame: &mut Frame<'_>) -> Result<u64, Error>;
    fn buffer(&self) -> BufferRef<'_>;
}

impl<Piece: Pod + Send + Sync> Copies for (Stream<Piece>, PersistentBuffer<Piece>) {
    fn reserve(&mut self, bytes: usize) -> Result<(), Error> {
        self.1.reserve(bytes / size_of::<Piece>())
    }

    fn resize(&mut self, bytes: usize) {
        self.0.resize(bytes / size_of::<Piece>());
    }

    fn write(&mut self, offset: usize, bytes: &[u8]) {
        let pieces = offset / size_of::<Piece>()..(offset + bytes.len()) / size_of::<Piece>();
        bytemuck::cast_slice_mut(&mut self.0[pieces]).copy_from_slice(bytes);
    }

    fn set_policy(&mut self, policy: UploadPolicy) {
        self.1.set_policy(policy);
    }

    fn upload(&mut self, frame: &mut Frame<'_>) -> Result<u64, Error> {
        Ok(self.1.upload(frame, &mut self.0)?.bytes)
    }

    fn buffer(&self) -> BufferRef<'_> {
        self.1.buffer()
    }
}

fn copies<Piece: Pod + Send + Sync>(gpu: &Gpu, desc: BufferDesc) -> Result<Box<dyn Copies>> {
    Ok(Box::new((Stream::<Piece>::new(), PersistentBuffer::new(gpu, desc)?)))
}

/// A buffer's settings.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwBufferDesc {
    pub size: u32,
    /// What it is used for, beside storage and copies.
    pub usage: VkBufferUsageFlags,
    /// A multiple of four.
    pub record_bytes: usize,
    /// What errors and debuggers call it, or null.
    pub name: *const c_char,
}
growing!(FwBufferDesc, fw_init_buffer_desc);

/// Makes a buffer with no records.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_buffer_create(
    gpu: Option<&FwGpu>,
    desc: *const FwBufferDesc,
    buffer: Out<*mut FwBuffer>,
) -> FwStatus {
    returning(buffer, || {
        // SAFETY: the host promises that `desc` is null or valid, as is its name.
        let (FwBufferDesc { usage, record_bytes, .. }, name) = unsafe {
            let desc = FwBufferDesc::read(desc)?;
            (desc, optional_text(desc.name, "name")?.unwrap_or("buffer"))
        };
        let create = match record_bytes {
            1.. if record_bytes % 64 == 0 => copies::<[u32; 16]>,
            1.. if record_bytes % 16 == 0 => copies::<[u32; 4]>,
            1.. if record_bytes % 4 == 0 => copies::<u32>,
            _ => {
                return Err(
                    FwStatus::Invalid.because("`record_bytes` is a multiple of four, and not zero")
                );
            }
        };
        let gpu = FwGpu::shared(gpu)?.clone();
        let copies = create(&gpu.try_lock()?.gpu, BufferDesc::new(name).usage(usage))?;
        Ok(FwBuffer::create(Records { copies, record_bytes, count: 0, reserved: 0, gpu }))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_buffer_destroy(buffer: *mut FwBuffer) -> FwStatus {
    // SAFETY: the host promises that `buffer` is null or live, and does not use it once it is destroyed.
    unsafe { destroy_on_gpu(buffer, |it| &it.gpu) }
}

/// Cuts a buffer to `count` records, or extends it with zeros, which cost nothing to upload.
#[unsafe(no_mangle)]
pub extern "C" fn fw_buffer_resize(buffer: Option<&FwBuffer>, count: usize) -> FwStatus {
    call(|| {
        let it = &mut *FwBuffer::exclusive(buffer)?;
        let bytes = count.saturating_mul(it.record_bytes);
        // Reserving is what refuses more than the device can hold, before the CPU's copy is allocated.
        it.copies.reserve(bytes)?;
        it.copies.reserve(it.reserved * it.record_bytes)?;
        it.copies.resize(bytes);
        it.count = count;
        Ok(())
    })
}

/// Has the next upload make room for so many records, which then stays until the next call.
#[unsafe(no_mangle)]
pub extern "C" fn fw_buffer_reserve(buffer: Option<&FwBuffer>, count: usize) -> FwStatus {
    call(|| {
        let it = &mut *FwBuffer::exclusive(buffer)?;
        it.copies.reserve(count.saturating_mul(it.record_bytes))?;
        it.reserved = count;
        Ok(())
    })
}

/// Overwrites records from number `first` on. However often a record is written, it is uploaded once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_buffer_write(
    buffer: Option<&FwBuffer>,
    first: usize,
    records: *const c_void,
    count: usize,
) -> FwStatus {
    call(|| {
        let it = &mut *FwBuffer::exclusive(buffer)?;
        if first.saturating_add(count) > it.count {
            return Err(
                FwStatus::Invalid.because(format_args!("the buffer has only {} records", it.count))
            );
        }
        // SAFETY: the host promises `count` records.
        let bytes = unsafe { array(records.cast(), count * it.record_bytes, "records") }?;
        it.copies.write(first * it.record_bytes, bytes);
        Ok(())
    })
}

/// Records an upload of what has changed into the open frame, outside a pass, and gives its bytes unless `bytes` is null.
/// After a failure, the next upload makes up for it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_buffer_upload(
    buffer: Option<&FwBuffer>,
    commands: VkCommandBuffer,
    bytes: Out<u64>,
) -> FwStatus {
    returning_optional(bytes, || {
        let it = &mut *FwBuffer::exclusive(buffer)?;
        let mut frames = it.gpu.try_lock()?;
        // SAFETY: the host promises that it is recording `commands`, as part of the open frame.
        Ok(it.copies.upload(&mut unsafe { frames.current(commands) }?)?)
    })
}

/// The Vulkan buffer, as the last upload left it. The next may replace it, and you must not write to it.
#[unsafe(no_mangle)]
pub extern "C" fn fw_buffer_descriptor(
    buffer: Option<&FwBuffer>,
    descriptor: Out<VkDescriptorBufferInfo>,
) -> FwStatus {
    returning(descriptor, || Ok(FwBuffer::shared(buffer)?.copies.buffer().descriptor()))
}

/// How changed records get from staging memory to their places.
#[repr(C)]
#[allow(dead_code, reason = "it names numbers for the header")]
pub enum FwUploadMethod {
    /// Long runs by copy regions, and short ones by the scatter shader if there are enough of them.
    Auto,
    Regions,
    Scatter,
}

/// The choice of method, and the thresholds of the automatic one. The best ones depend on the driver.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct FwUploadPolicy {
    pub size: u32,
    pub method: Choice<FwUploadMethod>,
    /// A run is long from this many bytes on.
    pub long_run_bytes: usize,
    /// Fewer short runs than this go by regions too.
    pub min_scattered_runs: usize,
    /// When there are more long runs than this, only the longest of them count as long.
    pub max_regions: usize,
}
growing!(FwUploadPolicy, fw_init_upload_policy);

impl Default for FwUploadPolicy {
    fn default() -> Self {
        let UploadPolicy { long_run_bytes, min_scattered_runs, max_regions, .. } =
            UploadPolicy::default();
        Self { size: 0, method: Choice::default(), long_run_bytes, min_scattered_runs, max_regions }
    }
}

/// # Safety
///
/// `policy` is null, or has the size that it states.
unsafe fn policy_of(policy: *const FwUploadPolicy) -> Result<UploadPolicy> {
    // SAFETY: the caller promises the same.
    let it = unsafe { FwUploadPolicy::read(policy) }?;
    Ok(UploadPolicy::default()
        .method(it.method.decode(&[
            UploadMethod::Auto,
            UploadMethod::Regions,
            UploadMethod::Scatter,
        ])?)
        .long_run_bytes(it.long_run_bytes)
        .min_scattered_runs(it.min_scattered_runs)
        .max_regions(it.max_regions))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_buffer_set_policy(
    buffer: Option<&FwBuffer>,
    policy: *const FwUploadPolicy,
) -> FwStatus {
    call(|| {
        // SAFETY: the host promises that `policy` is null or has the size that it states.
        FwBuffer::exclusive(buffer)?.copies.set_policy(unsafe { policy_of(policy) }?);
        Ok(())
    })
}

/// Changes how transforms, states and instances are uploaded.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_renderer_set_policy(
    renderer: Option<&FwRenderer>,
    policy: *const FwUploadPolicy,
) -> FwStatus {
    call(|| {
        // SAFETY: the host promises that `policy` is null or has the size that it states.
        FwRenderer::exclusive(renderer)?.0.set_policy(unsafe { policy_of(policy) }?);
        Ok(())
    })
}
