//! An engine on wgpu that draws frame packets itself: opaque primitives in their materials' colours,
//! and sprites. It plays one second, and saves the last frame.

mod gpu;
mod painter;
mod primitives;
mod sprites;

use anyhow::Result;
use framewright::effect::Effect;
use framewright::glam::{DVec3, Quat, Vec3};
use framewright::math::Transform;
use framewright::particles::{GpuEmitters, InstanceDesc};
use framewright::scene::{Lighting, Material, Mesh, Primitive, View};
use framewright::{World, jobs::Scheduler, packet::FramePacket, tick::TickDesc};

const FOUNTAIN: &str = r#"Effect(version: 1, emitters: [Emitter(
    name: "water", capacity: 2000, update: [Gravity], renderers: [Sprite(blend: Alpha)],
    spawn: [Rate(1000), Lifetime(1.5), Cone(angle: 10, speed: 7), Size(0.12), Color((0.1, 0.4, 1))],
)])"#;

fn main() -> Result<()> {
    let path = std::env::args_os().nth(1).unwrap_or("frame.png".into());
    let gpu = pollster::block_on(gpu::Gpu::new())?;
    let mut painter = painter::Painter::new(&gpu);
    let (scheduler, mut world) = (Scheduler::builder().build()?, stage()?);

    let (mut cube_x, mut packet) = (-3.0, FramePacket::default());
    for _ in 0..60 {
        world.run_frame(&scheduler, &mut cube_x, 1.0 / 60.0)?;
        world.write_packet(&scheduler, &mut packet);
        painter.paint(&gpu, &packet)?;
    }
    Ok(gpu.picture()?.save(path)?)
}

/// A world whose game state is where the cube is.
fn stage() -> Result<World<f64>> {
    let mut world = World::new();
    // Only the Vulkan backend simulates on the GPU.
    world.effects.set_gpu_emitters(GpuEmitters::OnCpu);
    let fountain = world.effects.add(&Effect::from_bytes(FOUNTAIN.as_bytes())?)?;
    world.effects.spawn(fountain, InstanceDesc::at(Transform::from_xyz(1.5, 0.0, 0.0)))?;

    let scene = &mut world.scene;
    let lens = View::perspective(0.8, 640.0 / 360.0, 0.1, 100.0);
    scene.add_view(lens.looking(DVec3::new(0.0, 2.5, 6.0), DVec3::Y))?;
    scene.set_lighting(Lighting::new(Vec3::new(0.0, 0.8, 0.6), Vec3::ONE, Vec3::splat(0.2)))?;
    let mesh = scene.add_mesh(Mesh::cube())?;
    let mut add_box = |color: [f32; 4], place| {
        let material = scene.add_material(Material::new(color))?;
        scene.add(Primitive::new(mesh, material), place)
    };
    let slab = Transform::new(-0.5 * DVec3::Y, Quat::IDENTITY, Vec3::new(8.0, 1.0, 4.0));
    add_box([0.2, 0.3, 0.2, 1.0], slab)?;
    let cube = add_box([0.9, 0.1, 0.05, 1.0], Transform::IDENTITY)?;

    world.add_tick(TickDesc::new("slide"), move |x, tick| {
        *x += 1.5 * f64::from(tick.dt);
        let place = Transform::from_xyz(*x, 0.25, 0.0);
        tick.scene.set_transform(cube, place).expect("the cube is never removed");
    })?;
    Ok(world)
}
