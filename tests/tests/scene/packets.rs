//! What packets cost, and how they reach a renderer.

use std::sync::Arc;

use framewright::glam::{DVec3, Quat};
use framewright::packet::{self, FramePacket, SendError, SequenceError};
use framewright::scene::{Alpha, Material, Mesh, View};
use framewright_tests::allocations::Meter;
use framewright_vulkan::Error;

use crate::support::{BLACK, Host, RED, Stage, Studio, at, paint};

#[test]
fn many_changes_to_a_primitive_cost_one_record_of_the_kind_that_changed() {
    let mut stage = Stage::new();
    let ids = stage.fill(100);
    stage.packet();
    for n in 0..10 {
        stage.set_transform(ids[3], at(n.into(), 0.0, 0.0)).unwrap();
        stage.edit(ids[8], |primitive| primitive.flags = n + 1).unwrap();
        stage.edit(ids[9], |_| {}).unwrap();
    }
    let packet = stage.packet();
    assert!(
        packet.transforms().ranges().flatten().eq([3])
            && packet.states().ranges().flatten().eq([8])
    );
}

#[test]
fn move_adds_at_most_68_bytes_however_many_there_are() {
    let mut stage = Stage::new();
    let ids = stage.fill(1000);
    stage.packet();
    for (run, gap) in [(1, 999), (1, 1), (2, 1), (9, 1), (18, 1), (20, 1), (1000, 0)] {
        let moved: Vec<_> =
            ids.chunks(run + gap).flat_map(|chunk| chunk.iter().take(run)).collect();
        moved.iter().for_each(|&&id| stage.set_transform(id, at(0.0, 1.0, 0.0)).unwrap());
        let packet = stage.packet();
        assert!((64 * moved.len()..=68 * moved.len()).contains(&packet.primitive_bytes()));
        assert_eq!(packet.transforms().is_whole(), run >= 20);
    }
}

#[test]
fn quiet_frame_and_add_then_remove_and_camera_move_upload_nothing() {
    let (mut host, mut stage) = (Host::new(), Stage::new());
    let mut renderer = host.renderer();
    let mut upload = |stage: &mut Stage| {
        let packet = stage.packet();
        (
            packet.primitive_bytes(),
            host.finish(|frame| renderer.prepare(frame, &packet)).scene_bytes,
        )
    };
    let (ids, view) = (stage.fill(10), stage.flat_view());
    stage.square(Material::default().alpha(Alpha::Blended), at(0.0, 0.0, -1.0));
    stage.remove(ids[4]).unwrap();
    assert_ne!(upload(&mut stage).1, 0);
    assert_eq!(upload(&mut stage), (0, 0));

    stage.fill(5).into_iter().for_each(|id| stage.remove(id).unwrap());
    assert_eq!(upload(&mut stage), (0, 0));
    stage
        .set_view(
            view,
            View::perspective(1.0, 1.0, 0.1, 9.0).placed(DVec3::splat(1e7), Quat::IDENTITY),
        )
        .unwrap();
    assert_eq!(upload(&mut stage), (0, 0));
}

#[test]
fn lost_repeated_and_foreign_packets_are_detected_and_a_resend_recovers() {
    let (mut studio, mut stage) = (Studio::new(), Stage::new());
    let view = stage.flat_view();
    let id = stage.square(paint(RED), at(0.0, 0.0, -1.0));
    let mut prepare = |packet: &FramePacket| {
        studio.host.frame(|frame| studio.renderer.prepare(frame, packet)).map(drop)
    };
    let refused = |error| Err(Error::Sequence(error));

    let [first, second] = [stage.packet(), stage.packet()];
    assert_eq!(prepare(&FramePacket::default()), refused(SequenceError::Unwritten));
    assert!(matches!(
        prepare(&second),
        Err(Error::Sequence(SequenceError::Lost { expected: 1, found: 2, .. }))
    ));
    assert_eq!([prepare(&first), prepare(&second)], [Ok(()), Ok(())]);
    assert!(matches!(
        prepare(&first),
        Err(Error::Sequence(SequenceError::OutOfOrder { expected: 3, found: 1, .. }))
    ));
    let mut other = Stage::new();
    let [.., third_of_other] = [(); 3].map(|()| other.packet());
    assert_eq!(prepare(&third_of_other), refused(SequenceError::OtherSource));

    stage.set_transform(id, at(3.0, 3.0, -1.0)).unwrap();
    drop(stage.packet());
    assert!(matches!(
        prepare(&stage.packet()),
        Err(Error::Sequence(SequenceError::Lost { expected: 3, found: 4, .. }))
    ));
    stage.resend();
    let picture = studio.shoot(&mut stage, view);
    assert_eq!((picture.color(3.0, 3.0), picture.color(0.0, 0.0)), (RED, BLACK));
}

#[test]
fn resend_gives_a_new_device_the_same_picture() {
    let mut stage = Stage::new();
    let view = stage.flat_view();
    let texture = stage
        .add_texture(framewright::scene::Texture::new(1, 1, [9, 99, 199, 128]).unwrap())
        .unwrap();
    stage.square(paint(RED), at(0.0, 0.0, -2.0));
    stage.square(Material::default().texture(texture).alpha(Alpha::Blended), at(1.0, 1.0, -1.0));
    let before = Studio::new().shoot(&mut stage, view);
    stage.resend();
    assert!(before == Studio::new().shoot(&mut stage, view) && before.count(RED) == 3 * 64);
}

#[test]
fn merged_packet_has_the_latest_of_each_asset_and_view() {
    let mut stage = Stage::new();
    stage.packet();
    let (kept, gone) =
        (stage.add_mesh(Mesh::cube()).unwrap(), stage.add_mesh(Mesh::cube()).unwrap());
    let mut packet = stage.packet();
    stage.remove_mesh(gone).unwrap();
    let view = stage.flat_view();
    let mut later = stage.packet();
    packet.merge(&mut later).unwrap();
    assert_eq!(later.sequence().follows(Default::default()), Err(SequenceError::Unwritten));
    let meshes = packet.meshes().iter().map(|change| (change.index, change.asset.is_some()));
    assert!(meshes.eq([(kept.index(), true), (gone.index(), false)]));
    assert!(packet.views().iter().map(|it| it.id).eq([view]));
}

#[test]
fn render_thread_that_falls_behind_loses_nothing() {
    let (sender, receiver) = packet::channel();
    let mut stage = Stage::new();
    let ids = stage.fill(500);
    let mut send = |frames: std::ops::Range<usize>| {
        for n in frames {
            let mut packet = sender.spare();
            stage.set_transform(ids[n], at(0.0, n as f64, 0.0)).unwrap();
            stage.write(&mut packet);
            sender.send(packet).unwrap();
        }
    };
    send(0..100);
    let thread = std::thread::spawn(move || {
        let (mut copy, mut held, mut drawn) = (Vec::new(), packet::Sequence::default(), 0);
        while let Some(packet) = receiver.recv() {
            packet.sequence().follows(held).unwrap();
            packet.transforms().apply_to(&mut copy);
            (held, drawn) = (packet.sequence(), drawn + 1);
            receiver.recycle(packet);
        }
        (copy, drawn)
    });
    send(100..500);
    drop(sender);
    let (copy, drawn) = thread.join().unwrap();
    assert!(drawn <= 401 && copy.iter().map(|it| it.translation().y as usize).eq(0..500));
}

#[test]
fn sender_does_not_hang_when_the_render_thread_stops() {
    let (sender, receiver) = packet::channel();
    let mut stage = Stage::new();
    sender.send(stage.packet()).unwrap();
    std::thread::spawn(move || drop(receiver));
    sender.wait_until_taken();
    assert_eq!(sender.send(stage.packet()), Err(SendError::Closed));
}

#[test]
fn channel_does_not_sit_on_a_spent_packet_and_the_assets_in_it() {
    let ((sender, receiver), mut stage) = (packet::channel(), Stage::new());
    let mesh = Arc::new(Mesh::cube());
    let id = stage.add_mesh(mesh.clone()).unwrap();
    // Two come back at once after a hitch, and from then on one is enough.
    [stage.packet(), stage.packet()].into_iter().for_each(|packet| receiver.recycle(packet));
    stage.remove_mesh(id).unwrap();
    for _ in 0..2 {
        let mut packet = sender.spare();
        stage.write(&mut packet);
        sender.send(packet).unwrap();
        receiver.recycle(receiver.recv().unwrap());
    }
    assert_eq!(Arc::strong_count(&mesh), 1);
}

#[test]
fn channel_keeps_few_spares_for_a_sender_that_takes_none() {
    let ((sender, _receiver), mut stage) = (packet::channel(), Stage::new());
    let mut send = |_| {
        stage.resend();
        sender.send(stage.packet()).unwrap();
    };
    (0..10).for_each(&mut send);
    let meter = Meter::new();
    (0..100).for_each(&mut send);
    assert_eq!(meter.live_bytes(), 0);
}
