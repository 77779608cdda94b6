//! Finds a module by its name.

use super::schema::{BuiltInModule, FieldKind, ModuleField, Needs};
use super::{collisions, forces, initial, over_life};
use crate::effect::compiled::ParticleEventKind;
use crate::effect::document::{AstNode, Diagnostic, Fields, Result};
use crate::packet::AssetKind;

/// The modules that say when particles spawn. They have no code: `compiler/spawning.rs` reads them.
pub(crate) const SPAWN_OVER_TIME: [&str; 4] = ["Rate", "Burst", "Distance", "Timing"];
/// The modules that say what particles spawn from. An emitter has at most one.
pub(crate) const SPAWN_FROM: [&str; 5] =
    ["ForEach", "FromChannel", "OnBirth", "OnDeath", "OnCollision"];

/// Every module that has code.
pub(super) fn built_in() -> impl Iterator<Item = &'static BuiltInModule> {
    [initial::MODULES, forces::MODULES, collisions::MODULES, over_life::MODULES]
        .into_iter()
        .flatten()
}

/// The name of every module.
pub(super) fn module_names() -> impl Iterator<Item = &'static str> {
    built_in().map(|module| module.name).chain(SPAWN_OVER_TIME).chain(SPAWN_FROM).chain(["Set"])
}

/// The name of the module at `node`, which must be a known one.
pub(crate) fn module_name(node: &AstNode) -> Result<&str> {
    match node.group("a module")? {
        ("", _) => Err(node.expected("a module")),
        (name, _) if module_names().any(|known| known == name) => Ok(name),
        (name, _) => Err(Diagnostic::unknown(node.at, "module", name, module_names())),
    }
}

pub(super) fn find(name: &str) -> Option<&'static BuiltInModule> {
    built_in().find(|module| module.name == name)
}

/// The fields of the module at `node` with their types and defaults, as a hint for an error in it.
pub(crate) fn signature(node: &AstNode) -> Option<String> {
    let module = find(node.group_name()?)?;
    let field = |ModuleField { name, kind, default }: &ModuleField| {
        let ty = match kind {
            FieldKind::Plain(ty) => ty.name(),
            FieldKind::Share => "Float or Even",
            FieldKind::Surface(_) => "a name",
            _ => "Vec3",
        };
        format!("{name}: {ty}{}{default}", if default.is_empty() { "" } else { " = " })
    };
    let fields: Vec<_> = module.fields.iter().map(field).collect();
    Some(format!("the module is `{}({})`", module.name, fields.join(", ")))
}

/// Whether the module at `node` asks the host for collisions.
pub(crate) fn needs_host(node: &AstNode) -> bool {
    node.group_name().and_then(find).is_some_and(|module| module.needs == Needs::Host)
}

/// The mesh or the height field that the module at `node` names. A malformed module names none.
pub(crate) fn surface_of(node: &AstNode) -> Option<(AssetKind, &str)> {
    let module = find(node.group_name()?)?;
    module.fields.iter().find_map(|field| {
        let FieldKind::Surface(kind) = field.kind else { return None };
        Some((kind, module.fields_of(node).ok()?.get(field.name)?.name().ok()?))
    })
}

/// The event that a module of this name spawns from, if any.
pub(crate) fn event_of(module: &str) -> Option<ParticleEventKind> {
    match module {
        "OnBirth" => Some(ParticleEventKind::Birth),
        "OnDeath" => Some(ParticleEventKind::Death),
        "OnCollision" => Some(ParticleEventKind::Collision),
        _ => None,
    }
}

/// The fields of `OnBirth`, `OnDeath` or `OnCollision`.
pub(crate) fn event_fields(node: &AstNode) -> Result<Fields<'_>> {
    Fields::of(node, module_name(node)?, &["emitter", "count"])
}
