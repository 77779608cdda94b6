//! Small emitters take whole steps in one dispatch, together with those that they depend on.

use crate::*;

const WARM: &str = "warm_up: 4, exact_warm_up: true, fixed_step: 0.0166667,";
const DRIZZLE: &str =
    "spawn: [Rate(60), Lifetime(Range(0.5, 1)), Sphere(radius: 1, speed: 2)], update: [Gravity]";

/// The dispatches of an effect's first frame, and each emitter's particles after it.
fn first_frame(twins: &mut Twins, effect: &Effect, instances: u32) -> (u64, Vec<usize>) {
    let id = twins.add(effect);
    (0..instances).for_each(|x| _ = twins.spawn(id, x.into()));
    let (stats, counts) = (twins.run(1), twins.assert_agreement(effect));
    assert_eq!(stats.joined_steps, 0);
    twins.both(|effects| effects.remove(id).unwrap());
    (stats.dispatches, counts)
}

#[test]
fn a_small_emitter_s_warm_up_is_one_dispatch_and_so_is_each_later_step() {
    let (mut twins, effect) = (Twins::new(), effect(WARM, &[DRIZZLE]));
    twins.play(&effect);
    let stats = twins.run(1);
    assert!(stats.steps >= 240 && stats.dispatches == 1, "{stats:?}");
    assert!(twins.assert_agreement(&effect)[0] > 30);
    assert_eq!(twins.run(2).dispatches, 1);
}

#[test]
fn emitters_share_a_dispatch_just_if_they_are_linked_however_they_are_listed() {
    let emitters = [
        "spawn: [Burst(5), Lifetime(0.05), Box(3)]",
        "spawn: [Burst(7), Box(2)]",
        r#"spawn: [OnDeath("a", 2)]"#,
        "spawn: [Burst(3), Box(1)]",
        // It reads two emitters that have nothing else in common.
        r#"spawn: [Burst(2)], update: [Set("position", "emitters.b.position[id] + emitters.c.position[id]")]"#,
    ];
    let (mut twins, effect) = (Twins::new(), effect("", &emitters));
    twins.play(&effect);
    assert_eq!(twins.run(6).dispatches, 2);
    assert_eq!(twins.assert_agreement(&effect), [0, 7, 10, 3, 2]);
}

#[test]
fn small_emitters_around_a_large_one_keep_their_own_dispatches_as_it_grows() {
    let emitters = [
        "spawn: [Rate(60), Lifetime(0.05), Box(3)]",
        r#"capacity: 1500, spawn: [OnDeath("a", 90), Lifetime(0.1), Sphere(1, 2)]"#,
        r#"capacity: 50, spawn: [OnDeath("b"), Lifetime(0.05)]"#,
    ];
    let (mut twins, effect) = (Twins::new(), effect("", &emitters));
    let id = twins.add(&effect);
    for (x, dispatches) in [(0.0, 1), (5.0, 1 + 12 + 1)] {
        twins.spawn(id, x);
        assert_eq!(twins.run(15).dispatches, dispatches);
        assert!(twins.assert_agreement(&effect).iter().all(|&count| count > 0));
    }
}

/// A dispatch that ran too many loop iterations would give wrong particles on lavapipe 22. Each of these
/// makes other loops long, and so needs more than one dispatch.
#[test]
fn long_warm_ups_of_the_largest_small_emitters_are_split_and_lose_nothing() {
    let full = "capacity: 3000, spawn: [Rate(36000), Lifetime(Range(0.03, 0.1)), Box(1)]";
    let parents = "spawn: [Rate(900), Lifetime(0.5), Box(1), Velocity((0, \"id % 5\", 0))]";
    let children = r#"spawn: [ForEach("emitters.a"), Distance(0.1), Lifetime(0.1)],
        update: [Set("position", "element.position + (age, 0, 0)")]"#;
    let sparse = "capacity: 2, spawn: [Rate(60), Lifetime(0.02), Box(1)]";
    let cases: [(&[&str], u32); 4] = [
        (&[full], 1),
        (&[parents, children], 1),
        (&[DRIZZLE, r#"spawn: [OnBirth("a", 500), Lifetime(0.04)]"#], 1),
        (&[sparse], 1000),
    ];
    let mut twins = Twins::on(HeadlessDesc::default());
    for (emitters, instances) in cases {
        let (dispatches, counts) = first_frame(&mut twins, &effect(WARM, emitters), instances);
        assert!((2..=24).contains(&dispatches), "{dispatches} for {emitters:?}");
        assert!(counts.iter().all(|&count| count > 30), "{counts:?} for {emitters:?}");
    }
}
