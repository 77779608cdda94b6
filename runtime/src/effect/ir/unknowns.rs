//! Lets the compiler treat code as a function of a vector.
//!
//! The code is compiled once, with three *unknowns* in the vector's place. Its results can then be had
//! for any vector, and their linear part can be told from the rest. No unknown may stay in a program.

use super::formulas::{Matrix, Vector};
use super::graph::{Frequency, Graph};
use super::op::Op;
use super::program::{Id, Input, Node};
use std::array::from_fn;
use std::collections::{BTreeMap, BTreeSet};

/// A vector as `constant + factor * slopes * unknowns`. That is always true of it, but where it is not
/// linear, those three depend on the unknowns too: `length(v) * v` has the factor `length(v)`. The
/// factor takes what differs among particles if it can, so that the matrix is the same for all.
#[derive(Clone, Copy)]
pub(crate) struct Linear {
    pub(crate) constant: Vector,
    pub(crate) factor: Id,
    pub(crate) slopes: Matrix,
}

impl Linear {
    pub(crate) fn words(&self) -> Vec<Id> {
        [&self.constant, self.slopes.as_flattened(), &[self.factor]].concat()
    }
}

/// One row of a [`Linear`].
#[derive(Clone, Copy)]
struct Row {
    constant: Id,
    factor: Id,
    slopes: Vector,
}

impl Graph {
    /// Three new nodes that stand for a particle's vector.
    pub(crate) fn unknowns(&mut self) -> Vector {
        from_fn(|_| self.input(Input::Particle(usize::MAX - self.len())))
    }

    /// The nodes that lie on a way from `unknowns` to one of `values`, both included.
    fn dependents(&mut self, values: &[Id], unknowns: Vector) -> BTreeSet<Id> {
        let (mut open, mut needed) = (values.to_vec(), BTreeSet::new());
        while let Some(id) = open.pop() {
            // What is older than the unknowns cannot depend on them.
            if id >= unknowns[0] && needed.insert(id) {
                open.extend(self.node_at(id).operands());
            }
        }
        self.work += needed.len();
        let mut found = BTreeSet::new();
        for id in needed {
            let node = self.node_at(id);
            if unknowns.contains(&id) || node.operands().iter().any(|it| found.contains(it)) {
                found.insert(id);
            }
        }
        found
    }

    pub(crate) fn depends_on(&mut self, values: &[Id], unknowns: Vector) -> bool {
        !self.dependents(values, unknowns).is_empty()
    }

    /// Makes `values` what they are if the `unknowns` are `known`.
    pub(crate) fn substitute(&mut self, values: &mut [Id], unknowns: Vector, known: Vector) {
        let mut copies: BTreeMap<Id, Id> = unknowns.into_iter().zip(known).collect();
        for id in self.dependents(values, unknowns) {
            let copy = match self.node_at(id).map_operands(|it| *copies.get(&it).unwrap_or(&it)) {
                Node::Input(_) => copies[&id],
                Node::Op(op, operands) => self.fold(op, &operands[..op.arity()]),
                // All of a call's results must follow it at once.
                Node::Call(function, arguments) => self.call_node(function, arguments)[0],
                node => self.node(node, Frequency::Particle),
            };
            if self.is_at_threshold(id) {
                self.mark_threshold(copy);
            }
            copies.insert(id, copy);
        }
        values.iter_mut().for_each(|id| *id = *copies.get(id).unwrap_or(id));
    }

    pub(crate) fn linear(&mut self, vector: Vector, unknowns: Vector) -> Linear {
        let (zero, one) = (self.constant(0.0), self.constant(1.0));
        let or_constant = |row: Option<Row>, constant| {
            row.unwrap_or(Row { constant, factor: one, slopes: [zero; 3] })
        };
        // Only the nodes that have a slope.
        let mut rows = BTreeMap::new();
        for (axis, id) in unknowns.into_iter().enumerate() {
            let slopes = from_fn(|other| if other == axis { one } else { zero });
            rows.insert(id, Row { constant: zero, factor: one, slopes });
        }
        for id in self.dependents(&vector, unknowns) {
            let Node::Op(op, operands @ [a, b, c]) = self.node_at(id) else { continue };
            let [of_a, of_b, of_c] = operands.map(|it| rows.get(&it).copied());
            let product = match (op, of_a, of_b) {
                (Op::Mul | Op::MulAdd, Some(row), None) => Some(self.scale_row(Op::Mul, row, b)),
                (Op::Mul | Op::MulAdd, None, Some(row)) => Some(self.scale_row(Op::Mul, row, a)),
                (Op::Div, Some(row), _) => Some(self.scale_row(Op::Div, row, b)),
                _ => None,
            };
            let row = match op {
                Op::Add | Op::Sub if of_a.or(of_b).is_some() => {
                    let terms = [or_constant(of_a, a), or_constant(of_b, b)];
                    Some(self.join_rows(terms, |graph, terms| graph.fold(op, &terms)))
                }
                Op::MulAdd if product.or(of_c).is_some() => {
                    let product = or_constant(product, self.fold(Op::Mul, &[a, b]));
                    let terms = [product, or_constant(of_c, c)];
                    Some(self.join_rows(terms, |graph, terms| graph.fold(Op::Add, &terms)))
                }
                Op::Select if of_b.or(of_c).is_some() => {
                    let choices = [or_constant(of_b, b), or_constant(of_c, c)];
                    Some(self.join_rows(choices, |graph, [b, c]| graph.fold(op, &[a, b, c])))
                }
                Op::Flush => of_a,
                _ => product,
            };
            rows.extend(row.map(|row| (id, row)));
        }
        let rows = vector.map(|id| or_constant(rows.get(&id).copied(), id));
        let (factor, slopes) = self.common_factor(rows);
        Linear { constant: rows.map(|row| row.constant), factor, slopes }
    }

    /// Multiplies or divides a row.
    fn scale_row(&mut self, op: Op, row: Row, by: Id) -> Row {
        let is_particles_own = self.frequency(by) == Frequency::Particle;
        let mut scale = |x| if self.bits(x) == Some(0) { x } else { self.fold(op, &[x, by]) };
        match is_particles_own {
            true => Row { constant: scale(row.constant), factor: scale(row.factor), ..row },
            false => Row { constant: scale(row.constant), slopes: row.slopes.map(scale), ..row },
        }
    }

    /// Applies a linear operation to two rows.
    fn join_rows(&mut self, rows: [Row; 2], join: impl Fn(&mut Self, [Id; 2]) -> Id) -> Row {
        let (factor, [a, b]) = self.common_factor(rows);
        let slopes = from_fn(|axis| join(self, [a[axis], b[axis]]));
        Row { constant: join(self, rows.map(|row| row.constant)), factor, slopes }
    }

    /// The factor that some rows share, which may be 1, and their slopes without it.
    fn common_factor<const N: usize>(&mut self, rows: [Row; N]) -> (Id, [Vector; N]) {
        let (zero, one) = (self.constant(0.0), self.constant(1.0));
        let mut factors = rows.iter().filter(|row| row.slopes != [zero; 3]).map(|row| row.factor);
        let first = factors.next().unwrap_or(one);
        if factors.all(|factor| factor == first) {
            return (first, rows.map(|row| row.slopes));
        }
        (one, rows.map(|row| row.slopes.map(|slope| self.fold(Op::Mul, &[slope, row.factor]))))
    }
}
