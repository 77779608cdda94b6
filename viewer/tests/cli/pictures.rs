//! The options that make pictures of effects: seeking, parameters, sheets, HDR, the floor and the camera.

use serde_json::json;

use crate::file::{BLUE, Folder, GREEN, Gltf, Picture, RED, effect};

const SQUARE: &str = "renderers: [Sprite(blend: Opaque)]";

/// A green square that starts at x = -3, goes right at 2 m/s, and lasts for 3 seconds.
fn runner() -> String {
    let spawn = "Burst(1), Lifetime(3), Point((-3, 2, 0)), Velocity((2, 0, 0)), Color((0, 1, 0))";
    effect(&format!("spawn: [{spawn}], {SQUARE}"))
}

#[test]
fn seek_shows_one_moment_of_effects_and_animations_and_frames_go_on_from_it() {
    let (folder, mut scene) = (Folder::new(), Gltf::new());
    let node = scene.top(json!({"mesh": 0}));
    scene.animate(node, "translation", "LINEAR", &[[0.0, 0.0, 0.0], [4.0, 0.0, 0.0]]);
    folder.write("a.gltf", scene.embedded()).write("b.ron", runner());
    for (options, x) in [("--seek 1", 2.0), ("--seek 1 --frames 2 --dt 0.5 --sim gpu", 3.0)] {
        let (_, picture) = folder.render(&format!("a.gltf b.ron {options}"));
        assert!(picture.has_square(x, 0.0, RED) && picture.has_square(x - 3.0, 2.0, GREEN));
    }
}

#[test]
fn seek_counts_from_the_end_of_a_warm_up_as_playing_does() {
    let folder = Folder::new();
    let stream = effect("spawn: [Rate(10), Lifetime(9)]");
    folder.write("a.ron", stream.replace("emitters", "warm_up: 2, emitters"));
    for options in ["--seek 1.05", "--frames 21 --dt 0.05"] {
        let summary = folder.run(&format!("run a.ron --no-gpu --json {options}")).summary();
        assert_eq!(summary["particles"], 30);
    }
}

#[test]
fn set_gives_parameters_their_values_from_the_first_step_and_refuses_others() {
    let folder = Folder::with_camera();
    let parameters = r#"parameters: {"count": 1, "place": (0, 0, 0), "tint": (1, 1, 1, 1)}"#;
    let spawn = r#"spawn: [Burst("user.count"), Point("user.place"), Color("user.tint")]"#;
    let text = effect(&format!("{spawn}, {SQUARE}"));
    folder.write("a.ron", text.replace("emitters", &format!("{parameters}, emitters")));
    let options = "--set count=7 --set place=(2,-1,0) --set user.tint=0,0,1";
    let (summary, picture) = folder.render(&format!("camera.gltf a.ron --frames 1 {options}"));
    assert!(summary["particles"] == 7 && picture.has_square(2.0, -1.0, BLUE));
    for (setting, said) in
        [("cuont=1", "did you mean `count`?"), ("place=1,2", "Vec3"), ("count=nan", "Float")]
    {
        folder.run(&format!("run a.ron --no-gpu --set {setting}")).assert_fails_with(1, &[said]);
    }
}

#[test]
fn sheet_spans_the_effects_life_with_one_camera_and_labels_each_frame() {
    let folder = Folder::new();
    folder.write("a.ron", runner());
    let summary = folder.run("run a.ron --sheet=3x2 --size 302x201 --dt 0.25 --camera 0,0 --json");
    assert_eq!(summary.summary()["frames"], 11);
    let sheet = image::open(folder.path("frame.png")).unwrap();
    let cells = Vec::from_iter((0..6).map(|n| sheet.crop_imm(n % 3 * 101, n / 3 * 101, 100, 100)));
    let middles = Vec::from_iter(cells.iter().map(|cell| {
        let xs = Vec::from_iter(Picture(cell.to_rgba8()).pixels(GREEN).map(|(x, _)| x));
        xs.iter().sum::<u32>() / xs.len() as u32
    }));
    let stride = middles[1] - middles[0];
    assert!(middles.windows(2).all(|it| (it[1] - it[0]).abs_diff(stride) <= 2), "{middles:?}");
    assert!(middles[0] < 20 && middles[5] > 80, "{middles:?}");
    let labels = cells.iter().map(|cell| cell.crop_imm(0, 0, 100, 24).into_bytes());
    assert_eq!(std::collections::HashSet::<_>::from_iter(labels).len(), 6);
    folder.run("run a.ron --sheet --size 4x4").assert_fails_with(1, &["larger --size"]);
}

#[test]
fn hdr_keeps_dim_colours_and_tells_bright_ones_apart() {
    let folder = Folder::with_camera();
    let levels = r#"Point("vec3(2 * id - 3, 0, 0)"), Color("vec3(0.25 * pow(4, id), 0, 0)")"#;
    folder.write("a.ron", effect(&format!("spawn: [Burst(4), {levels}], {SQUARE}")));
    let [clipped, rolled] = ["", "--hdr"].map(|option| {
        let (_, picture) = folder.render(&format!("camera.gltf a.ron --frames 1 {option}"));
        [-3.0, -1.0, 1.0, 3.0].map(|x| picture.color(x, 0.0))
    });
    assert_eq!((&clipped[1..], rolled[0]), (&[RED; 3][..], clipped[0]));
    assert!(rolled.is_sorted_by(|a, b| a[0] < b[0]) && rolled[3][0] < 255, "{rolled:?}");
    assert!(rolled[1][1] == 0 && rolled[3][1] > 100, "{rolled:?}");
}

#[test]
fn distortion_moves_the_edge_of_what_is_behind_it_with_and_without_hdr() {
    let (folder, mut scene) = (Folder::new(), Gltf::new());
    scene.top(json!({"mesh": 0, "scale": [2, 2, 1]}));
    let lens = "spawn: [Burst(1), Point((0, 0, 1)), Size(6)], renderers: [Sprite(distortion: 0.2)]";
    folder.write("a.gltf", scene.embedded()).write("b.ron", effect(lens));
    for option in ["", "--hdr"] {
        let (_, picture) = folder.render(&format!("a.gltf b.ron --frames 1 {option}"));
        let red = picture.0.pixels().filter(|it| it[0] > 128 && it[1] < 64).count();
        // By itself the square covers 256 pixels.
        assert!(red > 20 && red.abs_diff(256) > 60, "{red}");
    }
}

#[test]
fn particles_land_on_an_animated_model_and_on_the_floor() {
    let (folder, mut scene) = (Folder::new(), Gltf::new());
    // A level square, which has slid under the left particle by the time that this comes down.
    let node = scene.top(json!({"mesh": 0, "rotation": [-0.5f32.sqrt(), 0, 0, 0.5f32.sqrt()]}));
    let times = scene.floats(&[[0.0], [0.2], [9.0]]);
    let places = scene.floats(&[[9.0, 1.0, 0.0], [-2.0, 1.0, 0.0], [-2.0, 1.0, 0.0]]);
    scene.json["animations"] = json!([{
        "samplers": [{"input": times, "output": places, "interpolation": "STEP"}],
        "channels": [{"sampler": 0, "target": {"node": node, "path": "translation"}}],
    }]);
    let spawn = r#"Burst(2), Lifetime(9), Point("vec3(4 * id - 2, 3, 0)"), Color((0, 1, 0))"#;
    let update = "Gravity, CollideHost(bounce: 0)";
    folder.write("a.gltf", scene.embedded());
    folder.write("b.ron", effect(&format!("spawn: [{spawn}], update: [{update}], {SQUARE}")));
    let (_, picture) = folder.render("a.gltf b.ron --floor=-2 --dt 0.1 --frames 15");
    assert!(picture.has_square(-2.0, 1.0, GREEN) && picture.has_square(2.0, -2.0, GREEN));
}

#[test]
fn gpu_particles_hit_the_scene_as_a_height_field_and_as_depth_even_in_a_seek() {
    let (folder, mut scene) = (Folder::new(), Gltf::new());
    // A level strip along Z at (-2, 1), and a wall that faces the camera at (0, -1).
    let level = [-0.5f32.sqrt(), 0.0, 0.0, 0.5f32.sqrt()];
    let strip =
        json!({"mesh": 0, "rotation": level, "translation": [-2, 1, 0], "scale": [1, 16, 1]});
    scene.top(strip);
    folder.write("a.gltf", scene.embedded());
    scene.top(json!({"mesh": 0, "translation": [0, -1, 0], "scale": [2, 2, 1]}));
    folder.write("wall.gltf", scene.embedded());
    let write = |spawn: &str, update: &str| {
        let spawn = format!("Lifetime(9), Color((0, 1, 0)), {spawn}");
        folder.write("b.ron", effect(&format!("spawn: [{spawn}], update: [{update}], {SQUARE}")));
    };

    let drops = r#"Burst(2), Point("vec3(4 * id - 2, 3, 0)")"#;
    write(drops, r#"Gravity, CollideHeightField(field: "any", bounce: 0)"#);
    let (_, picture) = folder.render("a.gltf b.ron --floor=-2 --seek 1.5 --sim gpu");
    assert!(picture.has_square(-2.0, 1.0, GREEN) && picture.has_square(2.0, -2.0, GREEN));

    // Without the wall it would be behind it by now.
    write("Burst(1), Point((0, -1, 1)), Velocity((0, 0, -2))", "CollideDepth(bounce: 1)");
    let (summary, picture) = folder.render("wall.gltf b.ron --seek 1 --sim gpu");
    assert!(picture.has_square(0.0, -1.0, GREEN) && summary["gpu_particles"] == 1);
}

#[test]
fn camera_options_replace_a_files_camera_and_the_floor_shows_from_above() {
    let folder = Folder::with_camera();
    let spawn = "Burst(1), Point((0, 0, 2)), Color((0, 1, 0))";
    folder.write("a.ron", effect(&format!("spawn: [{spawn}], {SQUARE}")));
    let view = |options| folder.render(&format!("camera.gltf a.ron --frames 1 {options}")).1;
    // From -X, +Z is to the right. At 10 m the picture is 7.3 m wide.
    let side = view("--camera -90,0,10 --look-at 0,0,0");
    assert_eq!([side.color(2.2, 0.0), side.color(0.0, 0.0)], [GREEN, side.color(-3.0, 3.0)]);
    assert_eq!(side.pixels(GREEN).count() / 20, 3);
    let above = view("--camera 0,90,10 --look-at 0,0,0 --floor=-1");
    assert!(above.color(0.0, -2.2) == GREEN && above.color(0.3, 0.3) > side.color(0.0, 0.0));
}
