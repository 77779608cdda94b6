//! Turns frame packets into uploads, culling and draws.
//!
//! [`Renderer::prepare`] first stages all that a packet needs, which may fail, and then records it:
//! the uploads, the simulation of GPU emitters, the culling of each view, and the sorting of
//! particles. `mesh_draws` and `particle_pass` record the draws, inside the host's pass.

mod batches;
mod mesh_draws;
mod mesh_pass;
mod particle_pass;
mod views;
mod visible;

use std::sync::Arc;
use std::time::Instant;

use ash::vk;
use framewright::packet::{
    BlendedPrimitive, ClipSpace, FramePacket, Sequence, StateRecord, TransformRecord,
};
use framewright::scene::ViewId;
use framewright_shaders::internal::BatchRange;

use crate::assets::{AssetUpload, Assets};
use crate::base::barrier::Use;
use crate::base::buffer::BufferRef;
use crate::base::device::Device;
use crate::base::error::Error;
use crate::base::frame::Frame;
use crate::base::gpu::Gpu;
use crate::base::setters;
use crate::base::staging::Staged;
use crate::particles::{ParticleLimits, Particles};
use crate::persistent::{BufferDesc, PersistentBuffer, Upload, UploadPolicy, UploadStats};
use crate::simulation::{GpuEmitterReport, GpuParticleReadback, Simulation, SimulationStats};
use batches::BatchDraws;
pub use mesh_draws::{DrawDesc, Phase};
pub use mesh_pass::{HostShaders, MeshPass};
pub use particle_pass::ParticlePass;
use views::{PreparedView, SceneBindings, ViewBuffers, Views};
pub use visible::VisibleReadback;

/// How a [`Renderer`] works.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct RendererDesc {
    /// The host's conventions for depth and Y.
    pub clip_space: ClipSpace,
    /// How transforms and states are uploaded.
    pub policy: UploadPolicy,
    /// How many of the nearest point lights shade a view, up to 256. Every pixel pays for each.
    pub max_lights: usize,
    /// Into how many draws a particle renderer may be split, from 1 to 16, so that its instances lie
    /// both before and behind other blended ones. One that is split is sorted, even if it is additive.
    pub max_particle_bands: usize,
    /// Whether a frame waits for the pipelines of new GPU emitters, as an offline render should.
    /// Otherwise their steps wait, while a worker of the [`Gpu`]'s scheduler builds them.
    pub wait_for_pipelines: bool,
    /// A GPU emitter with room for at most this many particles, up to 65,536, is simulated by one work
    /// group in one dispatch. That saves barriers, and leaves most of the GPU to other emitters.
    pub small_emitter_particles: usize,
}

impl Default for RendererDesc {
    fn default() -> Self {
        Self {
            clip_space: ClipSpace::default(),
            policy: UploadPolicy::default(),
            max_lights: 32,
            max_particle_bands: 16,
            wait_for_pipelines: false,
            small_emitter_particles: 4096,
        }
    }
}

impl RendererDesc {
    setters! {
        clip_space: ClipSpace,
        policy: UploadPolicy,
        max_lights: usize,
        max_particle_bands: usize,
        wait_for_pipelines: bool,
        small_emitter_particles: usize,
    }
}

/// What preparing one frame uploaded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RenderStats {
    /// The persistent primitives' transforms.
    pub transforms: UploadStats,
    /// Their states.
    pub states: UploadStats,
    /// The GPU emitters.
    pub simulation: SimulationStats,
    /// All that belongs to the scene: primitives, dynamic ones too, batches, meshes and textures.
    pub scene_bytes: u64,
    /// All that belongs to the views: constants, lights and the order of blending.
    pub view_bytes: u64,
    /// The particles that any view sees, and their instances' transforms for each view. A texture
    /// counts here too, in the first frame that draws it on particles.
    pub particle_bytes: u64,
}

/// The primitives' buffers, for a host that makes its own descriptor sets. Dynamic primitives
/// follow the persistent ones.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SceneBuffers<'a> {
    /// Binding 1 of the includes.
    pub transforms: BufferRef<'a>,
    /// Binding 2. A record means something only if its primitive moved in this frame.
    pub previous_transforms: BufferRef<'a>,
    /// Binding 3.
    pub states: BufferRef<'a>,
}

/// Everything that a frame has staged.
struct StagedFrame {
    assets: AssetUpload,
    transforms: Upload,
    states: Upload,
    batch_ranges: Upload,
    blend_order: Upload,
    /// The dynamic primitives' transforms and states, if there are any.
    dynamic: Option<[Staged; 2]>,
    stats: RenderStats,
}

/// The GPU's copy of one scene.
///
/// In each frame, [`prepare`](Self::prepare) takes a packet outside the host's pass, and
/// [`draw`](Self::draw) draws any of its views inside one.
#[derive(Debug)]
pub struct Renderer {
    desc: RendererDesc,
    transforms: PersistentBuffer<TransformRecord>,
    states: PersistentBuffer<StateRecord>,
    batch_ranges: PersistentBuffer<BatchRange>,
    blend_order: PersistentBuffer<BlendedPrimitive>,
    /// How many dynamic primitives follow the persistent ones in `transforms` and `states`.
    dynamic_primitives: usize,
    assets: Assets,
    pub(crate) particles: Particles,
    batch_draws: BatchDraws,
    views: Views,
    simulation: Simulation,
    /// The sequence of the last packet that was applied.
    sequence: Sequence,
    /// The frame whose `prepare` succeeded, unless one has failed since.
    prepared_in: Option<u64>,
}

impl Renderer {
    /// A renderer that holds nothing. Its first packet is a scene's first, or follows a resend.
    pub fn new(gpu: &Gpu, desc: RendererDesc) -> Result<Self, Error> {
        let device = &gpu.device;
        let limits = ParticleLimits { lights: desc.max_lights, bands: desc.max_particle_bands };
        let named = |name: &str| BufferDesc::new(name).policy(desc.policy);
        Ok(Self {
            desc,
            transforms: PersistentBuffer::create(device, named("primitive transforms"), true)?,
            states: PersistentBuffer::new(gpu, named("primitive states"))?,
            batch_ranges: PersistentBuffer::new(gpu, BufferDesc::new("batches"))?,
            blend_order: PersistentBuffer::new(gpu, BufferDesc::new("blend order"))?,
            dynamic_primitives: 0,
            assets: Assets::new(device)?,
            particles: Particles::new(device, limits)?,
            batch_draws: BatchDraws::default(),
            views: Views::new(device)?,
            simulation: Simulation::new(device, desc.small_emitter_particles)?,
            sequence: Sequence::default(),
            prepared_in: None,
        })
    }

    /// Records a packet's uploads, and the culling of each of its views.
    ///
    /// After an error nothing has been recorded, and nothing can be drawn. To lose no change, prepare
    /// the same packet again, or [merge](FramePacket::merge) the next one into it.
    pub fn prepare(
        &mut self,
        frame: &mut Frame<'_>,
        packet: &FramePacket,
    ) -> Result<RenderStats, Error> {
        profiling::scope!("prepare frame");
        let trace =
            frame.gpu.scheduler.as_ref().and_then(|it| Some((it.trace_writer()?, Instant::now())));
        self.device().check_is(frame.device())?;
        packet.sequence().follows(self.sequence)?;
        self.prepared_in = None;
        if packet.sequence().is_complete() {
            // Staging drops the assets, so if it fails only another complete packet can follow.
            self.sequence = Sequence::default();
        }
        let staged = self.stage(frame, packet)?;
        let stats = staged.stats;

        frame.pass(c"upload scene", |frame| self.record_uploads(frame, staged));
        self.simulation.record(frame);
        if !packet.views().is_empty() {
            frame.pass(c"cull", |frame| {
                self.views.record(frame, &self.bindings(), &self.batch_draws)
            });
        }
        let constants = |view: usize| &self.views.buffers[view].constants;
        self.particles.record(frame, self.simulation.sources(), constants);
        self.particles.commit();
        self.dynamic_primitives = packet.dynamic_primitives().0.len();
        (self.sequence, self.prepared_in) = (packet.sequence(), Some(frame.number()));
        if let Some((trace, start)) = trace {
            trace.zone("prepare frame", start..Instant::now());
            trace.counter("scene bytes uploaded", stats.scene_bytes as f64);
            trace.counter("view bytes uploaded", stats.view_bytes as f64);
            trace.counter("particle bytes uploaded", stats.particle_bytes as f64);
        }
        Ok(stats)
    }

    fn stage(&mut self, frame: &mut Frame<'_>, packet: &FramePacket) -> Result<StagedFrame, Error> {
        let (dynamic_transforms, dynamic_states) = packet.dynamic_primitives();
        let extra = dynamic_states.len();
        let transforms = self.transforms.stage_delta(frame, packet.transforms(), extra)?;
        let states = self.states.stage_delta(frame, packet.states(), extra)?;
        let mut dynamic = None;
        if extra > 0 {
            let transforms = frame.stage(&[bytemuck::cast_slice(dynamic_transforms)])?;
            dynamic = Some([transforms, frame.stage(&[bytemuck::cast_slice(dynamic_states)])?]);
        }

        let assets = self.assets.stage(frame, packet)?;
        self.batch_draws.update(packet, &self.assets);
        let batch_ranges = self.batch_ranges.stage_stream(frame, &self.batch_draws.ranges)?;
        let blend_order = self.blend_order.stage_delta(frame, packet.blend_order(), 0)?;
        let settings = (self.desc.clip_space, self.desc.max_lights);
        let constant_bytes = self.views.stage(frame, packet, &self.batch_draws, settings)?;

        let stats = RenderStats {
            transforms: transforms.stats,
            states: states.stats,
            simulation: self.simulation.stage(frame, packet, self.desc.wait_for_pipelines)?,
            scene_bytes: [&transforms, &states, &batch_ranges]
                .iter()
                .map(|it| it.stats.bytes)
                .sum::<u64>()
                + dynamic.iter().flatten().map(|staged| staged.range).sum::<u64>()
                + assets.bytes(),
            view_bytes: constant_bytes + blend_order.stats.bytes,
            particle_bytes: self.particles.stage(
                frame,
                packet,
                &mut self.assets,
                self.simulation.sources(),
            )?,
        };
        Ok(StagedFrame { assets, transforms, states, batch_ranges, blend_order, dynamic, stats })
    }

    fn record_uploads(&mut self, frame: &Frame<'_>, staged: StagedFrame) {
        self.assets.record(frame, staged.assets);
        self.transforms.record(frame, staged.transforms);
        self.states.record(frame, staged.states);
        self.blend_order.record(frame, staged.blend_order);
        self.batch_ranges.record(frame, staged.batch_ranges);
        self.batch_draws.ranges.mark_sent();

        let SceneBindings { transforms, previous, states, blend_order, .. } = self.bindings();
        if let Some([dynamic_transforms, dynamic_states]) = staged.dynamic {
            frame.declare([(transforms, Use::COPY_TO), (states, Use::COPY_TO)]);
            frame.copy(dynamic_transforms, transforms, self.transforms.buffer().bytes());
            frame.copy(dynamic_states, states, self.states.buffer().bytes());
        }
        frame.declare(
            [transforms, previous, states, blend_order].map(|buffer| (buffer, Use::ANY_READ)),
        );
    }

    /// Changes how transforms and states are uploaded.
    pub fn set_policy(&mut self, policy: UploadPolicy) {
        self.transforms.set_policy(policy);
        self.states.set_policy(policy);
    }

    /// The primitives' buffers, as the last packet left them.
    pub fn buffers(&self) -> SceneBuffers<'_> {
        let count = self.states.len() + self.dynamic_primitives;
        let transform_bytes = PersistentBuffer::<TransformRecord>::bytes(count);
        SceneBuffers {
            transforms: self.transforms.current().first(transform_bytes),
            previous_transforms: self.transforms.previous().first(transform_bytes),
            states: self.states.current().first(PersistentBuffer::<StateRecord>::bytes(count)),
        }
    }

    /// The counts and bounds of each running instance's GPU emitters. Nothing waits for them: they
    /// are those of the last frame that has been [reported finished](Gpu::frame_finished).
    pub fn gpu_emitters(&self) -> impl Iterator<Item = GpuEmitterReport> {
        self.simulation.reports()
    }

    /// Records a copy of the particles of all GPU emitters, as this frame's packet left them.
    pub fn read_gpu_particles(&self, frame: &mut Frame<'_>) -> Result<GpuParticleReadback, Error> {
        self.device().check_is(frame.device())?;
        if self.prepared_in != Some(frame.number()) {
            return Err(Error::NotPrepared);
        }
        self.simulation.read(frame)
    }

    /// The layout of the set that the shader includes read, for the host's own pipelines.
    pub fn set_layout(&self) -> vk::DescriptorSetLayout {
        *self.views.layout.raw
    }

    /// A view's set of that layout. It is for this frame alone, and for any shader stage.
    pub fn descriptor_set(
        &self,
        frame: &Frame<'_>,
        view: ViewId,
    ) -> Result<vk::DescriptorSet, Error> {
        Ok(self.prepared(frame, view)?.0.set.raw)
    }

    /// The views of the last packet.
    pub fn views(&self) -> impl Iterator<Item = ViewId> {
        self.views.prepared.iter().map(|view| view.id)
    }

    /// The conventions that it was made with.
    pub fn clip_space(&self) -> ClipSpace {
        self.desc.clip_space
    }

    pub(crate) fn device(&self) -> &Arc<Device> {
        self.states.current().device()
    }

    /// Refuses pipelines that were made for another device, or whose depth test is the wrong way round.
    pub(crate) fn check_suits(&self, device: &Device, reversed_depth: bool) -> Result<(), Error> {
        self.device().check_is(device)?;
        if reversed_depth == self.clip_space().reversed_depth {
            return Ok(());
        }
        Err(Error::Unsupported(
            "a pass that was made with the other setting of `reversed_depth`".into(),
        ))
    }

    pub(crate) fn check_prepared(&self, frame: &Frame<'_>, view: ViewId) -> Result<(), Error> {
        self.prepared(frame, view).map(drop)
    }

    fn prepared(
        &self,
        frame: &Frame<'_>,
        id: ViewId,
    ) -> Result<(&PreparedView, &ViewBuffers), Error> {
        self.device().check_is(frame.device())?;
        let mut views = self.views.prepared.iter().zip(&self.views.buffers);
        let view = views.find(|(view, _)| view.id == id);
        view.filter(|_| self.prepared_in == Some(frame.number())).ok_or(Error::NotPrepared)
    }

    fn bindings(&self) -> SceneBindings<'_> {
        SceneBindings {
            transforms: self.transforms.current(),
            previous: self.transforms.previous(),
            states: self.states.current(),
            batch_ranges: self.batch_ranges.current(),
            blend_order: self.blend_order.current(),
        }
    }
}
