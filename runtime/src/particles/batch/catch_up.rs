//! Keeps the cost of a warm-up or a seek to what can still be seen when it ends.
//!
//! An emitter's *horizon* is the longest time for which one of its births can leave a trace: its own
//! life, and then the lives of all that spawns from it or reads it. Births that lie further back use
//! up their ids, so that later ones draw the same random numbers, but no particle is made for them.
//! What is left is limited too, by joining steps. `compiler/feedback.rs` keeps those stable.

use super::{Batch, SharedInputs};
use crate::effect::definition::{Definition, Emitter, SpawnFrom, SpawnRule, Word, column};
use crate::effect::ir::{Input, Node};
use crate::effect::longest_life::{ANYTHING, Interval, bound_columns};
use crate::particles::data::{CATCH_UP_STEP, Instance};
use crate::particles::emitter::Spawn;

/// About the most times that one warm-up or seek takes a particle through a step.
const MOST_UPDATES: f64 = (1 << 27) as f64;
/// A longer step covers at most this share of the time that is left, so the last steps are ordinary.
const LONGEST_SHARE: f64 = 0.125;
/// Fewer empty steps than this are taken one by one, which rounds exactly as playing them would.
const SHORTEST_LEAP: f64 = 600.0;
/// A particle adds up its age in `f32`, and so may outlive its lifetime by this factor.
const SLACK: f64 = 1.01;

/// What is known of one instance's catching up.
#[derive(Clone, Copy, Default)]
struct CatchUp {
    /// The longest horizon of any emitter.
    horizon: f64,
    /// The seconds in which it can have particles to update.
    span: f64,
    /// Whether one long step in which nothing is born leaves what many short ones would.
    can_leap: bool,
    /// The particles that its last substep had, counting those that died at birth.
    load: u64,
}

#[derive(Default)]
pub(super) struct CatchUps {
    /// By row. It is empty in a frame in which no instance catches up.
    rows: Vec<CatchUp>,
    /// For each row and emitter, the horizon beyond which its births are dropped.
    horizons: Vec<f64>,
    /// The length of an ordinary step.
    step: f64,
    /// Working memory: the values of a program's nodes, and of an instance's columns.
    values: Vec<Interval>,
    columns: Vec<Interval>,
}

impl CatchUps {
    /// How many ordinary steps an instance's next substep is to stand for.
    #[inline]
    pub(super) fn steps_to_join(&self, row: usize, instance: &Instance) -> u32 {
        let Some(own) = self.rows.get(row) else { return 1 };
        let unseen = (instance.catch_up - own.horizon) / self.step - 1.0;
        if own.can_leap && own.load == 0 && unseen >= SHORTEST_LEAP {
            return unseen as u32;
        }
        let affordable = own.span * own.load as f64 / MOST_UPDATES;
        ((affordable.min(instance.catch_up * LONGEST_SHARE) / self.step).round() as u32).max(1)
    }

    /// Removes those of an emitter's spawns that would leave no trace.
    #[inline]
    pub(super) fn drop_unseen(
        &self,
        emitter: usize,
        instances: &[Instance],
        spawns: &mut Vec<Spawn>,
    ) {
        if let Some(emitters) = self.horizons.len().checked_div(self.rows.len()) {
            spawns.retain(|&Spawn { row, .. }| {
                instances[row as usize].catch_up <= self.horizons[row as usize * emitters + emitter]
            });
        }
    }
}

/// The emitter whose particles or events cause this one's births.
fn parent_of(effect: &Definition, emitter: &Emitter) -> Option<usize> {
    match emitter.schedule.spawn_from {
        SpawnFrom::Event { emitter, .. } => Some(emitter),
        origin => effect.tables[origin.table()?].emitter(),
    }
}

/// The emitters that this one spawns from or reads. One may come more than once.
fn used_by(effect: &Definition, emitter: &Emitter) -> impl Iterator<Item = usize> {
    let read =
        emitter.birth.nodes.iter().chain(&emitter.update.nodes).filter_map(|node| match *node {
            Node::Load { table, .. } | Node::Rows { table, .. } | Node::Find { table, .. } => {
                effect.tables[table].emitter()
            }
            _ => None,
        });
    read.chain(parent_of(effect, emitter))
}

/// Whether an emitter's births depend on nothing but its clock, given the values of the columns.
fn is_steady(emitter: &Emitter, columns: &[Interval]) -> bool {
    let is_known =
        |word: Word| word.column().is_none_or(|n| matches!(columns[n], Interval::Exactly(_)));
    let schedule = &emitter.schedule;
    let is_steady = |source: &SpawnRule| match *source {
        SpawnRule::Rate { per_second } => is_known(per_second),
        SpawnRule::Burst { count, at } => is_known(count) && is_known(at),
        // An instance stands still while it catches up.
        SpawnRule::Distance { .. } => true,
    };
    !matches!(schedule.spawn_from, SpawnFrom::Slots { .. })
        && [schedule.delay, schedule.duration].into_iter().all(is_known)
        && schedule.rules.iter().all(is_steady)
}

impl Batch {
    /// Works out the horizons of the instances that catch up in this frame.
    pub(super) fn plan_catch_ups(&mut self, is_any_due: bool, shared: &SharedInputs) {
        let (rows, effect) = (self.instances.len(), &self.plan.definition);
        self.catch_ups.rows.clear();
        if !is_any_due || effect.catches_up_exactly {
            return;
        }
        let fixed_step = effect.fixed_step;
        self.catch_ups.step = fixed_step.unwrap_or(CATCH_UP_STEP).into();
        self.catch_ups.rows.resize(rows, CatchUp::default());
        self.catch_ups.horizons.clear();
        self.catch_ups.horizons.resize(rows * effect.emitters.len(), f64::INFINITY);
        for row in 0..rows {
            if self.instances[row].must_catch_up(fixed_step) {
                self.plan_catch_up(row, shared);
                self.catch_ups.rows[row].load = self.particles_of(row);
            }
        }
    }

    fn plan_catch_up(&mut self, row: usize, shared: &SharedInputs) {
        let (effect, instance) = (&*self.plan.definition, &self.instances[row]);
        let inputs = shared.for_batch(&self.plan, &self.instances, &self.tables);
        let CatchUps { rows, horizons, step, values, columns } = &mut self.catch_ups;
        let cells = |table, word| inputs.interval(table, word, row);

        // The seed, the scale and the parameters stay as they are until it has caught up.
        columns.clear();
        columns.resize(effect.columns, ANYTHING);
        columns[column::SEED] = Interval::Exactly(self.rows.get(column::SEED, row));
        for pose in [column::POSE_BEFORE, column::POSE] {
            columns[pose + column::POSE_WORDS - 1] =
                Interval::Exactly(instance.pose.scale.to_bits());
        }
        for parameter in &effect.parameters {
            for copy in [parameter.before(), parameter.now()] {
                for (column, wanted) in copy.zip(parameter.wanted()) {
                    columns[column] = Interval::Exactly(self.rows.get(wanted, row));
                }
            }
        }
        bound_columns(&effect.instance, columns, cells, values);

        let horizons = &mut horizons[row * effect.emitters.len()..][..effect.emitters.len()];
        for &index in &effect.order {
            let of_particle = |emitter: Option<usize>, column| match emitter {
                Some(it) if effect.emitters[it].words("lifetime") == [Word::Column(column)] => {
                    Interval::Between(0.0, horizons[it] as f32)
                }
                _ => ANYTHING,
            };
            let given = |node| match node {
                Node::Input(Input::Instance(column)) => columns[column],
                Node::Input(Input::Source(column)) => {
                    of_particle(parent_of(effect, &effect.emitters[index]), column)
                }
                Node::Load { table, word, .. } => match effect.tables[table].emitter() {
                    None => cells(table, word),
                    emitter => of_particle(emitter, word),
                },
                _ => ANYTHING,
            };
            let life = f64::from(self.plan.emitters[index].life.seconds(given, values));
            horizons[index] = life * SLACK + 2.0 * *step;
        }
        // Each emitter comes after those that it uses, so going backward adds up whole chains.
        for (position, &index) in effect.order.iter().enumerate().rev() {
            let users = effect.order[position + 1..]
                .iter()
                .filter(|&&user| used_by(effect, &effect.emitters[user]).any(|used| used == index));
            horizons[index] += users.map(|&user| horizons[user]).fold(0.0, f64::max);
        }

        let horizon = horizons.iter().copied().fold(0.0, f64::max);
        let can_leap = effect.system_attributes.is_empty()
            && effect.emitters.iter().all(|emitter| is_steady(emitter, columns));
        rows[row] = CatchUp { horizon, span: horizon.min(instance.catch_up), can_leap, load: 0 };
        // Only the GPU knows the births of some children, so on both targets they end with their
        // parents.
        for (horizon, emitter) in horizons.iter_mut().zip(&effect.emitters) {
            if parent_of(effect, emitter).is_some() {
                *horizon = f64::INFINITY;
            }
        }
    }

    /// An instance's particles, counted in a way that does not depend on where GPU emitters run.
    fn particles_of(&self, row: usize) -> u64 {
        let on_cpu = self.pools.iter().enumerate().filter(|it| !self.plan.gpu.targets_gpu(it.0));
        on_cpu.map(|(_, pool)| pool.len(row) as u64).sum::<u64>()
            + self.gpu_states.most_alive(row, self.clocks.get(row).age)
    }

    /// Notes how much work this substep was for each instance that is still catching up.
    #[inline]
    pub(super) fn measure_catch_ups(&mut self) {
        for row in 0..self.catch_ups.rows.len() {
            if self.instances[row].catch_up > 0.0 {
                let on_cpu =
                    self.pools.iter().enumerate().filter(|it| !self.plan.gpu.targets_gpu(it.0));
                let spawns = on_cpu.flat_map(|(_, pool)| pool.spawner.spawns_of(row));
                let births: u64 = spawns.map(|spawn| u64::from(spawn.count)).sum();
                self.catch_ups.rows[row].load = self.particles_of(row).max(births);
            }
        }
    }
}
