//! Runs bytecode: each instruction over a whole run of particles, before the next instruction.
//!
//! Decoding costs little beside a run, and a run's columns and registers stay in the first-level
//! cache.

use super::bytecode::{Bytecode, Call, Callee, Instruction, Opcode, Place};
use super::inputs::SimulationInputs;
use super::noise::{curl, noise};
use super::operations::*;
use super::run::{Owners, RUN, Run};
use crate::effect::ir::{Function, Input, Op, Tracer};
use crate::particles::data::{LANES, Lanes};
use fearless_simd::{dispatch, prelude::*, u32x16};
use std::array::from_fn;
use std::cell::Cell;

/// The memory of a run. It is cells because an instruction may read the place that it writes.
struct Interpreter<'a> {
    registers: &'a [Cell<Lanes>],
    columns: &'a [Cell<Lanes>],
    stride: usize,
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
macro_rules! each {
    ($interpreter:ident, $simd:ident, $instruction:ident, |$($name:ident),*| $body:expr) => {{
        let (to, [$($name,)* ..]) = ($interpreter.cells($instruction.to), $instruction.from);
        each!(@bind $interpreter, $simd, to, [$($name)*], [$($name)*], $body)
    }};
    (@bind $interpreter:ident, $simd:ident, $to:ident, [$next:ident $($rest:ident)*], $all:tt, $body:expr) => {
        match $interpreter.operand($next) {
            Operand::Same(word) => {
                let $next = Vector::splat($simd, word);
                each!(@bind $interpreter, $simd, $to, [$($rest)*], $all, $body)
            }
            Operand::Each(vectors) => {
                let $next = &vectors[..$to.len()];
                each!(@bind $interpreter, $simd, $to, [$($rest)*], $all, $body)
            }
        }
    };
    (@bind $interpreter:ident, $simd:ident, $to:ident, [], [$($name:ident)*], $body:expr) => {
        // One index for all the slices makes a shorter loop than an iterator beside it does.
        for index in 0..$to.len() {
            $(let $name = Fetch::fetch($name, $simd, index);)*
            $to[index].set(Lanes($body.0.to_array()));
        }
    };
}

trait Fetch<S: Simd>: Copy {
    fn fetch(self, simd: S, index: usize) -> Vector<Whole<S>>;
}

impl<S: Simd> Fetch<S> for Vector<Whole<S>> {
    #[inline(always)]
    fn fetch(self, _: S, _: usize) -> Self {
        self
    }
}

impl<S: Simd> Fetch<S> for &[Cell<Lanes>] {
    #[inline(always)]
    fn fetch(self, simd: S, index: usize) -> Vector<Whole<S>> {
        Vector(u32x16::load_array(simd, self[index].get().0))
    }
}

pub(super) fn run(bytecode: &Bytecode, run: Run) {
    dispatch!(run.inputs.simd, simd => run_with(simd, bytecode, run));
}

#[inline(always)]
fn run_with<S: Simd>(simd: S, bytecode: &Bytecode, run: Run) {
    let Run { registers, columns, stride, length, inputs, owners, flags, mut prefetcher } = run;
    if let Some(owners) = owners {
        load_instances(bytecode, owners, length, registers);
    }
    let interpreter = Interpreter {
        registers: Cell::from_mut(registers).as_slice_of_cells(),
        columns: Cell::from_mut(columns).as_slice_of_cells(),
        stride,
        length,
        uniform: owners.map_or(&[], |owners| owners.uniform),
    };
    // A few cache lines before each instruction keep the memory busy without filling its queues.
    // Measuring the run fetches the other half. The counts are in 256ths of a vector.
    let (per_instruction, mut due) = (RUN / 2 * 256 / bytecode.instructions.len().max(1), 255);
    let mut empty_guards = 0;
    for instruction in &bytecode.instructions {
        if let Some(prefetcher) = &mut prefetcher {
            due += per_instruction;
            prefetcher.fetch(due / 256);
            due %= 256;
        }
        if instruction.guards & empty_guards != 0 {
            continue;
        }
        match instruction.opcode {
            Opcode::Test(guard) => {
                empty_guards |= if interpreter.is_empty(simd, instruction.to) { guard } else { 0 }
            }
            Opcode::Call(call) => {
                interpreter.call(simd, instruction.to, &bytecode.calls[call], inputs)
            }
            Opcode::Load { table, word } => interpreter.load(instruction, inputs, table, word),
            Opcode::Rows { table } => interpreter.count_rows(instruction, inputs, table),
            Opcode::Find { table } => interpreter.find(instruction, inputs, table),
            _ => interpreter.compute(simd, instruction),
        }
    }
    for (which, &place) in bytecode.flags.iter().enumerate() {
        let flag = interpreter.operand(place);
        for (vector, bits) in flags.iter_mut().enumerate() {
            bits[which] = Vector::<Whole<S>>(u32x16::load_array(simd, flag.at(vector).0)).bits();
        }
    }
}

/// Fills the registers of an update's inputs, where they differ between instances.
#[inline(always)]
fn load_instances(bytecode: &Bytecode, owners: Owners, length: usize, registers: &mut [Lanes]) {
    for &(input, register) in &bytecode.inputs {
        let (Input::Instance(column), None) = (input, owners.uniform[register]) else { continue };
        let values = owners.values.column(column);
        for (lanes, &row) in registers[register * RUN..].iter_mut().zip(&owners.rows[..length]) {
            *lanes = Lanes([values[row as usize]; LANES]);
        }
    }
}

impl<'a> Interpreter<'a> {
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

    /// Whether every bit of a place is clear.
    #[inline(always)]
    fn is_empty<S: Simd>(&self, simd: S, place: Place) -> bool {
        let (operand, mut any) = (self.operand(place), u32x16::splat(simd, 0));
        for vector in 0..self.length {
            any |= u32x16::load_array(simd, operand.at(vector).0);
        }
        is_empty(Vector::<Whole<S>>(any))
    }

    /// Runs an instruction that only computes.
    #[inline(always)]
    fn compute<S: Simd>(&self, simd: S, instruction: &Instruction) {
        macro_rules! operations {
            ($($opcode:pat => $function:ident($($operand:ident),*)$([$($constant:ident),*])?,)*) => {
                match instruction.opcode {
                    $($opcode => {
                        $($(let $constant = Vector::splat(simd, $constant.to_bits());)*)?
                        each!(self, simd, instruction, |$($operand),*| $function($($operand),* $($(, $constant)*)?))
                    })*
                    Opcode::Polynomial { ref coefficients, degree } => {
                        self.polynomial(simd, instruction, &coefficients[..=usize::from(degree)])
                    }
                    Opcode::Test(_) | Opcode::Call(_) => {}
                    Opcode::Load { .. } | Opcode::Rows { .. } | Opcode::Find { .. } => {}
                }
            };
        }
        with_operations!(operations)
    }

    /// The degrees that the compiler's own formulas have get loops in which Horner's rule is unrolled.
    #[inline(always)]
    fn polynomial<S: Simd>(&self, simd: S, instruction: &Instruction, all: &[f32]) {
        match all.len() {
            4 => each!(self, simd, instruction, |x| polynomial(x, &all[..4])),
            7 => each!(self, simd, instruction, |x| polynomial(x, &all[..7])),
            10 => each!(self, simd, instruction, |x| polynomial(x, &all[..10])),
            _ => each!(self, simd, instruction, |x| polynomial(x, all)),
        }
    }

    #[inline(always)]
    fn call<S: Simd>(&self, simd: S, to: Place, call: &Call, inputs: &SimulationInputs) {
        match call.callee {
            Callee::Function(Function::Noise) => self.call_function(simd, to, call, noise),
            Callee::Function(Function::Curl) => self.call_function(simd, to, call, curl),
            Callee::Trace(tracer) => self.trace(tracer, to, call, inputs),
        }
    }

    #[inline(always)]
    fn call_function<S: Simd, const RESULTS: usize>(
        &self,
        simd: S,
        to: Place,
        call: &Call,
        function: impl Fn(S, &[Vector<Native<S>>; 6]) -> [Vector<Native<S>>; RESULTS],
    ) {
        let operands: [Operand; 6] = from_fn(|n| self.operand(call.arguments[n]));
        let places: [_; RESULTS] = from_fn(|n| self.cells(call.result(to, n)));
        for vector in 0..self.length {
            let mut results = [Lanes([0; LANES]); RESULTS];
            for first in (0..LANES).step_by(Vector::<Native<S>>::LANES) {
                let mut arguments = [Vector::splat(simd, 0); 6];
                for (argument, operand) in arguments.iter_mut().zip(&operands) {
                    *argument = Vector::load(simd, &operand.at(vector), first);
                }
                for (to, result) in results.iter_mut().zip(&function(simd, &arguments)) {
                    result.store(to, first);
                }
            }
            for (place, result) in places.iter().zip(&results) {
                place[vector].set(*result);
            }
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
        let [instances, rows, _] = instruction.from.map(|place| self.operand(place));
        let mut reader = inputs.reader(table, word);
        for vector in 0..self.length {
            let (instance, rows) = (instances.at(vector).0[0], rows.at(vector).0);
            [0, LANES / 2, LANES - 1]
                .into_iter()
                .for_each(|lane| reader.prefetch(instance, rows[lane]));
        }
        for (vector, to) in self.cells(instruction.to).iter().enumerate() {
            let mut words = rows.at(vector);
            reader.gather(&instances.at(vector).0, &mut words.0);
            to.set(words);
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
            to.set(Lanes(from_fn(older)));
        }
    }

    #[inline(never)]
    fn trace(&self, tracer: Tracer, to: Place, call: &Call, inputs: &SimulationInputs) {
        for vector in 0..self.length {
            let given: [Lanes; 7] = from_fn(|n| self.operand(call.arguments[n]).at(vector));
            let hits: [[u32; 4]; LANES] =
                from_fn(|lane| inputs.trace(tracer, from_fn(|n| given[n].0[lane])));
            for result in 0..4 {
                self.cells(call.result(to, result))[vector].set(Lanes(hits.map(|hit| hit[result])));
            }
        }
    }
}
