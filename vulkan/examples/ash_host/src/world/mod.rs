//! A world that streams in and out around a moving camera, in the engine's own materials.

mod assets;
mod shading;
mod shadow_map;
mod tiles;

use std::f32::consts::FRAC_PI_2;

use anyhow::Result;
use framewright::glam::{DVec3, Mat4, Vec3};
use framewright::jobs::Scheduler;
use framewright::math::Transform;
use framewright::packet::FramePacket;
use framewright::scene::{Lighting, Material, Primitive, Scene, View};

use shading::{Shading, Views};
use tiles::Tiles;

/// The camera takes so many frames to arrive.
const TRAVEL: u32 = 60;
const TO_SUN: Vec3 = Vec3::new(-0.6, 0.8, 0.0);

/// Plays until the camera has arrived and all around it has loaded, and returns the last frame.
pub fn play(scheduler: &Scheduler) -> Result<image::RgbaImage> {
    let (mut scene, mut packet) = (Scene::default(), FramePacket::default());
    scene.set_lighting(Lighting::new(TO_SUN, Vec3::splat(0.8), Vec3::splat(0.2)))?;
    let arm = Primitive::new(
        scene.add_mesh(assets::arm()?)?,
        scene.add_material(Material::new([0.9, 0.1, 0.05, 1.0]))?,
    );
    scene.add(arm, Transform::from_xyz(-1.0, 0.0, 0.0))?;
    let lens = View::perspective(0.8, 640.0 / 360.0, 0.1, f32::INFINITY);
    let camera = scene.add_view(lens)?;
    let sun_lens = View::orthographic(16.0, 16.0, 0.0, 20.0).lod_view(camera);
    let views = Views { camera, sun: scene.add_view(sun_lens)? };

    let mut shading = Shading::new(scheduler)?;
    let (mut tiles, mut most_bytes) = (Tiles::new(shading.renderer.residency()), 0);
    for frame in 0.. {
        let progress = frame.min(TRAVEL) as f32 / TRAVEL as f32;
        let focus = DVec3::X * f64::from(progress - 1.0) * 30.0;
        scene
            .set_view(camera, lens.looking(focus + DVec3::new(0.0, 2.5, 6.0), focus + DVec3::Y))?;
        scene.set_view(views.sun, sun_lens.looking(focus + 10.0 * TO_SUN.as_dvec3(), focus))?;
        let is_loaded = tiles.update(&mut scene, focus.x)?;

        let elbow = Mat4::from_translation(Vec3::Y);
        let joints =
            [Mat4::IDENTITY, elbow * Mat4::from_rotation_z(progress * FRAC_PI_2) * elbow.inverse()];
        let stats = shading.paint(scene.lend_packet(scheduler, &mut packet), views, joints)?;
        most_bytes = most_bytes.max(stats.asset_bytes);
        if is_loaded && frame >= TRAVEL {
            break;
        }
    }
    println!(
        "{} primitives remain, and no frame uploaded over {most_bytes} bytes of assets",
        scene.len()
    );
    shading.frames.picture()
}
