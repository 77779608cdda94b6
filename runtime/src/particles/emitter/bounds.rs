//! Measures the bounds of particles.

use fearless_simd::{f32x16, mask32x16, prelude::*};
use glam::Vec3;

/// The box around some particles' centres, and the largest of their sizes and speeds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ParticleBounds {
    pub(crate) min: Vec3,
    pub(crate) max: Vec3,
    pub(crate) size: f32,
    /// It is measured only if a renderer stretches sprites, and is zero otherwise.
    pub(crate) speed_squared: f32,
}

impl ParticleBounds {
    pub(super) const EMPTY: Self =
        Self { min: Vec3::INFINITY, max: Vec3::NEG_INFINITY, size: 0.0, speed_squared: 0.0 };

    #[inline]
    pub(crate) fn union(self, other: Self) -> Self {
        let greater = |a: f32, b: f32| if a > b { a } else { b };
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            size: greater(self.size, other.size),
            speed_squared: greater(self.speed_squared, other.speed_squared),
        }
    }
}

/// Bounds that are kept for each lane apart. Lower limits are negated, so that each is a maximum.
pub(crate) struct LaneBounds<S: Simd>([f32x16<S>; 8]);

impl<S: Simd> LaneBounds<S> {
    #[inline(always)]
    pub(super) fn empty(simd: S) -> Self {
        Self([f32x16::splat(simd, f32::NEG_INFINITY); 8])
    }

    /// Includes the particles whose lanes have a bit in `lanes`.
    #[inline(always)]
    pub(crate) fn add(&mut self, lanes: u16, [x, y, z, size]: [f32x16<S>; 4]) {
        let lanes = mask32x16::from_bitmask(x.token(), lanes.into());
        for (most, value) in self.0.iter_mut().zip([-x, -y, -z, x, y, z, size.abs()]) {
            *most = lanes.select(most.max(value), *most);
        }
    }

    /// Includes the velocities of the same particles.
    #[inline(always)]
    pub(crate) fn add_velocities(&mut self, lanes: u16, [x, y, z]: [f32x16<S>; 3]) {
        let (lanes, most) = (mask32x16::from_bitmask(x.token(), lanes.into()), &mut self.0[7]);
        *most = lanes.select(most.max(x * x + y * y + z * z), *most);
    }

    /// Folds the eight vectors together, two at a time, in a third of the steps that it would take
    /// to reduce each alone.
    #[inline(always)]
    pub(crate) fn total(self) -> ParticleBounds {
        let [a, b, c, d, e, f, g, h] = self.0;
        let pairs = fold(fold(fold(a, b), fold(c, d)), fold(fold(e, f), fold(g, h)));
        let most = fold(pairs, pairs).to_array();
        let (min, max) = (-Vec3::from_slice(&most), Vec3::from_slice(&most[3..]));
        let [size, speed_squared] = [most[6], most[7]].map(|it| if it > 0.0 { it } else { 0.0 });
        ParticleBounds { min, max, size, speed_squared }
    }
}

/// The larger of each two neighbouring lanes, those of `a` first.
#[inline(always)]
fn fold<S: Simd>(a: f32x16<S>, b: f32x16<S>) -> f32x16<S> {
    let (even, odd) = a.deinterleave(b);
    even.max(odd)
}
