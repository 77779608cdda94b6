//! Moves that are made once a step, and shown in every frame.

use std::cell::RefCell;

use framewright::World;
use framewright::glam::{DVec3, Quat, Vec3};
use framewright::jobs::Scheduler;
use framewright::math::Transform;
use framewright::packet::FramePacket;
use framewright::scene::{Alpha, Primitive};
use framewright::tick::{FixedRate, TickDesc};
use proptest::prelude::*;

use super::{read_transforms, records};
use crate::support::{BLACK, BLUE, Host, RED, Stage, Studio, at, cases, paint};

#[derive(Clone, Copy, Debug)]
struct Pose(DVec3, Quat, Vec3);

impl Pose {
    fn transform(self) -> Transform {
        Transform::new(self.0, self.1, self.2)
    }
}

fn pose() -> impl Strategy<Value = Pose> {
    let three = |range: std::ops::Range<f32>| prop::array::uniform3(range).prop_map(Vec3::from);
    (three(-200.0..200.0), three(-2.0..2.0), three(0.5..3.0)).prop_map(|(place, turn, scale)| {
        Pose(place.as_dvec3() + 1e9, Quat::from_scaled_axis(turn), scale)
    })
}

/// A primitive, as its start, its end, and the time at which it sets out. It takes one unit of time.
#[derive(Clone, Copy)]
struct Way(Pose, Pose, f64);

impl Way {
    fn at(self, time: f64) -> Transform {
        let (Way(from, to, _), t) = (self, (time - self.2).clamp(0.0, 1.0));
        Pose(from.0.lerp(to.0, t), from.1.lerp(to.1, t as f32), from.2.lerp(to.2, t as f32))
            .transform()
    }
}

#[test]
fn every_frame_shows_the_blend_and_the_last_frame_s_as_the_previous_transform() {
    let host = RefCell::new(Host::new());
    let change = (0..6usize, 0..6u8, pose());
    let frame = (prop::collection::vec(change, 0..4), 0..4u8, prop::bool::weighted(0.2));
    proptest!(cases(32), |(start in pose(), frames in prop::collection::vec(frame, 1..30), whole in any::<bool>())| {
        let (host, mut stage) = (&mut *host.borrow_mut(), Stage::new());
        let (mut renderer, cube, scheduler) = (host.renderer(), stage.cube, stage.scheduler.clone());
        stage.set_whole_share(if whole { 0.0 } else { 2.0 });
        let mut ids = [(); 6].map(|()| stage.add(cube, start.transform()).unwrap());
        let (mut ways, mut shown, mut time) = ([Way(start, start, -9.0); 6], [None; 6], 0.0);
        let mut skipped = None::<FramePacket>;
        for (changes, quarters, skips) in frames {
            time += f64::from(quarters) / 4.0;
            for (n, kind, mut to) in changes {
                stage.interpolate_moves((kind < 3).then_some(time..time + 1.0)).unwrap();
                let Way(from, last, since) = ways[n];
                if kind == 1 || kind == 3 {
                    to = Pose(last.0 + DVec3::X, last.1, last.2);
                }
                match kind {
                    0 => stage.set_transform(ids[n], to.transform()).unwrap(),
                    1 | 3 => stage.set_position(ids[n], to.0).unwrap(),
                    2 => stage.for_each_chunk(&scheduler, |it| it.set_transform(ids[n], to.transform()).unwrap()),
                    4 => stage.teleport(ids[n], to.transform()).unwrap(),
                    _ => ids[n] = stage.remove(ids[n]).and_then(|()| stage.add(cube, to.transform())).unwrap(),
                }
                ways[n] = if kind < 3 { Way(if since == time { from } else { last }, to, time) } else { Way(to, to, -9.0) };
                shown[n] = shown[n].filter(|_| kind < 4);
                stage.validate();
            }
            stage.interpolate_moves(None).unwrap();
            stage.set_display_time(time).unwrap();
            let mut packet = stage.packet();
            if let Some(mut earlier) = skipped.take() {
                earlier.merge(&mut packet).unwrap();
                packet = earlier;
            }
            if skips {
                skipped = Some(packet);
                continue;
            }
            let [current, previous] = records(host.finish(|frame| {
                renderer.prepare(frame, &packet).and_then(|_| read_transforms(frame, &renderer))
            }));
            for n in 0..6 {
                let is = |(linear, place): (framewright::glam::Mat3, DVec3), it: Transform| {
                    linear.abs_diff_eq(it.linear, 2e-3) && place.distance(it.translation) < 2e-3
                };
                let (expected, on_cpu) = (ways[n].at(time), stage.shown_transform(ids[n]).unwrap());
                prop_assert!(is((current[n].linear(), current[n].translation()), expected), "{:?} {expected:?}", current[n]);
                prop_assert!(is((on_cpu.linear, on_cpu.translation), expected));
                let before = if current[n].moved_in(packet.sequence()) { previous[n] } else { current[n] };
                let before = (before.linear(), before.translation());
                prop_assert!(current[n].stamp().is_offset() || is(before, shown[n].unwrap_or(expected)), "primitive {n}");
                shown[n] = Some(expected);
            }
        }
    });
}

#[test]
fn what_passes_through_the_view_between_two_steps_is_drawn_and_nothing_is_sent_for_it() {
    let (mut studio, mut stage) = (Studio::new(), Stage::new());
    let view = stage.flat_view();
    let ids = [(paint(RED), 2.0), (paint(BLUE).alpha(Alpha::Blended), -2.0)]
        .map(|(material, y)| (stage.square(material, at(-20.0, y, -1.0)), y));
    stage.interpolate_moves(Some(0.0..40.0)).unwrap();
    ids.iter().for_each(|&(id, y)| stage.set_position(id, DVec3::new(20.0, y, -1.0)).unwrap());
    assert_eq!(studio.shoot(&mut stage, view).count(BLACK), 64 * 64);
    for x in [-2.0, 2.0] {
        stage.set_display_time(20.0 + f64::from(x)).unwrap();
        let picture = studio.shoot(&mut stage, view);
        assert_eq!(
            [picture.color(x, 2.0), picture.color(x, -2.0), picture.color(-x, 2.0)],
            [RED, BLUE, BLACK]
        );
        assert_eq!((picture.count(RED), studio.stats.scene_bytes), (256, 4));
    }
    assert!(
        stage.interpolate_moves(Some(1.0..1.0)).is_err()
            && stage.set_display_time(f64::NAN).is_err()
    );
}

#[test]
fn world_shows_each_sub_frame_s_moves_at_an_even_pace_at_any_frame_rate_with_or_without_packets() {
    let scheduler = Scheduler::new(0).unwrap();
    for hertz in [10.0, 60.0, 144.0] {
        let hashes = [true, false].map(|writes_packets| {
            let mut world = World::<()>::new();
            world.ticks.set_fixed_rate(Some(FixedRate::hertz(15.0).sub_frames(4))).unwrap();
            world.set_move_interpolation(true);
            let ids = [0, 2].map(|sub_frame| {
                let id = world.scene.add(Primitive::default(), Transform::IDENTITY).unwrap();
                world
                    .add_tick(TickDesc::new("walk").sub_frame(sub_frame), move |_, tick| {
                        let place = tick.scene.transform(id).unwrap().translation;
                        tick.scene.set_position(id, place + DVec3::X * f64::from(tick.dt)).unwrap();
                    })
                    .unwrap();
                (id, f64::from(sub_frame + 1) / 60.0)
            });
            for _ in 0..40 {
                world.run_frame(&scheduler, &mut (), 1.0 / hertz).unwrap();
                if writes_packets {
                    world.write_packet(&scheduler, &mut FramePacket::default());
                }
                world.validate();
                for (id, delay) in ids {
                    let x = world.scene.shown_transform(id).unwrap().translation.x;
                    assert!(
                        (x - (world.ticks.time() - delay).max(0.0)).abs() < 1e-4,
                        "{x} at {}",
                        world.ticks.time()
                    );
                }
            }
            world.state_hash()
        });
        assert_eq!(hashes[0], hashes[1]);
    }
}

#[test]
fn merged_packet_that_replaces_every_transform_keeps_the_last_shown_as_the_previous() {
    let (mut host, mut stage) = (Host::new(), Stage::new());
    let (ids, mut renderer) = (stage.fill(100), host.renderer());
    stage.interpolate_moves(Some(0.0..100.0)).unwrap();
    stage.set_position(ids[0], DVec3::Z * 100.0).unwrap();
    stage.interpolate_moves(None).unwrap();
    stage.set_display_time(10.0).unwrap();
    host.finish(|frame| renderer.prepare(frame, &stage.packet()));

    ids[1..].iter().for_each(|&id| stage.set_transform(id, at(1.0, 1.0, 1.0)).unwrap());
    stage.set_display_time(11.0).unwrap();
    let mut packet = stage.packet();
    // A slot that nothing is sent for leaves a gap in the merged packet.
    let added = stage.fill(2);
    stage.remove(added[0]).unwrap();
    stage.set_display_time(12.0).unwrap();
    packet.merge(&mut stage.packet()).unwrap();
    let shown = records(host.finish(|frame| {
        renderer.prepare(frame, &packet)?;
        read_transforms(frame, &renderer)
    }));
    assert_eq!(shown.map(|it| it[0].translation().z.round()), [12.0, 10.0]);
}

#[test]
fn edit_keeps_the_faces_of_a_primitive_that_is_on_its_way_from_a_mirrored_transform() {
    for is_edited in [false, true] {
        let (mut studio, mut stage) = (Studio::new(), Stage::new());
        let view = stage.flat_view();
        let [first, second] = [(); 2].map(|()| stage.square_of(paint(RED)));
        let id = stage.add(first, at(0.0, 0.0, -5.0).scaled(Vec3::new(2.0, 2.0, -2.0))).unwrap();
        studio.shoot(&mut stage, view);
        stage.interpolate_moves(Some(0.0..1.0)).unwrap();
        stage.set_transform(id, at(0.0, 0.0, -5.0).scaled(Vec3::splat(2.0))).unwrap();
        if is_edited {
            stage.edit(id, |it| *it = second).unwrap();
        }
        // The square faces away for as long as it is mirrored.
        let is_seen = [0.1, 0.9].map(|time| {
            stage.set_display_time(time).unwrap();
            studio.shoot(&mut stage, view).count(RED) > 0
        });
        assert_eq!(is_seen, [false, true], "edited: {is_edited}");
    }
}

#[test]
fn display_time_goes_back_only_when_every_move_has_arrived() {
    let mut stage = Stage::new();
    let id = stage.fill(1)[0];
    stage.interpolate_moves(Some(0.0..1.0)).unwrap();
    stage.set_position(id, DVec3::X).unwrap();
    stage.set_display_time(0.5).unwrap();
    assert!(stage.set_display_time(0.25).is_err());
    assert_eq!(stage.shown_transform(id).unwrap().translation.x, 0.5);

    stage.set_display_time(1.0).unwrap();
    stage.set_display_time(0.25).unwrap();
    assert_eq!(stage.shown_transform(id).unwrap().translation.x, 1.0);
}
