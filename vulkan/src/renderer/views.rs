//! Each view's constants and descriptor sets, and the culling that fills its indirect draws.

use std::ops::Range;
use std::sync::Arc;

use ash::vk;
use framewright::packet::{ClipSpace, FramePacket, PacketView};
use framewright::scene::ViewId;
use framewright_shaders::include::scene_wgsl;
use framewright_shaders::internal::{CULL_WGSL, ViewConstants};
use framewright_shaders::records::{LightRecord, MAX_LIGHTS, ViewRecord};

use super::batches::{BatchDraws, COMMAND_BYTES};
use crate::base::barrier::Use;
use crate::base::buffer::Buffer;
use crate::base::descriptors::{Binding, DescriptorSet, STORAGE, SetLayout, UNIFORM};
use crate::base::device::Device;
use crate::base::error::Error;
use crate::base::frame::Frame;
use crate::base::memory::MemoryUse;
use crate::base::pipeline::ComputePipeline;
use crate::base::staging::Staged;

const LIGHTS_OFFSET: usize = ViewConstants::LIGHTS_OFFSET;
const LIGHTS_BYTES: usize = MAX_LIGHTS * size_of::<LightRecord>();

/// The buffers that all views read.
pub(super) struct SceneBindings<'a> {
    pub(super) transforms: &'a Buffer,
    pub(super) previous: &'a Buffer,
    pub(super) states: &'a Buffer,
    pub(super) batch_ranges: &'a Buffer,
    pub(super) blend_order: &'a Buffer,
}

/// The buffers that one view keeps from frame to frame.
#[derive(Debug)]
pub(super) struct ViewBuffers {
    /// A [`ViewConstants`].
    pub(super) constants: Buffer,
    /// Two draw commands for each batch: ordinary, then mirrored.
    pub(super) commands: Buffer,
    /// The ids of the visible primitives, each in its batch's range.
    pub(super) instances: Buffer,
}

/// One view in the current frame.
#[derive(Debug)]
pub(crate) struct PreparedView {
    pub(crate) id: ViewId,
    /// The set of the shader includes, with the culled instances at binding 4.
    pub(crate) set: DescriptorSet,
    /// Like `set`, with the blend order at binding 4.
    pub(super) blended_set: DescriptorSet,
    /// The view's part of the blend order.
    pub(super) blended: Range<usize>,
    cull_set: DescriptorSet,
    constants: Staged,
    /// How many primitives to cull: the persistent slots and the view's dynamic ones.
    primitives: u32,
}

#[derive(Debug)]
pub(super) struct Views {
    pub(super) layout: Arc<SetLayout>,
    cull_layout: Arc<SetLayout>,
    reset: ComputePipeline,
    cull: ComputePipeline,
    pub(super) buffers: Vec<ViewBuffers>,
    /// One for each entry of `buffers`.
    pub(super) prepared: Vec<PreparedView>,
    /// Working memory for one view's lights.
    lights: Vec<LightRecord>,
}

impl Views {
    pub(super) fn new(device: &Arc<Device>) -> Result<Self, Error> {
        let kinds = [UNIFORM, STORAGE, STORAGE, STORAGE, STORAGE, UNIFORM];
        let layout = SetLayout::new(device, "view", vk::ShaderStageFlags::ALL, &kinds)?;
        let cull_layout =
            SetLayout::new(device, "cull", vk::ShaderStageFlags::COMPUTE, &[STORAGE; 3])?;
        let (sets, source) = ([*layout.raw, *cull_layout.raw], scene_wgsl(0) + CULL_WGSL);
        // SAFETY: the two layouts are the includes' and the culling shader's own.
        let pipeline = |entry| unsafe { ComputePipeline::new(device, &sets, &source, entry) };
        let (reset, cull) = (pipeline("reset")?, pipeline("cull")?);
        Ok(Self {
            layout,
            cull_layout,
            reset,
            cull,
            buffers: vec![],
            prepared: vec![],
            lights: vec![],
        })
    }

    /// Stages each view's constants and lights, and returns their size in bytes.
    pub(super) fn stage(
        &mut self,
        frame: &mut Frame<'_>,
        packet: &FramePacket,
        draws: &BatchDraws,
        (clip, max_lights): (ClipSpace, usize),
    ) -> Result<u64, Error> {
        self.prepared.clear();
        self.buffers.truncate(packet.views().len());
        for (n, view @ PacketView { id, dynamic, blended, .. }) in packet.views().iter().enumerate()
        {
            self.fit_buffers(frame.device(), n, draws)?;
            let record = packet.view_records(view, clip, max_lights, &mut self.lights);
            let constants = frame.stage(&[
                bytemuck::bytes_of(&record),
                &[0; LIGHTS_OFFSET - size_of::<ViewRecord>()],
                bytemuck::cast_slice(&self.lights),
            ])?;
            self.prepared.push(PreparedView {
                id: *id,
                set: self.layout.allocate()?,
                blended_set: self.layout.allocate()?,
                blended: blended.clone(),
                cull_set: self.cull_layout.allocate()?,
                constants,
                primitives: (packet.states().stream_len() + dynamic.len()) as u32,
            });
        }
        Ok(self.prepared.iter().map(|view| view.constants.range).sum())
    }

    fn fit_buffers(
        &mut self,
        device: &Arc<Device>,
        view: usize,
        draws: &BatchDraws,
    ) -> Result<(), Error> {
        use vk::BufferUsageFlags as Usage;
        let command_bytes = 2 * COMMAND_BYTES * draws.ranges.len() as u64;
        let instance_bytes = 4 * u64::from(draws.instances);
        let commands = || Buffer::storage(device, "draws", command_bytes, Usage::INDIRECT_BUFFER);
        let instances = || Buffer::storage(device, "instances", instance_bytes, Usage::empty());
        let Some(buffers) = self.buffers.get_mut(view) else {
            let size = size_of::<ViewConstants>() as u64;
            let usage = Usage::UNIFORM_BUFFER | Usage::STORAGE_BUFFER;
            let constants = Buffer::new(device, "view", size, usage, MemoryUse::Device)?;
            self.buffers.push(ViewBuffers {
                constants,
                commands: commands()?,
                instances: instances()?,
            });
            return Ok(());
        };
        if let Some(commands) = buffers.commands.replacement(command_bytes, commands)? {
            buffers.commands = commands;
        }
        if let Some(instances) = buffers.instances.replacement(instance_bytes, instances)? {
            buffers.instances = instances;
        }
        Ok(())
    }

    /// Culls every view. All views take each step together, so that they share its barrier.
    pub(super) fn record(&self, frame: &Frame<'_>, scene: &SceneBindings<'_>, draws: &BatchDraws) {
        let views = || self.prepared.iter().zip(&self.buffers);
        let each = |uses: fn(&ViewBuffers) -> (&Buffer, Use)| self.buffers.iter().map(uses);

        frame.declare(each(|it| (&it.constants, Use::COPY_TO)));
        for (view, buffers) in views() {
            frame.copy(view.constants, &buffers.constants, 0);
            // SAFETY: the sets were allocated for this frame, and have not been bound.
            unsafe { write_sets(view, buffers, scene) };
        }

        let commands = || each(|it| (&it.commands, Use::COMPUTE_WRITE));
        let constants = each(|it| (&it.constants, Use::ANY_READ));
        frame.declare(commands().chain(constants).chain([(scene.batch_ranges, Use::COMPUTE_READ)]));
        if draws.opaque.is_empty() {
            return;
        }
        for (view, _) in views() {
            let (sets, items) = ([view.set.raw, view.cull_set.raw], 2 * draws.ranges.len() as u32);
            // SAFETY: the sets are written, and there are two commands for each batch.
            unsafe { self.reset.dispatch(frame, &sets, items) };
        }

        frame.declare(commands().chain(each(|it| (&it.instances, Use::COMPUTE_WRITE))));
        for (view, _) in views() {
            // SAFETY: the sets are written, and a batch's range has room for all its primitives.
            unsafe {
                self.cull.dispatch(frame, &[view.set.raw, view.cull_set.raw], view.primitives)
            };
        }
        frame.declare(
            each(|it| (&it.commands, Use::INDIRECT))
                .chain(each(|it| (&it.instances, Use::ANY_READ))),
        );
    }
}

/// # Safety
///
/// None of the view's sets has been bound.
unsafe fn write_sets(view: &PreparedView, buffers: &ViewBuffers, scene: &SceneBindings<'_>) {
    let constants = |offset: usize, bytes: usize| vk::DescriptorBufferInfo {
        buffer: buffers.constants.raw(),
        offset: offset as u64,
        range: bytes as u64,
    };
    let bindings = |instances: &Buffer| {
        let (view, lights) =
            (constants(0, size_of::<ViewRecord>()), constants(LIGHTS_OFFSET, LIGHTS_BYTES));
        let SceneBindings { transforms, previous, states, .. } = scene;
        [view, transforms.whole(), previous.whole(), states.whole(), instances.whole(), lights]
            .map(Binding::Buffer)
    };
    let cull = [scene.batch_ranges, &buffers.commands, &buffers.instances];
    // SAFETY: the caller promises that no set has been bound, and the bindings are in the order of
    // the layouts.
    unsafe {
        view.set.write(&bindings(&buffers.instances));
        view.blended_set.write(&bindings(scene.blend_order));
        view.cull_set.write(&cull.map(|buffer| Binding::Buffer(buffer.whole())));
    }
}
