//! Finds the emitters that are sure to drop births for want of room.
//!
//! It works from lower bounds, with the parameters at their defaults, so that a warning is never a
//! false one. What it misses is counted when the effect runs.

use crate::effect::compiled::definition::{Definition, Emitter, SpawnFrom, SpawnRule, Word};
use crate::effect::compiled::longest_life::{ANYTHING, Interval, LongestLife, bound_columns};
use crate::effect::document::Fields;
use crate::effect::ir::{Input, Node};
use crate::effect::modules::Usage;

/// Bounds on each column of an instance's row.
pub(super) struct RowBounds(Vec<Interval>);

/// Births that an emitter must hold at one time.
pub(super) struct Demand {
    /// There are at least so many.
    pub(super) least: f64,
    /// What makes them, as the subject of a sentence.
    pub(super) cause: &'static str,
}

impl RowBounds {
    pub(super) fn of(effect: &Definition) -> Self {
        let mut columns = vec![ANYTHING; effect.columns];
        for parameter in &effect.parameters {
            for copy in [parameter.before(), parameter.now()] {
                copy.zip(parameter.default.words())
                    .for_each(|(column, bits)| columns[column] = Interval::Exactly(bits));
            }
        }
        bound_columns(&effect.instance, &mut columns, |_, _| ANYTHING, &mut Vec::new());
        Self(columns)
    }

    fn ends(&self, word: Word) -> (f64, f64) {
        let (low, high) = match word {
            Word::Column(column) => self.0[column].ends(),
            Word::Constant(bits) => Interval::Exactly(bits).ends(),
        };
        (low.into(), high.into())
    }

    /// The least that a word can be, if that is positive, and else zero.
    fn least(&self, word: Word) -> f64 {
        self.ends(word).0.max(0.0)
    }

    /// The seconds that every particle lives, which is zero if a module can end its life early.
    fn shortest_life(&self, emitter: &Emitter, fields: &Fields) -> f64 {
        let stack =
            |name| fields.list(name).unwrap_or_default().iter().map(|it| Usage::of(it, false));
        if stack("spawn").chain(stack("update")).any(|it| it.assigns.contains(&"alive"))
            || stack("update").any(|it| it.assigns.contains(&"lifetime"))
        {
            return 0.0;
        }
        let given = |node| match node {
            Node::Input(Input::Instance(column)) => self.0[column],
            _ => ANYTHING,
        };
        f64::from(LongestLife::of(emitter).at_birth(given).ends().0).max(0.0)
    }

    /// The greatest demand that is known of the emitter with these fields.
    pub(super) fn demand(&self, emitter: &Emitter, fields: &Fields) -> Demand {
        let schedule = &emitter.schedule;
        let (shortest_loop, longest_loop) = self.ends(schedule.duration);
        let bursts = schedule.rules.iter().filter_map(|rule| match *rule {
            SpawnRule::Burst { count, at } if self.ends(at).1 < shortest_loop => {
                Some((at, self.least(count).round()))
            }
            _ => None,
        });
        let at_once = |(time, _)| bursts.clone().filter(|it| it.0 == time).map(|it| it.1).sum();
        let burst = match schedule.spawn_from {
            SpawnFrom::Event { .. } | SpawnFrom::Channel { .. } => {
                self.least(schedule.count).round()
            }
            _ => bursts.clone().map(at_once).fold(0.0, f64::max),
        };
        let mut demands = vec![(burst, "one burst has")];
        // What else an emitter spawns from may be gone before its particles have added up.
        if schedule.spawn_from == SpawnFrom::Instance {
            let life = self.shortest_life(emitter, fields);
            let rates = schedule.rules.iter().map(|rule| match *rule {
                SpawnRule::Rate { per_second } => self.least(per_second),
                _ => 0.0,
            });
            let seconds = life.min(shortest_loop * schedule.loops);
            demands.push(((rates.sum::<f64>() * seconds).floor(), "its rate keeps alive"));
            let loops = (life / longest_loop).floor().min(schedule.loops);
            demands.push((burst * loops, "the bursts of its loops keep alive"));
        }
        let (least, cause) =
            demands.into_iter().fold((0.0, ""), |a, b| if b.0 > a.0 { b } else { a });
        Demand { least, cause }
    }
}
