//! Concurrent ticks between their `prepare` and their `finalize`. Each such stretch is a *flight*.

use super::schedule::Schedule;
use super::{TickGroup, TickId};
use crate::slots::push_lean;

/// A tick that is removed in flight keeps its slot and its closures until it has landed.
#[derive(Clone, Copy)]
pub(super) struct Flight {
    pub(super) id: TickId,
    /// The group at whose close it is joined at the latest.
    pub(super) ends: TickGroup,
}

#[derive(Default)]
pub(super) struct Flights {
    /// By number. The last has not landed, so the numbers of the newest are used again.
    flights: Vec<Option<Flight>>,
    /// The numbers of those that are about to land, the oldest tick first, and how many have.
    selected: Vec<u32>,
    landed: usize,
}

impl Flights {
    pub(super) fn next_number(&self) -> u32 {
        self.flights.len() as u32
    }

    pub(super) fn add(&mut self, flight: Flight) {
        push_lean(&mut self.flights, Some(flight));
    }

    /// Selects those that the tick in `slot` waits for.
    pub(super) fn select_before(&mut self, slot: u32, schedule: &Schedule) {
        self.selected.clear();
        schedule.flights_before(slot).for_each(|number| _ = push_lean(&mut self.selected, number));
        self.sort_selected(schedule);
    }

    /// Selects those that must be over when `group` closes, and says whether there are any.
    pub(super) fn select_ending_by(&mut self, group: TickGroup, schedule: &Schedule) -> bool {
        self.selected.clear();
        for (number, flight) in (0..).zip(&self.flights) {
            if flight.is_some_and(|flight| flight.ends <= group) {
                push_lean(&mut self.selected, number);
            }
        }
        self.sort_selected(schedule);
        !self.selected.is_empty()
    }

    fn sort_selected(&mut self, schedule: &Schedule) {
        let serial = |flight: Flight| schedule.serial(flight.id.0.index);
        self.selected.sort_unstable_by_key(|&number| self.flights[number as usize].map(serial));
        self.landed = 0;
    }

    pub(super) fn selected(&self) -> &[u32] {
        &self.selected[self.landed..]
    }

    /// Lands the next of the selected flights, and returns its number and its tick.
    pub(super) fn next_selected(&mut self) -> Option<(u32, TickId)> {
        let number = *self.selected.get(self.landed)?;
        let flight = self.flights[number as usize].take()?;
        self.landed += 1;
        while self.flights.pop_if(|last| last.is_none()).is_some() {}
        Some((number, flight.id))
    }
}
