//! Decides which extensions a file can be shown without.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::{Warnings, instancing, lights, syntax};

const SUPPORTED: [&str; 5] = [
    instancing::EXTENSION,
    lights::EXTENSION,
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
];

/// An older kind of material, whose diffuse colour can stand for a base colour.
const GLOSSINESS: &str = "KHR_materials_pbrSpecularGlossiness";

/// An extension is named `VENDOR_subject_rest`. These subjects leave the shapes and their places alone.
const COSMETIC_SUBJECTS: [&str; 5] = ["materials", "texture", "techniques", "lights", "xmp"];
/// So does an extension of any name that stands only in these lists.
const COSMETIC_LISTS: [&str; 4] = ["materials", "textures", "samplers", "images"];

/// Refuses a file that requires an extension for its shapes, and warns of the others that it has.
pub(super) fn check(file: &Value, warnings: &mut Warnings) -> Result<()> {
    let unsupported = |list: &str| {
        let names = file[list].as_array().into_iter().flatten().filter_map(Value::as_str);
        names.filter(|name| !SUPPORTED.contains(name))
    };
    let [mut cosmetic, mut elsewhere] = [(); 2].map(|()| BTreeSet::new());
    for (key, value) in file.as_object().into_iter().flatten() {
        let found = if COSMETIC_LISTS.contains(&&**key) { &mut cosmetic } else { &mut elsewhere };
        find_uses(key, value, found);
    }
    let is_cosmetic = |name: &&str| {
        name.split('_').nth(1).is_some_and(|subject| COSMETIC_SUBJECTS.contains(&subject))
            || (cosmetic.contains(name) && !elsewhere.contains(name))
    };
    let needed = Vec::from_iter(unsupported("extensionsRequired").filter(|it| !is_cosmetic(it)));
    ensure!(needed.is_empty(), "it requires the unsupported extension {}", needed.join(", "));

    for name in unsupported("extensionsUsed").chain(unsupported("extensionsRequired")) {
        let but = if name == GLOSSINESS { ", but for its diffuse colour" } else { "" };
        warnings.insert(format!("the extension {name} is left out{but}"));
    }
    Ok(())
}

/// Adds the names of the extensions that stand in a property, at any depth.
fn find_uses<'a>(key: &str, value: &'a Value, found: &mut BTreeSet<&'a str>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| find_uses("", item, found)),
        Value::Object(properties) => {
            if key == "extensions" {
                found.extend(properties.keys().map(String::as_str));
            }
            properties.iter().for_each(|(key, value)| find_uses(key, value, found));
        }
        _ => {}
    }
}

/// Gives a material that has only a diffuse colour or texture those as its base.
pub(super) fn use_diffuse_colors(file: &mut Value) {
    for material in file.as_object_mut().into_iter().flat_map(|it| syntax::objects(it, "materials"))
    {
        let Some(old) = material.get("extensions").and_then(|it| it.get(GLOSSINESS)) else {
            continue;
        };
        let mut base = json!({});
        for part in ["Factor", "Texture"] {
            if let Some(value) = old.get(format!("diffuse{part}")) {
                base[format!("baseColor{part}")] = value.clone();
            }
        }
        let has_own = material.get("pbrMetallicRoughness").is_some_and(|it| *it != json!({}));
        let is_sound =
            serde_json::from_value::<gltf::json::material::PbrMetallicRoughness>(base.clone());
        if !has_own && is_sound.is_ok() {
            material.insert("pbrMetallicRoughness".into(), base);
        }
    }
}
