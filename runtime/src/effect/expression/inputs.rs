//! Compiles a module's input: a constant, a random range, a curve, a parameter or an expression.

use super::scope::Scope;
use super::term::Term;
use super::{curves, names, parser};
use crate::effect::compiled::Type;
use crate::effect::document::{AstKind, AstNode, Diagnostic, Fields, Result};

const FORMS: [&str; 5] = ["Range", "Between", "Curve", "Gradient", "Parameter"];

/// The value of an input, converted to `ty`.
pub(crate) fn typed(scope: &mut Scope, node: &AstNode, ty: Type) -> Result<Term> {
    untyped(scope, node)?.convert(scope.graph, ty, node.at)
}

/// The value of an input, with whatever type it has.
pub(crate) fn untyped(scope: &mut Scope, node: &AstNode) -> Result<Term> {
    scope.check_work(node.at)?;
    if let Some(parts) = node.tuple() {
        let parts = parts.iter().map(|part| untyped(scope, part));
        let parts = parts.collect::<Result<Vec<_>>>()?;
        return Term::join(scope.graph, &parts, node.at);
    }
    match &node.kind {
        AstKind::Number(number) => Ok(Term::float(scope.graph.constant(*number as f32))),
        AstKind::Bool(value) => Ok(Term::constant(scope.graph, (*value).into())),
        AstKind::Text(text) => parser::expression(scope, text),
        AstKind::Group(form, _) if !form.is_empty() => match form.as_str() {
            "Range" | "Between" => range(scope, node, form),
            "Curve" | "Gradient" => curves::curve(scope, node, form),
            "Parameter" => {
                let name = Fields::of(node, "Parameter", &["name"])?.require("name")?;
                names::parameter(scope, name.text()?, name.at)
            }
            "inf" | "NaN" => Err(Diagnostic::invalid(node.at, "a number must be finite")
                .with_hint("for no limit, write a large number such as 1e30")),
            _ => Err(Diagnostic::unknown(node.at, "kind of input", form, FORMS)),
        },
        _ => Err(node.expected("a number, a tuple, an expression in quotes, a range or a curve")),
    }
}

/// `Range` draws a number for each part, and `Between` one for all.
fn range(scope: &mut Scope, node: &AstNode, form: &str) -> Result<Term> {
    let fields = Fields::of(node, form, &["from", "to"])?;
    let ends = [fields.require("from")?, fields.require("to")?];
    let (ends, ty) = with_common_type(scope, &ends)?;
    let shared = scope.random(false);
    Ok(Term::from_fn(ty, |part| {
        let fraction = if part > 0 && form == "Range" { scope.random(false) } else { shared };
        scope.graph.mix(ends[0].ids[part], ends[1].ids[part], fraction)
    }))
}

/// The values of `nodes`, each converted to the type of the widest.
pub(super) fn with_common_type(scope: &mut Scope, nodes: &[&AstNode]) -> Result<(Vec<Term>, Type)> {
    let mut terms = Vec::new();
    let mut ty = Type::Float;
    for node in nodes {
        let term = untyped(scope, node)?;
        term.numeric(scope.graph, node.at)?;
        ty = if term.ty.width() > ty.width() { term.ty } else { ty };
        terms.push(term);
    }
    for (term, node) in terms.iter_mut().zip(nodes) {
        *term = term.convert(scope.graph, ty, node.at)?;
    }
    Ok((terms, ty))
}
