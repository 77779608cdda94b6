//! The `gpu-particles` suite: the fountain in compute, from the game's frame to the fence.

mod hand;

use std::rc::Rc;

use framewright::World;
use framewright::effect::Target;
use framewright::math::Transform;
use framewright::packet::{FramePacket, ParticleRecord};
use framewright::particles::InstanceDesc;
use framewright_vulkan::{Renderer, RendererDesc, SimulationStats};

use crate::particles::{DT, LIFETIME, Workload};
use crate::report::{Report, time};
use crate::upload::raw::Context;

const PARTICLES: usize = 1_000_000;
const ROUNDS: usize = 15;

/// Fountains as GPU emitters, with no view to draw them in.
struct Fountains {
    world: World,
    packet: FramePacket,
    renderer: Renderer,
    context: Rc<Context>,
}

impl Fountains {
    fn new(context: &Rc<Context>, instances: usize) -> Self {
        let effect = Workload::new(instances, PARTICLES / instances).effect();
        let mut world = World::new();
        let effect = world.effects.add(&effect.with_target(Target::Gpu).unwrap()).unwrap();
        for index in 0..instances {
            let place = Transform::from_translation(Workload::origin(index).as_dvec3());
            world.effects.spawn(effect, InstanceDesc::at(place)).unwrap();
        }
        let desc = RendererDesc::default().wait_for_pipelines(true);
        let renderer = Renderer::new(context.host.borrow().gpu(), desc).unwrap();
        Self { world, packet: FramePacket::default(), renderer, context: context.clone() }
    }

    fn step(&mut self) -> SimulationStats {
        self.world.run_frame(&self.context.scheduler, &mut (), DT).unwrap();
        self.world.write_packet(&self.context.scheduler, &mut self.packet);
        self.context.frame(|frame| self.renderer.prepare(frame, &self.packet)).simulation
    }

    /// The particles of each of the first thousand instances.
    fn records(&mut self) -> Vec<Vec<ParticleRecord>> {
        self.world.write_packet(&self.context.scheduler, &mut self.packet);
        let copy = self.context.frame(|frame| {
            self.renderer.prepare(frame, &self.packet)?;
            self.renderer.read_gpu_particles(frame)
        });
        let instances = self.world.effects.instances().take(1000);
        instances.map(|instance| copy.records(instance, 0).unwrap()).collect()
    }
}

/// Checks the order and the count of some of the `instances`, and returns their mean height, spread,
/// size and alpha. The sides draw different random numbers, so these agree only nearly.
fn means(some: &[Vec<ParticleRecord>], instances: usize) -> [f64; 4] {
    assert!(some.iter().all(|records| records.is_sorted_by(|a, b| a.id < b.id)));
    let count = some.iter().map(Vec::len).sum::<usize>();
    assert!((count * instances / some.len()).abs_diff(PARTICLES) < PARTICLES / 50, "{count}");
    let parts = |it: &ParticleRecord| {
        [it.position.y, it.position.x.hypot(it.position.z), it.size, it.unpack_color().w]
    };
    let sum = |part: usize| some.iter().flatten().map(|it| f64::from(parts(it)[part])).sum::<f64>();
    [0, 1, 2, 3].map(|part| sum(part) / count as f64)
}

fn assert_near(ours: [f64; 4], theirs: [f64; 4]) {
    let is_near = |(a, b): (f64, f64)| (a - b).abs() <= 0.02 * a.abs();
    assert!(ours.into_iter().zip(theirs).all(is_near), "{ours:?} is not {theirs:?}");
}

/// Runs a side until its first particles have died, and then gives a round of one frame.
fn steady<R>(mut step: impl FnMut() -> R) -> impl FnMut() -> f64 {
    (0..=(LIFETIME[1] / DT) as usize).for_each(|_| drop(step()));
    move || time(|| drop(step())).as_secs_f64() * 1e9 / PARTICLES as f64
}

/// Runs the suite.
pub fn run(report: &Report) {
    let (context, unit) = (Context::new(report.threads), "ns/particle");
    if report.wants("update/1x1M") {
        let mut ours = Fountains::new(&context, 1);
        let mut hand = hand::Fountain::new(&context, Workload::new(1, PARTICLES));
        report.compare(
            "update/1x1M",
            unit,
            ROUNDS,
            &mut steady(|| ours.step()),
            vec![("hand-shader", &mut steady(|| hand.step()))],
        );
        assert_near(means(&ours.records(), 1), means(&[hand.records()], 1));
        eprintln!("{} bytes a particle", ours.step().memory_bytes / PARTICLES as u64);
    }
    if report.wants("update/10000x100") {
        let (mut many, mut one) = (Fountains::new(&context, 10_000), Fountains::new(&context, 1));
        report.compare(
            "update/10000x100",
            unit,
            ROUNDS,
            &mut steady(|| many.step()),
            vec![("one-instance", &mut steady(|| one.step()))],
        );
        assert_near(means(&many.records(), 10_000), means(&one.records(), 1));
    }
}
