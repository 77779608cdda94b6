//! The render thread, which draws a frame while the game thread simulates the next.

use std::thread::JoinHandle;

use anyhow::{Context, Result, anyhow};
use framewright::jobs::Scheduler;
use framewright::packet::{self, ClipSpace, PacketReceiver, PacketSender};
use framewright::scene::ViewId;
use framewright_vulkan::headless::{Headless, HeadlessDesc, Offscreen, OffscreenDesc};
use framewright_vulkan::{Error, Renderer, RendererDesc};
use image::RgbaImage;

use crate::arguments::RunOptions;
use crate::stage::Stage;
use crate::summary::Rendered;

pub(crate) struct RenderThread {
    packets: PacketSender,
    thread: JoinHandle<Result<(Rendered, RgbaImage)>>,
}

impl RenderThread {
    pub(crate) fn start(
        options: &RunOptions,
        stage: &Stage,
        scheduler: &Scheduler,
    ) -> Result<Self> {
        let host = Headless::new(
            HeadlessDesc::default().validate(options.validate).scheduler(scheduler.clone()),
        )?;
        let clip_space = ClipSpace::default().reversed_depth(true);
        let desc = RendererDesc::default().clip_space(clip_space).wait_for_pipelines(true);
        let renderer = Renderer::new(host.gpu(), desc)?;
        let [width, height] = options.size;
        let desc =
            OffscreenDesc::new(width, height).background(stage.background.extend(1.0).into());
        let screen = Offscreen::new(&host, &renderer, desc)?;
        let painter = Painter { host, renderer, screen, view: stage.view, frames: options.frames };

        let (packets, receiver) = packet::channel();
        let thread = std::thread::Builder::new().name("render".into()).spawn(move || {
            let log = painter.host.validation();
            let outcome = painter.draw_all(&receiver);
            // The device is gone by now, so leaks have been reported too.
            let messages = log.take();
            messages.iter().for_each(|message| eprintln!("validation: {message}"));
            let (rendered, picture) = outcome?;
            Ok((Rendered { validation_messages: messages.len(), ..rendered }, picture))
        })?;
        Ok(Self { packets, thread })
    }

    /// Hands over the frame that was just simulated, and says whether the thread is still running.
    pub(crate) fn send(&self, stage: &mut Stage, scheduler: &Scheduler) -> bool {
        let mut packet = self.packets.spare();
        stage.world.write_packet(scheduler, &mut packet);
        self.packets.wait_until_taken();
        self.packets.send(packet).is_ok()
    }

    /// Waits for the last frame.
    pub(crate) fn finish(self) -> Result<(Rendered, RgbaImage)> {
        drop(self.packets);
        self.thread.join().map_err(|_| anyhow!("the render thread panicked"))?
    }
}

struct Painter {
    host: Headless,
    renderer: Renderer,
    screen: Offscreen,
    view: ViewId,
    frames: u64,
}

impl Painter {
    fn draw_all(self, packets: &PacketReceiver) -> Result<(Rendered, RgbaImage)> {
        let Self { mut host, mut renderer, screen, view, frames } = self;
        let mut rendered =
            Rendered { device: Some(host.device_name().into()), ..Rendered::default() };
        let mut last = None;
        while let Some(packet) = packets.recv() {
            host.frame(|frame| {
                rendered.scene_upload_bytes = renderer.prepare(frame, &packet)?.scene_bytes;
                rendered.draw_calls = screen.draw(frame, &renderer, view)?;
                if packet.sequence().last() == frames {
                    last = Some((screen.read(frame)?, renderer.read_visible(frame, view)?));
                }
                Ok::<_, Error>(())
            })?;
            packets.recycle(packet);
        }

        host.wait()?;
        rendered.gpu_particles = renderer.gpu_emitters().map(|it| it.particles as usize).sum();
        let read = last.and_then(|(picture, visible)| {
            rendered.visible_primitives = visible.indices()?.len();
            RgbaImage::from_raw(
                screen.extent().width,
                screen.extent().height,
                picture.bytes()?.into(),
            )
        });
        Ok((rendered, read.context("the run ended before its last frame")?))
    }
}
