//! Plays each effect file that it is given, and prints the world's state hash. The table is the same on
//! every platform, and with any number of workers.
//!
//! `cargo run -p framewright --example state_hashes -- WORKERS FILE...`

use std::error::Error;

use framewright::World;
use framewright::glam::{DVec3, Quat, Vec3};
use framewright::jobs::Scheduler;
use framewright::math::Transform;
use framewright::particles::{GpuEmitters, InstanceDesc};

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let workers = arguments.next().ok_or("usage: state_hashes WORKERS FILE...")?;
    let scheduler = Scheduler::new(workers.parse()?)?;
    for file in arguments {
        let mut world = World::<()>::new();
        world.effects.set_gpu_emitters(GpuEmitters::Skipped);
        let effect = world.effects.load(&file)?;
        let instance = world.effects.spawn(effect, InstanceDesc::default().seed(7))?;
        for frame in 0..45 {
            // The path takes no sine or cosine, which differ between platforms' libraries.
            let position = DVec3::new(0.1 * f64::from(frame), 1.0, 0.0);
            let place = Transform::new(position, Quat::from_xyzw(0.0, 0.6, 0.0, 0.8), Vec3::ONE);
            world.effects.set_transform(instance, place)?;
            world.run_frame(&scheduler, &mut (), 1.0 / 30.0)?;
        }
        let particles = world.effects.stats().particles;
        println!("{:016x} {particles:>6} particles  {file}", world.state_hash());
    }
    Ok(())
}
