//! The memory of a peak comes back, and what outlives the peak plays on as if there had been none.

use crate::*;
use framewright::effect::Target;
use framewright::packet::FramePacket;
use framewright::particles::Ticking;
use framewright_tests::allocations::Meter;

/// Frames after which a peak has passed, and its batches have been emptied.
const SETTLING: usize = 130;

/// Runs `peak` on a world with one small running instance, and then `end`. Returns the bytes that are
/// held at the peak, and those that are left after it.
fn held_and_left<T>(
    effect: &Effect,
    peak: impl FnOnce(&mut Effects, EffectId, InstanceId) -> T,
    end: impl FnOnce(&mut Effects, T),
) -> (isize, isize) {
    let (mut world, scheduler) = (World::<()>::new(), Scheduler::new(0).unwrap());
    let effect = world.effects.add(effect).unwrap();
    let id = world.effects.spawn(effect, InstanceDesc::default()).unwrap();
    let mut packet = FramePacket::default();
    let mut run = |world: &mut World, frames| {
        for _ in 0..frames {
            world.run_frame(&scheduler, &mut (), DT).unwrap();
            world.write_packet(&scheduler, &mut packet);
        }
    };
    run(&mut world, 20);
    let meter = Meter::new();
    let made = peak(&mut world.effects, effect, id);
    run(&mut world, 4);
    let held = meter.live_bytes();
    end(&mut world.effects, made);
    run(&mut world, SETTLING);
    let left = meter.live_bytes();
    world.validate();
    assert_eq!(meter.allocations_in(|| run(&mut world, SETTLING)), 0, "after the peak");
    (held, left)
}

fn spring() -> Effect {
    let settings =
        r#"parameters: {"rate": 60}, arrays: {"a": {"x": Float}}, channels: {"c": {"x": Float}},"#;
    compile(&effect_text(
        settings,
        r#"capacity: 300000, spawn: [Rate("user.rate"), Lifetime(0.1), Size("1 + a.x[0]")], report: [Birth], renderers: [Sprite]"#,
    ))
}

#[track_caller]
fn assert_comes_back((held, left): (isize, isize), share: isize) {
    assert!(held > 2 << 20 && left < held / share, "{left} bytes are left of {held}");
}

#[test]
fn the_memory_of_a_peak_of_particles_and_events_comes_back() {
    let flood = |effects: &mut Effects, _, id| effects.set_parameter(id, "rate", 2e6).map(|()| id);
    let ebb = |effects: &mut Effects, id: Result<_, _>| {
        effects.set_parameter(id.unwrap(), "rate", 60.0).unwrap();
    };
    assert_comes_back(held_and_left(&spring(), flood, ebb), 200);
}

#[test]
fn the_memory_of_a_peak_of_instances_comes_back_though_scattered_ones_stay() {
    for (ticking, count, target) in [
        (Ticking::Batched, 10_000, Target::Cpu),
        (Ticking::Solo, 2000, Target::Cpu),
        (Ticking::Batched, 10_000, Target::Gpu),
    ] {
        let effect =
            compile(&effect_text("", "spawn: [Rate(60), Lifetime(0.1)], renderers: [Sprite]"));
        let spawn = |effects: &mut Effects, effect, _| {
            let desc = InstanceDesc::default().ticking(ticking);
            Vec::from_iter((0..count).map(|_| effects.spawn(effect, desc).unwrap()))
        };
        let release = |effects: &mut Effects, ids: Vec<_>| {
            let gone = ids.iter().enumerate().filter(|(n, _)| n % 100 != 99);
            gone.for_each(|(_, &id)| effects.release(id).unwrap());
        };
        // The table of ids stays, at about 24 bytes for each instance of the peak.
        assert_comes_back(held_and_left(&effect.with_target(target).unwrap(), spawn, release), 15);
    }
}

#[test]
fn the_memory_of_a_large_array_or_channel_comes_back() {
    let rows = vec![1.0; 1 << 20];
    let fill = |effects: &mut Effects, _, id| effects.set_array(id, "a", "x", &rows).map(|()| id);
    let empty = |effects: &mut Effects, id: Result<_, _>| {
        effects.set_array(id.unwrap(), "a", "x", &[1.0]).unwrap();
    };
    assert_comes_back(held_and_left(&spring(), fill, empty), 200);
    let write =
        |effects: &mut Effects, _, _| effects.write_channel("c", &[Column::new("x", &rows)]);
    assert_comes_back(held_and_left(&spring(), write, |_, written| written.unwrap()), 200);
}

#[test]
fn instances_that_outlive_a_peak_play_as_they_do_without_one() {
    for (name, text) in shipped() {
        let [mut crowded, mut quiet] = [0; 2].map(|_| Rig::of(&text));
        let desc = |n: u32| InstanceDesc::at(at(n.into())).seed(n);
        let mut idle = Vec::new();
        for n in 0..3 {
            crowded.spawn(desc(n));
            quiet.spawn(desc(n));
        }
        idle.extend((0..2000).map(|_| crowded.spawn(InstanceDesc::default().active(false))));
        crowded.step(DT);
        idle.iter().for_each(|&id| crowded.effects.release(id).unwrap());
        let meter = Meter::new();
        crowded.run(SETTLING, DT);
        let grown = meter.live_bytes();
        quiet.run(1 + SETTLING, DT);
        assert_eq!(hash(&crowded.effects), hash(&quiet.effects), "{name}");
        let grown_alone = meter.live_bytes() - grown;
        assert!(grown < grown_alone - 200_000, "{name} has not moved: {grown}, {grown_alone}");
    }
}
