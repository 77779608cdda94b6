//! A reload keeps the particles on the GPU, as it does those on the CPU.

use crate::*;

#[test]
fn particles_keep_their_attributes_through_reloads() {
    let spawn =
        "Rate(90), Lifetime(Range(0.3, 0.6)), Sphere(radius: 1, speed: 2), Size(Range(1, 2))";
    let versions = [
        effect("", &[&format!("spawn: [{spawn}]")]),
        effect(
            "",
            &[
                &format!(
                    r#"attributes: {{"heat": 3}}, spawn: [{spawn}, Set("heat", Range(0, 1))],
                    update: [Gravity, SizeOverLife("1 - life"), Set("frame", "heat")]"#
                ),
                r#"spawn: [ForEach("emitters.a"), Rate(20), Lifetime(0.2)]"#,
                r#"spawn: [OnDeath("a"), InheritVelocity(1), Lifetime(0.2)]"#,
            ],
        ),
        effect(
            "",
            &[
                &format!("spawn: [{spawn}], update: [Drag(2), Spin(90)]"),
                r#"spawn: [ForEach("emitters.a"), Rate(20), Lifetime(2)]"#,
            ],
        ),
    ];
    let mut twins = Twins::new();
    let id = twins.add(&versions[0]);
    [0.0, 9.0].into_iter().for_each(|x| _ = twins.spawn(id, x));
    twins.run(25);
    for version in &versions[1..] {
        twins.both(|effects| effects.reload(id, version).unwrap());
        twins.run(15);
        let counts = twins.assert_agreement(version);
        assert!(counts[0] > 70 && counts.iter().all(|&count| count > 20), "{counts:?}");
    }
}

#[test]
fn an_instance_waits_for_particles_whose_life_a_reload_has_prolonged() {
    let mut twins = Twins::new();
    let id = twins.add(&effect("", &["spawn: [Burst(7), Lifetime(0.1)]"]));
    let instance = twins.spawn(id, 0.0);
    twins.run(2);
    let longer = effect("", &["spawn: [Burst(7), Lifetime(1)]"]);
    twins.both(|effects| effects.reload(id, &longer).unwrap());
    twins.run(20);
    assert_eq!(twins.count(instance), 7);
}

#[test]
fn other_effects_with_the_same_ids_inherit_nothing() {
    let (mut twins, effect) = (Twins::new(), effect("", &["spawn: [Burst(7)]"]));
    let first = twins.play(&effect);
    twins.run(2);
    (twins.cpu.effects, twins.gpu.effects) = (Effects::new(), Effects::new());
    twins.gpu.effects.set_gpu_emitters(GpuEmitters::OnGpu);
    assert_eq!(twins.play(&effect), first);
    twins.run(1);
    assert_eq!(twins.count(first), 7);
}
