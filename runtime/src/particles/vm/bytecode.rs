//! Lowers a program for the CPU: every value gets a register or a column to live in.
//!
//! A value goes straight into its column once nothing needs the column's old contents, and a
//! register is reused as soon as its value is dead, so that a run stays in the first-level cache.

use super::fusion::{Form, MOST_COEFFICIENTS, forms};
use super::guards::{GuardSet, Guards};
use crate::effect::ir::{Id, Input, Node, Op, Program};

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
    FlushedProduct(u32),
    /// `a * b + c`, flushed below this magnitude.
    FlushedMulAdd(u32),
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
    /// Calls the host's collision query on one of [`Bytecode::traces`]. The result is the fraction, and the
    /// normal goes into the three registers from `normal` on.
    Trace {
        trace: u32,
        normal: u32,
    },
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Instruction {
    pub(super) opcode: Opcode,
    pub(crate) to: Place,
    pub(crate) from: [Place; 3],
    /// It is skipped if any of these is empty.
    pub(super) guards: GuardSet,
}

/// One program, ready for the interpreter.
#[derive(Debug, Default)]
pub(crate) struct Bytecode {
    pub(super) instructions: Vec<Instruction>,
    /// The registers that the caller must fill, and with what. No instruction overwrites them.
    pub(crate) inputs: Vec<(Input, usize)>,
    /// Where the masks end up that say whether a particle lives on, and whether it collided.
    pub(crate) flags: Vec<Place>,
    /// The operands of each [`Opcode::Trace`]: the instance's row, and the segment's two ends.
    pub(super) traces: Vec<[Place; 7]>,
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
        let mut normal = 0;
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
                (Node::Normal { axis, .. }, _) => Err(Place::Register(normal + axis as u32)),
                (Node::Op(op, _), _) => match forms[index] {
                    Form::Plain => Ok(Opcode::Op(op)),
                    Form::Fused(opcode, _) => Ok(opcode),
                    Form::Absorbed => Err(Place::Constant(0)),
                },
                (Node::Load { table, word, .. }, _) => Ok(Opcode::Load { table, word }),
                (Node::Rows { table, .. }, _) => Ok(Opcode::Rows { table }),
                (Node::Find { table, .. }, _) => Ok(Opcode::Find { table }),
                (Node::Trace(ends), _) => {
                    bytecode.traces.push(ends.map(|id| places[id.index()]));
                    normal = bytecode.allocate(3);
                    Ok(Opcode::Trace { trace: bytecode.traces.len() as u32 - 1, normal })
                }
            };
            for (position, id) in operands.iter().enumerate() {
                let temporary =
                    !matches!(program.nodes[id.index()], Node::Input(_) | Node::Normal { .. });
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
        bytecode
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
    for id in program.stores.iter().map(|store| store.1).chain(program.flags.iter().copied()) {
        last_use[id.index()] = FOREVER;
    }
    last_use
}
