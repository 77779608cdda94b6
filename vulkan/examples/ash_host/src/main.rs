//! An engine on raw Vulkan that keeps its own device, allocator, render pass and threads. It draws
//! its own floor in one pass with Framewright's primitives and effects, and saves the last frame.
//! With `--world` it shows a streamed world in its own materials instead.

mod device;
mod floor;
mod frames;
mod painter;
mod target;
mod threads;
mod world;

use anyhow::Result;
use framewright::effect::Effect;
use framewright::glam::{DVec3, Quat, Vec3};
use framewright::jobs::Scheduler;
use framewright::math::Transform;
use framewright::packet::{self, PacketSender};
use framewright::particles::InstanceDesc;
use framewright::scene::{Lighting, Material, Mesh, Primitive, PrimitiveId, View};
use framewright::{World, tick::TickDesc};

use painter::Painter;

const FOUNTAIN: &str = r#"Effect(version: 1, emitters: [Emitter(
    name: "water", capacity: 2000, target: Gpu, update: [Gravity], renderers: [Sprite(blend: Alpha)],
    spawn: [Rate(1000), Lifetime(1.5), Cone(angle: 10, speed: 7), Size(0.12), Color((0.1, 0.4, 1))],
)])"#;

struct Game {
    cube: DVec3,
}

fn main() -> Result<()> {
    let mut arguments = std::env::args_os().skip(1).peekable();
    let shows_world = arguments.next_if_eq("--world").is_some();
    let path = arguments.next().unwrap_or("frame.png".into());
    let scheduler = Scheduler::builder().workers(2).host_threads(threads::Pool::new(2)).build()?;
    if shows_world {
        return Ok(world::play(&scheduler)?.save(path)?);
    }
    let mut world = World::new();
    let floor = populate(&mut world)?;

    let (sender, receiver) = packet::channel();
    let mut painter = Painter::new(&scheduler, floor)?;
    let render_thread = std::thread::spawn(move || {
        while let Some(packet) = receiver.recv() {
            painter.paint(&packet)?;
            receiver.recycle(packet);
        }
        painter.frames.picture()
    });
    let played = play(&mut world, &scheduler, sender);
    render_thread.join().expect("the render thread does not panic")?.save(path)?;
    played
}

/// Plays one second. The render thread draws each frame while this one simulates the next.
fn play(world: &mut World<Game>, scheduler: &Scheduler, sender: PacketSender) -> Result<()> {
    let mut game = Game { cube: DVec3::new(-3.0, 0.25, 0.0) };
    for _ in 0..60 {
        world.run_frame(scheduler, &mut game, 1.0 / 60.0)?;
        let mut packet = sender.spare();
        world.write_packet(scheduler, &mut packet);
        sender.wait_until_taken();
        sender.send(packet)?;
    }
    Ok(())
}

/// Returns the floor, which is a primitive with no mesh: the engine draws it.
fn populate(world: &mut World<Game>) -> Result<PrimitiveId> {
    let scene = &mut world.scene;
    let lens = View::perspective(0.8, 640.0 / 360.0, 0.1, f32::INFINITY);
    scene.add_view(lens.looking(DVec3::new(0.0, 2.5, 6.0), DVec3::Y))?;
    scene.set_lighting(Lighting::new(Vec3::new(0.0, 0.8, 0.6), Vec3::ONE, Vec3::splat(0.2)))?;
    let red = scene.add_material(Material::new([0.9, 0.1, 0.05, 1.0]))?;
    let mesh = scene.add_mesh(Mesh::cube())?;
    let cube = scene.add(Primitive::new(mesh, red), Transform::IDENTITY)?;
    let green = Primitive::default().custom([0.2, 0.3, 0.2, 1.0, 0.0, 0.0, 0.0, 0.0]);
    let stretched = Transform::new(DVec3::ZERO, Quat::IDENTITY, Vec3::new(8.0, 1.0, 4.0));
    let floor = scene.add(green, stretched)?;

    world.add_tick(TickDesc::new("slide"), move |game, tick| {
        game.cube.x += 1.5 * f64::from(tick.dt);
        let place = Transform::from_translation(game.cube);
        tick.scene.set_transform(cube, place).expect("the cube is never removed");
    })?;
    let fountain = world.effects.add(&Effect::from_bytes(FOUNTAIN.as_bytes())?)?;
    world.effects.spawn(fountain, InstanceDesc::at(Transform::from_xyz(1.5, 0.0, 0.0)))?;
    Ok(floor)
}
