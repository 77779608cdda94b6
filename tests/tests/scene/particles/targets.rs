//! The renderers, fed by GPU emitters.

use framewright::effect::Target;
use framewright::glam::Vec3;
use framewright::scene::{Lighting, Material, PointLight};
use framewright_vulkan::RendererDesc;

use super::{Set, emitter};
use crate::support::{BLACK, Host, at};

/// Plays an effect with each renderer that a GPU emitter can have, and all that they read.
pub(crate) fn add_every_renderer(set: &mut Set, z: f64) {
    set.name_shapes();
    set.wall(Material::default(), 8.0, at(0.0, 0.0, -2.0));
    // The 0.03 keeps the texels' edges off the centres of pixels. On a sprite that is turned by 45°,
    // the last bit of a position would otherwise decide the colour of a whole diagonal.
    let spawn = |y: f32| {
        format!(
            r#"Point("(id * 0.75 - 3.03, {y}, id / 16)"), Velocity("(id - 4, 2, 0)"), Size(1),
            Color("(1, 1 - id / 8, id / 8, 0.75)"), Set("key", "-id"), Set("turn", "(0, 0, id, 4)"),
            Lifetime("if(id == 2, 0.00015, 100)")"#
        )
    };
    let renderers = [
        r#"Sprite(texture: "quarters", facing: Velocity, sort: Key("key"), soft: 4)"#,
        r#"Mesh(mesh: "quad", texture: "quarters", orientation: "turn")"#,
        r#"Ribbon(texture: "quarters", tile: 2)"#,
        "Light(radius: 4, intensity: 0.5), Sprite(blend: Additive)",
    ];
    let rows = ["a", "b", "c", "d"].into_iter().zip([3.0, 1.0, -1.0, -3.0]).zip(renderers);
    let emitters: Vec<_> = rows.map(|((name, y), it)| emitter(name, 9, &spawn(y), it)).collect();
    let effect = set.effect(&emitters);
    set.spawn(effect, at(0.0, 0.0, z));
}

#[test]
fn every_renderer_gives_the_same_picture_from_either_target() {
    let [cpu, gpu] = [Target::Cpu, Target::Gpu].map(|target| {
        let mut set = Set { target, ..Set::new() };
        add_every_renderer(&mut set, 0.0);
        // A particle dies in between, so that slots and order differ.
        let pictures = [set.shoot(), set.shoot()];
        assert_eq!((set.studio.draw_calls, set.studio.stats.simulation.steps), (5, target as u64));
        pictures
    });
    assert!(cpu[0] != cpu[1]);
    cpu.iter().zip(&gpu).for_each(|(cpu, gpu)| cpu.assert_like(gpu));
}

/// The wall is 2 behind the lights, which have a range of 2.5 and so do not reach each other's spots.
#[test]
fn a_view_keeps_the_nearest_lights_of_the_scene_and_of_both_targets() {
    let mut set = Set::with(Host::new(), RendererDesc::default().max_lights(3), |it| it);
    let scene = &mut set.world.scene;
    scene.set_lighting(Lighting::new(Vec3::Z, Vec3::ZERO, Vec3::ZERO)).unwrap();
    scene.add_light(PointLight::new([0.0, 2.0, 0.0].into(), Vec3::Z * 4.0, 2.5)).unwrap();
    set.wall(Material::default(), 8.0, at(0.0, 0.0, -2.0));
    let light = "Light(radius: 2.5, intensity: 4)";
    set.burst([-3.0, -3.0], 1, "Size(1), Color((0, 1, 0))", light);
    set.target = Target::Gpu;
    // Of these, the nearest give no light or are behind the camera, and hundreds are too far.
    let places = r#"Point("(if(id < 4, 0, 3), if(id < 4, 0, 3), if(id == 0, 8, 0))"), Size(1),
        Color("(1, 0, 0, if(id == 1 || id == 2, 0, 1))")"#;
    set.burst([0.0, 0.0], 700, places, light);
    set.burst([0.0, -2.5], 1, "Size(1), Color((1, 1, 0))", light);
    set.burst([0.0, 0.0], 5, "Size(1)", "Light(radius: 2.5, intensity: 4, layers: 0)");

    // 4 / 2², faded by 1 - (2 / 2.5)⁴.
    let picture = set.shoot();
    picture.assert_near(0.0, 0.0, [150, 0, 0]);
    picture.assert_near(0.0, 2.0, [0, 0, 150]);
    picture.assert_near(0.0, -2.5, [150, 150, 0]);
    assert_eq!([picture.color(-3.0, -3.0), picture.color(3.0, 3.0)], [BLACK; 2]);
    assert_eq!(set.studio.draw_calls, 1);
}

/// With so many lights to a view, their renderers take more than one dispatch to merge.
#[test]
fn the_nearest_lights_are_kept_whichever_of_many_renderers_has_them() {
    let mut set = Set::with(Host::new(), RendererDesc::default().max_lights(256usize), |it| it);
    set.world.scene.set_lighting(Lighting::new(Vec3::Z, Vec3::ZERO, Vec3::ZERO)).unwrap();
    set.wall(Material::default(), 8.0, at(0.0, 0.0, -2.0));
    set.target = Target::Gpu;
    let light = "Light(radius: 2.5, intensity: 4)";
    set.burst([0.0, 2.0], 1, "Size(1), Color((0, 0, 1))", light);
    set.burst([3.0, 3.0], 300, "Size(1), Color((0, 1, 0))", &[light; 15].join(","));
    set.burst([3.0, 3.0], 300, "Size(1), Color((0, 1, 0))", &[light; 15].join(","));
    set.burst([0.0, 0.0], 1, "Size(1), Color((1, 0, 0))", light);
    set.burst([-3.5, -3.5], 1, "Size(1), Color((0, 0, 1))", light);
    let picture = set.shoot();
    picture.assert_near(0.0, 0.0, [150, 0, 0]);
    picture.assert_near(0.0, 2.0, [0, 0, 150]);
    assert_eq!([picture.color(3.0, 3.0), picture.color(-3.5, -3.5)], [[0, 255, 0], BLACK]);
}
