//! The render thread, which draws a frame while the game thread simulates the next.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use framewright::jobs::Scheduler;
use framewright::packet::{self, ClipSpace, FramePacket, PacketReceiver, PacketSender};
use framewright::particles::GpuEmitterReport;
use framewright::scene::ViewId;
use framewright_vulkan::headless::{Headless, HeadlessDesc, Offscreen, OffscreenDesc};
use framewright_vulkan::{Readback, Renderer, RendererDesc};
use image::RgbaImage;
use winit::window::Window;

use crate::arguments::RunOptions;
use crate::compositor::{Compositor, FRAMES_IN_FLIGHT, HDR_FORMAT, Overlay};
use crate::presenter::Presenter;
use crate::stage::Stage;
use crate::summary::Rendered;
use crate::visibility::VisibilityReadback;

/// How one packet is to be drawn.
#[derive(Debug, Default)]
pub(crate) struct Request {
    pub(crate) size: [u32; 2],
    pub(crate) hdr: bool,
    pub(crate) overlay: Overlay,
    /// Whether the picture is read back. That of the run's last packet must be.
    pub(crate) is_kept: bool,
}

/// What the two threads tell each other beside the packets.
#[derive(Debug, Default)]
pub(crate) struct Status {
    /// One for each packet that has been sent and not yet drawn.
    requests: VecDeque<Request>,
    /// What the latest frame drew.
    pub(crate) rendered: Rendered,
    pub(crate) gpu_reports: Vec<GpuEmitterReport>,
    /// What simulating all the GPU emitters took in the last finished frame, if frames are timed.
    pub(crate) gpu_simulation: Duration,
}

#[derive(Clone, Default)]
struct SharedStatus(Arc<Mutex<Status>>);

impl SharedStatus {
    fn lock(&self) -> MutexGuard<'_, Status> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// What a run leaves once its last frame has finished.
#[derive(Default)]
pub(crate) struct Drawn {
    pub(crate) rendered: Rendered,
    /// Those that were to be kept, in order.
    pub(crate) pictures: Vec<RgbaImage>,
    pub(crate) gpu_reports: Vec<GpuEmitterReport>,
}

pub(crate) struct RenderThread {
    packets: PacketSender,
    status: SharedStatus,
    occlusion: bool,
    thread: JoinHandle<Result<Drawn>>,
}

impl RenderThread {
    pub(crate) fn start(
        options: &RunOptions,
        size: [u32; 2],
        stage: &mut Stage,
        scheduler: &Scheduler,
        window: Option<Arc<Window>>,
    ) -> Result<Self> {
        let is_timed = options.trace.is_some() || window.is_some();
        let desc = HeadlessDesc::default().validate(options.validate).scheduler(scheduler.clone());
        let desc = desc.frames_in_flight(FRAMES_IN_FLIGHT).timestamps(is_timed);
        let host = Headless::new(desc.presentation(window.is_some()))?;
        let (instance, physical) = (host.instance().1, host.physical_device().0);
        // SAFETY: the physical device is the instance's.
        let limits = unsafe { instance.get_physical_device_properties(physical) }.limits;
        stage.art.largest_texture = Some(limits.max_image_dimension2_d);

        let mut desc =
            RendererDesc::default().clip_space(ClipSpace::default().reversed_depth(true));
        desc.max_lights = stage.max_lights.unwrap_or(desc.max_lights);
        let renderer = Renderer::new(host.gpu(), desc.wait_for_pipelines(true))?;
        let background = stage.background.extend(1.0).into();
        let targets =
            Targets::new(&host, &renderer, size, options.hdr(), background, window.is_some())?;
        // SAFETY: presentation is on, and the loop holds both, and drops the presenter first.
        let presenter = window.map(|it| unsafe { Presenter::new(&host, it) }).transpose()?;
        let (view, status) = (stage.view, SharedStatus::default());
        let render_loop =
            RenderLoop { presenter, targets, host, renderer, view, status: status.clone() };

        let (packets, receiver) = packet::channel();
        let thread = std::thread::Builder::new().name("render".into()).spawn(move || {
            let log = render_loop.host.validation();
            let outcome = render_loop.draw_all(&receiver);
            // The device is gone by now, so leaks have been reported too.
            let messages = log.take();
            messages.iter().for_each(|message| eprintln!("validation: {message}"));
            let mut drawn = outcome?;
            drawn.rendered.validation_messages = messages.len();
            Ok(drawn)
        })?;
        Ok(Self { packets, status, occlusion: options.occlusion(), thread })
    }

    pub(crate) fn status(&self) -> MutexGuard<'_, Status> {
        self.status.lock()
    }

    /// Hands over the frame that was just simulated, and says whether the thread is still running.
    pub(crate) fn send(&self, stage: &mut Stage, scheduler: &Scheduler, request: Request) -> bool {
        const ACCEPTED: &str = "the scene has accepted this view before";
        // Ticks and the window set the whole view, and know nothing of this option.
        let camera = stage.camera().occlusion(self.occlusion);
        stage.set_camera(camera).expect(ACCEPTED);
        let mut packet = self.packets.spare();
        // A second view, which is culled but never drawn, tells what occlusion has left out.
        let unoccluded = (self.occlusion && request.is_kept)
            .then(|| stage.world.scene.add_view(camera.occlusion(false)).expect(ACCEPTED));
        stage.world.write_packet(scheduler, &mut packet);
        if let Some(view) = unoccluded {
            stage.world.scene.remove_view(view).expect("the view was just added");
        }
        self.status().requests.push_back(request);
        let _zone = scheduler.zone("wait for the render thread");
        // This keeps packets from being merged, so each stays with its request.
        self.packets.wait_until_taken();
        self.packets.send(packet).is_ok()
    }

    /// Waits for the last frame.
    pub(crate) fn finish(self) -> Result<Drawn> {
        drop(self.packets);
        self.thread.join().map_err(|_| anyhow!("the render thread panicked"))?
    }
}

/// The images that a frame is drawn into.
struct Targets {
    desc: OffscreenDesc,
    scene: Offscreen,
    /// Without one, the scene is the finished picture.
    compositor: Option<Compositor>,
}

impl Targets {
    fn new(
        host: &Headless,
        renderer: &Renderer,
        [width, height]: [u32; 2],
        hdr: bool,
        background: [f32; 4],
        has_window: bool,
    ) -> Result<Self> {
        let desc = OffscreenDesc::new(width, height).background(background);
        let desc = if hdr { desc.color_format(HDR_FORMAT) } else { desc };
        let scene = Offscreen::new(host, renderer, desc)?;
        let compositor = (hdr || has_window).then(|| Compositor::new(host, renderer, &desc));
        Ok(Self { desc, scene, compositor: compositor.transpose()? })
    }

    fn finished(&self) -> &Offscreen {
        self.compositor.as_ref().map_or(&self.scene, |it| &it.output)
    }
}

/// A picture on its way back from the GPU, with what is visible in it.
struct Kept {
    size: [u32; 2],
    pixels: Readback,
    visibility: VisibilityReadback,
}

/// What the render thread owns.
struct RenderLoop {
    presenter: Option<Presenter>,
    targets: Targets,
    host: Headless,
    renderer: Renderer,
    view: ViewId,
    status: SharedStatus,
}

impl RenderLoop {
    fn draw_all(mut self, packets: &PacketReceiver) -> Result<Drawn> {
        let mut kept = Vec::new();
        while let Some(packet) = packets.recv() {
            let request = self.status.lock().requests.pop_front();
            let request = request.expect("a request is queued before its packet is sent");
            self.fit_targets(&request)?;
            kept.extend(self.draw(&packet, &request)?);
            packets.recycle(packet);
        }
        self.host.wait()?;
        self.collect(&kept).context("the run ended before its last frame")
    }

    fn collect(&self, kept: &[Kept]) -> Option<Drawn> {
        let gpu_reports: Vec<_> = self.renderer.gpu_emitters().collect();
        let rendered = Rendered {
            device: Some(self.host.device_name().into()),
            visibility: kept.last()?.visibility.count()?,
            gpu_particles: gpu_reports.iter().map(|it| it.particles as usize).sum(),
            ..self.status.lock().rendered.clone()
        };
        let picture =
            |it: &Kept| RgbaImage::from_raw(it.size[0], it.size[1], it.pixels.bytes()?.into());
        Some(Drawn {
            rendered,
            pictures: kept.iter().map(picture).collect::<Option<_>>()?,
            gpu_reports,
        })
    }

    /// Only a window changes the size or the format.
    fn fit_targets(&mut self, &Request { size, hdr, .. }: &Request) -> Result<()> {
        let old = self.targets.desc;
        if let Some(presenter) = &self.presenter
            && (size, hdr) != (old.size, old.color_format == HDR_FORMAT)
        {
            presenter.wait()?;
            self.targets =
                Targets::new(&self.host, &self.renderer, size, hdr, old.background, true)?;
        }
        Ok(())
    }

    fn draw(&mut self, packet: &FramePacket, request: &Request) -> Result<Option<Kept>> {
        let Self { presenter, targets, host, renderer, view, status } = self;
        let mut rendered = Rendered::default();
        let kept = host.frame(|frame| {
            rendered.scene_upload_bytes = renderer.prepare(frame, packet)?.scene_bytes;
            rendered.draw_calls = targets.scene.draw(frame, renderer, *view)?;
            if let Some(compositor) = &mut targets.compositor {
                compositor.draw(frame, &targets.scene, &request.overlay)?;
            }
            presenter.as_mut().map(|it| it.prepare(frame, targets.finished())).transpose()?;
            let read = || {
                let pixels = targets.finished().read(frame)?;
                let unoccluded = packet.views().iter().map(|it| it.id).find(|id| id != view);
                let visibility = VisibilityReadback::record(frame, renderer, *view, unoccluded)?;
                anyhow::Ok(Kept { size: targets.desc.size, pixels, visibility })
            };
            request.is_kept.then(read).transpose()
        })?;
        presenter.as_mut().map(|it| it.show(host)).transpose()?;

        let simulation = host.gpu().timings().iter().filter(|it| it.name == "simulate particles");
        let status = &mut *status.lock();
        (status.rendered, status.gpu_simulation) =
            (rendered, simulation.map(|it| it.duration).sum());
        status.gpu_reports.clear();
        status.gpu_reports.extend(renderer.gpu_emitters());
        Ok(kept)
    }
}
