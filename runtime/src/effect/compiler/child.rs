//! What a *child* knows of its *parent*: the particle of another emitter at which `ForEach` has
//! spawned it.
//!
//! `element.name` reads a copy of the parent's attribute. Each update looks the parent up by its id
//! and renews the copies, so they keep their last values once it has died. Only the copies that
//! `update` reads are stored.

use super::parent::{self, ChildAttributes};
use crate::effect::compiled::Type;
use crate::effect::compiled::definition::{
    ELEMENT_PREFIX, Emitter, PARENT_CLOCK, SpawnFrom, SpawnRule, column, event,
};
use crate::effect::document::Result;
use crate::effect::expression::{Scope, Term, Variable, burst, tables};
use crate::effect::ir::{Id, Input, Vector};
use std::array::from_fn;

/// The emitter of the parents, with its index and its table.
#[derive(Clone, Copy)]
pub(super) struct Parents<'a> {
    emitter: &'a Emitter,
    index: usize,
    table: usize,
}

impl<'a> Parents<'a> {
    /// `None` if the scope's particles are no children.
    pub(super) fn of(scope: &Scope<'a>) -> Option<Self> {
        let table = scope.spawn_from.table()?;
        let index = scope.effect.tables[table].emitter()?;
        Some(Self { emitter: scope.effect.emitters[index].as_ref()?, index, table })
    }

    /// The attributes that `element` can name.
    fn names(self) -> impl Iterator<Item = &'a str> {
        self.emitter.attributes.iter().map(|it| it.name.as_str()).filter(|it| !it.contains('.'))
    }

    pub(super) fn declare(self, scope: &mut Scope) {
        for attribute in self.emitter.attributes.iter().filter(|it| !it.name.contains('.')) {
            let default = |part| scope.graph.constant(attribute.default[part]);
            let default = Term::from_fn(attribute.ty, default);
            scope.variables.push(Variable::on_demand(&copy_of(&attribute.name), default));
        }
        if let SpawnFrom::Parents { .. } = scope.spawn_from {
            let zero = Term::real(&[scope.graph.constant(0.0); 2]);
            scope.variables.push(Variable::on_demand(PARENT_CLOCK, zero));
        }
    }

    /// An attribute of the parent of a particle that is being born.
    fn at_birth(self, scope: &mut Scope, name: &str) -> Result<Term> {
        if let SpawnFrom::Parents { .. } = scope.spawn_from {
            return tables::source_cell(scope, self.index, name, 0);
        }
        let row = scope.built_in("index").id();
        tables::cell(scope, self.table, name, row, 0)
    }

    /// Gives a new particle its copies, in the pose of the scope's moment.
    pub(super) fn copy_at_birth(self, scope: &mut Scope, own: ChildAttributes) -> Result<()> {
        for name in self.names() {
            let mut value = self.at_birth(scope, name)?;
            if name == "position" && matches!(scope.spawn_from, SpawnFrom::Parents { .. }) {
                let (_, overshoot) = self.end_of_life(scope)?;
                value = self.go_back(scope, own, value.vector(), overshoot)?;
            }
            *scope.built_in(&copy_of(name)) = value;
        }
        Ok(())
    }

    /// Renews the copies of a particle whose parent still lives.
    pub(super) fn renew_copies(self, scope: &mut Scope) -> Result<()> {
        let start = std::mem::replace(&mut scope.moment, scope.graph.constant(1.0));
        let identity = scope.built_in("identity").id();
        let row = tables::find_particle(scope, self.table, identity);
        let found = tables::cell(scope, self.table, "id", row, 0)?.id();
        let rows = tables::row_count(scope, self.table, 0)?.id();
        let (is_same, is_past) =
            (scope.graph.int_equal(found, identity), scope.graph.int_equal(row, rows));
        let is_alive = scope.graph.select(is_past, 0u32, is_same);
        for name in self.names() {
            let (now, last) =
                (tables::cell(scope, self.table, name, row, 0)?, *scope.built_in(&copy_of(name)));
            let part = |part: usize| scope.graph.select(is_alive, now.ids[part], last.ids[part]);
            *scope.built_in(&copy_of(name)) = Term::from_fn(now.ty, part);
        }
        scope.moment = start;
        Ok(())
    }

    /// For how many seconds of this step the parent has been dead, and for how many of those its
    /// position has gone on.
    fn end_of_life(self, scope: &mut Scope) -> Result<(Id, Id)> {
        if self.emitter.has(event::DEATH_AGO) {
            return Ok((self.at_birth(scope, event::DEATH_AGO)?.id(), scope.graph.constant(0.0)));
        }
        let [age, lifetime] = ["age", "lifetime"].map(|name| self.at_birth(scope, name));
        let past = scope.graph.sub(age?.id(), lifetime?.id());
        let (past, step) = (scope.graph.max(past, 0.0), scope.graph.instance(column::STEP));
        let past = scope.graph.min(past, step);
        Ok((past, past))
    }

    /// The point of the parent's path that lies so many seconds before `from`.
    fn go_back(
        self,
        scope: &mut Scope,
        own: ChildAttributes,
        from: Vector,
        seconds: Id,
    ) -> Result<Term> {
        let mut legs = vec![(self.at_birth(scope, &own.path())?.vector(), seconds)];
        if self.emitter.has(&own.bend()) {
            let [early @ .., since_contact] = self.at_birth(scope, &own.bend())?.ids;
            legs[0].1 = scope.graph.min(seconds, since_contact);
            legs.push((early, scope.graph.sub(seconds, legs[0].1)));
        }
        let point = legs.into_iter().fold(from, |from, (velocity, seconds)| {
            let back = scope.graph.negate(seconds);
            from_fn(|axis| scope.graph.mul_add(velocity[axis], back, from[axis]))
        });
        Ok(Term::new(Type::Position, &point))
    }

    /// Sets the moment and the clock of a birth that the parent has counted, and gives its position
    /// and the velocity that it can inherit.
    pub(super) fn place_birth(
        self,
        scope: &mut Scope,
        own: ChildAttributes,
        rules: &[SpawnRule],
    ) -> Result<(Vector, Vector)> {
        let end = std::mem::replace(&mut scope.moment, scope.graph.constant(1.0));
        let identity = self.at_birth(scope, "id")?;
        *scope.built_in("identity") = identity;
        *scope.built_in("index") =
            Term::int(tables::find_particle(scope, self.table, identity.id()));

        let (dead_for, overshoot) = self.end_of_life(scope)?;
        let ago = self.seconds_ago(scope, own, rules)?;
        let ago = scope.graph.max(ago, dead_for);
        let before_death = scope.graph.sub(ago, dead_for);
        let (last, back) =
            (self.at_birth(scope, "position")?, scope.graph.add(before_death, overshoot));
        let position = self.go_back(scope, own, last.vector(), back)?.vector();
        let mut clock = self.at_birth(scope, &own.clock())?;
        clock.ids[0] = scope.graph.sub(clock.id(), ago);
        *scope.built_in(PARENT_CLOCK) = clock;

        let step = scope.graph.instance(column::STEP);
        let fraction = scope.graph.div(ago, step);
        scope.moment = scope.graph.ramp(fraction, -1.0, end);
        Ok((position, self.at_birth(scope, "velocity")?.vector()))
    }

    /// The seconds from the birth to the end of the step. A parent's births are numbered through
    /// all the rules, so this also finds the birth's place in its burst.
    fn seconds_ago(
        self,
        scope: &mut Scope,
        own: ChildAttributes,
        rules: &[SpawnRule],
    ) -> Result<Id> {
        let timing = scope.timing.expect("the spawning modules have been read");
        let duration = parent::duration_of(scope, timing);
        let ordinal = scope.graph.input(Input::BirthOrdinal);
        let (mut nth, mut ago) = (scope.graph.float_of(ordinal), None);
        let zero = scope.graph.constant(0.0);
        let mut place = [zero; 2];
        for (number, rule) in rules.iter().enumerate() {
            let [_, count, first_ago, spacing] = self.at_birth(scope, &own.rule(number))?.ids;
            let graph = &mut *scope.graph;
            let mut own_place = [zero; 2];
            let later = if let SpawnRule::Burst { .. } = rule {
                // The half keeps the quotient clear of whole numbers.
                let middle = graph.add(nth, 0.5);
                let firings = graph.div(middle, spacing);
                let firings = graph.floor(firings);
                let earlier = graph.mul(firings, spacing);
                own_place = [graph.sub(nth, earlier), spacing];
                graph.mul(firings, duration)
            } else {
                graph.mul(nth, spacing)
            };
            let (own_ago, is_earlier) = (graph.sub(first_ago, later), graph.less(nth, 0.0));
            ago = Some(ago.map_or(own_ago, |earlier| graph.select(is_earlier, earlier, own_ago)));
            place = from_fn(|part| graph.select(is_earlier, place[part], own_place[part]));
            nth = graph.sub(nth, count);
        }
        burst::assign(scope, place[0], place[1]);
        Ok(ago.expect("an emitter with `ForEach` has a rule"))
    }
}

fn copy_of(attribute: &str) -> String {
    format!("{ELEMENT_PREFIX}{attribute}")
}
