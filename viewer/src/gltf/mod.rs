//! Loads glTF and GLB files into a scene.
//!
//! The `gltf` crate parses their JSON. Its readers trust a file's indices and ranges and panic on bad
//! ones, so the parsed structures are followed here, with a check at every step.
//!
//! Loading has three steps. A [`Document`] is the parsed JSON. A [`Plan`] is what its scene needs,
//! held against the limits. Only then are buffers read and images decoded, to make a [`Hierarchy`].

#![expect(clippy::mutable_key_type, reason = "a span is hashed by its place, which never changes")]

mod accessor;
mod animation;
mod assets;
mod budget;
mod container;
mod document;
mod extensions;
mod geometry;
mod hierarchy;
mod instancing;
mod lights;
mod plan;
mod storage;
mod syntax;
mod textures;
mod tree;

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use framewright::math::Transform;
use framewright::scene::{MeshId, PrimitiveId, Scene};

use crate::watch::Watch;
use document::Document;
pub(crate) use hierarchy::Hierarchy;
use plan::Plan;

/// What the file has that is left out, each said once.
type Warnings = BTreeSet<String>;

/// A file whose primitives have been added to a scene.
pub(crate) struct Model {
    pub(crate) hierarchy: Hierarchy,
    pub(crate) warnings: Warnings,
}

/// `aspect` is the picture's, which the file's camera takes on. `watch` gets every file that is read.
pub(crate) fn load(path: &Path, scene: &mut Scene, aspect: f32, watch: &Watch) -> Result<Model> {
    let mut warnings = Warnings::new();
    let document = Document::open(path, watch, &mut warnings)?;
    let plan = Plan::new(&document, &mut warnings)?;
    let hierarchy = Hierarchy::new(&document, &plan, scene, aspect, &mut warnings)?;
    Ok(Model { hierarchy, warnings })
}

/// Each place where a loaded primitive shows its mesh: one, or one for each of its instances.
pub(crate) fn placed_meshes(
    scene: &Scene,
    id: PrimitiveId,
) -> impl Iterator<Item = (MeshId, Transform)> {
    let placed = scene.primitive(id).and_then(|it| it.mesh).zip(scene.transform(id));
    (0..scene.instance_count(id).unwrap_or(1)).filter_map(move |n| {
        let (mesh, transform) = placed?;
        Some((mesh, scene.instance(id, n).map_or(transform, |it| transform * it.transform())))
    })
}
