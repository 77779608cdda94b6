//! Lists the births that the particles of another emitter have counted for this one.
//!
//! The parents of a substep are those that live, and those that have died in it. Their births go
//! parent by parent, oldest first. If all have as many, they take turns instead, as the rows of an
//! array do. `particle_parents.wgsl` keeps the same order.

use super::context::EmitterContext;
use super::events::EventRecords;
use super::spawner::Spawner;
use crate::effect::ParticleEventKind;
use crate::effect::definition::ID_COLUMN;

/// The parents of one emitter's births.
pub(crate) struct Parents<'a> {
    /// The table of the living.
    pub(crate) table: usize,
    /// The events of their emitter, which include its deaths.
    pub(crate) events: &'a EventRecords,
    /// How many columns they have.
    pub(crate) columns: usize,
    /// The column with their number of births.
    pub(crate) births: usize,
}

/// Where a parent is: a row of the table, or the start of its copy among the events.
#[derive(Clone, Copy)]
pub(super) enum Parent {
    Living(usize),
    Dead(usize),
}

impl Spawner {
    /// Lists one instance's births, and copies their parents into `parent_words`.
    pub(super) fn plan_children(&mut self, cx: &EmitterContext, parents: &Parents, row: usize) {
        let (living, Parents { events, columns, .. }) =
            (&cx.inputs.tables[parents.table][row], parents);
        let word = |parent, column: usize| match parent {
            Parent::Living(index) => living.word(column)[index],
            Parent::Dead(first) => events.words[first + column],
        };
        let death = (row as u32, ParticleEventKind::Death);
        let deaths = &events.list[events.list.partition_point(|it| (it.row, it.kind) < death)..];
        let dead = deaths.iter().take_while(|it| (it.row, it.kind) == death);
        let all =
            (0..living.rows()).map(Parent::Living).chain(dead.map(|it| Parent::Dead(it.first)));

        let mut due = std::mem::take(&mut self.due_parents);
        due.clear();
        due.extend(all.clone().filter(|&parent| word(parent, parents.births) > 0));
        if let Some(&first) = due.first() {
            // Ids wrap, so they are compared by their signed distance from any one of them.
            let any_id = word(first, ID_COLUMN);
            due.sort_unstable_by_key(|&parent| word(parent, ID_COLUMN).wrapping_sub(any_id) as i32);
            let start = self.parent_words.len() / columns;
            for &parent in &due {
                self.parent_words.extend((0..*columns).map(|column| word(parent, column)));
            }
            let each = word(first, parents.births);
            if all.clone().all(|parent| word(parent, parents.births) == each) {
                self.push(row, each.into(), 1.0, 0.0, start..start + due.len());
            } else {
                for (&parent, copy) in due.iter().zip(start..) {
                    self.push(row, word(parent, parents.births).into(), 1.0, 0.0, copy..copy + 1);
                }
            }
        }
        self.due_parents = due;
    }
}
