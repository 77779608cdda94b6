//! Reads tables in an expression: the host's arrays and channels, and other emitters' particles.

use super::scope::Scope;
use super::term::Term;
use super::{functions, fx, spaces};
use crate::effect::compiled::Type;
use crate::effect::compiled::definition::{
    Emitter, ID_COLUMN, SpawnFrom, Table, TableKind, Word, column, event, find_attribute,
};
use crate::effect::compiled::fx::slot;
use crate::effect::document::{Diagnostic, Result};
use crate::effect::ir::{Frequency, Graph, Id, Input, Node};

/// The index of the table of this name.
pub(crate) fn find(scope: &Scope, name: &str, at: usize) -> Result<usize> {
    let tables = scope.effect.tables.iter().take_while(|table| table.surface().is_none());
    let names = || tables.clone().map(|table| table.name.as_str());
    let table = names().position(|other| other == name);
    table.ok_or_else(|| Diagnostic::unknown(at, "array, channel or emitter", name, names()))
}

pub(crate) fn row_count(scope: &mut Scope, table: usize, at: usize) -> Result<Term> {
    let mut frequency = Frequency::Instance;
    if let TableKind::Emitter(emitter) = scope.effect.tables[table].kind {
        readable_emitter(scope, emitter, at)?;
        frequency = Frequency::Particle;
    }
    let operands = [scope.graph.instance(column::ROW)];
    Ok(Term::int(scope.graph.node(Node::Rows { table, operands }, frequency)))
}

/// Two words that stay the same while `row` stands for the same thing. A table without identities
/// is trusted only while it keeps its length.
pub(crate) fn row_identity(scope: &mut Scope, table: usize, row: Id) -> [Id; 2] {
    let (graph, declared) = (&mut *scope.graph, &scope.effect.tables[table]);
    let (identity, frequency) = match declared.kind {
        TableKind::Emitter(_) => (Some(ID_COLUMN), Frequency::Particle),
        _ => (declared.column("identity", Type::Int).map(|it| it.word), Frequency::Instance),
    };
    let instance = graph.instance(column::ROW);
    let mut load =
        |word| graph.node(Node::Load { table, word, operands: [instance, row] }, frequency);
    if declared.holds_slots() {
        return [slot::IDENTITY, slot::VISIBLE].map(load);
    }
    let identity = identity.map(&mut load);
    let count = graph.node(Node::Rows { table, operands: [instance] }, frequency);
    let Some(identity) = identity else { return [row, count] };
    let [row, count] = [row, count].map(|number| graph.float_of(number));
    [identity, graph.less(row, count)]
}

/// The row of the particle with this id in an emitter's table. If that has died, it is the row of
/// the next younger one.
pub(crate) fn find_particle(scope: &mut Scope, table: usize, id: Id) -> Id {
    let operands = [scope.graph.instance(column::ROW), id];
    scope.graph.node(Node::Find { table, operands }, Frequency::Particle)
}

/// An attribute of the particle of `emitter` that causes this birth.
pub(crate) fn source_cell(
    scope: &mut Scope,
    emitter: usize,
    name: &str,
    at: usize,
) -> Result<Term> {
    particle_attribute(scope, emitter, name, at, |graph, word| graph.input(Input::Source(word)))
}

/// Column `name` of a table at `row`.
pub(crate) fn cell(
    scope: &mut Scope,
    table: usize,
    name: &str,
    row: Id,
    at: usize,
) -> Result<Term> {
    if scope.effect.tables[table].holds_slots() {
        return fx::slot_cell(scope, table, name, row, at);
    }
    let operands = [scope.graph.instance(column::ROW), row];
    let load = |graph: &mut Graph, word, frequency| {
        graph.node(Node::Load { table, word, operands }, frequency)
    };
    let Table { kind, columns, .. } = &scope.effect.tables[table];
    if let TableKind::Emitter(emitter) = *kind {
        return particle_attribute(scope, emitter, name, at, |graph, word| {
            load(graph, word, Frequency::Particle)
        });
    }
    let column = columns.iter().find(|column| column.name == name).ok_or_else(|| {
        Diagnostic::unknown(at, "column", name, columns.iter().map(|column| column.name.as_str()))
    })?;
    let words: Vec<Id> =
        column.words().map(|word| load(scope.graph, word, Frequency::Instance)).collect();
    Ok(host_value(scope, column.ty, &words))
}

/// An attribute of a particle of another emitter, in this emitter's space. `column` reads one of
/// that particle's columns.
fn particle_attribute(
    scope: &mut Scope,
    emitter: usize,
    name: &str,
    at: usize,
    mut column: impl FnMut(&mut Graph, usize) -> Id,
) -> Result<Term> {
    let emitter = readable_emitter(scope, emitter, at)?;
    let attribute = find_attribute(&emitter.attributes, name).ok_or_else(|| {
        Diagnostic::unknown(at, "attribute", name, emitter.attributes.iter().map(|a| &*a.name))
    })?;
    let term = Term::from_fn(attribute.ty, |index| match attribute.words[index] {
        Word::Column(word) => column(scope.graph, word),
        Word::Constant(bits) => scope.graph.constant(bits),
    });
    let (from, to) = (emitter.space, scope.space);
    Ok(fx::with_instance_pose(scope, |scope| match name {
        "position" | event::CONTACT_POSITION => {
            Term::new(term.ty, &spaces::transform_point(scope, term.vector(), from, to))
        }
        "velocity" | event::CONTACT_VELOCITY => {
            Term::real(&spaces::transform_vector(scope, term.vector(), from, to))
        }
        event::CONTACT_NORMAL => {
            let unit = spaces::unit_length(scope, to, from);
            let normal = spaces::transform_vector(scope, term.vector(), from, to);
            Term::real(&normal.map(|part| scope.graph.mul(part, unit)))
        }
        _ => term,
    }))
}

/// Another emitter, if the code being compiled may read it.
fn readable_emitter<'a>(scope: &Scope<'a>, emitter: usize, at: usize) -> Result<&'a Emitter> {
    let compiled = scope.effect.emitters[emitter].as_ref().filter(|_| scope.has_particles());
    let message = "only the code of a particle can read another emitter, as `emitters.name`";
    compiled
        .filter(|other| other.is_read || spawns_from(scope, emitter))
        .ok_or_else(|| Diagnostic::invalid(at, message))
}

fn spawns_from(scope: &Scope, other: usize) -> bool {
    matches!(scope.spawn_from, SpawnFrom::Event { emitter, .. } if emitter == other)
}

/// A value from the words in which the host stores it.
pub(super) fn host_value(scope: &mut Scope, ty: Type, words: &[Id]) -> Term {
    match words.as_chunks() {
        (&[high, low], _) => Term::new(ty, &spaces::world_point(scope, high, low)),
        _ => Term::new(ty, words),
    }
}

/// A column read as a curve, with its rows spread evenly from `fraction` 0 to 1.
pub(super) fn sample(
    scope: &mut Scope,
    table: usize,
    column: &str,
    fraction: Id,
    at: usize,
) -> Result<Term> {
    let rows = row_count(scope, table, at)?.id();
    let graph = &mut *scope.graph;
    let rows = graph.float_of(rows);
    let (last, fraction) = (graph.sub(rows, 1.0), graph.saturate(fraction));
    let row_position = graph.mul(fraction, last);
    let low = graph.floor(row_position);
    let (high, weight) = (graph.add(low, 1.0), graph.sub(row_position, low));
    let rows = [low, graph.min(high, last)].map(|row| graph.int_of(row));
    let [low, high] = rows.map(|row| cell(scope, table, column, row, at));
    functions::call(scope, "mix", &[low?, high?, Term::float(weight)], at)
}
