//! Every way of moving primitives, through every way to the GPU, against a list of transforms.

use std::cell::RefCell;

use framewright::glam::{DVec3, Quat, Vec3};
use framewright::jobs::Scheduler;
use framewright::math::Transform;
use framewright::packet::{FramePacket, SequenceError, TransformRecord};
use framewright::scene::{PrimitiveId, SceneError, TransformChunk};
use framewright_vulkan::headless::HeadlessDesc;
use framewright_vulkan::{Error, UploadMethod, UploadPolicy};
use proptest::prelude::*;

use super::{read_transforms, records};
use crate::support::{Host, Stage, at, cases};

const COUNT: usize = 9000;

#[derive(Clone, Copy, Debug)]
enum Step {
    /// Moves `count` primitives, from `first` on by `stride`, in one of eight ways.
    Move {
        way: u8,
        first: usize,
        stride: usize,
        count: usize,
        far: bool,
    },
    Teleport(usize),
    /// Writes a packet that is merged into the next.
    Skip,
    Frame {
        is_lent: bool,
        method: UploadMethod,
    },
}

fn step() -> impl Strategy<Value = Step> {
    let count = prop_oneof![1..40usize, 4000..COUNT + 1, Just(COUNT)];
    let method = prop_oneof![4 => Just(UploadMethod::Auto), 1 => Just(UploadMethod::Regions), 1 => Just(UploadMethod::Scatter)];
    prop_oneof![
        6 => (0..8u8, 0..30usize, prop_oneof![Just(1usize), Just(7)], count, prop::bool::weighted(0.2))
            .prop_map(|(way, first, stride, count, far)| Step::Move { way, first, stride, count, far }),
        1 => (0..30usize).prop_map(Step::Teleport),
        1 => Just(Step::Skip),
        3 => (any::<bool>(), method).prop_map(|(is_lent, method)| Step::Frame { is_lent, method }),
    ]
}

fn apply(stage: &mut Stage, way: u8, ids: &[PrimitiveId], to: &[Transform]) {
    let (scheduler, positions) =
        (stage.scheduler.clone(), Vec::from_iter(to.iter().map(|it| it.translation)));
    let in_chunk = |chunk: &mut TransformChunk<'_>| {
        let own =
            Vec::from_iter((0..ids.len()).filter(|&n| chunk.indices().contains(&ids[n].index())));
        let picked = Vec::from_iter(own.iter().map(|&n| ids[n]));
        match way {
            4 => own.iter().for_each(|&n| chunk.set_transform(ids[n], to[n]).unwrap()),
            5 => own.iter().for_each(|&n| chunk.set_position(ids[n], positions[n]).unwrap()),
            6 => {
                chunk.set_transforms(&picked, &Vec::from_iter(own.iter().map(|&n| to[n]))).unwrap()
            }
            _ => chunk
                .set_positions(&picked, &Vec::from_iter(own.iter().map(|&n| positions[n])))
                .unwrap(),
        }
    };
    match way {
        0 => ids.iter().zip(to).for_each(|(&id, &to)| stage.set_transform(id, to).unwrap()),
        1 => ids.iter().zip(positions).for_each(|(&id, to)| stage.set_position(id, to).unwrap()),
        2 => stage.set_transforms(&scheduler, ids, to).unwrap(),
        3 => stage.set_positions(&scheduler, ids, &positions).unwrap(),
        _ => stage.for_each_chunk(&scheduler, in_chunk),
    }
}

#[track_caller]
fn assert_holds(record: &TransformRecord, expected: &Transform) {
    let is_near = record.translation().distance(expected.translation) < 1e-4;
    assert!(is_near && record.linear() == expected.linear, "{record:?} is not {expected:?}");
}

#[test]
fn gpu_has_the_current_and_the_previous_transform_of_every_kind_of_move() {
    let host = RefCell::new(Host::with(HeadlessDesc::default()));
    let shader = framewright_vulkan::shaders::include::scene_wgsl(0);
    assert!(shader.contains("(stamp & 2u) != 0u"), "the check below must follow the includes");
    proptest!(cases(24), |(steps in prop::collection::vec(step(), 1..25))| {
        let (host, mut stage) = (&mut *host.borrow_mut(), Stage::new());
        stage.scheduler = Scheduler::new(1).unwrap();
        let (ids, mut renderer, scheduler) = (stage.fill(COUNT), host.renderer(), stage.scheduler.clone());
        let mut model = Vec::from_iter(ids.iter().map(|&id| stage.transform(id).unwrap()));
        let (mut shown, mut jumped, mut mirror) = (model.clone(), vec![false; COUNT], Vec::new());
        let (mut skipped, mut uses_mirror) = (None::<FramePacket>, true);
        let frame = Step::Frame { is_lent: false, method: UploadMethod::Auto };
        for (step, n) in [frame].into_iter().chain(steps).chain([frame]).zip(1..) {
            match step {
                Step::Move { way, first, stride, count, far } => {
                    let slots = Vec::from_iter((0..count).map(|it| (first + it * stride) % COUNT));
                    for &slot in &slots {
                        model[slot].translation += DVec3::new(0.0, if far { 300.0 } else { 0.25 }, 0.5);
                        if way % 2 == 0 {
                            model[slot] = model[slot].rotated(Quat::from_rotation_x(n as f32));
                        }
                    }
                    let (ids, to): (Vec<_>, Vec<_>) = slots.iter().map(|&it| (ids[it], model[it])).unzip();
                    apply(&mut stage, way, &ids, &to);
                }
                Step::Teleport(slot) => {
                    (model[slot], jumped[slot]) = (at(n.into(), 1.0, 2.0).scaled(Vec3::splat(2.0)), true);
                    stage.teleport(ids[slot], model[slot]).unwrap();
                }
                Step::Skip => match &mut skipped {
                    Some(earlier) => earlier.merge(&mut stage.packet()).unwrap(),
                    None => skipped = Some(stage.packet()),
                },
                Step::Frame { is_lent, method } => {
                    renderer.set_policy(UploadPolicy::default().method(method));
                    let is_lent = is_lent && skipped.is_none();
                    let mut packet = FramePacket::default();
                    let [current, previous] = records(host.finish(|frame| {
                        if is_lent {
                            renderer.prepare_lent(frame, stage.lend_packet(&scheduler, &mut packet))?;
                        } else {
                            packet = stage.packet();
                            if let Some(mut earlier) = skipped.take() {
                                earlier.merge(&mut packet)?;
                                packet = earlier;
                            }
                            renderer.prepare(frame, &packet)?;
                        }
                        read_transforms(frame, &renderer)
                    }));
                    // A renderer that knows only whole transforms misses nothing.
                    uses_mirror &= !is_lent;
                    packet.transforms().apply_to(&mut mirror);
                    for slot in 0..COUNT {
                        let (now, mut before) = (current[slot], current[slot]);
                        assert_holds(&now, &model[slot]);
                        assert!(!uses_mirror || mirror[slot] == now);
                        if now.moved_in(packet.sequence()) {
                            let words = if now.stamp().is_offset() { 48..60 } else { 0..60 };
                            bytemuck::bytes_of_mut(&mut before)[words.clone()].copy_from_slice(&bytemuck::bytes_of(&previous[slot])[words]);
                        }
                        assert_holds(&before, if jumped[slot] { &model[slot] } else { &shown[slot] });
                    }
                    (shown, jumped) = (model.clone(), vec![false; COUNT]);
                }
            }
            stage.validate();
        }
    });
}

#[test]
fn position_alone_sends_20_bytes_unless_it_leaves_its_tile() {
    let (mut host, mut stage) = (Host::new(), Stage::new());
    let (ids, mut renderer) = (stage.fill(100), host.renderer());
    let bytes = [0.0, 1.0, 200.0].map(|y| {
        ids.iter().for_each(|&id| stage.set_position(id, DVec3::Y * y).unwrap());
        host.finish(|frame| renderer.prepare(frame, &stage.packet())).transforms.bytes
    });
    assert_eq!(bytes, [6400, 2000, 6400]);
}

#[test]
fn lent_packet_is_an_ordinary_one_after_an_error_and_is_refused_once_taken_or_forgotten() {
    let (mut host, mut stage, mut packet) = (Host::new(), Stage::new(), FramePacket::default());
    let (ids, scheduler, mut first) = (stage.fill(3), stage.scheduler.clone(), stage.packet());
    let [mut renderer, mut other] = [(); 2].map(|()| host.renderer());
    host.finish(|frame| {
        stage.set_position(ids[1], DVec3::Z).unwrap();
        assert!(renderer.prepare_lent(frame, stage.lend_packet(&scheduler, &mut packet)).is_err());
        assert_eq!(packet.transforms().records()[0].translation(), DVec3::Z);
        first.merge(&mut packet)?;
        renderer.prepare(frame, &first)?;
        other.prepare(frame, &first)?;

        renderer.prepare_lent(frame, stage.lend_packet(&scheduler, &mut packet))?;
        assert_eq!(other.prepare(frame, &packet), Err(Error::Sequence(SequenceError::Unwritten)));
        assert!(first.merge(&mut packet).is_err() && packet.merge(&mut stage.packet()).is_err());
        stage.resend();
        std::mem::forget(stage.lend_packet(&scheduler, &mut packet));
        assert_eq!(other.prepare(frame, &packet), Err(Error::Sequence(SequenceError::Unwritten)));
        Ok(())
    });
}

#[test]
fn chunks_refuse_what_is_not_theirs_and_keep_what_came_before_a_panic() {
    let mut stage = Stage::new();
    let ids = stage.fill(COUNT);
    let (scheduler, of_another_chunk) = (stage.scheduler.clone(), ids[COUNT - 1]);
    stage.remove(ids[1]).unwrap();
    stage.packet();
    let mirrored = at(0.0, 5.0, 0.0).scaled(Vec3::NEG_ONE);
    let update = || {
        stage.for_each_chunk(&scheduler, |chunk| {
            if chunk.indices().start > 0 {
                return;
            }
            assert_eq!(chunk.set_position(ids[1], DVec3::Y), Err(SceneError::Stale("primitive")));
            assert!(
                chunk.set_position(ids[2], DVec3::NAN).is_err()
                    && chunk.transform(of_another_chunk).is_none()
            );
            let refused = chunk.set_positions(&[ids[3], of_another_chunk], &[DVec3::Y; 2]);
            assert!(matches!(refused, Err(SceneError::InBulk { position: 1, .. })));
            chunk.set_transform(ids[0], mirrored).unwrap();
            std::panic::resume_unwind(Box::new(7))
        })
    };
    assert!(
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(update))
            .is_err_and(|it: Box<_>| it.is::<i32>())
    );
    stage.validate();
    assert_eq!(Vec::from_iter(stage.moved()), [ids[0]]);
    assert!(stage.packet().batches().records()[0].may_mirror());
}

#[test]
fn one_custom_float_is_set_in_all_or_none_and_only_changes_are_sent() {
    let mut stage = Stage::new();
    let ids = stage.fill(3);
    stage.packet();
    assert!(matches!(
        stage.set_custom(2, &ids, &[1.0, f32::NAN, 1.0]),
        Err(SceneError::InBulk { position: 1, .. })
    ));
    assert!(
        stage.set_custom(8, &ids, &[1.0; 3]).is_err() && stage.set_custom(2, &ids, &[1.0]).is_err()
    );
    stage.set_custom(2, &ids, &[0.0, 0.0, 4.0]).unwrap();
    assert_eq!(Vec::from_iter(stage.edited()), [ids[2]]);
    assert_eq!(stage.primitive(ids[2]).unwrap().custom, [0.0, 0.0, 4.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
}
