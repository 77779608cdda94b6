//! Births, deaths and collisions, in other emitters and at the host.

use crate::*;
use framewright::effect::ParticleEventKind::{Birth, Collision, Death};
use framewright::particles::Status;

/// The dependent emitter is listed first, so it only works if they run in order of dependency.
fn pair(child: &str, parent: &str) -> Rig {
    Rig::of(&format!(
        r#"Effect(version: 1, emitters: [(name: "e", {child}), (name: "parent", {parent})])"#
    ))
}

#[test]
fn a_death_spawns_at_its_own_time_and_place_at_any_frame_rate() {
    for frames in [1, 3, 100] {
        let mut rig = pair(
            r#"spawn: [OnDeath("parent", 3), Lifetime(9), Size("source.heat"), Velocity((0, 1, 0))]"#,
            r#"space: Local, attributes: {"heat": 7}, spawn: [Burst(1), Lifetime(0.415), Velocity((10, 0, 0))]"#,
        );
        assert_eq!(rig.place(at(5.0)).run(frames, 1.0 / frames as f32).floats("size"), [7.0; 3]);
        rig.positions()
            .into_iter()
            .for_each(|position| assert_near(position, [9.15, 0.585, 0.0], 1e-4));
    }
}

#[test]
fn births_and_collisions_spawn_once_each() {
    let parent = "spawn: [Rate(4), Timing(1), Lifetime(9), Point((0, 1, 0))], update: [Gravity, CollidePlane(bounce: 0)]";
    for (event, height) in [("OnBirth", 1.0), ("OnCollision", 0.0)] {
        let mut rig = pair(&format!(r#"spawn: [{event}("parent", 2), Lifetime(9)]"#), parent);
        assert_eq!(rig.run(200, DT).positions().len(), 8, "{event}");
        rig.positions()
            .into_iter()
            .for_each(|position| assert_near(position, [0.0, height, 0.0], 0.005));
    }
}

#[test]
fn children_draw_from_their_source_and_not_from_the_order_of_deaths() {
    let [slow, fast] = [1, 64].map(|frames| {
        let mut rig = pair(
            r#"spawn: [OnDeath("parent", 2), Lifetime(9), Size(Range(0, 1))]"#,
            "spawn: [Burst(30), Lifetime(Range(0.1, 0.9))]",
        );
        let mut sizes = rig.run(frames, 1.0 / frames as f32).floats("size");
        sizes.sort_by(f32::total_cmp);
        sizes.dedup();
        sizes
    });
    assert!(slow.len() == 60 && slow == fast);
}

#[test]
fn an_inactive_instance_still_plays_out_its_chains() {
    let mut rig = pair(r#"spawn: [OnDeath("parent", 5)]"#, "spawn: [Rate(4)]");
    rig.step(0.25);
    rig.effects.deactivate(rig.id).unwrap();
    assert_eq!(rig.run(5, 0.25).positions().len(), 5);
    rig.run(4, 0.25);
    assert_eq!(rig.effects.status(rig.id), Some(Status::Complete));
}

#[test]
fn an_emitter_reads_the_particles_of_another_oldest_first_in_the_same_step() {
    let mut rig = pair(
        r#"spawn: [Burst(1), Lifetime(9)], update: [
            Set("position", "emitters.parent.position[1]"), Size("emitters.parent.count")]"#,
        r#"spawn: [Burst(5), Lifetime("if(id == 0, 0.3, 9)"), Point(("id", 0, 0)), Velocity((0, 1, 0))]"#,
    );
    assert_eq!(
        (rig.step(0.25).positions(), rig.floats("size")),
        (vec![DVec3::new(1.0, 0.25, 0.0)], vec![5.0])
    );
    assert_eq!(
        (rig.step(0.25).positions(), rig.floats("size")),
        (vec![DVec3::new(2.0, 0.5, 0.0)], vec![4.0])
    );
}

#[test]
fn particles_leave_trails_behind_each_particle_of_another_emitter() {
    let mut rig = pair(
        r#"spawn: [ForEach("emitters.parent"), Rate(4), Lifetime(9)]"#,
        r#"spawn: [Burst(2), Lifetime(9), Velocity((4, "id * 4", 0))]"#,
    );
    let expected = [1.0, 2.0, 3.0, 4.0].map(|x| [DVec3::new(x, 0.0, 0.0), DVec3::new(x, x, 0.0)]);
    assert_eq!(rig.step(1.0).positions(), expected.concat());
    assert_eq!(rig.values("identity"), [0, 1].map(Value::Int).repeat(4));
}

#[test]
fn the_host_gets_the_events_that_it_asks_for_in_order() {
    let mut rig = Rig::new(
        "report: [Death, Birth, Collision], space: Local,
         spawn: [Burst(2), Lifetime(0.7), Point((0, 1, 0)), Velocity((0, -3, 0))], update: [CollidePlane(bounce: 0)]",
    );
    let (first, second) = (rig.id, rig.spawn(InstanceDesc::at(at(1e7))));
    for (kind, height) in [(Birth, 0.25), (Collision, 0.0), (Death, 0.0)] {
        let events = rig.step(0.25).effects.events();
        let heard: Vec<_> = events
            .iter()
            .map(|e| (e.instance, e.kind, e.particle, e.position.x, e.position.y))
            .collect();
        assert_eq!(
            heard,
            [(first, 0.0), (second, 1e7)]
                .map(|(id, x)| [0, 1].map(|n| (id, kind, n, x, height)))
                .concat()
        );
    }
    assert!(rig.step(0.25).effects.events().is_empty());
}

#[test]
fn the_host_hears_nothing_of_a_warm_up() {
    let mut rig = Rig::with("warm_up: 2,", "report: [Birth], spawn: [Rate(10)]");
    assert_eq!(rig.step(0.25).effects.events().len(), 2);
}
