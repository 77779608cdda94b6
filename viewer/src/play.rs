//! The game thread's loop.

use std::fs::File;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};

use crate::arguments::RunOptions;
use crate::diagnostics::{self, Errors};
use crate::effects::Placement;
use crate::player::Player;
use crate::render_thread::{Drawn, RenderThread, Request};
use crate::schedule::Schedule;
use crate::sheet::Sheet;
use crate::stage::Stage;
use crate::summary::{self, Summary};
use crate::{demo, window};

pub(crate) fn run(options: &RunOptions) -> Result<()> {
    let summary = play(options).map_err(Errors::from).inspect_err(|errors| {
        if options.json {
            let warnings = diagnostics::take_warnings();
            let report = serde_json::json!({ "errors": errors, "warnings": warnings });
            _ = summary::print(&report.to_string());
        }
    })?;
    summary::print(&if options.json {
        serde_json::to_string(&summary)?
    } else {
        summary.to_string()
    })?;
    let messages = summary.rendered.validation_messages;
    ensure!(messages == 0, "the validation layer gave {messages} warnings or errors");
    Ok(())
}

fn set_stage(options: &RunOptions) -> Result<(Stage, Schedule)> {
    let sheet = options.sheet.map(|grid| Sheet::new(grid, options.size)).transpose()?;
    let [width, height] = sheet.map_or(options.size, |sheet| sheet.frame_size());
    let aspect = width as f32 / height as f32;
    let placement = Placement { target: options.effects.sim, has_gpu: !options.no_gpu };
    if options.files.is_empty() {
        let stage = demo::stage(options.scale, &options.camera, aspect, placement)?;
        return Schedule::new(options, sheet, &stage).map(|schedule| (stage, schedule));
    }

    let (assets, lens) = (&options.effects.assets, (!options.camera.are_given()).then_some(aspect));
    let mut stage = Stage::from_files(&options.files, assets, &options.set, lens, placement)?;
    stage.set_floor(options.floor)?;
    if let Some(time) = options.seek {
        stage.seek(time)?;
    }
    let schedule = Schedule::new(options, sheet, &stage)?;
    let is_measured = !options.no_gpu || options.floor.is_some();
    let particles = if is_measured { schedule.particle_bounds(&stage)? } else { None };
    stage.frame_camera(particles, &options.camera, aspect)?;
    stage.show_floor()?;
    Ok((stage, schedule))
}

fn play(options: &RunOptions) -> Result<Summary> {
    let (stage, schedule) = set_stage(options)?;
    let mut player = Player::new(stage, options)?;
    let cannot_write = |path: &Path| format!("cannot write {}", path.display());
    let create = |path| File::create(path).with_context(|| cannot_write(path));
    let trace_file = options.trace.as_deref().map(create).transpose()?;
    if trace_file.is_some() {
        player.scheduler.start_trace();
    }

    let played = match options.window {
        true => window::play(&mut player, options),
        false => play_off_screen(&mut player, options, &schedule),
    };
    // To exit while the render thread is in the driver can crash, so it is joined whatever happened.
    let drawn = player.renderer.take().map(RenderThread::finish).transpose();
    let elapsed = player.start.map_or(Duration::ZERO, |start| start.elapsed());
    if let Some((file, path)) = trace_file.zip(options.trace.as_deref()) {
        player.scheduler.finish_trace().write_json(file).with_context(|| cannot_write(path))?;
    }
    played?;

    let Drawn { rendered, mut pictures, gpu_reports } = drawn?.unwrap_or_default();
    player.finish(gpu_reports);
    let times = schedule.kept_frames().into_iter().map(|frame| schedule.time_of(frame));
    let picture = match schedule.sheet {
        Some(sheet) => Some(sheet.compose(pictures.into_iter().zip(times))),
        None => pictures.pop(),
    };
    let png = picture.zip(options.png());
    if let Some((picture, path)) = &png {
        picture
            .save_with_format(path, image::ImageFormat::Png)
            .with_context(|| cannot_write(path))?;
    }
    Ok(Summary { png: png.map(|(_, path)| path.into()), ..player.summary(elapsed, rendered) })
}

fn play_off_screen(player: &mut Player, options: &RunOptions, schedule: &Schedule) -> Result<()> {
    let size = schedule.sheet.map_or(options.size, |sheet| sheet.frame_size());
    if !options.no_gpu {
        player.start_drawing(options, size, None)?;
    }
    let (kept, mut progress) = (schedule.kept_frames(), Progress::new(schedule.frames));
    for frame in 1..=schedule.frames {
        player.simulate(schedule.dt, frame == schedule.frames)?;
        let is_kept = kept.contains(&frame);
        if !player.draw(Request { size, hdr: options.hdr(), is_kept, ..Request::default() }) {
            break;
        }
        progress.advance();
    }
    Ok(())
}

/// A bar on a terminal, and elsewhere a line every few seconds.
struct Progress {
    bar: ProgressBar,
    frames: u64,
    last_line: Instant,
}

impl Progress {
    fn new(frames: u64) -> Self {
        let style = ProgressStyle::with_template("{wide_bar} frame {pos} of {len}, {eta} left");
        let bar = ProgressBar::new(frames).with_style(style.expect("the template is valid"));
        Self { bar, frames, last_line: Instant::now() }
    }

    fn advance(&mut self) {
        self.bar.inc(1);
        if self.bar.is_hidden() && self.last_line.elapsed() > Duration::from_secs(5) {
            eprintln!("frame {} of {}", self.bar.position(), self.frames);
            self.last_line = Instant::now();
        }
    }
}
