//! The meshes of what fights.

use framewright::glam::Vec3;
use framewright::scene::{Mesh, SceneError};

use super::faces::{Faces, plain};

/// The height of the ball on top of the pylon.
pub(super) const PYLON_TOP: f32 = 34.0;

/// Tracks, hull, turret and gun, and from far away only the hull. It faces +X.
pub(super) fn tank() -> Result<Mesh, SceneError> {
    let parts = [
        ([0.0, 0.0, 0.0], [5.2, 0.8, 3.4], 0.06),
        ([0.0, 0.8, 0.0], [4.8, 0.6, 2.8], 0.7),
        ([-0.3, 1.4, 0.0], [2.4, 0.9, 2.0], 1.0),
        ([2.6, 1.7, 0.0], [3.6, 0.4, 0.4], 0.5),
    ];
    let [near, far] = [&parts[..], &[([0.0; 3], [4.8, 1.8, 2.8], 0.7)]].map(|parts| {
        let mut faces = Faces::default();
        for &(base, size, shade) in parts {
            faces.block(
                base.into(),
                size.into(),
                Vec3::splat(shade),
                plain(Vec3::splat(0.7 * shade)),
            );
        }
        faces.finish()
    });
    near?.with_lod(far?, 0.03)
}

/// A dart that faces +X.
pub(super) fn jet() -> Result<Mesh, SceneError> {
    let (nose, back, belly) =
        (Vec3::X * 4.0, Vec3::new(-2.0, 0.8, 0.0), Vec3::new(-2.0, -0.4, 0.0));
    let [left, right] = [-2.8, 2.8].map(|z| Vec3::new(-3.0, 0.0, z));
    let mut faces = Faces::default();
    for (a, b, shade) in
        [(left, back, 1.0), (back, right, 0.7), (right, belly, 0.4), (belly, left, 0.4)]
    {
        faces.face(&[nose, a, b], plain(Vec3::splat(shade)));
    }
    faces.face(&[back, left, belly], plain(Vec3::splat(0.2)));
    faces.face(&[back, belly, right], plain(Vec3::splat(0.2)));
    faces.finish()
}

/// A mast with three coils and a ball, which throws lightning.
pub(super) fn pylon() -> Result<Mesh, SceneError> {
    let mut faces = Faces::default();
    let mast = [(5.5, 0.0), (5.0, 2.5), (2.2, 5.0), (1.0, 16.0), (0.6, PYLON_TOP)];
    faces.lathe(Vec3::ZERO, 6, &mast, plain(Vec3::new(0.3, 0.33, 0.4)));
    let glow = plain(Vec3::new(1.5, 5.0, 9.0));
    for (radius, height) in [(3.6, 20.0), (2.9, 24.0), (2.2, 28.0)] {
        faces.lathe(Vec3::Y * height, 10, &[(0.0, -0.6), (radius, 0.0), (0.0, 0.6)], &glow);
    }
    let ball = [(0.0, -2.0), (1.7, -1.0), (1.7, 1.0), (0.0, 2.0)];
    faces.lathe(Vec3::Y * PYLON_TOP, 8, &ball, plain(Vec3::new(9.0, 16.0, 20.0)));
    faces.finish()
}

/// A piece of debris, about 1 across.
pub(super) fn rock() -> Result<Mesh, SceneError> {
    let mut faces = Faces::default();
    let outline = [(0.0, -0.45), (0.5, -0.15), (0.3, 0.35), (0.0, 0.4)];
    faces.lathe(Vec3::ZERO, 4, &outline, plain(Vec3::ONE));
    faces.finish()
}
