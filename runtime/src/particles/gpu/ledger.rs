//! What the CPU knows of particles that it never sees: at most how many, and until when.

use std::ops::Range;

/// The bound on a steady stream exceeds the births of one longest life by an eighth.
const COHORTS: usize = 9;
/// A particle adds up its age in `f32`, and so may outlive its lifetime by this factor.
const SLACK: f64 = 1.001;

/// Births that are close in time, and the instance's age by which all of them have died.
#[derive(Clone, Copy, Debug, Default)]
struct Cohort {
    count: u32,
    until: f64,
}

/// One emitter of one instance. Times are the instance's ages.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Ledger {
    cohorts: [Cohort; COHORTS],
    newest: usize,
    /// When the newest cohort took its first births.
    opened: f64,
    until: f64,
    /// The longest life since it was last empty.
    longest: f32,
    capacity: u32,
    /// The most that it may have held since the last packet.
    peak: u32,
}

impl Ledger {
    pub(super) fn longest(&self) -> f32 {
        self.longest
    }

    #[inline]
    pub(super) fn is_open(&self, age: f64) -> bool {
        self.until > age
    }

    /// Allows for a reload that gives the particles which are alive at this age a new lifetime.
    pub(super) fn prolong(&mut self, age: f64, life: f32) {
        for cohort in self.cohorts.iter_mut().filter(|cohort| cohort.until > age) {
            cohort.until = cohort.until.max(age + f64::from(life) * SLACK);
            (self.until, self.longest) = (self.until.max(cohort.until), self.longest.max(life));
        }
    }

    /// Notes the births of a step, none of which lives longer than `life`.
    pub(super) fn enter(&mut self, births: u32, life: f32, step: &Range<f64>, capacity: u32) {
        self.longest = if self.is_open(step.start) { self.longest.max(life) } else { life };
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
        self.peak = self.peak.max(self.held(step.start));
    }

    fn held(&self, age: f64) -> u32 {
        let living = self.cohorts.iter().filter(|cohort| cohort.until > age);
        living.map(|cohort| cohort.count).fold(0, u32::saturating_add).min(self.capacity)
    }

    /// The most particles since the last call.
    pub(super) fn take_peak(&mut self, age: f64) -> u32 {
        let held = self.held(age);
        std::mem::replace(&mut self.peak, held)
    }
}
