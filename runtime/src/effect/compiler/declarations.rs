//! Reads what an effect declares by name: its parameters, arrays, channels and attributes.

use super::attributes;
use crate::effect::compiled::definition::{Parameter, Table, TableKind, column};
use crate::effect::compiled::fx::{burst_table, slot_table};
use crate::effect::compiled::{Type, Value};
use crate::effect::document::{
    AstKind, AstNode, Diagnostic, Fields, MapEntry, Result, leading_identifier, limits,
};
use crate::effect::expression::{Scope, Stage, Term, Variable, names};
use crate::effect::modules::surface_of;
use glam::{DVec3, Vec2, Vec3, Vec4};

/// Gives each parameter its columns in the instance's row, and returns the first free column.
pub(super) fn declare_parameters(
    fields: &Fields,
    parameters: &mut Vec<Parameter>,
) -> Result<usize> {
    let mut columns = column::FIXED;
    for entry in fields.map("parameters")? {
        let parameter = Parameter {
            name: entry.name.into(),
            default: read_constant(entry.value)?,
            column: columns,
        };
        columns = parameter.now().end;
        parameters.push(parameter);
    }
    Ok(columns)
}

/// Adds a table for each array, and two for each channel: this frame's rows and the last frame's.
pub(super) fn declare_tables(fields: &Fields, tables: &mut Vec<Table>) -> Result<()> {
    let kinds =
        [("arrays", TableKind::Array), ("channels", TableKind::Channel { last_frame: false })];
    for (field, kind) in kinds {
        for entry in fields.map(field)? {
            let taken = tables.iter().any(|table| table.name == entry.name);
            check_name(entry.name, entry.at, taken || attributes::is_built_in(entry.name))?;
            if matches!(entry.value.kind, AstKind::Group(..)) {
                tables.push(fx_table(&entry, kind, tables)?);
                continue;
            }
            let mut table = Table::new(entry.name.into(), kind);
            for column in entry.value.map()? {
                if column.name == "count" {
                    return Err(Diagnostic::invalid(column.at, "`count` is the number of rows"));
                }
                table.add_column(column.name, read_type(column.value)?);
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

/// Adds a table for each mesh and height field that an emitter's modules name, unless it has one.
pub(super) fn declare_surfaces(emitter: &Fields, tables: &mut Vec<Table>) -> Result<()> {
    for node in emitter.list("spawn")?.iter().chain(emitter.list("update")?) {
        let Some(surface @ (kind, name)) = surface_of(node) else { continue };
        if tables.iter().all(|table| table.surface() != Some(surface)) {
            if tables.iter().filter_map(Table::surface).count() == limits::ENTRIES {
                return Err(Diagnostic::limit(
                    node.at,
                    limits::ENTRIES,
                    "meshes and height fields",
                ));
            }
            tables.push(Table::of_surface(kind, name));
        }
    }
    Ok(())
}

/// A table that is declared as `Fx` or `Bursts`, in place of a map of columns.
fn fx_table(entry: &MapEntry, kind: TableKind, earlier: &[Table]) -> Result<Table> {
    if kind != TableKind::Array {
        entry.value.choice("kind of channel", &[("Bursts", ())])?;
        return Ok(burst_table(entry.name));
    }
    entry.value.choice("kind of array", &[("Fx", ())])?;
    if earlier.iter().any(Table::holds_slots) {
        return Err(Diagnostic::invalid(entry.at, "an effect can have only one array of `Fx`"));
    }
    Ok(slot_table(entry.name))
}

/// Adds the `attributes` of an emitter, or of the system, to the scope's variables.
pub(super) fn declare_attributes(scope: &mut Scope, fields: &Fields) -> Result<()> {
    for entry in fields.map("attributes")? {
        let taken = scope.variable(entry.name).is_some()
            || scope.effect.tables.iter().any(|table| table.name == entry.name)
            || (scope.stage == Stage::SystemSpawn && names::is_system_value(entry.name));
        check_name(entry.name, entry.at, taken)?;
        let value = read_constant(entry.value)?;
        if value.ty() == Type::Position {
            return Err(Diagnostic::mistyped(
                entry.value.at,
                "an attribute cannot be a `Position`",
            ));
        }
        scope.variables.push(Variable::new(entry.name, Term::constant(scope.graph, value), true));
    }
    Ok(())
}

/// Checks that an expression can use this name, and that nothing else has it.
fn check_name(name: &str, at: usize, taken: bool) -> Result<()> {
    if leading_identifier(name) != name {
        let message =
            format!("`{name}` cannot stand in an expression; use letters, digits and `_`");
        return Err(Diagnostic::invalid(at, message));
    }
    if taken || names::is_reserved(name) {
        return Err(Diagnostic::invalid(at, format!("the name `{name}` is taken"))
            .with_hint("choose another name"));
    }
    Ok(())
}

/// The constant that declares a parameter or an attribute, and gives it its type.
fn read_constant(node: &AstNode) -> Result<Value> {
    let float = |node: &AstNode| node.double().map(|number| number as f32);
    Ok(match (&node.kind, node.tuple().as_deref()) {
        (AstKind::Number(number), _) => Value::Float(*number as f32),
        (AstKind::Bool(value), _) => Value::Bool(*value),
        (_, Some([x, y])) => Vec2::new(float(x)?, float(y)?).into(),
        (_, Some([x, y, z])) => Vec3::new(float(x)?, float(y)?, float(z)?).into(),
        (_, Some([x, y, z, w])) => Vec4::new(float(x)?, float(y)?, float(z)?, float(w)?).into(),
        (AstKind::Group(name, _), _) if name == "Int" => {
            let value = Fields::of(node, "Int", &["value"])?.require("value")?;
            Value::Int(value.integer(0..=u32::MAX.into())? as u32)
        }
        (AstKind::Group(name, _), _) if name == "Position" => {
            let fields = Fields::of(node, "Position", &["x", "y", "z"])?;
            let [x, y, z] = ["x", "y", "z"].map(|axis| fields.require(axis)?.double());
            Value::Position(DVec3::new(x?, y?, z?))
        }
        _ => {
            let wanted = "a number, a tuple, a bool, `Int(n)` or `Position(x, y, z)`";
            return Err(node.expected(wanted));
        }
    })
}

fn read_type(node: &AstNode) -> Result<Type> {
    use Type::*;
    let types = [Float, Vec2, Vec3, Vec4, Bool, Int, Position].map(|ty| (ty.name(), ty));
    node.choice("type", &types)
}
