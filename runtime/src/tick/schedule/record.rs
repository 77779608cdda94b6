//! What is stored for each tick, in three records by how often a frame reads them.

use std::borrow::Cow;

use crate::slots::NONE;
use crate::tick::types::time::{self, Flicks};
use crate::tick::types::{Roles, TickDesc, TickError, TickGroup, not_negative};

/// One group of one level collection. Phases run in ascending order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::tick) struct Phase {
    pub(in crate::tick) collection: u8,
    pub(in crate::tick) group: TickGroup,
}

/// A tick's place in the run order. From the highest bits down:
///
/// | Bits | Hold |
/// |---|---|
/// | 56 to 63 | The collection |
/// | 53 to 55 | The group |
/// | 52 | Zero for high priority |
/// | 2 to 51 | The serial number, which counts registrations |
/// | 1 | Set in the entries of followers, which carry their leader's key |
/// | 0 | Set if the tick is [special](Self::is_special) |
#[derive(Clone, Copy, Debug)]
pub(in crate::tick) struct Key(pub(in crate::tick) u64);

const PRIORITY_BIT: u32 = 52;

impl Key {
    /// The tick's place in the order of registration.
    pub(super) fn serial(self) -> u64 {
        (self.0 & ((1 << PRIORITY_BIT) - 1)) >> 2
    }

    /// The key under which this tick's followers are listed.
    pub(super) fn of_followers(self) -> u64 {
        self.0 | 2
    }

    /// Whether the tick has an interval or a sub-frame, or is concurrent. Such a tick never takes
    /// the fast path, and the key says so before its records have been fetched.
    #[inline(always)]
    pub(in crate::tick) fn is_special(self) -> bool {
        self.0 & 1 == 1
    }

    pub(in crate::tick) fn is_high_priority(self) -> bool {
        self.0 >> PRIORITY_BIT & 1 == 0
    }
}

impl Phase {
    pub(super) fn key(self, high_priority: bool, serial: u64) -> u64 {
        let rank = u64::from(self.collection) << 4 | (self.group as u64) << 1;
        (rank | u64::from(!high_priority)) << PRIORITY_BIT | serial << 2
    }

    /// The keys of this phase are below this, and those of later phases are not.
    pub(super) fn end_key(self) -> u64 {
        self.key(true, 0) + (2 << PRIORITY_BIT)
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    pub(super) struct Flags: u16 {
        /// The tick and its level are enabled, and the world's role is one of the tick's.
        const ACTIVE = 1;
        /// The tick is in the index, under the key in its `Timing`.
        const INDEXED = 1 << 1;
        const WHEN_PAUSED = 1 << 2;
        const SUB_FRAME = 1 << 3;
        const INTERVAL = 1 << 4;
        const CONCURRENT = 1 << 5;
        const SCRIPT = 1 << 6;
        /// A prerequisite may still have to run when this tick is reached. Without this flag, the
        /// tick is dispatched with no look at its edges.
        const MUST_CHECK = 1 << 7;
        /// The tick has been reached, and waits for prerequisites.
        const WAITING = 1 << 8;
        /// A dependent is waiting for the tick.
        const AWAITED = 1 << 9;
        /// From the start of `prepare` until `finalize`. Until then the slot is not reused, even if
        /// the tick is removed.
        const IN_FLIGHT = 1 << 10;
        /// The slot is queued to have its group and priority worked out.
        const TO_PLACE = 1 << 11;
        /// The slot is queued to be indexed.
        const TO_INDEX = 1 << 12;
        /// The slot is queued to have its leader worked out.
        const TO_ORDER = 1 << 13;
        /// The tick is a follower: it is listed behind a leader.
        const FOLLOWS = 1 << 14;
        /// The tick is indexed but has no entry under its own key, because it is a follower or has
        /// only just been detached.
        const UNLISTED = 1 << 15;

        /// A slot stays on its queues when its tick is removed, so these flags stay too.
        const QUEUED = Self::TO_PLACE.bits() | Self::TO_INDEX.bits() | Self::TO_ORDER.bits();
    }
}

/// What a frame reads of every tick that it runs. With its generation it takes 16 bytes, and the
/// cost of a frame follows that size.
pub(super) struct Hot {
    /// The stamp of the last pass that dispatched or postponed the tick.
    pub(super) done: u32,
    pub(super) dilation: f32,
    pub(super) flags: Flags,
    /// The sub-frame that the tick is bound to, if it has the flag `SUB_FRAME`.
    pub(super) sub_frame: u8,
}

const _: () = assert!(size_of::<crate::slots::Slot<Hot>>() == 16);

impl Hot {
    #[inline(always)]
    pub(super) fn is(&self, flags: Flags) -> bool {
        self.flags.contains(flags)
    }

    /// Whether the tick is indexed to run on the game thread, in every normal frame and no other.
    #[inline]
    pub(super) fn is_regular(&self) -> bool {
        let irregular = Flags::INTERVAL | Flags::SUB_FRAME | Flags::WHEN_PAUSED | Flags::CONCURRENT;
        self.flags & (irregular | Flags::INDEXED) == Flags::INDEXED
    }

    /// The index into `Times` of the time that the tick's interval counts in.
    #[inline(always)]
    pub(super) fn clock(&self) -> usize {
        usize::from(self.is(Flags::WHEN_PAUSED))
    }
}

/// What a frame reads of a tick that has an interval, or waits for a prerequisite.
#[derive(Clone, Copy, Debug)]
pub(super) struct Timing {
    /// The [`Key`] that the tick was last indexed under. The serial number in it never changes.
    pub(super) key: u64,
    /// Zero for a tick that runs in every frame.
    pub(super) interval: Flicks,
    /// The time that the tick's next step starts from: that of its last run, or of its activation.
    pub(super) since: Flicks,
    /// How long after `since` the tick is due.
    pub(super) delay: Flicks,
}

impl Timing {
    #[inline(always)]
    pub(super) fn due(&self) -> Flicks {
        self.since + self.delay
    }
}

/// What is read only when a tick changes, starts a job, or is asked about.
pub(super) struct Cold {
    pub(super) name: Cow<'static, str>,
    /// The slot of the tick's level, or `NONE` for the main level.
    pub(super) level: u32,
    /// The tick's neighbours in its level's linked list, or `NONE`.
    pub(super) previous_in_level: u32,
    pub(super) next_in_level: u32,
    /// The number of the last job that the tick started, if it is concurrent.
    pub(super) job: u32,
    /// The collection of the tick's level.
    pub(super) collection: u8,
    pub(super) enabled: bool,
    pub(super) roles: Roles,
    pub(super) requested: Request,
    /// The group after demotion.
    pub(super) group: TickGroup,
    /// Whether the tick has high priority, its own or a dependent's.
    pub(super) high_priority: bool,
}

/// Where the host asked for a tick to run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::tick) struct Request {
    pub(in crate::tick) group: TickGroup,
    pub(in crate::tick) end_group: TickGroup,
    pub(in crate::tick) high_priority: bool,
}

impl Cold {
    /// The record of a new tick, which has yet to be given its name and to join its level.
    pub(super) fn new(desc: &TickDesc, level: u32, collection: u8) -> Self {
        let TickDesc { group, end_group, high_priority, enabled, roles, .. } = *desc;
        Self {
            name: "".into(),
            level,
            previous_in_level: NONE,
            next_in_level: NONE,
            job: 0,
            collection,
            enabled,
            roles,
            requested: Request { group, end_group, high_priority },
            group,
            high_priority,
        }
    }

    pub(super) fn phase(&self) -> Phase {
        Phase { collection: self.collection, group: self.group }
    }

    pub(super) fn end_group(&self) -> TickGroup {
        self.requested.end_group.max(self.group)
    }
}

pub(super) const SUB_FRAME_WITH_INTERVAL: TickError =
    TickError::Conflict("a tick that is bound to a sub-frame cannot have an interval");

/// Checks the numbers and settings of a new tick, and makes its first two records.
pub(super) fn describe(desc: &TickDesc, concurrent: bool) -> Result<(Hot, Timing), TickError> {
    let interval = time::length("a tick's interval", desc.interval)?;
    let delay = time::length("a tick's first delay", desc.first_delay)?;
    not_negative("a tick's dilation", desc.dilation.into())?;
    if desc.sub_frame.is_some() && interval > 0 {
        return Err(SUB_FRAME_WITH_INTERVAL);
    }
    if desc.sub_frame.is_some() && desc.when_paused {
        return Err(TickError::Conflict("a paused frame has no sub-frames to run a tick in"));
    }
    if delay > 0 && interval == 0 {
        return Err(TickError::Conflict("only a tick with an interval has a first delay"));
    }
    let mut flags = Flags::empty();
    flags.set(Flags::WHEN_PAUSED, desc.when_paused);
    flags.set(Flags::SUB_FRAME, desc.sub_frame.is_some());
    flags.set(Flags::INTERVAL, interval > 0);
    flags.set(Flags::CONCURRENT, concurrent);
    let sub_frame = desc.sub_frame.unwrap_or(0);
    let hot = Hot { done: 0, dilation: desc.dilation, flags, sub_frame };
    Ok((hot, Timing { key: 0, interval, since: 0, delay }))
}
