//! Culls and sorts particles, and lists their draws. `renderer/particle_draws.rs` records those.
//!
//! Everything works from [`ParticleSource`]s, whose counts only the GPU needs to know. The CPU's work and
//! the number of commands follow the instances and the renderers, never the particles.

mod bands;
mod cull;
mod draw;
mod draw_state;
mod draws;
mod lights;
pub(crate) mod overflow;
mod quads;
mod sort;
pub(crate) mod source;
mod style;
mod tiles;
mod upload;

use std::ops::Range;
use std::sync::Arc;

use ash::vk;
use framewright::glam::{DMat4, DVec3, Vec3};
use framewright::packet::{BlendedDetail, ClipSpace, FramePacket, Frustum};
use framewright::scene::View;

use crate::assets::Assets;
use crate::base::buffer::Buffer;
use crate::base::descriptors::SetLayout;
use crate::base::device::Device;
use crate::base::error::Error;
use crate::base::frame::{Commands, Frame};
pub(crate) use draw::{Draw, ParticleCall};
pub(crate) use draw_state::{DrawState, Shape};
use draws::ParticleDraws;
use source::ParticleSource;
use upload::Uploads;

/// The host's limits on what one view's particles may cost.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ParticleLimits {
    /// The most point lights that shade a view.
    pub(crate) lights: usize,
    /// The most draw calls that one renderer is split into.
    pub(crate) bands: usize,
}

/// What culling and sorting need of a view.
#[derive(Debug)]
struct ParticleView {
    position: DVec3,
    forward: Vec3,
    layers: u32,
    frustum: Frustum,
    draw_distance: f32,
    clip_from_relative: DMat4,
    /// Whether its particles are listed only once its depth pyramid has been built.
    has_occlusion: bool,
    /// Its part of the blend order.
    blended: Range<usize>,
}

impl ParticleView {
    fn new(view: &View, blended: Range<usize>) -> Self {
        Self {
            position: view.position,
            forward: (view.rotation.as_dquat().normalize() * DVec3::NEG_Z).as_vec3(),
            layers: view.layers,
            frustum: view.frustum(),
            draw_distance: view.draw_distance,
            clip_from_relative: view.clip_from_relative(ClipSpace::default()),
            has_occlusion: view.occlusion,
            blended,
        }
    }

    fn depth_of(&self, point: DVec3) -> f64 {
        (point - self.position).dot(self.forward.as_dvec3())
    }
}

/// A renderer's particles, in the frame that it last prepared.
#[derive(Debug)]
pub(crate) struct Particles {
    views: Vec<ParticleView>,
    uploads: Uploads,
    draws: ParticleDraws,
}

impl Particles {
    pub(crate) fn new(device: &Arc<Device>, limits: ParticleLimits) -> Result<Self, Error> {
        Ok(Self {
            views: Vec::new(),
            uploads: Uploads::default(),
            draws: ParticleDraws::new(device, limits)?,
        })
    }

    /// Stages the packet's particles, and plans the draws of those and of the `simulated` sources,
    /// whose particles are on the GPU. `blended` are all views' blended primitives. Returns how many
    /// bytes it staged.
    pub(crate) fn stage<'a>(
        &'a mut self,
        frame: &mut Frame<'_>,
        (packet, blended): (&FramePacket, &[BlendedDetail]),
        assets: &mut Assets,
        simulated: impl Iterator<Item = ParticleSource<'a>> + Clone,
    ) -> Result<u64, Error> {
        profiling::scope!("stage particles");
        self.views.clear();
        self.views.extend(
            packet.views().iter().map(|it| ParticleView::new(&it.view, it.blended.clone())),
        );
        let uploaded = self.uploads.stage(frame, packet.particles().groups(), &self.views)?;
        let is_simulated = |emitter| simulated.clone().any(|source| source.emitter == emitter);
        self.draws.tiles.begin(|emitter| self.uploads.has(emitter) || is_simulated(emitter));
        let sources = self.uploads.sources().chain(simulated);
        let mut bytes = uploaded
            + self.draws.stage(frame, sources, (&self.views, blended), (packet.names(), assets))?;
        for texture in self.draws.textures() {
            bytes += assets.stage_variant(frame, texture)?;
        }
        Ok(bytes)
    }

    /// Records the uploads and the sorting. The simulation of the `simulated` sources has been
    /// recorded, and so has the upload of each view's constants, which this adds those sources'
    /// lights to.
    pub(crate) fn record<'a, 'v>(
        &'a self,
        frame: &mut Frame<'_>,
        simulated: impl Iterator<Item = ParticleSource<'a>> + Clone,
        view_constants: impl Fn(usize) -> &'v Buffer,
    ) {
        if !self.draws.is_empty() {
            frame.pass(c"order particles", |frame| {
                let sources = self.uploads.sources().chain(simulated);
                self.draws.record(frame, self.uploads.copies(), sources, view_constants);
            });
        }
    }

    /// Records what a view with occlusion left for later: the test of its instances against the pyramid
    /// that `set` binds, and the sorting of the particles that remain.
    pub(crate) fn record_late(
        &self,
        frame: &Frame<'_>,
        view: usize,
        pyramid: (&Buffer, vk::DescriptorSet),
    ) {
        self.draws.record_late(frame, view, pyramid);
    }

    /// For each entry of the blend order, the band of particles that it is drawn before.
    pub(crate) fn primitive_bands(&self) -> &[u8] {
        &self.draws.primitive_bands
    }

    /// Notes that the staged frame has been recorded.
    pub(crate) fn commit(&mut self) {
        self.draws.tiles.commit();
        self.draws.quads.commit();
    }

    /// Binds the index buffer of sprites and ribbons, if there has been a draw.
    ///
    /// # Safety
    ///
    /// The command buffer is recording.
    pub(crate) unsafe fn bind_quads(&self, commands: Commands<'_>) {
        // SAFETY: the caller promises the same.
        unsafe { self.draws.quads.bind(commands) };
    }

    /// The layout of a [`Draw`]'s set.
    pub(crate) fn set_layout(&self) -> &Arc<SetLayout> {
        &self.draws.sorter.draw_layout
    }

    /// The layout of a [`styled_set`](Self::styled_set).
    pub(crate) fn styled_layout(&self) -> &Arc<SetLayout> {
        &self.draws.styled_layout
    }

    /// The set through which styled shaders, and the host's, read a draw. Only the first call for a
    /// draw can fail.
    pub(crate) fn styled_set(
        &self,
        draw: &Draw,
        assets: &Assets,
    ) -> Result<vk::DescriptorSet, Error> {
        self.draws.styled_set(draw, assets)
    }

    pub(crate) fn build_pipelines(&mut self, device: &Arc<Device>) -> Result<(), Error> {
        self.draws.culler.build_all(device)
    }

    /// The buffer that has each [`Draw`]'s `DrawControl`. It is null before there has been a draw.
    pub(crate) fn controls(&self) -> vk::Buffer {
        self.draws.controls()
    }

    /// The draw calls of the view with this index, in order.
    pub(crate) fn calls_of(&self, view: usize) -> impl Iterator<Item = ParticleCall<'_>> {
        self.draws.of_view(view)
    }

    /// Whether anything that the view sees would read the scene's depth.
    pub(crate) fn reads_depth(&self, view: usize) -> bool {
        self.calls_of(view).any(|it| it.draw.state.constants.soft > 0.0 || it.draw.state.distorts)
    }
}
