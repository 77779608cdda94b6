//! Bounds the particles of a GPU emitter, which the CPU never sees: at most how many, and until
//! when.
//!
//! The bound is never too low. The renderer sizes its buffers by it, and an instance completes when
//! it reaches zero. It takes constant memory, because births that are close in time share a
//! *cohort*.

use std::ops::Range;

/// With so many, the bound on a steady stream is about an eighth above the births of one lifetime.
const COHORTS: usize = 9;
/// A particle adds up its age in `f32`, and so may outlive its lifetime by this factor.
const SLACK: f64 = 1.001;

/// Births that are close in time, and the instance's age by which all of them have died.
#[derive(Clone, Copy, Debug, Default)]
struct Cohort {
    count: u32,
    until: f64,
}

/// The bound for one emitter of one instance. Times are the instance's ages.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LiveCountBound {
    cohorts: [Cohort; COHORTS],
    /// The index of the cohort that takes new births.
    newest: usize,
    /// When the newest cohort took its first births.
    opened: f64,
    /// When the last particle of any cohort has died.
    until: f64,
    /// The longest lifetime of any birth since the emitter was last empty.
    longest: f32,
    capacity: u32,
    /// The highest bound since the last packet.
    peak: u32,
}

impl LiveCountBound {
    pub(crate) fn longest(&self) -> f32 {
        self.longest
    }

    #[inline]
    pub(crate) fn may_have_particles(&self, age: f64) -> bool {
        self.until > age
    }

    /// Allows for a reload that gives the particles which are alive at this age a new lifetime.
    pub(crate) fn extend_lifetimes(&mut self, age: f64, life: f32) {
        for cohort in self.cohorts.iter_mut().filter(|cohort| cohort.until > age) {
            cohort.until = cohort.until.max(age + f64::from(life) * SLACK);
            (self.until, self.longest) = (self.until.max(cohort.until), self.longest.max(life));
        }
    }

    /// Notes the births of a substep, none of which lives longer than `life`.
    pub(crate) fn add_births(&mut self, births: u32, life: f32, step: &Range<f64>, capacity: u32) {
        self.longest =
            if self.may_have_particles(step.start) { self.longest.max(life) } else { life };
        let life = f64::from(life) * SLACK;
        let is_gone = |cohort: &Cohort| cohort.until <= step.start;
        let is_due = step.end - self.opened >= life / (COHORTS - 1) as f64;
        if (is_due || is_gone(&self.cohorts[self.newest]))
            && let Some(free) = self.cohorts.iter().position(is_gone)
        {
            (self.cohorts[free], self.newest, self.opened) = (Cohort::default(), free, step.end);
        }
        let cohort = &mut self.cohorts[self.newest];
        cohort.count = cohort.count.saturating_add(births);
        cohort.until = cohort.until.max(step.end + life);
        self.until = self.until.max(cohort.until);
        self.capacity = capacity;
        self.peak = self.peak.max(self.most_alive(step.start));
    }

    pub(crate) fn most_alive(&self, age: f64) -> u32 {
        let living = self.cohorts.iter().filter(|cohort| cohort.until > age);
        living.map(|cohort| cohort.count).fold(0, u32::saturating_add).min(self.capacity)
    }

    /// The highest bound since the last call. The next call counts from `age`.
    pub(crate) fn take_peak(&mut self, age: f64) -> u32 {
        let now = self.most_alive(age);
        std::mem::replace(&mut self.peak, now)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    /// Every substep's births, each with the age by which they have all died. It forgets nothing.
    #[derive(Default)]
    struct Model {
        births: Vec<(u32, f64)>,
        peak: u32,
    }

    impl Model {
        fn alive(&self, age: f64, capacity: u32) -> u32 {
            let alive = self.births.iter().filter(|(_, death)| *death > age);
            alive.map(|&(count, _)| u64::from(count)).sum::<u64>().min(capacity.into()) as u32
        }
    }

    #[derive(Clone, Debug)]
    enum Action {
        Wait(f64),
        Spawn { seconds: f64, births: u32, life: f32 },
        Reload { life: f32 },
        Packet,
    }

    fn action() -> impl Strategy<Value = Action> {
        let life =
            || prop_oneof![20 => 0.01..3f32, 4 => Just(1.0), 2 => Just(0.0), 1 => 3.0..30f32];
        let births = prop_oneof![100 => 1..50u32, 1 => Just(u32::MAX)];
        prop_oneof![
            2 => (0.0..2.0).prop_map(Action::Wait),
            20 => (0.001..0.3, births, life())
                .prop_map(|(seconds, births, life)| Action::Spawn { seconds, births, life }),
            1 => life().prop_map(|life| Action::Reload { life }),
            3 => Just(Action::Packet),
        ]
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(6),
            failure_persistence: None,
            ..ProptestConfig::with_cases(300)
        })]

        #[test]
        fn bound_is_never_below_the_true_count_and_ends_with_the_last_particle(
            actions in prop::collection::vec(action(), 1..150),
            capacity in prop_oneof![1..300u32, Just(u32::MAX)],
        ) {
            let (mut bound, mut model, mut age) = (LiveCountBound::default(), Model::default(), 0.0);
            for action in actions {
                match action {
                    Action::Wait(seconds) => age += seconds,
                    Action::Spawn { seconds, births, life } => {
                        bound.add_births(births, life, &(age..age + seconds), capacity);
                        model.births.push((births, age + seconds + f64::from(life) * SLACK));
                        // What dies in a substep takes room beside what is born in it.
                        model.peak = model.peak.max(model.alive(age, capacity));
                        age += seconds;
                        prop_assert!(bound.longest() >= life);
                    }
                    Action::Reload { life } => {
                        bound.extend_lifetimes(age, life);
                        for (_, death) in model.births.iter_mut().filter(|it| it.1 > age) {
                            *death = death.max(age + f64::from(life) * SLACK);
                        }
                    }
                    Action::Packet => {
                        let alive = model.alive(age, capacity);
                        let peak = std::mem::replace(&mut model.peak, alive);
                        prop_assert!((peak..=capacity).contains(&bound.take_peak(age)));
                    }
                }
                let alive = model.alive(age, capacity);
                prop_assert!((alive..=capacity).contains(&bound.most_alive(age)));
                prop_assert_eq!(bound.most_alive(age) > 0, alive > 0);
                prop_assert_eq!(bound.may_have_particles(age), alive > 0);
            }
        }

        #[test]
        fn bound_on_a_steady_stream_is_about_an_eighth_too_high(
            life in 0.5..4f32,
            seconds in 0.004..0.03f64,
        ) {
            let (mut bound, mut model) = (LiveCountBound::default(), Model::default());
            for index in 0..(3.0 * f64::from(life) / seconds) as u32 {
                let step = f64::from(index) * seconds..f64::from(index + 1) * seconds;
                bound.add_births(1, life, &step, u32::MAX);
                model.births.retain(|(_, death)| *death > step.start);
                model.births.push((1, step.end + f64::from(life) * SLACK));
                let alive = model.alive(step.start, u32::MAX);
                prop_assert!(bound.most_alive(step.start) <= alive + alive / 8 + 2);
            }
        }
    }
}
