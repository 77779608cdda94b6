//! What a traced frame tells.

use std::thread::sleep;
use std::time::{Duration, Instant};

use framewright::jobs::{Scheduler, TaskDesc};
use framewright::tick::{Prepared, TickDesc, TickGroup, TickableDesc, Ticks, TimerDesc, When};
use serde_json::Value;

/// `cloth` runs beside `ai`, and takes longer than it or less. `camera` waits for it.
fn frame(scheduler: &Scheduler, cloth_is_slow: bool) -> Vec<String> {
    let work = |is_slow| sleep(Duration::from_millis(if is_slow { 200 } else { 1 }));
    let mut ticks = Ticks::<()>::new();
    let input = ticks.add_tick(TickDesc::new("input"), |_, _| {}).unwrap();
    let cloth = ticks.add_concurrent_tick(
        TickDesc::new("cloth").after(input),
        (),
        |_, _, _| Prepared::Run,
        move |_, _| work(cloth_is_slow),
        |_, _, _| {},
    );
    ticks.add_tick(TickDesc::new("ai"), move |_, _| work(!cloth_is_slow)).unwrap();
    let camera = TickDesc::new("camera").group(TickGroup::PostUpdateWork).after(cloth.unwrap());
    ticks.add_tick(camera, |_, _| {}).unwrap();
    ticks.add_timer(TimerDesc::next_pass(), |_, _| {}).unwrap();
    ticks.add_tickable(TickableDesc::new("audio"), When::Always, |_, _| {});
    let report = ticks.run_frame(scheduler, &mut (), 0.1).unwrap();
    report.critical_path.into_iter().map(|step| step.name).collect()
}

/// The events of the trace's file.
struct Timeline(Vec<Value>);

impl Timeline {
    fn of(scheduler: &Scheduler) -> Self {
        let mut file = Vec::new();
        scheduler.finish_trace().write_json(&mut file).unwrap();
        Self(
            serde_json::from_slice::<Value>(&file).unwrap()["traceEvents"]
                .as_array()
                .unwrap()
                .clone(),
        )
    }

    fn events(&self, phase: &'static str) -> impl DoubleEndedIterator<Item = &Value> {
        self.0.iter().filter(move |event| event["ph"] == phase)
    }

    /// The names of the slices that are open on an event's thread at its time, from the outside in.
    fn stack(&self, event: &Value) -> Vec<&str> {
        let nanos = |time: &Value| (time.as_f64().unwrap() * 1e3).round() as u64;
        let is_open = |it: &&Value| {
            let start = nanos(&it["ts"]);
            it["tid"] == event["tid"]
                && (start..=start + nanos(&it["dur"])).contains(&nanos(&event["ts"]))
        };
        self.events("X").filter(is_open).map(|it| it["name"].as_str().unwrap()).collect()
    }

    fn arrows(&self) -> Vec<String> {
        let arrow = |(from, to): (&Value, &Value)| {
            assert_eq!(from["id"], to["id"]);
            [from, to].map(|end| self.stack(end).pop().unwrap()).join(" > ")
        };
        self.events("s").zip(self.events("f")).map(arrow).collect()
    }
}

#[test]
fn critical_path_goes_through_a_run_only_if_that_is_the_longer_way() {
    for (workers, cloth_is_slow, middle) in [(1, true, "cloth (run)"), (0, false, "ai")] {
        let scheduler = Scheduler::new(workers).unwrap();
        scheduler.start_trace();
        let expected =
            ["input", "cloth (prepare)", middle, "cloth (finalize)", "timers", "audio", "camera"];
        assert_eq!(frame(&scheduler, cloth_is_slow), expected);
    }
    assert_eq!(frame(&Scheduler::new(0).unwrap(), true), [""; 0]);
}

#[test]
fn timeline_has_ticks_within_their_groups_and_arrows_for_prerequisites() {
    let scheduler = Scheduler::new(1).unwrap();
    scheduler.start_trace();
    frame(&scheduler, true);
    let timeline = Timeline::of(&scheduler);
    let stacks: Vec<_> = timeline.events("X").map(|slice| timeline.stack(slice)).collect();
    assert!(stacks.contains(&vec!["frame", "PrePhysics", "ai"]), "{stacks:?}");
    assert!(stacks.contains(&vec!["frame", "PostUpdateWork", "camera"]), "{stacks:?}");
    let chain = ["input", "cloth (prepare)", "cloth (run)", "cloth (finalize)", "camera"];
    assert_eq!(
        timeline.arrows(),
        chain.windows(2).map(|pair| pair.join(" > ")).collect::<Vec<_>>()
    );
}

#[test]
fn timeline_has_tasks_tracks_and_counters_under_any_names() {
    const ODD: &str = "a \"b\"\\\n\u{1}é";
    let (before, scheduler) = (Instant::now(), Scheduler::new(1).unwrap());
    assert!(scheduler.trace_writer().is_none());
    scheduler.start_trace();
    let graph = scheduler.scope(|scope| {
        let first = scope.worker(ODD, |_| sleep(Duration::from_millis(1)));
        scope.worker(TaskDesc::new("last").after(&[first]), |_| sleep(Duration::from_millis(1)));
    });
    graph.unwrap();
    let writer = scheduler.trace_writer().unwrap();
    writer.zone_on("disk", "read", before..Instant::now());
    [f64::NAN, 1e20].into_iter().for_each(|value| writer.counter(ODD, value));

    let timeline = Timeline::of(&scheduler);
    assert_eq!(timeline.arrows(), [format!("{ODD} > last")]);
    let [sample] = timeline.events("C").collect::<Vec<_>>()[..] else { panic!("not one sample") };
    assert!(sample["name"] == ODD && sample["args"]["value"] == 1e20);
    let track = timeline.events("M").find(|it| it["args"]["name"] == "disk").unwrap();
    let read = timeline.events("X").find(|it| it["tid"] == track["tid"]).unwrap();
    assert!(read["name"] == "read" && read["ts"] == 0.0);
}
