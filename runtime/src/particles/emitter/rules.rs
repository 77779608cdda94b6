//! Applies an emitter's `Rate`, `Burst` and `Distance` rules to a block of instances.
//!
//! Each rule is first worked out for the whole block. That settles the instances which have no birth
//! in this substep, and only the others are then visited one by one.

use super::context::EmitterContext;
use super::spawner::Spawner;
use super::tracks::Track;
use crate::effect::definition::{SpawnRule, Word, column};
use crate::particles::data::{LANES, LaneSet, lane_set, lanes};
use std::array::from_fn;
use std::ops::Range;

/// Steps are rounded to `f32`, so a particle that is due exactly at the end of one may seem just short.
const SLACK: f64 = 1e-4;
/// A step that spans more loops than this fires the bursts of only the last so many.
const MOST_LOOPS: f64 = 1024.0;

type Numbers = [f64; LANES];

/// What one rule asks of a block in this substep.
#[derive(Clone, Copy, Default)]
pub(super) struct Demand {
    /// The births that a whole substep would have at the rule's rate.
    amounts: Numbers,
    /// The rows that may have a birth.
    due: LaneSet,
}

/// A substep of a block of instances, on the clock of one emitter.
struct Windows {
    start: Numbers,
    end: Numbers,
    /// The seconds in one loop of the emitter.
    duration: Numbers,
    loops: f64,
    /// The moments between which the emitter runs.
    running: [Numbers; 2],
}

impl Windows {
    #[inline(always)]
    fn new(cx: &EmitterContext, number: usize) -> Self {
        let (schedule, block) = (&cx.emitter.schedule, &cx.clocks.blocks[number]);
        let (delay, duration) =
            (numbers(cx, schedule.delay, number), numbers(cx, schedule.duration, number));
        let (start, end) =
            (from_fn(|n| block.clock_before[n] - delay[n]), from_fn(|n| block.clock[n] - delay[n]));
        let mut windows = Self {
            start,
            end,
            duration,
            loops: schedule.loops,
            running: [[0.0; LANES], [1.0; LANES]],
        };
        let whole = lane_set(|n| (start[n] >= 0.0) & (end[n] <= windows.last(n)));
        for lane in lanes(block.stepping & !whole) {
            windows.running[0][lane] = windows.moment(lane, 0.0).clamp(0.0, 1.0);
            windows.running[1][lane] = windows.moment(lane, windows.last(lane)).clamp(0.0, 1.0);
        }
        windows
    }

    /// When the emitter's last loop ends.
    #[inline(always)]
    fn last(&self, lane: usize) -> f64 {
        self.duration[lane] * self.loops
    }

    fn moment(&self, lane: usize, time: f64) -> f64 {
        (time - self.start[lane]) / (self.end[lane] - self.start[lane])
    }

    /// `carry`, and the births of this substep at a rate of `amount`. A rate that is not a positive
    /// number adds nothing.
    #[inline(always)]
    fn total(&self, lane: usize, carry: f64, amount: f64) -> Option<f64> {
        let total = carry + amount * (self.running[1][lane] - self.running[0][lane]);
        ((total > carry) & (total < f64::INFINITY)).then_some(total)
    }

    /// How often a burst at `at` in each loop has fired before `time`.
    fn fired(&self, lane: usize, at: f64, time: f64) -> f64 {
        if time > at {
            ((time - at) / self.duration[lane]).ceil().clamp(1.0, self.loops)
        } else {
            0.0
        }
    }
}

/// One of the values of a block's instances.
#[inline(always)]
fn numbers(cx: &EmitterContext, word: Word, number: usize) -> Numbers {
    match word {
        Word::Column(column) => {
            let words = &cx.rows.vector(column, number).0;
            from_fn(|n| f32::from_bits(words[n]).into())
        }
        Word::Constant(bits) => [f32::from_bits(bits).into(); LANES],
    }
}

/// How far each of a block's instances moves in this substep.
fn travels(cx: &EmitterContext, number: usize) -> Numbers {
    let square = |axis: usize| -> Numbers {
        let [now, before] = [column::POSE, column::POSE_BEFORE]
            .map(|it| numbers(cx, Word::Column(it + axis), number));
        from_fn(|n| (now[n] - before[n]) * (now[n] - before[n]))
    };
    let [x, y, z] = [0, 1, 2].map(square);
    from_fn(|n| (x[n] + y[n] + z[n]).sqrt())
}

impl Spawner {
    /// Lists the births of the `spawning` rows of a block. Returns those that have more to come.
    #[inline(always)]
    pub(super) fn run_rules(
        &mut self,
        cx: &EmitterContext,
        number: usize,
        spawning: LaneSet,
    ) -> LaneSet {
        let (rules, windows) = (&cx.emitter.schedule.rules, Windows::new(cx, number));
        let (mut has_more, mut any_due) = (0, 0);
        for (index, rule) in rules.iter().enumerate() {
            let (demand, more) = self.demand(cx, &windows, (number, index), rule, spawning);
            (has_more, any_due) = (has_more | more, any_due | demand.due);
            self.demands[index] = demand;
        }
        let table = cx.emitter.schedule.spawn_from.table();
        for lane in lanes(any_due) {
            let row = number * LANES + lane;
            let elements = 0..table.map_or(1, |table| cx.inputs.rows(table, row));
            for (index, rule) in rules.iter().enumerate() {
                let Demand { ref amounts, due } = self.demands[index];
                match *rule {
                    _ if due >> lane & 1 == 0 => {}
                    SpawnRule::Burst { count, at } => {
                        let [count, at] =
                            [cx.number(count, row).round(), cx.number(at, row).max(0.0)];
                        has_more |=
                            LaneSet::from(self.burst(&windows, row, count, at, elements.clone()))
                                << lane;
                    }
                    SpawnRule::Distance { spacing } if self.tracks.is_some() => {
                        self.space_out_elements(
                            &windows,
                            row,
                            cx.number(spacing, row),
                            elements.clone(),
                        );
                    }
                    _ => {
                        let (amount, carry) = (amounts[lane], *self.carry(row, index));
                        *self.carry(row, index) =
                            self.stream(&windows, row, carry, amount, elements.clone());
                    }
                }
            }
        }
        has_more & spawning
    }

    /// Works out one rule for a block, and moves on the carries of the rows that have no birth. It also
    /// returns rows that have more to come, but a burst's due rows are left for the caller to judge.
    #[inline(always)]
    fn demand(
        &mut self,
        cx: &EmitterContext,
        windows: &Windows,
        (number, index): (usize, usize),
        rule: &SpawnRule,
        spawning: LaneSet,
    ) -> (Demand, LaneSet) {
        let Windows { start, end, duration, loops, .. } = windows;
        let goes_on = || lane_set(|n| end[n] < windows.last(n));
        let amounts: Numbers = match *rule {
            SpawnRule::Burst { at, .. } => {
                let at = numbers(cx, at, number).map(|it| it.max(0.0));
                let (fires, is_past) =
                    (!lane_set(|n| at[n] >= duration[n]), lane_set(|n| end[n] > at[n]));
                let is_spent =
                    if *loops > 1.0 { 0 } else { lane_set(|n| start[n] > at[n]) & is_past };
                let due = spawning & fires & is_past & !is_spent;
                return (
                    Demand { due, ..Demand::default() },
                    if *loops > 0.0 { fires & !is_past } else { 0 },
                );
            }
            SpawnRule::Distance { .. } if self.tracks.is_some() => {
                return (Demand { due: spawning, ..Demand::default() }, goes_on());
            }
            SpawnRule::Distance { spacing } => {
                let (travel, spacing) = (travels(cx, number), numbers(cx, spacing, number));
                from_fn(|n| travel[n] / spacing[n])
            }
            SpawnRule::Rate { per_second } => {
                let (rate, step) = (
                    numbers(cx, per_second, number),
                    numbers(cx, Word::Column(column::STEP), number),
                );
                // Many steps of a warm-up can be joined, and their length is then too long for `f32`.
                from_fn(|n| rate[n] * if step[n] > 1.0 { end[n] - start[n] } else { step[n] })
            }
        };
        let carries = &mut self.carries[number * self.rules + index];
        let totals: Numbers =
            from_fn(|n| windows.total(n, carries[n], amounts[n]).unwrap_or(carries[n]));
        let due = spawning & lane_set(|n| totals[n] + SLACK >= 1.0);
        let waiting = spawning & !due;
        *carries = from_fn(|n| if waiting >> n & 1 == 1 { totals[n] } else { carries[n] });
        (Demand { amounts, due }, goes_on())
    }

    /// Lists births at a rate of `amount` to a substep, and returns the new carry.
    #[inline(always)]
    fn stream(
        &mut self,
        windows: &Windows,
        row: usize,
        carry: f64,
        amount: f64,
        elements: Range<usize>,
    ) -> f64 {
        let lane = row % LANES;
        let Some(total) = windows.total(lane, carry, amount) else { return carry };
        if total + SLACK < 1.0 {
            return total;
        }
        let count = (total + SLACK) as i64 as f64;
        self.push(
            row,
            count,
            windows.running[0][lane] + (1.0 - carry) / amount,
            1.0 / amount,
            elements,
        );
        (total - count).min(1.0)
    }

    /// Lists births at every `spacing` along the path of each element.
    fn space_out_elements(
        &mut self,
        windows: &Windows,
        row: usize,
        spacing: f64,
        elements: Range<usize>,
    ) {
        for element in elements {
            let Some(tracks) = &self.tracks else { return };
            let Track { travel, odometer, .. } = tracks[row][element];
            let passed = odometer / spacing;
            let carry = passed - (passed + SLACK).floor();
            self.stream(
                windows,
                row,
                carry,
                f64::from(travel.length()) / spacing,
                element..element + 1,
            );
        }
    }

    /// Lists the burst at `at` seconds into each loop. Returns whether it will fire again.
    fn burst(
        &mut self,
        windows: &Windows,
        row: usize,
        count: f64,
        at: f64,
        elements: Range<usize>,
    ) -> bool {
        let lane = row % LANES;
        let [before, after] =
            [windows.start, windows.end].map(|times| windows.fired(lane, at, times[lane]));
        if after - before > MOST_LOOPS && self.is_enabled(row) {
            // The loops that are left out use up their ids, so the others draw the same numbers.
            let births = (after - before - MOST_LOOPS) * count * elements.len() as f64;
            let next_id = &mut self.states[row].next_id;
            *next_id = next_id.wrapping_add(births as u64 as u32);
        }
        for past in (0..(after - before).min(MOST_LOOPS) as u32).rev() {
            let loops = after - 1.0 - f64::from(past);
            let time = if loops > 0.0 { at + loops * windows.duration[lane] } else { at };
            self.push(row, count, windows.moment(lane, time), 0.0, elements.clone());
        }
        after < windows.loops
    }
}
