//! Lowers a program for the CPU: every value gets a register or a column to live in.
//!
//! A value goes straight into its column once nothing needs the column's old contents, and a
//! register is reused as soon as its value is dead, so that a run stays in the first-level cache.

use super::fusion::{Form, MOST_COEFFICIENTS, forms};
use super::guards::{GuardSet, Guards};
use super::kernel::{KernelFn, has_kernels};
use crate::effect::ir::{Function, Id, Input, Node, Op, Program, Tracer};
use fearless_simd::Level;

/// Where an operand is read, or a result is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Constant(u32),
    Register(u32),
    Column(u32),
}

/// What an instruction does. In the formulas, `a`, `b` and `c` are its operands, and `k` its
/// constants.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Opcode {
    Op(Op),
    /// `b * k[2] + (a * k[1] + k[0])`: a curve with three keys.
    Linear([f32; 3]),
    /// `saturate(a * k[0] + k[1]) * k[2] + k[3]`: a curve with two keys.
    Slope([f32; 4]),
    /// `(a + b) * c`: a velocity under gravity and drag.
    SumTimes,
    /// `a - b * c`.
    LessProduct,
    /// `a * b`, flushed below this magnitude: a velocity under drag.
    FlushedProduct(f32),
    /// `a * b + c`, flushed below this magnitude.
    FlushedMulAdd(f32),
    /// `a * b * c`.
    Product,
    /// `(b - a) * c + a`.
    Mix,
    /// `a * b + (a * b + c)`: both halves of a move at one velocity.
    TwoMoves,
    /// `a * a + b * b + c * c`.
    SquaredLength,
    /// `1 / max(k, sqrt(a))`: what normalizes a vector.
    InverseRoot(f32),
    /// `1 / (a * b + c)`.
    InverseMulAdd,
    /// `1 / (a + b)`.
    InverseSum,
    /// `max(k, a * b)`.
    ProductAtLeast(f32),
    /// The hash of `a` and `b`, as a number from 0 to 1.
    Random,
    /// `(a < b) & c`: a particle that is young and finite.
    LessAnd,
    /// Horner's rule, with the constant term first.
    Polynomial {
        coefficients: [f32; MOST_COEFFICIENTS],
        degree: u8,
    },
    Copy,
    /// Notes this guard as empty if no lane of `a` is set. It has no result.
    Test(GuardSet),
    /// Reads a word of a table. The operands are the instance's row in its batch, and the table's
    /// row.
    Load {
        table: usize,
        word: usize,
    },
    /// Counts the rows of a table. The operand is the instance's row in its batch.
    Rows {
        table: usize,
    },
    /// Counts the particles of a table that are older than an id. The operands are the instance's
    /// row in its batch, and the id.
    Find {
        table: usize,
    },
    /// Makes one of [`Bytecode::calls`].
    Call(usize),
}

/// What a [`Call`] calls.
#[derive(Clone, Copy, Debug)]
pub(super) enum Callee {
    Function(Function),
    /// It takes the instance's row and the two ends of a segment, and gives a number and a normal.
    Trace(Tracer),
}

impl Callee {
    pub(super) fn results(self) -> usize {
        match self {
            Self::Function(function) => function.results(),
            Self::Trace(_) => 4,
        }
    }
}

/// The rest of an instruction that has more than three operands, or more than one result.
#[derive(Debug)]
pub(super) struct Call {
    pub(super) callee: Callee,
    pub(super) arguments: Vec<Place>,
    /// The results after the first go into the registers from this one on.
    registers: u32,
}

impl Call {
    /// Where a result goes. `first` is the instruction's own destination.
    #[inline]
    pub(super) fn result(&self, first: Place, number: usize) -> Place {
        if number == 0 { first } else { Place::Register(self.registers + number as u32 - 1) }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Instruction {
    pub(super) opcode: Opcode,
    pub(crate) to: Place,
    pub(crate) from: [Place; 3],
    /// It is skipped if any of these is empty.
    pub(super) guards: GuardSet,
}

/// One program, ready to run.
#[derive(Debug, Default)]
pub(crate) struct Bytecode {
    pub(super) instructions: Vec<Instruction>,
    /// The registers that the caller must fill, and with what. No instruction overwrites them.
    pub(crate) inputs: Vec<(Input, usize)>,
    /// Where the masks end up that say whether a particle lives on, and whether it collided.
    pub(crate) flags: Vec<Place>,
    /// Where the program's other outputs end up.
    pub(crate) outputs: Vec<Place>,
    pub(super) calls: Vec<Call>,
    /// Whether each vector belongs to one instance, so that the run supplies the inputs itself.
    pub(super) is_update: bool,
    /// The generated code that runs in place of the instructions.
    pub(crate) kernel: Option<KernelFn>,
    /// How many registers it needs.
    pub(crate) registers: usize,
}

/// The last use of a value that the program stores or returns.
const FOREVER: usize = usize::MAX;

impl Bytecode {
    /// `column_of` says which inputs are among the columns that the program stores into.
    pub(crate) fn new(program: &Program, column_of: impl Fn(Input) -> Option<usize>) -> Self {
        let forms = forms(program);
        let last_use = last_uses(program, &forms);
        let Guards { own, needed } = Guards::new(program, &forms);
        let column =
            |node: &Node| if let Node::Input(input) = node { column_of(*input) } else { None };
        let mut busy_until = std::collections::HashMap::new();
        busy_until.extend(
            program.nodes.iter().zip(&last_use).filter_map(|(n, &u)| Some((column(n)?, u))),
        );
        let mut destination = vec![None; program.nodes.len()];
        for &(column, id) in &program.stores {
            if busy_until.get(&column).is_none_or(|&until| until <= id.index()) {
                destination[id.index()] = Some(Place::Column(column as u32));
            }
        }

        let mut bytecode = Self::default();
        let (mut places, mut spare) = (Vec::<Place>::new(), Vec::new());
        for (index, node) in program.nodes.iter().enumerate() {
            let (operands, guards) = (forms[index].operands(node), needed[index]);
            let mut from = [0, 1, 2]
                .map(|n| operands.get(n).map_or(Place::Constant(0), |id| places[id.index()]));
            let opcode = match (*node, column(node)) {
                (Node::Constant(bits), _) => Err(Place::Constant(bits)),
                // A column that is copied to another is saved first, since it may be overwritten
                // too.
                (_, Some(column)) if last_use[index] == FOREVER => {
                    from[0] = Place::Column(column as u32);
                    Ok(Opcode::Copy)
                }
                (_, Some(column)) => Err(Place::Column(column as u32)),
                (Node::Input(input), None) => {
                    bytecode.inputs.push((input, bytecode.registers));
                    Err(Place::Register(bytecode.allocate(1)))
                }
                // A call's further results come straight after it.
                (Node::Result { number, .. }, _) => {
                    let call = bytecode.calls.last().expect("a result follows its call");
                    Err(call.result(Place::Constant(0), number))
                }
                (Node::Op(op, _), _) => match forms[index] {
                    Form::Plain => Ok(Opcode::Op(op)),
                    Form::Fused(opcode, _) => Ok(opcode),
                    Form::Absorbed => Err(Place::Constant(0)),
                },
                (Node::Load { table, word, .. }, _) => Ok(Opcode::Load { table, word }),
                (Node::Rows { table, .. }, _) => Ok(Opcode::Rows { table }),
                (Node::Find { table, .. }, _) => Ok(Opcode::Find { table }),
                (Node::Call(function, _), _) => {
                    Ok(bytecode.add_call(Callee::Function(function), operands, &places))
                }
                (Node::Trace(tracer, _), _) => {
                    Ok(bytecode.add_call(Callee::Trace(tracer), operands, &places))
                }
            };
            for (position, id) in operands.iter().enumerate() {
                let temporary = !matches!(program.nodes[id.index()], Node::Input(_));
                let ends_here = last_use[id.index()] == index && !operands[..position].contains(id);
                if temporary && ends_here && matches!(places[id.index()], Place::Register(_)) {
                    spare.push(places[id.index()]);
                }
            }
            places.push(opcode.map_or_else(
                |place| place,
                |opcode| {
                    let to = destination[index].or_else(|| spare.pop());
                    let to = to.unwrap_or_else(|| Place::Register(bytecode.allocate(1)));
                    bytecode.instructions.push(Instruction { opcode, to, from, guards });
                    to
                },
            ));
            if own[index] != 0 {
                let (opcode, to) = (Opcode::Test(own[index]), places[index]);
                bytecode.instructions.push(Instruction { opcode, to, from: [to; 3], guards });
            }
        }

        let place = |id: Id| places[id.index()];
        for &(column, id) in &program.stores {
            let to = Place::Column(column as u32);
            if place(id) != to {
                bytecode.instructions.push(Instruction {
                    opcode: Opcode::Copy,
                    to,
                    from: [place(id); 3],
                    guards: 0,
                });
            }
        }
        bytecode.flags = program.flags.iter().copied().map(place).collect();
        bytecode.outputs = program.outputs.iter().copied().map(place).collect();
        bytecode
    }

    /// That of a program which stores into a particle's columns.
    pub(crate) fn of_particles(program: &Program) -> Self {
        Self::new(
            program,
            |input| if let Input::Particle(column) = input { Some(column) } else { None },
        )
    }

    /// The same, as the update of particles whose vectors each belong to one instance.
    pub(crate) fn for_update(self) -> Self {
        Self { is_update: true, ..self }
    }

    /// Whether it has no kernel that runs at this level.
    #[inline]
    pub(crate) fn is_interpreted(&self, level: Level) -> bool {
        !(self.kernel.is_some() && has_kernels(level))
    }

    fn add_call(&mut self, callee: Callee, operands: &[Id], places: &[Place]) -> Opcode {
        let arguments = operands.iter().map(|id| places[id.index()]).collect();
        let registers = self.allocate(callee.results() - 1);
        self.calls.push(Call { callee, arguments, registers });
        Opcode::Call(self.calls.len() - 1)
    }

    /// Takes so many new registers, and returns the first.
    fn allocate(&mut self, registers: usize) -> u32 {
        self.registers += registers;
        (self.registers - registers) as u32
    }
}

/// For each node, the last node that reads it.
fn last_uses(program: &Program, forms: &[Form]) -> Vec<usize> {
    let mut last_use: Vec<usize> = (0..program.nodes.len()).collect();
    for (index, node) in program.nodes.iter().enumerate() {
        forms[index].operands(node).iter().for_each(|id| last_use[id.index()] = index);
    }
    for id in program.results() {
        last_use[id.index()] = FOREVER;
    }
    last_use
}
