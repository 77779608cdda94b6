//! A parsed file with its buffers, and checked ways to follow its indices.

use std::borrow::Cow;
use std::cell::Cell;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use base64::Engine;
use gltf::json::validation::Checked;
use gltf::json::{self, Index};
use serde_json::{Map, Value};

use super::Warnings;
use super::instancing::{self, Instancing};
use crate::watch::Watch;

const EXTENSIONS: [&str; 4] = [
    instancing::EXTENSION,
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
];

pub(super) struct Document {
    pub(super) root: json::Root,
    pub(super) instancing: Instancing,
    pub(super) path: PathBuf,
    watch: Watch,
    buffers: Vec<Vec<u8>>,
    /// The size of all the buffers together.
    pub(super) buffer_bytes: usize,
    /// How many elements have been read from the buffers.
    pub(super) read: Cell<usize>,
    /// How many have been read from accessors that have no buffer view.
    pub(super) unbacked: Cell<usize>,
}

/// The item that an index names. `kind` is what such items are called.
pub(super) fn item<'a, T, I>(items: &'a [T], index: Index<I>, kind: &str) -> Result<&'a T> {
    let (index, count) = (index.value(), items.len());
    items
        .get(index)
        .with_context(|| format!("{kind} index {index} is out of range: the file has {count}"))
}

/// The value of a field that must be one of a few.
pub(super) fn known<T: Copy>(value: &Checked<T>, field: &str) -> Result<T> {
    match value {
        Checked::Valid(value) => Ok(*value),
        Checked::Invalid => bail!("`{field}` has a value that glTF does not define"),
    }
}

impl Document {
    pub(super) fn open(path: &Path, watch: &Watch, warnings: &mut Warnings) -> Result<Self> {
        let bytes = read(path, watch).context("cannot read the file")?;
        let (text, mut blob) =
            if bytes.starts_with(b"glTF") { split_glb(&bytes)? } else { (bytes[..].into(), None) };
        let (root, instancing) = parse(&decode_text(&text)?, warnings)?;

        let mut document = Self {
            root,
            instancing,
            path: path.into(),
            watch: watch.clone(),
            buffers: Vec::new(),
            buffer_bytes: 0,
            read: Cell::new(0),
            unbacked: Cell::new(0),
        };
        for (n, buffer) in document.root.buffers.iter().enumerate() {
            let data = match &buffer.uri {
                Some(uri) => document.fetch(uri),
                None => blob.take().context("it has no `uri`, and the file no binary chunk for it"),
            };
            let data = data.with_context(|| format!("buffer {n}"))?;
            let (has, needs) = (data.len() as u64, buffer.byte_length.0);
            let name =
                buffer.uri.as_deref().filter(|uri| !uri.starts_with("data:")).unwrap_or("embedded");
            ensure!(
                has >= needs,
                "buffer {n} ({name}) is truncated: it has {has} of {needs} bytes"
            );
            document.buffer_bytes += data.len();
            document.buffers.push(data);
        }
        Ok(document)
    }

    /// The bytes of a data URI, or of a file beside this one.
    pub(super) fn fetch(&self, uri: &str) -> Result<Vec<u8>> {
        let unescaped = percent_encoding::percent_decode_str(uri).decode_utf8_lossy();
        if let Some(data) = unescaped.strip_prefix("data:") {
            let (_, encoded) = data.split_once(";base64,").context("its data URI is not base64")?;
            let encoded: String = encoded.split_whitespace().collect();
            let decoded = base64::engine::general_purpose::STANDARD_NO_PAD
                .decode(encoded.trim_end_matches('='));
            return decoded.context("its data URI is broken");
        }
        ensure!(!uri.contains("://"), "{uri} is neither a relative path nor a data URI");
        // Some exporters write Windows' separators, or do not escape a percent sign.
        let folder = self.path.parent().unwrap_or(Path::new(""));
        let [path, literal] = [&*unescaped, uri].map(|name| folder.join(name.replace('\\', "/")));
        let bytes = read(&path, &self.watch)
            .or_else(|error| read(&literal, &self.watch).map_err(|_| error));
        bytes.with_context(|| format!("cannot read {}", path.display()))
    }

    /// The bytes of a buffer view, and its stride if it has one.
    pub(super) fn view(&self, index: Index<json::buffer::View>) -> Result<(&[u8], Option<usize>)> {
        let view = item(&self.root.buffer_views, index, "buffer view")?;
        let buffer = item(&self.buffers, view.buffer, "buffer")?;
        let start = usize::try_from(view.byte_offset.unwrap_or_default().0)?;
        let len = usize::try_from(view.byte_length.0)?;
        let bytes = buffer.get(start..).and_then(|rest| rest.get(..len));
        let bytes = bytes
            .with_context(|| format!("buffer view {index} runs past the end of its buffer"))?;
        Ok((bytes, view.byte_stride.map(|stride| stride.0).filter(|&stride| stride > 0)))
    }
}

/// Reads a file, but not a device or a pipe, which might never end.
fn read(path: &Path, watch: &Watch) -> Result<Vec<u8>> {
    watch.add(path);
    ensure!(std::fs::metadata(path)?.is_file(), "it is not a regular file");
    Ok(std::fs::read(path)?)
}

type JsonAndBinary<'a> = (Cow<'a, [u8]>, Option<Vec<u8>>);

/// A GLB file's JSON and its binary chunk.
fn split_glb(bytes: &[u8]) -> Result<JsonAndBinary<'_>> {
    const HEADER_BYTES: usize = 12;
    let header = bytes.first_chunk::<HEADER_BYTES>().context("the GLB header is truncated")?;
    let length = u32::from_le_bytes([header[8], header[9], header[10], header[11]]) as usize;
    ensure!(length >= HEADER_BYTES, "the GLB header gives a length of only {length} bytes");
    ensure!(
        length <= bytes.len(),
        "the file is truncated: it has {} of {length} bytes",
        bytes.len()
    );
    let glb = gltf::Glb::from_slice(&bytes[..length])
        .map_err(|error| anyhow!("not a valid GLB file: {error}"))?;
    Ok((glb.json, glb.bin.map(Cow::into_owned)))
}

/// glTF is UTF-8 with no byte-order mark, but Windows' editors and shells save it otherwise.
fn decode_text(bytes: &[u8]) -> Result<Cow<'_, str>> {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<u16> = bytes.as_chunks().0.iter().copied().map(unit).collect();
        String::from_utf16(&units).map(Cow::from).context("the file is not valid UTF-16")
    };
    match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        // Bytes of another encoding can only be in names, which are not used.
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => Ok(String::from_utf8_lossy(rest)),
    }
}

fn parse(text: &str, warnings: &mut Warnings) -> Result<(json::Root, Instancing)> {
    let text = text.trim_end_matches(['\0', '\x1a']);
    let mut value: Value = serde_json::from_str(text).map_err(|error| match error.is_eof() {
        true => anyhow!("the file is truncated: {error}"),
        false => anyhow!("not valid glTF JSON: {error}"),
    })?;

    // These come first, since another version or an extension can change the shape of the rest.
    let version =
        value["asset"]["version"].as_str().context("not glTF: it has no `asset.version`")?;
    ensure!(
        version.split('.').next() == Some("2"),
        "it is glTF {version}, and only 2 is supported"
    );
    let unsupported = |list: &str| -> Vec<&str> {
        let names = value[list].as_array().into_iter().flatten().filter_map(|name| name.as_str());
        names.filter(|name| !EXTENSIONS.contains(name)).collect()
    };
    let required = unsupported("extensionsRequired").join(", ");
    ensure!(required.is_empty(), "it requires the unsupported extension {required}");
    warnings.extend(
        unsupported("extensionsUsed")
            .iter()
            .map(|name| format!("the extension {name} is left out")),
    );

    // The crate insists on what glTF lets a file leave out: a scene's nodes, and the node of a
    // channel whose target an extension gives.
    for scene in objects(&mut value, "scenes") {
        scene.entry("nodes").or_insert(serde_json::json!([]));
    }
    for animation in objects(&mut value, "animations") {
        if let Some(Value::Array(channels)) = animation.get_mut("channels") {
            let no_node =
                |it: &mut Value| it.get("target").is_some_and(|it| it.get("node").is_none());
            if channels.extract_if(.., no_node).count() > 0 {
                warnings.insert("animations of anything but nodes are left out".into());
            }
        }
    }
    let instancing = Instancing::find(&value)?;
    let root = serde_path_to_error::deserialize(value);
    Ok((root.map_err(|error| anyhow!("not valid glTF: {error}"))?, instancing))
}

/// The objects in one of a file's lists.
fn objects<'a>(
    file: &'a mut Value,
    list: &str,
) -> impl Iterator<Item = &'a mut Map<String, Value>> {
    let items = file.get_mut(list).and_then(Value::as_array_mut);
    items.into_iter().flatten().filter_map(Value::as_object_mut)
}
