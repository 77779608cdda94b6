//! Every step is simulated once, however late it reaches the GPU.

use std::num::NonZeroU32;
use std::sync::mpsc;

use framewright::glam::DVec3;
use framewright::particles::{GpuTicks, Ticking};

use crate::*;

const SPRAY: &str =
    "spawn: [Burst(20), Rate(300), Lifetime(2), Cone(angle: 30, speed: 5)], update: [Gravity]";

#[test]
fn merged_packets_lose_and_repeat_no_step() {
    let (mut twins, effect) = (Twins::new(), effect("", &[SPRAY]));
    let id = twins.add(&effect);
    let first = twins.spawn(id, 0.0);
    twins.run(2);
    twins.write();
    let mut later = FramePacket::default();
    for frame in 0..6 {
        twins.spawn(id, 1.0);
        if frame == 3 {
            twins.both(|effects| effects.restart(first).unwrap());
        }
        twins.simulate(DT);
        twins.gpu.write_packet(&twins.scheduler, &mut later);
        twins.packet.merge(&mut later).unwrap();
    }
    assert_eq!(twins.submit().steps, 3 + (1..=6).sum::<u64>());
    twins.assert_agreement(&effect);
}

#[test]
fn a_burst_appears_whole_and_once_when_its_pipelines_are_late() {
    let workers = Scheduler::new(1).unwrap();
    let ((started, has_started), (release, is_released)) = (mpsc::channel(), mpsc::channel::<()>());
    let obstacle = workers.detach("keep the worker busy", move |_| {
        started.send(()).unwrap();
        is_released.recv().ok();
    });
    has_started.recv().unwrap();

    let mut twins = Twins::on(HeadlessDesc::default().scheduler(workers.clone()));
    let effect = effect("", &[SPRAY]);
    twins.play(&effect);
    let stats = twins.run(3);
    assert_eq!((stats.waiting_effects, stats.dispatches), (1, 0));
    drop(release);
    obstacle.join().unwrap();
    let stats = loop {
        twins.write();
        match twins.submit() {
            stats if stats.waiting_effects == 0 => break stats,
            _ => std::thread::sleep(std::time::Duration::from_millis(20)),
        }
    };
    assert_eq!(stats.steps, 3);
    assert_eq!(twins.assert_agreement(&effect), [35]);
}

/// Constant acceleration is integrated exactly, so longer steps change nothing here.
#[test]
fn steps_past_the_backlog_are_joined_and_counted() {
    let effect = effect(
        r#"channels: {"hits": {"position": Position}},"#,
        &[
            SPRAY,
            r#"spawn: [FromChannel("hits"), Velocity((1, 0, 0))]"#,
            "spawn: [Rate(50), Sphere(radius: 2)], report: [Birth]",
            r#"spawn: [OnBirth(emitter: "c", count: 2)]"#,
        ],
    );
    let mut twins = Twins::new();
    twins.both(|effects| effects.set_gpu_backlog(NonZeroU32::new(4).unwrap()));
    twins.play(&effect);
    for x in 0..30 {
        twins.both(|it| {
            it.write_channel("hits", &[Column::new("position", &[DVec3::Y * f64::from(x)])])
                .unwrap()
        });
        twins.simulate(DT);
    }
    twins.write();
    let stats = twins.submit();
    assert!(stats.steps <= 4 && stats.steps + stats.joined_steps == 30, "{stats:?}");
    assert_eq!(twins.assert_agreement(&effect), [170, 30, 0, 50]);
}

#[test]
fn ticks_are_the_same_from_workers_or_from_finalize_and_singly_or_batched() {
    let effect = effect(
        r#"fixed_step: 0.01, channels: {"hits": {"position": Position}},"#,
        &[SPRAY, r#"spawn: [Rate(100), Point("hits.position[0]")]"#],
    );
    let words = |place, ticking| {
        let (mut world, scheduler) = (World::new(), Scheduler::new(1).unwrap());
        world.effects.set_gpu_ticks(place);
        let id = world.effects.add(&effect).unwrap();
        for x in [0.0, 1e4] {
            world.effects.spawn(id, InstanceDesc::at(at(x)).ticking(ticking)).unwrap();
        }
        for _ in 0..3 {
            world.effects.write_channel("hits", &[Column::new("position", &[DVec3::Y])]).unwrap();
            world.run_frame(&scheduler, &mut (), 0.021).unwrap();
        }
        let mut packet = FramePacket::default();
        world.write_packet(&scheduler, &mut packet);
        let sent = &packet.gpu_effects()[0];
        assert!(sent.instances.iter().map(|it| it.steps).eq([6, 6]));
        sent.words.clone()
    };
    for ticking in [Ticking::Batched, Ticking::Solo] {
        assert_eq!(words(GpuTicks::AtFinalize, ticking), words(GpuTicks::OnWorkers, ticking));
    }
}

#[test]
fn an_emitter_that_has_never_spawned_sends_no_tick() {
    let mut twins = Twins::new();
    let id = twins.add(&effect("", &["spawn: [Burst(count: 5, at: 1)]"]));
    twins.both(|effects| effects.spawn(id, InstanceDesc::default().active(false)).unwrap());
    twins.spawn(id, 0.0);
    let stats = twins.run(5);
    assert_eq!((stats.steps, stats.dispatches, stats.upload_bytes), (0, 0, 0));
    assert_eq!(twins.run(60).steps, 1);
}

#[test]
fn emitters_restart_empty_on_a_new_device() {
    let mut twins = Twins::new();
    let instance = twins.play(&effect("", &[SPRAY]));
    twins.run(10);
    let mut fresh = Twins::new();
    std::mem::swap(&mut twins.gpu, &mut fresh.gpu);
    fresh.gpu.scene.resend();
    fresh.run(2);
    let ids: Vec<_> = fresh.read().records(instance, 0).unwrap().iter().map(|it| it.id).collect();
    assert_eq!(ids, (70..80).collect::<Vec<_>>());
}

#[test]
fn particles_that_have_missed_steps_do_not_outlast_the_ticks() {
    let mut twins = Twins::new();
    let bursts = "spawn: [Burst(20), Lifetime(0.1), Timing(duration: 1, loops: Forever)]";
    let effect = effect("", &[bursts, r#"spawn: [OnBirth("a"), Lifetime(0.1)]"#]);
    let instance = twins.play(&effect);
    twins.run(1);
    (0..3).for_each(|_| twins.simulate(0.06));
    twins.write();
    twins.gpu.scene.resend();
    twins.run(10);
    assert_eq!(twins.count(instance), 0);
    twins.run(42);
    assert_eq!(twins.assert_agreement(&effect), [20, 20]);
}

/// They take 150 MiB, and a device may bind as little as 128.
#[test]
fn steps_that_outgrow_a_storage_buffer_are_joined_and_counted() {
    let spawn = r#"spawn: [Rate(60), Velocity(("wind.speed[id]", 0, 0))]"#;
    let effect = effect(r#"channels: {"wind": {"speed": Float}},"#, &[spawn]);
    let (mut twins, speeds) = (Twins::new(), vec![2.0f32; 1 << 16]);
    let id = twins.add(&effect);
    (0..20).for_each(|_| _ = twins.spawn(id, 0.0));
    for _ in 0..30 {
        twins.both(|it| it.write_channel("wind", &[Column::new("speed", &speeds)]).unwrap());
        twins.simulate(DT);
    }
    twins.write();
    let stats = twins.submit();
    assert_eq!(stats.steps + stats.joined_steps, 600);
    assert_eq!(twins.assert_agreement(&effect), [600]);
}
