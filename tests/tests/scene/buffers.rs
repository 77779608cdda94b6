//! The persistent buffer, with records of a host's own.

use std::cell::RefCell;

use framewright::jobs::Scheduler;
use framewright_vulkan::headless::HeadlessDesc;
use framewright_vulkan::shaders::SequenceError;
use framewright_vulkan::{
    BufferDesc, Delta, Error, PersistentBuffer, Stream, UploadMethod, UploadPolicy,
};
use proptest::test_runner::TestRunner;

use crate::streams::{apply, frames};
use crate::support::{Host, Stage, at, cases};

/// Uploads on odd frames straight from the stream, and on even ones through a delta.
fn buffer_follows_a_stream_of<const BYTES: usize>(host: &RefCell<Host>, method: UploadMethod) {
    let outcome = TestRunner::new(cases(3)).run(&frames(), |frames| {
        let host = &mut *host.borrow_mut();
        let desc = BufferDesc::new("records").policy(UploadPolicy::default().method(method));
        let mut buffer = PersistentBuffer::<[u8; BYTES]>::new(host.gpu(), desc).unwrap();
        let (mut stream, mut plain, mut delta, mut counter) =
            (Stream::new(), Vec::new(), Delta::default(), 0);
        let mut captures = Vec::new();
        for (number, changes) in frames.iter().enumerate() {
            for change in changes {
                apply(change, &mut stream, &mut plain, || {
                    counter += 1;
                    std::array::from_fn(|n| 1 + ((counter * 31 + n * 7) % 251) as u8)
                });
            }
            let copy = host.frame(|frame| {
                if number % 2 == 0 {
                    stream.take_changes(&mut delta);
                    buffer.apply(frame, &delta)?;
                } else {
                    buffer.upload(frame, &mut stream)?;
                }
                frame.read(buffer.buffer())
            });
            captures.push((copy.unwrap(), plain.clone()));
        }
        host.wait().unwrap();
        assert!(captures.iter().all(|(copy, plain)| copy.bytes().unwrap() == plain.as_flattened()));
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn buffer_follows_a_stream_of_records_of_any_size() {
    let host =
        RefCell::new(Host::with(HeadlessDesc::default().scheduler(Scheduler::new(2).unwrap())));
    for method in [UploadMethod::Auto, UploadMethod::Regions, UploadMethod::Scatter] {
        buffer_follows_a_stream_of::<3>(&host, method);
        buffer_follows_a_stream_of::<12>(&host, method);
        buffer_follows_a_stream_of::<24>(&host, method);
        buffer_follows_a_stream_of::<256>(&host, method);
    }
}

#[test]
fn method_follows_the_runs_and_is_reported() {
    let mut host = Host::new();
    let mut buffer = PersistentBuffer::new(host.gpu(), BufferDesc::new("records")).unwrap();
    let mut stream = Stream::from(vec![[0u32; 16]; 10_000]);
    let mut upload = |policy, long_runs: usize, lone_records: usize| {
        (0..long_runs).for_each(|n| stream[n * 100..n * 100 + 10 + n].fill([1; 16]));
        (0..lone_records).for_each(|n| stream[5000 + 2 * n] = [2; 16]);
        buffer.set_policy(policy);
        let stats = host.finish(|frame| buffer.upload(frame, &mut stream));
        assert_eq!(stats.bytes as usize, 64 * stats.records + 4 * stats.scattered);
        (stats.regions, stats.scattered, stats.whole)
    };
    let auto = UploadPolicy::default();
    assert_eq!(upload(auto, 0, 0), (1, 0, true));
    assert_eq!(upload(auto, 0, 0), (0, 0, false));
    assert_eq!(upload(auto, 2, 3), (5, 0, false));
    assert_eq!(upload(auto, 0, 100), (0, 100, false));
    assert_eq!(upload(auto, 2, 100), (2, 100, false));
    assert_eq!(upload(auto.long_run_bytes(11 * 64), 2, 100), (1, 110, false));
    assert_eq!(upload(auto.max_regions(4), 8, 0), (2, (10..16).sum(), false));
    assert_eq!(upload(auto.method(UploadMethod::Regions), 2, 100), (102, 0, false));
    assert_eq!(upload(auto.method(UploadMethod::Scatter), 2, 0), (0, 21, false));
}

#[test]
fn buffer_refuses_a_second_stream_until_that_resends() {
    let mut host = Host::new();
    let mut buffer = PersistentBuffer::new(host.gpu(), BufferDesc::new("records")).unwrap();
    let (mut first, mut second) = (Stream::from(vec![1u32; 5]), Stream::from(vec![2u32; 3]));
    second.take_changes(&mut Delta::default());
    host.finish(|frame| buffer.upload(frame, &mut first));
    let refused = host.frame(|frame| buffer.upload(frame, &mut second));
    assert_eq!(refused, Err(Error::Sequence(SequenceError::OtherSource)));

    second.resend();
    let copy = host.finish(|frame| {
        buffer.upload(frame, &mut second).and_then(|_| frame.read(buffer.buffer()))
    });
    assert_eq!(copy.to_vec(), Some(vec![2u32; 3]));
}

#[test]
fn objects_of_two_devices_do_not_mix() {
    let (ours, mut theirs) = (Host::new(), Host::new());
    let mut buffer = PersistentBuffer::new(ours.gpu(), BufferDesc::new("records")).unwrap();
    let mut stream = Stream::from(vec![1u32]);
    assert_eq!(theirs.frame(|frame| buffer.upload(frame, &mut stream)), Err(Error::OtherGpu));
    assert_eq!(theirs.frame(|frame| frame.read(buffer.buffer())).err(), Some(Error::OtherGpu));
    let prepared = theirs.frame(|frame| ours.renderer().prepare(frame, &Stage::new().packet()));
    assert_eq!(prepared, Err(Error::OtherGpu));
}

#[test]
fn host_stream_travels_in_packets_with_marks_of_its_own() {
    let (mut host, mut stage) = (Host::new(), Stage::new());
    let ids = stage.fill(100);
    let atlas = stage.add_stream::<[u16; 3]>();
    let mut buffer = PersistentBuffer::new(host.gpu(), BufferDesc::new("atlas")).unwrap();
    let mut upload = |packet: &framewright::packet::FramePacket| {
        let delta = packet.stream(atlas).unwrap();
        let copy = host
            .finish(|frame| buffer.apply(frame, delta).and_then(|_| frame.read(buffer.buffer())));
        (delta.records().len(), copy.to_vec::<[u16; 3]>().unwrap())
    };
    let mut expected = vec![[0; 3]; 100];
    assert_eq!(upload(&stage.packet()), (0, expected.clone()));

    for n in [4, 9] {
        *stage.record_mut(atlas, ids[n]).unwrap() = [n as u16; 3];
        expected[n] = [n as u16; 3];
    }
    stage.set_transform(ids[50], at(1.0, 2.0, 3.0)).unwrap();
    let packet = stage.packet();
    assert_eq!((packet.transforms().records().len(), packet.states().records().len()), (1, 0));
    assert_eq!(upload(&packet), (2, expected.clone()));

    // The slot's next owner starts from zero, across a merge too.
    stage.remove(ids[4]).unwrap();
    let mut packet = stage.packet();
    let heir = stage.fill(1)[0];
    packet.merge(&mut stage.packet()).unwrap();
    expected[4] = [0; 3];
    assert_eq!((stage.record(atlas, heir), stage.record(atlas, ids[4])), (Some(&[0; 3]), None));
    assert_eq!(upload(&packet), (1, expected));
}
