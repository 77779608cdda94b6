//! Turns a glTF primitive into a mesh of triangles.

use anyhow::{Context, Result};
use framewright::glam::{Affine2, Vec2, Vec3, Vec4};
use framewright::scene::Mesh;
use gltf::json;
use gltf::json::mesh::{Mode, Semantic};
use gltf::json::validation::Checked;

use super::Warnings;
use super::document::{Document, known};

/// Which texture coordinates a material reads, and what it does to them.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct UvMapping {
    pub(super) set: u32,
    pub(super) transform: Affine2,
}

/// A primitive that has no triangles gives a warning and no mesh.
pub(super) fn load(
    document: &Document,
    primitive: &json::mesh::Primitive,
    mapping: UvMapping,
    warnings: &mut Warnings,
) -> Result<Option<Mesh>> {
    let mut leave_out = |what: &str| {
        warnings.insert(format!("{what} are left out"));
    };
    if primitive.targets.as_ref().is_some_and(|targets| !targets.is_empty()) {
        leave_out("morph targets");
    }
    let attribute = |semantic| primitive.attributes.get(&Checked::Valid(semantic)).copied();
    let Some(positions) = attribute(Semantic::Positions) else {
        leave_out("primitives with no positions");
        return Ok(None);
    };
    let mut corners =
        primitive.indices.map(|it| document.indices(it)).transpose().context("indices")?;
    let used = corners.as_deref_mut().map(renumber);
    let used = used.as_deref();
    let positions = document.floats_at(positions, used).context("POSITION")?;
    let positions: Vec<_> = positions.into_iter().map(Vec3::from_array).collect();
    let corners = match corners {
        Some(corners) => corners,
        None => (0..u32::try_from(positions.len())?).collect(),
    };
    let indices = match triangles(known(&primitive.mode, "mode")?, corners) {
        Ok(indices) => indices,
        Err(what) => {
            leave_out(what);
            return Ok(None);
        }
    };

    let mut mesh = Mesh::new(&positions, indices)?;
    if let Some(normals) = attribute(Semantic::Normals) {
        let normals = document.floats_at(normals, used).context("NORMAL")?;
        // Exporters give degenerate triangles NaN normals. A zero one is shaded flat.
        let normals: Vec<_> =
            normals.into_iter().map(|it| Vec3::from_array(it).normalize_or_zero()).collect();
        mesh = mesh.with_normals(&normals)?;
    }
    if let Some(uvs) = attribute(Semantic::TexCoords(mapping.set)) {
        let uvs = document.floats_at(uvs, used).context("TEXCOORD")?;
        let uvs: Vec<_> = uvs
            .into_iter()
            .map(|it| mapping.transform.transform_point2(Vec2::from_array(it)))
            .collect();
        mesh = mesh.with_uvs(&uvs)?;
    }
    if let Some(colors) = attribute(Semantic::Colors(0)) {
        let colors = document.floats_at(colors, used).context("COLOR_0")?;
        let colors: Vec<_> = colors.into_iter().map(Vec4::from_array).collect();
        mesh = mesh.with_colors(&colors)?;
    }
    Ok(Some(mesh))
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

/// Three indices to a triangle. With no triangles, the error names the kind of primitive, for a warning.
fn triangles(mode: Mode, mut corners: Vec<u32>) -> Result<Vec<u32>, &'static str> {
    let each = 0..corners.len().saturating_sub(2);
    match mode {
        Mode::Points => Err("points"),
        Mode::Lines | Mode::LineLoop | Mode::LineStrip => Err("lines"),
        _ if each.is_empty() => Err("primitives with no triangles"),
        Mode::Triangles => {
            corners.truncate(corners.len() / 3 * 3);
            Ok(corners)
        }
        // Every other triangle of a strip is turned round, to keep the winding.
        Mode::TriangleStrip => {
            Ok(each.flat_map(|n| [n, n + 1 + n % 2, n + 2 - n % 2]).map(|n| corners[n]).collect())
        }
        Mode::TriangleFan => Ok(each.flat_map(|n| [n + 1, n + 2, 0]).map(|n| corners[n]).collect()),
    }
}
