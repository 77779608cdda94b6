//! The dusk: its light, the sky, the mountains on the horizon, and the haze before all that is far.

use framewright::glam::{DVec3, Vec2, Vec3};
use framewright::math::Transform;
use framewright::scene::{Lighting, Material, MaterialId, Primitive, Scene, SceneError, Wrap};

use super::faces::{self, Faces, around};
use crate::art::generated::{clouds, ramp};

pub(super) const HAZE: Vec3 = Vec3::new(0.2, 0.115, 0.15);
pub(super) const HAZE_BANDS: usize = 8;
/// The width of a band, in metres.
const BAND: f64 = 170.0;
const TO_SUN: Vec3 = Vec3::new(-0.87, 0.22, -0.42);
/// The sky's texture reaches up to this slope above the horizon.
const SKY_SLOPE: f32 = 0.4;

/// The built-in shading has no fog. But the camera stays near the origin, so what stands still can have
/// a paler material in each band around that.
pub(super) fn haze_band(at: DVec3) -> usize {
    ((at.length() / BAND - 0.7) as usize).min(HAZE_BANDS - 1)
}

/// Adds a copy of a material for each band, from the nearest on.
pub(super) fn add_hazy_materials(
    scene: &mut Scene,
    clear: Material,
) -> Result<Vec<MaterialId>, SceneError> {
    let hazy = (0..HAZE_BANDS).map(|band| {
        let share = 0.012 * (band * (band + 1)) as f32 + 0.015 * band as f32;
        let mut material = clear.emissive(HAZE * share);
        material.base_color *= Vec3::splat(1.0 - share).extend(1.0);
        scene.add_material(material)
    });
    hazy.collect()
}

/// Lights the scene, and puts the sky and the mountains around a land of this half width.
pub(super) fn add(scene: &mut Scene, half_width: f64) -> Result<(), SceneError> {
    let (sun, ambient) = (Vec3::new(1.35, 0.62, 0.24), Vec3::new(0.1, 0.125, 0.22));
    scene.set_lighting(Lighting::new(TO_SUN, sun, ambient))?;

    let radius = (3.0 * half_width as f32).max(4000.0);
    let sky = faces::texture([384, 96], sky_color)?.with_wrap(Wrap::Repeat, Wrap::Clamp);
    let sky = Material::default().texture(scene.add_texture(sky)?);
    for (faces, material) in [(mountains(radius), Material::default()), (dome(2.0 * radius), sky)] {
        let (mesh, material) =
            (scene.add_mesh(faces.finish()?)?, scene.add_material(material.unlit(true))?);
        scene.add(Primitive::new(mesh, material), Transform::IDENTITY)?;
    }
    Ok(())
}

/// The shares of a turn at which each of so many sides starts and ends.
fn sides(count: u32) -> impl Iterator<Item = [f32; 2]> {
    (0..count).map(move |n| [n, n + 1].map(|it| it as f32 / count as f32))
}

/// A wall with the sky's texture, and a roof in the colour of its top row.
fn dome(radius: f32) -> Faces {
    let (mut faces, up) = (Faces::default(), Vec3::Y * SKY_SLOPE * radius);
    for [start, end] in sides(32) {
        let [a, b] = [start, end].map(|it| around(it) * radius);
        let paint = |it: Vec3| {
            let across = if it.with_y(0.0) == a { start } else { end };
            (Vec2::new(across, 1.0 - it.y / up.y), Vec3::ONE)
        };
        faces.face(&[b, a, a + up, b + up], paint);
        faces.face(&[b + up, a + up, up], paint);
    }
    faces
}

/// Two ranges, of which the farther is paler. Both stand in the haze.
fn mountains(radius: f32) -> Faces {
    let mut faces = Faces::default();
    for (distance, slope, color) in
        [(1.0, 0.05, [0.12, 0.07, 0.125]), (1.4, 0.085, [0.24, 0.11, 0.15])]
    {
        for ends in sides(256) {
            let [a, b] = ends.map(|it| around(it) * radius * distance);
            let peak = |it: Vec3| {
                it.with_y(it.length() * slope * (1.5 * clouds(it * 7.0 / radius) - 0.2).max(0.05))
            };
            let paint = |it: Vec3| (Vec2::ZERO, if it.y > 0.0 { color.into() } else { HAZE });
            faces.face(&[b, a, peak(a), peak(b)], paint);
        }
    }
    faces
}

/// It glows toward the sun and the horizon, and has long clouds.
fn sky_color(uv: Vec2) -> [u8; 3] {
    let (direction, height) = (around(uv.x), 1.0 - uv.y);
    let sunward = ramp(-0.45, 1.0, direction.dot(TO_SUN.with_y(0.0).normalize()));
    let low = Vec3::new(170.0, 104.0, 120.0).lerp(Vec3::new(255.0, 190.0, 96.0), sunward);
    let middle = Vec3::new(76.0, 70.0, 118.0).lerp(Vec3::new(176.0, 98.0, 108.0), sunward);
    let clear = low
        .lerp(middle, ramp(0.0, 0.36, height))
        .lerp(Vec3::new(30.0, 38.0, 82.0), ramp(0.15, 0.8, height));
    let cloud = ramp(0.5, 0.75, clouds((direction * 4.0).with_y(22.0 * height.sqrt())))
        * ramp(0.95, 0.5, height);
    let lit = Vec3::new(255.0, 150.0, 100.0)
        .lerp(Vec3::new(84.0, 58.0, 92.0), ramp(0.0, 0.75, height + 0.3 * (1.0 - sunward)));
    clear.lerp(lit, 0.7 * cloud).to_array().map(|it| it as u8)
}
