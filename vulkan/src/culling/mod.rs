//! Finds what each view sees on the GPU, and turns that into indirect draws.
//!
//! The CPU only lays out places, and only for what changed: `members` ranks the primitives within
//! their batches, `batches` gives each batch a *visibility bit* for each rank and level of detail,
//! and `slots` orders the draw commands. Then `passes` records, for every view:
//!
//! 1. **Cull.** Each primitive, each group of instances and each instance of a visible group is held
//!    against the frustum. What passes becomes a *candidate*, and sets its bit.
//! 2. **The host's test**, if there is one, clears the bits of the candidates that it rejects.
//! 3. **List.** A prefix sum of the bits gives each its entry in the *instance list*, and each command
//!    its count. So the order of drawing is that of the bits, in every frame.
//!
//! That is the *early* phase. With occlusion, it leaves out what was occluded in the last frame. Once
//! the host has drawn it, every candidate is held against that depth, and those that are visible and
//! were left out are listed for the *late* phase. The history thus decides only when something is
//! drawn, and never whether.

mod batches;
mod blended;
mod draws;
mod host_test;
mod kernels;
mod members;
mod passes;
mod slots;
mod view;
mod visible;

use std::sync::Arc;

use framewright::packet::{BlendedDetail, ClipSpace, FramePacket, MeshInstanceRecord, PacketView};
use framewright_shaders::internal::{
    CullConstants, DispatchCommand, InstanceGroup, ListHeader, ViewConstants,
};
use framewright_shaders::records::{LightRecord, ViewRecord};

use crate::assets::Assets;
use crate::base::buffer::{Buffer, BufferRef};
use crate::base::device::Device;
use crate::base::error::Error;
use crate::base::frame::Frame;
use crate::base::staging::Staged;
use crate::persistent::{BufferDesc, PersistentBuffer, Upload, UploadPolicy, UploadStats};
use batches::BatchLayout;
use blended::BlendedRuns;
pub use draws::{IndirectDraws, Phase};
pub use host_test::{CullPass, CullTest};
use kernels::{KERNELS, Kernel, Kernels};
use members::Members;
pub(crate) use passes::SceneBindings;
pub(crate) use slots::DrawState;
pub(crate) use view::PreparedView;
use view::{HEADER_BYTES, ViewBuffers, ViewSizes};
pub use visible::{Visible, VisibleReadback};

/// The uploads of a packet's instances and their groups.
#[derive(Debug)]
pub(crate) struct InstanceUpload([Upload; 2]);

impl InstanceUpload {
    pub(crate) fn stats(&self) -> UploadStats {
        self.0[0].stats
    }
}

/// What staging the views needs beside the packet.
#[derive(Clone, Copy)]
pub(crate) struct ViewSettings<'a> {
    pub(crate) clip_space: ClipSpace,
    pub(crate) max_lights: usize,
    pub(crate) tests: &'a [CullTest<'a>],
    /// For each entry of the blend order, the band of particles that it is drawn before.
    pub(crate) bands: &'a [u8],
}

#[derive(Debug)]
pub(crate) struct Culling {
    instances: PersistentBuffer<MeshInstanceRecord>,
    groups: PersistentBuffer<InstanceGroup>,
    members: Members,
    layout: BatchLayout,
    blended: BlendedRuns,
    pub(crate) kernels: Kernels,
    /// The first slot of each run that one call with a count draws, and a staged copy of that.
    counted_starts: Vec<u32>,
    staged_starts: Staged,
    pub(crate) buffers: Vec<ViewBuffers>,
    /// One for each entry of `buffers`.
    pub(crate) views: Vec<PreparedView>,
    /// Working memory for one view's lights.
    lights: Vec<LightRecord>,
}

impl Culling {
    pub(crate) fn new(device: &Arc<Device>, policy: UploadPolicy) -> Result<Self, Error> {
        let named = |name: &str| BufferDesc::new(name).policy(policy);
        Ok(Self {
            instances: PersistentBuffer::create(device, named("the buffer of instances"), false)?,
            groups: PersistentBuffer::create(device, BufferDesc::new("instance groups"), false)?,
            members: Members::new(device)?,
            layout: BatchLayout::new(device)?,
            blended: BlendedRuns::new(device)?,
            kernels: Kernels::new(device)?,
            counted_starts: Vec::new(),
            staged_starts: Staged::default(),
            buffers: Vec::new(),
            views: Vec::new(),
            lights: Vec::new(),
        })
    }

    pub(crate) fn set_policy(&mut self, policy: UploadPolicy) {
        self.instances.set_policy(policy);
    }

    /// The primitives' own buffers, which have larger records, have room for so many.
    pub(crate) fn reserve(&mut self, primitives: usize, instances: usize) -> Result<(), Error> {
        self.instances.reserve(instances)?;
        self.members.list.reserve(primitives)?;
        self.members.first_ranks.reserve(primitives)
    }

    pub(crate) fn instances(&self) -> BufferRef<'_> {
        self.instances.buffer()
    }

    /// The details of all views' blended primitives, as of the last packet that was staged.
    pub(crate) fn blend_details(&self) -> &[BlendedDetail] {
        &self.blended.details
    }

    fn device(&self) -> &Arc<Device> {
        self.instances.current().device()
    }

    /// Applies a packet's changes, which `assets` has applied, and stages what they change on the GPU.
    /// It also returns the size of that in bytes.
    pub(crate) fn stage_scene(
        &mut self,
        frame: &mut Frame<'_>,
        packet: &FramePacket,
        assets: &mut Assets,
    ) -> Result<(InstanceUpload, u64), Error> {
        // This comes first, since it refuses more instances than ranks can count.
        let instances = self.instances.stage_delta(frame, packet.instances(), 0)?;
        let groups = self.groups.stage_delta(frame, packet.instance_groups(), 0)?;
        self.members.apply(packet);
        self.layout.apply(packet, &mut self.members, assets);
        self.blended.apply(packet);
        let bytes = instances.stats.bytes
            + groups.stats.bytes
            + self.members.list.stage(frame)?
            + self.members.first_ranks.stage(frame)?
            + self.layout.records.stage(frame)?
            + self.layout.slots.stage(frame)?;
        Ok((InstanceUpload([instances, groups]), bytes))
    }

    /// Stages each view's constants, lights and blended primitives, and returns their size in bytes.
    pub(crate) fn stage_views(
        &mut self,
        frame: &mut Frame<'_>,
        packet: &FramePacket,
        assets: &Assets,
        settings: ViewSettings<'_>,
    ) -> Result<u64, Error> {
        self.counted_starts.clear();
        if self.device().draw_features.draw_count {
            let (slots, most) = (&self.layout.slots.records, self.most_draws());
            let runs = self.layout.order.runs(slots, most, |_| false);
            self.counted_starts.extend(runs.map(|(_, run)| run.start as u32));
        }
        if !self.counted_starts.is_empty() {
            self.staged_starts = frame.stage(&[bytemuck::cast_slice(&self.counted_starts)])?;
        }

        self.views.clear();
        self.buffers.truncate(packet.views().len());
        for (index, view) in packet.views().iter().enumerate() {
            let scene = (&self.layout.batches[..], assets);
            let runs = self.blended.add_view(view.blended.clone(), settings.bands, scene);
            let constants = self.constants(view, &runs)?;
            let (blended, dynamic) = (view.blended.len() as u64, packet.dynamic_primitives().1);
            let primitives = packet.states().stream_len() + dynamic.len();
            let sizes = ViewSizes {
                candidates: self.layout.held.entries + blended,
                groups: packet.instance_groups().stream_len() as u64,
                entries: self.layout.end.entries + blended,
                indices: primitives.max(packet.instances().stream_len()) as u64,
            };
            if index == self.buffers.len() {
                self.buffers.push(ViewBuffers::new(frame.device())?);
            }
            self.buffers[index].fit(&constants, sizes)?;

            let record = packet.view_records(
                view,
                settings.clip_space,
                settings.max_lights,
                &mut self.lights,
            );
            let staged = frame.stage(&[
                bytemuck::bytes_of(&record),
                &[0; ViewConstants::LIGHTS_OFFSET - size_of::<ViewRecord>()],
                bytemuck::cast_slice(&self.lights),
            ])?;
            let headers = [blended as u32, 0]
                .map(|count| ListHeader { dispatch: DispatchCommand::of_items(count), count });
            let headers = frame.stage(&[bytemuck::bytes_of(&headers)])?.range(HEADER_BYTES);
            let mut kernel_sets = [const { None }; KERNELS.len()];
            for (kernel, ..) in KERNELS {
                if self.has_work(kernel, &constants, sizes) {
                    let layout = self.kernels.build(frame.device(), kernel)?;
                    kernel_sets[kernel as usize] = Some(layout.allocate()?);
                }
            }
            let is_tested = settings.tests.iter().any(|test| test.view == view.id);
            self.views.push(PreparedView {
                id: view.id,
                position: view.view.position,
                clip_from_relative: view.view.clip_from_relative(settings.clip_space),
                scene_set: self.kernels.scene_layout.allocate()?,
                draw_set: self.kernels.draw_layout.allocate()?,
                test_set: is_tested.then(|| self.kernels.test_layout.allocate()).transpose()?,
                kernel_sets,
                constants,
                staged,
                headers: [headers, headers.offset(headers.offset + HEADER_BYTES)],
                blended: view.blended.clone(),
                runs,
                awaits_occlusion: view.view.occlusion.into(),
            });
        }
        self.blended.finish();
        let constants: u64 = self.views.iter().map(|view| view.staged.range).sum();
        Ok(constants + self.blended.candidates.stage(frame)? + self.blended.records.stage(frame)?)
    }

    /// The most commands that one call can draw.
    fn most_draws(&self) -> usize {
        let device = self.device();
        if device.draw_features.multi_draw {
            device.limits.max_draw_indirect_count as usize
        } else {
            1
        }
    }

    /// The constants of a view with these blended runs, for its early phase.
    fn constants(
        &self,
        view: &PacketView,
        runs: &std::ops::Range<usize>,
    ) -> Result<CullConstants, Error> {
        let blended_bits = view.blended.len().next_multiple_of(32) as u32;
        // A phase has one bit more than it uses, so that the bits below its end can be counted.
        let block = 32 * u64::from(CullConstants::SCAN_BLOCK);
        let bits = (u64::from(blended_bits) + self.layout.end.bits + 1).next_multiple_of(block);
        let Ok(bits) = u32::try_from(bits) else {
            return Err(Error::Unsupported(
                "more than 2³² pairs of an instance and a level".into(),
            ));
        };
        let (phases, slots) =
            (1 + u32::from(view.view.occlusion), self.layout.slots.records.len() as u32);
        let commands = slots + runs.len() as u32;
        Ok(CullConstants {
            lod_origin: (view.lod.position - view.view.position).as_vec3().into(),
            lod_scale: view.lod.scale,
            items: 0,
            flags: (u32::from(view.lod.is_perspective) * CullConstants::PERSPECTIVE)
                | (u32::from(self.device().draw_features.multi_draw)
                    * CullConstants::FIRST_INSTANCE),
            phase: 0,
            phases,
            phase_words: bits / 32,
            blended_bits,
            blended_entry: self.layout.end.entries as u32,
            slots,
            commands,
            first_run: runs.start as u32,
            // The entries are bound apart, at an offset that every device allows.
            list_start: (phases * commands + 1).next_multiple_of(64),
            counted_draws: self.counted_starts.len() as u32,
        })
    }

    fn has_work(&self, kernel: Kernel, constants: &CullConstants, sizes: ViewSizes) -> bool {
        let has_slots = constants.slots > 0;
        let blocks = constants.phase_words / CullConstants::SCAN_BLOCK;
        constants.commands > 0
            && match kernel {
                Kernel::CullPrimitives => has_slots && !self.members.list.records.is_empty(),
                Kernel::CullGroups | Kernel::CullInstances => has_slots && sizes.groups > 0,
                Kernel::CullOccluded => constants.phases > 1,
                Kernel::SumWords => blocks > DispatchCommand::THREADS,
                Kernel::SumBlocks | Kernel::WriteEntries | Kernel::WriteCommands => true,
                Kernel::CompactCommands => constants.counted_draws > 0,
            }
    }

    /// Records what has been staged, but for the views' constants.
    pub(crate) fn record_uploads(&mut self, frame: &Frame<'_>, upload: InstanceUpload) {
        let InstanceUpload([instances, groups]) = upload;
        self.instances.record(frame, instances);
        self.groups.record(frame, groups);
        self.members.list.record(frame);
        self.members.first_ranks.record(frame);
        self.layout.records.record(frame);
        self.layout.slots.record(frame);
        self.blended.candidates.record(frame);
        self.blended.records.record(frame);
    }

    /// The buffers that [`record_uploads`](Self::record_uploads) writes.
    pub(crate) fn uploaded(&self) -> [&Buffer; 8] {
        [
            self.instances.current(),
            self.groups.current(),
            self.members.list.buffer(),
            self.members.first_ranks.buffer(),
            self.layout.records.buffer(),
            self.layout.slots.buffer(),
            self.blended.candidates.buffer(),
            self.blended.records.buffer(),
        ]
    }
}
