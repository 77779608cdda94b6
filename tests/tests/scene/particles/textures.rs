//! What filtering must not bring into a particle: the colour of clear texels, or of another frame.

use framewright::scene::{Alpha, Material, Texture};

use super::Set;
use crate::support::{BLACK, BLUE, GREEN, RED, WHITE, at, paint};

fn texture(width: u32, height: u32, texel: impl Fn(u32, u32) -> [u8; 4]) -> Texture {
    let texels = (0..width * height).flat_map(|n| texel(n % width, n / width));
    Texture::new(width, height, Vec::from_iter(texels)).unwrap()
}

/// A white disc whose clear texels are black, as most tools save them.
fn flake(side: u32) -> Texture {
    let offset = |it: u32| (it as f32 + 0.5) / side as f32 - 0.5;
    texture(side, side, |x, y| [if offset(x).hypot(offset(y)) < 0.4 { 255 } else { 0 }; 4])
}

/// Particles of many sizes, from under a pixel to 16, at all sorts of places between pixels.
const ASSORTED: &str =
    r#"Point("(2.03 * (id % 4) - 3, 1.97 * floor(id / 4) - 3, 0)"), Size("0.1 + id * id / 120")"#;

#[test]
fn white_cut_out_on_a_white_wall_has_no_dark_fringe_at_any_size() {
    let mut set = Set::new();
    set.name_shapes();
    let masked = set.world.scene.add_material(paint(WHITE).alpha(Alpha::Masked(0.3))).unwrap();
    set.world.scene.name_material("masked", masked).unwrap();
    let unlit = set.world.scene.add_material(paint(WHITE)).unwrap();
    set.world.scene.name_material("unlit", unlit).unwrap();
    let renderers = [
        r#"Sprite(texture: "flake")"#,
        r#"Sprite(texture: "flake", flipbook: (2, 2), blend_frames: true)"#,
        r#"Ribbon(texture: "flake", tile: 0.7)"#,
        r#"Mesh(mesh: "quad", material: "unlit", texture: "flake", blend: Alpha)"#,
        r#"Mesh(mesh: "quad", material: "masked", texture: "flake")"#,
    ];
    // The first is magnified, the second minified, and the third has no power of two for a size.
    for side in [4, 256, 100] {
        set.name_texture("flake", flake(side));
        let wall = set.wall(paint(WHITE), 9.0, at(0.0, 0.0, -1.0));
        for renderer in renderers {
            set.release_all();
            set.burst([0.0, 0.0], 16, &format!(r#"{ASSORTED}, Set("frame", 0.5)"#), renderer);
            let darkest = set.shoot().0.into_iter().min().unwrap();
            assert!(darkest > 250, "{renderer} with {side} texels has a pixel of {darkest}");
        }
        set.world.scene.remove(wall).unwrap();
        assert!(set.shoot().count(WHITE) > 200, "the particles are drawn");
    }
}

#[test]
fn each_blend_gets_the_mean_of_what_a_tiny_sprites_texels_would_give() {
    let mut set = Set::new();
    // Half the texels are solid red. The others are clear and green.
    set.name_texture(
        "check",
        texture(64, 64, |x, y| [[255, 0, 0, 255], [0, 255, 0, 0]][(x + y) as usize % 2]),
    );
    set.wall(paint(BLUE), 8.0, at(0.0, 0.0, -1.0));
    for (x, blend) in [(-3.0, "Alpha"), (-1.0, "Additive"), (1.0, "Premultiplied"), (3.0, "Opaque")]
    {
        set.burst([x, 0.0], 1, "", &format!(r#"Sprite(texture: "check", blend: {blend})"#));
    }
    let check = set.shoot();
    check.assert_near(-3.0, 0.0, [128, 0, 128]);
    check.assert_near(-1.0, 0.0, [128, 0, 255]);
    check.assert_near(1.0, 0.0, [128, 128, 128]);
    check.assert_near(3.0, 0.0, [128, 128, 0]);

    // A primitive's opaque material still shows the clear texels of the same texture.
    let texture = set.packet.names().texture("check");
    set.wall(Material::new([1.0; 4]).unlit(true).texture(texture), 1.0, at(0.0, 2.0, 0.0));
    set.shoot().assert_near(0.0, 2.0, [128, 128, 0]);
}

#[test]
fn small_sprite_shows_nothing_of_the_frames_around_its_own() {
    let mut set = Set::new();
    // The last two textures do not divide evenly into their frames.
    for ([columns, rows], [width, height], frame) in [
        ([4, 4], [256, 256], 5),
        ([2, 1], [128, 64], 0),
        ([3, 3], [192, 192], 4),
        ([5, 2], [300, 50], 7),
        ([3, 3], [100, 128], 4),
        ([7, 6], [256, 256], 24),
    ] {
        let cell = |at: u32, cells: u32, texels: u32| (2 * at + 1) * cells / (2 * texels);
        let is_own = |x, y| cell(x, columns, width) + columns * cell(y, rows, height) == frame;
        set.name_texture(
            "book",
            texture(
                width,
                height,
                |x, y| if is_own(x, y) { [0, 255, 0, 255] } else { [255, 0, 0, 255] },
            ),
        );
        set.release_all();
        let renderer = format!(
            r#"Sprite(texture: "book", flipbook: ({columns}, {rows}), blend_frames: true)"#
        );
        set.burst(
            [0.0, 0.0],
            16,
            &format!(r#"{ASSORTED}, Rotation("id * 25"), Set("frame", {frame})"#),
            &renderer,
        );
        let picture = set.shoot();
        assert!(picture.count(GREEN) > 500);
        assert_eq!(picture.count(GREEN) + picture.count(BLACK), 64 * 64, "{renderer}");
    }
}

#[test]
fn small_sprite_shows_nothing_of_its_far_side() {
    let mut set = Set::new();
    set.name_texture(
        "halves",
        texture(256, 256, |_, y| if y < 128 { [255, 0, 0, 255] } else { [0, 0, 255, 255] }),
    );
    // Pixel centres lie a tenth of a pixel inside its top edge, where a repeating texture would wrap.
    set.burst([0.0, -0.05], 1, "", r#"Sprite(texture: "halves")"#);
    assert_eq!(set.shoot().color(0.0, 0.45), RED);
}

#[test]
fn replaced_texture_replaces_its_copies() {
    let mut set = Set::new();
    set.burst([0.0, 0.0], 1, "", r#"Sprite(texture: "paint")"#);
    for [red, green, blue] in [RED, GREEN] {
        set.name_texture("paint", texture(1, 1, |_, _| [red, green, blue, 255]));
        assert_eq!(set.shoot().color(0.0, 0.0), [red, green, blue]);
        // The next texture takes the same slot, in the same packet.
        set.world.scene.remove_texture(set.packet.names().texture("paint").unwrap()).unwrap();
    }
}

/// The red at the middle of a flipbook that darkens from frame to frame, in 39 steps of its life.
fn shades(set: &mut Set, module: &str, grid: &str) -> Vec<u8> {
    set.release_all();
    let fields = format!(
        r#"emitters: [Emitter(name: "e", spawn: [Burst(1), Size(4), Lifetime(1)], update: [{module}],
            renderers: [Sprite(texture: "book", flipbook: {grid}, blend_frames: true)])]"#
    );
    set.play(&fields, at(0.0, 0.0, 0.0));
    (0..39).map(|_| set.shoot_after(0.025, set.view).color(0.0, 0.0)[0]).collect()
}

#[test]
fn flipbook_that_plays_once_ends_on_its_last_frame_and_a_loop_returns_to_its_first() {
    for mut set in Set::both() {
        // The fifth and the sixth cell are spare, and must never show.
        let frames = [250, 170, 85, 0, 255, 255];
        set.name_texture("book", texture(6, 1, |x, _| [frames[x as usize], 0, 0, 255]));
        let once = shades(&mut set, "Flipbook(4)", "(6, 1)");
        assert!(
            once.is_sorted_by(|a, b| a >= b) && once[0] > 200 && once[31..] == [0; 8],
            "{once:?}"
        );

        // After frame 3.5, which is half of the first frame's 244, comes frame 3.9.
        for module in ["Flipbook(frames: 4, wrap: true)", "Flipbook(frames: 4, fps: 4)"] {
            let looped = shades(&mut set, module, "(6, 1)");
            assert!(
                (116..=124).contains(&looped[34]) && (214..=221).contains(&looped[38]),
                "{looped:?}"
            );
        }
    }
}
