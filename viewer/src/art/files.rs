//! Reads one asset from a PNG or glTF file.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use framewright::effect::AssetKind;
use framewright::glam::{Vec2, Vec3, Vec4};
use framewright::scene::{Material, Mesh, Scene, Texture};

use crate::watch::Watch;
use crate::{diagnostics, gltf};

/// Nodes share meshes, so a small file can ask for any number of vertices and indices.
const MOST_ELEMENTS: usize = 1 << 24;

/// A texture, a mesh, or a material with its texture if it has one.
#[derive(Default)]
pub(super) struct Contents {
    pub(super) texture: Option<Texture>,
    pub(super) mesh: Option<Mesh>,
    pub(super) material: Option<Material>,
}

pub(super) fn read(kind: AssetKind, path: &Path, watch: &Watch, largest: u32) -> Result<Contents> {
    let contents = if path.extension().is_some_and(|it| it == "png") {
        let image = image::load_from_memory(&std::fs::read(path)?).context("cannot decode it")?;
        let texture = Texture::new(image.width(), image.height(), image.into_rgba8().into_raw())?;
        Contents {
            texture: Some(texture.with_name(path.display().to_string())),
            mesh: None,
            material: (kind == AssetKind::Material).then(|| Material::new(Vec4::ONE)),
        }
    } else {
        let mut scene = Scene::default();
        diagnostics::warn_left_out(path, gltf::load(path, &mut scene, 1.0, watch)?.warnings);
        ensure!(!scene.is_empty(), "its scene has no triangles");
        match kind {
            AssetKind::Mesh => Contents { mesh: Some(merge(&scene)?), ..Contents::default() },
            _ => first_material(&scene).context("it has no material")?,
        }
    };
    let side = contents.texture.iter().flat_map(Texture::size).max().unwrap_or(0);
    ensure!(side <= largest, "it is {side} texels across, and the device's limit is {largest}");
    Ok(contents)
}

fn first_material(scene: &Scene) -> Option<Contents> {
    let material = *scene.material(scene.primitive(scene.primitives().next()?)?.material?)?;
    let texture = material.texture.and_then(|id| scene.texture(id)).cloned();
    Some(Contents { texture, mesh: None, material: Some(material) })
}

/// All the triangles of a scene as one mesh, each where its node puts it.
fn merge(scene: &Scene) -> Result<Mesh> {
    let parts = || scene.primitives().flat_map(|id| gltf::placed_meshes(scene, id));
    let mesh = |id| scene.mesh(id).expect("a primitive keeps its mesh in the scene");
    let elements = parts().map(|(id, _)| mesh(id).vertices().len() + mesh(id).indices().len());
    ensure!(
        elements.fold(0, usize::saturating_add) <= MOST_ELEMENTS,
        "it has over {MOST_ELEMENTS} vertices and indices"
    );
    let (mut positions, mut normals, mut uvs, mut colors) = (vec![], vec![], vec![], vec![]);
    let mut indices = Vec::new();
    for (id, transform) in parts() {
        let first = positions.len() as u32;
        // A mirror turns the triangles inside out, unless their corners are reversed too.
        let order = if transform.linear.determinant() < 0.0 { [0, 2, 1] } else { [0, 1, 2] };
        for corners in mesh(id).indices().chunks_exact(3) {
            indices.extend(order.map(|n| first + corners[n]));
        }
        let for_normals = transform.linear.inverse_or_zero().transpose();
        for vertex in mesh(id).vertices() {
            positions.push(transform.transform_point(vertex.position.into()).as_vec3());
            normals.push((for_normals * Vec3::from(vertex.normal)).normalize_or_zero());
            uvs.push(Vec2::from(vertex.uv));
            colors.push(Vec4::from(vertex.color));
        }
    }
    let merged = Mesh::new(&positions, indices)?.with_normals(&normals)?;
    Ok(merged.with_uvs(&uvs)?.with_colors(&colors)?)
}
