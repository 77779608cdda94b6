//! Stands in for the files that an engine would load.

use std::sync::Arc;

use anyhow::Result;
use framewright::glam::{Vec2, Vec3, Vec4};
use framewright::math::Bounds;
use framewright::scene::{Mesh, Texture, TextureFormat};

pub const TILE_SIDE: f32 = 4.0;

/// A square of ground and its normal map, ready for a scene that keeps no copy of them.
pub fn tile() -> Result<(Arc<Mesh>, Arc<Texture>)> {
    let uvs = [Vec2::Y, Vec2::ONE, Vec2::X, Vec2::ZERO];
    let corners = uvs.map(|uv| Vec3::new(uv.x - 0.5, 0.0, uv.y - 0.5) * TILE_SIDE);
    let mesh = Mesh::new(&corners, [0, 1, 2, 0, 2, 3])?
        .with_normals(&[Vec3::Y; 4])?
        .with_uvs(&uvs)?
        .with_tangents(&[Vec4::new(1.0, 0.0, 0.0, 1.0); 4])?;

    // Four slopes that lean left and right in turn. Only two of a normal's components are stored.
    let texels = (0..256 * 256).flat_map(|n| [if n / 64 % 2 == 0 { 51 } else { 204 }, 128]);
    let normals = Texture::from_levels(TextureFormat::Rg8, 256, 256, [Vec::from_iter(texels)])?;
    Ok((mesh.into_streamed(), normals.with_mipmaps()?.into_streamed()))
}

/// A bar of height 2, whose upper half follows a second joint.
pub fn arm() -> Result<Mesh> {
    const RINGS: u32 = 17;
    let (mut positions, mut normals, mut indices) = (Vec::new(), Vec::new(), Vec::new());
    for normal in [Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z] {
        let (first, right) = (positions.len() as u32, Vec3::Y.cross(normal));
        for height in (0..RINGS).map(|ring| ring as f32 / 8.0) {
            positions.extend([-right, right].map(|side| 0.15 * (normal + side) + Vec3::Y * height));
            normals.extend([normal; 2]);
        }
        indices.extend(
            (0..RINGS - 1).flat_map(|ring| [0, 1, 3, 0, 3, 2].map(|n| first + 2 * ring + n)),
        );
    }
    let upper = positions.iter().map(|it| (2.0 * it.y - 1.5).clamp(0.0, 1.0));
    let weights = Vec::from_iter(upper.map(|it| Vec4::new(1.0 - it, it, 0.0, 0.0)));
    let every_pose = Bounds { center: Vec3::Y, half_extent: Vec3::splat(1.2) };
    Ok(Mesh::new(&positions, indices)?
        .with_normals(&normals)?
        .with_joints(&vec![[0, 1, 0, 0]; positions.len()], &weights)?
        .with_bounds(every_pose)?)
}
