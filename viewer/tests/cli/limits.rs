//! A small glTF file is refused before the work that it asks for, or costs what its data costs once.

use std::process::Command;

use serde_json::{Value, json};

use crate::file::{Folder, Gltf, Outcome, data_uri, png};

const COPIES: &str = "the copies would take";

/// Checks a file beside `large.bin`, which has so many zeros and is the file's buffer 1. On Linux the
/// command gets 200 MB.
fn check(file: &Gltf, large: u64, more_buffers: Vec<Value>) -> Outcome {
    let (folder, mut json) = (Folder::new(), file.json.clone());
    let own = json!({"byteLength": file.buffer.len(), "uri": data_uri(&file.buffer)});
    json["buffers"] =
        [vec![own, json!({"byteLength": large, "uri": "large.bin"})], more_buffers].concat().into();
    folder.write("a.gltf", json.to_string());
    std::fs::File::create(folder.path("large.bin")).unwrap().set_len(large).unwrap();
    if !cfg!(target_os = "linux") {
        return folder.run("check a.gltf");
    }
    let script = r#"ulimit -d 195000 && exec "$0" check "$1""#;
    let mut command = Command::new("sh");
    command.args(["-c", script, env!("CARGO_BIN_EXE_framewright")]).arg(folder.path("a.gltf"));
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    Outcome { code: output.status.code().unwrap_or(-1), stdout, stderr }
}

#[track_caller]
fn assert_loads(outcome: &Outcome, primitives: usize) {
    let has_them = outcome.stdout.contains(&format!("ok, {primitives} primitive"));
    assert!(outcome.code == 0 && has_them, "{}{}", outcome.stdout, outcome.stderr);
}

/// An accessor of so many elements of floats in a buffer, with a view of its own.
fn floats(file: &mut Gltf, buffer: usize, offset: u64, count: u64, width: u64) -> usize {
    let view = json!({"buffer": buffer, "byteOffset": offset, "byteLength": 4 * width * count});
    let view = file.push("bufferViews", view);
    let kind = ["SCALAR", "VEC2", "VEC3", "VEC4"][width as usize - 1];
    file.push(
        "accessors",
        json!({"bufferView": view, "componentType": 5126, "count": count, "type": kind}),
    )
}

fn indices(file: &mut Gltf, offset: u64, count: u64) -> usize {
    let indices = floats(file, 1, offset, count, 1);
    file.json["accessors"][indices]["componentType"] = 5125.into();
    indices
}

fn show(file: &mut Gltf, primitive: Value) -> usize {
    let mesh = file.mesh(primitive);
    file.top(json!({"mesh": mesh}))
}

/// Adds an animation of a new node, whose times and values both start at `offset`.
fn animate(file: &mut Gltf, buffer: usize, offset: u64, count: u64) {
    let [input, output] = [1, 3].map(|width| floats(file, buffer, offset, count, width));
    let channel = json!({"sampler": 0, "target": {"node": file.top(json!({})), "path": "scale"}});
    let sampler = json!({"input": input, "output": output});
    file.push("animations", json!({"samplers": [sampler], "channels": [channel]}));
}

fn show_image(file: &mut Gltf, image: Value, sampler: Value) {
    let (source, sampler) = (file.push("images", image), file.push("samplers", sampler));
    let texture = file.push("textures", json!({"source": source, "sampler": sampler}));
    let material = file.material(json!({"baseColorTexture": {"index": texture}}));
    show(file, json!({"attributes": {"POSITION": 0}, "indices": 1, "material": material}));
}

/// A PNG file whose header has this size, and which ends before its texels do.
fn png_that_claims(side: u32) -> Vec<u8> {
    let mut bytes = png([0; 3]);
    bytes[16..24].copy_from_slice([side.to_be_bytes(); 2].as_flattened());
    let step = |crc: u32, _| crc >> 1 ^ if crc & 1 == 1 { 0xedb8_8320 } else { 0 };
    let crc = bytes[12..29].iter().fold(!0, |crc, &byte| (0..8).fold(crc ^ u32::from(byte), step));
    bytes[29..33].copy_from_slice(&(!crc).to_be_bytes());
    bytes
}

#[test]
fn data_that_has_many_names_is_read_once() {
    let (mut file, mut buffers, count) = (Gltf::new(), Vec::new(), 50_000);
    for n in 0..400 {
        buffers.push(
            json!({"byteLength": 12 * count, "uri": format!("{}large.bin", "%2E/".repeat(n))}),
        );
        let positions = floats(&mut file, 2 + n, 0, count, 3);
        show(&mut file, json!({"attributes": {"POSITION": positions}}));
        animate(&mut file, 2 + n, 0, count);
    }
    assert_loads(&check(&file, 12 * count, buffers), 400);
}

#[test]
fn image_that_has_many_names_and_samplers_is_decoded_once() {
    let (mut file, mut bytes) = (Gltf::new(), std::io::Cursor::new(Vec::new()));
    image::GrayImage::new(2048, 2048).write_to(&mut bytes, image::ImageFormat::Png).unwrap();
    let view = file.view(bytes.get_ref());
    let wraps = [33071, 33648, 10497];
    for n in 0..300 {
        let view = file.push("bufferViews", file.json["bufferViews"][view].clone());
        let sampler =
            json!({"wrapS": wraps[n % 3], "wrapT": wraps[n / 3 % 3], "magFilter": 9728 + n % 2});
        show_image(&mut file, json!({"bufferView": view}), sampler);
    }
    assert_loads(&check(&file, 0, Vec::new()), 300);
}

#[test]
fn only_the_start_of_a_huge_buffer_is_read_if_only_that_is_shown() {
    let mut file = Gltf::new();
    let [few, many] = [3, 20_000_000].map(|count| floats(&mut file, 1, 0, count, 3));
    show(&mut file, json!({"attributes": {"POSITION": few}}));
    file.mesh(json!({"attributes": {"POSITION": many}}));
    assert_loads(&check(&file, 1 << 28, Vec::new()), 1);
}

#[test]
fn accessors_that_overlap_are_refused_before_their_buffer_is_read() {
    let uses: [fn(&mut Gltf, u64, u64); 4] = [
        |file, offset, count| {
            let positions = floats(file, 1, offset, count, 3);
            show(file, json!({"attributes": {"POSITION": positions}}));
        },
        |file, offset, count| {
            let indices = indices(file, offset, count);
            show(file, json!({"attributes": {"POSITION": 0}, "indices": indices}));
        },
        |file, offset, count| animate(file, 1, offset, count),
        |file, offset, count| {
            let changes = floats(file, 1, offset, count, 3);
            let view = file.json["accessors"][changes]["bufferView"].clone();
            let mut positions = file.json["accessors"][0].clone();
            positions["sparse"] = json!({
                "count": count,
                "indices": {"bufferView": view, "componentType": 5121},
                "values": {"bufferView": view},
            });
            let positions = file.push("accessors", positions);
            show(file, json!({"attributes": {"POSITION": positions}}));
        },
    ];
    for add_use in uses {
        let mut file = Gltf::new();
        (0..20).for_each(|n| add_use(&mut file, 12 * n, 20_000_000));
        check(&file, 1 << 28, Vec::new()).assert_fails_with(1, &["a.gltf", COPIES]);
    }
}

#[test]
fn little_data_that_unpacks_to_a_lot_does_not_raise_the_limit() {
    let mut file = Gltf::new();
    for n in 0..18 {
        let positions = floats(&mut file, 1, 12 * n, 1_000_000, 3);
        show(&mut file, json!({"attributes": {"POSITION": positions}}));
    }
    let count = 16_000_000;
    let zeros =
        file.push("accessors", json!({"componentType": 5126, "count": count, "type": "VEC3"}));
    let bytes = indices(&mut file, 1 << 24, count);
    file.json["accessors"][bytes]["componentType"] = 5121.into();
    show(&mut file, json!({"attributes": {"POSITION": zeros}, "indices": bytes, "mode": 5}));
    check(&file, 1 << 28, Vec::new()).assert_fails_with(1, &["a.gltf", COPIES]);
}

/// Its first mesh is broken, for the reason given at the next test.
#[test]
fn instances_of_a_mesh_with_many_primitives_are_no_copies() {
    let mut file = Gltf::new();
    let primitive = json!({"attributes": {"POSITION": file.floats(&[[f32::NAN; 3]; 3])}});
    let mesh = file.push("meshes", json!({"primitives": vec![primitive; 16]}));
    let attributes = json!({"TRANSLATION": floats(&mut file, 1, 0, 200_000, 3)});
    file.top(json!({"mesh": mesh, "extensions": {"EXT_mesh_gpu_instancing": {"attributes": attributes}}}));
    check(&file, 1 << 22, Vec::new()).assert_fails_with(1, &["mesh 1", "must be finite"]);
}

/// Each file would be refused if its shared part counted as copies. Its first mesh is broken, so that
/// the test need not wait for the rest: an error about that mesh shows that the limits were passed.
#[test]
fn primitives_may_share_their_vertices_or_their_indices() {
    for shares_vertices in [true, false] {
        let mut file = Gltf::new();
        let broken = file.floats(&[[f32::NAN; 3]; 3]);
        show(&mut file, json!({"attributes": {"POSITION": broken}}));
        for own in (1..50).map(|n| n * (5 << 20)) {
            let (vertices, corners) = if shares_vertices { (0, own) } else { (own, 0) };
            let positions = floats(&mut file, 1, vertices, 200_000, 3);
            let indices = indices(&mut file, corners, 1_200_000);
            show(&mut file, json!({"attributes": {"POSITION": positions}, "indices": indices}));
        }
        check(&file, 1 << 28, Vec::new()).assert_fails_with(1, &["mesh 1", "must be finite"]);
    }
}

#[test]
fn elements_that_are_stored_nowhere_are_refused_past_the_limit() {
    for count in [3_000_000, 1 << 40, u64::MAX] {
        let mut file = Gltf::new();
        let zeros =
            file.push("accessors", json!({"componentType": 5126, "count": count, "type": "VEC3"}));
        show(&mut file, json!({"attributes": {"POSITION": 0, "NORMAL": zeros}}));
        assert_loads(&check(&file, 0, Vec::new()), 1);
        show(&mut file, json!({"attributes": {"POSITION": zeros}}));
        check(&file, 0, Vec::new()).assert_fails_with(1, &["a.gltf", COPIES]);
    }
}

#[test]
fn images_are_refused_by_their_headers() {
    let mut file = Gltf::new();
    show_image(&mut file, json!({"uri": data_uri(&png_that_claims(60_000))}), json!({}));
    check(&file, 0, Vec::new()).assert_fails_with(1, &["image 0", "60000 by 60000", "512 MiB"]);

    // Its three channels are within the limit, but its texture has four.
    let mut rgb = Gltf::new();
    show_image(&mut rgb, json!({"uri": data_uri(&png_that_claims(12_000))}), json!({}));
    check(&rgb, 0, Vec::new()).assert_fails_with(1, &["12000 by 12000"]);

    let (mut apart, mut overlapping) = (Gltf::new(), Gltf::new());
    let bytes = [png_that_claims(8192), vec![0; 100]].concat();
    (0..17).for_each(|_| show_image(&mut apart, json!({"uri": data_uri(&bytes)}), json!({})));
    check(&apart, 0, Vec::new()).assert_fails_with(1, &["over 4 GiB"]);

    let view = overlapping.view(&bytes);
    for n in 0..3 {
        let mut shorter = overlapping.json["bufferViews"][view].clone();
        shorter["byteLength"] = (bytes.len() - n).into();
        let shorter = overlapping.push("bufferViews", shorter);
        show_image(&mut overlapping, json!({"bufferView": shorter}), json!({}));
    }
    check(&overlapping, 0, Vec::new()).assert_fails_with(1, &[COPIES]);
}

#[test]
fn nodes_that_share_a_mesh_or_instances_are_counted_before_anything_is_read() {
    let mut file = Gltf::new();
    let primitive = json!({"attributes": {"POSITION": floats(&mut file, 1, 0, 20_000_000, 3)}});
    let mesh = file.push("meshes", json!({"primitives": vec![primitive; 1100]}));
    (0..1000).for_each(|_| _ = file.top(json!({"mesh": mesh})));
    let outcome = check(&file, 1 << 28, Vec::new());
    outcome.assert_fails_with(1, &["a.gltf", "1100000 primitives", "limit is 1048576"]);

    let mut file = Gltf::new();
    let attributes = json!({"TRANSLATION": floats(&mut file, 1, 0, 4000, 3)});
    let node =
        json!({"mesh": 0, "extensions": {"EXT_mesh_gpu_instancing": {"attributes": attributes}}});
    (0..1000).for_each(|_| _ = file.top(node.clone()));
    check(&file, 1 << 20, Vec::new()).assert_fails_with(1, &["a.gltf", COPIES]);
}
