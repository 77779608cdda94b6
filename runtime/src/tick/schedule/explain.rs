//! Answers "why does this tick run there?", from a graph whose placement is up to date.

use std::fmt::{self, Write};

use super::edges::Toward::Prerequisites;
use super::graph::Graph;
use super::levels::Levels;
use super::placement::demotion;
use super::record::{Flags, Phase};
use crate::tick::types::{Role, TickGroup, TickId, time};

/// Where a tick runs, and why.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Placement {
    /// The group that the tick asks for.
    pub requested_group: TickGroup,
    /// The group that it runs in.
    pub group: TickGroup,
    /// The earliest group that its dependents can run in.
    pub end_group: TickGroup,
    /// The prerequisite that demoted it from the requested group. If several do, it is the oldest.
    pub demoted_by: Option<TickId>,
    /// Whether it has high priority, its own or a dependent's.
    pub high_priority: bool,
    /// Whether it runs at all: it and its level are enabled, and the role is one of its own.
    pub active: bool,
}

pub(super) fn placement(graph: &Graph, slot: u32) -> Placement {
    let cold = &graph.cold[slot];
    let demoted_by = (cold.group != cold.requested.group).then(|| {
        let prerequisites = graph.edges.of(slot, Prerequisites);
        let causes = prerequisites.filter(|&other| demotion(graph, other, slot) == cold.group);
        causes.min_by_key(|&other| graph.serial(other))
    });
    Placement {
        requested_group: cold.requested.group,
        group: cold.group,
        end_group: cold.end_group(),
        demoted_by: demoted_by.flatten().map(|slot| graph.id(slot)),
        high_priority: cold.high_priority,
        active: graph.hot[slot].is(Flags::ACTIVE),
    }
}

/// Writes a line for each tick, under a heading for each phase.
pub(super) fn all(graph: &Graph, levels: &Levels, role: Role, out: &mut String) -> fmt::Result {
    let mut slots: Vec<u32> = graph.slots().collect();
    slots.sort_unstable_by_key(|&slot| graph.wanted_key(slot));
    let mut heading = None;
    for slot in slots {
        let phase = graph.cold[slot].phase();
        match phase {
            _ if heading.replace(phase) == Some(phase) => {}
            Phase { collection: 0, group } => writeln!(out, "{group:?}")?,
            Phase { collection, group } => writeln!(out, "{group:?}, collection {collection}")?,
        }
        write!(out, "  {}", graph.cold[slot].name)?;
        for (index, note) in notes(graph, levels, role, slot).enumerate() {
            write!(out, "{} {note}", if index == 0 { ':' } else { ';' })?;
        }
        writeln!(out)?;
    }
    Ok(())
}

/// All that sets a tick apart from one with default settings.
fn notes(graph: &Graph, levels: &Levels, role: Role, slot: u32) -> impl Iterator<Item = String> {
    let (hot, cold, interval) = (&graph.hot[slot], &graph.cold[slot], graph.timing[slot].interval);
    let mut prerequisites: Vec<u32> = graph.edges.of(slot, Prerequisites).collect();
    prerequisites.sort_unstable_by_key(|&slot| graph.serial(slot));
    let names: Vec<&str> = prerequisites.iter().map(|&slot| &*graph.cold[slot].name).collect();
    let demotion = placement(graph, slot).demoted_by.and_then(|id| graph.name(id));
    let note = |applies: bool, text: &str| applies.then(|| text.to_owned());
    let notes = [
        demotion.map(|by| format!("requested {:?}, demoted by {by}", cold.requested.group)),
        (!names.is_empty()).then(|| format!("after {}", names.join(", "))),
        note(hot.is(Flags::CONCURRENT), "concurrent"),
        (cold.end_group() != cold.group).then(|| format!("ends in {:?}", cold.end_group())),
        note(cold.requested.high_priority, "high priority"),
        note(cold.high_priority && !cold.requested.high_priority, "pulled forward"),
        (interval > 0).then(|| format!("every {} s", time::to_seconds(interval))),
        hot.is(Flags::SUB_FRAME).then(|| format!("sub-frame {}", hot.sub_frame)),
        note(hot.is(Flags::WHEN_PAUSED), "runs when paused"),
        note(!cold.enabled, "disabled"),
        note(!cold.roles.contains(role), "not in this role"),
        note(!levels.is_enabled(cold.level), "level disabled"),
    ];
    notes.into_iter().flatten()
}
