//! Compiles one use of a module: checks that it belongs in its stack, evaluates its inputs, and
//! runs its code on the scope's attributes.

use super::catalogue::{self, module_name};
use super::schema::{BuiltInModule, FieldKind, ModuleField, Needs, Phase};
use crate::effect::compiled::Type;
use crate::effect::compiled::definition::{Space, SpawnFrom};
use crate::effect::document::{AstKind, AstNode, Diagnostic, Fields, Result, parse};
use crate::effect::expression::{
    Locals, ModuleScope, Scope, Stage, Term, burst, inputs, mesh, parser, spaces,
};
use crate::packet::AssetKind;

pub(crate) const SPACES: [(&str, Space); 2] = [("World", Space::World), ("Local", Space::Local)];

/// Applies the module at `node`. `stack_values` are the names that the stack gives to the code of
/// built-in modules, and the result holds the names that the code had at its end.
pub(crate) fn apply(
    scope: &mut Scope,
    node: &AstNode,
    stack_values: &[(&str, Term)],
) -> Result<Locals> {
    let name = module_name(node)?;
    let misplaced = |place| {
        Err(Diagnostic::invalid(node.at, format!("`{name}` belongs in {place}"))
            .with_hint("move the module there"))
    };
    match (catalogue::find(name), scope.stage) {
        _ if name == "Set" => set(scope, node).map(|()| Locals::default()),
        (_, Stage::SystemSpawn | Stage::SystemUpdate) => misplaced("an emitter"),
        // A module with no code says when to spawn, and has been read already.
        (None, Stage::Spawn) => Ok(Locals::default()),
        (None, _) | (Some(BuiltInModule { phase: Phase::Spawn, .. }), Stage::Update) => {
            misplaced("`spawn`")
        }
        (Some(module), Stage::Spawn) if !matches!(module.phase, Phase::Spawn | Phase::Both) => {
            misplaced("`update`")
        }
        (Some(module), _) => {
            let inputs = read_inputs(scope, module, node, stack_values)?;
            let results = parser::module_code(scope, inputs, &module.code.concat(), node.at)?;
            if let Some((AssetKind::Mesh, _)) = catalogue::surface_of(node) {
                mesh::keep(scope, &results);
            }
            Ok(results)
        }
    }
}

fn set(scope: &mut Scope, node: &AstNode) -> Result<()> {
    let fields = Fields::of(node, "Set", &["attribute", "value"])?;
    let (target, value) = (fields.require("attribute")?, fields.require("value")?);
    let AstKind::Text(target) = &target.kind else {
        return Err(target.expected("an attribute's name in double quotes"));
    };
    let term = inputs::untyped(scope, value)?;
    parser::assign(scope, target, term, value.at)
}

/// The inputs of the module at `node`, and the values that its shape's `setup` makes of them.
pub(crate) fn set_up_shape(scope: &mut Scope, node: &AstNode) -> Result<Locals> {
    let module = catalogue::find(module_name(node)?).expect("only built-in modules have shapes");
    let setup = module.shape.map_or(String::new(), |shape| shape.setup.concat());
    let inputs = read_inputs(scope, module, node, &[])?;
    parser::module_code(scope, inputs, &setup, node.at)
}

/// Compiles statements that work in the emitter's space, and returns the names that they end with.
pub(crate) fn run(scope: &mut Scope, locals: Locals, code: &str, at: usize) -> Result<Locals> {
    parser::module_code(scope, ModuleScope { space: scope.space, locals }, code, at)
}

/// What the code of `module` starts with.
fn read_inputs(
    scope: &mut Scope,
    module: &BuiltInModule,
    node: &AstNode,
    stack_values: &[(&str, Term)],
) -> Result<ModuleScope> {
    let fields = module.fields_of(node)?;
    fields.optional("swept", AstNode::flag)?;
    let chosen = fields.optional("space", |node| node.choice("space", &SPACES))?;
    let module_space = chosen.or(module.space).unwrap_or(scope.space);
    if module_space == Space::Local && scope.burst_is_gone() {
        let message = "a burst has no frame after `spawn`; add `space: World`";
        return Err(Diagnostic::invalid(node.at, message));
    }
    if module.needs == Needs::FxArray && !matches!(scope.spawn_from, SpawnFrom::Slots { .. }) {
        let message = format!("`{}` needs `ForEach` over an array of `Fx`", module.name);
        return Err(Diagnostic::invalid(node.at, message));
    }

    let mut locals = Locals::of(stack_values);
    let unit = spaces::unit_length(scope, module_space, scope.space);
    locals.set("unit", Term::float(unit));
    locals.set("handedness", Term::float(spaces::handedness(scope, module_space, scope.space)));
    locals.set("is_local", Term::constant(scope.graph, (module_space == Space::Local).into()));
    locals.set("is_spawn", Term::constant(scope.graph, (scope.stage == Stage::Spawn).into()));
    for field in module.fields {
        let default;
        let given = match fields.get(field.name) {
            None if !field.default.is_empty() => {
                default = parse(field.default)?;
                &default
            }
            _ => fields.require(field.name)?,
        };
        let value = field_value(scope, field, given, module_space)?;
        locals.set(field.name, value);
        if let FieldKind::Share = field.kind {
            let closed = if is_even(given) { burst::share(scope, true, given.at)? } else { value };
            locals.set(&format!("closed_{}", field.name), closed);
        } else if let FieldKind::Surface(AssetKind::Mesh) = field.kind {
            let table = table_of(scope, AssetKind::Mesh, given)?;
            locals.extend(&mesh::draw_triangle(scope, table));
        }
    }
    Ok(ModuleScope { space: module_space, locals })
}

/// The table of the surface whose name is at `node`.
fn table_of(scope: &Scope, kind: AssetKind, node: &AstNode) -> Result<usize> {
    let surface = Some((kind, node.name()?));
    let table = scope.effect.tables.iter().position(|table| table.surface() == surface);
    Ok(table.expect("every surface that a module names has been declared"))
}

/// The rotation at `node`. Angles turn about Z first, then about X, and then about Y.
fn quaternion(scope: &mut Scope, node: &AstNode) -> Result<Term> {
    const FROM_ANGLES: &str = "
        let s = sin(radians(given) / 2);
        let c = cos(radians(given) / 2);
        let turn = (c.y * s.x * c.z + s.y * c.x * s.z, s.y * c.x * c.z - c.y * s.x * s.z,
            c.y * c.x * s.z - s.y * s.x * c.z, c.y * c.x * c.z + s.y * s.x * s.z);";
    let given = inputs::untyped(scope, node)?;
    let (given, code) = match given.ty {
        Type::Vec4 => (given, "let turn = normalize(given);"),
        _ => (given.convert(scope.graph, Type::Vec3, node.at)?, FROM_ANGLES),
    };
    Ok(run(scope, Locals::of(&[("given", given)]), code, node.at)?.get("turn"))
}

fn is_even(node: &AstNode) -> bool {
    matches!(node.group(""), Ok(("Even", [])))
}

/// The value of a module's input, as its code sees it.
fn field_value(
    scope: &mut Scope,
    field: &ModuleField,
    node: &AstNode,
    module_space: Space,
) -> Result<Term> {
    let is_point = match field.kind {
        FieldKind::Plain(ty) => return inputs::typed(scope, node, ty),
        FieldKind::Share if is_even(node) => return burst::share(scope, false, node.at),
        FieldKind::Share => return inputs::typed(scope, node, Type::Float),
        FieldKind::Rotation => return quaternion(scope, node),
        FieldKind::Surface(kind) => {
            let table = table_of(scope, kind, node)? as u32;
            return Ok(Term::int(scope.graph.constant(table)));
        }
        FieldKind::Point => true,
        FieldKind::Offset => false,
        FieldKind::Place => scope.stage != Stage::Spawn,
    };
    let given = inputs::untyped(scope, node)?;
    let vector = given.convert(scope.graph, Type::Vec3, node.at)?.vector();
    // A position is in the emitter's space already.
    Ok(Term::real(&match (is_point, given.ty) {
        (true, Type::Position) => vector,
        (true, _) => spaces::module_point(scope, vector, module_space),
        (_, Type::Position) => {
            let position = scope.built_in("position").vector();
            [0, 1, 2].map(|axis| scope.graph.sub(vector[axis], position[axis]))
        }
        _ => spaces::transform_vector(scope, vector, module_space, scope.space),
    }))
}
