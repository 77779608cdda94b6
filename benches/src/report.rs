//! Times the sides of a comparison in alternating rounds, and prints their medians.
//!
//! Absolute times drift on a shared machine. Alternating spreads the drift over every side, so
//! that the ratios hold still.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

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
        let [suite, case, baseline, unit] = [&self.suite, case, baseline, unit].map(str::to_owned);
        Row { suite, case, baseline, ours, theirs, unit, spread: None }.print(self.json);
    }
}

/// One case against one baseline.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Row {
    suite: String,
    case: String,
    baseline: String,
    ours: f64,
    theirs: f64,
    unit: String,
    /// The least and the greatest ratio, if there were several runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    spread: Option<[f64; 2]>,
}

impl Row {
    fn ratio(&self) -> f64 {
        self.theirs / self.ours
    }

    /// Of one row's results in several runs, the one with the middle ratio. Of two middle ones it
    /// is the worse. Both of its times come from one run, so that they give its ratio.
    pub fn middle(mut runs: Vec<Self>) -> Self {
        runs.sort_by(|a, b| a.ratio().total_cmp(&b.ratio()));
        let last = runs.len() - 1;
        let spread = Some([runs[0].ratio(), runs[last].ratio()]);
        Self { spread, ..runs.swap_remove(last / 2) }
    }

    /// Prints it as a JSON object, or as a line of a table.
    pub fn print(&self, json: bool) {
        if json {
            return println!("{}", serde_json::json!(self));
        }
        let (Self { case, baseline, ours, theirs, unit, .. }, ratio) = (self, self.ratio());
        print!("{case:26} {ours:10.3} {baseline:>18} {theirs:10.3} {unit:12} {ratio:7.2}x");
        match self.spread {
            Some([least, most]) => println!(" ({least:.2} to {most:.2})"),
            None => println!(),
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
