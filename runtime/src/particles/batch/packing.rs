//! Packs the particles of a batch into the records that renderers read, page by page in parallel.

use super::Batch;
use crate::effect::definition::Word;
use crate::math::Bounds;
use crate::packet::{ParticleGroup, ParticleRecord, ParticleSpan};
use crate::particles::data::{BlendLayout, Columns, InstanceId, LANES, RecordLayout};
use crate::particles::emitter::{Chunk, Segment};
use crate::particles::vm::real;
use crate::prefetch;
use fearless_simd::{Level, dispatch, f32x16, i32x16, prelude::*, u32x16};
use framewright_jobs::Scheduler;
use std::collections::HashMap;
use std::f32::consts::TAU;

/// How many vectors ahead of its use a column is fetched.
const AHEAD: usize = 8;

#[derive(Clone, Copy)]
struct Packer<'a> {
    layout: &'a RecordLayout,
    /// What the records are blended from, and the instance's [lag](crate::particles::data::Instance::lag).
    blend: Option<(&'a BlendLayout, f32)>,
    /// The length of a fixed step.
    step: f32,
    /// What sizes are multiplied by.
    scale: f32,
    simd: Level,
}

impl Batch {
    /// Fills a group with the records, the spans and the exported attributes of its emitter.
    pub(crate) fn pack(
        &self,
        group: &mut ParticleGroup,
        occlusion: &HashMap<InstanceId, Bounds>,
        simd: Level,
        scheduler: &Scheduler,
    ) {
        let index = group.emitter;
        let (pool, emitter) = (&self.pools[index], &self.plan.definition.emitters[index]);
        let total = (0..self.instances.len()).map(|row| pool.drawn(row)).sum();
        if group.records.len() < total {
            group.records.resize(total + total / 8, ParticleRecord::default());
        }
        group.spans.clear();
        group.spans.reserve(self.instances.len());
        let mut end = 0;
        for (row, instance) in self.instances.iter().enumerate() {
            let particles = end..end + pool.drawn(row);
            if particles.is_empty() {
                continue;
            }
            end = particles.end;
            let (present, earlier) = (self.size_factor(row, index), pool.birth_scales(row));
            let earlier = earlier.filter(|_| emitter.keeps_scale);
            let scale = if earlier.is_some() { 1.0 } else { present };
            let (plan, fixed_step) = (&self.plan.emitters[index], self.plan.definition.fixed_step);
            let blend = plan.blend.as_ref().map(|blend| (blend, instance.lag(fixed_step)));
            let packer = Packer {
                layout: &plan.record,
                blend,
                step: fixed_step.unwrap_or(0.0),
                scale,
                simd,
            };
            let ((columns, shared), pages) = pool.storage(row);
            let (first, rest) = group.records[particles.clone()].split_at_mut(shared.len());
            packer.pack(columns, shared, first);
            let copies = pool.short_bursts.copies(row);
            let (rest, of_copies) = rest.split_at_mut(rest.len() - copies.len());
            packer.pack_pages(pages, rest, scheduler);
            if !of_copies.is_empty() {
                packer.pack_copies(copies, of_copies);
            }
            if let Some(earlier) = earlier {
                let next_id = pool.spawner.states[row].next_id;
                for record in &mut group.records[particles.clone()] {
                    record.size *= earlier.of(record.id, next_id).unwrap_or(present);
                }
            }

            let bounds = self.bounds(row, index);
            let hosts =
                occlusion.get(&instance.id).map(|own| own.transformed(&instance.pose.transform()));
            group.spans.push(ParticleSpan {
                instance: instance.id,
                transform: self.emitter_to_world(row, index),
                bounds,
                occlusion_bounds: hosts.unwrap_or(bounds),
                particles,
            });
        }
        self.export(group);
    }

    /// Copies out the attributes that renderers need beyond a record's.
    fn export(&self, group: &mut ParticleGroup) {
        let (pool, emitter) =
            (&self.pools[group.emitter], &self.plan.definition.emitters[group.emitter]);
        for (index, word) in emitter.exported_words().enumerate() {
            if index == group.words.len() {
                group.words.push(Vec::new());
            }
            let to = &mut group.words[index];
            to.clear();
            for row in 0..self.instances.len() {
                for (columns, segment) in pool.segments(row) {
                    match word {
                        Word::Column(column) => {
                            to.extend_from_slice(&columns.column(column)[segment.particles()])
                        }
                        Word::Constant(bits) => to.resize(to.len() + segment.len(), bits),
                    }
                }
                to.extend(
                    pool.short_bursts.copies(row).map(|copy| word.read(|column| copy[column])),
                );
            }
        }
    }
}

impl Packer<'_> {
    fn pack_pages(self, pages: &[Chunk], records: &mut [ParticleRecord], scheduler: &Scheduler) {
        match pages {
            [] => {}
            [page] => self.pack(&page.columns, &page.segments[0], records),
            _ => {
                let (low, high) = pages.split_at(pages.len() / 2);
                let (first, second) =
                    records.split_at_mut(low.iter().map(|page| page.segments[0].len()).sum());
                scheduler.for_each(&mut [(low, first), (high, second)][..], |(pages, records)| {
                    self.pack_pages(pages, records, scheduler);
                });
            }
        }
    }

    /// Packs particles whose words lie one particle after another.
    fn pack_copies<'w>(
        self,
        mut copies: impl Iterator<Item = &'w [u32]>,
        records: &mut [ParticleRecord],
    ) {
        for records in records.chunks_mut(LANES) {
            let mut words = [[0; LANES]; 11];
            for (lane, copy) in copies.by_ref().take(LANES).enumerate() {
                for (word, source) in words.iter_mut().zip(self.layout) {
                    word[lane] = source.read(|column| copy[column]);
                }
            }
            dispatch!(self.simd, simd => self.encode(words.map(|it| u32x16::load_array(simd, it)), records));
        }
    }

    fn pack(self, columns: &Columns, segment: &Segment, records: &mut [ParticleRecord]) {
        dispatch!(self.simd, simd => self.pack_with(simd, columns, segment, records));
    }

    #[inline(always)]
    fn pack_with<S: Simd>(
        self,
        simd: S,
        columns: &Columns,
        segment: &Segment,
        records: &mut [ParticleRecord],
    ) {
        for (vector, records) in segment.vectors().zip(records.chunks_mut(LANES)) {
            for later in (AHEAD * LANES..).take(LANES).step_by(2) {
                prefetch::line(records.as_ptr().wrapping_add(later));
            }
            let mut words = [u32x16::splat(simd, 0); 11];
            for (word, source) in words.iter_mut().zip(self.layout) {
                *word = match *source {
                    Word::Column(column) => {
                        let at = column * columns.stride + vector;
                        prefetch::line(columns.vectors.as_ptr().wrapping_add(at + AHEAD));
                        u32x16::load_array(simd, columns.vectors[at].0)
                    }
                    Word::Constant(bits) => u32x16::splat(simd, bits),
                };
            }
            if let Some((blend, lag)) = self.blend {
                // A newborn's previous values are those of its birth, so it waits there until then.
                let seconds = columns.load_word(simd, blend.age, vector).min(self.step).max(1e-9);
                let share = (f32x16::splat(simd, lag) / seconds).min(1.0);
                for (word, &previous) in words.iter_mut().zip(&blend.previous) {
                    let (now, before) = (real(*word), columns.load_word(simd, previous, vector));
                    *word = (now + (before - now) * share).bitcast();
                }
            }
            self.encode(words, records);
        }
    }

    /// Writes up to a vector of records, from the words of their layout.
    #[inline(always)]
    fn encode<S: Simd>(self, words: [u32x16<S>; 11], records: &mut [ParticleRecord]) {
        let [x, y, z, size, red, green, blue, alpha, rotation, frame, id] = words;
        let turns = real(rotation) * (1.0 / TAU);
        let rotation = whole((turns - turns.floor()) * 65536.0) & 0xffff;
        let frame = whole((real(frame) * 64.0).max(0.0).min(65535.0));
        let packed = transpose([
            x,
            y,
            z,
            (real(size) * self.scale).bitcast(),
            half(red) | (half(green) << 16),
            half(blue) | (half(alpha) << 16),
            rotation | (frame << 16),
            id,
        ]);
        let words = bytemuck::cast_slice_mut::<_, u32>(records);
        // With a length that is known, the records go straight from registers to the packet.
        if words.len() == 8 * LANES {
            words.chunks_exact_mut(LANES).zip(packed).for_each(|(to, pair)| pair.store_slice(to));
        } else {
            let packed = packed.map(|pair| pair.to_array());
            words.copy_from_slice(&packed.as_flattened()[..words.len()]);
        }
    }
}

#[inline(always)]
fn whole<S: Simd>(numbers: f32x16<S>) -> u32x16<S> {
    numbers.to_int::<i32x16<S>>().bitcast()
}

/// Rounds floats to half precision. What is negative or under 2⁻¹⁵ becomes zero, and nothing overflows.
#[inline(always)]
fn half<S: Simd>(floats: u32x16<S>) -> u32x16<S> {
    const BIAS: i32 = 112 << 23;
    let clamped = floats.bitcast::<i32x16<S>>().max(BIAS).min(65504f32.to_bits() as i32);
    ((clamped + ((1 << 12) - BIAS)) >> 13).bitcast()
}

/// Turns eight vectors of words into a record for each lane, two to a vector.
#[inline(always)]
fn transpose<S: Simd>(mut vectors: [u32x16<S>; 8]) -> [u32x16<S>; 8] {
    for _ in 0..3 {
        let before = vectors;
        for pair in 0..4 {
            (vectors[2 * pair], vectors[2 * pair + 1]) = before[pair].interleave(before[pair + 4]);
        }
    }
    vectors
}
