//! Spawns at the visible slots of an array of FX.
//!
//! It goes through the slots' bits a block at a time, and never works out where an FX is. Free,
//! cooling and hidden slots cause no births at all, so they take no capacity.

use super::context::EmitterContext;
use super::spawner::Spawner;
use crate::effect::definition::{Definition, SpawnRule, column};
use crate::effect::fx::slot::{self, BLOCK};
use crate::effect::prediction::HORIZON;
use std::ops::Range;

/// Blocks whose phases are multiples of this spawn evenly over time, however many there are.
const GOLDEN_RATIO: f64 = 0.618_033_988_749_895;

/// The slots of each run of set bits in a block's word.
fn runs(block: usize, bits: u32) -> impl Iterator<Item = Range<usize>> {
    let mut bits = u64::from(bits);
    std::iter::from_fn(move || {
        let carried = bits + (bits & bits.wrapping_neg());
        let run = (bits != 0).then(|| [bits, carried].map(|it| it.trailing_zeros() as usize))?;
        bits &= carried;
        Some(block * BLOCK + run[0]..block * BLOCK + run[1])
    })
}

impl Spawner {
    /// Lists one instance's births in this substep.
    pub(super) fn plan_slots(
        &mut self,
        cx: &EmitterContext,
        effect: &Definition,
        table: usize,
        row: usize,
    ) {
        let (step, words) =
            (cx.rows.float(column::STEP, row), |word| cx.inputs.words(table, word, row));
        let Some(first) = effect.fx_clock() else { return };
        let [elapsed, age, period] = [0, 1, 2].map(|n| cx.rows.float(first + n, row));
        // If the game's logic has stalled, prediction stops, and the FX stand still whatever their
        // speeds.
        let moving = (step - (elapsed + age - period * HORIZON).max(0.0)).max(0.0);
        let shown = words(slot::VISIBLE_BITS);
        let fresh = match cx.rows.get(column::STEP_INDEX, row) {
            0 => shown,
            _ if elapsed == step => words(slot::NEW_BITS),
            _ => &[],
        };
        for (index, rule) in cx.emitter.schedule.rules.iter().enumerate() {
            match *rule {
                SpawnRule::Burst { count, .. } => {
                    let count = cx.number(count, row).round();
                    for run in fresh.iter().enumerate().flat_map(|(block, &it)| runs(block, it)) {
                        self.push(row, count, 0.0, 0.0, run);
                    }
                }
                SpawnRule::Rate { per_second } => {
                    self.stagger(row, index, cx.number(per_second, row) * f64::from(step), shown);
                }
                SpawnRule::Distance { spacing } => {
                    let per_pace = (f64::from(moving) / cx.number(spacing, row)) as f32;
                    let paces = bytemuck::cast_slice(words(slot::SPEED));
                    self.space_out_slots(row, index, per_pace, [shown, fresh], paces);
                }
            }
        }
    }

    /// Lists `amount` births to a substep at each slot. Each block has a phase of its own, or else
    /// a whole crowd would spawn in the same frame.
    fn stagger(&mut self, row: usize, source: usize, amount: f64, shown: &[u32]) {
        if !(amount > 0.0 && amount < f64::from(u32::MAX)) {
            return;
        }
        let carry = self.carry(row, source);
        let (before, after) = (*carry, *carry + amount);
        *carry = after.fract();
        for (block, &bits) in shown.iter().enumerate() {
            let phase = (block + 1) as f64 * GOLDEN_RATIO;
            let done = (before + phase) as u64 as f64;
            let count = (after + phase) as u64 as f64 - done;
            if count > 0.0 {
                let moment = (done + 1.0 - phase - before) / amount;
                runs(block, bits).for_each(|run| self.push(row, count, moment, 1.0 / amount, run));
            }
        }
    }

    /// Lists births evenly along each slot's path. In this substep a slot gets `per_pace` particles
    /// for each unit of its pace, which is its speed.
    fn space_out_slots(
        &mut self,
        row: usize,
        source: usize,
        per_pace: f32,
        [shown, fresh]: [&[u32]; 2],
        paces: &[f32],
    ) {
        if !(per_pace > 0.0 && per_pace.is_finite()) {
            return;
        }
        let mut all = std::mem::take(&mut self.slot_carries[row * self.rules + source]);
        all.resize(shown.len(), [0.0; BLOCK]);
        let blocks = all.iter_mut().zip(paces.as_chunks::<BLOCK>().0).zip(shown).enumerate();
        for (block, ((carries, paces), &bits)) in blocks.filter(|(_, (_, bits))| **bits != 0) {
            for run in runs(0, fresh.get(block).copied().unwrap_or(0)) {
                carries[run].fill(0.0);
            }
            let mut due = 0;
            for lane in 0..BLOCK {
                carries[lane] += paces[lane] * per_pace;
                due |= u32::from(carries[lane] >= 1.0) << lane;
            }
            for lane in runs(0, due & bits).flatten() {
                let (total, amount) = (f64::from(carries[lane]), f64::from(paces[lane] * per_pace));
                let (count, slot) = (f64::from(total as u32), block * BLOCK + lane);
                self.push(row, count, 1.0 - (total - 1.0) / amount, 1.0 / amount, slot..slot + 1);
                carries[lane] = ((total - count) as f32).min(1.0 - f32::EPSILON);
            }
        }
        self.slot_carries[row * self.rules + source] = all;
    }
}
