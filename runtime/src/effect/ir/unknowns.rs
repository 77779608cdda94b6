//! Lets the compiler treat code as a function of a vector.
//!
//! The code is compiled once, with three *unknowns* in the vector's place. Its results can then be had
//! for any vector, and their linear part can be told from the rest. No unknown may stay in a program.

use super::formulas::Vector;
use super::graph::{Frequency, Graph};
use super::op::Op;
use super::program::{Id, Input, Node};
use std::array::from_fn;
use std::collections::{BTreeMap, BTreeSet};

/// A value as `constant + dot(slopes, unknowns)`. That is always true of it, but where it is not
/// linear, the constant and the slopes depend on the unknowns too: `length(v) * v.x` has the slope
/// `length(v)`.
#[derive(Clone, Copy)]
pub(crate) struct Linear {
    pub(crate) constant: Id,
    pub(crate) slopes: Vector,
}

impl Linear {
    pub(crate) fn parts(self) -> [Id; 4] {
        let [x, y, z] = self.slopes;
        [self.constant, x, y, z]
    }

    fn from_fn(mut part: impl FnMut(usize) -> Id) -> Self {
        Self { constant: part(0), slopes: from_fn(|axis| part(axis + 1)) }
    }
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

    /// The linear form of each part of `vector`.
    pub(crate) fn linear(&mut self, vector: Vector, unknowns: Vector) -> [Linear; 3] {
        let (zero, one) = (self.constant(0.0), self.constant(1.0));
        let or_constant =
            |form: Option<Linear>, constant| form.unwrap_or(Linear { constant, slopes: [zero; 3] });
        // Only the nodes that have a slope.
        let mut forms = BTreeMap::new();
        for (axis, id) in unknowns.into_iter().enumerate() {
            let slopes = from_fn(|other| if other == axis { one } else { zero });
            forms.insert(id, Linear { constant: zero, slopes });
        }
        for id in self.dependents(&vector, unknowns) {
            let Node::Op(op, operands @ [a, b, c]) = self.node_at(id) else { continue };
            let [of_a, of_b, of_c] = operands.map(|it| forms.get(&it).copied());
            let mut scale = |op, form: Linear, by| {
                Linear::from_fn(|part| match form.parts()[part] {
                    part if part == zero => zero,
                    part => self.fold(op, &[part, by]),
                })
            };
            let product = match (op, of_a, of_b) {
                (Op::Mul | Op::MulAdd, Some(form), None) => Some(scale(Op::Mul, form, b)),
                (Op::Mul | Op::MulAdd, None, Some(form)) => Some(scale(Op::Mul, form, a)),
                (Op::Div, Some(form), _) => Some(scale(Op::Div, form, b)),
                _ => None,
            };
            let form = match op {
                Op::Add | Op::Sub if of_a.or(of_b).is_some() => {
                    let [a, b] = [or_constant(of_a, a), or_constant(of_b, b)].map(Linear::parts);
                    Some(Linear::from_fn(|part| self.fold(op, &[a[part], b[part]])))
                }
                Op::MulAdd if product.or(of_c).is_some() => {
                    let product = or_constant(product, self.fold(Op::Mul, &[a, b])).parts();
                    let c = or_constant(of_c, c).parts();
                    Some(Linear::from_fn(|part| self.fold(Op::Add, &[product[part], c[part]])))
                }
                Op::Select if of_b.or(of_c).is_some() => {
                    let [b, c] = [or_constant(of_b, b), or_constant(of_c, c)].map(Linear::parts);
                    Some(Linear::from_fn(|part| self.fold(op, &[a, b[part], c[part]])))
                }
                Op::Flush => of_a,
                _ => product,
            };
            forms.extend(form.map(|form| (id, form)));
        }
        vector.map(|id| or_constant(forms.get(&id).copied(), id))
    }
}
