//! Keeps the active ticks apart by when they run, so that a pass never sees one that is not due.
//!
//! An indexed tick is in exactly one sorted list, or has an interval and is in a timing wheel. A
//! wheel also keeps the stale entries of ticks that have changed, until they come due.

use super::graph::Graph;
use super::pass::Pass;
use super::record::{Flags, Hot, Timing};
use crate::slots::push_lean;
use crate::tick::queues::{Entry, SortedList, Wheel};
use crate::tick::types::FrameKind;

#[derive(Default)]
pub(super) struct Index {
    /// The ticks of every normal frame and no other. That is most ticks, so a pass walks this list
    /// in place.
    pub(super) normal: SortedList,
    /// The ticks of every frame, paused ones included.
    when_paused: SortedList,
    by_sub_frame: Vec<SortedList>,
    /// The ticks with intervals, in one wheel for each of the two `Times`.
    sleeping: [Wheel<Entry>; 2],
    /// The slots whose key or list may be out of date.
    pub(super) to_index: Vec<u32>,
}

impl Index {
    /// Notes that `slot` may have to be indexed anew.
    pub(super) fn request(&mut self, graph: &mut Graph, slot: u32) {
        graph.enqueue(slot, Flags::TO_INDEX, &mut self.to_index);
    }

    /// The list that a tick belongs in. One with an interval has none.
    fn list_of(&mut self, tick: &Hot) -> Option<&mut SortedList> {
        if tick.is(Flags::INTERVAL) {
            None
        } else if tick.is(Flags::SUB_FRAME) {
            let index = usize::from(tick.sub_frame);
            if self.by_sub_frame.len() <= index {
                self.by_sub_frame.resize_with(index + 1, SortedList::default);
            }
            Some(&mut self.by_sub_frame[index])
        } else if tick.is(Flags::WHEN_PAUSED) {
            Some(&mut self.when_paused)
        } else {
            Some(&mut self.normal)
        }
    }

    /// Indexes an active tick under `key`.
    pub(super) fn insert(&mut self, graph: &mut Graph, slot: u32, key: u64) {
        let (tick, timing) = (&mut graph.hot[slot], &mut graph.timing[slot]);
        debug_assert!(tick.is(Flags::ACTIVE) && !tick.is(Flags::INDEXED));
        timing.key = key;
        tick.flags |= Flags::INDEXED | Flags::MUST_CHECK;
        match self.list_of(tick) {
            Some(list) => list.add(Entry { key, slot }),
            None => self.sleep(tick, timing, slot),
        }
    }

    /// Takes a tick out of the index, if it is in it.
    pub(super) fn remove(&mut self, graph: &mut Graph, slot: u32) {
        let tick = &mut graph.hot[slot];
        if tick.is(Flags::INDEXED)
            && !tick.is(Flags::UNLISTED)
            && let Some(list) = self.list_of(tick)
        {
            list.remove(graph.timing[slot].key);
        }
        tick.flags -= Flags::INDEXED | Flags::UNLISTED;
    }

    /// Puts a tick with an interval into its wheel, until it is due.
    #[inline(always)]
    pub(super) fn sleep(&mut self, tick: &Hot, timing: &Timing, slot: u32) {
        self.sleeping[tick.clock()].push(timing.due(), Entry { key: timing.key, slot });
    }

    /// Empties the queue, which the schedule has worked through, and gives back spare memory.
    pub(super) fn finish_changes(&mut self, graph: &Graph) {
        self.to_index.clear();
        if graph.is_oversized(&self.to_index) {
            self.to_index = Vec::new();
        }
        if self.sleeping.iter().any(|wheel| wheel.is_mostly_stale(graph.hot.slot_count())) {
            self.refill_wheels(graph);
        }
    }

    /// Leaves the wheels with one entry for each indexed tick that has an interval.
    pub(super) fn refill_wheels(&mut self, graph: &Graph) {
        for (clock, wheel) in self.sleeping.iter_mut().enumerate() {
            let sleepers = graph.hot.iter().filter(|(_, tick)| {
                tick.is(Flags::INDEXED | Flags::INTERVAL) && tick.clock() == clock
            });
            let slots = sleepers.map(|(id, _)| id.index);
            wheel.refill(slots.map(|slot| (graph.timing[slot].due(), graph.entry(slot))));
        }
    }

    /// Sorts the lists, and appends to `due` what the pass runs beside the `normal` list.
    pub(super) fn gather_due(&mut self, pass: &Pass, due: &mut Vec<Entry>) {
        let Self { normal, when_paused, by_sub_frame, sleeping, .. } = self;
        let lists = by_sub_frame.iter_mut().chain([normal, &mut *when_paused]);
        lists.for_each(SortedList::apply_changes);
        if let Some(sub_frame) = pass.sub_frame {
            let lists = by_sub_frame.iter().zip(0..=u8::MAX);
            let included = lists.filter(|&(_, number)| sub_frame.includes(number));
            included.for_each(|(list, _)| due.extend_from_slice(list.entries()));
        }
        if let Some(kind) = pass.kind.filter(|&kind| kind != FrameKind::TimeOnly) {
            due.extend_from_slice(when_paused.entries());
            // The dispatcher skips stale entries, since it has to fetch each record anyway.
            let wheels = sleeping.iter_mut().zip(pass.now);
            for (wheel, now) in wheels.skip(usize::from(kind == FrameKind::Paused)) {
                wheel.drain(now, |_, entry| _ = push_lean(due, entry));
            }
        }
    }
}

#[cfg(any(test, feature = "validate"))]
impl Index {
    /// Checks that every active tick is indexed under the right key, or is queued to be.
    pub(super) fn validate_keys(&self, graph: &Graph) {
        graph.validate_queue(Flags::TO_INDEX, &self.to_index);
        for slot in graph.slots() {
            let tick = &graph.hot[slot];
            let is_indexed = tick.is(Flags::INDEXED);
            assert!(tick.is(Flags::ACTIVE) || !is_indexed, "the inactive tick {slot} is indexed");
            if tick.is(Flags::ACTIVE) && !tick.flags.intersects(Flags::TO_PLACE | Flags::TO_INDEX) {
                assert!(is_indexed, "the active tick {slot} is neither indexed nor queued");
                assert_eq!(graph.timing[slot].key, graph.wanted_key(slot), "tick {slot}'s key");
            }
        }
    }

    /// Checks the lists and wheels against the records. During a frame, the dispatcher and the
    /// frame hold some of their entries, so this is for between frames.
    pub(super) fn validate_entries(&self, graph: &Graph) {
        let mut entries = vec![0; graph.hot.slot_count()];
        let kinds = Flags::INDEXED | Flags::INTERVAL | Flags::SUB_FRAME | Flags::WHEN_PAUSED;
        let lists = [(&self.normal, Flags::empty(), 0), (&self.when_paused, Flags::WHEN_PAUSED, 0)];
        let by_sub_frame = self.by_sub_frame.iter().zip(0..=u8::MAX);
        let by_sub_frame = by_sub_frame.map(|(list, number)| (list, Flags::SUB_FRAME, number));
        for (list, kind, sub_frame) in lists.into_iter().chain(by_sub_frame) {
            let is_own = |entry: &Entry| entry.key != super::Key(entry.key).of_followers();
            for entry @ Entry { slot, .. } in list.validate().into_iter().filter(is_own) {
                let tick = &graph.hot[slot];
                assert_eq!(
                    (graph.entry(slot), tick.flags & kinds, tick.sub_frame),
                    (entry, kind | Flags::INDEXED, sub_frame),
                    "the entry and the list of tick {slot}"
                );
                entries[slot as usize] += 1;
            }
        }
        for (clock, wheel) in self.sleeping.iter().enumerate() {
            for (due, entry @ Entry { slot, .. }) in wheel.validate() {
                let tick = &graph.hot[slot];
                let is_current = entry == graph.entry(slot) && due == graph.timing[slot].due();
                if is_current && tick.is(Flags::INDEXED | Flags::INTERVAL) && tick.clock() == clock
                {
                    // A tick may be in its wheel twice. The due list drops the second entry.
                    entries[slot as usize] = 1;
                }
            }
        }
        for (slot, count) in (0..).zip(entries) {
            let tick = &graph.hot[slot];
            let is_listed = tick.is(Flags::INDEXED) && !tick.is(Flags::UNLISTED);
            assert_eq!(count, u32::from(is_listed), "the entries of tick {slot} in the index");
        }
    }
}
