//! Compiles a stack of modules.

use super::definition::{Origin, Space};
use super::error::{Fault, Result};
use super::library::{Field, FieldKind, MODULES, Module, Phase};
use super::schedule;
use super::scope::{Scope, Stage};
use super::syntax::{self, Kind, Node};
use super::term::Term;
use super::value::Type;

pub(super) const SPACES: [(&str, Space); 2] = [("World", Space::World), ("Local", Space::Local)];

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    MODULES.iter().map(|module| module.name).chain(schedule::MODULES).chain(["Set"])
}

/// The name of the module at `node`, which must be a known one.
pub(super) fn name_of<'t>(node: &Node<'t>) -> Result<&'t str> {
    match node.group("a module")? {
        ("", _) => Err(node.expected("a module")),
        (name, _) if names().any(|known| known == name) => Ok(name),
        (name, _) => Err(Fault::unknown(node.at, "module", name, names())),
    }
}

fn find(name: &str) -> Option<&'static Module> {
    MODULES.iter().find(|module| module.name == name)
}

/// Whether a module looks at where particles have moved to.
pub(super) fn follows_motion(node: &Node) -> bool {
    name_of(node).ok().and_then(find).is_some_and(|module| module.phase == Phase::Moved)
}

impl Scope<'_> {
    /// Applies one module. `known` holds values that only built-in modules can see.
    pub(super) fn apply(&mut self, node: &Node, known: &[(&str, Term)]) -> Result<()> {
        let name = name_of(node)?;
        let misplaced =
            |place| Err(Fault::invalid(node.at, format!("`{name}` belongs in {place}")));
        match (find(name), self.stage) {
            _ if name == "Set" => self.set(node),
            (_, Stage::SystemSpawn | Stage::SystemUpdate) => misplaced("an emitter"),
            (None, Stage::Spawn) => Ok(()),
            (None, _) | (Some(Module { phase: Phase::Spawn, .. }), Stage::Update) => {
                misplaced("`spawn`")
            }
            (Some(Module { phase: Phase::Update | Phase::Moved, .. }), Stage::Spawn) => {
                misplaced("`update`")
            }
            (Some(module), _) => self.run(module, node, known),
        }
    }

    fn set(&mut self, node: &Node) -> Result<()> {
        let fields = node.fields("Set", &["attribute", "value"])?;
        let (target, value) = (fields.require("attribute")?, fields.require("value")?);
        let Kind::Text(target) = &target.kind else {
            return Err(target.expected("an attribute's name in double quotes"));
        };
        let term = self.untyped_input(value)?;
        self.assign(target, term, value.at)
    }

    fn run(&mut self, module: &Module, node: &Node, known: &[(&str, Term)]) -> Result<()> {
        let names = module.fields.iter().map(|field| field.name);
        let names: Vec<_> = names.chain(module.frame.map(|_| "space")).collect();
        let fields = node.fields(module.name, &names)?;
        let chosen = fields.optional("space", |node| node.choice("space", &SPACES))?;
        let frame = chosen.or(module.frame).unwrap_or(self.space);
        if frame == Space::Local && self.has_outlived_fx() {
            let message = "a burst has no frame after `spawn`; add `space: World`";
            return Err(Fault::invalid(node.at, message));
        }
        if module.name == "Follow" && !matches!(self.origin, Origin::Slots { .. }) {
            return Err(Fault::invalid(node.at, "`Follow` needs `ForEach` over an array of `Fx`"));
        }

        let mut locals: Vec<_> = known.iter().map(|&(name, term)| (name.into(), term)).collect();
        locals.push(("unit".into(), Term::float(self.unit_length(frame, self.space))));
        for field in module.fields {
            let value = match fields.get(field.name) {
                None if !field.default.is_empty() => {
                    self.field(field, &syntax::parse(field.default)?, frame)
                }
                _ => self.field(field, fields.require(field.name)?, frame),
            };
            locals.push((field.name.into(), value?));
        }
        (self.locals, self.frame) = (locals, Some(frame));
        self.statements(&module.code.concat(), node.at)?;
        (self.locals, self.frame) = (Vec::new(), None);
        Ok(())
    }

    fn field(&mut self, field: &Field, node: &Node, frame: Space) -> Result<Term> {
        if let FieldKind::Plain(ty) = field.kind {
            return self.input(node, ty);
        }
        let given = self.untyped_input(node)?;
        let vector = given.convert(self.graph, Type::Vec3, node.at)?.vector();
        // A position is in the emitter's space already.
        Ok(Term::real(&match (field.kind, given.ty) {
            (FieldKind::Point, Type::Position) => vector,
            (FieldKind::Point, _) => self.place(vector, frame),
            (_, Type::Position) => {
                let position = self.built_in("position").vector();
                [0, 1, 2].map(|axis| self.graph.sub(vector[axis], position[axis]))
            }
            _ => self.move_vector(vector, frame, self.space),
        }))
    }
}
