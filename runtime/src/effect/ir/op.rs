//! The operations of the intermediate form, and the exact result of each.
//!
//! The interpreter and `wgsl.rs` each implement them again, and tests hold both to [`Op::apply`].

use std::f32::consts::TAU;

/// An operation on up to three words. [`Op::apply`] is its definition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    Add,
    Sub,
    Mul,
    Div,
    Min,
    Max,
    /// `a * b + c`, rounded twice.
    MulAdd,
    /// `a * b + c`, clamped to 0..=1. NaN gives 0.
    Ramp,
    Sqrt,
    Floor,
    Round,
    /// The sine of `a` radians and `b` turns, where `b` is 0, or a quarter for the cosine.
    Sine,
    Less,
    LessEqual,
    Equal,
    /// Whether all three are finite.
    Finite,
    IntEqual,
    And,
    Or,
    Xor,
    /// `b` where the mask `a` is set, and `c` elsewhere.
    Select,
    ToFloat,
    ToInt,
    /// Moves an integer into a float's exponent field.
    ToExponent,
    /// A float's sign and exponent fields, as an integer.
    FromExponent,
    /// Mixes a seed and a counter into a new seed.
    Hash,
    /// A seed as a float in 0..1.
    Unit,
    /// Zero if the magnitude of `a` is below the positive `b`, and else `a`.
    Flush,
}

/// The bits of a float other than its sign.
pub(crate) const MAGNITUDE: u32 = !0 >> 1;

/// The odd multipliers of [`hash`]: 2³²/φ, and those of the public-domain `lowbias32` mixer.
pub(crate) const HASH_FACTORS: [u32; 3] = [0x9e37_79b9, 0x7feb_352d, 0x846c_a68b];

/// The Taylor series of `sin(2πx) / x` in `x²`, good to 1e-7 within a quarter turn of zero.
pub(crate) const SINE_SERIES: [f32; 6] =
    [TAU, -41.341_7, 81.605_25, -76.705_86, 42.058_693, -15.094_643];

/// Mixes a seed and a counter. Every random number comes from this function, so none depends on the
/// order or timing of the work.
pub(crate) fn hash(seed: u32, counter: u32) -> u32 {
    let x = seed ^ counter.wrapping_mul(HASH_FACTORS[0]);
    let x = (x ^ x >> 16).wrapping_mul(HASH_FACTORS[1]);
    let x = (x ^ x >> 15).wrapping_mul(HASH_FACTORS[2]);
    x ^ x >> 16
}

/// A bool as a word.
pub(crate) fn mask(value: bool) -> u32 {
    if value { !0 } else { 0 }
}

impl Op {
    pub(crate) fn arity(self) -> usize {
        use Op::*;
        match self {
            Sqrt | Floor | Round | ToFloat | ToInt | ToExponent | FromExponent | Unit => 1,
            MulAdd | Ramp | Finite | Select => 3,
            _ => 2,
        }
    }

    pub(crate) fn apply(self, [a, b, c]: [u32; 3]) -> u32 {
        let [x, y, z] = [a, b, c].map(f32::from_bits);
        // Unlike `f32::min` and `f32::max`, these leave no doubt about NaN or the sign of zero.
        let min = |x: f32, y: f32| if x < y { x } else { y };
        let max = |x: f32, y: f32| if x > y { x } else { y };
        match self {
            Self::Add => (x + y).to_bits(),
            Self::Sub => (x - y).to_bits(),
            Self::Mul => (x * y).to_bits(),
            Self::Div => (x / y).to_bits(),
            Self::Min => min(x, y).to_bits(),
            Self::Max => max(x, y).to_bits(),
            Self::MulAdd => (x * y + z).to_bits(),
            Self::Ramp => min(max(x * y + z, 0.0), 1.0).to_bits(),
            Self::Sqrt => x.sqrt().to_bits(),
            Self::Floor => x.floor().to_bits(),
            Self::Round => x.round_ties_even().to_bits(),
            Self::Sine => {
                let turns = x * (1.0 / TAU);
                let turns = turns - turns.round_ties_even() + y;
                let folded = max(-0.5 - turns, min(0.5 - turns, turns));
                let horner = |sum: f32, term: f32| sum * (folded * folded) + term;
                (SINE_SERIES.into_iter().rev().reduce(horner).unwrap_or(0.0) * folded).to_bits()
            }
            Self::Less => mask(x < y),
            Self::LessEqual => mask(x <= y),
            Self::Equal => mask(x == y),
            Self::Finite => mask(x.is_finite() && y.is_finite() && z.is_finite()),
            Self::IntEqual => mask(a == b),
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::Select => a & b | !a & c,
            Self::ToFloat => (a as i32 as f32).to_bits(),
            Self::ToInt => x as i32 as u32,
            Self::ToExponent => a << 23,
            Self::FromExponent => a >> 23,
            Self::Hash => hash(a, b),
            Self::Unit => ((a >> 8) as f32 / (1 << 24) as f32).to_bits(),
            Self::Flush => a & mask((a & MAGNITUDE) as i32 >= b as i32),
        }
    }
}
