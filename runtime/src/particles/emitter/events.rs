//! Births, deaths and collisions: as other emitters read them, and as the host does.

use crate::effect::ParticleEventKind;
use crate::effect::definition::{Emitter, ID_COLUMN, Word};
use crate::particles::data::{Columns, InstanceId, LANES};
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
    /// The point of a collision. For a death in an emitter with a collider or a kill volume, the
    /// place of the death. Otherwise, where the particle was at the end of the step.
    pub position: DVec3,
    /// Its velocity then, along the world's axes. For a collision it is the one after the bounce.
    pub velocity: Vec3,
    /// The unit normal of the surface that it collided with, or zero for any other event.
    pub normal: Vec3,
    /// The instance's [user data](crate::particles::Effects::set_user_data) when the event was
    /// published. It is zero if the instance was released while it was in flight.
    pub user_data: u64,
    /// It orders the events of one instance.
    pub(crate) sequence: usize,
}

/// One event. The order of the fields is the order of events.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct EventRecord {
    pub(crate) row: u32,
    pub(crate) kind: ParticleEventKind,
    /// The particle's id.
    pub(crate) id: u32,
    /// Where the copy of the particle starts in [`EventRecords::words`].
    pub(crate) first: usize,
}

/// One substep's events, each with a copy of its particle.
#[derive(Debug, Default)]
pub(crate) struct EventRecords {
    pub(crate) list: Vec<EventRecord>,
    pub(crate) words: Vec<u32>,
}

impl EventRecords {
    pub(crate) fn clear(&mut self) {
        self.list.clear();
        self.words.clear();
    }

    /// Records each kind of event for the lanes of `vector` that its mask names.
    pub(super) fn add_flagged(
        &mut self,
        emitter: &Emitter,
        row: u32,
        columns: &Columns,
        vector: usize,
        events: &[(ParticleEventKind, u16)],
    ) {
        for &(kind, lanes) in
            events.iter().filter(|(kind, lanes)| *lanes != 0 && emitter.recorded.contains(kind))
        {
            let flagged = (0..LANES).filter(|lane| lanes >> lane & 1 == 1);
            for particle in flagged.map(|lane| vector * LANES + lane) {
                // A particle whose position is not finite can neither spawn others nor be reported.
                if (0..3).all(|axis| columns.float(axis, particle).is_finite()) {
                    let id = columns.get(ID_COLUMN, particle);
                    self.list.push(EventRecord { row, kind, id, first: self.words.len() });
                    self.words
                        .extend((0..emitter.columns).map(|column| columns.get(column, particle)));
                }
            }
        }
    }

    pub(super) fn take_from(&mut self, other: &mut Self) {
        let offset = self.words.len();
        self.list
            .extend(other.list.drain(..).map(|r| EventRecord { first: r.first + offset, ..r }));
        self.words.append(&mut other.words);
    }
}

/// The three words of a vector attribute, from a particle's columns.
pub(crate) fn read_vec3(words: &[Word], column: impl Fn(usize) -> u32) -> Vec3 {
    Vec3::from([0, 1, 2].map(|axis| f32::from_bits(words[axis].read(&column))))
}
