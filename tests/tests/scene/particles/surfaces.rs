//! Texture coordinates, masks, erosion, more blends, lighting and distortion.

use framewright::glam::Vec3;
use framewright::scene::{Filter, Lighting, PointLight, Texture, TextureFormat};

use super::Set;
use super::sprites::quarters;
use crate::support::{BLACK, BLUE, GREEN, RED, WHITE, at, paint};

/// Names a texture twice: as the renderer can copy it, and with `raw_` in front as it cannot.
fn name_both(set: &mut Set, name: &str, width: u32, texels: &[[u8; 4]]) {
    let (height, bytes) = (texels.len() as u32 / width, texels.as_flattened().to_vec());
    let raw = Texture::from_levels(TextureFormat::Rgba8, width, height, vec![bytes.clone()]);
    set.name_texture(&format!("raw_{name}"), raw.unwrap().with_filter(Filter::Nearest));
    set.name_texture(
        name,
        Texture::new(width, height, bytes).unwrap().with_filter(Filter::Nearest),
    );
}

/// Greys of a fifth, two fifths, three fifths and four fifths, from left to right.
fn name_ramp(set: &mut Set) {
    name_both(set, "ramp", 4, &[51, 102, 153, 204].map(|it| [it, it, it, 255]));
}

#[test]
fn a_texture_scrolls_and_repeats_within_its_part_of_an_atlas() {
    for mut set in Set::both() {
        // Its right half is like "quarters", and its left must never show.
        let (other, [r, g, b, w]) = ([255, 0, 255], [RED, GREEN, BLUE, WHITE]);
        let texels = [other, other, r, g, other, other, b, w].map(|[r, g, b]| [r, g, b, 255]);
        name_both(&mut set, "atlas", 4, &texels);
        for (name, y) in [("atlas", 2.0), ("raw_atlas", -2.0)] {
            let mut add = |x, spawn: &str, fields: &str, more: &str| {
                let texture =
                    format!(r#"Texture(name: "{name}", region: (0.5, 0, 0.5, 1), {fields})"#);
                set.burst(
                    [x, y],
                    1,
                    &format!("Size(2), {spawn}"),
                    &format!("Sprite(texture: {texture}, {more})"),
                );
            };
            add(-3.0, "", "scroll: (0, 5)", "");
            add(-1.0, r#"Set("key", 0.5)"#, r#"offset: "(key + id, 0)""#, "");
            add(1.0, "", "repeat: (2, 1)", "");
            add(3.0, r#"Set("frame", 2)"#, "", "flipbook: (2, 2)");
        }
        let picture = set.shoot_after(0.1, set.view);
        for y in [2.0, -2.0] {
            assert_eq!(quarters(&picture, -3.0, y), [BLUE, WHITE, RED, GREEN]);
            assert_eq!(quarters(&picture, -1.0, y), [GREEN, RED, WHITE, BLUE]);
            assert_eq!(
                [0.25, 0.75, 1.25, 1.75].map(|x| picture.color(x, y + 0.5)),
                [RED, GREEN, RED, GREEN]
            );
            assert_eq!(quarters(&picture, 3.0, y), [BLUE; 4]);
        }
        assert_eq!(picture.count(other), 0);
    }
}

#[test]
fn a_mask_counts_as_it_was_painted_and_erosion_eats_it_from_its_darkest_part() {
    for mut set in Set::both() {
        name_ramp(&mut set);
        name_both(&mut set, "clear", 1, &[[0; 4]]);
        set.name_shapes();
        let rows = [
            (r#"Sprite(texture: "white", mask: "ramp""#, [51, 102, 153, 204].map(|it| [it; 3])),
            (r#"Sprite(texture: "white", mask: "raw_ramp""#, [51, 102, 153, 204].map(|it| [it; 3])),
            (r#"Sprite(blend: Opaque, mask: "ramp""#, [BLACK, BLACK, WHITE, WHITE]),
            (
                r#"Sprite(texture: "white", mask: "ramp", erosion: "0.3 + id", erosion_softness: 0.4"#,
                [BLACK, [64; 3], [191; 3], WHITE],
            ),
            (
                r#"Mesh(mesh: "quad", lit: false, mask: "ramp", erosion: 0.3, edge_width: 0.2, edge_color: (-1, -3, 0)"#,
                [BLACK, [128, 0, 255], WHITE, WHITE],
            ),
            (r#"Mesh(mesh: "quad", lit: false, erosion: 1"#, [BLACK; 4]),
            (r#"Sprite(texture: "clear", blend: Premultiplied, emission: 1"#, [BLACK; 4]),
            (r#"Sprite(texture: "white", mask: "never named""#, [WHITE; 4]),
        ];
        for (row, (renderer, _)) in rows.iter().enumerate() {
            let scale = if renderer.starts_with("Mesh") { "(4, 1, 1)" } else { "(4, 1)" };
            set.burst([0.0, 3.5 - row as f64], 1, "", &format!("{renderer}, scale: {scale})"));
        }
        let picture = set.shoot();
        for (row, (_, colors)) in rows.into_iter().enumerate() {
            for (x, color) in [-1.5, -0.5, 0.5, 1.5].into_iter().zip(colors) {
                picture.assert_near(x, 3.5 - row as f32, color);
            }
        }
    }
}

#[test]
fn multiply_and_subtract_darken_what_is_behind_them() {
    let mut set = Set::new();
    set.name_shapes();
    set.wall(paint(WHITE), 8.0, at(0.0, 0.0, -1.0));
    for (shape, y) in
        [(r#"Sprite(texture: "white""#, 1.0), (r#"Mesh(mesh: "quad", lit: false"#, -1.0)]
    {
        for (x, blend) in [(-1.0, "Multiply"), (1.0, "Subtract")] {
            set.burst([x, y], 2, "Color((0.8, 0.4, 0, 0.5))", &format!("{shape}, blend: {blend})"));
        }
    }
    let picture = set.shoot();
    for y in [1.0, -1.0] {
        picture.assert_near(-1.0, y, [207, 125, 64]);
        picture.assert_near(1.0, y, [51, 153, 255]);
    }
}

#[test]
fn a_lit_sprite_is_shaded_as_a_cloud_unless_it_lies_in_a_plane() {
    let mut set = Set::new();
    let scene = &mut set.world.scene;
    scene.set_lighting(Lighting::new(Vec3::X, Vec3::X * 0.8, Vec3::Y * 0.2)).unwrap();
    scene.add_light(PointLight::new([2.0, -2.0, 0.0].into(), Vec3::Z * 0.8, 2.0)).unwrap();
    let mut add = |place, fields| {
        set.burst(place, 1, "Size(2)", &format!(r#"Sprite(texture: "white", {fields})"#));
    };
    add([-2.0, 2.0], "lit: true");
    add([2.0, 2.0], "lit: true, facing: Plane((0, 0, 1)), emission: (0, 0, 0.6)");
    add([-2.0, -2.0], "emission: (-1, 0, 0)");
    add([2.0, -2.0], "lit: true");
    let picture = set.shoot();
    // The sun gives 0.8 of (0.5 + 0.5 x)², where x is that of the pixel's centre.
    picture.assert_near(-2.0 - 7.5 / 8.0, 2.0, [0, 51, 0]);
    picture.assert_near(-2.0 + 0.5 / 8.0, 2.0, [58, 51, 0]);
    picture.assert_near(-2.0 + 7.5 / 8.0, 2.0, [191, 51, 0]);
    picture.assert_near(2.5, 2.0, [0, 51, 153]);
    assert_eq!(picture.color(-2.0, -2.0), [0, 255, 255]);
    // The light in its middle gives a quarter of what it would a unit away.
    picture.assert_near(2.05, -2.05, [58, 51, 50]);
}

#[test]
fn a_distortion_shifts_all_that_is_behind_it_and_nothing_in_front() {
    for mut set in Set::both() {
        name_both(&mut set, "right", 1, &[[255, 128, 255, 255]]);
        name_both(&mut set, "up", 1, &[[128, 255, 255, 255]]);
        set.wall(paint(BLUE), 1.0, at(-2.0, 2.0, -1.0));
        set.burst(
            [2.0, 2.0],
            1,
            "Point((0, 0, -1)), Color((1, 0, 0))",
            r#"Sprite(texture: "white")"#,
        );
        set.wall(paint(BLUE), 1.0, at(-2.0, -2.0, -1.0));
        set.wall(paint(GREEN), 1.0, at(2.0, -2.0, 1.0));
        let mut add = |place, spawn, texture| {
            let renderer = format!(r#"Sprite(texture: "{texture}", distortion: "0.25 + id")"#);
            set.burst(place, 1, &format!("Size(4), {spawn}"), &renderer);
        };
        add([-2.0, 2.0], "", "right");
        add([2.0, 2.0], "", "raw_up");
        add([-2.0, -2.0], "Rotation(90)", "up");
        add([2.0, -2.0], "", "right");
        let picture = set.shoot();
        assert_eq!([-2.0, -1.0].map(|x| picture.color(x, 2.0)), [BLACK, BLUE]);
        assert_eq!([2.0, 3.0].map(|y| picture.color(2.0, y)), [BLACK, RED]);
        assert_eq!([-3.0, -2.0].map(|x| picture.color(x, -2.0)), [BLUE, BLACK]);
        assert_eq!([2.0, 3.0].map(|x| picture.color(x, -2.0)), [GREEN, BLACK]);
    }
}
