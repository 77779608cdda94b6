//! Finds the columns that a particle on the CPU need not store, because they are a function of its age
//! and of words that have not changed since its birth. Colour and size over life mostly are.
//!
//! These *derived* columns are numbered last. Programs still compute and store every column, so the GPU
//! and the readers of whole particles see no difference.

use super::particle::ParticlePrograms;
use crate::effect::compiled::Type;
use crate::effect::compiled::definition::{DRAWN_SIZE, Word, find_attribute};
use crate::effect::ir::{Id, Input, Node, Program};

/// A longer formula takes more time to compute again than its word takes to store.
const MOST_NODES: usize = 48;
/// The simulation itself reads these. Bounds need the size too, which the update hands over.
const ALWAYS_STORED: [&str; 6] = ["id", "velocity", "age", "lifetime", "previous.size", DRAWN_SIZE];

/// Renumbers the columns. Returns the program that computes the derived ones from the others. The
/// attributes that are `exported` to renderers stay stored, as each packet copies them.
pub(super) fn derive(particle: &mut ParticlePrograms, exported: &[&str]) -> Program {
    let Some(mut derive) = find(particle, exported) else { return Program::default() };
    let mut is_derived = vec![false; particle.columns];
    derive.stores.iter().for_each(|&(column, _)| is_derived[column] = true);
    let mut order: Vec<usize> = (0..particle.columns).collect();
    order.sort_by_key(|&column| is_derived[column]);
    let mut numbers = vec![0; order.len()];
    order.iter().enumerate().for_each(|(number, &column)| numbers[column] = number);

    let ParticlePrograms { attributes, birth, update, short_update, .. } = particle;
    for word in attributes.iter_mut().flat_map(|attribute| &mut attribute.words) {
        *word = word.column().map_or(*word, |column| Word::Column(numbers[column]));
    }
    for program in [birth, update, &mut derive].into_iter().chain(short_update) {
        for node in &mut program.nodes {
            if let Node::Input(Input::Particle(column)) = node {
                *column = numbers[*column];
            }
        }
        program.stores.iter_mut().for_each(|store| store.0 = numbers[store.0]);
        program.stores.sort_unstable();
    }
    derive
}

/// What a program stores in each column.
fn stored_by(program: &Program, columns: usize) -> Vec<Option<Id>> {
    let mut stored = vec![None; columns];
    program.stores.iter().for_each(|&(column, id)| stored[column] = Some(id));
    stored
}

/// The program of the derived columns, in their old numbers.
fn find(particle: &ParticlePrograms, exported: &[&str]) -> Option<Program> {
    let ParticlePrograms { attributes, columns, birth, update, short_update } = particle;
    let age = find_attribute(attributes, "age")?.words[0].column()?;
    let programs = [update, birth].into_iter().chain(short_update);
    let programs: Vec<_> = programs.map(|it| (it, stored_by(it, *columns))).collect();
    let updates = || programs.iter().filter(|(program, _)| !std::ptr::eq(*program, birth));
    let new_age = programs[0].1[age]?;

    // A position changes without an update, when the instance's local origin moves.
    let (mut may_be_derived, mut is_from_birth) = (vec![true; *columns], vec![true; *columns]);
    for attribute in attributes {
        for column in attribute.words.iter().filter_map(|word| word.column()) {
            let is_position = attribute.ty == Type::Position;
            may_be_derived[column] = !is_position
                && !ALWAYS_STORED.iter().chain(exported).any(|name| **name == *attribute.name);
            is_from_birth[column] = !is_position && updates().all(|it| it.1[column].is_none());
        }
    }
    for node in updates().flat_map(|(program, _)| &program.nodes) {
        if let Node::Input(Input::Particle(column)) = *node {
            may_be_derived[column] = false;
        }
    }

    // From here on, an input is a column as it is after the step.
    let mut formulas = Program { flags: Vec::new(), ..update.clone() };
    for node in &mut formulas.nodes {
        if !matches!(*node, Node::Constant(_) | Node::Op(..))
            && !matches!(*node, Node::Input(Input::Particle(column)) if is_from_birth[column])
        {
            *node = Node::Input(Input::BirthId);
        }
    }
    formulas.nodes[new_age.index()] = Node::Input(Input::Particle(age));
    let holds_in = |(column, id): (usize, Id), (program, stored): &(&Program, Vec<Option<Id>>)| {
        let mut comparison = Comparison { formulas: &formulas, program, stored, equal: Vec::new() };
        stored[column].is_some_and(|own| comparison.agree(id, own, 0))
    };
    let is_derived = |&store: &(usize, Id)| {
        may_be_derived[store.0] && programs.iter().all(|program| holds_in(store, program))
    };
    let stores = update.stores.iter().copied().filter(is_derived).collect();
    Some(Program { stores, ..formulas }.pruned())
}

/// Checks that a program computes a value by a formula, from what it leaves in the columns.
struct Comparison<'a> {
    formulas: &'a Program,
    program: &'a Program,
    stored: &'a [Option<Id>],
    /// The pairs of nodes that have been found to agree.
    equal: Vec<(Id, Id)>,
}

impl Comparison<'_> {
    fn agree(&mut self, formula: Id, own: Id, depth: usize) -> bool {
        if self.equal.contains(&(formula, own)) {
            return true;
        }
        let agree = match (self.formulas.nodes[formula.index()], self.program.nodes[own.index()]) {
            _ if depth + self.equal.len() >= MOST_NODES => false,
            (input @ Node::Input(Input::Particle(column)), node) => {
                self.stored[column].map_or(node == input, |stored| stored == own)
            }
            (Node::Constant(a), Node::Constant(b)) => a == b,
            (Node::Op(op, a), Node::Op(other, b)) => {
                op == other && (0..op.arity()).all(|n| self.agree(a[n], b[n], depth + 1))
            }
            _ => false,
        };
        self.equal.extend(agree.then_some((formula, own)));
        agree
    }
}
