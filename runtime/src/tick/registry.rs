//! Adding, changing and asking about ticks and levels.

use super::body::{BoxedBody, Concurrent, Plain};
use super::context::Callback;
use super::types::{not_negative, time};
use super::{
    Lender, LevelId, Placement, Prepared, Role, TickDesc, TickError, TickGroup, TickId, Ticks,
    WorkerTick,
};

/// Whether a tick's script runs on a dedicated server.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum OnServer {
    /// The tick runs there without its script.
    #[default]
    Skip,
    /// The script runs there too.
    Run,
}

pub(super) struct Script<G: 'static, W: Lender> {
    /// Taken out while it runs.
    pub(super) callback: Option<Callback<G, W, TickId>>,
    pub(super) on_server: OnServer,
}

/// Ticks. All of this may be called between frames, or from any callback through `tick.ticks`.
impl<G: 'static, W: Lender> Ticks<G, W> {
    /// Adds a tick that runs on the game thread.
    ///
    /// During a frame it runs in that same frame: in its own group if that is still ahead, and
    /// otherwise in a round of newly spawned ticks after the current group.
    pub fn add_tick(
        &mut self,
        desc: TickDesc,
        tick: impl FnMut(&mut G, &mut W::Tick<'_, G, TickId>) + 'static,
    ) -> Result<TickId, TickError> {
        self.add(desc, false, Box::new(Plain(tick)))
    }

    /// Adds a tick whose middle phase overlaps other ticks.
    ///
    /// - `prepare` runs on the game thread when the tick is due, and moves what is needed into `state`.
    /// - `run` runs on any thread, with `state` alone.
    /// - `finalize` runs on the game thread, just before the tick's first dependent or else at the
    ///   close of its end group, and publishes the results.
    ///
    /// Once `prepare` has returned [`Prepared::Run`], both other phases follow even if the tick is
    /// removed or another one panics. So `prepare` can take data out of the game, and count on
    /// `finalize` to put it back. Only a panic in `run` itself leaves `finalize` out.
    pub fn add_concurrent_tick<S: Send + 'static>(
        &mut self,
        desc: TickDesc,
        state: S,
        prepare: impl FnMut(&mut S, &mut G, &mut W::Tick<'_, G, TickId>) -> Prepared + 'static,
        run: impl FnMut(&mut S, &WorkerTick<'_>) + Send + 'static,
        finalize: impl FnMut(&mut S, &mut G, &mut W::Tick<'_, G, TickId>) + 'static,
    ) -> Result<TickId, TickError> {
        self.add(desc, true, Box::new(Concurrent::new(state, prepare, run, finalize)))
    }

    fn add(
        &mut self,
        desc: TickDesc,
        concurrent: bool,
        body: BoxedBody<G, W>,
    ) -> Result<TickId, TickError> {
        let id = self.schedule.add(desc, concurrent)?;
        self.bodies.set(id.0.index, Some(body));
        Ok(id)
    }

    /// Removes a tick, with its script and its part in any prerequisites. During a frame, its
    /// closures may not be dropped until the current group ends.
    pub fn remove_tick(&mut self, id: TickId) -> Result<(), TickError> {
        self.remove_slot(self.schedule.graph.slot(id)?);
        Ok(())
    }

    fn remove_slot(&mut self, slot: u32) {
        let is_in_flight = self.schedule.graph.is_in_flight(slot);
        self.schedule.remove(slot);
        // The closures are dropped last, since the host's `Drop` may panic.
        let _script = if self.scripts.is_empty() { None } else { self.scripts.remove(&slot) };
        if !is_in_flight {
            self.bodies.set(slot, None);
        }
    }

    /// How many ticks there are, enabled or not.
    pub fn tick_count(&self) -> usize {
        self.schedule.graph.len()
    }

    /// A tick's name, or `None` if it is gone.
    pub fn name(&self, id: TickId) -> Option<&str> {
        self.schedule.graph.name(id)
    }

    /// Whether a tick is enabled, or `None` if it is gone.
    pub fn is_enabled(&self, id: TickId) -> Option<bool> {
        Some(self.schedule.graph.is_enabled(self.schedule.graph.slot(id).ok()?))
    }

    /// Enables or disables a tick. A disabled one has no effect on its dependents. One that is
    /// enabled starts like a new one, except that it never runs twice in a frame.
    pub fn set_enabled(&mut self, id: TickId, enabled: bool) -> Result<(), TickError> {
        self.schedule.set_enabled(self.schedule.graph.slot(id)?, enabled);
        Ok(())
    }

    /// Makes `tick` wait for `prerequisite`, and demotes it if that ends in a later group.
    pub fn add_prerequisite(
        &mut self,
        tick: TickId,
        prerequisite: TickId,
    ) -> Result<(), TickError> {
        self.schedule.link(self.schedule.graph.slot(prerequisite)?, self.schedule.graph.slot(tick)?)
    }

    /// Stops `tick` from waiting for `prerequisite`, if it did.
    pub fn remove_prerequisite(
        &mut self,
        tick: TickId,
        prerequisite: TickId,
    ) -> Result<(), TickError> {
        self.schedule
            .unlink(self.schedule.graph.slot(prerequisite)?, self.schedule.graph.slot(tick)?);
        Ok(())
    }

    /// Moves a tick to another group. Even during a frame, it neither misses that frame nor runs
    /// twice in it.
    pub fn set_group(&mut self, id: TickId, group: TickGroup) -> Result<(), TickError> {
        self.schedule
            .change_request(self.schedule.graph.slot(id)?, |request| request.group = group);
        Ok(())
    }

    /// Changes [`TickDesc::end_group`].
    pub fn set_end_group(&mut self, id: TickId, group: TickGroup) -> Result<(), TickError> {
        self.schedule
            .change_request(self.schedule.graph.slot(id)?, |request| request.end_group = group);
        Ok(())
    }

    /// Changes [`TickDesc::high_priority`].
    pub fn set_high_priority(&mut self, id: TickId, high: bool) -> Result<(), TickError> {
        let slot = self.schedule.graph.slot(id)?;
        self.schedule.change_request(slot, |request| request.high_priority = high);
        Ok(())
    }

    /// Changes [`TickDesc::interval`]. The new one counts from the tick's last run.
    pub fn set_interval(&mut self, id: TickId, seconds: f64) -> Result<(), TickError> {
        let interval = time::length("a tick's interval", seconds)?;
        self.schedule.set_interval(self.schedule.graph.slot(id)?, interval)
    }

    /// Changes [`TickDesc::dilation`].
    pub fn set_dilation(&mut self, id: TickId, factor: f32) -> Result<(), TickError> {
        not_negative("a tick's dilation", factor.into())?;
        self.schedule.graph.set_dilation(self.schedule.graph.slot(id)?, factor);
        Ok(())
    }

    /// Gives a tick a script, or replaces the one that it has. The script is the last thing that
    /// the tick does: it follows the closure, or `finalize`, with the same step.
    pub fn set_script(
        &mut self,
        id: TickId,
        on_server: OnServer,
        script: impl FnMut(&mut G, &mut W::Tick<'_, G, TickId>) + 'static,
    ) -> Result<(), TickError> {
        let slot = self.schedule.graph.slot(id)?;
        self.schedule.set_has_script(slot, true);
        self.scripts.insert(slot, Script { callback: Some(Box::new(script)), on_server });
        Ok(())
    }

    /// Takes away a tick's script, if it has one.
    pub fn clear_script(&mut self, id: TickId) -> Result<(), TickError> {
        let slot = self.schedule.graph.slot(id)?;
        self.schedule.set_has_script(slot, false);
        self.scripts.remove(&slot);
        Ok(())
    }

    /// Where a tick runs and why, or `None` if it is gone.
    ///
    /// Changes are worked through only when an answer is needed, which is why this takes `&mut`.
    pub fn placement(&mut self, id: TickId) -> Option<Placement> {
        Some(self.schedule.placement(self.schedule.graph.slot(id).ok()?))
    }

    /// Lists every tick under its actual group, with the group that it asked for and the
    /// prerequisite that demoted it. The text is for people, and its form may change.
    pub fn explain(&mut self) -> String {
        self.schedule.explain()
    }

    /// The role that this world plays.
    pub fn role(&self) -> Role {
        self.schedule.role()
    }

    /// Changes the role, which turns on and off the ticks and tickables that name theirs.
    pub fn set_role(&mut self, role: Role) {
        self.schedule.set_role(role);
    }
}

/// Levels.
impl<G: 'static, W: Lender> Ticks<G, W> {
    /// Adds an enabled level to a collection. Collections run all their groups one after another,
    /// in ascending order. Number 0 is the main one, with the main level, timers and tickables.
    pub fn add_level(&mut self, collection: u8) -> LevelId {
        self.schedule.levels.add(collection)
    }

    /// Enables or disables a level. Its ticks keep their own settings, and run if both are enabled.
    pub fn set_level_enabled(&mut self, id: LevelId, enabled: bool) -> Result<(), TickError> {
        self.schedule.set_level_enabled(id, enabled)
    }

    /// Removes a level and all its ticks.
    pub fn remove_level(&mut self, id: LevelId) -> Result<(), TickError> {
        while let Some(slot) = self.schedule.levels.first_tick(id)? {
            self.remove_slot(slot);
        }
        self.schedule.levels.remove_empty(id);
        Ok(())
    }
}
