//! Bursts that are born and die within one frame.

use crate::*;

#[test]
fn both_targets_draw_the_same_and_their_deaths_spawn_once() {
    let emitters = [
        r#"spawn: [Timing(0.13, 3), Burst(30), Lifetime(Range(0.001, 0.09)), Sphere(1, 9)], update: [SizeOverLife("1 - life")]"#,
        r#"spawn: [OnDeath("a"), Lifetime("if(source.id % 2 == 0, 0.004, 0.7)"), InheritVelocity]"#,
    ];
    let mut twins = Twins::new();
    for settings in ["", "fixed_step: 0.01,"] {
        let effect = effect(settings, &emitters);
        let id = twins.add(&effect);
        let instances = [0.0, 4.0].map(|x| twins.spawn(id, x));
        twins.simulate(0.105);
        assert_eq!(twins.assert_agreement(&effect), [60, 60]);
        for seconds in [0.002, 0.07, 0.03, 0.05, 0.033, 0.11, 0.02] {
            twins.simulate(seconds);
            twins.assert_agreement(&effect);
        }
        assert_eq!(twins.assert_agreement(&effect), [0, 90]);
        instances.into_iter().for_each(|id| twins.both(|effects| effects.release(id).unwrap()));
    }
}

#[test]
fn one_from_a_warm_up_or_from_a_frame_that_was_never_drawn_is_not_drawn_later() {
    let flash = ["spawn: [Burst(5), Burst(1, 9), Lifetime(0.01)]"];
    let mut twins = Twins::new();
    let warm = twins.play(&effect("warm_up: 0.2,", &flash));
    twins.simulate(0.1);
    assert_eq!(twins.count(warm), 0);
    let late = twins.play(&effect("", &flash));
    (0..2).for_each(|_| twins.simulate(0.1));
    assert_eq!(twins.count(late), 0);
}
