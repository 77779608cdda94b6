//! A host that keeps 100,000 units in its own arrays, and feeds their FX in bulk at 15 Hz.
//!
//! Run it with `cargo run --release -p framewright --example crowd`.

use framewright::effect::Effect;
use framewright::fx::{FxDesc, FxState, Parent, SubtypeDesc};
use framewright::glam::{DVec3, Vec3};
use framewright::tick::{FixedRate, TickDesc};
use framewright::{World, jobs::Scheduler};

const UNITS: usize = 100_000;
const EXHAUST: u16 = 0;

/// The host's own data. A unit's index is the unique id of its FX.
struct Army {
    positions: Vec<DVec3>,
    velocities: Vec<Vec3>,
}

impl Army {
    fn engine(&self, unit: usize) -> FxState {
        let body = Parent::at(self.positions[unit]).velocity(self.velocities[unit]);
        FxState::on(body, Vec3::new(0.0, 1.0, 2.0))
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (mut world, scheduler) = (World::<Army>::new(), Scheduler::new(1)?);
    world.ticks.set_fixed_rate(Some(FixedRate::hertz(15.0).sub_frames(4)))?;
    let exhaust = world.effects.add(&Effect::from_ron(include_str!("../effects/exhaust.ron"))?)?;
    world.fx.define(&mut world.effects, EXHAUST, SubtypeDesc::new(exhaust))?;

    let mut army = Army {
        positions: (0..UNITS)
            .map(|n| DVec3::new((n % 400) as f64, 0.0, (n / 400) as f64) * 4.0)
            .collect(),
        velocities: (0..UNITS).map(|n| Vec3::NEG_Z * (2 + n % 5) as f32).collect(),
    };
    for unit in 0..UNITS {
        world.fx.activate(FxDesc::attached(unit as u64, EXHAUST, army.engine(unit)))?;
    }

    // The work of a step is spread over its frames. The FX processor follows the last.
    world.add_tick(TickDesc::new("march").sub_frame(0), |army, tick| {
        let units = (&mut army.positions[..], &army.velocities[..]);
        tick.scheduler
            .for_each(units, |(position, velocity)| *position += (*velocity * tick.dt).as_dvec3());
    })?;
    world.add_tick(TickDesc::new("backfire").sub_frame(1), |army, tick| {
        for unit in (tick.ticks.fixed_step_count() as usize % 100..UNITS).step_by(100) {
            let burst = FxDesc::burst((UNITS + unit) as u64, EXHAUST, army.engine(unit));
            tick.fx.activate(burst).expect("the last step's bursts have been delivered");
        }
    })?;
    world.add_tick(TickDesc::new("feed").sub_frame(2), |army, tick| {
        let fed =
            tick.fx.update_all(tick.scheduler, |unit, state| *state = army.engine(unit as usize));
        fed.expect("no unit has left the finite world");
    })?;

    for _ in 0..60 {
        world.run_frame(&scheduler, &mut army, 1.0 / 60.0)?;
    }
    let (fx, particles) = (world.fx.stats(), world.effects.stats().particles);
    println!(
        "{} FX and {} bursts a step, in {} instances with {particles} particles",
        fx.slots, fx.bursts, fx.batches
    );
    Ok(())
}
