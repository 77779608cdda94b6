//! A graph in Graphviz's DOT language.

use super::tasks::Tasks;
use crate::task::TaskKind;

impl Tasks {
    pub(super) fn dot(&mut self) -> String {
        let mut lines = vec!["digraph {".to_owned()];
        for node in &self.nodes {
            let shape = match node.kind {
                TaskKind::Worker => "ellipse",
                TaskKind::Game => "box",
                TaskKind::Finalize => "doubleoctagon",
                TaskKind::Event => "diamond",
                TaskKind::Bound => "hexagon",
            };
            let label = node.name().replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
            lines.push(format!("    {} [label=\"{label}\", shape={shape}]", node.index));
        }
        let mut edges = self.edges.clone();
        edges.sort_unstable();
        edges.dedup();
        lines.extend(edges.iter().map(|edge| format!("    {} -> {}", edge.before, edge.after)));
        // A graph with a cycle has no finalize order, and is the one most worth drawing.
        if self.plan.sort(&self.nodes, &self.edges).is_ok() {
            let order = self.plan.finalize_order(&self.nodes).iter();
            lines.extend(
                order.map(|edge| format!("    {} -> {} [style=dashed]", edge.before, edge.after)),
            );
        }
        lines.push("}\n".to_owned());
        lines.join("\n")
    }
}
