//! The panels around the scene, in which an artist plays, inspects and changes effects.

mod emitters;
mod instance;
mod parameters;
mod timeline;

use anyhow::Result;
use egui::{Align2, Color32, Context, DragValue, Frame, Rect, RichText, TextStyle, Ui};
use framewright::glam::DVec3;

use super::playback::Playback;
use crate::arguments::RunOptions;
use crate::diagnostics::Errors;
use crate::player::Player;
use crate::stage::Stage;
use emitters::Emitters;
use instance::Pose;

const ACCENT: Color32 = Color32::from_rgb(240, 160, 70);
const WARNING: Color32 = Color32::from_rgb(240, 200, 100);
const ERROR: Color32 = Color32::from_rgb(255, 160, 155);
const PANEL: Color32 = Color32::from_rgb(30, 31, 36);
/// The width of the labels on the left of the side panel, in points.
const LABEL_WIDTH: f32 = 78.0;
const KEYS: &str =
    "Space: play  ·  Comma, period: step  ·  R: restart  ·  C: camera  ·  F: panels  ·  Q: quit";

pub(super) fn set_style(context: &Context) {
    context.set_theme(egui::Theme::Dark);
    context.style_mut(|style| {
        style.spacing.item_spacing = egui::vec2(6.0, 5.0);
        style.interaction.selectable_labels = false;
        style.text_styles.insert(TextStyle::Small, egui::FontId::proportional(11.5));
        let visuals = &mut style.visuals;
        (visuals.panel_fill, visuals.slider_trailing_fill) = (PANEL, true);
        visuals.selection.bg_fill = Color32::from_rgb(150, 92, 30);
        visuals.selection.stroke.color = Color32::WHITE;
        visuals.widgets.noninteractive.fg_stroke.color = Color32::from_gray(190);
        visuals.widgets.inactive.fg_stroke.color = Color32::from_gray(210);
    });
}

pub(super) struct Workbench {
    pub(super) is_shown: bool,
    pub(super) hdr: bool,
    /// The effect file that the side panel and the gizmo are about.
    selected: usize,
    /// The pose of each file's instance.
    poses: Vec<Pose>,
    shows_gizmo: bool,
    shows_figures: bool,
    /// It is kept while the floor is off.
    floor_height: f64,
    emitters: Emitters,
    /// Why the user's last change was refused.
    refusal: Errors,
}

impl Workbench {
    pub(super) fn new(options: &RunOptions, stage: &mut Stage) -> Self {
        stage.world.effects.set_emitter_timing(!stage.effect_files.is_empty());
        Self {
            is_shown: true,
            hdr: options.hdr(),
            selected: 0,
            poses: vec![Pose::default(); stage.effect_files.len()],
            shows_gizmo: true,
            shows_figures: true,
            floor_height: options.floor.unwrap_or(0.0),
            emitters: Emitters::default(),
            refusal: Errors::default(),
        }
    }

    /// A change that the library refuses is shown until the next click, and does not end the run.
    pub(super) fn report(&mut self, outcome: Result<()>) {
        if let Err(error) = outcome {
            self.refusal = error.into();
        }
    }

    pub(super) fn reload_saved(&mut self, stage: &mut Stage, playback: &mut Playback) {
        let mut reload = || {
            let time = stage.game.time;
            if stage.reload_saved()? {
                self.emitters.apply_solo(stage)?;
                playback.fit(stage)?;
                if playback.paused {
                    playback.scrub(stage, time)?;
                }
            }
            Ok(())
        };
        let outcome = reload();
        self.report(outcome);
    }

    /// Where the gizmo stands, if it is shown.
    pub(super) fn gizmo_at(&self, stage: &Stage) -> Option<DVec3> {
        let file = stage.effect_files.get(self.selected)?;
        (self.is_shown && self.shows_gizmo).then_some(file.transform.translation)
    }

    pub(super) fn drag_to(
        &mut self,
        position: DVec3,
        stage: &mut Stage,
        playback: &mut Playback,
    ) -> Result<()> {
        self.set_pose(Pose { position, ..self.poses[self.selected] }, stage, playback)
    }

    fn set_pose(&mut self, pose: Pose, stage: &mut Stage, playback: &mut Playback) -> Result<()> {
        let (file, effects) = (&mut stage.effect_files[self.selected], &mut stage.world.effects);
        match playback.paused {
            true => effects.teleport(file.instance, pose.transform())?,
            false => effects.set_transform(file.instance, pose.transform())?,
        }
        (file.transform, self.poses[self.selected]) = (pose.transform(), pose);
        playback.show_change(stage)
    }

    /// Lays out the panels, acts on what the user does in them, and returns the area left free.
    pub(super) fn show(
        &mut self,
        context: &Context,
        player: &mut Player,
        playback: &mut Playback,
        figures: &str,
    ) -> Rect {
        if context.input(|input| input.pointer.any_pressed()) {
            self.refusal = Errors::default();
        }
        let gpu_time = player.renderer.as_ref().map(|it| it.status().gpu_simulation);
        let stage = &mut player.stage;
        let frame = Frame::new().fill(PANEL).inner_margin(10);
        if self.is_shown {
            let panel = egui::TopBottomPanel::bottom("timeline").frame(frame);
            self.report(panel.show(context, |ui| timeline::show(ui, stage, playback)).inner);
        }
        if self.is_shown && !stage.effect_files.is_empty() {
            let panel = egui::SidePanel::right("effect").frame(frame).resizable(false);
            panel.exact_width(330.0).show(context, |ui| {
                let outcome = egui::ScrollArea::vertical().show(ui, |ui| {
                    self.side_panel(ui, stage, playback, gpu_time.unwrap_or_default())
                });
                self.report(outcome.inner);
            });
        }
        let free = context.available_rect();
        if self.is_shown && self.shows_figures {
            show_figures(context, free, figures);
        }
        self.show_problems(context, free, stage);
        free
    }

    /// Every section is laid out, even after one whose change has failed.
    fn side_panel(
        &mut self,
        ui: &mut Ui,
        stage: &mut Stage,
        playback: &mut Playback,
        gpu_time: std::time::Duration,
    ) -> Result<()> {
        ui.horizontal_wrapped(|ui| {
            for (index, file) in stage.effect_files.iter().enumerate() {
                let name = file.path.file_stem().unwrap_or_default().to_string_lossy();
                let name = RichText::new(name).size(17.0).strong();
                match stage.effect_files.len() {
                    1 => ui.label(name),
                    _ => ui.selectable_value(&mut self.selected, index, name),
                };
            }
        });
        let selected = self.selected;
        heading(ui, "EMITTERS");
        let emitters = self.emitters.show(ui, selected, stage, playback, gpu_time);
        heading(ui, "PARAMETERS");
        let parameters = parameters::show(ui, selected, stage, playback);
        heading(ui, "INSTANCE");
        let pose = self.poses[selected].edit(ui, &mut self.shows_gizmo);
        let pose = pose.map_or(Ok(()), |pose| self.set_pose(pose, stage, playback));
        heading(ui, "SCENE");
        emitters.and(parameters).and(pose).and(self.scene_section(ui, stage, playback))
    }

    fn scene_section(
        &mut self,
        ui: &mut Ui,
        stage: &mut Stage,
        playback: &mut Playback,
    ) -> Result<()> {
        let mut has_floor = stage.game.colliders.floor.is_some();
        row(ui, "Floor", |ui| {
            ui.checkbox(&mut has_floor, "at").on_hover_text("Particles can collide with it");
            let height = DragValue::new(&mut self.floor_height).speed(0.02).range(-1e6..=1e6);
            ui.add_enabled(has_floor, height.suffix(" m"));
        });
        row(ui, "Colour", |ui| {
            ui.checkbox(&mut self.hdr, "HDR").on_hover_text("Colours above 1 roll off")
        });
        row(ui, "Overlay", |ui| ui.checkbox(&mut self.shows_figures, "Figures and keys"));
        let floor = has_floor.then_some(self.floor_height);
        if floor != stage.game.colliders.floor {
            stage.set_floor(floor)?;
            stage.show_floor()?;
            playback.show_change(stage)?;
        }
        Ok(())
    }

    /// Errors show even while the panels are hidden, since they explain why a save changed nothing.
    fn show_problems(&self, context: &Context, free: Rect, stage: &Stage) {
        let errors = stage.effect_files.iter().map(|file| &file.errors).chain([&self.refusal]);
        let errors = errors.flat_map(|it| &it.0).map(|it| (it, ERROR));
        let warnings = stage.effect_files.iter().flat_map(|file| file.warnings());
        let warnings = warnings.filter(|_| self.is_shown).map(|it| (it, WARNING));
        let problems: Vec<_> = errors.chain(warnings).collect();
        if problems.is_empty() {
            return;
        }
        let area = egui::Area::new("problems".into()).pivot(Align2::LEFT_BOTTOM).fade_in(false);
        // Until it has been measured it is large, and it must not take the clicks of the panels.
        let area = area.constrain_to(free).default_size(egui::Vec2::ZERO);
        area.fixed_pos(free.left_bottom() + egui::vec2(8.0, -8.0)).show(context, |ui| {
            let frame = Frame::new().fill(PANEL.gamma_multiply(0.92)).corner_radius(4);
            frame.inner_margin(8).show(ui, |ui| {
                ui.set_width((free.width() - 32.0).max(0.0));
                let tallest = (free.height() / 3.0).max(0.0);
                egui::ScrollArea::vertical().min_scrolled_height(tallest).max_height(tallest).show(
                    ui,
                    |ui| {
                        for (problem, color) in problems {
                            ui.colored_label(color, problem.to_string());
                        }
                    },
                );
            });
        });
    }
}

fn show_figures(context: &Context, free: Rect, figures: &str) {
    let painter = context.layer_painter(egui::LayerId::background()).with_clip_rect(free);
    let (font, color) = (egui::FontId::proportional(12.0), Color32::from_gray(175));
    let text = painter.layout(format!("{figures}\n{KEYS}"), font, color, free.width() - 24.0);
    let corner = free.left_top() + egui::vec2(12.0, 10.0);
    let backdrop = Rect::from_min_size(corner, text.size()).expand(5.0);
    painter.rect_filled(backdrop, 4, Color32::from_black_alpha(130));
    painter.galley(corner, text, color);
}

fn heading(ui: &mut Ui, text: &str) {
    ui.add_space(4.0);
    ui.separator();
    ui.label(RichText::new(text).small().color(ACCENT).extra_letter_spacing(1.0));
}

/// A label in the left column, and whatever `add` puts beside it.
fn row<R>(ui: &mut Ui, label: &str, add: impl FnOnce(&mut Ui) -> R) -> R {
    let line = ui.horizontal(|ui| {
        cell(ui, LABEL_WIDTH, egui::Align::Min, |ui| ui.add(egui::Label::new(label).truncate()));
        add(ui)
    });
    line.inner
}

/// A part of a line with a fixed width, so that columns stay put while their contents change.
fn cell<R>(ui: &mut Ui, width: f32, align: egui::Align, add: impl FnOnce(&mut Ui) -> R) -> R {
    let layout = match align {
        egui::Align::Max => egui::Layout::right_to_left(egui::Align::Center),
        _ => egui::Layout::left_to_right(egui::Align::Center),
    };
    let size = egui::vec2(width, ui.spacing().interact_size.y);
    let cell = ui.allocate_ui_with_layout(size, layout, |ui| {
        ui.set_min_size(size);
        add(ui)
    });
    cell.inner
}
