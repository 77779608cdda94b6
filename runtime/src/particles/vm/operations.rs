//! The operations of the bytecode on SIMD vectors, which the interpreter and generated kernels share.
//!
//! Each gives the bits of [`Op::apply`](crate::effect::ir::Op::apply) at every width and on every
//! instruction set. All are inlined, so that they are compiled for the instruction set of their caller.

#![allow(missing_docs)]

use crate::effect::ir::{HASH_FACTORS, MAGNITUDE, SINE_SERIES};
use crate::particles::data::Lanes;
use fearless_simd::{f32x16, i32x16, mask32x16, prelude::*, u32x16};
use std::f32::consts::TAU;

/// A number of lanes, and the types of vector that have so many.
pub trait Width: Copy {
    type Simd: Simd;
    type Words: SimdInt<Self::Simd, Element = u32, Mask = Self::Mask, Signed = Self::Ints>;
    type Ints: SimdInt<Self::Simd, Element = i32, Mask = Self::Mask, Unsigned = Self::Words>
        + SimdCvtTruncate<Self::Floats>;
    type Floats: SimdFloat<Self::Simd, Element = f32, Mask = Self::Mask, Bits = Self::Words>
        + SimdCvtFloat<Self::Ints>;
    type Mask: SimdMask<Self::Simd, Element = i32, Ints = Self::Ints>;
}

/// As many lanes as one of the processor's registers has. Long formulas spill least at this width.
#[derive(Clone, Copy, Debug)]
pub struct Native<S>(S);

impl<S: Simd> Width for Native<S> {
    type Simd = S;
    type Words = S::u32s;
    type Ints = S::i32s;
    type Floats = S::f32s;
    type Mask = S::mask32s;
}

/// A whole vector of a column.
#[derive(Clone, Copy)]
pub(crate) struct Whole<S>(S);

impl<S: Simd> Width for Whole<S> {
    type Simd = S;
    type Words = u32x16<S>;
    type Ints = i32x16<S>;
    type Floats = f32x16<S>;
    type Mask = mask32x16<S>;
}

/// A word in each lane. Each operation decides whether it is a float, an integer or a mask.
#[derive(Clone, Copy, Debug)]
pub struct Vector<W: Width>(pub(super) W::Words);

impl<W: Width> Vector<W> {
    pub(crate) const LANES: usize = <W::Words as SimdBase<W::Simd>>::LEN;

    #[inline(always)]
    pub(crate) fn splat(simd: W::Simd, word: u32) -> Self {
        Self(W::Words::splat(simd, word))
    }

    /// The lanes of a column's vector from `first` on.
    #[inline(always)]
    pub(crate) fn load(simd: W::Simd, lanes: &Lanes, first: usize) -> Self {
        Self(W::Words::from_slice(simd, &lanes.0[first..first + Self::LANES]))
    }

    #[inline(always)]
    pub(crate) fn store(self, lanes: &mut Lanes, first: usize) {
        self.0.store_slice(&mut lanes.0[first..first + Self::LANES]);
    }

    /// The mask of the lanes that have a bit.
    #[inline(always)]
    pub(crate) fn from_bits(simd: W::Simd, bits: u16) -> Self {
        Self::of_mask(W::Mask::from_bitmask(simd, bits.into()))
    }

    #[inline(always)]
    pub(crate) fn real(self) -> W::Floats {
        W::Floats::from_bits(self.0)
    }

    #[inline(always)]
    pub(crate) fn of_real(floats: W::Floats) -> Self {
        Self(floats.to_bits())
    }

    #[inline(always)]
    fn of_mask(mask: W::Mask) -> Self {
        Self(mask.to_vector().cast_unsigned())
    }

    /// A bit for each lane of a mask.
    #[inline(always)]
    pub(super) fn bits(self) -> u16 {
        W::Mask::from_vector(self.0.cast_signed()).to_bitmask() as u16
    }

    /// A float in every lane, for the same instruction set.
    #[inline(always)]
    fn number(self, number: f32) -> Self {
        Self::splat(self.0.token(), number.to_bits())
    }
}

/// x86's own minimum and maximum are the comparisons of the definition. Other machines treat NaN in
/// other ways.
const NATIVE_ORDER: bool = cfg!(all(target_arch = "x86_64", target_feature = "sse2"));

macro_rules! operations {
    ($($(#[$doc:meta])* $name:ident($($operand:ident),*) = $body:expr;)*) => {
        $($(#[$doc])* #[inline(always)]
        pub fn $name<W: Width>($($operand: Vector<W>),*) -> Vector<W> {
            $body
        })*
    };
}

operations! {
    copy(a) = a;
    add(a, b) = Vector::of_real(a.real() + b.real());
    sub(a, b) = Vector::of_real(a.real() - b.real());
    mul(a, b) = Vector::of_real(a.real() * b.real());
    div(a, b) = Vector::of_real(a.real() / b.real());
    min(a, b) = if NATIVE_ORDER { Vector::of_real(a.real().min(b.real())) } else { select(less(a, b), a, b) };
    max(a, b) = if NATIVE_ORDER { Vector::of_real(a.real().max(b.real())) } else { select(less(b, a), a, b) };
    mul_add(a, b, c) = add(mul(a, b), c);
    ramp(a, b, c) = min(max(mul_add(a, b, c), a.number(0.0)), a.number(1.0));
    sqrt(a) = Vector::of_real(a.real().sqrt());
    floor(a) = Vector::of_real(a.real().floor());
    round(a) = Vector::of_real(a.real().round_ties_even());
    less(a, b) = Vector::of_mask(a.real().simd_lt(b.real()));
    less_equal(a, b) = Vector::of_mask(a.real().simd_le(b.real()));
    equal(a, b) = Vector::of_mask(a.real().simd_eq(b.real()));
    int_equal(a, b) = Vector::of_mask(a.0.simd_eq(b.0));
    and(a, b) = Vector(a.0 & b.0);
    or(a, b) = Vector(a.0 | b.0);
    xor(a, b) = Vector(a.0 ^ b.0);
    select(a, b, c) = Vector((a.0 & b.0) | (!a.0 & c.0));
    to_float(a) = Vector::of_real(a.0.cast_signed().to_float());
    to_int(a) = Vector(a.real().to_int_precise::<W::Ints>().cast_unsigned());
    to_exponent(a) = Vector(a.0 << 23);
    from_exponent(a) = Vector(a.0 >> 23);
    unit(a) = mul(to_float(Vector(a.0 >> 8)), a.number(1.0 / (1 << 24) as f32));
    flush(a, least) = {
        let is_small = (a.0 & MAGNITUDE).cast_signed().simd_lt(least.0.cast_signed());
        Vector(a.0 & !Vector::<W>::of_mask(is_small).0)
    };
    finite(a, b, c) = {
        const EXPONENT: u32 = 0x7f80_0000;
        let largest = (a.0 & EXPONENT).max(b.0 & EXPONENT).max(c.0 & EXPONENT);
        Vector::of_mask(largest.cast_signed().simd_lt(EXPONENT as i32))
    };
    hash(seed, counter) = {
        let x = seed.0 ^ (counter.0 * HASH_FACTORS[0]);
        let x = (x ^ (x >> 16)) * HASH_FACTORS[1];
        let x = (x ^ (x >> 15)) * HASH_FACTORS[2];
        Vector(x ^ (x >> 16))
    };
    sine(radians, phase) = {
        let turns = mul(radians, phase.number(1.0 / TAU));
        let turns = add(sub(turns, round(turns)), phase);
        let folded = min(sub(phase.number(0.5), turns), turns);
        let folded = max(sub(phase.number(-0.5), turns), folded);
        mul(polynomial(mul(folded, folded), &SINE_SERIES), folded)
    };
}

// The fused instructions. Their constants come last.
operations! {
    linear(a, b, base, first, second) = mul_add(b, second, mul_add(a, first, base));
    slope(a, scale, offset, rise, base) = mul_add(ramp(a, scale, offset), rise, base);
    sum_times(a, b, c) = mul(add(a, b), c);
    less_product(a, b, c) = sub(a, mul(b, c));
    flushed_product(a, b, least) = flush(mul(a, b), least);
    flushed_mul_add(a, b, c, least) = flush(mul_add(a, b, c), least);
    product(a, b, c) = mul(mul(a, b), c);
    mix(a, b, c) = mul_add(sub(b, a), c, a);
    two_moves(a, b, c) = mul_add(a, b, mul_add(a, b, c));
    squared_length(a, b, c) = mul_add(c, c, mul_add(b, b, mul(a, a)));
    inverse_root(a, least) = div(a.number(1.0), max(least, sqrt(a)));
    inverse_mul_add(a, b, c) = div(a.number(1.0), mul_add(a, b, c));
    inverse_sum(a, b) = div(a.number(1.0), add(a, b));
    product_at_least(a, b, least) = max(least, mul(a, b));
    random(a, b) = unit(hash(a, b));
    less_and(a, b, c) = and(less(a, b), c);
}

/// Horner's rule, with the constant term first.
#[inline(always)]
pub fn polynomial<W: Width>(x: Vector<W>, coefficients: &[f32]) -> Vector<W> {
    let mut sum = x.number(coefficients[coefficients.len() - 1]);
    for &coefficient in coefficients.iter().rev().skip(1) {
        sum = mul_add(sum, x, x.number(coefficient));
    }
    sum
}

/// Whether no lane of a mask is set.
#[inline(always)]
pub fn is_empty<W: Width>(mask: Vector<W>) -> bool {
    mask.0.simd_eq(0).all_true()
}

/// Gives a macro the function of each opcode that is one call: its operands, and then its constants.
/// The interpreter and the generator of kernels both read this table.
macro_rules! with_operations {
    ($then:ident) => {
        $then! {
            Opcode::Op(Op::Add) => add(a, b),
            Opcode::Op(Op::Sub) => sub(a, b),
            Opcode::Op(Op::Mul) => mul(a, b),
            Opcode::Op(Op::Div) => div(a, b),
            Opcode::Op(Op::Min) => min(a, b),
            Opcode::Op(Op::Max) => max(a, b),
            Opcode::Op(Op::MulAdd) => mul_add(a, b, c),
            Opcode::Op(Op::Ramp) => ramp(a, b, c),
            Opcode::Op(Op::Sqrt) => sqrt(a),
            Opcode::Op(Op::Floor) => floor(a),
            Opcode::Op(Op::Round) => round(a),
            Opcode::Op(Op::Sine) => sine(a, b),
            Opcode::Op(Op::Less) => less(a, b),
            Opcode::Op(Op::LessEqual) => less_equal(a, b),
            Opcode::Op(Op::Equal) => equal(a, b),
            Opcode::Op(Op::Finite) => finite(a, b, c),
            Opcode::Op(Op::IntEqual) => int_equal(a, b),
            Opcode::Op(Op::And) => and(a, b),
            Opcode::Op(Op::Or) => or(a, b),
            Opcode::Op(Op::Xor) => xor(a, b),
            Opcode::Op(Op::Select) => select(a, b, c),
            Opcode::Op(Op::ToFloat) => to_float(a),
            Opcode::Op(Op::ToInt) => to_int(a),
            Opcode::Op(Op::ToExponent) => to_exponent(a),
            Opcode::Op(Op::FromExponent) => from_exponent(a),
            Opcode::Op(Op::Hash) => hash(a, b),
            Opcode::Op(Op::Unit) => unit(a),
            Opcode::Op(Op::Flush) => flush(a, b),
            Opcode::Copy => copy(a),
            Opcode::Linear([base, first, second]) => linear(a, b)[base, first, second],
            Opcode::Slope([scale, offset, rise, base]) => slope(a)[scale, offset, rise, base],
            Opcode::SumTimes => sum_times(a, b, c),
            Opcode::LessProduct => less_product(a, b, c),
            Opcode::FlushedProduct(least) => flushed_product(a, b)[least],
            Opcode::FlushedMulAdd(least) => flushed_mul_add(a, b, c)[least],
            Opcode::Product => product(a, b, c),
            Opcode::Mix => mix(a, b, c),
            Opcode::TwoMoves => two_moves(a, b, c),
            Opcode::SquaredLength => squared_length(a, b, c),
            Opcode::InverseRoot(least) => inverse_root(a)[least],
            Opcode::InverseMulAdd => inverse_mul_add(a, b, c),
            Opcode::InverseSum => inverse_sum(a, b),
            Opcode::ProductAtLeast(least) => product_at_least(a, b)[least],
            Opcode::Random => random(a, b),
            Opcode::LessAnd => less_and(a, b, c),
        }
    };
}
pub(super) use with_operations;
