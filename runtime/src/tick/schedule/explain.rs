//! Answers "why does this tick run there?".

use std::fmt::{self, Write};

use super::Schedule;
use super::edges::Toward::Prerequisites;
use super::record::{Flags, Phase};
use crate::tick::{TickGroup, TickId, time};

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
    /// The prerequisite that moved it from the one to the other; the oldest, if several do.
    pub demoted_by: Option<TickId>,
    /// Whether it has high priority, its own or a dependent's.
    pub high_priority: bool,
    /// Whether it runs at all: it and its level are enabled, and the role is one of its own.
    pub active: bool,
}

impl Schedule {
    pub(in crate::tick) fn placement(&mut self, slot: u32) -> Placement {
        self.place_marked();
        let cold = &self.cold[slot as usize];
        let demoted_by = (cold.group != cold.requested.group).then(|| {
            self.edges
                .of(slot, Prerequisites)
                .filter(|&prerequisite| self.demotion(prerequisite, slot) == cold.group)
                .min_by_key(|&prerequisite| self.serial(prerequisite))
        });
        Placement {
            requested_group: cold.requested.group,
            group: cold.group,
            end_group: cold.end_group(),
            demoted_by: demoted_by.flatten().map(|slot| self.id(slot)),
            high_priority: cold.high_priority,
            active: self.hot[slot as usize].is(Flags::ACTIVE),
        }
    }

    pub(in crate::tick) fn prerequisites(&self, id: TickId) -> impl Iterator<Item = TickId> {
        let slots = self.slot(id).into_iter().flat_map(|slot| self.edges.of(slot, Prerequisites));
        slots.map(|slot| self.id(slot))
    }

    pub(in crate::tick) fn explain(&mut self, out: &mut impl Write) -> fmt::Result {
        self.place_marked();
        let mut slots: Vec<u32> = self.slots().collect();
        slots.sort_unstable_by_key(|&slot| {
            let cold = &self.cold[slot as usize];
            cold.phase().key(cold.high_priority, self.serial(slot))
        });
        let mut heading = None;
        for slot in slots {
            let phase = self.cold[slot as usize].phase();
            match phase {
                _ if heading.replace(phase) == Some(phase) => {}
                Phase { collection: 0, group } => writeln!(out, "{group:?}")?,
                Phase { collection, group } => writeln!(out, "{group:?}, collection {collection}")?,
            }
            self.explain_tick(slot, out)?;
        }
        Ok(())
    }

    fn explain_tick(&mut self, slot: u32, out: &mut impl Write) -> fmt::Result {
        let placement = self.placement(slot);
        let (hot, cold) = (&self.hot[slot as usize], &self.cold[slot as usize]);
        let interval = self.timing[slot as usize].interval;
        let mut prerequisites: Vec<u32> = self.edges.of(slot, Prerequisites).collect();
        prerequisites.sort_unstable_by_key(|&slot| self.serial(slot));
        let names: Vec<&str> =
            prerequisites.iter().map(|&slot| &*self.cold[slot as usize].name).collect();
        let demotion = placement.demoted_by.and_then(|id| self.name(id));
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
            note(!cold.roles.contains(self.role), "not in this role"),
            note(!self.levels.is_enabled(cold.level), "level disabled"),
        ];
        write!(out, "  {}", cold.name)?;
        for (index, note) in notes.into_iter().flatten().enumerate() {
            write!(out, "{} {note}", if index == 0 { ':' } else { ';' })?;
        }
        writeln!(out)
    }
}
