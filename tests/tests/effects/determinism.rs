//! The same inputs give the same bits, however the work is divided.

use crate::*;
use framewright::effect::Target;
use framewright::particles::{Hit, ParticleEvent, Ticking};
use std::num::NonZeroUsize;

#[derive(Clone, Copy, Debug)]
struct Setting {
    workers: usize,
    batch_size: usize,
    simd: u32,
    ticking: [Ticking; 2],
}

const PLAIN: Setting =
    Setting { workers: 0, batch_size: 64, simd: 512, ticking: [Ticking::Batched; 2] };

/// Every shipped effect and one with many pages, with instances that move, pause, come and go.
fn play(setting: Setting) -> (u64, Vec<(InstanceId, u32, DVec3)>) {
    let (mut effects, scheduler) = (Effects::new(), Scheduler::new(setting.workers).unwrap());
    effects.set_batch_size(NonZeroUsize::new(setting.batch_size).unwrap());
    effects.limit_simd(setting.simd);
    effects.set_collision_query(|from, to| {
        (to.y < 0.0).then(|| Hit::new((from.y / (from.y - to.y)) as f32, Vec3::Y))
    });
    let large = effect_text(
        "",
        "capacity: 15000, report: [Death], spawn: [Rate(40000), Lifetime(Range(0.2, 0.6)), Box(1)], update: [Gravity]",
    );
    let texts = shipped().into_iter().map(|(_, text)| text).chain([large]);
    let kinds: Vec<_> = texts.map(|text| effects.add(&compile(&text)).unwrap()).collect();
    let spawn = |effects: &mut Effects, n: usize| {
        effects
            .spawn(
                kinds[n % kinds.len()],
                InstanceDesc::at(at(n as f64)).ticking(setting.ticking[0]),
            )
            .unwrap()
    };
    let mut ids: Vec<_> = (0..3 * kinds.len()).map(|n| spawn(&mut effects, n)).collect();
    let mut heard = Vec::new();
    for frame in 0..24 {
        let pick = |salt: usize| (frame * 7 + salt) % (3 * kinds.len());
        effects.set_transform(ids[pick(0)], at(frame as f64)).unwrap();
        effects.set_paused(ids[pick(1)], frame % 4 == 0).unwrap();
        effects.set_time_scale(ids[pick(2)], 0.7).unwrap();
        effects.set_ticking(ids[pick(3)], setting.ticking[frame % 2]).unwrap();
        if frame % 5 == 4 {
            effects.release(ids[pick(4)]).unwrap();
            ids[pick(4)] = spawn(&mut effects, frame);
        }
        let place = [DVec3::new(frame as f64, 0.1, 0.0)];
        let hit = [
            Column::new("position", &place),
            Column::new("normal", &[Vec3::NEG_Y]),
            Column::new("power", &[4.0]),
        ];
        effects.write_channel("hits", &hit).unwrap();
        effects.step(&scheduler, 0.03).unwrap();
        effects.validate();
        heard.extend(effects.events().iter().map(
            |&ParticleEvent { instance, particle, position, .. }| (instance, particle, position),
        ));
    }
    assert!(effects.stats().particles > 30_000 && heard.len() > 10_000);
    (hash(&effects), heard)
}

#[test]
fn state_and_events_are_the_same_at_any_worker_count_batch_size_and_simd_width_and_solo() {
    let expected = play(PLAIN);
    let settings = [
        Setting { workers: 1, simd: 256, ..PLAIN },
        Setting { workers: 4, batch_size: 2, ..PLAIN },
        Setting { simd: 128, ticking: [Ticking::Solo; 2], ..PLAIN },
        Setting { simd: 0, workers: 2, ticking: [Ticking::Batched, Ticking::Solo], ..PLAIN },
    ];
    for setting in settings {
        assert!(play(setting) == expected, "{setting:?}");
    }
}

#[test]
fn the_hash_sees_each_cpu_particle_and_no_gpu_particle() {
    let state = |target, size: &str| {
        let mut rig = Rig::new("spawn: [Rate(1)]");
        let text =
            effect_text("", &format!(r#"spawn: [Burst(900), Size("if(id == 777, {size}, 1)")]"#));
        rig.effects.reload(rig.effect, &compile(&text).with_target(target).unwrap()).unwrap();
        hash(&rig.step(DT).effects)
    };
    assert_ne!(state(Target::Cpu, "1"), state(Target::Cpu, "1.0000001"));
    assert_eq!(state(Target::Gpu, "1"), state(Target::Gpu, "2"));
}

#[test]
fn churn_among_ten_thousand_leaves_survivors_alone_and_newcomers_clean() {
    let crowd = || {
        let mut rig = Rig::with(
            r#"parameters: {"k": 1},"#,
            r#"spawn: [Rate("100 * user.k"), Lifetime(9), Sphere(1, 1)]"#,
        );
        let ids: Vec<_> =
            (0..10_000).map(|seed| rig.spawn(InstanceDesc::default().seed(seed))).collect();
        (rig, ids)
    };
    let ((mut calm, ids), (mut churned, _)) = (crowd(), crowd());
    assert_eq!(calm.step(0.2).count(), 20);
    let first_steps: Vec<_> = ids.iter().map(|&id| calm.effects.bounds(id)).collect();

    ids.iter().step_by(3).for_each(|&id| churned.effects.set_parameter(id, "k", 3.0).unwrap());
    churned.step(0.2);
    ids.iter().step_by(3).for_each(|&id| churned.effects.release(id).unwrap());
    let newcomers: Vec<_> =
        (0..5000).map(|seed| churned.spawn(InstanceDesc::default().seed(seed))).collect();
    let (calm, churned) = (&calm.step(0.2).effects, &churned.step(0.2).effects);
    assert!(newcomers.iter().zip(first_steps).all(|(&id, bounds)| churned.bounds(id) == bounds));
    let positions =
        |effects: &Effects, id| effects.particles(id, "e").unwrap().positions().collect::<Vec<_>>();
    assert!(
        ids.iter()
            .enumerate()
            .filter(|(n, _)| n % 3 != 0)
            .all(|(_, &id)| positions(calm, id) == positions(churned, id))
    );
}
