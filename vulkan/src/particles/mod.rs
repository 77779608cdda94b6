//! Culls, sorts and draws particles.
//!
//! Everything works from [`Source`]s, whose counts only the GPU needs to know. The CPU's work and
//! the number of commands follow the instances and the renderers, never the particles.

mod bands;
mod draws;
mod order;
mod pass;
mod settings;
pub(crate) mod source;
mod upload;

use std::sync::Arc;

use ash::vk;
use framewright::glam::{DMat4, DVec3, Vec3};
use framewright::packet::{ClipSpace, FramePacket, Frustum, PacketView};
use framewright::scene::ViewId;

use crate::buffer::Buffer;
use crate::device::Device;
use crate::error::Error;
use crate::frame::Frame;
use crate::renderer::{Assets, RendererDesc};
use draws::Draws;
pub use pass::ParticlePass;
use source::Source;
use upload::Uploads;

/// What culling and sorting need of a view.
#[derive(Debug)]
struct Eye {
    id: ViewId,
    position: DVec3,
    forward: Vec3,
    layers: u32,
    frustum: Frustum,
    clip_from_relative: DMat4,
}

impl Eye {
    fn depth_of(&self, point: DVec3) -> f64 {
        (point - self.position).dot(self.forward.as_dvec3())
    }
}

/// A renderer's particles, in the frame that it last prepared.
#[derive(Debug)]
pub(crate) struct Particles {
    eyes: Vec<Eye>,
    uploads: Uploads,
    draws: Draws,
}

impl Particles {
    pub(crate) fn new(device: &Arc<Device>, desc: &RendererDesc) -> Result<Self, Error> {
        Ok(Self { eyes: Vec::new(), uploads: Uploads::default(), draws: Draws::new(device, desc)? })
    }

    /// Stages the packet's particles, and the draws of them and of the sources that are `simulated`
    /// on the GPU. It returns how many bytes that took.
    pub(crate) fn stage<'a>(
        &'a mut self,
        frame: &mut Frame<'_>,
        packet: &FramePacket,
        assets: &Assets,
        simulated: impl Iterator<Item = Source<'a>> + Clone,
    ) -> Result<u64, Error> {
        profiling::scope!("stage particles");
        self.eyes.clear();
        self.eyes.extend(packet.views().iter().map(|PacketView { id, view, .. }| Eye {
            id: *id,
            position: view.position,
            forward: (view.rotation.as_dquat().normalize() * DVec3::NEG_Z).as_vec3(),
            layers: view.layers,
            frustum: view.frustum(),
            clip_from_relative: view.clip_from_relative(ClipSpace::default()),
        }));
        let uploaded = self.uploads.stage(frame, packet.particles().groups(), &self.eyes)?;
        let sources = self.uploads.sources().chain(simulated);
        Ok(uploaded + self.draws.stage(frame, sources, &self.eyes, (packet.names(), assets))?)
    }

    /// Records what was staged. The same sources are `simulated`, and their commands are recorded.
    /// So are the constants of the `views`, which the lights of those sources are added to.
    pub(crate) fn record<'a, 'v>(
        &'a self,
        frame: &mut Frame<'_>,
        simulated: impl Iterator<Item = Source<'a>>,
        views: impl Fn(usize) -> &'v Buffer,
    ) {
        if !self.draws.is_empty() {
            frame.pass(c"order particles", |frame| {
                self.uploads.record(frame);
                self.draws.record(frame, self.uploads.sources().chain(simulated), views);
            });
        }
    }

    fn draws_of(&self, view: ViewId) -> impl Iterator<Item = (&draws::Draw, u32)> + Clone {
        self.draws.of_view(self.eyes.iter().position(|eye| eye.id == view).unwrap_or(usize::MAX))
    }

    pub(crate) fn are_seen_by(&self, view: ViewId) -> bool {
        self.draws_of(view).next().is_some()
    }

    /// Whether anything that the view sees would fade against the scene's depth.
    pub(crate) fn has_soft_edges(&self, view: ViewId) -> bool {
        self.draws_of(view).any(|(draw, _)| draw.style.settings.soft > 0.0)
    }
}

/// Replaces a storage buffer unless it suits `bytes`. Its contents are not kept.
pub(crate) fn fit(
    buffer: &mut Option<Buffer>,
    frame: &Frame<'_>,
    name: &str,
    bytes: u64,
    usage: vk::BufferUsageFlags,
) -> Result<(), Error> {
    let make = || Buffer::storage(frame.device(), name, bytes, usage);
    let new = match buffer {
        Some(old) => old.replacement(bytes, make)?,
        None => Some(make()?),
    };
    *buffer = new.or(buffer.take());
    Ok(())
}
