//! What one use of a module reads and assigns, found from its text before it is compiled.
//!
//! The compiler orders an `update` stack by these. A name in a comment counts as read, which only
//! makes that order more cautious. A malformed module uses nothing here, and fails when compiled.

use super::catalogue::find;
use super::schema::Phase;
use super::shapes::{Shape, ShapeKind};
use crate::effect::document::{AstKind, AstNode, Fields, leading_identifier};
use crate::effect::expression::functions::STEPPED;

/// What a module does to a particle's motion.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// A built-in module that accelerates.
    Force,
    /// A built-in module that drags.
    Drag,
    /// A `Set` of the velocity from `velocity` and `dt`: a force of the effect's own.
    CustomForce,
    /// It must see the position that the particle has moved to.
    AfterMove,
    Other,
}

impl Role {
    pub(crate) fn is_force(self) -> bool {
        matches!(self, Self::Force | Self::Drag | Self::CustomForce)
    }
}

/// One module of a stack.
pub(crate) struct Usage<'t> {
    pub(crate) node: &'t AstNode,
    pub(crate) role: Role,
    /// What it sweeps along the particle's path, if anything.
    pub(crate) shape: Option<&'static Shape>,
    /// The names that do not follow a dot in its inputs, and in a built-in force's code. Sorted.
    reads: Vec<&'t str>,
    /// The attributes that it assigns to. A built-in force lists none.
    pub(crate) assigns: Vec<&'t str>,
    /// Whether it only adds to the attribute that it assigns to, as `Set("spent", "spent + dt")` does.
    pub(crate) accumulates: bool,
    /// Whether its inputs have an operator whose result jumps.
    has_stepped_operator: bool,
    /// The compiler sets this from the whole stack. See `compiler/feedback.rs`.
    pub(crate) has_feedback: bool,
}

impl<'t> Usage<'t> {
    /// Without `may_sweep`, every module that has the choice is as with `swept: false`.
    pub(crate) fn of(node: &'t AstNode, may_sweep: bool) -> Self {
        let mut usage = Self {
            node,
            role: Role::Other,
            shape: None,
            reads: Vec::new(),
            assigns: Vec::new(),
            accumulates: false,
            has_stepped_operator: false,
            has_feedback: false,
        };
        if let Some(module) = node.group_name().and_then(find) {
            usage.add_reads(node);
            let statements = module.code.iter().flat_map(|piece| piece.split(';'));
            let targets = statements.map(|statement| leading_identifier(statement.trim_start()));
            usage.assigns.extend(targets.filter(|target| !["", "let"].contains(target)));
            usage.accumulates = module.name == "Spin";
            if matches!(module.phase, Phase::Force | Phase::Drag) {
                let code = module.code.iter().flat_map(|piece| names(piece));
                let locals = code.clone().zip(code.clone().skip(1)).filter(|it| it.0 == "let");
                let own = locals.map(|it| it.1).chain(module.fields.iter().map(|field| field.name));
                usage.reads.extend(code.filter(|name| !own.clone().any(|own| own == *name)));
            }
            let swept = module.fields_of(node).ok().and_then(|fields| fields.get("swept"));
            let is_swept = may_sweep && swept.is_none_or(|it| it.flag() == Ok(true));
            usage.shape = module.shape.filter(|_| is_swept || module.code.is_empty());
            if usage.is_collider() {
                usage.assigns = vec!["position", "velocity", "collided"];
            }
            usage.role = match module.phase {
                Phase::Force => Role::Force,
                Phase::Drag => Role::Drag,
                Phase::AfterMove => Role::AfterMove,
                _ => Role::Other,
            };
        } else if let Ok(fields) = Fields::of(node, "Set", &["attribute", "value"]) {
            let target = fields.get("attribute").and_then(|target| target.text().ok());
            usage.assigns.extend(target.map(|target| leading_identifier(target.trim_start())));
            fields.get("value").into_iter().for_each(|value| usage.add_reads(value));
            if let ([target], Some(Ok(value))) =
                (&usage.assigns[..], fields.get("value").map(AstNode::text))
            {
                let rest = value.trim_start().strip_prefix(target).unwrap_or_default().trim_start();
                usage.accumulates =
                    rest.starts_with(['+', '-']) && names(rest).all(|name| name != *target);
            }
        }
        usage.reads.sort_unstable();
        usage.reads.dedup();
        let is_set = node.group_name() == Some("Set");
        if is_set && usage.assigns == ["velocity"] && usage.reads("velocity") && usage.reads("dt") {
            usage.role = Role::CustomForce;
        }
        usage
    }

    /// The use of a renderer, or of a module that has no code, such as `Distance`.
    pub(crate) fn of_inputs(node: &'t AstNode) -> Self {
        let mut usage = Self::of(node, false);
        usage.add_reads(node);
        usage.reads.sort_unstable();
        usage
    }

    /// Whether it is a collider that is swept.
    pub(crate) fn is_collider(&self) -> bool {
        self.shape.is_some_and(|shape| shape.kind != ShapeKind::Volume)
    }

    /// Whether it puts the particle somewhere with no way there. A `Set` of the position that reads
    /// `dt` is taken to move it.
    pub(crate) fn jumps(&self) -> bool {
        self.assigns.contains(&"position")
            && !self.assigns.contains(&"collided")
            && !self.reads("dt")
    }

    /// Whether an input may be a function of time that jumps, as a clock does when it wraps.
    pub(crate) fn may_be_discontinuous(&self) -> bool {
        let mut jumping = STEPPED.into_iter().chain(["hash", "atan2", "emitter"]);
        self.has_stepped_operator || jumping.any(|name| self.reads(name))
    }

    pub(crate) fn reads(&self, name: &str) -> bool {
        self.reads.binary_search(&name).is_ok()
    }

    /// Whether its inputs, or the code of a built-in module, use `name`.
    pub(crate) fn depends_on(&self, name: &str) -> bool {
        let code = self.node.group_name().and_then(find).map_or(&[][..], |module| module.code);
        self.reads(name) || code.iter().flat_map(|piece| names(piece)).any(|it| it == name)
    }

    fn add_reads(&mut self, node: &'t AstNode) {
        match &node.kind {
            AstKind::List(nodes) => nodes.iter().for_each(|node| self.add_reads(node)),
            AstKind::Group(_, items) => items.iter().for_each(|item| self.add_reads(&item.value)),
            AstKind::Text(text) => {
                self.reads.extend(names(&text.value));
                self.has_stepped_operator |= text.value.contains(['%', '<', '>']);
            }
            _ => {}
        }
    }
}

/// The names in some code that do not follow a dot.
fn names(mut rest: &str) -> impl Iterator<Item = &str> + Clone {
    let mut follows_dot = false;
    let tokens = std::iter::from_fn(move || {
        let (next, name) = (rest.chars().next()?, leading_identifier(rest));
        let is_free = !name.is_empty() && !follows_dot;
        follows_dot = next == '.' || (follows_dot && next.is_whitespace());
        rest = &rest[name.len().max(next.len_utf8())..];
        Some(is_free.then_some(name))
    });
    tokens.flatten()
}
