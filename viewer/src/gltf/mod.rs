//! Loads glTF and GLB files into a scene.
//!
//! The `gltf` crate parses them. Its readers trust a file's indices and ranges and panic on bad
//! ones, so the parsed structures are followed here, with a check at every step.

mod accessor;
mod animation;
mod assets;
mod document;
mod geometry;
mod hierarchy;
mod instancing;

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use framewright::scene::Scene;

use document::Document;
pub(crate) use hierarchy::Hierarchy;

/// What the file has that is left out, each said once.
type Warnings = BTreeSet<String>;

/// A file whose primitives have been added to a scene.
pub(crate) struct Model {
    pub(crate) hierarchy: Hierarchy,
    pub(crate) warnings: Warnings,
}

/// `aspect` is the picture's, which the file's camera takes on.
pub(crate) fn load(path: &Path, scene: &mut Scene, aspect: f32) -> Result<Model> {
    let mut warnings = Warnings::new();
    let document = Document::open(path, &mut warnings)?;
    let meshes = assets::load_meshes(&document, scene, &mut warnings)?;
    let hierarchy = Hierarchy::new(&document, &meshes, scene, aspect, &mut warnings)?;
    Ok(Model { hierarchy, warnings })
}
