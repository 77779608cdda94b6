//! The kernels of a substep, and their pipelines, which a worker builds so that no frame waits.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use ash::vk;
use framewright::packet::gpu::GpuProgram;
use framewright_jobs::{Detached, Scheduler};
use framewright_shaders::internal::{
    IndirectKernel, KernelConstants, PARTICLE_LAYOUT_WGSL, PARTICLE_SCANS_WGSL,
};
use parking_lot::Mutex;

use crate::base::descriptors::{STORAGE, SetLayout};
use crate::base::device::Device;
use crate::base::error::Error;
use crate::base::pipeline::{compute_pipeline, pipeline_layout};
use crate::base::retire::Owned;

/// The entry points that all emitters share, in `particle_kernels.wgsl`.
#[derive(Clone, Copy, Debug)]
pub(super) enum Scan {
    BeginSubstep,
    CountOld,
    SumFlags,
    TallyParents,
    SumTallies,
    AdmitBirths,
    LimitBirths,
    CountNewborn,
    PlanMoves,
    Compact,
}

/// The names of the [`Scan`]s, in order.
const SCANS: [&str; 10] = [
    "begin_substep_kernel",
    "count_old_kernel",
    "sum_flags_kernel",
    "tally_parents_kernel",
    "sum_tallies_kernel",
    "admit_births_kernel",
    "limit_births_kernel",
    "count_newborn_kernel",
    "plan_moves_kernel",
    "compact_kernel",
];

/// The entry points that each emitter has of its own, in `emitter_kernels.wgsl`.
const PROGRAMS: [&str; 3] = ["update_kernel", "birth_kernel", "measure_kernel"];

/// A work group takes too long over more slots than this, on any device.
const MAX_SMALL_SLOTS: usize = 1 << 16;

/// Which shader a kernel runs.
#[derive(Clone, Copy, Debug)]
pub(super) enum Code {
    Scan(Scan),
    Update,
    Birth,
    Measure,
}

/// How many work groups a kernel has.
#[derive(Clone, Copy, Debug)]
pub(super) enum Size {
    OneGroup,
    /// One group, which writes the sizes of later dispatches.
    WritesSizes,
    /// Enough for a thread for each instance slot.
    Instances,
    /// As many as an earlier kernel computed.
    Indirect(IndirectKernel),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Kernel(pub(super) Code, pub(super) Size);

impl Kernel {
    /// Whether an emitter has this kernel, in a frame's last substep or in another.
    pub(super) fn serves(&self, has_parents: bool, is_last: bool) -> bool {
        match self.0 {
            Code::Scan(Scan::TallyParents | Scan::SumTallies) => has_parents,
            Code::Measure => is_last,
            _ => true,
        }
    }
}

/// One substep of one large emitter.
pub(super) const KERNELS: [Kernel; 14] = [
    Kernel(Code::Scan(Scan::BeginSubstep), Size::WritesSizes),
    Kernel(Code::Update, Size::Indirect(IndirectKernel::Update)),
    Kernel(Code::Scan(Scan::CountOld), Size::Indirect(IndirectKernel::CountOld)),
    Kernel(Code::Scan(Scan::SumFlags), Size::OneGroup),
    Kernel(Code::Scan(Scan::TallyParents), Size::Indirect(IndirectKernel::TallyParents)),
    Kernel(Code::Scan(Scan::SumTallies), Size::OneGroup),
    Kernel(Code::Scan(Scan::AdmitBirths), Size::Instances),
    Kernel(Code::Scan(Scan::LimitBirths), Size::WritesSizes),
    Kernel(Code::Birth, Size::Indirect(IndirectKernel::Birth)),
    Kernel(Code::Scan(Scan::CountNewborn), Size::Indirect(IndirectKernel::CountNewborn)),
    Kernel(Code::Scan(Scan::SumFlags), Size::OneGroup),
    Kernel(Code::Scan(Scan::PlanMoves), Size::Instances),
    Kernel(Code::Scan(Scan::Compact), Size::Indirect(IndirectKernel::Compact)),
    Kernel(Code::Measure, Size::Indirect(IndirectKernel::Measure)),
];

type Pipelines = Vec<Owned<vk::Pipeline>>;

/// What all effects share.
#[derive(Debug)]
pub(crate) struct SharedPipelines {
    pub(super) sets: Arc<SetLayout>,
    pub(super) layout: Owned<vk::PipelineLayout>,
    /// The most particle slots, and the most instance slots, of a small emitter.
    pub(super) small_slots: u64,
    /// The pipelines of the [`Scan`]s. The first build of any effect makes them.
    scans: Mutex<Option<Arc<Pipelines>>>,
    /// The pipelines that are in use, by their source. Emitters with the same programs share them.
    in_use: Mutex<HashMap<String, Weak<Pipelines>>>,
}

impl SharedPipelines {
    pub(super) fn new(device: &Arc<Device>, small_slots: usize) -> Result<Self, Error> {
        let (name, stage) = ("particle simulation", vk::ShaderStageFlags::COMPUTE);
        let sets = SetLayout::new(device, name, stage, &[STORAGE; 8])?;
        // SAFETY: the layout is new, and the requirements allow eight storage buffers.
        let layout = unsafe {
            pipeline_layout(device, name, &[*sets.raw], stage, size_of::<KernelConstants>())
        }?;
        let small_slots = small_slots.min(MAX_SMALL_SLOTS) as u64;
        Ok(Self { sets, layout, small_slots, scans: Mutex::default(), in_use: Mutex::default() })
    }

    /// The pipelines of a shader. The same source must always come with the same `entries`.
    fn compile(&self, source: &str, entries: &[&str]) -> Result<Arc<Pipelines>, Error> {
        if let Some(pipelines) = self.in_use.lock().get(source).and_then(Weak::upgrade) {
            return Ok(pipelines);
        }
        // SAFETY: the layout has every binding of `particle_layout.wgsl` and of what builds on it.
        let compile = |entry: &&str| unsafe { compute_pipeline(&self.layout, source, entry) };
        let pipelines = Arc::new(entries.iter().map(compile).collect::<Result<_, _>>()?);
        let in_use = &mut *self.in_use.lock();
        in_use.retain(|_, it| it.strong_count() > 0);
        in_use.insert(source.into(), Arc::downgrade(&pipelines));
        Ok(pipelines)
    }

    fn scans(&self) -> Result<Arc<Pipelines>, Error> {
        let scans = &mut *self.scans.lock();
        if let Some(scans) = scans {
            return Ok(scans.clone());
        }
        let built = self.compile(&[PARTICLE_LAYOUT_WGSL, PARTICLE_SCANS_WGSL].concat(), &SCANS)?;
        Ok(scans.insert(built).clone())
    }

    /// Whether a build would find every pipeline in use, and so take no time.
    fn has_built(&self, program: &GpuProgram) -> bool {
        let islands = program.islands.iter().filter(|_| self.small_slots > 0).map(|it| &it.source);
        let (mut sources, in_use) =
            (program.emitters.iter().map(|it| &it.source).chain(islands), self.in_use.lock());
        self.scans.try_lock().is_some_and(|it| it.is_some())
            && sources.all(|source| in_use.get(&**source).is_some_and(|it| it.strong_count() > 0))
    }

    pub(crate) fn build(&self, program: &GpuProgram) -> Result<EffectPipelines, Error> {
        profiling::scope!("build emitter pipelines");
        let emitters = program.emitters.iter().map(|it| self.compile(&it.source, &PROGRAMS));
        let islands = program.islands.iter().filter(|_| self.small_slots > 0);
        let islands = islands.map(|it| self.compile(&it.source, &["island_kernel"]));
        Ok(EffectPipelines {
            scans: self.scans()?,
            emitters: emitters.collect::<Result<_, _>>()?,
            islands: islands.collect::<Result<_, _>>()?,
        })
    }
}

#[derive(Debug)]
pub(crate) struct EffectPipelines {
    scans: Arc<Pipelines>,
    /// Each emitter's [`PROGRAMS`].
    emitters: Vec<Arc<Pipelines>>,
    /// One pipeline for each island, unless no emitter can be small.
    islands: Vec<Arc<Pipelines>>,
}

impl EffectPipelines {
    pub(super) fn get(&self, code: Code, emitter: usize) -> vk::Pipeline {
        match code {
            Code::Scan(scan) => *self.scans[scan as usize],
            Code::Update => *self.emitters[emitter][0],
            Code::Birth => *self.emitters[emitter][1],
            Code::Measure => *self.emitters[emitter][2],
        }
    }

    pub(super) fn of_island(&self, island: usize) -> vk::Pipeline {
        *self.islands[island][0]
    }
}

/// An effect's pipelines, or the task that is building them.
pub(super) struct PipelineBuild {
    shared: Arc<SharedPipelines>,
    program: Arc<GpuProgram>,
    task: Option<Detached<Result<EffectPipelines, Error>>>,
    pub(super) built: Option<EffectPipelines>,
}

impl PipelineBuild {
    /// Starts the build on a worker. If there is no worker, or nothing to build, the first
    /// [`poll`](Self::poll) does it.
    pub(super) fn start(
        shared: &Arc<SharedPipelines>,
        program: &Arc<GpuProgram>,
        scheduler: Option<&Scheduler>,
    ) -> Self {
        let task = scheduler
            .filter(|scheduler| scheduler.workers() > 0 && !shared.has_built(program))
            .map(|scheduler| {
                let (shared, program) = (shared.clone(), program.clone());
                scheduler.detach("build emitter pipelines", move |_| shared.build(&program))
            });
        Self { shared: shared.clone(), program: program.clone(), task, built: None }
    }

    /// Whether dropping it would wait for its task.
    pub(super) fn is_busy(&self) -> bool {
        self.task.as_ref().is_some_and(|task| !task.is_finished())
    }

    /// Takes the task's result if the task has finished, or if `waits` is set. After an error, the
    /// next call builds again on the calling thread.
    pub(super) fn poll(&mut self, waits: bool) -> Result<(), Error> {
        if self.built.is_some() || (self.is_busy() && !waits) {
            return Ok(());
        }
        // A scheduler that shuts down drops its tasks.
        let finished = self.task.take().and_then(|task| task.join().ok());
        self.built = Some(finished.unwrap_or_else(|| self.shared.build(&self.program))?);
        Ok(())
    }
}

impl Drop for PipelineBuild {
    /// The task uses the host's device, which may be destroyed as soon as the renderer is.
    fn drop(&mut self) {
        if let Some(task) = self.task.take() {
            task.cancel();
            drop(task.join());
        }
    }
}

impl std::fmt::Debug for PipelineBuild {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("PipelineBuild").field("built", &self.built).finish_non_exhaustive()
    }
}
