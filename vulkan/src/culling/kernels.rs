//! The compute shaders of culling, and which buffers each of them and each draw binds.

use std::sync::Arc;

use ash::vk;
use framewright_shaders::include::scene_wgsl;
use framewright_shaders::internal::CULL_WGSL;

use crate::base::descriptors::{STORAGE, SetLayout, UNIFORM};
use crate::base::device::Device;
use crate::base::error::Error;
use crate::base::pipeline::ComputePipeline;
use crate::pyramid::pyramid_layout;

/// The numbers of the bindings. The includes and `cull_layout.wgsl` say what each holds.
pub(super) mod binding {
    pub(crate) const VIEW: u32 = 0;
    pub(crate) const TRANSFORMS: u32 = 1;
    pub(crate) const PREVIOUS: u32 = 2;
    pub(crate) const STATES: u32 = 3;
    pub(crate) const LIST: u32 = 4;
    pub(crate) const LIGHTS: u32 = 5;
    pub(crate) const INSTANCES: u32 = 6;
    pub(crate) const MATERIALS: u32 = 7;
    pub(crate) const CANDIDATES: u32 = 8;
    pub(crate) const BITS: u32 = 9;
    pub(crate) const HISTORY: u32 = 10;
    pub(crate) const VISIBLE_GROUPS: u32 = 11;
    pub(crate) const MEMBERS: u32 = 12;
    pub(crate) const RANKS: u32 = 13;
    pub(crate) const GROUPS: u32 = 14;
    pub(crate) const BATCHES: u32 = 15;
    pub(crate) const SLOTS: u32 = 16;
    pub(crate) const BLENDED_RUNS: u32 = 17;
    pub(crate) const COMMANDS: u32 = 18;
    pub(crate) const LIST_STARTS: u32 = 19;
    pub(crate) const ENTRIES: u32 = 20;
    pub(crate) const COUNTS: u32 = 21;
    pub(crate) const COUNTED_STARTS: u32 = 22;
}
use binding::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kernel {
    CullPrimitives,
    CullGroups,
    CullInstances,
    CullOccluded,
    SumWords,
    SumBlocks,
    WriteEntries,
    WriteCommands,
    CompactCommands,
}

/// Each kernel's entry point and bindings. None has more than the eight storage buffers that every
/// suitable device allows, the pyramid included.
#[rustfmt::skip]
pub(super) const KERNELS: [(Kernel, &str, &[u32]); 9] = [
    (Kernel::CullPrimitives, "cull_primitives",
        &[VIEW, TRANSFORMS, STATES, CANDIDATES, BITS, HISTORY, MEMBERS, RANKS, BATCHES]),
    (Kernel::CullGroups, "cull_groups",
        &[VIEW, TRANSFORMS, STATES, VISIBLE_GROUPS, RANKS, GROUPS, BATCHES]),
    (Kernel::CullInstances, "cull_instances",
        &[VIEW, TRANSFORMS, STATES, INSTANCES, CANDIDATES, BITS, HISTORY, VISIBLE_GROUPS, BATCHES]),
    (Kernel::CullOccluded, "cull_occluded",
        &[VIEW, TRANSFORMS, STATES, INSTANCES, CANDIDATES, BITS, HISTORY]),
    (Kernel::SumWords, "sum_words", &[BITS]),
    (Kernel::SumBlocks, "sum_blocks", &[BITS]),
    (Kernel::WriteEntries, "write_entries", &[STATES, CANDIDATES, BITS, BATCHES, ENTRIES]),
    (Kernel::WriteCommands, "write_commands",
        &[BITS, BATCHES, SLOTS, BLENDED_RUNS, COMMANDS, LIST_STARTS, COUNTS]),
    (Kernel::CompactCommands, "compact_commands", &[COMMANDS, COUNTS, COUNTED_STARTS]),
];

fn layout(
    device: &Arc<Device>,
    name: &str,
    stages: vk::ShaderStageFlags,
    bindings: &[u32],
) -> Result<Arc<SetLayout>, Error> {
    let kind = |&number| (number, if matches!(number, VIEW | LIGHTS) { UNIFORM } else { STORAGE });
    SetLayout::numbered(device, name, stages, bindings.iter().map(kind).collect())
}

#[derive(Debug)]
pub(crate) struct Kernels {
    /// For shaders that read the scene.
    pub(crate) scene_layout: Arc<SetLayout>,
    /// For shaders that draw what has been culled. It has more buffers than hosts were promised of
    /// the first, and so is a layout apart.
    pub(crate) draw_layout: Arc<SetLayout>,
    /// For the host's culling tests.
    pub(crate) test_layout: Arc<SetLayout>,
    pyramid_layout: Arc<SetLayout>,
    /// Each is made for the first frame that needs it, or for a plain scene's at once.
    built: [Option<(Arc<SetLayout>, ComputePipeline)>; KERNELS.len()],
}

impl Kernels {
    pub(super) fn new(device: &Arc<Device>) -> Result<Self, Error> {
        let (all, compute) = (vk::ShaderStageFlags::ALL, vk::ShaderStageFlags::COMPUTE);
        let drawn = [VIEW, TRANSFORMS, PREVIOUS, STATES, LIST, LIGHTS, INSTANCES, MATERIALS];
        let count = 7 + usize::from(device.draw_features.indexed_materials);
        let tested = [VIEW, TRANSFORMS, PREVIOUS, STATES, LIGHTS, INSTANCES, CANDIDATES, BITS];
        let mut kernels = Self {
            scene_layout: layout(device, "view", all, &drawn[..6])?,
            draw_layout: layout(device, "draws", all, &drawn[..count])?,
            test_layout: layout(device, "culling test", compute, &tested)?,
            pyramid_layout: pyramid_layout(device)?,
            built: Default::default(),
        };
        use Kernel::{CullPrimitives, SumBlocks, WriteCommands, WriteEntries};
        for kernel in [CullPrimitives, SumBlocks, WriteEntries, WriteCommands] {
            kernels.build(device, kernel)?;
        }
        Ok(kernels)
    }

    pub(crate) fn build_all(&mut self, device: &Arc<Device>) -> Result<(), Error> {
        KERNELS.iter().try_for_each(|it| self.build(device, it.0).map(drop))
    }

    /// Makes a kernel unless it exists, and returns the layout of its set.
    pub(super) fn build(
        &mut self,
        device: &Arc<Device>,
        kernel: Kernel,
    ) -> Result<&Arc<SetLayout>, Error> {
        let built = &mut self.built[kernel as usize];
        if let Some((layout, _)) = built {
            return Ok(layout);
        }
        let (_, entry, bindings) = KERNELS[kernel as usize];
        let own = layout(device, entry, vk::ShaderStageFlags::COMPUTE, bindings)?;
        let pyramid = (kernel == Kernel::CullOccluded).then_some(&self.pyramid_layout);
        let sets = Vec::from_iter([&own].into_iter().chain(pyramid).map(|it| *it.raw));
        // SAFETY: the layouts have the bindings that this entry point uses.
        let pipeline =
            unsafe { ComputePipeline::new(device, &sets, &(scene_wgsl(0) + CULL_WGSL), entry) }?;
        Ok(&built.insert((own, pipeline)).0)
    }

    pub(super) fn pipeline(&self, kernel: Kernel) -> &ComputePipeline {
        &self.built[kernel as usize].as_ref().expect("staging has made it").1
    }
}
