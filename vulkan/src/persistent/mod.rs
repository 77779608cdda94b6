//! An array that lives on the GPU, and is sent only what changed.
//!
//! This is the last stage of dirty tracking; `dirty/` in `framewright-shaders` describes the whole
//! way. `stage` takes the ranges that changed, lets [`plan`] divide them between copy regions and
//! the [`scatter`] shader, and packs their records into staging memory. `record` then grows the
//! buffer if it must, zeroes new records that were not sent, copies the regions and runs the
//! shader.

mod growth;
#[cfg(feature = "renderer")]
mod mirrored;
mod plan;
mod scatter;
mod source;

use std::marker::PhantomData;
use std::sync::Arc;

use ash::vk;
use bytemuck::Pod;
use framewright_shaders::internal::Outline;
use framewright_shaders::{Delta, Sequence, Stream};

use crate::base::barrier::Use;
use crate::base::buffer::{Buffer, BufferRef};
use crate::base::device::Device;
use crate::base::error::{Error, within};
use crate::base::frame::Frame;
use crate::base::gpu::Gpu;
use crate::base::setters;
use crate::base::staging::Staged;
use growth::{Buffers, Growing, Step};
#[cfg(feature = "renderer")]
pub(crate) use mirrored::MirroredStream;
use plan::Plan;
pub use plan::{UploadMethod, UploadPolicy, UploadStats};
use scatter::{Scatter, Scattered};
use source::TAIL_BYTES;
pub(crate) use source::{RecordOrder, Source};

/// How a [`PersistentBuffer`] is made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BufferDesc {
    /// Its name in errors and debuggers.
    pub name: String,
    /// What it is used for, beside storage and copies. Only core uses that need no feature count.
    pub usage: vk::BufferUsageFlags,
    /// How it is uploaded.
    pub policy: UploadPolicy,
}

impl BufferDesc {
    /// A storage buffer with the default policy.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            usage: vk::BufferUsageFlags::empty(),
            policy: UploadPolicy::default(),
        }
    }

    setters! { usage: vk::BufferUsageFlags, policy: UploadPolicy }
}

/// An upload that has been staged, and must be recorded before its buffer stages another.
#[derive(Debug)]
#[must_use]
pub(crate) struct Upload {
    sequence: Sequence,
    /// How many of the records on the GPU are still valid.
    kept: usize,
    /// How many records there are after the upload.
    len: usize,
    growth: Step,
    /// Set if there are new records that are not sent, and so must be zeroed. It has the up to
    /// three zero bytes before the first whole word, which a fill cannot write.
    zeros: Option<Staged>,
    /// The records that go by copy regions, end to end.
    copied: Option<Staged>,
    scattered: Option<Scattered>,
    tails: Option<Scattered>,
    pub(crate) stats: UploadStats,
}

/// The GPU's copy of a [`Stream`] of any plain record type.
///
/// It grows and shrinks with the stream, and has the barriers on both sides of an upload: the
/// host's commands may read it in any stage, in this frame and the ones before.
///
/// ```
/// use framewright_vulkan::headless::{Headless, HeadlessDesc};
/// use framewright_vulkan::{BufferDesc, PersistentBuffer, Stream};
///
/// let mut host = Headless::new(HeadlessDesc::default())?;
/// let mut positions = Stream::from(vec![[0.0f32; 4]; 10_000]);
/// let mut buffer = PersistentBuffer::new(host.gpu(), BufferDesc::new("positions"))?;
/// host.frame(|frame| buffer.upload(frame, &mut positions))?;
///
/// positions[42][1] = 9.0;
/// let stats = host.frame(|frame| buffer.upload(frame, &mut positions))?;
/// assert_eq!(stats.bytes, 16);
/// # Ok::<(), framewright_vulkan::Error>(())
/// ```
#[derive(Debug)]
pub struct PersistentBuffer<T> {
    desc: BufferDesc,
    storage: Growing,
    /// The buffers have room for at least this many records.
    reserved: usize,
    /// There is none for records whose size is no multiple of four.
    scatter: Option<Scatter>,
    /// It is made for the first upload that has tails.
    tail_scatter: Option<Scatter>,
    len: usize,
    sequence: Sequence,
    plan: Plan,
    /// Working memory for the ranges of a stream.
    outline: Outline,
    record_type: PhantomData<fn(T)>,
}

impl<T: Pod + Send + Sync> PersistentBuffer<T> {
    /// An empty buffer.
    pub fn new(gpu: &Gpu, desc: BufferDesc) -> Result<Self, Error> {
        Self::create(&gpu.device, desc, false)
    }

    pub(crate) fn create(
        device: &Arc<Device>,
        desc: BufferDesc,
        keeps_previous: bool,
    ) -> Result<Self, Error> {
        use vk::BufferUsageFlags as Usage;
        let core = Usage::from_raw(2 * Usage::INDIRECT_BUFFER.as_raw() - 1);
        if size_of::<T>() == 0 || !core.contains(desc.usage) {
            let name = desc.name;
            return Err(Error::Unsupported(format!(
                "{name} has empty records, or a usage that is not core"
            )));
        }
        let scatter = || Scatter::new(device, [size_of::<T>(); 2], keeps_previous);
        Ok(Self {
            storage: Growing {
                buffers: Buffers::new(device, &desc, 0, keeps_previous)?,
                next: None,
            },
            reserved: 0,
            tail_scatter: None,
            scatter: size_of::<T>().is_multiple_of(4).then(scatter).transpose()?,
            desc,
            len: 0,
            sequence: Sequence::default(),
            plan: Plan::default(),
            outline: Outline::default(),
            record_type: PhantomData,
        })
    }

    /// Records an upload of what changed in `stream`, and clears its marks. After an error the marks
    /// stand, so the next upload makes up for it.
    pub fn upload(
        &mut self,
        frame: &mut Frame<'_>,
        stream: &mut Stream<T>,
    ) -> Result<UploadStats, Error> {
        let upload = self.stage_stream(frame, stream)?;
        stream.mark_sent();
        Ok(self.record_for_host(frame, upload))
    }

    /// Records an upload of changes that were taken elsewhere, such as on the game thread. After an
    /// error, apply the same delta again, or [merge](Delta::merge) the next into it.
    pub fn apply(&mut self, frame: &mut Frame<'_>, delta: &Delta<T>) -> Result<UploadStats, Error> {
        let upload = self.stage_delta(frame, delta, 0)?;
        Ok(self.record_for_host(frame, upload))
    }

    /// The buffer, which holds the records end to end.
    pub fn buffer(&self) -> BufferRef<'_> {
        self.storage.buffers.current.first(Self::bytes(self.len))
    }

    /// How many records it holds.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it holds none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Has the next upload make room for so many records, which then stays until the next call.
    pub fn reserve(&mut self, records: usize) -> Result<(), Error> {
        self.check_room(records).map(|()| self.reserved = records)
    }

    pub(crate) fn check_room(&self, records: usize) -> Result<(), Error> {
        let (device, bytes) =
            (self.current().device(), (records as u64).saturating_mul(Self::bytes(1)));
        within(&self.desc.name, bytes, device.storage_limit(), device.largest_storage())
    }

    /// Changes how it is uploaded.
    pub fn set_policy(&mut self, policy: UploadPolicy) {
        self.desc.policy = policy;
    }

    pub(crate) fn current(&self) -> &Buffer {
        &self.storage.buffers.current
    }

    /// The records that the last upload replaced. A buffer that does not keep those gives the
    /// current ones.
    pub(crate) fn previous(&self) -> &Buffer {
        self.storage.buffers.previous.as_ref().unwrap_or(&self.storage.buffers.current)
    }

    /// The current and the previous records, of each pair of buffers that uploads go to.
    pub(crate) fn targets(&self) -> impl Iterator<Item = [&Buffer; 2]> {
        self.storage.targets().map(|it| [&it.current, it.previous.as_ref().unwrap_or(&it.current)])
    }

    pub(crate) fn build_tail_scatter(&mut self) -> Result<(), Error> {
        if self.tail_scatter.is_none() {
            let Buffers { current, previous } = &self.storage.buffers;
            let sizes = [size_of::<T>(), TAIL_BYTES];
            self.tail_scatter = Some(Scatter::new(current.device(), sizes, previous.is_some())?);
        }
        Ok(())
    }

    pub(crate) fn bytes(records: usize) -> u64 {
        records as u64 * size_of::<T>() as u64
    }

    /// `extra` is how many records to leave room for after the stream's, for this frame alone.
    pub(crate) fn stage_delta(
        &mut self,
        frame: &mut Frame<'_>,
        delta: &Delta<T>,
        extra: usize,
    ) -> Result<Upload, Error> {
        self.stage(frame, delta.outline(), &(delta.records(), RecordOrder::Packed), extra)
    }

    /// The caller marks the stream as sent when it records the upload.
    pub(crate) fn stage_stream(
        &mut self,
        frame: &mut Frame<'_>,
        stream: &Stream<T>,
    ) -> Result<Upload, Error> {
        let mut outline = std::mem::take(&mut self.outline);
        stream.outline(&mut outline);
        let upload = self.stage(frame, &outline, &(&stream[..], RecordOrder::InPlace), 0);
        self.outline = outline;
        upload
    }

    pub(crate) fn stage(
        &mut self,
        frame: &mut Frame<'_>,
        &Outline { sequence, kept, len, ref ranges }: &Outline,
        source: &impl Source,
        extra: usize,
    ) -> Result<Upload, Error> {
        profiling::scope!("stage upload");
        self.current().device().check_is(frame.device())?;
        sequence.follows(self.sequence)?;
        debug_assert!(kept <= len && ranges.iter().last().is_none_or(|it| it.end as usize <= len));
        let sizes = [self.reserved.max(len + extra), kept, len.saturating_sub(self.len)];
        let growth = self.storage.plan(&self.desc, sizes.map(Self::bytes))?;
        if source.has_tails() {
            self.build_tail_scatter()?;
        }

        let plan = &mut self.plan;
        plan.make(&self.desc.policy, ranges, source, size_of::<T>());
        let copied =
            (!plan.regions.is_empty()).then(|| source.stage(frame, &plan.copied)).transpose()?;
        let targets = 1 + usize::from(growth.continues);
        let (mut scattered, mut tails) = (None, None);
        if let Some(scatter) = self.scatter.as_ref().filter(|_| plan.scattered.from.records() > 0) {
            let records = source.stage(frame, &plan.scattered.from)?;
            scattered = Some(scatter.stage(
                frame,
                plan.scattered.destinations(ranges),
                records,
                targets,
            )?);
        }
        if let Some(scatter) = self.tail_scatter.as_ref().filter(|_| plan.tails.from.records() > 0)
        {
            let records = source.stage_tails(frame, &plan.tails.from)?;
            tails =
                Some(scatter.stage(frame, plan.tails.destinations(ranges), records, targets)?);
        }

        let covers_new =
            |last: std::ops::Range<u32>| last.start as usize <= kept && last.end as usize == len;
        let has_gaps = kept < len && !ranges.iter().last().is_some_and(covers_new);
        let before_word = Self::bytes(kept).wrapping_neg() as usize % 4;
        let zeros = has_gaps.then(|| frame.stage(&[&[0; 3][..before_word]])).transpose()?;

        let stats = UploadStats {
            records: ranges.records(),
            bytes: copied.map_or(0, |it| it.range)
                + scattered.iter().chain(&tails).map(Scattered::bytes).sum::<u64>(),
            regions: plan.regions.len(),
            scattered: plan.scattered.from.records() + plan.tails.from.records(),
            whole: len > 0 && ranges.records() == len,
            reallocated: growth.switches,
        };
        Ok(Upload { sequence, kept, len, growth, zeros, copied, scattered, tails, stats })
    }

    fn record_for_host(&mut self, frame: &mut Frame<'_>, upload: Upload) -> UploadStats {
        let stats = upload.stats;
        frame.pass(c"upload records", |frame| self.record(frame, upload));
        frame.declare([(self.current(), Use::SCENE_READ)]);
        stats
    }

    pub(crate) fn record(&mut self, frame: &Frame<'_>, upload: Upload) {
        (self.sequence, self.len) = (upload.sequence, upload.len);
        let is_replaced = upload.stats.whole && self.storage.buffers.previous.is_none();
        self.storage.record(
            frame,
            upload.growth,
            if is_replaced { 0 } else { Self::bytes(upload.kept) },
        );
        let is_one_copy = upload.stats.whole && upload.stats.scattered == 0;
        for (target, buffers) in self.storage.targets_mut().enumerate() {
            if let Some(zeros) = upload.zeros {
                zero(
                    frame,
                    &buffers.current,
                    Self::bytes(upload.kept)..Self::bytes(upload.len),
                    zeros,
                );
            }
            if let Some(staged) = upload.copied {
                copy_regions(frame, buffers, &mut self.plan.regions, staged, is_one_copy);
            }
            let work = [(&self.scatter, &upload.scattered), (&self.tail_scatter, &upload.tails)];
            let mut work = work
                .into_iter()
                .filter_map(|(scatter, work)| scatter.as_ref().zip(work.as_ref()))
                .peekable();
            if work.peek().is_some() {
                frame.declare(buffers.iter().map(|buffer| (buffer, Use::COMPUTE_WRITE)));
            }
            // SAFETY: the buffers are declared. The indices are from an outline's ranges, which lie
            // within its length, and the two dispatches have none in common.
            work.for_each(|(scatter, work)| unsafe {
                scatter.record(frame, (work, target), buffers)
            });
        }
    }
}

/// Zeroes some bytes. A fill takes whole words, and `zeros` does what comes before the first.
fn zero(frame: &Frame<'_>, buffer: &Buffer, bytes: std::ops::Range<u64>, zeros: Staged) {
    frame.declare([(buffer, Use::COPY_TO)]);
    frame.copy(zeros, buffer, bytes.start);
    frame.fill(buffer, bytes.start.div_ceil(4)..bytes.end.div_ceil(4), 0);
}

fn copy_regions(
    frame: &Frame<'_>,
    Buffers { current, previous }: &mut Buffers,
    regions: &mut [vk::BufferCopy],
    staged: Staged,
    whole: bool,
) {
    let (device, commands) = frame.raw();
    match previous {
        // Every record is replaced, so the old ones need not be copied anywhere.
        Some(previous) if whole => std::mem::swap(current, previous),
        Some(previous) => {
            regions.iter_mut().for_each(|region| region.src_offset = region.dst_offset);
            frame.declare([(&*current, Use::COPY_FROM), (&*previous, Use::COPY_TO)]);
            // SAFETY: the frame is recording. The regions are disjoint and within both buffers.
            unsafe { device.cmd_copy_buffer(commands, current.raw(), previous.raw(), regions) };
        }
        None => {}
    }

    let mut offset = staged.offset;
    for region in regions.iter_mut() {
        region.src_offset = offset;
        offset += region.size;
    }
    frame.declare([(&*current, Use::COPY_TO)]);
    // SAFETY: the frame is recording. The regions are disjoint and within the buffer, and their
    // records were staged end to end.
    unsafe { device.cmd_copy_buffer(commands, staged.buffer, current.raw(), regions) };
}
