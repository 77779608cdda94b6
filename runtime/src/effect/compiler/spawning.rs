//! Compiles the modules that say when an emitter spawns, and what from.

use super::parent::ChildAttributes;
use super::row::InstanceRow;
use super::traced_point::{TracedPoint, distance_fields};
use crate::effect::compiled::Type;
use crate::effect::compiled::definition::{
    Space, SpawnFrom, SpawnRule, SpawnSchedule, TableKind, Word,
};
use crate::effect::document::{AstKind, AstNode, Diagnostic, Fields, Result};
use crate::effect::expression::{Scope, Timing, inputs, names, tables};
use crate::effect::ir::Id;
use crate::effect::modules::{SPAWN_FROM, SPAWN_OVER_TIME, event_fields, event_of, module_name};

pub(super) const NEVER_SPAWNS: &str =
    "this emitter never spawns; add `Rate`, `Burst` or `Distance` to `spawn`";
const FOR_EACH_FIELDS: [&str; 2] = ["of", "clock"];
/// Each clock that `ForEach` can follow, and whether that is the parent's.
const CLOCKS: [(&str, bool); 2] = [("Parent", true), ("Instance", false)];

/// The emitter on whose particles' clocks this `spawn` stack runs, and where the file names it.
pub(super) fn parent_emitter(stack: &[AstNode]) -> Option<(&str, usize)> {
    let node = stack.iter().find(|node| node.group_name() == Some("ForEach"))?;
    let fields = Fields::of(node, "ForEach", &FOR_EACH_FIELDS).ok()?;
    let of = fields.get("of").filter(|_| fields.choice("clock", &CLOCKS).unwrap_or(false))?;
    Some((of.text().ok()?.strip_prefix("emitters.")?, of.at))
}

/// Whether a module is `Rate`, `Burst` or `Distance`.
pub(super) fn is_rule(node: &AstNode) -> bool {
    node.group_name().is_some_and(|name| name != "Timing" && SPAWN_OVER_TIME.contains(&name))
}

/// Bursts come first, so that their particles' ids, and with them their random numbers, do not
/// depend on how many a rate spawns in the same step.
pub(super) fn put_bursts_first<T>(rules: &mut [SpawnRule<T>]) {
    rules.sort_by_key(|rule| !matches!(rule, SpawnRule::Burst { .. }));
}

/// Reads the spawning modules out of `stack`, and sets the scope's `timing` and `spawn_from`.
pub(super) fn compile(
    scope: &mut Scope,
    own: ChildAttributes,
    stack: &[AstNode],
    row: &mut InstanceRow,
    at: usize,
) -> Result<SpawnSchedule> {
    let named = stack.iter().map(|node| Ok((module_name(node)?, node)));
    let named = named.collect::<Result<Vec<_>>>()?;
    let only_one = |names: &[&str]| {
        let mut found = named.iter().filter(|(name, _)| names.contains(name));
        match (found.next(), found.next()) {
            (Some((first, _)), Some((second, node))) => {
                let message = format!("an emitter cannot have both `{first}` and `{second}`");
                Err(Diagnostic::invalid(node.at, message))
            }
            (first, _) => Ok(first.copied()),
        }
    };
    only_one(&["Timing"])?;
    let timing = timing_of(scope, stack)?;
    scope.timing = Some(timing);
    let mut schedule = SpawnSchedule {
        spawn_from: SpawnFrom::Instance,
        count: Word::Constant(1f32.to_bits()),
        rules: Vec::new(),
        delay: row.word(scope.graph, timing.delay),
        duration: timing.duration.map_or(Word::Constant(f32::INFINITY.to_bits()), |duration| {
            row.word(scope.graph, duration)
        }),
        loops: timing.loops.into(),
    };
    if let Some((name, node)) = only_one(&SPAWN_FROM)? {
        read_spawn_from(scope, (name, node), own, row, &mut schedule)?;
        if name != "ForEach" {
            SPAWN_OVER_TIME.iter().try_for_each(|timed| only_one(&[name, timed]).map(drop))?;
        }
    }
    scope.spawn_from = schedule.spawn_from;
    if scope.fx_table().is_some() {
        if scope.space == Space::Local {
            let message =
                "the particles of FX are in `World` space; `Follow` keeps them with theirs";
            return Err(Diagnostic::invalid(at, message));
        }
        if let Some((_, node)) = only_one(&["Timing"])? {
            return Err(Diagnostic::invalid(
                node.at,
                "FX have no clocks of their own for `Timing`",
            ));
        }
    }
    for node in stack {
        let rule = read_rule(scope, node, timing)?;
        let mut word = |id| row.word(scope.graph, id);
        schedule.rules.extend(rule.map(|rule| match rule {
            SpawnRule::Rate { per_second } => SpawnRule::Rate { per_second: word(per_second) },
            SpawnRule::Burst { count, at } => SpawnRule::Burst { count: word(count), at: word(at) },
            SpawnRule::Distance { spacing } => SpawnRule::Distance { spacing: word(spacing) },
        }));
    }
    put_bursts_first(&mut schedule.rules);
    if schedule.rules.is_empty()
        && !matches!(scope.spawn_from, SpawnFrom::Channel { .. } | SpawnFrom::Event { .. })
    {
        return Err(Diagnostic::invalid(at, NEVER_SPAWNS));
    }
    Ok(schedule)
}

pub(super) fn timing_of(scope: &mut Scope, stack: &[AstNode]) -> Result<Timing> {
    let node = stack.iter().find(|node| node.group_name() == Some("Timing"));
    let mut timing = Timing { delay: scope.graph.constant(0.0), duration: None, loops: 1.0 };
    let Some(node) = node else { return Ok(timing) };
    let fields = Fields::of(node, "Timing", &["duration", "loops", "delay"])?;
    if let Some(delay) = fields.get("delay") {
        let delay = amount(scope, delay, 0.0)?;
        timing.delay = scope.graph.max(delay, 0.0);
    }
    if let Some(loops) = fields.get("loops") {
        fields.require("duration")?;
        timing.loops = match loops.kind {
            AstKind::Number(_) => loops.integer(1..=1 << 24)? as f32,
            _ => loops.choice("number of loops", &[("Forever", f32::INFINITY)])?,
        };
    }
    if let Some(duration) = fields.get("duration") {
        const SHORTEST: f32 = 0.001;
        let duration = amount(scope, duration, SHORTEST)?;
        timing.duration = Some(scope.graph.max(duration, SHORTEST));
    }
    Ok(timing)
}

/// A float input. If it is a plain number, it must be at least `least`.
fn amount(scope: &mut Scope, node: &AstNode, least: f32) -> Result<Id> {
    if let AstKind::Number(_) = node.kind {
        node.number(least..=f32::MAX)?;
    }
    Ok(inputs::typed(scope, node, Type::Float)?.id())
}

/// Reads one of the modules in [`SPAWN_FROM`] into `schedule`.
fn read_spawn_from(
    scope: &mut Scope,
    (name, node): (&str, &AstNode),
    own: ChildAttributes,
    row: &mut InstanceRow,
    schedule: &mut SpawnSchedule,
) -> Result<()> {
    let fields;
    if let Some(event) = event_of(name) {
        fields = event_fields(node)?;
        let emitter = fields.require("emitter")?;
        let table = tables::find(scope, &format!("emitters.{}", emitter.text()?), emitter.at)?;
        if let TableKind::Emitter(emitter) = scope.effect.tables[table].kind {
            schedule.spawn_from = SpawnFrom::Event { emitter, event };
        }
    } else if name == "ForEach" {
        fields = Fields::of(node, name, &FOR_EACH_FIELDS)?;
        let of = fields.require("of")?;
        let table = tables::find(scope, of.text()?, of.at)?;
        let emitter = scope.effect.tables[table].emitter();
        if let (Some(clock), None) = (fields.get("clock"), emitter) {
            return Err(Diagnostic::invalid(
                clock.at,
                "only the particles of an emitter have clocks",
            ));
        }
        let has_clocks = fields.choice("clock", &CLOCKS)?;
        let parents = emitter.filter(|_| has_clocks).and_then(|emitter| {
            let births =
                scope.effect.emitters[emitter].as_ref()?.words(&own.births()).first()?.column()?;
            Some(SpawnFrom::Parents { table, emitter, births })
        });
        schedule.spawn_from = match &scope.effect.tables[table] {
            declared if declared.holds_slots() => SpawnFrom::Slots { table },
            declared if declared.is_fx => {
                return Err(Diagnostic::invalid(of.at, "a burst happens once; use `FromChannel`"));
            }
            _ => parents.unwrap_or(SpawnFrom::Each { table }),
        };
    } else {
        fields = Fields::of(node, name, &["channel", "count"])?;
        let channel = fields.require("channel")?;
        let table = tables::find(scope, channel.text()?, channel.at)?;
        if !matches!(scope.effect.tables[table].kind, TableKind::Channel { .. }) {
            return Err(Diagnostic::invalid(channel.at, "this is no channel; use `ForEach`"));
        }
        schedule.spawn_from = SpawnFrom::Channel { table };
    }
    if let Some(count) = fields.get("count") {
        let count = amount(scope, count, 0.0)?;
        schedule.count = row.word(scope.graph, count);
    }
    Ok(())
}

/// The rule of a `Rate`, `Burst` or `Distance` module, or `None` for any other module.
pub(super) fn read_rule(
    scope: &mut Scope,
    node: &AstNode,
    timing: Timing,
) -> Result<Option<SpawnRule<Id>>> {
    let (name, moment, seed) = (module_name(node)?, scope.moment, scope.seed);
    let rule = match name {
        "Rate" => {
            // The middle of the step integrates a rate that changes linearly without error.
            scope.moment = scope.graph.constant(0.5);
            let rate = Fields::of(node, name, &["per_second"])?.require("per_second")?;
            SpawnRule::Rate { per_second: amount(scope, rate, 0.0)? }
        }
        "Burst" => {
            let fields = Fields::of(node, name, &["count", "at"])?;
            if let (Some(at), Some(_)) = (fields.get("at"), scope.fx_table()) {
                return Err(Diagnostic::invalid(
                    at.at,
                    "an FX bursts as it appears, with no delay",
                ));
            }
            let at = fields.optional("at", |at| amount(scope, at, 0.0))?;
            let at = at.unwrap_or_else(|| scope.graph.constant(0.0));
            // The count is drawn for the loop in which the burst last fired, even if the step ends
            // in the next loop.
            let delay = scope.graph.add(timing.delay, at);
            let current =
                names::emitter_value(scope, Timing { delay, ..timing }, "loop", node.at)?.id();
            let (current, _) = scope.graph.cell(current);
            scope.seed = scope.graph.hash(seed, current);
            SpawnRule::Burst { count: amount(scope, fields.require("count")?, 0.0)?, at }
        }
        "Distance" => {
            if let SpawnFrom::Each { table } = scope.spawn_from
                && scope.effect.tables[table].column("position", Type::Position).is_none()
            {
                let message = match scope.effect.tables[table].emitter() {
                    Some(_) => "`Distance` cannot go with `clock: Instance`",
                    None => "`Distance` needs the array to have `\"position\": Position`",
                };
                return Err(Diagnostic::invalid(node.at, message));
            }
            let spacing = amount(scope, distance_fields(node)?.require("spacing")?, 1e-4)?;
            match TracedPoint::of(node, scope, seed)? {
                Some(point) => SpawnRule::Rate { per_second: point.rate(scope, spacing)? },
                None => SpawnRule::Distance { spacing },
            }
        }
        _ => return Ok(None),
    };
    (scope.moment, scope.seed) = (moment, seed);
    Ok(Some(rule))
}
