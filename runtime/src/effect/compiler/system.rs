//! Compiles the system stage: the attributes and modules that run once for each instance.

use super::row::InstanceRow;
use super::{declarations, denormals, feedback};
use crate::effect::compiled::Value;
use crate::effect::compiled::definition::{Attribute, Table, Word, column};
use crate::effect::compiled::fx::CLOCK;
use crate::effect::document::{AstNode, Fields, Result};
use crate::effect::expression::{Declarations, Scope, Stage, Term, Variable};
use crate::effect::ir::Graph;
use crate::effect::modules::{self, Usage};
use glam::Vec3;

/// Compiles the stage into the instance's program, and returns its attributes as variables and as
/// columns.
///
/// One program serves every step. On an instance's first step the attributes start from `spawn`,
/// and on later steps from the row. `update` then runs on them.
pub(super) fn compile(
    node: &AstNode,
    graph: &mut Graph,
    effect: &Declarations,
    row: &mut InstanceRow,
) -> Result<(Vec<Variable>, Vec<Attribute>)> {
    let fields = Fields::of(node, "System", &["attributes", "spawn", "update"])?;
    let mut scope = Scope::new(graph, effect, Stage::SystemSpawn);
    declarations::declare_attributes(&mut scope, &fields)?;
    declare_fx_clock(&mut scope);
    let (mut attributes, mut next) = (Vec::new(), row.columns());
    for Variable { name, value, .. } in &scope.variables {
        let words = (next..next + value.ty.width()).map(Word::Column).collect();
        attributes.push(Attribute {
            name: name.clone(),
            ty: value.ty,
            words,
            default: value.bits(scope.graph),
            reads_camera: [false; 4],
        });
        next += value.ty.width();
    }
    for module in fields.list("spawn")? {
        modules::apply(&mut scope, module, &[])?;
    }

    let step_index = scope.graph.instance(column::STEP_INDEX);
    let (is_new, is_stepping) =
        (scope.graph.int_equal(step_index, 0u32), scope.graph.less(0.0, scope.dt));
    let mut columns = row.columns()..;
    for variable in &mut scope.variables {
        // The FX processor sets its clock before the first step.
        let is_set = variable.name == CLOCK;
        variable.initial = variable.value.map(|spawned| {
            let stored = scope.graph.instance(columns.next().unwrap_or_default());
            if is_set { stored } else { scope.graph.select(is_new, spawned, stored) }
        });
        variable.value = variable.initial;
    }
    scope.stage = Stage::SystemUpdate;
    advance_fx_clock(&mut scope);
    let mut stack: Vec<_> =
        fields.list("update")?.iter().map(|node| Usage::of(node, false)).collect();
    feedback::mark(&mut stack);
    for module in &stack {
        feedback::apply(&mut scope, module)?;
    }
    denormals::flush_attributes(&mut scope, &stack);

    for variable in &scope.variables {
        for &updated in variable.value.parts() {
            let stored = scope.graph.instance(row.columns());
            row.store(scope.graph.select(is_stepping, updated, stored));
        }
    }
    debug_assert_eq!(
        row.columns(),
        next,
        "each attribute is stored in the columns that it was given"
    );
    Ok((scope.variables, attributes))
}

/// Gives the system stage the clock of the instance's FX, if it has any.
fn declare_fx_clock(scope: &mut Scope) {
    if scope.effect.tables.iter().any(Table::holds_slots) {
        let start = Term::constant(scope.graph, Value::Vec3(Vec3::Z));
        scope.variables.push(Variable::new(CLOCK, start, false));
    }
}

fn advance_fx_clock(scope: &mut Scope) {
    if let Some(clock) = scope.variables.iter_mut().find(|it| it.name == CLOCK) {
        clock.value.ids[0] = scope.graph.add(clock.value.ids[0], scope.dt);
    }
}
