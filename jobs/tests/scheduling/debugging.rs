//! The serial mode, DOT, traces and the order checker.

use crate::harness::*;
use framewright_jobs::*;
use std::collections::HashSet;
use std::time::Duration;

fn serial_orders(seed: u64) -> [String; 3] {
    let (scheduler, log) = (Scheduler::builder().serial(seed).build().unwrap(), &Log::default());
    let order = || log.take().into_iter().collect();
    let spawned = scheduler.scope(|scope| {
        let a = scope.worker("a", |_| log.push('a'));
        scope.worker(TaskDesc::new("b").after(&[a]), |_| log.push('b'));
        scope.game("c", |_| log.push('c'));
    });
    spawned.unwrap();
    let live = order();
    let mut recorder = Recorder::new();
    let mut graph = recorder.record();
    let a = graph.worker("a", (), |()| log.push('a'));
    graph.worker(TaskDesc::new("b").after(&[a]), (), |()| log.push('b'));
    graph.game("c", (), |()| log.push('c'));
    graph.run(&scheduler).unwrap();
    let recorded = order();
    scheduler.for_each(&['a', 'b', 'c'][..], |&item| log.push(item));
    [live, recorded, order()]
}

#[test]
fn serial_mode_reaches_every_legal_order_and_repeats_by_seed() {
    let orders =
        |way: usize| (0..100).map(|seed| serial_orders(seed)[way].clone()).collect::<HashSet<_>>();
    let legal = HashSet::from(["abc", "acb", "cab"].map(String::from));
    assert_eq!((orders(0), orders(1), orders(2).len()), (legal.clone(), legal, 6));
    assert!((0..20).all(|seed| serial_orders(seed) == serial_orders(seed)));
}

#[test]
fn dot_shows_kinds_derived_edges_and_the_finalize_order() {
    let mut graph = Graph::new();
    let mut pose = graph.slot::<f32>("pose");
    graph.worker("say \"hi\"", pose.write(), |_| {});
    graph.finalize("draw", pose.read(), |_| {});
    graph.finalize("present", (), |()| {});
    let expected = r#"digraph {
    0 [label="say \"hi\"", shape=ellipse]
    1 [label="draw", shape=doubleoctagon]
    2 [label="present", shape=doubleoctagon]
    0 -> 1
    1 -> 2 [style=dashed]
}
"#;
    assert_eq!(graph.dot(), expected);
}

/// `slow` runs on the worker, as an extension of `parent`. `last` follows `parent` and `quick`.
fn traced() -> Trace {
    let (scheduler, started) = (pool(1), Flag::default());
    scheduler.scope(|scope| _ = scope.worker("before the trace", |_| {})).unwrap();
    scheduler.start_trace();
    let zone = scheduler.zone("frame");
    let spawned = scheduler.scope(|scope| {
        let parent = scope.worker("parent", |scope| {
            scope.extend_until(scope.worker("slow", |_| {
                started.raise();
                std::thread::sleep(Duration::from_millis(200));
            }));
        });
        started.wait();
        let quick = scope.game("quick", |_| {});
        scope.game(TaskDesc::new("last").after(&[quick, parent]), |_| {});
    });
    spawned.unwrap();
    drop(zone);
    scheduler.finish_trace()
}

#[test]
fn trace_has_threads_times_and_a_critical_path_through_extensions() {
    let trace = traced();
    let ([run], [zone]) = (&trace.runs[..], &trace.zones[..]) else { panic!("{trace:?}") };
    let path = run.critical_path();
    assert_eq!(path.iter().map(|task| &task.name).collect::<Vec<_>>(), ["parent", "slow", "last"]);
    assert_eq!(trace.threads[path[1].thread], "framewright-0");
    assert!(path[1].end - path[1].start >= Duration::from_millis(200));
    assert!(path[0].end <= path[1].start && path[1].end <= path[0].completed);
    assert!(
        zone.thread == run.game_thread && zone.start <= path[0].start && path[2].end <= zone.end
    );
}

#[test]
fn order_check_reports_each_kind_of_broken_rule() {
    let mut trace = traced();
    let check =
        |check: OrderCheck, trace: &Trace| check.check(trace).map_err(|error| error.to_string());
    let rules = OrderCheck::new;
    assert_eq!(
        check(rules().before("slow", "last").once("slow").on_game_thread("last"), &trace),
        Ok(())
    );
    for (rule, message) in [
        (rules().before("last", "quick"), "`quick` started before `last` was complete"),
        (rules().on_game_thread("slow"), "`slow` ran off the game thread"),
        (rules().before("slow", "lost"), "no run in the trace has slow and lost"),
    ] {
        assert_eq!(check(rule, &trace), Err(message.to_owned()));
    }
    let last = trace.runs[0].tasks.last_mut().unwrap();
    let prerequisites = std::mem::take(&mut last.prerequisites);
    let lucky = "`quick` came before `last`, but no prerequisite makes it so";
    assert_eq!(check(rules().before("quick", "last"), &trace), Err(lucky.to_owned()));
    let last = trace.runs[0].tasks.last_mut().unwrap();
    last.outcome = Outcome::Skipped;
    assert_eq!(
        check(rules().once("last"), &trace),
        Err("`last` ran 0 times in one run".to_owned())
    );
    let last = trace.runs[0].tasks.last_mut().unwrap();
    (last.prerequisites, last.start) = (prerequisites, Duration::ZERO);
    assert!(matches!(rules().check(&trace), Err(OrderError::StartedEarly { .. })));
}

#[test]
fn spawned_task_follows_the_prerequisites_of_its_spawner() {
    let (scheduler, nap) = (pool(0), || std::thread::sleep(Duration::from_millis(1)));
    scheduler.start_trace();
    let spawned = scheduler.scope(|scope| {
        let first = scope.worker("first", |_| nap());
        scope.worker(TaskDesc::new("spawner").after(&[first]), |scope| {
            scope.worker("child", |_| std::thread::sleep(Duration::from_millis(200)));
        });
    });
    let trace = scheduler.finish_trace();
    assert!(spawned.is_ok() && OrderCheck::new().before("first", "child").check(&trace).is_ok());
    let path: Vec<_> = trace.runs[0].critical_path().iter().map(|task| task.name.clone()).collect();
    assert_eq!(path, ["first", "spawner", "child"]);
}
