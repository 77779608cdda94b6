//! What a built-in module is made of.
//!
//! A module's code is a list of statements: `let name = value;`, `attribute = value;` and
//! `attribute += value;`. It can use all that an effect's expressions can, and these too:
//!
//! | Name | Meaning |
//! |---|---|
//! | Each field's name | The input that the effect gives, or the default |
//! | `unit` | The length, in the emitter's space, of one unit of the module's space |
//! | `handedness` | -1 if one of the two spaces mirrors the other, and else 1. Multiply a cross product by it. |
//! | `to_emitter_space(v)`, `to_module_space(v)` | A vector in the other of the two spaces |
//! | `align_y(axis, v)` | `v`, turned by the shortest rotation that takes +Y to `axis` |
//! | `fixed_random()` | A number in 0..1 that the particle keeps for life |
//! | `trace(from, to)` | The host's collision query; see [`Needs::Host`] |
//! | `trace_depth(from, to)` | The same for the depth buffer |
//! | `trace_heights(field, is_local, from, to)` | The normal and the level of the triangle that a line first goes under, all in the module's space |
//! | `module_origin()` | The point from which the module's space is measured. For the world, that is the local origin. |
//! | `is_spawn`, `is_local` | Whether the module stands in `spawn`, and whether its space is the instance's |
//! | `inherited` | In `spawn`, the velocity of what the particle spawns from |

use super::shapes::Shape;
use crate::effect::compiled::Type;
use crate::effect::compiled::definition::Space;
use crate::effect::document::{AstNode, Fields, Result};
use crate::packet::AssetKind;

pub(super) struct BuiltInModule {
    pub(super) name: &'static str,
    pub(super) phase: Phase,
    /// The space that its points and vectors are given in by default, which the reference calls its
    /// frame. A module that has one also gets a `space` field, by which an effect can choose the
    /// other.
    pub(super) space: Option<Space>,
    pub(super) fields: &'static [ModuleField],
    /// Its statements, in pieces so that modules can share some.
    pub(super) code: &'static [&'static str],
    pub(super) needs: Needs,
    /// What it sweeps along the particle's path, in place of running `code`. If it has both, it gets
    /// a field `swept`, after `space`, by which an effect can choose the code.
    pub(super) shape: Option<&'static Shape>,
}

impl BuiltInModule {
    /// This module, restricted to the emitters that can give it `needs`.
    pub(super) const fn needs(self, needs: Needs) -> Self {
        Self { needs, ..self }
    }

    pub(super) const fn sweeps(self, shape: &'static Shape) -> Self {
        Self { shape: Some(shape), ..self }
    }

    /// The fields of a use of this module.
    pub(super) fn fields_of<'t>(&self, node: &'t AstNode) -> Result<Fields<'t>> {
        let has_choice = self.shape.is_some() && !self.code.is_empty();
        let names = self.fields.iter().map(|field| field.name);
        let names = names.chain(self.space.map(|_| "space")).chain(has_choice.then_some("swept"));
        Fields::of(node, self.name, &names.collect::<Vec<_>>())
    }
}

/// What a module requires of its emitter.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Needs {
    Nothing,
    /// Its code calls `trace`, so the emitter must run on the CPU.
    Host,
    /// Its code reads the particle's FX, so the emitter must spawn from an array of `Fx`.
    FxArray,
}

/// The stacks in which a module can stand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    Spawn,
    Update,
    Both,
    /// In `update`. Its code gives `impulse`, what it adds to the velocity in `dt`.
    Force,
    /// In `update`. Its code gives the velocity `air` that it drags toward, and the `rate`.
    Drag,
    /// In `update`. Particles move just before the first such module, so it sees their new
    /// position.
    AfterMove,
}

pub(super) struct ModuleField {
    pub(super) name: &'static str,
    pub(super) kind: FieldKind,
    /// The default, written as it would be in a file. It is empty if the field is required.
    pub(super) default: &'static str,
}

#[derive(Clone, Copy)]
pub(super) enum FieldKind {
    /// A value of this type, which the code sees as it is given.
    Plain(Type),
    /// A point, which the code sees in the emitter's space.
    Point,
    /// A displacement, which the code sees in the emitter's space.
    Offset,
    /// An offset in `spawn`, where shapes add up, and a point in `update`.
    Place,
    /// A number from 0 to 1, or `Even` for the particle's share of its burst. The code also gets
    /// `closed_` and the field's name, which is the same for a shape whose ends meet.
    Share,
    /// Degrees about the three axes, or a quaternion. The code sees a unit quaternion.
    Rotation,
    /// The name of a surface. The code sees the number of its table. Of a mesh, it also gets a triangle
    /// that is drawn by area, and must give `normal`, `uv` and `color`.
    Surface(AssetKind),
}

pub(super) const fn field(name: &'static str, ty: Type, default: &'static str) -> ModuleField {
    ModuleField { name, kind: FieldKind::Plain(ty), default }
}

/// A point that is by default the origin of the module's space.
pub(super) const fn point(name: &'static str) -> ModuleField {
    ModuleField { name, kind: FieldKind::Point, default: "0" }
}

pub(super) const fn offset(name: &'static str, default: &'static str) -> ModuleField {
    ModuleField { name, kind: FieldKind::Offset, default }
}

/// The name of a mesh or a height field.
pub(super) const fn surface(name: &'static str, kind: AssetKind) -> ModuleField {
    ModuleField { name, kind: FieldKind::Surface(kind), default: "" }
}

pub(super) const fn place(name: &'static str, default: &'static str) -> ModuleField {
    ModuleField { name, kind: FieldKind::Place, default }
}

pub(super) const fn module(
    name: &'static str,
    phase: Phase,
    space: Option<Space>,
    fields: &'static [ModuleField],
    code: &'static [&'static str],
) -> BuiltInModule {
    BuiltInModule { name, phase, space, fields, code, needs: Needs::Nothing, shape: None }
}

pub(super) const AXIS: ModuleField = field("axis", Type::Vec3, "(0, 1, 0)");
pub(super) const RADIUS: ModuleField = field("radius", Type::Float, "");
