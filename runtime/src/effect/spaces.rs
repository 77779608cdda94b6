//! Moves points and vectors between the world, the instance's frame and an emitter's space.

use super::definition::{Space, column};
use super::formulas::Vector;
use super::graph::{Graph, Rate};
use super::ir::{Id, Node};
use super::scope::Scope;
use super::term::Term;
use std::array::from_fn;

pub(super) struct Pose {
    pub(super) position: Vector,
    pub(super) rotation: [Id; 4],
    pub(super) scale: Id,
}

impl Graph {
    pub(super) fn instance_vector(&mut self, column: usize) -> Vector {
        from_fn(|axis| self.instance(column + axis))
    }

    /// Turns `vector` by the shortest rotation that takes +Y to `axis`.
    pub(super) fn upright(&mut self, axis: Vector, vector: Vector) -> Vector {
        let length = self.length(&axis);
        let turn = [axis[2], self.constant(0.0), self.negate(axis[0]), self.add(length, axis[1])];
        let factor = self.normalizer(&turn);
        let opposite = self.less(1e19, factor);
        let rotation = from_fn(|part| {
            let unit = self.mul(turn[part], factor);
            self.select(opposite, if part == 0 { 1.0 } else { 0.0 }, unit)
        });
        self.rotate(rotation, vector)
    }
}

impl Scope<'_> {
    /// The pose of the instance, or of the particle's FX, at this moment of the step.
    pub(super) fn pose(&mut self) -> Pose {
        if let Some(pose) = self.fx_pose() {
            return pose;
        }
        let graph = &mut *self.graph;
        let [x, y, z, mut rotation @ .., scale]: [Id; column::POSE_WORDS] = from_fn(|word| {
            let before = graph.instance(column::POSE_BEFORE + word);
            let now = graph.instance(column::POSE + word);
            graph.mix(before, now, self.moment)
        });
        if graph.number(self.moment) != Some(1.0) {
            let factor = graph.normalizer(&rotation);
            rotation = rotation.map(|part| graph.mul(part, factor));
        }
        Pose { position: [x, y, z], rotation, scale }
    }

    /// How far the instance moves along the world's axes in this step.
    pub(super) fn instance_travel(&mut self) -> Vector {
        let before = self.graph.instance_vector(column::POSE_BEFORE);
        let now = self.graph.instance_vector(column::POSE);
        from_fn(|axis| self.graph.sub(now[axis], before[axis]))
    }

    /// The velocity, in the emitter's space, of something that travels so far in this step.
    pub(super) fn velocity_of(&mut self, travel: Vector) -> Vector {
        let step = self.graph.instance(column::STEP);
        let velocity = travel.map(|distance| self.graph.div(distance, step));
        self.move_vector(velocity, Space::World, self.space)
    }

    /// How long a unit of `from` is in `to`.
    pub(super) fn unit_length(&mut self, from: Space, to: Space) -> Id {
        if from == to {
            return self.graph.constant(1.0);
        }
        let scale = self.pose().scale;
        if to == Space::World { scale } else { self.graph.div(1.0, scale) }
    }

    pub(super) fn move_vector(&mut self, vector: Vector, from: Space, to: Space) -> Vector {
        if from == to {
            return vector;
        }
        let mut rotation = self.pose().rotation;
        if to == Space::Local {
            rotation[3] = self.graph.negate(rotation[3]);
        }
        let unit = self.unit_length(from, to);
        self.graph.rotate(rotation, vector).map(|part| self.graph.mul(part, unit))
    }

    pub(super) fn move_point(&mut self, point: Vector, from: Space, to: Space) -> Vector {
        if from == to {
            return point;
        }
        let origin = self.pose().position;
        if to == Space::Local {
            let offset = from_fn(|axis| self.graph.sub(point[axis], origin[axis]));
            return self.move_vector(offset, from, to);
        }
        let offset = self.move_vector(point, from, to);
        from_fn(|axis| self.graph.add(offset[axis], origin[axis]))
    }

    /// A point of the world, in the emitter's space. High parts cancel first, which keeps it precise.
    pub(super) fn world_point(&mut self, high: Vector, low: Vector) -> Vector {
        let graph = &mut *self.graph;
        let anchor = [0, 3].map(|part| graph.instance_vector(column::ANCHOR + part));
        let offset = from_fn(|axis| {
            let coarse = graph.sub(high[axis], anchor[0][axis]);
            let fine = graph.sub(low[axis], anchor[1][axis]);
            graph.add(coarse, fine)
        });
        self.move_point(offset, Space::World, self.space)
    }

    /// A point given in `frame`, in the emitter's space.
    pub(super) fn place(&mut self, point: Vector, frame: Space) -> Vector {
        match frame {
            Space::Local => self.move_point(point, frame, self.space),
            Space::World => {
                let low = [self.graph.constant(0.0); 3];
                self.world_point(point, low)
            }
        }
    }

    /// Asks the host what a segment hits: the normal there, then the free fraction of the segment.
    pub(super) fn trace(&mut self, from: Vector, to: Vector) -> Term {
        let [a, b] = [from, to].map(|end| self.move_point(end, self.space, Space::World));
        let row = self.graph.instance(column::ROW);
        let trace = Node::Trace([row, a[0], a[1], a[2], b[0], b[1], b[2]]);
        let operands = [self.graph.node(trace, Rate::Particle)];
        let normal =
            from_fn(|axis| self.graph.node(Node::Normal { axis, operands }, Rate::Particle));
        let [x, y, z] = self.move_vector(normal, Space::World, self.space);
        Term::real(&[x, y, z, operands[0]])
    }
}
