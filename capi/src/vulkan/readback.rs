//! Reads what the GPU holds, without waiting for it.

use std::ffi::c_void;

use framewright::packet::ParticleRecord;
use framewright_vulkan::{Frame, GpuParticleReadback, Readback, VisibleReadback};
use parking_lot::RwLock;

use super::buffer::FwBuffer;
use super::gpu::{SharedGpu, destroy_on_gpu};
use super::names::VkCommandBuffer;
use super::renderer::FwRenderer;
use crate::arguments::{Growing, growing};
use crate::handle::{Handle, handle};
use crate::ids::{FwInstanceId, FwViewId};
use crate::inspect::FwGpuEmitterReport;
use crate::packet::particles::{FwParticleRecord, no_attribute};
use crate::packet::records::FW_NO_INDEX;
use crate::results::{FwText, list_values};
use crate::status::{Failure, FwStatus, Out, Result, returning};

/// A copy of something on the GPU. Until fw_gpu_frame_finished has been told of its frame, reading it gives
/// FW_STATUS_BUSY.
pub struct FwReadback(RwLock<Recorded>);
handle!(FwReadback, Recorded, "readback");

pub(crate) struct Recorded {
    contents: Contents,
    frame: u64,
    gpu: SharedGpu,
}

enum Contents {
    Bytes(Readback),
    Visible(VisibleReadback),
    Particles(GpuParticleReadback),
}

impl FwReadback {
    /// # Safety
    ///
    /// `commands` is null, or is being recorded as part of the open frame, outside a pass.
    unsafe fn record(
        gpu: &SharedGpu,
        commands: VkCommandBuffer,
        copy: impl FnOnce(&mut Frame<'_>) -> Result<Contents>,
    ) -> Result<*mut Self> {
        let mut frames = gpu.try_lock()?;
        // SAFETY: the caller vouches for `commands`.
        let frame = &mut unsafe { frames.current(commands) }?;
        Ok(Self::create(Recorded {
            contents: copy(frame)?,
            frame: frame.number(),
            gpu: gpu.clone(),
        }))
    }

    fn read<R>(this: Option<&Self>, work: impl FnOnce(&Contents) -> Result<R>) -> Result<R> {
        let Recorded { contents, frame, gpu } = &*Self::shared(this)?;
        if gpu.try_lock()?.finished < *frame {
            return Err(FwStatus::Busy
                .because(format_args!("frame {frame} has not been reported finished")));
        }
        work(contents)
    }
}

fn not_made_by(function: &str) -> Failure {
    FwStatus::Invalid.because(format_args!("the readback was not made by {function}"))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_readback_destroy(readback: *mut FwReadback) -> FwStatus {
    // SAFETY: the host promises that `readback` is null or live, and does not use it once it is destroyed.
    unsafe { destroy_on_gpu(readback, |it| &it.gpu) }
}

/// Records a copy of what a buffer holds at this point of the open frame, outside a pass.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_buffer_read(
    buffer: Option<&FwBuffer>,
    commands: VkCommandBuffer,
    readback: Out<*mut FwReadback>,
) -> FwStatus {
    returning(readback, || {
        let it = FwBuffer::shared(buffer)?;
        let copy = |frame: &mut Frame<'_>| Ok(Contents::Bytes(frame.read(it.copies.buffer())?));
        // SAFETY: the host promises that it is recording `commands`, as part of the open frame.
        unsafe { FwReadback::record(&it.gpu, commands, copy) }
    })
}

/// Lists the bytes of that copy.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_readback_bytes(
    readback: Option<&FwReadback>,
    bytes: *mut c_void,
    capacity: usize,
    count: Out<usize>,
) -> FwStatus {
    let list = |contents: &Contents| {
        let Contents::Bytes(copy) = contents else { return Err(not_made_by("fw_buffer_read")) };
        // SAFETY: the host promises room for `capacity` bytes.
        unsafe {
            list_values(
                copy.bytes().unwrap_or_default().iter().copied(),
                bytes.cast::<u8>(),
                capacity,
            )
        }
    };
    returning(count, || FwReadback::read(readback, list))
}

/// Records a copy of what a view that was prepared in this frame sees, outside a pass. With occlusion, that is known only
/// after fw_renderer_cull_occluded.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_renderer_read_visible(
    renderer: Option<&FwRenderer>,
    commands: VkCommandBuffer,
    view: FwViewId,
    readback: Out<*mut FwReadback>,
) -> FwStatus {
    returning(readback, || {
        let (renderer, gpu) = &*FwRenderer::shared(renderer)?;
        let copy = |frame: &mut Frame<'_>| {
            Ok(Contents::Visible(renderer.read_visible(frame, view.into())?))
        };
        // SAFETY: the host promises that it is recording `commands`, as part of the open frame.
        unsafe { FwReadback::record(gpu, commands, copy) }
    })
}

/// A primitive, or one of its instances, that a view draws.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwVisible {
    pub size: u32,
    /// Its index.
    pub primitive: u32,
    /// The number of the instance within that primitive, or FW_NO_INDEX.
    pub instance: u32,
    /// Its level of detail, where 0 is the mesh itself.
    pub lod: u32,
}
growing!(FwVisible, fw_init_visible);

/// Lists what that view saw, in the order of drawing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_readback_visible(
    readback: Option<&FwReadback>,
    visible: *mut FwVisible,
    capacity: usize,
    count: Out<usize>,
) -> FwStatus {
    let list = |contents: &Contents| {
        let Contents::Visible(copy) = contents else {
            return Err(not_made_by("fw_renderer_read_visible"));
        };
        let items = copy.drawn().unwrap_or_default().into_iter().map(|it| FwVisible {
            size: 0,
            primitive: it.primitive,
            instance: it.instance.unwrap_or(FW_NO_INDEX),
            lod: it.lod,
        });
        // SAFETY: the host promises room for `capacity` structs, of the size that the first states.
        unsafe { FwVisible::fill_array(visible, capacity, items) }
    };
    returning(count, || FwReadback::read(readback, list))
}

/// Records a copy of the particles of all GPU emitters, as this frame's packet left them, outside a pass.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_renderer_read_particles(
    renderer: Option<&FwRenderer>,
    commands: VkCommandBuffer,
    readback: Out<*mut FwReadback>,
) -> FwStatus {
    returning(readback, || {
        let (renderer, gpu) = &*FwRenderer::shared(renderer)?;
        let copy =
            |frame: &mut Frame<'_>| Ok(Contents::Particles(renderer.read_gpu_particles(frame)?));
        // SAFETY: the host promises that it is recording `commands`, as part of the open frame.
        unsafe { FwReadback::record(gpu, commands, copy) }
    })
}

fn particles_of(contents: &Contents) -> Result<&GpuParticleReadback> {
    match contents {
        Contents::Particles(copy) => Ok(copy),
        _ => Err(not_made_by("fw_renderer_read_particles")),
    }
}

/// Lists the particles of the emitter at this place in an instance's effect, oldest first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_readback_particles(
    readback: Option<&FwReadback>,
    instance: FwInstanceId,
    emitter: u32,
    records: *mut FwParticleRecord,
    capacity: usize,
    count: Out<usize>,
) -> FwStatus {
    let list = |contents: &Contents| {
        let all = particles_of(contents)?.records(instance.into(), emitter as usize).ok_or_else(
            || {
                FwStatus::Invalid
                    .because("the instance was not running, or that emitter is not on the GPU")
            },
        )?;
        // SAFETY: the host promises room for `capacity` records, which have the runtime's layout.
        unsafe { list_values(all.into_iter(), records.cast::<ParticleRecord>(), capacity) }
    };
    returning(count, || FwReadback::read(readback, list))
}

/// Lists one part of an attribute for each of those, as fw_packet_particle_attribute would give it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_readback_attribute(
    readback: Option<&FwReadback>,
    instance: FwInstanceId,
    emitter: u32,
    name: FwText,
    part: usize,
    words: *mut u32,
    capacity: usize,
    count: Out<usize>,
) -> FwStatus {
    // SAFETY: the host promises that `name` has as many bytes as it says, and room for `capacity` words.
    let list = |contents: &Contents| unsafe {
        let name = name.read("name")?;
        let all = particles_of(contents)?.attribute(instance.into(), emitter as usize, name, part);
        list_values(all.ok_or_else(|| no_attribute(name, part))?.into_iter(), words, capacity)
    };
    returning(count, || FwReadback::read(readback, list))
}

/// Lists the counts and bounds of each running instance's GPU emitters, as of the last frame that was reported finished.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_renderer_gpu_emitters(
    renderer: Option<&FwRenderer>,
    reports: *mut FwGpuEmitterReport,
    capacity: usize,
    count: Out<usize>,
) -> FwStatus {
    returning(count, || {
        let renderer = FwRenderer::shared(renderer)?;
        // SAFETY: the host promises room for `capacity` structs, of the size that the first states.
        unsafe {
            FwGpuEmitterReport::fill_array(
                reports,
                capacity,
                renderer.0.gpu_emitters().map(Into::into),
            )
        }
    })
}
