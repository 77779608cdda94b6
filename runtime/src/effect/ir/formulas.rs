//! Library functions, spelled out in the intermediate form so that every target computes them alike.

use super::graph::{Graph, Operand};
use super::op::Op;
use super::program::Id;
use std::array::from_fn;
use std::f32::consts::{FRAC_PI_2, LN_2, LOG2_E, PI, SQRT_2, TAU};

const SIGN: u32 = 1 << 31;

pub(crate) type Vector = [Id; 3];
/// By rows.
pub(crate) type Matrix = [Vector; 3];

impl Graph {
    pub(crate) fn mul_add(&mut self, a: impl Operand, b: impl Operand, c: impl Operand) -> Id {
        let product = self.mul(a, b);
        self.add(product, c)
    }

    pub(crate) fn negate(&mut self, x: Id) -> Id {
        self.sub(0.0, x)
    }

    pub(crate) fn abs(&mut self, x: Id) -> Id {
        self.and(x, !SIGN)
    }

    pub(crate) fn not(&mut self, x: Id) -> Id {
        self.xor(x, u32::MAX)
    }

    /// `x`, or zero if it is not finite.
    pub(crate) fn finite_or_zero(&mut self, x: Id) -> Id {
        let is_finite = self.op(Op::Finite, &[x; 3]);
        self.and(x, is_finite)
    }

    pub(crate) fn saturate(&mut self, x: Id) -> Id {
        self.ramp(x, 1.0, 0.0)
    }

    pub(crate) fn mix(&mut self, from: Id, to: Id, fraction: Id) -> Id {
        if self.number(fraction) == Some(1.0) || from == to {
            return to;
        }
        let span = self.sub(to, from);
        self.mul_add(span, fraction, from)
    }

    /// The remainder with the sign of the divisor.
    pub(crate) fn modulo(&mut self, x: Id, divisor: Id) -> Id {
        let x = self.reduce(x, divisor);
        let quotient = self.div(x, divisor);
        let whole = self.floor(quotient);
        let multiple = self.mul(whole, divisor);
        self.sub(x, multiple)
    }

    /// `coefficients` run from the constant term up.
    pub(crate) fn polynomial(&mut self, x: Id, coefficients: &[f32]) -> Id {
        let zero = self.constant(0.0);
        coefficients.iter().rev().fold(zero, |sum, &coefficient| self.mul_add(sum, x, coefficient))
    }

    pub(crate) fn sin(&mut self, radians: Id) -> Id {
        let radians = self.reduce(radians, TAU);
        self.sine(radians, 0.0)
    }

    pub(crate) fn cos(&mut self, radians: Id) -> Id {
        let radians = self.reduce(radians, TAU);
        self.sine(radians, 0.25)
    }

    pub(crate) fn atan2(&mut self, y: Id, x: Id) -> Id {
        let (across, up) = (self.abs(x), self.abs(y));
        let (small, large) = (self.min(across, up), self.max(across, up));
        let large = self.max(1e-30, large);
        // Halving the angle brings the tangent under 0.42, where the series converges quickly.
        let tangent = self.div(small, large);
        let square = self.mul_add(tangent, tangent, 1.0);
        let secant = self.sqrt(square);
        let divisor = self.add(secant, 1.0);
        let half = self.div(tangent, divisor);
        let square = self.mul(half, half);
        let series = [1.0, -3.0, 5.0, -7.0, 9.0, -11.0, 13.0].map(|n| 2.0 / n);
        let sum = self.polynomial(square, &series);
        let mut angle = self.mul(sum, half);
        for (mirrored, about) in [(self.less(across, up), FRAC_PI_2), (self.less(x, 0.0), PI)] {
            let mirror = self.sub(about, angle);
            angle = self.select(mirrored, mirror, angle);
        }
        let (below, mirror) = (self.less(y, 0.0), self.negate(angle));
        self.select(below, mirror, angle)
    }

    fn exp2(&mut self, x: Id) -> Id {
        // At these limits the exponent field makes zero and infinity.
        let x = self.max(-127.0, x);
        let x = self.min(128.0, x);
        let whole = self.round(x);
        let rest = self.sub(x, whole);
        let mut series = [1.0; 7];
        for n in 1..series.len() {
            series[n] = series[n - 1] * LN_2 / n as f32;
        }
        let fraction = self.polynomial(rest, &series);
        let biased = self.add(whole, 127.0);
        let biased = self.int_of(biased);
        let power = self.op(Op::ToExponent, &[biased]);
        self.mul(fraction, power)
    }

    pub(crate) fn exp(&mut self, x: Id) -> Id {
        let scaled = self.mul(x, LOG2_E);
        self.exp2(scaled)
    }

    pub(crate) fn log(&mut self, x: Id) -> Id {
        // x = m·2ᵉ with m near 1, and ln m = 2·atanh((m − 1) / (m + 1)).
        let field = self.op(Op::FromExponent, &[x]);
        let biased = self.float_of(field);
        let mantissa = self.and(x, 0x007f_ffff);
        let mantissa = self.or(mantissa, 1.0);
        let high = self.less(SQRT_2, mantissa);
        let (pivot, bias) = (self.select(high, 2.0, 1.0), self.select(high, 126.0, 127.0));
        let (above, below) = (self.sub(mantissa, pivot), self.add(mantissa, pivot));
        let ratio = self.div(above, below);
        let square = self.mul(ratio, ratio);
        let sum = self.polynomial(square, &[1.0, 3.0, 5.0, 7.0].map(|n| 2.0 / n));
        let exponent = self.sub(biased, bias);
        let whole = self.mul(exponent, LN_2);
        let logarithm = self.mul_add(sum, ratio, whole);
        // The square root is NaN below zero, and x itself at infinity.
        let (zero, root) = (self.equal(x, 0.0), self.sqrt(x));
        let ordinary = self.op(Op::Finite, &[root, root, root]);
        let logarithm = self.select(ordinary, logarithm, root);
        self.select(zero, f32::NEG_INFINITY, logarithm)
    }

    pub(crate) fn pow(&mut self, base: Id, exponent: Id) -> Id {
        let one = self.constant(1.0);
        match self.number(exponent) {
            Some(n) if n.fract() == 0.0 && (0.0..=8.0).contains(&n) => {
                (0..n as u32).fold(one, |power, _| self.mul(power, base))
            }
            _ => {
                let logarithm = self.log(base);
                let product = self.mul(logarithm, exponent);
                let (trivial, power) = (self.equal(exponent, 0.0), self.exp(product));
                self.select(trivial, one, power)
            }
        }
    }

    pub(crate) fn add_vectors(&mut self, a: Vector, b: Vector) -> Vector {
        from_fn(|axis| self.add(a[axis], b[axis]))
    }

    pub(crate) fn dot(&mut self, a: &[Id], b: &[Id]) -> Id {
        let zero = self.constant(0.0);
        a.iter().zip(b).fold(zero, |sum, (&a, &b)| self.mul_add(a, b, sum))
    }

    /// `matrix * vector + offset`.
    pub(crate) fn transform(&mut self, matrix: Matrix, vector: Vector, offset: Vector) -> Vector {
        from_fn(|row| {
            (0..3).fold(offset[row], |sum, at| self.mul_add(matrix[row][at], vector[at], sum))
        })
    }

    pub(crate) fn length(&mut self, vector: &[Id]) -> Id {
        let square = self.dot(vector, vector);
        self.sqrt(square)
    }

    /// The factor that gives `vector` a length of 1. It is finite, so a zero vector stays zero.
    pub(crate) fn inverse_length(&mut self, vector: &[Id]) -> Id {
        let length = self.length(vector);
        let length = self.max(1e-20, length);
        self.div(1.0, length)
    }

    pub(crate) fn cross(&mut self, a: Vector, b: Vector) -> Vector {
        from_fn(|axis| {
            let (next, last) = ((axis + 1) % 3, (axis + 2) % 3);
            let (plus, minus) = (self.mul(a[next], b[last]), self.mul(a[last], b[next]));
            self.sub(plus, minus)
        })
    }

    /// Turns `vector` by a unit quaternion.
    pub(crate) fn rotate(&mut self, [x, y, z, w]: [Id; 4], vector: Vector) -> Vector {
        let twice = [x, y, z].map(|part| self.add(part, part));
        let across = self.cross(twice, vector);
        let inward = self.cross([x, y, z], across);
        from_fn(|axis| {
            let swung = self.mul_add(across[axis], w, vector[axis]);
            self.add(swung, inward[axis])
        })
    }

    /// Turns `vector` by the shortest rotation that takes +Y to `axis`.
    pub(crate) fn align_y(&mut self, axis: Vector, vector: Vector) -> Vector {
        let length = self.length(&axis);
        let turn = [axis[2], self.constant(0.0), self.negate(axis[0]), self.add(length, axis[1])];
        let factor = self.inverse_length(&turn);
        let opposite = self.less(1e19, factor);
        let rotation = from_fn(|part| {
            let unit = self.mul(turn[part], factor);
            self.select(opposite, if part == 0 { 1.0 } else { 0.0 }, unit)
        });
        self.rotate(rotation, vector)
    }
}
