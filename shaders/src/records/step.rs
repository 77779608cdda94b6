//! One simulation step of one effect instance, as the runtime sends it to GPU emitters.
//!
//! A step is a run of `u32` words, and every offset in it counts from its first word:
//!
//! | Part | Type |
//! |---|---|
//! | The header | [`StepHeader`] |
//! | The instance's row: its pose, its parameters and the time step | A word for each column |
//! | An entry for each GPU emitter | [`StepEmitter`] |
//! | An entry for each table that the emitters read | [`StepSection`] |
//! | An entry for the patches, if one of those tables is an array | [`StepSection`] |
//! | What the entries point to, with the patches last | |
//!
//! A table is stored column by column. A large array is not sent in every step. The GPU keeps a
//! *mirror* of it, and the step carries the *patches* that bring the mirror up to date: one word with
//! the mirror's size, a [`PatchRange`] for each patch, and then the new words, end to end.

use bytemuck::{Pod, Zeroable};

/// The first words of a step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct StepHeader {
    /// The length of the whole step, with this header.
    pub words: u32,
    /// What to add to world-space particles' positions, because the instance's local origin moved.
    pub origin_shift: [f32; 3],
}

/// Says where a part of variable length lies in a step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct StepSection {
    /// The offset of the part's first word, from the start of the step or of the
    /// [mirror](Self::IN_MIRROR).
    pub start: u32,
    /// How many items the part has: spawns, payload words, table rows or patches.
    pub len: u32,
}

impl StepSection {
    /// Set in the `start` of an array that lies in the instance's mirror, and not in the step.
    pub const IN_MIRROR: u32 = 1 << 31;

    /// Whether the part lies in the instance's mirror.
    #[inline]
    pub fn is_in_mirror(self) -> bool {
        self.start & Self::IN_MIRROR != 0
    }

    /// The words of a part that lies in `step`, given how many words one item has.
    #[inline]
    pub fn words(self, step: &[u32], item_words: usize) -> &[u32] {
        debug_assert!(!self.is_in_mirror());
        &step[self.start as usize..][..self.len as usize * item_words]
    }
}

/// One GPU emitter's entry in a step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct StepEmitter {
    /// Its [`GpuSpawn`]s, oldest first.
    pub spawns: StepSection,
    /// The words that its birth program reads: the CPU particle behind each event, or how far each
    /// element of an array moved.
    pub payload: StepSection,
}

impl StepEmitter {
    /// The offset of [`spawns`](Self::spawns) in the entry, in words.
    pub const SPAWNS: usize = std::mem::offset_of!(Self, spawns) / 4;
    /// The offset of [`payload`](Self::payload) in the entry, in words.
    pub const PAYLOAD: usize = std::mem::offset_of!(Self, payload) / 4;
}

/// A run of births that are evenly spaced in time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct GpuSpawn {
    /// The births of this spawn and of the emitter's earlier spawns in the step. It is a running
    /// total so that a shader can find a birth's spawn by binary search.
    pub end: u32,
    /// The id of the first particle. The others count up from it.
    pub first_id: u32,
    /// When the first particle is born, from 0 at the start of the step to 1 at its end.
    pub moment: f32,
    /// The time between two births at one element, as a fraction of the step.
    pub spacing: f32,
    /// The first of the table rows, or of the payload's particles, at which particles are born.
    pub element: u32,
    /// How many consecutive elements the births cycle through. It is at least 1.
    pub elements: u32,
}

/// The words of a mirror that one patch overwrites.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct PatchRange {
    /// The first word.
    pub start: u32,
    /// One past the last word.
    pub end: u32,
}

stored_as_words!(StepHeader, StepSection, StepEmitter, GpuSpawn, PatchRange);
