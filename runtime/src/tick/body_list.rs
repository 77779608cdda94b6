//! The ticks' closures, by slot.
//!
//! A frame takes the whole list out of the `Ticks`, so that it can call a closure in place and still
//! hand it `&mut Ticks`. The closures that callbacks add and remove meanwhile wait in a queue. The
//! frame applies the queue before each round, and no new tick can run sooner than that.

use std::collections::VecDeque;

use crate::slots::push_lean;

pub(super) struct Bodies<B> {
    list: Vec<Option<B>>,
    /// Slots to fill or empty, in order.
    changes: VecDeque<(u32, Option<B>)>,
    is_in_frame: bool,
}

impl<B> Default for Bodies<B> {
    fn default() -> Self {
        Self { list: Vec::new(), changes: VecDeque::new(), is_in_frame: false }
    }
}

impl<B> Bodies<B> {
    /// Whether a frame is running.
    #[inline]
    pub(super) fn is_in_frame(&self) -> bool {
        self.is_in_frame
    }

    /// Fills or empties a slot. Slots are first used in ascending order.
    pub(super) fn set(&mut self, slot: u32, body: Option<B>) {
        if self.is_in_frame {
            self.changes.push_back((slot, body));
        } else {
            store(&mut self.list, slot, body);
        }
    }

    /// Takes the list for a frame, which gives it back through `restore`.
    pub(super) fn take(&mut self) -> Vec<Option<B>> {
        self.is_in_frame = true;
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
        (self.list, self.is_in_frame) = (list, false);
    }

    /// The slots that have a closure, between frames.
    #[cfg(any(test, feature = "validate"))]
    pub(super) fn slots(&self) -> impl Iterator<Item = u32> {
        (0..).zip(&self.list).filter(|(_, body)| body.is_some()).map(|(slot, _)| slot)
    }
}

fn store<B>(list: &mut Vec<Option<B>>, slot: u32, body: Option<B>) {
    match list.get_mut(slot as usize) {
        Some(place) => *place = body,
        None => _ = push_lean(list, body),
    }
}
