//! A live window. Its events are handled on the game thread, between frames.

mod figures;
mod gizmo;
mod gui;
mod orbit;
mod playback;
mod viewport;
mod workbench;

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result};
use egui::Pos2;
use framewright::glam::DVec2;
use framewright::scene::View;
use winit::application::ApplicationHandler;
use winit::dpi::PhysicalSize;
use winit::event::{KeyEvent, MouseButton, MouseScrollDelta, WindowEvent};
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::keyboard::{Key, NamedKey};
use winit::window::{Window, WindowId};

use crate::arguments::RunOptions;
use crate::compositor::Overlay;
use crate::player::Player;
use crate::render_thread::Request;
use figures::Figures;
use gizmo::{Drag, Gizmo};
use gui::Gui;
use orbit::Orbit;
use playback::Playback;
use viewport::Viewport;
use workbench::Workbench;

pub(crate) fn play(player: &mut Player, options: &RunOptions) -> Result<()> {
    let events = EventLoop::new().context("cannot open a window")?;
    let mut app = App {
        playback: Playback::new(options, &player.stage)?,
        workbench: Workbench::new(options, &mut player.stage),
        player,
        options,
        gui: None,
        size: options.size,
        outcome: Ok(()),
        quitting: false,
        figures: Figures::new(),
        viewport: None,
        orbit: None,
        cursor: DVec2::ZERO,
        held: None,
        last_frame: Instant::now(),
    };
    events.run_app(&mut app)?;
    app.outcome
}

/// What a drag that began in the scene does.
#[derive(Clone, Copy)]
enum Held {
    Orbit,
    Pan,
    Instance(Drag),
}

struct App<'a> {
    player: &'a mut Player,
    options: &'a RunOptions,
    gui: Option<Gui>,
    size: [u32; 2],
    /// An error from an event handler, which cannot return one. It ends the run.
    outcome: Result<()>,
    quitting: bool,
    playback: Playback,
    workbench: Workbench,
    figures: Figures,
    /// The scene as the last frame showed it, which is what the pointer acts on.
    viewport: Option<Viewport>,
    /// The user's camera, from the first drag or zoom on.
    orbit: Option<Orbit>,
    /// In pixels.
    cursor: DVec2,
    held: Option<Held>,
    last_frame: Instant,
}

impl ApplicationHandler for App<'_> {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if self.gui.is_none() {
            self.outcome = self.open(events);
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        self.gui.iter_mut().for_each(|gui| gui.handle(&event));
        match event {
            _ if events.exiting() || self.outcome.is_err() => {}
            WindowEvent::RedrawRequested if !self.quitting => self.outcome = self.frame(events),
            WindowEvent::CloseRequested => self.quitting = true,
            WindowEvent::Resized(size) if size.width > 0 && size.height > 0 => {
                self.size = size.into()
            }
            WindowEvent::KeyboardInput { event, is_synthetic: false, .. } => {
                let outcome = self.press(&event);
                self.workbench.report(outcome);
            }
            WindowEvent::MouseInput { state, button, .. } => {
                self.held = state.is_pressed().then(|| self.grab(button)).flatten()
            }
            WindowEvent::CursorMoved { position, .. } => {
                let outcome = self.point(DVec2::new(position.x, position.y));
                self.workbench.report(outcome);
            }
            WindowEvent::MouseWheel { delta, .. } if self.points_at_scene() => {
                self.take_camera().zoom(match delta {
                    MouseScrollDelta::LineDelta(_, lines) => lines.into(),
                    MouseScrollDelta::PixelDelta(pixels) => pixels.y / 40.0,
                })
            }
            _ => {}
        }
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        // A hidden window may never be asked to redraw, so the last frame does not wait for that.
        if self.quitting && self.outcome.is_ok() && !events.exiting() {
            self.outcome = self.frame(events);
        }
        match &self.gui {
            Some(gui) if self.outcome.is_ok() => gui.window.request_redraw(),
            _ => events.exit(),
        }
    }
}

/// Frames.
impl App<'_> {
    fn open(&mut self, events: &ActiveEventLoop) -> Result<()> {
        let size = PhysicalSize::<u32>::from(self.size);
        let attributes =
            Window::default_attributes().with_title("Framewright").with_inner_size(size);
        let window = Arc::new(events.create_window(attributes).context("cannot open a window")?);
        self.player.start_drawing(self.options, self.size, Some(window.clone()))?;
        let gui = self.gui.insert(Gui::new(window));
        workbench::set_style(gui.context());
        self.last_frame = Instant::now();
        Ok(())
    }

    fn frame(&mut self, events: &ActiveEventLoop) -> Result<()> {
        let elapsed =
            std::mem::replace(&mut self.last_frame, Instant::now()).elapsed().as_secs_f64();
        let refreshes = self.figures.count_frame();
        if refreshes {
            self.workbench.reload_saved(&mut self.player.stage, &mut self.playback);
        }
        let overlay = self.lay_out();
        if let Some(dt) = self.playback.next_step(&mut self.player.stage, elapsed)? {
            self.quitting |= self.options.frames == Some(self.player.frames + 1);
            self.player.simulate(dt, refreshes || self.playback.paused || self.quitting)?;
        }
        self.playback.record(&self.player.stage);
        if refreshes {
            self.figures.update(self.player);
            let paused = if self.playback.paused { ", paused" } else { "" };
            let title = format!("Framewright: frame {}{paused}", self.player.frames);
            self.gui.iter().for_each(|gui| gui.window.set_title(&title));
        }
        if !self.draw(overlay)? || self.quitting {
            events.exit();
        }
        Ok(())
    }

    /// Runs the workbench, which acts on the stage, and returns what it looks like.
    fn lay_out(&mut self) -> Overlay {
        let (camera, pointer) = (self.camera(), self.points_at_scene().then(|| self.pointer()));
        let Self { gui: Some(gui), player, playback, workbench, figures, viewport, held, .. } =
            self
        else {
            return Overlay::default();
        };
        gui.run(self.size, |context| {
            let free = workbench.show(context, player, playback, &figures.text);
            let viewport = viewport.insert(Viewport::new(camera, context.content_rect(), free));
            if let Some(gizmo) =
                workbench.gizmo_at(&player.stage).and_then(|it| Gizmo::new(viewport, it))
            {
                let painter =
                    context.layer_painter(egui::LayerId::background()).with_clip_rect(free);
                let drag = if let Some(Held::Instance(drag)) = &*held { Some(drag) } else { None };
                gizmo.paint(&painter, pointer.filter(|_| held.is_none()), drag);
            }
        })
    }

    /// The last frame may be saved, so it has no workbench, and its picture fills the window.
    fn draw(&mut self, overlay: Overlay) -> Result<bool> {
        let (camera, hdr) = (self.camera(), self.workbench.hdr);
        let viewport = self.viewport.filter(|_| !self.quitting);
        let overlay = if self.quitting { Overlay::default() } else { overlay };
        self.player.stage.set_camera(viewport.map_or(camera, |it| it.with_camera(camera).view))?;
        let request = Request { size: self.size, hdr, overlay, is_kept: self.quitting };
        let is_running = self.player.draw(request);
        self.player.stage.set_camera(camera)?;
        Ok(is_running)
    }

    /// The user's camera or else the scene's, in the shape of the window.
    fn camera(&self) -> View {
        let mut view = self.orbit.as_ref().map_or_else(|| self.player.stage.camera(), Orbit::view);
        let [width, height] = self.size.map(f64::from);
        view.projection.x_axis.x = view.projection.y_axis.y * height / width;
        view
    }
}

/// Input outside the panels. It is handled event by event, so that a slow frame loses no part of a drag.
impl App<'_> {
    fn press(&mut self, event: &KeyEvent) -> Result<()> {
        let is_typing = self.gui.as_ref().is_some_and(|gui| gui.context().wants_keyboard_input());
        let (stage, playback) = (&mut self.player.stage, &mut self.playback);
        match event.logical_key.as_ref() {
            _ if is_typing || !event.state.is_pressed() => {}
            Key::Character(".") => playback.step_forward(),
            Key::Character(",") => playback.step_back(stage)?,
            _ if event.repeat => {}
            Key::Named(NamedKey::Space) => playback.paused = !playback.paused,
            Key::Character("r") => playback.restart(stage)?,
            Key::Character("f") => self.workbench.is_shown = !self.workbench.is_shown,
            Key::Character("c") => {
                self.orbit.take().map_or(Ok(()), |orbit| stage.set_camera(orbit.original))?
            }
            Key::Character("q") | Key::Named(NamedKey::Escape) => self.quitting = true,
            _ => {}
        }
        Ok(())
    }

    /// The cursor, in points.
    fn pointer(&self) -> Pos2 {
        let scale = self.gui.as_ref().map_or(1.0, |gui| gui.context().pixels_per_point());
        Pos2::new(self.cursor.x as f32, self.cursor.y as f32) / scale
    }

    fn points_at_scene(&self) -> bool {
        let layer = self.gui.as_ref().and_then(|gui| gui.context().layer_id_at(self.pointer()));
        layer.is_none_or(|it| it.order == egui::Order::Background)
            && self.viewport.is_some_and(|it| it.free.contains(self.pointer()))
    }

    fn grab(&self, button: MouseButton) -> Option<Held> {
        let viewport = self.viewport.as_ref().filter(|_| self.points_at_scene())?;
        let gizmo =
            self.workbench.gizmo_at(&self.player.stage).and_then(|it| Gizmo::new(viewport, it));
        Some(match (button, gizmo.and_then(|it| it.grab(viewport, self.pointer()))) {
            (MouseButton::Left, Some(drag)) => Held::Instance(drag),
            (MouseButton::Left, None) => Held::Orbit,
            _ => Held::Pan,
        })
    }

    fn point(&mut self, cursor: DVec2) -> Result<()> {
        let drag = (cursor - std::mem::replace(&mut self.cursor, cursor)) / f64::from(self.size[1]);
        let Some((held, viewport)) = self.held.zip(self.viewport) else { return Ok(()) };
        match held {
            Held::Orbit => self.take_camera().turn(drag),
            Held::Pan => self.take_camera().pan(drag / viewport.scale),
            Held::Instance(drag) => {
                if let Some(position) = drag.position(&viewport, self.pointer()) {
                    self.workbench.drag_to(position, &mut self.player.stage, &mut self.playback)?;
                }
            }
        }
        Ok(())
    }

    fn take_camera(&mut self) -> &mut Orbit {
        let stage = &self.player.stage;
        self.orbit.get_or_insert_with(|| Orbit::new(stage.camera(), stage.focus))
    }
}
