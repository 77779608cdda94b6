//! The part of the demo that never moves, and so is uploaded once.

use framewright::glam::{DVec3, Quat, Vec3};
use framewright::math::Transform;
use framewright::scene::{Material, MaterialId, MeshId, Primitive, Scene, SceneError};

use super::shapes;
use crate::battle::{BLOCK, Grid, Rng, STREET};

const STOREYS: [u32; 7] = [2, 3, 4, 6, 8, 12, 16];
const WALLS: [[f32; 4]; 5] = [
    [0.85, 0.78, 0.66, 1.0],
    [0.72, 0.36, 0.25, 1.0],
    [0.88, 0.88, 0.86, 1.0],
    [0.42, 0.56, 0.68, 1.0],
    [0.85, 0.62, 0.36, 1.0],
];
const LEAVES: [[f32; 4]; 3] =
    [[0.10, 0.36, 0.08, 1.0], [0.22, 0.45, 0.08, 1.0], [0.55, 0.36, 0.05, 1.0]];

/// What the city is put together from.
struct Kit {
    paved: Primitive,
    park: Primitive,
    buildings: Vec<MeshId>,
    walls: Vec<MaterialId>,
    trees: Vec<Primitive>,
}

impl Kit {
    fn new(scene: &mut Scene) -> Result<Self, SceneError> {
        let (lot, tree) = (scene.add_mesh(shapes::lot()?)?, scene.add_mesh(shapes::tree()?)?);
        let facade = scene.add_texture(shapes::facade()?)?;
        let mut ground = |middle| {
            let texture = scene.add_texture(shapes::ground(middle)?)?;
            Ok(Primitive::new(lot, scene.add_material(Material::default().texture(texture))?))
        };
        let (paved, park) = (ground([150, 146, 140])?, ground([104, 150, 74])?);
        let buildings = STOREYS.map(|storeys| scene.add_mesh(shapes::building(storeys)?));
        let walls = WALLS.map(|color| scene.add_material(Material::new(color).texture(facade)));
        let trees = LEAVES.map(|color| {
            Ok(Primitive::new(tree, scene.add_material(Material::new(color))?).draw_distance(600.0))
        });
        Ok(Self {
            paved,
            park,
            buildings: buildings.into_iter().collect::<Result<_, _>>()?,
            walls: walls.into_iter().collect::<Result<_, _>>()?,
            trees: trees.into_iter().collect::<Result<_, _>>()?,
        })
    }

    fn plant(&self, scene: &mut Scene, at: DVec3, rng: &mut Rng) -> Result<(), SceneError> {
        let size = Vec3::splat(rng.between(0.7, 1.2) as f32);
        scene.add(rng.pick(&self.trees), Transform::new(at, Quat::IDENTITY, size)).map(drop)
    }
}

pub(super) fn build(scene: &mut Scene, grid: Grid, rng: &mut Rng) -> Result<(), SceneError> {
    let kit = Kit::new(scene)?;
    let blocks = -grid.half_blocks..grid.half_blocks;
    let edge = (BLOCK - STREET) / 2.0;
    for (x, z) in blocks.clone().flat_map(|x| blocks.clone().map(move |z| (x, z))) {
        let middle = DVec3::new(f64::from(x) + 0.5, 0.0, f64::from(z) + 0.5) * BLOCK;
        // A park lies around the origin, where the camera looks.
        let is_park = middle.length() < BLOCK || rng.unit() < 0.08;
        scene
            .add(if is_park { kit.park } else { kit.paved }, Transform::from_translation(middle))?;

        for (a, b) in [(1.0, 1.0), (1.0, -1.0), (-1.0, 1.0), (-1.0, -1.0)] {
            kit.plant(scene, middle + DVec3::new(a + b, 0.0, a - b) * (edge - 1.0) / 2.0, rng)?;
            if is_park {
                for _ in 0..4 {
                    let at =
                        DVec3::new(a * rng.between(2.0, 16.0), 0.0, b * rng.between(2.0, 16.0));
                    kit.plant(scene, middle + at, rng)?;
                }
                continue;
            }
            // Houses are low near the park, so that the streets there can be seen.
            let tallest = (middle.length() / 45.0).min(STOREYS.len() as f64) as usize;
            let building =
                Primitive::new(rng.pick(&kit.buildings[..tallest]), rng.pick(&kit.walls));
            let size = Vec3::new(rng.between(0.9, 1.15) as f32, 1.0, rng.between(0.9, 1.15) as f32);
            let at = middle + DVec3::new(a, 0.0, b) * 9.0;
            scene.add(building, Transform::new(at, Quat::IDENTITY, size))?;
        }
    }
    Ok(())
}
