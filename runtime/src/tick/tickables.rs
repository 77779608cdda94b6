//! Objects that tick with no group and no prerequisites: subsystems and processors.

use std::borrow::Cow;

use super::context::Callback;
use super::queues::{Entry, SortedList};
use super::schedule::Pass;
use super::types::Roles;
use super::{FrameKind, Lender, Role, TickError, TickableId, Ticks};
use crate::id::RawId;
use crate::slots::Pool;

/// Where a tickable runs. By default: after the timers, in every role, unless the frame is paused.
#[derive(Clone, Debug)]
#[must_use]
pub struct TickableDesc {
    name: Cow<'static, str>,
    when_paused: bool,
    roles: Roles,
    sub_frame: Option<u8>,
}

impl TickableDesc {
    /// A tickable that errors call `name`.
    pub fn new(name: impl Into<Cow<'static, str>>) -> Self {
        Self { name: name.into(), when_paused: false, roles: Roles::ALL, sub_frame: None }
    }

    /// Whether it runs in paused frames too.
    pub fn when_paused(self, when_paused: bool) -> Self {
        Self { when_paused, ..self }
    }

    /// Runs it only in these roles.
    pub fn roles(self, roles: impl IntoIterator<Item = Role>) -> Self {
        Self { roles: Roles::of(roles), ..self }
    }

    /// Makes it a processor: it runs once in each fixed step, when every tick of this sub-frame is
    /// done, with the length of the whole step. Any index beyond the last means the last.
    pub fn after_sub_frame(self, index: u8) -> Self {
        Self { sub_frame: Some(index), ..self }
    }
}

/// Whether a tickable runs.
#[non_exhaustive]
pub enum When<G> {
    /// Every time.
    Always,
    /// When the game meets a condition, which is asked just before each run.
    If(Box<dyn Fn(&G) -> bool>),
    /// Not at all, and at no cost.
    Never,
}

impl<G> When<G> {
    /// [`When::If`], without the box.
    pub fn only_if(condition: impl Fn(&G) -> bool + 'static) -> Self {
        Self::If(Box::new(condition))
    }
}

pub(super) struct Tickable<G: 'static, W: Lender> {
    /// `None` while it runs.
    pub(super) callback: Option<Callback<G, W, TickableId>>,
    pub(super) when: When<G>,
    desc: TickableDesc,
    /// Its place in the order of registration.
    serial: u64,
}

/// The two places in a pass where tickables run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum RunPoint {
    AfterTimers,
    AfterSubFrame,
}

impl<G: 'static, W: Lender> Tickable<G, W> {
    pub(super) fn name(&self) -> &str {
        &self.desc.name
    }

    /// The tickable's step, if it runs in this pass.
    fn step(&self, pass: &Pass, role: Role) -> Option<f32> {
        if !self.desc.roles.contains(role) {
            return None;
        }
        match self.desc.sub_frame {
            Some(bound) => pass.sub_frame.filter(|now| now.includes(bound)).map(|now| now.dt),
            None => (pass.kind? != FrameKind::Paused || self.desc.when_paused).then_some(pass.dt),
        }
    }
}

pub(super) struct Tickables<G: 'static, W: Lender> {
    pub(super) pool: Pool<Tickable<G, W>>,
    /// For each [`RunPoint`], the tickables that are not set to never. A key is a serial number.
    lists: [SortedList; 2],
    next_serial: u64,
}

impl<G: 'static, W: Lender> Default for Tickables<G, W> {
    fn default() -> Self {
        Self { pool: Pool::default(), lists: Default::default(), next_serial: 0 }
    }
}

impl<G: 'static, W: Lender> Tickables<G, W> {
    /// Fixes which tickables run at `point` in this pass, and returns how many there are.
    pub(super) fn begin(&mut self, point: RunPoint) -> usize {
        self.lists.iter_mut().for_each(SortedList::apply_changes);
        self.lists[point as usize].entries().len()
    }

    /// The tickable at `index` in the list of `point`, with its step, if it runs in this pass.
    pub(super) fn get(
        &mut self,
        (point, index): (RunPoint, usize),
        pass: &Pass,
        role: Role,
    ) -> Option<(TickableId, f32, &mut Tickable<G, W>)> {
        let Entry { key, slot } = self.lists[point as usize].entries()[index];
        let (id, tickable) =
            self.pool.at_mut(slot).filter(|(_, tickable)| tickable.serial == key)?;
        Some((TickableId(id), tickable.step(pass, role)?, tickable))
    }

    /// Returns the old setting, or `None` if the id is stale.
    fn set_when(&mut self, id: RawId, when: When<G>) -> Option<When<G>> {
        let tickable = self.pool.value_mut(id)?;
        let list = &mut self.lists[usize::from(tickable.desc.sub_frame.is_some())];
        match (&tickable.when, &when) {
            (When::Never, When::Never) => {}
            (When::Never, _) => list.add(Entry { key: tickable.serial, slot: id.index }),
            (_, When::Never) => list.remove(tickable.serial),
            _ => {}
        }
        Some(std::mem::replace(&mut tickable.when, when))
    }

    #[cfg(any(test, feature = "validate"))]
    pub(super) fn validate(&self) {
        self.pool.validate(|_| false);
        for (list, has_sub_frame) in self.lists.iter().zip([false, true]) {
            let running = self.pool.values().filter(|(_, it)| {
                !matches!(it.when, When::Never) && it.desc.sub_frame.is_some() == has_sub_frame
            });
            let mut wanted: Vec<_> =
                running.map(|(id, it)| Entry { key: it.serial, slot: id.index }).collect();
            wanted.sort_unstable();
            assert_eq!(list.validate(), wanted, "the list of tickables to run");
        }
    }
}

/// Tickables. They run in the order that they were added. One that is added while tickables are
/// running at its point in the frame first runs when that point next comes.
impl<G: 'static, W: Lender> Ticks<G, W> {
    /// Adds a tickable. Unlike ticks, tickables run in time-only frames too.
    pub fn add_tickable(
        &mut self,
        desc: TickableDesc,
        when: When<G>,
        callback: impl FnMut(&mut G, &mut W::Tick<'_, G, TickableId>) + 'static,
    ) -> TickableId {
        let tickables = &mut self.tickables;
        let id = tickables.pool.add(Tickable {
            callback: Some(Box::new(callback)),
            when: When::Never,
            desc,
            serial: tickables.next_serial,
        });
        tickables.next_serial += 1;
        tickables.set_when(id, when);
        TickableId(id)
    }

    /// Changes whether a tickable runs.
    pub fn set_tickable(&mut self, id: TickableId, when: When<G>) -> Result<(), TickError> {
        self.tickables.set_when(id.0, when).map(drop).ok_or(TickError::StaleTickable(id))
    }

    pub(crate) fn has_tickable(&self, id: TickableId) -> bool {
        self.tickables.pool.contains(id.0)
    }

    /// Removes a tickable.
    pub fn remove_tickable(&mut self, id: TickableId) -> Result<(), TickError> {
        self.set_tickable(id, When::Never)?;
        self.tickables.pool.remove(id.0);
        Ok(())
    }
}
