//! A particle's path through one step, and what has happened along it.

use super::Step;
use crate::effect::compiled::definition::column;
use crate::effect::document::Result;
use crate::effect::expression::{Locals, Scope, Term};
use crate::effect::ir::Id;
use crate::effect::modules::{self, Shape};

/// A stretch of the path, as the names that a volume's sweep reads: `start`, `start_time` and
/// `start_velocity`, the same for `end`, and `bulge`.
pub(super) struct Segment {
    /// Whether this particle's path has it.
    pub(super) exists: Id,
    pub(super) ends: Locals,
}

/// Times are fractions of the whole step, also for a particle that is born within it.
pub(super) struct Path {
    /// The last segment, which ends at the particle's `position` and `velocity`:
    ///
    /// | Name | Meaning |
    /// |---|---|
    /// | `from`, `from_velocity`, `time` | Its start |
    /// | `left` | The share of a change to `from_velocity` that drag leaves at the end |
    /// | `span` | The seconds that such a change acts for, less what drag takes |
    /// | `bulge` | From the middle of its chord to the control point of its Bézier curve |
    /// | `safe` | The last point that the host is known to leave free |
    /// | `held`, `held_before` | The directions in which surfaces support the particle, or zero |
    /// | `step` | The seconds of the whole step |
    /// | `has_contact`, `contact_…` | The first contact that counts as a collision |
    pub(super) state: Locals,
    /// The segments before it, each of which ends at a contact.
    pub(super) segments: Vec<Segment>,
    /// When a module kills the particle, or 1. It does not yet hold the `crossings`.
    death_time: Id,
    pub(super) crossings: Vec<Crossing>,
}

/// A segment that may enter a volume. Where it does is compiled last, so that a back end can skip that
/// in a run in which nothing dies.
pub(super) struct Crossing {
    pub(super) kills: Id,
    pub(super) shape: &'static Shape,
    /// The names that the volume's sweep has ended with.
    pub(super) swept: Locals,
}

/// The names in [`Path::state`] that describe a contact, after `contact_`.
const CONTACT: [&str; 4] = ["time", "position", "normal", "velocity"];

impl Path {
    pub(super) fn new(scope: &mut Scope, step: &Step) -> Self {
        let (end, graph) = (scope.built_in("position").vector(), &mut *scope.graph);
        let (zero, one) = (graph.constant(0.0), graph.constant(1.0));
        let span = graph.mul(step.dt, step.decay.mean);
        let bulge = step.bulge.unwrap_or_else(|| {
            std::array::from_fn(|axis| {
                let straight =
                    graph.mul_add(step.start.velocity[axis], span, step.departure.ids[axis]);
                let missed = graph.sub(straight, end[axis]);
                graph.mul(missed, 0.5)
            })
        });
        let nothing = Term::real(&[zero; 3]);
        let state = Locals::of(&[
            ("from", step.departure),
            ("from_velocity", Term::real(&step.start.velocity)),
            ("time", Term::float(step.start.moment)),
            ("left", Term::float(step.decay.left)),
            ("span", Term::float(span)),
            ("bulge", Term::real(&bulge)),
            ("safe", Term::real(&step.start.position)),
            ("held", nothing),
            ("held_before", nothing),
            ("step", Term::float(graph.instance(column::STEP))),
            ("has_contact", Term::bool(zero)),
            ("contact_time", Term::float(one)),
            ("contact_position", nothing),
            ("contact_normal", nothing),
            ("contact_velocity", nothing),
        ]);
        Self { state, segments: Vec::new(), death_time: one, crossings: Vec::new() }
    }

    /// Forgets the way so far, after a module has put the particle somewhere else.
    pub(super) fn restart(&mut self, scope: &mut Scope) {
        let [zero, one] = [0.0, 1.0].map(|number| Term::float(scope.graph.constant(number)));
        self.state.extend(&Locals::of(&[
            ("from", *scope.built_in("position")),
            ("from_velocity", *scope.built_in("velocity")),
            ("time", one),
            ("left", one),
            ("span", zero),
            ("bulge", Term::real(&[zero.id(); 3])),
        ]));
        self.segments.clear();
    }

    /// The segment from the start of the last one to `end`.
    pub(super) fn segment_to(&self, end: Term, time: Term, velocity: Term, bulge: Term) -> Locals {
        Locals::of(&[
            ("start", self.state.get("from")),
            ("start_time", self.state.get("time")),
            ("start_velocity", self.state.get("from_velocity")),
            ("end", end),
            ("end_time", time),
            ("end_velocity", velocity),
            ("bulge", bulge),
        ])
    }

    pub(super) fn last_segment(&self, scope: &mut Scope) -> Locals {
        let (one, bulge) = (Term::float(scope.graph.constant(1.0)), self.state.get("bulge"));
        self.segment_to(*scope.built_in("position"), one, *scope.built_in("velocity"), bulge)
    }

    /// Keeps a contact, given in the order of [`CONTACT`], if it `counts` and is the first.
    pub(super) fn note_contact(&mut self, scope: &mut Scope, counts: Id, contact: [Term; 4]) {
        let (graph, had_contact) = (&mut *scope.graph, self.state.get("has_contact").id());
        let had_none = graph.not(had_contact);
        let is_first = graph.and(counts, had_none);
        for (name, new) in CONTACT.map(|name| format!("contact_{name}")).iter().zip(contact) {
            self.state.set(name, new.or_else(graph, is_first, self.state.get(name)));
        }
        self.state.set("has_contact", Term::bool(graph.or(had_contact, counts)));
    }

    /// Keeps the contact of a collider that looks only at the end of the step. `results` are the
    /// names of its code.
    pub(super) fn note_unswept_contact(&mut self, scope: &mut Scope, results: &Locals) {
        let [position, velocity] = ["position", "velocity"].map(|name| *scope.built_in(name));
        let time = Term::float(scope.graph.constant(1.0));
        let contact = [time, position, results.get("normal"), velocity];
        self.note_contact(scope, results.get("counts").id(), contact);
    }

    /// If the module that has just been compiled has killed the particle, it dies at `time`.
    pub(super) fn note_kill(&mut self, scope: &mut Scope, was_alive: Id, time: Id) {
        let alive = scope.built_in("alive").id();
        if alive != was_alive {
            let time = scope.graph.select(alive, 1.0, time);
            let time = scope.graph.select(was_alive, time, 1.0);
            self.death_time = scope.graph.min(self.death_time, time);
        }
    }

    /// When a module or a volume kills the particle, or 1.
    pub(super) fn death_time(&mut self, scope: &mut Scope) -> Result<Id> {
        const TIME: &str = "let time = mix(start_time, end_time, share);";
        for Crossing { kills, shape, swept } in self.crossings.drain(..) {
            let code = [&shape.crossing.concat(), TIME].concat();
            let time = modules::run(scope, swept, &code, 0)?.get("time").id();
            let time = scope.graph.select(kills, time, 1.0);
            self.death_time = scope.graph.min(self.death_time, time);
        }
        Ok(self.death_time)
    }

    /// The particle's position and velocity at `time`, on straight lines between the contacts.
    pub(super) fn at(&self, scope: &mut Scope, time: Id) -> Result<[Term; 2]> {
        const CODE: &str = "
            let share = saturate((time - start_time) / max(end_time - start_time, 1e-20));
            let point = mix(start, end, share);
            let motion = mix(start_velocity, end_velocity, share);
            let is_within = time < end_time;";
        let on_segment = |scope: &mut Scope, mut ends: Locals| {
            ends.set("time", Term::float(time));
            modules::run(scope, ends, CODE, 0)
        };
        let last = self.last_segment(scope);
        let last = on_segment(scope, last)?;
        let mut found = ["point", "motion"].map(|name| last.get(name));
        for segment in self.segments.iter().rev() {
            let here = on_segment(scope, segment.ends.clone())?;
            let is_here = scope.graph.and(segment.exists, here.get("is_within").id());
            for (found, name) in found.iter_mut().zip(["point", "motion"]) {
                *found = here.get(name).or_else(scope.graph, is_here, *found);
            }
        }
        Ok(found)
    }
}
