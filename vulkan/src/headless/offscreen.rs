//! A picture to draw into and read back.

use std::sync::OnceLock;

use ash::vk::{self, Format};
use framewright::scene::ViewId;

use super::Headless;
use super::pass::Pass;
use crate::base::barrier::Use;
use crate::base::error::{Error, within};
use crate::base::frame::Frame;
use crate::base::image::{Image, aspect_of};
use crate::base::readback::Readback;
use crate::base::setters;
use crate::culling::Phase;
use crate::graphics::TargetDesc;
use crate::pyramid::DepthBuffer;
use crate::renderer::{DrawDesc, MeshPass, ParticlePass, ParticleShading, Renderer};

/// How an [`Offscreen`] target is made.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct OffscreenDesc {
    /// Its width and height.
    pub size: [u32; 2],
    /// 8-bit RGBA or BGRA, as sRGB or not; 16-bit or 32-bit float RGBA; or `UNDEFINED` for depth alone.
    pub color_format: Format,
    /// Any depth format, or `UNDEFINED` for none.
    pub depth_format: Format,
    /// Samples for each pixel.
    pub samples: vk::SampleCountFlags,
    /// As in [`TargetDesc`].
    pub encode_srgb: bool,
    /// Uses dynamic rendering and not a render pass. The host must have Vulkan 1.3.
    pub dynamic_rendering: bool,
    /// The linear colour that it is cleared to.
    pub background: [f32; 4],
}

impl OffscreenDesc {
    /// A black sRGB picture with 32-bit depth and one sample.
    pub fn new(width: u32, height: u32) -> Self {
        Self {
            size: [width, height],
            color_format: Format::R8G8B8A8_SRGB,
            depth_format: Format::D32_SFLOAT,
            samples: vk::SampleCountFlags::TYPE_1,
            encode_srgb: false,
            dynamic_rendering: false,
            background: [0.0, 0.0, 0.0, 1.0],
        }
    }

    setters! {
        color_format: Format,
        depth_format: Format,
        samples: vk::SampleCountFlags,
        encode_srgb: bool,
        dynamic_rendering: bool,
        background: [f32; 4],
    }

    /// The background, as the shaders would write it.
    fn clear_color(&self) -> [f32; 4] {
        let encode = |it: f32| match it {
            _ if !self.encode_srgb => it,
            ..=0.003_130_8 => 12.92 * it,
            _ => 1.055 * it.powf(1.0 / 2.4) - 0.055,
        };
        let [red, green, blue, alpha] = self.background;
        [encode(red), encode(green), encode(blue), alpha]
    }

    /// Whether the device has images of a core format with this usage, and this many samples.
    fn is_supported(&self, host: &Headless, format: Format, usage: vk::ImageUsageFlags) -> bool {
        // SAFETY: the physical device is the instance's, and callers pass only core formats.
        let properties = unsafe {
            host.own.instance.raw.get_physical_device_image_format_properties(
                host.own.physical,
                format,
                vk::ImageType::TYPE_2D,
                vk::ImageTiling::OPTIMAL,
                usage | vk::ImageUsageFlags::TRANSFER_SRC,
                vk::ImageCreateFlags::empty(),
            )
        };
        let counts = properties.unwrap_or_default().sample_counts;
        self.samples.as_raw().is_power_of_two() && counts.contains(self.samples)
    }

    fn check(&self, host: &Headless) -> Result<(), Error> {
        use vk::ImageUsageFlags as Usage;
        let refuse = |what: String| Err(Error::Unsupported(what));
        let Self {
            size: [width, height], color_format: color, depth_format: depth, samples, ..
        } = *self;
        if width == 0 || height == 0 || (color, depth) == (Format::UNDEFINED, Format::UNDEFINED) {
            return refuse("a picture with no pixels".into());
        }
        if self.dynamic_rendering && !host.desc.vulkan_1_3 {
            return refuse("dynamic rendering on a host that was not made with Vulkan 1.3".into());
        }
        let limits = &host.gpu.device.limits;
        within("the picture", width.into(), "maxFramebufferWidth", limits.max_framebuffer_width)?;
        within(
            "the picture",
            height.into(),
            "maxFramebufferHeight",
            limits.max_framebuffer_height,
        )?;

        let is_depth = |format| aspect_of(format) != vk::ImageAspectFlags::COLOR;
        let color =
            (color, Usage::COLOR_ATTACHMENT, texel_bytes(color).is_some() && !is_depth(color));
        for (format, usage, known) in
            [color, (depth, Usage::DEPTH_STENCIL_ATTACHMENT, is_depth(depth))]
        {
            let supported = known && self.is_supported(host, format, usage);
            if format != Format::UNDEFINED && !supported {
                return refuse(format!("{format:?} as a target with {} samples", samples.as_raw()));
            }
        }

        // Many mobile GPUs cannot blend 32-bit floats.
        let (instance, format) = (&host.own.instance.raw, self.color_format);
        // SAFETY: the physical device is the instance's, and the format is a core one.
        let features =
            unsafe { instance.get_physical_device_format_properties(host.own.physical, format) };
        let blends = features
            .optimal_tiling_features
            .contains(vk::FormatFeatureFlags::COLOR_ATTACHMENT_BLEND);
        if format != Format::UNDEFINED && !blends {
            return refuse(format!("blending into {format:?}"));
        }
        Ok(())
    }
}

/// The size of a pixel, for the formats that can be read back.
fn texel_bytes(format: Format) -> Option<u64> {
    match format {
        Format::D16_UNORM => Some(2),
        Format::R8G8B8A8_SRGB | Format::R8G8B8A8_UNORM => Some(4),
        Format::B8G8R8A8_SRGB | Format::B8G8R8A8_UNORM | Format::D32_SFLOAT => Some(4),
        Format::R16G16B16A16_SFLOAT => Some(8),
        Format::R32G32B32A32_SFLOAT => Some(16),
        _ => None,
    }
}

/// Images to draw into, with the built-in passes for them.
///
/// ```
/// use framewright::{jobs::Scheduler, math::Transform, packet::FramePacket};
/// use framewright::scene::{Material, Mesh, Primitive, Scene, View};
/// use framewright_vulkan::headless::{Headless, HeadlessDesc, Offscreen, OffscreenDesc};
/// use framewright_vulkan::{Renderer, RendererDesc};
///
/// let (mut scene, mut packet) = (Scene::default(), FramePacket::default());
/// let red = scene.add_material(Material::new([1.0, 0.0, 0.0, 1.0]).unlit(true))?;
/// let cube = scene.add_mesh(Mesh::cube())?;
/// scene.add(Primitive::new(cube, red), Transform::from_xyz(0.0, 0.0, -1.0))?;
/// let view = scene.add_view(View::perspective(1.0, 1.0, 0.1, 100.0))?;
/// scene.write_packet(&Scheduler::new(0)?, &mut packet);
///
/// let mut host = Headless::new(HeadlessDesc::default())?;
/// let mut renderer = Renderer::new(host.gpu(), RendererDesc::default())?;
/// let screen = Offscreen::new(&host, &renderer, OffscreenDesc::new(64, 64))?;
/// let picture = host.frame(|frame| {
///     renderer.prepare(frame, &packet)?;
///     screen.draw(frame, &renderer, view)?;
///     screen.read(frame)
/// })?;
/// host.wait()?;
/// assert_eq!(picture.bytes().unwrap()[..4], [255, 0, 0, 255]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Offscreen {
    desc: OffscreenDesc,
    target: TargetDesc,
    mesh_pass: MeshPass,
    /// One for plain particles alone, and one for styled ones too. Each is made for the first picture
    /// that needs it.
    particle_passes: [OnceLock<ParticlePass>; 2],
    pass: Pass,
    far_depth: f32,
}

impl Offscreen {
    /// Makes the images, and pipelines with `renderer`'s conventions.
    pub fn new(host: &Headless, renderer: &Renderer, desc: OffscreenDesc) -> Result<Self, Error> {
        renderer.device().check_is(&host.gpu.device)?;
        desc.check(host)?;
        let mut target = TargetDesc::new(desc.color_format, desc.depth_format)
            .samples(desc.samples)
            .encode_srgb(desc.encode_srgb);
        let usage = vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT | vk::ImageUsageFlags::SAMPLED;
        let samples_depth = desc.depth_format != Format::UNDEFINED
            && desc.is_supported(host, desc.depth_format, usage);
        // SAFETY: the device has just been found to support all this.
        let (pass, mesh_pass) = unsafe {
            let pass = Pass::new(
                renderer.device(),
                desc.size,
                &mut target,
                (desc.dynamic_rendering, samples_depth),
            )?;
            (pass, MeshPass::new(renderer, &target)?)
        };
        let far_depth = if renderer.clip_space().reversed_depth { 0.0 } else { 1.0 };
        Ok(Self { desc, target, mesh_pass, particle_passes: Default::default(), pass, far_depth })
    }

    /// Clears the picture and draws a view that was prepared in this frame. It returns the number
    /// of draw calls. Particles have soft edges if the depth has one sample and no stencil. A view
    /// with occlusion is drawn in its two phases, which needs a depth buffer. Distortions are drawn last.
    ///
    /// A picture with colour and depth is also what `CollideDepth` collides with in the next frame.
    pub fn draw(
        &self,
        frame: &mut Frame<'_>,
        renderer: &Renderer,
        view: ViewId,
    ) -> Result<u32, Error> {
        renderer.check_suits(self.mesh_pass.device(), self.mesh_pass.reversed_depth)?;
        let index = renderer.prepared(frame, view)?;
        let is_pending = renderer.awaits_occlusion(index);
        let depth = is_pending.then(|| self.depth_buffer()).transpose()?;
        let styles = renderer.particles.calls_of(index).map(|it| it.draw.state.is_styled);
        let particles = styles.max().map(|it| self.particle_pass(renderer, it)).transpose()?;
        let copy = self.pass.depth_copy.as_ref().filter(|_| renderer.particles.reads_depth(index));
        let distorts = self.pass.color.is_some() && renderer.has_distortion(view)?;
        let color_copy =
            distorts.then(|| self.pass.color_copy(renderer.device(), self.desc.color_format));
        let color_copy = color_copy.transpose()?;
        let to_sample = |image: &Image| (*image.view, vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL);

        let (desc, mut calls) = (DrawDesc::new(view, self.extent()), 0);
        let mut clear = Some((self.desc.clear_color(), self.far_depth));
        // SAFETY: both sets of pipelines were made for this pass, and the area is its own. Only
        // draws are recorded inside it.
        let mut pass = |frame: &mut Frame<'_>, descs: &[DrawDesc<'_>]| unsafe {
            self.pass.begin(frame, clear.take());
            let drawn = descs.iter().map(|desc| match particles {
                Some(particles) => {
                    renderer.draw_with_particles(frame, &self.mesh_pass, particles, desc)
                }
                None => renderer.draw(frame, &self.mesh_pass, desc),
            });
            let drawn: Result<u32, Error> = drawn.sum();
            self.pass.end(frame);
            drawn.map(|drawn| calls += drawn)
        };

        let [all, opaque, blended] =
            [Phase::All, Phase::Opaque, Phase::Blended].map(|it| desc.phase(it));
        let late = desc.phase(Phase::Late);
        if let Some((image, depth)) = depth {
            pass(frame, &[desc.phase(Phase::Early)])?;
            frame.declare_image(image, Use::COMPUTE_READ);
            // SAFETY: the pass has ended, and its depth has just been made ready to read.
            unsafe { renderer.cull_occluded(frame, &desc, &depth) }?;
        }
        match copy {
            None if is_pending => pass(frame, &[late, blended])?,
            None => pass(frame, &[all])?,
            Some(copy) => {
                pass(frame, &[if is_pending { late } else { opaque }])?;
                self.pass.copy_depth(frame);
                pass(frame, &[blended.scene_depth(to_sample(copy))])?;
            }
        }
        if let Some(color) = color_copy {
            self.pass.copy_color(frame);
            let mut distortion = desc.phase(Phase::Distortion).scene_color(to_sample(color));
            distortion.scene_depth = copy.map(to_sample);
            pass(frame, &[distortion])?;
        }
        let is_picture = self.pass.color.is_some() && self.pass.depth_view.is_some();
        if is_picture && renderer.wants_depth() {
            let (image, depth) = self.depth_buffer()?;
            frame.declare_image(image, Use::COMPUTE_READ);
            // SAFETY: the last pass has ended, and its depth has just been made ready to read.
            unsafe { renderer.capture_depth(frame, &desc, &depth) }?;
        }
        Ok(calls)
    }

    /// The depth, as shaders read it once it has been declared for that.
    fn depth_buffer(&self) -> Result<(&Image, DepthBuffer), Error> {
        let Some((image, view)) = self.pass.depth.as_ref().zip(self.pass.depth_view.as_ref())
        else {
            return Err(Error::Unsupported(
                "occlusion, without a depth that shaders can read".into(),
            ));
        };
        let layout = vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL;
        Ok((
            image,
            DepthBuffer::new(**view, layout, self.desc.depth_format).samples(self.desc.samples),
        ))
    }

    fn particle_pass(&self, renderer: &Renderer, has_styles: bool) -> Result<&ParticlePass, Error> {
        let mut suitable = self.particle_passes[usize::from(has_styles)..].iter();
        if let Some(pass) = suitable.find_map(OnceLock::get) {
            return Ok(pass);
        }
        let builder = renderer.pipeline_builder();
        // SAFETY: `new` found that this device supports the target.
        let pass = unsafe {
            builder.build_particle_pass(&self.target, has_styles.then(ParticleShading::default))
        }?;
        Ok(self.particle_passes[usize::from(has_styles)].get_or_init(|| pass))
    }

    /// Clears the picture, and lets `draw` record inside the pass.
    ///
    /// # Safety
    ///
    /// `draw` records only what is allowed inside a pass, and does not panic.
    pub unsafe fn in_pass<R>(
        &self,
        frame: &mut Frame<'_>,
        draw: impl FnOnce(&mut Frame<'_>) -> Result<R, Error>,
    ) -> Result<R, Error> {
        frame.device().check_is(self.mesh_pass.device())?;
        // SAFETY: the frame is of the images' device, and the caller promises that `draw` records
        // only what a pass allows, and returns.
        unsafe {
            self.pass.begin(frame, Some((self.desc.clear_color(), self.far_depth)));
            let result = draw(frame);
            self.pass.end(frame);
            result
        }
    }

    /// Records a copy of the picture, or of the depth if there is no colour. Its rows run from the
    /// top down, with no padding.
    pub fn read(&self, frame: &mut Frame<'_>) -> Result<Readback, Error> {
        frame.device().check_is(self.mesh_pass.device())?;
        let Pass { color, depth, resolved, .. } = &self.pass;
        let single = self.desc.samples == vk::SampleCountFlags::TYPE_1;
        let image = resolved.as_ref().or(color.as_ref()).or(depth.as_ref().filter(|_| single));
        let format = self.target.color_formats.first().unwrap_or(&self.desc.depth_format);
        let Some((image, texel)) = image.zip(texel_bytes(*format)) else {
            return Err(Error::Unsupported("reading depth with stencil or several samples".into()));
        };

        let readback =
            Readback::new(frame, self.desc.size.map(u64::from).iter().product::<u64>() * texel)?;
        readback.record(frame, |buffer| {
            frame.declare_image(image, Use::COPY_FROM);
            frame.declare([(buffer, Use::COPY_TO)]);
            let ((device, commands), layout) = (frame.raw(), vk::ImageLayout::TRANSFER_SRC_OPTIMAL);
            let copy = [image.buffer_copy(0)];
            // SAFETY: the frame is recording, and the buffer has room for every pixel.
            unsafe {
                device.cmd_copy_image_to_buffer(commands, *image.raw, layout, buffer.raw(), &copy)
            };
        });
        Ok(readback)
    }

    /// The colour picture, made ready for the caller's own copies from it until the next draw. It is
    /// in `TRANSFER_SRC_OPTIMAL`, and must be left so.
    pub fn image(&self, frame: &mut Frame<'_>) -> Result<vk::Image, Error> {
        frame.device().check_is(self.mesh_pass.device())?;
        let image = self.pass.resolved.as_ref().or(self.pass.color.as_ref());
        let image =
            image.ok_or_else(|| Error::Unsupported("copying a picture with no colour".into()))?;
        frame.declare_image(image, Use::COPY_FROM);
        Ok(*image.raw)
    }

    /// What to make other pipelines for this picture with.
    pub fn target(&self) -> &TargetDesc {
        &self.target
    }

    /// The built-in pass for this picture.
    pub fn mesh_pass(&self) -> &MeshPass {
        &self.mesh_pass
    }

    /// Its width and height.
    pub fn extent(&self) -> vk::Extent2D {
        self.pass.extent
    }
}
