//! Children of particles on the GPU, and of particles on the CPU.

use crate::*;

const FOLLOWS: &str = r#"update: [Set("position", "element.position + (age, 0, 0)"), Size("element.size + emitter.age")]"#;

fn family(target: Target, parent: &str, rules: &str, update: &str) -> Effect {
    let text = format!(
        r#"Effect(version: 1, emitters: [
            (name: "p", target: {target:?}, capacity: 9999, {parent}, renderers: [Sprite]),
            (name: "c", target: Gpu, capacity: 30000, spawn: [ForEach("emitters.p"), {rules}], {update} renderers: [Sprite])])"#
    );
    Effect::from_ron(&text).unwrap_or_else(|error| panic!("{error} in {text}"))
}

#[test]
fn children_keep_their_parents_and_follow_their_clocks_and_paths() {
    let parent = r#"spawn: [Burst(3), Rate(23), Lifetime(Range(0.01, 0.5)), Sphere(1, 4)], update: [Gravity, SizeOverLife("1 - life")]"#;
    let mut twins = Twins::new();
    for target in [Target::Cpu, Target::Gpu] {
        let rules =
            "Timing(0.11, 3, 0.02), Burst(2, 0.03), Rate(47), Distance(0.13), Lifetime(0.4)";
        for update in [&format!("{FOLLOWS},"), ""] {
            let effect = family(target, parent, rules, update);
            let id = twins.add(&effect);
            let instances = [0.0, 7.0].map(|x| twins.spawn(id, x));
            for _ in 0..3 {
                twins.run(15);
                assert!(twins.assert_agreement(&effect)[1] > 50);
                twins.both(|effects| effects.teleport(instances[1], at(2500.0)).unwrap());
            }
            twins.both(|effects| effects.remove(id).unwrap());
        }
    }
}

#[test]
fn thousands_of_parents_spawn_in_turns_or_each_its_own_number() {
    let mut twins = Twins::new();
    let effect = family(
        Target::Gpu,
        r#"spawn: [Burst(4500), Lifetime(9), Box(9), Velocity((0, "id % 7 * 5", 0))]"#,
        "Burst(2), Distance(0.9), Lifetime(0.06)",
        "",
    );
    let id = twins.add(&effect);
    for x in [0.0, 1.0, 2.0] {
        twins.spawn(id, x);
        twins.run(1);
        assert!(twins.assert_agreement(&effect)[1] >= 9000);
    }
    twins.run(5);
    assert!(twins.assert_agreement(&effect)[1] >= 9000);
}

#[test]
fn more_births_than_a_word_can_count_fill_the_capacity() {
    let mut twins = Twins::new();
    let effect = family(
        Target::Gpu,
        r#"spawn: [Burst(600), Velocity((0, "1e6 + id", 0))]"#,
        "Distance(0.0015)",
        "",
    );
    let id = twins.play(&effect);
    twins.run(1);
    assert_eq!(twins.read().records(id, 1).unwrap().len(), 30000);
}
