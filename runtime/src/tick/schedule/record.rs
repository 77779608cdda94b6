//! What is stored for each tick.

use std::borrow::Cow;

use crate::id::Generation;
use crate::tick::TickGroup;
use crate::tick::group::Roles;
use crate::tick::time::Flicks;

/// One group of one level collection. Phases run in ascending order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::tick) struct Phase {
    pub(in crate::tick) collection: u8,
    pub(in crate::tick) group: TickGroup,
}

/// Sorts ticks by phase, then priority, then registration, which has all the low bits but two. One
/// marks the ticks that are never simple, so that a frame can tell without their records. The other
/// marks the roster's entries for followers, which carry their leader's key.
#[derive(Clone, Copy, Debug)]
pub(in crate::tick) struct Key(pub(in crate::tick) u64);

const SERIAL_BITS: u32 = 52;

impl Key {
    /// The tick's place in the order of registration.
    pub(in crate::tick) fn serial(self) -> u64 {
        (self.0 & ((1 << SERIAL_BITS) - 1)) >> 2
    }

    /// The key under which this tick's followers are listed.
    pub(super) fn of_followers(self) -> u64 {
        self.0 | 2
    }

    /// Whether the tick has an interval or a sub-frame, or is concurrent.
    #[inline(always)]
    pub(in crate::tick) fn is_special(self) -> bool {
        self.0 & 1 == 1
    }

    pub(in crate::tick) fn is_high_priority(self) -> bool {
        self.0 >> SERIAL_BITS & 1 == 0
    }
}

impl Phase {
    pub(super) fn key(self, high_priority: bool, serial: u64) -> u64 {
        let rank = u64::from(self.collection) << 4 | (self.group as u64) << 1;
        (rank | u64::from(!high_priority)) << SERIAL_BITS | serial << 2
    }

    /// A key above all of this phase, and above none of a later one.
    pub(super) fn end_key(self) -> u64 {
        self.key(true, 0) + (2 << SERIAL_BITS)
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    pub(super) struct Flags: u16 {
        /// Enabled, in an enabled level, and in one of its roles.
        const ACTIVE = 1;
        /// Its key is valid, and it is in the roster or wheel that will bring it up.
        const FILED = 1 << 1;
        const WHEN_PAUSED = 1 << 2;
        const SUB_FRAME = 1 << 3;
        const INTERVAL = 1 << 4;
        const CONCURRENT = 1 << 5;
        const SCRIPT = 1 << 6;
        /// A prerequisite may not be done when its turn comes. Others need not look at their edges.
        const CAUTIOUS = 1 << 7;
        /// Its turn has come, and it waits for prerequisites.
        const WAITING = 1 << 8;
        /// A dependent waits for it.
        const AWAITED = 1 << 9;
        /// From the start of `prepare` until `finalize`. The slot stays taken even if it is removed.
        const IN_FLIGHT = 1 << 10;
        /// The slot is on the list of those to place. This outlives the tick, as the entry does.
        const TO_PLACE = 1 << 11;
        /// The slot is on the list of those to file. This outlives the tick too.
        const TO_FILE = 1 << 12;
        /// The slot is on the list of those to order, which outlives the tick too. While followers
        /// are being listed: it is counting its prerequisites.
        const TO_ORDER = 1 << 13;
        /// It is listed after a leader.
        const FOLLOWS = 1 << 14;
        /// It is filed but has no entry under its own key, because it follows or was just detached.
        const UNLISTED = 1 << 15;
    }
}

/// What a frame reads of every tick that it runs. The cost of a frame follows this size.
pub(super) struct Hot {
    pub(super) generation: Generation,
    /// The stamp of the last pass that is done with it.
    pub(super) done: u32,
    pub(super) dilation: f32,
    pub(super) flags: Flags,
    pub(super) sub_frame: u8,
}

impl Hot {
    pub(super) fn is(&self, flags: Flags) -> bool {
        self.flags.contains(flags)
    }

    /// Whether it is filed to run in every normal frame and no other, on the game thread.
    #[inline]
    pub(super) fn is_regular(&self) -> bool {
        let irregular = Flags::INTERVAL | Flags::SUB_FRAME | Flags::WHEN_PAUSED | Flags::CONCURRENT;
        self.flags & (irregular | Flags::FILED) == Flags::FILED
    }

    /// Which of the two times its interval counts in.
    pub(super) fn clock(&self) -> usize {
        usize::from(self.is(Flags::WHEN_PAUSED))
    }
}

/// What a frame reads of a tick that sleeps or waits.
#[derive(Clone, Copy, Debug)]
pub(super) struct Timing {
    /// As of the last filing. The serial number in it never changes.
    pub(super) key: u64,
    pub(super) interval: Flicks,
    /// When the interval next ends. While inactive, the delay from activation to the first run.
    pub(super) due: Flicks,
    /// The time up to which the tick has been given its steps.
    pub(super) covered: Flicks,
}

/// What only changes and questions need.
pub(super) struct Cold {
    pub(super) name: Cow<'static, str>,
    /// The level's slot, or `NONE` for the main level.
    pub(super) level: u32,
    pub(super) previous_in_level: u32,
    pub(super) next_in_level: u32,
    /// While waiting or being listed, at most the prerequisites to go. In flight, its number.
    pub(super) progress: u32,
    pub(super) collection: u8,
    pub(super) enabled: bool,
    pub(super) roles: Roles,
    pub(super) requested: Request,
    /// The group after demotion.
    pub(super) group: TickGroup,
    /// The priority, its own or a dependent's.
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
    pub(super) fn phase(&self) -> Phase {
        Phase { collection: self.collection, group: self.group }
    }

    pub(super) fn end_group(&self) -> TickGroup {
        self.requested.end_group.max(self.group)
    }
}
