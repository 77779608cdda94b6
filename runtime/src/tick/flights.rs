//! Concurrent ticks between their `prepare` and their `finalize`.

use super::TickGroup;
use super::pool::push_lean;
use super::schedule::Turn;

/// It owns the tick's body, so that the tick can be removed meanwhile and still be finalized.
pub(super) struct Flight<B> {
    pub(super) turn: Turn,
    pub(super) serial: u64,
    /// The group at whose close it is joined at the latest.
    pub(super) ends: TickGroup,
    pub(super) body: B,
}

pub(super) struct Flights<B> {
    /// By number. It starts over whenever all have landed.
    flights: Vec<Option<Flight<B>>>,
    airborne: usize,
    /// The numbers of those that are about to land, the oldest tick first, and how many have.
    selected: Vec<u32>,
    landed: usize,
}

impl<B> Default for Flights<B> {
    fn default() -> Self {
        Self { flights: Vec::new(), airborne: 0, selected: Vec::new(), landed: 0 }
    }
}

impl<B> Flights<B> {
    pub(super) fn next_number(&self) -> u32 {
        self.flights.len() as u32
    }

    pub(super) fn add(&mut self, flight: Flight<B>) {
        push_lean(&mut self.flights, Some(flight));
        self.airborne += 1;
    }

    pub(super) fn select(&mut self, numbers: impl Iterator<Item = u32>) {
        self.selected.clear();
        numbers.for_each(|number| _ = push_lean(&mut self.selected, number));
        self.sort_selected();
    }

    /// Selects those that must be over when `group` closes, and says whether there are any.
    pub(super) fn select_ending_by(&mut self, group: TickGroup) -> bool {
        self.selected.clear();
        for (number, flight) in (0..).zip(&self.flights) {
            if flight.as_ref().is_some_and(|flight| flight.ends <= group) {
                push_lean(&mut self.selected, number);
            }
        }
        self.sort_selected();
        !self.selected.is_empty()
    }

    fn sort_selected(&mut self) {
        let serial = |number: u32| self.flights[number as usize].as_ref().map(|f| f.serial);
        self.selected.sort_unstable_by_key(|&number| serial(number));
        self.landed = 0;
    }

    pub(super) fn selected(&self) -> &[u32] {
        &self.selected[self.landed..]
    }

    pub(super) fn next_selected(&mut self) -> Option<Flight<B>> {
        let flight = self.flights[*self.selected.get(self.landed)? as usize].take();
        self.landed += 1;
        self.airborne -= 1;
        if self.airborne == 0 {
            self.flights.clear();
        }
        flight
    }
}
