//! Where the instances of primitives are kept.
//!
//! All instances lie in one stream, in which each primitive has a run. Each 64 of a run make a
//! *group*, whose bounds a renderer tests before it looks at any of them. Those bounds are of the
//! instances alone, so moving or editing the primitive changes no group.

use std::collections::BTreeMap;
use std::hash::Hasher;

use bytemuck::{Zeroable, bytes_of};
use framewright_jobs::Scheduler;
use framewright_shaders::Stream;
use framewright_shaders::internal::{InstanceGroup, Marks, RunAllocator};
use glam::Vec3;

use super::packing::pack;
use super::{MeshInstance, SceneError};
use crate::hash::StateHasher;
use crate::math::Bounds;
use crate::packet::{FramePacket, InstanceRange, MeshInstanceRecord};

const GROUP: usize = InstanceGroup::SIZE as usize;

/// How many records the least storage binding holds.
const LEAST_LIMIT: usize = 1 << 22;

/// The instances of one primitive.
#[derive(Debug, Default)]
struct Run {
    /// The index of its first record.
    first: usize,
    len: usize,
    /// How many records are set aside for it.
    capacity: usize,
    /// The index of each of its groups.
    groups: Vec<u32>,
    /// Whether any of them has had a mirroring scale.
    may_mirror: bool,
}

#[derive(Debug, Default)]
pub(super) struct InstanceRuns {
    /// By the primitive's slot.
    runs: BTreeMap<usize, Run>,
    /// What lies between the runs means nothing.
    records: Stream<MeshInstanceRecord>,
    allocator: RunAllocator,
    /// The sum of the runs' capacities.
    reserved: usize,
    /// The sum of their lengths.
    live: usize,
    /// For each slot up to the last that has a run.
    ranges: Stream<InstanceRange>,
    /// In any order, without gaps.
    groups: Stream<InstanceGroup>,
    /// The groups whose bounds must be measured again.
    unmeasured: Marks,
}

impl InstanceRuns {
    /// A primitive's records, with the index of the first.
    pub(super) fn of(&self, slot: usize) -> Option<(usize, &[MeshInstanceRecord])> {
        self.runs.get(&slot).map(|run| (run.first, &self.records[run.first..][..run.len]))
    }

    /// A primitive's groups, as of the last [`measure`](Self::measure), each with its records.
    pub(super) fn groups_of(
        &self,
        slot: usize,
    ) -> impl Iterator<Item = (&InstanceGroup, &[MeshInstanceRecord])> {
        let indices = self.runs.get(&slot).into_iter().flat_map(|run| &run.groups);
        let groups = indices.map(|&index| &self.groups[index as usize]);
        groups.map(|group| (group, &self.records[group.first as usize..][..group.count as usize]))
    }

    /// The slots whose runs have moved, or changed their length, since the last packet.
    pub(super) fn changed_ranges(&self) -> &Marks {
        self.ranges.marks()
    }

    pub(super) fn may_mirror(&self, slot: usize) -> bool {
        self.runs.get(&slot).is_some_and(|run| run.may_mirror)
    }

    /// Gives a primitive `len` instances, and writes those from `at` on. They have been checked,
    /// and they include all that are new.
    pub(super) fn write(
        &mut self,
        slot: usize,
        len: usize,
        at: usize,
        instances: &[impl Copy + Into<MeshInstance>],
    ) -> Result<(), SceneError> {
        let grows = self.runs.get(&slot).is_none_or(|run| run.capacity < len);
        if grows && self.records.len() + len + len / 8 > Stream::<MeshInstanceRecord>::MAX_LEN {
            return Err(SceneError::Full("instance"));
        }
        let mut run = self.runs.remove(&slot).unwrap_or_default();
        let old = (run.first, run.len);
        self.reserve(&mut run, len);
        self.live = self.live + len - std::mem::replace(&mut run.len, len);
        self.fit_groups(slot, &mut run, old);

        for (nth, instance) in (at..).zip(instances.iter().map(|&it| it.into())) {
            let record = instance.record();
            if bytes_of(&self.records[run.first + nth]) != bytes_of(&record) {
                self.records[run.first + nth] = record;
                self.unmeasured.insert(run.groups[nth / GROUP] as usize);
            }
            run.may_mirror |= instance.scale.is_negative_bitmask().count_ones() % 2 == 1;
        }
        self.publish(slot, run);
        self.trim();
        Ok(())
    }

    /// Makes a run's capacity suit `len`. A run that has to move takes an eighth more than it needs.
    fn reserve(&mut self, run: &mut Run, len: usize) {
        let Run { first, capacity, .. } = *run;
        let end = (first + capacity) as u32;
        if len < capacity / 2 {
            self.allocator.free((first + len) as u32, (capacity - len) as u32);
            run.capacity = len;
        } else if len <= capacity {
            return;
        } else if capacity > 0 && self.allocator.extend(end, (len - capacity) as u32) {
            run.capacity = len;
        } else {
            self.allocator.free(first as u32, capacity as u32);
            run.capacity = if capacity == 0 { len } else { len + len / 8 };
            run.first = self.allocator.allocate(run.capacity as u32) as usize;
        }
        self.reserved = self.reserved + run.capacity - capacity;
        self.records.resize(self.records.len().max(self.allocator.end() as usize));
        if run.capacity == 0 {
            run.first = 0;
        } else {
            self.move_records(first, run.first, run.len.min(len));
        }
    }

    fn move_records(&mut self, from: usize, to: usize, count: usize) {
        if from != to {
            let (records, marks) = self.records.parts_mut();
            records.copy_within(from..from + count, to);
            marks.extend(to..to + count);
        }
    }

    /// Adds, removes and rewrites the groups of a run that is out of `runs`, and whose start and
    /// length were `old`.
    fn fit_groups(&mut self, slot: usize, run: &mut Run, (old_first, old_len): (usize, usize)) {
        while run.groups.len() > run.len.div_ceil(GROUP) {
            let index = run.groups.pop().expect("there are too many") as usize;
            // The last group of all takes the place of the one that goes.
            let last = self.groups.len() - 1;
            if index != last {
                let moved = self.groups[last];
                let owner = self.runs.get_mut(&(moved.primitive as usize)).unwrap_or(run);
                owner.groups[moved.before as usize / GROUP] = index as u32;
                self.groups[index] = moved;
                self.unmeasured.insert(index);
            }
            self.unmeasured.remove(last);
            self.groups.resize(last);
        }
        let unchanged = if run.first == old_first { old_len.min(run.len) / GROUP } else { 0 };
        for nth in unchanged..run.len.div_ceil(GROUP) {
            if nth == run.groups.len() {
                run.groups.push(self.groups.len() as u32);
                self.groups.push(InstanceGroup::zeroed());
            }
            let (index, before) = (run.groups[nth] as usize, nth * GROUP);
            let group = InstanceGroup {
                primitive: slot as u32,
                first: (run.first + before) as u32,
                count: (run.len - before).min(GROUP) as u32,
                before: before as u32,
                ..self.groups[index]
            };
            if self.groups[index] != group {
                self.groups[index] = group;
                self.unmeasured.insert(index);
            }
        }
    }

    /// Puts a run back among the others.
    fn publish(&mut self, slot: usize, run: Run) {
        self.ranges.resize(self.ranges.len().max(slot + 1));
        let range = InstanceRange { first: run.first as u32, count: run.len as u32 };
        self.ranges.set_if_changed(slot, range);
        self.runs.insert(slot, run);
    }

    /// Takes away a primitive's run, if it has one.
    pub(super) fn remove(&mut self, slot: usize) {
        let Some(mut run) = self.runs.remove(&slot) else { return };
        self.allocator.free(run.first as u32, run.capacity as u32);
        (self.reserved, self.live) = (self.reserved - run.capacity, self.live - run.len);
        let old = (run.first, std::mem::take(&mut run.len));
        self.fit_groups(slot, &mut run, old);
        self.ranges.set_if_changed(slot, InstanceRange::default());
        self.ranges.resize(self.runs.last_key_value().map_or(0, |(last, _)| last + 1));
        self.trim();
    }

    /// Cuts the stream after the last run. It first closes the gaps if they are most of it, which
    /// takes less time than it took to make them, or if they would take it past a device's limit.
    fn trim(&mut self) {
        let (end, limit) =
            (self.allocator.end() as usize, self.live.next_power_of_two().max(LEAST_LIMIT));
        if end > 4 * self.reserved + (1 << 16) || end > limit {
            let mut slots = Vec::from_iter(self.runs.iter().map(|(&slot, run)| (run.first, slot)));
            slots.sort_unstable();
            // All slide to the front, and then from the last on take their share of the room to grow.
            let mut packed = 0;
            for &(first, slot) in &slots {
                let len = self.runs[&slot].len;
                self.move_records(first, packed, len);
                packed += len;
            }
            // Half of what the limit leaves stays at the end, for new runs.
            let spare = ((limit - self.live) / 2).min(self.live / 8) as u64;
            let capacity =
                |len: usize, live: usize| len + (len as u64 * spare / live.max(1) as u64) as usize;
            self.reserved = self.runs.values().map(|run| capacity(run.len, self.live)).sum();
            self.allocator = RunAllocator::default();
            self.allocator.allocate(self.reserved as u32);
            self.records.resize(self.records.len().max(self.reserved));
            let mut end = self.reserved;
            for (first, slot) in slots.into_iter().rev() {
                let mut run = self.runs.remove(&slot).expect("it was just listed");
                run.capacity = capacity(run.len, self.live);
                (packed, end) = (packed - run.len, end - run.capacity);
                run.first = if run.capacity == 0 { 0 } else { end };
                self.move_records(packed, end, run.len);
                let old = (first, run.len);
                self.fit_groups(slot, &mut run, old);
                self.publish(slot, run);
            }
        }
        self.records.resize(self.allocator.end() as usize);
    }

    /// Brings the groups' bounds up to date.
    pub(super) fn measure(&mut self) {
        for index in self.unmeasured.iter() {
            self.groups.set_if_changed(index, self.measured(self.groups[index]));
        }
        self.unmeasured.clear();
    }

    fn measured(&self, group: InstanceGroup) -> InstanceGroup {
        let (mut min, mut max, mut scale) = (Vec3::MAX, Vec3::MIN, Vec3::ZERO);
        for record in &self.records[group.first as usize..][..group.count as usize] {
            (min, max) = (min.min(record.position()), max.max(record.position()));
            scale = scale.max(record.scale().abs());
        }
        let Bounds { center, half_extent } = Bounds::from_min_max(min, max);
        // The last term allows for the rounding of the centre.
        let half_extent = half_extent + center.abs() * f32::EPSILON;
        InstanceGroup { center, half_extent, max_scale: scale.max_element(), ..group }
    }

    pub(super) fn take_changes(&mut self, scheduler: &Scheduler, packet: &mut FramePacket) {
        self.records.take_outline(&mut packet.instances);
        pack(scheduler, &self.records[..], &mut packet.instances);
        self.ranges.take_changes(&mut packet.instance_ranges);
        self.groups.take_changes(&mut packet.instance_groups);
    }

    pub(super) fn reserve_records(&mut self, instances: usize) {
        self.records.reserve_exact(instances);
    }

    pub(super) fn resend(&mut self) {
        self.records.resend();
        self.ranges.resend();
        self.groups.resend();
    }

    pub(super) fn hash_into(&self, hasher: &mut StateHasher) {
        for run in self.runs.values() {
            hasher.write_usize(run.len);
            hasher.write_pod(&self.records[run.first..][..run.len]);
        }
    }

    /// Checks the runs, their ranges and their groups. `slots` are those that should have a run.
    #[cfg(any(test, feature = "validate"))]
    pub(super) fn validate(&self, slots: impl Iterator<Item = usize>) {
        assert!(slots.eq(self.runs.keys().copied()), "the primitives with instances are wrong");
        let mut taken = Vec::from_iter(self.runs.values().map(|run| (run.first, run.capacity)));
        taken.retain(|(_, capacity)| *capacity > 0);
        taken.sort_unstable();
        assert!(taken.is_sorted_by(|a, b| a.0 + a.1 <= b.0), "two runs of instances overlap");
        assert_eq!(taken.last().map_or(0, |it| it.0 + it.1), self.records.len(), "the last run");
        assert_eq!(taken.iter().map(|it| it.1).sum::<usize>(), self.reserved, "reserved records");
        for (slot, range) in self.ranges.iter().enumerate() {
            let own = self.runs.get(&slot).map_or((0, 0), |run| (run.first, run.len));
            assert_eq!((range.first as usize, range.count as usize), own, "the range of {slot}");
        }
        for (&slot, run) in &self.runs {
            assert!(run.len <= run.capacity && run.groups.len() == run.len.div_ceil(GROUP));
            for (&index, before) in run.groups.iter().zip((0..).step_by(GROUP)) {
                let it = self.groups[index as usize];
                let found = [it.primitive, it.first, it.count, it.before].map(|it| it as usize);
                let count = GROUP.min(run.len - before);
                assert_eq!(found, [slot, run.first + before, count, before], "group {index}");
                let is_known = self.unmeasured.contains(index as usize) || it == self.measured(it);
                assert!(is_known, "the bounds of group {index} are out of date");
            }
        }
        let groups: usize = self.runs.values().map(|run| run.groups.len()).sum();
        assert_eq!(groups, self.groups.len(), "a group has no owner");
    }
}
