//! Compiles the emitters of an effect, and checks what they ask of each other and of their targets.

use super::ParticleEventKind;
use super::compile::Row;
use super::definition::{Emitter, Table, TableKind};
use super::dependencies::{self, Use};
use super::error::{Fault, Result};
use super::fields::Fields;
use super::graph::Graph;
use super::modules::{SPACES, name_of};
use super::scope::{Declarations, Scope, Stage};
use super::syntax::Node;
use super::{Target, limits, renderers};

const FIELDS: [&str; 10] = [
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
];
const EVENTS: [(&str, ParticleEventKind); 3] = [
    ("Birth", ParticleEventKind::Birth),
    ("Death", ParticleEventKind::Death),
    ("Collision", ParticleEventKind::Collision),
];

/// An emitter that is declared, and not yet compiled.
pub(super) struct Draft<'t> {
    at: usize,
    name: &'t str,
    fields: Fields<'t>,
    target: Target,
    /// The host asked for this target, so the emitter stays on the CPU if it has to.
    forced: bool,
    uses: Vec<Use>,
}

pub(super) fn declare<'t>(
    list: &'t Node<'t>,
    forced: Option<Target>,
    effect: &mut Declarations,
) -> Result<Vec<Draft<'t>>> {
    let mut drafts: Vec<Draft> = Vec::new();
    for (index, node) in list.list()?.iter().enumerate() {
        if index == limits::EMITTERS {
            return Err(Fault::limit(node.at, limits::EMITTERS, "emitters"));
        }
        let fields = node.fields("Emitter", &FIELDS)?;
        let name = fields.require("name")?.name()?;
        if drafts.iter().any(|other| other.name == name) {
            let message = format!("two emitters are called `{name}`");
            return Err(Fault::invalid(fields.require("name")?.at, message));
        }
        let written = fields.choice("target", &[("Cpu", Target::Cpu), ("Gpu", Target::Gpu)])?;
        let (target, forced) = (forced.unwrap_or(written), forced.is_some());
        drafts.push(Draft { at: node.at, name, fields, target, forced, uses: Vec::new() });
        effect.tables.push(Table::new(format!("emitters.{name}"), TableKind::Emitter(index)));
        effect.emitters.push(None);
    }
    let names: Vec<&str> = drafts.iter().map(|draft| draft.name).collect();
    for draft in &mut drafts {
        draft.uses = dependencies::uses(&draft.fields, &names)?;
    }
    Ok(drafts)
}

/// Compiles every emitter into `effect`, and returns the order in which they run.
pub(super) fn compile(
    drafts: &[Draft],
    graph: &mut Graph,
    effect: &mut Declarations,
    row: &mut Row,
) -> Result<Vec<usize>> {
    let (uses, names): (Vec<_>, Vec<_>) = drafts.iter().map(|d| (d.uses.clone(), d.name)).unzip();
    let order = dependencies::order(&uses, &names)?;
    for &index in &order {
        let Draft { at, name, ref fields, target, .. } = drafts[index];
        let mut scope = Scope::new(graph, effect, Stage::Schedule);
        scope.space = fields.choice("space", &SPACES)?;
        scope.seed = scope.emitter_seed(index);
        let schedule = scope.schedule(fields.list("spawn")?, row, at)?;
        let particle = scope.particle(index, fields, row)?;

        let report = fields.list("report")?.iter().map(|node| node.choice("event", &EVENTS));
        let reported = report.collect::<Result<Vec<_>>>()?;
        let users = || uses.iter().flatten().filter(|used| used.emitter == index);
        let look = renderers::read(fields.list("renderers")?, &particle.attributes)?;
        let capacity = fields.optional("capacity", |node| node.whole(1..=limits::CAPACITY))?;
        effect.emitters[index] = Some(Emitter {
            name: name.into(),
            capacity: capacity.unwrap_or(1000) as u32,
            space: scope.space,
            target,
            enabled: fields.optional("enabled", Node::flag)?.unwrap_or(true),
            schedule,
            attributes: particle.attributes,
            columns: particle.columns,
            birth: particle.birth,
            update: particle.update,
            recorded: reported
                .iter()
                .copied()
                .chain(users().filter_map(|used| used.event))
                .collect(),
            reported,
            is_read: users().any(|used| used.event.is_none()),
            look: look.into(),
        });
    }
    let targets = settle_targets(drafts, &order)?;
    effect.emitters.iter_mut().flatten().zip(targets).for_each(|(emitter, t)| emitter.target = t);
    Ok(order)
}

/// Nothing that is simulated on the GPU may reach the CPU.
fn settle_targets(drafts: &[Draft], order: &[usize]) -> Result<Vec<Target>> {
    let mut targets: Vec<Target> = drafts.iter().map(|draft| draft.target).collect();
    for &index in order.iter().rev().filter(|&&index| drafts[index].target == Target::Gpu) {
        let Draft { name, fields, forced, .. } = &drafts[index];
        let on_cpu = drafts.iter().zip(&targets).filter(|(_, target)| **target == Target::Cpu);
        let mut cpu_users =
            on_cpu.flat_map(|(user, _)| user.uses.iter().map(|used| (user.name, used)));
        let need = match cpu_users.find(|(_, used)| used.emitter == index) {
            Some((user, used)) => Some((used.at, format!("feed the CPU emitter `{user}`"))),
            None => host_need(fields)?.map(|(at, need)| (at, need.into())),
        };
        match need {
            Some(_) if *forced => targets[index] = Target::Cpu,
            Some((at, need)) => {
                return Err(Fault::invalid(at, format!("the GPU emitter `{name}` cannot {need}")));
            }
            None => {}
        }
    }
    Ok(targets)
}

/// Something of the emitter's that needs the host, and where it stands.
fn host_need(fields: &Fields) -> Result<Option<(usize, &'static str)>> {
    let is_trace = |node: &&Node| name_of(node).is_ok_and(|name| name == "CollideHost");
    let is_component = |node: &&Node| node.group("").is_ok_and(|(name, _)| name == "Component");
    let needs = [
        (fields.list("update")?.iter().find(is_trace), "use `CollideHost`"),
        (fields.list("renderers")?.iter().find(is_component), "use the `Component` renderer"),
        (fields.list("report")?.first(), "`report` events to the host"),
    ];
    Ok(needs.into_iter().find_map(|(node, need)| Some((node?.at, need))))
}
