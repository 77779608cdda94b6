//! The demo's meshes and textures, made in code.

use framewright::glam::{Vec2, Vec3, Vec4};
use framewright::scene::{Mesh, SceneError, Texture};

use crate::battle::{BLOCK, STREET};

/// The height of a storey, and the width of a window's bay.
pub(super) const STOREY: f32 = 3.5;

/// Gathers flat faces into a mesh.
#[derive(Default)]
struct Faces {
    positions: Vec<Vec3>,
    normals: Vec<Vec3>,
    uvs: Vec<Vec2>,
    colors: Vec<Vec4>,
    indices: Vec<u32>,
}

impl Faces {
    /// A convex face. `paint` gives each corner its texture coordinates and colour.
    fn face(&mut self, corners: &[Vec3], paint: impl Fn(Vec3) -> (Vec2, Vec3)) {
        let first = self.positions.len() as u32;
        let normal = (corners[1] - corners[0]).cross(corners[2] - corners[0]).normalize();
        self.indices
            .extend((2..corners.len() as u32).flat_map(|n| [first, first + n - 1, first + n]));
        for &corner in corners {
            let (uv, color) = paint(corner);
            self.positions.push(corner);
            self.normals.push(normal);
            self.uvs.push(uv);
            self.colors.push(color.extend(1.0));
        }
    }

    /// A box with no bottom that stands on `base`. `wall` paints the sides.
    fn block(&mut self, base: Vec3, size: Vec3, top: Vec3, wall: impl Fn(Vec3) -> (Vec2, Vec3)) {
        let ring = [(-0.5, 0.5), (0.5, 0.5), (0.5, -0.5), (-0.5, -0.5)];
        let [low, high] = [0.0, 1.0].map(|y| ring.map(|(x, z)| base + Vec3::new(x, y, z) * size));
        for (n, next) in [(0, 1), (1, 2), (2, 3), (3, 0)] {
            self.face(&[low[n], low[next], high[next], high[n]], &wall);
        }
        self.face(&high, plain(top));
    }

    fn finish(self) -> Result<Mesh, SceneError> {
        let mesh = Mesh::new(&self.positions, self.indices)?.with_normals(&self.normals)?;
        mesh.with_uvs(&self.uvs)?.with_colors(&self.colors)
    }
}

/// One colour, at a corner of the texture where a facade has bare wall.
fn plain(color: Vec3) -> impl Fn(Vec3) -> (Vec2, Vec3) {
    move |_| (Vec2::ZERO, color)
}

/// Four bays wide, and darker towards the street.
pub(super) fn building(storeys: u32) -> Result<Mesh, SceneError> {
    let size = Vec3::new(4.0, storeys as f32, 4.0) * STOREY;
    let mut faces = Faces::default();
    faces.block(Vec3::ZERO, size, Vec3::splat(0.42), |corner| {
        let uv = Vec2::new(corner.x + corner.z, -corner.y) / (4.0 * STOREY);
        (uv, Vec3::splat(0.55 + 0.45 * corner.y / size.y))
    });
    let hut = Vec3::new(2.0, size.y, -1.5);
    faces.block(hut, Vec3::new(5.0, 2.2, 4.0), Vec3::splat(0.6), plain(Vec3::splat(0.7)));
    faces.finish()
}

pub(super) fn tree() -> Result<Mesh, SceneError> {
    let mut faces = Faces::default();
    let ring = |n: u32| Vec2::from_angle(n as f32 * std::f32::consts::TAU / 5.0) * 2.4;
    for n in 0..5 {
        let [a, b] = [ring(n + 1), ring(n)].map(|it| Vec3::new(it.x, 3.0, it.y));
        faces.face(&[a, b, Vec3::Y * 7.5], |corner| {
            (Vec2::ZERO, Vec3::splat(0.3 + corner.y / 10.0))
        });
        faces.face(&[b, a, Vec3::ZERO], plain(Vec3::splat(0.4)));
    }
    faces.finish()
}

/// Tracks, hull, turret and gun. It faces +X.
pub(super) fn tank() -> Result<Mesh, SceneError> {
    let mut faces = Faces::default();
    for (base, size, shade) in [
        ([0.0, 0.0, 0.0], [5.2, 0.8, 3.4], 0.06),
        ([0.0, 0.8, 0.0], [4.8, 0.6, 2.8], 0.7),
        ([-0.3, 1.4, 0.0], [2.4, 0.9, 2.0], 1.0),
        ([2.6, 1.7, 0.0], [3.6, 0.4, 0.4], 0.5),
    ] {
        faces.block(base.into(), size.into(), Vec3::splat(shade), plain(Vec3::splat(0.7 * shade)));
    }
    faces.finish()
}

/// A dart that faces +X.
pub(super) fn jet() -> Result<Mesh, SceneError> {
    let (nose, back, belly) =
        (Vec3::X * 4.0, Vec3::new(-2.0, 0.8, 0.0), Vec3::new(-2.0, -0.4, 0.0));
    let [left, right] = [-2.8, 2.8].map(|z| Vec3::new(-3.0, 0.0, z));
    let mut faces = Faces::default();
    for (a, b, shade) in
        [(left, back, 1.0), (back, right, 0.7), (right, belly, 0.4), (belly, left, 0.4)]
    {
        faces.face(&[nose, a, b], plain(Vec3::splat(shade)));
    }
    faces.face(&[back, left, belly], plain(Vec3::splat(0.2)));
    faces.face(&[back, belly, right], plain(Vec3::splat(0.2)));
    faces.finish()
}

/// One block's ground, with half a street on each side.
pub(super) fn lot() -> Result<Mesh, SceneError> {
    let mut faces = Faces::default();
    let corners = [(-0.5, 0.5), (0.5, 0.5), (0.5, -0.5), (-0.5, -0.5)];
    let corners = corners.map(|(x, z)| Vec3::new(x, 0.0, z) * BLOCK as f32);
    faces.face(&corners, |corner| (Vec2::new(corner.x, corner.z) / BLOCK as f32 + 0.5, Vec3::ONE));
    faces.finish()
}

/// `paint` takes a texel's middle, from 0 to 1 each way, and gives its sRGB colour.
fn texture(side: u32, paint: impl Fn(Vec2) -> [u8; 3]) -> Result<Texture, SceneError> {
    let texels = (0..side * side).flat_map(|n| {
        let [red, green, blue] =
            paint((Vec2::new((n % side) as f32, (n / side) as f32) + 0.5) / side as f32);
        [red, green, blue, 255]
    });
    Texture::new(side, side, texels.collect::<Vec<_>>())
}

/// Four storeys of four windows, of which a few are lit.
pub(super) fn facade() -> Result<Texture, SceneError> {
    texture(64, |uv| {
        let (bay, within) = ((uv * 4.0).as_uvec2(), (uv * 4.0).fract() - 0.5);
        match (bay.x * 7 + bay.y * 5 + bay.x * bay.y) % 9 {
            _ if within.x.abs() > 0.32 || within.y.abs() > 0.26 => [240; 3],
            0 => [255, 228, 160],
            1 | 4 => [120, 150, 180],
            _ => [70, 92, 122],
        }
    })
}

/// A [`lot`]: streets with markings, a pavement, and inside that `middle`.
pub(super) fn ground(middle: [u8; 3]) -> Result<Texture, SceneError> {
    let kerb = (STREET / 2.0) as f32;
    texture(256, |uv| {
        let from_street = (0.5 - (uv - 0.5).abs()) * BLOCK as f32;
        let (across, along) = (from_street.min_element(), from_street.max_element());
        let crossing = (kerb..kerb + 3.0).contains(&along) && across % 2.0 > 1.0;
        let dash = along > kerb + 5.0 && across < 0.25 && along % 6.0 > 3.0;
        match across {
            _ if across > kerb + 2.5 => middle,
            _ if across > kerb - 1.0 => [176, 172, 165],
            _ if crossing || dash => [225, 222, 205],
            _ => [66, 68, 74],
        }
    })
}
