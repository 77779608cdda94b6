//! Ticks that change the schedule during a frame.

use framewright::tick::TickGroup::*;
use framewright::tick::*;

use crate::{DT, Log, Logging};

/// Adds a tick that makes one change, in its first frame, and then removes itself.
fn once(ticks: &mut Ticks<Log>, group: TickGroup, change: impl Fn(&mut Ticks<Log>) + 'static) {
    let added = ticks.add_tick(TickDesc::new("change").group(group), move |log, tick| {
        log.push("change", tick.dt);
        change(tick.ticks);
        tick.ticks.remove_tick(tick.id).unwrap();
    });
    added.unwrap();
}

#[test]
fn new_tick_runs_in_its_group_if_ahead_and_else_after_the_current_one() {
    let mut ticks = Ticks::new();
    once(&mut ticks, PostPhysics, |ticks| {
        ticks.in_group("ahead", LastDemotable);
        ticks.in_group("same", PostPhysics);
        ticks.in_group("behind", PrePhysics);
    });
    ticks.in_group("post", PostPhysics);
    ticks.in_group("update", PostUpdateWork);
    assert_eq!(ticks.frame(), "change post behind same update ahead");
    assert_eq!(ticks.frame(), "behind post same update ahead");
}

#[test]
fn tick_removed_or_disabled_before_its_turn_does_not_run() {
    let mut ticks = Ticks::new();
    let [removed, disabled, _] = ["a", "b", "c"].map(|name| ticks.in_group(name, PostPhysics));
    once(&mut ticks, PrePhysics, move |ticks| {
        ticks.remove_tick(removed).unwrap();
        ticks.set_enabled(disabled, false).unwrap();
    });
    assert_eq!(ticks.frame(), "change c");
}

#[test]
fn enabled_tick_runs_in_the_same_frame_but_never_twice() {
    let mut ticks = Ticks::new();
    let both =
        [true, false].map(|on| ticks.plain(if on { "ran" } else { "was-off" }, |d| d.enabled(on)));
    once(&mut ticks, PostPhysics, move |ticks| {
        for id in both {
            ticks.set_enabled(id, false).unwrap();
            ticks.set_enabled(id, true).unwrap();
        }
    });
    assert_eq!(ticks.frame(), "ran change was-off");
}

#[test]
fn tick_that_changes_group_neither_misses_a_frame_nor_runs_twice() {
    let mut ticks = Ticks::new();
    let early = ticks.in_group("early", PrePhysics);
    let late = ticks.in_group("late", LastDemotable);
    once(&mut ticks, PostPhysics, move |ticks| {
        ticks.set_group(early, LastDemotable).unwrap();
        ticks.set_group(late, PrePhysics).unwrap();
    });
    assert_eq!([ticks.frame(), ticks.frame()], ["early change late", "late early"]);
}

#[test]
fn tick_waits_for_a_prerequisite_that_was_spawned_in_the_same_frame() {
    let mut ticks = Ticks::new();
    let pawn = ticks.in_group("pawn", PrePhysics);
    ticks.in_group("during", DuringPhysics);
    let added = ticks.add_tick(TickDesc::new("possess").high_priority(true), move |_, tick| {
        let controller = tick.ticks.in_group("controller", PrePhysics);
        tick.ticks.add_prerequisite(pawn, controller).unwrap();
    });
    added.unwrap();
    assert_eq!(ticks.frame(), "controller pawn during");
}

#[test]
fn waiting_tick_that_a_finalize_frees_runs_in_the_next_round() {
    let mut ticks = Ticks::new();
    let pawn = ticks.in_group("pawn", PrePhysics);
    ticks.in_group("during", DuringPhysics);
    let added = ticks.add_concurrent_tick(
        TickDesc::new("possess").high_priority(true),
        None,
        move |controller, _, tick| {
            let id = *controller.insert(tick.ticks.in_group("controller", PrePhysics));
            tick.ticks.add_prerequisite(pawn, id).unwrap();
            Prepared::Run
        },
        |_, _| {},
        |controller, _, tick| tick.ticks.remove_tick(controller.unwrap()).unwrap(),
    );
    added.unwrap();
    ticks.set_spawn_limit(0, 0);
    let (log, report) = ticks.step(DT);
    assert_eq!((log.order().as_str(), report.postponed), ("during", vec![pawn]));
    ticks.set_spawn_limit(1, 1);
    assert_eq!(ticks.frame(), "pawn during");
}

fn breed(ticks: &mut Ticks<Log>, children: usize) {
    once(ticks, PrePhysics, move |ticks| (0..children).for_each(|_| breed(ticks, children)));
}

#[test]
fn runaway_spawning_is_reported_and_goes_on_next_frame() {
    let mut ticks = Ticks::new();
    breed(&mut ticks, 1);
    ticks.in_group("bystander", LastDemotable);
    for _ in 0..2 {
        let (log, report) = ticks.step(DT);
        assert_eq!((report.spawn_rounds, report.ticks), (100, 102));
        assert!(log.order().ends_with("change bystander"));
        assert_eq!(
            report.postponed.iter().map(|&id| ticks.name(id)).collect::<Vec<_>>(),
            [Some("change")]
        );
    }
}

#[test]
fn spawning_that_doubles_each_round_is_stopped_before_it_fills_memory() {
    let mut ticks = Ticks::new();
    ticks.set_spawn_limit(100, 1000);
    breed(&mut ticks, 2);
    let (_, report) = ticks.step(DT);
    assert_eq!((report.spawn_rounds, report.postponed.len()), (9, 1024));
}
