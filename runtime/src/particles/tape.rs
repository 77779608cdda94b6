//! Lowers a program for the CPU: every value gets a register or a column to live in.
//!
//! A value goes straight into its column once nothing needs the column's old contents, and a
//! register is reused as soon as its value is dead, so that a run stays in the first-level cache.

use super::fusion::{self, DEGREE, Form};
use crate::effect::ir::{Id, Input, Node, Op, Program};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    Constant(u32),
    Register(u32),
    Column(u32),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Code {
    Op(Op),
    /// `b * k[2] + (a * k[1] + k[0])`: a curve with three keys.
    Linear([f32; 3]),
    /// `saturate(a * k[0] + k[1]) * k[2] + k[3]`: a curve with two keys.
    Slope([f32; 4]),
    /// `(a + b) * c`: a velocity under gravity and drag.
    SumTimes,
    /// `a - b * c`.
    LessProduct,
    /// Horner's rule, with the constant term first.
    Polynomial {
        coefficients: [f32; DEGREE],
        degree: u8,
    },
    Copy,
    Load {
        table: usize,
        word: usize,
    },
    Rows {
        table: usize,
    },
    /// Its operands are [`Tape::trace`], and the normal goes into the three registers from this one.
    Trace {
        normal: u32,
    },
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    pub(super) code: Code,
    pub(super) to: Place,
    pub(super) from: [Place; 3],
}

#[derive(Debug, Default)]
pub(super) struct Tape {
    pub(super) steps: Vec<Step>,
    /// What the caller must put into which register. No step overwrites these.
    pub(super) inputs: Vec<(Input, usize)>,
    pub(super) flags: Vec<Place>,
    pub(super) trace: Vec<Place>,
    pub(super) registers: usize,
}

const FOREVER: usize = usize::MAX;

impl Tape {
    /// `column_of` says which inputs are columns of the grid that the program stores into.
    pub(super) fn new(program: &Program, column_of: impl Fn(Input) -> Option<usize>) -> Self {
        let forms = fusion::forms(program);
        let last_use = last_uses(program, &forms);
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

        let mut tape = Self::default();
        let (mut places, mut spare) = (Vec::<Place>::new(), Vec::new());
        let mut normal = 0;
        for (index, node) in program.nodes.iter().enumerate() {
            let operands = forms[index].operands(node);
            let mut from = [0, 1, 2]
                .map(|n| operands.get(n).map_or(Place::Constant(0), |id| places[id.index()]));
            let code = match (*node, column(node)) {
                (Node::Constant(bits), _) => Err(Place::Constant(bits)),
                // A column that is stored elsewhere is saved first, since it may be stored into too.
                (_, Some(column)) if last_use[index] == FOREVER => {
                    from[0] = Place::Column(column as u32);
                    Ok(Code::Copy)
                }
                (_, Some(column)) => Err(Place::Column(column as u32)),
                (Node::Input(input), None) => {
                    tape.inputs.push((input, tape.registers));
                    Err(Place::Register(tape.claim(1)))
                }
                (Node::Normal { axis, .. }, _) => Err(Place::Register(normal + axis as u32)),
                (Node::Op(op, _), _) => match forms[index] {
                    Form::Plain => Ok(Code::Op(op)),
                    Form::Joined(code, _) => Ok(code),
                    Form::Absorbed => Err(Place::Constant(0)),
                },
                (Node::Load { table, word, .. }, _) => Ok(Code::Load { table, word }),
                (Node::Rows { table, .. }, _) => Ok(Code::Rows { table }),
                (Node::Trace(ends), _) => {
                    tape.trace = ends.map(|id| places[id.index()]).into();
                    normal = tape.claim(3);
                    Ok(Code::Trace { normal })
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
            places.push(code.map_or_else(
                |place| place,
                |code| {
                    let to = destination[index].or_else(|| spare.pop());
                    let to = to.unwrap_or_else(|| Place::Register(tape.claim(1)));
                    tape.steps.push(Step { code, to, from });
                    to
                },
            ));
        }

        let place = |id: Id| places[id.index()];
        for &(column, id) in &program.stores {
            let to = Place::Column(column as u32);
            if place(id) != to {
                tape.steps.push(Step { code: Code::Copy, to, from: [place(id); 3] });
            }
        }
        tape.flags = program.flags.iter().copied().map(place).collect();
        tape
    }

    fn claim(&mut self, registers: usize) -> u32 {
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
