//! Births, deaths and collisions: as other emitters read them, and as the host does.

use super::InstanceId;
use super::grid::{Grid, LANES};
use crate::effect::ParticleEventKind;
use crate::effect::definition::{Emitter, ID_COLUMN};
use glam::{DVec3, Vec3};

/// Something that happened to a particle of an emitter that has it in its `report` list.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ParticleEvent {
    /// The instance.
    pub instance: InstanceId,
    /// The emitter's place in its effect's list.
    pub emitter: usize,
    /// What happened.
    pub kind: ParticleEventKind,
    /// The particle's `id`.
    pub particle: u32,
    /// Where the particle was at the end of the step.
    pub position: DVec3,
    /// Its velocity then, along the world's axes.
    pub velocity: Vec3,
    /// Its place among the events of its instance.
    pub(super) sequence: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Record {
    pub(super) row: u32,
    pub(super) kind: ParticleEventKind,
    pub(super) id: u32,
    /// Where the particle's columns start in [`Records::words`].
    pub(super) first: usize,
}

/// One step's events, each with a copy of its particle.
#[derive(Debug, Default)]
pub(super) struct Records {
    pub(super) list: Vec<Record>,
    pub(super) words: Vec<u32>,
}

impl Records {
    pub(super) fn clear(&mut self) {
        self.list.clear();
        self.words.clear();
    }

    /// Records each kind of event for the lanes of `vector` that its mask names.
    pub(super) fn add_flagged(
        &mut self,
        emitter: &Emitter,
        row: u32,
        grid: &Grid,
        vector: usize,
        events: &[(ParticleEventKind, u16)],
    ) {
        for &(kind, lanes) in
            events.iter().filter(|(kind, lanes)| *lanes != 0 && emitter.recorded.contains(kind))
        {
            let flagged = (0..LANES).filter(|lane| lanes >> lane & 1 == 1);
            for particle in flagged.map(|lane| vector * LANES + lane) {
                // What has no place cannot spawn anything there, or be shown.
                if (0..3).all(|axis| grid.float(axis, particle).is_finite()) {
                    let id = grid.get(ID_COLUMN, particle);
                    self.list.push(Record { row, kind, id, first: self.words.len() });
                    self.words
                        .extend((0..emitter.columns).map(|column| grid.get(column, particle)));
                }
            }
        }
    }

    pub(super) fn take_from(&mut self, other: &mut Self) {
        let offset = self.words.len();
        self.list.extend(other.list.drain(..).map(|r| Record { first: r.first + offset, ..r }));
        self.words.append(&mut other.words);
    }
}
