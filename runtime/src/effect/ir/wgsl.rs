//! Writes a program as WGSL: one `let` for each node, named by its index.
//!
//! Only numbers reach the source, never a name from the effect's file. Every value is a `u32`, and
//! `real` and `bits` convert, which costs nothing once a driver has inlined them.

use super::op::{HASH_FACTORS, Op, SINE_SERIES};
use super::program::{Id, Input, Node, Program};

/// Where a shader finds a program's inputs and tables. Each method gives a WGSL expression of type
/// `u32`.
pub(crate) trait Operands {
    fn input(&self, input: Input) -> String;
    fn load(&self, table: usize, word: usize, row: &str) -> String;
    fn rows(&self, table: usize) -> String;
    /// A zero that the driver cannot know to be one.
    fn hidden_zero(&self) -> String;
}

/// The functions that [`statements`] call.
pub(crate) fn prelude() -> String {
    let [first, second, third] = HASH_FACTORS;
    let per_radian = 1.0 / std::f32::consts::TAU;
    let terms = SINE_SERIES.iter().rev().map(|term| format!("{term}f"));
    let horner = |sum, term| format!("rounded(rounded({sum} * square, zero) + {term}, zero)");
    let series = terms.reduce(horner).unwrap_or_default();
    let fixed = include_str!("prelude.wgsl");
    format!(
        "{fixed}
fn sine(radians: f32, phase: f32, zero: u32) -> f32 {{
    let whole = rounded(radians * {per_radian}f, zero);
    let turns = rounded(rounded(whole - round(whole), zero) + phase, zero);
    let folded = greater(-0.5 - turns, lesser(0.5 - turns, turns));
    let square = rounded(folded * folded, zero);
    return {series} * folded;
}}
fn hash(seed: u32, counter: u32) -> u32 {{
    var x = seed ^ (counter * {first}u);
    x = (x ^ (x >> 16u)) * {second}u;
    x = (x ^ (x >> 15u)) * {third}u;
    return x ^ (x >> 16u);
}}
"
    )
}

/// The name that [`statements`] give a value.
pub(crate) fn name(id: Id) -> String {
    format!("v{}", id.0)
}

/// Statements that compute every node. The program must not ask the host for collisions.
pub(crate) fn statements(program: &Program, given: &impl Operands) -> String {
    let line = |(node, index): (&Node, u32)| {
        let value = match *node {
            Node::Constant(bits) => format!("{bits}u"),
            Node::Input(input) => given.input(input),
            Node::Op(op, operands) if program.exact[index as usize] => {
                exact_operation(op, operands.map(name))
            }
            Node::Op(op, operands) => operation(op, operands.map(name)),
            Node::Load { table, word, operands: [_, row] } => given.load(table, word, &name(row)),
            Node::Rows { table, .. } => given.rows(table),
            Node::Trace(_) | Node::Normal { .. } => {
                unreachable!("the compiler keeps `CollideHost` on the CPU")
            }
        };
        format!("    let {} = {value};\n", name(Id(index)))
    };
    let zero = format!("    let zero = {};\n", given.hidden_zero());
    std::iter::once(zero).chain(program.nodes.iter().zip(0..).map(line)).collect()
}

/// An operation with the bits of [`Op::apply`] on any driver, unless it meets a denormal or a NaN.
fn exact_operation(op: Op, operands: [String; 3]) -> String {
    let [a, b, c] = &operands;
    let multiply_add = format!("rounded(rounded(real({a}) * real({b}), zero) + real({c}), zero)");
    match op {
        Op::Add | Op::Sub | Op::Mul | Op::Unit => format!("{} ^ zero", operation(op, operands)),
        Op::Div => format!("exact_quotient({a}, {b})"),
        Op::Sqrt => format!("exact_root({a})"),
        Op::MulAdd => format!("bits({multiply_add})"),
        Op::Ramp => format!("bits(lesser(greater({multiply_add}, 0.0), 1.0))"),
        Op::Sine => format!("bits(sine(real({a}), real({b}), zero)) ^ zero"),
        _ => operation(op, operands),
    }
}

fn operation(op: Op, [a, b, c]: [String; 3]) -> String {
    let [x, y, z] = [&a, &b, &c].map(|word| format!("real({word})"));
    match op {
        Op::Add => format!("bits({x} + {y})"),
        Op::Sub => format!("bits({x} - {y})"),
        Op::Mul => format!("bits({x} * {y})"),
        Op::Div => format!("bits({x} / {y})"),
        Op::Min => format!("bits(lesser({x}, {y}))"),
        Op::Max => format!("bits(greater({x}, {y}))"),
        Op::MulAdd => format!("bits({x} * {y} + {z})"),
        Op::Ramp => format!("bits(lesser(greater({x} * {y} + {z}, 0.0), 1.0))"),
        Op::Sqrt => format!("bits(sqrt({x}))"),
        Op::Floor => format!("bits(floor({x}))"),
        Op::Round => format!("bits(round({x}))"),
        Op::Sine => format!("bits(sine({x}, {y}, 0u))"),
        Op::Less => format!("mask({x} < {y})"),
        Op::LessEqual => format!("mask({x} <= {y})"),
        Op::Equal => format!("mask({x} == {y})"),
        Op::Finite => format!("mask(is_finite({a}) & is_finite({b}) & is_finite({c}))"),
        Op::IntEqual => format!("mask({a} == {b})"),
        Op::And => format!("{a} & {b}"),
        Op::Or => format!("{a} | {b}"),
        Op::Xor => format!("{a} ^ {b}"),
        Op::Select => format!("({a} & {b}) | (~{a} & {c})"),
        Op::ToFloat => format!("bits(f32(bitcast<i32>({a})))"),
        Op::ToInt => format!("to_int({a})"),
        Op::ToExponent => format!("{a} << 23u"),
        Op::FromExponent => format!("{a} >> 23u"),
        Op::Hash => format!("hash({a}, {b})"),
        Op::Unit => format!("bits(f32({a} >> 8u) * 0x1p-24f)"),
        Op::Flush => format!("{a} & mask(i32({a} & 0x7fffffffu) >= bitcast<i32>({b}))"),
    }
}
