//! Instances that are hidden, tinted or put in layers, from either target.

use framewright::glam::{Vec3, Vec4};
use framewright::scene::{Lighting, Material};

use super::{Set, emitter, flat_view};
use crate::support::{BLACK, WHITE, at};

/// Each kind of renderer has a row of the picture, and each instance a column. The wall is lit only by
/// the lights, and the mesh's material is unlit.
#[test]
fn every_renderer_is_tinted_hidden_and_layered_by_its_instance() {
    for mut set in Set::both() {
        set.name_shapes();
        let scene = &mut set.world.scene;
        scene.set_lighting(Lighting::new(Vec3::Z, Vec3::ZERO, Vec3::ZERO)).unwrap();
        let unlit = scene.add_material(Material::default().unlit(true)).unwrap();
        scene.name_material("unlit", unlit).unwrap();
        set.view = scene.add_view(flat_view([0.0, 0.0, 5.0]).layers(3u32)).unwrap();
        set.wall(Material::default(), 8.0, at(0.0, 0.0, -0.5));
        let rows = [
            ("sprite", 3.0, 1, r#"Sprite(texture: "white")"#),
            ("ribbon", 1.0, 2, r#"Ribbon(texture: "white")"#),
            ("mesh", -1.0, 1, r#"Mesh("quad", "unlit")"#),
            ("light", -3.0, 1, "Light(radius: 1, intensity: 100)"),
        ];
        let effect = set.effect(&rows.map(|(name, y, count, renderer)| {
            emitter(name, count, &format!(r#"Point("(id - {count} / 2 + 0.5, {y}, 0)")"#), renderer)
        }));
        let columns = [-3.0, -1.0, 1.0, 3.0];
        let ids = columns.map(|x| set.spawn(effect, at(x, 0.0, 0.0)));
        let colors = |set: &mut Set| {
            let picture = set.shoot();
            rows.map(|row| columns.map(|x| picture.color(x as f32, row.1)))
        };
        assert_eq!(colors(&mut set), [[WHITE; 4]; 4]);

        let effects = &mut set.world.effects;
        effects.set_paused(ids[0], true).unwrap();
        effects.set_tint(ids[0], Vec4::new(1.0, 0.0, 1.0, 1.0)).unwrap();
        effects.set_visible(ids[1], false).unwrap();
        effects.set_layers(ids[2], 4).unwrap();
        effects.set_layers(ids[3], 6).unwrap();
        effects.set_emitter_visible(ids[3], "ribbon", false).unwrap();
        let row = |last| [[255, 0, 255], BLACK, BLACK, last];
        assert_eq!(colors(&mut set), [WHITE, BLACK, WHITE, WHITE].map(row), "{:?}", set.target);

        let effects = &mut set.world.effects;
        effects.set_tint(ids[0], Vec4::ONE).unwrap();
        effects.set_visible(ids[1], true).unwrap();
        effects.set_layers(ids[2], 1).unwrap();
        effects.set_emitter_visible(ids[3], "ribbon", true).unwrap();
        assert_eq!(colors(&mut set), [[WHITE; 4]; 4]);
    }
}

#[test]
fn renderer_shows_only_in_a_layer_that_its_instance_and_the_view_both_have() {
    for mut set in Set::both() {
        let renderers = r#"Sprite(texture: "quarters", blend: Additive, layers: 1),
            Sprite(texture: "white", blend: Additive, layers: 2)"#;
        let effect = set.effect(&[emitter("e", 1, "Size(2), Color((0.4, 0.4, 0.4))", renderers)]);
        for (x, layers) in [(-3.0, 1), (0.0, 2), (3.0, 3)] {
            let id = set.spawn(effect, at(x, 0.0, 0.0));
            set.world.effects.set_layers(id, layers).unwrap();
            set.world.effects.set_tint(id, Vec4::ONE.with_w(0.5)).unwrap();
        }
        // The top left quarter is red.
        let picture = set.shoot();
        for (x, color) in [(-3.5, [51, 0, 0]), (-0.5, [51; 3]), (2.5, [102, 51, 51])] {
            picture.assert_near(x, 0.5, color);
        }
    }
}
