//! What the game thread knows of an instance, also while the instance is in flight.

use super::batch::Batch;
use super::instance::Status;
use crate::effect::definition::{Extent, Space};
use crate::math::{Bounds, Transform, WorldBounds};
use glam::{DVec3, Vec3};

#[derive(Clone, Copy, Debug)]
pub(super) struct Summary {
    center: DVec3,
    /// Negative if there are no bounds.
    half_extent: Vec3,
    pub(super) age: f32,
    pub(super) particles: u32,
    pub(super) status: Status,
}

impl Summary {
    pub(super) fn idle(status: Status) -> Self {
        Self { center: DVec3::ZERO, half_extent: Vec3::NEG_ONE, age: 0.0, particles: 0, status }
    }

    pub(super) fn bounds(&self) -> Option<WorldBounds> {
        let half_extent = self.half_extent.as_dvec3();
        (half_extent.x >= 0.0).then_some(WorldBounds { center: self.center, half_extent })
    }
}

impl Batch {
    #[inline]
    pub(super) fn summarize(&self, row: usize) -> Summary {
        let instance = &self.instances[row];
        let mut summary = Summary { age: instance.age as f32, ..Summary::idle(instance.status) };
        if instance.status == Status::Complete {
            return summary;
        }
        let mut bounds: Option<WorldBounds> = None;
        for (emitter, pool) in self.pools.iter().enumerate() {
            let particles = pool.len(row);
            summary.particles += particles as u32;
            if particles > 0 {
                let more = self.bounds(row, emitter);
                bounds = Some(bounds.map_or(more, |bounds| bounds.union(&more)));
            }
        }
        if let Extent::Fixed { .. } = self.plan.definition.extent {
            bounds = Some(self.bounds(row, 0));
        }
        if let Some(bounds) = bounds {
            (summary.center, summary.half_extent) = (bounds.center, bounds.half_extent.as_vec3());
        }
        summary
    }

    /// From an emitter's space to the world.
    #[inline]
    pub(super) fn frame(&self, row: usize, emitter: usize) -> Transform {
        match self.plan.definition.emitters[emitter].space {
            Space::World => Transform::from_translation(self.instances[row].anchor),
            Space::Local => self.instances[row].pose.transform(),
        }
    }

    /// The bounds of an emitter that has particles. They hold a square of each one's size, however
    /// it is turned.
    #[inline]
    pub(super) fn bounds(&self, row: usize, emitter: usize) -> WorldBounds {
        let (effect, instance) = (&self.plan.definition, &self.instances[row]);
        let margin = match effect.extent {
            Extent::Measured { margin } => margin,
            Extent::Fixed { min, max } => {
                return Bounds::from_min_max(min, max).transformed(&instance.pose.transform());
            }
        };
        let reach = self.pools[emitter].reach(row);
        let centers = Bounds::from_min_max(reach.min, reach.max);
        let mut bounds = match effect.emitters[emitter].space {
            Space::World => WorldBounds {
                center: instance.anchor + centers.center.as_dvec3(),
                half_extent: centers.half_extent.as_dvec3(),
            },
            Space::Local => centers.transformed(&instance.pose.transform()),
        };
        let radius = reach.size * std::f32::consts::FRAC_1_SQRT_2 + margin;
        bounds.half_extent += f64::from(radius * instance.pose.scale);
        bounds
    }
}
