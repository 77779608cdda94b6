//! Keeps periodic functions of clocks and counters precise, however large those grow.
//!
//! After 100 hours an `f32` clock moves in steps of 30 ms. So a clock comes as a small *near* part
//! and a large, round *base*, and the graph follows both through sums, products and quotients. Such
//! a value is *wide*. A function with a period takes whole periods out of the large part exactly,
//! and only then adds the near part. While the base is zero, every result has the same bits as the
//! plain formula.

use super::graph::{Frequency, Graph};
use super::op::Op;
use super::program::Id;
use foldhash::fast::RandomState;
use std::collections::HashMap;

/// A value with more large terms than this counts as a plain one.
const MOST_TERMS: usize = 16;
/// The bits of a float that hold its sign, its exponent and its first 12 significant bits. The
/// product of two such numbers is exact.
const HIGH_HALF: u32 = 0xffff_f000;
const EXPONENT: u32 = 0x7f80_0000;
/// A whole number that outgrows `f32` wraps with this period where it names a cell or a seed.
const WRAP: f32 = (1 << 22) as f32;

/// `base * factor / divisor`, in which `base` may be large.
#[derive(Clone, Copy)]
struct Term {
    base: Id,
    factor: Id,
    divisor: Id,
}

/// A value as `near` plus the sum of `terms`.
#[derive(Clone)]
struct Wide {
    near: Id,
    terms: Vec<Term>,
}

/// What the graph knows of its wide values.
#[derive(Default)]
pub(super) struct WideValues {
    values: HashMap<Id, Wide, RandomState>,
    /// The integers that count without end, and so are wide as floats.
    counters: Vec<Id>,
    is_off: bool,
}

impl Graph {
    /// The sum of `near` and `bases`, as a wide value.
    pub(crate) fn wide(&mut self, near: Id, bases: &[Id]) -> Id {
        let one = self.constant(1.0);
        let bases = bases.iter().filter(|&&base| self.bits(base) != Some(0));
        let terms: Vec<_> = bases.map(|&base| Term { base, factor: one, divisor: one }).collect();
        let far = self.far(&terms);
        let value = self.plain(Op::Add, near, far);
        self.remember(value, Wide { near, terms });
        value
    }

    /// The sum of `x`, which may be wide, and one more base.
    pub(crate) fn add_base(&mut self, x: Id, base: Id) -> Id {
        let (mut wide, one) = (self.parts(x), self.constant(1.0));
        wide.terms.push(Term { base, factor: one, divisor: one });
        let sum = self.plain(Op::Add, x, base);
        self.remember(sum, wide);
        sum
    }

    /// From here on, every value is a plain one.
    pub(crate) fn forgo_wide_values(&mut self) {
        self.wide.is_off = true;
    }

    /// Notes that an integer counts without end.
    pub(crate) fn mark_counter(&mut self, counter: Id) {
        if !self.wide.is_off && !self.wide.counters.contains(&counter) {
            self.wide.counters.push(counter);
        }
    }

    /// Forgets which of a particle's values are wide. Emitters share the nodes of their inputs.
    pub(crate) fn forget_wide_particles(&mut self) {
        let mut wide = std::mem::take(&mut self.wide);
        wide.values.retain(|&id, _| self.frequency(id) < Frequency::Particle);
        wide.counters.retain(|&id| self.frequency(id) < Frequency::Particle);
        self.wide = wide;
    }

    /// The large part of a value, rounded. A plain value has none.
    pub(crate) fn far_part(&mut self, x: Id) -> Id {
        let terms = self.parts(x).terms;
        self.far(&terms)
    }

    fn parts(&self, x: Id) -> Wide {
        self.wide.values.get(&x).cloned().unwrap_or(Wide { near: x, terms: Vec::new() })
    }

    fn remember(&mut self, value: Id, wide: Wide) {
        let is_followed = !self.wide.is_off && (1..=MOST_TERMS).contains(&wide.terms.len());
        if is_followed && self.bits(value).is_none() {
            self.wide.values.entry(value).or_insert(wide);
        }
    }

    /// An operation whose result is not followed.
    fn plain(&mut self, op: Op, a: Id, b: Id) -> Id {
        self.fold(op, &[a, b][..op.arity()])
    }

    fn with(&mut self, op: Op, a: Id, constant: impl super::Operand) -> Id {
        let constant = self.constant(constant);
        self.plain(op, a, constant)
    }

    fn far(&mut self, terms: &[Term]) -> Id {
        let zero = self.constant(0.0);
        terms.iter().fold(zero, |sum, term| {
            let slope = self.plain(Op::Div, term.factor, term.divisor);
            let product = self.plain(Op::Mul, term.base, slope);
            self.plain(Op::Add, sum, product)
        })
    }

    /// Notes the parts of `result`, if the operation that gives it keeps a wide operand wide.
    pub(super) fn follow_wide(&mut self, op: Op, [a, b]: [Id; 2], result: Id) {
        if op == Op::ToFloat && self.wide.counters.contains(&a) {
            return self.split_counter(a, result);
        }
        let [has_a, has_b] = [a, b].map(|id| self.wide.values.contains_key(&id));
        let wide = match op {
            Op::Add | Op::Sub if has_a || has_b => {
                let (mut sum, other) = (self.parts(a), self.parts(b));
                sum.near = self.plain(op, sum.near, other.near);
                for term in other.terms {
                    let is_like = |it: &Term| (it.base, it.divisor) == (term.base, term.divisor);
                    let like = sum.terms.iter().position(is_like).unwrap_or_else(|| {
                        sum.terms.push(Term { factor: self.constant(0.0), ..term });
                        sum.terms.len() - 1
                    });
                    sum.terms[like].factor = self.plain(op, sum.terms[like].factor, term.factor);
                }
                sum
            }
            Op::Mul | Op::Div if has_a || (has_b && op == Op::Mul) => {
                let (mut wide, by) = if has_a { (self.parts(a), b) } else { (self.parts(b), a) };
                wide.near = self.plain(op, wide.near, by);
                for term in &mut wide.terms {
                    let part = if op == Op::Mul { &mut term.factor } else { &mut term.divisor };
                    *part = self.plain(Op::Mul, *part, by);
                }
                wide
            }
            _ => return,
        };
        self.remember(result, wide);
    }

    /// A counter is exact as a float up to 2²⁴. From there on, its upper half is its base.
    fn split_counter(&mut self, counter: Id, as_float: Id) {
        let top = self.with(Op::And, counter, 0xff00_0000_u32);
        let is_small = self.with(Op::IntEqual, top, 0u32);
        let is_large = self.with(Op::Xor, is_small, u32::MAX);
        let mask = self.with(Op::And, is_large, 0xffff_0000_u32);
        let upper = self.plain(Op::And, counter, mask);
        let lower = self.plain(Op::Xor, counter, upper);
        let [near, base] = [lower, upper].map(|part| self.plain(Op::ToFloat, part, part));
        let one = self.constant(1.0);
        self.remember(
            as_float,
            Wide { near, terms: vec![Term { base, factor: one, divisor: one }] },
        );
    }

    /// Two floats of at most 12 significant bits whose sum is `x`.
    fn halves(&mut self, x: Id) -> [Id; 2] {
        let high = self.with(Op::And, x, HIGH_HALF);
        [high, self.plain(Op::Sub, x, high)]
    }

    /// Four exact products whose sum is `a * b`, the largest first.
    fn exact_product(&mut self, a: Id, b: Id) -> [Id; 4] {
        let (a, b) = (self.halves(a), self.halves(b));
        [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(i, j)| self.plain(Op::Mul, a[i], b[j]))
    }

    /// The sum of `terms` in periods: a fraction within a half of zero, and whole numbers.
    fn periods(&mut self, terms: &[Term], period: Id) -> (Id, Vec<Id>) {
        let (mut fraction, mut wholes) = (self.constant(0.0), Vec::new());
        let mut take_whole = |graph: &mut Self, periods: Id| {
            let whole = graph.plain(Op::Round, periods, periods);
            wholes.push(whole);
            graph.plain(Op::Sub, periods, whole)
        };
        for &Term { base, factor, divisor } in terms {
            // A quotient is rounded, and what that loses adds up over a large base.
            let (mut rate, mut lost) = (factor, self.constant(0.0));
            for divisor in [period, divisor] {
                if self.number(divisor) != Some(1.0) {
                    let quotient = self.plain(Op::Div, rate, divisor);
                    let back = self.exact_product(quotient, divisor);
                    let rest =
                        back.into_iter().fold(rate, |rest, it| self.plain(Op::Sub, rest, it));
                    let rest = self.plain(Op::Add, rest, lost);
                    (rate, lost) = (quotient, self.plain(Op::Div, rest, divisor));
                }
            }
            let lost = self.plain(Op::Mul, lost, base);
            for periods in self.exact_product(rate, base).into_iter().chain([lost]) {
                let rest = take_whole(self, periods);
                fraction = self.plain(Op::Add, fraction, rest);
            }
        }
        (take_whole(self, fraction), wholes)
    }

    /// `x` as a small rest and some whole numbers of periods.
    pub(crate) fn split_periods(&mut self, x: Id, period: Id) -> (Id, Vec<Id>) {
        let Wide { near, terms } = self.parts(x);
        if terms.is_empty() {
            return (x, Vec::new());
        }
        let (fraction, wholes) = self.periods(&terms, period);
        // A GPU that fused or reordered these operations would lose their exactness.
        self.mark_threshold(fraction);
        let far = self.plain(Op::Mul, fraction, period);
        // Rounding to an 18-bit share of the period makes a whole remainder exact, as `id % 3 == 0`
        // needs.
        let power = self.with(Op::And, period, EXPONENT);
        let quantum = self.with(Op::Mul, power, 1.0 / (1 << 18) as f32);
        let quantum = self.with(Op::Max, quantum, f32::MIN_POSITIVE);
        let quanta = self.plain(Op::Div, far, quantum);
        let quanta = self.plain(Op::Round, quanta, quanta);
        let far = self.plain(Op::Mul, quanta, quantum);
        (self.plain(Op::Add, near, far), wholes)
    }

    /// A small number that differs from `x` by whole periods. A plain `x` stays as it is.
    pub(crate) fn reduce(&mut self, x: Id, period: impl super::Operand) -> Id {
        if !self.wide.values.contains_key(&x) {
            return x;
        }
        let period = self.constant(period);
        self.split_periods(x, period).0
    }

    /// `x` rounded to a whole number by `op`. A wide value stays wide.
    pub(crate) fn whole(&mut self, op: Op, x: Id) -> Id {
        let one = self.constant(1.0);
        let (rest, wholes) = self.split_periods(x, one);
        let rounded = self.op(op, &[rest]);
        self.wide(rounded, &wholes)
    }

    /// The whole number below `x`, wrapped once it is too large to be exact, and how far `x` is past
    /// that number.
    pub(crate) fn cell(&mut self, x: Id) -> (Id, Id) {
        let one = self.constant(1.0);
        let (rest, wholes) = self.split_periods(x, one);
        let floor = self.floor(rest);
        let inside = self.sub(rest, floor);
        if wholes.is_empty() {
            return (floor, inside);
        }
        let wrap = |graph: &mut Self, whole: Id| {
            let wraps = graph.with(Op::Div, whole, WRAP);
            let wraps = graph.plain(Op::Round, wraps, wraps);
            let taken = graph.with(Op::Mul, wraps, WRAP);
            graph.plain(Op::Sub, whole, taken)
        };
        let zero = self.constant(0.0);
        let far = wholes.into_iter().fold(zero, |sum, whole| {
            let wrapped = wrap(self, whole);
            let sum = self.plain(Op::Add, sum, wrapped);
            wrap(self, sum)
        });
        (self.plain(Op::Add, floor, far), inside)
    }

    /// `max(x, 0)`, which stays wide.
    pub(crate) fn at_least_zero(&mut self, x: Id) -> Id {
        let (Wide { near, terms }, result) = (self.parts(x), self.max(x, 0.0));
        let (zero, far) = (self.constant(0.0), self.far(&terms));
        let least = self.plain(Op::Sub, zero, far);
        let near = self.plain(Op::Max, near, least);
        self.remember(result, Wide { near, terms });
        result
    }
}
