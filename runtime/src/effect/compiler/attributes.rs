//! A particle's built-in attributes, and the choice of which words it stores.

use crate::effect::compiled::Value;
use crate::effect::compiled::definition::{Attribute, ID_COLUMN, SpawnFrom, Word};
use crate::effect::expression::{Scope, Term, Variable};
use crate::effect::ir::Graph;
use glam::{DVec3, Vec3, Vec4};

/// The name and default of each, and whether modules can assign to it. `position` and `id` come
/// first, since the simulation expects them in the first four columns.
const BUILT_IN: [(&str, Value, bool); 14] = [
    ("position", Value::Position(DVec3::ZERO), true),
    ("id", Value::Int(0), false),
    ("velocity", Value::Vec3(Vec3::ZERO), true),
    ("age", Value::Float(0.0), false),
    ("lifetime", Value::Float(1.0), true),
    ("color", Value::Vec4(Vec4::ONE), true),
    ("size", Value::Float(1.0), true),
    ("rotation", Value::Float(0.0), true),
    ("frame", Value::Float(0.0), true),
    ("index", Value::Int(0), false),
    ("identity", Value::Int(0), false),
    ("seed", Value::Int(0), false),
    ("alive", Value::Bool(true), true),
    ("collided", Value::Bool(false), true),
];

/// The attributes that last for one step. They are a program's flags, and have no columns.
const FLAGS: [&str; 2] = ["alive", "collided"];

pub(super) fn is_built_in(name: &str) -> bool {
    BUILT_IN.iter().any(|attribute| attribute.0 == name)
}

/// Whether the compiler has added an attribute for its own use. No declared name has a dot.
pub(super) fn is_hidden(name: &str) -> bool {
    name.contains('.') && !name.starts_with("initial.")
}

/// The built-in attributes, each with its default value.
pub(super) fn built_in_variables(graph: &mut Graph) -> Vec<Variable> {
    let variable =
        |&(name, value, writable)| Variable::new(name, Term::constant(graph, value), writable);
    BUILT_IN.iter().map(variable).collect()
}

/// The particle's attributes and its number of columns, from the scope at the end of the birth
/// program. A word gets no column if `spawn` leaves it constant and `update` does not assign to it.
pub(super) fn lay_out(scope: &Scope, defaults: &[Variable]) -> (Vec<Attribute>, usize) {
    let (mut attributes, mut columns) = (Vec::new(), 0);
    let mut add = |name: String, initial: Term, varies: bool, default: Term| {
        let word = |&id| match scope.graph.bits(id) {
            Some(bits) if !varies => Word::Constant(bits),
            _ => {
                columns += 1;
                Word::Column(columns - 1)
            }
        };
        let default = default.bits(scope.graph);
        let words = initial.parts().iter().map(word).collect();
        attributes.push(Attribute {
            name,
            ty: initial.ty,
            words,
            default,
            reads_camera: [false; 4],
        });
    };
    for (variable, default) in scope.variables.iter().zip(defaults) {
        let name = variable.name.as_str();
        let derived = name == "seed" && !matches!(scope.spawn_from, SpawnFrom::Event { .. });
        if variable.is_stored && !derived && !FLAGS.contains(&name) {
            let varies = variable.assigned || matches!(name, "position" | "age");
            add(name.into(), variable.initial, varies, default.value);
        }
    }
    for (variable, default) in scope.variables.iter().zip(defaults) {
        if variable.initial_is_read {
            add(format!("initial.{}", variable.name), variable.initial, false, default.value);
        }
    }
    debug_assert_eq!(attributes[0].words, [0, 1, 2].map(Word::Column), "`position` comes first");
    debug_assert_eq!(attributes[1].words, [Word::Column(ID_COLUMN)], "`id` comes next");
    (attributes, columns)
}
