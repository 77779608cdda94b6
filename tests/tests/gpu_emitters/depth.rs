//! Particles collide with what was drawn in the last frame.

use framewright::glam::DVec3;
use framewright::packet::ClipSpace;
use framewright::scene::{Material, Mesh, Primitive, View, ViewId};
use framewright_vulkan::ash::vk::SampleCountFlags;
use framewright_vulkan::headless::{Offscreen, OffscreenDesc};

use crate::*;

/// A floor at height 0 with a table over it, whose top is at height 1 and reaches 1 m each way.
struct Room {
    twins: Twins,
    screen: Offscreen,
    view: ViewId,
    x: f64,
}

impl Room {
    fn new(view: View, clip: ClipSpace, picture: OffscreenDesc, x: f64) -> Self {
        let mut twins = Twins::on(HeadlessDesc::default());
        let desc = RendererDesc::default().clip_space(clip).small_emitter_particles(0usize);
        twins.renderer = Renderer::new(twins.host.gpu(), desc).unwrap();
        let scene = &mut twins.gpu.scene;
        let cube = scene.add_mesh(Mesh::cube()).unwrap();
        let cube = Primitive::new(cube, scene.add_material(Material::new([1.0; 4])).unwrap());
        for (y, size) in [(-0.5, Vec3::new(30.0, 1.0, 30.0)), (0.95, Vec3::new(2.0, 0.1, 2.0))] {
            let place = Transform::new(DVec3::new(x, y, 0.0), Default::default(), size);
            scene.add(cube, place).unwrap();
        }
        let view = scene.add_view(view.looking(DVec3::new(x, 7.0, 7.0), DVec3::X * x)).unwrap();
        let screen = Offscreen::new(&twins.host, &twins.renderer, picture).unwrap();
        Self { twins, screen, view, x }
    }

    fn usual() -> Self {
        let view = View::perspective(0.9, 1.0, 0.1, 100.0);
        Self::new(view, ClipSpace::default(), OffscreenDesc::new(200, 200), 0.0)
    }

    fn play(&mut self, emitters: &[&str]) -> InstanceId {
        let text = text_of("", emitters)
            .replace(r#"Sprite(attributes: ["velocity"])"#, "Sprite(layers: 0)");
        let effect = self.twins.add(&compile(&text));
        self.twins.spawn(effect, self.x)
    }

    fn draw(&mut self, frames: usize, seconds: f32) {
        for _ in 0..frames {
            self.twins.simulate(seconds);
            self.twins.write();
            let Twins { host, renderer, packet, .. } = &mut self.twins;
            let drawn = host.frame(|frame| {
                renderer.prepare(frame, packet)?;
                self.screen.draw(frame, renderer, self.view)
            });
            drawn.unwrap();
        }
    }

    fn positions(&mut self, instance: InstanceId, emitter: usize) -> Vec<Vec3> {
        let records = self.twins.read().records(instance, emitter).unwrap_or_default();
        records.iter().map(|it| it.position).collect()
    }
}

#[test]
fn rain_lands_on_what_is_seen_with_any_camera_and_depth_buffer() {
    let (lens, flat) =
        (View::perspective(0.9, 1.0, 0.1, 100.0), View::orthographic(9.0, 9.0, 1.0, 50.0));
    let (clip, picture) = (ClipSpace::default(), OffscreenDesc::new(200, 200));
    let other = clip.reversed_depth(!clip.reversed_depth).y_up(!clip.y_up);
    for (view, clip, picture, x) in [
        (lens, clip, picture, 0.0),
        (lens, other, picture.samples(SampleCountFlags::TYPE_4), 1e7),
        (flat, clip, OffscreenDesc::new(100, 2100), 0.0),
    ] {
        let mut room = Room::new(view, clip, picture, x);
        let instance = room.play(&[
            r#"spawn: [Burst(400, 0.15), Lifetime(9), Box((5, 0, 5), (0, 3, 0)), Velocity((0, -20, 0))],
            update: [CollideDepth, Kill("collided")]"#,
            r#"spawn: [OnCollision("a"), Lifetime(9)]"#,
            r#"spawn: [OnCollision("a"), Lifetime(9), Set("position", "source.normal")]"#,
        ]);
        room.draw(4, 0.1);
        let [missed, landed, normals] = [0, 1, 2].map(|it| room.positions(instance, it));
        assert_eq!(missed.len() + landed.len(), 400);
        // The table hides the floor up to 2.4 m behind the middle.
        let is_hidden = |it: &Vec3| it.x.abs() < 1.3 && (-2.5..1.1).contains(&it.z);
        assert!(missed.len() > 5 && missed.iter().all(is_hidden), "{missed:?}");
        for (point, normal) in landed.into_iter().zip(normals) {
            let from_edge = point.x.abs().max(point.z.abs()) - 1.0;
            let height = if from_edge < 0.0 { 1.0 } else { 0.0 };
            let is_right = (point.y - height).abs() < 0.03 && normal.y > 0.99;
            assert!(is_right || from_edge.abs() < 0.15, "{point} with {normal} in {picture:?}");
        }
    }
}

#[test]
fn particles_rest_on_the_depth_and_fall_once_none_is_captured() {
    let mut room = Room::usual();
    // The other tests take no emitter to be small.
    room.twins.renderer = Renderer::new(room.twins.host.gpu(), RendererDesc::default()).unwrap();
    room.draw(1, DT);
    assert!(!room.twins.renderer.wants_depth());
    let instance = room.play(&[r#"spawn: [Burst(50), Lifetime(9), Box((1, 0, 1), (0, 1.5, 0))],
        update: [Gravity, CollideDepth(bounce: 0.2, friction: 0.8)]"#]);
    room.draw(30, 0.05);
    assert!(room.twins.renderer.wants_depth());
    let resting = room.positions(instance, 0);
    assert!(
        resting.len() == 50 && resting.iter().all(|it| (it.y - 1.0).abs() < 0.005),
        "{resting:?}"
    );
    room.twins.run(20);
    assert!(room.positions(instance, 0).iter().all(|it| it.y < 0.6));
}

#[test]
fn a_particle_passes_behind_and_beside_an_object() {
    let mut room = Room::usual();
    let instance = room.play(&[
        r#"spawn: [Burst(20, 0.15), Lifetime(9), Line((-3, 0.4, -2), (-3, 0.4, 1), Even), Velocity((20, -1, 0))],
        update: [CollideDepth, Kill("collided")]"#,
        r#"spawn: [Burst(20, 0.15), Lifetime(9), Line((-0.8, 1.1, -1.3), (0.8, 1.1, -1.3), Even), Velocity((0, -3.3, 0))],
        update: [CollideDepth, Kill("collided")]"#,
    ]);
    room.draw(3, 0.15);
    assert_eq!([0, 1].map(|it| room.positions(instance, it).len()), [20; 2]);
}
