//! The forest. Its trees are instances of a few primitives, and each has three levels of detail.

use framewright::glam::{DVec3, Quat, Vec2, Vec3};
use framewright::math::Transform;
use framewright::scene::{Material, Mesh, MeshInstance, Primitive, Scene, SceneError};

use super::faces::{Faces, around, plain};
use super::land::{Cover, Land, MEADOW};
use super::sky::{self, HAZE_BANDS};
use crate::art::generated::clouds;
use crate::battle::{BLOCK, Rng, STREET};

/// Adds a tree's crown at a level of detail, from 0 for the finest.
type Crown = fn(&mut Faces, Vec3, usize);

/// Each kind's crown, and the colour of its leaves.
const KINDS: [(Crown, [f32; 3]); 4] = [
    (fir, [0.06, 0.24, 0.1]),
    (fir, [0.15, 0.36, 0.08]),
    (beech, [0.36, 0.42, 0.06]),
    (beech, [0.75, 0.34, 0.04]),
];
/// The shares of the view's height below which a tree is drawn at levels 1 and 2.
const LOD_SIZES: [f32; 2] = [0.13, 0.055];

pub(super) fn plant(scene: &mut Scene, land: Land, rng: &mut Rng) -> Result<(), SceneError> {
    // The instances of each kind in each band of haze. They are listed block by block, since neighbours
    // in a list are culled together.
    let mut stands = KINDS.map(|_| [const { Vec::new() }; HAZE_BANDS]);
    for block in land.all.blocks() {
        let (trees, bushes, width) = match land.cover(block) {
            Cover::Town => continue,
            // No tree hides the middle of the meadow.
            Cover::Meadow if block.length() < 0.75 * MEADOW => (0, 12, BLOCK - STREET),
            Cover::Meadow => (7, 12, BLOCK - STREET),
            Cover::Wood => (22, 0, BLOCK - STREET),
            Cover::Hills => (26, 0, BLOCK),
        };
        // Kinds grow in groves.
        let grove = f64::from(clouds(block.as_vec3() / 170.0));
        for nth in 0..trees + bushes {
            let at = block + DVec3::new(rng.unit() - 0.5, 0.0, rng.unit() - 0.5) * width;
            let kind = ((6.0 * grove + rng.between(-2.6, 0.8)) as usize).min(KINDS.len() - 1);
            let size = rng.between(0.65, 1.15) as f32 * if nth < trees { 1.0 } else { 0.32 };
            let tree = MeshInstance::at(at.with_y(land.height(at)).as_vec3())
                .rotation(Quat::from_xyzw(0.0, rng.between(-1.0, 1.0) as f32, 0.0, 1.0))
                .scale(Vec3::new(size, size * rng.between(0.9, 1.25) as f32, size));
            stands[kind][sky::haze_band(at * rng.between(0.9, 1.1))].push(tree);
        }
    }

    let materials = sky::add_hazy_materials(scene, Material::default())?;
    for ((crown, leaves), stands) in KINDS.into_iter().zip(stands) {
        let mesh = scene.add_mesh(tree(crown, leaves.into())?)?;
        for (trees, &material) in stands.iter().zip(&materials).filter(|it| !it.0.is_empty()) {
            let stand = scene.add(Primitive::new(mesh, material), Transform::IDENTITY)?;
            scene.set_instances(stand, trees)?;
        }
    }
    Ok(())
}

fn tree(crown: Crown, leaves: Vec3) -> Result<Mesh, SceneError> {
    let [near, middle, far] = [0, 1, 2].map(|lod| {
        let mut faces = Faces::default();
        crown(&mut faces, leaves, lod);
        if lod == 0 {
            faces.lathe(
                Vec3::ZERO,
                4,
                &[(0.6, 0.0), (0.35, 6.0)],
                plain(Vec3::new(0.14, 0.08, 0.05)),
            );
        }
        faces.finish()
    });
    near?.with_lod(middle?, LOD_SIZES[0])?.with_lod(far?, LOD_SIZES[1])
}

/// Cones, one on another: 35, 15 or 4 triangles.
fn fir(faces: &mut Faces, leaves: Vec3, lod: usize) {
    let (cones, sides) = [(5, 7), (3, 5), (1, 4)][lod];
    for cone in 0..cones {
        let [low, high] = [0.0, 1.8].map(|it| ((cone as f32 + it) / cones as f32).min(1.0));
        let outline = [(4.8 * (1.0 - 0.9 * low), 2.0 + 15.0 * low), (0.0, 2.0 + 15.0 * high)];
        let shade = |it: Vec3| (Vec2::ZERO, leaves * (0.35 + it.y / 15.0));
        faces.lathe(Vec3::ZERO, sides, &outline, shade);
    }
}

/// A ball of leaves, which from near has smaller ones around it: 96, 20 or 8 triangles.
fn beech(faces: &mut Faces, leaves: Vec3, lod: usize) {
    let shade = |it: Vec3| (Vec2::ZERO, leaves * (it.y / 11.0));
    let mut ball = |middle, radius: f32, sides| {
        let outline = [(0.0, -0.9), (0.95, -0.4), (0.8, 0.55), (0.0, 1.0)];
        faces.lathe(middle, sides, &outline.map(|(out, up)| (out * radius, up * radius)), shade);
    };
    match lod {
        0 => {
            ball(Vec3::Y * 9.5, 3.8, 6);
            (0..3).for_each(|n| {
                ball((around(n as f32 / 3.0) * 2.6).with_y(5.8 + 0.8 * n as f32), 3.0, 6)
            });
        }
        1 => ball(Vec3::Y * 7.8, 5.3, 5),
        _ => faces.lathe(Vec3::ZERO, 4, &[(0.0, 1.0), (6.0, 8.0), (0.0, 13.5)], shade),
    }
}
