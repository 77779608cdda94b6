//! The `plain-loop` baseline: feed, write and push on one thread, with each unit in its own slot.
//!
//! It checks nothing, and keeps no ids, identities, cooldowns or dirty marks. It leaves the error of
//! the last prediction to its effect, which would have to remember that for itself.

use framewright::fx::FxState;
use framewright::glam::{DVec3, Quat, Vec3};

use super::army::Army;

const BATCH: usize = 8192;

/// An array for each of these fields, and a way to copy them all.
macro_rules! arrays {
    ($($name:ident: $ty:ty),*) => {
        struct Arrays {
            $($name: Vec<$ty>),*
        }

        impl Arrays {
            fn new(slots: usize) -> Self {
                Self { $($name: vec![<$ty>::default(); slots]),* }
            }

            fn copy_from(&mut self, other: &Self) {
                $(self.$name.copy_from_slice(&other.$name);)*
            }
        }
    };
}
arrays!(
    places: DVec3, turns: Quat, velocities: Vec3, angular_velocities: Vec3,
    offsets: Vec3, rotations: Quat, scales: f32, styles: u16, flags: [bool; 2]
);

impl Arrays {
    fn write(&mut self, rows: &[FxState]) {
        for (slot, row) in rows.iter().enumerate() {
            if let Some(parent) = &row.parent {
                (self.places[slot], self.turns[slot]) = (parent.position, parent.rotation);
                (self.velocities[slot], self.angular_velocities[slot]) =
                    (parent.velocity, parent.angular_velocity);
            }
            (self.offsets[slot], self.rotations[slot]) = (row.position.as_vec3(), row.rotation);
            (self.scales[slot], self.styles[slot]) = (row.scale, row.style);
            self.flags[slot] = [row.parent.is_some(), row.hidden];
        }
    }
}

pub(super) struct Plain {
    pub(super) army: Army,
    rows: Vec<FxState>,
    /// For each batch, its own arrays and its effect's.
    batches: Vec<[Arrays; 2]>,
    /// This step's bursts.
    bursts: Vec<(DVec3, Quat, f32, [u16; 2])>,
}

impl Plain {
    pub(super) fn new(army: Army) -> Self {
        let rows: Vec<_> = (0..army.len()).map(|unit| army.state(unit)).collect();
        let batches = rows.chunks(BATCH).map(|rows| [0; 2].map(|_| Arrays::new(rows.len())));
        Self { army, batches: batches.collect(), rows, bursts: Vec::new() }
    }

    pub(super) fn tick(&mut self) {
        let army = &self.army;
        army.replaced.iter().for_each(|&unit| self.rows[unit] = army.state(unit));
        for (unit, row) in self.rows.iter_mut().enumerate() {
            row.parent = Some(army.body(unit));
        }
        for (rows, [own, pushed]) in self.rows.chunks(BATCH).zip(&mut self.batches) {
            own.write(rows);
            pushed.copy_from(own);
        }
        let poses = army.firing.iter().map(|&unit| army.pose(unit, 0.0));
        self.bursts.clear();
        self.bursts.extend(poses.map(|(place, turn)| (place, turn, 1.0, [0, 0])));
    }

    pub(super) fn check(&self) {
        let pushed = self.batches.iter().flat_map(|[_, pushed]| &pushed.places);
        assert!(pushed.eq(&self.army.positions) && self.bursts.len() == self.army.len() / 100);
    }
}
