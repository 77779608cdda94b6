//! A *run*: a stretch of some columns that is short enough to stay in the first-level cache, with all
//! else that a program needs to go over it.

use super::bytecode::Bytecode;
use super::inputs::SimulationInputs;
use super::interpreter;
use super::prefetcher::Prefetcher;
use crate::particles::data::{Columns, Lanes};
use std::ops::Range;

/// The most vectors in a run, and so the length of a register.
pub(crate) const RUN: usize = 32;

/// The instances that the vectors of an update belong to.
#[derive(Clone, Copy)]
pub(crate) struct Owners<'a> {
    /// The values of the batch's instances.
    pub(crate) values: &'a Columns,
    /// For each vector of the run, the row of its instance.
    pub(crate) rows: &'a [u32; RUN],
    /// For each register that is an input, its word if all the instances agree on it. Only the
    /// interpreter needs this.
    pub(crate) uniform: &'a [Option<u32>],
}

/// What one call of a program works on.
pub(crate) struct Run<'a> {
    pub(super) registers: &'a mut [Lanes],
    /// The columns, from the run's first vector in the first column on.
    pub(super) columns: &'a mut [Lanes],
    /// The vectors from one column to the next.
    pub(super) stride: usize,
    /// The vectors in the run.
    pub(super) length: usize,
    pub(super) inputs: &'a SimulationInputs<'a>,
    pub(super) owners: Option<Owners<'a>>,
    /// For each vector, the program's flags, with a bit for each lane.
    pub(super) flags: &'a mut [[u16; 2]],
    pub(super) prefetcher: Option<&'a mut Prefetcher>,
}

impl<'a> Run<'a> {
    /// A run over at most [`RUN`] `vectors` of `columns`.
    #[inline]
    pub(crate) fn new(
        registers: &'a mut [Lanes],
        columns: &'a mut Columns,
        vectors: Range<usize>,
        inputs: &'a SimulationInputs<'a>,
    ) -> Self {
        debug_assert!(vectors.len() <= RUN && vectors.end <= columns.stride);
        Self {
            registers,
            stride: columns.stride,
            columns: &mut columns.vectors[vectors.start..],
            length: vectors.len(),
            inputs,
            owners: None,
            flags: &mut [],
            prefetcher: None,
        }
    }

    /// Has the program's flags be packed into `flags`, which has an entry for each vector.
    #[inline]
    pub(crate) fn with_flags(self, flags: &'a mut [[u16; 2]]) -> Self {
        Self { flags, ..self }
    }

    /// Adds what an update needs beyond that.
    #[inline]
    pub(crate) fn for_update(self, owners: Owners<'a>, prefetcher: &'a mut Prefetcher) -> Self {
        Self { owners: Some(owners), prefetcher: Some(prefetcher), ..self }
    }

    /// Runs an update over particles of many instances, whose inputs the caller has put into the
    /// registers. No kernel can do that.
    pub(crate) fn interpret(self, bytecode: &Bytecode) {
        interpreter::run(bytecode, self);
    }

    /// Runs a program, through its generated kernel if it has one for this instruction set.
    #[inline]
    pub(crate) fn execute(mut self, bytecode: &Bytecode) {
        debug_assert_eq!(self.owners.is_some(), bytecode.is_update);
        if !bytecode.kernel.is_some_and(|kernel| kernel(&mut self)) {
            interpreter::run(bytecode, self);
        }
    }
}
