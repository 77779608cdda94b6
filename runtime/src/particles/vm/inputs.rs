//! What a program can read beyond its own columns: tables, channels and the host's collision query.

use crate::effect::definition::ID_COLUMN;
use crate::particles::data::{ChannelBinding, CollisionQuery, Instance, Table};
use fearless_simd::Level;
use glam::Vec3;
use std::sync::Arc;

/// The inputs of one batch. Its methods name an instance by its row.
pub(crate) struct SimulationInputs<'a> {
    pub(crate) simd: Level,
    pub(crate) instances: &'a [Instance],
    /// For each of the effect's tables, each instance's own. That of a channel is empty.
    pub(crate) tables: &'a [Vec<Table>],
    /// For each of the effect's tables that is a channel, where its data is.
    pub(crate) bindings: &'a [Option<ChannelBinding>],
    /// For each channel, this frame's rows and the last frame's.
    pub(crate) channels: &'a [[Arc<Table>; 2]],
    pub(crate) query: Option<&'a CollisionQuery>,
}

impl SimulationInputs<'_> {
    /// One column of a table, as an instance sees it.
    pub(crate) fn words(&self, table: usize, word: usize, instance: usize) -> &[u32] {
        match &self.bindings[table] {
            Some(binding) => {
                let channel = &self.channels[binding.channel][binding.frame];
                let words = channel.word(binding.words[word]);
                if binding.is_per_instance {
                    &words[channel.burst_range(self.instances.get(instance))]
                } else {
                    words
                }
            }
            None => self.tables[table].get(instance).map_or(&[], |table| table.word(word)),
        }
    }

    /// How many rows a table has, as an instance sees it.
    pub(crate) fn rows(&self, table: usize, instance: usize) -> usize {
        match &self.bindings[table] {
            Some(binding) if binding.is_per_instance => self.words(table, 0, instance).len(),
            Some(binding) => self.channels[binding.channel][binding.frame].rows(),
            None => self.tables[table].get(instance).map_or(0, Table::rows),
        }
    }

    /// How many particles in an emitter's table are older than one with this id.
    pub(super) fn older_than(&self, table: usize, instance: usize, id: u32) -> u32 {
        let ids = self.words(table, ID_COLUMN, instance);
        let (Some(oldest), Some(newest)) = (ids.first(), ids.last()) else { return 0 };
        // Ids wrap, so they are measured from the middle of those that lie outside the table's.
        let zero = oldest.wrapping_sub(oldest.wrapping_sub(*newest).wrapping_sub(1) / 2);
        ids.partition_point(|other| other.wrapping_sub(zero) < id.wrapping_sub(zero)) as u32
    }

    /// Asks the host about the segment between two points that are measured from an instance's
    /// local origin. Returns the normal and the fraction, which is over 1 for a miss.
    pub(super) fn trace(&self, instance: usize, from: Vec3, to: Vec3) -> [f32; 4] {
        const MISS: [f32; 4] = [0.0, 0.0, 0.0, 2.0];
        let (Some(query), Some(instance)) = (self.query, self.instances.get(instance)) else {
            return MISS;
        };
        if !from.is_finite() || !to.is_finite() || from == to {
            return MISS;
        }
        let hit =
            query(instance.local_origin + from.as_dvec3(), instance.local_origin + to.as_dvec3());
        let hit = hit.filter(|hit| hit.normal.is_finite() && (0.0..=1.0).contains(&hit.fraction));
        hit.map_or(MISS, |hit| hit.normal.extend(hit.fraction).into())
    }
}
