//! Fuses chains of operations into single instructions, whose partial results stay in the
//! processor.
//!
//! An instruction's loads and stores cost more than its arithmetic. A fused one does the same
//! operations in the same order, so no bit changes.

use super::bytecode::Opcode;
use crate::effect::ir::{Id, Node, Op, Program};

/// The most coefficients of a polynomial in one instruction.
pub(crate) const MOST_COEFFICIENTS: usize = 10;

/// How a node is computed.
#[derive(Clone, Copy)]
pub(crate) enum Form {
    /// By an instruction of its own.
    Plain,
    /// By this instruction, from these operands.
    Fused(Opcode, [Id; 3]),
    /// As part of a later node.
    Absorbed,
}

impl Form {
    pub(crate) fn operands<'a>(&'a self, node: &'a Node) -> &'a [Id] {
        match self {
            Self::Plain => node.operands(),
            Self::Fused(_, operands) => operands,
            Self::Absorbed => &[],
        }
    }
}

/// The form of a node, and the nodes that it absorbs.
type Fusion = (Form, Vec<Id>);

/// Decides the form of each node. Only a node with a single use can be absorbed.
pub(crate) fn forms(program: &Program) -> Vec<Form> {
    let mut uses = vec![0; program.nodes.len()];
    let operands = program.nodes.iter().flat_map(Node::operands).copied();
    operands.chain(program.results()).for_each(|id| uses[id.index()] += 1);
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
    let single_use = |id: Id| parts(id).filter(|_| uses[id.index()] == 1);

    let single_use_op = |id: Id, wanted: Op| match program.nodes[id.index()] {
        Node::Op(op, operands) if op == wanted && uses[id.index()] == 1 => Some(operands),
        _ => None,
    };

    let one_ramp = |id: Id| {
        let [ramp, rise, base] = parts(id)?;
        let [x, scale, offset] = single_use_op(ramp, Op::Ramp)?;
        let opcode =
            Opcode::Slope([constant(scale)?, constant(offset)?, constant(rise)?, constant(base)?]);
        Some((Form::Fused(opcode, [x; 3]), vec![ramp]))
    };
    let pair = |id: Id| match program.nodes[id.index()] {
        Node::Op(Op::Mul, [x, y, _]) => [(x, y), (y, x)].into_iter().find_map(|(inner, c)| {
            let sum = single_use_op(inner, Op::Add).map(|operands| (Opcode::SumTimes, operands));
            let product = || Some((Opcode::Product, single_use_op(inner, Op::Mul)?));
            let (opcode, [a, b, _]) = sum.or_else(product)?;
            Some((Form::Fused(opcode, [a, b, c]), vec![inner]))
        }),
        Node::Op(Op::Max, [least, product, _]) => {
            let [a, b, _] = single_use_op(product, Op::Mul)?;
            Some((Form::Fused(Opcode::ProductAtLeast(constant(least)?), [a, b, b]), vec![product]))
        }
        Node::Op(Op::Unit, [seed, ..]) => {
            let [a, b, _] = single_use_op(seed, Op::Hash)?;
            Some((Form::Fused(Opcode::Random, [a, b, b]), vec![seed]))
        }
        // Any other comparison might be a guard, which needs a register of its own.
        Node::Op(Op::And, [young, finite, _]) => {
            let ([a, b, _], _) =
                (single_use_op(young, Op::Less)?, single_use_op(finite, Op::Finite)?);
            Some((Form::Fused(Opcode::LessAnd, [a, b, finite]), vec![young]))
        }
        Node::Op(Op::Sub, [a, product, _]) => {
            let [b, c, _] = single_use_op(product, Op::Mul)?;
            Some((Form::Fused(Opcode::LessProduct, [a, b, c]), vec![product]))
        }
        Node::Op(Op::Flush, [value, least, _]) => {
            let least = constant(least)?;
            let form = match single_use_op(value, Op::Mul) {
                Some([a, b, _]) => Form::Fused(Opcode::FlushedProduct(least), [a, b, b]),
                None => Form::Fused(Opcode::FlushedMulAdd(least), single_use(value)?),
            };
            Some((form, vec![value]))
        }
        _ => None,
    };
    let reciprocal = |id: Id| {
        let Node::Op(Op::Div, [one, divisor, _]) = program.nodes[id.index()] else { return None };
        constant(one).filter(|&it| it == 1.0 && uses[divisor.index()] == 1)?;
        let (opcode, operands, root) = match program.nodes[divisor.index()] {
            Node::Op(Op::MulAdd, operands) => (Opcode::InverseMulAdd, operands, None),
            Node::Op(Op::Add, [a, b, _]) => (Opcode::InverseSum, [a, b, b], None),
            Node::Op(Op::Max, [least, root, _]) => {
                let [a, ..] = single_use_op(root, Op::Sqrt)?;
                (Opcode::InverseRoot(constant(least)?), [a; 3], Some(root))
            }
            _ => return None,
        };
        Some((Form::Fused(opcode, operands), root.into_iter().chain([divisor]).collect()))
    };
    let mix = |id: Id| {
        let [x, y, from] = parts(id)?;
        [(x, y), (y, x)].into_iter().find_map(|(span, share)| {
            let [to, ..] = single_use_op(span, Op::Sub).filter(|operands| operands[1] == from)?;
            Some((Form::Fused(Opcode::Mix, [from, to, share]), vec![span]))
        })
    };
    let two_products = |id: Id| {
        let [x, y, inner] = parts(id)?;
        let [a, b, c] = single_use(inner)?;
        if [a, b] == [x, y] {
            return Some((Form::Fused(Opcode::TwoMoves, [a, b, c]), vec![inner]));
        }
        let [first, ..] =
            single_use_op(c, Op::Mul).filter(|it| it[0] == it[1] && a == b && x == y)?;
        Some((Form::Fused(Opcode::SquaredLength, [first, a, x]), vec![inner, c]))
    };
    let two_ramps = |id: Id| {
        let [second, second_rise, inner] = parts(id)?;
        let [first, first_rise, base] = single_use(inner)?;
        let opcode =
            Opcode::Linear([constant(base)?, constant(first_rise)?, constant(second_rise)?]);
        Some((Form::Fused(opcode, [first, second, second]), vec![inner]))
    };
    let horner = |id: Id| {
        let [mut sum, x, last] = parts(id)?;
        let (mut coefficients, mut absorbed) = ([constant(last)?; MOST_COEFFICIENTS], Vec::new());
        for degree in 1..MOST_COEFFICIENTS - 1 {
            let [inner, factor, addend] = single_use(sum)?;
            absorbed.push(sum);
            coefficients[degree] = constant(addend)?;
            if let Some(highest) = constant(factor).filter(|_| inner == x) {
                coefficients[degree + 1] = highest;
                let opcode = Opcode::Polynomial { coefficients, degree: degree as u8 + 1 };
                return Some((Form::Fused(opcode, [x; 3]), absorbed));
            }
            sum = Some(inner).filter(|_| factor == x)?;
        }
        None
    };

    let patterns: [&dyn Fn(Id) -> Option<Fusion>; 7] =
        [&two_ramps, &one_ramp, &horner, &pair, &reciprocal, &mix, &two_products];
    let mut forms = vec![Form::Plain; program.nodes.len()];
    for id in (0..forms.len() as u32).rev().map(Id) {
        if let Form::Plain = forms[id.index()]
            && let Some((form, absorbed)) = patterns.iter().find_map(|pattern| pattern(id))
        {
            forms[id.index()] = form;
            absorbed.iter().for_each(|id| forms[id.index()] = Form::Absorbed);
        }
    }
    forms
}
