//! glTF files as exporters really save them: all that the specification allows, and the faults whose
//! meaning is plain.

use serde_json::{Value, json};

use crate::file::{BLUE, Folder, GREEN, Gltf, RED, data_uri, png};

/// Node 1 has node 2 as its child, which shows a textured square.
fn plain_file() -> Gltf {
    let mut file = Gltf::new();
    file.top(json!({"children": [2], "translation": [1, 0, 0]}));
    file.push("nodes", json!({"mesh": 0, "translation": [0, 2, 0]}));
    let uvs = file.floats(&[[0.0; 2]; 4]);
    file.json["meshes"][0]["primitives"][0]["attributes"]["TEXCOORD_0"] = uvs.into();
    file.push("images", json!({"uri": data_uri(&png(RED))}));
    file.push("samplers", json!({}));
    file.push("textures", json!({"source": 0, "sampler": 0}));
    file.json["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"] = json!({"index": 0});
    file
}

/// The state hash, and what was printed.
#[track_caller]
fn play(bytes: impl AsRef<[u8]>) -> (Value, String) {
    let outcome = Folder::new().write("a.glb", bytes).run("run a.glb --no-gpu --json --frames 1");
    (outcome.summary()["state_hash"].clone(), outcome.stderr)
}

#[test]
fn each_way_to_say_a_thing_gives_the_same_scene() {
    let required = |name| ("", "extensionsRequired", json!([name]), name);
    let edits = [
        ("/nodes/1", "extras", json!("any value"), ""),
        ("/asset", "extras", json!([1, 2]), ""),
        ("/meshes/0/primitives/0", "extras", json!(7), ""),
        ("/nodes/1", "name", json!(12), ""),
        ("/nodes/1", "matrix", json!([]), ""),
        ("/nodes/1", "mesh", json!(-1), ""),
        ("/materials/0", "doubleSided", Value::Null, ""),
        ("/materials/0", "normalTexture", json!({"index": -1}), ""),
        ("/meshes/0/primitives/0/attributes", "NORMAL", json!(-1), ""),
        ("/asset", "version", json!(2.0), ""),
        ("/cameras/0", "type", Value::Null, ""),
        ("/cameras/0", "perspective", json!({"yfov": 0, "znear": 0}), ""),
        ("/materials/0", "emissiveTexture", json!({"index": -1}), ""),
        ("/materials/0", "emissiveTexture", json!({}), ""),
        ("/samplers/0", "magFilter", json!(-1), ""),
        ("", "skins", json!([{}]), ""),
        ("", "scenes", json!([]), ""),
        ("", "animations", json!([{"name": "empty"}]), ""),
        ("/scenes/0", "nodes", json!([0, 1, 1]), "node 1 is listed more than once"),
        ("/scenes/0", "nodes", json!([2, 0, 1]), "node 2 is listed more than once"),
        ("/nodes/1", "children", json!([2, 2]), "node 2 is listed more than once"),
        ("/samplers/0", "wrapS", json!(0), "`wrapS` has a value"),
        required("KHR_materials_volume"),
        required("EXT_texture_webp"),
    ];
    let (expected, _) = play(plain_file().embedded());
    for (parent, key, value, warning) in edits {
        let mut file = plain_file();
        file.json.pointer_mut(parent).unwrap()[key] = value;
        let (hash, printed) = play(file.embedded());
        assert_eq!(hash, expected, "{parent}/{key}");
        let has_warned = printed.contains("warning");
        assert!(printed.contains(warning) && has_warned != warning.is_empty(), "{key}: {printed}");
    }
}

/// The JSON, with each whole number spelled by `spell`.
fn respelled(value: &Value, spell: fn(i64) -> String) -> String {
    match value {
        Value::Array(items) => {
            format!("[{}]", Vec::from_iter(items.iter().map(|it| respelled(it, spell))).join(","))
        }
        Value::Object(fields) => {
            let each = fields.iter().map(|(key, it)| format!("{key:?}:{}", respelled(it, spell)));
            format!("{{{}}}", Vec::from_iter(each).join(","))
        }
        other => other.as_i64().map_or(other.to_string(), spell),
    }
}

#[test]
fn each_spelling_of_the_json_and_its_uris_gives_the_same_scene() {
    let file = plain_file();
    let json: Value = serde_json::from_slice(&file.embedded()).unwrap();
    let escaped = String::from_iter(file.buffer.iter().map(|byte| format!("%{byte:02X}")));
    let base64 = data_uri(&file.buffer);
    let deep = format!("{}1e999{}", "[".repeat(500), "]".repeat(500));
    let texts = [
        respelled(&json, |number| format!("{number}.0")),
        respelled(&json, |number| format!("{number:e}")),
        respelled(&json, |number| format!("{}E-2", number * 100)),
        json.to_string().replace("\"mesh\"", r#""mesh":7,"m\u0065sh""#),
        json.to_string().replace("\"mesh\"", &format!(r#""name":"\ud83d","extras":{deep},"mesh""#)),
        file.text(Some(&format!("data:application/gltf-buffer,{escaped}"))),
        file.text(Some(&base64.replace("data:", "DATA:").replace(";base64", ";charset=x;BASE64"))),
        file.text(Some(&base64.replace("AAAA", "AA\nAA").replace('=', "%3D"))),
    ];
    let (expected, _) = play(file.embedded());
    for text in texts {
        assert_eq!(play(&text).0, expected, "{text}");
    }
    let fraction = json.to_string().replace("\"count\":6", "\"count\":5.5");
    let outcome = Folder::new().write("a.gltf", fraction).run("check a.gltf");
    outcome.assert_fails_with(1, &["accessors[1].count"]);
}

#[test]
fn chunks_of_other_kinds_and_a_short_length_change_nothing() {
    let file = plain_file();
    let glb = file.glb();
    let (before, binary) = glb.split_at(glb.len() - file.buffer.len() - 8);
    let embedded = file.embedded();
    let alone = [&glb[..12], &(embedded.len() as u32).to_le_bytes(), b"JSON", &embedded].concat();
    let unknown = b"\x04\0\0\0XTRAabcd";
    let (expected, _) = play(&glb);
    for (parts, missing) in [
        ([before, unknown, binary], 0),
        ([before, binary, unknown], 0),
        ([&alone, unknown, unknown], 0),
        ([&alone, b"\0\0\0", b""], 0),
        ([before, binary, b""], 20),
    ] {
        let mut bytes = parts.concat();
        let length = bytes.len() as u32 - missing;
        bytes[8..12].copy_from_slice(&length.to_le_bytes());
        assert_eq!(play(bytes).0, expected);
    }
}

#[test]
fn node_that_is_listed_without_its_parent_stands_alone() {
    let mut file = plain_file();
    file.json["scenes"][0]["nodes"] = json!([0, 2]);
    file.push("nodes", json!({"children": [2]}));
    let (summary, picture) =
        Folder::new().write("a.gltf", file.embedded()).render("a.gltf --frames 1");
    assert!(picture.has_square(0.0, 2.0, RED) && picture.pixels(RED).count() == 64);
    assert!(summary["warnings"].to_string().contains("lists node 2 without its parent"));
}

#[test]
fn unknown_required_extension_is_refused_unless_it_stands_only_in_materials() {
    let mut file = plain_file();
    file.json["extensionsRequired"] = json!(["ACME_sparkle"]);
    file.json["materials"][0]["extensions"]["ACME_sparkle"] = json!({});
    assert!(play(file.embedded()).1.contains("ACME_sparkle is left out"));
    file.json["meshes"][0]["primitives"][0]["extensions"] = json!({"ACME_sparkle": {}});
    let outcome = Folder::new().write("a.gltf", file.embedded()).run("check a.gltf");
    outcome.assert_fails_with(1, &["requires the unsupported extension ACME_sparkle"]);
}

#[test]
fn surface_keeps_what_can_be_read_of_its_look() {
    let mut file = plain_file();
    let diffuse = json!({"diffuseFactor": [0, 1, 0, 1]});
    let diffuse =
        json!({"KHR_materials_unlit": {}, "KHR_materials_pbrSpecularGlossiness": diffuse});
    let glossy = file.push("materials", json!({"extensions": diffuse}));
    let source = file.push("images", json!({"uri": data_uri(b"RIFF\0\0\0\0WEBPVP8 ")}));
    let index = file.push("textures", json!({"source": source}));
    let webp = file
        .material(json!({"baseColorFactor": [0, 0, 1, 1], "baseColorTexture": {"index": index}}));
    let attributes = json!({"POSITION": 0, "TEXCOORD_0": file.floats(&[[f32::NAN; 2]; 4])});
    for (x, material) in [(-2, glossy), (0, webp), (2, 0)] {
        let mesh = file.mesh(json!({"attributes": attributes, "indices": 1, "material": material}));
        file.top(json!({"mesh": mesh, "translation": [x, 0, 0]}));
    }
    let (summary, picture) =
        Folder::new().write("a.gltf", file.embedded()).render("a.gltf --frames 1");
    assert_eq!([-2.0, 0.0, 2.0].map(|x| picture.color(x, 0.0)), [GREEN, BLUE, RED]);
    assert!(summary["warnings"].to_string().contains("image/webp are left out"));
}

#[test]
fn buffer_that_nothing_needs_and_a_camera_without_bounds_do_no_harm() {
    let mut json: Value = serde_json::from_slice(&plain_file().embedded()).unwrap();
    json["buffers"].as_array_mut().unwrap().push(json!({"byteLength": 4}));
    json["cameras"][0] =
        json!({"type": "perspective", "perspective": {"yfov": 4, "znear": 1, "zfar": 0}});
    let outcome = Folder::new().write("a.gltf", json.to_string()).run("check a.gltf");
    assert_eq!(outcome.stdout.trim(), "a.gltf: ok, 1 primitive", "{}", outcome.stderr);
}

#[test]
fn broken_camera_or_an_image_of_another_format_is_left_out_with_a_warning() {
    let perspective = |lens| json!({"type": "perspective", "perspective": lens});
    for (pointer, value, warning) in [
        ("/cameras/0/orthographic/zfar", json!(0), "near before far"),
        ("/cameras/0", perspective(json!({"yfov": 1, "znear": 0})), "a camera is left out"),
        ("/cameras/0", perspective(json!({"yfov": 1})), "no complete `perspective`"),
        ("/images/0/uri", json!("a.ktx2"), "type ktx2 are left out"),
    ] {
        let mut file = plain_file();
        *file.json.pointer_mut(pointer).unwrap() = value;
        let folder = Folder::new();
        folder.write("a.ktx2", b"\xabKTX 20\xbb").write("a.gltf", file.embedded());
        folder.run("run a.gltf --no-gpu --frames 1").assert_fails_with(0, &[warning]);
    }
}
