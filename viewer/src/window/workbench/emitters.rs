//! A row for each emitter, with its count, time, target and a solo switch.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use anyhow::Result;
use egui::{Align, Align2, Color32, Label, RichText, Sense, TextStyle, Ui};
use framewright::effect::Target;
use framewright::particles::EmitterStats;

use super::{WARNING, cell, row};
use crate::stage::Stage;
use crate::window::playback::Playback;

/// The title, the width in points and the alignment of each column.
const COLUMNS: [(&str, f32, Align); 5] = [
    ("Solo", 24.0, Align::Min),
    ("Name", 82.0, Align::Min),
    ("Particles", 102.0, Align::Min),
    ("ms", 42.0, Align::Max),
    ("On", 30.0, Align::Max),
];
/// The share of a new time in the mean that is shown, which keeps the digits readable.
const SMOOTHING: f64 = 0.1;

/// An emitter, by the index of its file and its name, which outlast a reload.
type Key = (usize, String);

#[derive(Default)]
pub(super) struct Emitters {
    /// If there are any, only these are drawn. The others still simulate, since they may feed these.
    solo: BTreeSet<Key>,
    milliseconds: HashMap<Key, f64>,
}

impl Emitters {
    pub(super) fn show(
        &mut self,
        ui: &mut Ui,
        selected: usize,
        stage: &mut Stage,
        playback: &mut Playback,
        gpu_time: Duration,
    ) -> Result<()> {
        ui.horizontal(|ui| {
            for (title, width, align) in COLUMNS {
                cell(ui, width, align, |ui| ui.label(RichText::new(title).small().weak()));
            }
        });
        let (file, mut has_switched) = (&mut stage.effect_files[selected], false);
        let all = stage.world.effects.emitter_stats(file.id)?;
        for stats in &all {
            let spent = if stats.target == Target::Gpu { gpu_time } else { stats.cpu_time };
            // While paused the last frame may be a seek, whose time is that of many frames.
            let spent = (!playback.paused).then_some(spent);
            let line =
                ui.horizontal(|ui| self.line(ui, (selected, stats.name.into()), stats, spent));
            has_switched |= line.inner;
        }

        let mut target = file.target;
        row(ui, "Simulate", |ui| {
            ui.selectable_value(&mut target, None, "As in the file");
            ui.selectable_value(&mut target, Some(Target::Cpu), "CPU");
            ui.selectable_value(&mut target, Some(Target::Gpu), "GPU");
        });
        if all.iter().any(|it| it.target == Target::Gpu) {
            ui.label(RichText::new("* The time of all GPU emitters together").small().weak());
        }
        if target != file.target {
            file.replace(file.effect.clone(), target, &mut stage.world.effects)?;
            stage.review_effects();
            // An emitter that changes its target starts empty.
            let was_paused = playback.paused;
            playback.scrub(stage, stage.game.time)?;
            (playback.paused, has_switched) = (was_paused, true);
        }
        if has_switched { self.apply_solo(stage) } else { Ok(()) }
    }

    /// Returns whether the solo switch has been clicked.
    fn line(
        &mut self,
        ui: &mut Ui,
        key: Key,
        stats: &EmitterStats<'_>,
        spent: Option<Duration>,
    ) -> bool {
        let [switch, name, count, time, target] = COLUMNS.map(|it| it.1);
        let is_solo = self.solo.contains(&key);
        let button = egui::Button::new("S").selected(is_solo);
        let button = ui.add_sized([switch, ui.spacing().interact_size.y], button);
        let is_clicked = button.on_hover_text("Draw only the emitters that are solo").clicked();
        if !is_solo && !self.solo.is_empty() {
            ui.multiply_opacity(0.4);
        }
        cell(ui, name, Align::Min, |ui| ui.add(Label::new(stats.name).truncate()));
        meter(ui, count, stats);

        if let Some(latest) = spent.map(|it| it.as_secs_f64() * 1e3) {
            let mean = self.milliseconds.entry(key.clone()).or_insert(latest);
            *mean += SMOOTHING * (latest - *mean);
        }
        let (mark, place) = if stats.target == Target::Gpu { ("*", "GPU") } else { ("", "CPU") };
        let mean = self.milliseconds.get(&key).map_or("–".into(), |&mean| match mean {
            ..1.0 => format!("{mean:.3}{mark}"),
            _ => format!("{mean:.1}{mark}"),
        });
        cell(ui, time, Align::Max, |ui| ui.label(mean));
        cell(ui, target, Align::Max, |ui| ui.label(place));
        if is_clicked && !self.solo.remove(&key) {
            self.solo.insert(key);
        }
        is_clicked
    }

    /// Hides and shows the emitters of every file. Call it again after a reload.
    pub(super) fn apply_solo(&mut self, stage: &mut Stage) -> Result<()> {
        let files = &stage.effect_files;
        self.solo.retain(|(file, name)| files[*file].effect.emitters().any(|it| it.0 == name));
        for (index, file) in files.iter().enumerate() {
            for (name, _) in file.effect.emitters() {
                let is_drawn = self.solo.is_empty() || self.solo.contains(&(index, name.into()));
                stage.world.effects.set_emitter_visible(file.instance, name, is_drawn)?;
            }
        }
        Ok(())
    }
}

/// The count, over a bar that shows how full the emitter is.
fn meter(ui: &mut Ui, width: f32, stats: &EmitterStats<'_>) {
    let EmitterStats { particles, capacity, dropped, .. } = *stats;
    let size = egui::vec2(width, ui.spacing().interact_size.y);
    let (rect, response) = ui.allocate_exact_size(size, Sense::hover());
    let share = (particles as f32 / capacity.max(1) as f32).min(1.0);
    let fill =
        if dropped > 0 { WARNING.gamma_multiply(0.45) } else { Color32::from_rgb(56, 88, 124) };
    ui.painter().rect_filled(rect, 2, ui.visuals().extreme_bg_color);
    ui.painter().rect_filled(rect.with_max_x(rect.left() + share * width), 2, fill);
    let (text, font) = (format!("{particles} / {capacity}"), TextStyle::Small.resolve(ui.style()));
    let painter = ui.painter_at(rect);
    painter.text(rect.center(), Align2::CENTER_CENTER, text, font, Color32::from_gray(220));
    response.on_hover_text(format!("{particles} alive, room for {capacity}, {dropped} dropped"));
}
