//! Each burst is born exactly once, and is in a packet, whatever the frames and sub-frames are.

use framewright::fx::FxSchedule;
use framewright::packet::FramePacket;
use framewright::particles::Ticking;
use framewright::tick::{FrameKind, TickDesc, TickGroup};
use proptest::prelude::*;
use std::cell::Cell;
use std::collections::BTreeSet;
use std::rc::Rc;

use super::*;

/// Its capacity serves a batch of two slots and no more.
const FLASHES: &str = r#"Effect(version: 1, channels: {"shots": Bursts}, emitters: [
    (name: "e", capacity: 2, spawn: [FromChannel("shots"), Lifetime(1e-8)], report: [Birth], renderers: [Sprite])])"#;

#[derive(Clone, Copy, Debug)]
enum Action {
    Frame(f64, FrameKind),
    /// A frame that a tick's panic ends, after the first groups have had their time.
    BrokenFrame,
    Process,
    Schedule(FxSchedule),
    Redefine,
    Reload,
    Regroup(TickGroup, Ticking),
}

fn action() -> impl Strategy<Value = Action> {
    use prop::sample::select;
    let seconds = select(&[0.0, 2e-8, 0.001, 1.0 / 60.0, 1.0 / 15.0, 0.3][..]);
    let kind = select(&[FrameKind::Normal, FrameKind::Paused, FrameKind::TimeOnly][..]);
    let schedule = (0..5u8).prop_map(FxSchedule::AfterSubFrame);
    let place = (select(&TickGroup::ALL[..]), select(&[Ticking::Solo, Ticking::Batched][..]));
    prop_oneof![
        8 => seconds.clone().prop_map(|seconds| Action::Frame(seconds, FrameKind::Normal)),
        2 => (seconds, kind).prop_map(|(seconds, kind)| Action::Frame(seconds, kind)),
        2 => select(&[Action::BrokenFrame, Action::Process, Action::Redefine, Action::Reload][..]),
        1 => prop_oneof![schedule, Just(FxSchedule::Manual)].prop_map(Action::Schedule),
        1 => place.prop_map(|(group, ticking)| Action::Regroup(group, ticking)),
    ]
}

proptest! {
    #![proptest_config(cases(200))]

    #[test]
    fn no_burst_is_lost(actions in prop::collection::vec(action(), 1..60), sub_frame in 0..4u8) {
        let settings = |desc: SubtypeDesc| desc.slots(2).linger(0.0);
        let Crowd { mut world, scheduler, mut effect } = Crowd::of(FLASHES, 0, settings);
        let (fired, limit, breaks) = <(Rc<Cell<u64>>, Rc<Cell<u64>>, Rc<Cell<bool>>)>::default();
        let (count, most, panics) = (fired.clone(), limit.clone(), breaks.clone());
        world.add_tick(TickDesc::new("gun").sub_frame(sub_frame), move |(), tick| {
            for n in (count.get()..most.get()).take(3) {
                tick.fx.activate(FxDesc::burst(n, 0, place(n as f64))).unwrap();
                count.set(n + 1);
            }
        }).unwrap();
        let fault = TickDesc::new("fault").group(TickGroup::PostPhysics);
        world.add_tick(fault, move |(), _| if panics.take() {
            std::panic::resume_unwind(Box::new("a fault of the game's"))
        }).unwrap();

        let (mut born, mut drawn, mut packet) = (Vec::new(), BTreeSet::new(), FramePacket::default());
        let (flashes, last) = (compile(FLASHES), actions.len());
        // An instance that makes way for another effect's takes its particles with it.
        let keeps_particles = !actions.iter().any(|it| matches!(it, Action::Redefine));
        let ending = [Action::Schedule(FxSchedule::default()), Action::Frame(0.1, FrameKind::Normal)];
        for (number, action) in actions.into_iter().chain(ending.repeat(4)).enumerate() {
            limit.set(if number < last { u64::MAX } else { 0 });
            let World { fx, effects, .. } = &mut world;
            let (seconds, kind) = match action {
                Action::Frame(seconds, kind) => (seconds, kind),
                Action::BrokenFrame => (0.01, FrameKind::Normal),
                Action::Process => { world.process_fx(&scheduler).unwrap(); continue }
                Action::Schedule(schedule) => { fx.set_schedule(schedule); continue }
                Action::Reload => { effects.reload(effect, &flashes).unwrap(); continue }
                Action::Redefine => {
                    effect = effects.add(&flashes).unwrap();
                    fx.define(effects, 0, settings(SubtypeDesc::new(effect))).unwrap();
                    continue;
                }
                Action::Regroup(group, ticking) => {
                    for id in Vec::from_iter(effects.instances()) {
                        effects.set_group(id, group).and(effects.set_ticking(id, ticking)).unwrap();
                    }
                    continue;
                }
            };
            breaks.set(matches!(action, Action::BrokenFrame));
            world.ticks.set_frame_kind(kind);
            let outcome = world.run_frame(&scheduler, &mut (), seconds);
            prop_assert_eq!(outcome.is_err(), matches!(action, Action::BrokenFrame));
            world.validate();
            born.extend(world.effects.events().iter().map(|event| event.position.x as u64));
            world.write_packet(&scheduler, &mut packet);
            let records = packet.particles().groups().iter().flat_map(|group| group.records());
            drawn.extend(records.map(|record| record.position.x as u64));
        }
        born.sort_unstable();
        prop_assert_eq!(&born, &Vec::from_iter(0..fired.get()));
        prop_assert!(!keeps_particles || drawn.iter().eq(&born), "only {drawn:?} are drawn");
    }
}

#[test]
fn a_paused_batch_drops_its_bursts_and_does_not_save_them_up() {
    let mut crowd = Crowd::of(FLASHES, 0, |desc| desc.slots(2));
    let fire = |crowd: &mut Crowd| {
        crowd.world.fx.activate(FxDesc::burst(0, 0, place(0.0))).unwrap();
        (0..4).map(|_| crowd.frames(1).world.effects.events().len()).sum::<usize>()
    };
    fire(&mut crowd);
    let instance = crowd.world.effects.instances().next().unwrap();
    crowd.world.effects.set_paused(instance, true).unwrap();
    assert_eq!([0; 5].map(|_| fire(&mut crowd)), [0; 5]);
    crowd.world.effects.set_paused(instance, false).unwrap();
    assert_eq!((fire(&mut crowd), crowd.world.fx.stats().batches), (1, 1));
}
