//! The built-in mesh pass, against colours that are worked out here.

use framewright::glam::{DVec3, Quat, Vec2, Vec3, Vec4};
use framewright::math::Transform;
use framewright::scene::{
    Alpha, Filter, Lighting, Material, Mesh, PointLight, Primitive, Texture, View, Wrap,
};
use framewright_vulkan::RendererDesc;

use crate::support::{BLACK, BLUE, GREEN, Host, RED, Stage, Studio, WHITE, at, paint, srgb};

fn sun_from(stage: &mut Stage, direction: Vec3) {
    stage.set_lighting(Lighting::new(direction, Vec3::ONE, Vec3::ZERO)).unwrap();
}

/// Red, green; blue, and white with no alpha.
fn four_texels() -> Texture {
    let texels = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [255, 255, 255, 0]];
    Texture::new(2, 2, texels.concat()).unwrap().with_filter(Filter::Nearest)
}

/// A square of side 1 with no normals.
fn bare_square() -> Mesh {
    let corners =
        [(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)].map(|(x, y)| Vec3::new(x, y, 0.0));
    Mesh::new(&corners, [0, 1, 2, 0, 2, 3]).unwrap()
}

fn add_mesh(stage: &mut Stage, mesh: Mesh, material: Material, place: Transform) {
    let primitive =
        Primitive::new(stage.add_mesh(mesh).unwrap(), stage.add_material(material).unwrap());
    stage.add(primitive, place).unwrap();
}

#[test]
fn surface_is_lit_by_ambient_light_the_sun_and_its_own_glow() {
    let (mut studio, mut stage) = (Studio::new(), Stage::new());
    let view = stage.flat_view();
    stage
        .set_lighting(Lighting::new(
            Vec3::new(0.0, 3.0, 4.0),
            Vec3::new(1.0, 0.5, 0.0),
            Vec3::splat(0.1),
        ))
        .unwrap();
    let material = Material::new([0.5, 1.0, 1.0, 1.0]);
    stage.square(material, at(-2.0, 2.0, -3.0));
    stage.square(material.emissive([0.0, 0.0, 0.5]), at(2.0, 2.0, -3.0));
    add_mesh(&mut stage, bare_square(), material, at(-2.0, -2.0, -3.0));
    stage.square(material.unlit(true), at(2.0, -2.0, -3.0));

    let picture = studio.shoot(&mut stage, view);
    picture.assert_near(-2.0, 2.0, srgb([0.45, 0.5, 0.1]));
    picture.assert_near(2.0, 2.0, srgb([0.45, 0.5, 0.6]));
    picture.assert_near(-2.0, -2.0, srgb([0.45, 0.5, 0.1]));
    picture.assert_near(2.0, -2.0, srgb([0.5, 1.0, 1.0]));
    assert_eq!(picture.count(BLACK), 64 * 64 - 3 * 256 - 64);
}

#[test]
fn point_lights_fall_off_and_the_nearest_are_kept() {
    let mut studio = Studio::with(Host::new(), RendererDesc::default().max_lights(2), |it| it);
    let mut stage = Stage::new();
    let view = stage.flat_view();
    stage.set_lighting(Lighting::new(Vec3::Z, Vec3::ZERO, Vec3::ZERO)).unwrap();
    stage.square(Material::default(), at(0.0, 0.0, -3.0).scaled(Vec3::splat(4.0)));
    let over = |x: f64| DVec3::new(x + 0.0625, -0.0625, -2.0);
    let lights = [(-2.0, Vec3::X), (3.5, Vec3::Z), (0.0, Vec3::Y)];
    let [first, ..] = lights
        .map(|(x, color)| stage.add_light(PointLight::new(over(x), color / 2.0, 2.0)).unwrap());

    let [below, beside] =
        [0.5 * (1.0 - 1.0 / 16.0), 0.5 * (1.0 - 4.0 / 16.0) / 2.0 * 0.5f32.sqrt()];
    let picture = studio.shoot(&mut stage, view);
    picture.assert_near(-2.0, 0.0, srgb([below, 0.0, 0.0]));
    picture.assert_near(-1.0, 0.0, srgb([beside, beside, 0.0]));
    picture.assert_near(3.5, 0.0, BLACK);
    stage.remove_light(first).unwrap();
    studio.shoot(&mut stage, view).assert_near(3.5, 0.0, srgb([0.0, 0.0, below]));
}

#[test]
fn textures_stand_upright_wrap_as_set_and_multiply_vertex_colours() {
    let (mut studio, mut stage) = (Studio::new(), Stage::new());
    let view = stage.flat_view();
    let texture = stage.add_texture(four_texels()).unwrap();
    stage.square(paint(WHITE).texture(texture), at(-2.0, 2.0, -1.0));
    let tinted = Mesh::quad().with_colors(&[Vec4::new(0.25, 0.5, 1.0, 1.0); 4]).unwrap();
    add_mesh(&mut stage, tinted, paint(WHITE).texture(texture), at(2.0, 2.0, -1.0));
    for (x, wrap) in [(-2.0, Wrap::Repeat), (0.0, Wrap::Mirror), (2.0, Wrap::Clamp)] {
        let texture = stage.add_texture(four_texels().with_wrap(wrap, wrap)).unwrap();
        let beyond = bare_square()
            .with_uvs(&[(1.0, 0.25), (2.0, 0.25), (2.0, 0.25), (1.0, 0.25)].map(Vec2::from));
        add_mesh(&mut stage, beyond.unwrap(), paint(WHITE).texture(texture), at(x, -2.0, -1.0));
    }

    let picture = studio.shoot(&mut stage, view);
    let corners = [(-2.5, 2.5), (-1.5, 2.5), (-2.5, 1.5), (-1.5, 1.5)];
    assert_eq!(corners.map(|(x, y)| picture.color(x, y)), [RED, GREEN, BLUE, WHITE]);
    picture.assert_near(2.25, 1.75, srgb([0.25, 0.5, 1.0]));
    let halves =
        [-2.0, 0.0, 2.0].map(|x| [picture.color(x - 0.25, -2.0), picture.color(x + 0.25, -2.0)]);
    assert_eq!(halves, [[RED, GREEN], [GREEN, RED], [GREEN, GREEN]]);
}

#[test]
fn distant_texture_is_averaged_in_linear_light_by_its_mipmaps() {
    let (mut studio, mut stage) = (Studio::new(), Stage::new());
    let view = stage.flat_view();
    // The middle of every pixel falls on black, and a quarter of the texels are white.
    let texels =
        (0..256 * 256).flat_map(|n| [if n % 4 == 2 { 255 } else { 0 }; 4]).collect::<Vec<_>>();
    let texture = stage.add_texture(Texture::new(256, 256, texels).unwrap()).unwrap();
    stage.square(paint(WHITE).texture(texture), at(0.0, 0.0, -1.0));
    studio.shoot(&mut stage, view).assert_near(0.0, 0.0, srgb([0.25; 3]));
}

#[test]
fn masked_material_has_holes_through_which_the_scene_shows() {
    let (mut studio, mut stage) = (Studio::new(), Stage::new());
    let view = stage.flat_view();
    let texture = stage.add_texture(four_texels()).unwrap();
    stage.square(paint(WHITE).texture(texture).alpha(Alpha::Masked(0.5)), at(0.0, 0.0, -1.0));
    stage.square(paint(GREEN).alpha(Alpha::Blended), at(0.0, 0.0, -2.0));
    let picture = studio.shoot(&mut stage, view);
    assert_eq!((picture.color(-0.5, 0.5), picture.color(0.5, -0.5)), (RED, GREEN));
}

#[test]
fn blended_primitives_are_drawn_back_to_front_as_things_change() {
    let (mut studio, mut stage) = (Studio::new(), Stage::new());
    let view = stage.flat_view();
    let glass = |red, blue| {
        Material::new([red, 0.0, blue, 0.5]).unlit(true).double_sided(true).alpha(Alpha::Blended)
    };
    let (red, blue) = (stage.square_of(glass(1.0, 0.0)), stage.square_of(glass(0.0, 1.0)));
    let [front, _, _] = [(red, -1.0), (blue, -2.0), (red, -3.0)]
        .map(|(it, z)| stage.add(it, at(0.0, 0.0, z)).unwrap());
    let mut expect = |stage: &mut Stage, red, blue| {
        studio.shoot(stage, view).assert_near(0.0, 0.0, srgb([red, 0.0, blue]))
    };
    expect(&mut stage, 0.625, 0.25);
    expect(&mut stage, 0.625, 0.25);

    stage.set_transform(front, at(0.0, 0.0, -4.0)).unwrap();
    expect(&mut stage, 0.375, 0.5);
    let from_behind = stage.view(view).unwrap().looking(DVec3::new(0.0, 0.0, -9.0), DVec3::ZERO);
    stage.set_view(view, from_behind).unwrap();
    expect(&mut stage, 0.75, 0.125);
    stage.edit(front, |primitive| primitive.visible = false).unwrap();
    expect(&mut stage, 0.5, 0.25);
    stage.set_material(blue.material.unwrap(), glass(0.0, 1.0).alpha(Alpha::Opaque)).unwrap();
    expect(&mut stage, 0.5, 0.5);
    stage.set_material(blue.material.unwrap(), glass(0.0, 1.0)).unwrap();
    expect(&mut stage, 0.5, 0.25);
}

#[test]
fn mesh_and_its_mirror_image_both_show_their_outer_faces() {
    let (mut studio, mut stage) = (Studio::new(), Stage::new());
    let (view, cube) = (stage.flat_view(), stage.cube);
    sun_from(&mut stage, Vec3::Z);
    let mirror = |place: Transform| place.scaled(Vec3::new(-1.0, 1.0, 1.0));
    stage.add(cube, at(-3.0, 0.0, -3.0)).unwrap();
    stage.add(cube, mirror(at(-1.0, 0.0, -3.0))).unwrap();
    stage.square(Material::default().alpha(Alpha::Blended), mirror(at(3.0, 3.0, -3.0)));
    let [single, bulk] = [(); 2].map(|()| stage.square(Material::default(), at(9.0, 0.0, -3.0)));
    studio.shoot(&mut stage, view);
    stage.set_transform(single, mirror(at(1.0, 0.0, -3.0))).unwrap();
    stage.move_all(&[bulk], &[mirror(at(3.0, 0.0, -3.0))]).unwrap();

    // An inner face would be turned from the sun, and black.
    let picture = studio.shoot(&mut stage, view);
    assert_eq!(
        [(-3.0, 0.0), (-1.0, 0.0), (1.0, 0.0), (3.0, 0.0), (3.0, 3.0)]
            .map(|(x, y)| picture.color(x, y)),
        [WHITE; 5]
    );
}

#[test]
fn back_of_a_surface_shows_only_if_double_sided_and_is_lit_as_its_own_side() {
    let (mut studio, mut stage) = (Studio::new(), Stage::new());
    let (view, away) = (stage.flat_view(), Quat::from_rotation_y(std::f32::consts::PI));
    sun_from(&mut stage, Vec3::Z);
    stage.square(paint(RED), at(-2.0, 0.0, -3.0).rotated(away));
    stage.square(Material::default().double_sided(true), at(2.0, 0.0, -3.0).rotated(away));
    let picture = studio.shoot(&mut stage, view);
    assert_eq!((picture.color(-2.0, 0.0), picture.color(2.0, 0.0)), (BLACK, WHITE));
}

#[test]
fn normals_stay_square_to_a_surface_that_is_stretched() {
    let (mut studio, mut stage) = (Studio::new(), Stage::new());
    let view = stage.flat_view();
    sun_from(&mut stage, Vec3::Z);
    // A slope of 1, stretched to four times the width, has a slope of a quarter.
    let slope = Transform::IDENTITY.rotated(Quat::from_rotation_y(std::f32::consts::FRAC_PI_4));
    stage.square(Material::default(), at(0.0, 0.0, -3.0).scaled(Vec3::new(4.0, 1.0, 1.0)) * slope);
    studio.shoot(&mut stage, view).assert_near(0.0, 0.0, srgb([4.0 / 17.0f32.sqrt(); 3]));
}

#[test]
fn scene_and_camera_moved_ten_thousand_kilometres_look_the_same() {
    let mut studio = Studio::new();
    let [near, far] = [DVec3::ZERO, DVec3::new(1e7 + 127.75, -1e7, 1e7 + 0.125)].map(|origin| {
        let mut stage = Stage::new();
        let eye = origin + DVec3::new(0.125, 0.0625, 0.5);
        let view =
            stage.add_view(View::perspective(1.0, 1.0, 0.01, 10.0).looking(eye, origin)).unwrap();
        stage.add_light(PointLight::new(eye, Vec3::new(0.1, 0.0, 0.0), 5.0)).unwrap();
        let cube = stage.cube;
        for n in -8..8 {
            let place = origin + DVec3::new(n.into(), (n % 3).into(), 0.0) / 32.0;
            stage
                .add(
                    cube,
                    Transform::new(place, Quat::from_rotation_x(n as f32), Vec3::splat(0.03)),
                )
                .unwrap();
        }
        studio.shoot(&mut stage, view)
    });
    assert!(near == far && (100..1000).contains(&(64 * 64 - near.count(BLACK))));
}

#[test]
fn meshes_and_materials_come_and_go_between_frames() {
    let (mut studio, mut stage) = (Studio::new(), Stage::new());
    let view = stage.flat_view();
    let material = stage.add_material(paint(RED)).unwrap();
    let triangle = Mesh::new(&[Vec3::ZERO, Vec3::X * 3.0, Vec3::Y * 3.0], [0, 1, 2]).unwrap();
    for (mesh, color, covers) in [(triangle, RED, (1.0, 1.0)), (Mesh::cube(), GREEN, (-0.25, 0.25))]
    {
        let mesh = stage.add_mesh(mesh).unwrap();
        stage.set_material(material, paint(color)).unwrap();
        let id = stage.add(Primitive::new(mesh, material), at(0.0, 0.0, -2.0)).unwrap();
        let picture = studio.shoot(&mut stage, view);
        for point in [(1.0, 1.0), (-0.25, 0.25)] {
            assert_eq!(
                picture.color(point.0, point.1),
                if point == covers { color } else { BLACK }
            );
        }
        stage.remove(id).and(stage.remove_mesh(mesh)).unwrap();
    }
    assert_eq!((studio.shoot(&mut stage, view).count(BLACK), studio.draw_calls), (64 * 64, 0));
}
