//! `EXT_mesh_gpu_instancing`, by which a node shows its mesh many times.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use framewright::scene::MeshInstance;
use gltf::json::{self, Index};
use serde_json::Value;

use super::accessor::Accessor;
use super::animation::rotation;
use super::budget::Budget;
use super::document::{Document, item};

pub(super) const EXTENSION: &str = "EXT_mesh_gpu_instancing";

/// What an instance takes in a scene.
const INSTANCE_BYTES: u64 = 64;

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
    fn instance_count(&self, node: usize) -> Result<Option<usize>> {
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
    pub(super) fn instances(&self, node: usize) -> Result<Option<Instances>> {
        let Some(count) = self.instance_count(node)? else { return Ok(None) };
        let attribute = |name: &str, width| {
            self.instancing.0[&node].get(name).map(|&it| self.accessor(it, width)).transpose()
        };
        Ok(Some(Instances {
            count,
            positions: attribute("TRANSLATION", 3)?,
            rotations: attribute("ROTATION", 4)?,
            scales: attribute("SCALE", 3)?,
        }))
    }
}

/// The instances of one node, which have not been read.
pub(super) struct Instances {
    pub(super) count: usize,
    positions: Option<Accessor>,
    rotations: Option<Accessor>,
    scales: Option<Accessor>,
}

impl Instances {
    /// They count once, however many primitives the node has. The limit on all instances bounds those.
    pub(super) fn enter(&self, budget: &mut Budget) {
        let count = self.count as u64;
        let attributes = [&self.positions, &self.rotations, &self.scales];
        budget.add_read(count.saturating_mul(INSTANCE_BYTES), attributes.into_iter().flatten());
    }

    pub(super) fn load(&self) -> Result<Vec<MeshInstance>> {
        let mut all = vec![MeshInstance::at(Default::default()); self.count];
        if let Some(positions) = &self.positions {
            all.iter_mut().zip(positions.floats()?).for_each(|(it, to)| it.position = to.into());
        }
        if let Some(rotations) = &self.rotations {
            let rotations = rotations.floats()?.into_iter().map(|it| rotation(it.into()));
            all.iter_mut().zip(rotations).for_each(|(it, to)| it.rotation = to);
        }
        if let Some(scales) = &self.scales {
            all.iter_mut().zip(scales.floats()?).for_each(|(it, to)| it.scale = to.into());
        }
        Ok(all)
    }
}
