//! What the kernels that simulate GPU emitters are told, and what they report.
//!
//! `particle_layout.wgsl` describes the buffers that these records point into.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use super::particles::SOURCE_HEADER_WORDS;

/// Where one emitter's data lies in its island's buffers. Offsets into the `state` buffer count
/// words, and offsets into the `control` buffer count 16-byte vectors.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct EmitterLayout {
    /// In `state`: the column of tags. The attribute columns follow it.
    pub tags: u32,
    /// In `state`: the two copies of the slot list.
    pub lists: u32,
    /// In `control`: the emitter's counters, and then those of each instance slot.
    pub control: u32,
    /// How many particle slots the emitter has. Every column and list is this long.
    pub slots: u32,
    /// In `control`: two vectors for each block of the list, its flag masks and their prefix sum.
    pub block_sums: u32,
    /// In `control`: two vectors for each work group of blocks, its flag counts and their prefix sum.
    pub group_sums: u32,
    /// In `control`: two vectors for each work group of instances, its births and their prefix sum.
    pub birth_sums: u32,
    /// In `control`, if its particles are parents: two vectors for each block and then for each
    /// work group of blocks, a tally of their children's births and its prefix sum.
    pub tallies: u32,
}

impl EmitterLayout {
    /// How many list entries share one word of flag masks.
    pub const BLOCK: u32 = 32;
    /// How many vectors of counters the emitter has before those of its first instance slot.
    pub const EMITTER_VECTORS: u32 = 2;
    /// How many vectors of counters each instance slot has.
    pub const INSTANCE_VECTORS: u32 = 4;
    /// The size of a vector of the `control` buffer.
    pub const VECTOR_BYTES: u64 = 16;

    /// Where in `state` the words begin that renderers read.
    pub fn header(&self) -> u32 {
        self.tags - SOURCE_HEADER_WORDS
    }

    /// Where in `state` copy 0 or 1 of the slot list begins.
    pub fn list(&self, copy: u32) -> u32 {
        debug_assert!(copy < 2);
        self.lists + copy * self.slots
    }
}

/// What a simulation kernel is told of one emitter in one substep. A frame's upload starts with each
/// emitter's for the first substep, and the kernels of a large emitter get theirs as push constants.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct KernelConstants {
    /// The emitter that is simulated.
    pub own: EmitterLayout,
    /// The GPU emitter whose particles or events cause its births. With none, this repeats `own`.
    pub source: EmitterLayout,
    /// The simulated emitter's index among its effect's GPU emitters.
    pub emitter: u32,
    /// The index of its first record in the buffer of records that is bound.
    pub first_record: u32,
    /// Where this substep's table is in the upload. For each instance slot it has the offset of a
    /// step, or [`IDLE`](Self::IDLE), [`EXPIRE`](Self::EXPIRE) or [`CLEAR`](Self::CLEAR).
    pub step_table: u32,
    /// Where the instances' scales are in the upload. The starts of their mirrors follow.
    pub scales: u32,
    /// Where the instances' lags are in the upload, if the effect is drawn between two steps.
    pub lags: u32,
    /// How many instance slots there are.
    pub instances: u32,
    /// Where the emitter's [`StepEmitter`](super::step::StepEmitter) is in a step.
    pub entry: u32,
    /// The most particles of one instance.
    pub capacity: u32,
    /// [`FROM_STEP`](Self::FROM_STEP), [`FROM_PARTICLES`](Self::FROM_PARTICLES),
    /// [`FROM_PARENTS`](Self::FROM_PARENTS), or a kind of event: 1 for births, 2 for collisions and
    /// 3 for deaths.
    pub spawn_source: u32,
    /// The source's column with each parent's number of births.
    pub births_column: u32,
    /// The index of the emitter's first [indirect dispatch](IndirectKernel).
    pub first_dispatch: u32,
    /// The index of the emitter's first [`InstanceReport`].
    pub first_report: u32,
    /// The copy of the slot lists that this substep starts from, 0 or 1.
    pub list_copy: u32,
    /// Not zero in a frame's first substep.
    pub is_first: u32,
    /// Not zero in a frame's last substep, which also writes the reports.
    pub is_last: u32,
}

stored_as_words!(KernelConstants);

impl KernelConstants {
    /// The threads in a work group.
    pub const GROUP: u32 = 128;
    /// How many list entries one thread moves.
    pub const RUN: u32 = 8;
    /// Dispatches are two-dimensional, with rows this long, to stay within every device's limits.
    pub const GROUPS_IN_A_ROW: u32 = 32768;
    /// In place of a step: the instance's particles stay as they are.
    pub const IDLE: u32 = u32::MAX - 2;
    /// In place of a step: the instance's particles are removed.
    pub const EXPIRE: u32 = u32::MAX - 1;
    /// In place of a step: the instance's particles are removed, and its counters are reset.
    pub const CLEAR: u32 = u32::MAX;
    /// The step gives the number of births.
    pub const FROM_STEP: u32 = 0;
    /// The step gives the number of births for each particle of the source.
    pub const FROM_PARTICLES: u32 = 4;
    /// Each particle of the source has its own number of births.
    pub const FROM_PARENTS: u32 = 5;

    /// Turns the constants of a frame's first substep into those of any of its `substeps`.
    pub fn in_substep(self, substep: u32, substeps: u32) -> Self {
        Self {
            step_table: self.step_table + substep * self.instances,
            list_copy: (self.list_copy + substep) % 2,
            is_first: (substep == 0).into(),
            is_last: (substep + 1 == substeps).into(),
            ..self
        }
    }
}

/// The push constants of the kernel that takes small emitters of one island through whole substeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct IslandConstants {
    /// The first of the emitters, by its index among the effect's GPU emitters.
    pub first_emitter: u32,
    /// One past the last of them.
    pub end_emitter: u32,
    /// The first of the substeps.
    pub first_substep: u32,
    /// One past the last of them.
    pub end_substep: u32,
    /// How many substeps the whole frame has.
    pub substeps: u32,
}

/// The kernels whose size an earlier kernel computes. Each emitter has one
/// [`DispatchCommand`](super::commands::DispatchCommand) for each, in this order.
#[derive(Clone, Copy, Debug)]
pub enum IndirectKernel {
    /// Runs the update program.
    Update,
    /// Counts the flags of the particles that the substep started with.
    CountOld,
    /// Tallies the births that the source's particles have counted.
    TallyParents,
    /// Runs the birth program.
    Birth,
    /// Counts the flags of the newborn.
    CountNewborn,
    /// Writes the other copy of the slot list.
    Compact,
    /// Measures the bounds.
    Measure,
}

impl IndirectKernel {
    /// How many there are.
    pub const COUNT: u32 = Self::Measure as u32 + 1;
}

/// What a frame's last substep says of one emitter of one instance.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct InstanceReport {
    /// How many particles are alive.
    pub particles: u32,
    /// How many births were refused for lack of capacity, or of room in the buffers.
    pub dropped: u32,
    /// Floats that the kernels raise with `atomicMax`, coded so that they compare as integers.
    pub(crate) maxima: [u32; InstanceReport::MAXIMA],
}

impl InstanceReport {
    /// How many maxima it has.
    pub const MAXIMA: usize = 8;
    /// Indices into `maxima`. The corners take three places each.
    pub(crate) const MAX_SIZE: usize = 0;
    pub(crate) const MAX_POSITION: usize = 1;
    pub(crate) const MAX_NEGATED_POSITION: usize = 4;
    pub(crate) const MAX_SPEED_SQUARED: usize = 7;

    /// The size of the largest particle. It means nothing if there are no particles.
    pub fn max_size(&self) -> f32 {
        self.maximum(Self::MAX_SIZE)
    }

    /// The square of the highest speed, or zero if no renderer stretches sprites.
    pub fn max_speed_squared(&self) -> f32 {
        self.maximum(Self::MAX_SPEED_SQUARED)
    }

    /// The lowest and the highest corner of the box around the particles' centres.
    pub fn corners(&self) -> [Vec3; 2] {
        let vector = |first| Vec3::from([0, 1, 2].map(|axis| self.maximum(first + axis)));
        [-vector(Self::MAX_NEGATED_POSITION), vector(Self::MAX_POSITION)]
    }

    /// Undoes `coded` in `particle_bounds.wgsl`.
    fn maximum(&self, index: usize) -> f32 {
        let word = self.maxima[index];
        f32::from_bits(if word >> 31 == 1 { word ^ 1 << 31 } else { !word })
    }
}
