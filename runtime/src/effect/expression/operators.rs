//! The binary operators of expressions, and their types.

use super::term::Term;
use crate::effect::compiled::Type;
use crate::effect::document::Result;
use crate::effect::ir::Graph;

/// The value of `a token b`.
pub(super) fn binary(graph: &mut Graph, token: &str, a: Term, b: Term, at: usize) -> Result<Term> {
    let arithmetic: fn(&mut Graph, _, _) -> _ = match token {
        "+" => |graph, a, b| graph.add(a, b),
        "-" => |graph, a, b| graph.sub(a, b),
        "*" => |graph, a, b| graph.mul(a, b),
        "/" => |graph, a, b| graph.div(a, b),
        "%" => Graph::modulo,
        _ => return compare(graph, token, a, b, at),
    };
    let mut term = Term::combine(graph, [a, b], at, |graph, [a, b]| arithmetic(graph, a, b))?;
    // A position that is moved by a vector is still a position.
    let positions = [a, b].map(|term| term.ty == Type::Position);
    if matches!((token, positions), ("+" | "-", [true, false]) | ("+", [false, true])) {
        term.ty = Type::Position;
    }
    Ok(term)
}

/// The operators that give a bool.
fn compare(graph: &mut Graph, token: &str, a: Term, b: Term, at: usize) -> Result<Term> {
    let ty = match token {
        "&&" | "||" => Type::Bool,
        "==" | "!=" if a.ty == b.ty && !a.ty.is_real() => a.ty,
        _ => Type::Float,
    };
    let (a, b) = (a.convert(graph, ty, at)?.id(), b.convert(graph, ty, at)?.id());
    let answer = match token {
        "&&" => graph.and(a, b),
        "||" => graph.or(a, b),
        "<" => graph.less(a, b),
        ">" => graph.less(b, a),
        "<=" => graph.less_equal(a, b),
        ">=" => graph.less_equal(b, a),
        _ if ty == Type::Float => graph.equal(a, b),
        _ => graph.int_equal(a, b),
    };
    Ok(Term::bool(if token == "!=" { graph.not(answer) } else { answer }))
}
