//! Turns a glTF primitive into a mesh of triangles.

use anyhow::{Context, Result};
use framewright::glam::{Affine2, Vec2, Vec3, Vec4};
use framewright::scene::Mesh;
use gltf::json;
use gltf::json::mesh::{Mode, Semantic};
use gltf::json::validation::Checked;

use super::Warnings;
use super::accessor::Accessor;
use super::budget::Budget;
use super::document::{Document, known};

/// What a vertex and an index take while a mesh is being made.
const VERTEX_BYTES: u64 = 64;
const INDEX_BYTES: u64 = 8;

/// Which texture coordinates a material reads, and what it does to them.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct UvMapping {
    pub(super) set: u32,
    pub(super) transform: Affine2,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Topology {
    List,
    Strip,
    Fan,
}

/// All that a mesh is made from. Primitives whose geometries are equal share one mesh.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Geometry {
    topology: Topology,
    indices: Option<Accessor>,
    positions: Accessor,
    normals: Option<Accessor>,
    colors: Option<Accessor>,
    /// With the bits of their transform.
    uvs: Option<(Accessor, [u32; 6])>,
}

impl Geometry {
    /// A primitive that has no triangles gives a warning and no geometry.
    pub(super) fn of(
        document: &Document,
        primitive: &json::mesh::Primitive,
        mapping: UvMapping,
        warnings: &mut Warnings,
    ) -> Result<Option<Self>> {
        let mut leave_out = |what: &str| {
            warnings.insert(format!("{what} are left out"));
            Ok(None)
        };
        if primitive.targets.is_some() {
            _ = leave_out("morph targets");
        }
        let topology = match known(&primitive.mode, "mode")? {
            Mode::Points => return leave_out("points"),
            Mode::Lines | Mode::LineLoop | Mode::LineStrip => return leave_out("lines"),
            Mode::Triangles => Topology::List,
            Mode::TriangleStrip => Topology::Strip,
            Mode::TriangleFan => Topology::Fan,
        };
        let attribute = |semantic: Semantic, width| {
            let index = primitive.attributes.get(&Checked::Valid(semantic.clone()));
            let accessor = index.map(|&index| document.accessor(index, width));
            accessor.transpose().with_context(|| semantic.to_string())
        };
        let Some(positions) = attribute(Semantic::Positions, 3)? else {
            return leave_out("primitives with no positions");
        };
        let indices = primitive.indices.map(|index| document.accessor(index, 1));
        let indices = indices.transpose().context("indices")?;
        if indices.as_ref().unwrap_or(&positions).count < 3 {
            return leave_out("primitives with no triangles");
        }
        let transform = mapping.transform.to_cols_array().map(f32::to_bits);
        Ok(Some(Self {
            topology,
            indices,
            positions,
            normals: attribute(Semantic::Normals, 3)?,
            colors: attribute(Semantic::Colors(0), 4)?,
            uvs: attribute(Semantic::TexCoords(mapping.set), 2)?.map(|it| (it, transform)),
        }))
    }

    pub(super) fn enter(&self, budget: &mut Budget) {
        let Self { topology, indices, positions, normals, colors, uvs } = self;
        let corners = indices.as_ref().unwrap_or(positions).count as u64;
        let vertices = corners.min(positions.count as u64).saturating_mul(VERTEX_BYTES);
        let per_corner = INDEX_BYTES * if *topology == Topology::List { 1 } else { 3 };
        let optional = [indices, normals, colors].into_iter().flatten();
        budget.add_read(
            vertices.saturating_add(corners.saturating_mul(per_corner)),
            optional.chain([positions]).chain(uvs.iter().map(|it| &it.0)),
        );
    }

    pub(super) fn load(&self) -> Result<Mesh> {
        let mut corners = match &self.indices {
            Some(indices) => indices.indices().context("indices")?,
            None => (0..u32::try_from(self.positions.count)?).collect(),
        };
        let used = renumber(&mut corners);
        let used = Some(&used[..]);
        let positions = self.positions.floats_at(used).context("POSITION")?;
        let positions: Vec<_> = positions.into_iter().map(Vec3::from_array).collect();
        let mut mesh = Mesh::new(&positions, triangles(self.topology, corners))?;
        drop(positions);

        // Exporters give degenerate triangles attributes that are NaN. A zero normal is shaded flat.
        if let Some(normals) = &self.normals {
            let normals = normals.floats_at(used).context("NORMAL")?;
            let normals: Vec<_> =
                normals.into_iter().map(|it| Vec3::from_array(it).normalize_or_zero()).collect();
            mesh = mesh.with_normals(&normals)?;
        }
        if let Some((uvs, transform)) = &self.uvs {
            let transform = Affine2::from_cols_array(&transform.map(f32::from_bits));
            let place = |uv| transform.transform_point2(Vec2::from_array(finite(uv)));
            let uvs: Vec<_> =
                uvs.floats_at(used).context("TEXCOORD")?.into_iter().map(place).collect();
            mesh = mesh.with_uvs(&uvs)?;
        }
        if let Some(colors) = &self.colors {
            let colors = colors.floats_at(used).context("COLOR_0")?;
            let colors: Vec<_> = colors.into_iter().map(finite).map(Vec4::from_array).collect();
            mesh = mesh.with_colors(&colors)?;
        }
        Ok(mesh)
    }
}

fn finite<const N: usize>(parts: [f32; N]) -> [f32; N] {
    parts.map(|part| if part.is_finite() { part } else { 0.0 })
}

/// Gives the vertices that `corners` use, in order, and makes them indices into those.
///
/// Primitives often share one array of vertices. With all of it, each would take the whole model's
/// memory, and be culled and sorted by the whole model's bounds.
fn renumber(corners: &mut [u32]) -> Vec<u32> {
    let mut used = corners.to_vec();
    used.sort_unstable();
    used.dedup();
    if used.last().is_some_and(|&last| last as usize >= used.len()) {
        corners.iter_mut().for_each(|it| *it = used.partition_point(|&used| used < *it) as u32);
    }
    used
}

/// Three indices to a triangle.
fn triangles(topology: Topology, mut corners: Vec<u32>) -> Vec<u32> {
    let each = 0..corners.len() - 2;
    match topology {
        Topology::List => {
            corners.truncate(corners.len() / 3 * 3);
            corners
        }
        // Every other triangle of a strip is turned round, to keep the winding.
        Topology::Strip => {
            each.flat_map(|n| [n, n + 1 + n % 2, n + 2 - n % 2]).map(|n| corners[n]).collect()
        }
        Topology::Fan => each.flat_map(|n| [n + 1, n + 2, 0]).map(|n| corners[n]).collect(),
    }
}
