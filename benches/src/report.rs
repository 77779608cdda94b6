//! Times the sides of a comparison in alternating rounds, and prints their medians.
//!
//! Absolute times drift on a shared machine. Alternating spreads the drift over every side, so
//! that the ratios hold still.

use std::time::{Duration, Instant};

/// One round of one side. It returns its cost in the case's unit, so that it can leave its own
/// set-up and checking out of the time.
pub type Round<'a> = &'a mut dyn FnMut() -> f64;

/// Where a suite's results go, and which cases are wanted.
#[derive(Debug)]
pub struct Report {
    /// The suite's name.
    pub suite: String,
    /// Print one JSON object a line in place of a table.
    pub json: bool,
    /// Run only the cases whose names contain this.
    pub filter: String,
    /// Working threads on every side, the calling one included.
    pub threads: usize,
}

impl Report {
    /// Whether `case` should run.
    pub fn wants(&self, case: &str) -> bool {
        case.contains(&self.filter)
    }

    /// Measures `ours` against each named baseline, and prints a row for each.
    pub fn compare<'a>(
        &self,
        case: &str,
        unit: &str,
        rounds: usize,
        ours: Round<'a>,
        baselines: Vec<(&str, Round<'a>)>,
    ) {
        let (names, mut sides): (Vec<&str>, Vec<Round<'a>>) = baselines.into_iter().unzip();
        sides.insert(0, ours);
        let medians = alternate(rounds, &mut sides);
        for (baseline, &theirs) in names.iter().zip(&medians[1..]) {
            self.row(case, baseline, medians[0], theirs, unit);
        }
    }

    /// Prints one result. Smaller figures are better.
    pub fn row(&self, case: &str, baseline: &str, ours: f64, theirs: f64, unit: &str) {
        if self.json {
            let row = serde_json::json!({
                "suite": self.suite, "case": case, "baseline": baseline,
                "ours": ours, "theirs": theirs, "unit": unit,
            });
            println!("{row}");
        } else {
            let ratio = theirs / ours;
            println!("{case:26} {ours:10.3} {baseline:>18} {theirs:10.3} {unit:12} {ratio:7.2}x");
        }
    }
}

/// Runs each side once to warm up and then `rounds` times in turn, and returns their medians.
pub fn alternate(rounds: usize, sides: &mut [Round<'_>]) -> Vec<f64> {
    let mut samples = vec![Vec::with_capacity(rounds + 1); sides.len()];
    for _ in 0..=rounds {
        for (side, samples) in sides.iter_mut().zip(&mut samples) {
            samples.push(side());
        }
    }
    samples.iter_mut().map(|samples| median(&mut samples[1..])).collect()
}

/// The middle sample. Sorts `samples`.
pub fn median(samples: &mut [f64]) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

/// How long `work` takes.
pub fn time(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}
