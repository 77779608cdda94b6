//! A broken file gets an error that names it and the cause, and never a panic.

use serde_json::{Value, json};

use crate::file::{Folder, Gltf, data_uri};

/// It uses a little of everything.
fn sound_file() -> Gltf {
    let mut file = Gltf::new();
    let child = file.push("nodes", json!({"mesh": 0}));
    file.top(json!({"children": [child]}));
    file.animate(child, "translation", "LINEAR", &[[0.0; 3], [1.0; 3]]);
    let mut png = std::io::Cursor::new(Vec::new());
    image::RgbImage::new(1, 1).write_to(&mut png, image::ImageFormat::Png).unwrap();
    file.push("images", json!({"uri": data_uri(png.get_ref())}));
    file.push("samplers", json!({"wrapS": 33071}));
    file.push("textures", json!({"source": 0, "sampler": 0}));
    file.json["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"] = json!({"index": 0});
    file.json["scene"] = 0.into();
    file
}

#[test]
fn each_fault_is_named() {
    let faults = [
        (
            "",
            "extensionsRequired",
            json!(["KHR_draco_mesh_compression"]),
            "unsupported extension KHR_draco_mesh_compression",
        ),
        ("/asset", "version", json!("1.0"), "glTF 1.0"),
        ("/nodes/1", "children", json!([2]), "cycle"),
        ("/nodes/1", "children", json!([1]), "cycle"),
        ("/nodes/0", "children", json!([1]), "node 1 has more than one parent"),
        ("/nodes/1", "children", json!([9]), "node index 9 is out of range"),
        ("/nodes/1", "mesh", json!(9), "node 1: mesh index 9 is out of range"),
        ("/nodes/1", "scale", json!("large"), "nodes[1].scale"),
        ("/nodes/2", "translation", json!([1e30, 0, 0]), "a position must be finite"),
        (
            "/meshes/0/primitives/0/attributes",
            "POSITION",
            json!(99),
            "accessor index 99 is out of range",
        ),
        ("/meshes/0/primitives/0", "mode", json!(8), "`mode`"),
        ("/accessors/0", "count", json!(3), "index 3 is out of range for a mesh of 3 vertices"),
        ("/accessors/0", "count", json!(u64::MAX), "runs past the end of buffer view 0"),
        ("/accessors/0", "type", json!("VEC2"), "2 components where 3 are needed"),
        ("/accessors/3", "count", json!(1), "1 values where 2 are needed"),
        ("/bufferViews/0", "byteOffset", json!(1000), "runs past the end of its buffer"),
        (
            "/animations/0/channels/0/target",
            "node",
            json!(9),
            "animation 0, channel 0: node index 9",
        ),
        ("/images/0", "uri", json!("gone.png"), "cannot read gone.png"),
        ("/images/0", "uri", json!("data:image/png;base64,AAAA"), "cannot decode"),
    ];
    for (parent, key, value, cause) in faults {
        let mut file = sound_file();
        file.json.pointer_mut(parent).unwrap()[key] = value;
        Folder::new()
            .write("bad.gltf", file.embedded())
            .run("check bad.gltf")
            .assert_fails_with(1, &["bad.gltf", cause]);
    }
}

#[test]
fn missing_or_truncated_file_is_named() {
    let (folder, file) = (Folder::new(), sound_file());
    folder.run("run gone.gltf").assert_fails_with(1, &["gone.gltf", "cannot read"]);
    folder
        .write("a.gltf", file.text(Some("a.bin")))
        .run("run a.gltf")
        .assert_fails_with(1, &["a.gltf", "cannot read a.bin"]);
    folder
        .write("a.bin", &file.buffer[..10])
        .run("run a.gltf")
        .assert_fails_with(1, &["a.gltf", "a.bin", "truncated"]);
    for (name, bytes) in [("cut.gltf", file.embedded()), ("cut.glb", file.glb())] {
        for len in [0, 8, 20, bytes.len() - 1] {
            folder
                .write(name, &bytes[..len])
                .run(&format!("check {name}"))
                .assert_fails_with(1, &[name, "truncated"]);
        }
    }
}

#[test]
fn image_that_is_too_large_for_the_device_is_named() {
    let (mut file, mut png) = (sound_file(), std::io::Cursor::new(Vec::new()));
    image::RgbImage::new(1 << 17, 1).write_to(&mut png, image::ImageFormat::Png).unwrap();
    file.json["images"][0]["uri"] = data_uri(png.get_ref()).into();
    let outcome = Folder::new().write("a.gltf", file.embedded()).run("run a.gltf --size 8x8");
    outcome.assert_fails_with(1, &["a.gltf: image 0", "maxImageDimension2D"]);
}

#[test]
fn animation_that_leaves_the_world_is_named_with_or_without_a_camera() {
    let (folder, mut file) = (Folder::new(), Gltf::new());
    let node = file.top(json!({"mesh": 0}));
    file.animate(node, "translation", "LINEAR", &[[0.0; 3], [1e12, 0.0, 0.0]]);
    let outcome = folder.write("a.gltf", file.embedded()).run("run a.gltf --dt 0.08 --size 64x64");
    outcome.assert_fails_with(1, &["a.gltf", "animation", "a position must be"]);

    file.json["nodes"][0] = json!({});
    let outcome = folder.write("a.gltf", file.embedded()).run("check a.gltf");
    outcome.assert_fails_with(1, &["a.gltf", "no camera can frame it"]);
}

/// The JSON pointer of every value.
fn pointers(value: &Value, prefix: &str) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Array(items) => {
            items.iter().enumerate().map(|(n, item)| (n.to_string(), item)).collect()
        }
        Value::Object(fields) => fields.iter().map(|(key, field)| (key.clone(), field)).collect(),
        _ => Vec::new(),
    };
    let below =
        children.into_iter().flat_map(|(key, child)| pointers(child, &format!("{prefix}/{key}")));
    below.chain((!prefix.is_empty()).then(|| prefix.into())).collect()
}

#[test]
fn no_single_wrong_value_makes_the_loader_panic() {
    let (folder, sound) = (Folder::new(), sound_file());
    let wrong = [
        json!(0),
        json!(2),
        json!(77),
        json!(u32::MAX),
        json!(u64::MAX),
        json!(-1e38),
        json!(null),
        json!("?"),
        json!([]),
    ];
    let mut names = Vec::new();
    for pointer in pointers(&sound.json, "") {
        for value in &wrong {
            let mut file = sound.clone();
            *file.json.pointer_mut(&pointer).unwrap() = value.clone();
            let name = format!("{}", names.len());
            folder.write(names.push_mut(name), file.glb());
        }
    }
    let outcome = folder.run(&format!("check {}", names.join(" ")));
    let (passed, failed) =
        (outcome.stdout.lines().count(), outcome.stderr.matches("error: ").count() - 1);
    assert_eq!(
        (outcome.code, passed + failed),
        (1, names.len()),
        "{:?}",
        outcome.stderr.lines().rev().take(4).collect::<Vec<_>>()
    );
    assert!(passed > 100 && failed > 100);
}

#[test]
fn instances_that_disagree_are_not_finite_or_are_too_many_are_refused() {
    let mut file = Gltf::new();
    let many =
        file.push("accessors", json!({"componentType": 5126, "count": 5_000_000, "type": "VEC3"}));
    let (one, endless) = (file.floats(&[[1.0; 3]]), file.floats(&[[f32::INFINITY; 3]]));
    let node = file.top(json!({"mesh": 0}));
    for (attributes, cause) in [
        (json!({"SCALE": one, "TRANSLATION": 0}), "1 instances, but 4 values of TRANSLATION"),
        (json!({"SCALE": endless}), "an instance's scale must be"),
        (json!({"SCALE": 99}), "accessor index 99"),
        (json!({"SCALE": "large"}), "the attributes of EXT_mesh_gpu_instancing"),
        (json!({"_ID": many}), "5000000 instances in all, and the limit is 4194304"),
    ] {
        file.json["nodes"][node]["extensions"] =
            json!({"EXT_mesh_gpu_instancing": {"attributes": attributes}});
        Folder::new()
            .write("a.gltf", file.embedded())
            .run("check a.gltf")
            .assert_fails_with(1, &["a.gltf", cause]);
    }
}
