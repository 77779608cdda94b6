//! The CPU knows when GPU emitters are done, with or without a GPU.

use framewright::particles::Status;

use crate::*;

/// The frames until an instance completes, and the last frame in which the CPU had a particle.
fn play(effect: &Effect, emitters: GpuEmitters) -> (usize, Option<usize>) {
    let (mut effects, scheduler) = (Effects::new(), Scheduler::new(0).unwrap());
    effects.set_gpu_emitters(emitters);
    let id = effects.add(effect).unwrap();
    let (instance, mut last) = (effects.spawn(id, InstanceDesc::default()).unwrap(), None);
    effects.set_parameter(instance, "life", 0.5).unwrap();
    for frame in 0..1000 {
        effects.step(&scheduler, DT).unwrap();
        if effects.status(instance) == Some(Status::Complete) {
            assert_eq!(effects.particles(instance, "a").unwrap().len(), 0);
            return (frame, last);
        }
        last = (effects.stats().particles > 0).then_some(frame).or(last);
    }
    panic!("the instance never completes");
}

const PARAMETER: &str = r#"parameters: {"life": 9},"#;

#[test]
fn an_instance_completes_after_the_longest_life_through_its_chain_of_events() {
    let effect = effect(
        PARAMETER,
        &[
            r#"spawn: [Burst(200), Lifetime("user.life * (1 + random())")]"#,
            r#"spawn: [OnDeath("a"), Lifetime(Range(0.45, 0.5))]"#,
            r#"spawn: [ForEach("emitters.b"), Rate(60), Lifetime(0.25)]"#,
        ],
    );
    let (end, last_particle) = play(&effect, GpuEmitters::OnCpu);
    assert!((105..=110).contains(&end), "{end}");
    assert!((95..end).contains(&last_particle.unwrap()), "{last_particle:?}");
    assert_eq!(play(&effect, GpuEmitters::OnGpu), (end, None));
    assert_eq!(play(&effect, GpuEmitters::Skipped), (end, None));
}

#[test]
fn an_emitter_whose_lifetime_has_no_limit_stays_on_the_cpu_with_its_sources() {
    let effect = effect(
        PARAMETER,
        &[
            "spawn: [Burst(5), Lifetime(0.1)]",
            r#"spawn: [OnDeath("a"), Lifetime(0.1)], update: [Set("lifetime", "lifetime + dt / 2")]"#,
        ],
    );
    let (end, last_particle) = play(&effect, GpuEmitters::OnGpu);
    assert_eq!(last_particle, Some(end - 1));
    assert!((16..=20).contains(&end), "{end}");
}
