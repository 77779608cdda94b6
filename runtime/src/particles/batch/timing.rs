//! Measures the time that each emitter takes, for the host's statistics and for traces.

use super::{Batch, SharedInputs};
use crate::particles::plan::Scratch;
use framewright_jobs::{Scheduler, TraceWriter};
use std::time::{Duration, Instant};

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

    /// What each emitter took in the last simulation. It is empty unless they were timed.
    pub(crate) fn emitter_times(&self) -> &[Duration] {
        self.optional.as_ref().map_or(&[], |it| &it.emitter_times)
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
            let times = &mut self.optional.get_or_insert_default().emitter_times;
            times.resize(self.pools.len(), Duration::ZERO);
            times[index] += end - start;
        }
        if let Some(trace) = trace {
            trace
                .zone(format!("emitter {}", self.plan.definition.emitters[index].name), start..end);
        }
    }
}
