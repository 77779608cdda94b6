//! Runs bytecode: each instruction over a whole *run* of particles, before the next instruction.
//!
//! Decoding costs little beside a run, and a run's columns and registers stay in the first-level
//! cache. Each kernel gives the bits of [`Op::apply`] on every instruction set.

use super::bytecode::{Bytecode, Instruction, Opcode, Place};
use super::inputs::SimulationInputs;
use super::prefetcher::Prefetcher;
use crate::effect::ir::{HASH_FACTORS, MAGNITUDE, Op, SINE_SERIES};
use crate::particles::data::{Columns, LANES, Lanes};
use fearless_simd::{dispatch, f32x16, i32x16, mask32x16, prelude::*, u32x16};
use std::cell::Cell;
use std::f32::consts::TAU;
use std::ops::Range;

/// The most vectors in a run, and so the length of a register.
pub(crate) const RUN: usize = 32;

/// One run of some columns, and registers of the same length. They are cells because an instruction
/// may read the place that it writes.
pub(crate) struct Interpreter<'a> {
    registers: &'a [Cell<Lanes>],
    /// The columns, from the run's first vector in the first column on.
    columns: &'a [Cell<Lanes>],
    /// The vectors from one column to the next.
    stride: usize,
    /// The vectors in the run.
    length: usize,
    /// For each register, the word that stands for all its lanes, if it is not to be read.
    uniform: &'a [Option<u32>],
}

#[derive(Clone, Copy)]
enum Operand<'a> {
    Same(u32),
    Each(&'a [Cell<Lanes>]),
}

impl Operand<'_> {
    #[inline(always)]
    fn at(self, vector: usize) -> Lanes {
        match self {
            Self::Same(word) => Lanes([word; LANES]),
            Self::Each(vectors) => vectors[vector].get(),
        }
    }
}

/// Runs `$body` for each vector, in a loop of its own for each mix of constant and varying operands.
macro_rules! kernel {
    ($interpreter:ident, $simd:ident, $instruction:ident, |$($name:ident),*| $body:expr) => {{
        let (to, [$($name,)* ..]) = ($interpreter.cells($instruction.to), $instruction.from);
        kernel!(@bind $interpreter, $simd, to, [$($name)*], [$($name)*], $body)
    }};
    (@bind $interpreter:ident, $simd:ident, $to:ident, [$next:ident $($rest:ident)*], $all:tt, $body:expr) => {
        match $interpreter.operand($next) {
            Operand::Same(word) => {
                let $next = u32x16::splat($simd, word);
                kernel!(@bind $interpreter, $simd, $to, [$($rest)*], $all, $body)
            }
            Operand::Each(vectors) => {
                let $next = &vectors[..$to.len()];
                kernel!(@bind $interpreter, $simd, $to, [$($rest)*], $all, $body)
            }
        }
    };
    (@bind $interpreter:ident, $simd:ident, $to:ident, [], [$($name:ident)*], $body:expr) => {
        // One index for all the slices makes a shorter loop than an iterator beside it does.
        for index in 0..$to.len() {
            $(let $name = Fetch::fetch($name, $simd, index);)*
            let result: u32x16<_> = $body;
            $to[index].set(Lanes(result.to_array()));
        }
    };
}

trait Fetch<S: Simd>: Copy {
    fn fetch(self, simd: S, index: usize) -> u32x16<S>;
}

impl<S: Simd> Fetch<S> for u32x16<S> {
    #[inline(always)]
    fn fetch(self, _: S, _: usize) -> Self {
        self
    }
}

impl<S: Simd> Fetch<S> for &[Cell<Lanes>] {
    #[inline(always)]
    fn fetch(self, simd: S, index: usize) -> u32x16<S> {
        u32x16::load_array(simd, self[index].get().0)
    }
}

#[inline(always)]
pub(crate) fn real<S: Simd>(words: u32x16<S>) -> f32x16<S> {
    words.bitcast()
}

#[inline(always)]
fn words<S: Simd>(mask: mask32x16<S>) -> u32x16<S> {
    mask.to_vector().bitcast()
}

/// x86's own minimum and maximum are these comparisons. Other machines treat NaN in other ways.
const NATIVE_ORDER: bool = cfg!(any(target_arch = "x86", target_arch = "x86_64"));

#[inline(always)]
fn min<S: Simd>(a: f32x16<S>, b: f32x16<S>) -> f32x16<S> {
    if NATIVE_ORDER && !a.token().level().is_fallback() {
        a.min(b)
    } else {
        a.simd_lt(b).select(a, b)
    }
}

#[inline(always)]
fn max<S: Simd>(a: f32x16<S>, b: f32x16<S>) -> f32x16<S> {
    if NATIVE_ORDER && !a.token().level().is_fallback() {
        a.max(b)
    } else {
        a.simd_gt(b).select(a, b)
    }
}

#[inline(always)]
fn saturate<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    min(max(x, f32x16::splat(x.token(), 0.0)), f32x16::splat(x.token(), 1.0))
}

#[inline(always)]
fn finite<S: Simd>(a: u32x16<S>, b: u32x16<S>, c: u32x16<S>) -> u32x16<S> {
    const EXPONENT: u32 = 0x7f80_0000;
    let largest: i32x16<S> = (a & EXPONENT).max(b & EXPONENT).max(c & EXPONENT).bitcast();
    words(largest.simd_lt(EXPONENT as i32))
}

#[inline(always)]
fn flush<S: Simd>(x: f32x16<S>, least: u32x16<S>) -> u32x16<S> {
    let x: u32x16<S> = x.bitcast();
    let magnitude: i32x16<S> = (x & MAGNITUDE).bitcast();
    x & !words(magnitude.simd_lt(least.bitcast::<i32x16<S>>()))
}

#[inline(always)]
fn hash<S: Simd>(seed: u32x16<S>, counter: u32x16<S>) -> u32x16<S> {
    let x = seed ^ (counter * HASH_FACTORS[0]);
    let x = (x ^ (x >> 16)) * HASH_FACTORS[1];
    let x = (x ^ (x >> 15)) * HASH_FACTORS[2];
    x ^ (x >> 16)
}

#[inline(always)]
fn horner<S: Simd>(x: f32x16<S>, coefficients: &[f32]) -> u32x16<S> {
    let mut sum = f32x16::splat(x.token(), coefficients[coefficients.len() - 1]);
    for &coefficient in coefficients.iter().rev().skip(1) {
        sum = sum * x + coefficient;
    }
    sum.bitcast()
}

#[inline(always)]
fn sine<S: Simd>(radians: f32x16<S>, phase: f32x16<S>) -> u32x16<S> {
    let (turns, half) = (radians * (1.0 / TAU), f32x16::splat(phase.token(), 0.5));
    let turns = turns - turns.round_ties_even() + phase;
    let folded = max(-half - turns, min(half - turns, turns));
    (real(horner(folded * folded, &SINE_SERIES)) * folded).bitcast()
}

#[inline(always)]
fn to_float<S: Simd>(integers: u32x16<S>) -> f32x16<S> {
    integers.bitcast::<i32x16<S>>().to_float()
}

#[inline(always)]
fn unit<S: Simd>(seed: u32x16<S>) -> u32x16<S> {
    (to_float(seed >> 8) * (1.0 / (1 << 24) as f32)).bitcast()
}

#[inline(always)]
fn inverse<S: Simd>(x: f32x16<S>) -> u32x16<S> {
    (f32x16::splat(x.token(), 1.0) / x).bitcast()
}

impl<'a> Interpreter<'a> {
    /// An interpreter over `run`, which is at most [`RUN`] vectors of `columns`.
    #[inline]
    pub(crate) fn new(
        registers: &'a mut [Lanes],
        columns: &'a mut Columns,
        run: Range<usize>,
    ) -> Self {
        debug_assert!(run.len() <= RUN && run.end <= columns.stride);
        Self {
            registers: Cell::from_mut(registers).as_slice_of_cells(),
            columns: Cell::from_mut(&mut columns.vectors[run.start..]).as_slice_of_cells(),
            stride: columns.stride,
            length: run.len(),
            uniform: &[],
        }
    }

    /// Takes some registers as constants.
    #[inline]
    pub(crate) fn with_uniform(self, uniform: &'a [Option<u32>]) -> Self {
        Self { uniform, ..self }
    }

    #[inline(always)]
    fn operand(&self, place: Place) -> Operand<'a> {
        let vectors = match place {
            Place::Constant(word) => return Operand::Same(word),
            Place::Register(register) => match self.uniform.get(register as usize) {
                Some(&Some(word)) => return Operand::Same(word),
                _ => &self.registers[register as usize * RUN..],
            },
            Place::Column(column) => &self.columns[column as usize * self.stride..],
        };
        Operand::Each(&vectors[..self.length])
    }

    #[inline(always)]
    fn cells(&self, place: Place) -> &'a [Cell<Lanes>] {
        match self.operand(place) {
            Operand::Each(vectors) => vectors,
            Operand::Same(_) => &[],
        }
    }

    /// Runs the bytecode, and packs its flags for each vector into `flags`, a bit to a lane.
    pub(crate) fn run(
        &self,
        bytecode: &Bytecode,
        inputs: &SimulationInputs,
        flags: &mut [[u16; 2]],
    ) {
        self.run_prefetching(bytecode, inputs, flags, &mut { Prefetcher::IDLE });
    }

    /// The same, and prefetches most of the next run between the instructions.
    pub(crate) fn run_prefetching(
        &self,
        bytecode: &Bytecode,
        inputs: &SimulationInputs,
        flags: &mut [[u16; 2]],
        prefetcher: &mut Prefetcher,
    ) {
        dispatch!(inputs.simd, simd => self.run_with(simd, bytecode, inputs, flags, prefetcher));
    }

    #[inline(always)]
    fn run_with<S: Simd>(
        &self,
        simd: S,
        bytecode: &Bytecode,
        inputs: &SimulationInputs,
        flags: &mut [[u16; 2]],
        prefetcher: &mut Prefetcher,
    ) {
        // A few cache lines before each instruction keep the memory busy without filling its
        // queues. The counts are in 256ths of a vector.
        let (per_instruction, mut due) =
            (RUN * 7 / 8 * 256 / bytecode.instructions.len().max(1), 255);
        let mut empty_guards = 0;
        for instruction in &bytecode.instructions {
            due += per_instruction;
            prefetcher.fetch(due / 256);
            due %= 256;
            if instruction.guards & empty_guards != 0 {
                continue;
            }
            match instruction.opcode {
                Opcode::Test(guard) if self.is_empty(simd, instruction.from[0]) => {
                    empty_guards |= guard
                }
                Opcode::Test(_) => {}
                Opcode::Op(op) => self.operate(simd, op, instruction),
                Opcode::Linear([base, first, second]) => {
                    kernel!(self, simd, instruction, |a, b| {
                        (real(b) * second + (real(a) * first + base)).bitcast()
                    })
                }
                Opcode::Slope([scale, offset, rise, base]) => {
                    kernel!(self, simd, instruction, |x| {
                        (saturate(real(x) * scale + offset) * rise + base).bitcast()
                    })
                }
                Opcode::SumTimes => {
                    kernel!(self, simd, instruction, |a, b, c| ((real(a) + real(b)) * real(c))
                        .bitcast())
                }
                Opcode::LessProduct => {
                    kernel!(self, simd, instruction, |a, b, c| (real(a) - real(b) * real(c))
                        .bitcast())
                }
                Opcode::FlushedProduct(least) => {
                    let least = u32x16::splat(simd, least);
                    kernel!(self, simd, instruction, |a, b| flush(real(a) * real(b), least))
                }
                Opcode::FlushedMulAdd(least) => {
                    let least = u32x16::splat(simd, least);
                    kernel!(self, simd, instruction, |a, b, c| {
                        flush(real(a) * real(b) + real(c), least)
                    })
                }
                Opcode::Product => kernel!(self, simd, instruction, |a, b, c| {
                    (real(a) * real(b) * real(c)).bitcast()
                }),
                Opcode::Mix => kernel!(self, simd, instruction, |a, b, c| {
                    ((real(b) - real(a)) * real(c) + real(a)).bitcast()
                }),
                Opcode::TwoMoves => kernel!(self, simd, instruction, |a, b, c| {
                    let half = real(a) * real(b);
                    (half + (half + real(c))).bitcast()
                }),
                Opcode::SquaredLength => kernel!(self, simd, instruction, |a, b, c| {
                    (real(c) * real(c) + (real(b) * real(b) + real(a) * real(a))).bitcast()
                }),
                Opcode::InverseRoot(least) => kernel!(self, simd, instruction, |a| {
                    inverse(max(f32x16::splat(simd, least), real(a).sqrt()))
                }),
                Opcode::InverseMulAdd => kernel!(self, simd, instruction, |a, b, c| {
                    inverse(real(a) * real(b) + real(c))
                }),
                Opcode::InverseSum => {
                    kernel!(self, simd, instruction, |a, b| inverse(real(a) + real(b)))
                }
                Opcode::ProductAtLeast(least) => kernel!(self, simd, instruction, |a, b| {
                    max(f32x16::splat(simd, least), real(a) * real(b)).bitcast()
                }),
                Opcode::Random => kernel!(self, simd, instruction, |a, b| unit(hash(a, b))),
                Opcode::LessAnd => kernel!(self, simd, instruction, |a, b, c| {
                    words(real(a).simd_lt(real(b))) & c
                }),
                Opcode::Polynomial { ref coefficients, degree } => match degree {
                    2 => kernel!(self, simd, instruction, |x| horner(real(x), &coefficients[..3])),
                    3 => kernel!(self, simd, instruction, |x| horner(real(x), &coefficients[..4])),
                    4 => kernel!(self, simd, instruction, |x| horner(real(x), &coefficients[..5])),
                    5 => kernel!(self, simd, instruction, |x| horner(real(x), &coefficients[..6])),
                    6 => kernel!(self, simd, instruction, |x| horner(real(x), &coefficients[..7])),
                    9 => kernel!(self, simd, instruction, |x| horner(real(x), coefficients)),
                    _ => {
                        let coefficients = &coefficients[..=usize::from(degree)];
                        kernel!(self, simd, instruction, |x| horner(real(x), coefficients))
                    }
                },
                Opcode::Copy => kernel!(self, simd, instruction, |a| a),
                Opcode::Load { table, word } => self.load(instruction, inputs, table, word),
                Opcode::Rows { table } => self.count_rows(instruction, inputs, table),
                Opcode::Find { table } => self.find(instruction, inputs, table),
                Opcode::Trace { trace, normal } => {
                    self.trace(instruction, inputs, &bytecode.traces[trace as usize], normal)
                }
            }
        }
        for (which, &place) in bytecode.flags.iter().enumerate().take(2) {
            let flag = self.operand(place);
            for (vector, bits) in flags.iter_mut().enumerate() {
                let lanes = u32x16::load_array(simd, flag.at(vector).0);
                bits[which] = mask32x16::from_vector(lanes.bitcast()).to_bitmask() as u16;
            }
        }
    }

    /// Whether every bit of a place is clear.
    #[inline(always)]
    fn is_empty<S: Simd>(&self, simd: S, place: Place) -> bool {
        let (operand, mut any) = (self.operand(place), u32x16::splat(simd, 0));
        for vector in 0..self.length {
            any |= u32x16::load_array(simd, operand.at(vector).0);
        }
        any.to_array() == [0; LANES]
    }

    #[inline(always)]
    fn operate<S: Simd>(&self, simd: S, op: Op, instruction: &Instruction) {
        match op {
            Op::Add => kernel!(self, simd, instruction, |a, b| (real(a) + real(b)).bitcast()),
            Op::Sub => kernel!(self, simd, instruction, |a, b| (real(a) - real(b)).bitcast()),
            Op::Mul => kernel!(self, simd, instruction, |a, b| (real(a) * real(b)).bitcast()),
            Op::Div => kernel!(self, simd, instruction, |a, b| (real(a) / real(b)).bitcast()),
            Op::Min => kernel!(self, simd, instruction, |a, b| min(real(a), real(b)).bitcast()),
            Op::Max => kernel!(self, simd, instruction, |a, b| max(real(a), real(b)).bitcast()),
            Op::MulAdd => {
                kernel!(self, simd, instruction, |a, b, c| (real(a) * real(b) + real(c)).bitcast())
            }
            Op::Ramp => {
                kernel!(self, simd, instruction, |a, b, c| saturate(real(a) * real(b) + real(c))
                    .bitcast())
            }
            Op::Sqrt => kernel!(self, simd, instruction, |a| real(a).sqrt().bitcast()),
            Op::Floor => kernel!(self, simd, instruction, |a| real(a).floor().bitcast()),
            Op::Round => kernel!(self, simd, instruction, |a| real(a).round_ties_even().bitcast()),
            Op::Sine => kernel!(self, simd, instruction, |a, b| sine(real(a), real(b))),
            Op::Less => kernel!(self, simd, instruction, |a, b| words(real(a).simd_lt(real(b)))),
            Op::LessEqual => {
                kernel!(self, simd, instruction, |a, b| words(real(a).simd_le(real(b))))
            }
            Op::Equal => kernel!(self, simd, instruction, |a, b| words(real(a).simd_eq(real(b)))),
            Op::Finite => kernel!(self, simd, instruction, |a, b, c| finite(a, b, c)),
            Op::IntEqual => kernel!(self, simd, instruction, |a, b| words(a.simd_eq(b))),
            Op::And => kernel!(self, simd, instruction, |a, b| a & b),
            Op::Or => kernel!(self, simd, instruction, |a, b| a | b),
            Op::Xor => kernel!(self, simd, instruction, |a, b| a ^ b),
            Op::Select => kernel!(self, simd, instruction, |a, b, c| (a & b) | (!a & c)),
            Op::ToFloat => kernel!(self, simd, instruction, |a| to_float(a).bitcast()),
            Op::ToInt => {
                kernel!(self, simd, instruction, |a| real(a)
                    .to_int_precise::<i32x16<S>>()
                    .bitcast())
            }
            Op::ToExponent => kernel!(self, simd, instruction, |a| a << 23),
            Op::FromExponent => kernel!(self, simd, instruction, |a| a >> 23),
            Op::Hash => kernel!(self, simd, instruction, |a, b| hash(a, b)),
            Op::Flush => kernel!(self, simd, instruction, |a, b| flush(real(a), b)),
            Op::Unit => kernel!(self, simd, instruction, |a| unit(a)),
        }
    }

    #[inline(never)]
    fn load(
        &self,
        instruction: &Instruction,
        inputs: &SimulationInputs,
        table: usize,
        word: usize,
    ) {
        let (instances, rows) =
            (self.operand(instruction.from[0]), self.operand(instruction.from[1]));
        let mut current = (0, inputs.words(table, word, 0));
        for (vector, to) in self.cells(instruction.to).iter().enumerate() {
            let (instances, rows) = (instances.at(vector).0, rows.at(vector).0);
            to.set(Lanes(std::array::from_fn(|lane| {
                if instances[lane] != current.0 {
                    current =
                        (instances[lane], inputs.words(table, word, instances[lane] as usize));
                }
                current.1.get(rows[lane] as usize).copied().unwrap_or(0)
            })));
        }
    }

    #[inline(never)]
    fn count_rows(&self, instruction: &Instruction, inputs: &SimulationInputs, table: usize) {
        for (vector, to) in self.cells(instruction.to).iter().enumerate() {
            let instances = self.operand(instruction.from[0]).at(vector).0;
            to.set(Lanes(instances.map(|instance| inputs.rows(table, instance as usize) as u32)));
        }
    }

    #[inline(never)]
    fn find(&self, instruction: &Instruction, inputs: &SimulationInputs, table: usize) {
        for (vector, to) in self.cells(instruction.to).iter().enumerate() {
            let [instances, ids] = [0, 1].map(|n| self.operand(instruction.from[n]).at(vector).0);
            let older = |lane: usize| inputs.older_than(table, instances[lane] as usize, ids[lane]);
            to.set(Lanes(std::array::from_fn(older)));
        }
    }

    #[inline(never)]
    fn trace(
        &self,
        instruction: &Instruction,
        inputs: &SimulationInputs,
        operands: &[Place],
        normal: u32,
    ) {
        let normal = [0, 1, 2].map(|axis| Place::Register(normal + axis));
        for vector in 0..self.length {
            let given: [Lanes; 7] = std::array::from_fn(|n| self.operand(operands[n]).at(vector));
            let hits: [[f32; 4]; LANES] = std::array::from_fn(|lane| {
                let end =
                    |first: usize| [0, 1, 2].map(|n| f32::from_bits(given[first + n].0[lane]));
                inputs.trace(given[0].0[lane] as usize, end(1).into(), end(4).into())
            });
            for (part, place) in normal.into_iter().chain([instruction.to]).enumerate() {
                self.cells(place)[vector].set(Lanes(hits.map(|hit| hit[part].to_bits())));
            }
        }
    }
}
