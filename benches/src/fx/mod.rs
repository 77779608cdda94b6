//! The `fx` suite: an army with a trail on each unit. In each step of 15 Hz, a hundredth of the
//! units is replaced and a hundredth fires a burst.

mod army;
mod each;
mod ours;
mod plain;

use framewright::effect::Effect;
use framewright::glam::DVec3;
use framewright::jobs::Scheduler;
use framewright::packet::ParticleFrame;
use framewright::particles::Effects;

use crate::report::{Report, time};
use army::Army;
use each::InstanceEach;
use ours::Ours;
use plain::Plain;

/// The frames in a step.
const FRAMES: usize = 4;
/// After this many steps, most FX have been replaced, and their slots are in no order.
const CHURNING_STEPS: usize = 120;
/// Longer than any particle lives.
const WARM_UP_STEPS: usize = 12;

/// An emitter with room for the trails of a given number of units.
fn trail(origin: &str, units: usize) -> String {
    let capacity = 6 * units;
    format!(
        r#"Emitter(
            name: "trail",
            capacity: {capacity},
            spawn: [{origin} Rate(10), Lifetime(0.4), Velocity((0, 1, 2))],
            update: [Drag(2), SizeOverLife("0.4 + life"), ColorOverLife((1, 1, 1, "1 - life"))],
            renderers: [Sprite],
        ),"#
    )
}

fn sparks(source: &str, bursts: usize) -> String {
    let capacity = 32 * bursts;
    format!(
        r#"Emitter(
            name: "sparks",
            capacity: {capacity},
            spawn: [{source}, Lifetime(0.19), Cone(angle: 20, speed: 8, axis: (0, 0, -1))],
            update: [Gravity],
            renderers: [Sprite],
        ),"#
    )
}

fn effect(tables: &str, emitters: &str) -> Effect {
    let text = format!("Effect(version: 1, {tables} emitters: [{emitters}])");
    Effect::from_ron(&text).expect("the effect compiles")
}

/// What two sides that play the same army agree on. They spawn in different frames, so only nearly.
#[derive(Debug)]
struct Sample {
    /// The records in the frame.
    drawn: usize,
    /// The mean position of the trails' particles.
    middle: DVec3,
}

impl Sample {
    fn of(effects: &Effects, frame: &ParticleFrame) -> Self {
        let trails = effects.instances().filter_map(|id| effects.particles(id, "trail").ok());
        let places = trails.flat_map(|trail| trail.positions());
        let (sum, count) =
            places.fold((DVec3::ZERO, 0.0), |(sum, n), place| (sum + place, n + 1.0));
        let drawn = frame.groups().iter().map(|group| group.records().len()).sum();
        Self { drawn, middle: sum / count }
    }

    fn assert_near(&self, other: &Self) {
        let is_near = self.middle.abs_diff_eq(other.middle, 1.0)
            && (self.middle.y - other.middle.y).abs() < 0.05;
        assert!(
            is_near && self.drawn.abs_diff(other.drawn) < self.drawn / 20,
            "{self:?} is not {other:?}"
        );
    }
}

/// Nanoseconds for each FX, in one fixed step.
fn tick(ours: &mut Ours) -> f64 {
    ours.army.march();
    let elapsed = time(|| ours.tick());
    ours.frames();
    elapsed.as_secs_f64() * 1e9 / ours.army.len() as f64
}

fn churned(units: usize, scheduler: &Scheduler) -> Ours {
    let mut ours = Ours::new(Army::new(units), scheduler.clone(), false);
    (0..CHURNING_STEPS).for_each(|_| _ = tick(&mut ours));
    ours
}

fn attached(report: &Report, case: &str, scheduler: &Scheduler) {
    let (mut ours, mut plain) = (churned(100_000, scheduler), Plain::new(Army::new(100_000)));
    let theirs = &mut || {
        plain.army.march();
        time(|| plain.tick()).as_secs_f64() * 1e9 / plain.army.len() as f64
    };
    report.compare(case, "ns/FX", 101, &mut || tick(&mut ours), vec![("plain-loop", theirs)]);
    plain.check();
    ours.check();
}

fn frame(report: &Report, case: &str, scheduler: &Scheduler) {
    let mut ours = Ours::new(Army::new(100_000), scheduler.clone(), true);
    let mut each = InstanceEach::new(Army::new(100_000), scheduler.clone());
    let our_step = &mut || {
        ours.army.march();
        let elapsed = time(|| {
            ours.tick();
            ours.frames();
        });
        elapsed.as_secs_f64() * 1e3 / FRAMES as f64
    };
    let their_step = &mut || {
        each.army.march();
        time(|| each.step()).as_secs_f64() * 1e3 / FRAMES as f64
    };
    (0..WARM_UP_STEPS).for_each(|_| _ = [our_step(), their_step()]);
    report.compare(case, "ms/frame", 21, our_step, vec![("instance-each", their_step)]);
    ours.sample().assert_near(&each.sample());
    ours.check();
}

fn scale(report: &Report, case: &str, scheduler: &Scheduler) {
    let [mut large, mut small] = [1_000_000, 100_000].map(|units| churned(units, scheduler));
    report.compare(
        case,
        "ns/FX",
        21,
        &mut || tick(&mut large),
        vec![("100k", &mut || tick(&mut small))],
    );
    large.check();
    small.check();
}

/// Runs the suite.
pub fn run(report: &Report) {
    type Case = (&'static str, fn(&Report, &str, &Scheduler));
    let cases: [Case; 3] =
        [("attached/100k", attached), ("frame/100k", frame), ("scale/1M", scale)];
    let scheduler = Scheduler::new(report.threads - 1).expect("threads start");
    for (case, run) in cases.into_iter().filter(|(case, _)| report.wants(case)) {
        run(report, case, &scheduler);
    }
}
