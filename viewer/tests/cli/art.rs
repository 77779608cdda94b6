//! The textures, meshes and materials that effects ask for by name.

use serde_json::json;

use crate::file::{BLUE, Folder, GREEN, Gltf, RED, effect, png};

/// An effect with a square for each texture, at x = -3, -1, 1 and 3.
fn squares(textures: &[&str]) -> String {
    let emitters = (0..).zip(textures).map(|(n, texture)| {
        format!(
            r#"Emitter(name: "e{n}", spawn: [Burst(1), Point(({}, 0, 0))],
                renderers: [Sprite(blend: Opaque, texture: {texture:?})]),"#,
            2 * n - 3
        )
    });
    format!("Effect(version: 1, emitters: [{}])", String::from_iter(emitters))
}

#[test]
fn texture_comes_from_beside_the_effect_then_from_assets_and_replaces_a_generated_one() {
    let folder = Folder::with_camera();
    folder.write("fx/a.ron", squares(&["both", "far", "sub/deep.v2", "smoke"]));
    folder.write("fx/both.png", png(RED)).write("art/both.png", png(BLUE));
    folder.write("art/far.png", png(GREEN)).write("more/far.png", png(RED));
    folder.write("more/sub/deep.v2.png", png(BLUE)).write("fx/smoke.png", png(GREEN));
    let (summary, picture) =
        folder.render("camera.gltf fx/a.ron --frames 1 --assets art --assets more");
    assert_eq!(summary["warnings"], json!([]));
    assert_eq!([-3.0, -1.0, 1.0, 3.0].map(|x| picture.color(x, 0.0)), [RED, GREEN, BLUE, GREEN]);
    folder.run("check fx/a.ron --assets gone").assert_fails_with(1, &["gone", "no such folder"]);
}

#[test]
fn mesh_has_all_of_a_files_nodes_and_a_material_is_its_first() {
    let (folder, mut model) = (Folder::with_camera(), Gltf::new());
    model.top(json!({"mesh": 0, "translation": [-2, 1, 0]}));
    // If its corners were not reversed, the mirrored square would be culled.
    model.top(json!({"mesh": 0, "translation": [2, -1, 0], "scale": [-1, 1, 1]}));
    let fields = r#"spawn: [Burst(1)], renderers: [Mesh(mesh: "pair", material: "pair")]"#;
    folder.write("pair.glb", model.glb()).write("a.ron", effect(fields));
    let (summary, picture) = folder.render("camera.gltf a.ron --frames 1");
    assert!(picture.has_square(-2.0, 1.0, RED) && picture.has_square(2.0, -1.0, RED));
    assert_eq!((picture.pixels(RED).count(), &summary["primitives"]), (128, &json!(0)));
}

#[test]
fn name_cannot_leave_its_folder() {
    let folder = Folder::new();
    folder.write("outside.png", png(RED)).write("fx/sub/inside.png", png(RED));
    let absolute = folder.path("outside").display().to_string();
    for name in ["../outside", "sub/../../outside", "..\\outside", "C:outside", &absolute] {
        folder.write("fx/a.ron", squares(&["sub/inside", name]));
        let report = folder.run("check fx/a.ron --assets fx/sub --json").summary();
        let [warning] = &report["files"][0]["warnings"].as_array().unwrap()[..] else {
            panic!("{name}: {report}");
        };
        assert!(warning["hint"].as_str().unwrap().contains("cannot leave its folder"), "{name}");
    }
}

#[test]
fn broken_misspelt_and_clashing_art_is_warned_of() {
    let (folder, whole) = (Folder::new(), png(RED));
    folder
        .write("a.ron", squares(&["half", "glow.png", "Glow2", "glow"]))
        .write("glow.png", &whole);
    folder.write("half.png", &whole[..whole.len() / 2]);
    folder.write("b/b.ron", squares(&["glow"])).write("b/glow.png", &whole);
    let summary = folder.run("run a.ron b/b.ron --no-gpu --frames 1 --json").summary();
    let warnings = summary["warnings"].as_array().unwrap();
    let kinds = Vec::from_iter(warnings.iter().map(|it| &it["kind"]));
    assert_eq!(kinds, ["bad_asset", "unknown_asset", "unknown_asset", "bad_asset"]);
    assert!(warnings[0]["message"].as_str().unwrap().contains("half.png"));
    assert_eq!([&warnings[1]["hint"], &warnings[2]["hint"]], ["did you mean `glow`?"; 2]);
    assert_eq!(warnings[3]["file"], "b/b.ron");
}
