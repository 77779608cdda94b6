//! Begins and ends a pass over some images, with a render pass or with dynamic rendering.

use std::sync::{Arc, OnceLock};

use ash::vk;

use crate::base::barrier::Use;
use crate::base::device::Device;
use crate::base::error::Error;
use crate::base::frame::Frame;
use crate::base::image::{Image, ImageDesc};
use crate::base::retire::Owned;
use crate::graphics::TargetDesc;

const COLOR_LAYOUT: vk::ImageLayout = vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL;
const DEPTH_LAYOUT: vk::ImageLayout = vk::ImageLayout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL;

#[derive(Debug)]
pub(super) struct Pass {
    pub(super) color: Option<Image>,
    pub(super) depth: Option<Image>,
    /// Where `color` is resolved to, if it has several samples.
    pub(super) resolved: Option<Image>,
    /// What shaders read the depth from, if it is of a kind that every device can sample.
    pub(super) depth_copy: Option<Image>,
    /// What shaders read the picture from. It is made for the first one that has a distortion.
    color_copy: OnceLock<Image>,
    /// A view of `depth` itself for shaders, if the device can sample it.
    pub(super) depth_view: Option<Owned<vk::ImageView>>,
    /// The framebuffer, a render pass that clears, and one that keeps what is there. Dynamic
    /// rendering has none.
    objects: Option<(Owned<vk::Framebuffer>, [Owned<vk::RenderPass>; 2])>,
    pub(super) extent: vk::Extent2D,
}

impl Pass {
    /// Makes the images. Unless rendering is `dynamic`, it also gives `target` its render pass.
    ///
    /// # Safety
    ///
    /// The device supports the target at this size, which is not zero. If `samples_depth` is set,
    /// it can also sample the depth.
    pub(super) unsafe fn new(
        device: &Arc<Device>,
        size: [u32; 2],
        target: &mut TargetDesc,
        (dynamic, samples_depth): (bool, bool),
    ) -> Result<Self, Error> {
        use vk::ImageUsageFlags as Usage;
        let image = |name, format: Option<vk::Format>, usage, samples| {
            let usage = usage | Usage::TRANSFER_SRC;
            let desc = format.map(|format| ImageDesc {
                name,
                size,
                format,
                usage,
                samples,
                levels: 1,
                layers: None,
            });
            // SAFETY: the caller promises that the size is not zero, and that the device supports
            // the target.
            desc.map(|desc| unsafe { Image::new(device, desc) }).transpose()
        };
        let (samples, single) = (target.samples, vk::SampleCountFlags::TYPE_1);
        let color = target.color_formats.first().copied();
        let depth = Some(target.depth_format).filter(|&format| format != vk::Format::UNDEFINED);
        let resolved = color.filter(|_| samples != single);
        let plain = [vk::Format::D16_UNORM, vk::Format::D32_SFLOAT];
        let copy = depth.filter(|it| color.is_some() && samples == single && plain.contains(it));
        let sampled = if samples_depth { Usage::SAMPLED } else { Usage::empty() };
        let mut pass = Self {
            color: image("colour target", color, Usage::COLOR_ATTACHMENT, samples)?,
            depth: image(
                "depth target",
                depth,
                Usage::DEPTH_STENCIL_ATTACHMENT | sampled,
                samples,
            )?,
            resolved: image("resolved target", resolved, Usage::COLOR_ATTACHMENT, single)?,
            depth_copy: image("depth copy", copy, Usage::SAMPLED | Usage::TRANSFER_DST, single)?,
            color_copy: OnceLock::new(),
            depth_view: None,
            objects: None,
            extent: vk::Extent2D { width: size[0], height: size[1] },
        };
        pass.depth_view =
            pass.depth.as_ref().filter(|_| samples_depth).map(Image::depth_view).transpose()?;
        if !dynamic {
            let attachments = [
                (color, samples, COLOR_LAYOUT),
                (depth, samples, DEPTH_LAYOUT),
                (resolved, single, COLOR_LAYOUT),
            ];
            let resuming = render_pass(device, attachments, vk::AttachmentLoadOp::LOAD)?;
            let render_pass = render_pass(device, attachments, vk::AttachmentLoadOp::CLEAR)?;
            let views: Vec<_> = pass.images().map(|(image, _)| *image.view).collect();
            let info = vk::FramebufferCreateInfo::default()
                .render_pass(*render_pass)
                .attachments(&views)
                .width(size[0])
                .height(size[1])
                .layers(1);
            // SAFETY: the views are in the order of the render pass's attachments.
            let created = unsafe { device.raw.create_framebuffer(&info, None) };
            target.render_pass = *render_pass;
            pass.objects =
                Some((Owned::new(device, "offscreen", created)?, [render_pass, resuming]));
        }
        Ok(pass)
    }

    fn images(&self) -> impl Iterator<Item = (&Image, Use)> {
        let uses = [Use::COLOR_TARGET, Use::DEPTH_TARGET, Use::COLOR_TARGET];
        let images = [&self.color, &self.depth, &self.resolved].into_iter().zip(uses);
        images.filter_map(|(image, next)| Some((image.as_ref()?, next)))
    }

    /// Fills the copy of the depth, outside the pass, and makes it ready to be sampled.
    pub(super) fn copy_depth(&self, frame: &Frame<'_>) {
        if let Some((depth, copy)) = self.depth.as_ref().zip(self.depth_copy.as_ref()) {
            copy_to_sample(frame, depth, copy);
        }
    }

    /// The image that [`copy_color`](Self::copy_color) fills. `format` is the picture's.
    pub(super) fn color_copy(
        &self,
        device: &Arc<Device>,
        format: vk::Format,
    ) -> Result<&Image, Error> {
        if let Some(copy) = self.color_copy.get() {
            return Ok(copy);
        }
        let desc = ImageDesc {
            name: "colour copy",
            size: [self.extent.width, self.extent.height],
            format,
            usage: vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::TRANSFER_DST,
            samples: vk::SampleCountFlags::TYPE_1,
            levels: 1,
            layers: None,
        };
        // SAFETY: the picture has this size, and every device can sample the formats that it may have.
        let copy = unsafe { Image::new(device, desc) }?;
        Ok(self.color_copy.get_or_init(|| copy))
    }

    /// Fills the copy of the picture, outside the pass, and makes it ready to be sampled.
    pub(super) fn copy_color(&self, frame: &Frame<'_>) {
        let color = self.resolved.as_ref().or(self.color.as_ref());
        if let Some((color, copy)) = color.zip(self.color_copy.get()) {
            copy_to_sample(frame, color, copy);
        }
    }

    /// Without a colour and a depth to `clear` to, it keeps what has been drawn.
    ///
    /// # Safety
    ///
    /// The frame is of the images' device, and is used only for draws until [`end`](Self::end).
    pub(super) unsafe fn begin(&self, frame: &Frame<'_>, clear: Option<([f32; 4], f32)>) {
        let load = clear.map_or(vk::AttachmentLoadOp::LOAD, |_| vk::AttachmentLoadOp::CLEAR);
        let (color, depth) = clear.unwrap_or_default();
        self.images().for_each(|(image, next)| frame.declare_image(image, next));
        let (device, commands) = frame.raw();
        let color = vk::ClearValue { color: vk::ClearColorValue { float32: color } };
        let depth =
            vk::ClearValue { depth_stencil: vk::ClearDepthStencilValue { depth, stencil: 0 } };

        if let Some((framebuffer, render_passes)) = &self.objects {
            let clears = [color, depth, color];
            let info = vk::RenderPassBeginInfo::default()
                .render_pass(*render_passes[usize::from(clear.is_none())])
                .framebuffer(**framebuffer)
                .render_area(self.extent.into())
                .clear_values(match (&self.color, &self.depth) {
                    (None, _) => &clears[1..],
                    _ => &clears,
                });
            // SAFETY: the caller promises a frame of the images' device, and the images have just
            // been declared.
            return unsafe {
                device.cmd_begin_render_pass(commands, &info, vk::SubpassContents::INLINE)
            };
        }

        let attachment = |image: &Image, layout, clear| {
            vk::RenderingAttachmentInfo::default()
                .image_view(*image.view)
                .image_layout(layout)
                .load_op(load)
                .store_op(vk::AttachmentStoreOp::STORE)
                .clear_value(clear)
        };
        let mut color = self.color.as_ref().map(|image| attachment(image, COLOR_LAYOUT, color));
        if let Some((color, resolved)) = color.as_mut().zip(self.resolved.as_ref()) {
            color.resolve_mode = vk::ResolveModeFlags::AVERAGE;
            (color.resolve_image_view, color.resolve_image_layout) = (*resolved.view, COLOR_LAYOUT);
        }
        let depth = self.depth.as_ref().map(|image| attachment(image, DEPTH_LAYOUT, depth));
        let mut info = vk::RenderingInfo::default()
            .render_area(self.extent.into())
            .layer_count(1)
            .color_attachments(color.as_slice());
        if let Some(depth) = &depth {
            info = info.depth_attachment(depth);
        }
        // SAFETY: the caller promises a frame of the images' device, and the images have just been
        // declared. A `Pass` without a render pass is made only with dynamic rendering enabled.
        unsafe { device.cmd_begin_rendering(commands, &info) };
    }

    /// # Safety
    ///
    /// It has been begun in this frame.
    pub(super) unsafe fn end(&self, frame: &Frame<'_>) {
        let (device, commands) = frame.raw();
        // SAFETY: the caller promises that `begin` was called in this frame, and that began the
        // same kind of pass.
        unsafe {
            match self.objects {
                Some(_) => device.cmd_end_render_pass(commands),
                None => device.cmd_end_rendering(commands),
            }
        }
    }
}

/// The two images have one format and size, and one sample.
fn copy_to_sample(frame: &Frame<'_>, image: &Image, copy: &Image) {
    frame.declare_image(image, Use::COPY_FROM);
    frame.declare_image(copy, Use::COPY_TO);
    let region = vk::ImageCopy::default().src_subresource(image.layers(0));
    let region = [region.dst_subresource(copy.layers(0)).extent(image.extent(0))];
    let (device, commands) = frame.raw();
    let (from, to) = (vk::ImageLayout::TRANSFER_SRC_OPTIMAL, vk::ImageLayout::TRANSFER_DST_OPTIMAL);
    // SAFETY: the frame is recording. The two have one format and size, and have been declared.
    unsafe { device.cmd_copy_image(commands, *image.raw, from, *copy.raw, to, &region) };
    frame.declare_image(copy, Use::SAMPLED);
}

/// One subpass over the colour, depth and resolve attachments that have a format. They keep their
/// layouts, so that the barriers on both sides are the ones that follow from declared uses.
fn render_pass(
    device: &Arc<Device>,
    attachments: [(Option<vk::Format>, vk::SampleCountFlags, vk::ImageLayout); 3],
    load: vk::AttachmentLoadOp,
) -> Result<Owned<vk::RenderPass>, Error> {
    let mut descriptions = Vec::new();
    let [color, depth, resolved] = attachments.map(|(format, samples, layout)| {
        descriptions.push(
            vk::AttachmentDescription::default()
                .format(format?)
                .samples(samples)
                .load_op(load)
                .store_op(vk::AttachmentStoreOp::STORE)
                .stencil_load_op(vk::AttachmentLoadOp::DONT_CARE)
                .stencil_store_op(vk::AttachmentStoreOp::DONT_CARE)
                .initial_layout(layout)
                .final_layout(layout),
        );
        Some(vk::AttachmentReference { attachment: descriptions.len() as u32 - 1, layout })
    });
    let mut subpass = vk::SubpassDescription::default().color_attachments(color.as_slice());
    if resolved.is_some() {
        subpass = subpass.resolve_attachments(resolved.as_slice());
    }
    if let Some(depth) = &depth {
        subpass = subpass.depth_stencil_attachment(depth);
    }
    let subpasses = [subpass];
    let info = vk::RenderPassCreateInfo::default().attachments(&descriptions).subpasses(&subpasses);
    // SAFETY: every reference is to one of the descriptions.
    Owned::new(device, "offscreen", unsafe { device.raw.create_render_pass(&info, None) })
}
