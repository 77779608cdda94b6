//! A particle's place in the burst that it was born in: `burst.index`, `burst.count` and `burst.share`.
//!
//! The first two are hidden attributes, which a particle stores only if `update` reads them. A particle
//! of a stream counts as a burst of one.

use super::scope::{Scope, Variable};
use super::term::Term;
use crate::effect::document::{Diagnostic, Result};
use crate::effect::ir::Id;

const INDEX: &str = "burst.index";
const COUNT: &str = "burst.count";

/// Adds the attributes to the scope of an emitter that has bursts.
pub(crate) fn declare(scope: &mut Scope) {
    for (name, default) in [(INDEX, 0.0), (COUNT, 1.0)] {
        let default = Term::float(scope.graph.constant(default));
        scope.variables.push(Variable::on_demand(name, default));
    }
}

/// Makes the scope's new particle number `index` of `count`, or one of a stream if `count` is 0.
pub(crate) fn assign(scope: &mut Scope, index: Id, count: Id) {
    if scope.variable(INDEX).is_some() {
        let is_burst = scope.graph.less(0.0, count);
        *scope.built_in(INDEX) = Term::float(scope.graph.select(is_burst, index, 0.0));
        *scope.built_in(COUNT) = Term::float(scope.graph.max(count, 1.0));
    }
}

/// The value of `burst.name`.
pub(super) fn member(scope: &mut Scope, name: &str, at: usize) -> Result<Term> {
    match name {
        "index" => read(scope, INDEX, at),
        "count" => read(scope, COUNT, at),
        "share" => {
            // The clamp changes no value. It lets the compiler bound a lifetime that is made from this.
            let share = share(scope, false, at)?.id();
            Ok(Term::float(scope.graph.saturate(share)))
        }
        _ => Err(Diagnostic::unknown(at, "burst value", name, ["index", "count", "share"])),
    }
}

/// The particle's place from 0 to 1. If the burst `is_closed`, 1 is the same place as 0, and so the last
/// particle stops one gap short of it.
pub(crate) fn share(scope: &mut Scope, is_closed: bool, at: usize) -> Result<Term> {
    let (index, count) = (read(scope, INDEX, at)?.id(), read(scope, COUNT, at)?.id());
    let gaps = scope.graph.sub(count, if is_closed { 0.0 } else { 1.0 });
    let gaps = scope.graph.max(gaps, 1.0);
    Ok(Term::float(scope.graph.div(index, gaps)))
}

fn read(scope: &mut Scope, attribute: &str, at: usize) -> Result<Term> {
    let message = "only the particles of a `Burst`, an event or a channel have a place in a burst";
    scope.demand(attribute).ok_or_else(|| Diagnostic::invalid(at, message))
}
