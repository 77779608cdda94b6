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
fn lifetimes_from_a_source_or_from_the_update_are_bounded_too() {
    let first = r#"spawn: [Burst(50), Lifetime("user.life * random()")]"#;
    for (second, ends) in [
        (r#"spawn: [OnDeath("a"), Lifetime("source.lifetime * 2")]"#, 90..=95),
        (r#"spawn: [ForEach("emitters.a"), Rate(60), Lifetime("element.lifetime")]"#, 60..=65),
        (
            r#"spawn: [Burst(1), Lifetime(0.1)], update: [Set("lifetime", "min(lifetime + dt, 2)")]"#,
            119..=123,
        ),
    ] {
        let effect = effect(PARAMETER, &[first, second]);
        let (end, last_particle) = play(&effect, GpuEmitters::OnCpu);
        assert!(ends.contains(&end) && last_particle.unwrap() < end, "{end} for {second}");
        assert_eq!(play(&effect, GpuEmitters::OnGpu), (end, None));
    }
}

#[test]
fn a_lifetime_from_a_channel_is_bounded_by_its_rows() {
    let mut twins = Twins::new();
    let effect = effect(
        r#"channels: {"hits": {"life": Float}},"#,
        &[r#"spawn: [FromChannel("hits"), Lifetime("element.life")]"#],
    );
    let instance = twins.play(&effect);
    twins.both(|effects| {
        effects.write_channel("hits", &[Column::new("life", &[0.1, 0.5, 0.2])]).unwrap()
    });
    twins.run(1);
    twins.both(|effects| effects.deactivate(instance).unwrap());
    twins.run(25);
    assert_eq!(twins.assert_agreement(&effect), [1]);
    twins.run(10);
    assert_eq!(twins.both(|effects| effects.status(instance)), Some(Status::Complete));
}

#[test]
fn an_emitter_whose_lifetime_has_no_limit_runs_on_the_gpu_until_the_host_ends_it() {
    let growing =
        r#"spawn: [Burst(5), Lifetime(0.1)], update: [Set("lifetime", "lifetime + dt / 2")]"#;
    let (mut twins, effect) = (Twins::new(), effect("", &[growing]));
    let instance = twins.play(&effect);
    assert_eq!(twins.run(9).steps, 1);
    assert_eq!(twins.assert_agreement(&effect), [5]);
    twins.run(9);
    assert_eq!(twins.assert_agreement(&effect), [0]);
    assert_ne!(twins.both(|effects| effects.status(instance)), Some(Status::Complete));
}
