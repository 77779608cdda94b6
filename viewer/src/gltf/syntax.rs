//! Reads a file's JSON, and brings it into the form that the `gltf` crate insists on.
//!
//! The crate is stricter than the specification, and than other viewers. So what we have no use for
//! is skipped unread, and each other way to say a thing is replaced by the one that the crate knows.

use std::fmt;

use anyhow::{Context, Result, anyhow, ensure};
use gltf::json::{Camera, Root};
use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value, json};

use super::Warnings;

/// Properties that nothing here reads, wherever they stand.
#[rustfmt::skip]
const UNREAD: [&str; 17] = [
    "extras", "name", "copyright", "generator", "min", "max", "mimeType", "minFilter", "weights",
    "skins", "aspectRatio", "xmag", "metallicFactor", "roughnessFactor", "metallicRoughnessTexture",
    "normalTexture", "occlusionTexture",
];

/// Indices and settings that may be left out. Some exporters write -1 for that.
#[rustfmt::skip]
const OPTIONAL_NUMBERS: [&str; 12] = [
    "bufferView", "camera", "index", "indices", "magFilter", "material", "mesh", "node", "sampler",
    "scene", "skin", "source",
];

/// A JSON value without the properties that are unread or empty, and with `3.0` and `3e0` as `3`.
struct Tidy(Value);

impl<'de> Deserialize<'de> for Tidy {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TidyVisitor).map(Self)
    }
}

struct TidyVisitor;

impl<'de> Visitor<'de> for TidyVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        let whole = value as i64;
        Ok(if whole as f64 == value { whole.into() } else { value.into() })
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Value, A::Error> {
        let items = std::iter::from_fn(|| list.next_element::<Tidy>().transpose());
        items.map(|item| Ok(item?.0)).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Value, A::Error> {
        let mut properties = Map::new();
        while let Some(key) = object.next_key::<String>()? {
            if UNREAD.contains(&&*key) {
                object.next_value::<IgnoredAny>()?;
                continue;
            }
            let Tidy(value) = object.next_value()?;
            let is_empty = match &value {
                Value::Null => true,
                Value::Array(items) => items.is_empty(),
                Value::String(text) => text.is_empty(),
                Value::Object(fields) => key.ends_with("Texture") && !fields.contains_key("index"),
                // Only the attributes of primitives have names in capitals.
                other if *other == -1 => {
                    OPTIONAL_NUMBERS.contains(&&*key) || key.starts_with(char::is_uppercase)
                }
                _ => false,
            };
            // Of two properties with one name, the later counts.
            _ = if is_empty { properties.remove(&key) } else { properties.insert(key, value) };
        }
        Ok(properties.into())
    }
}

/// The JSON of a file of version 2.
pub(super) fn parse(bytes: &[u8]) -> Result<Value> {
    // glTF is UTF-8 with no byte-order mark, but Windows' editors and shells save it otherwise.
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let text = text.trim_end_matches(['\0', '\x1a']);
    let Tidy(file) = serde_json::from_str(text).map_err(|error| match error.is_eof() {
        true => anyhow!("the file is truncated: {error}"),
        false => anyhow!("not valid glTF JSON: {error}"),
    })?;
    let version = file.pointer("/asset/version").context("not glTF: it has no `asset.version`")?;
    let version = version.as_str().map_or_else(|| version.to_string(), String::from);
    ensure!(
        version.split('.').next() == Some("2"),
        "it is glTF {version}, and only 2 is supported"
    );
    Ok(file)
}

/// Turns what [`parse`] gave into the crate's structures.
pub(super) fn structure(mut file: Value, warnings: &mut Warnings) -> Result<Root> {
    file["asset"] = json!({"version": "2.0"});
    let fill = |object: &mut Map<String, Value>, key: &str, default: Value| {
        object.entry(key).or_insert(default);
    };
    let root = file.as_object_mut().expect("it has a version");
    objects(root, "scenes").for_each(|scene| fill(scene, "nodes", json!([])));
    for mesh in objects(root, "meshes") {
        fill(mesh, "primitives", json!([]));
        objects(mesh, "primitives").for_each(|it| fill(it, "attributes", json!({})));
    }
    for camera in objects(root, "cameras") {
        // Its kind is plain from its lens, unless it has both. Its width follows from the picture's shape.
        let kind = camera.insert("type".into(), "perspective".into());
        if let Some(Value::Object(lens)) = camera.get_mut("orthographic") {
            fill(lens, "xmag", 1.into());
            if kind.is_some_and(|it| it == "orthographic") {
                camera.remove("perspective");
            }
        }
        // A camera with no lens gives a warning if it is used.
        if Camera::deserialize(Value::from(camera.clone())).is_err() {
            camera.retain(|key, _| key == "type");
        }
    }
    objects(root, "bufferViews").for_each(|view| _ = view.remove("target"));
    for animation in objects(root, "animations") {
        fill(animation, "samplers", json!([]));
        fill(animation, "channels", json!([]));
        if let Some(Value::Array(channels)) = animation.get_mut("channels") {
            let has_no_node = |it: &mut Value| it.pointer("/target/node").is_none();
            if channels.extract_if(.., has_no_node).count() > 0 {
                warnings.insert("animations of anything but nodes are left out".into());
            }
        }
    }
    serde_path_to_error::deserialize(file).map_err(|error| anyhow!("not valid glTF: {error}"))
}

/// The objects in one of an object's lists.
pub(super) fn objects<'a>(
    owner: &'a mut Map<String, Value>,
    list: &str,
) -> impl Iterator<Item = &'a mut Map<String, Value>> {
    let items = owner.get_mut(list).and_then(Value::as_array_mut);
    items.into_iter().flatten().filter_map(Value::as_object_mut)
}
