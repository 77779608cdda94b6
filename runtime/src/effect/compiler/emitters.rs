//! Compiles the emitters of an effect, and decides which target each runs on.

use super::declarations::declare_surfaces;
use super::dependencies::{self, Dependency};
use super::draw_inputs::DrawInputs;
use super::parent::{ChildAttributes, ChildEmitter};
use super::particle::EmitterCode;
use super::row::InstanceRow;
use super::{birth, derivation, particle, renderers, spawning};
use crate::effect::compiled::definition::{Emitter, Space, Table, TableKind, column};
use crate::effect::compiled::{ParticleEventKind, Target};
use crate::effect::document::{AstNode, Diagnostic, Fields, Result, limits};
use crate::effect::expression::{Declarations, Scope, Stage};
use crate::effect::ir::{Graph, Program};
use crate::effect::modules::{SPACES, needs_host};

const FIELDS: [&str; 14] = [
    "name",
    "capacity",
    "space",
    "target",
    "enabled",
    "attributes",
    "spawn",
    "update",
    "report",
    "renderers",
    "forces",
    "keep_scale",
    "break_ribbons",
    "show_short_bursts",
];
const EVENTS: [(&str, ParticleEventKind); 3] = [
    ("Birth", ParticleEventKind::Birth),
    ("Death", ParticleEventKind::Death),
    ("Collision", ParticleEventKind::Collision),
];

/// An emitter whose name and dependencies are known, and which is not yet compiled.
pub(super) struct DeclaredEmitter<'t> {
    pub(super) at: usize,
    name: &'t str,
    pub(super) fields: Fields<'t>,
    target: Target,
    /// Whether the target comes from `Effect::with_target`. An emitter that cannot run on the GPU
    /// then stays on the CPU, with no error.
    forced: bool,
    uses: Vec<Dependency>,
}

/// An emitter that `Effect::with_target` could not move to the GPU.
pub(super) struct Fallback {
    pub(super) emitter: usize,
    pub(super) at: usize,
    /// What it does that a GPU emitter cannot.
    pub(super) need: String,
}

/// Reads the emitters' names and dependencies, and adds a table for each to `effect`.
pub(super) fn declare<'t>(
    list: &'t AstNode,
    forced: Option<Target>,
    effect: &mut Declarations,
) -> Result<Vec<DeclaredEmitter<'t>>> {
    let mut declared: Vec<DeclaredEmitter> = Vec::new();
    for (index, node) in list.list()?.iter().enumerate() {
        if index == limits::EMITTERS {
            return Err(Diagnostic::limit(node.at, limits::EMITTERS, "emitters"));
        }
        let fields = Fields::of(node, "Emitter", &FIELDS)?;
        let name = fields.require("name")?.name()?;
        if declared.iter().any(|other| other.name == name) {
            let message = format!("two emitters are called `{name}`");
            return Err(Diagnostic::invalid(fields.require("name")?.at, message)
                .with_hint("rename one of the two"));
        }
        let written = fields.choice("target", &[("Cpu", Target::Cpu), ("Gpu", Target::Gpu)])?;
        let (target, forced) = (forced.unwrap_or(written), forced.is_some());
        declared.push(DeclaredEmitter {
            at: node.at,
            name,
            fields,
            target,
            forced,
            uses: Vec::new(),
        });
        effect.tables.push(Table::new(format!("emitters.{name}"), TableKind::Emitter(index)));
        effect.emitters.push(None);
    }
    let names: Vec<&str> = declared.iter().map(|emitter| emitter.name).collect();
    for emitter in &mut declared {
        emitter.uses = dependencies::uses(&emitter.fields, &names)?;
        declare_surfaces(&emitter.fields, &mut effect.tables)?;
    }
    Ok(declared)
}

/// Compiles every emitter into `effect`. Returns the order in which they run, and those that stay on
/// the CPU. `blends` says whether particles are drawn between two steps.
pub(super) fn compile(
    declared: &[DeclaredEmitter],
    blends: bool,
    graph: &mut Graph,
    effect: &mut Declarations,
    row: &mut InstanceRow,
) -> Result<(Vec<usize>, Vec<Fallback>)> {
    let (uses, names): (Vec<_>, Vec<_>) = declared.iter().map(|d| (d.uses.clone(), d.name)).unzip();
    let order = dependencies::order(&uses, &names)?;
    for &index in &order {
        let DeclaredEmitter { at, name, ref fields, target, .. } = declared[index];
        let mut scope = Scope::new(graph, effect, Stage::SpawnInputs);
        scope.space = fields.choice("space", &SPACES)?;
        scope.seed = birth::emitter_seed(&mut scope, index);
        let schedule =
            spawning::compile(&mut scope, ChildAttributes(name), fields.list("spawn")?, row, at)?;
        birth::mark_ids(scope.graph, &schedule);

        let report = fields.list("report")?.iter().map(|node| node.choice("event", &EVENTS));
        let reported = report.collect::<Result<Vec<_>>>()?;
        let users = || uses.iter().flatten().filter(|used| used.emitter == index);
        let heard = users().filter_map(|used| used.event);
        let recorded: Vec<_> = reported.iter().copied().chain(heard).collect();
        let children = &children_of(declared, name, scope.effect.is_simplified)?;
        let is_drawn = !fields.list("renderers")?.is_empty();
        let is_read = users().any(|used| used.event.is_none());
        // On the GPU, what is drawn is in the same list that other emitters read.
        let shows_short_bursts = fields.flag_or("show_short_bursts", true)?
            && is_drawn
            && schedule.has_bursts()
            && !(is_read && target == Target::Gpu);
        if shows_short_bursts && target == Target::Gpu {
            [column::TIME_LEFT, column::BEGINS_FRAME]
                .into_iter()
                .for_each(|it| _ = row.optional(it));
        }
        let draw_inputs = &DrawInputs::read(fields)?;
        let code = EmitterCode {
            draw_inputs,
            shows_short_bursts,
            blends: blends && is_drawn,
            index,
            name,
            fields,
            rules: &schedule.rules,
            has_bursts: schedule.has_bursts(),
            recorded: &recorded,
            children,
        };
        let mut particle = particle::compile(&mut scope, &code, row)?;
        let render_settings =
            renderers::read(name, fields, draw_inputs, (scope.space, &particle.attributes))?;
        let exported: Vec<&str> = render_settings.exports.iter().map(|(name, _)| &**name).collect();
        // Other emitters read every column in every step, so nothing would be saved.
        let derive =
            if is_read { Program::default() } else { derivation::derive(&mut particle, &exported) };
        let capacity = fields.optional("capacity", |node| node.integer(1..=limits::CAPACITY))?;
        effect.emitters[index] = Some(Emitter {
            name: name.into(),
            capacity: capacity.unwrap_or(1000) as u32,
            space: scope.space,
            target,
            enabled: fields.flag_or("enabled", true)?,
            keeps_scale: fields.flag_or("keep_scale", true)? && scope.space == Space::World,
            schedule,
            attributes: particle.attributes,
            columns: particle.columns,
            birth: particle.birth,
            update: particle.update,
            short_update: particle.short_update,
            derive,
            recorded,
            reported,
            is_read,
            shows_short_bursts,
            render_settings: render_settings.into(),
        });
    }
    let (targets, fallbacks) = resolve_targets(declared, &order)?;
    effect.emitters.iter_mut().flatten().zip(targets).for_each(|(it, target)| it.target = target);
    Ok((order, fallbacks))
}

/// The emitters that spawn on the clocks of the particles of the emitter called `parent`.
fn children_of<'t>(
    declared: &[DeclaredEmitter<'t>],
    parent: &str,
    is_simplified: bool,
) -> Result<Vec<ChildEmitter<'t>>> {
    let mut children = Vec::new();
    for (index, DeclaredEmitter { name, fields, .. }) in declared.iter().enumerate() {
        let spawn = fields.list("spawn")?;
        // `Distance` has no path to follow on the instance's clock.
        let has_clocks =
            !is_simplified || spawn.iter().any(|node| node.group_name() == Some("Distance"));
        if has_clocks && spawning::parent_emitter(spawn).is_some_and(|(name, _)| name == parent) {
            let (attributes, space) = (ChildAttributes(name), fields.choice("space", &SPACES)?);
            children.push(ChildEmitter { index, attributes, space, spawn });
        }
    }
    Ok(children)
}

/// The target of each emitter. The CPU never reads what the GPU simulates, so an emitter cannot run
/// on the GPU if the host or a CPU emitter needs its particles.
fn resolve_targets(
    declared: &[DeclaredEmitter],
    order: &[usize],
) -> Result<(Vec<Target>, Vec<Fallback>)> {
    let mut fallbacks = Vec::new();
    let mut targets: Vec<Target> = declared.iter().map(|emitter| emitter.target).collect();
    for &index in order.iter().rev().filter(|&&index| declared[index].target == Target::Gpu) {
        let DeclaredEmitter { name, fields, forced, .. } = &declared[index];
        let on_cpu = declared.iter().zip(&targets).filter(|(_, target)| **target == Target::Cpu);
        let mut cpu_users =
            on_cpu.flat_map(|(user, _)| user.uses.iter().map(|used| (user.name, used)));
        let need = match cpu_users.find(|(_, used)| used.emitter == index) {
            Some((user, used)) => Some((used.at, format!("feed the CPU emitter `{user}`"))),
            None => cpu_only_feature(fields)?,
        };
        match need {
            Some((at, need)) if *forced => {
                targets[index] = Target::Cpu;
                fallbacks.push(Fallback { emitter: index, at, need });
            }
            Some((at, need)) => {
                return Err(Diagnostic::invalid(
                    at,
                    format!("the GPU emitter `{name}` cannot {need}"),
                )
                .with_hint("remove that, or give the emitter `target: Cpu`"));
            }
            None => {}
        }
    }
    Ok((targets, fallbacks))
}

/// The first thing in an emitter that needs the host: its offset, and its words for the error.
fn cpu_only_feature(fields: &Fields) -> Result<Option<(usize, String)>> {
    let is_component = |node: &&AstNode| node.group_name() == Some("Component");
    let module = fields.list("update")?.iter().find(|node| needs_host(node));
    let module_name = module.and_then(AstNode::group_name).unwrap_or_default();
    let features = [
        (module, &*format!("use `{module_name}`")),
        (fields.list("renderers")?.iter().find(is_component), "use the `Component` renderer"),
        (fields.list("report")?.first(), "`report` events to the host"),
    ];
    Ok(features.into_iter().find_map(|(node, words)| Some((node?.at, words.into()))))
}
