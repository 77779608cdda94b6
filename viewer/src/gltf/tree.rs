//! Which of a file's nodes are shown, and under which parents.

use anyhow::{Context, Result, bail, ensure};
use gltf::json;

use super::Warnings;
use super::document::item;

/// A node of the scene that is shown.
#[derive(Clone, Copy)]
pub(super) struct Shown {
    /// Its index in the file.
    pub(super) index: usize,
    /// Its parent's place among the shown nodes, which comes before its own.
    pub(super) parent: Option<usize>,
}

/// The nodes of the default scene, or of the whole file if it has no scenes, depth first.
///
/// A scene is to list only nodes that have no parent. One that has is shown under its parent if the
/// scene reaches that too, and else as if it had none.
pub(super) fn shown_nodes(root: &json::Root, warnings: &mut Warnings) -> Result<Vec<Shown>> {
    let mut has_parent = vec![false; root.nodes.len()];
    for (n, node) in root.nodes.iter().enumerate() {
        for &child in node.children.iter().flatten() {
            item(&root.nodes, child, "node").with_context(|| format!("node {n}"))?;
            has_parent[child.value()] = true;
        }
    }
    if let Some(node) = node_on_a_cycle(root) {
        bail!("node {node} is its own ancestor: the nodes form a cycle");
    }
    let listed = match default_scene(root)? {
        Some(listed) => listed,
        None => (0..root.nodes.len()).filter(|&n| !has_parent[n]).collect(),
    };
    let parents = parents_under(root, &listed)?;
    if let Some(&n) = listed.iter().find(|&&n| has_parent[n] && parents[n].is_none()) {
        warnings.insert(format!("the scene lists node {n} without its parent, which is left out"));
    }

    // A stack and not recursion, so that no depth of nodes overflows.
    let tops = listed.iter().rev().filter(|&&n| parents[n].is_none());
    let mut pending: Vec<_> = tops.map(|&index| Shown { index, parent: None }).collect();
    let mut repeated = listed.iter().copied().find(|&n| parents[n].is_some());
    let (mut shown, mut is_shown) = (Vec::new(), vec![false; root.nodes.len()]);
    while let Some(node) = pending.pop() {
        if std::mem::replace(&mut is_shown[node.index], true) {
            repeated = repeated.or(Some(node.index));
            continue;
        }
        let parent = Some(shown.len());
        pending.extend(children(root, node.index).rev().map(|index| Shown { index, parent }));
        shown.push(node);
    }
    warnings.extend(repeated.map(|n| format!("node {n} is listed more than once, and shown once")));
    Ok(shown)
}

/// The nodes that it lists, if the file has scenes.
fn default_scene(root: &json::Root) -> Result<Option<Vec<usize>>> {
    if root.scenes.is_empty() {
        return Ok(None);
    }
    let scene = root.scene.unwrap_or(json::Index::new(0));
    let nodes = item(&root.scenes, scene, "scene")?.nodes.iter();
    let checked = nodes.map(|&node| item(&root.nodes, node, "node").map(|_| node.value()));
    checked.collect::<Result<_>>().map(Some).with_context(|| format!("scene {scene}"))
}

/// The parent that each node has among those that can be reached from `listed`.
fn parents_under(root: &json::Root, listed: &[usize]) -> Result<Vec<Option<usize>>> {
    let (mut parents, mut seen) = (vec![None; root.nodes.len()], vec![false; root.nodes.len()]);
    let mut pending = listed.to_vec();
    while let Some(n) = pending.pop() {
        if !std::mem::replace(&mut seen[n], true) {
            for child in children(root, n) {
                let before = parents[child].replace(n);
                ensure!(before.is_none_or(|it| it == n), "node {child} has more than one parent");
                pending.push(child);
            }
        }
    }
    Ok(parents)
}

fn children(root: &json::Root, node: usize) -> impl DoubleEndedIterator<Item = usize> {
    root.nodes[node].children.iter().flatten().map(|child| child.value())
}

/// Searches depth first for a child that is also an ancestor. The indices have been checked.
fn node_on_a_cycle(root: &json::Root) -> Option<usize> {
    let (mut seen, mut open) = (vec![false; root.nodes.len()], vec![false; root.nodes.len()]);
    let mut path = Vec::new();
    for start in 0..root.nodes.len() {
        let mut next = Some(start);
        loop {
            match next {
                Some(n) if open[n] => return Some(n),
                Some(n) if !seen[n] => {
                    (seen[n], open[n]) = (true, true);
                    path.push((n, children(root, n)));
                }
                Some(_) => {}
                None => open[path.pop()?.0] = false,
            }
            let Some((_, rest)) = path.last_mut() else { break };
            next = rest.next();
        }
    }
    None
}
