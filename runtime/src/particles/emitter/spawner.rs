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
use super::rules::Demand;
use super::tracks::{Elements, Track};
use crate::effect::definition::{Definition, Emitter, SpawnFrom, TableKind, column};
use crate::effect::fx::slot::BLOCK;
use crate::effect::ir::Input;
use crate::particles::data::{Columns, LANES, LaneSet, assign, lanes};
use fearless_simd::dispatch;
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
#[repr(Rust, packed(4))]
pub(crate) struct SpawnState {
    /// The id of the next birth. Births that are refused for want of capacity use up ids too.
    pub(crate) next_id: u32,
    /// How many births have been refused since the instance last started.
    pub(crate) dropped: u64,
}

/// What an emitter remembers of a block of instances.
#[derive(Clone, Copy, Default)]
struct SpawnFlags {
    enabled: LaneSet,
    /// The rows that can still spawn without an event or a particle of another emitter.
    has_more: LaneSet,
}

pub(crate) struct Spawner {
    /// One for each row.
    pub(crate) states: Vec<SpawnState>,
    flags: Vec<SpawnFlags>,
    /// For each block of rows and each of the emitter's rules, the carries.
    pub(super) carries: Vec<[f64; LANES]>,
    /// Working memory, with an entry for each rule.
    pub(super) demands: Vec<Demand>,
    /// How many rules the emitter has.
    pub(super) rules: usize,
    /// For each row and element, if the emitter spawns for each element of a table.
    pub(crate) tracks: Option<Vec<Vec<Track>>>,
    /// For each row and rule, a carry for each slot, if the emitter spawns for an array of FX.
    pub(crate) slot_carries: Vec<Vec<[f32; BLOCK]>>,
    has_slots: bool,
    /// This substep's births, by row.
    pub(crate) spawns: Vec<Spawn>,
    /// Copies of the parents of those births, end to end.
    pub(crate) parent_words: Vec<u32>,
    /// Working memory: the parents in one instance that have births.
    pub(super) due_parents: Vec<Parent>,
}

impl Spawner {
    pub(crate) fn new(emitter: &Emitter) -> Self {
        Self {
            states: Vec::new(),
            flags: Vec::new(),
            carries: Vec::new(),
            demands: vec![Demand::default(); emitter.schedule.rules.len()],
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
        self.flags.resize(self.states.len().div_ceil(LANES), SpawnFlags::default());
        self.carries.resize(self.flags.len() * self.rules, [0.0; LANES]);
        self.tracks.iter_mut().for_each(|tracks| tracks.push(Vec::new()));
        if self.has_slots {
            self.slot_carries.resize_with(self.states.len() * self.rules, Vec::new);
        }
    }

    pub(crate) fn slot_carries(&self, row: usize) -> &[Vec<[f32; BLOCK]>] {
        self.slot_carries.get(row * self.rules..(row + 1) * self.rules).unwrap_or_default()
    }

    fn slot_carries_mut(&mut self, row: usize) -> impl Iterator<Item = &mut Vec<[f32; BLOCK]>> {
        self.slot_carries.iter_mut().skip(row * self.rules).take(self.rules)
    }

    pub(crate) fn carries(&self, row: usize) -> impl Iterator<Item = f64> {
        self.carries[row / LANES * self.rules..][..self.rules].iter().map(move |it| it[row % LANES])
    }

    #[inline]
    pub(super) fn carry(&mut self, row: usize, rule: usize) -> &mut f64 {
        &mut self.carries[row / LANES * self.rules + rule][row % LANES]
    }

    #[inline]
    pub(crate) fn is_enabled(&self, row: usize) -> bool {
        self.flags[row / LANES].enabled >> (row % LANES) & 1 == 1
    }

    pub(crate) fn enable(&mut self, row: usize, is_enabled: bool) {
        assign(&mut self.flags[row / LANES].enabled, row, is_enabled);
    }

    /// Those of a block's rows in this substep that can still spawn by themselves.
    #[inline]
    pub(crate) fn has_more(&self, block: usize) -> LaneSet {
        self.flags[block].has_more
    }

    /// This step's births in one row.
    pub(crate) fn spawns_of(&self, row: usize) -> &[Spawn] {
        let before = |row| self.spawns.partition_point(|spawn| (spawn.row as usize) < row);
        &self.spawns[before(row)..before(row + 1)]
    }

    pub(crate) fn restart(&mut self, row: usize) {
        self.states[row] = SpawnState::default();
        (0..self.rules).for_each(|rule| *self.carry(row, rule) = 0.0);
        self.tracks.iter_mut().for_each(|tracks| tracks[row].clear());
        self.slot_carries_mut(row).for_each(Vec::clear);
    }

    pub(crate) fn copy_row(&mut self, row: usize, other: &Self, from: usize) {
        self.states[row] = other.states[from];
        self.enable(row, other.is_enabled(from));
        (0..self.rules)
            .zip(other.carries(from))
            .for_each(|(rule, old)| *self.carry(row, rule) = old);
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
        for (number, block) in cx.clocks.blocks.iter().enumerate().filter(|it| it.1.stepping != 0) {
            let rows = |set| lanes(set).map(|lane| number * LANES + lane);
            if let (Some(tracks), Some(table)) = (&mut self.tracks, table) {
                for row in rows(block.stepping) {
                    let Some(elements) = Elements::new(effect, cx.inputs, table, row) else {
                        continue;
                    };
                    let pace = cx.paces.get(row).and_then(|it| it.arrays.get(table)).copied();
                    let (seconds, time_scale) =
                        (cx.rows.float(column::STEP, row), cx.inputs.instances[row].time_scale);
                    elements.follow(
                        &mut tracks[row],
                        seconds,
                        pace.unwrap_or_default(),
                        time_scale,
                    );
                }
            }
            let spawning = if follows { block.stepping } else { block.stepping & block.active };
            let has_more = match schedule.spawn_from {
                SpawnFrom::Channel { table } => {
                    for row in
                        rows(spawning).filter(|&row| !cx.inputs.instances[row].is_catching_up)
                    {
                        self.push(row, each(row), 0.0, 0.0, 0..cx.inputs.rows(table, row));
                    }
                    spawning
                }
                SpawnFrom::Slots { table } => {
                    rows(spawning).for_each(|row| self.plan_slots(cx, effect, table, row));
                    spawning
                }
                _ => dispatch!(cx.inputs.simd, _simd => self.run_rules(cx, number, spawning)),
            };
            let flags = &mut self.flags[number];
            flags.has_more = if follows { 0 } else { has_more & flags.enabled };
        }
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
        let (is_enabled, state) = (self.is_enabled(row), &mut self.states[row]);
        let count = (each * elements.len() as f64) as u32;
        if count > 0 && is_enabled {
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
            Input::BirthBurst => {
                let count = if spawn.spacing == 0.0 { spawn.count / spawn.elements } else { 0 };
                words.for_each(|(word, _)| *word = count);
            }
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
