//! Effects with a fixed step, which are drawn between their last two steps.

use crate::*;

const EMITTERS: [&str; 2] = [
    r#"spawn: [Rate(90), Lifetime(Range(0.2, 0.4)), Sphere(1, 9)],
       update: [Gravity, SizeOverLife("1 - life"), ColorOverLife((1, "life", 0, 1)), Set("rotation", "9 * age")]"#,
    r#"space: Local, spawn: [OnDeath("a", 2), Lifetime(0.3), InheritVelocity]"#,
];

#[test]
fn both_targets_draw_the_same_in_frames_with_any_number_of_steps() {
    let (mut twins, effect) = (Twins::new(), effect("fixed_step: 0.05,", &EMITTERS));
    let id = twins.add(&effect);
    let first = twins.spawn(id, 0.0);
    for (frame, seconds) in
        [0.02, 0.04, 0.01, 0.31, 0.005, 0.0, 0.02, 0.11, 0.01, 0.01].into_iter().enumerate()
    {
        match frame {
            2 => _ = twins.spawn(id, 5.0),
            6 => twins.both(|effects| effects.teleport(first, at(3000.0)).unwrap()),
            _ => {}
        }
        twins.simulate(seconds);
        twins.assert_agreement(&effect);
    }
    assert!(twins.assert_agreement(&effect).iter().all(|&count| count > 20));
    twins.write();
    assert_eq!(twins.submit().dispatches, 0, "nothing is blended again while time stands still");
}

#[test]
fn particles_keep_their_places_when_a_reload_gives_their_effect_a_fixed_step() {
    let mut twins = Twins::new();
    let id = twins.add(&effect("", &EMITTERS));
    twins.spawn(id, 0.0);
    twins.run(20);
    let fixed = effect("fixed_step: 0.05,", &EMITTERS);
    twins.both(|effects| effects.reload(id, &fixed).unwrap());
    for _ in 0..5 {
        twins.simulate(0.02);
        assert!(twins.assert_agreement(&fixed)[0] > 20);
    }
}
