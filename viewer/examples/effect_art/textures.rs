//! The textures. All but `ripples` are grey, so that an effect gives them their colour.

use std::f32::consts::TAU;

use framewright::glam::{Vec2, Vec3, Vec3Swizzles};
use image::{DynamicImage, GrayAlphaImage, GrayImage, Luma, LumaA, Rgb, RgbImage};

use crate::noise::{fractal, hash, hashed_point, ramp, tiling};

pub(crate) fn all() -> [(&'static str, DynamicImage); 10] {
    let clouds = |uv| {
        let warp = Vec2::new(tiling(uv, [3, 3], 7.5, 2), tiling(uv, [3, 3], 9.5, 2));
        tiling(uv + 0.06 * warp, [4, 4], 0.5, 5)
    };
    let streaks = |uv| tiling(uv + Vec2::Y * 0.03 * tiling(uv, [3, 2], 5.5, 2), [2, 10], 2.5, 4);
    let white = |alpha: fn(Vec2) -> f32| move |point, _| [1.0, alpha(point)];
    [
        ("clouds", mask(256, clouds)),
        ("streaks", mask(256, streaks)),
        ("ripples", ripples(128)),
        ("billow", frames(128, 4, billow)),
        ("flashes", frames(128, 2, flash)),
        ("tongue", frames(64, 1, white(tongue))),
        ("ring", frames(256, 1, white(ring))),
        ("scorch", frames(256, 1, white(scorch))),
        ("spot", frames(64, 1, white(|point| ramp(1.0, 0.2, point.length())))),
        ("slash", frames(128, 1, white(slash))),
    ]
}

fn byte(value: f32) -> u8 {
    (255.0 * value).round() as u8
}

fn center(x: u32, y: u32, side: u32) -> Vec2 {
    (Vec2::new(x as f32, y as f32) + 0.5) / side as f32
}

/// Every grey is as common as any other, so that an erosion eats it at an even pace.
fn mask(side: u32, height: impl Fn(Vec2) -> f32) -> DynamicImage {
    let heights =
        Vec::from_iter((0..side * side).map(|n| height(center(n % side, n / side, side))));
    let mut sorted = heights.clone();
    sorted.sort_by(f32::total_cmp);
    let grey = |x, y| {
        let rank = sorted.partition_point(|&it| it < heights[(y * side + x) as usize]);
        Luma([byte(rank as f32 / sorted.len() as f32)])
    };
    GrayImage::from_fn(side, side, grey).into()
}

/// A normal map that tiles.
fn ripples(side: u32) -> DynamicImage {
    let texel = |x, y| {
        let push = |seed| byte(0.5 + 0.5 * tiling(center(x, y, side), [4, 4], seed, 2).tanh());
        Rgb([push(1.5), push(4.5), u8::MAX])
    };
    RgbImage::from_fn(side, side, texel).into()
}

/// A square grid of frames. `paint` takes a point from -1 to 1 with Y up, and the frame's number. It
/// gives a grey and an alpha.
fn frames(side: u32, grid: u32, paint: impl Fn(Vec2, i32) -> [f32; 2]) -> DynamicImage {
    let texel = |x: u32, y: u32| {
        let point = (2.0 * center(x % side, y % side, side) - 1.0) * Vec2::new(1.0, -1.0);
        let [grey, alpha] = paint(point, (y / side * grid + x / side) as i32);
        LumaA([byte(grey), byte(alpha * ramp(1.0, 0.96, point.abs().max_element()))])
    };
    GrayAlphaImage::from_fn(side * grid, side * grid, texel).into()
}

/// A cluster of balls that roll outward and fray, over 16 frames. Its creases are dark.
fn billow(point: Vec2, frame: i32) -> [f32; 2] {
    let time = frame as f32 / 15.0;
    let swirl = |seed: f32| fractal((point * 3.0).extend(seed + 1.2 * time), 4);
    let warped = point + (0.05 + 0.06 * time) * Vec2::new(swirl(0.0), swirl(9.0));
    let (mut thickness, mut weights, mut light) = (0.0, 1e-9, 0.0);
    for ball in 0..70 {
        let outward = hashed_point(ball).normalize();
        let size = hash(900 + ball);
        let middle = outward * (0.56 - 0.3 * size) * (1.0 + 0.16 * time);
        let across = (warped - middle.xy()) / (0.15 + 0.2 * size);
        let height = (1.0 - across.length_squared()).max(0.0);
        thickness += height * height * (0.3 + size);
        // The nearest ball shows, but it blends into its neighbours.
        let weight = height * (14.0 * (middle.z + (0.15 + 0.2 * size) * height.sqrt())).exp();
        weights += weight;
        light += weight * (0.45 + 0.55 * height);
    }
    let wisps = fractal((point * 5.0).extend(20.0 + 1.5 * time), 3);
    let density = 1.0 - (-thickness * (1.5 - 0.8 * time) * (1.0 + 0.6 * wisps).max(0.1)).exp();
    let light = if thickness > 0.0 { light / weights } else { 0.45 };
    [1.2 * light - 0.15 + 0.1 * wisps, density]
}

/// Two stars, and below them two jets that point upward.
fn flash(point: Vec2, frame: i32) -> [f32; 2] {
    let seed = 3.3 * frame as f32;
    if frame >= 2 {
        let height = 0.5 * point.y + 0.5;
        let streaks = fractal(Vec3::new(5.0 * point.x / (0.4 + height), 1.8 * point.y, seed), 4);
        let width = 1.25 * height.powf(0.6) * (1.0 - height).powf(0.8);
        let body = 1.0 - point.x.abs() / width.max(1e-3) + 0.55 * streaks * (0.3 + height);
        return [1.0, ramp(0.0, 1.3, body) * ramp(1.0, 0.55, height + 0.15 * streaks)];
    }
    let (radius, around) = (point.length(), point.normalize());
    let petals = (0.5 + 0.5 * ((5 + frame) as f32 * point.to_angle()).cos()).powi(2);
    let rays = fractal((around * 4.0).extend(seed + 0.8 * radius), 4);
    let reach = (0.42 + 0.42 * petals + 0.2 * rays).clamp(0.1, 1.0);
    [1.0, (1.0 - radius / reach).max(0.0).powf(1.6)]
}

/// A drop that stands on its round end.
fn tongue(point: Vec2) -> f32 {
    let height = 0.5 * point.y + 0.5;
    let width = 1.9 * height.sqrt() * (1.0 - height).powf(0.7);
    (1.0 - (point.x / width).powi(2)).max(0.0).powi(2)
        * ramp(0.0, 0.25, height)
        * ramp(1.0, 0.3, height)
}

/// A sharp front, with a wake that fades toward the middle.
fn ring(point: Vec2) -> f32 {
    let radius = point.length();
    let wake = 0.8 + 0.7 * fractal((point.normalize() * 5.0).extend(1.5 * radius), 3);
    let behind = ((radius - 0.92).min(0.0) * 11.0 / wake.max(0.2)).exp();
    behind * ramp(0.98, 0.92, radius) * ramp(0.3, 0.6, radius)
}

/// Soot, thrown outward in rays.
fn scorch(point: Vec2) -> f32 {
    let radius = point.length();
    let rays = fractal((point.normalize() * 4.0).extend(0.9 * radius), 4);
    let blots = fractal((point * 7.0).extend(3.5), 4);
    ramp(0.9, 0.1, radius * (1.0 + 0.55 * rays) + 0.1 * blots) * ramp(1.0, 0.8, radius)
}

/// The wake of a blade, whose tip runs along the top edge.
fn slash(point: Vec2) -> f32 {
    let height = 0.5 * point.y + 0.5;
    let edge = (-((height - 0.93) / 0.03).powi(2)).exp();
    let grain = 0.85 + 0.15 * (TAU * 7.0 * height * height).cos();
    (0.6 * height.powi(2) * grain * ramp(0.97, 0.9, height) + 0.6 * edge).min(1.0)
}
