//! Says which of an emitter's particles a ribbon joins.
//!
//! Renderers join the particles of one instance that agree in `index` and `identity`. Where that is
//! not enough, they are given [`STRIP_ATTRIBUTE`] in place of the index.

use crate::effect::compiled::definition::{STRIP_ATTRIBUTE, Space, TableKind, column};
use crate::effect::document::{Fields, Result};
use crate::effect::expression::{Scope, Term, Variable};

/// How the strip of an emitter's particles is made.
#[derive(Clone, Copy)]
pub(super) struct Strips {
    /// Whether they spawn at another emitter's particles. The identity then names the parent, whose
    /// index changes whenever an older one dies.
    has_parents: bool,
    /// Whether they start a new strip when the instance jumps.
    breaks: bool,
}

impl Strips {
    /// Adds the attribute to the scope, if the emitter needs it.
    pub(super) fn declare(scope: &mut Scope, emitter: &Fields) -> Result<Option<Self>> {
        let renderers = emitter.list("renderers")?;
        let has_ribbon = renderers.iter().any(|node| node.group_name() == Some("Ribbon"));
        let parent = match scope.spawn_from.table().map(|table| scope.effect.tables[table].kind) {
            Some(TableKind::Emitter(parent)) => scope.effect.emitters[parent].as_ref(),
            _ => None,
        };
        // FX and parents in world space stay where they are, and a local ribbon jumps as a whole.
        let breaks = emitter.flag_or("break_ribbons", true)?
            && scope.space == Space::World
            && scope.fx_table().is_none()
            && parent.is_none_or(|parent| parent.space == Space::Local);
        if !(has_ribbon && (breaks || parent.is_some())) {
            return Ok(None);
        }
        let zero = Term::int(scope.graph.constant(0u32));
        scope.variables.push(Variable::new(STRIP_ATTRIBUTE, zero, false));
        Ok(Some(Self { has_parents: parent.is_some(), breaks }))
    }

    /// Gives the scope's new particle its strip.
    pub(super) fn assign(self, scope: &mut Scope) {
        let (zero, index) = (scope.graph.constant(0u32), scope.built_in("index").id());
        let jumps = if self.breaks { scope.graph.instance(column::STRIP) } else { zero };
        let strip = scope.graph.xor(jumps, if self.has_parents { zero } else { index });
        *scope.built_in(STRIP_ATTRIBUTE) = Term::int(strip);
    }
}
