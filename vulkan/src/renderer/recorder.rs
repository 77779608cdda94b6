//! Records a prepared frame's draws, on any number of threads.

use ash::vk;
use framewright::scene::ViewId;

use super::mesh_draws::{MeshDraws, draw_indirect};
use super::particle_draws::ParticleDraws;
use super::{DrawDesc, MeshPass, ParticlePass, Renderer};
use crate::assets::bind_geometry;
use crate::base::error::Error;
use crate::base::frame::Frame;
use crate::culling::{IndirectDraws, Phase};

/// Where one level of a mesh is, for a host that writes its own draw commands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MeshRange {
    /// The buffer with its 32-bit indices and its [vertices](framewright::scene::Vertex). Bind it as
    /// both, at offset 0. It can also be bound for storage.
    pub geometry: vk::Buffer,
    /// Where in that buffer the [extras](framewright::scene::VertexExtras) begin, if it has any.
    pub extras_offset: Option<u64>,
    /// How many indices it has.
    pub index_count: u32,
    /// Where the first is, counted in indices.
    pub first_index: u32,
    /// Where its first vertex is, counted in vertices.
    pub vertex_offset: i32,
}

/// A renderer with a prepared frame. Threads can share it, each with a command buffer of its own.
///
/// What it records has no label and no timestamps.
#[derive(Clone, Copy, Debug)]
pub struct Recorder<'a>(&'a Renderer);

/// The draws of one view, ready to be recorded.
struct ViewDraws<'a> {
    renderer: &'a Renderer,
    commands: vk::CommandBuffer,
    desc: &'a DrawDesc<'a>,
    meshes: Option<MeshDraws<'a>>,
    particles: Option<ParticleDraws<'a>>,
}

impl ViewDraws<'_> {
    /// Returns the number of calls.
    ///
    /// # Safety
    ///
    /// As for [`Recorder::draw`].
    unsafe fn record(mut self) -> u32 {
        let (device, desc) = (&self.renderer.device().raw, self.desc);
        let viewport = desc.viewport_in(self.renderer.clip_space());
        // SAFETY: the caller promises a command buffer that is recording, and a valid area and viewport.
        unsafe {
            device.cmd_set_viewport(self.commands, 0, &[viewport]);
            device.cmd_set_scissor(self.commands, 0, &[desc.area]);
        }

        // Both kinds come in order of (blended, band). Within one of those, primitives are first.
        let mut meshes =
            self.meshes.as_ref().map(MeshDraws::calls).into_iter().flatten().peekable();
        let mut particles = self.particles.iter().flat_map(ParticleDraws::calls);
        let mut calls = 0;
        loop {
            let next = particles.next();
            let until = next.map(|it| (it.draw.state.is_blended(), it.band));
            let is_before = |it: &IndirectDraws| {
                until.is_none_or(|until| (it.is_blended, it.band.into()) <= until)
            };
            if let Some(pass) = &mut self.meshes {
                while let Some(draws) = meshes.next_if(is_before) {
                    // SAFETY: the caller promises a pass that suits the pipelines.
                    calls += u32::from(unsafe { pass.record(&draws) }.is_some());
                }
            }
            let Some((call, pass)) = next.zip(self.particles.as_ref()) else { return calls };
            // SAFETY: the caller promises a pass that suits the pipelines.
            calls += u32::from(unsafe { pass.record(call) }.is_some());
            self.meshes.iter_mut().for_each(MeshDraws::forget_bindings);
        }
    }
}

impl<'a> Recorder<'a> {
    fn view_draws(
        &self,
        commands: vk::CommandBuffer,
        (meshes, particles): (Option<&'a MeshPass>, Option<&'a ParticlePass>),
        desc: &'a DrawDesc<'a>,
    ) -> Result<ViewDraws<'a>, Error> {
        let renderer = self.0;
        meshes.iter().try_for_each(|it| it.check(renderer, desc.sets, particles.is_some()))?;
        let view = renderer.view_index(desc.view)?;
        renderer.culling.check_phase(view, desc.phase)?;
        let target = (renderer, (&renderer.device().raw, commands));
        let particles =
            particles.map(|pass| ParticleDraws::new(target, pass, desc, view)).transpose()?;
        let meshes = meshes.map(|pass| MeshDraws::new(target, pass, desc, view));
        Ok(ViewDraws { renderer, commands, desc, meshes, particles })
    }

    /// Records a view's primitives, its particles or both, and returns the number of draw calls.
    /// With both, all that is blended is drawn in one order, from back to front.
    ///
    /// # Safety
    ///
    /// As for [`Renderer::draw_with_particles`]. `commands` is being recorded, by this thread alone.
    /// It runs as a part of the prepared frame, after what `prepare` recorded, and unless the phase
    /// is `Early`, after what [`cull_occluded`](Renderer::cull_occluded) did.
    pub unsafe fn draw(
        &self,
        commands: vk::CommandBuffer,
        meshes: Option<&MeshPass>,
        particles: Option<&ParticlePass>,
        desc: &DrawDesc<'_>,
    ) -> Result<u32, Error> {
        let draws = Recorder(self.0).view_draws(commands, (meshes, particles), desc)?;
        // SAFETY: the caller promises the same.
        Ok(unsafe { draws.record() })
    }

    /// The calls that draw a view's primitives, in order, for a pass of the host's own. Unless
    /// `by_material` is set, one call may have many materials.
    pub fn indirect_draws(
        &self,
        view: ViewId,
        phase: Phase,
        by_material: bool,
    ) -> Result<impl Iterator<Item = IndirectDraws> + use<'a>, Error> {
        let (renderer, view) = (self.0, self.0.view_index(view)?);
        renderer.culling.check_phase(view, phase)?;
        Ok(renderer.culling.draws(view, phase, &renderer.assets, move |_| by_material, false))
    }

    /// Binds the geometry of `draws`, and records their call.
    ///
    /// # Safety
    ///
    /// `commands` is as for [`draw`](Self::draw), and has a pipeline and its sets bound. The draws
    /// are from this recorder's frame, and have not been changed.
    pub unsafe fn draw_indirect(&self, commands: vk::CommandBuffer, draws: &IndirectDraws) {
        let device = self.0.device();
        // SAFETY: the caller promises draws of this frame, and has bound all else that they need.
        unsafe {
            bind_geometry((&device.raw, commands), draws.geometry, 0);
            draw_indirect(device, commands, draws);
        }
    }

    /// A view's set of the [layout for draws](Renderer::draw_set_layout), for this frame alone.
    pub fn draw_set(&self, view: ViewId) -> Result<vk::DescriptorSet, Error> {
        Ok(self.0.culling.views[self.0.view_index(view)?].draw_set.raw)
    }

    /// Where a level of the mesh with this index is, once it has been uploaded. It stays there until
    /// the mesh is removed, replaced or sent again.
    pub fn mesh(&self, index: u32, lod: usize) -> Option<MeshRange> {
        let mesh = self.0.assets.mesh(index)?;
        let (level, geometry) = (mesh.levels.get(lod)?, self.0.assets.page(mesh.page));
        Some(MeshRange {
            geometry,
            extras_offset: self.0.assets.extras_offset(mesh.page),
            index_count: level.index_count,
            first_index: level.first_index,
            vertex_offset: level.vertex_offset,
        })
    }
}

/// Drawing.
impl Renderer {
    /// What records the draws of the frame that has just been prepared, on any thread.
    pub fn recorder(&self) -> Result<Recorder<'_>, Error> {
        let is_current = self.prepared_in == Some(self.device().frame());
        is_current.then_some(Recorder(self)).ok_or(Error::NotPrepared)
    }

    /// Whether a view that was prepared in this frame has anything to draw in [`Phase::Distortion`]. If
    /// not, there is no need to copy the picture.
    pub fn has_distortion(&self, view: ViewId) -> Result<bool, Error> {
        Ok(self.particles.calls_of(self.view_index(view)?).any(|it| it.draw.state.distorts))
    }

    /// Records the primitives of a view that was prepared in this frame, and returns the number of
    /// draw calls.
    ///
    /// # Safety
    ///
    /// The command buffer is inside a pass of the kind that `pass` was made for, and the area and
    /// viewport are valid for it. Any descriptor sets of the host's shaders are bound, or are in `desc`.
    pub unsafe fn draw(
        &self,
        frame: &mut Frame<'_>,
        pass: &MeshPass,
        desc: &DrawDesc<'_>,
    ) -> Result<u32, Error> {
        // SAFETY: the caller promises the same.
        unsafe { self.draw_passes(frame, Some(pass), None, desc) }
    }

    /// Records the particles of a view that was prepared in this frame, and returns the number of
    /// draw calls. After [`draw`](Self::draw), they cover all blended primitives.
    ///
    /// # Safety
    ///
    /// The command buffer is inside a pass of the kind that `pass` was made for, and the area and
    /// viewport are valid for it. Any images, sets and pipelines in `desc` are as their fields say, and
    /// last until the frame has finished.
    pub unsafe fn draw_particles(
        &self,
        frame: &mut Frame<'_>,
        pass: &ParticlePass,
        desc: &DrawDesc<'_>,
    ) -> Result<u32, Error> {
        // SAFETY: the caller promises the same.
        unsafe { self.draw_passes(frame, None, Some(pass), desc) }
    }

    /// Records a view's primitives and its particles, and returns the number of draw calls. All that
    /// is blended is drawn in one order, from back to front.
    ///
    /// # Safety
    ///
    /// As for [`draw`](Self::draw) and [`draw_particles`](Self::draw_particles). Particles unbind
    /// the sets of the host's shaders, so those must be in `desc`.
    pub unsafe fn draw_with_particles(
        &self,
        frame: &mut Frame<'_>,
        meshes: &MeshPass,
        particles: &ParticlePass,
        desc: &DrawDesc<'_>,
    ) -> Result<u32, Error> {
        // SAFETY: the caller promises the same.
        unsafe { self.draw_passes(frame, Some(meshes), Some(particles), desc) }
    }

    /// [`Recorder::draw`] with a label and timestamps, which the three calls above are short for.
    ///
    /// # Safety
    ///
    /// As for [`draw_with_particles`](Self::draw_with_particles), for the passes that are given.
    unsafe fn draw_passes(
        &self,
        frame: &mut Frame<'_>,
        meshes: Option<&MeshPass>,
        particles: Option<&ParticlePass>,
        desc: &DrawDesc<'_>,
    ) -> Result<u32, Error> {
        let label = match (meshes, particles) {
            (Some(_), Some(_)) => c"draw meshes and particles",
            (Some(_), None) => c"draw meshes",
            (None, _) => c"draw particles",
        };
        profiling::scope!("record draws");
        self.device().check_is(frame.device())?;
        let draws = Recorder(self).view_draws(frame.raw().1, (meshes, particles), desc)?;
        if draws.meshes.is_none() && draws.particles.iter().all(|it| it.calls().next().is_none()) {
            return Ok(0);
        }
        // SAFETY: the frame is recording and is the prepared one, and the caller promises the rest.
        Ok(frame.pass(label, |_| unsafe { draws.record() }))
    }
}
