//! Holds the joining of GPU steps against a model that lists every birth and every word.

use super::config;
use crate::effect::definition::{SpawnFrom, column};
use crate::effect::{Effect, Target};
use crate::math::Transform;
use crate::packet::gpu::GpuEffect;
use crate::particles::api::Effects;
use crate::particles::data::{Column, InstanceDesc, InstanceId};
use crate::particles::gpu::{GpuEmitters, SentTable, SpawnPayload};
use crate::particles::plan::Plan;
use framewright_jobs::Scheduler;
use framewright_shaders::internal::{GpuSpawn, StepEmitter, StepHeader, StepSection};
use glam::{DVec3, Vec3};
use proptest::prelude::*;

/// A GPU emitter for each way in which a step can carry births.
const EFFECT: &str = r#"Effect(version: 1, parameters: {"k": 1},
    arrays: {"points": {"position": Position, "heat": Float}}, channels: {"hits": {"position": Position}},
    emitters: [
        (name: "cpu", spawn: [Rate(200), Lifetime(Range(0.01, 0.1)), Sphere(1, 1)]),
        (name: "stream", target: Gpu, capacity: 25, spawn: [Rate("100 * user.k"), Burst(30, 0.3), Lifetime(9)],
            update: [Gravity, Drag("user.k")]),
        (name: "deaths", target: Gpu, spawn: [OnDeath("cpu", 2), Lifetime(9)]),
        (name: "splashes", target: Gpu, spawn: [FromChannel("hits", 3), Lifetime(9)]),
        (name: "trails", target: Gpu, spawn: [ForEach("points"), Rate(20), Size("element.heat"), InheritVelocity, Lifetime(9)]),
    ])"#;

/// What the host does before one frame.
#[derive(Clone, Debug)]
struct Frame {
    /// In 256ths of a second, so that sums are exact.
    time: u8,
    x: f64,
    k: f32,
    hits: Vec<f64>,
    /// How many points there are from now on, if that changes.
    points: Option<usize>,
    /// One point that moves.
    moved: (usize, f64),
}

fn frame() -> impl Strategy<Value = Frame> {
    // Beyond 2,048 m the local origin moves, and beyond 36 points the array gets a mirror.
    let x = prop_oneof![4 => -9.0..9.0, 1 => -9000.0..9000.0];
    let points = prop::option::weighted(0.25, prop_oneof![0..9usize, 100..700usize]);
    (
        1..30u8,
        x,
        0.0..4f32,
        prop::collection::vec(-9.0..9.0, 0..4),
        points,
        (0..700usize, -9.0..9.0),
    )
        .prop_map(|(time, x, k, hits, points, moved)| Frame {
            time,
            x,
            k,
            hits,
            points,
            moved,
        })
}

struct Rig {
    effects: Effects,
    id: InstanceId,
    scheduler: Scheduler,
    points: usize,
}

impl Rig {
    /// An instance that has taken its first step, which is unlike the others.
    fn new(effect: &Effect) -> Self {
        let mut effects = Effects::new();
        effects.set_gpu_emitters(GpuEmitters::OnGpu);
        let effect = effects.add(effect).unwrap();
        let id = effects.spawn(effect, InstanceDesc::default()).unwrap();
        let mut rig = Self { effects, id, scheduler: Scheduler::new(0).unwrap(), points: 0 };
        rig.effects.step(&rig.scheduler, 0.125).unwrap();
        rig.packet();
        rig
    }

    fn play(&mut self, frame: &Frame) {
        let Self { effects, id, scheduler, points } = self;
        effects.set_transform(*id, Transform::from_xyz(frame.x, 0.0, 0.0)).unwrap();
        effects.set_parameter(*id, "k", frame.k).unwrap();
        let hits: Vec<_> = frame.hits.iter().map(|&x| DVec3::splat(x)).collect();
        effects.write_channel("hits", &[Column::new("position", &hits)]).unwrap();
        if let Some(count) = frame.points {
            effects.set_array(*id, "points", "position", &vec![DVec3::Y; count]).unwrap();
            effects.set_array(*id, "points", "heat", &vec![frame.k; count]).unwrap();
            *points = count;
        }
        if let Some(row) = frame.moved.0.checked_rem(*points) {
            effects
                .write_array(*id, "points", "position", row, &[DVec3::X * frame.moved.1])
                .unwrap();
        }
        effects.step(scheduler, f32::from(frame.time) / 256.0).unwrap();
        effects.validate();
    }

    fn packet(&mut self) -> GpuEffect {
        let mut packet = Vec::new();
        self.effects.write_gpu_steps(&mut packet);
        packet.remove(0)
    }
}

#[derive(Debug)]
struct Birth {
    id: u32,
    /// The seconds since the start of the first step.
    time: f32,
    /// What it is born from: the event's particle, the channel's row, or the element's index.
    source: Vec<u32>,
}

/// All that the GPU gets from a series of steps.
#[derive(Default)]
struct Model {
    seconds: f32,
    shift: Vec3,
    /// For each GPU emitter.
    births: Vec<Vec<Birth>>,
    mirror: Vec<u32>,
    /// After each step: the words of the arrays, wherever they are kept.
    arrays: Vec<Vec<u32>>,
    /// In each step: how far the elements moved.
    travels: Vec<Vec<f32>>,
}

impl Model {
    fn of(plan: &Plan, packet: &GpuEffect) -> Self {
        let mut model = Self::default();
        model.births.resize_with(plan.gpu.emitters.len(), Vec::new);
        for step in packet.steps_of(&packet.instances[0]) {
            model.take(plan, packet, &packet.words[step]);
        }
        model
    }

    fn take(&mut self, plan: &Plan, packet: &GpuEffect, step: &[u32]) {
        let patches = packet.program.split_patches(step).1;
        if self.mirror.len() != patches.size as usize {
            self.mirror = vec![u32::MAX; patches.size as usize];
        }
        for (index, &word) in
            patches.ranges.iter().flat_map(|it| it.start..it.end).zip(patches.words)
        {
            self.mirror[index as usize] = word;
        }
        let table = |sent: &SentTable| {
            let section = StepSection::read(step, sent.entry);
            let words = if section.is_in_mirror() { &self.mirror } else { step };
            let start = section.start & !StepSection::IN_MIRROR;
            StepSection { start, ..section }.words(words, sent.words.len()).to_vec()
        };
        self.arrays.push(plan.gpu.tables.iter().filter(|it| it.is_array).flat_map(table).collect());

        let seconds = f32::from_bits(step[StepHeader::WORDS + column::STEP]);
        for (index, emitter) in packet.program.emitters.iter().enumerate() {
            let StepEmitter { spawns, payload } = StepEmitter::read(step, emitter.entry);
            let payload = payload.words(step, 1);
            let source = |element: usize| match plan.definition.emitters[emitter.index]
                .schedule
                .spawn_from
            {
                SpawnFrom::Event { emitter, .. } => payload
                    .chunks(plan.definition.emitters[emitter].columns)
                    .nth(element)
                    .unwrap()
                    .to_vec(),
                SpawnFrom::Channel { table: channel } => {
                    let sent = plan.gpu.tables.iter().find(|it| it.table == channel).unwrap();
                    let rows = StepSection::read(step, sent.entry).len as usize;
                    table(sent).chunks(rows).map(|column| column[element]).collect()
                }
                _ => vec![element as u32],
            };
            let mut start = 0;
            for spawn in bytemuck::cast_slice::<_, GpuSpawn>(spawns.words(step, GpuSpawn::WORDS)) {
                for nth in 0..spawn.end - std::mem::replace(&mut start, spawn.end) {
                    let moment = spawn.moment + (nth / spawn.elements) as f32 * spawn.spacing;
                    self.births[index].push(Birth {
                        id: spawn.first_id + nth,
                        time: self.seconds + moment * seconds,
                        source: source((spawn.element + nth % spawn.elements) as usize),
                    });
                }
            }
            if plan.gpu.emitters[index].payload == SpawnPayload::Travels {
                self.travels.push(bytemuck::cast_slice(payload).to_vec());
            }
        }
        self.seconds += seconds;
        self.shift += Vec3::from(StepHeader::read(step, 0).origin_shift);
    }
}

/// The instance's values in a packet's first step.
fn values<'a>(plan: &Plan, packet: &'a GpuEffect) -> &'a [u32] {
    &packet.words[StepHeader::WORDS..][..plan.definition.columns]
}

proptest! {
    #![proptest_config(config(100))]

    #[test]
    fn joined_steps_give_the_births_and_arrays_of_the_steps_apart(
        frames in prop::collection::vec(frame(), 2..9),
    ) {
        let mut rig = Rig::new(&Effect::from_ron(EFFECT).unwrap());
        frames.iter().for_each(|frame| rig.play(frame));
        let (mut packet, plan) = (rig.packet(), rig.effects.registry.iter().next().unwrap().1);
        while packet.instances[0].steps > 1 {
            let half = packet.halved();
            let (apart, joined) = (Model::of(plan, &packet), Model::of(plan, &half));
            prop_assert_eq!(joined.seconds, apart.seconds);
            prop_assert!(joined.shift.distance(apart.shift) < 0.01);

            let seen_last: Vec<_> = apart.arrays.chunks(2).map(|pair| pair[pair.len() - 1].clone()).collect();
            prop_assert_eq!(&joined.arrays, &seen_last);
            prop_assert_eq!(joined.travels.len(), seen_last.len());
            for (sum, pair) in joined.travels.iter().zip(apart.travels.chunks(2)) {
                let total = |n| pair.iter().filter_map(|travels| travels.get(n)).sum::<f32>();
                prop_assert_eq!(sum, &(0..pair[pair.len() - 1].len()).map(total).collect::<Vec<_>>());
            }

            for ((all, kept), emitter) in apart.births.iter().zip(&joined.births).zip(&half.program.emitters) {
                let mut kept = kept.iter().peekable();
                let mut dropped = Vec::new();
                for birth in all {
                    let Some(same) = kept.next_if(|it| it.id == birth.id) else {
                        dropped.push(birth);
                        continue;
                    };
                    prop_assert_eq!(&same.source, &birth.source);
                    prop_assert!((same.time - birth.time).abs() < 1e-5, "{same:?} was {birth:?}");
                }
                prop_assert!(kept.next().is_none(), "a birth is new");
                for birth in dropped {
                    let later = all.iter().filter(|other| other.id > birth.id).count();
                    prop_assert!(later >= emitter.capacity as usize, "{birth:?} is lost");
                }
            }
            packet = half;
        }
    }

    #[test]
    fn joined_step_has_the_values_of_one_step_as_long_as_both(first in frame(), second in frame()) {
        // Only the second may move the local origin, or the two instances would differ in theirs.
        let first = Frame { x: first.x % 9.0, ..first };
        let effect = Effect::from_ron(EFFECT).unwrap().with_target(Target::Gpu).unwrap();
        let (mut twice, mut once) = (Rig::new(&effect), Rig::new(&effect));
        twice.play(&first);
        twice.play(&second);
        once.play(&Frame { time: first.time + second.time, ..second });
        let (joined, whole) = (twice.packet().halved(), once.packet());
        let plan = once.effects.registry.iter().next().unwrap().1;
        for (n, (joined, whole)) in values(plan, &joined).iter().zip(values(plan, &whole)).enumerate() {
            prop_assert!(joined == whole || n == column::STEP_INDEX, "column {n}: {joined:x}, not {whole:x}");
        }
    }
}
