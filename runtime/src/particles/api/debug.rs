//! Shows instances to the person who is debugging them.

use super::Effects;
use crate::particles::data::{EffectError, InstanceId};
use glam::{DVec3, Quat};
use std::fmt::Write;

use crate::math::Transform;
use crate::scene::{Primitive, Scene, SceneError, ViewId};

/// The width of a box's edges, as a share of its distance from the camera.
const EDGE_WIDTH: f64 = 0.003;

impl Effects {
    /// Outlines every instance's bounds in one view, for the next packet alone. Each edge is a dynamic
    /// primitive: `cube`, whose mesh is [`Mesh::cube`](crate::scene::Mesh::cube), stretched.
    pub fn draw_bounds(
        &self,
        scene: &mut Scene,
        view: ViewId,
        cube: Primitive,
    ) -> Result<(), SceneError> {
        // The scene refuses a stale view as soon as it is given an edge.
        let eye = scene.view(view).map_or(DVec3::ZERO, |view| view.position);
        for bounds in self.instances().filter_map(|instance| self.bounds(instance)) {
            let width = EDGE_WIDTH * bounds.center.distance(eye);
            for axis in 0..3 {
                let [along, a, b] =
                    [0, 1, 2].map(|n| DVec3::AXES[(axis + n) % 3] * bounds.half_extent);
                let size = (2.0 * along + width).as_vec3();
                for offset in [a + b, a - b, b - a, -a - b] {
                    let edge = Transform::new(bounds.center + offset, Quat::IDENTITY, size);
                    scene.add_dynamic(view, cube, edge)?;
                }
            }
        }
        Ok(())
    }

    /// An instance's state, as text for a person: its system attributes, its emitters' counts, and
    /// every attribute of up to `particles` particles in each. It is refused while the instance is in flight.
    pub fn dump(&self, id: InstanceId, particles: usize) -> Result<String, EffectError> {
        let (batch, row) = self.idle_batch(id)?;
        let (effect, instance) = (&batch.plan.definition, &batch.instances[row]);
        let mut text = String::new();
        let mut line = |depth: usize, line: std::fmt::Arguments<'_>| {
            writeln!(text, "{}{line}", "  ".repeat(depth)).expect("a string takes any text");
        };
        let (status, age, at) =
            (instance.status, batch.clocks.get(row).age, instance.pose.translation);
        let paused = if instance.paused { ", paused" } else { "" };
        line(0, format_args!("{id:?}: {status:?}{paused}, {age:.3} s old, at {at}"));
        if let Some(bounds) = self.bounds(id) {
            line(1, format_args!("bounds: {:.3} to {:.3}", bounds.min(), bounds.max()));
        }
        for name in effect.system_attributes.iter().map(|attribute| &attribute.name) {
            line(1, format_args!("system.{name}: {:?}", self.system_value(id, name)?));
        }
        for (index, emitter) in effect.emitters.iter().enumerate() {
            if batch.plan.gpu.runs_on_gpu(index) {
                let report = self.gpu_reports(Some(id)).find(|report| report.emitter == index);
                let counts = report.map_or("not reported".into(), |it| {
                    format!("{} alive, {} dropped", it.particles, it.dropped)
                });
                line(1, format_args!("emitter {}, on the GPU: {counts}", emitter.name));
                continue;
            }
            let live = self.particles(id, &emitter.name)?;
            let (name, alive, dropped) = (&emitter.name, live.len(), live.dropped());
            line(1, format_args!("emitter {name}: {alive} alive, {dropped} dropped"));
            for attribute in emitter.attributes.iter().filter(|_| alive.min(particles) > 0) {
                let values: Vec<_> = live.values(&attribute.name)?.take(particles).collect();
                line(2, format_args!("{}: {values:?}", attribute.name));
            }
        }
        Ok(text)
    }
}
