//! Stages and records the substeps of one effect.

use ash::vk;
use framewright::packet::gpu::{GpuEffect, SpawnSource};
use framewright_shaders::internal::{
    DispatchCommand, IndirectKernel, InstanceReport, KernelConstants,
};

use super::buffers::EffectBuffers;
use super::effect::{EffectState, Work};
use super::loop_bound::{LoopBound, Workload};
use super::pipelines::{Code, Kernel, SharedPipelines, Size};
use super::schedule::{Plan, Task};
use crate::base::barrier::Use;
use crate::base::buffer::{Buffer, fit};
use crate::base::descriptors::Binding;
use crate::base::error::Error;
use crate::base::frame::Frame;
use crate::base::readback::Readback;
use crate::base::staging::Staged;

/// A device need not have a ninth storage buffer, so the surfaces share this with the sizes of dispatches.
const SURFACES_BINDING: usize = 5;

/// The substeps that the staged frame runs for one effect.
#[derive(Debug)]
pub(super) struct Substeps {
    pub(super) count: u32,
    /// The tables and the steps, in staging memory.
    pub(super) staged: Staged,
    /// The size of the patches to the mirrors.
    pub(super) patch_bytes: u64,
    /// Receives the [`InstanceReport`]s.
    pub(super) report: Readback,
}

impl EffectState {
    /// Where the scales start in what is uploaded.
    fn scales(&self) -> usize {
        KernelConstants::WORDS * self.program.emitters.len() + self.surface_starts.len()
    }

    /// Where the lags start. They follow the scales and, if there are arrays, the starts of the mirrors.
    fn lags(&self) -> usize {
        self.scales()
            + (1 + usize::from(self.program.patches.is_some())) * self.slots.instances.len()
    }

    /// Where a substep's step table starts. The tables follow the lags, if the effect blends.
    fn step_table(&self, substep: usize) -> usize {
        self.lags() + (usize::from(self.program.blends) + substep) * self.slots.instances.len()
    }

    /// The size of all that is uploaded for this many substeps.
    pub(super) fn upload_bytes(&self, sent: &GpuEffect, substeps: u32) -> u64 {
        4 * (self.step_table(substeps as usize) + sent.words.len()) as u64
    }

    /// Stages the upload for `count` substeps, and writes each emitter's descriptor set.
    pub(super) fn stage_substeps(
        &mut self,
        frame: &mut Frame<'_>,
        sent: &GpuEffect,
        shared: &SharedPipelines,
        count: u32,
    ) -> Result<Substeps, Error> {
        let (instances, first_table, first_step) =
            (self.slots.instances.len(), self.step_table(0), self.step_table(count as usize));
        let buffers = self.buffers.as_ref().expect("the buffers have been reserved");
        let has_patches = self.program.patches.is_some();
        if has_patches {
            self.mirrors.reserve(frame, sent, &self.slots.instances)?;
        } else {
            self.mirrors = Default::default();
        }

        let emitters = buffers.layouts.len();
        let longest_step =
            || sent.instances.iter().flat_map(|it| sent.steps_of(it)).map(|it| it.len()).max();
        let workload = Workload {
            program: &self.program,
            layouts: &buffers.layouts,
            demands: &self.demands,
            instances: instances as u64,
            step_words: buffers
                .places
                .iter()
                .any(|it| it.is_small)
                .then(longest_step)
                .flatten()
                .unwrap_or(0) as u64,
        };
        self.loop_bounds.clear();
        self.loop_bounds.extend(
            buffers
                .places
                .iter()
                .enumerate()
                .map(|(emitter, place)| place.is_small.then(|| LoopBound::of(&workload, emitter))),
        );

        let mut tables = std::mem::take(&mut self.tables);
        tables.clear();
        tables.extend((0..emitters).flat_map(|it| self.constants(buffers, it).to_words()));
        self.tables = tables;
        let tables = &mut self.tables;
        tables.extend(&self.surface_starts);
        tables.extend(
            self.slots.instances.iter().map(|it| it.as_ref().map_or(0, |it| it.scale.to_bits())),
        );
        tables.extend(self.mirrors.starts());
        tables.extend(self.slots.lags().filter(|_| self.program.blends).map(f32::to_bits));
        tables.resize(first_step, KernelConstants::IDLE);
        for (slot, instance) in self.slots.instances.iter().enumerate() {
            let Some(instance) = instance else {
                tables[first_table + slot] = KernelConstants::CLEAR;
                continue;
            };
            if !self.slots.occupied[slot] {
                tables[first_table + slot] = KernelConstants::EXPIRE;
            }
            for (substep, step) in sent.steps_of(instance).enumerate().filter(|_| !has_patches) {
                tables[first_table + substep * instances + slot] = (first_step + step.start) as u32;
            }
        }
        // Patches are copied straight into the mirrors, so steps that have patches are uploaded
        // without them.
        let (mut words, mut patch_bytes) = (&sent.words[..], 0);
        if has_patches {
            words = &[];
            patch_bytes =
                self.mirrors.stage(frame, sent, &self.slots.instances, |substep, slot, step| {
                    tables[first_table + substep * instances + slot] = tables.len() as u32;
                    tables.extend_from_slice(step);
                })?;
        }
        debug_assert!(tables.len() + words.len() < KernelConstants::IDLE as usize);
        let bytes = 4 * (tables.len() + words.len()) as u64;
        fit(&mut self.upload, frame.device(), "GPU steps", bytes, Default::default())?;
        let upload = self.upload.as_ref().expect("it has been made");

        self.sets.clear();
        for number in 0..emitters * if self.surface_starts.is_empty() { 1 } else { 2 } {
            let emitter = number % emitters;
            let (set, [a, b, c, d]) = (shared.sets.allocate()?, buffers.written(emitter));
            let (dispatches, mirrors) =
                (&buffers.island_of(emitter).dispatches, self.mirrors.buffer());
            let bound = [upload, a, b, c, d, dispatches, mirrors.unwrap_or(upload), upload];
            let mut bound = bound.map(|buffer| Binding::Buffer(buffer.whole()));
            if number >= emitters {
                bound[SURFACES_BINDING] = Binding::Buffer(self.surfaces);
            }
            // SAFETY: the set is new, and its bindings are eight storage buffers.
            unsafe { set.write(&bound) };
            self.sets.push(set);
        }
        let report_bytes = (size_of::<InstanceReport>() * emitters * instances) as u64;
        Ok(Substeps {
            count,
            staged: frame.stage(&[bytemuck::cast_slice(tables), bytemuck::cast_slice(words)])?,
            patch_bytes,
            report: self.reports.next_readback(frame, report_bytes)?,
        })
    }

    pub(super) fn substeps(&self) -> u32 {
        self.work().map_or(0, |(substeps, ..)| substeps.count)
    }

    fn work(&self) -> Option<(&Substeps, &EffectBuffers, &Buffer)> {
        let Some(Work::Simulate(substeps)) = &self.staged else { return None };
        Some((substeps, self.buffers.as_ref()?, self.upload.as_ref()?))
    }

    /// Calls `add` with the level of each task of the staged frame.
    pub(super) fn schedule(&self, add: impl FnMut(u32, Task)) {
        let Some((substeps, ..)) = self.work() else { return };
        let emitters = &self.program.emitters;
        let plan = Plan {
            substeps: substeps.count,
            loop_bounds: &self.loop_bounds,
            has_parents: &|it| matches!(emitters[it].spawn_source, SpawnSource::Parents(..)),
            has_patches: &|substep| self.mirrors.has_patches(substep),
        };
        plan.schedule(self.program.islands.iter().map(|it| it.emitters.clone()), add);
    }

    /// The counters that the staged frame starts at zero, because their buffers are new.
    fn new_counters(&self) -> impl Iterator<Item = &Buffer> {
        let new = self.work().filter(|_| self.replaced.is_some());
        new.into_iter().flat_map(|(_, buffers, _)| &buffers.islands).map(|it| &it.control)
    }

    /// How [`record_uploads`](Self::record_uploads) uses the buffers.
    pub(super) fn upload_uses(&self) -> impl Iterator<Item = (&Buffer, Use)> {
        self.work().into_iter().flat_map(|(_, _, upload)| {
            let written = self.new_counters().chain([upload]);
            written.map(|buffer| (buffer, Use::COPY_TO)).chain(self.mirrors.move_uses())
        })
    }

    pub(super) fn record_uploads(&self, frame: &Frame<'_>) {
        let Some((substeps, _, upload)) = self.work() else { return };
        frame.copy(substeps.staged, upload, 0);
        self.mirrors.record_moves(frame);
        self.new_counters().for_each(|buffer| frame.clear(buffer));
    }

    /// The new buffers and the old, if the staged frame moves the particles.
    fn takeover(&self) -> Option<(&EffectBuffers, &EffectBuffers)> {
        Some((self.work()?.1, self.replaced.as_ref()?.as_ref()?))
    }

    /// How [`record_takeover`](Self::record_takeover) uses the buffers.
    pub(super) fn takeover_uses(&self) -> impl Iterator<Item = (&Buffer, Use)> {
        self.takeover().into_iter().flat_map(|(new, old)| {
            let written = new.lasting().map(|buffer| (buffer, Use::COPY_TO));
            written.chain(old.lasting().map(|buffer| (buffer, Use::COPY_FROM)))
        })
    }

    pub(super) fn record_takeover(&self, frame: &Frame<'_>) {
        if let Some((new, old)) = self.takeover() {
            new.record_takeover(frame, old);
        }
    }

    /// How a task uses the buffers.
    pub(super) fn uses(&self, task: Task) -> impl Iterator<Item = (&Buffer, Use)> {
        let mirrors = if task.is_dispatch() { Use::COMPUTE_READ } else { Use::COPY_TO };
        let dispatches = match task {
            Task::Kernel { kernel: Kernel(_, Size::WritesSizes), .. } => Some(Use::COMPUTE_WRITE),
            Task::Kernel { kernel: Kernel(_, Size::Indirect(_)), .. } => Some(Use::INDIRECT),
            _ => None,
        };
        let dispatch = self.work().zip(task.emitter()).into_iter();
        let dispatch = dispatch.flat_map(move |((_, buffers, upload), emitter)| {
            let written = buffers.written(emitter).map(|buffer| (buffer, Use::COMPUTE_WRITE));
            let dispatches = dispatches.map(|how| (&buffers.island_of(emitter).dispatches, how));
            written.into_iter().chain([(upload, Use::COMPUTE_READ)]).chain(dispatches)
        });
        dispatch.chain(self.mirrors.buffer().map(|buffer| (buffer, mirrors)))
    }

    /// An emitter's constants, to be finished by [`KernelConstants::in_substep`].
    fn constants(&self, buffers: &EffectBuffers, index: usize) -> KernelConstants {
        let (emitter, instances) =
            (&self.program.emitters[index], self.slots.instances.len() as u32);
        let source = emitter.spawn_source.emitter().unwrap_or(index);
        let (spawn_source, births_column) = match emitter.spawn_source {
            SpawnSource::Step => (KernelConstants::FROM_STEP, 0),
            SpawnSource::Particles(_) => (KernelConstants::FROM_PARTICLES, 0),
            SpawnSource::Events(_, kind) => (kind, 0),
            SpawnSource::Parents(_, column) => (KernelConstants::FROM_PARENTS, column),
        };
        // The kernels sum the births of all instances in one word, before they limit them to the
        // free slots.
        let most = u32::MAX / 2;
        let share = if self.demands[index].births > most.into() { most / instances } else { most };
        KernelConstants {
            own: buffers.layouts[index],
            source: buffers.layouts[source],
            emitter: index as u32,
            first_record: buffers.places[index].first,
            step_table: self.step_table(0) as u32,
            scales: self.scales() as u32,
            lags: self.lags() as u32,
            instances,
            entry: emitter.entry as u32,
            capacity: emitter.capacity.min(share),
            spawn_source,
            births_column,
            first_dispatch: buffers.position_in_island(index) * IndirectKernel::COUNT,
            first_report: buffers.position_in_island(index) * instances,
            list_copy: buffers.list_copy,
            is_first: 0,
            is_last: 0,
        }
    }

    /// Records a task whose [uses](Self::uses) have been declared.
    pub(super) fn record(&self, frame: &Frame<'_>, shared: &SharedPipelines, task: Task) {
        let Some(((substeps, buffers, _), built)) = self.work().zip(self.pipelines.built.as_ref())
        else {
            return;
        };
        let ((device, commands), layout) = (frame.raw(), *shared.layout);
        let is_scan = matches!(task, Task::Kernel { kernel: Kernel(Code::Scan(_), _), .. });
        let first_set = if is_scan { 0 } else { self.sets.len() - self.program.emitters.len() };
        let bind = |pipeline, emitter: usize, constants: &[u8]| {
            let (point, stage) = (vk::PipelineBindPoint::COMPUTE, vk::ShaderStageFlags::COMPUTE);
            let sets = [self.sets[first_set + emitter].raw];
            // SAFETY: the frame is recording, the set has been written, and every pipeline has this layout.
            unsafe {
                device.cmd_bind_pipeline(commands, point, pipeline);
                device.cmd_bind_descriptor_sets(commands, point, layout, 0, &sets, &[]);
                device.cmd_push_constants(commands, layout, stage, 0, constants);
            }
        };
        let groups = match task {
            Task::Patch { substep } => return self.mirrors.record_patches(frame, substep),
            Task::Island(constants) => {
                let emitter = constants.first_emitter as usize;
                let pipeline = built.of_island(self.program.emitters[emitter].island);
                // The small emitters of an island bind the same buffers, so one's set serves them all.
                bind(pipeline, emitter, bytemuck::bytes_of(&constants));
                1
            }
            Task::Kernel { kernel: Kernel(code, size), emitter, substep } => {
                let constants =
                    self.constants(buffers, emitter).in_substep(substep, substeps.count);
                bind(built.get(code, emitter), emitter, bytemuck::bytes_of(&constants));
                match size {
                    Size::OneGroup | Size::WritesSizes => 1,
                    Size::Instances => constants.instances.div_ceil(KernelConstants::GROUP),
                    Size::Indirect(which) => {
                        let buffer = buffers.island_of(emitter).dispatches.raw();
                        let offset = u64::from(constants.first_dispatch + which as u32)
                            * size_of::<DispatchCommand>() as u64;
                        // SAFETY: an earlier kernel has written the command, and the rest is as below.
                        return unsafe { device.cmd_dispatch_indirect(commands, buffer, offset) };
                    }
                }
            }
        };
        let row = KernelConstants::GROUPS_IN_A_ROW;
        // SAFETY: the frame is recording, and the pipeline and its set are bound. The kernels clamp births
        // to the free slots, and check the rows of every table.
        unsafe { device.cmd_dispatch(commands, groups.min(row), groups.div_ceil(row), 1) };
    }

    /// The buffer that the staged frame's reports are copied to.
    pub(super) fn report_buffer(&self) -> Option<&Buffer> {
        Some(self.work()?.0.report.buffer())
    }

    /// How [`record_report`](Self::record_report) uses the buffers.
    pub(super) fn report_uses(&self) -> impl Iterator<Item = (&Buffer, Use)> {
        let islands = self.work().into_iter().flat_map(|(_, buffers, _)| &buffers.islands);
        let written = self.report_buffer().map(|buffer| (buffer, Use::COPY_TO));
        islands.map(|island| (&island.report, Use::COPY_FROM)).chain(written)
    }

    /// Copies the islands' reports end to end, which puts them in the order of the emitters.
    pub(super) fn record_report(&self, frame: &Frame<'_>) {
        let Some((substeps, buffers, _)) = self.work() else { return };
        let bytes =
            |emitters| (size_of::<InstanceReport>() * emitters * self.slots.instances.len()) as u64;
        for (island, own) in self.program.islands.iter().zip(&buffers.islands) {
            let reports = Staged { range: bytes(island.emitters.len()), ..own.report.whole() };
            frame.copy(reports, substeps.report.buffer(), bytes(island.emitters.start));
        }
    }
}
