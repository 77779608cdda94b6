//! The kernels of a round, and their pipelines, which are built away from the frame.

use std::sync::Arc;

use ash::vk;
use framewright::packet::gpu::GpuProgram;
use framewright_jobs::{Detached, Scheduler};
use framewright_shaders::internal::{
    PARTICLE_LAYOUT_WGSL, PARTICLE_SCANS_WGSL, compile_wgsl_unzeroed,
};
use parking_lot::Mutex;

use super::storage::Job;
use crate::descriptors::{STORAGE, SetLayout};
use crate::device::Device;
use crate::error::Error;
use crate::pipeline::{Shader, pipeline_layout, single_pipeline};
use crate::retire::Owned;

const SCANS: [&str; 8] = [
    "launch_update",
    "mark_old",
    "sum_marks",
    "admit",
    "launch_births",
    "mark_newborn",
    "settle",
    "compact",
];
const PROGRAMS: [&str; 2] = ["update", "birth"];

#[derive(Clone, Copy, Debug)]
pub(super) enum Code {
    /// One of [`SCANS`], which all emitters share.
    Scan(usize),
    /// One of an emitter's own [`PROGRAMS`].
    Program(usize),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Size {
    OneGroup,
    /// One group, which writes the sizes of later dispatches.
    Launching,
    /// A thread for each seat.
    Seats,
    /// As this one of the emitter's launches says.
    Launched(u32),
}

#[derive(Debug)]
pub(super) struct Kernel(pub(super) Code, pub(super) Size);

/// How many sizes an emitter's launching kernels write.
pub(super) const LAUNCHES: u32 = 5;

/// A round of one emitter.
pub(super) const KERNELS: [Kernel; 11] = [
    Kernel(Code::Scan(0), Size::Launching),
    Kernel(Code::Program(0), Size::Launched(0)),
    Kernel(Code::Scan(1), Size::Launched(1)),
    Kernel(Code::Scan(2), Size::OneGroup),
    Kernel(Code::Scan(3), Size::Seats),
    Kernel(Code::Scan(4), Size::Launching),
    Kernel(Code::Program(1), Size::Launched(2)),
    Kernel(Code::Scan(5), Size::Launched(3)),
    Kernel(Code::Scan(2), Size::OneGroup),
    Kernel(Code::Scan(6), Size::Seats),
    Kernel(Code::Scan(7), Size::Launched(4)),
];

type Pipelines = Vec<Owned<vk::Pipeline>>;

/// What all effects share.
#[derive(Debug)]
pub(super) struct Common {
    pub(super) sets: Arc<SetLayout>,
    pub(super) layout: Owned<vk::PipelineLayout>,
    /// Whichever effect is built first builds these.
    scans: Mutex<Option<Arc<Pipelines>>>,
}

impl Common {
    pub(super) fn new(device: &Arc<Device>) -> Result<Self, Error> {
        let (name, stage) = ("particle simulation", vk::ShaderStageFlags::COMPUTE);
        let sets = SetLayout::new(device, name, stage, &[STORAGE; 7])?;
        // SAFETY: the layout is new, and the requirements allow seven storage buffers.
        let layout =
            unsafe { pipeline_layout(device, name, &[*sets.raw], stage, size_of::<Job>()) }?;
        Ok(Self { sets, layout, scans: Mutex::default() })
    }

    fn compile(&self, source: &str, entries: &[&str]) -> Result<Pipelines, Error> {
        let device = &self.layout.device;
        let compile = |entry: &&str| {
            let code = compile_wgsl_unzeroed(source, entry)?;
            // SAFETY: naga has validated it.
            let shader = unsafe { Shader::from_spirv(device, entry, &code) }?;
            let stage = shader.stage(vk::ShaderStageFlags::COMPUTE);
            let info = [vk::ComputePipelineCreateInfo::default().stage(stage).layout(*self.layout)];
            // SAFETY: the layout has every binding of `particle_layout.wgsl` and of what builds on
            // it, and a pipeline cache may be used from any thread.
            let made =
                unsafe { device.raw.create_compute_pipelines(device.pipeline_cache, &info, None) };
            single_pipeline(device, entry, made)
        };
        entries.iter().map(compile).collect()
    }

    fn scans(&self) -> Result<Arc<Pipelines>, Error> {
        let scans = &mut *self.scans.lock();
        if let Some(scans) = scans {
            return Ok(scans.clone());
        }
        let built = self.compile(&[PARTICLE_LAYOUT_WGSL, PARTICLE_SCANS_WGSL].concat(), &SCANS)?;
        Ok(scans.insert(built.into()).clone())
    }

    fn build(&self, program: &GpuProgram) -> Result<Built, Error> {
        profiling::scope!("build emitter pipelines");
        let emitters = program.emitters.iter().map(|it| self.compile(&it.source, &PROGRAMS));
        Ok(Built { scans: self.scans()?, emitters: emitters.collect::<Result<_, _>>()? })
    }
}

#[derive(Debug)]
pub(super) struct Built {
    scans: Arc<Pipelines>,
    emitters: Vec<Pipelines>,
}

impl Built {
    pub(super) fn get(&self, code: Code, emitter: usize) -> vk::Pipeline {
        match code {
            Code::Scan(index) => *self.scans[index],
            Code::Program(index) => *self.emitters[emitter][index],
        }
    }
}

/// An effect's pipelines, or the task that is building them.
pub(super) struct Building {
    common: Arc<Common>,
    program: Arc<GpuProgram>,
    task: Option<Detached<Result<Built, Error>>>,
    pub(super) built: Option<Built>,
}

impl Building {
    /// With no worker to build them, the first [`poll`](Self::poll) does.
    pub(super) fn start(
        common: &Arc<Common>,
        program: &Arc<GpuProgram>,
        scheduler: Option<&Scheduler>,
    ) -> Self {
        let task = scheduler.filter(|scheduler| scheduler.workers() > 0).map(|scheduler| {
            let (common, program) = (common.clone(), program.clone());
            scheduler.detach("build emitter pipelines", move |_| common.build(&program))
        });
        Self { common: common.clone(), program: program.clone(), task, built: None }
    }

    /// Whether dropping it would wait for its task.
    pub(super) fn is_busy(&self) -> bool {
        self.task.as_ref().is_some_and(|task| !task.is_finished())
    }

    /// Takes the task's result if it is there, or if it is to be waited for. After an error, the
    /// next call tries again by itself.
    pub(super) fn poll(&mut self, waits: bool) -> Result<(), Error> {
        if self.built.is_some() || (self.is_busy() && !waits) {
            return Ok(());
        }
        // A scheduler that shuts down drops its tasks.
        let finished = self.task.take().and_then(|task| task.join().ok());
        self.built = Some(finished.unwrap_or_else(|| self.common.build(&self.program))?);
        Ok(())
    }
}

impl Drop for Building {
    /// The task uses the host's device, which may be destroyed as soon as the renderer is.
    fn drop(&mut self) {
        if let Some(task) = self.task.take() {
            task.cancel();
            drop(task.join());
        }
    }
}

impl std::fmt::Debug for Building {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Building").field("built", &self.built).finish_non_exhaustive()
    }
}
