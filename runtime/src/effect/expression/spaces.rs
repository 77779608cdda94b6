//! Converts points and vectors between the world, the instance's frame and an emitter's space.

use super::fx;
use super::scope::Scope;
use super::term::Term;
use crate::effect::compiled::definition::{Space, column};
use crate::effect::ir::{Frequency, Id, Node, Operand, Tracer, Vector};
use std::array::from_fn;

/// A transform, measured from the instance's local origin.
pub(crate) struct Pose {
    pub(crate) position: Vector,
    pub(crate) rotation: [Id; 4],
    /// It is negative if the instance is mirrored.
    pub(crate) scale: Id,
}

/// The pose of the instance, or of the particle's FX, at this moment of the step.
pub(crate) fn pose(scope: &mut Scope) -> Pose {
    if let Some(pose) = fx::pose(scope) {
        return pose;
    }
    let graph = &mut *scope.graph;
    let [x, y, z, mut rotation @ .., scale]: [Id; column::POSE_WORDS] = from_fn(|word| {
        let before = graph.instance(column::POSE_BEFORE + word);
        let now = graph.instance(column::POSE + word);
        graph.mix(before, now, scope.moment)
    });
    if !matches!(graph.number(scope.moment), Some(0.0 | 1.0)) {
        let factor = graph.inverse_length(&rotation);
        rotation = rotation.map(|part| graph.mul(part, factor));
    }
    Pose { position: [x, y, z], rotation, scale }
}

/// The instance's velocity in the emitter's space: the one that the simulation gives, or else that
/// of its travel in this step.
pub(super) fn instance_velocity(scope: &mut Scope) -> Vector {
    let graph = &mut *scope.graph;
    let [before, now, given] =
        [column::POSE_BEFORE, column::POSE, column::VELOCITY].map(|it| graph.instance_vector(it));
    let [step, is_given] = [column::STEP, column::HAS_VELOCITY].map(|it| graph.instance(it));
    let velocity = from_fn(|axis| {
        let travel = graph.sub(now[axis], before[axis]);
        let measured = graph.div(travel, step);
        graph.select(is_given, given[axis], measured)
    });
    transform_vector(scope, velocity, Space::World, scope.space)
}

/// The velocity, in the emitter's space, of something that moves by `travel` in this step.
pub(crate) fn velocity_of(scope: &mut Scope, travel: Vector) -> Vector {
    let step = scope.graph.instance(column::STEP);
    let velocity = travel.map(|distance| scope.graph.div(distance, step));
    transform_vector(scope, velocity, Space::World, scope.space)
}

/// `yes` if the pose is that of a mirrored instance, and else `no`. An FX is never mirrored.
fn if_mirrored(scope: &mut Scope, yes: impl Operand, no: impl Operand) -> Id {
    if fx::pose(scope).is_some() {
        return scope.graph.constant(no);
    }
    // The sign is the same at both ends of a step.
    let scale = scope.graph.instance(column::POSE + column::POSE_WORDS - 1);
    let is_mirrored = scope.graph.less(scale, 0.0);
    scope.graph.select(is_mirrored, yes, no)
}

/// The pose's scale without its mirror.
pub(super) fn size(scope: &mut Scope) -> Id {
    let scale = pose(scope).scale;
    if fx::pose(scope).is_some() { scale } else { scope.graph.abs(scale) }
}

/// The pose's rotation without its mirror: the one that has the same Y and Z axes.
pub(crate) fn rotation(scope: &mut Scope) -> [Id; 4] {
    let own @ [x, y, z, w] = pose(scope).rotation;
    // Half a turn about X turns those two reversed axes forward again.
    let turned = [w, z, scope.graph.negate(y), scope.graph.negate(x)];
    from_fn(|part| if_mirrored(scope, turned[part], own[part]))
}

/// -1 if one of the spaces mirrors the other, and else 1. A cross product has to be multiplied by it.
pub(crate) fn handedness(scope: &mut Scope, from: Space, to: Space) -> Id {
    if from == to { scope.graph.constant(1.0) } else { if_mirrored(scope, -1.0, 1.0) }
}

/// How long a unit of `from` is in `to`.
pub(crate) fn unit_length(scope: &mut Scope, from: Space, to: Space) -> Id {
    if from == to {
        return scope.graph.constant(1.0);
    }
    let size = size(scope);
    if to == Space::World { size } else { scope.graph.div(1.0, size) }
}

pub(crate) fn transform_vector(
    scope: &mut Scope,
    vector: Vector,
    from: Space,
    to: Space,
) -> Vector {
    if from == to {
        return vector;
    }
    let Pose { mut rotation, mut scale, .. } = pose(scope);
    if to == Space::Local {
        (rotation[3], scale) = (scope.graph.negate(rotation[3]), scope.graph.div(1.0, scale));
    }
    scope.graph.rotate(rotation, vector).map(|part| scope.graph.mul(part, scale))
}

pub(crate) fn transform_point(scope: &mut Scope, point: Vector, from: Space, to: Space) -> Vector {
    if from == to {
        return point;
    }
    let origin = pose(scope).position;
    if to == Space::Local {
        let offset = from_fn(|axis| scope.graph.sub(point[axis], origin[axis]));
        return transform_vector(scope, offset, from, to);
    }
    let offset = transform_vector(scope, point, from, to);
    from_fn(|axis| scope.graph.add(offset[axis], origin[axis]))
}

/// A point of the world, in the emitter's space. The local origin's high part is subtracted from
/// `high` before the low parts are added, which keeps the result precise.
pub(super) fn world_point(scope: &mut Scope, high: Vector, low: Vector) -> Vector {
    let graph = &mut *scope.graph;
    let local_origin = [0, 3].map(|part| graph.instance_vector(column::LOCAL_ORIGIN + part));
    let offset = from_fn(|axis| {
        let coarse = graph.sub(high[axis], local_origin[0][axis]);
        let fine = graph.sub(low[axis], local_origin[1][axis]);
        graph.add(coarse, fine)
    });
    transform_point(scope, offset, Space::World, scope.space)
}

/// A point given in `module_space`, in the emitter's space.
pub(crate) fn module_point(scope: &mut Scope, point: Vector, module_space: Space) -> Vector {
    match module_space {
        Space::Local => transform_point(scope, point, module_space, scope.space),
        Space::World => {
            let low = [scope.graph.constant(0.0); 3];
            world_point(scope, point, low)
        }
    }
}

/// Asks the host or the depth buffer what a segment hits. `xyz` is the normal there, and `w` the
/// fraction of the segment that is free.
pub(crate) fn trace(scope: &mut Scope, tracer: Tracer, from: Vector, to: Vector) -> Term {
    let ends = [from, to].map(|end| transform_point(scope, end, scope.space, Space::World));
    let [x, y, z, fraction] = trace_node(scope, tracer, ends);
    let [x, y, z] = transform_vector(scope, [x, y, z], Space::World, scope.space);
    Term::real(&[x, y, z, fraction])
}

/// The normal that a trace finds, and then its first result.
pub(super) fn trace_node(scope: &mut Scope, tracer: Tracer, [a, b]: [Vector; 2]) -> [Id; 4] {
    let row = scope.graph.instance(column::ROW);
    let trace = Node::Trace(tracer, [row, a[0], a[1], a[2], b[0], b[1], b[2]]);
    let operands = [scope.graph.node(trace, Frequency::Particle)];
    let [x, y, z] = [1, 2, 3]
        .map(|number| scope.graph.node(Node::Result { number, operands }, Frequency::Particle));
    [x, y, z, operands[0]]
}
