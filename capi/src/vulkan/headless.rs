//! A ready-made host for tools and tests, which turns packets into pictures.

use framewright::glam::Vec4;
use framewright_vulkan::headless::{Headless, HeadlessDesc, Offscreen, OffscreenDesc};
use framewright_vulkan::{Frame, Renderer, RendererDesc};
use parking_lot::RwLock;

use super::names::VkSampleCountFlagBits;
use crate::arguments::{Growing, array, growing, non_null};
use crate::handle::{Handle, handle};
use crate::ids::FwViewId;
use crate::math::FwVec4;
use crate::packet::FwPacket;
use crate::packet::views::find_view;
use crate::status::{FwStatus, Out, Result, call, returning};

/// A device of its own, with a renderer for one world and a picture to draw into. It is for tools and tests.
pub struct FwHeadless(RwLock<Host>);
handle!(FwHeadless, Host, "headless host");

pub(crate) struct Host {
    picture: Offscreen,
    renderer: Renderer,
    device: Headless,
}

/// A headless host's picture.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwHeadlessDesc {
    pub size: u32,
    /// Turns on the validation layer. A call during which that complains gives FW_STATUS_SYSTEM, with its words.
    pub validate: bool,
    pub width: u32,
    pub height: u32,
    /// Zero means one.
    pub samples: VkSampleCountFlagBits,
    /// The linear colour that it is cleared to.
    pub background: FwVec4,
}
growing!(FwHeadlessDesc, fw_init_headless_desc);

/// Loads the system's Vulkan, and makes a device on the best GPU at hand.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_headless_create(
    desc: *const FwHeadlessDesc,
    headless: Out<*mut FwHeadless>,
) -> FwStatus {
    returning(headless, || {
        // SAFETY: the host promises that `desc` is null or has the size that it states.
        let desc = unsafe { FwHeadlessDesc::read(desc) }?;
        let device = Headless::new(HeadlessDesc::default().validate(desc.validate))?;
        let renderer =
            Renderer::new(device.gpu(), RendererDesc::default().wait_for_pipelines(true))?;
        let target = OffscreenDesc::new(desc.width, desc.height)
            .samples(desc.samples.max(VkSampleCountFlagBits::TYPE_1))
            .background(Vec4::from(desc.background).to_array());
        let picture = Offscreen::new(&device, &renderer, target)?;
        Ok(FwHeadless::create(Host { picture, renderer, device }))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_headless_destroy(headless: *mut FwHeadless) -> FwStatus {
    // SAFETY: the host promises that `headless` is null or live, and does not use it once it is destroyed.
    unsafe { FwHeadless::destroy(headless) }
}

/// Takes a packet, draws any number of its views, and waits for the device. The pictures go to `pixels` one after another:
/// four bytes of sRGB colour and alpha to a pixel, in rows from the top down. `bytes` is how much room that has.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_headless_draw(
    headless: Option<&FwHeadless>,
    packet: Option<&FwPacket>,
    views: *const FwViewId,
    view_count: usize,
    pixels: *mut u8,
    bytes: usize,
) -> FwStatus {
    call(|| {
        let (Host { picture, renderer, device }, packet) =
            (&mut *FwHeadless::exclusive(headless)?, FwPacket::shared(packet)?);
        // SAFETY: the host promises `view_count` views.
        let views = unsafe { array(views, view_count, "views") }?;
        let each = 4 * picture.extent().width as usize * picture.extent().height as usize;
        non_null((views.is_empty() || !pixels.is_null()).then_some(()), "pixels")?;
        if bytes / each < views.len() {
            return Err(FwStatus::Invalid.because(format_args!("each picture takes {each} bytes")));
        }
        // A packet is taken only once, so a wrong view is refused first.
        for &view in views {
            find_view(&packet, view)?;
        }
        let copies = device.frame(|frame: &mut Frame<'_>| {
            renderer.prepare(frame, &packet)?;
            let draw = |&view: &FwViewId| {
                picture.draw(frame, renderer, view.into())?;
                Ok(picture.read(frame)?)
            };
            views.iter().map(draw).collect::<Result<Vec<_>>>()
        });
        device.wait()?;
        if let Some(complaint) = device.validation().take().first() {
            return Err(FwStatus::System.because(complaint));
        }
        for (n, copy) in copies?.iter().filter_map(|it| it.bytes()?.get(..each)).enumerate() {
            // SAFETY: the host promises room for `bytes` bytes, which is enough for all the pictures.
            unsafe { pixels.add(n * each).copy_from_nonoverlapping(copy.as_ptr(), each) };
        }
        Ok(())
    })
}
