use super::{Set, emitter, flat_view};
use crate::support::{BLACK, WHITE, at};

#[test]
fn each_view_draws_what_it_sees_and_what_none_sees_is_not_uploaded() {
    for blend in ["Alpha", "Additive"] {
        let mut set = Set::new();
        let renderers = format!(r#"Sprite(texture: "white", blend: {blend}, layers: 3)"#);
        let effect = set.effect(&[emitter("only", 100, "", &renderers)]);
        set.spawn(effect, at(-2.0, 0.0, 0.0));
        set.spawn(effect, at(102.0, 0.0, 0.0));
        // It is within the first view's frustum, but beyond its draw distance.
        set.spawn(effect, at(0.0, 2.0, -4.5));
        let scene = &mut set.world.scene;
        scene.set_view(set.view, flat_view([0.0, 0.0, 5.0]).draw_distance(6.0)).unwrap();
        let [aside, other_layer, empty, close] = [
            flat_view([100.0, 0.0, 5.0]).layers(2),
            flat_view([0.0, 0.0, 5.0]).layers(4),
            flat_view([50.0, 0.0, 5.0]),
            flat_view([0.0, 0.0, -2.0]),
        ]
        .map(|view| scene.add_view(view).unwrap());

        for (view, [x, y]) in [(set.view, [-2.0, 0.0]), (aside, [2.0, 0.0]), (close, [0.0, 2.0])] {
            let picture = set.shoot_after(1e-4, view);
            assert_eq!((picture.color(x, y), picture.count(WHITE)), (WHITE, 64));
        }
        for view in [other_layer, empty] {
            assert_eq!(set.shoot_after(1e-4, view).count(BLACK), 64 * 64);
            assert_eq!(set.studio.draw_calls, 0);
        }

        let bytes = set.studio.stats.particle_bytes;
        set.spawn(effect, at(0.0, 500.0, 0.0));
        set.shoot();
        assert_eq!(set.studio.stats.particle_bytes, bytes);
    }
}

#[test]
fn particles_that_stay_in_view_are_drawn_after_their_emitter_has_left() {
    let mut set = Set::new();
    let puff = emitter("only", 1, "", r#"Sprite(texture: "white")"#).replace("Local", "World");
    let effect = set.effect(&[puff]);
    let instance = set.spawn(effect, at(1.0, 0.0, 0.0));
    set.shoot();
    set.world.effects.set_transform(instance, at(500.0, 0.0, 0.0)).unwrap();
    assert_eq!(set.shoot().color(1.0, 0.0), WHITE);
}

#[test]
fn ten_thousand_additive_instances_are_one_draw() {
    let mut set = Set::new();
    let renderer = r#"Sprite(texture: "white", blend: Additive)"#;
    let effect = set.effect(&[emitter("only", 1, "Size(0.125), Color((0.2, 0, 0))", renderer)]);
    // Four on each of 50 by 50 pixels.
    for n in 0..10_000 {
        let [x, y] = [n % 50, n / 50 % 50].map(|it| (f64::from(it) + 0.5) / 8.0 - 3.0);
        set.spawn(effect, at(x, y, 0.0));
    }
    assert_eq!(set.shoot().count([204, 0, 0]), 2500);
    assert_eq!(set.studio.draw_calls, 1);
}

#[test]
fn only_the_parts_of_a_crowd_that_are_in_view_are_uploaded() {
    use framewright::fx::{FxDesc, FxState, SubtypeDesc};
    let text = r#"Effect(version: 1, arrays: {"units": Fx}, emitters: [(name: "marks", capacity: 8192,
        spawn: [ForEach("units"), Burst(1), Lifetime(100)], renderers: [Sprite(texture: "white")])])"#;
    let mut set = Set::new();
    let framewright::World { fx, effects, .. } = &mut set.world;
    let effect = effects.add(&framewright::effect::Effect::from_ron(text).unwrap()).unwrap();
    fx.define(effects, 0, SubtypeDesc::new(effect)).unwrap();
    // They stand two units apart, in slots that say nothing of their places.
    for unit in 0..6400 {
        let cell = unit * 3571 % 6400;
        let [x, y] = [cell % 80, cell / 80].map(|it| f64::from(it) * 2.0 - 79.0);
        fx.activate(FxDesc::attached(unit as u64, 0, FxState::at([x, y, 0.0].into()))).unwrap();
    }
    set.advance(0.02);
    set.world.scene.resend();
    assert_eq!(set.shoot().count(WHITE), 16 * 64);
    let bytes = set.studio.stats.particle_bytes;
    assert!(bytes < 6400 * 36 / 10, "{bytes} bytes are uploaded");
}
