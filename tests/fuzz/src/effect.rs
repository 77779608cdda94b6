//! Any bytes are refused with a place in them, or make an effect that runs.

#![cfg_attr(fuzzing, no_main)]

mod target;

use framewright::World;
use framewright::effect::{Effect, Target};
use framewright::fx::{FxDesc, FxState, SubtypeDesc};
use framewright::glam::DVec3;
use framewright::jobs::Scheduler;
use framewright::math::Transform;
use framewright::packet::FramePacket;
use framewright::particles::InstanceDesc;

#[cfg(not(fuzzing))]
fn main() {
    target::check_files();
}

fn check(bytes: &[u8]) {
    match Effect::from_bytes(bytes) {
        Err(error) => assert!(error.line <= bytes.len() + 1 && error.column <= bytes.len() + 1),
        Ok(effect) if is_quick(&String::from_utf8_lossy(bytes)) => play(&effect),
        Ok(_) => {}
    }
}

/// A sound file may ask for minutes of warm-up, or for gigabytes of particles.
fn is_quick(text: &str) -> bool {
    let is_small = |rest: &str| {
        let value = rest.split([',', ')']).next().unwrap_or(rest);
        value.trim_start_matches(':').trim().parse::<u32>().is_ok_and(|it| it <= 100_000)
    };
    !text.contains("warm_up")
        && !text.contains('\0')
        && text.split("capacity").skip(1).all(is_small)
}

/// Plays it, and then reloads it for the GPU, which writes its shaders.
fn play(effect: &Effect) {
    let (mut world, mut packet) = (World::new(), FramePacket::default());
    let scheduler = Scheduler::new(0).expect("it has no threads");
    let Ok(id) = world.effects.add(effect) else { return };
    let instance = world.effects.spawn(id, InstanceDesc::default()).expect("the effect is there");
    if world.fx.define(&mut world.effects, 0, SubtypeDesc::new(id)).is_ok() {
        let state = FxState::at(DVec3::ONE);
        // It may play one kind of FX only.
        _ = [FxDesc::attached(1, 0, state), FxDesc::burst(2, 0, state)]
            .map(|it| world.fx.activate(it));
    }
    for frame in 0..4 {
        let moved = Transform::from_xyz(frame.into(), 0.0, 0.0);
        world.effects.set_transform(instance, moved).expect("the instance is there");
        if frame == 3 {
            let on_gpu =
                effect.with_target(Target::Gpu).expect("what compiles, compiles for the GPU");
            world.effects.reload(id, &on_gpu).expect("its channels are the same");
        }
        world.run_frame(&scheduler, &mut (), 0.05).expect("nothing panics");
        world.write_packet(&scheduler, &mut packet);
        for record in packet.particles().groups().iter().flat_map(|group| group.records()) {
            assert!(record.position.is_finite(), "{record:?}");
        }
    }
}
