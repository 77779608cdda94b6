//! Effects and particles, through the public API.

mod blending;
mod budgets;
mod camera;
mod catching_up;
mod contacts;
mod control;
mod cost;
mod curves;
mod data;
mod denormals;
mod derived;
mod determinism;
mod diagnostics;
mod draw_inputs;
mod events;
mod expressions;
mod files;
mod forces;
mod frozen;
mod fx;
mod geometry;
mod handlers;
mod idle;
mod inheritance;
mod life_cycle;
mod lines;
mod long_runs;
mod memory;
mod meshes;
mod motion;
mod packing;
mod parents;
mod peaks;
mod poses;
mod reloading;
mod rendering;
mod shapes;
mod short_bursts;
mod spawning;
mod swings;
mod time;
mod world;

use framewright::effect::{Effect, Value};
use framewright::glam::{DVec3, Vec3};
use framewright::jobs::Scheduler;
use framewright::math::Transform;
use framewright::packet::{ParticleFrame, ParticleRecord};
use framewright::particles::{Column, EffectId, Effects, InstanceDesc, InstanceId};
use framewright::{StateHasher, World};
use proptest::test_runner::{Config, RngSeed};
use std::hash::Hasher;

const DT: f32 = 1.0 / 60.0;

fn cases(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() }
}

/// The name and text of every shipped effect.
fn shipped() -> Vec<(String, String)> {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../runtime/effects"));
    let read = |path: std::path::PathBuf| {
        (path.file_stem().unwrap().to_string_lossy().into(), std::fs::read_to_string(path).unwrap())
    };
    let paths = folder.unwrap().map(|entry| entry.unwrap().path());
    let mut files =
        Vec::from_iter(paths.filter(|it| it.extension() == Some("ron".as_ref())).map(read));
    files.sort();
    files
}

fn compile(text: &str) -> Effect {
    Effect::from_ron(text).unwrap_or_else(|error| panic!("{error} in {text}"))
}

/// An effect with these `settings`, and one emitter, `e`, with these `fields`.
fn effect_text(settings: &str, fields: &str) -> String {
    format!(r#"Effect(version: 1, {settings} emitters: [Emitter(name: "e", {fields})])"#)
}

fn hash(effects: &Effects) -> u64 {
    let mut hasher = StateHasher::new();
    effects.hash_into(&mut hasher);
    hasher.finish()
}

fn at(x: f64) -> Transform {
    Transform::from_xyz(x, 0.0, 0.0)
}

#[track_caller]
fn assert_near(found: impl Into<DVec3>, expected: impl Into<DVec3>, tolerance: f64) {
    let (found, expected) = (found.into(), expected.into());
    assert!(
        found.distance(expected) <= tolerance,
        "{found} is not within {tolerance} of {expected}"
    );
}

/// One effect and its first instance.
struct Rig {
    effects: Effects,
    scheduler: Scheduler,
    effect: EffectId,
    id: InstanceId,
}

impl Rig {
    fn of(text: &str) -> Self {
        let mut effects = Effects::new();
        let effect = effects.add(&compile(text)).unwrap();
        let id = effects.spawn(effect, InstanceDesc::default()).unwrap();
        Self { effects, scheduler: Scheduler::new(0).unwrap(), effect, id }
    }

    fn with(settings: &str, fields: &str) -> Self {
        Self::of(&effect_text(settings, fields))
    }

    fn new(fields: &str) -> Self {
        Self::with("", fields)
    }

    fn spawn(&mut self, desc: InstanceDesc) -> InstanceId {
        self.effects.spawn(self.effect, desc).unwrap()
    }

    fn step(&mut self, seconds: f32) -> &mut Self {
        self.effects.step(&self.scheduler, seconds).unwrap();
        self.effects.validate();
        self
    }

    fn run(&mut self, frames: usize, seconds: f32) -> &mut Self {
        (0..frames).fold(self, |rig, _| rig.step(seconds))
    }

    fn place(&mut self, transform: Transform) -> &mut Self {
        self.effects.set_transform(self.id, transform).unwrap();
        self
    }

    fn count(&self) -> usize {
        self.effects.particle_count(self.id).unwrap()
    }

    /// Something of each particle of an emitter, oldest first.
    fn by_id<T>(&self, emitter: &str, values: impl Iterator<Item = T>) -> Vec<T> {
        let ids = self.effects.particles(self.id, emitter).unwrap().values("id").unwrap();
        let mut pairs: Vec<_> =
            ids.map(|id| if let Value::Int(id) = id { id } else { panic!() }).zip(values).collect();
        pairs.sort_by_key(|pair| pair.0);
        pairs.into_iter().map(|pair| pair.1).collect()
    }

    fn positions_of(&self, emitter: &str) -> Vec<DVec3> {
        self.by_id(emitter, self.effects.particles(self.id, emitter).unwrap().positions())
    }

    fn positions(&self) -> Vec<DVec3> {
        self.positions_of("e")
    }

    fn values_of(&self, emitter: &str, attribute: &str) -> Vec<Value> {
        self.by_id(
            emitter,
            self.effects.particles(self.id, emitter).unwrap().values(attribute).unwrap(),
        )
    }

    fn values(&self, attribute: &str) -> Vec<Value> {
        self.values_of("e", attribute)
    }

    fn floats(&self, attribute: &str) -> Vec<f32> {
        let float =
            |value| if let Value::Float(float) = value { float } else { panic!("{value:?}") };
        self.values(attribute).into_iter().map(float).collect()
    }

    fn vectors(&self, attribute: &str) -> Vec<Vec3> {
        let vector =
            |value| if let Value::Vec3(vector) = value { vector } else { panic!("{value:?}") };
        self.values(attribute).into_iter().map(vector).collect()
    }
}

/// A world with one instance of one effect, for what depends on its ticks or its packets.
struct Game {
    world: World,
    scheduler: Scheduler,
    id: InstanceId,
}

impl Game {
    fn of(text: &str) -> Self {
        let mut world = World::new();
        let effect = world.effects.add(&compile(text)).unwrap();
        let id = world.effects.spawn(effect, InstanceDesc::default()).unwrap();
        Self { world, scheduler: Scheduler::new(0).unwrap(), id }
    }

    fn run(&mut self, frames: usize, seconds: f32) -> &mut Self {
        for _ in 0..frames {
            self.world.run_frame(&self.scheduler, &mut (), seconds).unwrap();
            self.world.effects.validate();
        }
        self
    }

    fn place(&mut self, transform: Transform) -> &mut Self {
        self.world.effects.set_transform(self.id, transform).unwrap();
        self
    }

    /// The X of each velocity in the emitter `e`.
    fn speeds(&self) -> Vec<f32> {
        let values =
            self.world.effects.particles(self.id, "e").unwrap().values("velocity").unwrap();
        values.map(|it| if let Value::Vec3(vector) = it { vector.x } else { panic!() }).collect()
    }
}

/// What a renderer is given of one particle.
#[derive(Clone, Copy, Debug)]
struct Drawn {
    position: DVec3,
    record: ParticleRecord,
    /// The `index` and the `identity` of a ribbon's particle.
    strip: [u32; 2],
}

/// The particles of the first emitter that has a renderer, oldest first. They are checked against
/// their bounds.
fn drawn(effects: &Effects) -> Vec<Drawn> {
    let (mut frame, mut all) = (ParticleFrame::default(), Vec::new());
    effects.write_particles(&Scheduler::new(0).unwrap(), &mut frame);
    for group in frame.groups().iter().take(1) {
        for (span, n) in
            group.spans().iter().flat_map(|it| it.particles.clone().map(move |n| (it, n)))
        {
            let record = group.records()[n];
            let position = span.transform.transform_point(record.position);
            let room = span.bounds.half_extent - (position - span.bounds.center).abs();
            assert!(room.min_element() >= f64::from(record.size) * 0.49, "{record:?} in {span:?}");
            let strip =
                ["index", "identity"].map(|it| group.attribute(it, 0).map_or(0, |it| it[n]));
            all.push(Drawn { position, record, strip });
        }
    }
    all.sort_by_key(|it| it.record.id);
    all
}
