//! The mesh and light renderers.

use framewright::glam::Vec3;
use framewright::scene::{Alpha, Lighting, Material, Texture};
use framewright_vulkan::RendererDesc;
use framewright_vulkan::ash::vk::Format;

use super::{Set, flat_view};
use crate::support::{BLACK, BLUE, GREEN, Host, RED, WHITE, at, paint};

fn name_assets(set: &mut Set) {
    set.name_shapes();
    let scene = &mut set.world.scene;
    for (name, material) in
        [("one side", paint(WHITE)), ("two sides", paint(WHITE).double_sided(true))]
    {
        let material = scene.add_material(material).unwrap();
        scene.name_material(name, material).unwrap();
    }
}

#[test]
fn meshes_are_instanced_scaled_tinted_and_lit() {
    let mut set = Set::new();
    name_assets(&mut set);
    set.world
        .scene
        .set_lighting(Lighting::new(Vec3::Z, Vec3::splat(0.6), Vec3::splat(0.2)))
        .unwrap();
    let spawn = r#"Point("(3 * id - 3, 0, 0)"), Size("1 + id / 2"), Color((1, 0.5, 0))"#;
    set.burst([0.0, 0.0], 3, spawn, r#"Mesh("cube"), Mesh("never named")"#);
    let picture = set.shoot();
    [-3.0, 0.0, 3.0].into_iter().for_each(|x| picture.assert_near(x, 0.0, [204, 102, 0]));
    assert_eq!(picture.count(BLACK), 64 * 64 - 8 * 8 - 12 * 12 - 16 * 16);
    assert_eq!(set.studio.draw_calls, 1);
}

#[test]
fn meshes_turn_by_facing_rotation_or_orientation() {
    let mut set = Set::new();
    name_assets(&mut set);
    let mut add = |place, spawn: &str, fields: &str| {
        let renderer = format!(r#"Mesh(mesh: "quad", texture: "quarters", {fields})"#);
        set.burst(place, 1, &format!("Size(2), {spawn}"), &renderer);
    };
    add([-3.0, 2.0], "", r#"material: "one side""#);
    add([0.0, 2.0], "Velocity((1, 0, 0))", r#"material: "one side", facing: Velocity"#);
    add([3.0, 2.0], r#"Set("turn", (0, 0, 1, 1))"#, r#"material: "one side", orientation: "turn""#);
    add([-3.0, -2.0], "Rotation(180)", r#"material: "one side""#);
    add([0.0, -2.0], "Rotation(180)", r#"material: "two sides""#);
    add([3.0, -2.0], "Color((1, 1, 1, 0.2))", r#"material: "one side", blend: Alpha"#);
    let picture = set.shoot();
    let top_left = |y: f32| [-3.5, -0.5, 2.5].map(|x| picture.color(x, y + 0.5));
    assert_eq!(top_left(2.0), [RED, BLUE, GREEN]);
    assert_eq!(top_left(-2.0), [BLACK, GREEN, [51, 0, 0]]);
}

/// Names a material whose left half has an alpha of 0.6 and whose right half 1, with holes below 0.5.
fn name_leaf(set: &mut Set) {
    set.name_shapes();
    let texels: Vec<u8> =
        (0..16).flat_map(|x| [255, 255, 255, if x < 8 { 153 } else { 255 }]).collect();
    let scene = &mut set.world.scene;
    let texture = scene.add_texture(Texture::new(16, 1, texels).unwrap()).unwrap();
    let leaf = scene.add_material(paint(GREEN).texture(texture).alpha(Alpha::Masked(0.5))).unwrap();
    scene.name_material("leaf", leaf).unwrap();
}

/// Leaves with alphas of 1, 0.7 and 0.4.
const FADING: &str =
    r#"Point("(2.5 * id - 2.5, 0, 0)"), Size(2), Color("(1, 1, 1, 1 - 0.3 * id)")"#;
const HALVES: [f32; 6] = [-3.0, -2.0, -0.5, 0.5, 2.0, 3.0];

#[test]
fn a_particles_alpha_eats_holes_into_a_masked_mesh() {
    for mut set in Set::both() {
        name_leaf(&mut set);
        set.burst([0.0, 2.0], 3, FADING, r#"Mesh("quad", "leaf")"#);
        set.burst([0.0, -2.0], 3, FADING, r#"Mesh(mesh: "quad", material: "leaf", blend: Alpha)"#);
        // It is drawn after the opaque leaves, and so shows only if their holes wrote no depth.
        let behind = r#"Sprite(texture: "white", blend: Additive)"#;
        set.burst([0.0, 2.0], 1, "Point((0, 2, -1)), Size(7), Color((0, 0, 1))", behind);
        let picture = set.shoot();
        for (x, color) in HALVES.into_iter().zip([GREEN, GREEN, BLUE, GREEN, BLUE, BLUE]) {
            picture.assert_near(x, 2.0, color);
        }
        for (x, green) in HALVES.into_iter().zip([153, 255, 0, 178, 0, 0]) {
            picture.assert_near(x, -2.0, [0, green, 0]);
        }
    }
}

#[test]
fn a_depth_only_pass_leaves_a_masked_meshs_holes_open() {
    let mut set =
        Set::with(Host::new(), RendererDesc::default(), |it| it.color_format(Format::UNDEFINED));
    name_leaf(&mut set);
    set.burst([0.0, 0.0], 3, FADING, r#"Mesh("quad", "leaf")"#);
    let picture = set.shoot();
    let is_solid = |x| picture.texel(x, 0.0) != 1f32.to_ne_bytes();
    assert_eq!(HALVES.map(is_solid), [true, true, false, true, false, false]);
}

#[test]
fn a_particles_colour_tints_a_meshs_glow_unless_it_is_told_not_to() {
    for mut set in Set::both() {
        set.name_shapes();
        let ember = set.world.scene.add_material(paint(BLACK).emissive([0.8, 0.8, 0.8])).unwrap();
        set.world.scene.name_material("ember", ember).unwrap();
        for (x, fields) in [(-2.0, ""), (0.0, "blend: Additive"), (2.0, "tint_emission: false")] {
            let renderer = format!(r#"Mesh(mesh: "quad", material: "ember", {fields})"#);
            set.burst([x, 0.0], 1, "Color((1, 0.5, 0, 0.5))", &renderer);
        }
        let picture = set.shoot();
        picture.assert_near(-2.0, 0.0, [204, 102, 0]);
        picture.assert_near(0.0, 0.0, [102, 51, 0]);
        picture.assert_near(2.0, 0.0, [204; 3]);
    }
}

#[test]
fn a_depth_only_pass_draws_the_opaque_particles_alone() {
    let mut set =
        Set::with(Host::new(), RendererDesc::default(), |it| it.color_format(Format::UNDEFINED));
    name_assets(&mut set);
    set.burst([-2.0, 0.0], 1, "Size(2)", r#"Mesh("cube")"#);
    set.burst([2.0, 0.0], 1, "Size(2)", "Sprite(soft: 1)");
    let picture = set.shoot();
    let depth = |x| f32::from_ne_bytes(picture.texel(x, 0.0).try_into().unwrap());
    assert!((depth(-2.0) - 0.4).abs() < 1e-6 && depth(2.0) == 1.0);
}

#[test]
fn particles_light_the_scene_in_the_views_of_their_layers() {
    let mut set = Set::new();
    set.world.scene.set_lighting(Lighting::new(Vec3::Z, Vec3::ZERO, Vec3::ZERO)).unwrap();
    set.wall(Material::default(), 8.0, at(0.0, 0.0, -2.0));
    // The second is wholly transparent, and so gives no light.
    let spawn = r#"Size(0.5), Color("(1, 0.5, 0, 0.5 - id / 2)")"#;
    set.burst([1.0, 0.0], 2, spawn, "Light(radius: 8, intensity: 4, layers: 2)");
    // 2 / 2², faded by 1 - (2 / 4)⁴.
    set.shoot().assert_near(1.0, 0.0, [119, 60, 0]);
    let [light] = set.packet.lights() else { panic!("{:?}", set.packet.lights()) };
    assert_eq!((light.position.x, light.color, light.range), (1.0, Vec3::new(2.0, 1.0, 0.0), 4.0));
    assert_eq!(set.studio.stats.particle_bytes, 0);

    set.world.scene.set_view(set.view, flat_view([0.0, 0.0, 5.0]).layers(1)).unwrap();
    assert_eq!(set.shoot().color(1.0, 0.0), BLACK);
}
