//! The compute shader that writes packed records to their places.

use std::sync::Arc;

use ash::vk;
use framewright_shaders::internal::SCATTER_WGSL;

use super::Buffers;
use crate::base::barrier::Use;
use crate::base::descriptors::{Binding, DescriptorSet, STORAGE, SetLayout};
use crate::base::device::Device;
use crate::base::error::Error;
use crate::base::frame::Frame;
use crate::base::pipeline::{ComputePipeline, Threads};
use crate::base::staging::Staged;

#[derive(Debug)]
pub(super) struct Scatter {
    pipeline: ComputePipeline,
    pub(super) layout: Arc<SetLayout>,
    /// How many bytes one invocation moves.
    unit: u64,
}

/// The records of one dispatch.
#[derive(Debug)]
pub(super) struct Scattered {
    pub(super) indices: Staged,
    pub(super) records: Staged,
    pub(super) set: DescriptorSet,
}

impl Scatter {
    /// `record_size` is a multiple of four.
    pub(super) fn new(
        device: &Arc<Device>,
        record_size: usize,
        keeps_previous: bool,
    ) -> Result<Self, Error> {
        let (unit, unit_type) = match record_size.trailing_zeros() {
            ..=2 => (4, "u32"),
            3 => (8, "vec2u"),
            // A driver that loads one component at a time then has half as many to load.
            5.. if device.features.shader_int64 == vk::TRUE => (32, "vec4<u64>"),
            _ => (16, "vec4u"),
        };
        let units = record_size as u64 / unit;
        let source = format!("alias Unit = {unit_type};\nconst UNITS = {units}u;\n{SCATTER_WGSL}");
        let (entry, bindings) =
            if keeps_previous { ("scatter_keeping_previous", 4) } else { ("scatter", 3) };
        let layout = SetLayout::new(
            device,
            entry,
            vk::ShaderStageFlags::COMPUTE,
            &[STORAGE; 4][..bindings],
        )?;
        // SAFETY: the layout has the bindings of this entry point.
        let pipeline = unsafe { ComputePipeline::new(device, &[*layout.raw], &source, entry) }?;
        Ok(Self { pipeline, layout, unit })
    }

    /// # Safety
    ///
    /// Every staged index is of a record within `buffers`, and has its staged record.
    pub(super) unsafe fn record(&self, frame: &Frame<'_>, work: Scattered, buffers: &Buffers) {
        frame.declare(buffers.iter().map(|buffer| (buffer, Use::COMPUTE_WRITE)));
        let previous = buffers.previous.as_ref().unwrap_or(&buffers.current);
        let bindings = [work.indices, work.records, buffers.current.whole(), previous.whole()];
        let used = if buffers.previous.is_some() { 4 } else { 3 };
        let units = (work.records.range / self.unit) as u32;
        // SAFETY: the caller promises that every index is within the buffers, which have just been
        // declared, and the set is new. No staged range is longer than the storage buffer, which is
        // within the device's limit.
        unsafe {
            work.set.write(&bindings.map(Binding::Buffer)[..used]);
            self.pipeline.dispatch(
                frame,
                &[work.set.raw],
                &units.to_ne_bytes(),
                Threads::Items(units),
            );
        }
    }
}
