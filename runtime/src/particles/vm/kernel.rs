//! Generated kernels at run time: the list that a build script makes, and what its code stands on.
//!
//! A *kernel* is one program as straight-line Rust, which keeps its values in the processor's
//! registers. It is found by a hash of its own source, so it is used only for the very bytecode that it
//! was generated from.

use super::operations::{Native, Vector};
use super::run::{RUN, Run};
use crate::effect::ir::Tracer;
use crate::particles::data::{LANES, Lanes};
use fearless_simd::prelude::*;
use std::array::from_fn;

/// The kernels that [`generate_kernels`](crate::particles::generate_kernels) has written, for
/// [`Effects::add_kernels`](crate::particles::Effects::add_kernels).
#[derive(Clone, Copy, Debug)]
pub struct Kernels(pub(crate) &'static [Kernel]);

impl Kernels {
    #[doc(hidden)]
    pub const fn new(kernels: &'static [Kernel]) -> Self {
        Self(kernels)
    }
}

/// Runs a kernel. It does nothing and returns false if it was not compiled for the instruction set.
pub(crate) type KernelFn = fn(&mut Run) -> bool;

/// One kernel, and the hash of its source.
#[derive(Clone, Copy, Debug)]
pub struct Kernel {
    pub(crate) hash: u64,
    pub(crate) run: KernelFn,
}

impl Kernel {
    /// The kernel whose body is `B`.
    pub const fn new<B: Body>(hash: u64) -> Self {
        Self { hash, run: run::<B> }
    }
}

/// The generated part of a kernel.
pub trait Body {
    /// Computes the program for the lanes at a cursor.
    fn step<S: Simd>(at: &mut Cursor<'_, '_, S>);
}

/// Each instruction set costs build time, so processors without AVX2 keep to the interpreter.
#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
fn run<B: Body>(run: &mut Run) -> bool {
    match run.inputs.simd {
        fearless_simd::Level::Avx512(simd) => run_with::<_, B>(simd, run),
        fearless_simd::Level::Avx2(simd) => run_with::<_, B>(simd, run),
        _ => return false,
    }
    true
}

#[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
fn run<B: Body>(run: &mut Run) -> bool {
    fearless_simd::dispatch!(run.inputs.simd, simd => run_with::<_, B>(simd, run));
    true
}

/// Whether kernels run at a level.
pub(super) fn has_kernels(level: fearless_simd::Level) -> bool {
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let level = level.as_avx2();
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    let level = Some(level);
    level.is_some()
}

#[inline(always)]
fn run_with<S: Simd, B: Body>(simd: S, run: &mut Run) {
    simd.vectorize(
        #[inline(always)]
        || {
            let width = Vector::<Native<S>>::LANES;
            let (values, values_stride, rows) = match run.owners {
                Some(owners) => (owners.values.words(), owners.values.stride * LANES, owners.rows),
                None => (&[][..], 0, &[0; RUN]),
            };
            let Run { registers, columns, stride, length, inputs, flags, prefetcher, .. } = run;
            let (stride, inputs) = (*stride, *inputs);
            let mut at = Cursor {
                simd,
                registers,
                columns,
                stride,
                values,
                values_stride,
                inputs,
                vector: 0,
                lane: 0,
                row: 0,
                flags: [0; 2],
            };
            for (vector, &row) in rows.iter().enumerate().take(*length) {
                // Measuring the run fetches the other half, so that memory is busy during both.
                if let Some(prefetcher) = prefetcher
                    && vector % 2 == 0
                {
                    prefetcher.fetch(1);
                }
                (at.vector, at.row, at.flags) = (vector, row as usize, [0; 2]);
                for part in 0..LANES / width {
                    at.lane = part * width;
                    B::step(&mut at);
                }
                if let Some(flags) = flags.get_mut(vector) {
                    *flags = at.flags;
                }
            }
        },
    );
}

/// The lanes of a run that a kernel is at: as many as a register of the processor holds.
pub struct Cursor<'a, 'i, S> {
    simd: S,
    registers: &'a mut [Lanes],
    columns: &'a mut [Lanes],
    stride: usize,
    /// In an update: the columns of the instances' values, and the words from one to the next.
    values: &'a [u32],
    values_stride: usize,
    inputs: &'i super::SimulationInputs<'i>,
    vector: usize,
    /// The first lane within the vector.
    lane: usize,
    /// In an update: the instance that the vector belongs to.
    row: usize,
    /// The flags of the vector's lanes so far.
    flags: [u16; 2],
}

type Words<S> = Vector<Native<S>>;

#[allow(missing_docs)]
impl<S: Simd> Cursor<'_, '_, S> {
    #[inline(always)]
    pub fn simd(&self) -> S {
        self.simd
    }

    #[inline(always)]
    pub fn constant(&self, word: u32) -> Words<S> {
        Vector::splat(self.simd, word)
    }

    #[inline(always)]
    pub fn instance(&self, column: usize) -> Words<S> {
        self.constant(self.values[column * self.values_stride + self.row])
    }

    #[inline(always)]
    pub fn register(&self, register: usize) -> Words<S> {
        Vector::load(self.simd, &self.registers[register * RUN + self.vector], self.lane)
    }

    #[inline(always)]
    pub fn column(&self, column: usize) -> Words<S> {
        Vector::load(self.simd, &self.columns[column * self.stride + self.vector], self.lane)
    }

    #[inline(always)]
    pub fn set_register(&mut self, register: usize, words: Words<S>) {
        words.store(&mut self.registers[register * RUN + self.vector], self.lane);
    }

    #[inline(always)]
    pub fn set_column(&mut self, column: usize, words: Words<S>) {
        words.store(&mut self.columns[column * self.stride + self.vector], self.lane);
    }

    #[inline(always)]
    pub fn set_flag(&mut self, which: usize, mask: Words<S>) {
        self.flags[which] |= mask.bits() << self.lane;
    }

    #[inline(always)]
    pub fn load(
        &self,
        table: usize,
        word: usize,
        instances: Words<S>,
        mut rows: Words<S>,
    ) -> Words<S> {
        self.inputs.reader(table, word).gather(instances.0.as_slice(), rows.0.as_mut_slice());
        rows
    }

    #[inline(always)]
    pub fn rows(&self, table: usize, mut instances: Words<S>) -> Words<S> {
        for word in instances.0.as_mut_slice() {
            *word = self.inputs.rows(table, *word as usize) as u32;
        }
        instances
    }

    #[inline(always)]
    pub fn find(&self, table: usize, instances: Words<S>, mut ids: Words<S>) -> Words<S> {
        for (id, &instance) in ids.0.as_mut_slice().iter_mut().zip(instances.0.as_slice()) {
            *id = self.inputs.older_than(table, instance as usize, *id);
        }
        ids
    }

    #[inline(always)]
    pub fn trace(&self, arguments: &[Words<S>; 7]) -> [Words<S>; 4] {
        self.trace_with(Tracer::Host, arguments)
    }

    #[inline(always)]
    pub fn trace_heights(
        &self,
        table: u16,
        is_local: bool,
        arguments: &[Words<S>; 7],
    ) -> [Words<S>; 4] {
        self.trace_with(Tracer::HeightField { table, is_local }, arguments)
    }

    #[inline(always)]
    fn trace_with(&self, tracer: Tracer, arguments: &[Words<S>; 7]) -> [Words<S>; 4] {
        let mut results = [arguments[0]; 4];
        for lane in 0..Words::<S>::LANES {
            let hit = self.inputs.trace(tracer, from_fn(|n| arguments[n].0[lane]));
            results.iter_mut().zip(hit).for_each(|(result, word)| result.0[lane] = word);
        }
        results
    }
}

impl<S> std::fmt::Debug for Cursor<'_, '_, S> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Cursor").field("vector", &self.vector).finish_non_exhaustive()
    }
}
