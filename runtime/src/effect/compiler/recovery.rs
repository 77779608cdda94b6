//! Finds all the errors of an effect, although the compiler stops at its first.
//!
//! The smallest part that holds an error is taken out of the syntax tree, and the rest is compiled
//! again. An error that such a removal may have caused is not reported.

use super::effect::compile;
use super::spawning::NEVER_SPAWNS;
use crate::effect::document::{
    AstKind, AstNode, Diagnostic, Item, LoadError, LoadErrorKind, nearest_name,
};
use crate::effect::modules::{self, SPAWN_FROM};

const MOST_ERRORS: usize = 20;
/// This bounds the time, since one error may take several removals.
const MOST_ROUNDS: usize = 3 * MOST_ERRORS;
/// The offset of what is added to the tree, at which no error is looked for.
const NOWHERE: usize = usize::MAX;

/// The public form of an error in `root`, whose offsets are those of `text`. If it has no hint of its
/// own, it gets the fields of the module that it is in.
pub(crate) fn explain(error: Diagnostic, root: &AstNode, text: &str) -> LoadError {
    let path = path_to(root, error.at());
    let is_about_fields = matches!(error.kind(), LoadErrorKind::Type | LoadErrorKind::Invalid);
    let signature = || nodes_on(root, &path).into_iter().find_map(modules::signature);
    error.locate_with(text, || signature().filter(|_| is_about_fields))
}

/// The `first` error of `root` and those that it hides, in the order of the file.
pub(crate) fn all_errors(mut root: AstNode, text: &str, first: Diagnostic) -> Vec<LoadError> {
    let (mut errors, mut removed, mut error) = (Vec::new(), Removed::default(), first);
    for _ in 0..MOST_ROUNDS {
        let path = path_to(&root, error.at());
        if !removed.may_have_caused(&error) {
            errors.push(explain(error.clone(), &root, text));
        }
        let is_last = errors.len() == MOST_ERRORS
            || matches!(error.kind(), LoadErrorKind::Limit | LoadErrorKind::Version);
        if is_last || !removed.repair(&mut root, &path, &error) {
            break;
        }
        let Err(next) = compile(&root, text, None) else { break };
        error = next;
    }
    errors.sort_by_key(|error| (error.line, error.column));
    errors
}

/// The numbers of the children that lead from `node` to the innermost value that holds an offset.
fn path_to(mut node: &AstNode, at: usize) -> Vec<usize> {
    let mut path = Vec::new();
    loop {
        let child = match &node.kind {
            AstKind::List(nodes) => nodes.iter().rposition(|it| it.at <= at),
            AstKind::Map(pairs) => pairs.iter().rposition(|it| it.0.at <= at),
            AstKind::Group(_, items) => items.iter().rposition(|it| it.at <= at),
            _ => None,
        };
        let Some(child) = child else { return path };
        path.push(child);
        node = node.children()[child];
    }
}

/// `root`, and each value on the way down `path`.
fn nodes_on<'t>(root: &'t AstNode, path: &[usize]) -> Vec<&'t AstNode> {
    let mut nodes = vec![root];
    path.iter().for_each(|&child| nodes.push(nodes[nodes.len() - 1].children()[child]));
    nodes
}

fn node_mut<'t>(root: &'t mut AstNode, path: &[usize]) -> &'t mut AstNode {
    path.iter().fold(root, |node, &child| match &mut node.kind {
        AstKind::List(nodes) => &mut nodes[child],
        AstKind::Map(pairs) => &mut pairs[child].1,
        AstKind::Group(_, items) => &mut items[child].value,
        _ => unreachable!("a path leads only through values that have children"),
    })
}

/// What the removals so far have touched.
#[derive(Default)]
struct Removed {
    /// The offsets of the values that have lost a part, and may be faulted for lacking it.
    incomplete: Vec<usize>,
    /// The names that may have lost their meaning.
    names: Vec<String>,
}

impl Removed {
    fn may_have_caused(&self, error: &Diagnostic) -> bool {
        let quoted = error.message().split('`').nth(1).unwrap_or_default();
        let name = ["emitters.", "last."].iter().find_map(|it| quoted.strip_prefix(it));
        let is_about_a_name =
            matches!(error.kind(), LoadErrorKind::UnknownName | LoadErrorKind::Invalid);
        self.incomplete.contains(&error.at())
            || (is_about_a_name && self.names.iter().any(|it| it == name.unwrap_or(quoted)))
    }

    /// Changes the tree so that it no longer has the error at `path`. Returns false if it cannot.
    fn repair(&mut self, root: &mut AstNode, path: &[usize], error: &Diagnostic) -> bool {
        if error.message() == NEVER_SPAWNS && add_burst(node_mut(root, path)) {
            return true;
        }
        // Without a value that is given by position, the later ones would move to other fields.
        let nodes = nodes_on(root, path);
        let can_go = |depth: &usize| match &nodes[*depth].kind {
            AstKind::Group(_, items) => !items[path[*depth]].label.is_empty(),
            _ => true,
        };
        let Some(depth) = (0..path.len()).rfind(can_go) else { return false };
        self.incomplete.extend(nodes[..=depth].iter().map(|node| node.at));
        // Emitters are two levels down, and their modules four.
        match depth {
            0..=2 => self.forget_declarations(nodes[depth + 1]),
            3 => self.forget_spawn_source(nodes[depth + 1]),
            _ => {}
        }
        let keys =
            nodes.iter().zip(path).take(depth + 1).filter_map(|(node, &child)| match &node.kind {
                AstKind::Map(pairs) => pairs[child].0.text().ok(),
                _ => None,
            });
        self.names.extend(keys.map(String::from));
        match &mut node_mut(root, &path[..depth]).kind {
            AstKind::List(nodes) => _ = nodes.remove(path[depth]),
            AstKind::Map(pairs) => _ = pairs.remove(path[depth]),
            AstKind::Group(_, items) => _ = items.remove(path[depth]),
            _ => return false,
        }
        true
    }

    /// Notes what an emitter, or a field of one or of the effect, may declare: its strings and keys.
    fn forget_declarations(&mut self, node: &AstNode) {
        let own = node.children().into_iter().chain([node]);
        self.names.extend(own.filter_map(|it| it.text().ok()).map(String::from));
        node.walk(&mut |node| {
            if let AstKind::Map(pairs) = &node.kind {
                self.names.extend(pairs.iter().filter_map(|it| it.0.text().ok()).map(String::from));
            }
        });
    }

    /// Notes the names that a module gives a meaning, if it says what to spawn from.
    fn forget_spawn_source(&mut self, module: &AstNode) {
        if module.group_name().is_some_and(|name| nearest_name(name, SPAWN_FROM).is_some()) {
            self.names.extend(["source", "element", "Follow"].map(String::from));
        }
    }
}

/// Gives an emitter something to spawn, so that the rest of it is compiled.
fn add_burst(emitter: &mut AstNode) -> bool {
    let item = |label: &str, kind| Item {
        at: NOWHERE,
        label: label.into(),
        value: AstNode { at: NOWHERE, kind },
    };
    let burst = AstNode::new_group(NOWHERE, "Burst", vec![item("", AstKind::Number(1.0))]);
    let AstKind::Group(_, items) = &mut emitter.kind else { return false };
    let is_positional = items.iter().any(|item| item.label.is_empty());
    match items.iter_mut().find(|item| item.label == "spawn").map(|it| &mut it.value.kind) {
        Some(AstKind::List(modules)) => modules.push(burst),
        Some(_) => return false,
        None if is_positional => return false,
        None => items.push(item("spawn", AstKind::List(vec![burst]))),
    }
    true
}
