//! Compiles a whole effect: declarations, then the system stage, then each emitter.

use super::definition::*;
use super::error::{Fault, LoadErrorKind, Result};
use super::fields::{Entry, Fields};
use super::graph::{Graph, Rate};
use super::ir::{self, Id, Input, Program};
use super::scope::{self, Declarations, Scope, Stage, Variable};
use super::syntax::{Kind, Node, leading_word};
use super::term::Term;
use super::value::Type;
use super::{Budget, Cull, Significance, Target, emitters, fx, limits};
use std::collections::HashMap;

const VERSION: f64 = 1.0;
const FIELDS: [&str; 10] = [
    "version",
    "parameters",
    "arrays",
    "channels",
    "system",
    "emitters",
    "warm_up",
    "fixed_step",
    "bounds",
    "budget",
];

/// Lays out an instance's row, and collects what the instance's program must store in it.
pub(super) struct Row {
    columns: usize,
    /// The columns before this one are the simulation's to write, and no program's.
    given: usize,
    stores: Vec<(usize, Id)>,
    stored: HashMap<Id, usize>,
}

impl Row {
    fn store(&mut self, id: Id) -> usize {
        self.stores.push((self.columns, id));
        self.stored.insert(id, self.columns);
        self.columns += 1;
        self.columns - 1
    }

    fn column(&mut self, id: Id) -> usize {
        self.stored.get(&id).copied().unwrap_or_else(|| self.store(id))
    }

    /// Where a value that is the same for a whole instance will be found.
    pub(super) fn word(&mut self, graph: &Graph, id: Id) -> Word {
        graph.bits(id).map_or_else(|| Word::Column(self.column(id)), Word::Constant)
    }

    /// A particle's program, with all that is the same for a whole instance moved into the row.
    pub(super) fn program(
        &mut self,
        graph: &Graph,
        stores: &[(usize, Id)],
        flags: &[Id],
    ) -> Program {
        graph.extract(stores, flags, |id, node, rate| match node {
            ir::Node::Input(Input::Instance(column)) if column < self.given => None,
            _ => (rate == Rate::Instance).then(|| Input::Instance(self.column(id))),
        })
    }
}

pub(super) fn compile(root: &Node, target: Option<Target>) -> Result<Definition> {
    check_version(root)?;
    let fields = root.fields("Effect", &FIELDS)?;
    fields.require("version")?;
    let mut graph = Graph::default();
    let mut effect = Declarations::default();
    let mut columns = column::FIXED;
    for entry in fields.map("parameters")? {
        let parameter = Parameter {
            name: entry.name.into(),
            default: entry.value.constant()?,
            column: columns,
        };
        columns = parameter.now().end;
        effect.parameters.push(parameter);
    }
    let mut row = Row { columns, given: columns, stores: Vec::new(), stored: HashMap::new() };
    declare_tables(&fields, &mut effect.tables)?;
    let drafts = emitters::declare(fields.require("emitters")?, target, &mut effect)?;

    let empty = Node { kind: Kind::Group("System", Vec::new()), at: root.at };
    let system = fields.get("system").unwrap_or(&empty);
    let (system, system_attributes) = system_stage(system, &mut graph, &effect, &mut row)?;
    effect.system = system;
    let order = emitters::compile(&drafts, &mut graph, &mut effect, &mut row)?;
    let emitters: Vec<Emitter> = effect.emitters.into_iter().flatten().collect();

    if row.columns > limits::ROW_WORDS {
        return Err(Fault::limit(root.at, limits::ROW_WORDS, "values for each instance"));
    }
    let bytes = emitters.iter().map(|it| u64::from(it.capacity) * it.columns as u64 * 4);
    if bytes.sum::<u64>() > (limits::INSTANCE_GIB as u64) << 30 {
        let (at, what) = (fields.require("emitters")?.at, "GiB of particles at their `capacity`");
        return Err(Fault::limit(at, limits::INSTANCE_GIB, what));
    }
    let fixed_step = fields.optional("fixed_step", |node| {
        if emitters.iter().any(|emitter| matches!(emitter.schedule.origin, Origin::Channel { .. }))
        {
            let message =
                "with `fixed_step`, `FromChannel` would miss the frames that have no step";
            return Err(Fault::invalid(node.at, message));
        }
        node.number(0.001..=1.0)
    })?;
    let warm_up = fields.number("warm_up", 0.0..=limits::WARM_UP, 0.0)?;
    if fixed_step.is_some_and(|step| (warm_up / step).round() as usize > limits::WARM_UP_STEPS) {
        let at = fields.require("warm_up")?.at;
        return Err(Fault::limit(at, limits::WARM_UP_STEPS, "fixed steps in a warm-up"));
    }
    Ok(Definition {
        parameters: effect.parameters,
        system_attributes,
        tables: effect.tables,
        emitters,
        order,
        instance: graph.extract(&row.stores, &[], |_, _, _| None),
        columns: row.columns,
        warm_up,
        fixed_step,
        extent: fields.optional("bounds", extent)?.unwrap_or(Extent::Measured { margin: 0.0 }),
        budget: fields.optional("budget", budget)?.unwrap_or_default(),
    })
}

/// A newer file is told so before any of its new fields is called unknown.
fn check_version(root: &Node) -> Result<()> {
    let (_, items) = root.group("`Effect(..)`")?;
    let version = items.iter().find(|item| matches!(item.label, "version" | ""));
    match version.map(|item| &item.value) {
        None | Some(Node { kind: Kind::Number(VERSION), .. }) => Ok(()),
        Some(Node { kind: Kind::Number(other), at }) => {
            let message =
                format!("this file is version {other}; this build reads version {VERSION}");
            Err(Fault::new(*at, LoadErrorKind::Version, message))
        }
        Some(other) => Err(other.expected("a version number")),
    }
}

/// Checks that expressions can refer to something by this name.
fn check_name(name: &str, at: usize, taken: bool) -> Result<()> {
    if leading_word(name) != name {
        let message =
            format!("`{name}` cannot stand in an expression; use letters, digits and `_`");
        return Err(Fault::invalid(at, message));
    }
    if taken || scope::is_reserved(name) {
        return Err(Fault::invalid(at, format!("the name `{name}` is taken")));
    }
    Ok(())
}

fn declare_tables(fields: &Fields, tables: &mut Vec<Table>) -> Result<()> {
    let kinds =
        [("arrays", TableKind::Array), ("channels", TableKind::Channel { last_frame: false })];
    for (field, kind) in kinds {
        for entry in fields.map(field)? {
            let taken = tables.iter().any(|table| table.name == entry.name);
            check_name(entry.name, entry.at, taken || super::particle::is_built_in(entry.name))?;
            if matches!(entry.value.kind, Kind::Group(..)) {
                tables.push(fx_table(&entry, kind, tables)?);
                continue;
            }
            let mut table = Table::new(entry.name.into(), kind);
            for column in entry.value.map()? {
                if column.name == "count" {
                    return Err(Fault::invalid(column.at, "`count` is the number of rows"));
                }
                table.add_column(column.name, column.value.type_name()?);
            }
            tables.push(table.clone());
            if kind != TableKind::Array {
                let kind = TableKind::Channel { last_frame: true };
                tables.push(Table { name: format!("last.{}", entry.name), kind, ..table });
            }
        }
    }
    Ok(())
}

/// A table that has a word in place of its columns.
fn fx_table(entry: &Entry, kind: TableKind, earlier: &[Table]) -> Result<Table> {
    if kind != TableKind::Array {
        entry.value.choice("kind of channel", &[("Bursts", ())])?;
        return Ok(Table::of_bursts(entry.name));
    }
    entry.value.choice("kind of array", &[("Fx", ())])?;
    if earlier.iter().any(Table::holds_slots) {
        return Err(Fault::invalid(entry.at, "an effect can have only one array of `Fx`"));
    }
    Ok(Table::of_slots(entry.name))
}

pub(super) fn declare_attributes(scope: &mut Scope, fields: &Fields) -> Result<()> {
    for entry in fields.map("attributes")? {
        let taken = scope.variable(entry.name).is_some()
            || scope.effect.tables.iter().any(|table| table.name == entry.name)
            || (scope.stage == Stage::SystemSpawn && scope::is_system_value(entry.name));
        check_name(entry.name, entry.at, taken)?;
        let value = entry.value.constant()?;
        if value.ty() == Type::Position {
            return Err(Fault::mistyped(entry.value.at, "an attribute cannot be a `Position`"));
        }
        scope.variables.push(Variable::new(entry.name, Term::constant(scope.graph, value), true));
    }
    Ok(())
}

/// New instances take their attributes from `spawn`, the others from their rows, and all update.
fn system_stage(
    node: &Node,
    graph: &mut Graph,
    effect: &Declarations,
    row: &mut Row,
) -> Result<(Vec<Variable>, Vec<Attribute>)> {
    let fields = node.fields("System", &["attributes", "spawn", "update"])?;
    let mut scope = Scope::new(graph, effect, Stage::SystemSpawn);
    declare_attributes(&mut scope, &fields)?;
    scope.declare_fx_clock();
    let (mut attributes, mut next) = (Vec::new(), row.columns);
    for Variable { name, value, .. } in &scope.variables {
        let words = (next..next + value.ty.width()).map(Word::Column).collect();
        attributes.push(Attribute {
            name: name.clone(),
            ty: value.ty,
            words,
            default: value.bits(scope.graph),
        });
        next += value.ty.width();
    }
    fields.list("spawn")?.iter().try_for_each(|module| scope.apply(module, &[]))?;

    let tick = scope.graph.instance(column::TICK);
    let (is_new, steps) = (scope.graph.int_equal(tick, 0u32), scope.graph.less(0.0, scope.dt));
    let mut columns = row.columns..;
    for variable in &mut scope.variables {
        // The FX processor sets its clock before the first step.
        let is_set = variable.name == fx::CLOCK;
        variable.first = variable.value.map(|spawned| {
            let stored = scope.graph.instance(columns.next().unwrap_or_default());
            if is_set { stored } else { scope.graph.select(is_new, spawned, stored) }
        });
        variable.value = variable.first;
    }
    scope.stage = Stage::SystemUpdate;
    scope.advance_fx_clock();
    fields.list("update")?.iter().try_for_each(|module| scope.apply(module, &[]))?;

    for variable in &scope.variables {
        for &updated in variable.value.parts() {
            let stored = scope.graph.instance(row.columns);
            row.store(scope.graph.select(steps, updated, stored));
        }
    }
    Ok((scope.variables, attributes))
}

fn extent(node: &Node) -> Result<Extent> {
    match node.group("`Margin(..)` or `Fixed(..)`")?.0 {
        "Margin" => {
            let margin = node.fields("Margin", &["distance"])?.require("distance")?;
            Ok(Extent::Measured { margin: margin.number(0.0..=f32::MAX)? })
        }
        "Fixed" => {
            let fields = node.fields("Fixed", &["min", "max"])?;
            let [min, max] = ["min", "max"].map(|corner| fields.require(corner)?.vector());
            let (min, max) = (min?.as_vec3(), max?.as_vec3());
            if min.cmpgt(max).any() {
                return Err(Fault::invalid(node.at, "`min` is greater than `max`"));
            }
            Ok(Extent::Fixed { min, max })
        }
        other => Err(Fault::unknown(node.at, "kind of bounds", other, ["Margin", "Fixed"])),
    }
}

fn budget(node: &Node) -> Result<Budget> {
    let fields = node.fields("Budget", &["distance", "instances", "keep", "cull", "resume"])?;
    let culls = [("Deactivate", Cull::Deactivate), ("Kill", Cull::Kill), ("Pause", Cull::Pause)];
    let keeps = [("Nearest", Significance::Nearest), ("Newest", Significance::Newest)];
    Ok(Budget {
        distance: fields.optional("distance", |node| node.number(0.0..=f32::MAX))?,
        instances: fields
            .optional("instances", |node| Ok(node.whole(0..=u32::MAX.into())? as u32))?,
        keep: fields.choice("keep", &keeps)?,
        cull: fields.choice("cull", &culls)?,
        resume: fields.flag("resume")?,
    })
}
