//! Noise that can be made to tile.

use framewright::glam::{IVec3, Vec2, Vec3};

/// From 0 to 1, and always the same for one key.
pub(crate) fn hash(key: i32) -> f32 {
    let mix = |bits: u32, factor| (bits ^ bits >> 15).wrapping_mul(factor);
    let bits = [0x9e37_79b1, 0x85eb_ca6b, 0xc2b2_ae35].into_iter().fold(key as u32 ^ 0x5bd1, mix);
    (bits >> 8) as f32 / (1 << 24) as f32
}

/// A point of the cube from -1 to 1.
pub(crate) fn hashed_point(key: i32) -> Vec3 {
    Vec3::from([0, 1, 2].map(|axis| 2.0 * hash(key.wrapping_mul(3).wrapping_add(axis)) - 1.0))
}

/// Rises smoothly from 0 at `low` to 1 at `high`, which may be the lower of the two.
pub(crate) fn ramp(low: f32, high: f32, value: f32) -> f32 {
    let share = ((value - low) / (high - low)).clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}

/// Gradient noise, from about -1 to 1, that repeats after `period` cells.
fn gradient_noise(point: Vec3, period: IVec3) -> f32 {
    let (cell, offset) = (point.floor().as_ivec3(), point.fract_gl());
    let share = offset.map(|it| it * it * it * (it * (6.0 * it - 15.0) + 10.0));
    let corner = |n: i32| {
        let corner = IVec3::new(n & 1, n >> 1 & 1, n >> 2);
        let key = (cell + corner).rem_euclid(period).dot(IVec3::new(73, 9151, 382_373));
        let weight = (1.0 - corner.as_vec3() - share).abs().element_product();
        weight * hashed_point(key).dot(offset - corner.as_vec3())
    };
    1.6 * (0..8).map(corner).sum::<f32>()
}

fn octaves(point: Vec3, period: IVec3, count: i32) -> f32 {
    let octave = |n: i32| {
        let shifted = point * (1 << n) as f32 + 0.37 * n as f32;
        gradient_noise(shifted, period * (1 << n)) * 0.55f32.powi(n)
    };
    (0..count).map(octave).sum()
}

/// Fractal noise, with features one unit apart.
pub(crate) fn fractal(point: Vec3, count: i32) -> f32 {
    octaves(point, IVec3::splat(64), count)
}

/// Fractal noise that tiles the unit square, with so many features across and down it.
pub(crate) fn tiling(uv: Vec2, [across, down]: [i32; 2], seed: f32, count: i32) -> f32 {
    let period = IVec3::new(across, down, 64);
    octaves((uv * period.truncate().as_vec2()).extend(seed), period, count)
}
