//! A live window. Its events are handled on the game thread, between frames.

mod orbit;

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use framewright::glam::DVec2;
use winit::application::ApplicationHandler;
use winit::dpi::PhysicalSize;
use winit::event::{KeyEvent, MouseButton, MouseScrollDelta, WindowEvent};
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::keyboard::{Key, NamedKey};
use winit::window::{Window, WindowId};

use crate::arguments::RunOptions;
use crate::player::Player;
use crate::render_thread::RenderThread;
use orbit::Orbit;

/// How often the overlay's statistics are updated, and the effect files checked for changes.
const REFRESH: Duration = Duration::from_millis(250);
/// A longer frame slows the world down, so that it does not leap after a stall.
const LONGEST_STEP: f64 = 0.1;
const KEYS: &str = "space pause   . step   r restart effects   c camera   f figures   q quit";

pub(crate) fn play(player: &mut Player, options: &RunOptions) -> Result<()> {
    let events = EventLoop::new().context("cannot open a window")?;
    let mut app = App {
        player,
        options,
        window: None,
        size: options.size,
        outcome: Ok(()),
        paused: false,
        steps_wanted: 0,
        quitting: false,
        shows_statistics: true,
        orbit: None,
        cursor: DVec2::ZERO,
        held: None,
        last_frame: Instant::now(),
        interval: Interval::begin(Duration::ZERO),
    };
    events.run_app(&mut app)?;
    app.outcome
}

/// The time since the overlay was last updated.
struct Interval {
    start: Instant,
    frames: u32,
    /// `Player::simulation` at the start.
    simulation: Duration,
}

impl Interval {
    fn begin(simulation: Duration) -> Self {
        Self { start: Instant::now(), frames: 0, simulation }
    }
}

struct App<'a> {
    player: &'a mut Player,
    options: &'a RunOptions,
    window: Option<Arc<Window>>,
    size: [u32; 2],
    /// An error from an event handler, which cannot return one. It ends the run.
    outcome: Result<()>,
    paused: bool,
    /// Single frames that the user has asked for while paused.
    steps_wanted: u32,
    quitting: bool,
    shows_statistics: bool,
    /// The user's camera, from the first drag or zoom on.
    orbit: Option<Orbit>,
    cursor: DVec2,
    /// The button that is being dragged with.
    held: Option<MouseButton>,
    last_frame: Instant,
    interval: Interval,
}

impl ApplicationHandler for App<'_> {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if self.window.is_none() {
            self.outcome = self.open(events);
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match event {
            _ if events.exiting() || self.outcome.is_err() => {}
            WindowEvent::RedrawRequested if !self.quitting => self.outcome = self.frame(events),
            WindowEvent::CloseRequested => self.quitting = true,
            WindowEvent::Resized(size) if size.width > 0 && size.height > 0 => {
                self.size = size.into()
            }
            WindowEvent::KeyboardInput { event, is_synthetic: false, .. } => self.press(&event),
            WindowEvent::MouseInput { state, button, .. } => {
                self.held = state.is_pressed().then_some(button)
            }
            WindowEvent::CursorMoved { position, .. } => {
                self.point(DVec2::new(position.x, position.y))
            }
            WindowEvent::MouseWheel { delta, .. } => self.take_camera().zoom(match delta {
                MouseScrollDelta::LineDelta(_, lines) => lines.into(),
                MouseScrollDelta::PixelDelta(pixels) => pixels.y / 40.0,
            }),
            _ => {}
        }
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        // A hidden window may never be asked to redraw, so the last frame does not wait for that.
        if self.quitting && self.outcome.is_ok() && !events.exiting() {
            self.outcome = self.frame(events);
        }
        match &self.window {
            Some(window) if self.outcome.is_ok() => window.request_redraw(),
            _ => events.exit(),
        }
    }
}

impl App<'_> {
    fn open(&mut self, events: &ActiveEventLoop) -> Result<()> {
        let size = PhysicalSize::<u32>::from(self.size);
        let attributes =
            Window::default_attributes().with_title("Framewright").with_inner_size(size);
        let window = Arc::new(events.create_window(attributes).context("cannot open a window")?);
        let Player { stage, scheduler, renderer, .. } = self.player;
        *renderer =
            Some(RenderThread::start(self.options, stage, scheduler, Some(window.clone()))?);
        (self.window, self.last_frame) = (Some(window), Instant::now());
        Ok(())
    }

    fn frame(&mut self, events: &ActiveEventLoop) -> Result<()> {
        let elapsed =
            std::mem::replace(&mut self.last_frame, Instant::now()).elapsed().as_secs_f64();
        let refreshes = self.interval.start.elapsed() >= REFRESH;
        if refreshes {
            self.player.stage.reload_effects();
        }
        if !self.paused || self.steps_wanted > 0 {
            self.steps_wanted = self.steps_wanted.saturating_sub(1);
            self.quitting |= self.options.frames == Some(self.player.frames + 1);
            let follows_clock = !self.paused && self.options.dt.is_none();
            let dt = if follows_clock { elapsed.min(LONGEST_STEP) } else { self.options.step() };
            self.player.simulate(dt, refreshes || self.paused || self.quitting)?;
        }
        self.interval.frames += 1;
        if refreshes {
            self.update_overlay();
        }
        self.aim_camera()?;
        if !self.player.draw(self.quitting) || self.quitting {
            events.exit();
        }
        Ok(())
    }

    /// It comes after the ticks, so it overrides any that moves the camera.
    fn aim_camera(&mut self) -> Result<()> {
        let stage = &self.player.stage;
        let mut view = self.orbit.as_ref().map_or_else(|| stage.camera(), Orbit::view);
        let [width, height] = self.size.map(f64::from);
        view.projection.x_axis.x = view.projection.y_axis.y * height / width;
        if let Some(renderer) = &self.player.renderer {
            renderer.status().size = self.size;
        }
        self.player.stage.set_camera(view)
    }

    fn update_overlay(&mut self) {
        let Player { stage, renderer, frames, simulation, critical_path, .. } = &*self.player;
        let Some((renderer, window)) = renderer.as_ref().zip(self.window.as_ref()) else { return };
        let interval = std::mem::replace(&mut self.interval, Interval::begin(*simulation));
        let [frame_ms, simulation_ms] =
            [interval.start.elapsed(), *simulation - interval.simulation]
                .map(|total| total.as_secs_f64() * 1e3 / f64::from(interval.frames));
        let state = format!("frame {frames}{}", if self.paused { ", paused" } else { "" });
        window.set_title(&format!("Framewright: {state}"));

        let status = &mut *renderer.status();
        let (world, rendered) = (&stage.world, &status.rendered);
        let particles = world.effects.stats().particles + rendered.gpu_particles;
        let (draws, bytes) = (rendered.draw_calls, rendered.scene_upload_bytes);
        let figures = [
            format!("{state}: {frame_ms:.1} ms, of which {simulation_ms:.2} ms simulation"),
            format!(
                "{} primitives, {particles} particles, {draws} draws, {bytes} bytes uploaded",
                world.scene.len()
            ),
            format!("critical path: {critical_path}"),
            KEYS.into(),
        ];
        let figures = figures.iter().filter(|_| self.shows_statistics).map(String::as_str);
        status.overlay = Some(figures.chain(stage.effect_faults()).collect::<Vec<_>>().join("\n"));
    }

    fn press(&mut self, event: &KeyEvent) {
        match event.logical_key.as_ref() {
            _ if !event.state.is_pressed() => {}
            Key::Character(".") => (self.paused, self.steps_wanted) = (true, self.steps_wanted + 1),
            _ if event.repeat => {}
            Key::Named(NamedKey::Space) => self.paused = !self.paused,
            Key::Character("r") => self.outcome = self.player.stage.restart_effects(),
            Key::Character("f") => self.shows_statistics = !self.shows_statistics,
            Key::Character("c") => {
                if let Some(orbit) = self.orbit.take() {
                    self.outcome = self.player.stage.set_camera(orbit.original);
                }
            }
            Key::Character("q") | Key::Named(NamedKey::Escape) => self.quitting = true,
            _ => {}
        }
    }

    fn point(&mut self, cursor: DVec2) {
        let drag = (cursor - std::mem::replace(&mut self.cursor, cursor)) / f64::from(self.size[1]);
        match self.held {
            Some(MouseButton::Left) => self.take_camera().turn(drag),
            Some(_) => self.take_camera().pan(drag),
            None => {}
        }
    }

    fn take_camera(&mut self) -> &mut Orbit {
        let stage = &self.player.stage;
        self.orbit.get_or_insert_with(|| Orbit::new(stage.camera(), stage.focus))
    }
}
