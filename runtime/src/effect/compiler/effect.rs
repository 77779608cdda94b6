//! Compiles a whole effect: declarations, then the system stage, then each emitter.
//!
//! Joined forces, swept shapes, the clocks of parents and wide values all repeat the file's code or add
//! to it. If that takes an effect past a limit, it is compiled again without them: it is *simplified*.
//! So no correction can make a file too large that once fitted, and the time stays bounded.

use super::row::InstanceRow;
use super::{attributes, camera, declarations, emitters, exactness, findings, system};
use crate::effect::compiled::definition::{BoundsMode, Definition, Emitter, SpawnFrom};
use crate::effect::compiled::{Budget, Cull, Findings, Significance, Target};
use crate::effect::document::{
    AstKind, AstNode, Diagnostic, Fields, LoadErrorKind, Result, limits,
};
use crate::effect::expression::{CameraUse, Declarations};
use crate::effect::ir::Graph;

const VERSION: f64 = 1.0;
const FIELDS: [&str; 13] = [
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
    "mirror",
    "exact_warm_up",
    "blend_steps",
];

/// Compiles the effect at `root`, whose offsets are those of `text`. `target`, if given, overrides the
/// target of every emitter.
pub(crate) fn compile(root: &AstNode, text: &str, target: Option<Target>) -> Result<Definition> {
    check_version(root)?;
    let attempt = |is_simplified| {
        camera::compile(text, |camera| compile_as(root, text, target, is_simplified, camera))
    };
    match attempt(false) {
        Err(error) if error.is_limit() => attempt(true).inspect(|effect| {
            let names: Vec<_> = effect.emitters.iter().map(|emitter| &emitter.name).collect();
            log::warn!(
                "the effect with the emitters {names:?} would take {}, so it is simplified: its \
                 motion depends on the frame rate, and its shapes are not swept",
                error.message()
            );
        }),
        outcome => outcome,
    }
}

fn compile_as(
    root: &AstNode,
    text: &str,
    target: Option<Target>,
    is_simplified: bool,
    camera: CameraUse,
) -> Result<Definition> {
    let fields = Fields::of(root, "Effect", &FIELDS)?;
    fields.require("version")?;
    let mut graph = Graph::default();
    if is_simplified {
        graph.forgo_wide_values();
    }
    let mut effect = Declarations { is_simplified, camera, ..Declarations::default() };
    let columns = declarations::declare_parameters(&fields, &mut effect.parameters)?;
    let mut row = InstanceRow::new(columns);
    declarations::declare_tables(&fields, &mut effect.tables)?;
    let declared = emitters::declare(fields.require("emitters")?, target, &mut effect)?;

    let empty = AstNode::new_group(root.at, "System", Vec::new());
    let system = fields.get("system").unwrap_or(&empty);
    let (system, system_attributes) = system::compile(system, &mut graph, &effect, &mut row)?;
    effect.system = system;
    let blends = fields.flag_or("blend_steps", true)? && fields.get("fixed_step").is_some();
    let (order, fallbacks) =
        emitters::compile(&declared, blends, &mut graph, &mut effect, &mut row)?;
    let mut emitters: Vec<Emitter> = effect.emitters.into_iter().flatten().collect();
    exactness::mark(&mut emitters, &effect.tables, &order);

    if row.columns() > row.limit {
        return Err(Diagnostic::limit(root.at, limits::ROW_WORDS, "values for each instance"));
    }
    let bytes = emitters.iter().map(|emitter| {
        let own = emitter.attributes.iter().filter(|it| !attributes::is_hidden(&it.name));
        let columns = own.flat_map(|it| &it.words).filter_map(|word| word.column()).count();
        u64::from(emitter.capacity) * columns as u64 * 4
    });
    if bytes.sum::<u64>() > (limits::INSTANCE_GIB as u64) << 30 {
        let (at, what) = (fields.require("emitters")?.at, "GiB of particles at their `capacity`");
        return Err(Diagnostic::limit(at, limits::INSTANCE_GIB, what));
    }
    let fixed_step = fields.optional("fixed_step", |node| {
        if emitters
            .iter()
            .any(|emitter| matches!(emitter.schedule.spawn_from, SpawnFrom::Channel { .. }))
        {
            let message =
                "with `fixed_step`, `FromChannel` would miss the frames that have no step";
            return Err(Diagnostic::invalid(node.at, message));
        }
        node.number(0.001..=1.0)
    })?;
    let warm_up = fields.number("warm_up", 0.0..=limits::WARM_UP, 0.0)?;
    if fixed_step.is_some_and(|step| (warm_up / step).round() as usize > limits::WARM_UP_STEPS) {
        let at = fields.require("warm_up")?.at;
        return Err(Diagnostic::limit(at, limits::WARM_UP_STEPS, "fixed steps in a warm-up"));
    }
    let definition = Definition {
        parameters: effect.parameters,
        system_attributes,
        tables: effect.tables,
        emitters,
        order,
        instance: row.instance_program(&graph),
        columns: row.columns(),
        optional_columns: row.optional_columns,
        mirrors: fields.flag_or("mirror", true)?,
        warm_up,
        catches_up_exactly: fields.flag("exact_warm_up")?,
        fixed_step,
        bounds_mode: fields
            .optional("bounds", read_bounds)?
            .unwrap_or(BoundsMode::Measured { margin: 0.0 }),
        budget: fields.optional("budget", read_budget)?.unwrap_or_default(),
        findings: Findings::default(),
    };
    let findings = findings::gather(&definition, &declared, &fallbacks, text);
    Ok(Definition { findings, ..definition })
}

/// Checks the version before the fields, so that a newer file is reported as newer and not as
/// having unknown fields.
fn check_version(root: &AstNode) -> Result<()> {
    let (_, items) = root.group("`Effect(..)`")?;
    let version = items.iter().find(|item| matches!(item.label.as_str(), "version" | ""));
    match version.map(|item| &item.value) {
        None | Some(AstNode { kind: AstKind::Number(VERSION), .. }) => Ok(()),
        Some(AstNode { kind: AstKind::Number(other), at }) => {
            let message =
                format!("this file is version {other}; this build reads version {VERSION}");
            Err(Diagnostic::new(*at, LoadErrorKind::Version, message))
        }
        Some(other) => Err(other.expected("a version number")),
    }
}

fn read_bounds(node: &AstNode) -> Result<BoundsMode> {
    match node.group("`Margin(..)` or `Fixed(..)`")?.0 {
        "Margin" => {
            let margin = Fields::of(node, "Margin", &["distance"])?.require("distance")?;
            Ok(BoundsMode::Measured { margin: margin.number(0.0..=f32::MAX)? })
        }
        "Fixed" => {
            let fields = Fields::of(node, "Fixed", &["min", "max"])?;
            let [min, max] = ["min", "max"].map(|corner| fields.require(corner)?.vector());
            let (min, max) = (min?.as_vec3(), max?.as_vec3());
            if min.cmpgt(max).any() {
                return Err(Diagnostic::invalid(node.at, "`min` is greater than `max`"));
            }
            Ok(BoundsMode::Fixed { min, max })
        }
        other => Err(Diagnostic::unknown(node.at, "kind of bounds", other, ["Margin", "Fixed"])),
    }
}

fn read_budget(node: &AstNode) -> Result<Budget> {
    let fields = Fields::of(node, "Budget", &["distance", "instances", "keep", "cull", "resume"])?;
    let culls = [("Deactivate", Cull::Deactivate), ("Kill", Cull::Kill), ("Pause", Cull::Pause)];
    let keeps = [("Nearest", Significance::Nearest), ("Newest", Significance::Newest)];
    Ok(Budget {
        distance: fields.optional("distance", |node| node.number(0.0..=f32::MAX))?,
        instances: fields
            .optional("instances", |node| Ok(node.integer(0..=u32::MAX.into())? as u32))?,
        keep: fields.choice("keep", &keeps)?,
        cull: fields.choice("cull", &culls)?,
        resume: fields.flag("resume")?,
    })
}
