//! The streets that the city is built along, and that the tanks drive on.

use framewright::glam::DVec3;

use super::Rng;

/// From the middle of one street to the middle of the next, in metres.
pub(crate) const BLOCK: f64 = 56.0;
pub(crate) const STREET: f64 = 16.0;

/// The city's grid of blocks, which has a crossing at the origin.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Grid {
    /// How many blocks lie on each side of the origin.
    pub(crate) half_blocks: i32,
}

impl Grid {
    /// A grid with `scale` times the area of one that has `half_blocks` on each side.
    pub(crate) fn scaled(half_blocks: f64, scale: f64) -> Self {
        Self { half_blocks: (half_blocks * scale.sqrt()).round().max(1.0) as i32 }
    }

    /// A random place on the ground.
    pub(crate) fn somewhere(self, rng: &mut Rng) -> DVec3 {
        DVec3::new(rng.between(-1.0, 1.0), 0.0, rng.between(-1.0, 1.0)) * self.half_width()
    }

    /// The middle of each block, row by row.
    pub(crate) fn blocks(self) -> impl Iterator<Item = DVec3> {
        let middles = move || (-self.half_blocks..self.half_blocks).map(|n| f64::from(n) + 0.5);
        middles().flat_map(move |z| middles().map(move |x| DVec3::new(x, 0.0, z) * BLOCK))
    }

    pub(crate) fn half_width(self) -> f64 {
        f64::from(self.half_blocks) * BLOCK
    }
}
