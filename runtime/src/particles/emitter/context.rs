//! What an emitter reads of its batch during a substep.

use crate::effect::definition::{Emitter, Word};
use crate::particles::data::{Clocks, Columns, Paces};
use crate::particles::plan::{EmitterPlan, UpdateCode};
use crate::particles::vm::SimulationInputs;

/// All that the update and the births of one emitter in one batch can see.
pub(crate) struct EmitterContext<'a> {
    pub(crate) emitter: &'a Emitter,
    pub(crate) plan: &'a EmitterPlan,
    /// The one of the plan's update programs that this substep runs.
    pub(crate) update: &'a UpdateCode,
    pub(crate) fixed_step: Option<f32>,
    /// The values of each instance.
    pub(crate) rows: &'a Columns,
    pub(crate) clocks: &'a Clocks,
    /// The bits of the length of each instance's substep.
    pub(crate) steps: &'a [u32],
    /// By row, for as many instances as have any.
    pub(crate) paces: &'a [Paces],
    pub(crate) inputs: &'a SimulationInputs<'a>,
}

impl EmitterContext<'_> {
    /// Whether an instance takes part in this substep.
    #[inline]
    pub(crate) fn steps(&self, row: usize) -> bool {
        self.steps[row] != 0
    }

    /// One of an instance's values, as a float.
    #[inline]
    pub(crate) fn number(&self, word: Word, row: usize) -> f64 {
        f32::from_bits(word.read(|column| self.rows.get(column, row))).into()
    }
}
