//! Measures the bounds of particles.

use crate::effect::definition::Word;
use crate::effect::ir::MAGNITUDE;
use crate::particles::data::{Columns, LANES, Lanes, MeasuredWords};
use crate::particles::vm::{Native, Vector, add, and, max, min, mul, or};
use fearless_simd::prelude::*;
use glam::Vec3;

type Words<S> = Vector<Native<S>>;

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

/// Those of one particle, from all its columns.
#[inline(always)]
pub(super) fn bounds_of(
    columns: &Columns,
    particle: usize,
    measured: &MeasuredWords,
) -> ParticleBounds {
    let (words, stride) = (&columns.words()[particle..], columns.stride * LANES);
    let read = |word: Word| f32::from_bits(word.read(|column| words[column * stride]));
    let point = |[x, y, z, size]: [Word; 4]| {
        let center = Vec3::new(read(x), read(y), read(z));
        ParticleBounds { min: center, max: center, size: read(size).abs(), speed_squared: 0.0 }
    };
    let mut bounds = point([Word::Column(0), Word::Column(1), Word::Column(2), measured.size]);
    if let Some([x, y, z]) = measured.velocity {
        bounds.speed_squared = Vec3::new(read(x), read(y), read(z)).length_squared();
    }
    if let Some(previous) = measured.previous {
        bounds = bounds.union(point(previous));
    }
    bounds
}

/// Bounds that are kept for each lane apart, and the lanes folded together only at the end.
pub(super) struct LaneBounds<S: Simd> {
    min: [Words<S>; 3],
    /// Of the position, the size and the squared speed.
    max: [Words<S>; 5],
}

impl<S: Simd> LaneBounds<S> {
    #[inline(always)]
    pub(super) fn empty(simd: S) -> Self {
        let [high, low, zero] = [f32::INFINITY, f32::NEG_INFINITY, 0.0].map(f32::to_bits);
        let (low, zero) = (Vector::splat(simd, low), Vector::splat(simd, zero));
        Self { min: [Vector::splat(simd, high); 3], max: [low, low, low, zero, zero] }
    }

    /// Includes the particles of a vector whose lanes have a bit in `lanes`. The other lanes are made
    /// NaN, which `min` and `max` ignore in their first operand.
    #[inline(always)]
    pub(super) fn add(&mut self, simd: S, lanes: u16, [x, y, z, size]: [&Lanes; 4]) {
        for first in (0..LANES).step_by(Words::<S>::LANES) {
            let others = Vector::from_bits(simd, !lanes >> first);
            let x = or(Vector::load(simd, x, first), others);
            let y = or(Vector::load(simd, y, first), others);
            let z = or(Vector::load(simd, z, first), others);
            let size = and(Vector::load(simd, size, first), Vector::splat(simd, MAGNITUDE));
            let ([a, b, c], [d, e, f, g, h]) = (self.min, self.max);
            self.min = [min(x, a), min(y, b), min(z, c)];
            self.max = [max(x, d), max(y, e), max(z, f), max(or(size, others), g), h];
        }
    }

    /// Includes the velocities of the same particles.
    #[inline(always)]
    pub(super) fn add_velocities(&mut self, simd: S, lanes: u16, [x, y, z]: [&Lanes; 3]) {
        for first in (0..LANES).step_by(Words::<S>::LANES) {
            let (x, y) = (Vector::load(simd, x, first), Vector::load(simd, y, first));
            let z = Vector::load(simd, z, first);
            let square = add(add(mul(x, x), mul(y, y)), mul(z, z));
            self.max[4] = max(or(square, Vector::from_bits(simd, !lanes >> first)), self.max[4]);
        }
    }

    /// Folds the eight vectors together, two at a time, in a third of the steps that it would take
    /// to reduce each alone. The lower limits are negated, so that all are maxima.
    #[inline(always)]
    pub(super) fn total(self) -> ParticleBounds {
        let ([a, b, c], [d, e, f, g, h]) = (self.min, self.max);
        let low = fold::<S>(fold::<S>(-a.real(), -b.real()), fold::<S>(-c.real(), d.real()));
        let high = fold::<S>(fold::<S>(e.real(), f.real()), fold::<S>(g.real(), h.real()));
        let mut most = [0.0; 8];
        if Words::<S>::LANES == 4 {
            most[..4].copy_from_slice(&low.as_slice()[..4]);
            most[4..].copy_from_slice(&high.as_slice()[..4]);
        } else {
            let all = fold::<S>(low, high);
            let all = if Words::<S>::LANES == 8 { all } else { fold::<S>(all, all) };
            most.copy_from_slice(&all.as_slice()[..8]);
        }
        let (min, max) = (-Vec3::from_slice(&most), Vec3::from_slice(&most[3..]));
        ParticleBounds { min, max, size: most[6], speed_squared: most[7] }
    }
}

/// The larger of each two neighbouring lanes, those of `a` first.
#[inline(always)]
fn fold<S: Simd>(a: S::f32s, b: S::f32s) -> S::f32s {
    let (even, odd) = a.deinterleave(b);
    even.max(odd)
}
