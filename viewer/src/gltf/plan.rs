//! Works out what a file's scene needs, and holds that against the limits, before any of it is read.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Context, Result, ensure};

use super::Warnings;
use super::animation::Animations;
use super::assets::Assets;
use super::budget::Budget;
use super::document::{Document, item};
use super::instancing::Instances;
use super::tree::{self, Shown};

/// Nodes share meshes, so a small file can ask for any number of primitives.
const MOST_PRIMITIVES: usize = 1 << 20;
/// This many instances fit on every device.
const MOST_INSTANCES: usize = 1 << 22;

pub(super) struct Plan {
    pub(super) nodes: Vec<Shown>,
    pub(super) assets: Assets,
    pub(super) animations: Animations,
    /// By the index of their node, which has primitives.
    pub(super) instances: HashMap<usize, Instances>,
}

impl Plan {
    /// Of the buffers and images, it reads only the images' headers.
    pub(super) fn new(document: &Document, warnings: &mut Warnings) -> Result<Self> {
        let (root, mut budget) = (&document.root, Budget::default());
        let nodes = tree::shown_nodes(root, warnings)?;
        let mut placed = Vec::new();
        for &Shown { index, .. } in &nodes {
            if let Some(mesh) = root.nodes[index].mesh {
                item(&root.meshes, mesh, "mesh").with_context(|| format!("node {index}"))?;
                placed.push((index, mesh.value()));
            }
        }
        let meshes = BTreeSet::from_iter(placed.iter().map(|&(_, mesh)| mesh));
        let assets = Assets::plan(document, &meshes, &mut budget, warnings)?;
        let animations = Animations::plan(document, &mut budget, warnings)?;

        let (mut primitive_count, mut instance_count) = (0usize, 0usize);
        let mut instances = HashMap::new();
        for (node, mesh) in placed {
            let primitives = assets.primitive_count(mesh);
            primitive_count = primitive_count.saturating_add(primitives);
            let own = document.instances(node).with_context(|| format!("node {node}"))?;
            if let Some(own) = own.filter(|_| primitives > 0) {
                instance_count =
                    instance_count.saturating_add(primitives.saturating_mul(own.count));
                own.enter(&mut budget);
                instances.insert(node, own);
            }
        }
        for (what, count, most) in [
            ("primitives", primitive_count, MOST_PRIMITIVES),
            ("instances", instance_count, MOST_INSTANCES),
        ] {
            ensure!(count <= most, "its nodes have {count} {what} in all, and the limit is {most}");
        }

        budget.check()?;
        assets.textures.measure(&mut budget)?;
        budget.check()?;
        Ok(Self { nodes, assets, animations, instances })
    }
}
