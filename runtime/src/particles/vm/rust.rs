//! Writes bytecode as Rust: one statement for each instruction, with a variable for each place.
//!
//! Only numbers reach the source, never a name from the effect's file. The operations are the
//! interpreter's own, so the two cannot round differently.

use super::bytecode::{Bytecode, Callee, Instruction, Opcode, Place};
use super::operations::with_operations;
use crate::effect::ir::{Function, Input, Op, Tracer};
use std::collections::BTreeSet;
use std::fmt::Write;
use xxhash_rust::xxh3::xxh3_64;

/// An expression of the type [`Kernels`](super::Kernels), with a kernel for each different program.
pub(crate) fn kernels<'a>(programs: impl Iterator<Item = &'a Bytecode>) -> String {
    let bodies: BTreeSet<String> = programs.map(body).collect();
    let mut text = String::from(
        "// Generated from effect files by Framewright.\n{\n\
         #[allow(unused, clippy::all, clippy::pedantic)]\n\
         const KERNELS: ::framewright::particles::Kernels = {\n\
         use ::framewright::particles::generated::*;\n",
    );
    let mut list = String::new();
    for (number, body) in bodies.iter().enumerate() {
        text += &format!(
            "struct K{number};\nimpl Body for K{number} {{\n#[inline(always)]\n\
             fn step<S: Simd>(at: &mut Cursor<'_, '_, S>) {{\n{body}}}\n}}\n"
        );
        list += &format!("    Kernel::new::<K{number}>({:#x}),\n", xxh3_64(body.as_bytes()));
    }
    text + &format!(
        "const LIST: &[Kernel] = &[\n{list}];\n::framewright::particles::Kernels::new(LIST)\n}};\nKERNELS\n}}\n"
    )
}

/// What the kernel for this bytecode is listed under.
pub(crate) fn kernel_hash(bytecode: &Bytecode) -> u64 {
    xxh3_64(body(bytecode).as_bytes())
}

fn name(place: Place) -> String {
    match place {
        Place::Constant(word) => format!("at.constant({word:#x})"),
        Place::Register(register) => format!("r{register}"),
        Place::Column(column) => format!("c{column}"),
    }
}

/// The body of [`Body::step`](super::kernel::Body::step).
fn body(bytecode: &Bytecode) -> String {
    let mut lines = Vec::new();
    let mut first_values = vec![name(Place::Constant(0)); bytecode.registers];
    for &(input, register) in &bytecode.inputs {
        first_values[register] = match input {
            Input::Instance(column) if bytecode.is_update => format!("at.instance({column})"),
            _ => format!("at.register({register})"),
        };
    }
    lines.extend(first_values.iter().zip(0..).map(|(value, n)| format!("let mut r{n} = {value};")));
    let (read, written) = columns(bytecode);
    for column in read.union(&written) {
        let value =
            if read.contains(column) { format!("column({column})") } else { "constant(0)".into() };
        lines.push(format!("let mut c{column} = at.{value};"));
    }

    lines.push("let mut empty = 0u64;".into());
    for block in bytecode.instructions.chunk_by(|a, b| a.guards == b.guards) {
        let statements = block.iter().map(|instruction| statement(bytecode, instruction));
        match block[0].guards {
            0 => lines.extend(statements),
            guards => {
                lines.push(format!("if empty & {guards:#x} == 0 {{"));
                lines.extend(statements.map(|line| format!("    {line}")));
                lines.push("}".into());
            }
        }
    }

    lines.extend(written.iter().map(|column| format!("at.set_column({column}, c{column});")));
    for &place in &bytecode.outputs {
        if let Place::Register(register) = place {
            lines.push(format!("at.set_register({register}, r{register});"));
        }
    }
    for (which, &place) in bytecode.flags.iter().enumerate() {
        lines.push(format!("at.set_flag({which}, {});", name(place)));
    }
    lines.iter().fold(String::new(), |mut text, line| {
        writeln!(text, "    {line}").ok();
        text
    })
}

/// The columns whose old words are read, and those that are written.
fn columns(bytecode: &Bytecode) -> (BTreeSet<u32>, BTreeSet<u32>) {
    let column = |place: &Place| if let Place::Column(n) = *place { Some(n) } else { None };
    let (mut read, mut written) = (BTreeSet::new(), BTreeSet::new());
    for instruction in &bytecode.instructions {
        let from = match instruction.opcode {
            Opcode::Call(call) => &bytecode.calls[call].arguments[..],
            _ => &instruction.from[..],
        };
        read.extend(from.iter().filter_map(column).filter(|it| !written.contains(it)));
        if !matches!(instruction.opcode, Opcode::Test(_)) {
            written.extend(column(&instruction.to));
        }
    }
    read.extend(bytecode.flags.iter().filter_map(column).filter(|it| !written.contains(it)));
    (read, written)
}

fn statement(bytecode: &Bytecode, instruction: &Instruction) -> String {
    let ([a, b, _], to) = (instruction.from.map(name), name(instruction.to));
    let k = |number: f32| name(Place::Constant(number.to_bits()));
    let value = match instruction.opcode {
        Opcode::Polynomial { coefficients, degree } => {
            let terms = coefficients[..=usize::from(degree)].iter().rev().map(|&term| k(term));
            terms.reduce(|sum, term| format!("mul_add({sum}, {a}, {term})")).unwrap_or_default()
        }
        Opcode::Load { table, word } => format!("at.load({table}, {word}, {a}, {b})"),
        Opcode::Rows { table } => format!("at.rows({table}, {a})"),
        Opcode::Find { table } => format!("at.find({table}, {a}, {b})"),
        Opcode::Test(guard) => return format!("if is_empty({to}) {{ empty |= {guard:#x}; }}"),
        Opcode::Call(call) => {
            let call = &bytecode.calls[call];
            let results = (0..call.callee.results()).map(|n| name(call.result(instruction.to, n)));
            let arguments = call.arguments.iter().map(|&place| name(place));
            let [results, arguments] =
                [results.collect(), arguments.collect::<Vec<_>>()].map(|it| it.join(", "));
            let start = match call.callee {
                Callee::Function(Function::Noise) => "noise(at.simd(), ",
                Callee::Function(Function::Curl) => "curl(at.simd(), ",
                Callee::Trace(Tracer::Host | Tracer::Depth) => "at.trace(",
                Callee::Trace(Tracer::HeightField { table, is_local }) => {
                    &format!("at.trace_heights({table}, {is_local}, ")
                }
            };
            return format!("[{results}] = {start}&[{arguments}]);");
        }
        _ => operation(instruction),
    };
    format!("{to} = {value};")
}

/// The call that computes an instruction of the table of operations.
fn operation(instruction: &Instruction) -> String {
    macro_rules! calls {
        ($($opcode:pat => $function:ident($($operand:ident),*)$([$($constant:ident),*])?,)*) => {
            match instruction.opcode {
                $($opcode => {
                    let [$($operand,)* ..] = instruction.from;
                    let places = [$($operand),* $($(, Place::Constant($constant.to_bits()))*)?];
                    format!("{}({})", stringify!($function), places.map(name).join(", "))
                })*
                opcode => unreachable!("{opcode:?} has a statement of its own"),
            }
        };
    }
    with_operations!(calls)
}
