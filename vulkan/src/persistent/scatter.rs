//! The compute shader that writes packed records to their places.

use std::sync::Arc;

use ash::vk;
use framewright_shaders::internal::{Ranges, SCATTER_WGSL};

use super::growth::Buffers;
use crate::base::descriptors::{Binding, DescriptorSet, STORAGE, SetLayout};
use crate::base::device::Device;
use crate::base::error::Error;
use crate::base::frame::Frame;
use crate::base::pipeline::{ComputePipeline, Threads};
use crate::base::staging::Staged;

#[derive(Debug)]
pub(super) struct Scatter {
    pipeline: ComputePipeline,
    layout: Arc<SetLayout>,
    /// How many bytes one invocation moves.
    unit: u64,
}

/// The records of one dispatch.
#[derive(Debug)]
pub(super) struct Scattered {
    indices: Staged,
    records: Staged,
    /// One for each pair of buffers that they go to.
    sets: [Option<DescriptorSet>; 2],
}

impl Scattered {
    pub(super) fn bytes(&self) -> u64 {
        self.indices.range + self.records.range
    }
}

impl Scatter {
    /// It writes the last `sent_size` bytes of records. Both sizes are multiples of four.
    pub(super) fn new(
        device: &Arc<Device>,
        [record_size, sent_size]: [usize; 2],
        keeps_previous: bool,
    ) -> Result<Self, Error> {
        let has_int64 = device.features.shader_int64 == vk::TRUE;
        let (unit, unit_type) = match (record_size | sent_size).trailing_zeros() {
            ..=2 => (4, "u32"),
            3 => (8, "vec2u"),
            // A driver that loads one component at a time then has half as many to load.
            4 if has_int64 => (16, "vec2<u64>"),
            5.. if has_int64 => (32, "vec4<u64>"),
            _ => (16, "vec4u"),
        };
        let [units, sent] = [record_size, sent_size].map(|size| size as u64 / unit);
        let source = format!(
            "alias Unit = {unit_type};\nconst UNITS = {units}u;\nconst SENT = {sent}u;\n{SCATTER_WGSL}"
        );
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

    /// Stages the indices of `records`, which go to `targets` pairs of buffers.
    pub(super) fn stage(
        &self,
        frame: &mut Frame<'_>,
        destinations: &Ranges,
        records: Staged,
        targets: usize,
    ) -> Result<Scattered, Error> {
        let (indices, memory) = frame.stage_with(destinations.records() * size_of::<u32>())?;
        let mut places = memory.as_chunks_mut().0.iter_mut();
        for range in destinations.iter() {
            range.zip(&mut places).for_each(|(index, place)| *place = index.to_ne_bytes());
        }
        let set = |n| (n < targets).then(|| self.layout.allocate()).transpose();
        Ok(Scattered { indices, records, sets: [set(0)?, set(1)?] })
    }

    /// # Safety
    ///
    /// The buffers have been declared for writing, and every staged index is of a record within
    /// them. The work has not been recorded for this target before.
    pub(super) unsafe fn record(
        &self,
        frame: &Frame<'_>,
        (work, target): (&Scattered, usize),
        buffers: &Buffers,
    ) {
        let set = work.sets[target].as_ref().expect("it was staged for this target");
        let previous = buffers.previous.as_ref().unwrap_or(&buffers.current);
        let bindings = [work.indices, work.records, buffers.current.whole(), previous.whole()];
        let used = if buffers.previous.is_some() { 4 } else { 3 };
        let units = (work.records.range / self.unit) as u32;
        // SAFETY: the caller promises that every index is within the buffers, which have been
        // declared, and that the set is new. No staged range is longer than the storage buffer, which is
        // within the device's limit.
        unsafe {
            set.write(&bindings.map(Binding::Buffer)[..used]);
            self.pipeline.dispatch(frame, &[set.raw], &units.to_ne_bytes(), Threads::Items(units));
        }
    }
}
