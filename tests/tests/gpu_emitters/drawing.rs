//! The renderers draw GPU emitters straight from the simulation's buffers.

use framewright::glam::DVec3;
use framewright::scene::{View, ViewId};
use framewright_vulkan::headless::{Offscreen, OffscreenDesc};

use crate::*;

/// The draws and the red channel of the next frame.
fn picture(twins: &mut Twins, view: ViewId) -> (u32, Vec<u8>) {
    let Twins { host, renderer, packet, gpu, scheduler, .. } = twins;
    let screen = Offscreen::new(host, renderer, OffscreenDesc::new(64, 64)).unwrap();
    gpu.write_packet(scheduler, packet);
    let drawn = host.frame(|frame| {
        renderer.prepare(frame, packet)?;
        let draws = screen.draw(frame, renderer, view)?;
        screen.read(frame).map(|picture| (draws, picture))
    });
    let (draws, picture) = drawn.unwrap();
    host.wait().unwrap();
    (draws, picture.bytes().unwrap().iter().step_by(4).copied().collect())
}

#[test]
fn smoke_draws_in_one_call_as_on_the_cpu_after_its_emitters_have_left_the_view() {
    let effect = compile(
        r#"Effect(version: 1, emitters: [Emitter(
            name: "smoke",
            spawn: [Burst(10), Lifetime(9), Sphere(radius: 2), Size(0.5), Color((0.1, 0, 0))],
            renderers: [Sprite(blend: Additive)],
        )])"#,
    );
    let [(_, wanted), (draws, found)] = [GpuEmitters::OnCpu, GpuEmitters::OnGpu].map(|emitters| {
        let mut twins = Twins::on(HeadlessDesc::default());
        twins.gpu.effects.set_gpu_emitters(emitters);
        let view = twins.gpu.scene.add_view(View::orthographic(8.0, 8.0, 0.0, 10.0)).unwrap();
        let id = twins.add(&effect);
        let place = InstanceDesc::at(Transform::from_xyz(0.0, 0.0, -5.0));
        let instances = [(); 20].map(|()| twins.both(|it| it.spawn(id, place).unwrap()));
        twins.run(1);
        twins.host.wait().unwrap();
        // So far that particles are measured from a new origin, which the last report knows nothing of.
        for instance in instances {
            twins.both(|effects| effects.teleport(instance, at(3000.0)).unwrap());
        }
        twins.simulate(DT);
        picture(&mut twins, view)
    });
    assert_eq!(draws, 1);
    assert!(wanted.iter().filter(|&&red| red > 50).count() > 200);
    assert!(wanted.iter().zip(&found).all(|(a, b)| a.abs_diff(*b) <= 8));
}

#[test]
fn a_birth_in_view_is_drawn_at_once_though_the_older_particles_and_the_instance_are_not() {
    let effect = effect(
        r#"channels: {"hits": {"position": Position}},"#,
        &[r#"spawn: [FromChannel("hits"), Size(0)]"#, r#"spawn: [OnBirth("a"), Size(2)]"#],
    );
    let mut twins = Twins::on(HeadlessDesc::default());
    let view = twins.gpu.scene.add_view(View::orthographic(8.0, 8.0, 0.0, 10.0)).unwrap();
    let id = twins.add(&effect);
    twins.spawn(id, 100.0);
    for (x, is_seen) in [(101.0, false), (0.0, true)] {
        let hit = [DVec3::new(x, 0.0, -5.0)];
        twins.both(|effects| {
            effects.write_channel("hits", &[Column::new("position", &hit)]).unwrap()
        });
        twins.simulate(DT);
        assert_eq!(picture(&mut twins, view).1[32 * 64 + 32] > 200, is_seen);
    }
}
