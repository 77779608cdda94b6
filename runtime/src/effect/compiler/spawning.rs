//! Compiles the modules that say when an emitter spawns, and what from.

use super::row::InstanceRow;
use crate::effect::compiled::Type;
use crate::effect::compiled::definition::{
    Space, SpawnFrom, SpawnRule, SpawnSchedule, TableKind, Word,
};
use crate::effect::document::{AstKind, AstNode, Diagnostic, Fields, Result};
use crate::effect::expression::{Scope, Timing, inputs, names, tables};
use crate::effect::ir::Id;
use crate::effect::modules::{SPAWN_FROM, SPAWN_OVER_TIME, event_fields, event_of, module_name};

/// Reads the spawning modules out of `stack`, and sets the scope's `timing` and `spawn_from`.
pub(super) fn compile(
    scope: &mut Scope,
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
    let timing = read_timing(scope, only_one(&["Timing"])?.map(|(_, node)| node))?;
    scope.timing = Some(timing);
    let mut schedule = SpawnSchedule {
        origin: SpawnFrom::Instance,
        count: Word::Constant(1f32.to_bits()),
        sources: Vec::new(),
        delay: row.word(scope.graph, timing.delay),
        duration: timing.duration.map_or(Word::Constant(f32::INFINITY.to_bits()), |duration| {
            row.word(scope.graph, duration)
        }),
        loops: timing.loops.into(),
    };
    if let Some((name, node)) = only_one(&SPAWN_FROM)? {
        read_spawn_from(scope, name, node, row, &mut schedule)?;
        if name != "ForEach" {
            SPAWN_OVER_TIME.iter().try_for_each(|timed| only_one(&[name, timed]).map(drop))?;
        }
    }
    scope.spawn_from = schedule.origin;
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
    for (name, node) in named {
        schedule.sources.extend(read_rule(scope, name, node, timing, row)?);
    }
    // Bursts come first, so that their particles' ids, and with them their random numbers, do not
    // depend on how many a rate spawns in the same step.
    schedule.sources.sort_by_key(|rule| !matches!(rule, SpawnRule::Burst { .. }));
    if schedule.sources.is_empty()
        && matches!(
            scope.spawn_from,
            SpawnFrom::Instance | SpawnFrom::Each { .. } | SpawnFrom::Slots { .. }
        )
    {
        let message = "this emitter never spawns; add `Rate`, `Burst` or `Distance` to `spawn`";
        return Err(Diagnostic::invalid(at, message));
    }
    Ok(schedule)
}

fn read_timing(scope: &mut Scope, node: Option<&AstNode>) -> Result<Timing> {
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

/// An [`amount`], and where the simulation will find it.
fn amount_word(
    scope: &mut Scope,
    node: &AstNode,
    least: f32,
    row: &mut InstanceRow,
) -> Result<Word> {
    let amount = amount(scope, node, least)?;
    Ok(row.word(scope.graph, amount))
}

/// Reads one of the modules in [`SPAWN_FROM`] into `schedule`.
fn read_spawn_from(
    scope: &mut Scope,
    name: &str,
    node: &AstNode,
    row: &mut InstanceRow,
    schedule: &mut SpawnSchedule,
) -> Result<()> {
    let fields;
    if let Some(event) = event_of(name) {
        fields = event_fields(node)?;
        let emitter = fields.require("emitter")?;
        let table = tables::find(scope, &format!("emitters.{}", emitter.text()?), emitter.at)?;
        if let TableKind::Emitter(emitter) = scope.effect.tables[table].kind {
            schedule.origin = SpawnFrom::Event { emitter, event };
        }
    } else if name == "ForEach" {
        fields = Fields::of(node, name, &["of"])?;
        let of = fields.require("of")?;
        let table = tables::find(scope, of.text()?, of.at)?;
        schedule.origin = match &scope.effect.tables[table] {
            declared if declared.holds_slots() => SpawnFrom::Slots { table },
            declared if declared.is_fx => {
                return Err(Diagnostic::invalid(of.at, "a burst happens once; use `FromChannel`"));
            }
            _ => SpawnFrom::Each { table },
        };
    } else {
        fields = Fields::of(node, name, &["channel", "count"])?;
        let channel = fields.require("channel")?;
        let table = tables::find(scope, channel.text()?, channel.at)?;
        if !matches!(scope.effect.tables[table].kind, TableKind::Channel { .. }) {
            return Err(Diagnostic::invalid(channel.at, "this is no channel; use `ForEach`"));
        }
        schedule.origin = SpawnFrom::Channel { table };
    }
    if let Some(count) = fields.get("count") {
        schedule.count = amount_word(scope, count, 0.0, row)?;
    }
    Ok(())
}

/// The rule of a `Rate`, `Burst` or `Distance` module, or `None` for any other module.
fn read_rule(
    scope: &mut Scope,
    name: &str,
    node: &AstNode,
    timing: Timing,
    row: &mut InstanceRow,
) -> Result<Option<SpawnRule>> {
    let (moment, seed) = (scope.moment, scope.seed);
    let rule = match name {
        "Rate" => {
            // The middle of the step integrates a rate that changes linearly without error.
            scope.moment = scope.graph.constant(0.5);
            let rate = Fields::of(node, name, &["per_second"])?.require("per_second")?;
            SpawnRule::Rate { per_second: amount_word(scope, rate, 0.0, row)? }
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
            let count = amount_word(scope, fields.require("count")?, 0.0, row)?;
            SpawnRule::Burst { count, at: row.word(scope.graph, at) }
        }
        "Distance" => {
            let table = scope.spawn_from.table().map(|table| &scope.effect.tables[table]);
            if table.is_some_and(|it| !it.is_fx && it.column("position", Type::Position).is_none())
            {
                let message = "`Distance` needs the array to have `\"position\": Position`";
                return Err(Diagnostic::invalid(node.at, message));
            }
            let spacing = Fields::of(node, name, &["spacing"])?.require("spacing")?;
            SpawnRule::Distance { spacing: amount_word(scope, spacing, 1e-4, row)? }
        }
        _ => return Ok(None),
    };
    (scope.moment, scope.seed) = (moment, seed);
    Ok(Some(rule))
}
