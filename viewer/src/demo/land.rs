//! The map, which says what covers each block, and the ground: streets on the plain, and hills beyond.

use framewright::glam::{DVec3, Vec2, Vec3, Vec3Swizzles};
use framewright::math::Transform;
use framewright::scene::{Material, Primitive, Scene, SceneError, Texture};

use super::faces::{self, Faces, plain, rectangle};
use super::sky::{self, HAZE_BANDS};
use crate::art::generated::{clouds, ramp};
use crate::battle::{BLOCK, Grid, STREET};

/// Around the origin, where the camera looks, the land is open for so many metres.
pub(super) const MEADOW: f64 = 130.0;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cover {
    Town,
    Meadow,
    /// Trees between the streets of the battlefield.
    Wood,
    /// Trees beyond it, with no streets.
    Hills,
}

/// The city lies toward +X, and the forest toward -X.
#[derive(Clone, Copy)]
pub(super) struct Land {
    pub(super) all: Grid,
    /// The blocks that the battle is fought in.
    pub(super) field: Grid,
}

impl Land {
    /// About how far a place is from the city's edge. It is negative within the city.
    fn outside_town(at: DVec3) -> f64 {
        0.6 * (at.z + BLOCK).max(0.0) - at.x
    }

    fn outside_field(self, at: DVec3) -> f64 {
        at.xz().abs().max_element() - self.field.half_width()
    }

    pub(super) fn cover(self, block: DVec3) -> Cover {
        match block {
            _ if block.length() < MEADOW => Cover::Meadow,
            _ if Self::outside_town(block) < 0.0 => Cover::Town,
            _ if self.outside_field(block) < 0.0 => Cover::Wood,
            _ => Cover::Hills,
        }
    }

    /// The height of the ground. It is zero wherever there are streets, and at the edge of the map.
    pub(super) fn height(self, at: DVec3) -> f64 {
        let from_streets = Self::outside_town(at).min(self.outside_field(at));
        let from_edge = self.all.half_width() - at.xz().abs().max_element();
        let rise =
            ramp(BLOCK as f32, 520.0, from_streets as f32) * ramp(0.0, 300.0, from_edge as f32);
        if rise == 0.0 { 0.0 } else { f64::from(rise * 210.0 * clouds(at.as_vec3() / 520.0)) }
    }

    /// Each block with streets is a primitive. The hills are one mesh for each band of haze.
    pub(super) fn add_ground(self, scene: &mut Scene) -> Result<(), SceneError> {
        let size = Vec3::splat(BLOCK as f32);
        let mut lot = Faces::default();
        lot.face(&rectangle(Vec3::ZERO, size), |it: Vec3| ((it / size).xz() + 0.5, Vec3::ONE));
        let lot = scene.add_mesh(lot.finish()?)?;
        let [paved, grassy] = [paved_lot()?, grassy_lot()?].map(|texture| {
            let texture = scene.add_texture(texture)?;
            sky::add_hazy_materials(scene, Material::default().texture(texture))
        });
        let (paved, grassy, mut hills) =
            (paved?, grassy?, [(); HAZE_BANDS].map(|()| Faces::default()));

        for block in self.all.blocks() {
            let (cover, band) = (self.cover(block), sky::haze_band(block));
            if cover == Cover::Hills {
                let lift = |it: Vec3| it.with_y(self.height(it.as_dvec3()) as f32);
                hills[band].face(&rectangle(block.as_vec3(), size).map(lift), plain(Vec3::ONE));
            } else {
                let material = if cover == Cover::Town { paved[band] } else { grassy[band] };
                scene.add(Primitive::new(lot, material), Transform::from_translation(block))?;
            }
        }
        let moss = sky::add_hazy_materials(scene, Material::new([0.05, 0.11, 0.03, 1.0]))?;
        for (faces, material) in hills.into_iter().zip(moss).filter(|it| !it.0.is_empty()) {
            let mesh = scene.add_mesh(faces.finish()?)?;
            scene.add(Primitive::new(mesh, material), Transform::IDENTITY)?;
        }
        Ok(())
    }
}

/// How many metres a point of a block's texture is from the middles of the nearest street and the next.
fn from_streets(uv: Vec2) -> (f32, f32) {
    let distances = (0.5 - (uv - 0.5).abs()) * BLOCK as f32;
    (distances.min_element(), distances.max_element())
}

/// A block with half a street on each side, which has markings and a pavement.
fn paved_lot() -> Result<Texture, SceneError> {
    let kerb = (STREET / 2.0) as f32;
    faces::texture([128, 128], |uv| {
        let (across, along) = from_streets(uv);
        let crossing = (kerb..kerb + 3.0).contains(&along) && across % 1.75 > 0.875;
        let dash = along > kerb + 5.0 && across < 0.25 && along % 6.0 > 3.0;
        match across {
            _ if across > kerb + 2.5 => [96, 94, 92],
            _ if across > kerb - 1.0 => [150, 146, 140],
            _ if crossing || dash => [205, 202, 185],
            _ => [72, 72, 78],
        }
    })
}

/// A block of grass, with half a dirt road on each side.
fn grassy_lot() -> Result<Texture, SceneError> {
    faces::texture([128, 128], |uv| {
        let (across, patches) = (from_streets(uv).0, clouds((uv * 11.0).extend(0.5)));
        let grass = Vec3::new(58.0, 100.0, 52.0)
            .lerp(Vec3::new(112.0, 128.0, 62.0), ramp(0.2, 0.8, patches));
        let ruts = ramp(0.9, 0.2, ((across - 3.5).abs() - 1.3).abs());
        let dirt = Vec3::new(122.0, 108.0, 88.0) * (0.9 + 0.2 * patches - 0.2 * ruts);
        dirt.lerp(grass, ramp(5.0, 7.0, across + 3.0 * (patches - 0.5)))
            .to_array()
            .map(|it| it as u8)
    })
}
