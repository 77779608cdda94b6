//! Moves an instance into another batch, which may be of a newer version of its effect.
//!
//! Parameters, attributes, arrays and emitters are matched by name and type. Within one version
//! everything matches, so the instance goes on bit for bit as it would have.

use super::{Batch, Command};
use crate::effect::definition::{
    Attribute, PREVIOUS_PREFIX, TableKind, Word, column, find_attribute,
};
use std::sync::Arc;

impl Batch {
    /// Replaces what is in `row` with the instance in row `from` of `old`.
    pub(crate) fn copy_row(&mut self, row: usize, old: &Self, from: usize) {
        let instance = old.instances[from];
        self.apply(row, Command::Vacate, &[]);
        self.occupy(row, instance.id, instance.pose, 0);
        self.instances[row] = instance;
        self.clocks.set(row, old.clocks.get(from));
        self.outdate_records();
        self.copy_gpu_state(row, old, from);
        self.has_finishes |= instance.finishes > 0;
        let is_same = Arc::ptr_eq(&self.plan, &old.plan);
        if let Some(paces) = old.paces.get(from) {
            let own = self.paces_mut(row);
            (own.stated, own.own) = (paces.stated, paces.own);
            // Another version may number its arrays in another way.
            own.arrays.extend(paces.arrays.iter().filter(|_| is_same));
        }
        old.bursts(from).for_each(|burst| self.add_bursts(row, &[burst]));
        if is_same { self.copy_values(row, old, from) } else { self.match_values(row, old, from) }
    }

    /// Copies an instance's columns, arrays and particles within one version. It allocates only if
    /// this batch has never held as much.
    fn copy_values(&mut self, row: usize, old: &Self, from: usize) {
        let effect = &self.plan.definition;
        for column in (0..effect.columns).filter(|&column| column != column::ROW) {
            self.rows.set(column, row, old.rows.get(column, from));
        }
        for (index, _) in
            effect.tables.iter().enumerate().filter(|it| it.1.kind == TableKind::Array)
        {
            let given = &old.tables[index][from].words;
            let columns = self.tables[index][row].columns_mut(0..given.len());
            columns.iter_mut().zip(given).for_each(|(column, words)| column.extend(words));
        }
        for (pool, old) in self.pools.iter_mut().zip(&old.pools) {
            pool.copy_row(row, old, from, |to, from| to.0.copy_segment(to.1, from));
            pool.spawner.copy_row(row, &old.spawner, from);
        }
    }

    /// The same between two versions.
    fn match_values(&mut self, row: usize, old: &Self, from: usize) {
        let (effect, previous) = (&self.plan.definition, &old.plan.definition);

        let mut words: Vec<_> = (0..column::FIXED)
            .filter(|&n| n != column::ROW)
            .map(|n| (n, Word::Column(n)))
            .collect();
        let optionals = effect.optional_columns.iter().zip(previous.optional_columns);
        words.extend(optionals.filter_map(|(&new, old)| Some((new?, Word::Column(old?)))));
        words.extend(matched(&effect.system_attributes, &previous.system_attributes));
        for parameter in &effect.parameters {
            let same = previous.parameters.iter().find(|other| {
                (&other.name, other.default.ty()) == (&parameter.name, parameter.default.ty())
            });
            let Some(same) = same else { continue };
            // A parameter that is still at its old default takes the new one.
            let is_default = same
                .wanted()
                .zip(same.default.words())
                .all(|(n, bits)| old.rows.get(n, from) == bits);
            if !is_default || same.default == parameter.default {
                words.extend(
                    (parameter.column..parameter.now().end).zip((same.column..).map(Word::Column)),
                );
            }
        }
        for (column, word) in words {
            self.rows.set(column, row, word.read(|column| old.rows.get(column, from)));
        }

        for (index, table) in
            effect.tables.iter().enumerate().filter(|(_, t)| t.kind == TableKind::Array)
        {
            let same =
                previous.tables.iter().position(|t| (&t.name, t.kind) == (&table.name, table.kind));
            let Some(same) = same else { continue };
            for column in &table.columns {
                let old_words =
                    previous.tables[same].column(&column.name, column.ty).map(|c| c.words());
                let words = self.tables[index][row].columns_mut(column.words());
                for (word, old_word) in words.iter_mut().zip(old_words.unwrap_or_default()) {
                    word.extend(old.tables[same][from].word(old_word));
                }
            }
        }

        for (index, emitter) in effect.emitters.iter().enumerate() {
            let same = previous
                .emitters
                .iter()
                .position(|e| (&e.name, e.space) == (&emitter.name, emitter.space));
            let Some(same) = same else { continue };
            let mut words = vec![Word::Constant(0); emitter.columns];
            for (column, word) in matched(&emitter.attributes, &previous.emitters[same].attributes)
            {
                words[column] = word;
            }
            let pool = &mut self.pools[index];
            if !self.plan.gpu.runs_on_gpu(index) {
                let (old_plan, measured) =
                    (&old.plan.emitters[same], &self.plan.emitters[index].measured);
                pool.copy_row(row, &old.pools[same], from, |(chunk, index), (old, segment)| {
                    chunk.convert_segment(index, (old, segment, old_plan), &words, measured);
                });
            }
            pool.spawner.copy_row(row, &old.pools[same].spawner, from);
            if emitter.enabled != previous.emitters[same].enabled {
                pool.spawner.enable(row, emitter.enabled);
            }
        }
    }
}

/// Each column of the `new` attributes, with the word of the `old` that fills it.
fn matched<'a>(new: &'a [Attribute], old: &'a [Attribute]) -> impl Iterator<Item = (usize, Word)> {
    new.iter().flat_map(move |attribute| {
        let current =
            attribute.name.trim_start_matches("initial.").trim_start_matches(PREVIOUS_PREFIX);
        let same = find_attribute(old, &attribute.name).or_else(|| find_attribute(old, current));
        let same = same.filter(|same| same.ty == attribute.ty);
        attribute.words.iter().enumerate().filter_map(move |(part, word)| {
            // What came from the camera must not get into the simulation.
            let same = same.filter(|same| attribute.reads_camera[part] || !same.reads_camera[part]);
            let source =
                same.map_or(Word::Constant(attribute.default[part]), |same| same.words[part]);
            Some((word.column()?, source))
        })
    })
}
