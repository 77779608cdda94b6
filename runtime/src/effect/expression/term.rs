//! Typed values during compilation, and the conversions between them.

use crate::effect::compiled::{Type, Value};
use crate::effect::document::{Diagnostic, Result};
use crate::effect::ir::{Graph, Id, Vector};

/// A value of an expression: one node for each word.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Term {
    pub(crate) ty: Type,
    /// Only as many as the type is wide mean anything.
    pub(crate) ids: [Id; 4],
}

impl Term {
    pub(crate) fn from_fn(ty: Type, mut part: impl FnMut(usize) -> Id) -> Self {
        let mut ids = [Id::default(); 4];
        for (index, id) in ids[..ty.width()].iter_mut().enumerate() {
            *id = part(index);
        }
        Self { ty, ids }
    }

    pub(crate) fn new(ty: Type, parts: &[Id]) -> Self {
        Self::from_fn(ty, |index| parts[index])
    }

    pub(crate) fn float(id: Id) -> Self {
        Self::new(Type::Float, &[id])
    }

    pub(crate) fn int(id: Id) -> Self {
        Self::new(Type::Int, &[id])
    }

    pub(crate) fn bool(id: Id) -> Self {
        Self::new(Type::Bool, &[id])
    }

    /// A float or a vector of one to four parts.
    pub(crate) fn real(parts: &[Id]) -> Self {
        Self::new([Type::Float, Type::Vec2, Type::Vec3, Type::Vec4][parts.len() - 1], parts)
    }

    pub(crate) fn constant(graph: &mut Graph, value: Value) -> Self {
        Self::from_fn(value.ty(), |index| graph.constant(value.words()[index]))
    }

    /// The words of a constant.
    pub(crate) fn bits(&self, graph: &Graph) -> [u32; 4] {
        self.ids.map(|id| graph.bits(id).unwrap_or(0))
    }

    pub(crate) fn parts(&self) -> &[Id] {
        &self.ids[..self.ty.width()]
    }

    /// The node of a value that has one word.
    pub(crate) fn id(&self) -> Id {
        self.ids[0]
    }

    pub(crate) fn vector(&self) -> Vector {
        [self.ids[0], self.ids[1], self.ids[2]]
    }

    pub(crate) fn map(self, mut part: impl FnMut(Id) -> Id) -> Self {
        Self::from_fn(self.ty, |index| part(self.ids[index]))
    }

    /// This where `condition` is set, and `other`, which is as wide, elsewhere.
    pub(crate) fn or_else(self, graph: &mut Graph, condition: Id, other: Self) -> Self {
        Self::from_fn(self.ty, |part| graph.select(condition, self.ids[part], other.ids[part]))
    }

    pub(crate) fn mark_threshold(&self, graph: &mut Graph) {
        self.parts().iter().for_each(|&id| graph.mark_threshold(id));
    }

    /// This as a float or a vector, for arithmetic.
    pub(super) fn numeric(self, graph: &mut Graph, at: usize) -> Result<Self> {
        match self.ty {
            Type::Int => Ok(Self::float(graph.float_of(self.id()))),
            Type::Position => Ok(Self { ty: Type::Vec3, ..self }),
            Type::Bool => {
                Err(Diagnostic::mistyped(at, "expected a number or a vector, found a Bool"))
            }
            _ => Ok(self),
        }
    }

    /// This as a `ty`. A number fills a vector or is rounded down to an integer, and three
    /// channels make an opaque colour.
    pub(crate) fn convert(self, graph: &mut Graph, ty: Type, at: usize) -> Result<Self> {
        use Type::*;
        match (self.ty, ty) {
            _ if self.ty == ty => Ok(self),
            (Vec3, Position) | (Position, Vec3) => Ok(Self { ty, ..self }),
            (Float, Int) => {
                self.mark_threshold(graph);
                let whole = graph.floor(self.id());
                Ok(Self::int(graph.int_of(whole)))
            }
            (Float | Int, Float | Vec2 | Vec3 | Vec4 | Position) => {
                let number = self.numeric(graph, at)?.id();
                Ok(Self::from_fn(ty, |_| number))
            }
            (Vec3, Vec4) => {
                let [red, green, blue] = self.vector();
                Ok(Self::real(&[red, green, blue, graph.constant(1.0)]))
            }
            _ => Err(Diagnostic::mistyped(at, format!("expected {ty}, found {}", self.ty))),
        }
    }

    /// Applies `formula` part by part to numbers and vectors of one width.
    pub(crate) fn combine<const N: usize>(
        graph: &mut Graph,
        mut terms: [Self; N],
        at: usize,
        mut formula: impl FnMut(&mut Graph, [Id; N]) -> Id,
    ) -> Result<Self> {
        let mut ty = Type::Float;
        for term in &mut terms {
            *term = term.numeric(graph, at)?;
            if term.ty != Type::Float {
                if ty != Type::Float && ty != term.ty {
                    let message = format!("cannot combine a {ty} with a {}", term.ty);
                    return Err(Diagnostic::mistyped(at, message));
                }
                ty = term.ty;
            }
        }
        let part = |term: Self, index: usize| term.ids[index % term.ty.width()];
        Ok(Self::from_fn(ty, |index| formula(graph, terms.map(|term| part(term, index)))))
    }

    /// A vector made of the parts of `terms`.
    pub(crate) fn join(graph: &mut Graph, terms: &[Self], at: usize) -> Result<Self> {
        let mut parts = Vec::new();
        for term in terms {
            parts.extend(term.numeric(graph, at)?.parts());
        }
        match parts.len() {
            1..=4 => Ok(Self::real(&parts)),
            found => {
                Err(Diagnostic::mistyped(at, format!("a vector has 2 to 4 parts, not {found}")))
            }
        }
    }

    /// The indices of the parts that `letters` picks, as in `.xz` or `.rgb`.
    pub(super) fn swizzle(&self, letters: &str, at: usize) -> Result<Vec<usize>> {
        let width = if self.ty.width() > 1 { self.ty.width() } else { 0 };
        let pick = |letter| "xyzw"[..width].find(letter).or_else(|| "rgba"[..width].find(letter));
        let picked = letters.chars().map(pick).collect::<Option<Vec<_>>>();
        picked.filter(|picked| (1..=4).contains(&picked.len())).ok_or_else(|| {
            Diagnostic::mistyped(at, format!("a {} has no `.{letters:.64}`", self.ty))
        })
    }
}
