//! Turns frame packets into uploads, culling and draws.
//!
//! [`Renderer::prepare`] first stages all that a packet needs, which may fail, and then records it:
//! the uploads, the simulation of GPU emitters, the culling of each view, and the sorting of
//! particles. `recorder` records the draws inside the host's pass, and `occlusion` the step
//! between their two phases.

mod builder;
mod depth_collision;
mod draw_desc;
mod mesh_draws;
mod mesh_pass;
mod occlusion;
mod particle_draws;
mod particle_pass;
mod pass_desc;
mod recorder;
mod transforms;
mod vertex_inputs;

use std::sync::Arc;
use std::time::Instant;

use ash::vk;
use framewright::packet::{ClipSpace, FramePacket, Sequence, StateRecord, TransformRecord};
use framewright::scene::{LentPacket, ViewId};
use parking_lot::Mutex;

use crate::assets::{AssetUpload, Assets, Residency};
use crate::base::barrier::Use;
use crate::base::buffer::BufferRef;
use crate::base::device::Device;
use crate::base::error::Error;
use crate::base::frame::Frame;
use crate::base::gpu::Gpu;
use crate::base::setters;
use crate::base::staging::Staged;
use crate::culling::{
    CullTest, Culling, InstanceUpload, SceneBindings, ViewSettings, VisibleReadback,
};
use crate::particles::{ParticleLimits, Particles};
use crate::persistent::{BufferDesc, PersistentBuffer, Upload, UploadPolicy, UploadStats};
use crate::pyramid::PyramidBuilder;
use crate::simulation::{GpuEmitterReport, GpuParticleReadback, Simulation, SimulationStats};
pub use builder::{BuiltEffect, PipelineBuilder};
pub use draw_desc::DrawDesc;
pub use mesh_pass::MeshPass;
pub use particle_draws::{ParticleDraw, ParticlePipeline, ParticleShape};
pub use particle_pass::{ParticlePass, ParticleShading};
pub use pass_desc::{HostShaders, PassDesc};
pub use recorder::{MeshRange, Recorder};
use transforms::{TransformUpload, Transforms};

/// How a [`Renderer`] works.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct RendererDesc {
    /// The host's conventions for depth and Y.
    pub clip_space: ClipSpace,
    /// How transforms, states and instances are uploaded.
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
    /// The most bytes of meshes and textures to upload in a frame. The rest wait for later frames, and
    /// what uses them is not drawn until then. By default there is no limit.
    pub asset_budget: u64,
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
            asset_budget: u64::MAX,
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
        asset_budget: u64,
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
    /// Their instances.
    pub instances: UploadStats,
    /// The GPU emitters.
    pub simulation: SimulationStats,
    /// All that belongs to the scene: primitives, dynamic ones too, instances, batches and assets.
    pub scene_bytes: u64,
    /// The part of that which is meshes and textures, and so counts against the budget.
    pub asset_bytes: u64,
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
    /// Binding 6.
    pub instances: BufferRef<'a>,
}

/// Everything that a frame has staged.
struct StagedFrame {
    assets: AssetUpload,
    transforms: TransformUpload,
    states: Upload,
    instances: InstanceUpload,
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
    transforms: Transforms,
    states: PersistentBuffer<StateRecord>,
    /// How many dynamic primitives follow the persistent ones in `transforms` and `states`.
    dynamic_primitives: usize,
    assets: Assets,
    pub(crate) particles: Particles,
    culling: Culling,
    /// Only the thread that has the frame takes the lock.
    pyramid: Mutex<PyramidBuilder>,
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
            transforms: Transforms::new(device, desc.policy)?,
            states: PersistentBuffer::new(gpu, named("primitive states"))?,
            dynamic_primitives: 0,
            assets: Assets::new(device, desc.asset_budget)?,
            particles: Particles::new(device, limits)?,
            culling: Culling::new(device, desc.policy)?,
            pyramid: PyramidBuilder::new(device)?.into(),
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
        // SAFETY: there are no tests to vouch for.
        unsafe { self.prepare_with_tests(frame, packet, &[]) }
    }

    /// Like [`prepare`](Self::prepare), but views also leave out what the host's tests reject. A test
    /// for a view that the packet lacks is not run.
    ///
    /// # Safety
    ///
    /// Each test's sets and constants suit its shader, and the sets last until the frame has finished.
    pub unsafe fn prepare_with_tests(
        &mut self,
        frame: &mut Frame<'_>,
        packet: &FramePacket,
        tests: &[CullTest<'_>],
    ) -> Result<RenderStats, Error> {
        // SAFETY: the caller promises the same.
        unsafe { self.prepare_from(frame, (packet, None), tests) }
    }

    /// Like [`prepare`](Self::prepare), with one copy less of each move. After an error the packet
    /// is an ordinary one.
    pub fn prepare_lent(
        &mut self,
        frame: &mut Frame<'_>,
        packet: LentPacket<'_>,
    ) -> Result<RenderStats, Error> {
        // SAFETY: there are no tests to vouch for.
        unsafe { self.prepare_lent_with_tests(frame, packet, &[]) }
    }

    /// Both [`prepare_lent`](Self::prepare_lent) and [`prepare_with_tests`](Self::prepare_with_tests).
    ///
    /// # Safety
    ///
    /// As for the latter.
    pub unsafe fn prepare_lent_with_tests(
        &mut self,
        frame: &mut Frame<'_>,
        mut packet: LentPacket<'_>,
        tests: &[CullTest<'_>],
    ) -> Result<RenderStats, Error> {
        // SAFETY: the caller promises the same.
        let stats = unsafe { self.prepare_from(frame, (&packet, Some(&packet)), tests) }?;
        packet.set_taken();
        Ok(stats)
    }

    /// # Safety
    ///
    /// As for [`prepare_with_tests`](Self::prepare_with_tests).
    unsafe fn prepare_from(
        &mut self,
        frame: &mut Frame<'_>,
        (packet, lent): (&FramePacket, Option<&LentPacket<'_>>),
        tests: &[CullTest<'_>],
    ) -> Result<RenderStats, Error> {
        profiling::scope!("prepare frame");
        let trace =
            frame.gpu.scheduler.as_ref().and_then(|it| Some((it.trace_writer()?, Instant::now())));
        self.device().check_is(frame.device())?;
        tests.iter().try_for_each(|test| test.check(self.device()))?;
        packet.sequence().follows(self.sequence)?;
        self.prepared_in = None;
        self.assets.check(packet)?;
        if packet.sequence().is_complete() {
            // Staging drops the assets, so if it fails only another complete packet can follow.
            self.sequence = Sequence::default();
        }
        let staged = self.stage(frame, (packet, lent), tests)?;
        let stats = staged.stats;

        frame.pass(c"upload scene", |frame| self.record_uploads(frame, staged));
        self.simulation.record(frame);
        if !packet.views().is_empty() {
            let scene = SceneBindings {
                transforms: self.transforms.buffer.current(),
                previous: self.transforms.buffer.previous(),
                states: self.states.current(),
                materials: self.assets.material_records(),
            };
            // SAFETY: the views were staged with these tests, for which the caller vouches.
            frame.pass(c"cull", |frame| unsafe { self.culling.record_early(frame, scene, tests) });
        }
        let constants = |view: usize| &self.culling.buffers[view].constants;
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

    fn stage(
        &mut self,
        frame: &mut Frame<'_>,
        (packet, lent): (&FramePacket, Option<&LentPacket<'_>>),
        tests: &[CullTest<'_>],
    ) -> Result<StagedFrame, Error> {
        let (dynamic_transforms, dynamic_states) = packet.dynamic_primitives();
        let extra = dynamic_states.len();
        let transforms = self.transforms.stage(frame, (packet, lent), extra)?;
        let states = self.states.stage_delta(frame, packet.states(), extra)?;
        let mut dynamic = None;
        if extra > 0 {
            let transforms = frame.stage(&[bytemuck::cast_slice(dynamic_transforms)])?;
            dynamic = Some([transforms, frame.stage(&[bytemuck::cast_slice(dynamic_states)])?]);
        }

        let assets = self.assets.stage(frame, packet)?;
        let (instances, culling_bytes) =
            self.culling.stage_scene(frame, packet, &mut self.assets)?;
        let simulation = self.simulation.stage(frame, packet, self.desc.wait_for_pipelines)?;
        let (scene, sources) = ((packet, self.culling.blend_details()), self.simulation.sources());
        let particle_bytes = self.particles.stage(frame, scene, &mut self.assets, sources)?;
        let RendererDesc { clip_space, max_lights, .. } = self.desc;
        let settings =
            ViewSettings { clip_space, max_lights, tests, bands: self.particles.primitive_bands() };
        let view_bytes = self.culling.stage_views(frame, packet, &self.assets, settings)?;

        let ((moves, interpolation_bytes), (asset_bytes, material_bytes)) =
            (transforms.stats(), assets.bytes());
        let stats = RenderStats {
            transforms: moves,
            states: states.stats,
            instances: instances.stats(),
            simulation,
            scene_bytes: moves.bytes
                + interpolation_bytes
                + states.stats.bytes
                + dynamic.iter().flatten().map(|staged| staged.range).sum::<u64>()
                + culling_bytes
                + asset_bytes
                + material_bytes,
            asset_bytes,
            view_bytes,
            particle_bytes,
        };
        Ok(StagedFrame { assets, transforms, states, instances, dynamic, stats })
    }

    fn record_uploads(&mut self, frame: &Frame<'_>, staged: StagedFrame) {
        self.assets.record(frame, staged.assets);
        self.transforms.record(frame, staged.transforms);
        self.states.record(frame, staged.states);
        self.culling.record_uploads(frame, staged.instances);

        let (transforms, states) = (self.transforms.buffer.current(), self.states.current());
        if let Some([dynamic_transforms, dynamic_states]) = staged.dynamic {
            frame.declare([(transforms, Use::COPY_TO), (states, Use::COPY_TO)]);
            frame.copy(dynamic_transforms, transforms, self.transforms.buffer.buffer().bytes());
            frame.copy(dynamic_states, states, self.states.buffer().bytes());
        }
        let all = [transforms, self.transforms.buffer.previous(), states].into_iter();
        let all = all.chain(self.culling.uploaded()).map(|buffer| (buffer, Use::SCENE_READ));
        frame.declare(all.chain(self.assets.material_records().map(|it| (it, Use::SHADING_READ))));
    }

    /// Changes how transforms, states and instances are uploaded.
    pub fn set_policy(&mut self, policy: UploadPolicy) {
        self.transforms.buffer.set_policy(policy);
        self.states.set_policy(policy);
        self.culling.set_policy(policy);
    }

    /// Changes the [budget](RendererDesc#structfield.asset_budget) for meshes and textures, such as
    /// to lift it behind a loading screen.
    pub fn set_asset_budget(&mut self, bytes: u64) {
        self.assets.budget = bytes;
    }

    /// What tells any thread which meshes and textures have been uploaded.
    pub fn residency(&self) -> Residency {
        self.assets.residency.clone()
    }

    /// Has the next frame make room for so many primitives and instances in all, which then stays
    /// until the next call. Without that, a large buffer grows over several frames.
    pub fn reserve(&mut self, primitives: usize, instances: usize) -> Result<(), Error> {
        self.states.check_room(primitives)?;
        self.culling.reserve(primitives, instances)?;
        self.states.reserve(primitives)?;
        self.transforms.buffer.reserve(primitives)
    }

    /// The primitives' buffers, as the last packet left them.
    pub fn buffers(&self) -> SceneBuffers<'_> {
        let count = self.states.len() + self.dynamic_primitives;
        let transform_bytes = PersistentBuffer::<TransformRecord>::bytes(count);
        SceneBuffers {
            transforms: self.transforms.buffer.current().first(transform_bytes),
            previous_transforms: self.transforms.buffer.previous().first(transform_bytes),
            states: self.states.current().first(PersistentBuffer::<StateRecord>::bytes(count)),
            instances: self.culling.instances(),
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
        *self.culling.kernels.scene_layout.raw
    }

    /// That layout with what `fw_drawn_id` reads too, for the host's own pipelines that draw
    /// [`IndirectDraws`](crate::IndirectDraws).
    pub fn draw_set_layout(&self) -> vk::DescriptorSetLayout {
        *self.culling.kernels.draw_layout.raw
    }

    /// A view's set of the [first layout](Self::set_layout). It is for this frame alone, and for any shader stage.
    pub fn descriptor_set(
        &self,
        frame: &Frame<'_>,
        view: ViewId,
    ) -> Result<vk::DescriptorSet, Error> {
        Ok(self.culling.views[self.prepared(frame, view)?].scene_set.raw)
    }

    /// Records a copy of what a view that was prepared in this frame sees. With occlusion, that is
    /// known only after [`cull_occluded`](Self::cull_occluded).
    pub fn read_visible(
        &self,
        frame: &mut Frame<'_>,
        view: ViewId,
    ) -> Result<VisibleReadback, Error> {
        self.culling.read_visible(frame, self.prepared(frame, view)?)
    }

    /// The views of the last packet.
    pub fn views(&self) -> impl Iterator<Item = ViewId> {
        self.culling.views.iter().map(|view| view.id)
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

    /// The index of a view that was prepared in this frame.
    pub(crate) fn prepared(&self, frame: &Frame<'_>, view: ViewId) -> Result<usize, Error> {
        self.device().check_is(frame.device())?;
        self.view_index(view)
    }

    fn view_index(&self, view: ViewId) -> Result<usize, Error> {
        self.recorder()?;
        self.culling.views.iter().position(|it| it.id == view).ok_or(Error::NotPrepared)
    }
}
