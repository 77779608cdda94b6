//! A frame's critical path, cut down to the steps that matter.

use std::fmt;

use framewright::tick::PathStep;
use serde::Serialize;

/// A step with less than this share of the path is left out.
const LEAST_SHARE: f64 = 0.02;

#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct CriticalPath(Vec<Step>);

#[derive(Clone, Debug, Serialize)]
struct Step {
    name: String,
    ms: f64,
}

impl CriticalPath {
    pub(crate) fn new(steps: Vec<PathStep>) -> Self {
        let steps =
            steps.into_iter().map(|it| Step { ms: it.duration.as_secs_f64() * 1e3, name: it.name });
        let mut steps: Vec<_> = steps.collect();
        let total: f64 = steps.iter().map(|step| step.ms).sum();
        let longest = steps.iter().map(|step| step.ms).fold(0.0, f64::max);
        steps.retain(|step| step.ms >= longest.min(LEAST_SHARE * total));
        Self(steps)
    }
}

impl fmt::Display for CriticalPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let steps: Vec<_> =
            self.0.iter().map(|Step { name, ms }| format!("{name} {ms:.3} ms")).collect();
        f.write_str(&if steps.is_empty() { "no ticks".into() } else { steps.join(" > ") })
    }
}
