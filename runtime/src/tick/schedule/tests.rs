//! What the tests of the public API cannot reach: the wrap of the stamp, and damaged state.

use super::*;
use crate::damage::{Damage, assert_each_is_found};
use crate::tick::types::{FrameKind, TickGroup, time};

/// Runs one frame of a second, and returns the slots of the ticks in the order of their dispatch.
fn frame(schedule: &mut Schedule) -> Vec<u32> {
    let began = schedule.pass().now;
    let now = began.map(|time| time + time::from_seconds(1.0));
    let step = FrameStep { kind: FrameKind::Normal, began, now, dt: 1.0, ..FrameStep::default() };
    let mut order = Vec::new();
    schedule.begin_pass(&step, true, None);
    for group in TickGroup::ALL {
        schedule.begin_round(Phase { collection: 0, group });
        let (list, range) = schedule.round_entries();
        for entry in Vec::from(&list[range]) {
            order.extend(schedule.dispatch(entry).ok().map(|dispatch| dispatch.id.0.index));
        }
    }
    schedule.end_frame(now, false);
    order
}

#[test]
fn tick_that_last_ran_before_the_stamp_wrapped_is_not_taken_for_done() {
    let mut schedule = Schedule::default();
    schedule.add(TickDesc::new("rare"), false).unwrap();
    assert_eq!((frame(&mut schedule), schedule.pass().stamp), (vec![0], 2));
    schedule.set_enabled(0, false);
    schedule.dispatcher.pass.stamp = u32::MAX;
    assert_eq!(frame(&mut schedule), []);
    schedule.set_enabled(0, true);
    assert_eq!((frame(&mut schedule), schedule.pass().stamp), (vec![0], 2));
}

/// Tick 0 follows tick 1, tick 2 has an interval and a level, and tick 3 is demoted by tick 2.
fn sample() -> Schedule {
    let mut schedule = Schedule::default();
    let level = schedule.levels.add(0);
    let sleeper = TickDesc::new("").interval(5.0).level(level).group(TickGroup::PostPhysics);
    for desc in [TickDesc::new(""), TickDesc::new(""), sleeper, TickDesc::new("")] {
        schedule.add(desc, false).unwrap();
    }
    schedule.link(1, 0).unwrap();
    schedule.link(2, 3).unwrap();
    assert_eq!(frame(&mut schedule), [1, 0, 2, 3]);
    schedule
}

#[test]
fn validate_names_the_damage_to_each_part() {
    let cases: [Damage<Schedule>; 10] = [
        (|it| it.graph.hot.expire(3), "free list"),
        (|it| it.graph.edges.link(0, 1), "cycle"),
        (|it| it.graph.cold[2].level = NONE, "level"),
        (|it| it.graph.cold[1].enabled = false, "is active"),
        (|it| it.graph.cold[3].group = TickGroup::PrePhysics, "group and priority"),
        (|it| it.graph.hot[1].flags |= Flags::TO_INDEX, "queue"),
        (|it| it.index.normal.remove(it.graph.timing[3].key), "entries of tick 3"),
        (|it| it.graph.timing[2].delay += 1, "entries of tick 2"),
        (|it| it.graph.edges.unlink_all(0), "leader"),
        (|it| it.graph.hot[3].flags |= Flags::WAITING, "waiting"),
    ];
    assert_each_is_found(sample, |schedule| schedule.validate(false), &cases);
}
