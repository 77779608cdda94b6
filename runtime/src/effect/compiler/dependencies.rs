//! Orders emitters so that each comes after those whose events or particles it uses.

use super::{renderer_fields, spawning};
use crate::effect::compiled::ParticleEventKind;
use crate::effect::document::{
    AstKind, AstNode, Diagnostic, Fields, LoadErrorKind, Result, leading_identifier,
};
use crate::effect::modules::{event_fields, event_of, module_name};

/// One emitter's use of another's events or particles.
#[derive(Clone, Copy)]
pub(super) struct Dependency {
    /// The emitter that is used.
    pub(super) emitter: usize,
    /// The event that the user spawns from, or `None` if it reads the particles.
    pub(super) event: Option<ParticleEventKind>,
    pub(super) at: usize,
}

/// The dependencies of the emitter that has these fields. `names` lists all the emitters.
pub(super) fn uses(fields: &Fields, names: &[&str]) -> Result<Vec<Dependency>> {
    let mut uses = Vec::new();
    for node in fields.list("spawn")?.iter().chain(fields.list("update")?) {
        if let Some(event) = event_of(module_name(node)?) {
            let source = event_fields(node)?.require("emitter")?;
            let name = source.text()?;
            let emitter = names.iter().position(|other| *other == name);
            let unknown = || Diagnostic::unknown(source.at, "emitter", name, names.iter().copied());
            uses.push(Dependency {
                emitter: emitter.ok_or_else(unknown)?,
                event: Some(event),
                at: source.at,
            });
        }
        find_reads(node, names, &mut uses);
    }
    for renderer in fields.list("renderers")? {
        let renderer = renderer_fields::read(renderer)?;
        let inputs = renderer.inputs()?.into_iter().map(|input| input.node);
        let scrolls = renderer.textures()?.into_iter().filter_map(|it| it.0.get("scroll"));
        inputs.chain(scrolls).for_each(|node| find_reads(node, names, &mut uses));
    }
    // A parent has children up to its death, in the middle of a step.
    if let Some((name, at)) = spawning::parent_emitter(fields.list("spawn")?)
        && let Some(emitter) = names.iter().position(|other| *other == name)
    {
        uses.push(Dependency { emitter, event: Some(ParticleEventKind::Death), at });
    }
    Ok(uses)
}

/// Finds `emitters.name` in every string under `node`.
fn find_reads(node: &AstNode, names: &[&str], uses: &mut Vec<Dependency>) {
    match &node.kind {
        AstKind::List(nodes) => nodes.iter().for_each(|node| find_reads(node, names, uses)),
        AstKind::Group(_, items) => {
            items.iter().for_each(|item| find_reads(&item.value, names, uses))
        }
        AstKind::Text(text) => {
            for (offset, word) in text.value.match_indices("emitters") {
                let after = text.value[offset + word.len()..].trim_start();
                let Some(rest) = after.strip_prefix('.').map(str::trim_start) else { continue };
                let named = |name| names.iter().position(|other| *other == name);
                let emitter = named(rest).or_else(|| named(leading_identifier(rest)));
                let known = |emitter| uses.iter().any(|u| (u.emitter, u.event) == (emitter, None));
                if let Some(emitter) = emitter.filter(|&emitter| !known(emitter)) {
                    uses.push(Dependency { emitter, event: None, at: text.file_offset(offset) });
                }
            }
        }
        _ => {}
    }
}

/// The order in which emitters run. Ties keep the order of the file.
pub(super) fn order(uses: &[Vec<Dependency>], names: &[&str]) -> Result<Vec<usize>> {
    let mut order = Vec::new();
    for emitter in 0..uses.len() {
        visit(emitter, uses, names, &mut Vec::new(), &mut order)?;
    }
    debug_assert_eq!(order.len(), uses.len());
    Ok(order)
}

/// Appends `emitter` to `order` after its dependencies. `path` holds the emitters that are waiting
/// for it, so a dependency on one of them is a cycle.
fn visit(
    emitter: usize,
    uses: &[Vec<Dependency>],
    names: &[&str],
    path: &mut Vec<usize>,
    order: &mut Vec<usize>,
) -> Result<()> {
    if order.contains(&emitter) {
        return Ok(());
    }
    path.push(emitter);
    for used in &uses[emitter] {
        if let Some(start) = path.iter().position(|&other| other == used.emitter) {
            let circle: Vec<_> =
                path[start..].iter().chain([&used.emitter]).map(|&n| names[n]).collect();
            let message = format!("emitters depend on each other: `{}`", circle.join("` -> `"));
            return Err(Diagnostic::new(used.at, LoadErrorKind::Cycle, message));
        }
        visit(used.emitter, uses, names, path, order)?;
    }
    path.pop();
    order.push(emitter);
    Ok(())
}
