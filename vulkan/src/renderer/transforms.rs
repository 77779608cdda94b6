//! The primitives' transforms on the GPU: their upload, and the pass that interpolates them.

use std::sync::Arc;

use ash::vk;
use framewright::packet::{FramePacket, InterpolationRecord, TransformRecord};
use framewright::scene::LentPacket;
use framewright_shaders::include::scene_wgsl;
use framewright_shaders::internal::{
    INTERPOLATE_WGSL, InterpolationConstants, Ranges, Records, Stamp, StampWindow,
};

use crate::base::barrier::Use;
use crate::base::descriptors::{Binding, DescriptorSet, STORAGE, SetLayout};
use crate::base::device::Device;
use crate::base::error::Error;
use crate::base::frame::Frame;
use crate::base::pipeline::{ComputePipeline, Threads};
use crate::base::staging::Staged;
use crate::persistent::{
    BufferDesc, PersistentBuffer, RecordOrder, Source, Upload, UploadPolicy, UploadStats,
};

/// Transforms that are converted as they are staged. Of one whose offset alone changed within
/// `window`, only the tail is sent.
struct Converted<'a, S: ?Sized> {
    records: &'a S,
    order: RecordOrder,
    window: Option<StampWindow>,
}

impl<S: Records<Record: Into<TransformRecord>> + Sync + ?Sized> Source for Converted<'_, S> {
    fn order(&self) -> RecordOrder {
        self.order
    }

    fn stage(&self, frame: &mut Frame<'_>, ranges: &Ranges) -> Result<Staged, Error> {
        frame.stage_converted(self.records, ranges, Into::<TransformRecord>::into)
    }

    fn has_tails(&self) -> bool {
        self.window.is_some()
    }

    fn find_tails(&self, ranges: &Ranges, tails: &mut [bool]) {
        let Some(window) = self.window else { return };
        for (part, tails) in tails.chunks_mut(Ranges::PART).enumerate() {
            ranges.gather(part, self.records, tails, |from, to| {
                for (to, &record) in to.iter_mut().zip(from) {
                    let stamp = Into::<TransformRecord>::into(record).stamp();
                    *to = stamp.is_offset() & window.contains(stamp);
                }
            });
        }
    }

    fn stage_tails(&self, frame: &mut Frame<'_>, ranges: &Ranges) -> Result<Staged, Error> {
        frame.stage_converted(self.records, ranges, |it| Into::<TransformRecord>::into(it).tail())
    }
}

#[derive(Debug)]
pub(super) struct TransformUpload {
    transforms: Upload,
    moves: Upload,
    /// Present if any primitive is on its way. There is a set for each target of the upload.
    pass: Option<(Staged, [DescriptorSet; 2], InterpolationConstants)>,
}

impl TransformUpload {
    /// What was sent of transforms, and the bytes of interpolation.
    pub(super) fn stats(&self) -> (UploadStats, u64) {
        let fractions = self.pass.as_ref().map_or(0, |it| it.0.range);
        (self.transforms.stats, self.moves.stats.bytes + fractions)
    }
}

#[derive(Debug)]
pub(super) struct Transforms {
    pub(super) buffer: PersistentBuffer<TransformRecord>,
    moves: PersistentBuffer<InterpolationRecord>,
    layout: Arc<SetLayout>,
    /// It is made for the first frame that needs it.
    pipeline: Option<ComputePipeline>,
}

impl Transforms {
    pub(super) fn new(device: &Arc<Device>, policy: UploadPolicy) -> Result<Self, Error> {
        let named = |name: &str| BufferDesc::new(name).policy(policy);
        Ok(Self {
            buffer: PersistentBuffer::create(device, named("primitive transforms"), true)?,
            moves: PersistentBuffer::create(device, named("interpolated moves"), false)?,
            layout: SetLayout::new(
                device,
                "interpolate",
                vk::ShaderStageFlags::COMPUTE,
                &[STORAGE; 4],
            )?,
            pipeline: None,
        })
    }

    pub(super) fn build_pipeline(&mut self) -> Result<(), Error> {
        if self.pipeline.is_none() {
            let (device, source) = (&self.layout.raw.device, scene_wgsl(1) + INTERPOLATE_WGSL);
            // SAFETY: the layout has the bindings of this entry point.
            let made = unsafe {
                ComputePipeline::new(device, &[*self.layout.raw], &source, "interpolate")
            };
            self.pipeline = Some(made?);
        }
        Ok(())
    }

    /// `lent` is the same packet, if its transforms are still in the scene. `extra` is how many
    /// dynamic primitives to leave room for.
    pub(super) fn stage(
        &mut self,
        frame: &mut Frame<'_>,
        (packet, lent): (&FramePacket, Option<&LentPacket<'_>>),
        extra: usize,
    ) -> Result<TransformUpload, Error> {
        let uploaded = StampWindow::of(packet.sequence());
        let (window, delta) =
            (packet.has_position_moves().then_some(uploaded), packet.transforms());
        let transforms = match lent.map(LentPacket::lent) {
            Some((outline, records)) => self.buffer.stage(
                frame,
                outline,
                &Converted { records, order: RecordOrder::InPlace, window },
                extra,
            ),
            None if window.is_none() => self.buffer.stage_delta(frame, delta, extra),
            None => {
                let source =
                    Converted { records: delta.records(), order: RecordOrder::Packed, window };
                self.buffer.stage(frame, delta.outline(), &source, extra)
            }
        }?;

        let delta = packet.interpolations();
        let (outline, source) = match lent.map(LentPacket::lent_interpolations) {
            Some((outline, records)) => (outline, (records, RecordOrder::InPlace)),
            None => (delta.outline(), (delta.records(), RecordOrder::Packed)),
        };
        let moves = self.moves.stage(frame, outline, &source, 0)?;
        let (mut pass, count) = (None, outline.len as u32);
        if count > 0 {
            self.build_pipeline()?;
            // A packet has records that did not change only if it was whole, or has merged one that was.
            let first =
                lent.map_or(packet.transforms().outline(), |it| it.lent().0).ranges.iter().next();
            let uploaded_below = first.filter(|it| it.start == 0).map_or(0, |it| it.end);
            let now = Stamp::moved(packet.sequence().last());
            pass = Some((
                frame.stage(&[bytemuck::cast_slice(packet.fractions())])?,
                [self.layout.allocate()?, self.layout.allocate()?],
                InterpolationConstants { uploaded, uploaded_below, now, count, padding: 0 },
            ));
        }
        Ok(TransformUpload { transforms, moves, pass })
    }

    pub(super) fn record(&mut self, frame: &Frame<'_>, upload: TransformUpload) {
        self.buffer.record(frame, upload.transforms);
        self.moves.record(frame, upload.moves);
        let Some(((fractions, sets, constants), pipeline)) =
            upload.pass.zip(self.pipeline.as_ref())
        else {
            return;
        };
        let (moves, written) = (self.moves.current(), self.buffer.targets().flatten());
        frame.declare(
            written.map(|it| (it, Use::COMPUTE_WRITE)).chain([(moves, Use::COMPUTE_READ)]),
        );
        for ([current, previous], set) in self.buffer.targets().zip(sets) {
            let (bindings, threads) = (
                [moves.whole(), fractions, current.whole(), previous.whole()],
                Threads::Items(constants.count),
            );
            // SAFETY: the set is new, and the buffers are declared. A packet interpolates only
            // primitives that it has transforms for, and has a fraction for each span.
            unsafe {
                set.write(&bindings.map(Binding::Buffer));
                pipeline.dispatch(frame, &[set.raw], bytemuck::bytes_of(&constants), threads);
            }
        }
    }
}
