use super::{Set, emitter};
use crate::support::{BLACK, BLUE, GREEN, RED, WHITE, at};

#[test]
fn a_ribbon_runs_from_oldest_to_newest_and_never_joins_two_instances() {
    let mut set = Set::new();
    let spawn = r#"Point("(id / 100 - 3, 0, 0)")"#;
    let effect = set.effect(&[emitter("only", 601, spawn, r#"Ribbon(texture: "quarters")"#)]);
    for y in [2.0, -2.0] {
        set.spawn(effect, at(0.0, y, 0.0));
    }
    let picture = set.shoot();
    for y in [2.0, -2.0] {
        assert_eq!(
            [-2.9, -0.2, 0.2, 2.9].map(|x| picture.color(x, y + 0.3)),
            [RED, RED, GREEN, GREEN]
        );
        assert_eq!([-2.9, 2.9].map(|x| picture.color(x, y - 0.3)), [BLUE, WHITE]);
    }
    assert_eq!(picture.count(BLACK), 64 * 64 - 2 * 48 * 8);
    assert_eq!(set.studio.draw_calls, 1);
}

#[test]
fn an_attribute_or_a_row_splits_a_ribbon() {
    let mut set = Set::new();
    // The two strips' particles alternate.
    let spawn = r#"Set("key", "id % 2"), Point("(floor(id / 2) - 2, 2 * (id % 2), 0)")"#;
    set.burst([0.0, 1.0], 10, spawn, r#"Ribbon(texture: "white", split: "key", blend: Additive)"#);
    let heads = emitter("heads", 2, r#"Point("(0, 2 * id, 0)")"#, "");
    let tails = r#"Emitter(name: "tails", space: Local, renderers: [Ribbon(texture: "white")],
        spawn: [ForEach("emitters.heads"), Burst(5), Point("(id % 5 - 2, 0, 0)")])"#;
    let effect = set.effect(&[heads, tails.into()]);
    set.spawn(effect, at(0.0, -3.0, 0.0));
    let picture = set.shoot();
    assert_eq!([3.0, 1.0, -1.0, -3.0].map(|y| picture.color(0.0, y)), [WHITE; 4]);
    assert_eq!(picture.count(BLACK), 64 * 64 - 4 * 32 * 8);
}

#[test]
fn a_tiled_texture_repeats_by_length_however_the_particles_are_spaced() {
    let mut set = Set::new();
    let spawn =
        r#"Set("key", "floor(id / 21)"), Point("(6 * pow((id % 21) / 20, 2) - 3, 2 * key, 0)")"#;
    set.burst([0.0, 0.0], 42, spawn, r#"Ribbon(texture: "quarters", tile: 4, split: "key")"#);
    let picture = set.shoot();
    for y in [0.3, 2.3] {
        let colors = [-2.8, -1.2, -0.8, 0.8, 1.2, 2.8].map(|x| picture.color(x, y));
        assert_eq!(colors, [RED, RED, GREEN, GREEN, RED, RED]);
    }
}

#[test]
fn ribbons_face_as_they_are_told_and_sort_by_depth() {
    let mut set = Set::new();
    let line = r#"Point("(2 * id - 1, 0, 0)"), Velocity((0, -1, 0))"#;
    for (x, facing) in [(-3.0, "Velocity"), (0.0, "Plane((0, 0, 1))"), (3.0, "Axis((0, 0, 1))")] {
        set.burst([x, 3.0], 2, line, &format!(r#"Ribbon(texture: "quarters", facing: {facing})"#));
    }
    // The older strip is the nearer.
    let two = r#"Set("key", "floor(id / 2)"), Point("(2 * (id % 2) - 1, 0, -key)"), Color("(1 - key, key, 0)")"#;
    set.burst([0.0, 0.0], 4, two, r#"Ribbon(texture: "white", split: "key")"#);
    let picture = set.shoot();
    assert_eq!([-3.5, -0.5, 2.5].map(|x| picture.color(x, 3.3)), [BLUE, RED, BLACK]);
    assert_eq!(picture.color(0.0, 0.0), RED);
}
