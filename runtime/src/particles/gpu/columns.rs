//! Decides which words of a particle the GPU keeps in columns, beside its record for renderers.

use crate::effect::definition::{Definition, Emitter, ID_COLUMN, SpawnFrom, Word};
use crate::effect::ir::{Input, Node};
use crate::packet::gpu::NamedWord;
use crate::particles::data::BlendLayout;

/// The words in one emitter's GPU columns, which follow the column of tags: the exported
/// attributes, and then whatever else a later step or another emitter reads. A word that each step
/// computes afresh is only in the record.
pub(crate) struct GpuColumns(pub(crate) Vec<Word>);

/// The number that stands for the instance's scale at a particle's birth, if the emitter keeps that.
/// It follows the compiler's columns, because only the GPU stores it.
pub(super) fn birth_scale_column(emitter: &Emitter) -> Option<usize> {
    emitter.keeps_scale.then_some(emitter.columns)
}

impl GpuColumns {
    pub(crate) fn of(effect: &Definition, index: usize) -> Self {
        let emitter = &effect.emitters[index];
        let follows = |other: &Emitter| matches!(other.schedule.spawn_from, SpawnFrom::Event { emitter, .. } if emitter == index);
        let is_shared = emitter.is_read || effect.emitters.iter().any(follows);
        let mut lasts = vec![true; emitter.columns];
        emitter.update.stores.iter().for_each(|store| lasts[store.0] = false);
        for node in &emitter.update.nodes {
            if let Node::Input(Input::Particle(column)) = *node {
                lasts[column] = true;
            }
        }
        lasts[..=ID_COLUMN].fill(false);

        let exports: Vec<_> = emitter.exported_words().collect();
        // A blended record is made from the columns, and no longer has the position of the last step.
        let keeps_all = is_shared || BlendLayout::of(emitter).is_some();
        let kept = (0..emitter.columns).filter(|&n| keeps_all || lasts[n]);
        let kept = kept.chain(birth_scale_column(emitter)).map(Word::Column);
        // A short burst's exports are those of its preview, and its events need the true values.
        let is_apart =
            |word: &Word| (is_shared && emitter.shows_short_bursts) || !exports.contains(word);
        Self(exports.iter().copied().chain(kept.filter(is_apart)).collect())
    }

    /// The GPU column that holds one of the compiler's columns.
    pub(super) fn gpu_column(&self, column: usize) -> usize {
        let found = self.0.iter().rposition(|&word| word == Word::Column(column));
        1 + found.expect("every column that is read is kept")
    }

    /// The names by which a reload matches the columns, each with its default, and those of the
    /// words that never vary, each with its value.
    pub(crate) fn names(&self, emitter: &Emitter) -> [Vec<NamedWord>; 2] {
        let nameless = |word: &Word| NamedWord { name: String::new(), bits: word.read(|_| 0) };
        let (mut columns, mut constants): (Vec<_>, _) =
            (self.0.iter().map(nameless).collect(), Vec::new());
        for attribute in &emitter.attributes {
            for (part, &word) in attribute.words.iter().enumerate() {
                let name = format!("{}: {:?} {part}", attribute.name, attribute.ty);
                if let Word::Constant(bits) = word {
                    constants.push(NamedWord { name, bits });
                    continue;
                }
                for (named, _) in columns.iter_mut().zip(&self.0).filter(|it| *it.1 == word) {
                    *named = NamedWord { name: name.clone(), bits: attribute.default[part] };
                }
            }
        }
        if let Some(column) = birth_scale_column(emitter) {
            let (name, bits) = ("birth scale".into(), 1f32.to_bits());
            columns[self.gpu_column(column) - 1] = NamedWord { name, bits };
        }
        [columns, constants]
    }
}
