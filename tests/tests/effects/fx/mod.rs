//! Mass FX, seen through the particles of an effect that only shows what it is told.

mod bursts;
mod culling;
mod faults;
mod memory;
mod model;
mod prediction;
mod processor;
mod resync;

use crate::*;
use framewright::World;
use framewright::fx::{FxDesc, FxError, FxId, FxState, Parent, SubtypeDesc};
use framewright::glam::Quat;
use framewright::tick::FixedRate;

/// A fixed step at 15 Hz.
const STEP: f32 = 1.0 / 15.0;

/// A mark follows each attached FX, which also leaves a trail. Each burst reports one birth.
const PROBE: &str = r#"Effect(
    version: 1,
    arrays: {"units": Fx},
    channels: {"shots": Bursts},
    system: System(attributes: {"told": 0}, update: [Set("told", "shots.count")]),
    emitters: [
        Emitter(
            name: "marks",
            capacity: 8192,
            attributes: {"style": Int(0), "epoch": Int(0), "counter": Int(0), "nose": (0, 0, 0), "scale": 0},
            spawn: [ForEach("units"), Burst(1), Lifetime(1e9), Set("epoch", "element.epoch"), Set("counter", "identity")],
            update: [
                Follow,
                Set("style", "element.style"),
                Set("nose", "rotate(element.rotation, (1, 0, 0))"),
                Set("scale", "element.scale"),
            ],
        ),
        Emitter(name: "trail", capacity: 20000, spawn: [ForEach("units"), Distance(0.25), Lifetime(2)]),
        Emitter(
            name: "shots",
            attributes: {"style": Int(0), "subtype": Int(0)},
            spawn: [
                FromChannel("shots"),
                Lifetime(0.02),
                Set("style", "element.style"),
                Set("subtype", "element.subtype"),
                Velocity(0),
            ],
            report: [Birth],
        ),
    ],
)"#;

fn place(x: f64) -> FxState {
    FxState::at(DVec3::X * x)
}

/// A world at 15 Hz over four sub-frames, whose subtypes 0 and 1 play the same effect.
struct Crowd {
    world: World,
    scheduler: Scheduler,
    effect: EffectId,
}

impl Crowd {
    fn of(text: &str, workers: usize, settings: impl Fn(SubtypeDesc) -> SubtypeDesc) -> Self {
        let mut world = World::new();
        world.ticks.set_fixed_rate(Some(FixedRate::hertz(15.0).sub_frames(4))).unwrap();
        let effect = world.effects.add(&compile(text)).unwrap();
        for subtype in 0..2 {
            let desc = settings(SubtypeDesc::new(effect));
            world.fx.define(&mut world.effects, subtype, desc).unwrap();
        }
        Self { world, scheduler: Scheduler::new(workers).unwrap(), effect }
    }

    fn with(settings: impl Fn(SubtypeDesc) -> SubtypeDesc) -> Self {
        Self::of(PROBE, 0, settings)
    }

    fn new() -> Self {
        Self::with(|settings| settings)
    }

    fn attach(&mut self, unique_id: u64, state: FxState) -> FxId {
        self.world.fx.activate(FxDesc::attached(unique_id, 0, state)).unwrap()
    }

    fn frames(&mut self, count: usize) -> &mut Self {
        for _ in 0..count {
            self.world.run_frame(&self.scheduler, &mut (), 1.0 / 60.0).unwrap();
            self.world.validate();
        }
        self
    }

    /// Whole fixed steps. What the last one wrote is seen a frame later.
    fn steps(&mut self, count: usize) -> &mut Self {
        self.frames(4 * count)
    }

    fn slot(&self, id: FxId) -> u32 {
        self.world.fx.binding(id).unwrap().slot
    }

    fn positions(&self, emitter: &str) -> Vec<DVec3> {
        positions(&self.world.effects, emitter)
    }

    fn values(&self, emitter: &str, attribute: &str) -> Vec<Value> {
        let effects = &self.world.effects;
        let values = |id| effects.particles(id, emitter).unwrap().values(attribute).unwrap();
        effects.instances().flat_map(values).collect()
    }

    fn marks(&self) -> Vec<f64> {
        self.positions("marks").iter().map(|place| place.x).collect()
    }
}

/// The particles of one emitter in all instances, from left to right.
fn positions(effects: &Effects, emitter: &str) -> Vec<DVec3> {
    let all =
        effects.instances().flat_map(|id| effects.particles(id, emitter).unwrap().positions());
    let mut all: Vec<_> = all.collect();
    all.sort_by(|a, b| a.x.total_cmp(&b.x));
    all
}
