//! Has each *parent* count the births of its *children*: the particles of the emitters that spawn
//! with `ForEach` over its own.
//!
//! Each parent has its own clock and its own path, so the children's `Rate`, `Burst`, `Distance` and
//! `Timing` are compiled into the end of the parent's programs. Their state and their results are
//! hidden attributes of the parent. That serves both targets, and the simulation has only to make
//! as many children as one of those attributes says. `child.rs` reads the others.

use super::birth;
use super::contacts::Bend;
use super::row::InstanceRow;
use super::spawning;
use crate::effect::compiled::Value;
use crate::effect::compiled::definition::{PARENT_CLOCK, Space, SpawnRule, event};
use crate::effect::document::{AstNode, Result, limits};
use crate::effect::expression::{Locals, Scope, Stage, Term, Timing, Variable, spaces};
use crate::effect::ir::{Id, Vector};
use crate::effect::modules;
use glam::{Vec2, Vec3, Vec4};

/// The most children of one parent in one step. The GPU's sums take them as three bytes.
const MOST_BIRTHS: f32 = 16_777_215.0;
/// Stands for the length of a loop that has no end. Arithmetic on infinities is up to the driver.
const ENDLESS: f32 = 1e30;

/// The part of the step in which the children's emitter runs. Times count from the step's start,
/// except `start`, which is the time in the loop then. A clock without loops moves its whole periods
/// into its second part, to stay precise.
const WINDOW: &str = "
    let start = clock.x + if(has_loops, 0, clock.y) - delay;
    let lived = dt - dead_for;
    let loops_left = loops - if(has_loops, clock.y, 0);
    let begin = clamp(-start, 0, dt);
    let run = max(min(duration * loops_left - start, lived) - begin, 0);
    let middle = vec2(clock.x + begin + run / 2, clock.y);
    let end = vec2(clock.x + lived, clock.y);
    let wraps = if(loops > 1, clamp(floor((start + dt) / duration), 0, loops_left - 1), 0);
    let periods = if(has_loops, 0, floor((clock.x + dt) / 16) * 16);
    let next_clock = vec2(clock.x + dt - wraps * duration - periods, clock.y + wraps + periods);";

/// `Rate` and `Distance`. The state is the fraction of a birth that is left over, and the last part
/// of the result is the time between two births.
const STREAM: &str = "
    let wanted = per_second * run;
    let amount = if(wanted > 0 && wanted < 1e30, min(wanted, most), 0);
    let count = floor(state + amount + 1e-4);
    let interval = run / max(amount, 1e-9);
    let first_ago = dt - begin - (1 - state) * interval;
    let result = vec4(min(state + amount - count, 1), count, first_ago, interval);";

/// The state is how often it has fired since the start of the clock's loop, and the last part of the
/// result is the count of each firing.
const BURST: &str = "
    let at = clamp(at, 0, duration);
    let since = start + lived - at;
    let due = if(since > 0 && at < duration, clamp(ceil(since / duration), 1, loops_left), 0);
    let fires = max(due - state, 0);
    let each = clamp(round(max(each, 0)), 0, most);
    let count = min(fires * each, most);
    let first_ago = clamp(start + dt - at - state * duration, 0, dt);
    let result = vec4(max(state + fires - wraps, 0), count, first_ago, each);";

const STRAIGHT: &str = "let speed = length(path); let bend = vec4(path, 0);";

/// A path that turns at a `corner`, after a `share` of the step, unless the parent is dead by then.
const BENT: &str = "
    let before = share * dt;
    let after = seconds - before;
    let bends = has_contact && before > 1e-6 && after > 1e-6;
    let speed = if(bends, (distance(start, corner) + distance(corner, end)) / seconds, speed);
    let bend = if(bends, vec4((corner - start) / before, after), bend);
    let path = if(bends, (end - corner) / after, path);";

/// The names of the attributes that a parent keeps for one emitter of children, by its name.
#[derive(Clone, Copy)]
pub(super) struct ChildAttributes<'t>(pub(super) &'t str);

impl ChildAttributes<'_> {
    /// How many children it has in this step.
    pub(super) fn births(self) -> String {
        format!("child.{}.births", self.0)
    }

    /// Their clock at the end of the step, as [`PARENT_CLOCK`] has it.
    pub(super) fn clock(self) -> String {
        format!("child.{}.clock", self.0)
    }

    /// If it has colliders: its mean velocity up to its first contact in this step, and the seconds that
    /// it has moved since.
    pub(super) fn bend(self) -> String {
        format!("child.{}.bend", self.0)
    }

    /// Its mean velocity in this step, or since that contact, in their space.
    pub(super) fn path(self) -> String {
        format!("child.{}.path", self.0)
    }

    /// One rule's state, its births in this step, the seconds from the first to the end of the
    /// step, and what spaces out the others. Bursts come first.
    pub(super) fn rule(self, number: usize) -> String {
        format!("child.{}.rule_{number}", self.0)
    }
}

/// An emitter whose particles spawn on their parents' clocks.
pub(super) struct ChildEmitter<'t> {
    pub(super) index: usize,
    pub(super) attributes: ChildAttributes<'t>,
    pub(super) space: Space,
    pub(super) spawn: &'t [AstNode],
}

/// Where a parent starts a step, and where it turns on its way.
pub(super) struct Departure {
    pub(super) moment: Id,
    /// `None` if it has not travelled from anywhere to its place at the end of the step.
    pub(super) position: Option<Vector>,
    pub(super) bend: Option<Bend>,
}

impl ChildEmitter<'_> {
    /// Adds the attributes to the scope of the parent.
    pub(super) fn declare(&self, scope: &mut Scope, row: &mut InstanceRow, has_colliders: bool) {
        let rules = self.spawn.iter().filter(|node| spawning::is_rule(node)).count();
        let mut declare = |name: String, default: Value| {
            scope.variables.push(Variable::new(&name, Term::constant(scope.graph, default), false));
        };
        declare(self.attributes.births(), Value::Int(0));
        declare(self.attributes.clock(), Vec2::ZERO.into());
        declare(self.attributes.path(), Vec3::ZERO.into());
        if has_colliders {
            declare(self.attributes.bend(), Vec4::ZERO.into());
        }
        (0..rules).for_each(|number| declare(self.attributes.rule(number), Vec4::ZERO.into()));
        row.limit += (rules + 1) * limits::ROW_WORDS_FOR_MOTION;
    }

    /// Counts the births of the step that the scope's particle has just taken.
    pub(super) fn count_births(&self, parent: &mut Scope, departure: &Departure) -> Result<()> {
        let (dead_for, path_seconds) = end_of_life(parent);
        let path = self.path(parent, departure, path_seconds)?;
        let (clock, dt) = (*parent.built_in(&self.attributes.clock()), parent.dt);
        let name = |number| self.attributes.rule(number);
        let states: Vec<Id> =
            (0..).map_while(|number| Some(parent.variable(&name(number))?.value.id())).collect();

        // The rules' inputs mean here what they mean in the children's own emitter.
        let mut scope = Scope::new(parent.graph, parent.effect, Stage::SpawnInputs);
        scope.space = self.space;
        scope.seed = birth::emitter_seed(&mut scope, self.index);
        let timing = spawning::timing_of(&mut scope, self.spawn)?;
        scope.timing = Some(timing);
        let mut locals = timing_locals(&mut scope, timing);
        locals.set("has_loops", Term::constant(scope.graph, timing.duration.is_some().into()));
        locals.set("clock", clock);
        locals.set("dt", Term::float(dt));
        locals.set("dead_for", Term::float(dead_for));
        let window = modules::run(&mut scope, locals, WINDOW, 0)?;

        let mut rules = Vec::new();
        for node in self.spawn.iter().filter(|node| spawning::is_rule(node)) {
            let when = if node.group_name() == Some("Burst") { "end" } else { "middle" };
            scope.variables = vec![Variable::new(PARENT_CLOCK, window.get(when), false)];
            rules.extend(spawning::read_rule(&mut scope, node, timing)?);
        }
        spawning::put_bursts_first(&mut rules);
        let (mut births, mut results) = (scope.graph.constant(0.0), Vec::new());
        for (rule, state) in rules.into_iter().zip(states) {
            let result = run_rule(&mut scope, window.clone(), rule, state, path.get("speed").id())?;
            births = scope.graph.add(births, result.ids[1]);
            results.push(result);
        }
        let births = scope.graph.min(births, MOST_BIRTHS);
        let births = Term::int(scope.graph.int_of(births));

        let own = [
            (self.attributes.births(), births),
            (self.attributes.clock(), window.get("next_clock")),
            (self.attributes.path(), path.get("path")),
            (self.attributes.bend(), path.get("bend")),
        ];
        for (name, value) in own.into_iter().chain((0..).map(name).zip(results)) {
            if let Some(variable) = parent.variable(&name) {
                (variable.value, variable.assigned) = (value, true);
            }
        }
        Ok(())
    }

    /// The way from `departure` to where the parent is, in the children's space: its mean `speed`, and
    /// the values of the attributes `path` and `bend`.
    fn path(&self, parent: &mut Scope, departure: &Departure, seconds: Id) -> Result<Locals> {
        let [position, velocity] = ["position", "velocity"].map(|it| parent.built_in(it).vector());
        let (from, to) = (parent.space, self.space);
        // A scope of its own has the instance's pose, even if the parent has that of an FX.
        let scope = &mut Scope::new(parent.graph, parent.effect, Stage::SpawnInputs);
        let Some(start) = departure.position else {
            let velocity = Term::real(&spaces::transform_vector(scope, velocity, from, to));
            return modules::run(scope, Locals::of(&[("path", velocity)]), STRAIGHT, 0);
        };
        let end = spaces::transform_point(scope, position, from, to);
        scope.moment = departure.moment;
        let start = spaces::transform_point(scope, start, from, to);
        let [start, end] = [start, end].map(|point| Term::real(&point));
        let locals =
            Locals::of(&[("start", start), ("end", end), ("seconds", Term::float(seconds))]);
        let code = ["let path = (end - start) / max(seconds, 1e-9);", STRAIGHT].concat();
        let mut locals = modules::run(scope, locals, &code, 0)?;
        let Some(bend) = departure.bend else { return Ok(locals) };
        scope.moment = bend.moment;
        locals.extend(&Locals::of(&[
            ("corner", Term::real(&spaces::transform_point(scope, bend.position, from, to))),
            ("has_contact", Term::bool(bend.exists)),
            ("share", Term::float(scope.graph.sub(bend.moment, departure.moment))),
        ]));
        modules::run(scope, locals, BENT, 0)
    }
}

/// For how many of the step's seconds the particle has been dead, and for how many it has moved.
fn end_of_life(scope: &mut Scope) -> (Id, Id) {
    if let Some(ago) = scope.variable(event::DEATH_AGO).map(|it| it.value.id()) {
        return (ago, scope.graph.sub(scope.dt, ago));
    }
    let [age, lifetime] = ["age", "lifetime"].map(|name| scope.built_in(name).id());
    let past = scope.graph.sub(age, lifetime);
    let past = scope.graph.max(past, 0.0);
    (scope.graph.min(past, scope.dt), scope.dt)
}

/// The length of a loop, which is finite.
pub(super) fn duration_of(scope: &mut Scope, timing: Timing) -> Id {
    let duration = timing.duration.unwrap_or_else(|| scope.graph.constant(ENDLESS));
    scope.graph.min(duration, ENDLESS)
}

fn timing_locals(scope: &mut Scope, timing: Timing) -> Locals {
    // A float cannot count up to this many loops, so they never end.
    const FOREVER: f32 = 1e8;
    let values = [
        ("delay", timing.delay),
        ("duration", duration_of(scope, timing)),
        ("loops", scope.graph.constant(timing.loops.min(FOREVER))),
        ("most", scope.graph.constant(MOST_BIRTHS)),
    ];
    Locals::of(&values.map(|(name, id)| (name, Term::float(id))))
}

/// The value of a rule's attribute after this step.
fn run_rule(
    scope: &mut Scope,
    mut locals: Locals,
    rule: SpawnRule<Id>,
    state: Id,
    speed: Id,
) -> Result<Term> {
    let mut set = |name, id| locals.set(name, Term::float(id));
    set("state", state);
    let code = match rule {
        SpawnRule::Burst { count, at } => {
            set("each", count);
            set("at", at);
            BURST
        }
        SpawnRule::Rate { per_second } => {
            set("per_second", per_second);
            STREAM
        }
        SpawnRule::Distance { spacing } => {
            set("per_second", scope.graph.div(speed, spacing));
            STREAM
        }
    };
    Ok(modules::run(scope, locals, code, 0)?.get("result"))
}
