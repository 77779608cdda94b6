//! Whatever the handler of finished instances does, nothing panics and the effects run on.

use crate::*;
use framewright::effect::{Budget, Significance};
use framewright::fx::{FxDesc, FxState, SubtypeDesc};
use framewright::particles::{EffectError, Ticking};
use framewright::tick::{TickDesc, TickGroup};
use proptest::prelude::*;
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::LazyLock;

static PUFF: LazyLock<Effect> = LazyLock::new(|| {
    compile(&effect_text("", "spawn: [Burst(3), Lifetime(0.02)], renderers: [Sprite]"))
});

/// Effects with so many puffs, which finish in their second frame.
fn puffs(count: usize, desc: InstanceDesc) -> Effects {
    let mut effects = Effects::new();
    let puff = effects.add(&PUFF).unwrap();
    (0..count).for_each(|_| _ = effects.spawn(puff, desc).unwrap());
    effects
}

#[test]
fn a_handler_may_replace_all_effects_and_the_old_ids_do_not_reach_the_new() {
    let (desc, scheduler) =
        (InstanceDesc::default().auto_release(true), Scheduler::new(0).unwrap());
    for count in [0, 2] {
        let mut effects = puffs(2, desc);
        effects.on_finished(move |effects, _| *effects = puffs(count, desc.active(false)));
        (0..4).for_each(|_| effects.step(&scheduler, DT).unwrap());
        assert_eq!(effects.instances().count(), count);
    }
}

#[test]
fn effects_that_a_handler_has_moved_away_run_on_and_report_the_rest() {
    let (mut effects, scheduler) = (puffs(3, InstanceDesc::default()), Scheduler::new(0).unwrap());
    let kept = Rc::new(RefCell::new(Effects::new()));
    let shelf = kept.clone();
    effects.on_finished(move |effects, _| std::mem::swap(effects, &mut shelf.borrow_mut()));
    (0..4).for_each(|_| effects.step(&scheduler, DT).unwrap());
    let mut old = kept.take();
    old.on_finished(|effects, id| effects.release(id).unwrap());
    old.step(&scheduler, DT).unwrap();
    assert_eq!(old.instances().count(), 1);
}

/// Makes one of all the calls that there are. `other` is a second set of effects.
fn meddle(
    effects: &mut Effects,
    other: &mut Effects,
    finished: InstanceId,
    (kind, n): (u8, usize),
) {
    let scheduler = Scheduler::new(0).unwrap();
    let id = effects.instances().nth(n).unwrap_or(finished);
    let effect = effects.effect_of(id).unwrap_or_else(|| effects.add(&PUFF).unwrap());
    let (group, ticking) =
        (TickGroup::ALL[n % 6], [Ticking::Solo, Ticking::Manual, Ticking::Batched][n % 3]);
    let desc = InstanceDesc::default().group(group).ticking(ticking).auto_release(n % 2 == 0);
    let outcome: Result<(), EffectError> = match kind {
        0..4 => effects.spawn(effect, desc).map(drop),
        4 => effects.release(id),
        5 => effects.restart(id),
        6 => effects.kill(id),
        7 => effects.remove(effect),
        8 => effects.reload(effect, &PUFF),
        9 => effects.step(&scheduler, DT),
        10 => effects.advance(&scheduler, id, 1.0),
        11 => effects.set_group(id, group).and_then(|()| effects.set_ticking(id, ticking)),
        12 => {
            effects.set_budget(effect, Budget::default().instances(n as u32, Significance::Newest))
        }
        13 => effects.seek(id, 0.01),
        14 => effects.dump(id, 9).map(|_| _ = (hash(effects), drawn(effects), effects.stats())),
        15 | 16 => {
            std::mem::swap(effects, other);
            Ok(())
        }
        17 => other.step(&scheduler, DT),
        _ => {
            *effects = puffs(n, desc);
            Ok(())
        }
    };
    use EffectError::{InFlight, NotManual, StaleInstance};
    assert!(matches!(outcome, Ok(()) | Err(InFlight | NotManual | StaleInstance)), "{outcome:?}");
    effects.validate();
    other.validate();
}

proptest! {
    #![proptest_config(cases(200))]

    #[test]
    fn no_call_from_a_handler_panics(calls in prop::collection::vec((0..19u8, 0..6usize), 1..80)) {
        let (mut world, scheduler) = (World::<()>::new(), Scheduler::new(0).unwrap());
        let exhaust = world.effects.load("../runtime/effects/exhaust.ron").unwrap();
        world.fx.define(&mut world.effects, 0, SubtypeDesc::new(exhaust)).unwrap();
        world.fx.activate(FxDesc::attached(0, 0, FxState::at(DVec3::ZERO))).unwrap();
        // The handler is then called within a tick too, while the group's own job is in flight.
        let desc = TickDesc::new("advance").group(TickGroup::PostUpdateWork);
        let advance = move |world: &mut World| {
            world.add_tick(desc.clone(), |(), tick| {
                for id in tick.effects.instances().collect::<Vec<_>>() {
                    _ = tick.effects.advance(tick.scheduler, id, DT);
                }
            })
        };
        let shared = Rc::new(RefCell::new((puffs(2, InstanceDesc::default()), calls)));
        for frame in 0..30 {
            let shared = shared.clone();
            world.effects.on_finished(move |effects, id| {
                let Ok(mut shared) = shared.try_borrow_mut() else { return };
                let (other, calls) = &mut *shared;
                for call in calls.split_off(calls.len().saturating_sub(3)) {
                    meddle(effects, other, id, call);
                }
            });
            let puff = world.effects.add(&PUFF).unwrap();
            for ticking in [Ticking::Batched, Ticking::Manual, Ticking::Solo] {
                world.effects.spawn(puff, InstanceDesc::default().ticking(ticking)).unwrap();
            }
            _ = world.fx.activate(FxDesc::burst(1 + frame, 0, FxState::at(DVec3::ZERO)));
            prop_assert!(world.run_frame(&scheduler, &mut (), DT).is_ok());
            world.effects.validate();
            if frame == 0 {
                advance(&mut world).unwrap();
            }
        }
        prop_assert_eq!(shared.borrow_mut().0.step(&scheduler, DT), Ok(()));
    }
}
