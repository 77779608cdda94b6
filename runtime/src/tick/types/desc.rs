//! The description of a tick.

use std::borrow::Cow;

use super::group::Roles;
use super::{LevelId, Role, TickGroup, TickId};

/// When and where a tick runs. By default: every normal frame, in `PrePhysics`, in every role.
#[derive(Clone, Debug)]
#[must_use]
pub struct TickDesc {
    pub(in crate::tick) name: Cow<'static, str>,
    pub(in crate::tick) group: TickGroup,
    pub(in crate::tick) end_group: TickGroup,
    // The first is kept apart so that the usual tick, with one prerequisite, allocates no list.
    first_prerequisite: Option<TickId>,
    more_prerequisites: Vec<TickId>,
    pub(in crate::tick) high_priority: bool,
    pub(in crate::tick) enabled: bool,
    pub(in crate::tick) when_paused: bool,
    pub(in crate::tick) interval: f64,
    pub(in crate::tick) first_delay: f64,
    pub(in crate::tick) dilation: f32,
    pub(in crate::tick) sub_frame: Option<u8>,
    pub(in crate::tick) level: Option<LevelId>,
    pub(in crate::tick) roles: Roles,
}

impl TickDesc {
    /// A tick that errors and the printed schedule call `name`. Names need not be unique.
    pub fn new(name: impl Into<Cow<'static, str>>) -> Self {
        Self {
            name: name.into(),
            group: TickGroup::PrePhysics,
            end_group: TickGroup::PrePhysics,
            first_prerequisite: None,
            more_prerequisites: Vec::new(),
            high_priority: false,
            enabled: true,
            when_paused: false,
            interval: 0.0,
            first_delay: 0.0,
            dilation: 1.0,
            sub_frame: None,
            level: None,
            roles: Roles::ALL,
        }
    }

    /// The group to run in, unless a prerequisite demotes the tick to a later one.
    pub fn group(self, group: TickGroup) -> Self {
        Self { group, ..self }
    }

    /// Lets a concurrent tick run on until `end_group` closes, and demotes its dependents to that
    /// group. A tick never ends before the group that it runs in.
    pub fn end_group(self, end_group: TickGroup) -> Self {
        Self { end_group, ..self }
    }

    /// Adds a prerequisite: in any frame where both run, that one is done before this one starts.
    pub fn after(mut self, prerequisite: TickId) -> Self {
        match self.first_prerequisite {
            None => self.first_prerequisite = Some(prerequisite),
            Some(_) => self.more_prerequisites.push(prerequisite),
        }
        self
    }

    /// Puts the tick, and all that it waits for, before the other ticks of their groups.
    pub fn high_priority(self, high_priority: bool) -> Self {
        Self { high_priority, ..self }
    }

    /// Whether the tick starts out enabled, as it does by default.
    pub fn enabled(self, enabled: bool) -> Self {
        Self { enabled, ..self }
    }

    /// Whether the tick runs in paused frames too. Its interval then counts paused time as well.
    pub fn when_paused(self, when_paused: bool) -> Self {
        Self { when_paused, ..self }
    }

    /// Runs the tick once in so many seconds of game time, and at most once a frame. Its step is
    /// the time since it last ran. Zero, the default, means every frame.
    pub fn interval(self, seconds: f64) -> Self {
        Self { interval: seconds, ..self }
    }

    /// Holds back the first run of a tick with an interval, to spread many of them over frames.
    pub fn first_delay(self, seconds: f64) -> Self {
        Self { first_delay: seconds, ..self }
    }

    /// Scales the step that this tick gets. It does not change when the tick runs.
    pub fn dilation(self, factor: f32) -> Self {
        Self { dilation: factor, ..self }
    }

    /// Runs the tick once in each fixed step, in this sub-frame, with the length of the whole step.
    /// Sub-frames count from 0, and any index beyond the last means the last.
    pub fn sub_frame(self, index: u8) -> Self {
        Self { sub_frame: Some(index), ..self }
    }

    /// Puts the tick into a level. By default it is in the main one, which is always enabled.
    pub fn level(self, level: LevelId) -> Self {
        Self { level: Some(level), ..self }
    }

    /// Runs the tick only in these roles. In any other it counts as disabled.
    pub fn roles(self, roles: impl IntoIterator<Item = Role>) -> Self {
        Self { roles: Roles::of(roles), ..self }
    }

    pub(in crate::tick) fn prerequisites(&self) -> impl Iterator<Item = TickId> {
        self.first_prerequisite.iter().chain(&self.more_prerequisites).copied()
    }
}
