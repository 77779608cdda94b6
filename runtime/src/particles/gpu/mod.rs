//! The CPU's part in GPU emitters: it decides what they spawn, knows when they are done, and writes
//! their ticks. It never sees their particles.

mod columns;
mod join;
mod ledger;
mod patches;
mod plan;
mod reports;
mod shader;
mod tick;

pub(super) use plan::{GpuPlan, Settings};
pub use reports::GpuEmitterReport;
pub(super) use reports::Reports;

use super::Effects;
use super::batch::Batch;
use super::flight::Shared;
use super::instance::Status;
use super::tables::Surroundings;
use crate::effect::definition::{Extent, Word, column};
use crate::effect::ir::{Input, Node};
use crate::effect::longest_life::{ANYTHING, Known};
use crate::packet::gpu::{GpuEffect, GpuInstance, Run};
use glam::DVec3;
use ledger::Ledger;
use plan::{Cargo, Remote};
use std::num::NonZeroU32;
use std::ops::Range;
use std::sync::Arc;

/// What becomes of emitters whose target is the GPU. Instances complete at the same step, and the
/// state hash is the same, in each case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GpuEmitters {
    /// Their steps go into a [`World`](crate::World)'s packets, for the renderer to simulate.
    OnGpu,
    /// They are simulated like any other, for a renderer that has no compute shaders for them.
    OnCpu,
    /// They have no particles, as suits a server.
    Skipped,
}

/// Where the ticks of GPU emitters are built. They are the same in each case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum GpuTicks {
    /// By the worker that simulates the batch.
    #[default]
    OnWorkers,
    /// On the game thread, at finalize. If a frame has several steps, that is only the last.
    AtFinalize,
}

/// What a batch keeps of one instance.
#[derive(Clone, Debug, Default)]
struct Account {
    clearings: u32,
    /// The anchor that the GPU's particles are measured from.
    anchor: DVec3,
    /// One for each GPU emitter.
    ledgers: Vec<Ledger>,
    /// The lengths of the arrays in the GPU's image, once it has run the ticks. With none, the next
    /// tick brings them whole.
    known: Vec<usize>,
    /// The ticks since the last packet.
    ticks: Vec<u32>,
    steps: u32,
    joined: u32,
}

/// A batch's accounts, by row. There are none if its effect has no GPU emitter.
#[derive(Debug, Default)]
pub(super) struct Accounts {
    rows: Vec<Account>,
    intervals: Vec<Known>,
    /// Whether the ticks of the last step wait for finalize.
    are_ticks_due: bool,
}

impl Accounts {
    pub(super) fn add_row(&mut self, plan: &GpuPlan) {
        if !plan.emitters.is_empty() {
            let ledgers = vec![Ledger::default(); plan.emitters.len()];
            self.rows.push(Account { ledgers, ..Account::default() });
        }
    }

    pub(super) fn clear(&mut self, row: usize) {
        if let Some(account) = self.rows.get_mut(row) {
            account.clearings = account.clearings.wrapping_add(1);
            account.ledgers.fill(Ledger::default());
            account.known.clear();
            account.ticks.clear();
            account.steps = 0;
        }
    }

    /// Whether no GPU emitter of an instance can have a particle left at this age.
    #[inline]
    pub(super) fn are_settled(&self, row: usize, age: f64) -> bool {
        self.rows.get(row).is_none_or(|it| it.ledgers.iter().all(|ledger| !ledger.is_open(age)))
    }
}

impl Batch {
    /// Takes over an instance's account. Emitters are matched as their particles are. Ticks that
    /// have not been sent yet mean nothing to another version of the effect.
    pub(super) fn adopt_account(&mut self, row: usize, old: &Self, from: usize) {
        let (Some(new), Some(account)) =
            (self.accounts.rows.get_mut(row), old.accounts.rows.get(from))
        else {
            return;
        };
        if Arc::ptr_eq(&self.plan, &old.plan) {
            new.clone_from(account);
            // The arrays have left their marks behind.
            return new.known.clear();
        }
        (new.clearings, new.anchor) = (account.clearings, account.anchor);
        for (ledger, remote) in new.ledgers.iter_mut().zip(&self.plan.gpu.emitters) {
            let emitter = &self.plan.definition.emitters[remote.index];
            let mut earlier = old.plan.definition.emitters.iter();
            let same =
                earlier.position(|it| (&it.name, it.space) == (&emitter.name, emitter.space));
            if let Some(place) = same.and_then(|same| old.plan.gpu.places[same]) {
                *ledger = account.ledgers[place];
                ledger.prolong(old.instances[from].age, remote.life.of_survivors());
            }
        }
    }

    /// Enters a step in the ledgers, and writes its ticks unless they are left to finalize.
    pub(super) fn settle_gpu_step(&mut self, shared: &Shared) {
        let (plan, effect) = (&self.plan.gpu, &self.plan.definition);
        let around = shared.surroundings(&self.plan, &self.instances, &self.tables);
        let mut intervals = std::mem::take(&mut self.accounts.intervals);
        for row in 0..self.accounts.rows.len() {
            let Some(ages) = self.step_of(row) else { continue };
            for (place, emitter) in plan.emitters.iter().enumerate() {
                let spawner = &self.pools[emitter.index].spawner;
                let capacity = effect.emitters[emitter.index].capacity;
                let births = match emitter.source() {
                    Some(source) => (self.accounts.rows[row].ledgers[source].is_open(ages.start)
                        && spawner.states[row].enabled)
                        .then_some(capacity),
                    None => {
                        spawner.spawns_of(row).iter().map(|s| s.count).reduce(u32::saturating_add)
                    }
                };
                if let Some(births) = births {
                    let given = |node| self.known(node, emitter, &around, row);
                    let life = emitter.life.seconds(given, &mut intervals);
                    self.accounts.rows[row].ledgers[place].enter(births, life, &ages, capacity);
                }
            }
        }
        self.accounts.intervals = intervals;
        self.accounts.are_ticks_due = plan.program.is_some();
        if plan.ticks == GpuTicks::OnWorkers
            || self.instances.iter().any(|instance| instance.has_stride(effect.fixed_step))
        {
            self.write_due_ticks(shared);
        }
    }

    /// An instance's ages at the ends of this step, unless it sits the step out.
    fn step_of(&self, row: usize) -> Option<Range<f64>> {
        let (age, step) = (self.instances[row].age, self.rows.float(column::STEP, row));
        (step != 0.0).then(|| age - f64::from(step)..age)
    }

    /// What the CPU knows of an input of an emitter's births in this step. Of particles on the GPU,
    /// it knows only how long they can live.
    fn known(&self, node: Node, emitter: &Remote, around: &Surroundings, row: usize) -> Known {
        let (plan, effect) = (&self.plan.gpu, &self.plan.definition);
        let unseen = |place: usize, column| {
            let lifetime = effect.emitters[plan.emitters[place].index].words("lifetime")[0];
            let longest = self.accounts.rows[row].ledgers[place].longest();
            if lifetime == Word::Column(column) { Known::Between(0.0, longest) } else { ANYTHING }
        };
        match (node, emitter.cargo) {
            (Node::Input(Input::Instance(column)), _) => Known::Exactly(self.rows.get(column, row)),
            (Node::Input(Input::Source(column)), Cargo::Particles(source)) => {
                let spawns = self.pools[emitter.index].spawner.spawns_of(row).iter();
                Known::among(spawns.map(|it| self.pools[source].records.words[it.element + column]))
            }
            (Node::Input(Input::Source(column)), _) => {
                emitter.source().map_or(ANYTHING, |source| unseen(source, column))
            }
            (Node::Load { table, word, .. }, _) => match plan.holder(effect, table) {
                Some(holder) => unseen(holder, word),
                None => Known::among(around.words(table, word, row).iter().copied()),
            },
            _ => ANYTHING,
        }
    }

    /// Writes the last step's ticks, for the instances that may have particles.
    pub(super) fn write_due_ticks(&mut self, shared: &Shared) {
        let (plan, effect) = (&self.plan.gpu, &self.plan.definition);
        let is_due = std::mem::take(&mut self.accounts.are_ticks_due);
        let Some(program) = plan.program.as_ref().filter(|_| is_due) else { return };
        for row in 0..self.accounts.rows.len() {
            let Some(ages) = self.step_of(row) else { continue };
            let (account, anchor) = (&mut self.accounts.rows[row], self.instances[row].anchor);
            let shift = std::mem::replace(&mut account.anchor, anchor) - anchor;
            if account.ledgers.iter().any(|ledger| ledger.is_open(ages.start)) {
                let step = tick::Step { effect, plan, rows: &self.rows, pools: &self.pools, row };
                let around = shared.surroundings(&self.plan, &self.instances, &self.tables);
                step.write(&around, shift.as_vec3(), &mut account.known, &mut account.ticks);
                for sent in plan.tables.iter().filter(|sent| sent.is_array) {
                    self.tables[sent.table][row].changed.iter_mut().for_each(|marks| marks.fill(0));
                }
                let steps = program.shorten(&mut account.ticks, 0, account.steps + 1);
                account.joined = account.joined.saturating_add(account.steps + 1 - steps);
                account.steps = steps;
            }
        }
    }

    /// Moves the running instances' ticks into a packet.
    fn hand_over_ticks(&mut self, to: &mut GpuEffect) {
        for row in 0..self.accounts.rows.len() {
            let instance = &self.instances[row];
            if instance.status == Status::Complete {
                continue;
            }
            let is_fixed = matches!(self.plan.definition.extent, Extent::Fixed { .. });
            let bounds = is_fixed.then(|| self.bounds(row, 0));
            let (account, first) = (&mut self.accounts.rows[row], to.words.len());
            to.words.append(&mut account.ticks);
            to.joined += u64::from(std::mem::take(&mut account.joined));
            to.held.extend(account.ledgers.iter_mut().map(|it| it.take_peak(instance.age)));
            to.instances.push(GpuInstance {
                run: Run { instance: instance.id.to_bits(), clearings: account.clearings },
                pose: instance.pose.transform(),
                anchor: account.anchor,
                scale: instance.pose.scale,
                bounds,
                ticks: first..to.words.len(),
                steps: std::mem::take(&mut account.steps),
            });
        }
    }
}

impl Effects {
    /// Sets what becomes of GPU emitters, in the effects that are added or reloaded from now on. In
    /// a [`World`](crate::World) they run on the GPU by default, and outside one on the CPU.
    pub fn set_gpu_emitters(&mut self, emitters: GpuEmitters) {
        self.gpu.emitters = emitters;
    }

    /// Sets where ticks are built, in the effects that are added or reloaded from now on. They are
    /// built a batch at a time, or singly for instances whose [`Ticking`](super::Ticking) is not batched.
    pub fn set_gpu_ticks(&mut self, ticks: GpuTicks) {
        self.gpu.ticks = ticks;
    }

    /// Sets how many steps of an instance may wait for the GPU, in the effects that are added or
    /// reloaded from now on: 256 by default. Past that, neighbouring steps are joined.
    pub fn set_gpu_backlog(&mut self, steps: NonZeroU32) {
        self.gpu.backlog = steps.get();
    }

    /// Has each instance's next tick bring its arrays whole, for a renderer that may lack them.
    pub(crate) fn resend_arrays(&mut self) {
        let batches = self.shelves.iter_mut().filter_map(|shelf| shelf.batch.as_mut());
        batches
            .flat_map(|batch| &mut batch.accounts.rows)
            .for_each(|account| account.known.clear());
    }

    /// Moves the ticks since the last call into `effects`, whose memory is reused.
    pub(crate) fn write_gpu_ticks(&mut self, effects: &mut Vec<GpuEffect>) {
        profiling::scope!("gather GPU ticks");
        let mut used = 0;
        for (index, (generation, entry)) in self.entries.iter().enumerate() {
            let Some(program) = entry.as_ref().and_then(|it| it.plan.gpu.program.as_ref()) else {
                continue;
            };
            let id = super::EffectId(generation.id(index as u32)).to_bits();
            if used == effects.len() {
                effects.push(GpuEffect::new(id, program.clone()));
            }
            let effect = &mut effects[used];
            (effect.effect, effect.program, effect.joined) = (id, program.clone(), 0);
            effect.instances.clear();
            effect.words.clear();
            effect.held.clear();
            used += 1;
        }
        effects.truncate(used);
        for shelf in &mut self.shelves {
            let Some(batch) = shelf.batch.as_mut().filter(|it| it.plan.gpu.program.is_some())
            else {
                continue;
            };
            if let Some(effect) = effects.iter_mut().find(|it| it.effect == shelf.effect.to_bits())
            {
                batch.hand_over_ticks(effect);
            }
        }
    }
}
