//! What effects allocate.

use crate::*;
use framewright::packet::ParticleFrame;
use framewright_tests::allocations::Meter;

fn fountain() -> String {
    shipped().into_iter().find(|(name, _)| name == "fountain").unwrap().1
}

#[test]
fn a_steady_frame_allocates_nothing() {
    let meter = Meter::new();
    let scheduler = Scheduler::builder()
        .workers(2)
        .on_thread_start(|_| meter.watch_this_thread())
        .build()
        .unwrap();
    let (mut effects, mut packet) = (Effects::new(), ParticleFrame::default());
    let large = effect_text(
        "budget: (instances: 9),",
        "capacity: 20000, spawn: [Rate(12000)], renderers: [Sprite]",
    );
    let shot =
        effects.add(&compile(&effect_text("", "spawn: [Burst(30), Lifetime(0.1)]"))).unwrap();
    let mut ids = Vec::new();
    for text in shipped().into_iter().map(|(_, text)| text).chain([large]) {
        let effect = effects.add(&compile(&text)).unwrap();
        ids.extend([0; 2].map(|_| effects.spawn(effect, InstanceDesc::default()).unwrap()));
    }
    // Random effects reach new peaks for ever, so the frames that count replay earlier ones.
    let mut play = || {
        ids.iter().for_each(|&id| effects.restart(id).unwrap());
        for frame in 0..80 {
            ids.iter()
                .for_each(|&id| effects.set_transform(id, at(f64::from(frame) * 0.1)).unwrap());
            effects.spawn(shot, InstanceDesc::default().auto_release(true)).unwrap();
            effects.write_channel("hits", &[Column::new("position", &[Vec3::ONE; 3])]).unwrap();
            effects.step(&scheduler, DT).unwrap();
            effects.write_particles(&scheduler, &mut packet);
        }
    };
    (0..3).for_each(|_| play());
    assert_eq!(meter.allocations_in(play), 0);
}

#[test]
fn a_fountain_particle_takes_at_most_44_bytes() {
    let mut rig = Rig::of(&fountain().replace("4000", "400000").replace("1500", "100000"));
    let meter = Meter::new();
    let bytes = meter.live_bytes() + rig.run(100, 0.03).count() as isize * 44;
    assert!(
        rig.count() > 150_000 && meter.live_bytes() <= bytes,
        "{} for {}",
        meter.live_bytes(),
        rig.count()
    );
}

#[test]
fn an_idle_instance_takes_at_most_512_bytes() {
    let mut rig = Rig::of(&fountain());
    let meter = Meter::new();
    (0..10_000).for_each(|_| _ = rig.spawn(InstanceDesc::default().active(false)));
    rig.run(2, DT);
    assert!(meter.live_bytes() <= 512 * 10_000, "{} bytes each", meter.live_bytes() / 10_000);
}

#[test]
fn only_what_varies_is_stored() {
    let mut rig =
        Rig::new("capacity: 100000, spawn: [Burst(100000), Box(1), Color((1, 0, 0)), Lifetime(5)]");
    let meter = Meter::new();
    // A position, an id and an age.
    assert!(
        rig.step(DT).count() == 100_000 && meter.live_bytes() < 100_000 * 24,
        "{}",
        meter.live_bytes()
    );
}
