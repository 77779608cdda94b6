//! What of glTF is drawn, and where.

use std::io::Cursor;

use serde_json::json;

use crate::file::{BLUE, CORNERS, Folder, GREEN, Gltf, RED, data_uri};

#[test]
fn every_way_of_storing_triangles_gives_the_same_square() {
    let mut file = Gltf::new();
    let [a, b, c, d] = CORNERS;
    let mut primitives = vec![
        json!({"attributes": {"POSITION": file.floats(&[a, b, c, a, c, d])}}),
        json!({"attributes": {"POSITION": file.floats(&[a, b, d, c])}, "mode": 5}),
        json!({"attributes": {"POSITION": 0}, "mode": 6}),
        json!({"attributes": {"POSITION": 0}, "mode": 5, "indices": file.accessor(&[0u8, 1, 3, 2], 5121, "SCALAR")}),
        json!({"attributes": {"POSITION": 0}, "mode": 6, "indices": file.accessor(&[1u32, 2, 3, 0], 5125, "SCALAR")}),
    ];

    let interleaved = file.view(bytemuck::cast_slice(&CORNERS.map(|corner| [[9.0; 3], corner])));
    file.json["bufferViews"][interleaved]["byteStride"] = 24.into();
    let interleaved = json!({"bufferView": interleaved, "byteOffset": 12, "componentType": 5126, "count": 4, "type": "VEC3"});
    let sparse = |file: &mut Gltf, indices: &[u8], values: &[[f32; 3]]| {
        json!({
            "count": indices.len(),
            "indices": {"bufferView": file.view(indices), "componentType": 5121},
            "values": {"bufferView": file.view(bytemuck::cast_slice(values))},
        })
    };
    let patched = file.floats(&[a, [0.0; 3], c, [0.0; 3]]);
    file.json["accessors"][patched]["sparse"] = sparse(&mut file, &[1, 3], &[b, d]);
    let unbacked = json!({"componentType": 5126, "count": 4, "type": "VEC3", "sparse": sparse(&mut file, &[0, 1, 2, 3], &CORNERS)});
    let quantized =
        file.accessor(&CORNERS.map(|corner| corner.map(|it| (it * 32768.0) as i16)), 5122, "VEC3");
    file.json["accessors"][quantized]["normalized"] = true.into();
    let accessors =
        [file.push("accessors", interleaved), patched, file.push("accessors", unbacked), quantized];
    primitives.extend(
        accessors.map(|positions| json!({"attributes": {"POSITION": positions}, "indices": 1})),
    );

    let place = |n: usize| [(n % 3) as f32 * 2.0 - 2.0, (n / 3) as f32 * 2.0 - 2.0, 0.0];
    for (n, mut primitive) in primitives.into_iter().enumerate() {
        primitive["material"] = 0.into();
        let mesh = file.mesh(primitive);
        file.top(json!({"mesh": mesh, "translation": place(n)}));
    }
    let (summary, picture) = Folder::new().write("a.glb", file.glb()).render("a.glb --frames 2");
    assert!((0..9).map(place).all(|[x, y, _]| picture.has_square(x, y, RED)));
    assert_eq!(picture.pixels(RED).count(), 9 * 64);
    assert_eq!(
        [&summary["primitives"], &summary["visible_primitives"], &summary["scene_upload_bytes"]],
        [9, 9, 0]
    );
}

#[test]
fn primitives_that_share_their_vertices_are_each_culled_by_their_own() {
    let mut file = Gltf::new();
    let square = |x: f32| CORNERS.map(|[right, up, _]| [x + right, up, 0.0]);
    let positions = file.floats([square(100.0), square(-2.0), square(200.0)].as_flattened());
    let colors = file.floats([[[0.0; 3]; 4], [[0.0, 1.0, 0.0]; 4], [[0.0; 3]; 4]].as_flattened());
    // One corner of the second square is right only in its sparse form.
    file.json["accessors"][positions]["sparse"] = json!({
        "count": 2,
        "indices": {"bufferView": file.view(&[0, 6]), "componentType": 5121},
        "values": {"bufferView": file.view(bytemuck::cast_slice(&[square(100.0)[0], square(-2.0)[2]]))},
    });
    let view = file.json["accessors"][positions]["bufferView"].as_u64().unwrap() as usize;
    let start = file.json["bufferViews"][view]["byteOffset"].as_u64().unwrap() as usize;
    file.buffer[start + 6 * 12..][..12].fill(0);

    let white = file.material(json!({}));
    for first in [0u8, 4, 8] {
        let indices = file.accessor(&[0, 1, 2, 0, 2, 3].map(|n| first + n), 5121, "SCALAR");
        let attributes = json!({"POSITION": positions, "COLOR_0": colors});
        let mesh =
            file.mesh(json!({"attributes": attributes, "indices": indices, "material": white}));
        file.top(json!({"mesh": mesh}));
    }
    let (summary, picture) =
        Folder::new().write("a.gltf", file.embedded()).render("a.gltf --frames 1");
    assert!(picture.has_square(-2.0, 0.0, GREEN) && picture.pixels(GREEN).count() == 64);
    assert_eq!(summary["visible_primitives"], 1);
}

#[test]
fn children_follow_their_parents_and_only_the_default_scene_is_drawn() {
    let mut file = Gltf::new();
    let child =
        file.push("nodes", json!({"mesh": 0, "translation": [1, 0, 0], "scale": [0.5, -0.5, 1]}));
    let half = std::f32::consts::FRAC_1_SQRT_2;
    let parent = file.push(
        "nodes",
        json!({"children": [child], "rotation": [0, 0, half, half], "scale": [2, 2, 1]}),
    );
    file.top(
        json!({"children": [parent], "matrix": [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, -3, 1, 0, 1]}),
    );
    file.top(json!({"mesh": 0, "translation": [50, 0, 0]}));
    let elsewhere = file.push("nodes", json!({"mesh": 0}));
    file.push("scenes", json!({"nodes": [elsewhere]}));
    file.push("scenes", json!({}));

    let (summary, picture) =
        Folder::new().write("a.gltf", file.embedded()).render("a.gltf --frames 1");
    assert!(picture.has_square(-3.0, 3.0, RED) && picture.pixels(RED).count() == 64);
    assert_eq!([&summary["primitives"], &summary["visible_primitives"]], [2, 1]);
}

#[test]
fn images_and_buffers_may_be_embedded_or_beside_the_file() {
    let png = |color: [u8; 3]| {
        let mut bytes = Cursor::new(Vec::new());
        image::RgbImage::from_fn(2, 1, |x, _| [RED, color][x as usize].into())
            .write_to(&mut bytes, image::ImageFormat::Png)
            .unwrap();
        bytes.into_inner()
    };
    let mut file = Gltf::new();
    let in_buffer = json!({"bufferView": file.view(&png(GREEN)), "mimeType": "image/png"});
    let images =
        [in_buffer, json!({"uri": data_uri(&png(BLUE))}), json!({"uri": "maps/gr%C3%BCn%20x.png"})];
    let (left, right) = (file.floats(&[[0.25, 0.5]; 4]), file.floats(&[[0.75, 0.5]; 4]));
    let attributes = json!({"POSITION": 0, "TEXCOORD_0": left, "TEXCOORD_1": right});
    let shifted =
        json!({"index": 2, "extensions": {"KHR_texture_transform": {"offset": [0.5, 0]}}});
    let uses = [json!({"index": 0, "texCoord": 1}), json!({"index": 1, "texCoord": 1}), shifted];
    for (n, (image, texture)) in images.into_iter().zip(uses).enumerate() {
        file.push("images", image);
        file.push("textures", json!({"source": n}));
        let material = file.material(json!({"baseColorTexture": texture}));
        let mesh = file.mesh(json!({"attributes": attributes, "indices": 1, "material": material}));
        file.top(json!({"mesh": mesh, "translation": [n, 0, 0]}));
    }
    let (colors, white) =
        (file.accessor(&[[0u8, 0, 255]; 4], 5121, "VEC3"), file.material(json!({})));
    file.json["accessors"][colors]["normalized"] = true.into();
    let mesh = file.mesh(
        json!({"attributes": {"POSITION": 0, "COLOR_0": colors}, "indices": 1, "material": white}),
    );
    file.top(json!({"mesh": mesh, "translation": [3, 0, 0]}));

    let folder = Folder::new();
    folder
        .write("model/a.gltf", file.text(Some("a data.bin")))
        .write("model/a data.bin", &file.buffer);
    let (_, picture) =
        folder.write("model/maps/grün x.png", png(GREEN)).render("model/a.gltf --frames 1");
    assert_eq!([0.0, 1.0, 2.0, 3.0].map(|x| picture.color(x, 0.0)), [GREEN, BLUE, GREEN, BLUE]);
}

#[test]
fn animations_play_and_loop_and_upload_only_what_moves() {
    let mut file = Gltf::new();
    let [step, linear, cubic, _still] =
        [3, 2, 1, 0].map(|y| file.top(json!({"mesh": 0, "translation": [-3, y, 0]})));
    file.animate(step, "translation", "STEP", &[[-2.0, 3.0, 0.0], [2.0, 3.0, 0.0]]);
    file.animate(linear, "translation", "LINEAR", &[[-2.0, 2.0, 0.0], [2.0, 2.0, 0.0]]);
    // A quarter of the way: 27/32 of -2, 5/32 of 2, and over two seconds 9/64 of 8 and -3/64 of 4.
    let tangent = |x| [x, 0.0, 0.0];
    let keys = [
        tangent(99.0),
        [-2.0, 1.0, 0.0],
        tangent(8.0),
        tangent(4.0),
        [2.0, 1.0, 0.0],
        tangent(99.0),
    ];
    file.animate(cubic, "translation", "CUBICSPLINE", &keys);
    // A quarter of the way round half a turn, by the sphere and not by a straight line.
    let hand = file.push("nodes", json!({"mesh": 0, "translation": [28.284, -28.284, 0]}));
    let arm = file.top(json!({"children": [hand], "translation": [-37, -3, 0]}));
    file.animate(arm, "rotation", "LINEAR", &[[0.0, 0.0, 0.0, 1.0], [0.0, 0.0, 1.0, 0.001]]);
    let growing = file.top(json!({"mesh": 0, "translation": [-3, -3, 0]}));
    file.animate(growing, "scale", "LINEAR", &[[0.0; 3], [4.0; 3]]);

    let (summary, picture) =
        Folder::new().write("a.gltf", file.embedded()).render("a.gltf --frames 10 --dt 0.25");
    for (x, y) in [(-2.0, 3.0), (-1.0, 2.0), (0.5, 1.0), (-3.0, 0.0), (-3.0, -3.0)] {
        assert!(picture.has_square(x, y, RED), "({x}, {y})");
    }
    assert_eq!(picture.color(3.0, -3.0), RED);
    assert_eq!(summary["scene_upload_bytes"], 4 * 64);
}

#[test]
fn files_with_no_camera_are_framed_together() {
    let folder = Folder::new();
    for (name, x, color) in [("a.gltf", 5000.0, [0, 1, 0, 1]), ("b.gltf", 5003.0, [0, 0, 1, 1])] {
        let mut file = Gltf::new();
        file.json["nodes"][0] = json!({"mesh": 0, "translation": [x, 70, 0]});
        file.json["materials"][0]["pbrMetallicRoughness"]["baseColorFactor"] = json!(color);
        folder.write(name, file.embedded());
    }
    let (summary, picture) = folder.render("a.gltf b.gltf --frames 1");
    let columns = |color| picture.pixels(color).map(|(x, _)| x);
    assert!(
        (1..16).contains(&columns(GREEN).min().unwrap())
            && (48..63).contains(&columns(BLUE).max().unwrap())
    );
    assert_eq!(summary["visible_primitives"], 2);
}

#[test]
fn perspective_camera_follows_its_animated_node() {
    let mut file = Gltf::new();
    let lens = json!({"yfov": std::f32::consts::FRAC_PI_2, "znear": 0.1});
    file.json["cameras"][0] = json!({"type": "perspective", "perspective": lens});
    file.animate(0, "translation", "LINEAR", &[[0.0, 0.0, 6.0], [4.0, 0.0, 2.0]]);
    file.top(json!({"mesh": 0}));
    let (summary, picture) =
        Folder::new().write("a.gltf", file.embedded()).render("a.gltf --frames 1 --dt 1");
    assert!(picture.has_square(-2.0, 0.0, RED) && picture.pixels(RED).count() == 64, "{summary}");
}

#[test]
fn what_is_left_out_is_named_in_a_warning() {
    let mut file = Gltf::new();
    for mode in [0, 1, 3] {
        let mesh = file.mesh(json!({"attributes": {"POSITION": 0}, "mode": mode}));
        file.top(json!({"mesh": mesh}));
    }
    file.json["meshes"][0]["primitives"][0]["targets"] = json!([{"POSITION": 0}]);
    file.push("skins", json!({"joints": [0]}));
    let node = file.top(json!({"mesh": 0, "skin": 0}));
    (0..2).for_each(|_| file.animate(node, "scale", "STEP", &[[1.0; 3]; 2]));
    let channels = file.json["animations"][0]["channels"].as_array_mut().unwrap();
    channels.push(json!({"sampler": 0, "target": {"path": "pointer"}}));
    file.json["extensionsUsed"] = json!(["KHR_materials_sheen"]);

    let outcome = Folder::new().write("a.gltf", file.embedded()).run("run a.gltf --no-gpu --json");
    assert_eq!(outcome.summary()["primitives"], 1);
    for what in [
        "points",
        "lines",
        "morph targets",
        "skins",
        "animation 1",
        "animations of anything but nodes",
        "the extension KHR_materials_sheen",
    ] {
        assert_eq!(
            outcome.stderr.matches(&format!("warning: a.gltf: {what}")).count(),
            1,
            "{}",
            outcome.stderr
        );
    }
}

#[test]
fn file_saved_by_windows_is_the_same_scene() {
    let mut file = Gltf::new();
    file.top(json!({"mesh": 0, "name": "Würfel"}));
    let text = String::from_utf8(file.embedded()).unwrap();
    let windows = format!("\u{feff}{}\r\n", text.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let hashes = [text.into(), windows.into(), utf16].map(|bytes: Vec<u8>| {
        let summary =
            Folder::new().write("A.GLTF", bytes).run("run A.GLTF --no-gpu --json").summary();
        summary["state_hash"].clone()
    });
    assert!(hashes.iter().all(|hash| *hash == hashes[0]));
}

#[test]
fn chain_of_fifty_thousand_nodes_loads() {
    let mut file = Gltf::new();
    let leaf = file.push("nodes", json!({"mesh": 0}));
    let top = (0..50_000).fold(leaf, |child, _| file.push("nodes", json!({"children": [child]})));
    file.top(json!({"children": [top]}));
    let outcome = Folder::new().write("a.glb", file.glb()).run("check a.glb");
    assert_eq!((outcome.code, outcome.stdout.trim()), (0, "a.glb: ok, 1 primitive"));
}

#[test]
fn node_with_instances_is_one_primitive_and_occlusion_leaves_out_the_hidden_ones() {
    let mut file = Gltf::new();
    let places = [[-2.0, 0.0, 0.0], [0.0, 2.0, 0.0], [2.0, -2.0, 0.0], [90.0, 0.0, 0.0]];
    // The second is turned a quarter about Z, and so is twice as high and not twice as wide.
    let turns = [[0i16, 0, 0, 32767], [0, 0, 23170, 23170], [0, 0, 0, 32767], [0, 0, 0, 32767]];
    let turns = file.accessor(&turns, 5122, "VEC4");
    file.json["accessors"][turns]["normalized"] = true.into();
    let scales = file.floats(&[[-1.0, 1.0, 1.0], [2.0, 1.0, 1.0], [1.0; 3], [1.0; 3]]);
    let attributes = json!({"TRANSLATION": file.floats(&places), "ROTATION": turns, "SCALE": scales, "_ID": file.floats(&[[0.0]; 4])});
    file.top(json!({"mesh": 0, "translation": [1, 0, 0], "extensions": {"EXT_mesh_gpu_instancing": {"attributes": attributes}}}));
    file.json["extensionsRequired"] = json!(["EXT_mesh_gpu_instancing"]);
    let blue = file.material(json!({"baseColorFactor": [0, 0, 1, 1]}));
    let wall = file.mesh(json!({"attributes": {"POSITION": 0}, "indices": 1, "material": blue}));
    file.top(json!({"mesh": wall, "translation": [3, -2, 1], "scale": [3, 3, 1]}));

    let folder = Folder::new();
    let [(plain, picture), (culled, same)] = ["", "--occlusion"]
        .map(|it| folder.write("a.glb", file.glb()).render(&format!("a.glb --frames 2 {it}")));
    assert!(
        [(-1.0, 0.0), (1.0, 2.5), (1.0, 1.5)].iter().all(|&(x, y)| picture.has_square(x, y, RED))
    );
    assert!(picture.pixels(RED).count() == 3 * 64 && picture == same);
    assert_eq!([&plain["primitives"], &plain["instances"]], [2, 4]);
    assert_eq!([&plain["visible_instances"], &culled["visible_instances"]], [3, 2]);
}
