//! What an instance publishes after each frame, for the game thread to read while it is in flight.

use super::Batch;
use crate::effect::definition::{BoundsMode, Emitter, Space};
use crate::math::{Bounds, Transform, WorldBounds};
use crate::particles::data::Status;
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
    #[inline]
    pub(crate) fn summarize(&self, row: usize) -> Summary {
        let instance = &self.instances[row];
        let mut summary =
            Summary { age: self.clocks.get(row).age as f32, ..Summary::idle(instance.status) };
        if instance.status == Status::Complete {
            return summary;
        }
        let mut bounds: Option<WorldBounds> = None;
        for (emitter, pool) in self.pools.iter().enumerate() {
            let particles = pool.len(row);
            summary.particles += particles as u32;
            if particles > 0 || pool.short_bursts.copies(row).len() > 0 {
                let more = self.bounds(row, emitter);
                bounds = Some(bounds.map_or(more, |bounds| bounds.union(&more)));
            }
        }
        if let BoundsMode::Fixed { .. } = self.plan.definition.bounds_mode {
            bounds = Some(self.bounds(row, 0));
        }
        if let Some(bounds) = bounds {
            (summary.center, summary.half_extent) = (bounds.center, bounds.half_extent.as_vec3());
        }
        summary
    }

    /// From an emitter's space to the world.
    #[inline]
    pub(super) fn emitter_to_world(&self, row: usize, emitter: usize) -> Transform {
        match self.plan.definition.emitters[emitter].space {
            Space::World => Transform::from_translation(self.instances[row].local_origin),
            Space::Local => self.instances[row].pose.transform(),
        }
    }

    /// The bounds of an emitter that has particles. They hold all that its renderers draw, however
    /// that is turned.
    #[inline(always)]
    pub(crate) fn bounds(&self, row: usize, emitter: usize) -> WorldBounds {
        let (effect, instance) = (&self.plan.definition, &self.instances[row]);
        let margin = match effect.bounds_mode {
            BoundsMode::Measured { margin } => margin,
            BoundsMode::Fixed { min, max } => {
                return Bounds::from_min_max(min, max).transformed(&instance.pose.transform());
            }
        };
        let measured = self.pools[emitter].bounds(row);
        let centers = Bounds::from_min_max(measured.min, measured.max);
        let mut bounds = match effect.emitters[emitter].space {
            Space::World => WorldBounds {
                center: instance.local_origin + centers.center.as_dvec3(),
                half_extent: centers.half_extent.as_dvec3(),
            },
            Space::Local => centers.transformed(&instance.pose.transform()),
        };
        let drawn = self.plan.emitters[emitter].radius();
        if drawn.per_speed > 0.0 {
            // A velocity in world space has the instance's scale in it already.
            let is_local = effect.emitters[emitter].space == Space::Local;
            let scale = if is_local { instance.pose.scale.abs() } else { 1.0 };
            bounds.half_extent += drawn.of_stretch(measured.speed_squared) * f64::from(scale);
        }
        let radius = measured.size * drawn.per_size + margin;
        let scale = match effect.emitters[emitter].space {
            Space::World => {
                let earlier = self.pools[emitter].birth_scales(row);
                let present = self.size_factor(row, emitter);
                earlier.map_or(present, |earlier| earlier.scales().fold(present, f32::max))
            }
            Space::Local => instance.pose.scale.abs(),
        };
        bounds.half_extent += f64::from(radius * scale);
        bounds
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
