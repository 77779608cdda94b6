//! Plays a stage one frame at a time, for the loops that run off screen and in a window.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use framewright::jobs::Scheduler;
use framewright::particles::GpuEmitterReport;
use winit::window::Window;

use crate::arguments::RunOptions;
use crate::critical_path::CriticalPath;
use crate::diagnostics;
use crate::render_thread::{RenderThread, Request};
use crate::stage::Stage;
use crate::summary::{Rendered, Summary};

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
    pub(crate) start: Option<Instant>,
}

impl Player {
    pub(crate) fn new(stage: Stage, options: &RunOptions) -> Result<Self> {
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

    /// Starts the render thread, for pictures of this size.
    pub(crate) fn start_drawing(
        &mut self,
        options: &RunOptions,
        size: [u32; 2],
        window: Option<Arc<Window>>,
    ) -> Result<()> {
        self.renderer =
            Some(RenderThread::start(options, size, &mut self.stage, &self.scheduler, window)?);
        if self.stage.is_seeking() {
            // `CollideDepth` needs the depth of a frame before the one that seeks.
            self.draw(Request { size, hdr: options.hdr(), ..Request::default() });
        }
        Ok(())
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
        self.stage.note_dropped_births();
        if find_path {
            self.critical_path = CriticalPath::new(report.critical_path);
        }
        if trace_this {
            self.scheduler.finish_trace();
        }
        Ok(())
    }

    /// Sends the world to the render thread, and takes what that has seen of the GPU's particles. It
    /// returns false if the thread has stopped, which it does only on an error that `finish` will give.
    pub(crate) fn draw(&mut self, request: Request) -> bool {
        let Some(renderer) = &self.renderer else { return true };
        let is_running = renderer.send(&mut self.stage, &self.scheduler, request);
        self.stage.world.effects.set_gpu_reports(renderer.status().gpu_reports.iter().copied());
        is_running
    }

    /// Warns of the births that the run has dropped, given the GPU's last reports.
    pub(crate) fn finish(&mut self, gpu_reports: Vec<GpuEmitterReport>) {
        self.stage.world.effects.set_gpu_reports(gpu_reports);
        self.stage.note_dropped_births();
        self.stage.warn_of_dropped_births();
        // The summary has the GPU's particles from the render thread.
        self.stage.world.effects.set_gpu_reports([]);
    }

    pub(crate) fn summary(&self, elapsed: Duration, rendered: Rendered) -> Summary {
        let mean_ms = |total: Duration| total.as_secs_f64() * 1e3 / self.frames.max(1) as f64;
        let world = &self.stage.world;
        Summary {
            frames: self.frames,
            workers: self.scheduler.workers(),
            primitives: world.scene.len(),
            instances: world
                .scene
                .primitives()
                .filter_map(|id| world.scene.instance_count(id))
                .sum(),
            effect_instances: world.effects.instances().count(),
            particles: world.effects.stats().particles + rendered.gpu_particles,
            fx_slots: world.fx.stats().slots,
            rendered,
            state_hash: format!("{:016x}", world.state_hash()),
            frame_ms: mean_ms(elapsed),
            simulation_ms: mean_ms(self.simulation),
            critical_path: self.critical_path.clone(),
            warnings: diagnostics::take_warnings(),
            png: None,
        }
    }
}
