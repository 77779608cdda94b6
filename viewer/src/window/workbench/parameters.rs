//! A control for each of an effect's parameters.

use anyhow::Result;
use egui::{Button, DragValue, Slider, SliderClamping, Ui, emath::Numeric};
use framewright::effect::Value;

use super::row;
use crate::stage::Stage;
use crate::window::playback::Playback;

/// The width of a parameter's controls, in points.
const WIDTH: f32 = 198.0;

pub(super) fn show(
    ui: &mut Ui,
    selected: usize,
    stage: &mut Stage,
    playback: &mut Playback,
) -> Result<()> {
    let (file, mut change) = (&mut stage.effect_files[selected], None);
    if file.effect.parameters().next().is_none() {
        ui.weak("This effect has none.");
    }
    for (name, default) in file.effect.parameters() {
        let old = file.overrides.get(name).copied().unwrap_or(default);
        let mut value = old;
        row(ui, name, |ui| {
            super::cell(ui, WIDTH, egui::Align::Min, |ui| edit(ui, name, &mut value, default));
            let reset = ui.add_visible(old != default, Button::new("⟲").small());
            if reset.on_hover_text("Back to the file's value").clicked() {
                value = default;
            }
        });
        change = change.or((value != old).then(|| (name.to_owned(), value, default)));
    }
    let Some((name, value, default)) = change else { return Ok(()) };
    stage.world.effects.set_parameter(file.instance, &name, value)?;
    match value == default {
        true => file.overrides.remove(&name),
        false => file.overrides.insert(name, value),
    };
    playback.show_change(stage)
}

fn edit(ui: &mut Ui, name: &str, value: &mut Value, default: Value) {
    // A file has no type for colours, so they are known by their names.
    let is_color = ["color", "colour", "tint"].iter().any(|it| name.to_lowercase().contains(it));
    match (value, default) {
        (Value::Float(value), Value::Float(default)) => {
            // A file gives no range either. Any number can still be typed or dragged in the field.
            let end = if default == 0.0 { 1.0 } else { (3.0 * default).clamp(-1e30, 1e30) };
            ui.spacing_mut().slider_width = WIDTH - 62.0;
            let slider = Slider::new(value, end.min(0.0)..=end.max(0.0)).show_value(false);
            ui.add(slider.clamping(SliderClamping::Never));
            fields(ui, std::slice::from_mut(value), f64::from(end.abs()) / 200.0);
        }
        (Value::Vec2(value), _) => fields(ui, value.as_mut(), 0.01),
        (Value::Vec3(value), _) => vector(ui, value.as_mut(), is_color),
        (Value::Vec4(value), _) => vector(ui, value.as_mut(), is_color),
        (Value::Position(value), _) => fields(ui, value.as_mut(), 0.02),
        (Value::Int(value), _) => fields(ui, std::slice::from_mut(value), 0.1),
        (Value::Bool(value), _) => _ = ui.checkbox(value, ""),
        (value, _) => _ = ui.weak(format!("{value:?}")),
    }
}

fn vector(ui: &mut Ui, parts: &mut [f32], is_color: bool) {
    if is_color {
        // The picker only reaches 1, so a brighter colour keeps its brightness outside it.
        let brightness = parts[..3].iter().copied().fold(1.0, f32::max);
        let mut color = [0, 1, 2].map(|n| parts[n].max(0.0) / brightness);
        ui.spacing_mut().interact_size.x = 20.0;
        if ui.color_edit_button_rgb(&mut color).changed() {
            parts[..3].copy_from_slice(&color.map(|it| it * brightness));
        }
    }
    fields(ui, parts, 0.01);
}

/// Fields that share what is left of the line.
fn fields<T: Numeric>(ui: &mut Ui, parts: &mut [T], speed: f64) {
    let gaps = ui.spacing().item_spacing.x * (parts.len() - 1) as f32;
    let size = [(ui.available_width() - gaps) / parts.len() as f32, ui.spacing().interact_size.y];
    ui.spacing_mut().interact_size.x = size[0];
    for part in parts {
        ui.add_sized(size, DragValue::new(part).speed(speed).max_decimals(3));
    }
}
