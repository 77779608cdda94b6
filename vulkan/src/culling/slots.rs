//! The order of the draw commands for opaque primitives.
//!
//! Each bin of each batch has a *slot*, which is the index of its command in every view. Slots are
//! sorted, so that commands which can share a call are neighbours, and so that their order never
//! changes. There are gaps among them, as in a packed-memory array, so that adding one moves few.

use std::ops::Range;

use framewright_shaders::Stream;
use framewright_shaders::internal::DrawSlot;

use crate::assets::MaterialState;

/// What commands must have in common for one call to draw them, even with indexed materials.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct DrawState {
    pub(crate) material: MaterialState,
    pub(crate) mirrored: bool,
    /// The page of the geometry.
    pub(crate) page: u32,
}

/// What slots are sorted by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct SlotKey {
    pub(super) state: DrawState,
    pub(super) material: u32,
    pub(super) mesh: u32,
    pub(super) lod: u32,
}

/// How much full slots are spread out when all are laid out again.
const SPREAD: f64 = 1.6;
/// The share of all slots that may be full. A shorter stretch may be fuller.
const MOST_FULL: f64 = 0.8;

fn is_gap(slot: &DrawSlot) -> bool {
    slot.indices.index_count == 0
}

/// The keys of a stream of slots. Every method takes that stream.
#[derive(Debug, Default)]
pub(super) struct SlotOrder {
    /// In ascending order. A gap has any key that keeps them so.
    keys: Vec<SlotKey>,
    /// How many slots are no gaps.
    full: usize,
}

impl SlotOrder {
    pub(super) fn remove(&mut self, slots: &mut Stream<DrawSlot>, key: SlotKey) {
        let first = self.keys.partition_point(|it| *it < key);
        let at = (first..slots.len()).find(|&at| !is_gap(&slots[at])).expect("the key has a slot");
        debug_assert_eq!(self.keys[at], key);
        slots[at] = DrawSlot::default();
        self.full -= 1;
    }

    /// Gives slots to keys that have none, and shrinks the stream if it is mostly gaps.
    pub(super) fn add(&mut self, slots: &mut Stream<DrawSlot>, added: &[(SlotKey, DrawSlot)]) {
        self.full += added.len();
        let len = slots.len();
        if added.len() > len / 16
            || self.full < len / 4
            || self.full as f64 > MOST_FULL * len as f64
        {
            let all = self.gather(slots, 0..len, added);
            let len = (all.len() as f64 * SPREAD).ceil() as usize;
            slots.resize(len);
            self.keys.resize(len, SlotKey::default());
            self.keys.shrink_to(2 * len);
            self.spread(slots, 0..len, &all);
        } else {
            added.iter().for_each(|&it| self.insert(slots, it));
        }
    }

    fn insert(&mut self, slots: &mut Stream<DrawSlot>, (key, slot): (SlotKey, DrawSlot)) {
        let (len, after) = (slots.len(), self.keys.partition_point(|it| *it < key));
        let mut beside = after.saturating_sub(1)..len.min(after + 1);
        if let Some(at) = beside.rfind(|&at| is_gap(&slots[at])) {
            (self.keys[at], slots[at]) = (key, slot);
            return;
        }
        // The shortest stretch around it that has room is spread evenly. The whole always has.
        let levels = len.next_power_of_two().ilog2();
        let stretch = |level: u32| {
            let start = after.min(len - 1) >> level << level;
            start..len.min(start + (1 << level))
        };
        let has_room = |&level: &u32| {
            let full = slots[stretch(level)].iter().filter(|it| !is_gap(it)).count() + 1;
            let most = 1.0 - (1.0 - MOST_FULL) * f64::from(level) / f64::from(levels);
            full as f64 <= most * stretch(level).len() as f64
        };
        let stretch = stretch((2..levels).find(has_room).unwrap_or(levels));
        let all = self.gather(slots, stretch.clone(), &[(key, slot)]);
        self.spread(slots, stretch, &all);
    }

    /// The full slots of a stretch together with `added`, in order.
    fn gather(
        &self,
        slots: &[DrawSlot],
        stretch: Range<usize>,
        added: &[(SlotKey, DrawSlot)],
    ) -> Vec<(SlotKey, DrawSlot)> {
        let held = stretch.map(|at| (self.keys[at], slots[at])).filter(|it| !is_gap(&it.1));
        let mut all = Vec::from_iter(held.chain(added.iter().copied()));
        all.sort_by_key(|it| it.0);
        all
    }

    fn spread(
        &mut self,
        slots: &mut Stream<DrawSlot>,
        stretch: Range<usize>,
        all: &[(SlotKey, DrawSlot)],
    ) {
        let place = |nth: usize| {
            stretch.start + (nth as u64 * stretch.len() as u64 / all.len() as u64) as usize
        };
        for (nth, &(key, slot)) in all.iter().enumerate() {
            self.keys[place(nth)..place(nth + 1)].fill(key);
            slots.set_if_changed(place(nth), slot);
            (place(nth) + 1..place(nth + 1))
                .for_each(|at| slots.set_if_changed(at, DrawSlot::default()));
        }
    }

    /// Divides the slots into runs that begin and end with a full one, each with its first key. A
    /// run has one state, and one material if `splits` says so of that state. None is longer than
    /// `most`.
    pub(super) fn runs<'a>(
        &'a self,
        slots: &'a [DrawSlot],
        most: usize,
        splits: impl Fn(&DrawState) -> bool + 'a,
    ) -> impl Iterator<Item = (SlotKey, Range<usize>)> + 'a {
        let mut next = 0;
        std::iter::from_fn(move || {
            let start = (next..slots.len()).find(|&at| !is_gap(&slots[at]))?;
            let (key, keys) = (self.keys[start], &self.keys[start..]);
            let splits = splits(&key.state);
            let joins =
                |it: &SlotKey| it.state == key.state && !(splits && it.material != key.material);
            // The search doubles its reach, so that a short run touches few cache lines.
            let (end, mut reach) = (keys.len().min(most), 1);
            while reach < end && joins(&keys[reach]) {
                reach *= 2;
            }
            next = start + reach / 2 + keys[reach / 2..reach.min(end)].partition_point(joins);
            Some((key, start..(start..next).rfind(|&at| !is_gap(&slots[at]))? + 1))
        })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use framewright_shaders::Delta;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// The slot names its key, through its batch.
    fn entry(number: u32) -> (SlotKey, DrawSlot) {
        let state = DrawState { page: number / 100, ..Default::default() };
        let mut slot = DrawSlot { batch: number, ..Default::default() };
        slot.indices.index_count = 3;
        (SlotKey { state, material: number / 10, mesh: number, lod: 0 }, slot)
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 64,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn runs_hold_the_keys_of_a_sorted_set_in_order(
            frames in prop::collection::vec((0..300u32, prop_oneof![9 => 1..4u32, 1 => 1..300u32]), 1..150),
            most in prop_oneof![Just(1), Just(7), Just(usize::MAX)],
        ) {
            let (mut order, mut slots, mut model) = (SlotOrder::default(), Stream::new(), BTreeSet::new());
            for (first, count) in frames {
                let (removed, added): (Vec<_>, Vec<_>) = (first..first + count).partition(|it| model.contains(it));
                removed.iter().for_each(|&it| order.remove(&mut slots, entry(it).0));
                order.add(&mut slots, &Vec::from_iter(added.iter().map(|&it| entry(it))));
                model = &model ^ &BTreeSet::from_iter(first..first + count);

                prop_assert!(slots.len() <= 4 * model.len() + 3);
                let (mut found, mut runs) = (Vec::new(), 0);
                for (key, run) in order.runs(&slots, most, |state| state.page == 1) {
                    let full = Vec::from_iter(slots[run.clone()].iter().filter(|it| !is_gap(it)).map(|it| it.batch));
                    let divisor = if key.state.page == 1 { 10 } else { 100 };
                    prop_assert!(run.len() <= most && full.iter().all(|it| it / divisor == key.mesh / divisor));
                    found.extend(full);
                    runs += 1;
                }
                prop_assert!(found.iter().eq(&model));
                let kinds = BTreeSet::from_iter(model.iter().map(|it| if it / 100 == 1 { it / 10 } else { it / 100 }));
                prop_assert!(most < usize::MAX || runs == kinds.len());
            }
        }
    }

    #[test]
    fn adding_many_in_one_place_moves_few_slots_each_on_average() {
        let (mut order, mut slots, mut delta) =
            (SlotOrder::default(), Stream::new(), Delta::default());
        order.add(&mut slots, &Vec::from_iter((0..20_000).map(|it| entry(it * 100_000))));
        slots.take_changes(&mut delta);
        let moved = (1..=4000).map(|number| {
            order.add(&mut slots, &[entry(1_000_000_000 + number)]);
            slots.take_changes(&mut delta);
            delta.records().len()
        });
        assert!(moved.sum::<usize>() < 4000 * 400);
    }
}
