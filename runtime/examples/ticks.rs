//! A controller, a movement and a pawn tick, with a physics step that overlaps other work.
//!
//! Run it with `cargo run -p framewright --example ticks`.

use std::mem::swap;

use framewright::jobs::Scheduler;
use framewright::tick::TickGroup::{DuringPhysics, EndPhysics, StartPhysics};
use framewright::tick::{Prepared, TickDesc, Ticks};

#[derive(Default)]
struct Game {
    throttle: f32,
    speed: f32,
    /// The position of each body. The player's is first.
    bodies: Vec<f32>,
    pawn: f32,
    thoughts: u32,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut ticks = Ticks::<Game>::new();
    let controller = ticks.add_tick(TickDesc::new("controller"), |game, _| game.throttle = 1.0)?;
    let movement = ticks.add_tick(TickDesc::new("movement").after(controller), |game, tick| {
        game.speed += game.throttle * tick.dt;
    })?;
    // Physics takes the bodies to a worker, and hands them back at the close of EndPhysics.
    let physics = ticks.add_concurrent_tick(
        TickDesc::new("physics").group(StartPhysics).end_group(EndPhysics).after(movement),
        (Vec::new(), 0.0),
        |(bodies, speed), game, _| {
            swap(bodies, &mut game.bodies);
            *speed = game.speed;
            Prepared::Run
        },
        |(bodies, speed), tick| bodies.iter_mut().for_each(|body| *body += *speed * tick.dt),
        |(bodies, _), game, _| swap(bodies, &mut game.bodies),
    )?;
    // The game thread thinks meanwhile. The pawn needs the result, so it is demoted past physics.
    ticks.add_tick(TickDesc::new("ai").group(DuringPhysics), |game, _| game.thoughts += 1)?;
    ticks.add_tick(TickDesc::new("pawn").after(physics), |game, _| game.pawn = game.bodies[0])?;

    let scheduler = Scheduler::new(1)?;
    let mut game = Game { bodies: vec![0.0; 1000], ..Game::default() };
    for _ in 0..120 {
        ticks.run_frame(&scheduler, &mut game, 1.0 / 60.0)?;
    }
    print!("{}", ticks.explain());
    println!(
        "after {} s and {} thoughts, the pawn is at {:.2} m",
        ticks.time(),
        game.thoughts,
        game.pawn
    );
    Ok(())
}
