//! Draws the scene twice with the engine's own shaders: from the sun, and then from the camera.

use anyhow::{Context, Result};
use framewright::glam::{DMat4, Mat4};
use framewright::jobs::Scheduler;
use framewright::packet::ClipSpace;
use framewright::scene::{LentPacket, ViewId};
use framewright_vulkan::ash::vk;
use framewright_vulkan::{
    BufferDesc, DrawDesc, HostShaders, MeshPass, PassDesc, PersistentBuffer, Phase, RenderStats,
    Renderer, RendererDesc, Stream, TargetDesc, shaders,
};

use super::shadow_map::{SHADOW_EXTENT, ShadowMap};
use crate::frames::Frames;
use crate::target::{COLOR, DEPTH, EXTENT, SAMPLES};

/// It is small, so that a tile takes several frames.
const ASSET_BUDGET: u64 = 64 << 10;

#[derive(Clone, Copy)]
pub struct Views {
    pub camera: ViewId,
    pub sun: ViewId,
}

pub struct Shading {
    pub renderer: Renderer,
    shadows: MeshPass,
    surfaces: MeshPass,
    /// The one into the sun's clip space, and then the joints.
    matrices: Stream<Mat4>,
    matrix_buffer: PersistentBuffer<Mat4>,
    shadow_map: ShadowMap,
    /// Fields are dropped in order, and this must outlive the rest.
    pub frames: Frames,
}

impl Shading {
    pub fn new(scheduler: &Scheduler) -> Result<Self> {
        let frames = Frames::new(scheduler)?;
        let desc = RendererDesc::default().clip_space(ClipSpace::default().reversed_depth(true));
        let renderer = Renderer::new(&frames.gpu, desc.asset_budget(ASSET_BUDGET))?;
        let shadow_map = ShadowMap::new(&frames.device)?;

        let source = shaders::include::mesh_pass_wgsl() + include_str!("shading.wgsl");
        let (builder, layouts) = (renderer.pipeline_builder(), [shadow_map.set_layout]);
        let build = |[vertex, fragment]: [&str; 2],
                     target: TargetDesc,
                     bias: [f32; 2]|
         -> Result<MeshPass> {
            let (vertex, fragment) = (
                shaders::compile_wgsl(&source, vertex)?,
                shaders::compile_wgsl(&source, fragment)?,
            );
            let shaders = HostShaders::new(&vertex, &fragment)
                .set_layouts(&layouts[..])
                .material_textures(true);
            let desc = PassDesc::default().shaders(shaders).phase(Phase::Opaque).depth_bias(bias);
            // SAFETY: the compiler has validated the shaders, which suit the layout and the target.
            Ok(unsafe { builder.mesh_pass(&target, &desc) }?)
        };
        let depth_only = TargetDesc::new(vk::Format::UNDEFINED, DEPTH).render_pass(shadow_map.pass);
        let color = TargetDesc::new(COLOR, DEPTH).samples(SAMPLES).render_pass(frames.target.pass);
        let (shadows, surfaces) = std::thread::scope(|threads| {
            let shadows = threads.spawn(|| build(["caster", "nothing"], depth_only, [4.0, 2.0]));
            let surfaces = build(["surface", "shade"], color, [0.0; 2]);
            (shadows.join().expect("a build does not panic"), surfaces)
        });
        let (shadows, surfaces) = (shadows?, surfaces?);
        let matrix_buffer = PersistentBuffer::new(&frames.gpu, BufferDesc::new("matrices"))?;
        let matrices = Stream::from(vec![Mat4::IDENTITY; 3]);
        Ok(Self { renderer, shadows, surfaces, matrices, matrix_buffer, shadow_map, frames })
    }

    pub fn paint(
        &mut self,
        packet: LentPacket<'_>,
        views: Views,
        joints: [Mat4; 2],
    ) -> Result<RenderStats> {
        let find = |id| {
            packet
                .views()
                .iter()
                .find(|it| it.id == id)
                .map(|it| it.view)
                .context("a view is missing")
        };
        let (camera, sun) = (find(views.camera)?, find(views.sun)?);
        // Shaders have positions relative to their own view.
        let to_sun_clip = sun.clip_from_relative(self.renderer.clip_space())
            * DMat4::from_translation(camera.position - sun.position);
        self.matrices[0..3].copy_from_slice(&[to_sun_clip.as_mat4(), joints[0], joints[1]]);

        // SAFETY: each pass draws into the target that it was made for, with the set that it needs,
        // and only draws are recorded inside those.
        unsafe {
            self.frames.run(|frame, device, target| {
                let stats = self.renderer.prepare_lent(frame, packet)?;
                self.matrix_buffer.upload(frame, &mut self.matrices)?;
                let sets = [self.shadow_map.set(frame, self.matrix_buffer.buffer().descriptor())];
                let from_sun = DrawDesc::new(views.sun, SHADOW_EXTENT).sets(&sets[..]);
                self.shadow_map
                    .paint(frame, |frame| self.renderer.draw(frame, &self.shadows, &from_sun))?;

                target.begin(device, frame.raw().1);
                self.renderer.draw(
                    frame,
                    &self.surfaces,
                    &DrawDesc::new(views.camera, EXTENT).sets(&sets[..]),
                )?;
                target.end(device, frame.raw().1);
                Ok(stats)
            })
        }
    }
}

impl Drop for Shading {
    fn drop(&mut self) {
        _ = self.frames.wait();
        // SAFETY: after the wait the device is idle, or lost.
        unsafe { self.shadow_map.destroy(&self.frames.device) };
    }
}
