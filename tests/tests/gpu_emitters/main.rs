//! GPU emitters on a validated device, held against the same effects on the CPU.

mod agreement;
mod arrays;
mod blending;
mod bounds;
mod completion;
mod contacts;
mod depth;
mod drawing;
mod exactness;
mod fx;
mod instances;
mod islands;
mod memory;
mod parents;
mod reloading;
mod shaders;
mod shapes;
mod short_bursts;
mod surfaces;
mod ticks;

use std::collections::BTreeMap;

use framewright::World;
use framewright::effect::{Effect, Target};
use framewright::glam::Vec3;
use framewright::jobs::Scheduler;
use framewright::math::Transform;
use framewright::packet::{FramePacket, ParticleRecord};
use framewright::particles::{Column, EffectId, Effects, GpuEmitters, InstanceDesc, InstanceId};
use framewright_vulkan::headless::{Headless, HeadlessDesc};
use framewright_vulkan::{GpuParticleReadback, Renderer, RendererDesc, SimulationStats};

const DT: f32 = 1.0 / 60.0;

fn compile(text: &str) -> Effect {
    let effect = Effect::from_ron(text).and_then(|effect| effect.with_target(Target::Gpu));
    effect.unwrap_or_else(|error| panic!("{error} in {text}"))
}

/// An effect with these settings, whose emitters are called `a`, `b` and so on.
fn text_of(settings: &str, emitters: &[&str]) -> String {
    let emitter = |(fields, name)| {
        let renderer = r#"Sprite(attributes: ["velocity"])"#;
        format!(r#"Emitter(name: "{name}", {fields}, renderers: [{renderer}]),"#)
    };
    let emitters: String = emitters.iter().zip('a'..).map(emitter).collect();
    format!("Effect(version: 1, {settings} emitters: [{emitters}])")
}

fn effect(settings: &str, emitters: &[&str]) -> Effect {
    compile(&text_of(settings, emitters))
}

fn shipped(name: &str) -> Effect {
    let path = format!("{}/../runtime/effects/{name}.ron", env!("CARGO_MANIFEST_DIR"));
    compile(&std::fs::read_to_string(path).unwrap())
}

fn at(x: f64) -> Transform {
    Transform::from_xyz(x, 0.0, 0.0)
}

/// A particle, with the X of its velocity if that is exported.
type Expected = (ParticleRecord, Option<u32>);

/// Two worlds that are told the same. One simulates on the CPU, and the other on the GPU.
struct Twins {
    cpu: World,
    gpu: World,
    scheduler: Scheduler,
    packet: FramePacket,
    renderer: Renderer,
    /// Gets the same packets, and takes no emitter to be small, so that both ways to run one are tested.
    all_large: Option<Renderer>,
    host: Headless,
}

impl Twins {
    fn new() -> Self {
        let mut twins = Self::on(HeadlessDesc::default());
        twins.all_large = Some(twins.renderer_without_small_emitters());
        twins
    }

    /// Twins for tests of many programs. Both ways to run an emitter have the same code for those, and a
    /// software driver builds the shaders of a large one in a third of the time.
    fn for_programs() -> Self {
        let mut twins = Self::on(HeadlessDesc::default());
        twins.renderer = twins.renderer_without_small_emitters();
        twins
    }

    fn renderer_without_small_emitters(&self) -> Renderer {
        let desc = RendererDesc::default().small_emitter_particles(0usize);
        Renderer::new(self.host.gpu(), desc).unwrap()
    }

    /// Twins with one renderer.
    fn on(desc: HeadlessDesc) -> Self {
        let host = Headless::new(desc.validate(true)).unwrap();
        let renderer = Renderer::new(host.gpu(), RendererDesc::default()).unwrap();
        let (mut cpu, scheduler) = (World::new(), Scheduler::new(0).unwrap());
        cpu.effects.set_gpu_emitters(GpuEmitters::OnCpu);
        let (gpu, packet) = (World::new(), FramePacket::default());
        Self { cpu, gpu, scheduler, packet, renderer, all_large: None, host }
    }

    fn both<R: PartialEq + std::fmt::Debug>(&mut self, call: impl Fn(&mut Effects) -> R) -> R {
        let result = call(&mut self.cpu.effects);
        assert_eq!(result, call(&mut self.gpu.effects));
        result
    }

    fn add(&mut self, effect: &Effect) -> EffectId {
        self.both(|effects| effects.add(effect).unwrap())
    }

    fn spawn(&mut self, effect: EffectId, x: f64) -> InstanceId {
        self.both(|effects| effects.spawn(effect, InstanceDesc::at(at(x))).unwrap())
    }

    fn play(&mut self, effect: &Effect) -> InstanceId {
        let effect = self.add(effect);
        self.spawn(effect, 0.0)
    }

    fn simulate(&mut self, seconds: f32) {
        for world in [&mut self.cpu, &mut self.gpu] {
            world.run_frame(&self.scheduler, &mut (), seconds).unwrap();
            world.effects.validate();
        }
    }

    fn write(&mut self) {
        self.gpu.write_packet(&self.scheduler, &mut self.packet);
    }

    fn submit(&mut self) -> SimulationStats {
        let stats = self.host.frame(|frame| {
            self.all_large.as_mut().map(|it| it.prepare(frame, &self.packet)).transpose()?;
            self.renderer.prepare(frame, &self.packet)
        });
        stats.unwrap().simulation
    }

    /// Runs and submits some frames, and returns what the last took.
    fn run(&mut self, frames: usize) -> SimulationStats {
        let frame = |_| {
            self.simulate(DT);
            self.write();
            self.submit()
        };
        (0..frames).map(frame).fold(SimulationStats::default(), |_, last| last)
    }

    /// Brings the GPU up to date, and waits for the particles of each renderer.
    fn read_all(&mut self) -> Vec<GpuParticleReadback> {
        self.write();
        let copies = self.host.frame(|frame| {
            let read = |renderer: &mut Renderer| {
                renderer.prepare(frame, &self.packet)?;
                renderer.read_gpu_particles(frame)
            };
            [&mut self.renderer].into_iter().chain(&mut self.all_large).map(read).collect()
        });
        self.host.wait().unwrap();
        copies.unwrap()
    }

    fn read(&mut self) -> GpuParticleReadback {
        self.read_all().swap_remove(0)
    }

    fn count(&mut self, instance: InstanceId) -> usize {
        self.read().records(instance, 0).map_or(0, |records| records.len())
    }

    /// The CPU's particles by instance and emitter, oldest first.
    fn expected(&mut self) -> BTreeMap<(InstanceId, usize), Vec<Expected>> {
        let (mut packet, mut all) = (FramePacket::default(), BTreeMap::new());
        self.cpu.write_packet(&self.scheduler, &mut packet);
        for group in packet.particles().groups() {
            let speeds = group.attribute("velocity", 0);
            for span in group.spans() {
                let particle = |n: usize| (group.records()[n], speeds.map(|speeds| speeds[n]));
                let mut particles: Vec<_> = span.particles.clone().map(particle).collect();
                particles.sort_by_key(|particle| particle.0.id);
                all.insert((span.instance, group.emitter().1), particles);
            }
        }
        all
    }

    /// Checks that each GPU emitter has the same particles on both sides, within a thousandth of
    /// its extent, and returns how many each of an effect's emitters has in all.
    #[track_caller]
    fn assert_agreement(&mut self, effect: &Effect) -> Vec<usize> {
        let (copies, expected) = (self.read_all(), self.expected());
        assert_eq!(self.cpu.state_hash(), self.gpu.state_hash());
        let mut counts = Vec::new();
        for copy in &copies {
            counts = self.assert_copy_agrees(effect, copy, expected.clone());
        }
        counts
    }

    #[track_caller]
    fn assert_copy_agrees(
        &self,
        effect: &Effect,
        copy: &GpuParticleReadback,
        mut expected: BTreeMap<(InstanceId, usize), Vec<Expected>>,
    ) -> Vec<usize> {
        let mut counts = vec![0; effect.emitters().count()];
        for instance in self.cpu.effects.instances() {
            let emitters = effect.emitters().enumerate();
            for (emitter, (name, _)) in emitters.filter(|(_, it)| it.1 == Target::Gpu) {
                let wanted = expected.remove(&(instance, emitter)).unwrap_or_default();
                let found = copy.records(instance, emitter).unwrap_or_default();
                let speeds = copy.attribute(instance, emitter, "velocity", 0);
                let ids: Vec<_> = found.iter().map(|it| it.id).collect();
                let wanted_ids: Vec<_> = wanted.iter().map(|it| it.0.id).collect();
                assert_eq!(ids, wanted_ids, "the particles of {name} in {instance:?}");
                let reach = wanted.iter().map(|it| it.0.position.abs()).fold(Vec3::ONE, Vec3::max);
                let tolerance = 0.001 * reach.max_element();
                for (n, (found, (wanted, speed))) in found.iter().zip(&wanted).enumerate() {
                    assert!(is_near(found, wanted, tolerance), "{name}: {found:?}, not {wanted:?}");
                    let speeds = [speeds.as_ref().map(|speeds| speeds[n]), *speed];
                    let [found, wanted] = speeds.map(|it| it.map_or(0.0, f32::from_bits));
                    assert!((found - wanted).abs() <= tolerance, "{name}: {found}, not {wanted}");
                }
                counts[emitter] += found.len();
            }
        }
        counts
    }
}

fn is_near(a: &ParticleRecord, b: &ParticleRecord, tolerance: f32) -> bool {
    a.position.distance(b.position) <= tolerance
        && (a.size - b.size).abs() <= 0.001
        && a.unpack_color().abs_diff_eq(b.unpack_color(), 0.005)
        && (a.rotation.wrapping_sub(b.rotation) as i16).unsigned_abs() <= 65
        && a.frame.abs_diff(b.frame) <= 1
}

impl Drop for Twins {
    fn drop(&mut self) {
        self.host.wait().unwrap();
        let messages = self.host.validation().take();
        messages.iter().take(3).for_each(|message| eprintln!("{message}"));
        assert!(messages.is_empty() || std::thread::panicking(), "the layer has complained");
    }
}
