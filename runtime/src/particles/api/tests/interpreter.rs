//! Holds the SIMD interpreter against a scalar evaluator of the intermediate form.

use super::config;
use super::random_effects::effect;
use crate::effect::Effect;
use crate::effect::definition::{ID_COLUMN, column};
use crate::effect::ir::{Function, Id, Input, Node, Op, Program, hash};
use crate::math::Transform;
use crate::particles::api::Effects;
use crate::particles::batch::Batch;
use crate::particles::data::{Columns, InstanceDesc, LANES, Lanes};
use crate::particles::emitter::Sources;
use crate::particles::vm::{Bytecode, RUN, Run, SimulationInputs};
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
    let (mut values, mut results) = (Vec::<u32>::new(), [0; Function::ARGUMENTS]);
    for node in &program.nodes {
        values.push(match *node {
            Node::Constant(bits) => bits,
            Node::Input(which) => input(which, columns),
            Node::Op(op, operands) => op.apply(operands.map(|id| values[id.index()])),
            Node::Call(function, arguments) => {
                results = arguments.map(|id| values[id.index()]);
                evaluate(&function.definition(), &mut results, column_of as fn(_, &[u32]) -> _);
                results[0]
            }
            Node::Result { number, .. } => results[number],
            _ => unreachable!("these programs read no tables"),
        });
    }
    program.stores.iter().for_each(|&(column, id)| columns[column] = values[id.index()]);
    program.flags.iter().map(|id| values[id.index()] != 0).collect()
}

fn column_of(input: Input, columns: &[u32]) -> u32 {
    if let Input::Particle(column) = input { columns[column] } else { 0 }
}

fn same(a: u32, b: u32) -> bool {
    a == b || (f32::from_bits(a).is_nan() && f32::from_bits(b).is_nan())
}

#[test]
fn every_operation_gives_the_bits_of_its_definition_at_every_width() {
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
        let inputs = SimulationInputs::none(effects.jobs.simd);
        // Each bit of `constants` makes one operand a constant, which has loops of its own.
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
            Run::new(&mut registers, &mut stored, 0..16, &inputs).execute(&bytecode);
            for lane in 0..256 {
                let mut columns = given(lane);
                evaluate(&program, &mut columns, column_of);
                assert!(
                    same(stored.get(0, lane), columns[0]),
                    "{op:?} of {:x?} at {width} bits",
                    given(lane)
                );
            }
        }
    }
}

#[test]
fn every_function_gives_the_bits_of_its_definition_at_every_width() {
    let (mut effects, mut seed) = (Effects::new(), 0);
    let mut number = |scale: f32| {
        seed += 1;
        f32::from_bits(Op::Unit.apply([hash(7, seed); 3])) * scale
    };
    for (width, function) in
        WIDTHS.into_iter().flat_map(|it| [(it, Function::Noise), (it, Function::Curl)])
    {
        effects.limit_simd(width);
        let mut nodes: Vec<_> = (0..6).map(|column| Node::Input(Input::Particle(column))).collect();
        nodes.push(Node::Call(function, [0, 1, 2, 3, 4, 5].map(Id)));
        nodes.extend(
            (1..function.results()).map(|number| Node::Result { number, operands: [Id(6)] }),
        );
        let stores =
            (0..function.results()).map(|column| (column, Id(6 + column as u32))).collect();
        let program = Program { nodes, stores, ..Program::default() };
        let bytecode =
            Bytecode::new(&program, |it| if let Input::Particle(n) = it { Some(n) } else { None });
        let mut columns = Columns::new(6);
        columns.grow(RUN);
        for (lane, column) in
            (0..RUN * LANES).flat_map(|lane| (0..6).map(move |column| (lane, column)))
        {
            let range = [4.0, 1e3, 1e8, 1e11][lane % 4];
            let value = if column < 3 {
                (number(range) - range / 2.0).floor()
            } else {
                number((lane % 7).min(1) as f32)
            };
            columns.set(column, lane, value.to_bits());
        }
        let (given, mut registers) =
            (columns.clone(), vec![Lanes([0; LANES]); bytecode.registers * RUN]);
        Run::new(&mut registers, &mut columns, 0..RUN, &SimulationInputs::none(effects.jobs.simd))
            .execute(&bytecode);
        let definition = function.definition();
        for lane in 0..RUN * LANES {
            let [mut expected, found] =
                [&given, &columns].map(|it| [0, 1, 2, 3, 4, 5].map(|n| it.get(n, lane)));
            evaluate(&definition, &mut expected, column_of);
            assert_eq!(found, expected, "{function:?} at {width} bits");
            assert!(
                found[..function.results()]
                    .iter()
                    .all(|&it| f32::from_bits(it).abs() <= function.bound())
            );
        }
    }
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
                for (chunk, segment) in batch.pools[0].segments(row) {
                    let first = particles.len();
                    particles.resize(first + segment.len(), Vec::new());
                    for column in 0..batch.plan.definition.emitters[0].columns {
                        let mut own = particles[first..].iter_mut();
                        chunk.read(&batch.plan.emitters[0], [column], segment.particles(), |words| {
                            words.iter().zip(&mut own).for_each(|(&word, particle)| particle.push(word));
                        });
                    }
                }
                particles.sort_by_key(|particle| particle[ID_COLUMN]);
                prop_assert!(particles == model.particles, "row {row} differs in frame {frame}");
            }
        }
    }
}
