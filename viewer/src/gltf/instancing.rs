//! `EXT_mesh_gpu_instancing`, by which a node shows its mesh many times.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use framewright::scene::MeshInstance;
use gltf::json::{self, Index};
use serde_json::Value;

use super::animation::rotation;
use super::document::{Document, item};

pub(super) const EXTENSION: &str = "EXT_mesh_gpu_instancing";

type Attributes = BTreeMap<String, Index<json::Accessor>>;

/// The attributes of each node that has instances, by the node's index.
#[derive(Default)]
pub(super) struct Instancing(BTreeMap<usize, Attributes>);

impl Instancing {
    /// The `gltf` crate does not know the extension, so it is read from the file's JSON.
    pub(super) fn find(file: &Value) -> Result<Self> {
        let mut found = Self::default();
        for (index, node) in file["nodes"].as_array().into_iter().flatten().enumerate() {
            if let Some(attributes) = node["extensions"][EXTENSION].get("attributes") {
                let attributes: Attributes = serde_json::from_value(attributes.clone())
                    .with_context(|| format!("node {index}: the attributes of {EXTENSION}"))?;
                found.0.extend((!attributes.is_empty()).then_some((index, attributes)));
            }
        }
        Ok(found)
    }
}

impl Document {
    /// How many instances a node has, if it has the extension.
    pub(super) fn instance_count(&self, node: usize) -> Result<Option<usize>> {
        let mut count = None;
        for (name, &accessor) in self.instancing.0.get(&node).into_iter().flatten() {
            let own = usize::try_from(item(&self.root.accessors, accessor, "accessor")?.count.0)?;
            let before = count.replace(own).unwrap_or(own);
            ensure!(own == before, "it has {before} instances, but {own} values of {name}");
        }
        Ok(count)
    }

    /// A node's instances, if it has the extension. Attributes that begin with `_` are for other
    /// programs, and are only counted.
    pub(super) fn instances(&self, node: usize) -> Result<Option<Vec<MeshInstance>>> {
        let Some(count) = self.instance_count(node)? else { return Ok(None) };
        let mut instances = vec![MeshInstance::at(Default::default()); count];
        for (name, &accessor) in &self.instancing.0[&node] {
            let all = instances.iter_mut();
            match &**name {
                "TRANSLATION" => {
                    all.zip(self.floats(accessor)?).for_each(|(it, to)| it.position = to.into())
                }
                "SCALE" => {
                    all.zip(self.floats(accessor)?).for_each(|(it, to)| it.scale = to.into())
                }
                "ROTATION" => all
                    .zip(self.floats(accessor)?)
                    .for_each(|(it, to)| it.rotation = rotation(to.into())),
                _ => {}
            }
        }
        Ok(Some(instances))
    }
}
