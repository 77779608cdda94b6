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
fn loops_nested_past_the_room_on_the_board_still_finish() {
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
