//! Measures the time that each emitter takes, for the host's statistics and for traces.

use super::{Batch, SharedInputs};
use crate::particles::plan::Scratch;
use framewright_jobs::{Scheduler, TraceWriter};
use std::time::Instant;

impl Batch {
    /// Takes each emitter through a substep, in order of dependency. The clock is read only if
    /// emitters are timed or there is a trace.
    #[inline]
    pub(super) fn run_emitters(
        &mut self,
        shared: &SharedInputs,
        (scheduler, trace): (&Scheduler, Option<&TraceWriter>),
        scratch: &mut Scratch,
    ) {
        for position in 0..self.pools.len() {
            let index = self.plan.definition.order[position];
            profiling::scope!("emitter", &self.plan.definition.emitters[index].name);
            let start = (shared.times_emitters || trace.is_some()).then(Instant::now);
            self.run_emitter(index, shared, scheduler, scratch);
            if let Some(start) = start {
                self.note_time(index, start, shared.times_emitters, trace);
            }
        }
    }

    #[cold]
    fn note_time(
        &mut self,
        index: usize,
        start: Instant,
        counts: bool,
        trace: Option<&TraceWriter>,
    ) {
        let end = Instant::now();
        if counts {
            self.emitter_times.resize(self.pools.len(), Default::default());
            self.emitter_times[index] += end - start;
        }
        if let Some(trace) = trace {
            trace
                .zone(format!("emitter {}", self.plan.definition.emitters[index].name), start..end);
        }
    }
}
