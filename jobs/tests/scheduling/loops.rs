//! Parallel loops, reductions and scatters.

use crate::harness::*;
use framewright_jobs::*;
use proptest::prelude::*;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

#[test]
fn loops_over_every_source_equal_plain_loops() {
    let schedulers = every_scheduler();
    let picks = prop::collection::hash_set(0..40u32, 0..20);
    proptest!(config(60), |(len in 0..3000usize, chunk in 0..70usize, picks in picks)| {
        let input: Vec<usize> = (0..len).map(|n| n * n).collect();
        let mut indices = DistinctIndices::new();
        picks.iter().for_each(|&pick| indices.push(pick).unwrap());
        let fits = |len: usize| picks.iter().all(|&pick| (pick as usize) < len);
        let block = chunk.max(1);
        let expected: Vec<usize> = (0..len).map(|n| {
            let picked = |index, len| usize::from(fits(len) && picks.contains(&(index as u32)));
            2 * n * n + n + 5 + picked(n, len) + 1000 * picked(n / block, len.div_ceil(block))
        }).collect();
        for scheduler in &schedulers {
            let mut output = vec![0; len];
            scheduler.for_each((&mut output, &input, 5..usize::MAX), |(out, square, n)| *out += square + n);
            scheduler.for_each((chunks_mut(&mut output, chunk), chunks(&input, chunk)), |(out, squares)| {
                scheduler.for_each((out, squares), |(out, square)| *out += square);
            });
            if let Ok(picked) = scatter(&mut output, &indices) {
                scheduler.for_each(picked, |out| *out += 1);
            }
            if let Ok(picked) = scatter_blocks(&mut output, chunk, &indices) {
                scheduler.for_each(picked, |block| block.iter_mut().for_each(|out| *out += 1000));
            }
            prop_assert_eq!(&output, &expected);
        }
    });
}

#[test]
fn reduction_keeps_order_and_has_the_same_bits_on_every_scheduler() {
    let schedulers = every_scheduler();
    proptest!(config(40), |(values in prop::collection::vec(-1e6f32..1e6, 0..2000))| {
        let sum = |scheduler: &Scheduler| scheduler.map_reduce(&values, || 0.0, |v| *v, |a, b| a + b).to_bits();
        for scheduler in &schedulers {
            prop_assert_eq!(sum(scheduler), sum(&schedulers[0]));
            let joined = scheduler.map_reduce(&values, Vec::new, |v| vec![*v], |a, b| [a, b].concat());
            prop_assert_eq!(&joined, &values);
        }
    });
}

#[test]
fn loop_spreads_over_all_the_workers() {
    let arrived = AtomicUsize::new(0);
    pool(8).for_each(0..9, |_| {
        arrived.fetch_add(1, Relaxed);
        eventually(|| arrived.load(Relaxed) == 9);
    });
}

#[test]
fn repeated_and_outlying_indices_are_refused() {
    let mut indices = DistinctIndices::new();
    assert_eq!(
        [7, 70, 7].map(|index| indices.push(index)),
        [Ok(()), Ok(()), Err(IndexError::Repeated(7))]
    );
    assert_eq!(indices.as_slice(), [7, 70]);
    assert!(matches!(
        scatter(&mut [0; 70], &indices),
        Err(IndexError::OutOfRange { index: 70, len: 70, .. })
    ));
    indices.clear();
    assert!(indices.push(7).is_ok() && scatter(&mut [0; 8], &indices).is_ok());
}

#[test]
fn panic_in_a_loop_goes_on_in_the_caller_after_the_other_items_have_stopped() {
    finishes(|| {
        for scheduler in every_scheduler() {
            let running = AtomicUsize::new(0);
            let body = |item: usize| {
                if item % 100 == 37 {
                    fail_quietly(37);
                }
                running.fetch_add(1, Relaxed);
                std::thread::yield_now();
                running.fetch_sub(1, Relaxed);
            };
            let payload =
                catch_unwind(AssertUnwindSafe(|| scheduler.for_each(0..1000, body))).unwrap_err();
            assert_eq!((payload.downcast_ref(), running.load(Relaxed)), (Some(&37), 0));
        }
    });
}

#[test]
fn loops_nested_past_the_room_for_active_jobs_still_finish() {
    fn leaves(scheduler: &Scheduler, depth: u32) -> u32 {
        let count = AtomicUsize::new(0);
        scheduler.for_each(0..2, |branch| {
            let below = if depth > 0 && branch == 0 { leaves(scheduler, depth - 1) } else { 1 };
            count.fetch_add(below as usize, Relaxed);
        });
        count.into_inner() as u32
    }
    assert_eq!(leaves(&pool(1), 100), 102);
}

/// Each slow item blocks until four are running, which a thread that kept them to itself would never see.
#[test]
fn slow_neighbours_among_cheap_items_are_shared() {
    let scheduler = pool(3);
    for (len, first) in [(10_000, 5000), (10_000, 0), (10_000, 9944), (3000, 1234)] {
        for _ in 0..3 {
            let arrived = AtomicUsize::new(0);
            scheduler.for_each(0..len, |item| {
                if (first..first + 56).contains(&item) {
                    meet(&arrived, 4);
                }
            });
        }
    }
}

#[test]
fn stolen_items_show_in_the_trace() {
    let (scheduler, arrived) = (pool(1), AtomicUsize::new(0));
    scheduler.start_trace();
    scheduler.for_each(0..100, |_| meet(&arrived, 2));
    assert!(scheduler.finish_trace().zones.iter().any(|zone| zone.name == "stolen items"));
}

#[test]
fn reduction_of_a_large_value_fits_a_small_stack() {
    finishes(|| {
        let pixels: Vec<u16> = (0..1 << 16).map(|pixel| (pixel % 4096) as u16).collect();
        let count = |part: &[u16]| {
            let mut bins = [0u32; 4096];
            part.iter().for_each(|&pixel| bins[usize::from(pixel)] += 1);
            bins
        };
        let add = |a: [u32; 4096], b: [u32; 4096]| std::array::from_fn(|bin| a[bin] + b[bin]);
        let (scheduler, done) = (pool(1), Flag::default());
        let on_the_worker = scheduler.scope(|scope| {
            scope.worker("histogram", |_| {
                let bins = scheduler.map_reduce(chunks(&pixels, 100), || [0; 4096], count, add);
                done.raise();
                assert!(bins.iter().all(|&bin| bin == 16));
            });
            done.wait();
        });
        on_the_worker.unwrap();
    });
}

#[test]
fn panic_in_a_large_reduction_drops_each_partial_result_once() {
    for scheduler in pools() {
        let counted = std::sync::Arc::new(());
        let value = || (counted.clone(), [0u8; 500]);
        let map = |item| if item == 900 { fail_quietly(()) } else { value() };
        let reduce = || scheduler.map_reduce(0..1000usize, value, map, |first, _| first);
        assert!(catch_unwind(AssertUnwindSafe(reduce)).is_err());
        assert_eq!(std::sync::Arc::strong_count(&counted), 1);
    }
}

#[test]
fn loop_that_asks_to_stops_when_its_run_is_cancelled_and_others_do_all_their_items() {
    finishes(|| {
        for scheduler in pools() {
            let ((cancel, signal), done) = (Event::new(), AtomicUsize::new(0));
            let (signal, mut stopped) = (parking_lot::Mutex::new(Some(signal)), Ok(()));
            let result = scheduler.scope(|scope| {
                scope.cancel_on(&cancel);
                stopped = scheduler.for_each_until_cancelled(0..usize::MAX, |_| {
                    signal.lock().take().into_iter().for_each(Signal::fire);
                });
                scheduler.for_each(0..1000, |_| _ = done.fetch_add(1, Relaxed));
            });
            assert!(matches!(
                (result, stopped),
                (Err(RunError::Cancelled), Err(RunError::Cancelled))
            ));
            assert_eq!(done.into_inner(), 1000);
        }
    });
}

#[test]
fn loop_that_can_stop_does_every_item_unless_it_is_stopped() {
    for scheduler in every_scheduler() {
        let mut counts = vec![0; 5000];
        scheduler.for_each_until_cancelled(&mut counts, |count| *count += 1).unwrap();
        let add = |count: &mut i32| {
            *count += 1;
            Ok::<(), ()>(())
        };
        scheduler.try_for_each(&mut counts, add).unwrap();
        assert!(counts.iter().all(|&count| count == 2));
    }
}

#[test]
fn error_ends_a_loop_that_would_otherwise_never_end() {
    finishes(|| {
        for scheduler in pools() {
            let fail = |item: usize| if item % 1000 == 999 { Err(item % 1000) } else { Ok(()) };
            assert_eq!(scheduler.try_for_each(0..usize::MAX, fail), Err(999));
        }
    });
}
