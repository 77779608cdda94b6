//! Writes a program as WGSL: one `let` for each node, named by its index.
//!
//! Only numbers reach the source, never a name from the effect's file. Every value is a `u32`, and
//! casts cost nothing. The simple operations are written out and call no function, since Mesa takes
//! time in proportion to the whole program to inline each call.

use super::functions::Function;
use super::op::{HASH_FACTORS, Op, SINE_SERIES};
use super::program::{Id, Input, Node, Program, Tracer};
use std::collections::BTreeSet;

/// Where a shader finds a program's inputs and tables. Each method gives a WGSL expression of type
/// `u32`.
pub(crate) trait Operands {
    fn input(&self, input: Input) -> String;
    fn load(&self, table: usize, word: usize, row: &str) -> String;
    fn rows(&self, table: usize) -> String;
    fn find(&self, table: usize, id: &str) -> String;
    /// This one is a `vec4u`, with all the results. The ends are expressions of type `vec3f`.
    fn trace(&self, tracer: Tracer, ends: [String; 2]) -> String;
    /// A zero that the driver cannot know to be one.
    fn hidden_zero(&self) -> String;
}

/// The functions that the [`statements`] of these programs call.
pub(crate) fn prelude(programs: &[&Program]) -> String {
    let nodes = programs.iter().flat_map(|program| program.nodes.iter().zip(&program.exact));
    let called = nodes.filter_map(|(node, &is_exact)| match *node {
        Node::Call(function, _) => Some((function, is_exact)),
        _ => None,
    });
    let called: BTreeSet<_> = called.collect();
    called
        .into_iter()
        .fold(operations(), |text, (function, is_exact)| text + &define(function, is_exact))
}

fn function_name(function: Function, is_exact: bool) -> String {
    format!("{}{function:?}", if is_exact { "exact" } else { "inexact" })
}

/// A function's definition as WGSL. Its results are the first parts of a `vec3u`.
fn define(function: Function, is_exact: bool) -> String {
    let mut program = function.definition();
    program.exact.fill(is_exact);
    let parameters: String = (0..Function::ARGUMENTS).map(|n| format!("a{n}: u32, ")).collect();
    let results: Vec<_> = program.stores.iter().map(|store| name(store.1)).collect();
    format!(
        "fn {}({parameters}given_zero: u32) -> vec3u {{\n{}    return vec3u({});\n}}\n",
        function_name(function, is_exact),
        statements(&program, &Arguments),
        results.join(", ")
    )
}

/// The operands within a function, which reads nothing else.
struct Arguments;

impl Operands for Arguments {
    fn input(&self, input: Input) -> String {
        let Input::Particle(number) = input else { unreachable!("a function has only arguments") };
        format!("a{number}")
    }

    fn load(&self, _: usize, _: usize, _: &str) -> String {
        unreachable!("a function reads no table")
    }

    fn rows(&self, _: usize) -> String {
        unreachable!("a function reads no table")
    }

    fn find(&self, _: usize, _: &str) -> String {
        unreachable!("a function reads no table")
    }

    fn trace(&self, _: Tracer, _: [String; 2]) -> String {
        unreachable!("a function traces nothing")
    }

    fn hidden_zero(&self) -> String {
        "given_zero".into()
    }
}

/// The operations that are too long to write out.
fn operations() -> String {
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
        let own = name(Id(index));
        let with_results =
            |call| format!("    let {own}_all = {call};\n    let {own} = {own}_all.x;\n");
        let value = match *node {
            Node::Constant(bits) => format!("{bits}u"),
            Node::Input(input) => given.input(input),
            Node::Op(op, operands) => {
                operation(op, operands.map(name), program.exact[index as usize])
            }
            Node::Load { table, word, operands: [_, row] } => given.load(table, word, &name(row)),
            Node::Rows { table, .. } => given.rows(table),
            Node::Find { table, operands: [_, id] } => given.find(table, &name(id)),
            Node::Call(function, operands) => {
                let is_exact = program.exact[index as usize];
                let arguments = operands.map(name).join(", ");
                let call = format!("{}({arguments}, zero)", function_name(function, is_exact));
                return with_results(call);
            }
            Node::Result { number, operands: [call] } => format!("{}_all[{number}]", name(call)),
            Node::Trace(tracer, [_, a, b, c, x, y, z]) => {
                let end = |parts: [Id; 3]| parts.map(|part| real(&name(part))).join(", ");
                let ends = [[a, b, c], [x, y, z]].map(|parts| format!("vec3f({})", end(parts)));
                return with_results(given.trace(tracer, ends));
            }
        };
        format!("    let {own} = {value};\n")
    };
    let zero = format!("    let zero = {};\n", given.hidden_zero());
    std::iter::once(zero).chain(program.nodes.iter().zip(0..).map(line)).collect()
}

fn real(word: &str) -> String {
    format!("bitcast<f32>({word})")
}

fn bits(float: String) -> String {
    format!("bitcast<u32>({float})")
}

fn mask(is_true: String) -> String {
    format!("select(0u, 0xffffffffu, {is_true})")
}

/// With `is_exact` the result has the bits of [`Op::apply`] on any driver, unless it meets a denormal
/// or a NaN.
fn operation(op: Op, [a, b, c]: [String; 3], is_exact: bool) -> String {
    let [x, y, z] = [&a, &b, &c].map(|word| real(word));
    let (zero, barrier) = if is_exact { ("zero", " ^ zero") } else { ("0u", "") };
    let rounded = |float| bits(float) + barrier;
    let multiply_add = || match is_exact {
        true => rounded(format!("{} + {z}", real(&rounded(format!("{x} * {y}"))))),
        false => bits(format!("{x} * {y} + {z}")),
    };
    let is_finite = |word| format!("(({word} & 0x7f800000u) != 0x7f800000u)");
    match op {
        Op::Add => rounded(format!("{x} + {y}")),
        Op::Sub => rounded(format!("{x} - {y}")),
        Op::Mul => rounded(format!("{x} * {y}")),
        Op::Div if is_exact => format!("exact_quotient({a}, {b})"),
        Op::Div => bits(format!("{x} / {y}")),
        Op::Min => format!("select({b}, {a}, ({x} < {y}))"),
        Op::Max => format!("select({b}, {a}, ({x} > {y}))"),
        Op::MulAdd => multiply_add(),
        Op::Ramp => format!("unit_range({})", multiply_add()),
        Op::Sqrt if is_exact => format!("exact_root({a})"),
        Op::Sqrt => bits(format!("sqrt({x})")),
        Op::Floor => bits(format!("floor({x})")),
        Op::Round => bits(format!("round({x})")),
        Op::Sine => rounded(format!("sine({x}, {y}, {zero})")),
        Op::Less => mask(format!("({x} < {y})")),
        Op::LessEqual => mask(format!("{x} <= {y}")),
        Op::Equal => mask(format!("{x} == {y}")),
        Op::Finite => mask([&a, &b, &c].map(is_finite).join(" & ")),
        Op::IntEqual => mask(format!("{a} == {b}")),
        Op::And => format!("{a} & {b}"),
        Op::Or => format!("{a} | {b}"),
        Op::Xor => format!("{a} ^ {b}"),
        Op::Select => format!("({a} & {b}) | (~{a} & {c})"),
        Op::ToFloat => bits(format!("f32(bitcast<i32>({a}))")),
        Op::ToInt => format!("to_int({a})"),
        Op::ToExponent => format!("{a} << 23u"),
        Op::FromExponent => format!("{a} >> 23u"),
        Op::Hash => format!("hash({a}, {b})"),
        Op::Unit => rounded(format!("f32({a} >> 8u) * 0x1p-24f")),
        Op::Flush => format!("select({a}, 0u, (i32({a} & 0x7fffffffu) < bitcast<i32>({b})))"),
    }
}
