//! The ticks that a world adds for itself: one for each group's effects, and the FX processor.
//!
//! Between frames the host can remove any of them, as the culprit of a panic, or replace the whole
//! `Ticks`. So the world checks them before each frame. Their ids are kept inside the `Ticks` that
//! issued them, where they cannot be mistaken for those of the host's ticks.

use std::rc::Rc;

use super::InWorld;
use crate::fx::{Fx, FxSchedule};
use crate::particles::{Effects, SimulationJob};
use crate::tick::{Prepared, TickDesc, TickGroup, TickId, TickableDesc, TickableId, Ticks, When};

/// What a world has added to one `Ticks`. The type cannot be named from outside.
#[derive(Default)]
pub struct OwnTicks {
    /// The tick of each group's effects, or none yet.
    pub(super) effects: Vec<TickId>,
    /// Made along with `effects`. The world keeps a clone, by which it knows them again.
    identity: Rc<()>,
    /// The tickable that runs the FX processor, and when it runs.
    fx_processor: Option<(TickableId, FxSchedule)>,
}

/// Makes sure that `ticks` has a tick for each group's effects. `known` is the identity of those
/// that the world used last. Returns true if it has added new ones, which have no prerequisites.
pub(super) fn ensure_effect_ticks<G: 'static>(
    ticks: &mut Ticks<G, InWorld>,
    known: &mut Option<Rc<()>>,
    effects: &Effects,
) -> bool {
    let are_known = known.as_ref().is_some_and(|known| Rc::ptr_eq(known, &ticks.own.identity));
    if are_known && ticks.own.effects.iter().all(|&id| ticks.name(id).is_some()) {
        return false;
    }
    // Any that are left have the prerequisites of another time, or of another world's effects.
    while let Some(id) = ticks.own.effects.pop() {
        ticks.remove_tick(id).ok();
    }
    ticks.own.effects = TickGroup::ALL.map(|group| add_effect_tick(ticks, effects, group)).into();
    ticks.own.identity = Rc::clone(known.insert(Rc::new(())));
    true
}

fn add_effect_tick<G: 'static>(
    ticks: &mut Ticks<G, InWorld>,
    effects: &Effects,
    group: TickGroup,
) -> TickId {
    let added = ticks.add_concurrent_tick(
        TickDesc::new("effects").group(group),
        effects.job(group),
        move |job, _, tick| {
            // The host may have replaced the world's effects since the last frame.
            *job = tick.effects.job(group);
            tick.effects.carry_attached(tick.scene, group);
            tick.effects.look_from(tick.scene);
            tick.effects.follow_meshes(tick.scene);
            if group == TickGroup::PostUpdateWork {
                tick.fx.effects_time = None;
            }
            if tick.effects.prepare(group, tick.dt) { Prepared::Run } else { Prepared::Skip }
        },
        |job: &mut SimulationJob, tick| job.run(tick.scheduler),
        move |_, _, tick| tick.effects.finalize(group),
    );
    added.expect("a tick with default settings is always accepted")
}

/// Makes sure that `ticks` runs the FX processor when `fx` is scheduled to, and at no other time.
pub(super) fn ensure_fx_processor<G: 'static>(ticks: &mut Ticks<G, InWorld>, fx: &Fx) {
    let schedule = if fx.is_in_use() { fx.schedule() } else { FxSchedule::Manual };
    if let Some((id, old)) = ticks.own.fx_processor {
        if old == schedule && ticks.has_tickable(id) {
            return;
        }
        ticks.remove_tickable(id).ok();
    }
    ticks.own.fx_processor = None;
    let FxSchedule::AfterSubFrame(index) = schedule else { return };
    let desc = TickableDesc::new("FX processor").after_sub_frame(index);
    let id = ticks.add_tickable(desc, When::Always, |_, tick| {
        // This cannot fail: no effect is in flight after a sub-frame, and the clock's steps are valid.
        tick.process_fx().ok();
    });
    ticks.own.fx_processor = Some((id, schedule));
}
