//! The transport buttons, and a ruler to scrub with a graph of the live particles.

use anyhow::Result;
use egui::{Align2, Button, Color32, DragValue, Rect, RichText, Sense, Shape, Stroke, Ui};
use egui::{TextStyle, pos2, vec2};

use super::ACCENT;
use crate::arguments::LATEST_SEEK;
use crate::stage::Stage;
use crate::window::playback::Playback;

/// The heights of the ruler's numbers and of the graph under them, in points.
const NUMBERS: f32 = 16.0;
const GRAPH: f32 = 34.0;

pub(super) fn show(ui: &mut Ui, stage: &mut Stage, playback: &mut Playback) -> Result<()> {
    let can_seek = !stage.files.is_empty();
    // In a narrow window the buttons overflow, and the ruler must not grow with them.
    let width = ui.available_width().max(1.0);
    let buttons = ui.horizontal(|ui| transport(ui, stage, playback, can_seek)).inner;
    buttons.and(if can_seek { ruler(ui, width, stage, playback) } else { Ok(()) })
}

fn transport(
    ui: &mut Ui,
    stage: &mut Stage,
    playback: &mut Playback,
    can_seek: bool,
) -> Result<()> {
    let mut button = |is_enabled, symbol, hint| {
        let button = Button::new(symbol).min_size(vec2(30.0, 22.0));
        ui.add_enabled(is_enabled, button).on_hover_text(hint).clicked()
    };
    let restarts = button(can_seek, "⏮", "Restart (r)");
    let steps_back = button(can_seek, "⏪", "One frame back (,)");
    playback.paused ^=
        button(true, if playback.paused { "▶" } else { "⏸" }, "Play or pause (space)");
    if button(true, "⏩", "One frame on (.)") {
        playback.step_forward();
    }
    let time = RichText::new(format!("{:7.3} s", stage.game.time)).monospace().size(14.0);
    ui.label(time.color(Color32::WHITE));
    if can_seek {
        let mut length = playback.length();
        ui.label("of");
        let field = DragValue::new(&mut length).speed(0.02).max_decimals(2).suffix(" s");
        let field = field.range(0.05..=LATEST_SEEK).clamp_existing_to_range(false);
        if ui.add(field.update_while_editing(false)).changed() {
            playback.choose_length(length);
        }
        ui.checkbox(&mut playback.looping, "Loop");
    }
    ui.separator();
    for (speed, label) in [(0.1, "0.1×"), (0.25, "0.25×"), (0.5, "0.5×"), (1.0, "1×"), (2.0, "2×")]
    {
        ui.selectable_value(&mut playback.speed, speed, label);
    }
    match (restarts, steps_back) {
        (true, _) => playback.restart(stage),
        (_, true) => playback.step_back(stage),
        _ => Ok(()),
    }
}

fn ruler(ui: &mut Ui, width: f32, stage: &mut Stage, playback: &mut Playback) -> Result<()> {
    let size = vec2(width, NUMBERS + GRAPH);
    let (rect, response) = ui.allocate_exact_size(size, Sense::CLICK | Sense::DRAG);
    let (length, mut outcome) = (playback.length(), Ok(()));
    if let Some(pointer) = response.interact_pointer_pos() {
        let share = ((pointer.x - rect.left()) / rect.width()).clamp(0.0, 1.0);
        let time = (f64::from(share) * length) as f32;
        if !playback.paused || f64::from(time) != stage.game.time {
            outcome = playback.scrub(stage, time.into());
        }
    }

    let (painter, font) = (ui.painter_at(rect.expand(6.0)), TextStyle::Small.resolve(ui.style()));
    let graph = rect.with_min_y(rect.top() + NUMBERS);
    painter.rect_filled(graph, 2, ui.visuals().extreme_bg_color);
    let peak = paint_counts(&painter, graph, &playback.counts);

    let x_of = |time: f64| rect.left() + (time / length).min(1.0) as f32 * rect.width();
    let (spacing, decimals) = tick_spacing(length * 70.0 / f64::from(rect.width()));
    for time in (0..).map(|n| f64::from(n) * spacing).take_while(|&time| time <= length) {
        let x = x_of(time);
        painter.vline(x, rect.y_range(), Stroke::new(1.0_f32, Color32::from_white_alpha(22)));
        if x + 30.0 < rect.right() {
            let (corner, color) = (pos2(x + 4.0, rect.top()), ui.visuals().text_color());
            painter.text(
                corner,
                Align2::LEFT_TOP,
                format!("{time:.decimals$}"),
                font.clone(),
                color,
            );
        }
    }
    if peak > 0 {
        let (corner, text) =
            (graph.right_top() + vec2(-4.0, 2.0), format!("peak {peak} particles"));
        painter.text(corner, Align2::RIGHT_TOP, text, font, ui.visuals().text_color());
    }
    let (x, top) = (x_of(stage.game.time), rect.top());
    painter.vline(x, rect.y_range(), Stroke::new(2.0_f32, ACCENT));
    let head = vec![pos2(x - 6.0, top), pos2(x + 6.0, top), pos2(x, top + 8.0)];
    painter.add(Shape::convex_polygon(head, ACCENT, Stroke::NONE));
    response.on_hover_cursor(egui::CursorIcon::ResizeHorizontal);
    outcome
}

/// Fills the area under the counts, straight across those that are missing. Returns the highest.
fn paint_counts(painter: &egui::Painter, graph: Rect, counts: &[Option<usize>]) -> usize {
    let peak = counts.iter().flatten().copied().max().unwrap_or(0);
    let mut area = egui::Mesh::default();
    for (n, count) in counts.iter().enumerate().filter_map(|(n, count)| Some((n, (*count)?))) {
        let x = graph.left() + graph.width() * (n as f32 + 0.5) / counts.len() as f32;
        let height = (graph.height() - 3.0) * count as f32 / peak.max(1) as f32;
        let next = area.vertices.len() as u32;
        area.colored_vertex(pos2(x, graph.bottom() - height), Color32::from_rgb(56, 88, 124));
        area.colored_vertex(pos2(x, graph.bottom()), Color32::from_rgb(36, 54, 76));
        if next > 0 {
            area.add_triangle(next - 2, next - 1, next);
            area.add_triangle(next - 1, next, next + 1);
        }
    }
    painter.add(area);
    peak
}

/// The first of 1, 2 and 5 times a power of ten that is at least `least`, and the decimals that it needs.
fn tick_spacing(least: f64) -> (f64, usize) {
    let power = 10f64.powf(least.log10().floor());
    let spacing = [1.0, 2.0, 5.0].map(|it| it * power).into_iter().find(|&it| it >= least);
    let spacing = spacing.unwrap_or(10.0 * power);
    (spacing, (-spacing.log10() - 1e-9).ceil().max(0.0) as usize)
}
