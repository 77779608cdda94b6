//! Builds glTF files, and runs the command on them.

use std::path::PathBuf;
use std::process::Command;

use base64::Engine;
use image::RgbaImage;
use serde_json::{Value, json};
use tempfile::TempDir;

pub(crate) const RED: [u8; 3] = [255, 0, 0];
pub(crate) const GREEN: [u8; 3] = [0, 255, 0];
pub(crate) const BLUE: [u8; 3] = [0, 0, 255];

/// A square of side 1, counter-clockwise.
pub(crate) const CORNERS: [[f32; 3]; 4] =
    [[-0.5, -0.5, 0.0], [0.5, -0.5, 0.0], [0.5, 0.5, 0.0], [-0.5, 0.5, 0.0]];

#[derive(Clone)]
pub(crate) struct Gltf {
    pub(crate) json: Value,
    pub(crate) buffer: Vec<u8>,
}

impl Gltf {
    /// It has an unlit red material, a square mesh of that, and as node 0 a camera that sees from
    /// -4 to 4 each way.
    pub(crate) fn new() -> Self {
        let lens = json!({"type": "orthographic", "orthographic": {"xmag": 4, "ymag": 4, "znear": 0, "zfar": 10}});
        let json =
            json!({"asset": {"version": "2.0"}, "cameras": [lens], "scenes": [{"nodes": []}]});
        let mut file = Self { json, buffer: Vec::new() };
        file.top(json!({"camera": 0, "translation": [0, 0, 5]}));
        file.material(json!({"baseColorFactor": [1, 0, 0, 1]}));
        let (positions, indices) =
            (file.floats(&CORNERS), file.accessor(&[0u16, 1, 2, 0, 2, 3], 5123, "SCALAR"));
        file.mesh(
            json!({"attributes": {"POSITION": positions}, "indices": indices, "material": 0}),
        );
        file
    }

    pub(crate) fn push(&mut self, list: &str, item: Value) -> usize {
        let items = self
            .json
            .as_object_mut()
            .unwrap()
            .entry(list)
            .or_insert(json!([]))
            .as_array_mut()
            .unwrap();
        items.push(item);
        items.len() - 1
    }

    /// Adds a node to the scene.
    pub(crate) fn top(&mut self, node: Value) -> usize {
        let index = self.push("nodes", node);
        self.json["scenes"][0]["nodes"].as_array_mut().unwrap().push(index.into());
        index
    }

    pub(crate) fn material(&mut self, pbr: Value) -> usize {
        self.push(
            "materials",
            json!({"pbrMetallicRoughness": pbr, "extensions": {"KHR_materials_unlit": {}}}),
        )
    }

    pub(crate) fn mesh(&mut self, primitive: Value) -> usize {
        self.push("meshes", json!({"primitives": [primitive]}))
    }

    pub(crate) fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.buffer.len(), "byteLength": bytes.len()});
        self.buffer.extend(bytes);
        self.buffer.resize(self.buffer.len().next_multiple_of(4), 0);
        self.push("bufferViews", view)
    }

    pub(crate) fn accessor<T: bytemuck::Pod>(
        &mut self,
        elements: &[T],
        component: u32,
        kind: &str,
    ) -> usize {
        let view = self.view(bytemuck::cast_slice(elements));
        self.push("accessors", json!({"bufferView": view, "componentType": component, "count": elements.len(), "type": kind}))
    }

    pub(crate) fn floats<const N: usize>(&mut self, elements: &[[f32; N]]) -> usize {
        self.accessor(elements, 5126, ["SCALAR", "VEC2", "VEC3", "VEC4"][N - 1])
    }

    /// Adds an animation of one channel, with keys at 0 and 2 seconds.
    pub(crate) fn animate<const N: usize>(
        &mut self,
        node: usize,
        path: &str,
        interpolation: &str,
        values: &[[f32; N]],
    ) {
        let sampler = json!({"input": self.floats(&[[0.0], [2.0]]), "output": self.floats(values), "interpolation": interpolation});
        let channel = json!({"sampler": 0, "target": {"node": node, "path": path}});
        self.push("animations", json!({"samplers": [sampler], "channels": [channel]}));
    }

    /// The JSON, with its buffer at `uri`.
    pub(crate) fn text(&self, uri: Option<&str>) -> String {
        let mut json = self.json.clone();
        json["buffers"] = json!([{"byteLength": self.buffer.len(), "uri": uri}]);
        serde_json::to_string_pretty(&json).unwrap()
    }

    pub(crate) fn embedded(&self) -> Vec<u8> {
        self.text(Some(&data_uri(&self.buffer))).into()
    }

    pub(crate) fn glb(&self) -> Vec<u8> {
        let mut text = self.text(None);
        text.push_str(&"   "[..text.len().wrapping_neg() % 4]);
        let word = |len: usize| (len as u32).to_le_bytes();
        let (json, bin) = (text.as_bytes(), &self.buffer[..]);
        let total = word(28 + json.len() + bin.len());
        [
            b"glTF",
            &word(2)[..],
            &total,
            &word(json.len()),
            b"JSON",
            json,
            &word(bin.len()),
            b"BIN\0",
            bin,
        ]
        .concat()
    }
}

pub(crate) fn data_uri(bytes: &[u8]) -> String {
    format!(
        "data:application/octet-stream;base64,{}",
        base64::engine::general_purpose::STANDARD.encode(bytes)
    )
}

/// A PNG file of one colour.
pub(crate) fn png([red, green, blue]: [u8; 3]) -> Vec<u8> {
    let mut file = std::io::Cursor::new(Vec::new());
    let image = RgbaImage::from_pixel(8, 8, [red, green, blue, 255].into());
    image.write_to(&mut file, image::ImageFormat::Png).unwrap();
    file.into_inner()
}

/// An effect of one emitter, named `e`, with these fields.
pub(crate) fn effect(fields: &str) -> String {
    format!(r#"Effect(version: 1, emitters: [Emitter(name: "e", {fields})])"#)
}

pub(crate) struct Outcome {
    pub(crate) code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Outcome {
    #[track_caller]
    pub(crate) fn summary(&self) -> Value {
        assert_eq!(self.code, 0, "{}", self.stderr);
        serde_json::from_str(&self.stdout).unwrap()
    }

    #[track_caller]
    pub(crate) fn assert_fails_with(&self, code: i32, words: &[&str]) {
        let said = words.iter().all(|word| self.stderr.contains(word));
        assert!(
            self.code == code && said,
            "wanted {words:?}, got exit code {}: {}",
            self.code,
            self.stderr
        );
    }
}

/// A temporary folder, in which the command runs.
pub(crate) struct Folder(TempDir);

impl Folder {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// One with `camera.gltf`, which has the camera of [`Gltf::new`] and nothing to see.
    pub(crate) fn with_camera() -> Self {
        let folder = Self::new();
        folder.write("camera.gltf", Gltf::new().embedded());
        folder
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
        self
    }

    pub(crate) fn run(&self, arguments: &str) -> Outcome {
        self.run_with(arguments, &[])
    }

    pub(crate) fn command(&self, arguments: &str, variables: &[(&str, &str)]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_framewright"));
        command
            .args(arguments.split_whitespace())
            .envs(variables.iter().copied())
            .current_dir(self.0.path());
        command
    }

    pub(crate) fn run_with(&self, arguments: &str, variables: &[(&str, &str)]) -> Outcome {
        let output = self.command(arguments, variables).output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Outcome { code: output.status.code().unwrap(), stdout, stderr }
    }

    /// Runs under validation, and gives the summary and the picture.
    pub(crate) fn render(&self, arguments: &str) -> (Value, Picture) {
        let summary =
            self.run(&format!("run --validate --json --size 64x64 {arguments}")).summary();
        (summary, Picture(image::open(self.path("frame.png")).unwrap().into_rgba8()))
    }
}

#[derive(PartialEq)]
pub(crate) struct Picture(pub(crate) RgbaImage);

impl Picture {
    /// The colour that the camera of [`Gltf::new`] has just right of and below this point.
    pub(crate) fn color(&self, x: f32, y: f32) -> [u8; 3] {
        let [red, green, blue, _] =
            self.0.get_pixel(((4.0 + x) * 8.0) as u32, ((4.0 - y) * 8.0) as u32).0;
        [red, green, blue]
    }

    /// Where the pixels of a colour are.
    pub(crate) fn pixels(&self, color: [u8; 3]) -> impl Iterator<Item = (u32, u32)> {
        self.0
            .enumerate_pixels()
            .filter(move |(_, _, pixel)| pixel.0[..3] == color)
            .map(|(x, y, _)| (x, y))
    }

    /// Whether a square of side 1 and of this colour lies exactly here.
    pub(crate) fn has_square(&self, x: f32, y: f32, color: [u8; 3]) -> bool {
        let inside = [(-0.5, 0.5), (0.4, 0.5), (-0.5, -0.4), (0.4, -0.4)];
        inside.iter().all(|(right, up)| self.color(x + right, y + up) == color)
    }
}
