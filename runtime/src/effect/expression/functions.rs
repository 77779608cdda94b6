//! The functions that expressions can call.

use super::scope::Scope;
use super::spaces;
use super::term::Term;
use crate::effect::compiled::Type;
use crate::effect::compiled::definition::Space;
use crate::effect::document::{Diagnostic, Result};
use crate::effect::ir::{Graph, Id, Op, Tracer};
use std::f32::consts::PI;

enum Function {
    /// `Unary`, `Binary` and `Ternary` work part by part, on numbers and vectors alike.
    Unary(fn(&mut Graph, Id) -> Id),
    Binary(fn(&mut Graph, Id, Id) -> Id),
    Ternary(fn(&mut Graph, Id, Id, Id) -> Id),
    /// Its arguments are converted to these types.
    Typed(&'static [Type], fn(&mut Scope, &[Term]) -> Term),
    /// It takes this many arguments, and checks their types itself.
    Generic(usize, fn(&mut Graph, &[Term], usize) -> Result<Term>),
    /// It makes a vector from parts.
    Vector(Type),
}

use Function::*;
use Type::{Vec3, Vec4};

const FUNCTIONS: &[(&str, Function)] = &[
    ("abs", Unary(Graph::abs)),
    ("sign", Unary(sign)),
    ("floor", Unary(|g, x| g.whole(Op::Floor, x))),
    ("ceil", Unary(ceil)),
    ("round", Unary(|g, x| g.whole(Op::Round, x))),
    ("fract", Unary(|g, x| g.cell(x).1)),
    ("saturate", Unary(Graph::saturate)),
    ("sqrt", Unary(|g, x| g.sqrt(x))),
    ("exp", Unary(Graph::exp)),
    ("log", Unary(Graph::log)),
    ("sin", Unary(Graph::sin)),
    ("cos", Unary(Graph::cos)),
    ("tan", Unary(tan)),
    ("asin", Unary(asin)),
    ("acos", Unary(acos)),
    ("radians", Unary(|g, x| g.mul(x, PI / 180.0))),
    ("degrees", Unary(|g, x| g.mul(x, 180.0 / PI))),
    ("atan2", Binary(Graph::atan2)),
    ("pow", Binary(Graph::pow)),
    ("min", Binary(|g, a, b| g.min(a, b))),
    ("max", Binary(|g, a, b| g.max(a, b))),
    ("step", Binary(step)),
    ("clamp", Ternary(clamp)),
    ("smoothstep", Ternary(smoothstep)),
    ("mix", Generic(3, mix)),
    ("if", Generic(3, choose)),
    ("dot", Generic(2, dot)),
    ("length", Generic(1, |g, a, at| length(g, a[0], at))),
    ("distance", Generic(2, distance)),
    ("normalize", Generic(1, normalize)),
    (
        "cross",
        Typed(&[Vec3, Vec3], |s, a| Term::real(&s.graph.cross(a[0].vector(), a[1].vector()))),
    ),
    ("rotate", Typed(&[Vec4, Vec3], |s, a| Term::real(&s.graph.rotate(a[0].ids, a[1].vector())))),
    ("axis_angle", Typed(&[Vec3, Type::Float], |s, a| axis_angle(s.graph, a[0], a[1].id()))),
    ("compose", Typed(&[Vec4, Vec4], |s, a| compose(s.graph, a[0], a[1]))),
    ("noise", Typed(&[Vec3], |s, a| Term::float(s.graph.noise(a[0].vector())))),
    ("curl", Typed(&[Vec3], |s, a| Term::real(&s.graph.curl(a[0].vector())))),
    ("random", Typed(&[], |s, _| Term::float(s.random(true)))),
    ("hash", Generic(1, hash)),
    ("vec2", Vector(Type::Vec2)),
    ("vec3", Vector(Vec3)),
    ("vec4", Vector(Vec4)),
];

/// The functions whose result jumps as an argument passes some value.
pub(crate) const STEPPED: [&str; 6] = ["sign", "floor", "ceil", "round", "fract", "step"];

/// The functions that only built-in modules can call. `modules/schema.rs` describes them.
const MODULE_FUNCTIONS: &[(&str, Function)] = &[
    ("to_emitter_space", Typed(&[Vec3], |s, a| change_space(s, a[0], false))),
    ("to_module_space", Typed(&[Vec3], |s, a| change_space(s, a[0], true))),
    (
        "align_y",
        Typed(&[Vec3, Vec3], |s, a| Term::real(&s.graph.align_y(a[0].vector(), a[1].vector()))),
    ),
    ("module_origin", Typed(&[], |s, _| module_origin(s))),
    ("trace", Typed(&[Vec3, Vec3], |s, a| trace(s, Tracer::Host, a))),
    ("trace_depth", Typed(&[Vec3, Vec3], |s, a| trace(s, Tracer::Depth, a))),
    ("trace_heights", Typed(&[Type::Int, Type::Bool, Vec3, Vec3], trace_heights)),
    ("fixed_random", Typed(&[], |s, _| Term::float(s.random(false)))),
];

#[cfg(test)]
pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    FUNCTIONS.iter().map(|function| function.0).chain(["sample"])
}

/// The value of `name(arguments)`.
pub(super) fn call(scope: &mut Scope, name: &str, arguments: &[Term], at: usize) -> Result<Term> {
    let private = if scope.module.is_some() { MODULE_FUNCTIONS } else { &[] };
    let found = FUNCTIONS.iter().chain(private).find(|function| function.0 == name);
    let (_, function) = found.ok_or_else(|| {
        let known = FUNCTIONS.iter().map(|function| function.0);
        Diagnostic::unknown(at, "function", name, known.chain(["sample"]))
    })?;
    let graph = &mut *scope.graph;
    if STEPPED.contains(&name) {
        arguments.iter().for_each(|argument| argument.mark_threshold(graph));
    }
    let wanted = match (function, arguments) {
        (Unary(f), &[a]) => return Term::combine(graph, [a], at, |g, [a]| f(g, a)),
        (Binary(f), &[a, b]) => {
            return Term::combine(graph, [a, b], at, |g, [a, b]| f(g, a, b));
        }
        (Ternary(f), &[a, b, c]) => {
            return Term::combine(graph, [a, b, c], at, |g, [a, b, c]| f(g, a, b, c));
        }
        (Typed(types, f), _) if types.len() == arguments.len() => {
            let typed = arguments.iter().zip(*types).map(|(a, &ty)| a.convert(graph, ty, at));
            let typed = typed.collect::<Result<Vec<_>>>()?;
            return Ok(f(scope, &typed));
        }
        (Generic(count, f), _) if *count == arguments.len() => return f(graph, arguments, at),
        (Vector(ty), _) => return Term::join(graph, arguments, at)?.convert(graph, *ty, at),
        (Unary(_), _) => 1,
        (Binary(_), _) => 2,
        (Ternary(_), _) => 3,
        (Typed(types, _), _) => types.len(),
        (Generic(count, _), _) => *count,
    };
    let plural = if wanted == 1 { "" } else { "s" };
    let message = format!("`{name}` takes {wanted} argument{plural}, not {}", arguments.len());
    Err(Diagnostic::mistyped(at, message))
}

/// Takes a vector from the module's space into the emitter's, or the other way if `to_module`.
fn change_space(scope: &mut Scope, vector: Term, to_module: bool) -> Term {
    let module_space = module_space(scope);
    let (from, to) =
        if to_module { (scope.space, module_space) } else { (module_space, scope.space) };
    Term::real(&spaces::transform_vector(scope, vector.vector(), from, to))
}

fn module_space(scope: &Scope) -> Space {
    scope.module.as_ref().map_or(scope.space, |module| module.space)
}

fn module_origin(scope: &mut Scope) -> Term {
    let (zero, from) = ([scope.graph.constant(0.0); 3], module_space(scope));
    Term::real(&spaces::transform_point(scope, zero, from, scope.space))
}

fn trace(scope: &mut Scope, tracer: Tracer, ends: &[Term]) -> Term {
    spaces::trace(scope, tracer, ends[0].vector(), ends[1].vector())
}

fn trace_heights(scope: &mut Scope, arguments: &[Term]) -> Term {
    let [table, is_local] =
        [0, 1].map(|n| scope.graph.bits(arguments[n].id()).expect("a constant"));
    let tracer = Tracer::HeightField { table: table as u16, is_local: is_local != 0 };
    Term::real(&spaces::trace_node(scope, tracer, [2, 3].map(|end| arguments[end].vector())))
}

/// The quaternion that turns anticlockwise about an axis of any length.
fn axis_angle(graph: &mut Graph, axis: Term, radians: Id) -> Term {
    let half = graph.mul(radians, 0.5);
    let (sine, inverse_length) = (graph.sin(half), graph.inverse_length(axis.parts()));
    let factor = graph.mul(sine, inverse_length);
    let [x, y, z] = axis.vector().map(|part| graph.mul(part, factor));
    Term::real(&[x, y, z, graph.cos(half)])
}

/// The quaternion that turns by `first`, and then by `second`.
fn compose(graph: &mut Graph, second: Term, first: Term) -> Term {
    let (a, b, [a_w, b_w]) = (second.vector(), first.vector(), [second.ids[3], first.ids[3]]);
    let across = graph.cross(a, b);
    let [x, y, z] = [0, 1, 2].map(|axis| {
        let sum = graph.mul_add(a[axis], b_w, across[axis]);
        graph.mul_add(b[axis], a_w, sum)
    });
    let (product, dot) = (graph.mul(a_w, b_w), graph.dot(&a, &b));
    Term::real(&[x, y, z, graph.sub(product, dot)])
}

fn sign(graph: &mut Graph, x: Id) -> Id {
    let (above, below) = (graph.less(0.0, x), graph.less(x, 0.0));
    let otherwise = graph.select(below, -1.0, 0.0);
    graph.select(above, 1.0, otherwise)
}

fn ceil(graph: &mut Graph, x: Id) -> Id {
    let mirror = graph.negate(x);
    let floor = graph.whole(Op::Floor, mirror);
    graph.negate(floor)
}

fn tan(graph: &mut Graph, x: Id) -> Id {
    let (sin, cos) = (graph.sin(x), graph.cos(x));
    graph.div(sin, cos)
}

fn asin(graph: &mut Graph, sine: Id) -> Id {
    let cosine = complement(graph, sine);
    graph.atan2(sine, cosine)
}

fn acos(graph: &mut Graph, cosine: Id) -> Id {
    let sine = complement(graph, cosine);
    graph.atan2(sine, cosine)
}

/// `sqrt(1 - x²)`. Rounding often takes a dot product just past 1, so such an `x` counts as 1.
fn complement(graph: &mut Graph, x: Id) -> Id {
    let (less, more) = (graph.sub(1.0, x), graph.add(1.0, x));
    let square = graph.mul(less, more);
    let square = graph.max(square, 0.0);
    graph.sqrt(square)
}

fn step(graph: &mut Graph, edge: Id, x: Id) -> Id {
    let reached = graph.less_equal(edge, x);
    graph.select(reached, 1.0, 0.0)
}

fn clamp(graph: &mut Graph, x: Id, low: Id, high: Id) -> Id {
    let raised = graph.max(x, low);
    graph.min(raised, high)
}

fn smoothstep(graph: &mut Graph, low: Id, high: Id, x: Id) -> Id {
    let (past, span) = (graph.sub(x, low), graph.sub(high, low));
    let fraction = graph.div(past, span);
    let fraction = graph.saturate(fraction);
    let (square, rest) = (graph.mul(fraction, fraction), graph.mul_add(fraction, -2.0, 3.0));
    graph.mul(square, rest)
}

fn mix(graph: &mut Graph, terms: &[Term], at: usize) -> Result<Term> {
    let [from, to, fraction] = [terms[0], terms[1], terms[2]];
    let mixed = Term::combine(graph, [from, to, fraction], at, |g, [a, b, fraction]| {
        g.mix(a, b, fraction)
    })?;
    Ok(keep_position(mixed, from, to))
}

fn choose(graph: &mut Graph, terms: &[Term], at: usize) -> Result<Term> {
    let (condition, yes, no) = (terms[0].convert(graph, Type::Bool, at)?.id(), terms[1], terms[2]);
    if yes.ty == no.ty {
        return Ok(yes.or_else(graph, condition, no));
    }
    Term::combine(graph, [yes, no], at, |graph, [yes, no]| graph.select(condition, yes, no))
}

/// A blend of two positions is a position.
fn keep_position(blend: Term, from: Term, to: Term) -> Term {
    if [from.ty, to.ty] == [Type::Position; 2] { Term { ty: from.ty, ..blend } } else { blend }
}

fn dot(graph: &mut Graph, terms: &[Term], at: usize) -> Result<Term> {
    let a = Term::combine(graph, [terms[0], terms[1]], at, |_, [a, _]| a)?;
    let b = terms[1].convert(graph, a.ty, at)?;
    Ok(Term::float(graph.dot(a.parts(), b.parts())))
}

fn length(graph: &mut Graph, vector: Term, at: usize) -> Result<Term> {
    let vector = vector.numeric(graph, at)?;
    Ok(Term::float(graph.length(vector.parts())))
}

fn distance(graph: &mut Graph, terms: &[Term], at: usize) -> Result<Term> {
    let offset = Term::combine(graph, [terms[0], terms[1]], at, |graph, [a, b]| graph.sub(a, b))?;
    length(graph, offset, at)
}

fn normalize(graph: &mut Graph, terms: &[Term], at: usize) -> Result<Term> {
    let vector = terms[0].numeric(graph, at)?;
    let factor = graph.inverse_length(vector.parts());
    Ok(vector.map(|part| graph.mul(part, factor)))
}

fn hash(graph: &mut Graph, terms: &[Term], at: usize) -> Result<Term> {
    let mut key = terms[0];
    if key.ty == Type::Float {
        key = Term::float(graph.cell(key.id()).0);
    }
    let key = key.convert(graph, Type::Int, at)?.id();
    let seed = graph.hash(0x2545_f491_u32, key);
    Ok(Term::float(graph.unit(seed)))
}
