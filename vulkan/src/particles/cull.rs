//! Culls the instances of GPU emitters in compute, by the bounds that this frame's simulation has
//! measured. No guess by the CPU would do: a particle can be born anywhere, and can jump.

use std::ops::Range;
use std::sync::Arc;

use ash::vk;
use framewright_shaders::internal::{InstanceCullConstants, InstanceRecord, PARTICLE_CULL_WGSL};

use super::ParticleView;
use super::source::MeasuredBounds;
use crate::base::barrier::Use;
use crate::base::buffer::Buffer;
use crate::base::descriptors::{Binding, DescriptorSet, STORAGE, SetLayout};
use crate::base::device::Device;
use crate::base::error::Error;
use crate::base::frame::Frame;
use crate::base::pipeline::{compute_pipeline, pipeline_layout};
use crate::base::retire::Owned;

/// The shader's `@workgroup_size`.
const GROUP: usize = 128;
/// Every device allows this many groups. If there are more instances, a thread takes several.
const MAX_GROUPS: usize = 65_535;

/// One source in one view.
#[derive(Debug)]
struct CullDispatch {
    set: DescriptorSet,
    reports: vk::DescriptorBufferInfo,
    /// Its part of the instance records.
    instances: Range<usize>,
    constants: InstanceCullConstants,
}

#[derive(Debug)]
pub(super) struct InstanceCuller {
    sets: Arc<SetLayout>,
    layout: Owned<vk::PipelineLayout>,
    /// The first GPU emitter that is drawn makes it.
    pipeline: Option<Owned<vk::Pipeline>>,
    dispatches: Vec<CullDispatch>,
}

/// The descriptor of some instance records.
pub(super) fn instance_records(buffer: &Buffer, part: &Range<usize>) -> vk::DescriptorBufferInfo {
    let bytes = |records: usize| (records * size_of::<InstanceRecord>()) as u64;
    buffer.whole().offset(bytes(part.start)).range(bytes(part.len()))
}

impl InstanceCuller {
    pub(super) fn new(device: &Arc<Device>) -> Result<Self, Error> {
        let (name, stage) = ("particle culling", vk::ShaderStageFlags::COMPUTE);
        let sets = SetLayout::new(device, name, stage, &[STORAGE; 2])?;
        // SAFETY: the set layout is new, and has two storage buffers.
        let layout = unsafe {
            pipeline_layout(device, name, &[*sets.raw], stage, size_of::<InstanceCullConstants>())
        }?;
        Ok(Self { sets, layout, pipeline: None, dispatches: Vec::new() })
    }

    pub(super) fn clear(&mut self) {
        self.dispatches.clear();
    }

    /// Plans the culling of a source whose spans have these instance records.
    pub(super) fn add(
        &mut self,
        measured: &MeasuredBounds<'_>,
        view: &ParticleView,
        instances: Range<usize>,
    ) -> Result<(), Error> {
        if self.pipeline.is_none() {
            // SAFETY: the layout was made for this shader.
            let made =
                unsafe { compute_pipeline(&self.layout, PARTICLE_CULL_WGSL, "cull_instances") };
            self.pipeline = Some(made?);
        }
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| view.clip_from_relative.row(row));
        let constants = InstanceCullConstants {
            sides: [w + x, w - x, w + y, w - y].map(|it| it.as_vec4().to_array()),
            ends: [z, w - z].map(|it| it.as_vec4().to_array()),
            draw_distance: view.draw_distance.min(f32::MAX),
            first_report: measured.first,
            reports: measured.count,
            radius_per_size: measured.radius.per_size,
            radius_per_speed: measured.radius.per_speed,
            padding: [0; 3],
        };
        let (set, reports) = (self.sets.allocate()?, measured.buffer.whole());
        self.dispatches.push(CullDispatch { set, reports, instances, constants });
        Ok(())
    }

    /// Records the planned dispatches, which clear `seen` in some of the records in `instances`.
    ///
    /// # Safety
    ///
    /// `reports` are the buffers that were [added](Self::add), and `instances` has all their records.
    /// It is called once for each planned frame.
    pub(super) unsafe fn record<'a>(
        &self,
        frame: &Frame<'_>,
        reports: impl Iterator<Item = &'a Buffer>,
        instances: &Buffer,
    ) {
        let Some(pipeline) = self.pipeline.as_ref().filter(|_| !self.dispatches.is_empty()) else {
            return;
        };
        let reads = reports.map(|it| (it, Use::COMPUTE_READ));
        frame.declare(reads.chain([(instances, Use::COMPUTE_WRITE)]));
        let ((device, commands), layout) = (frame.raw(), *self.layout);
        let (point, stage) = (vk::PipelineBindPoint::COMPUTE, vk::ShaderStageFlags::COMPUTE);
        for CullDispatch { set, reports, instances: part, constants } in &self.dispatches {
            // SAFETY: the frame is recording, the set is new in it, and its buffers have just been
            // declared. The shader reads only the reports that `constants` say there are.
            unsafe {
                set.write(&[*reports, instance_records(instances, part)].map(Binding::Buffer));
                device.cmd_bind_pipeline(commands, point, **pipeline);
                device.cmd_bind_descriptor_sets(commands, point, layout, 0, &[set.raw], &[]);
                device.cmd_push_constants(
                    commands,
                    layout,
                    stage,
                    0,
                    bytemuck::bytes_of(constants),
                );
                device.cmd_dispatch(
                    commands,
                    part.len().div_ceil(GROUP).min(MAX_GROUPS) as u32,
                    1,
                    1,
                );
            }
        }
    }
}
