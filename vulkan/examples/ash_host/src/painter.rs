//! Where the engine meets Framewright's backend: it records a frame.

use anyhow::Result;
use framewright::jobs::Scheduler;
use framewright::packet::{ClipSpace, FramePacket};
use framewright::scene::PrimitiveId;
use framewright_vulkan::{DrawDesc, MeshPass, ParticlePass, Renderer, RendererDesc, TargetDesc};

use crate::floor::Floor;
use crate::frames::Frames;
use crate::target::{COLOR, DEPTH, EXTENT, SAMPLES};

pub struct Painter {
    renderer: Renderer,
    meshes: MeshPass,
    particles: ParticlePass,
    floor: Floor,
    /// Fields are dropped in order, and this must outlive the rest.
    pub frames: Frames,
}

impl Painter {
    pub fn new(scheduler: &Scheduler, floor: PrimitiveId) -> Result<Self> {
        let frames = Frames::new(scheduler)?;
        let conventions = RendererDesc::default()
            .clip_space(ClipSpace::default().reversed_depth(true))
            // A game would leave this off, and build its effects' pipelines ahead.
            .wait_for_pipelines(true);
        let renderer = Renderer::new(&frames.gpu, conventions)?;
        let attachments =
            TargetDesc::new(COLOR, DEPTH).samples(SAMPLES).render_pass(frames.target.pass);
        // SAFETY: the description is true of the pass.
        let (meshes, particles) = unsafe {
            (MeshPass::new(&renderer, &attachments)?, ParticlePass::new(&renderer, &attachments)?)
        };
        let floor = Floor::new(&frames.device, &frames.target, &renderer, floor)?;
        Ok(Self { renderer, meshes, particles, floor, frames })
    }

    pub fn paint(&mut self, packet: &FramePacket) -> Result<()> {
        let draw = DrawDesc::new(packet.views()[0].id, EXTENT);
        // SAFETY: the pipelines were made for the target's pass, and only draws are recorded inside it.
        unsafe {
            self.frames.run(|frame, device, target| {
                self.renderer.prepare(frame, packet)?;
                target.begin(device, frame.raw().1);
                self.floor.draw(frame, &self.renderer, draw.view)?;
                self.renderer.draw_with_particles(frame, &self.meshes, &self.particles, &draw)?;
                target.end(device, frame.raw().1);
                Ok(())
            })
        }
    }
}

impl Drop for Painter {
    fn drop(&mut self) {
        _ = self.frames.wait();
        // SAFETY: after the wait the device is idle, or lost.
        unsafe { self.floor.destroy(&self.frames.device) };
    }
}
