//! Which tick runs when. It knows ticks by their slots, and nothing of their closures.
//!
//! Nothing here is ever rebuilt as a whole. A change marks the ticks that it touches; `placement`
//! works out their groups and priorities; `filing` puts each where the frame will find it, under a
//! key that does not depend on the order of edges; `followers` moves those that are older than their
//! prerequisites behind them; and `turns` hands them out, holding back the few that come too early.

mod edges;
mod explain;
mod filing;
mod followers;
mod levels;
mod placement;
mod record;
mod turns;

pub use explain::Placement;
pub(super) use filing::Pass;
pub(super) use record::{Key, Phase};
pub(super) use turns::{Obstacle, Turn};

use self::edges::{Edges, Toward};
use self::filing::Files;
use self::followers::Followers;
use self::levels::Levels;
use self::record::{Cold, Flags, Hot, Request, Timing};
use self::turns::Batch;
use super::error::not_negative;
use super::time::{self, Flicks};
use super::{Role, TickDesc, TickError, TickId};
use crate::id::Generation;
use crate::slots::{NONE, push_lean};

#[derive(Default)]
pub(super) struct Schedule {
    hot: Vec<Hot>,
    timing: Vec<Timing>,
    cold: Vec<Cold>,
    free: Vec<u32>,
    len: usize,
    next_serial: u64,
    edges: Edges,
    /// Whether any tick was ever given a prerequisite younger than itself. Until then no edge from
    /// an older tick can close a cycle.
    has_backward_edges: bool,
    levels: Levels,
    role: Role,
    to_place: Vec<u32>,
    to_file: Vec<u32>,
    raised: Vec<u32>,
    files: Files,
    followers: Followers,
    batch: Batch,
    pub(super) pass: Pass,
}

const SUB_FRAME_WITH_INTERVAL: TickError =
    TickError::Conflict("a tick that is bound to a sub-frame cannot have an interval");

impl Schedule {
    pub(super) fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub(super) fn slot(&self, id: TickId) -> Result<u32, TickError> {
        match self.hot.get(id.0.slot()) {
            Some(hot) if hot.generation.admits(id.0) => Ok(id.0.index),
            _ => Err(TickError::StaleTick(id)),
        }
    }

    fn id(&self, slot: u32) -> TickId {
        TickId(self.hot[slot as usize].generation.id(slot))
    }

    #[inline]
    fn key(&self, slot: u32) -> u64 {
        self.timing[slot as usize].key
    }

    pub(super) fn serial(&self, slot: u32) -> u64 {
        Key(self.key(slot)).serial()
    }

    fn slots(&self) -> impl Iterator<Item = u32> {
        (0..).zip(&self.hot).filter(|(_, hot)| hot.generation.is_occupied()).map(|(slot, _)| slot)
    }

    pub(super) fn name(&self, id: TickId) -> Option<&str> {
        Some(&self.cold[self.slot(id).ok()? as usize].name)
    }

    pub(super) fn add(&mut self, desc: TickDesc, concurrent: bool) -> Result<TickId, TickError> {
        let (hot, timing) = self.describe(&desc, concurrent)?;
        let (level, collection) = self.levels.resolve(desc.level)?;
        for prerequisite in desc.prerequisites() {
            self.check_collections(self.slot(prerequisite)?, collection, &desc.name)?;
        }
        let TickDesc { group, end_group, high_priority, enabled, roles, .. } = desc;
        let cold = Cold {
            name: "".into(),
            level,
            previous_in_level: NONE,
            next_in_level: NONE,
            progress: 0,
            collection,
            enabled,
            roles,
            requested: Request { group, end_group, high_priority },
            group,
            high_priority,
        };
        let slot = self.occupy(hot, timing, cold);
        for TickId(prerequisite) in desc.prerequisites() {
            if self.edges.find(prerequisite.index, slot).is_none() {
                self.edges.link(prerequisite.index, slot);
            }
        }
        self.cold[slot as usize].name = desc.name;
        self.join_level(slot);
        self.mark(slot);
        self.refresh_activity(slot);
        Ok(self.id(slot))
    }

    fn describe(&self, desc: &TickDesc, concurrent: bool) -> Result<(Hot, Timing), TickError> {
        let interval = time::length("a tick's interval", desc.interval)?;
        let first_delay = time::length("a tick's first delay", desc.first_delay)?;
        not_negative("a tick's dilation", desc.dilation.into())?;
        if desc.sub_frame.is_some() && interval > 0 {
            return Err(SUB_FRAME_WITH_INTERVAL);
        }
        if desc.sub_frame.is_some() && desc.when_paused {
            return Err(TickError::Conflict("a paused frame has no sub-frames to run a tick in"));
        }
        if first_delay > 0 && interval == 0 {
            return Err(TickError::Conflict("only a tick with an interval has a first delay"));
        }
        let mut flags = Flags::empty();
        flags.set(Flags::WHEN_PAUSED, desc.when_paused);
        flags.set(Flags::SUB_FRAME, desc.sub_frame.is_some());
        flags.set(Flags::INTERVAL, interval > 0);
        flags.set(Flags::CONCURRENT, concurrent);
        let hot = Hot {
            generation: Generation::default(),
            done: 0,
            dilation: desc.dilation,
            flags,
            sub_frame: desc.sub_frame.unwrap_or(0),
        };
        Ok((
            hot,
            Timing {
                key: Phase::default().key(false, self.next_serial),
                interval,
                due: first_delay,
                covered: 0,
            },
        ))
    }

    fn occupy(&mut self, hot: Hot, timing: Timing, cold: Cold) -> u32 {
        let slot = if let Some(slot) = self.free.pop() {
            let Hot { generation, flags, .. } = self.hot[slot as usize];
            self.hot[slot as usize] = Hot { generation, flags: hot.flags | flags, ..hot };
            self.timing[slot as usize] = timing;
            self.cold[slot as usize] = cold;
            slot
        } else {
            self.edges.add_slot();
            push_lean(&mut self.timing, timing);
            push_lean(&mut self.cold, cold);
            push_lean(&mut self.hot, hot)
        };
        self.hot[slot as usize].generation.occupy(slot);
        self.next_serial += 1;
        self.len += 1;
        slot
    }

    pub(super) fn remove(&mut self, slot: u32) {
        self.unfile(slot);
        self.mark_influenced(slot);
        self.edges.unlink_all(slot);
        self.leave_level(slot);
        self.cold[slot as usize].name = "".into();
        self.len -= 1;
        let hot = &mut self.hot[slot as usize];
        hot.flags &= Flags::TO_PLACE | Flags::TO_FILE | Flags::TO_ORDER | Flags::IN_FLIGHT;
        if !hot.generation.vacate() {
            // The slot is retired, so nothing can overwrite a flight's closures or has to free it.
            hot.flags -= Flags::IN_FLIGHT;
        } else if !hot.is(Flags::IN_FLIGHT) {
            self.free.push(slot);
        }
    }

    pub(super) fn is_in_flight(&self, slot: u32) -> bool {
        self.hot[slot as usize].is(Flags::IN_FLIGHT)
    }

    pub(super) fn is_enabled(&self, slot: u32) -> bool {
        self.cold[slot as usize].enabled
    }

    pub(super) fn set_enabled(&mut self, slot: u32, enabled: bool) {
        self.cold[slot as usize].enabled = enabled;
        self.refresh_activity(slot);
    }

    pub(super) fn role(&self) -> Role {
        self.role
    }

    pub(super) fn set_role(&mut self, role: Role) {
        self.role = role;
        for slot in 0..self.hot.len() {
            if self.hot[slot].generation.is_occupied() {
                self.refresh_activity(slot as u32);
            }
        }
    }

    fn refresh_activity(&mut self, slot: u32) {
        let (hot, cold) = (&mut self.hot[slot as usize], &self.cold[slot as usize]);
        let active =
            cold.enabled && cold.roles.contains(self.role) && self.levels.is_enabled(cold.level);
        if active == hot.is(Flags::ACTIVE) {
            return;
        }
        hot.flags.set(Flags::ACTIVE, active);
        let timing = &mut self.timing[slot as usize];
        if active {
            timing.covered = timing.covered.max(self.pass.began[hot.clock()]);
            timing.due += timing.covered;
        } else {
            timing.due = 0;
        }
        self.unfile(slot);
        self.mark(slot);
    }

    pub(super) fn change_request(&mut self, slot: u32, change: impl FnOnce(&mut Request)) {
        let requested = &mut self.cold[slot as usize].requested;
        let before = *requested;
        change(requested);
        if *requested != before {
            self.unfile(slot);
            self.mark(slot);
        }
    }

    pub(super) fn set_interval(&mut self, slot: u32, interval: Flicks) -> Result<(), TickError> {
        if interval == self.timing[slot as usize].interval {
            return Ok(());
        }
        if self.hot[slot as usize].is(Flags::SUB_FRAME) {
            return Err(SUB_FRAME_WITH_INTERVAL);
        }
        self.unfile(slot);
        self.mark(slot);
        let (hot, timing) = (&mut self.hot[slot as usize], &mut self.timing[slot as usize]);
        if !hot.is(Flags::INTERVAL) {
            let has_run = hot.done == self.pass.stamp;
            timing.covered = if has_run { self.pass.now } else { self.pass.began }[hot.clock()];
        }
        if hot.is(Flags::ACTIVE) {
            timing.due = timing.covered + interval;
        }
        timing.interval = interval;
        hot.flags.set(Flags::INTERVAL, interval > 0);
        Ok(())
    }

    pub(super) fn set_dilation(&mut self, slot: u32, factor: f32) {
        self.hot[slot as usize].dilation = factor;
    }

    pub(super) fn set_has_script(&mut self, slot: u32, has_script: bool) {
        self.hot[slot as usize].flags.set(Flags::SCRIPT, has_script);
        self.batch.is_calm = false;
    }

    pub(super) fn link(&mut self, prerequisite: u32, dependent: u32) -> Result<(), TickError> {
        if self.edges.find(prerequisite, dependent).is_some() {
            return Ok(());
        }
        let Cold { collection, name, .. } = &self.cold[dependent as usize];
        self.check_collections(prerequisite, *collection, name)?;
        if self.has_backward_edges || self.serial(prerequisite) >= self.serial(dependent) {
            if let Some(path) = self.edges.path(dependent, prerequisite) {
                let names = path.iter().map(|&slot| self.cold[slot as usize].name.to_string());
                return Err(TickError::Cycle { names: names.collect() });
            }
            self.has_backward_edges = true;
        }
        self.edges.link(prerequisite, dependent);
        self.hot[dependent as usize].flags |= Flags::CAUTIOUS;
        self.detach(dependent);
        self.request_ordering(dependent);
        self.mark(dependent);
        Ok(())
    }

    pub(super) fn unlink(&mut self, prerequisite: u32, dependent: u32) {
        let Some(edge) = self.edges.find(prerequisite, dependent) else { return };
        self.edges.unlink(edge);
        self.detach(dependent);
        self.wake(dependent);
        self.mark(dependent);
        if self.cold[dependent as usize].high_priority {
            self.mark(prerequisite);
        }
    }

    fn check_collections(&self, slot: u32, collection: u8, name: &str) -> Result<(), TickError> {
        let prerequisite = &self.cold[slot as usize];
        if prerequisite.collection <= collection {
            return Ok(());
        }
        let prerequisite = prerequisite.name.to_string();
        Err(TickError::LaterCollection { tick: name.to_owned(), prerequisite })
    }

    /// Makes the dependents of `slot` look at their prerequisites before they next run.
    #[inline]
    fn caution_dependents(&mut self, slot: u32) {
        for dependent in self.edges.of(slot, Toward::Dependents) {
            self.hot[dependent as usize].flags |= Flags::CAUTIOUS;
        }
    }
}
