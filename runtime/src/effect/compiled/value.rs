//! The types of an effect's values, and how they are laid out in 32-bit words.

use crate::effect::ir::mask;
use glam::{DVec3, Vec2, Vec3, Vec4};

/// The type of a parameter, an attribute or a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Type {
    /// One `f32`.
    Float,
    /// Two `f32`.
    Vec2,
    /// Three `f32`.
    Vec3,
    /// Four `f32`: a linear colour with alpha, or a quaternion.
    Vec4,
    /// True or false.
    Bool,
    /// An exact 32-bit index or identity.
    Int,
    /// A point in the world, which stays precise far from the origin.
    Position,
}

impl Type {
    /// How many words a value takes inside a simulation.
    pub(crate) fn width(self) -> usize {
        match self {
            Self::Float | Self::Bool | Self::Int => 1,
            Self::Vec2 => 2,
            Self::Vec3 | Self::Position => 3,
            Self::Vec4 => 4,
        }
    }

    /// How many words a value from the host takes. A position has a high and a low part.
    pub(crate) fn host_width(self) -> usize {
        if self == Self::Position { 6 } else { self.width() }
    }

    /// Whether every word of a value is a float.
    pub(crate) fn is_real(self) -> bool {
        !matches!(self, Self::Bool | Self::Int)
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Float => "Float",
            Self::Vec2 => "Vec2",
            Self::Vec3 => "Vec3",
            Self::Vec4 => "Vec4",
            Self::Bool => "Bool",
            Self::Int => "Int",
            Self::Position => "Position",
        }
    }
}

impl std::fmt::Display for Type {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}

/// A value that passes between the host and an effect.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// See [`Type::Float`].
    Float(f32),
    /// See [`Type::Vec2`].
    Vec2(Vec2),
    /// See [`Type::Vec3`]. It is also accepted as a position.
    Vec3(Vec3),
    /// See [`Type::Vec4`].
    Vec4(Vec4),
    /// See [`Type::Bool`].
    Bool(bool),
    /// See [`Type::Int`].
    Int(u32),
    /// See [`Type::Position`].
    Position(DVec3),
}

macro_rules! conversions {
    ($($variant:ident($inner:ty)),*) => {
        $(impl From<$inner> for Value {
            #[inline]
            fn from(value: $inner) -> Self {
                Self::$variant(value)
            }
        })*

        impl Value {
            /// The value's type.
            #[inline]
            pub fn ty(&self) -> Type {
                match self {
                    $(Self::$variant(_) => Type::$variant),*
                }
            }
        }
    };
}
conversions!(Float(f32), Vec2(Vec2), Vec3(Vec3), Vec4(Vec4), Bool(bool), Int(u32), Position(DVec3));

impl Value {
    /// Whether this can be given where a `ty` is declared.
    #[inline]
    pub(crate) fn fits(&self, ty: Type) -> bool {
        self.ty() == ty || (self.ty(), ty) == (Type::Vec3, Type::Position)
    }

    #[inline]
    pub(crate) fn is_finite(&self) -> bool {
        !self.ty().is_real() || self.words().iter().all(|&word| f32::from_bits(word).is_finite())
    }

    /// The value's [`Type::host_width`] words, then zeros.
    #[inline]
    pub(crate) fn words(&self) -> [u32; 6] {
        let floats = match *self {
            Self::Bool(value) => return [mask(value), 0, 0, 0, 0, 0],
            Self::Int(value) => return [value, 0, 0, 0, 0, 0],
            Self::Float(x) => [x, 0.0, 0.0, 0.0, 0.0, 0.0],
            Self::Vec2(v) => [v.x, v.y, 0.0, 0.0, 0.0, 0.0],
            Self::Vec3(v) => [v.x, v.y, v.z, 0.0, 0.0, 0.0],
            Self::Vec4(v) => [v.x, v.y, v.z, v.w, 0.0, 0.0],
            Self::Position(point) => {
                let high = point.as_vec3();
                let low = (point - high.as_dvec3()).as_vec3();
                [high.x, high.y, high.z, low.x, low.y, low.z]
            }
        };
        floats.map(f32::to_bits)
    }

    /// The value that lies `fraction` of the way to `goal`, which has the same type. Bools and
    /// integers jump to the goal.
    pub(crate) fn toward(self, goal: Self, fraction: f32) -> Self {
        match (self, goal) {
            (Self::Position(from), Self::Position(to)) => {
                Self::Position(from.lerp(to, fraction.into()))
            }
            _ if goal.ty().is_real() => Self::from_words(goal.ty(), |part| {
                let [from, to] = [self, goal].map(|value| f32::from_bits(value.words()[part]));
                (from + (to - from) * fraction).to_bits()
            }),
            _ => goal,
        }
    }

    /// The inverse of [`words`](Self::words).
    #[inline]
    pub(crate) fn from_words(ty: Type, word: impl Fn(usize) -> u32) -> Self {
        let float = |index| f32::from_bits(word(index));
        let vector = |first| Vec3::new(float(first), float(first + 1), float(first + 2));
        match ty {
            Type::Float => Self::Float(float(0)),
            Type::Vec2 => Self::Vec2(Vec2::new(float(0), float(1))),
            Type::Vec3 => Self::Vec3(vector(0)),
            Type::Vec4 => Self::Vec4(vector(0).extend(float(3))),
            Type::Bool => Self::Bool(word(0) != 0),
            Type::Int => Self::Int(word(0)),
            Type::Position => Self::Position(vector(0).as_dvec3() + vector(3).as_dvec3()),
        }
    }
}
