//! Compiles the modules that say when an emitter spawns.

use super::ParticleEventKind;
use super::compile::Row;
use super::definition::{Origin, Schedule, Source, Space, TableKind, Word};
use super::error::{Fault, Result};
use super::fields::Fields;
use super::ir::Id;
use super::modules::name_of;
use super::scope::{Scope, Timing};
use super::syntax::{Kind, Node};
use super::value::Type;

pub(super) const MODULES: [&str; 9] = [
    "Rate",
    "Burst",
    "Distance",
    "Timing",
    "ForEach",
    "FromChannel",
    "OnBirth",
    "OnDeath",
    "OnCollision",
];

pub(super) fn event_of(module: &str) -> Option<ParticleEventKind> {
    match module {
        "OnBirth" => Some(ParticleEventKind::Birth),
        "OnDeath" => Some(ParticleEventKind::Death),
        "OnCollision" => Some(ParticleEventKind::Collision),
        _ => None,
    }
}

pub(super) fn event_fields<'t>(node: &'t Node<'t>) -> Result<Fields<'t>> {
    node.fields(name_of(node)?, &["emitter", "count"])
}

impl Scope<'_> {
    /// Reads the spawning modules out of `stack`, and sets the scope's timing and origin.
    pub(super) fn schedule(
        &mut self,
        stack: &[Node],
        row: &mut Row,
        at: usize,
    ) -> Result<Schedule> {
        let named = stack.iter().map(|node| Ok((name_of(node)?, node)));
        let named = named.collect::<Result<Vec<_>>>()?;
        let only_one = |names: &[&str]| {
            let mut found = named.iter().filter(|(name, _)| names.contains(name));
            match (found.next(), found.next()) {
                (Some((first, _)), Some((second, node))) => {
                    let message = format!("an emitter cannot have both `{first}` and `{second}`");
                    Err(Fault::invalid(node.at, message))
                }
                (first, _) => Ok(first.copied()),
            }
        };
        let timing = self.read_timing(only_one(&["Timing"])?.map(|(_, node)| node))?;
        self.timing = Some(timing);
        let mut schedule = Schedule {
            origin: Origin::Instance,
            count: Word::Constant(1f32.to_bits()),
            sources: Vec::new(),
            delay: row.word(self.graph, timing.delay),
            duration: timing.duration.map_or(Word::Constant(f32::INFINITY.to_bits()), |duration| {
                row.word(self.graph, duration)
            }),
            loops: timing.loops.into(),
        };
        if let Some((name, node)) = only_one(&MODULES[4..])? {
            self.read_origin(name, node, row, &mut schedule)?;
            if name != "ForEach" {
                MODULES[..4].iter().try_for_each(|timed| only_one(&[name, timed]).map(drop))?;
            }
        }
        self.origin = schedule.origin;
        if self.fx_origin().is_some() {
            if self.space == Space::Local {
                let message =
                    "the particles of FX are in `World` space; `Follow` keeps them with theirs";
                return Err(Fault::invalid(at, message));
            }
            if let Some((_, node)) = only_one(&["Timing"])? {
                return Err(Fault::invalid(node.at, "FX have no clocks of their own for `Timing`"));
            }
        }
        for (name, node) in named {
            schedule.sources.extend(self.read_source(name, node, timing, row)?);
        }
        // A burst's ids, and so its random numbers, must not depend on how much a rate spawns first.
        schedule.sources.sort_by_key(|source| !matches!(source, Source::Burst { .. }));
        if schedule.sources.is_empty()
            && matches!(self.origin, Origin::Instance | Origin::Each { .. } | Origin::Slots { .. })
        {
            let message = "this emitter never spawns; add `Rate`, `Burst` or `Distance` to `spawn`";
            return Err(Fault::invalid(at, message));
        }
        Ok(schedule)
    }

    fn read_timing(&mut self, node: Option<&Node>) -> Result<Timing> {
        let mut timing = Timing { delay: self.graph.constant(0.0), duration: None, loops: 1.0 };
        let Some(node) = node else { return Ok(timing) };
        let fields = node.fields("Timing", &["duration", "loops", "delay"])?;
        if let Some(delay) = fields.get("delay") {
            let delay = self.amount(delay, 0.0)?;
            timing.delay = self.graph.max(delay, 0.0);
        }
        if let Some(loops) = fields.get("loops") {
            fields.require("duration")?;
            timing.loops = match loops.kind {
                Kind::Number(_) => loops.whole(1..=1 << 24)? as f32,
                _ => loops.choice("number of loops", &[("Forever", f32::INFINITY)])?,
            };
        }
        if let Some(duration) = fields.get("duration") {
            const SHORTEST: f32 = 0.001;
            let duration = self.amount(duration, SHORTEST)?;
            timing.duration = Some(self.graph.max(duration, SHORTEST));
        }
        Ok(timing)
    }

    /// An input that is refused at once if it is a plain number under `least`.
    fn amount(&mut self, node: &Node, least: f32) -> Result<Id> {
        if let Kind::Number(_) = node.kind {
            node.number(least..=f32::MAX)?;
        }
        Ok(self.input(node, Type::Float)?.id())
    }

    fn word(&mut self, node: &Node, least: f32, row: &mut Row) -> Result<Word> {
        let amount = self.amount(node, least)?;
        Ok(row.word(self.graph, amount))
    }

    fn read_origin(
        &mut self,
        name: &str,
        node: &Node,
        row: &mut Row,
        schedule: &mut Schedule,
    ) -> Result<()> {
        let fields;
        if let Some(event) = event_of(name) {
            fields = event_fields(node)?;
            let emitter = fields.require("emitter")?;
            let table = self.table(&format!("emitters.{}", emitter.text()?), emitter.at)?;
            if let TableKind::Emitter(emitter) = self.effect.tables[table].kind {
                schedule.origin = Origin::Event { emitter, event };
            }
        } else if name == "ForEach" {
            fields = node.fields(name, &["of"])?;
            let of = fields.require("of")?;
            let table = self.table(of.text()?, of.at)?;
            schedule.origin = match &self.effect.tables[table] {
                declared if declared.holds_slots() => Origin::Slots { table },
                declared if declared.is_fx => {
                    return Err(Fault::invalid(of.at, "a burst happens once; use `FromChannel`"));
                }
                _ => Origin::Each { table },
            };
        } else {
            fields = node.fields(name, &["channel", "count"])?;
            let channel = fields.require("channel")?;
            let table = self.table(channel.text()?, channel.at)?;
            if !matches!(self.effect.tables[table].kind, TableKind::Channel { .. }) {
                return Err(Fault::invalid(channel.at, "this is no channel; use `ForEach`"));
            }
            schedule.origin = Origin::Channel { table };
        }
        if let Some(count) = fields.get("count") {
            schedule.count = self.word(count, 0.0, row)?;
        }
        Ok(())
    }

    fn read_source(
        &mut self,
        name: &str,
        node: &Node,
        timing: Timing,
        row: &mut Row,
    ) -> Result<Option<Source>> {
        let (moment, seed) = (self.moment, self.seed);
        let source = match name {
            "Rate" => {
                // The middle of the step integrates a rate that changes linearly without error.
                self.moment = self.graph.constant(0.5);
                let rate = node.fields(name, &["per_second"])?.require("per_second")?;
                Source::Rate { per_second: self.word(rate, 0.0, row)? }
            }
            "Burst" => {
                let fields = node.fields(name, &["count", "at"])?;
                if let (Some(at), Some(_)) = (fields.get("at"), self.fx_origin()) {
                    return Err(Fault::invalid(at.at, "an FX bursts as it appears, with no delay"));
                }
                let at = fields.optional("at", |at| self.amount(at, 0.0))?;
                let at = at.unwrap_or_else(|| self.graph.constant(0.0));
                // The loop in which it last fired. The step may end in the next.
                let delay = self.graph.add(timing.delay, at);
                let current = self.emitter_value(Timing { delay, ..timing }, "loop", node.at)?.id();
                self.seed = self.graph.hash(seed, current);
                let count = self.word(fields.require("count")?, 0.0, row)?;
                Source::Burst { count, at: row.word(self.graph, at) }
            }
            "Distance" => {
                let table = self.origin.table().map(|table| &self.effect.tables[table]);
                if table
                    .is_some_and(|it| !it.is_fx && it.column("position", Type::Position).is_none())
                {
                    let message = "`Distance` needs the array to have `\"position\": Position`";
                    return Err(Fault::invalid(node.at, message));
                }
                let spacing = node.fields(name, &["spacing"])?.require("spacing")?;
                Source::Distance { spacing: self.word(spacing, 1e-4, row)? }
            }
            _ => return Ok(None),
        };
        (self.moment, self.seed) = (moment, seed);
        Ok(Some(source))
    }
}
