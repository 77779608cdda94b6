//! The city. Each house is a primitive that never moves, and so is uploaded once.

use framewright::glam::{DVec3, Quat, Vec2, Vec3};
use framewright::math::Transform;
use framewright::scene::{Material, Mesh, Primitive, Scene, SceneError, Texture};

use super::faces::{self, Faces, plain};
use super::land::{Cover, Land, MEADOW};
use super::sky;
use crate::battle::Rng;

/// The height of a storey, and the width of a window's bay.
const STOREY: f32 = 3.5;
/// The bays and the storeys in the facade's texture.
const BAYS: f32 = 16.0;
const HOUSE_STOREYS: [u32; 6] = [3, 4, 6, 8, 11, 15];
const TOWER_STOREYS: [u32; 3] = [22, 32, 46];
const WALLS: [[f32; 3]; 4] =
    [[0.9, 0.78, 0.62], [0.8, 0.42, 0.3], [0.9, 0.9, 0.9], [0.5, 0.62, 0.75]];
/// Towers stand around this point.
const DOWNTOWN: DVec3 = DVec3::new(210.0, 0.0, -800.0);
/// A material's glow has no texture. So the facade's walls are dark, and its material multiplies them
/// back up, which leaves the lit windows this much brighter than white.
const WINDOW_GAIN: f32 = 10.0;

pub(super) fn build(scene: &mut Scene, land: Land, rng: &mut Rng) -> Result<(), SceneError> {
    let facade = scene.add_texture(facade()?)?;
    let walls = Material::new(Vec3::splat(WINDOW_GAIN).extend(1.0)).texture(facade);
    let walls = sky::add_hazy_materials(scene, walls)?;
    let (mut houses, mut towers) = (Vec::new(), Vec::new());
    for (storeys, color) in HOUSE_STOREYS.into_iter().flat_map(|it| WALLS.map(|color| (it, color)))
    {
        houses.push(scene.add_mesh(building(&[(4, storeys)], color.into(), rng)?)?);
    }
    for (storeys, color) in TOWER_STOREYS.into_iter().flat_map(|it| WALLS.map(|color| (it, color)))
    {
        let tiers = [(9, storeys * 2 / 3), (7, storeys / 4), (4, storeys / 8)];
        towers.push(scene.add_mesh(building(&tiers, color.into(), rng)?)?);
    }

    for block in land.all.blocks().filter(|&it| land.cover(it) == Cover::Town) {
        let material = walls[sky::haze_band(block)];
        if block.distance(DOWNTOWN) < rng.between(0.0, 400.0)
            || block.length() > 500.0 && rng.unit() < 0.02
        {
            let tower = Primitive::new(rng.pick(&towers), material);
            scene.add(tower, Transform::from_translation(block))?;
            continue;
        }
        // Houses are low near the meadow, so that the streets there can be seen.
        let heights = (2 + ((block.length() - MEADOW) / 55.0) as usize).min(HOUSE_STOREYS.len());
        for (x, z) in [(9.0, 9.0), (9.0, -9.0), (-9.0, 9.0), (-9.0, -9.0)] {
            let house = Primitive::new(rng.pick(&houses[..heights * WALLS.len()]), material);
            let size = Vec3::new(rng.between(1.0, 1.28) as f32, 1.0, rng.between(1.0, 1.28) as f32);
            scene
                .add(house, Transform::new(block + DVec3::new(x, 0.0, z), Quat::IDENTITY, size))?;
        }
    }
    Ok(())
}

/// Tiers of so many bays and storeys, one on another, with a hut on top. It is darker toward the street.
fn building(tiers: &[(u32, u32)], color: Vec3, rng: &mut Rng) -> Result<Mesh, SceneError> {
    let (mut faces, mut base) = (Faces::default(), Vec3::ZERO);
    for &(bays, storeys) in tiers {
        let size = Vec3::new(bays as f32, storeys as f32, bays as f32) * STOREY;
        // Each starts at another window, so that other ones are lit.
        let first = Vec2::new(rng.unit() as f32, rng.unit() as f32).map(|it| (it * BAYS).floor());
        faces.block(base, size, Vec3::splat(0.4), |corner: Vec3| {
            let uv = (first + Vec2::new(corner.x + corner.z, -corner.y) / STOREY) / BAYS;
            (uv, color * if corner.y > 0.0 { 1.0 } else { 0.45 })
        });
        base.y += size.y;
    }
    let hut = base + Vec3::new(2.0, 0.0, -1.5);
    faces.block(hut, Vec3::new(5.0, 2.2, 4.0), Vec3::splat(0.55), plain(0.8 * color));
    faces.finish()
}

/// Rows of windows, of which some are lit.
fn facade() -> Result<Texture, SceneError> {
    faces::texture([128, 128], |uv| {
        let (bay, within) = ((uv * BAYS).as_uvec2(), (uv * BAYS).fract() - 0.5);
        match Rng(u64::from(bay.x * 100 + bay.y)).unit() {
            _ if within.x.abs() > 0.25 || within.y.abs() > 0.25 => [72; 3],
            ..0.09 => [255, 176, 70],
            ..0.18 => [200, 130, 50],
            _ => [30, 36, 46],
        }
    })
}
