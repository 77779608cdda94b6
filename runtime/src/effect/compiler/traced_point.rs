//! `Distance` with `at`: spawns evenly along the path of a point that moves with the instance, or by a
//! formula.
//!
//! The instance's program measures that path through each step in [`PIECES`], and the rule becomes a
//! rate, whose births the simulation spreads evenly from moment 0 to 1. The birth program takes that
//! number as a share of the path's length, and finds the true moment from it.

use super::birth;
use crate::effect::compiled::Type;
use crate::effect::compiled::definition::{Space, SpawnFrom, column};
use crate::effect::document::{AstNode, Diagnostic, Fields, Result};
use crate::effect::expression::{Scope, Stage, inputs, names, spaces};
use crate::effect::ir::{Id, Vector};
use crate::effect::modules::{SPACES, Usage};
use std::array::from_fn;

/// With so many straight pieces, half a turn in one step comes out 0.7% short.
const PIECES: usize = 8;
/// Keeps the point's random numbers apart from those of the emitter's other inputs.
const SEED_OFFSET: u32 = 0x706f_696e;

pub(super) fn distance_fields(node: &AstNode) -> Result<Fields<'_>> {
    Fields::of(node, "Distance", &["spacing", "at", "space"])
}

#[derive(Clone, Copy)]
pub(super) struct TracedPoint<'t> {
    /// The `Distance` module, and its input `at`.
    module: &'t AstNode,
    at: &'t AstNode,
    space: Space,
    seed: Id,
}

impl<'t> TracedPoint<'t> {
    /// The point of one `Distance` module, if it has one. `seed` is the emitter's.
    pub(super) fn of(module: &'t AstNode, scope: &mut Scope, seed: Id) -> Result<Option<Self>> {
        let fields = distance_fields(module)?;
        let space = fields.optional("space", |node| node.choice("space", &SPACES))?;
        let Some(at) = fields.get("at") else {
            return space.map_or(Ok(None), |_| fields.require("at").map(|_| None));
        };
        let (space, seed) = (space.unwrap_or(Space::Local), scope.graph.hash(seed, SEED_OFFSET));
        Ok(Some(Self { module, at, space, seed }))
    }

    /// The point at which the particles of the emitter with this `spawn` stack start, if any.
    pub(super) fn find(
        stack: &'t [AstNode],
        scope: &mut Scope,
        emitter: usize,
    ) -> Result<Option<Self>> {
        let mut found = None;
        let modules = stack.iter().filter(|node| node.group_name() == Some("Distance"));
        for module in modules.clone() {
            let seed = birth::emitter_seed(scope, emitter);
            found = found.or(Self::of(module, scope, seed)?);
        }
        let message = match found {
            Some(_) if modules.count() > 1 => "with `at`, an emitter can have only one `Distance`",
            Some(_) if scope.spawn_from != SpawnFrom::Instance => "`at` cannot go with `ForEach`",
            _ => return Ok(found),
        };
        Err(Diagnostic::invalid(found.map_or(0, |point| point.at.at), message))
    }

    /// Where it is at a moment of the step, in the emitter's space. Each call has a scope of its own,
    /// and so draws the same random numbers.
    fn position(self, emitter: &mut Scope, moment: Id) -> Result<Vector> {
        let scope = &mut Scope::new(emitter.graph, emitter.effect, Stage::SpawnInputs);
        (scope.space, scope.timing) = (emitter.space, emitter.timing);
        (scope.moment, scope.seed) = (moment, self.seed);
        let given = inputs::untyped(scope, self.at)?;
        let point = given.convert(scope.graph, Type::Vec3, self.at.at)?.vector();
        if !scope.graph.rows_read(&point).is_empty() {
            let message = "a table has no values within a step; `Set` a system attribute from it, \
                           and read that here";
            return Err(Diagnostic::invalid(self.at.at, message));
        }
        Ok(match given.ty {
            Type::Position => point,
            _ => spaces::module_point(scope, point, self.space),
        })
    }

    /// The length of each piece of its path through the step.
    fn lengths(self, scope: &mut Scope) -> Result<[Id; PIECES]> {
        let mut corners = Vec::new();
        for corner in 0..=PIECES {
            let moment = scope.graph.constant(corner as f32 / PIECES as f32);
            corners.push(self.position(scope, moment)?);
        }
        let graph = &mut *scope.graph;
        let lengths: [Id; PIECES] = from_fn(|piece| {
            let way: Vector = from_fn(|n| graph.sub(corners[piece + 1][n], corners[piece][n]));
            graph.length(&way)
        });
        if !Usage::of_inputs(self.module).may_be_discontinuous() {
            return Ok(lengths);
        }
        // A piece that is far longer than its neighbours has a jump in it, as when a clock wraps.
        Ok(from_fn(|piece| {
            let [before, after] = [piece.wrapping_sub(1), piece + 1]
                .map(|other| lengths.get(other).copied().unwrap_or_else(|| graph.constant(0.0)));
            let usual = graph.max(before, after);
            let most = graph.mul(usual, 4.0);
            let jumps = graph.less(most, lengths[piece]);
            graph.select(jumps, usual, lengths[piece])
        }))
    }

    /// The births for each second of this step.
    pub(super) fn rate(self, scope: &mut Scope, spacing: Id) -> Result<Id> {
        let (lengths, graph) = (self.lengths(scope)?, &mut *scope.graph);
        let total = lengths[1..].iter().fold(lengths[0], |sum, &length| graph.add(sum, length));
        let (births, step) = (graph.div(total, spacing), graph.instance(column::STEP));
        Ok(graph.div(births, step))
    }

    /// Corrects the moment of a birth, unless `burst_count` says that it is one of a burst. Gives its
    /// position and the velocity that it can inherit.
    pub(super) fn place_birth(
        self,
        scope: &mut Scope,
        burst_count: Id,
    ) -> Result<(Vector, Vector)> {
        let (lengths, graph) = (self.lengths(scope)?, &mut *scope.graph);
        // With these, the moments of a point that stands still stay as they are.
        let lengths = lengths.map(|length| graph.add(length, 1e-9));
        let total = lengths[1..].iter().fold(lengths[0], |sum, &length| graph.add(sum, length));
        let mut left = graph.mul(scope.moment, total);
        let mut moment = graph.constant(0.0);
        for length in lengths {
            let share = graph.div(left, length);
            let share = graph.saturate(share);
            moment = graph.mul_add(share, 1.0 / PIECES as f32, moment);
            left = graph.sub(left, length);
        }
        let is_burst = graph.less(0.0, burst_count);
        scope.moment = graph.select(is_burst, scope.moment, moment);
        Ok((self.position(scope, scope.moment)?, self.velocity(scope)?))
    }

    /// The instance's velocity, which the host may have stated, plus the point's own beside it.
    fn velocity(self, scope: &mut Scope) -> Result<Vector> {
        let (now, half_piece) = (scope.moment, 0.5 / PIECES as f32);
        let moments = [-half_piece, half_piece].map(|shift| scope.graph.ramp(now, 1.0, shift));
        let mut offsets = Vec::new();
        for moment in moments {
            scope.moment = moment;
            let origin = names::member(scope, "system", "position", 0)?.vector();
            let point = self.position(scope, moment)?;
            offsets.push([0, 1, 2].map(|axis| scope.graph.sub(point[axis], origin[axis])));
        }
        scope.moment = now;
        let carried = names::member(scope, "system", "velocity", 0)?.vector();
        let graph = &mut *scope.graph;
        let (share, step) = (graph.sub(moments[1], moments[0]), graph.instance(column::STEP));
        let seconds = graph.mul(share, step);
        Ok(from_fn(|axis| {
            let way = graph.sub(offsets[1][axis], offsets[0][axis]);
            let own = graph.div(way, seconds);
            graph.add(own, carried[axis])
        }))
    }
}
