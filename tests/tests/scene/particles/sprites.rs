use std::f32::consts::FRAC_PI_2;

use framewright::glam::{DVec3, Quat, Vec3};
use framewright::packet::ClipSpace;
use framewright::scene::{SceneError, View};
use framewright_vulkan::RendererDesc;
use framewright_vulkan::headless::HeadlessDesc;

use super::{Set, emitter};
use crate::support::{BLACK, BLUE, GREEN, Host, Picture, RED, WHITE, at, paint, srgb};

const SQUARE: &str = r#"Sprite(texture: "white")"#;

/// The colours at the top left, top right, bottom left and bottom right of a point.
pub(super) fn quarters(picture: &Picture, x: f32, y: f32) -> [[u8; 3]; 4] {
    [(-0.4, 0.4), (0.4, 0.4), (-0.4, -0.4), (0.4, -0.4)].map(|it| picture.color(x + it.0, y + it.1))
}

#[test]
fn each_blend_combines_with_what_is_behind_it() {
    let mut set = Set::new();
    set.wall(paint(BLUE), 8.0, at(0.0, 0.0, -1.0));
    for (x, blend) in [(-3.0, "Alpha"), (-1.0, "Additive"), (1.0, "Premultiplied"), (3.0, "Opaque")]
    {
        let renderer = format!(r#"Sprite(texture: "white", blend: {blend})"#);
        set.burst([x, 0.0], 1, "Color((0.8, 0.4, 0, 0.25))", &renderer);
    }
    let picture = set.shoot();
    picture.assert_near(-3.0, 0.0, [51, 26, 191]);
    picture.assert_near(-1.0, 0.0, [51, 26, 255]);
    picture.assert_near(1.0, 0.0, [204, 102, 191]);
    picture.assert_near(3.0, 0.0, [204, 102, 0]);
    assert_eq!(picture.count(BLUE), 64 * 64 - 4 * 8 * 8);
}

#[test]
fn the_scene_and_opaque_particles_hide_what_is_behind_them() {
    let mut set = Set::new();
    set.wall(paint(BLUE), 2.0, at(-2.0, 0.0, 1.0));
    let opaque = r#"Sprite(texture: "white", blend: Opaque)"#;
    set.burst([2.0, 0.0], 1, "Point((0, 0, 1)), Size(2), Color((0, 1, 0))", opaque);
    set.burst([0.0, 0.0], 1, "Size(8), Color((1, 0, 0))", SQUARE);
    let picture = set.shoot();
    assert_eq!([-2.0, 0.0, 2.0].map(|x| picture.color(x, 0.0)), [BLUE, RED, GREEN]);
}

#[test]
fn a_sprite_without_a_texture_is_a_soft_dot() {
    let mut set = Set::new();
    set.burst([0.0, 0.0], 1, "Size(8)", r#"Sprite(texture: "never named")"#);
    let picture = set.shoot();
    // (1 - r²)², at the pixels' centres.
    picture.assert_near(0.0, 0.0, [255; 3]);
    picture.assert_near(2.0, 0.0, [137; 3]);
    picture.assert_near(3.0, 3.0, BLACK);
}

#[test]
fn a_name_lasts_as_long_as_its_texture() {
    let mut set = Set::new();
    set.burst([0.0, 0.0], 1, "Size(8)", SQUARE);
    assert_eq!(set.shoot().color(3.5, 3.5), WHITE);
    let white = set.packet.names().texture("white").unwrap();
    set.world.scene.remove_texture(white).unwrap();
    assert_eq!(set.shoot().color(3.5, 3.5), BLACK);
    let refused: Result<(), SceneError> = set.world.scene.name_texture("white", white);
    assert!(refused.is_err());
}

#[test]
fn sprites_turn_as_their_facing_says_under_every_convention() {
    for (reversed_depth, y_up) in [(false, false), (true, true)] {
        let clip = ClipSpace::default().reversed_depth(reversed_depth).y_up(y_up);
        let mut set = Set::with(Host::new(), RendererDesc::default().clip_space(clip), |it| it);
        let mut add = |place, spawn: &str, facing| {
            let renderer = format!(r#"Sprite(texture: "quarters", facing: {facing})"#);
            set.burst(place, 1, &format!("Size(2), {spawn}"), &renderer);
        };
        add([-3.0, 2.0], "", "Camera");
        add([0.0, 2.0], "Rotation(90)", "Camera");
        add([3.0, 2.0], "Velocity((1, 0, 0))", "Velocity");
        add([-3.0, -2.0], "", "Axis((0, -1, 0))");
        add([0.0, -2.0], "", "Plane((0, 0, -1))");
        add([3.0, -2.0], "", "Plane((0, 1, 0))");
        let picture = set.shoot();
        assert_eq!(quarters(&picture, -3.0, 2.0), [RED, GREEN, BLUE, WHITE]);
        assert_eq!(quarters(&picture, 0.0, 2.0), [GREEN, WHITE, RED, BLUE], "anticlockwise");
        assert_eq!(quarters(&picture, 3.0, 2.0), [BLUE, RED, WHITE, GREEN], "its top leads");
        assert_eq!(quarters(&picture, -3.0, -2.0), [WHITE, BLUE, GREEN, RED], "upside down");
        assert_eq!(quarters(&picture, 0.0, -2.0), [GREEN, RED, WHITE, BLUE], "from behind");
        assert_eq!(quarters(&picture, 3.0, -2.0), [BLACK; 4], "edge on");
    }
}

/// The corner that is in view lies so far from the sprite's centre that 10⁻⁴ radians is three pixels.
#[test]
fn rotation_is_precise_at_every_angle() {
    let mut set = Set::new();
    for step in 0..24u16 {
        let turns = f64::from(step * 2730) / 65536.0 + 0.25 / 65536.0;
        let angle = (turns - 0.25 / 65536.0) * std::f64::consts::TAU;
        // The sprite's top right corner comes to the middle of the picture.
        let (sin, cos) = angle.sin_cos();
        let centre = [-3000.0 * (cos - sin), -3000.0 * (sin + cos)];
        set.release_all();
        set.burst(centre, 1, &format!("Size(6000), Rotation({})", turns * 360.0), SQUARE);
        let picture = set.shoot();
        let at = |along: f64, up: f64| {
            picture.color((along * cos - up * sin) as f32, (along * sin + up * cos) as f32)
        };
        let colors = [at(-0.2, -2.0), at(0.2, -2.0), at(-2.0, -0.2), at(-2.0, 0.2)];
        assert_eq!(colors, [WHITE, BLACK, WHITE, BLACK], "at {turns} turns");
    }
}

#[test]
fn sprites_turn_to_a_camera_that_has_moved_far_from_the_origin() {
    let (mut set, middle) = (Set::new(), DVec3::new(1e9, 0.0, -1e9));
    // From 4 units away, a right angle takes in 8 units, as the flat view does.
    let view =
        View::perspective(FRAC_PI_2, 1.0, 0.1, 100.0).looking(middle + 4.0 * DVec3::X, middle);
    set.world.scene.set_view(set.view, view).unwrap();
    for (y, facing) in [(2.0, "Camera"), (-2.0, "Axis((0, 1, 0))")] {
        let renderer = format!(r#"Sprite(texture: "quarters", facing: {facing})"#);
        let effect = set.effect(&[emitter("only", 1, "Size(2)", &renderer)]);
        set.spawn(effect, at(middle.x, y, middle.z));
    }
    let picture = set.shoot();
    assert_eq!([2.0, -2.0].map(|y| quarters(&picture, 0.0, y)), [[RED, GREEN, BLUE, WHITE]; 2]);
    assert_eq!(picture.count(BLACK), 64 * 64 - 2 * 16 * 16);
}

#[test]
fn sprites_stretch_with_speed_and_follow_their_instance() {
    let mut set = Set::new();
    let renderer = r#"Sprite(texture: "white", facing: Velocity, stretch: 0.5)"#;
    let spawn = "Point((0, 1, 0)), Velocity((3, 0, 0)), Size(0.5)";
    let effect = set.effect(&[emitter("only", 1, spawn, renderer)]);
    set.spawn(
        effect,
        at(0.0, 0.0, 0.0).rotated(Quat::from_rotation_z(FRAC_PI_2)).scaled(Vec3::splat(2.0)),
    );
    let picture = set.shoot();
    // It is at (-2, 0), 1 wide, and 1 + 6 × 0.5 long, along Y.
    assert_eq!(picture.count(WHITE), 8 * 32);
    assert_eq!([1.9, -1.9].map(|y| picture.color(-2.0, y)), [WHITE; 2]);
}

#[test]
fn a_flipbook_shows_its_frames_row_by_row_and_can_blend_them() {
    let mut set = Set::new();
    for (y, blend) in [(1.0, false), (-1.0, true)] {
        let renderer =
            format!(r#"Sprite(texture: "quarters", flipbook: (2, 2), blend_frames: {blend})"#);
        set.burst([-3.0, y], 4, r#"Point("(2 * id, 0, 0)"), Set("frame", "id * 1.25")"#, &renderer);
    }
    let picture = set.shoot();
    assert_eq!([-3.0, -1.0, 1.0, 3.0].map(|x| picture.color(x, 1.0)), [RED, GREEN, BLUE, WHITE]);
    picture.assert_near(-3.0, -1.0, RED);
    picture.assert_near(-1.0, -1.0, [0, 191, 64]);
    picture.assert_near(1.0, -1.0, [128, 128, 255]);
    picture.assert_near(3.0, -1.0, [255, 64, 64]);
}

#[test]
fn a_target_that_is_shown_as_it_is_gets_encoded_colours() {
    let mut set = Set::with(Host::new(), RendererDesc::default(), |it| it.encode_srgb(true));
    set.burst([0.0, 0.0], 1, "Color((0.5, 0.2, 0))", SQUARE);
    set.shoot().assert_near(0.0, 0.0, srgb([0.5, 0.2, 0.0]));
}

#[test]
fn soft_edges_fade_with_the_distance_to_the_scene() {
    let flat = View::orthographic(8.0, 8.0, 0.0, 10.0);
    let deep = View::perspective(FRAC_PI_2, 1.0, 0.1, f32::INFINITY);
    for (lens, reversed, dynamic) in
        [(flat, false, false), (deep, true, true), (deep, false, false)]
    {
        let host = Host::with(HeadlessDesc::default().vulkan_1_3(dynamic));
        let desc =
            RendererDesc::default().clip_space(ClipSpace::default().reversed_depth(reversed));
        let mut set = Set::with(host, desc, |it| it.dynamic_rendering(dynamic));
        set.world.scene.set_view(set.view, lens.looking(4.0 * DVec3::Z, DVec3::ZERO)).unwrap();
        set.wall(paint(BLUE), 2.0, at(-3.0, 0.0, -0.5));
        set.wall(paint(BLUE), 2.0, at(0.0, 0.0, -1.5));
        set.burst(
            [0.0, 0.0],
            1,
            "Size(8), Color((1, 0, 0))",
            r#"Sprite(texture: "white", soft: 2)"#,
        );
        let picture = set.shoot();
        picture.assert_near(-2.8, 0.0, [64, 0, 191]);
        picture.assert_near(0.0, 0.0, [191, 0, 64]);
        picture.assert_near(3.0, 0.0, RED);
    }
}

/// The index buffer has 4,096 quads, and a draw call repeats it.
#[test]
fn each_sprite_is_drawn_once_however_often_the_index_buffer_repeats() {
    // A sprite for each pixel in turn, from the bottom left on.
    let spawn = r#"Point("((id % 64 + 0.5) / 8 - 4, (floor(id / 64) % 64 + 0.5) / 8 - 4, 0)"),
        Size(0.125), Color((0.2, 0, 0))"#;
    let mut set = Set::new();
    for (count, sort) in
        [(4096, "Unsorted"), (4097, "Unsorted"), (8195, "Depth"), (16_385, "Unsorted")]
    {
        let renderer = format!(r#"Sprite(texture: "white", blend: Additive, sort: {sort})"#);
        set.burst([0.0, 0.0], count, spawn, &renderer);
        let picture = set.shoot();
        for n in 0..4096 {
            let [x, y] = [n % 64, n / 64].map(|it| (it as f32 + 0.5) / 8.0 - 4.0);
            picture.assert_near(x, y, [51 * (count - n).div_ceil(4096) as u8, 0, 0]);
        }
        set.release_all();
    }
}
