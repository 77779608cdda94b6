//! Stages and records the substeps of one effect.

use ash::vk;
use framewright::packet::gpu::{GpuEffect, SpawnSource};
use framewright_shaders::internal::{
    DispatchCommand, EmitterOffsets, IndirectKernel, InstanceReport, KernelConstants,
};

use super::buffers::EffectBuffers;
use super::effect::{EffectState, Work};
use super::pipelines::{Kernel, SharedPipelines, Size};
use crate::base::barrier::Use;
use crate::base::buffer::{Buffer, fit};
use crate::base::descriptors::Binding;
use crate::base::error::Error;
use crate::base::frame::Frame;
use crate::base::readback::Readback;
use crate::base::staging::Staged;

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
        EmitterOffsets::WORDS * self.program.emitters.len()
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

        let tables = &mut self.tables;
        tables.clear();
        tables.extend(buffers.layouts.iter().flat_map(|it| it.offsets().to_words()));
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

        let emitters = buffers.layouts.len();
        self.sets.clear();
        for emitter in 0..emitters {
            let (set, [a, b, c, d]) = (shared.sets.allocate()?, buffers.written(emitter));
            let bound =
                [upload, a, b, c, d, &buffers.dispatches, self.mirrors.buffer().unwrap_or(upload)];
            // SAFETY: the set is new, and its bindings are seven storage buffers.
            unsafe { set.write(&bound.map(|buffer| Binding::Buffer(buffer.whole()))) };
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

    pub(super) fn record_uploads(&self, frame: &Frame<'_>) {
        let Some((substeps, buffers, upload)) = self.work() else { return };
        frame.declare([(upload, Use::COPY_TO)]);
        frame.copy(substeps.staged, upload, 0);
        self.mirrors.record_moves(frame);
        buffers.record_empty_report(frame);
        if let Some(old) = &self.replaced {
            buffers.record_start(frame, old.as_ref());
        }
    }

    /// How a kernel of one emitter uses the buffers.
    pub(super) fn uses(
        &self,
        emitter: usize,
        Kernel(_, size): &Kernel,
    ) -> impl Iterator<Item = (&Buffer, Use)> {
        let dispatches = match size {
            Size::WritesSizes => Some(Use::COMPUTE_WRITE),
            Size::Indirect(_) => Some(Use::INDIRECT),
            Size::OneGroup | Size::Instances => None,
        };
        self.work().into_iter().flat_map(move |(_, buffers, upload)| {
            let written = buffers.written(emitter).map(|buffer| (buffer, Use::COMPUTE_WRITE));
            let dispatches = dispatches.map(|how| (&buffers.dispatches, how));
            let read = self.mirrors.buffer().into_iter().chain([upload]);
            written
                .into_iter()
                .chain(read.map(|buffer| (buffer, Use::COMPUTE_READ)))
                .chain(dispatches)
        })
    }

    fn constants(&self, buffers: &EffectBuffers, index: usize, substep: u32) -> KernelConstants {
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
            step_table: self.step_table(substep as usize) as u32,
            scales: self.scales() as u32,
            lags: self.lags() as u32,
            instances,
            entry: emitter.entry as u32,
            capacity: emitter.capacity.min(share),
            spawn_source,
            births_column,
            first_dispatch: index as u32 * IndirectKernel::COUNT,
            first_report: index as u32 * instances,
            list_copy: (buffers.list_copy + substep) % 2,
            is_first: (substep == 0).into(),
            is_last: (substep + 1 == self.substeps()).into(),
        }
    }

    /// Records a kernel whose [uses](Self::uses) have been declared.
    pub(super) fn dispatch(
        &self,
        frame: &Frame<'_>,
        shared: &SharedPipelines,
        &Kernel(code, size): &Kernel,
        emitter: usize,
        substep: u32,
    ) {
        let Some(((_, buffers, _), built)) = self.work().zip(self.pipelines.built.as_ref()) else {
            return;
        };
        let (constants, (device, commands)) =
            (self.constants(buffers, emitter, substep), frame.raw());
        let (point, stage) = (vk::PipelineBindPoint::COMPUTE, vk::ShaderStageFlags::COMPUTE);
        let (layout, sets) = (*shared.layout, [self.sets[emitter].raw]);
        // SAFETY: the frame is recording, and the set has been written. The kernels clamp births to the
        // free slots, and check the rows of every table.
        unsafe {
            device.cmd_bind_pipeline(commands, point, built.get(code, emitter));
            device.cmd_bind_descriptor_sets(commands, point, layout, 0, &sets, &[]);
            device.cmd_push_constants(commands, layout, stage, 0, bytemuck::bytes_of(&constants));
            match size {
                Size::OneGroup | Size::WritesSizes => device.cmd_dispatch(commands, 1, 1, 1),
                Size::Instances => {
                    let groups = constants.instances.div_ceil(KernelConstants::GROUP);
                    let row = KernelConstants::GROUPS_IN_A_ROW;
                    device.cmd_dispatch(commands, groups.min(row), groups.div_ceil(row), 1);
                }
                Size::Indirect(which) => {
                    let offset = u64::from(constants.first_dispatch + which as u32)
                        * size_of::<DispatchCommand>() as u64;
                    device.cmd_dispatch_indirect(commands, buffers.dispatches.raw(), offset);
                }
            }
        }
    }

    pub(super) fn record_report(&self, frame: &Frame<'_>) {
        if let Some((substeps, buffers, _)) = self.work() {
            substeps.report.record_from(frame, &buffers.report);
        }
    }
}
