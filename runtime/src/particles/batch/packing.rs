//! Fills a packet's groups from a batch.
//!
//! Records are cheapest to pack at the end of the batch's simulation, while its particles are in the
//! cache. So a batch *packs ahead* if the last packet could have used such records, and the next packet
//! takes them in exchange for its own memory. Without packets nothing is ever packed.

use super::Batch;
use super::parts::Parts;
use crate::effect::definition::{BoundsMode, Space, Word};
use crate::math::Bounds;
use crate::packet::{
    ParticleGroup, ParticleRecord, ParticleRenderer, ParticleSpan, RendererKind, view::Frustum,
};
use crate::particles::data::{DrawOverrides, InstanceId, LANES};
use crate::particles::emitter::{Appearance, Packer};
use crate::particles::plan::Scratch;
use fearless_simd::Level;
use framewright_jobs::{Scheduler, with_default_float_mode};
use std::collections::HashMap;

/// What a packet asks of every batch.
#[derive(Clone, Copy)]
pub(crate) struct PacketRequest<'a> {
    /// The boxes that the host has set for occlusion tests.
    pub(crate) occlusion: &'a HashMap<InstanceId, Bounds>,
    pub(crate) overrides: &'a DrawOverrides,
    /// If they are given, what none of them sees is left out.
    pub(crate) views: Option<&'a [Frustum]>,
    pub(crate) simd: Level,
    pub(crate) scheduler: &'a Scheduler,
}

/// One emitter's records between two packets.
#[derive(Default)]
pub(super) struct PackedAhead {
    records: Vec<ParticleRecord>,
    /// The rows that the last packet left out, in rising order. Packing ahead leaves them out too.
    hidden: Vec<u32>,
    /// Whether the last packet came straight after one frame's simulation, and saw the same rows.
    is_wanted: bool,
    since_packet: SincePacket,
    /// Only the emitters of a crowd have any.
    parts: Option<Box<Parts>>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum SincePacket {
    Nothing,
    /// One frame has been simulated. `records` has it if that was wanted.
    OneFrame,
    #[default]
    More,
}

/// Lights and components matter beyond the bounds of their particles, so they are never culled.
fn is_only_drawn(renderer: &ParticleRenderer) -> bool {
    !matches!(renderer.kind, RendererKind::Light { .. } | RendererKind::Component { .. })
}

impl Batch {
    /// Notes a change that records which were packed ahead do not show.
    pub(super) fn outdate_records(&mut self) {
        for packed in self.packed.iter_mut().map(|packed| packed.get_mut()) {
            if packed.since_packet == SincePacket::OneFrame {
                packed.since_packet = SincePacket::More;
            }
        }
    }

    /// Ends a frame's simulation.
    pub(super) fn pack_ahead(&self, simd: Level, scheduler: &Scheduler, scratch: &mut Scratch) {
        for (index, packed) in self.packed.iter().enumerate() {
            let PackedAhead { records, hidden, is_wanted, since_packet, .. } = &mut *packed.lock();
            if *since_packet == SincePacket::Nothing {
                if *is_wanted {
                    self.pack_records(index, hidden, records, (simd, scheduler), scratch);
                }
                *since_packet = SincePacket::OneFrame;
            }
        }
    }

    /// Fills a group with the spans, the records and the exported attributes of its emitter.
    pub(crate) fn pack(&self, group: &mut ParticleGroup, request: PacketRequest) {
        let packed = &mut *self.packed[group.emitter].lock();
        let sees_same_rows = self.list_spans(group, &mut packed.hidden, request);
        let is_current = sees_same_rows && packed.since_packet == SincePacket::OneFrame;
        let is_crowd = self.is_crowd(group);
        if !(is_current && packed.is_wanted) {
            let on = (request.simd, request.scheduler);
            let records = if is_crowd { &mut packed.records } else { &mut group.records };
            self.plan.emitters[group.emitter].scratch_pool.with(|scratch| {
                self.pack_records(group.emitter, &packed.hidden, records, on, scratch);
            });
        } else if !is_crowd {
            std::mem::swap(&mut group.records, &mut packed.records);
        }
        (packed.is_wanted, packed.since_packet) = (is_current, SincePacket::Nothing);
        self.export(group, &packed.hidden);
        if is_crowd {
            let is_ribbon = |it: &ParticleRenderer| matches!(it.kind, RendererKind::Ribbon { .. });
            let has_ribbons = group.renderers().iter().any(is_ribbon);
            let parts = packed.parts.get_or_insert_default();
            with_default_float_mode(|| {
                parts.divide(group, &packed.records, request.views, has_ribbons)
            });
        }
    }

    /// Whether a group has the particles of mass FX, and can be culled by where they are.
    fn is_crowd(&self, group: &ParticleGroup) -> bool {
        let effect = &self.plan.definition;
        effect.tables.iter().any(|table| table.is_fx)
            && matches!(effect.bounds_mode, BoundsMode::Measured { .. })
            && effect.emitters[group.emitter].space == Space::World
            && group.renderers().iter().all(is_only_drawn)
    }

    /// Lists the spans and the `hidden` rows. Returns whether those are the same as before.
    fn list_spans(
        &self,
        group: &mut ParticleGroup,
        hidden: &mut Vec<u32>,
        request: PacketRequest,
    ) -> bool {
        let (index, pool) = (group.emitter, &self.pools[group.emitter]);
        let views = request.views.filter(|_| group.renderers().iter().all(is_only_drawn));
        group.spans.clear();
        group.parts.clear();
        hidden.reserve(if views.is_some() { 2 * self.instances.len() - hidden.len() } else { 0 });
        let (before, mut end, bounds_of) = (hidden.len(), 0, self.bounds_of(index));
        let name = &self.plan.definition.emitters[index].name;
        for (row, instance) in self.instances.iter().enumerate() {
            let particles = end..end + pool.drawn(row);
            if particles.is_empty() {
                continue;
            }
            let (bounds, drawing) = (bounds_of(row), request.overrides.get(instance.id));
            if !drawing.shows(name)
                || views
                    .is_some_and(|views| !views.iter().any(|it| it.sees(&bounds, f32::INFINITY)))
            {
                hidden.push(row as u32);
                continue;
            }
            if end == 0 {
                group.spans.reserve(self.instances.len());
            }
            end = particles.end;
            let hosts = request.occlusion.get(&instance.id);
            group.spans.push(ParticleSpan {
                instance: instance.id,
                transform: self.emitter_to_world(row, index),
                bounds,
                occlusion_bounds: hosts
                    .map_or(bounds, |own| own.transformed(&instance.pose.transform())),
                particles,
                tint: drawing.tint,
                layers: drawing.layers,
            });
        }
        let is_same = hidden[..before] == hidden[before..];
        hidden.drain(..before);
        is_same
    }

    /// The rows that are not `hidden`.
    fn shown_rows(&self, hidden: &[u32]) -> impl Iterator<Item = usize> + Clone {
        let mut hidden = hidden.iter().peekable();
        (0..self.instances.len()).filter(move |&row| hidden.next_if_eq(&&(row as u32)).is_none())
    }

    fn pack_records(
        &self,
        index: usize,
        hidden: &[u32],
        records: &mut Vec<ParticleRecord>,
        (simd, scheduler): (Level, &Scheduler),
        scratch: &mut Scratch,
    ) {
        let (effect, pool, rows) =
            (&self.plan.definition, &self.pools[index], self.shown_rows(hidden));
        let total: usize = rows.clone().map(|row| pool.drawn(row)).sum();
        if records.len() < total {
            records.resize(total + total / 8 + LANES, ParticleRecord::default());
        }
        let earlier_scales =
            |row| pool.birth_scales(row).filter(|_| effect.emitters[index].keeps_scale);
        let appearance = |row: usize| {
            let scale =
                if earlier_scales(row).is_some() { 1.0 } else { self.size_factor(row, index) };
            (row, Appearance { scale, lag: self.clocks.get(row).lag(effect.fixed_step) })
        };
        let step = effect.fixed_step.unwrap_or(0.0);
        let packer = Packer { plan: &self.plan.emitters[index], step, simd, scheduler };
        packer.pack(pool, rows.clone().map(appearance), records, scratch);

        let mut rest = records.iter_mut();
        for row in rows.take_while(|_| pool.has_birth_scales()) {
            let Some(earlier) = earlier_scales(row) else {
                pool.drawn(row).checked_sub(1).map(|last| rest.nth(last));
                continue;
            };
            let (next_id, present) =
                (pool.spawner.states[row].next_id, self.size_factor(row, index));
            for record in rest.by_ref().take(pool.drawn(row)) {
                record.size *= earlier.of(record.id, next_id).unwrap_or(present);
            }
        }
    }

    /// Copies out the attributes that renderers need beyond a record's.
    fn export(&self, group: &mut ParticleGroup, hidden: &[u32]) {
        let (pool, plan) = (&self.pools[group.emitter], &self.plan.emitters[group.emitter]);
        let words = self.plan.definition.emitters[group.emitter].exported_words();
        for (index, word) in words.enumerate() {
            if index == group.words.len() {
                group.words.push(Vec::new());
            }
            let to = &mut group.words[index];
            to.clear();
            for row in self.shown_rows(hidden) {
                for (chunk, segment) in pool.segments(row) {
                    match word {
                        Word::Column(column) => {
                            chunk.read(plan, [column], segment.particles(), |words| {
                                to.extend_from_slice(words)
                            })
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
