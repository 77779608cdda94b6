//! Joins chains of operations into single steps, whose partial results stay in the processor.
//!
//! A step costs its loads and stores more than its arithmetic. The joined steps do the same
//! operations in the same order, so no bit changes.

use super::tape::Code;
use crate::effect::ir::{Id, Node, Op, Program};

/// The most coefficients in one step.
pub(super) const DEGREE: usize = 6;

/// How a node is computed.
#[derive(Clone, Copy)]
pub(super) enum Form {
    Plain,
    /// By this code, from these operands.
    Joined(Code, [Id; 3]),
    /// As part of a later node.
    Absorbed,
}

impl Form {
    pub(super) fn operands<'a>(&'a self, node: &'a Node) -> &'a [Id] {
        match self {
            Self::Plain => node.operands(),
            Self::Joined(_, operands) => operands,
            Self::Absorbed => &[],
        }
    }
}

pub(super) fn forms(program: &Program) -> Vec<Form> {
    let mut uses = vec![0; program.nodes.len()];
    let results = program.stores.iter().map(|store| &store.1).chain(&program.flags);
    program
        .nodes
        .iter()
        .flat_map(Node::operands)
        .chain(results)
        .for_each(|id| uses[id.index()] += 1);
    let constant = |id: Id| match program.nodes[id.index()] {
        Node::Constant(bits) => Some(f32::from_bits(bits)),
        _ => None,
    };
    // A multiply-add as its varying factor, its other factor and its addend.
    let parts = |id: Id| match program.nodes[id.index()] {
        Node::Op(Op::MulAdd, [a, b, c]) if constant(a).is_some() => Some([b, a, c]),
        Node::Op(Op::MulAdd, operands) => Some(operands),
        _ => None,
    };
    let private = |id: Id| parts(id).filter(|_| uses[id.index()] == 1);

    let private_op = |id: Id, wanted: Op| match program.nodes[id.index()] {
        Node::Op(op, operands) if op == wanted && uses[id.index()] == 1 => Some(operands),
        _ => None,
    };

    let one_ramp = |id: Id| {
        let [ramp, rise, base] = parts(id)?;
        let [x, scale, offset] = private_op(ramp, Op::Ramp)?;
        let code =
            Code::Slope([constant(scale)?, constant(offset)?, constant(rise)?, constant(base)?]);
        Some((Form::Joined(code, [x; 3]), vec![ramp]))
    };
    let pair = |id: Id| match program.nodes[id.index()] {
        Node::Op(Op::Mul, [sum, c, _]) => {
            let [a, b, _] = private_op(sum, Op::Add)?;
            Some((Form::Joined(Code::SumTimes, [a, b, c]), vec![sum]))
        }
        Node::Op(Op::Sub, [a, product, _]) => {
            let [b, c, _] = private_op(product, Op::Mul)?;
            Some((Form::Joined(Code::LessProduct, [a, b, c]), vec![product]))
        }
        _ => None,
    };
    let two_ramps = |id: Id| {
        let [second, second_rise, inner] = parts(id)?;
        let [first, first_rise, base] = private(inner)?;
        let code = Code::Linear([constant(base)?, constant(first_rise)?, constant(second_rise)?]);
        Some((Form::Joined(code, [first, second, second]), vec![inner]))
    };
    let horner = |id: Id| {
        let [mut sum, x, last] = parts(id)?;
        let (mut coefficients, mut absorbed) = ([constant(last)?; DEGREE], Vec::new());
        for degree in 1..DEGREE - 1 {
            let [inner, factor, addend] = private(sum)?;
            absorbed.push(sum);
            coefficients[degree] = constant(addend)?;
            if let Some(highest) = constant(factor).filter(|_| inner == x) {
                coefficients[degree + 1] = highest;
                let code = Code::Polynomial { coefficients, degree: degree as u8 + 1 };
                return Some((Form::Joined(code, [x; 3]), absorbed));
            }
            sum = Some(inner).filter(|_| factor == x)?;
        }
        None
    };

    let mut forms = vec![Form::Plain; program.nodes.len()];
    for id in (0..forms.len() as u32).rev().map(Id) {
        if let Form::Plain = forms[id.index()]
            && let Some((form, absorbed)) =
                two_ramps(id).or_else(|| one_ramp(id)).or_else(|| horner(id)).or_else(|| pair(id))
        {
            forms[id.index()] = form;
            absorbed.iter().for_each(|id| forms[id.index()] = Form::Absorbed);
        }
    }
    forms
}
