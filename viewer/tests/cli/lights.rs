//! The lights of glTF files.

use std::f32::consts::{FRAC_1_SQRT_2, PI};

use framewright_vulkan::RendererDesc;
use serde_json::{Value, json};

use crate::file::{Folder, Gltf, Picture};

/// A white wall that fills the picture, and these lights, which no node has yet.
fn wall(lights: Value) -> Gltf {
    let mut file = Gltf::new();
    let mesh = file.mesh(json!({"attributes": {"POSITION": 0}, "indices": 1}));
    file.top(json!({"mesh": mesh, "scale": [8, 8, 1]}));
    file.json["extensions"] = json!({"KHR_lights_punctual": {"lights": lights}});
    file.json["extensionsRequired"] = json!(["KHR_lights_punctual"]);
    file
}

fn place(file: &mut Gltf, light: usize, mut node: Value) -> usize {
    node["extensions"] = json!({"KHR_lights_punctual": {"light": light}});
    file.top(node)
}

fn render_after_a_second(file: &Gltf) -> (Value, Picture) {
    Folder::new().write("a.gltf", file.embedded()).render("a.gltf --frames 1 --dt 1")
}

/// The light that a pixel has beside the ambient light.
#[track_caller]
fn assert_light(picture: &Picture, [x, y]: [f32; 2], expected: [f32; 3]) {
    let linear = |byte| ((f32::from(byte) / 255.0 + 0.055) / 1.055).powf(2.4) - 0.1;
    let found = picture.color(x, y).map(linear);
    assert!((0..3).all(|n| (found[n] - expected[n]).abs() < 0.02), "{found:?} at ({x}, {y})");
}

#[test]
fn point_lights_fall_off_with_distance_end_at_their_range_and_follow_their_nodes() {
    let mut file = wall(json!([
        {"type": "point", "color": [1, 0, 0], "intensity": 2.0 * PI},
        {"type": "point", "color": [0, 1, 0], "intensity": 0.5 * PI, "range": 2},
    ]));
    place(&mut file, 0, json!({"translation": [-2, 0, 2]}));
    let moving = place(&mut file, 1, json!({}));
    file.animate(moving, "translation", "LINEAR", &[[2.0, -2.0, 1.0], [2.0, 6.0, 1.0]]);
    let (summary, picture) = render_after_a_second(&file);
    assert_eq!(summary["warnings"], json!([]));
    assert_light(&picture, [-2.0, 0.0], [0.5, 0.0, 0.0]);
    assert_light(&picture, [-2.0, -2.0], [0.25 * FRAC_1_SQRT_2, 0.0, 0.0]);
    assert_light(&picture, [2.0, 2.0], [4.0 / 24f32.powf(1.5), 0.5 * 15.0 / 16.0, 0.0]);
    assert_light(&picture, [3.3, 3.3], [0.01, 0.0, 0.0]);
}

#[test]
fn the_brightest_directional_light_is_the_sun_and_physical_units_do_not_burn_out() {
    let mut file = wall(json!([
        {"type": "directional", "color": [0, 1, 0]},
        {"type": "directional", "color": [1, 0, 0.5], "intensity": 683},
    ]));
    place(&mut file, 0, json!({}));
    // After a second it has turned 60 degrees from the wall's normal.
    let sun = place(&mut file, 1, json!({}));
    file.animate(
        sun,
        "rotation",
        "LINEAR",
        &[[0.0, 0.0, 0.0, 1.0], [0.75f32.sqrt(), 0.0, 0.0, 0.5]],
    );
    let (summary, picture) = render_after_a_second(&file);
    assert_light(&picture, [0.0, 0.0], [0.5, 0.0, 0.25]);
    assert!(summary["warnings"].to_string().contains("other than the brightest"), "{summary}");
}

#[test]
fn what_cannot_be_shown_of_lights_is_named_in_a_warning() {
    let most = RendererDesc::default().max_lights;
    let mut file = wall(json!([{"type": "spot", "spot": {}}, {"type": "area"}]));
    (0..most).for_each(|_| _ = place(&mut file, 0, json!({})));
    place(&mut file, 0, json!({"translation": [1e20, 0, 0]}));
    [1, 2].into_iter().for_each(|light| _ = place(&mut file, light, json!({})));
    let outcome = Folder::new().write("a.gltf", file.embedded()).run("check a.gltf");
    let nearest = format!("other than the nearest {most} ");
    outcome.assert_fails_with(0, &["cones", "malformed", "a position must be", &nearest]);
}

#[test]
fn lights_that_cannot_shine_on_the_model_do_not_dim_the_others() {
    let mut file = wall(json!([
        {"type": "directional", "color": [1, 0, 0], "intensity": 0.5 * PI},
        {"type": "point", "intensity": 100_000, "range": 5},
        {"type": "point", "color": [0, 0, 1], "intensity": 1},
    ]));
    place(&mut file, 0, json!({}));
    place(&mut file, 1, json!({"translation": [0, 0, 30]}));
    (0..600).for_each(|_| _ = place(&mut file, 2, json!({"translation": [0, 0, -9]})));
    assert_light(&render_after_a_second(&file).1, [0.0, 0.0], [0.5, 0.0, 0.0]);
}
