//! Culls the instances of emitters in compute.
//!
//! Those of a GPU emitter are held against the frustum, by the bounds that this frame's simulation
//! has measured. No guess by the CPU would do: a particle can be born anywhere, and can jump. In a
//! view with occlusion, those of every emitter are later held against its depth pyramid.

use std::ops::Range;
use std::sync::Arc;

use ash::vk;
use bytemuck::Zeroable;
use framewright_shaders::internal::{
    InstanceBox, InstanceCullConstants, InstanceRecord, PARTICLE_CULL_WGSL,
};

use super::ParticleView;
use super::source::{InstanceSpan, ParticleSource};
use crate::base::barrier::Use;
use crate::base::buffer::Buffer;
use crate::base::descriptors::{Binding, DescriptorSet, STORAGE, SetLayout};
use crate::base::device::Device;
use crate::base::error::{Error, within};
use crate::base::frame::Frame;
use crate::base::pipeline::{ComputePipeline, Threads};
use crate::base::staging::Staged;
use crate::pyramid::pyramid_layout;

/// The shader's entry points, in the order of [`ENTRIES`].
#[derive(Clone, Copy, Debug)]
enum Kernel {
    CullMeasured,
    OccludeMeasured,
    OccludeBoxes,
}

const ENTRIES: [&str; 3] = ["cull_instances", "occlude_measured", "occlude_boxes"];

/// One source in one view.
#[derive(Debug)]
struct CullDispatch {
    view: usize,
    set: DescriptorSet,
    /// The bounds that the GPU has measured. Without them, the source's boxes are staged.
    reports: Option<vk::DescriptorBufferInfo>,
    /// Its part of the instance records.
    instances: Range<usize>,
    constants: InstanceCullConstants,
}

#[derive(Debug)]
pub(super) struct InstanceCuller {
    sets: Arc<SetLayout>,
    pyramid_layout: Arc<SetLayout>,
    /// Each is made for the first frame that needs it.
    pipelines: [Option<ComputePipeline>; 3],
    dispatches: Vec<CullDispatch>,
    boxes: Vec<InstanceBox>,
    staged_boxes: Staged,
}

/// The descriptor of some instance records.
pub(super) fn instance_records(buffer: &Buffer, part: &Range<usize>) -> vk::DescriptorBufferInfo {
    let bytes = |records: usize| (records * size_of::<InstanceRecord>()) as u64;
    buffer.whole().offset(bytes(part.start)).range(bytes(part.len()))
}

fn instance_box(span: &InstanceSpan, view: &ParticleView) -> InstanceBox {
    span.occlusion_bounds.map_or(InstanceBox::zeroed(), |it| {
        let (center, half_extent) =
            ((it.center - view.position).as_vec3(), it.half_extent.as_vec3());
        let is_known = (center.is_finite() && half_extent.is_finite()).into();
        InstanceBox { center: center.into(), is_known, half_extent: half_extent.into(), padding: 0 }
    })
}

impl InstanceCuller {
    pub(super) fn new(device: &Arc<Device>) -> Result<Self, Error> {
        Ok(Self {
            sets: SetLayout::new(
                device,
                "particle culling",
                vk::ShaderStageFlags::COMPUTE,
                &[STORAGE; 2],
            )?,
            pyramid_layout: pyramid_layout(device)?,
            pipelines: Default::default(),
            dispatches: Vec::new(),
            boxes: Vec::new(),
            staged_boxes: Staged::default(),
        })
    }

    pub(super) fn clear(&mut self) {
        self.dispatches.clear();
        self.boxes.clear();
    }

    /// Plans the culling of a source whose spans have these instance records, if it needs any.
    pub(super) fn add(
        &mut self,
        device: &Arc<Device>,
        source: &ParticleSource<'_>,
        (view_index, view): (usize, &ParticleView),
        instances: Range<usize>,
    ) -> Result<(), Error> {
        let mut constants = InstanceCullConstants::zeroed();
        if let Some(measured) = &source.measured {
            self.build(device, Kernel::CullMeasured)?;
            view.has_occlusion.then(|| self.build(device, Kernel::OccludeMeasured)).transpose()?;
            let [x, y, z, w] = [0, 1, 2, 3].map(|row| view.clip_from_relative.row(row));
            constants = InstanceCullConstants {
                sides: [w + x, w - x, w + y, w - y].map(|it| it.as_vec4().to_array()),
                ends: [z, w - z].map(|it| it.as_vec4().to_array()),
                draw_distance: view.draw_distance.min(f32::MAX),
                first_report: measured.first,
                reports: measured.count,
                radius_per_size: measured.radius.per_size,
                radius_per_speed: measured.radius.per_speed,
                padding: [0; 3],
            };
        } else if view.has_occlusion {
            self.build(device, Kernel::OccludeBoxes)?;
            constants.first_report = self.boxes.len() as u32;
            self.boxes.extend(source.spans.iter().map(|span| instance_box(span, view)));
        } else {
            return Ok(());
        }
        let (set, reports) = (self.sets.allocate()?, source.measured.map(|it| it.buffer.whole()));
        self.dispatches.push(CullDispatch { view: view_index, set, reports, instances, constants });
        Ok(())
    }

    pub(super) fn build_all(&mut self, device: &Arc<Device>) -> Result<(), Error> {
        let all = [Kernel::CullMeasured, Kernel::OccludeMeasured, Kernel::OccludeBoxes];
        all.into_iter().try_for_each(|kernel| self.build(device, kernel))
    }

    fn build(&mut self, device: &Arc<Device>, kernel: Kernel) -> Result<(), Error> {
        if self.pipelines[kernel as usize].is_none() {
            let (sets, entry) =
                ([*self.sets.raw, *self.pyramid_layout.raw], ENTRIES[kernel as usize]);
            // SAFETY: the layouts were made for this shader.
            let made = unsafe { ComputePipeline::new(device, &sets, PARTICLE_CULL_WGSL, entry) };
            self.pipelines[kernel as usize] = Some(made?);
        }
        Ok(())
    }

    /// Stages the boxes of the sources that have been added, and returns their size in bytes.
    pub(super) fn stage(&mut self, frame: &mut Frame<'_>) -> Result<u64, Error> {
        let bytes = size_of_val(&self.boxes[..]) as u64;
        within(
            "the bounds of effects",
            bytes,
            frame.device().storage_limit(),
            frame.device().largest_storage(),
        )?;
        if bytes > 0 {
            self.staged_boxes = frame.stage(&[bytemuck::cast_slice(&self.boxes)])?;
        }
        Ok(bytes)
    }

    /// Records the culling by frustum, which clears `seen` in some of the records in `instances`.
    ///
    /// # Safety
    ///
    /// `reports` are the buffers that were [added](Self::add), and `instances` has all their records.
    /// It is called once for each staged frame.
    pub(super) unsafe fn record<'a>(
        &self,
        frame: &Frame<'_>,
        reports: impl Iterator<Item = &'a Buffer>,
        instances: &Buffer,
    ) {
        for it in &self.dispatches {
            let bound = [
                it.reports.unwrap_or(self.staged_boxes),
                instance_records(instances, &it.instances),
            ];
            // SAFETY: the set is new in this frame, and has two storage buffers.
            unsafe { it.set.write(&bound.map(Binding::Buffer)) };
        }
        let measured = self.dispatches.iter().filter(|it| it.reports.is_some());
        if measured.clone().next().is_some() {
            let reads = reports.map(|it| (it, Use::COMPUTE_READ));
            frame.declare(reads.chain([(instances, Use::COMPUTE_WRITE)]));
        }
        // SAFETY: the sets have just been written, and their buffers declared.
        measured.for_each(|it| unsafe {
            self.dispatch(frame, Kernel::CullMeasured, it, &[it.set.raw])
        });
    }

    /// Records the culling by occlusion for one view, against the pyramid that `set` binds.
    ///
    /// # Safety
    ///
    /// The view has occlusion, and [`record`](Self::record) has been called in this frame.
    pub(super) unsafe fn record_late(
        &self,
        frame: &Frame<'_>,
        view: usize,
        instances: &Buffer,
        (pyramid, set): (&Buffer, vk::DescriptorSet),
    ) {
        frame.declare([(instances, Use::COMPUTE_WRITE), (pyramid, Use::COMPUTE_READ)]);
        for it in self.dispatches.iter().filter(|it| it.view == view) {
            let kernel = it.reports.map_or(Kernel::OccludeBoxes, |_| Kernel::OccludeMeasured);
            // SAFETY: `record` has written the set and declared the reports, and the rest is declared.
            unsafe { self.dispatch(frame, kernel, it, &[it.set.raw, set]) };
        }
    }

    /// # Safety
    ///
    /// The sets are written, and their buffers declared.
    unsafe fn dispatch(
        &self,
        frame: &Frame<'_>,
        kernel: Kernel,
        it: &CullDispatch,
        sets: &[vk::DescriptorSet],
    ) {
        let pipeline = self.pipelines[kernel as usize].as_ref().expect("`add` has made it");
        let threads = Threads::Items(it.instances.len() as u32);
        // SAFETY: the caller vouches for the sets. The shader reads only the reports that the
        // constants say there are, and each instance has a box.
        unsafe { pipeline.dispatch(frame, sets, bytemuck::bytes_of(&it.constants), threads) };
    }
}
