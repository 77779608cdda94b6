//! Follows the rows of an array from substep to substep, for `Distance` and `InheritVelocity`.

use crate::effect::Type;
use crate::effect::definition::Definition;
use crate::effect::ir::TRAVEL_WORDS;
use crate::particles::data::Pace;
use crate::particles::vm::SimulationInputs;
use glam::{DVec3, Vec3};

/// The motion of one element of an array.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Track {
    pub(crate) position: DVec3,
    /// Its columns `epoch` and `identity`. If either changes, it is another thing in the same row.
    identity: [u32; 2],
    /// How far it moved in this substep.
    pub(crate) travel: Vec3,
    /// How far its velocity would take it in this substep. That differs from `travel` if the host
    /// moves it in fixed steps.
    paced: Vec3,
    /// Its velocity, if a fixed step has moved it last.
    velocity: Vec3,
    /// The length of its path up to the start of this substep.
    pub(crate) odometer: f64,
}

impl Track {
    /// The words that births read, as `Input::BirthTravel` numbers them.
    pub(crate) fn words(&self) -> [u32; TRAVEL_WORDS] {
        bytemuck::cast([self.travel, self.paced])
    }
}

/// Where the elements of one instance's table are now.
pub(crate) struct Elements<'a> {
    rows: usize,
    /// The three high parts of their positions, and the three low parts.
    places: [&'a [u32]; 6],
    names: [&'a [u32]; 2],
}

impl<'a> Elements<'a> {
    /// `None` if the table has no positions.
    pub(crate) fn new(
        effect: &Definition,
        inputs: &'a SimulationInputs,
        table: usize,
        row: usize,
    ) -> Option<Self> {
        let declared = &effect.tables[table];
        let place = declared.column("position", Type::Position)?;
        let name =
            |name| declared.column(name, Type::Int).map(|it| inputs.words(table, it.word, row));
        Some(Self {
            rows: inputs.rows(table, row),
            places: std::array::from_fn(|part| inputs.words(table, place.word + part, row)),
            names: ["epoch", "identity"].map(|it| name(it).unwrap_or_default()),
        })
    }

    /// The track of an element that starts where it is now.
    #[inline]
    fn fresh(&self, element: usize) -> Track {
        let read = |words: &[u32]| words.get(element).copied().unwrap_or(0);
        let part = |first: usize| {
            Vec3::from([0, 1, 2].map(|n| f32::from_bits(read(self.places[first + n]))))
        };
        let (position, identity) = (part(0).as_dvec3() + part(3).as_dvec3(), self.names.map(read));
        Track {
            position,
            identity,
            travel: Vec3::ZERO,
            paced: Vec3::ZERO,
            velocity: Vec3::ZERO,
            odometer: 0.0,
        }
    }

    /// Takes the tracks through a substep of so many `seconds`. One whose identity has changed
    /// starts afresh.
    pub(super) fn follow(
        &self,
        tracks: &mut Vec<Track>,
        seconds: f32,
        pace: Pace,
        time_scale: f32,
    ) {
        let covered = pace.steps.map(|steps| steps.total() * time_scale).filter(|&it| it > 0.0);
        tracks.truncate(self.rows);
        for element in 0..self.rows {
            let fresh = self.fresh(element);
            match tracks.get_mut(element) {
                Some(old) if old.identity == fresh.identity => {
                    let odometer = old.odometer + f64::from(old.travel.length());
                    let travel = (fresh.position - old.position).as_vec3();
                    let (paced, velocity) = covered.map_or((travel, Vec3::ZERO), |covered| {
                        let velocity = if pace.is_new { travel / covered } else { old.velocity };
                        (velocity * seconds, velocity)
                    });
                    *old = Track { travel, paced, velocity, odometer, ..fresh };
                }
                Some(old) => *old = fresh,
                None => tracks.push(fresh),
            }
        }
    }

    /// Puts the tracks that have moved over `ratio` times as far as last time, and further than their
    /// velocity takes them in `seconds`, at their new places. Returns whether there was any.
    pub(crate) fn settle(&self, tracks: &mut [Track], ratio: f32, seconds: f32) -> bool {
        let mut has_jumped = false;
        for (element, track) in tracks.iter_mut().enumerate().take(self.rows) {
            let Track { position, identity, .. } = self.fresh(element);
            let most =
                f64::from((track.travel.length() * ratio).max(track.velocity.length() * seconds));
            if identity == track.identity && position.distance(track.position) > most {
                (track.position, has_jumped) = (position, true);
            }
        }
        has_jumped
    }
}
