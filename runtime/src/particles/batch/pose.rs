//! Moves the pose and the parameters that programs read toward what the host has set.
//!
//! Programs see each value at both ends of a substep, and blend them for each birth. Positions are
//! `f32` offsets from the instance's *local origin*, which follows the instance through the world.

use super::Batch;
use crate::effect::definition::{Space, column};
use crate::effect::{Type, Value};
use glam::Vec3;

/// An instance this far from its local origin gets a new one, before `f32` becomes too coarse.
const ORIGIN_RANGE: f64 = 2048.0;

impl Batch {
    /// Moves a row's pose and parameters the fraction `blend` of the way to what the host last set.
    #[inline]
    pub(super) fn blend_to_targets(&mut self, row: usize, blend: f32, is_new: bool) {
        let instance = &self.instances[row];
        if is_new
            || (instance.pose.translation - instance.local_origin).abs().max_element()
                > ORIGIN_RANGE
        {
            self.move_local_origin(row);
        }
        let (instance, rows) = (&mut self.instances[row], &mut self.rows);
        let teleports = is_new || instance.teleports;
        let blend = if teleports { 1.0 } else { blend };
        instance.changing_steps =
            if blend < 1.0 { 2 } else { instance.changing_steps.saturating_sub(1) };

        let columns = column::POSE..column::POSE + column::POSE_WORDS;
        let [x, y, z, turn @ .., scale]: [f32; column::POSE_WORDS] =
            std::array::from_fn(|n| rows.float(column::POSE + n, row));
        let mut position = (instance.pose.translation - instance.local_origin).as_vec3();
        let (mut rotation, mut size) = (instance.pose.rotation, instance.pose.scale);
        // Of the two quaternions for a rotation, the nearer one blends the short way round.
        if !teleports && turn.iter().zip(rotation).map(|(a, b)| a * b).sum::<f32>() < 0.0 {
            rotation = rotation.map(|part| -part);
        }
        if blend < 1.0 {
            position = Vec3::new(x, y, z).lerp(position, blend);
            let mixed: [f32; 4] =
                std::array::from_fn(|n| turn[n] + (rotation[n] - turn[n]) * blend);
            let length = mixed.iter().map(|part| part * part).sum::<f32>().sqrt();
            (rotation, size) = (mixed.map(|part| part / length), scale + (size - scale) * blend);
        }
        let [i, j, k, w] = rotation;
        let pose = [position.x, position.y, position.z, i, j, k, w, size].map(f32::to_bits);
        rows.copy(columns.clone(), column::POSE_BEFORE, row);
        rows.set_all(columns.clone(), row, &pose);
        if teleports {
            rows.copy(columns, column::POSE_BEFORE, row);
        }

        // A retrigger's bursts come at the start of the substep, and must see the new parameters.
        let teleports = teleports || instance.clock_before == 0.0;
        let blend = if teleports { 1.0 } else { blend };
        for parameter in &self.plan.definition.parameters {
            let (wanted, now) = (parameter.wanted(), parameter.now());
            rows.copy(
                if teleports { wanted.clone() } else { now.clone() },
                parameter.before().start,
                row,
            );
            if blend < 1.0 {
                let read = |first: usize| {
                    Value::from_words(parameter.default.ty(), |n| rows.get(first + n, row))
                };
                let between = read(now.start).toward(read(wanted.start), blend);
                rows.set_all(now, row, &between.words());
            } else {
                rows.copy(wanted, now.start, row);
            }
        }
    }

    /// Puts an instance's local origin where the instance is. Its particles stay where they are in
    /// the world.
    fn move_local_origin(&mut self, row: usize) {
        let instance = &mut self.instances[row];
        let offset = (instance.local_origin - instance.pose.translation).as_vec3();
        instance.local_origin = instance.pose.translation;
        self.rows.set_all(
            column::ANCHOR..column::FIXED,
            row,
            &Value::Position(instance.local_origin).words(),
        );
        for axis in 0..3 {
            let moved = self.rows.float(column::POSE + axis, row) + offset[axis];
            self.rows.set(column::POSE + axis, row, moved.to_bits());
        }
        for (pool, emitter) in self.pools.iter_mut().zip(&self.plan.definition.emitters) {
            let points = emitter
                .attributes
                .iter()
                .filter(|a| a.ty == Type::Position && emitter.space == Space::World);
            let words = points.flat_map(|point| point.words.iter().zip(offset.to_array()));
            pool.translate(row, words.filter_map(|(word, offset)| Some((word.column()?, offset))));
        }
    }
}
