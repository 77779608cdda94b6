//! What an instance publishes after each frame, for the game thread to read while it is in flight.

use super::Batch;
use crate::effect::definition::{BoundsMode, Emitter, Space};
use crate::math::{Bounds, Transform, WorldBounds};
use crate::particles::data::{Instance, Pose, Status};
use glam::{DVec3, Vec3};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Summary {
    /// The centre of its bounds.
    center: DVec3,
    /// Negative if there are no bounds.
    half_extent: Vec3,
    pub(crate) age: f32,
    /// How many it has on the CPU.
    pub(crate) particles: u32,
    pub(crate) status: Status,
}

impl Summary {
    /// The summary of an instance that has not stepped.
    pub(crate) fn idle(status: Status) -> Self {
        Self { center: DVec3::ZERO, half_extent: Vec3::NEG_ONE, age: 0.0, particles: 0, status }
    }

    pub(crate) fn bounds(&self) -> Option<WorldBounds> {
        let half_extent = self.half_extent.as_dvec3();
        (half_extent.x >= 0.0).then_some(WorldBounds { center: self.center, half_extent })
    }
}

impl Batch {
    /// Lists every row's summary, for the slot to publish.
    pub(super) fn summarize_all(&mut self) {
        let mut summaries = std::mem::take(&mut self.summaries);
        let ages = self.clocks.blocks.iter().flat_map(|block| &block.age);
        let alone = |(instance, &age): (&Instance, &f64)| Summary {
            age: age as f32,
            ..Summary::idle(instance.status)
        };
        summaries.extend(self.instances.iter().zip(ages).map(alone));
        self.add_particles(0, &mut summaries);
        self.summaries = summaries;
    }

    pub(crate) fn summarize(&self, row: usize) -> Summary {
        let age = self.clocks.get(row).age as f32;
        let mut summary = [Summary { age, ..Summary::idle(self.instances[row].status) }];
        self.add_particles(row, &mut summary);
        summary[0]
    }

    /// Adds each emitter's count and bounds to the summaries of the rows from `first` on.
    fn add_particles(&self, first: usize, summaries: &mut [Summary]) {
        let is_fixed = matches!(self.plan.definition.bounds_mode, BoundsMode::Fixed { .. });
        for (emitter, pool) in self.pools.iter().enumerate() {
            let bounds_of = self.bounds_of(emitter);
            let rows = (first..).zip(&mut *summaries);
            for (row, summary) in rows.filter(|it| it.1.status != Status::Complete) {
                summary.particles += pool.len(row) as u32;
                let has_bounds = if is_fixed { emitter == 0 } else { pool.drawn(row) > 0 };
                if has_bounds {
                    let more = bounds_of(row);
                    let all = summary.bounds().map_or(more, |bounds| bounds.union(&more));
                    (summary.center, summary.half_extent) = (all.center, all.half_extent.as_vec3());
                }
            }
        }
    }

    /// From an emitter's space to the world.
    #[inline]
    pub(super) fn emitter_to_world(&self, row: usize, emitter: usize) -> Transform {
        match self.plan.definition.emitters[emitter].space {
            Space::World => Transform::from_translation(self.instances[row].local_origin),
            Space::Local => self.instances[row].pose.transform(),
        }
    }

    /// Gives the bounds of an emitter in any row that has particles. They hold all that its renderers
    /// draw, however that is turned.
    #[inline(always)]
    pub(crate) fn bounds_of(&self, emitter: usize) -> impl Fn(usize) -> WorldBounds {
        let (effect, pool) = (&*self.plan.definition, &self.pools[emitter]);
        let (drawn, mode) = (self.plan.emitters[emitter].radius(), effect.bounds_mode);
        let is_local = effect.emitters[emitter].space == Space::Local;
        #[inline(always)]
        move |row| {
            let instance = &self.instances[row];
            let margin = match mode {
                BoundsMode::Measured { margin } => margin,
                BoundsMode::Fixed { min, max } => {
                    return placed(Bounds::from_min_max(min, max), &instance.pose);
                }
            };
            let measured = pool.bounds(row);
            let centers = Bounds::from_min_max(measured.min, measured.max);
            // A velocity in world space has the instance's scale in it already.
            let (mut bounds, size_scale, speed_scale) = if is_local {
                let scale = instance.pose.scale.abs();
                (placed(centers, &instance.pose), scale, scale)
            } else {
                let center = instance.local_origin + centers.center.as_dvec3();
                let present = self.size_factor(row, emitter);
                let largest = pool
                    .birth_scales(row)
                    .map_or(present, |it| it.scales().fold(present, f32::max));
                (WorldBounds { center, half_extent: centers.half_extent.as_dvec3() }, largest, 1.0)
            };
            if drawn.per_speed > 0.0 {
                bounds.half_extent +=
                    drawn.of_stretch(measured.speed_squared) * f64::from(speed_scale);
            }
            bounds.half_extent += f64::from((measured.size * drawn.per_size + margin) * size_scale);
            bounds
        }
    }

    /// What the sizes of an emitter's newest particles are multiplied by in their records.
    #[inline]
    pub(super) fn size_factor(&self, row: usize, emitter: usize) -> f32 {
        match &self.plan.definition.emitters[emitter] {
            Emitter { space: Space::Local, .. } => 1.0,
            Emitter { keeps_scale: true, .. } => self.scale(row),
            _ => self.instances[row].pose.scale.abs(),
        }
    }
}

/// Kept out of line, so that the usual case in world space stays short.
#[inline(never)]
fn placed(bounds: Bounds, pose: &Pose) -> WorldBounds {
    bounds.transformed(&pose.transform())
}
