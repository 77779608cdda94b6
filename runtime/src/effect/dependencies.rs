//! Orders emitters so that each comes after those whose events or particles it uses.

use super::ParticleEventKind;
use super::error::{Fault, LoadErrorKind, Result};
use super::fields::Fields;
use super::modules::name_of;
use super::schedule::{event_fields, event_of};
use super::syntax::{Kind, Node, leading_word};

/// One emitter's use of another.
#[derive(Clone, Copy)]
pub(super) struct Use {
    pub(super) emitter: usize,
    /// The event that it spawns from, or nothing if it reads the particles.
    pub(super) event: Option<ParticleEventKind>,
    pub(super) at: usize,
}

pub(super) fn uses(fields: &Fields, names: &[&str]) -> Result<Vec<Use>> {
    let mut uses = Vec::new();
    for node in fields.list("spawn")?.iter().chain(fields.list("update")?) {
        if let Some(event) = event_of(name_of(node)?) {
            let source = event_fields(node)?.require("emitter")?;
            let name = source.text()?;
            let emitter = names.iter().position(|other| *other == name);
            let unknown = || Fault::unknown(source.at, "emitter", name, names.iter().copied());
            uses.push(Use {
                emitter: emitter.ok_or_else(unknown)?,
                event: Some(event),
                at: source.at,
            });
        }
        find_reads(node, names, &mut uses);
    }
    Ok(uses)
}

/// Finds `emitters.name` in every string under `node`.
fn find_reads(node: &Node, names: &[&str], uses: &mut Vec<Use>) {
    match &node.kind {
        Kind::List(nodes) => nodes.iter().for_each(|node| find_reads(node, names, uses)),
        Kind::Group(_, items) => items.iter().for_each(|item| find_reads(&item.value, names, uses)),
        Kind::Text(text) => {
            for (offset, word) in text.value.match_indices("emitters") {
                let after = text.value[offset + word.len()..].trim_start();
                let Some(rest) = after.strip_prefix('.').map(str::trim_start) else { continue };
                let named = |name| names.iter().position(|other| *other == name);
                let emitter = named(rest).or_else(|| named(leading_word(rest)));
                let known = |emitter| uses.iter().any(|u| (u.emitter, u.event) == (emitter, None));
                if let Some(emitter) = emitter.filter(|&emitter| !known(emitter)) {
                    uses.push(Use { emitter, event: None, at: text.place(offset) });
                }
            }
        }
        _ => {}
    }
}

/// The order in which emitters run. Ties keep the order of the file.
pub(super) fn order(uses: &[Vec<Use>], names: &[&str]) -> Result<Vec<usize>> {
    let mut order = Vec::new();
    for emitter in 0..uses.len() {
        visit(emitter, uses, names, &mut Vec::new(), &mut order)?;
    }
    Ok(order)
}

fn visit(
    emitter: usize,
    uses: &[Vec<Use>],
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
            return Err(Fault::new(used.at, LoadErrorKind::Cycle, message));
        }
        visit(used.emitter, uses, names, path, order)?;
    }
    path.pop();
    order.push(emitter);
    Ok(())
}
