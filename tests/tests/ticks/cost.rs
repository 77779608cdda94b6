//! Memory, allocations, and sizes at which anything quadratic would never end.

use framewright::jobs::Scheduler;
use framewright::tick::TickGroup::*;
use framewright::tick::*;
use framewright_tests::allocations::Meter;

use crate::{DT, inline};

fn counter(ticks: &mut Ticks<u64>, desc: TickDesc) -> TickId {
    ticks.add_tick(desc, |count, _| *count += 1).unwrap()
}

fn concurrent_counter(ticks: &mut Ticks<u64>, desc: TickDesc) -> TickId {
    let finalize = |(): &mut (), count: &mut u64, _: &mut Tick<'_, u64>| *count += 1;
    ticks.add_concurrent_tick(desc, (), |(), _, _| Prepared::Run, |(), _| {}, finalize).unwrap()
}

fn desc() -> TickDesc {
    TickDesc::new("tick")
}

#[test]
fn steady_frame_allocates_nothing() {
    let meter = Meter::new();
    for workers in [0, 2] {
        let scheduler = Scheduler::builder()
            .workers(workers)
            .on_thread_start(move |_| meter.watch_this_thread());
        let scheduler = scheduler.build().unwrap();
        let mut ticks = Ticks::new();
        ticks.set_fixed_rate(Some(FixedRate::hertz(15.0).sub_frames(4))).unwrap();
        for n in 0..50u8 {
            let (group, period) = (TickGroup::ALL[usize::from(n) % 7], 0.05 * f64::from(n % 4 + 1));
            let pawn = counter(&mut ticks, desc());
            let work = concurrent_counter(&mut ticks, desc().group(group));
            ticks.add_prerequisite(pawn, work).unwrap();
            ticks.set_script(pawn, OnServer::Run, |count, _| *count += 1).unwrap();
            concurrent_counter(&mut ticks, desc().group(group).end_group(PostPhysics));
            counter(&mut ticks, desc().interval(period).when_paused(n % 2 == 0));
            counter(&mut ticks, desc().sub_frame(n % 4).after(pawn));
            ticks.add_timer(TimerDesc::looping(period / 10.0), |count, _| *count += 1).unwrap();
            ticks.add_timer(TimerDesc::once(f64::from(n)), |count, _| *count += 1).unwrap();
            ticks.add_tickable(TickableDesc::new("t"), When::Always, |count, _| *count += 1);
        }
        for _ in 0..300 {
            concurrent_counter(&mut ticks, desc());
            let [older, younger] = [(); 2].map(|()| counter(&mut ticks, desc()));
            ticks.add_prerequisite(older, younger).unwrap();
        }
        let mut count = 0;
        let mut run = |frames| {
            (0..frames).for_each(|_| drop(ticks.run_frame(&scheduler, &mut count, DT).unwrap()))
        };
        run(200);
        assert_eq!(meter.allocations_in(|| run(600)), 0, "with {workers} workers");
        assert!(count > 800 * 250);
    }
}

/// The bytes that each tick holds after a few frames. The closures capture nothing.
fn bytes_each(count: usize, add: fn(&mut Ticks<u64>, TickDesc) -> TickId, desc: TickDesc) -> usize {
    let (scheduler, meter) = (Scheduler::new(0).unwrap(), Meter::new());
    let mut ticks = Ticks::new();
    let mut previous = None;
    for n in 0..count {
        let prerequisite = previous.filter(|_| n % 3 != 0);
        previous =
            Some(add(&mut ticks, prerequisite.into_iter().fold(desc.clone(), TickDesc::after)));
    }
    (0..3).for_each(|_| drop(ticks.run_frame(&scheduler, &mut 0, DT).unwrap()));
    (meter.live_bytes() as usize).div_ceil(count)
}

#[test]
fn plain_tick_costs_at_most_200_bytes_beside_its_closure() {
    // Storage grows in steps of a sixteenth, so these sizes fall all over one step.
    for count in (131_073..140_000).step_by(2000) {
        let sizes =
            [bytes_each(count, counter, desc()), bytes_each(count, counter, desc().interval(1.0))];
        assert!(sizes.iter().all(|&bytes| bytes <= 200), "{sizes:?} bytes each of {count}");
    }
}

#[test]
fn concurrent_tick_costs_at_most_200_bytes_beside_its_closures() {
    let unchained = |ticks: &mut Ticks<u64>, _| concurrent_counter(ticks, desc());
    for count in (131_073..140_000).step_by(2000) {
        // Those that are not chained are all in flight at once.
        let sizes =
            [bytes_each(count, concurrent_counter, desc()), bytes_each(count, unchained, desc())];
        assert!(sizes.iter().all(|&bytes| bytes <= 200), "{sizes:?} bytes each of {count}");
    }
}

#[test]
fn endless_changes_do_not_grow_memory() {
    let (scheduler, meter) = (inline(), Meter::new());
    let mut ticks = Ticks::new();
    let watchdog = ticks.add_timer(TimerDesc::once(3600.0), |_, _| panic!("fired")).unwrap();
    let sleeper = counter(&mut ticks, desc().interval(3600.0));
    let mut pawn = counter(&mut ticks, desc());
    let mut run = |frames| {
        for frame in 0..frames {
            ticks.reset_timer(watchdog).unwrap();
            ticks.set_interval(sleeper, f64::from(3600 + frame % 2)).unwrap();
            ticks.remove_tick(pawn).unwrap();
            pawn = counter(&mut ticks, desc().after(sleeper));
            ticks.run_frame(scheduler, &mut 0, DT).unwrap();
        }
    };
    run(100);
    assert_eq!(meter.allocations_in(|| run(10_000)), 0);
}

#[test]
fn chain_of_100_000_is_built_in_any_order_demoted_and_run() {
    const LENGTH: usize = 100_000;
    let scattered = |n: usize| n * 7919 % (LENGTH - 1);
    let link_orders: [&dyn Fn(usize) -> usize; 3] = [&|n| n, &|n| LENGTH - 2 - n, &scattered];
    for link_order in link_orders {
        for registered_backwards in [false, true] {
            let mut ticks = Ticks::<usize>::new();
            let mut add = |n| {
                let place = if registered_backwards { LENGTH - 1 - n } else { n };
                ticks.add_tick(desc(), move |next, _| *next += usize::from(*next == place)).unwrap()
            };
            let mut chain: Vec<TickId> = (0..LENGTH).map(&mut add).collect();
            if registered_backwards {
                chain.reverse();
            }
            for link in (0..LENGTH - 1).map(link_order) {
                ticks.add_prerequisite(chain[link + 1], chain[link]).unwrap();
            }
            let (first, last) = (chain[0], chain[LENGTH - 1]);
            assert!(ticks.add_prerequisite(first, last).unwrap_err().to_string().len() < 250);
            ticks.set_group(first, PostPhysics).unwrap();
            let mut in_order = 0;
            ticks.run_frame(inline(), &mut in_order, DT).unwrap();
            assert_eq!((in_order, ticks.placement(last).unwrap().group), (LENGTH, PostPhysics));
        }
    }
}

#[test]
fn tick_with_100_000_prerequisites_and_dependents_is_built_run_and_taken_apart() {
    let mut ticks = Ticks::new();
    let hub = ticks.add_tick(desc(), |count, _| assert_eq!(*count, 100_000)).unwrap();
    let mut spokes = Vec::new();
    for _ in 0..100_000 {
        let before = counter(&mut ticks, desc().group(PostPhysics));
        ticks.add_prerequisite(hub, before).unwrap();
        spokes.extend([before, counter(&mut ticks, desc().after(hub))]);
    }
    assert_eq!(ticks.run_frame(inline(), &mut 0, DT).unwrap().ticks, 200_001);
    spokes.into_iter().for_each(|id| ticks.remove_tick(id).unwrap());
    assert_eq!(ticks.placement(hub).unwrap().group, PrePhysics);
}

/// Looking at every tick in every frame would take ten billion steps.
#[test]
fn frames_do_not_pay_for_ticks_that_are_not_due() {
    let mut ticks = Ticks::new();
    for n in 0..50_000 {
        counter(&mut ticks, desc().enabled(false));
        counter(&mut ticks, desc().interval(1e6).first_delay(f64::from(1000 + n)));
        ticks.add_timer(TimerDesc::once(f64::from(1000 + n)), |count, _| *count += 1).unwrap();
        ticks.add_tickable(TickableDesc::new("t"), When::Never, |count, _| *count += 1);
    }
    let (blinking, mut count) = (counter(&mut ticks, desc()), 0);
    for frame in 0..50_000 {
        ticks.set_enabled(blinking, frame % 2 == 0).unwrap();
        ticks.run_frame(inline(), &mut count, DT).unwrap();
    }
    assert_eq!(count, 25_000);
}
