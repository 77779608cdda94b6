//! What the demo's meshes and textures are made with. The meshes have no normals, so they are shaded flat.

use framewright::glam::{Vec2, Vec3, Vec4};
use framewright::scene::{Mesh, SceneError, Texture};

/// Gives a corner its texture coordinates and its colour.
pub(super) trait Paint: Fn(Vec3) -> (Vec2, Vec3) {}

impl<F: Fn(Vec3) -> (Vec2, Vec3)> Paint for F {}

/// One colour, at a corner of the texture where a facade has bare wall.
pub(super) fn plain(color: Vec3) -> impl Paint {
    move |_| (Vec2::ZERO, color)
}

/// The level direction that is about `share` of a turn from +X toward -Z. Meshes are in the state hash,
/// so this does without a sine, whose last bit differs between machines.
pub(super) fn around(share: f32) -> Vec3 {
    let wave = |share: f32| {
        let zigzag = 4.0 * (share.rem_euclid(1.0) - 0.5).abs() - 1.0;
        zigzag * (1.55 - 0.55 * zigzag * zigzag)
    };
    Vec3::new(wave(share), 0.0, wave(share + 0.25)).normalize()
}

/// Gathers faces into a mesh.
#[derive(Default)]
pub(super) struct Faces {
    positions: Vec<Vec3>,
    uvs: Vec<Vec2>,
    colors: Vec<Vec4>,
    indices: Vec<u32>,
}

impl Faces {
    fn corner(&mut self, position: Vec3, (uv, color): (Vec2, Vec3)) -> u32 {
        self.positions.push(position);
        self.uvs.push(uv);
        self.colors.push(color.extend(1.0));
        self.positions.len() as u32 - 1
    }

    /// A convex face, whose corners go anticlockwise.
    pub(super) fn face(&mut self, corners: &[Vec3], paint: impl Paint) {
        let corners = Vec::from_iter(corners.iter().map(|&it| self.corner(it, paint(it))));
        self.indices.extend(corners[1..].windows(2).flat_map(|it| [corners[0], it[0], it[1]]));
    }

    /// A box with no bottom that stands on `base`. `wall` paints the sides.
    pub(super) fn block(&mut self, base: Vec3, size: Vec3, top: Vec3, wall: impl Paint) {
        let [low, high] = [0.0, size.y].map(|y| rectangle(base + Vec3::Y * y, size));
        for (n, next) in [(0, 1), (1, 2), (2, 3), (3, 0)] {
            self.face(&[low[n], low[next], high[next], high[n]], &wall);
        }
        self.face(&high, plain(top));
    }

    /// A round shape that stands on `base`. Its outline is rings of a radius and a height, from the
    /// bottom up. They share their corners, so a cone of four sides has only five.
    pub(super) fn lathe(
        &mut self,
        base: Vec3,
        sides: usize,
        outline: &[(f32, f32)],
        paint: impl Paint,
    ) {
        let mut ring = |&(radius, height): &(f32, f32)| {
            let count = if radius == 0.0 { 1 } else { sides };
            let points = (0..count).map(|n| around(n as f32 / sides as f32) * radius);
            let points = points.map(|it| base + it.with_y(height));
            Vec::from_iter(points.map(|it| self.corner(it, paint(it))))
        };
        let rings = Vec::from_iter(outline.iter().map(&mut ring));
        for (pair, n) in rings.windows(2).flat_map(|pair| (0..sides).map(move |n| (pair, n))) {
            let [[a, b], [d, c]] =
                [&pair[0], &pair[1]].map(|it| [n, n + 1].map(|n| it[n % it.len()]));
            self.indices.extend((a != b).then_some([a, b, c]).into_iter().flatten());
            self.indices.extend((c != d).then_some([a, c, d]).into_iter().flatten());
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.indices.is_empty()
    }

    pub(super) fn finish(self) -> Result<Mesh, SceneError> {
        Mesh::new(&self.positions, self.indices)?.with_uvs(&self.uvs)?.with_colors(&self.colors)
    }
}

/// The corners of a level face that is seen from above.
pub(super) fn rectangle(middle: Vec3, size: Vec3) -> [Vec3; 4] {
    let corners = [(-0.5, 0.5), (0.5, 0.5), (0.5, -0.5), (-0.5, -0.5)];
    corners.map(|(x, z)| middle + Vec3::new(x, 0.0, z) * size)
}

/// `paint` takes a texel's middle, from 0 to 1 each way, and gives its sRGB colour.
pub(super) fn texture(
    [width, height]: [u32; 2],
    paint: impl Fn(Vec2) -> [u8; 3],
) -> Result<Texture, SceneError> {
    let texels = (0..width * height).flat_map(|n| {
        let middle = Vec2::new((n % width) as f32, (n / width) as f32) + 0.5;
        let [red, green, blue] = paint(middle / Vec2::new(width as f32, height as f32));
        [red, green, blue, 255]
    });
    Texture::new(width, height, texels.collect::<Vec<_>>())
}
