//! Copies a segment's particles into another chunk, for an instance that moves to another batch.

use super::chunk::Chunk;
use crate::effect::definition::Word;
use crate::particles::data::{Columns, MeasuredWords};
use crate::particles::plan::EmitterPlan;

impl Chunk {
    /// Fills an empty segment that has room from a segment of the same version of its emitter.
    pub(crate) fn copy_segment(&mut self, index: usize, (old, from): (&Self, usize)) {
        let (segment, source) = (&mut self.segments[index], &old.segments[from]);
        segment.fill_like(source);
        for (number, column) in self.columns.columns_mut().enumerate() {
            column[segment.particles()]
                .copy_from_slice(&old.columns.column(number)[source.particles()]);
        }
        let carried = old.carried.iter().filter(|carried| carried.0 == from);
        self.carried.extend(carried.map(|carried| (index, carried.1.clone())));
    }

    /// The same from another version. `words` says where in that each column comes from.
    pub(crate) fn convert_segment(
        &mut self,
        index: usize,
        (old, from, old_plan): (&Self, usize, &EmitterPlan),
        words: &[Word],
        measured: &MeasuredWords,
    ) {
        let segment = &old.segments[from];
        let mut particles = Columns::new(words.len());
        particles.grow(segment.vectors().len());
        for (mut to, word) in particles.columns_mut().zip(words) {
            match *word {
                Word::Column(column) => {
                    old.read(old_plan, [column], segment.particles(), |words| {
                        to.split_off_mut(..words.len())
                            .expect("it has room")
                            .copy_from_slice(words);
                    })
                }
                Word::Constant(bits) => to.fill(bits),
            }
        }
        self.append(index, &particles, 0..segment.len(), measured);
        self.carried.extend((words.len() > self.columns.count).then_some((index, particles)));
    }
}
