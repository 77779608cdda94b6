//! Formulas that are so long, and so common, that each is one node.
//!
//! A function is defined by the operations that it is spelled out in here. A shader gets those as one
//! WGSL function, and the CPU has its own version, which a test holds to them.

use super::formulas::Vector;
use super::graph::{Frequency, Graph};
use super::program::{Id, Input, Node, Program};
use std::array::from_fn;

/// The seed from which those of the lattice's corners are hashed.
pub(crate) const NOISE_SEED: u32 = 0x5bd1_e995;

/// The arguments of each are a cell of the noise's lattice, and a point within that cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Function {
    Noise,
    Curl,
}

type Arguments = [Id; Function::ARGUMENTS];

impl Function {
    pub(crate) const ARGUMENTS: usize = 6;

    pub(crate) fn results(self) -> usize {
        match self {
            Self::Noise => 1,
            Self::Curl => 3,
        }
    }

    /// An upper bound on the magnitude of each result. The noise's slope is at most 3.75.
    pub(crate) fn bound(self) -> f32 {
        match self {
            Self::Noise => 1.001,
            Self::Curl => 7.51,
        }
    }

    /// A program that reads the arguments from a particle's first columns, and stores the results there.
    pub(crate) fn definition(self) -> Program {
        let mut graph = Graph::default();
        let arguments = from_fn(|column| graph.input(Input::Particle(column)));
        let stores: Vec<_> =
            self.spell_out(&mut graph, arguments).into_iter().enumerate().collect();
        graph.extract(&stores, &[], |_, _, _| None)
    }

    fn spell_out(self, graph: &mut Graph, arguments: Arguments) -> Vec<Id> {
        match self {
            Self::Noise => vec![graph.value_noise(arguments, 0).0],
            Self::Curl => {
                let gradients = [1, 2, 3].map(|channel| graph.value_noise(arguments, channel).1);
                let part = |axis: usize| {
                    let (next, last) = ((axis + 1) % 3, (axis + 2) % 3);
                    graph.sub(gradients[last][next], gradients[next][last])
                };
                (0..3).map(part).collect()
            }
        }
    }
}

impl Graph {
    /// Smooth value noise in -1..1, with one cell to a unit.
    pub(crate) fn noise(&mut self, point: Vector) -> Id {
        self.call(Function::Noise, point)[0]
    }

    /// The curl of three noises: a flow with no sources or sinks.
    pub(crate) fn curl(&mut self, point: Vector) -> Vector {
        let results = self.call(Function::Curl, point);
        from_fn(|axis| results[axis])
    }

    /// A function is spelled out where much of it folds away, or is computed only once for an instance.
    fn call(&mut self, function: Function, point: Vector) -> Vec<Id> {
        let [x, y, z] = point.map(|part| self.cell(part));
        let arguments = [x.0, y.0, z.0, x.1, y.1, z.1];
        let frequencies = point.map(|part| self.frequency(part));
        if frequencies.contains(&Frequency::Constant) || !frequencies.contains(&Frequency::Particle)
        {
            return function.spell_out(self, arguments);
        }
        self.call_node(function, arguments)
    }

    /// The node of a call, followed by those of its further results.
    pub(super) fn call_node(&mut self, function: Function, arguments: Arguments) -> Vec<Id> {
        self.work += CALL_WORK;
        let call = self.node(Node::Call(function, arguments), Frequency::Particle);
        let rest = (1..function.results()).map(|number| Node::Result { number, operands: [call] });
        [call].into_iter().chain(rest.map(|node| self.node(node, Frequency::Particle))).collect()
    }

    /// One channel of the noise, and its gradient.
    fn value_noise(&mut self, [x, y, z, inside @ ..]: Arguments, channel: u32) -> (Id, Vector) {
        let zero = self.constant(0.0);
        let mut seeds = vec![self.constant(NOISE_SEED)];
        for cell in [x, y, z] {
            let sides = [cell, self.add(cell, 1.0)].map(|side| self.int_of(side));
            let pairs = seeds.iter().flat_map(|&seed| sides.map(|side| (seed, side)));
            seeds = pairs.map(|(seed, side)| self.hash(seed, side)).collect();
        }
        let corner = |seed| {
            let seed = self.hash(seed, channel);
            let unit = self.unit(seed);
            (self.mul_add(unit, 2.0, -1.0), [zero; 3])
        };
        let mut corners: Vec<(Id, Vector)> = seeds.into_iter().map(corner).collect();
        for axis in (0..3).rev() {
            let weight = self.polynomial(inside[axis], &[0.0, 0.0, 0.0, 10.0, -15.0, 6.0]);
            let slope = self.polynomial(inside[axis], &[0.0, 0.0, 30.0, -60.0, 30.0]);
            let blend = |&[low, high]: &[(Id, Vector); 2]| {
                let mut gradient: Vector = from_fn(|n| self.mix(low.1[n], high.1[n], weight));
                let rise = self.sub(high.0, low.0);
                gradient[axis] = self.mul(rise, slope);
                (self.mix(low.0, high.0, weight), gradient)
            };
            corners = corners.as_chunks().0.iter().map(blend).collect();
        }
        corners[0]
    }
}

/// What a call counts for in the limit on an effect's size. A driver inlines every call, so the limit
/// must see more than one node. It is less than any function takes to spell out.
const CALL_WORK: usize = 200;
