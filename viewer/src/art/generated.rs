//! The assets that an effect can have without any file. The textures are made of noise.

use framewright::effect::AssetKind;
use framewright::glam::{IVec3, Vec2, Vec3, Vec3Swizzles};
use framewright::scene::{Mesh, Scene, SceneError, Texture};

/// The columns and rows of a flipbook, and the texels across one of its frames.
const GRID: u32 = 4;
const SIDE: u32 = 64;

pub(super) fn names(kind: AssetKind) -> &'static [&'static str] {
    match kind {
        AssetKind::Texture => &["flame", "smoke"],
        AssetKind::Mesh => &["cube"],
        _ => &[],
    }
}

pub(crate) fn name_assets(scene: &mut Scene) -> Result<(), SceneError> {
    for (name, texture) in [("flame", flipbook(flame)?), ("smoke", flipbook(smoke)?)] {
        let texture = scene.add_texture(texture)?;
        scene.name_texture(name, texture)?;
    }
    name_meshes(scene)
}

pub(crate) fn name_meshes(scene: &mut Scene) -> Result<(), SceneError> {
    let cube = scene.add_mesh(Mesh::cube())?;
    scene.name_mesh("cube", cube)
}

/// `paint` takes a point from -1 to 1 with Y up, and a time from 0 to 1. It gives a grey and an alpha.
fn flipbook(paint: fn(Vec2, f32) -> [f32; 2]) -> Result<Texture, SceneError> {
    let width = GRID * SIDE;
    let texels = (0..width * width).flat_map(|n| {
        let (x, y) = (n % width, n / width);
        let time = (y / SIDE * GRID + x / SIDE) as f32 / (GRID * GRID) as f32;
        let uv = (Vec2::new((x % SIDE) as f32, (y % SIDE) as f32) + 0.5) / SIDE as f32;
        let point = (2.0 * uv - 1.0) * Vec2::new(1.0, -1.0);
        let [grey, alpha] = paint(point, time).map(|it| (255.0 * it).round() as u8);
        [grey, grey, grey, alpha]
    });
    Texture::new(width, width, texels.collect::<Vec<_>>())
}

/// A tongue that sways, narrows toward its tip, and is eaten away as it ages.
fn flame(point: Vec2, time: f32) -> [f32; 2] {
    let height = 0.5 * point.y + 0.5;
    let rising = Vec3::new(2.2 * point.x, 1.1 * point.y - 2.0 * time, 1.5 * time);
    let sway = 0.9 * height * (clouds(rising + 17.0) - 0.5);
    let across = (point.x + sway) / (0.8 - 0.55 * height);
    let body = 1.0 - Vec2::new(across, point.y).length_squared();
    let holes = (0.7 + 0.9 * time) * clouds(1.6 * rising);
    [1.0, ramp(0.0, 0.45, body - holes * (0.3 + height))]
}

/// A billowing puff, lit from above.
fn smoke(point: Vec2, time: f32) -> [f32; 2] {
    let density = |point: Vec2| {
        let billows = clouds((point * (2.4 - 0.6 * time)).extend(1.2 * time));
        (1.0 - point.length_squared()).max(0.0) * (0.25 + 1.5 * billows) - 0.2
    };
    let shadow = density(point + Vec2::new(-0.1, 0.2)) - density(point);
    [0.85 - 0.6 * shadow, ramp(0.0, 0.9, density(point))]
}

/// Rises smoothly from 0 to 1, as `value` goes from `low` to `high`.
pub(crate) fn ramp(low: f32, high: f32, value: f32) -> f32 {
    let share = ((value - low) / (high - low)).clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}

/// Three octaves of value noise, from 0 to 1.
pub(crate) fn clouds(point: Vec3) -> f32 {
    (4.0 * noise(point) + 2.0 * noise(2.1 * point.yxz() + 5.0) + noise(4.3 * point + 9.0)) / 7.0
}

fn noise(point: Vec3) -> f32 {
    let (cell, share) = (point.floor().as_ivec3(), point.fract_gl().map(|it| ramp(0.0, 1.0, it)));
    let corner = |n: i32| {
        let corner = IVec3::new(n & 1, n >> 1 & 1, n >> 2);
        let mixed = (cell + corner).dot(IVec3::new(73, 9151, 382_373)) as u32;
        let mixed = [0x9e37_79b1, 0x85eb_ca6b]
            .into_iter()
            .fold(mixed, |bits: u32, factor| (bits ^ bits >> 15).wrapping_mul(factor));
        let weight = (1.0 - corner.as_vec3() - share).abs().element_product();
        weight * (mixed >> 8) as f32 / (1 << 24) as f32
    };
    (0..8).map(corner).sum()
}
