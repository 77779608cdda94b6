//! Groups an effect's GPU emitters into *islands*: those that read each other's particles or events,
//! directly or through other GPU emitters.

use crate::effect::Target;
use crate::effect::definition::{Definition, Emitter, ID_COLUMN, SpawnFrom};
use crate::effect::ir::{Node, Tracer};

/// The tables that an emitter's programs read, with the word if they read more than the length.
pub(super) fn reads(emitter: &Emitter) -> impl Iterator<Item = (usize, Option<usize>)> {
    emitter.birth.nodes.iter().chain(&emitter.update.nodes).filter_map(|node| match *node {
        Node::Load { table, word, .. } => Some((table, Some(word))),
        Node::Rows { table, .. } => Some((table, None)),
        Node::Find { table, .. } => Some((table, Some(ID_COLUMN))),
        Node::Trace(Tracer::HeightField { table, .. }, _) => Some((table.into(), None)),
        _ => None,
    })
}

/// The emitters whose particles or events this one uses.
fn prerequisites(effect: &Definition, emitter: &Emitter) -> impl Iterator<Item = usize> {
    let source = match emitter.schedule.spawn_from {
        SpawnFrom::Event { emitter, .. } | SpawnFrom::Parents { emitter, .. } => Some(emitter),
        SpawnFrom::Each { table } => effect.tables[table].emitter(),
        SpawnFrom::Instance | SpawnFrom::Slots { .. } | SpawnFrom::Channel { .. } => None,
    };
    reads(emitter).filter_map(|(table, _)| effect.tables[table].emitter()).chain(source)
}

/// The indices of the emitters of each island, in the order in which they run.
pub(super) fn islands(effect: &Definition) -> Vec<Vec<usize>> {
    let is_on_gpu = |index: &usize| effect.emitters[*index].target == Target::Gpu;
    let mut order: Vec<_> = effect.order.iter().copied().filter(is_on_gpu).collect();
    // An island's label is the least position in that order of any of its emitters.
    let mut labels = vec![0; effect.emitters.len()];
    order.iter().zip(0..).for_each(|(&index, position)| labels[index] = position);
    for &index in &order {
        for other in prerequisites(effect, &effect.emitters[index]).filter(is_on_gpu) {
            let (kept, gone) = (labels[index].min(labels[other]), labels[index].max(labels[other]));
            if kept != gone {
                labels.iter_mut().filter(|label| **label == gone).for_each(|label| *label = kept);
            }
        }
    }
    order.sort_by_key(|&index| labels[index]);
    order.chunk_by(|&a, &b| labels[a] == labels[b]).map(Vec::from).collect()
}
