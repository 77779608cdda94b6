//! The `particles` suite: a fountain in a steady state, as an effect and as a hand-written loop.

mod effects;
mod fires;
mod hand;

use crate::report::{Report, Round, time};
use framewright::effect::{Effect, Value};
use framewright::glam::Vec3;
use framewright::jobs::Scheduler;
use framewright::math::Transform;
use framewright::packet::ParticleFrame;
use framewright::particles::{Effects, InstanceDesc, Kernels, Ticking};

pub(crate) use effects::{DRAG, GRAVITY, LIFETIME};

pub(crate) const DT: f32 = 1.0 / 60.0;
const KERNELS: Kernels = include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
/// Longer than any particle lives.
const WARM_UP_FRAMES: usize = 120;

/// A number of fountains, each with the same number of particles.
#[derive(Clone, Copy, Debug)]
pub struct Workload {
    instances: usize,
    particles: usize,
    /// The forces include an expression of the user's.
    has_expression: bool,
    /// Each frame also writes the records that a renderer would draw.
    packs: bool,
    /// The effect runs through its generated kernels.
    is_compiled: bool,
    ticking: Ticking,
    threads: usize,
}

impl Workload {
    /// Batched fountains on one thread.
    pub fn new(instances: usize, particles: usize) -> Self {
        Self {
            instances,
            particles,
            has_expression: false,
            packs: false,
            is_compiled: false,
            ticking: Ticking::Batched,
            threads: 1,
        }
    }

    pub(crate) fn rate(&self) -> f32 {
        self.particles as f32 * 2.0 / (LIFETIME[0] + LIFETIME[1])
    }

    pub(crate) fn capacity(&self) -> usize {
        (self.rate() * LIFETIME[1]) as usize + 2
    }

    pub(crate) fn origin(index: usize) -> Vec3 {
        Vec3::new((index % 100) as f32, 0.0, (index / 100) as f32) * 4.0
    }

    pub(crate) fn effect(&self) -> Effect {
        effects::fountain(self.capacity(), self.rate(), self.has_expression)
    }
}

/// Sums over all particles. The sides draw different random numbers, so these agree only nearly.
#[derive(Debug, Default)]
struct Sample {
    count: f64,
    heights: f64,
    /// Distances from the Y axis.
    spreads: f64,
    sizes: f64,
    alphas: f64,
    /// Over the instances: the tops of their bounds.
    tops: f64,
    /// Heights as the packed records have them.
    packed_heights: f64,
}

impl Sample {
    fn add(&mut self, position: Vec3, size: f32, alpha: f32) {
        self.count += 1.0;
        self.heights += f64::from(position.y);
        self.spreads += f64::from(position.x.hypot(position.z));
        self.sizes += f64::from(size);
        self.alphas += f64::from(alpha);
    }

    fn sums(&self) -> [f64; 7] {
        [
            self.count,
            self.heights,
            self.spreads,
            self.sizes,
            self.alphas,
            self.tops,
            self.packed_heights,
        ]
    }

    fn assert_near(&self, other: &Self) {
        let is_near = |(a, b): (f64, f64)| (a - b).abs() <= 0.02 * a.abs();
        assert!(
            self.sums().into_iter().zip(other.sums()).all(is_near),
            "{self:?} is not {other:?}"
        );
    }
}

/// A workload on the effect runtime, in its steady state.
#[derive(Debug)]
pub struct Fountains {
    workload: Workload,
    effects: Effects,
    scheduler: Scheduler,
    frame: ParticleFrame,
}

impl Fountains {
    /// Spawns the instances and runs them until births and deaths balance.
    pub fn new(workload: Workload) -> Self {
        let mut effects = Effects::new();
        if workload.is_compiled {
            effects.add_kernels(KERNELS);
        }
        let effect = effects.add(&workload.effect()).expect("it has no channels");
        assert_eq!(effects.uses_kernels(effect).ok(), Some(workload.is_compiled));
        for index in 0..workload.instances {
            let transform = Transform::from_translation(Workload::origin(index).into());
            effects
                .spawn(effect, InstanceDesc::at(transform).ticking(workload.ticking))
                .expect("the effect is there");
        }
        let scheduler = Scheduler::new(workload.threads - 1).expect("threads start");
        let mut fountains = Self { workload, effects, scheduler, frame: ParticleFrame::default() };
        (0..WARM_UP_FRAMES).for_each(|_| fountains.step());
        fountains
    }

    /// Runs one frame.
    pub fn step(&mut self) {
        self.effects.step(&self.scheduler, DT).expect("the step is sound");
        if self.workload.packs {
            self.effects.write_particles(&self.scheduler, &mut self.frame);
        }
    }

    fn sample(&self) -> Sample {
        let mut sample = Sample::default();
        for id in self.effects.instances() {
            let particles = self.effects.particles(id, "water").expect("the emitter is there");
            let [positions, sizes, colors] = ["position", "size", "color"]
                .map(|name| particles.values(name).expect("it is built in"));
            for particle in positions.zip(sizes).zip(colors) {
                let ((Value::Vec3(position), Value::Float(size)), Value::Vec4(color)) = particle
                else {
                    panic!("unexpected types in {particle:?}");
                };
                sample.add(position, size, color.w);
            }
            sample.tops += self.effects.bounds(id).map_or(0.0, |bounds| bounds.max().y);
        }
        let records = self.frame.groups().iter().flat_map(|group| group.records());
        sample.packed_heights = records.map(|record| f64::from(record.position.y)).sum();
        sample
    }
}

/// A round takes in a whole cycle of the smallest fountain's births.
const FRAMES: usize = 10;
const ROUNDS: usize = 15;

fn round(workload: Workload, mut step: impl FnMut()) -> f64 {
    let time = time(|| (0..FRAMES).for_each(|_| step()));
    time.as_secs_f64() * 1e9 / (FRAMES * workload.instances * workload.particles) as f64
}

fn against_hand(report: &Report, case: &str, workload: Workload) {
    let mut ours = Fountains::new(workload);
    let mut whole = hand::Fountains::new(workload, false);
    let mut lean = workload.packs.then(|| hand::Fountains::new(workload, true));
    let whole_round = &mut || round(workload, || whole.step(DT));
    let mut lean_round = lean.as_mut().map(|lean| || round(workload, || lean.step(DT)));
    let mut baselines: Vec<(&str, Round)> = vec![("hand-soa", whole_round)];
    baselines.extend(lean_round.as_mut().map(|round| ("hand-lean", round as Round)));
    report.compare(case, "ns/particle", ROUNDS, &mut || round(workload, || ours.step()), baselines);
    let sample = ours.sample();
    lean.iter().chain([&whole]).for_each(|hand| sample.assert_near(&hand.sample()));
}

fn against_ourselves(
    report: &Report,
    case: &str,
    workload: Workload,
    baseline: &str,
    other: Workload,
) {
    let (mut ours, mut theirs) = (Fountains::new(workload), Fountains::new(other));
    let side = &mut || round(other, || theirs.step());
    report.compare(
        case,
        "ns/particle",
        ROUNDS,
        &mut || round(workload, || ours.step()),
        vec![(baseline, side)],
    );
    let mean =
        |fountains: &Fountains| fountains.sample().heights / fountains.workload.instances as f64;
    assert!((mean(&ours) / mean(&theirs) - 1.0).abs() < 0.02, "the sides of {case} differ");
}

/// Runs the suite.
pub fn run(report: &Report) {
    let (large, medium, small) =
        (Workload::new(1, 1_000_000), Workload::new(10_000, 100), Workload::new(10_000, 10));
    let by_hand = [
        ("update/1x1M", large),
        ("update/10000x100", medium),
        ("update/10000x10", small),
        ("render-ready/10000x100", Workload { packs: true, ..medium }),
        ("expression/1x1M", Workload { has_expression: true, ..large }),
        ("compiled/1x1M", Workload { is_compiled: true, ..large }),
        ("compiled/10000x100", Workload { is_compiled: true, ..medium }),
        ("compiled/10000x10", Workload { is_compiled: true, ..small }),
        ("compiled/render-ready", Workload { is_compiled: true, packs: true, ..medium }),
    ];
    for (case, workload) in by_hand.into_iter().filter(|(case, _)| report.wants(case)) {
        against_hand(report, case, workload);
    }
    if report.wants("update/fire") {
        fires::run(report, "update/fire");
    }
    let threads = report.threads;
    let by_ourselves = [
        ("threads/10000x100", Workload { threads, ..medium }, "one-thread", medium),
        ("threads/1x1M", Workload { threads, ..large }, "one-thread", large),
        ("batched/10000x10", small, "solo", Workload { ticking: Ticking::Solo, ..small }),
        ("scale/100000x10", Workload::new(100_000, 10), "10000x10", small),
    ];
    for (case, workload, baseline, other) in
        by_ourselves.into_iter().filter(|row| report.wants(row.0))
    {
        against_ourselves(report, case, workload, baseline, other);
    }
}
