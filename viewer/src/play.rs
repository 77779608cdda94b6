//! The game thread's loop.

use std::fs::File;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use image::RgbaImage;
use indicatif::{ProgressBar, ProgressStyle};

use crate::arguments::RunOptions;
use crate::player::Player;
use crate::render_thread::RenderThread;
use crate::summary::{self, Summary};
use crate::window;

pub(crate) fn run(options: &RunOptions) -> Result<()> {
    let mut player = Player::new(options)?;
    let cannot_write = |path: &Path| format!("cannot write {}", path.display());
    let create = |path| File::create(path).with_context(|| cannot_write(path));
    let trace_file = options.trace.as_deref().map(create).transpose()?;
    if trace_file.is_some() {
        player.scheduler.start_trace();
    }

    let played = match options.window {
        true => window::play(&mut player, options),
        false => play_off_screen(&mut player, options),
    };
    // To exit while the render thread is in the driver can crash, so it is joined whatever happened.
    let drawn = player.renderer.take().map(RenderThread::finish).transpose();
    let elapsed = player.start.map_or(Duration::ZERO, |start| start.elapsed());
    if let Some((file, path)) = trace_file.zip(options.trace.as_deref()) {
        player.scheduler.finish_trace().write_json(file).with_context(|| cannot_write(path))?;
    }
    played?;

    let (rendered, picture): (_, Option<RgbaImage>) = drawn?.unzip();
    let png = picture.zip(options.png());
    if let Some((picture, path)) = &png {
        picture
            .save_with_format(path, image::ImageFormat::Png)
            .with_context(|| cannot_write(path))?;
    }
    let summary = player.summary(elapsed, rendered.unwrap_or_default());
    let summary = Summary { png: png.map(|(_, path)| path.into()), ..summary };
    summary::print(&if options.json {
        serde_json::to_string(&summary)?
    } else {
        summary.to_string()
    })?;
    let messages = summary.rendered.validation_messages;
    ensure!(messages == 0, "the validation layer gave {messages} warnings or errors");
    Ok(())
}

fn play_off_screen(player: &mut Player, options: &RunOptions) -> Result<()> {
    if !options.no_gpu {
        player.renderer =
            Some(RenderThread::start(options, &player.stage, &player.scheduler, None)?);
    }
    let frames = options.frames.unwrap_or(120);
    let mut progress = Progress::new(frames);
    for frame in 1..=frames {
        player.simulate(options.step(), frame == frames)?;
        if !player.draw(frame == frames) {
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
