//! Holds the SIMD interpreter against a scalar evaluator of the intermediate form.

use super::config;
use crate::effect::Effect;
use crate::effect::definition::{ID_COLUMN, column};
use crate::effect::ir::{Id, Input, Node, Op, Program};
use crate::math::Transform;
use crate::particles::api::Effects;
use crate::particles::batch::Batch;
use crate::particles::data::{Columns, InstanceDesc, LANES, Lanes};
use crate::particles::emitter::Sources;
use crate::particles::vm::{Bytecode, Interpreter, RUN, SimulationInputs};
use framewright_jobs::Scheduler;
use proptest::prelude::*;
use proptest::sample::select;

const WIDTHS: [u32; 4] = [0, 128, 256, 512];

/// Runs a program on one particle or row, and returns its flags.
fn evaluate(
    program: &Program,
    columns: &mut [u32],
    input: impl Fn(Input, &[u32]) -> u32,
) -> Vec<bool> {
    let mut values: Vec<u32> = Vec::new();
    for node in &program.nodes {
        values.push(match *node {
            Node::Constant(bits) => bits,
            Node::Input(which) => input(which, columns),
            Node::Op(op, operands) => op.apply(operands.map(|id| values[id.index()])),
            _ => unreachable!("these programs read no tables"),
        });
    }
    program.stores.iter().for_each(|&(column, id)| columns[column] = values[id.index()]);
    program.flags.iter().map(|id| values[id.index()] != 0).collect()
}

fn same(a: u32, b: u32) -> bool {
    a == b || (f32::from_bits(a).is_nan() && f32::from_bits(b).is_nan())
}

#[test]
fn every_kernel_gives_the_bits_of_its_definition_at_every_width() {
    use Op::*;
    let edges = [
        0.0,
        -0.0,
        0.5,
        -1.5,
        2.5,
        1.0,
        3e9,
        -3e9,
        1e-40,
        8388609.0,
        f32::MAX,
        f32::INFINITY,
        f32::NEG_INFINITY,
        f32::NAN,
        -0.3,
        7.25,
    ];
    let edges = edges.map(f32::to_bits);
    let ops = [
        Add,
        Sub,
        Mul,
        Div,
        Min,
        Max,
        MulAdd,
        Ramp,
        Sqrt,
        Floor,
        Round,
        Sine,
        Less,
        LessEqual,
        Equal,
        Finite,
        IntEqual,
        And,
        Or,
        Xor,
        Select,
        ToFloat,
        ToInt,
        ToExponent,
        FromExponent,
        Hash,
        Unit,
        Flush,
    ];
    let mut effects = Effects::new();
    for (width, op) in WIDTHS.into_iter().flat_map(|width| ops.map(|op| (width, op))) {
        effects.limit_simd(width);
        let inputs = SimulationInputs {
            simd: effects.jobs.simd,
            instances: &[],
            tables: &[],
            bindings: &[],
            channels: &[],
            query: None,
        };
        // Each bit of `constants` makes one operand a constant, which has kernels of its own.
        for (constants, fixed) in (0..8).flat_map(|constants| edges.map(|fixed| (constants, fixed)))
        {
            let operand = |n: usize| {
                if constants >> n & 1 == 1 {
                    Node::Constant(fixed)
                } else {
                    Node::Input(Input::Particle(n))
                }
            };
            let nodes =
                vec![operand(0), operand(1), operand(2), Node::Op(op, [Id(0), Id(1), Id(2)])];
            let program = Program { nodes, stores: vec![(0, Id(3))], ..Program::default() };
            let bytecode = Bytecode::new(&program, |input| {
                if let Input::Particle(n) = input { Some(n) } else { None }
            });
            let given = |lane: usize| [edges[lane % 16], edges[lane / 16], fixed];
            let mut stored = Columns::new(3);
            stored.grow(16);
            (0..256).for_each(|lane| stored.set_all(0..3, lane, &given(lane)));
            let mut registers = vec![Lanes([0; LANES]); bytecode.registers * RUN];
            Interpreter::new(&mut registers, &mut stored, 0..16).run(&bytecode, &inputs, &mut []);
            for lane in 0..256 {
                let mut columns = given(lane);
                evaluate(&program, &mut columns, |input, columns| {
                    if let Input::Particle(n) = input { columns[n] } else { 0 }
                });
                assert!(
                    same(stored.get(0, lane), columns[0]),
                    "{op:?} of {:x?} at {width} bits",
                    given(lane)
                );
            }
        }
    }
}

fn expression() -> impl Strategy<Value = String> {
    let leaves = [
        "a",
        "b",
        "c.x",
        "c.z",
        "age",
        "life",
        "size",
        "position.y",
        "velocity.x",
        "id",
        "user.k",
        "system.s",
        "system.age",
        "emitter.age",
        "dt",
        "random()",
        "0",
        "1",
        "0.37",
        "-2.5",
    ];
    select(leaves.to_vec()).prop_map(String::from).prop_recursive(3, 12, 3, |inner| {
        let forms = [
            "(A + B)",
            "(A - B)",
            "(A * B)",
            "(A * B + C)",
            "(A / B)",
            "(A % 3)",
            "sin(A)",
            "exp(-abs(A))",
            "log(abs(A) + 1)",
            "atan2(A, B)",
            "min(A, B)",
            "if(A < B, C, A)",
            "noise((A, B, C))",
            "length((A, B))",
            "smoothstep(0, 2, A)",
            "hash(A)",
        ];
        (select(forms.to_vec()), [inner.clone(), inner.clone(), inner])
            .prop_map(|(form, [a, b, c])| form.replace('A', &a).replace('B', &b).replace('C', &c))
    })
}

fn stack(modules: &'static [&'static str]) -> impl Strategy<Value = String> {
    let shared = [
        r#"Set("a", "b"), Set("b", "$")"#,
        r#"Set("a", "$")"#,
        r#"Set("c", "c.zxy")"#,
        r#"Set("c.y", "$")"#,
        r#"Size("$")"#,
    ];
    let module = (select([modules, &shared].concat()), expression());
    let module = module.prop_map(|(module, input)| module.replace('$', &input));
    prop::collection::vec(module, 0..6).prop_map(|modules| modules.join(", "))
}

fn effect() -> impl Strategy<Value = String> {
    let spawn = stack(&[
        "Sphere(radius: 1, speed: 2)",
        r#"Cone(angle: 30, speed: "$")"#,
        "InheritVelocity",
        "Ring(2)",
        r#"Set("c", Range(0, (1, 2, 3)))"#,
    ]);
    let update = stack(&[
        "Gravity",
        r#"Drag("saturate($)")"#,
        "Vortex(2)",
        "CurlNoise(1)",
        "CollidePlane(point: (0, -0.1, 0))",
        "KillSphere(radius: 1.5, outside: true)",
        r#"Kill("$ > 3")"#,
        "SizeOverLife(Curve([(0, 1), (0.5, 2), (1, 0)]))",
        "ColorOverLife(Gradient([(0, 1), (0.2, (1, 2, 3, 4)), (0.5, 0.3), (1, 0)]))",
    ]);
    (spawn, update, select(vec!["World", "Local"]), select(vec![30, 400, 20_000])).prop_map(|(spawn, update, space, rate)| {
        format!(
            r#"Effect(version: 1, parameters: {{"k": 1}},
                system: (attributes: {{"s": 0}}, spawn: [Set("s", Range(0, 1))], update: [Set("s", "s + dt")]),
                emitters: [(name: "e", space: {space}, capacity: 700, attributes: {{"a": 1, "b": 2, "c": (3, 4, 5)}},
                    spawn: [Burst(20), Rate({rate}), Lifetime(Range(0.01, 0.2)), {spawn}], update: [{update}])])"#
        )
    })
}

/// One instance, as plain lists.
#[derive(Default)]
struct Model {
    row: Vec<u32>,
    particles: Vec<Vec<u32>>,
}

impl Model {
    /// Follows the step that `batch` has just taken. It is told only the clocks, the host's inputs
    /// and how many particles are born when.
    fn step(&mut self, batch: &Batch, row: usize) {
        let effect = &batch.plan.definition;
        self.row.resize(effect.columns, 0);
        (0..effect.parameters[0].now().end)
            .for_each(|column| self.row[column] = batch.rows.get(column, row));
        if self.row[column::STEP] == 0 {
            return;
        }
        evaluate(&effect.instance, &mut self.row, |input, row| {
            if let Input::Instance(n) = input { row[n] } else { 0 }
        });
        let (emitter, spawner) = (&effect.emitters[0], &batch.pools[0].spawner);
        self.particles.retain_mut(|particle| {
            evaluate(&emitter.update, particle, |input, particle| match input {
                Input::Particle(column) => particle[column],
                Input::Instance(column) => self.row[column],
                _ => unreachable!("an update has no other inputs"),
            })[0]
        });
        for spawn in spawner.spawns.iter().filter(|spawn| spawn.row as usize == row) {
            for birth in 0..spawn.count {
                let mut particle = vec![0; emitter.columns];
                let flags = evaluate(&emitter.birth, &mut particle, |input, _| {
                    let mut word = if let Input::Instance(column) = input {
                        return self.row[column];
                    } else {
                        0
                    };
                    let none = Sources { words: &[], stride: 0, columns: 0 };
                    spawner.fill(input, spawn, [(&mut word, birth)].into_iter(), &batch.rows, none);
                    word
                });
                self.particles.extend(flags[0].then_some(particle));
            }
        }
    }
}

proptest! {
    #![proptest_config(config(120))]

    #[test]
    fn random_effects_give_the_bits_of_the_scalar_evaluator(text in effect(), width in select(WIDTHS.to_vec())) {
        let (mut effects, scheduler) = (Effects::new(), Scheduler::new(0).unwrap());
        effects.limit_simd(width);
        let effect = effects.add(&Effect::from_ron(&text).unwrap()).unwrap();
        let ids = [0; 3].map(|_| effects.spawn(effect, InstanceDesc::default()).unwrap());
        let mut models: [Model; 3] = Default::default();
        for frame in 0..8 {
            let turn = glam::Quat::from_rotation_x(frame as f32 * 0.3);
            effects.set_transform(ids[0], Transform::from_xyz(f64::from(frame) * 0.1, 0.0, 0.0).rotated(turn)).unwrap();
            effects.set_paused(ids[1], frame % 3 == 1).unwrap();
            effects.set_parameter(ids[2], "k", frame as f32).unwrap();
            effects.step(&scheduler, 0.025).unwrap();
            effects.validate();
            let batch = effects.batches[0].batch.as_ref().unwrap();
            for (row, model) in models.iter_mut().enumerate() {
                model.step(batch, row);
                let mut particles: Vec<Vec<u32>> = Vec::new();
                for (stored, segment) in batch.pools[0].segments(row) {
                    particles.extend(segment.particles().map(|n| (0..stored.count).map(|column| stored.get(column, n)).collect()));
                }
                particles.sort_by_key(|particle| particle[ID_COLUMN]);
                prop_assert!(particles == model.particles, "row {row} differs in frame {frame}");
            }
        }
    }
}
