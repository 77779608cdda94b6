//! Records that a batch has packed ahead are those that packing on demand would give.

use super::*;
use framewright::packet::ParticleSpan;
use framewright::scene::View;
use proptest::prelude::*;

#[derive(Clone, Copy, Debug)]
enum Action {
    Frame,
    Step,
    Write,
    Kill(usize),
    Restart(usize),
    Seek(usize),
    Scale(usize),
    Spawn,
    Reload,
    Turn,
}

fn action() -> impl Strategy<Value = Action> {
    use Action::*;
    let one = (0..9usize, 0..4usize).prop_map(|(kind, instance)| {
        [
            Step,
            Write,
            Kill(instance),
            Restart(instance),
            Seek(instance),
            Scale(instance),
            Spawn,
            Reload,
            Turn,
        ][kind]
    });
    prop_oneof![Just(Frame), one]
}

fn camera(x: f64) -> View {
    View::orthographic(150.0, 150.0, 0.1, 100.0)
        .looking(DVec3::new(x, 0.0, 50.0), DVec3::new(x, 0.0, 0.0))
}

fn contents(frame: &ParticleFrame) -> Vec<(ParticleSpan, Vec<ParticleRecord>)> {
    let spans =
        frame.groups().iter().flat_map(|group| group.spans().iter().map(move |it| (group, it)));
    spans
        .map(|(group, span)| (span.clone(), group.records()[span.particles.clone()].to_vec()))
        .collect()
}

proptest! {
    #![proptest_config(cases(150))]

    #[test]
    fn a_packet_shows_every_call_since_the_last_frame(
        actions in prop::collection::vec(action(), 1..40),
        settings in prop::sample::select(&["", "fixed_step: 0.025,"]),
        culls: bool,
    ) {
        let text = |size: usize| effect_text(settings, &format!("keep_scale: false, renderers: [Sprite],
            spawn: [Burst(3), Rate(400), Sphere(radius: 1, speed: 2)], update: [SizeOverLife(Curve([(0, {size}), (1, 0)]))]"));
        let (mut rig, mut frame, mut eye) = (Rig::of(&text(1)), ParticleFrame::default(), 0.0);
        let mut ids = vec![rig.id];
        ids.extend([1.0, 2.0, 3.0].map(|x| rig.spawn(InstanceDesc::at(at(x * 100.0)))));
        let write = |rig: &Rig, eye: f64, frame: &mut ParticleFrame| match culls {
            true => rig.effects.write_visible_particles(&rig.scheduler, &[camera(eye).frustum()], frame),
            false => rig.effects.write_particles(&rig.scheduler, frame),
        };
        for (number, &action) in actions.iter().enumerate() {
            match action {
                Action::Frame | Action::Step => _ = rig.step(DT),
                Action::Write => {}
                Action::Kill(it) => rig.effects.kill(ids[it]).unwrap(),
                Action::Restart(it) => rig.effects.restart(ids[it]).unwrap(),
                Action::Seek(it) => rig.effects.seek(ids[it], 0.3).unwrap(),
                Action::Scale(it) => {
                    let scaled = at(it as f64 * 100.0).scaled(Vec3::splat(1.0 + number as f32 / 9.0));
                    rig.effects.set_transform(ids[it], scaled).unwrap();
                }
                Action::Spawn => _ = rig.spawn(InstanceDesc::default()),
                Action::Reload => rig.effects.reload(rig.effect, &compile(&text(number % 3))).unwrap(),
                Action::Turn => eye = (eye + 100.0) % 400.0,
            }
            if matches!(action, Action::Frame | Action::Write) {
                write(&rig, eye, &mut frame);
                // A second packet in a row is always packed on demand, but it also ends the packing ahead.
                if matches!(action, Action::Write) || number % 3 == 2 {
                    let mut fresh = ParticleFrame::default();
                    write(&rig, eye, &mut fresh);
                    prop_assert!(contents(&frame) == contents(&fresh), "after action {number}");
                    for _ in 0..2 {
                        write(rig.step(DT), eye, &mut frame);
                    }
                    rig.step(DT);
                }
            }
        }
    }
}

#[test]
fn a_world_can_leave_out_what_no_view_sees_except_lights() {
    let (mut world, scheduler) = (World::<()>::new(), Scheduler::new(0).unwrap());
    let text = r#"Effect(version: 1, emitters: [
        (name: "drawn", spawn: [Burst(5)], renderers: [Sprite]), (name: "lit", spawn: [Burst(1)], renderers: [Light])])"#;
    let effect = world.effects.add(&compile(text)).unwrap();
    let ids =
        [0.0, 200.0, 400.0].map(|x| world.effects.spawn(effect, InstanceDesc::at(at(x))).unwrap());
    for x in [0.0, 400.0] {
        world.scene.add_view(camera(x)).unwrap();
    }
    let mut packet = framewright::packet::FramePacket::default();
    for (culls, drawn) in [(false, &ids[..]), (true, &[ids[0], ids[2]]), (false, &ids)] {
        world.set_particle_culling(culls);
        for _ in 0..3 {
            world.run_frame(&scheduler, &mut (), DT).unwrap();
            world.write_packet(&scheduler, &mut packet);
            let [sprites, lights] = packet.particles().groups() else { panic!() };
            assert!(sprites.spans().iter().map(|span| &span.instance).eq(drawn));
            assert_eq!((sprites.records().len(), lights.records().len()), (5 * drawn.len(), 3));
        }
    }
}
