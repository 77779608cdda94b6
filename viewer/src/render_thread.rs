//! The render thread, which draws a frame while the game thread simulates the next.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;

use anyhow::{Context, Result, anyhow};
use framewright::jobs::Scheduler;
use framewright::packet::{self, ClipSpace, FramePacket, PacketReceiver, PacketSender};
use framewright::scene::ViewId;
use framewright_vulkan::headless::{Headless, HeadlessDesc, Offscreen, OffscreenDesc};
use framewright_vulkan::{Error, Readback, Renderer, RendererDesc, VisibleReadback};
use image::RgbaImage;
use winit::window::Window;

use crate::arguments::RunOptions;
use crate::presenter::Presenter;
use crate::stage::Stage;
use crate::summary::Rendered;

/// What the two threads tell each other beside the packets.
#[derive(Debug, Default)]
pub(crate) struct Status {
    /// The picture's size, which follows the window's.
    pub(crate) size: [u32; 2],
    /// New text for the window's corner, until the render thread takes it.
    pub(crate) overlay: Option<String>,
    /// What the latest frame drew.
    pub(crate) rendered: Rendered,
    /// The sequence number of the run's last packet, once it is known. Its picture is read back.
    last_packet: Option<u64>,
}

#[derive(Clone)]
struct SharedStatus(Arc<Mutex<Status>>);

impl SharedStatus {
    fn lock(&self) -> MutexGuard<'_, Status> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) struct RenderThread {
    packets: PacketSender,
    status: SharedStatus,
    occlusion: bool,
    thread: JoinHandle<Result<(Rendered, RgbaImage)>>,
}

impl RenderThread {
    pub(crate) fn start(
        options: &RunOptions,
        stage: &Stage,
        scheduler: &Scheduler,
        window: Option<Arc<Window>>,
    ) -> Result<Self> {
        let desc = HeadlessDesc::default().validate(options.validate).scheduler(scheduler.clone());
        let host =
            Headless::new(desc.timestamps(options.trace.is_some()).presentation(window.is_some()))?;
        let mut desc =
            RendererDesc::default().clip_space(ClipSpace::default().reversed_depth(true));
        desc.max_lights = stage.max_lights.unwrap_or(desc.max_lights);
        let renderer = Renderer::new(host.gpu(), desc.wait_for_pipelines(true))?;
        let [width, height] = options.size;
        let target =
            OffscreenDesc::new(width, height).background(stage.background.extend(1.0).into());
        let screen = Offscreen::new(&host, &renderer, target)?;
        let presenter = window.map(|window| Presenter::new(&host, window)).transpose()?;
        let status =
            SharedStatus(Arc::new(Mutex::new(Status { size: options.size, ..Status::default() })));
        let render_loop = RenderLoop {
            presenter,
            host,
            renderer,
            target,
            screen,
            view: stage.view,
            status: status.clone(),
        };

        let (packets, receiver) = packet::channel();
        let thread = std::thread::Builder::new().name("render".into()).spawn(move || {
            let log = render_loop.host.validation();
            let outcome = render_loop.draw_all(&receiver);
            // The device is gone by now, so leaks have been reported too.
            let messages = log.take();
            messages.iter().for_each(|message| eprintln!("validation: {message}"));
            let (rendered, picture) = outcome?;
            Ok((Rendered { validation_messages: messages.len(), ..rendered }, picture))
        })?;
        Ok(Self { packets, status, occlusion: options.occlusion, thread })
    }

    pub(crate) fn status(&self) -> MutexGuard<'_, Status> {
        self.status.lock()
    }

    /// Hands over the frame that was just simulated, and says whether the thread is still running.
    pub(crate) fn send(&self, stage: &mut Stage, scheduler: &Scheduler, is_last: bool) -> bool {
        // Ticks and the window set the whole view, and know nothing of this option.
        let camera = stage.camera().occlusion(self.occlusion);
        stage.set_camera(camera).expect("the scene has accepted this view before");
        let mut packet = self.packets.spare();
        stage.world.write_packet(scheduler, &mut packet);
        self.status().last_packet = is_last.then(|| packet.sequence().last());
        let _zone = scheduler.zone("wait for the render thread");
        self.packets.wait_until_taken();
        self.packets.send(packet).is_ok()
    }

    /// Waits for the last frame.
    pub(crate) fn finish(self) -> Result<(Rendered, RgbaImage)> {
        drop(self.packets);
        self.thread.join().map_err(|_| anyhow!("the render thread panicked"))?
    }
}

/// What the render thread owns.
struct RenderLoop {
    presenter: Option<Presenter>,
    host: Headless,
    renderer: Renderer,
    target: OffscreenDesc,
    screen: Offscreen,
    view: ViewId,
    status: SharedStatus,
}

impl RenderLoop {
    fn draw_all(mut self, packets: &PacketReceiver) -> Result<(Rendered, RgbaImage)> {
        let mut last = None;
        while let Some(packet) = packets.recv() {
            self.follow_window()?;
            last = self.draw(&packet)?;
            packets.recycle(packet);
        }

        self.host.wait()?;
        let [width, height] = self.target.size;
        let read = last.and_then(|(picture, visible)| {
            let rendered = Rendered {
                device: Some(self.host.device_name().into()),
                visible_primitives: visible.indices()?.len(),
                visible_instances: visible.drawn()?.iter().flat_map(|it| it.instance).count(),
                gpu_particles: self.gpu_particles(),
                ..self.status.lock().rendered.clone()
            };
            Some((rendered, RgbaImage::from_raw(width, height, picture.bytes()?.into())?))
        });
        read.context("the run ended before its last frame")
    }

    fn follow_window(&mut self) -> Result<()> {
        let Some(presenter) = &mut self.presenter else { return Ok(()) };
        let (size, overlay) = {
            let mut status = self.status.lock();
            (status.size, status.overlay.take())
        };
        if let Some(text) = overlay {
            presenter.write(&text);
        }
        if size != self.target.size {
            presenter.wait()?;
            self.target.size = size;
            self.screen = Offscreen::new(&self.host, &self.renderer, self.target)?;
        }
        Ok(())
    }

    /// For the last packet, it also reads back the picture and what is visible in it.
    fn draw(&mut self, packet: &FramePacket) -> Result<Option<(Readback, VisibleReadback)>> {
        let mut rendered = Rendered { gpu_particles: self.gpu_particles(), ..Rendered::default() };
        let Self { presenter, host, renderer, screen, view, status, .. } = self;
        let is_last = status.lock().last_packet == Some(packet.sequence().last());
        let read = host.frame(|frame| {
            rendered.scene_upload_bytes = renderer.prepare(frame, packet)?.scene_bytes;
            rendered.draw_calls = screen.draw(frame, renderer, *view)?;
            presenter.as_mut().map(|it| it.prepare(frame, screen)).transpose()?;
            let read =
                || Ok::<_, Error>((screen.read(frame)?, renderer.read_visible(frame, *view)?));
            is_last.then(read).transpose()
        })?;
        presenter.as_mut().map(|it| it.show(host)).transpose()?;
        status.lock().rendered = rendered;
        Ok(read)
    }

    fn gpu_particles(&self) -> usize {
        self.renderer.gpu_emitters().map(|it| it.particles as usize).sum()
    }
}
