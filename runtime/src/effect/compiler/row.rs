//! Lays out an instance's row: the words that are the same for all of its particles.
//!
//! The simulation writes the first columns, and those of the optional inputs. The instance's program
//! writes each of the others once.

use crate::effect::compiled::definition::{Word, column};
use crate::effect::document::limits;
use crate::effect::ir::{Frequency, Graph, Id, Input, Node, Program};
use std::collections::HashMap;

/// The columns given out so far, and what the instance's program must store in them.
pub(super) struct InstanceRow {
    columns: usize,
    /// How many columns the simulation writes: the fixed ones and the parameters.
    input_columns: usize,
    /// Each column after those, with the value that goes into it.
    stores: Vec<(usize, Id)>,
    /// The column of each value in `stores`.
    stored: HashMap<Id, usize>,
    /// The most columns that the effect may have.
    pub(super) limit: usize,
    /// The column of each optional input that a program has read so far.
    pub(super) optional_columns: [Option<usize>; column::OPTIONALS],
}

impl InstanceRow {
    /// A row in which the simulation writes the first `input_columns`.
    pub(super) fn new(input_columns: usize) -> Self {
        Self {
            columns: input_columns,
            input_columns,
            stores: Vec::new(),
            stored: HashMap::new(),
            limit: limits::ROW_WORDS,
            optional_columns: Default::default(),
        }
    }

    pub(super) fn columns(&self) -> usize {
        self.columns
    }

    /// The program that computes and stores every value that the row was asked for.
    pub(super) fn instance_program(&mut self, graph: &Graph) -> Program {
        debug_assert!(
            self.stores.iter().all(|&(_, id)| graph.frequency(id) <= Frequency::Instance)
        );
        graph.extract(&self.stores.clone(), &[], |_, node, _| match node {
            Node::Input(Input::Instance(input @ column::OPTIONAL..)) => {
                Some(Input::Instance(self.optional(input)))
            }
            _ => None,
        })
    }

    /// The column of an optional input, which is added if there is none.
    pub(super) fn optional(&mut self, input: usize) -> usize {
        *self.optional_columns[input - column::OPTIONAL].get_or_insert_with(|| {
            self.columns += 1;
            self.columns - 1
        })
    }

    /// Stores a value in a new column, and returns the column.
    pub(super) fn store(&mut self, id: Id) -> usize {
        self.stores.push((self.columns, id));
        self.stored.insert(id, self.columns);
        self.columns += 1;
        self.columns - 1
    }

    /// The column that holds a value, which is added if there is none.
    fn column(&mut self, id: Id) -> usize {
        self.stored.get(&id).copied().unwrap_or_else(|| self.store(id))
    }

    /// Where the simulation will find a value that is the same for a whole instance.
    pub(super) fn word(&mut self, graph: &Graph, id: Id) -> Word {
        graph.bits(id).map_or_else(|| Word::Column(self.column(id)), Word::Constant)
    }

    /// A particle's program. Each value in it that is the same for a whole instance gets a column
    /// of the row, and the program reads it from there.
    pub(super) fn particle_program(
        &mut self,
        graph: &Graph,
        stores: &[(usize, Id)],
        flags: &[Id],
    ) -> Program {
        graph.extract(stores, flags, |id, node, frequency| match node {
            Node::Input(Input::Instance(column)) if column < self.input_columns => None,
            Node::Input(Input::Instance(input @ column::OPTIONAL..)) => {
                Some(Input::Instance(self.optional(input)))
            }
            _ => (frequency == Frequency::Instance).then(|| Input::Instance(self.column(id))),
        })
    }
}
