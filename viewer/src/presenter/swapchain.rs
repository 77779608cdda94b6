//! A window's images, which are made anew whenever they no longer fit it.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use framewright_vulkan::ash::{self, khr, vk};
use framewright_vulkan::headless::Headless;
use winit::raw_window_handle::{HasDisplayHandle, HasWindowHandle};
use winit::window::Window;

/// A hidden window may give no image, and the game thread must not wait for that.
const ACQUIRE_TIMEOUT_NANOSECONDS: u64 = 100_000_000;

#[derive(Clone, Copy)]
pub(super) struct Image {
    pub(super) raw: vk::Image,
    pub(super) extent: vk::Extent2D,
    /// To be signalled when it can be shown. Each image has its own, since nothing else says when
    /// presentation is done with one.
    pub(super) ready: vk::Semaphore,
    index: u32,
}

pub(super) struct Swapchain {
    device: ash::Device,
    physical: vk::PhysicalDevice,
    surfaces: khr::surface::Instance,
    swapchains: khr::swapchain::Device,
    surface: vk::SurfaceKHR,
    raw: vk::SwapchainKHR,
    images: Vec<Image>,
    /// The size that the images were made for, unless they are out of date.
    made_for: Option<vk::Extent2D>,
    _window: Arc<Window>,
}

impl Swapchain {
    /// # Safety
    ///
    /// `host` has presentation on. Its device outlives this, and is idle when this is dropped.
    /// Only the thread that uses this uses the device's queue.
    pub(super) unsafe fn new(host: &Headless, window: Arc<Window>) -> Result<Self> {
        let ((entry, instance), (physical, family)) = (host.instance(), host.physical_device());
        let handles = (window.display_handle()?.as_raw(), window.window_handle()?.as_raw());
        let wanted = ash_window::enumerate_required_extensions(handles.0)?;
        // SAFETY: the names are static. The surface's extensions are on if they are on offer, and
        // the window is kept until the surface is gone.
        unsafe {
            let offered = entry.enumerate_instance_extension_properties(None)?;
            for name in wanted.iter().map(|&name| std::ffi::CStr::from_ptr(name)) {
                let is_offered = offered.iter().any(|it| it.extension_name_as_c_str() == Ok(name));
                ensure!(is_offered, "the Vulkan driver lacks {name:?}, which a window needs");
            }
            let swapchain = Self {
                device: host.raw().0.clone(),
                physical,
                surfaces: khr::surface::Instance::new(entry, instance),
                swapchains: khr::swapchain::Device::new(instance, host.raw().0),
                surface: ash_window::create_surface(entry, instance, handles.0, handles.1, None)?,
                raw: vk::SwapchainKHR::null(),
                images: Vec::new(),
                made_for: None,
                _window: window,
            };
            let Self { surfaces, surface, .. } = &swapchain;
            let can_show =
                surfaces.get_physical_device_surface_support(physical, family, *surface)?;
            ensure!(can_show, "{} cannot draw to this window", host.device_name());
            Ok(swapchain)
        }
    }

    /// The next image, if the window has one for now. It may be written once `acquired` is signalled.
    ///
    /// # Safety
    ///
    /// `acquired` is unsignalled, and not in use.
    pub(super) unsafe fn acquire(
        &mut self,
        size: vk::Extent2D,
        acquired: vk::Semaphore,
    ) -> Result<Option<Image>> {
        if self.made_for != Some(size) && !self.remake(size)? {
            return Ok(None);
        }
        let no_fence = vk::Fence::null();
        // SAFETY: the swapchain is this surface's current one, and the caller's semaphore is
        // unsignalled.
        match unsafe {
            self.swapchains.acquire_next_image(
                self.raw,
                ACQUIRE_TIMEOUT_NANOSECONDS,
                acquired,
                no_fence,
            )
        } {
            Ok((index, _)) => return Ok(Some(self.images[index as usize])),
            Err(vk::Result::ERROR_OUT_OF_DATE_KHR) => self.made_for = None,
            Err(vk::Result::TIMEOUT | vk::Result::NOT_READY) => {}
            Err(error) => return Err(error).context("vkAcquireNextImageKHR"),
        }
        Ok(None)
    }

    /// # Safety
    ///
    /// What signals the image's `ready` has been submitted, and leaves it in the layout to present.
    pub(super) unsafe fn present(&mut self, queue: vk::Queue, image: Image) -> Result<()> {
        let (ready, swapchains, indices) = ([image.ready], [self.raw], [image.index]);
        let info = vk::PresentInfoKHR::default().wait_semaphores(&ready).swapchains(&swapchains);
        // SAFETY: the image was acquired from this swapchain, and the caller has submitted what
        // signals `ready`.
        match unsafe { self.swapchains.queue_present(queue, &info.image_indices(&indices)) } {
            Ok(false) => {}
            Ok(true) | Err(vk::Result::ERROR_OUT_OF_DATE_KHR) => self.made_for = None,
            Err(error) => return Err(error).context("vkQueuePresentKHR"),
        }
        Ok(())
    }

    /// Returns false for a window with no area, such as a minimised one.
    fn remake(&mut self, size: vk::Extent2D) -> Result<bool> {
        // SAFETY: the device outlives this, and no other thread uses its queue during the wait.
        let (limits, formats) = unsafe {
            self.device.device_wait_idle()?;
            let limits = self
                .surfaces
                .get_physical_device_surface_capabilities(self.physical, self.surface)?;
            (
                limits,
                self.surfaces.get_physical_device_surface_formats(self.physical, self.surface)?,
            )
        };
        let (least, most) = (limits.min_image_extent, limits.max_image_extent);
        let extent = vk::Extent2D {
            width: size.width.max(least.width).min(most.width),
            height: size.height.max(least.height).min(most.height),
        };
        if extent.width == 0 || extent.height == 0 {
            return Ok(false);
        }
        let usage = vk::ImageUsageFlags::TRANSFER_DST;
        ensure!(limits.supported_usage_flags.contains(usage), "the window cannot be copied to");
        // The picture is already encoded, so the copy must not encode it again.
        let plain = [vk::Format::B8G8R8A8_UNORM, vk::Format::R8G8B8A8_UNORM];
        let format = formats.iter().find(|it| plain.contains(&it.format));
        let format = format.context("the window has no 8-bit format")?;
        let spare = u32::from(limits.max_image_count != limits.min_image_count);
        let any_alpha = 1 << limits.supported_composite_alpha.as_raw().trailing_zeros();
        let info = vk::SwapchainCreateInfoKHR::default()
            .surface(self.surface)
            .min_image_count(limits.min_image_count + spare)
            .image_format(format.format)
            .image_color_space(format.color_space)
            .image_extent(extent)
            .image_array_layers(1)
            .image_usage(usage)
            .pre_transform(limits.current_transform)
            .composite_alpha(vk::CompositeAlphaFlagsKHR::from_raw(any_alpha))
            .present_mode(vk::PresentModeKHR::FIFO)
            .clipped(true);
        // SAFETY: the device is idle, and the surface has just allowed these settings.
        unsafe {
            self.destroy_images();
            self.raw =
                self.swapchains.create_swapchain(&info, None).context("vkCreateSwapchainKHR")?;
            for (index, raw) in (0..).zip(self.swapchains.get_swapchain_images(self.raw)?) {
                let ready = self.device.create_semaphore(&Default::default(), None)?;
                self.images.push(Image { raw, extent, ready, index });
            }
        }
        self.made_for = Some(size);
        Ok(true)
    }

    /// # Safety
    ///
    /// The device is idle.
    unsafe fn destroy_images(&mut self) {
        // SAFETY: the device is idle, so nothing uses the swapchain or the semaphores.
        unsafe {
            self.swapchains.destroy_swapchain(std::mem::take(&mut self.raw), None);
            self.images
                .drain(..)
                .for_each(|image| self.device.destroy_semaphore(image.ready, None));
        }
    }
}

impl Drop for Swapchain {
    fn drop(&mut self) {
        // SAFETY: `new` was promised that the device is idle by now. The swapchain goes before its
        // surface.
        unsafe {
            self.destroy_images();
            self.surfaces.destroy_surface(self.surface, None);
        }
    }
}
