//! An array that lives on the GPU, and is sent only what changed.
//!
//! This is the last stage of dirty tracking; `dirty/` in `framewright-shaders` describes the whole
//! way. `stage` takes the ranges that changed, lets [`plan`] divide them between copy regions and
//! the [`scatter`] shader, and packs their records into staging memory. `record` then grows the
//! buffer if it must, zeroes new records that were not sent, copies the regions and runs the
//! shader.

#[cfg(feature = "renderer")]
mod mirrored;
mod plan;
mod scatter;

use std::marker::PhantomData;
use std::sync::Arc;

use ash::vk;
use bytemuck::Pod;
use framewright_shaders::internal::Outline;
use framewright_shaders::{Delta, Sequence, Stream};

use crate::base::barrier::Use;
use crate::base::buffer::{Buffer, BufferRef};
use crate::base::device::Device;
use crate::base::error::Error;
use crate::base::frame::Frame;
use crate::base::gpu::Gpu;
use crate::base::setters;
use crate::base::staging::Staged;
#[cfg(feature = "renderer")]
pub(crate) use mirrored::MirroredStream;
use plan::{Plan, RecordOrder};
pub use plan::{UploadMethod, UploadPolicy, UploadStats};
use scatter::{Scatter, Scattered};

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

#[derive(Debug)]
struct Buffers {
    current: Buffer,
    /// For each record of the last upload, the one that it replaced. The others mean nothing.
    previous: Option<Buffer>,
}

impl Buffers {
    fn new(
        device: &Arc<Device>,
        desc: &BufferDesc,
        bytes: u64,
        keeps_previous: bool,
    ) -> Result<Self, Error> {
        let buffer = || Buffer::storage(device, &desc.name, bytes, desc.usage);
        Ok(Self { current: buffer()?, previous: keeps_previous.then(buffer).transpose()? })
    }

    fn iter(&self) -> impl Iterator<Item = &Buffer> {
        std::iter::once(&self.current).chain(&self.previous)
    }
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
    /// Larger or smaller buffers that take the place of the present ones.
    replacement: Option<Buffers>,
    /// Set if there are new records that are not sent, and so must be zeroed. It has the up to
    /// three zero bytes before the first whole word, which a fill cannot write.
    zeros: Option<Staged>,
    /// The records that go by copy regions, end to end.
    copied: Option<Staged>,
    scattered: Option<Scattered>,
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
    buffers: Buffers,
    /// There is none for records whose size is no multiple of four.
    scatter: Option<Scatter>,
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
        let scatter = || Scatter::new(device, size_of::<T>(), keeps_previous);
        Ok(Self {
            buffers: Buffers::new(device, &desc, 0, keeps_previous)?,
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
        self.buffers.current.first(Self::bytes(self.len))
    }

    /// How many records it holds.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it holds none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Changes how it is uploaded.
    pub fn set_policy(&mut self, policy: UploadPolicy) {
        self.desc.policy = policy;
    }

    pub(crate) fn current(&self) -> &Buffer {
        &self.buffers.current
    }

    /// The records that the last upload replaced. A buffer that does not keep those gives the
    /// current ones.
    pub(crate) fn previous(&self) -> &Buffer {
        self.buffers.previous.as_ref().unwrap_or(&self.buffers.current)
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
        self.stage(frame, delta.outline(), delta.records(), RecordOrder::Packed, extra)
    }

    /// The caller marks the stream as sent when it records the upload.
    pub(crate) fn stage_stream(
        &mut self,
        frame: &mut Frame<'_>,
        stream: &Stream<T>,
    ) -> Result<Upload, Error> {
        let mut outline = std::mem::take(&mut self.outline);
        stream.outline(&mut outline);
        let upload = self.stage(frame, &outline, stream, RecordOrder::InPlace, 0);
        self.outline = outline;
        upload
    }

    fn stage(
        &mut self,
        frame: &mut Frame<'_>,
        &Outline { sequence, kept, len, ref ranges }: &Outline,
        records: &[T],
        order: RecordOrder,
        extra: usize,
    ) -> Result<Upload, Error> {
        profiling::scope!("stage upload");
        let device = self.buffers.current.device();
        device.check_is(frame.device())?;
        sequence.follows(self.sequence)?;
        debug_assert!(kept <= len && ranges.iter().last().is_none_or(|it| it.end as usize <= len));
        let needed = Self::bytes(len + extra);
        let replace = || Buffers::new(device, &self.desc, needed, self.buffers.previous.is_some());
        let replacement = self.buffers.current.replacement(needed, replace)?;

        let plan = &mut self.plan;
        plan.make(&self.desc.policy, ranges, order, size_of::<T>());
        let any_copied = !plan.regions.is_empty();
        let copied = any_copied.then(|| frame.stage_ranges(records, &plan.copied)).transpose()?;
        let mut scattered = None;
        if let Some(scatter) = self.scatter.as_ref().filter(|_| plan.scattered.records() > 0) {
            let records = frame.stage_ranges(records, &plan.scattered)?;
            let (indices, memory) =
                frame.stage_with(plan.scattered.records() * size_of::<u32>())?;
            plan.write_indices(ranges, memory);
            scattered = Some(Scattered { indices, records, set: scatter.layout.allocate()? });
        }

        let covers_new =
            |last: std::ops::Range<u32>| last.start as usize <= kept && last.end as usize == len;
        let has_gaps = kept < len && !ranges.iter().last().is_some_and(covers_new);
        let before_word = Self::bytes(kept).wrapping_neg() as usize % 4;
        let zeros = has_gaps.then(|| frame.stage(&[&[0; 3][..before_word]])).transpose()?;

        let stats = UploadStats {
            records: ranges.records(),
            bytes: Self::bytes(ranges.records())
                + scattered.as_ref().map_or(0, |it| it.indices.range),
            regions: plan.regions.len(),
            scattered: plan.scattered.records(),
            whole: len > 0 && ranges.records() == len,
            reallocated: replacement.is_some(),
        };
        Ok(Upload { sequence, kept, len, replacement, zeros, copied, scattered, stats })
    }

    fn record_for_host(&mut self, frame: &mut Frame<'_>, upload: Upload) -> UploadStats {
        let stats = upload.stats;
        frame.pass(c"upload records", |frame| self.record(frame, upload));
        frame.declare([(self.current(), Use::ANY_READ)]);
        stats
    }

    pub(crate) fn record(&mut self, frame: &Frame<'_>, upload: Upload) {
        (self.sequence, self.len) = (upload.sequence, upload.len);
        let whole = upload.stats.whole;
        if let Some(replacement) = upload.replacement {
            let old = std::mem::replace(&mut self.buffers, replacement);
            if upload.kept > 0 && (!whole || old.previous.is_some()) {
                frame.copy_start(&old.current, &self.buffers.current, Self::bytes(upload.kept));
            }
        }
        if let Some(zeros) = upload.zeros {
            self.zero_from(frame, upload.kept, zeros);
        }
        if let Some(staged) = upload.copied {
            self.copy_regions(frame, staged, whole && upload.scattered.is_none());
        }
        if let Some((scatter, work)) = self.scatter.as_ref().zip(upload.scattered) {
            // SAFETY: the indices are from an outline's ranges, which lie within its length.
            unsafe { scatter.record(frame, work, &self.buffers) };
        }
    }

    /// Zeroes the records from `first` on. A fill takes whole words, and `zeros` does the rest.
    fn zero_from(&self, frame: &Frame<'_>, first: usize, zeros: Staged) {
        let buffer = self.current();
        frame.declare([(buffer, Use::COPY_TO)]);
        frame.copy(zeros, buffer, Self::bytes(first));
        let [start, end] =
            [first, self.len].map(|records| Self::bytes(records).next_multiple_of(4));
        if start < end {
            let (device, commands) = frame.raw();
            // SAFETY: the frame is recording. The buffer has room for `len` records, in whole words.
            unsafe { device.cmd_fill_buffer(commands, buffer.raw(), start, end - start, 0) };
        }
    }

    fn copy_regions(&mut self, frame: &Frame<'_>, staged: Staged, whole: bool) {
        let (device, commands) = frame.raw();
        let (Buffers { current, previous }, regions) = (&mut self.buffers, &mut self.plan.regions);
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
}
