//! A scene that grows copies little in any one frame, and nothing within a reserve.

use framewright::glam::DVec3;
use framewright::packet::FramePacket;
use framewright_tests::allocations::Meter;
use framewright_vulkan::{BufferDesc, Error, MemoryUse, PersistentBuffer, Stream};

use super::{read_transforms, records};
use crate::memory::{bytes, counting_host};
use crate::support::{Stage, at};

#[test]
fn large_buffer_has_its_successor_for_several_frames_and_loses_no_change_meanwhile() {
    let (mut host, allocations) = counting_host();
    let mut buffer = PersistentBuffer::new(host.gpu(), BufferDesc::new("records")).unwrap();
    let (mut stream, mut random) =
        (Stream::from(vec![[1u32; 64]; 40_000]), fastrand::Rng::with_seed(1));
    let (mut with_two, mut switches) = (0, 0);
    for frame in 0..100 {
        (0..100).for_each(|n| stream.push([frame + n; 64]));
        if frame % 7 == 0 {
            stream.resize(stream.len() - 150);
            stream.resize(stream.len() + 200);
        }
        for length in [1; 60].into_iter().chain([9; 5]) {
            let first = random.usize(..stream.len() - length);
            stream[first..first + length].fill([random.u32(..); 64]);
        }
        let stats = host.finish(|frame| buffer.upload(frame, &mut stream));
        with_two += u32::from(bytes(&allocations, MemoryUse::Device) > 2 * buffer.buffer().bytes());
        if stats.reallocated {
            assert!(frame == 0 || std::mem::take(&mut with_two) >= 4, "frame {frame}");
            assert!(
                host.finish(|frame| frame.read(buffer.buffer())).to_vec::<[u32; 64]>().unwrap()
                    == *stream
            );
            switches += 1;
        }
    }
    assert!(switches >= 3);
}

#[test]
fn positions_and_interpolations_reach_the_successor_too() {
    let ((mut host, _), mut stage) = (counting_host(), Stage::new());
    let (ids, mut renderer, mut switches) = (stage.fill(100_000), host.renderer(), 0);
    stage.interpolate_moves(Some(0.0..100.0)).unwrap();
    stage.set_position(ids[0], DVec3::Z * 100.0).unwrap();
    stage.interpolate_moves(None).unwrap();
    for frame in 0..26 {
        stage.fill(500);
        stage.set_display_time(frame as f64).unwrap();
        stage.set_position(ids[1 + frame], DVec3::new(1.0, 2.0, 3.0)).unwrap();
        let stats = host.finish(|it| renderer.prepare(it, &stage.packet()));
        if stats.transforms.reallocated && frame > 0 {
            let [current, previous] =
                records(host.finish(|frame| read_transforms(frame, &renderer)));
            assert!((previous[0].translation().z - (frame - 1) as f64).abs() < 1e-4);
            let is_right = |id| {
                current[framewright::scene::PrimitiveId::index(id) as usize]
                    .translation()
                    .distance(stage.shown_transform(id).unwrap().translation)
                    < 1e-4
            };
            assert!(stage.primitives().all(is_right));
            switches += 1;
        }
    }
    assert_eq!(switches, 1);
}

#[test]
fn scene_within_its_reserve_replaces_no_buffer_and_one_past_a_limit_is_refused() {
    let ((mut host, _), mut stage, mut packet) =
        (counting_host(), Stage::new(), FramePacket::default());
    let (mut renderer, meter, cube) = (host.renderer(), Meter::new(), stage.cube);
    assert!(
        matches!(renderer.reserve(1 << 40, 0), Err(Error::Limit { .. }))
            && stage.reserve(usize::MAX, 0).is_err()
    );
    renderer.reserve(50_000, 0).unwrap();
    stage.reserve(50_000, 0).unwrap();
    let held = meter.live_bytes();
    for frame in 0..5 {
        (0..10_000).for_each(|_| _ = stage.add(cube, at(0.0, 0.0, 0.0)).unwrap());
        stage.write(&mut packet);
        let stats = host.finish(|frame| renderer.prepare(frame, &packet));
        assert_eq!([stats.transforms.reallocated, stats.states.reallocated], [frame == 0; 2]);
    }
    drop((packet, renderer));
    assert!(meter.live_bytes() - held < 300_000);
}

/// A copy would hold the old records and the new room at once.
#[test]
fn scene_with_no_reserve_never_takes_much_memory_at_once() {
    let (mut stage, meter) = (Stage::new(), Meter::new());
    for _ in 0..300 {
        let before = meter.live_bytes();
        stage.fill(1000);
        assert!(meter.live_bytes() - before < 1 << 20);
    }
}
