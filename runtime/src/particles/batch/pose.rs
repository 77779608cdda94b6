//! Moves the pose and the parameters that programs read toward what the host has set.
//!
//! Programs see each value at both ends of a substep, and blend them for each birth. Positions are
//! `f32` offsets from the instance's *local origin*, which follows the instance through the world.

use super::{Batch, SharedInputs};
use crate::effect::definition::{Space, column};
use crate::effect::{Type, Value};
use crate::particles::data::Substep;
use crate::particles::emitter::Elements;
use glam::{DVec3, Vec3};

/// An instance this far from its local origin gets a new one, before `f32` becomes too coarse.
const ORIGIN_RANGE: f64 = 2048.0;
/// After a pause, what has moved up to this many times as far as its earlier speed would take it
/// has travelled on. Anything further has been put there.
const RESUMED_SPEED: f32 = 2.0;
/// A scale is measured from a matrix, so it wavers by about this share as the matrix turns.
const SCALE_NOISE: f32 = 1e-5;
/// What a jump adds to the number of the strip. Small multiples of it are far from any row's index.
const NEXT_STRIP: u32 = 0x9e37_79b9;

impl Batch {
    /// Moves a row's pose and parameters one substep toward what the host last set.
    #[inline]
    pub(super) fn blend_to_targets(&mut self, row: usize, substep: &Substep, is_new: bool) {
        let teleports =
            (is_new || !self.travel(row, substep)) && self.blend_pose(row, substep, is_new);
        if !self.plan.definition.parameters.is_empty() {
            self.blend_parameters(row, substep, teleports);
        }
    }

    /// Gives every row the camera's position, if a program reads it.
    #[inline]
    pub(super) fn write_camera(&mut self, camera: DVec3) {
        for (word, column) in self.plan.definition.camera_columns() {
            let bits = Value::Position(camera).words()[word];
            (0..self.instances.len()).for_each(|row| self.rows.set(column, row, bits));
        }
    }

    /// Makes the usual move: all the way, with no jump and no change of scale. For any other it does
    /// nothing, and returns false.
    #[inline(always)]
    fn travel(&mut self, row: usize, substep: &Substep) -> bool {
        let (instance, rows) = (&mut self.instances[row], &mut self.rows);
        let offset = instance.pose.translation - instance.local_origin;
        let before: [f32; column::POSE_WORDS] =
            std::array::from_fn(|n| rows.float(column::POSE + n, row));
        let ([i, j, k, w], [_, _, _, turn @ .., scale]) = (instance.pose.rotation, before);
        let is_usual = !(instance.teleports || instance.resumes)
            && substep.blend >= 1.0
            && instance.pose.scale == scale
            && offset.to_array().iter().all(|part| part.abs() <= ORIGIN_RANGE)
            && turn[0] * i + turn[1] * j + turn[2] * k + turn[3] * w > 0.0;
        if is_usual {
            instance.changing_steps -= 1;
            let Vec3 { x, y, z } = offset.as_vec3();
            for (n, now) in [x, y, z, i, j, k, w, scale].into_iter().enumerate() {
                rows.set(column::POSE_BEFORE + n, row, before[n].to_bits());
                rows.set(column::POSE + n, row, now.to_bits());
            }
        }
        is_usual
    }

    /// Makes any move, and returns whether it is a teleport.
    #[inline(never)]
    fn blend_pose(&mut self, row: usize, substep: &Substep, is_new: bool) -> bool {
        let instance = &self.instances[row];
        let is_far =
            (instance.pose.translation - instance.local_origin).abs().max_element() > ORIGIN_RANGE;
        let teleports =
            is_new || instance.teleports || (instance.resumes && self.has_jumped(row, substep));
        if is_new || is_far {
            self.move_local_origin(row);
        }
        let (instance, rows) = (&mut self.instances[row], &mut self.rows);
        let blend = if teleports { 1.0 } else { substep.blend };
        instance.changing_steps =
            if blend < 1.0 { 2 } else { instance.changing_steps.saturating_sub(1) };

        let columns = column::POSE..column::POSE + column::POSE_WORDS;
        let [x, y, z, turn @ .., scale]: [f32; column::POSE_WORDS] =
            std::array::from_fn(|n| rows.float(column::POSE + n, row));
        let mut position = (instance.pose.translation - instance.local_origin).as_vec3();
        let (mut rotation, mut size) = (instance.pose.rotation, instance.pose.scale);
        let breaks = teleports && !is_new && position != Vec3::new(x, y, z);
        // No pose lies between a mirrored one and one that is not.
        let snaps = teleports || instance.resumes || (size < 0.0) != (scale < 0.0);
        // Of the two quaternions for a rotation, the nearer one blends the short way round.
        if !teleports && turn.iter().zip(rotation).map(|(a, b)| a * b).sum::<f32>() < 0.0 {
            rotation = rotation.map(|part| -part);
        }
        if blend < 1.0 {
            position = Vec3::new(x, y, z).lerp(position, blend);
        }
        if blend < 1.0 && !snaps {
            let mixed: [f32; 4] =
                std::array::from_fn(|n| turn[n] + (rotation[n] - turn[n]) * blend);
            let length = mixed.iter().map(|part| part * part).sum::<f32>().sqrt();
            (rotation, size) = (mixed.map(|part| part / length), scale + (size - scale) * blend);
        }
        let [i, j, k, w] = rotation;
        let pose = [position.x, position.y, position.z, i, j, k, w, size].map(f32::to_bits);
        rows.copy(columns.clone(), column::POSE_BEFORE, row);
        rows.set_all(columns.clone(), row, &pose);
        if snaps {
            let first = if teleports { 0 } else { 3 };
            rows.copy(columns.start + first..columns.end, column::POSE_BEFORE + first, row);
        }
        if (size.abs() - scale.abs()).abs() > SCALE_NOISE * scale.abs() {
            let pools = self.pools.iter_mut().zip(&self.plan.definition.emitters);
            pools.filter(|it| it.1.keeps_scale).for_each(|it| it.0.end_scale(row, scale.abs()));
        }
        if breaks {
            self.forget_move(row);
            self.break_ribbons(row);
        }
        teleports
    }

    fn blend_parameters(&mut self, row: usize, substep: &Substep, teleports: bool) {
        let (instance, rows) = (&self.instances[row], &mut self.rows);
        // A retrigger's bursts come at the start of the substep, and must see the new parameters.
        let teleports = teleports || instance.resumes || self.clocks.get(row).clock_before == 0.0;
        let blend = if teleports { 1.0 } else { substep.blend };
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

    /// Whether an instance that resumes is too far from its last place to have travelled there.
    #[cold]
    fn has_jumped(&self, row: usize, substep: &Substep) -> bool {
        let instance = &self.instances[row];
        let [before, now] = [column::POSE_BEFORE, column::POSE]
            .map(|pose| Vec3::from([0, 1, 2].map(|axis| self.rows.float(pose + axis, row))));
        let target = (instance.pose.translation - instance.local_origin).as_vec3();
        // A fixed step's move is one of the game's, since those of a pause are not noted.
        let in_steps = self.paces.get(row).map_or(0.0, |paces| paces.own.travel.length());
        let most = (before.distance(now) * resumed_ratio(substep)).max(in_steps * RESUMED_SPEED);
        target.distance(now) * substep.blend > most
    }

    /// Starts afresh those rows of an instance's arrays that have been put elsewhere during a pause.
    #[cold]
    #[inline(never)]
    pub(super) fn settle_tracks(&mut self, row: usize, substep: &Substep, shared: &SharedInputs) {
        let inputs = shared.for_batch(&self.plan, &self.instances, &self.tables);
        let mut has_jumped = false;
        for (pool, emitter) in self.pools.iter_mut().zip(&self.plan.definition.emitters) {
            if let (Some(tracks), Some(table)) =
                (&mut pool.spawner.tracks, emitter.schedule.spawn_from.table())
            {
                let elements = Elements::new(&self.plan.definition, &inputs, table, row);
                let steps = self.paces.get(row).and_then(|it| it.arrays.get(table)?.steps);
                let seconds = steps
                    .map_or(0.0, |it| it.seconds * RESUMED_SPEED * self.instances[row].time_scale);
                let ratio = resumed_ratio(substep);
                has_jumped |=
                    elements.is_some_and(|it| it.settle(&mut tracks[row], ratio, seconds));
            }
        }
        if has_jumped {
            self.break_ribbons(row);
        }
    }

    /// Has an instance's next particles start new strips.
    fn break_ribbons(&mut self, row: usize) {
        if let Some(column) = self.plan.definition.optional(column::STRIP) {
            self.rows.set(column, row, self.rows.get(column, row).wrapping_add(NEXT_STRIP));
        }
    }

    /// The size of an instance's pose at the end of its last substep.
    #[inline]
    pub(super) fn scale(&self, row: usize) -> f32 {
        self.rows.float(column::POSE + column::POSE_WORDS - 1, row).abs()
    }

    /// Puts an instance's local origin where the instance is. Its particles stay where they are in
    /// the world.
    fn move_local_origin(&mut self, row: usize) {
        let instance = &mut self.instances[row];
        let offset = (instance.local_origin - instance.pose.translation).as_vec3();
        instance.local_origin = instance.pose.translation;
        self.rows.set_all(
            column::LOCAL_ORIGIN..column::FIXED,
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

/// How many times as far as in its last substep something can travel in the first after a pause.
fn resumed_ratio(substep: &Substep) -> f32 {
    if substep.last_seconds > 0.0 {
        RESUMED_SPEED * substep.seconds / substep.last_seconds
    } else {
        0.0
    }
}
