//! The game thread's loop.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use framewright::jobs::Scheduler;
use indicatif::{ProgressBar, ProgressStyle};

use crate::arguments::RunOptions;
use crate::effects::Placement;
use crate::render_thread::RenderThread;
use crate::stage::Stage;
use crate::summary::{self, Summary};

pub(crate) fn run(options: &RunOptions) -> Result<()> {
    let aspect = options.size[0] as f32 / options.size[1] as f32;
    let placement = Placement { target: options.sim, has_gpu: !options.no_gpu };
    let mut stage = match options.files.as_slice() {
        [] => crate::demo::stage(options.scale, aspect, placement)?,
        files => Stage::from_files(files, aspect, placement)?,
    };
    let other_cores = || std::thread::available_parallelism().map_or(0, |cores| cores.get() - 1);
    let scheduler = Scheduler::new(options.workers.map_or_else(other_cores, usize::from))?;
    let renderer = (!options.no_gpu).then(|| RenderThread::start(options, &stage, &scheduler));
    let renderer = renderer.transpose()?;

    let (start, mut simulation) = (Instant::now(), Duration::ZERO);
    let mut progress = Progress::new(options.frames);
    let mut played = Ok(());
    for _ in 0..options.frames {
        let frame_start = Instant::now();
        played = stage.run_frame(&scheduler, options.dt);
        if played.is_err() {
            // To exit while the render thread is in the driver can crash, so it is joined first.
            break;
        }
        simulation += frame_start.elapsed();
        // The render thread stops early only on an error, which `finish` gives.
        if renderer.as_ref().is_some_and(|renderer| !renderer.send(&mut stage, &scheduler)) {
            break;
        }
        progress.advance();
    }
    let outcome = renderer.map(RenderThread::finish).transpose();
    let elapsed = start.elapsed();
    progress.bar.finish_and_clear();

    played?;
    let (rendered, picture) = outcome?.unzip();
    if let Some(picture) = &picture {
        let saved = picture.save_with_format(&options.png, image::ImageFormat::Png);
        saved.with_context(|| format!("cannot write {}", options.png.display()))?;
    }
    let mean_ms = |total: Duration| total.as_secs_f64() * 1e3 / options.frames as f64;
    let rendered = rendered.unwrap_or_default();
    let summary = Summary {
        frames: options.frames,
        workers: scheduler.workers(),
        primitives: stage.world.scene.len(),
        effect_instances: stage.world.effects.instances().count(),
        particles: stage.world.effects.stats().particles + rendered.gpu_particles,
        rendered,
        state_hash: format!("{:016x}", stage.world.state_hash()),
        frame_ms: mean_ms(elapsed),
        simulation_ms: mean_ms(simulation),
        png: picture.map(|_| options.png.clone()),
    };
    summary::print(&if options.json {
        serde_json::to_string(&summary)?
    } else {
        summary.to_string()
    })?;
    let messages = summary.rendered.validation_messages;
    ensure!(messages == 0, "the validation layer gave {messages} warnings or errors");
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
