//! Ticks with a phase on workers.

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use framewright::jobs::{Helper, HostThreads, Scheduler};
use framewright::tick::TickGroup::*;
use framewright::tick::*;

use crate::{DT, Log, Logging, schedulers};

/// Runs a concurrent tick that cannot end until a plain tick of group `other` has met it, and says
/// whether they met. Each side gives up after `patience`.
fn overlaps(desc: TickDesc, other: TickGroup, patience: Duration) -> bool {
    overlaps_after(0, desc, other, patience)
}

/// The same, for the last of a `crowd` of concurrent ticks.
fn overlaps_after(crowd: usize, desc: TickDesc, other: TickGroup, patience: Duration) -> bool {
    let (to_worker, from_game) = mpsc::channel();
    let (to_game, from_worker) = mpsc::channel();
    let mut ticks = Ticks::<[bool; 2]>::new();
    for _ in 0..crowd {
        let prepare = |(): &mut (), _: &mut _, _: &mut Tick<'_, _>| Prepared::Run;
        ticks.add_concurrent_tick(desc.clone(), (), prepare, |(), _| {}, |(), _, _| {}).unwrap();
    }
    let added = ticks.add_concurrent_tick(
        desc,
        false,
        |_, _, _| Prepared::Run,
        move |met, _| *met = to_game.send(()).is_ok() && from_game.recv_timeout(patience).is_ok(),
        |met, both, _| both[0] = *met,
    );
    added.unwrap();
    let added = ticks.add_tick(TickDesc::new("other").group(other), move |both, _| {
        both[1] = from_worker.recv_timeout(patience).is_ok() && to_worker.send(()).is_ok();
    });
    added.unwrap();
    let mut both = [false; 2];
    ticks.run_frame(&Scheduler::new(1).unwrap(), &mut both, DT).unwrap();
    both == [true; 2]
}

const LONG: Duration = Duration::from_secs(20);
const SHORT: Duration = Duration::from_millis(30);

#[test]
fn during_physics_work_overlaps_end_physics_and_no_further() {
    let desc = TickDesc::new("work").group(DuringPhysics);
    assert!(overlaps(desc.clone(), EndPhysics, LONG));
    assert!(!overlaps(desc, PostPhysics, SHORT));
}

#[test]
fn last_run_of_a_crowded_group_overlaps_the_next_group() {
    for crowd in 500..504 {
        assert!(overlaps_after(
            crowd,
            TickDesc::new("work").group(DuringPhysics),
            EndPhysics,
            LONG
        ));
    }
}

#[test]
fn work_overlaps_its_own_group_and_later_ones_only_up_to_its_end_group() {
    let desc = TickDesc::new("work");
    assert!(overlaps(desc.clone(), PrePhysics, LONG));
    assert!(!overlaps(desc.clone(), StartPhysics, SHORT));
    assert!(overlaps(desc.end_group(PostUpdateWork), PostUpdateWork, LONG));
}

#[test]
fn finalize_runs_just_before_the_first_dependent_or_else_in_registration_order() {
    let mut ticks = Ticks::new();
    ticks.concurrent("a", |desc| desc);
    let b = ticks.concurrent("b", |desc| desc);
    ticks.concurrent("c", |desc| desc.high_priority(true));
    ticks.in_group("free", PrePhysics);
    ticks.plain("dependent", |desc| desc.after(b));
    ticks.in_group("next", StartPhysics);
    assert_eq!(ticks.frame(), "c( a( b( free )b dependent )a )c next");
}

#[test]
fn finalize_order_does_not_follow_which_run_ends_first() {
    for (_, scheduler) in schedulers() {
        let mut ticks = Ticks::<Vec<u64>>::new();
        for number in 0..6 {
            let added = ticks.add_concurrent_tick(
                TickDesc::new("sleep"),
                (),
                |(), _, _| Prepared::Run,
                move |(), _| thread::sleep(Duration::from_millis(6 - number)),
                move |(), order, _| order.push(number),
            );
            added.unwrap();
        }
        let mut order = Vec::new();
        ticks.run_frame(scheduler, &mut order, DT).unwrap();
        assert_eq!(order, [0, 1, 2, 3, 4, 5]);
    }
}

#[test]
fn prepare_can_skip_the_other_phases() {
    let mut ticks = Ticks::<Log>::new();
    let idle = ticks.add_concurrent_tick(
        TickDesc::new("idle"),
        (),
        |(), _, _| Prepared::Skip,
        |(), _| panic!("ran"),
        |(), log, _| log.push("finalized", 0.0),
    );
    let idle = idle.unwrap();
    ticks.plain("dependent", |desc| desc.after(idle));
    assert_eq!(ticks.frame(), "dependent");
}

#[test]
fn run_can_nest_a_parallel_loop() {
    for (_, scheduler) in schedulers() {
        let mut ticks = Ticks::<u64>::new();
        let added = ticks.add_concurrent_tick(
            TickDesc::new("loop"),
            vec![1u64; 100_000],
            |_, _, _| Prepared::Run,
            |values, tick| tick.scheduler.for_each(&mut values[..], |value| *value += 1),
            |values, sum, _| *sum = values.iter().sum(),
        );
        added.unwrap();
        let mut sum = 0;
        ticks.run_frame(scheduler, &mut sum, DT).unwrap();
        assert_eq!(sum, 200_000);
    }
}

#[test]
fn tick_removed_in_flight_is_still_finalized_once() {
    let mut ticks = Ticks::new();
    let work = ticks.concurrent("work", |desc| desc.end_group(PostPhysics));
    let added = ticks.add_tick(TickDesc::new("remove"), move |_, tick| {
        tick.ticks.remove_tick(work).unwrap();
        tick.ticks.remove_tick(tick.id).unwrap();
        tick.ticks.in_group("heir", PrePhysics);
    });
    added.unwrap();
    assert_eq!([ticks.frame(), ticks.frame()], ["work( heir )work", "heir"]);
}

/// So many runs share tasks. They are joined singly, in pairs, far apart, and groups later.
#[test]
fn each_of_thousands_of_runs_is_done_once_between_its_prepare_and_its_dependents() {
    const COUNT: usize = 3000;
    for (_, scheduler) in schedulers() {
        let (mut ticks, mut ids) = (Ticks::<Vec<u64>>::new(), Vec::new());
        for n in 0..COUNT {
            let end_group = if n % 5 == 4 { PostUpdateWork } else { PrePhysics };
            let added = ticks.add_concurrent_tick(
                TickDesc::new("work").end_group(end_group).high_priority(n % 13 == 0),
                (0, 0),
                |(frame, _), _, tick| {
                    *frame = tick.ticks.frame_count();
                    Prepared::Run
                },
                |(frame, sum), _| *sum += *frame,
                move |(_, sum), sums, _| sums[n] = *sum,
            );
            ids.push(added.unwrap());
            let needs = match n % 100 {
                10 => vec![n],
                41 => vec![n - 1, n],
                72 => vec![n - 2, n],
                98 => vec![n / 2 + 1, n],
                _ => continue,
            };
            let desc = needs.iter().fold(TickDesc::new("user"), |desc, &n| desc.after(ids[n]));
            let added = ticks.add_tick(desc, move |sums, tick| {
                let expected: u64 = (1..=tick.ticks.frame_count()).sum();
                assert!(needs.iter().all(|&n| sums[n] == expected));
            });
            added.unwrap();
        }
        let mut sums = vec![0; COUNT];
        for expected in [1, 3, 6] {
            ticks.run_frame(scheduler, &mut sums, DT).unwrap();
            assert_eq!(sums, [expected; COUNT]);
        }
    }
}

/// No thread ever comes to help, so runs happen in the order in which they are taken.
struct NoThreads;

impl HostThreads for NoThreads {
    fn request(&self, _: Helper) {}
}

#[test]
fn long_runs_are_taken_first_and_finalized_in_the_same_order_as_ever() {
    let scheduler = Scheduler::builder().workers(2).host_threads(NoThreads).build().unwrap();
    let (mut ticks, (started, starts)) = (Ticks::<Vec<u64>>::new(), mpsc::channel());
    for (milliseconds, high_priority) in
        [(4, false), (1, false), (12, false), (0, true), (8, false)]
    {
        let started = started.clone();
        let added = ticks.add_concurrent_tick(
            TickDesc::new("work").high_priority(high_priority),
            (),
            |(), _, _| Prepared::Run,
            move |(), _| {
                started.send(milliseconds).unwrap();
                thread::sleep(Duration::from_millis(milliseconds));
            },
            move |(), finalized, _| finalized.push(milliseconds),
        );
        added.unwrap();
    }
    // A busy machine can spoil the times of any one frame.
    let is_in_order = |_| {
        let mut finalized = Vec::new();
        ticks.run_frame(&scheduler, &mut finalized, DT).unwrap();
        assert_eq!(finalized, [4, 1, 12, 0, 8]);
        starts.try_iter().collect::<Vec<_>>() == [0, 12, 8, 4, 1]
    };
    assert!((0..300).any(is_in_order));
}
