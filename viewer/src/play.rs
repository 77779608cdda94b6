//! The game thread's loop.

use std::fs::File;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use framewright::jobs::Scheduler;
use image::RgbaImage;
use indicatif::{ProgressBar, ProgressStyle};

use crate::arguments::RunOptions;
use crate::critical_path::CriticalPath;
use crate::effects::Placement;
use crate::render_thread::RenderThread;
use crate::stage::Stage;
use crate::summary::{self, Rendered, Summary};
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

/// A stage, the threads that play it, and how that has gone so far.
pub(crate) struct Player {
    pub(crate) stage: Stage,
    pub(crate) scheduler: Scheduler,
    pub(crate) renderer: Option<RenderThread>,
    pub(crate) frames: u64,
    /// The game thread's time in all the frames so far.
    pub(crate) simulation: Duration,
    pub(crate) critical_path: CriticalPath,
    /// When the first frame began.
    start: Option<Instant>,
}

impl Player {
    fn new(options: &RunOptions) -> Result<Self> {
        let aspect = options.size[0] as f32 / options.size[1] as f32;
        let placement = Placement { target: options.sim, has_gpu: !options.no_gpu };
        let stage = match options.files.as_slice() {
            [] => crate::demo::stage(options.scale, aspect, placement)?,
            files => Stage::from_files(files, aspect, placement)?,
        };
        let other_cores =
            || std::thread::available_parallelism().map_or(0, |cores| cores.get() - 1);
        Ok(Self {
            stage,
            scheduler: Scheduler::new(options.workers.map_or_else(other_cores, usize::from))?,
            renderer: None,
            frames: 0,
            simulation: Duration::ZERO,
            critical_path: CriticalPath::default(),
            start: None,
        })
    }

    /// Runs the ticks of one frame. Only a traced frame has a critical path, so with `find_path`
    /// this traces the frame, unless the whole run is being traced.
    pub(crate) fn simulate(&mut self, dt: f64, find_path: bool) -> Result<()> {
        let trace_this = find_path && self.scheduler.trace_writer().is_none();
        if trace_this {
            self.scheduler.start_trace();
        }
        let start = Instant::now();
        self.start.get_or_insert(start);
        let report = self.stage.run_frame(&self.scheduler, dt)?;
        self.simulation += start.elapsed();
        self.frames += 1;
        if find_path {
            self.critical_path = CriticalPath::new(report.critical_path);
        }
        if trace_this {
            self.scheduler.finish_trace();
        }
        Ok(())
    }

    /// Sends the world to the render thread. It returns false if that has stopped, which it does
    /// only on an error that `finish` will give.
    pub(crate) fn draw(&mut self, is_last: bool) -> bool {
        self.renderer.as_ref().is_none_or(|it| it.send(&mut self.stage, &self.scheduler, is_last))
    }

    fn summary(&self, elapsed: Duration, rendered: Rendered) -> Summary {
        let mean_ms = |total: Duration| total.as_secs_f64() * 1e3 / self.frames.max(1) as f64;
        let world = &self.stage.world;
        Summary {
            frames: self.frames,
            workers: self.scheduler.workers(),
            primitives: world.scene.len(),
            effect_instances: world.effects.instances().count(),
            particles: world.effects.stats().particles + rendered.gpu_particles,
            fx_slots: world.fx.stats().slots,
            rendered,
            state_hash: format!("{:016x}", world.state_hash()),
            frame_ms: mean_ms(elapsed),
            simulation_ms: mean_ms(self.simulation),
            critical_path: self.critical_path.clone(),
            png: None,
        }
    }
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
