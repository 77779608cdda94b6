//! Culls and sorts particles, and lists their draws. `renderer/particle_pass.rs` records those.
//!
//! Everything works from [`ParticleSource`]s, whose counts only the GPU needs to know. The CPU's work and
//! the number of commands follow the instances and the renderers, never the particles.

mod bands;
mod cull;
mod draw_state;
mod draws;
mod lights;
pub(crate) mod overflow;
mod quads;
mod sort;
pub(crate) mod source;
mod tiles;
mod upload;

use std::sync::Arc;

use ash::vk;
use framewright::glam::{DMat4, DVec3, Vec3};
use framewright::packet::{ClipSpace, FramePacket, Frustum};
use framewright::scene::{View, ViewId};

use crate::assets::Assets;
use crate::base::buffer::Buffer;
use crate::base::device::Device;
use crate::base::error::Error;
use crate::base::frame::Frame;
pub(crate) use draw_state::Shape;
pub(crate) use draws::Draw;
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
    id: ViewId,
    position: DVec3,
    forward: Vec3,
    layers: u32,
    frustum: Frustum,
    draw_distance: f32,
    clip_from_relative: DMat4,
}

impl ParticleView {
    fn new(id: ViewId, view: &View) -> Self {
        Self {
            id,
            position: view.position,
            forward: (view.rotation.as_dquat().normalize() * DVec3::NEG_Z).as_vec3(),
            layers: view.layers,
            frustum: view.frustum(),
            draw_distance: view.draw_distance,
            clip_from_relative: view.clip_from_relative(ClipSpace::default()),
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
    /// whose particles are on the GPU. Returns how many bytes it staged.
    pub(crate) fn stage<'a>(
        &'a mut self,
        frame: &mut Frame<'_>,
        packet: &FramePacket,
        assets: &mut Assets,
        simulated: impl Iterator<Item = ParticleSource<'a>> + Clone,
    ) -> Result<u64, Error> {
        profiling::scope!("stage particles");
        self.views.clear();
        self.views.extend(packet.views().iter().map(|it| ParticleView::new(it.id, &it.view)));
        let uploaded = self.uploads.stage(frame, packet.particles().groups(), &self.views)?;
        let is_simulated = |emitter| simulated.clone().any(|source| source.emitter == emitter);
        self.draws.tiles.begin(|emitter| self.uploads.has(emitter) || is_simulated(emitter));
        let sources = self.uploads.sources().chain(simulated);
        let mut bytes =
            uploaded + self.draws.stage(frame, sources, &self.views, (packet.names(), assets))?;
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

    /// Notes that the staged frame has been recorded.
    pub(crate) fn commit(&mut self) {
        self.draws.tiles.commit();
        self.draws.quads.commit();
    }

    /// Binds the index buffer of sprites and ribbons, if there has been a draw.
    pub(crate) fn bind_quads(&self, frame: &Frame<'_>) {
        self.draws.quads.bind(frame);
    }

    /// The layout of a [`Draw`]'s set.
    pub(crate) fn set_layout(&self) -> vk::DescriptorSetLayout {
        *self.draws.sorter.draw_layout.raw
    }

    /// The buffer that has each [`Draw`]'s `DrawControl`. It is null before there has been a draw.
    pub(crate) fn controls(&self) -> vk::Buffer {
        self.draws.controls()
    }

    /// A view's draw calls in order: each a draw, and the index of the command to use.
    pub(crate) fn draws_of(&self, view: ViewId) -> impl Iterator<Item = (&Draw, u32)> + Clone {
        self.draws.of_view(self.views.iter().position(|it| it.id == view).unwrap_or(usize::MAX))
    }

    pub(crate) fn are_seen_by(&self, view: ViewId) -> bool {
        self.draws_of(view).next().is_some()
    }

    /// Whether anything that the view sees would fade against the scene's depth.
    pub(crate) fn has_soft_edges(&self, view: ViewId) -> bool {
        self.draws_of(view).any(|(draw, _)| draw.state.constants.soft > 0.0)
    }
}
