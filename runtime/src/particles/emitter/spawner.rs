//! Works out how many particles each instance spawns in a substep, and when in the substep.
//!
//! It looks only at clocks and at the instance's values, never at the emitter's own particles, and
//! a [`Spawn`] describes any number of births in a few words. So it serves CPU and GPU emitters
//! alike.
//!
//! A *moment* is a time within the substep, from 0 to 1. An *element* is a row of the table that
//! the emitter spawns for, and a *carry* is the fraction of a particle that is left over for later.

use super::context::EmitterContext;
use super::events::EventRecords;
use super::parents::{Parent, Parents};
use super::tracks::{Elements, Track};
use crate::effect::definition::{Definition, Emitter, SpawnFrom, SpawnRule, TableKind, column};
use crate::effect::fx::slot::BLOCK;
use crate::effect::ir::Input;
use crate::particles::data::{Columns, Status};
use glam::Vec3;
use std::ops::Range;

/// Births that are evenly spaced in time. Birth `k` has the id `first_id + k`, belongs to element
/// `element + k % elements`, and happens at `moment + k / elements * spacing`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spawn {
    pub(crate) row: u32,
    pub(crate) count: u32,
    pub(crate) first_id: u32,
    pub(crate) moment: f32,
    pub(crate) spacing: f32,
    /// The first element. For an event, it is where the copy of the event's particle starts, and
    /// for a parent it is the number of its copy.
    pub(crate) element: usize,
    pub(crate) elements: u32,
}

/// Copies of the particles that cause an emitter's births, by their events or as parents.
#[derive(Clone, Copy)]
pub(crate) struct Sources<'a> {
    pub(crate) words: &'a [u32],
    /// What an element is multiplied by, to give the start of its copy.
    pub(crate) stride: usize,
    /// The words in one copy.
    pub(crate) columns: usize,
}

impl<'a> Sources<'a> {
    /// The copies that one spawn reads, end to end.
    pub(crate) fn of(self, spawn: &Spawn) -> &'a [u32] {
        &self.words[spawn.element * self.stride..][..spawn.elements as usize * self.columns]
    }

    /// Those of an emitter that spawns from `origin`. `events` gives any emitter's, by its index.
    pub(crate) fn new(
        effect: &Definition,
        origin: SpawnFrom,
        parent_words: &'a [u32],
        events: impl FnOnce(usize) -> &'a EventRecords,
    ) -> Self {
        let columns = origin.source().map_or(0, |source| effect.emitters[source].columns);
        match origin {
            SpawnFrom::Event { emitter, .. } => {
                Self { words: &events(emitter).words, stride: 1, columns }
            }
            _ => Self { words: parent_words, stride: columns, columns },
        }
    }
}

/// What an emitter remembers of one instance.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SpawnState {
    /// The id of the next birth. Births that are refused for want of capacity use up ids too.
    pub(crate) next_id: u32,
    /// How many births have been refused since the instance last started.
    pub(crate) dropped: u64,
    pub(crate) enabled: bool,
    /// Whether it can still spawn without an event or a particle of another emitter.
    pub(crate) has_more: bool,
}

pub(crate) struct Spawner {
    /// One for each row.
    pub(crate) states: Vec<SpawnState>,
    /// The carry of each row and each of the emitter's spawn modules.
    pub(crate) carries: Vec<f64>,
    /// How many spawn modules the emitter has.
    pub(super) rules: usize,
    /// For each row and element, if the emitter spawns for each element of a table.
    pub(crate) tracks: Option<Vec<Vec<Track>>>,
    /// The same as `carries`, but with one for each slot, if the emitter spawns for an array of FX.
    pub(crate) slot_carries: Vec<Vec<[f32; BLOCK]>>,
    has_slots: bool,
    /// This substep's births, by row.
    pub(crate) spawns: Vec<Spawn>,
    /// Copies of the parents of those births, end to end.
    pub(crate) parent_words: Vec<u32>,
    /// Working memory: the parents in one instance that have births.
    pub(super) due_parents: Vec<Parent>,
}

/// Steps are rounded to `f32`, so a particle that is due exactly at the end of one may seem just short.
const SLACK: f64 = 1e-4;
/// A step that spans more loops than this fires the bursts of only the last so many.
const MOST_LOOPS: f64 = 1024.0;

/// A substep of one instance, on the clock of one emitter.
struct Window {
    row: usize,
    start: f64,
    end: f64,
    /// The length of the substep.
    seconds: f64,
    /// The seconds in one loop of the emitter.
    duration: f64,
    loops: f64,
    elements: Range<usize>,
}

impl Window {
    fn moment(&self, time: f64) -> f64 {
        (time - self.start) / (self.end - self.start)
    }

    /// The part of the step in which the emitter runs, as moments.
    fn running(&self) -> Range<f64> {
        let last = self.duration * self.loops;
        if self.start >= 0.0 && self.end <= last {
            return 0.0..1.0;
        }
        self.moment(0.0).clamp(0.0, 1.0)..self.moment(last).clamp(0.0, 1.0)
    }

    /// How often a burst at `at` in each loop has fired before `time`.
    fn fired(&self, at: f64, time: f64) -> f64 {
        if time > at { ((time - at) / self.duration).ceil().clamp(1.0, self.loops) } else { 0.0 }
    }
}

impl Spawner {
    pub(crate) fn new(emitter: &Emitter) -> Self {
        Self {
            states: Vec::new(),
            carries: Vec::new(),
            rules: emitter.schedule.rules.len(),
            tracks: matches!(emitter.schedule.spawn_from, SpawnFrom::Each { .. }).then(Vec::new),
            slot_carries: Vec::new(),
            has_slots: matches!(emitter.schedule.spawn_from, SpawnFrom::Slots { .. }),
            spawns: Vec::new(),
            parent_words: Vec::new(),
            due_parents: Vec::new(),
        }
    }

    pub(crate) fn add_row(&mut self) {
        self.states.push(SpawnState::default());
        self.carries.resize(self.states.len() * self.rules, 0.0);
        self.tracks.iter_mut().for_each(|tracks| tracks.push(Vec::new()));
        if self.has_slots {
            self.slot_carries.resize_with(self.carries.len(), Vec::new);
        }
    }

    pub(crate) fn slot_carries(&self, row: usize) -> &[Vec<[f32; BLOCK]>] {
        self.slot_carries.get(row * self.rules..(row + 1) * self.rules).unwrap_or_default()
    }

    fn slot_carries_mut(&mut self, row: usize) -> impl Iterator<Item = &mut Vec<[f32; BLOCK]>> {
        self.slot_carries.iter_mut().skip(row * self.rules).take(self.rules)
    }

    pub(crate) fn carries(&self, row: usize) -> &[f64] {
        &self.carries[row * self.rules..][..self.rules]
    }

    /// This step's births in one row.
    pub(crate) fn spawns_of(&self, row: usize) -> &[Spawn] {
        let before = |row| self.spawns.partition_point(|spawn| (spawn.row as usize) < row);
        &self.spawns[before(row)..before(row + 1)]
    }

    pub(crate) fn restart(&mut self, row: usize) {
        self.states[row] =
            SpawnState { enabled: self.states[row].enabled, ..SpawnState::default() };
        self.carries[row * self.rules..][..self.rules].fill(0.0);
        self.tracks.iter_mut().for_each(|tracks| tracks[row].clear());
        self.slot_carries_mut(row).for_each(Vec::clear);
    }

    pub(crate) fn copy_row(&mut self, row: usize, other: &Self, from: usize) {
        self.states[row] = other.states[from];
        let carries = self.carries[row * self.rules..].iter_mut().take(self.rules);
        carries.zip(other.carries(from)).for_each(|(new, old)| *new = *old);
        self.slot_carries_mut(row)
            .zip(other.slot_carries(from))
            .for_each(|(new, old)| new.clone_from(old));
        if let (Some(new), Some(old)) = (&mut self.tracks, &other.tracks) {
            new[row].clone_from(&old[from]);
        }
    }

    /// Lists this step's births, if the emitter spawns on its parents' clocks.
    pub(crate) fn plan_for_parents(&mut self, cx: &EmitterContext, parents: &Parents) {
        self.spawns.clear();
        self.parent_words.clear();
        for row in (0..self.states.len()).filter(|&row| cx.steps(row)) {
            self.plan_children(cx, parents, row);
        }
    }

    /// Lists this step's births. `events` are those of the emitter that this one spawns from.
    pub(crate) fn plan(&mut self, cx: &EmitterContext, effect: &Definition, events: &EventRecords) {
        self.spawns.clear();
        let schedule = &cx.emitter.schedule;
        let each = |row: usize| cx.number(schedule.count, row).round();
        if let SpawnFrom::Event { event, .. } = schedule.spawn_from {
            for record in events.list.iter().filter(|record| record.kind == event) {
                let row = record.row as usize;
                self.push(row, each(row), 1.0, 0.0, record.first..record.first + 1);
            }
            return;
        }
        let table = schedule.spawn_from.table();
        // An emitter that spawns at another's particles goes on in an inactive instance, as they
        // do.
        let follows = table.is_some_and(|t| matches!(effect.tables[t].kind, TableKind::Emitter(_)));
        for (row, instance) in
            cx.inputs.instances.iter().enumerate().filter(|(row, _)| cx.steps(*row))
        {
            let elements = 0..table.map_or(1, |table| cx.inputs.rows(table, row));
            if let (Some(tracks), Some(table)) = (&mut self.tracks, table)
                && let Some(elements) = Elements::new(effect, cx.inputs, table, row)
            {
                let pace = cx.paces.get(row).and_then(|it| it.arrays.get(table)).copied();
                let seconds = cx.rows.float(column::STEP, row);
                elements.follow(
                    &mut tracks[row],
                    seconds,
                    pace.unwrap_or_default(),
                    instance.time_scale,
                );
            }
            let spawns = follows || instance.status == Status::Active;
            let has_more = if let SpawnFrom::Channel { .. } = schedule.spawn_from {
                if spawns && !instance.is_catching_up {
                    self.push(row, each(row), 0.0, 0.0, elements);
                }
                true
            } else if let SpawnFrom::Slots { table } = schedule.spawn_from {
                if spawns {
                    self.plan_slots(cx, effect, table, row);
                }
                true
            } else {
                let delay = cx.number(schedule.delay, row);
                let (start, end) = (instance.clock_before - delay, instance.clock - delay);
                let duration = cx.number(schedule.duration, row);
                let mut seconds = f64::from(cx.rows.float(column::STEP, row));
                // Many steps of a warm-up can be joined, and their length is then too long for `f32`.
                if instance.is_catching_up && seconds > 1.0 {
                    seconds = instance.clock - instance.clock_before;
                }
                let loops = schedule.loops;
                let window = Window { row, start, end, seconds, duration, loops, elements };
                spawns && self.run_rules(cx, &window)
            };
            self.states[row].has_more = has_more && !follows && self.states[row].enabled;
        }
    }

    /// Lists the births of each spawn module. Returns whether any has more to come.
    #[inline]
    fn run_rules(&mut self, cx: &EmitterContext, window: &Window) -> bool {
        let (row, mut has_more) = (window.row, false);
        for (index, rule) in cx.emitter.schedule.rules.iter().enumerate() {
            let amount = match *rule {
                SpawnRule::Burst { count, at } => {
                    has_more |= self.burst(
                        window,
                        cx.number(count, row).round(),
                        cx.number(at, row).max(0.0),
                    );
                    continue;
                }
                SpawnRule::Rate { per_second } => cx.number(per_second, row) * window.seconds,
                SpawnRule::Distance { spacing } if self.tracks.is_some() => {
                    self.space_out_elements(window, cx.number(spacing, row));
                    0.0
                }
                SpawnRule::Distance { spacing } => {
                    let at =
                        |pose: usize| Vec3::from([0, 1, 2].map(|n| cx.rows.float(pose + n, row)));
                    let travel =
                        at(column::POSE).as_dvec3().distance(at(column::POSE_BEFORE).as_dvec3());
                    travel / cx.number(spacing, row)
                }
            };
            let carry = index + row * self.rules;
            self.carries[carry] =
                self.stream(window, self.carries[carry], amount, window.elements.clone());
            has_more |= window.end < window.duration * window.loops;
        }
        has_more
    }

    /// Lists births at a rate of `amount` to a substep, and returns the new carry.
    #[inline]
    fn stream(&mut self, window: &Window, carry: f64, amount: f64, elements: Range<usize>) -> f64 {
        let running = window.running();
        let total = carry + amount * (running.end - running.start);
        if !(total > carry && total.is_finite()) {
            return carry;
        }
        if total + SLACK < 1.0 {
            return total;
        }
        let count = (total + SLACK) as i64 as f64;
        self.push(
            window.row,
            count,
            running.start + (1.0 - carry) / amount,
            1.0 / amount,
            elements,
        );
        (total - count).min(1.0)
    }

    /// Lists births at every `spacing` along the path of each element.
    fn space_out_elements(&mut self, window: &Window, spacing: f64) {
        for element in window.elements.clone() {
            let Some(tracks) = &self.tracks else { return };
            let Track { travel, odometer, .. } = tracks[window.row][element];
            let passed = odometer / spacing;
            let carry = passed - (passed + SLACK).floor();
            self.stream(window, carry, f64::from(travel.length()) / spacing, element..element + 1);
        }
    }

    /// Lists the burst at `at` seconds into each loop. Returns whether it will fire again.
    fn burst(&mut self, window: &Window, count: f64, at: f64) -> bool {
        if at >= window.duration {
            return false;
        }
        let (before, after) = (window.fired(at, window.start), window.fired(at, window.end));
        if after - before > MOST_LOOPS && self.states[window.row].enabled {
            // The loops that are left out use up their ids, so the others draw the same numbers.
            let births = (after - before - MOST_LOOPS) * count * window.elements.len() as f64;
            let next_id = &mut self.states[window.row].next_id;
            *next_id = next_id.wrapping_add(births as u64 as u32);
        }
        for past in (0..(after - before).min(MOST_LOOPS) as u32).rev() {
            let loops = after - 1.0 - f64::from(past);
            let time = if loops > 0.0 { at + loops * window.duration } else { at };
            self.push(window.row, count, window.moment(time), 0.0, window.elements.clone());
        }
        after < window.loops
    }

    /// Lists `each` births for each of `elements`, unless the emitter is disabled.
    #[inline]
    pub(crate) fn push(
        &mut self,
        row: usize,
        each: f64,
        moment: f64,
        spacing: f64,
        elements: Range<usize>,
    ) {
        let state = &mut self.states[row];
        let count = (each * elements.len() as f64) as u32;
        if count > 0 && state.enabled {
            self.spawns.push(Spawn {
                row: row as u32,
                count,
                first_id: state.next_id,
                moment: moment as f32,
                spacing: spacing.min(1.0) as f32,
                element: elements.start,
                elements: elements.len() as u32,
            });
            state.next_id = state.next_id.wrapping_add(count);
        }
    }

    /// Writes one input of the birth program. `words` has each word to write, and the number of its
    /// birth within `spawn`.
    #[inline]
    pub(crate) fn fill<'w>(
        &self,
        input: Input,
        spawn: &Spawn,
        words: impl Iterator<Item = (&'w mut u32, u32)>,
        rows: &Columns,
        source: Sources,
    ) {
        let row = spawn.row as usize;
        let ordinal = |birth: u32| if spawn.elements == 1 { birth } else { birth / spawn.elements };
        let element = |birth: u32| spawn.element + (birth % spawn.elements) as usize;
        match input {
            Input::Instance(column) => {
                let value = rows.get(column, row);
                words.for_each(|(word, _)| *word = value);
            }
            Input::Source(column) => words.for_each(|(word, birth)| {
                *word = source.words[element(birth) * source.stride + column]
            }),
            Input::BirthId => {
                words.for_each(|(word, birth)| *word = spawn.first_id.wrapping_add(birth))
            }
            Input::BirthMoment => words.for_each(|(word, birth)| {
                let moment = spawn.moment + ordinal(birth) as f32 * spawn.spacing;
                *word = moment.clamp(0.0, 1.0).to_bits();
            }),
            Input::BirthOrdinal => words.for_each(|(word, birth)| *word = ordinal(birth)),
            Input::BirthElement => words.for_each(|(word, birth)| *word = element(birth) as u32),
            Input::BirthTravel(axis) => words.for_each(|(word, birth)| {
                let track = self.tracks.as_ref().and_then(|tracks| tracks[row].get(element(birth)));
                *word = track.map_or(0, |track| track.words()[axis]);
            }),
            Input::BirthPreview => words.for_each(|(word, _)| *word = 0),
            Input::Particle(_) => {}
        }
    }
}
