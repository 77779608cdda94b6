//! Ticks, timers and tickables, and the world that joins them to the scene.

mod changes;
mod concurrent;
mod cost;
mod faults;
mod model;
mod order;
mod time;
mod timers;
mod trace;
mod world;

use std::sync::LazyLock;

use framewright::jobs::Scheduler;
use framewright::tick::{FrameReport, Prepared, TickDesc, TickGroup, TickId, Ticks};

const DT: f32 = 1.0 / 60.0;

/// Schedulers with 0, 1 and 4 workers.
fn schedulers() -> impl Iterator<Item = (usize, &'static Scheduler)> {
    static ALL: LazyLock<[(usize, Scheduler); 3]> =
        LazyLock::new(|| [0, 1, 4].map(|workers| (workers, Scheduler::new(workers).unwrap())));
    ALL.iter().map(|(workers, scheduler)| (*workers, scheduler))
}

fn inline() -> &'static Scheduler {
    schedulers().next().unwrap().1
}

/// The game of most tests: what has run, with the step that it got.
#[derive(Default)]
struct Log(Vec<(String, f32)>);

impl Log {
    fn push(&mut self, name: &str, dt: f32) {
        self.0.push((name.to_owned(), dt));
    }

    /// The names, with spaces between them.
    fn order(&self) -> String {
        self.0.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(" ")
    }

    fn steps(&self) -> Vec<f32> {
        self.0.iter().map(|&(_, dt)| dt).collect()
    }
}

/// Adds ticks that log their names, and runs them.
trait Logging {
    fn plain(&mut self, name: &'static str, describe: impl Fn(TickDesc) -> TickDesc) -> TickId;

    /// Logs `name(` when it is prepared and `)name` when it is finalized.
    fn concurrent(&mut self, name: &'static str, describe: impl Fn(TickDesc) -> TickDesc)
    -> TickId;

    fn step(&mut self, dt: impl Into<f64>) -> (Log, FrameReport);

    fn in_group(&mut self, name: &'static str, group: TickGroup) -> TickId {
        self.plain(name, |desc| desc.group(group))
    }

    /// The order of one frame at 60 Hz.
    fn frame(&mut self) -> String {
        self.step(DT).0.order()
    }
}

impl Logging for Ticks<Log> {
    fn plain(&mut self, name: &'static str, describe: impl Fn(TickDesc) -> TickDesc) -> TickId {
        self.add_tick(describe(TickDesc::new(name)), move |log, tick| log.push(name, tick.dt))
            .unwrap()
    }

    fn concurrent(
        &mut self,
        name: &'static str,
        describe: impl Fn(TickDesc) -> TickDesc,
    ) -> TickId {
        let added = self.add_concurrent_tick(
            describe(TickDesc::new(name)),
            (),
            move |(), log, tick| {
                log.push(&format!("{name}("), tick.dt);
                Prepared::Run
            },
            |(), _| {},
            move |(), log, tick| log.push(&format!("){name}"), tick.dt),
        );
        added.unwrap()
    }

    fn step(&mut self, dt: impl Into<f64>) -> (Log, FrameReport) {
        let mut log = Log::default();
        let report = self.run_frame(inline(), &mut log, dt).unwrap();
        (log, report)
    }
}
