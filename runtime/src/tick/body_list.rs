//! The ticks' closures, by slot.
//!
//! A frame takes the whole list, so that it can call a closure where it lies while handing that
//! closure the rest of the ticks. What callbacks add and remove meanwhile waits in a queue, which
//! the frame applies before each batch: no new tick can run sooner than that.

use std::collections::VecDeque;

use crate::slots::push_lean;

pub(super) struct Bodies<B> {
    list: Vec<Option<B>>,
    changes: VecDeque<(u32, Option<B>)>,
    is_lent: bool,
}

impl<B> Default for Bodies<B> {
    fn default() -> Self {
        Self { list: Vec::new(), changes: VecDeque::new(), is_lent: false }
    }
}

impl<B> Bodies<B> {
    /// Whether a frame is running.
    #[inline]
    pub(super) fn is_lent(&self) -> bool {
        self.is_lent
    }

    /// Fills or empties a slot. Slots are first used in ascending order.
    pub(super) fn set(&mut self, slot: u32, body: Option<B>) {
        if self.is_lent {
            self.changes.push_back((slot, body));
        } else {
            store(&mut self.list, slot, body);
        }
    }

    pub(super) fn lend(&mut self) -> Vec<Option<B>> {
        self.is_lent = true;
        std::mem::take(&mut self.list)
    }

    /// Applies the queue. If dropping a closure panics, the rest stays queued.
    pub(super) fn update(&mut self, list: &mut Vec<Option<B>>) {
        while let Some((slot, body)) = self.changes.pop_front() {
            store(list, slot, body);
        }
    }

    pub(super) fn is_up_to_date(&self) -> bool {
        self.changes.is_empty()
    }

    pub(super) fn restore(&mut self, list: Vec<Option<B>>) {
        debug_assert!(self.is_up_to_date());
        (self.list, self.is_lent) = (list, false);
    }
}

fn store<B>(list: &mut Vec<Option<B>>, slot: u32, body: Option<B>) {
    match list.get_mut(slot as usize) {
        Some(place) => *place = body,
        None => _ = push_lean(list, body),
    }
}
