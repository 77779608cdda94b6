//! What a program can read beyond its own columns: tables, channels, surfaces and the host's collision query.

use crate::effect::definition::ID_COLUMN;
use crate::effect::ir::Tracer;
use crate::effect::longest_life::Interval;
use crate::packet::gpu::SurfaceData;
use crate::particles::data::{
    ChannelBinding, CollisionQuery, Instance, SurfaceBinding, SurfaceList, Table, Terrain,
    find_surface,
};
use fearless_simd::Level;
use glam::{DVec3, Vec3};
use std::sync::Arc;

/// The inputs of one batch. Its methods name an instance by its row.
pub(crate) struct SimulationInputs<'a> {
    pub(crate) simd: Level,
    pub(crate) instances: &'a [Instance],
    /// For each of the effect's tables, each instance's own. That of a shared channel is empty.
    pub(crate) tables: &'a [Vec<Table>],
    /// For each of the effect's tables that is a channel, where its data is.
    pub(crate) bindings: &'a [Option<ChannelBinding>],
    /// For each channel, this frame's rows and the last frame's.
    pub(crate) channels: &'a [[Arc<Table>; 2]],
    pub(crate) surface_bindings: &'a [SurfaceBinding],
    pub(crate) surfaces: Option<&'a SurfaceList>,
    pub(crate) query: Option<&'a CollisionQuery>,
}

impl SimulationInputs<'_> {
    /// For a program that reads only its own columns.
    pub(crate) fn none(simd: Level) -> Self {
        Self {
            simd,
            instances: &[],
            tables: &[],
            bindings: &[],
            channels: &[],
            surface_bindings: &[],
            surfaces: None,
            query: None,
        }
    }

    /// One column of a table, as an instance sees it.
    pub(crate) fn words(&self, table: usize, word: usize, instance: usize) -> &[u32] {
        match &self.bindings[table] {
            Some(binding) => {
                self.channels[binding.channel][binding.frame].word(binding.words[word])
            }
            None => match self.tables[table].get(instance) {
                Some(table) => table.word(word),
                None => self.surface(table).map_or(&[], |mesh| mesh.column(word)),
            },
        }
    }

    fn surface(&self, table: usize) -> Option<&SurfaceData> {
        find_surface(self.surface_bindings, self.surfaces, table).map(|data| &**data)
    }

    /// Bounds what an instance can read from one column of a table.
    pub(crate) fn interval(&self, table: usize, word: usize, instance: usize) -> Interval {
        match self.surface(table).map(|mesh| mesh.range(word)) {
            Some((low, high)) => Interval::Between(low, high),
            None => Interval::among(self.words(table, word, instance).iter().copied()),
        }
    }

    /// How many rows a table has, as an instance sees it.
    pub(crate) fn rows(&self, table: usize, instance: usize) -> usize {
        match &self.bindings[table] {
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

    pub(super) fn reader(&self, table: usize, word: usize) -> TableReader<'_> {
        TableReader { inputs: self, table, word, current: (u32::MAX, &[]) }
    }

    /// The results of a trace, from its operands.
    pub(super) fn trace(&self, tracer: Tracer, [instance, ends @ ..]: [u32; 7]) -> [u32; 4] {
        let (instance, ends) = (self.instances.get(instance as usize), ends.map(f32::from_bits));
        let (from, to) = (Vec3::from_slice(&ends), Vec3::from_slice(&ends[3..]));
        let (first, normal) = match tracer {
            Tracer::Host | Tracer::Depth => self.ask_host(instance, from, to),
            Tracer::HeightField { table, is_local } => {
                let plane = instance.zip(self.surface(table.into())).and_then(|(it, field)| {
                    let origin = if is_local { DVec3::ZERO } else { it.local_origin };
                    Terrain::new(field, origin).trace(from, to)
                });
                plane.map_or((0.0, Vec3::ZERO), |(normal, level)| (level, normal))
            }
        };
        [first, normal.x, normal.y, normal.z].map(f32::to_bits)
    }

    /// Asks the host about the segment between two points that are measured from an instance's
    /// local origin. Returns the fraction, which is over 1 for a miss, and the normal.
    fn ask_host(&self, instance: Option<&Instance>, from: Vec3, to: Vec3) -> (f32, Vec3) {
        let is_segment = from.is_finite() && to.is_finite() && from != to;
        let asked = self.query.zip(instance).filter(|_| is_segment);
        let hit = asked.and_then(|(query, Instance { local_origin, .. })| {
            query(*local_origin + from.as_dvec3(), *local_origin + to.as_dvec3())
        });
        let hit = hit.filter(|hit| hit.normal.is_finite() && (0.0..=1.0).contains(&hit.fraction));
        hit.map_or((2.0, Vec3::ZERO), |hit| (hit.fraction, hit.normal))
    }
}

/// Reads one word of a table's rows, for lanes that may belong to different instances.
pub(super) struct TableReader<'a> {
    inputs: &'a SimulationInputs<'a>,
    table: usize,
    word: usize,
    /// The last instance, and its column. Unused lanes name an instance that has none.
    current: (u32, &'a [u32]),
}

impl<'a> TableReader<'a> {
    #[inline]
    fn column(&mut self, instance: u32) -> &'a [u32] {
        if instance != self.current.0 {
            self.current = (instance, self.inputs.words(self.table, self.word, instance as usize));
        }
        self.current.1
    }

    /// Asks for the memory of a row. Births read a few rows here and there, in each of many columns.
    #[inline]
    pub(super) fn prefetch(&mut self, instance: u32, row: u32) {
        crate::prefetch::line(self.column(instance).as_ptr().wrapping_add(row as usize));
    }

    /// Replaces each of `rows` with the word in that row, or with 0 if there is no such row.
    #[inline]
    pub(super) fn gather(&mut self, instances: &[u32], rows: &mut [u32]) {
        let read = |column: &[u32], row: u32| column.get(row as usize).copied().unwrap_or(0);
        if instances.iter().fold(0, |bits, instance| bits | (instance ^ instances[0])) == 0 {
            let column = self.column(instances[0]);
            return rows.iter_mut().for_each(|row| *row = read(column, *row));
        }
        for (row, &instance) in rows.iter_mut().zip(instances) {
            *row = read(self.column(instance), *row);
        }
    }
}
