//! Streams and deltas by themselves.

use framewright_vulkan::shaders::SequenceError;
use framewright_vulkan::{Delta, Stream};
use proptest::prelude::*;

use crate::support::cases;

#[derive(Clone, Debug)]
pub(crate) enum Change {
    Push(usize),
    Resize(usize),
    Write { first: usize, count: usize, step: usize },
    Fill { first: usize, count: usize },
    Resend,
}

pub(crate) fn frames() -> impl Strategy<Value = Vec<Vec<Change>>> {
    let change = prop_oneof![
        2 => (1..3000usize).prop_map(Change::Push),
        2 => (0..12_000usize).prop_map(Change::Resize),
        6 => (0..9000usize, 1..4000usize, 1..70usize).prop_map(|(first, count, step)| Change::Write { first, count, step }),
        4 => (0..9000usize, 0..5000usize).prop_map(|(first, count)| Change::Fill { first, count }),
        1 => Just(Change::Resend),
    ];
    prop::collection::vec(prop::collection::vec(change, 0..4), 1..12)
}

/// Makes the same change to a stream and to a vector, and lists the indices that it wrote.
pub(crate) fn apply<T: bytemuck::Pod>(
    change: &Change,
    stream: &mut Stream<T>,
    plain: &mut Vec<T>,
    mut fresh: impl FnMut() -> T,
) -> Vec<usize> {
    let len = plain.len();
    let written: Vec<_> = match *change {
        Change::Push(count) => (len..len + count).collect(),
        Change::Write { first, count, step } => (first..len).step_by(step).take(count).collect(),
        Change::Fill { first, count } => (first.min(len)..(first + count).min(len)).collect(),
        Change::Resend => (0..len).collect(),
        Change::Resize(_) => Vec::new(),
    };
    match *change {
        Change::Push(count) => (0..count).for_each(|_| stream.push(*plain.push_mut(fresh()))),
        Change::Resize(len) => {
            stream.resize(len);
            plain.resize(len, T::zeroed());
        }
        Change::Write { .. } => written.iter().for_each(|&n| {
            plain[n] = fresh();
            stream[n] = plain[n];
        }),
        Change::Fill { first, count } => {
            let range = first.min(len)..(first + count).min(len);
            plain[range.clone()].fill_with(fresh);
            stream[range.clone()].copy_from_slice(&plain[range]);
        }
        Change::Resend => stream.resend(),
    }
    written
}

proptest! {
    #![proptest_config(cases(100))]

    #[test]
    fn delta_is_exactly_what_was_written_as_sorted_merged_ranges(frames in frames()) {
        let (mut stream, mut plain, mut counter) = (Stream::new(), Vec::new(), 0u32);
        let (mut delta, mut copy) = (Delta::default(), Vec::new());
        stream.set_whole_share(2.0);
        for frame in frames {
            let mut written = std::collections::BTreeSet::new();
            for change in &frame {
                written.extend(apply(change, &mut stream, &mut plain, || { counter += 1; counter }));
                written.split_off(&plain.len());
            }
            assert!(stream.changed().eq(written.iter().copied()));
            stream.take_changes(&mut delta);
            assert!(delta.ranges().flatten().eq(written.iter().copied()));
            assert!(delta.ranges().zip(delta.ranges().skip(1)).all(|(a, b)| a.end < b.start));
            assert!(delta.bytes() <= 8 * written.len());
            delta.apply_to(&mut copy);
            assert!(copy == plain && *stream == plain);
        }
    }

    #[test]
    fn merged_deltas_do_what_they_did_one_by_one(frames in frames()) {
        let (mut plain, mut counter) = (vec![7u32; 5000], 0);
        let (mut stream, mut copy) = (Stream::from(plain.clone()), plain.clone());
        let (mut merged, mut delta) = (Delta::default(), Delta::default());
        stream.take_changes(&mut merged);
        stream.take_changes(&mut merged);
        for frame in frames {
            for change in &frame {
                apply(change, &mut stream, &mut plain, || { counter += 1; counter });
            }
            stream.take_changes(&mut delta);
            merged.merge(&delta).unwrap();
        }
        merged.apply_to(&mut copy);
        assert!(copy == plain);
    }
}

#[test]
fn delta_that_does_not_follow_is_not_merged() {
    let mut stream = Stream::from(vec![1u8; 3]);
    let [mut first, second, third] = [(); 3].map(|()| {
        let mut delta = Delta::default();
        stream.take_changes(&mut delta);
        delta
    });
    assert!(matches!(first.merge(&third), Err(SequenceError::Lost { expected: 2, found: 3, .. })));
    assert_eq!(first.merge(&second), Ok(()));
    assert!(matches!(
        first.merge(&second),
        Err(SequenceError::OutOfOrder { expected: 3, found: 2, .. })
    ));
    assert_eq!(first.merge(&Delta::default()), Err(SequenceError::Unwritten));
    assert_eq!(first.records(), [1; 3]);
}
