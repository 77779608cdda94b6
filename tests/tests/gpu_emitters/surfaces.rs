//! Meshes and height fields are the same on both targets, and are uploaded once.

use framewright::glam::{DVec3, Quat, Vec2};
use framewright::particles::HeightField;
use framewright::scene::Mesh;

use crate::*;

/// A fan of so many triangles that grow in size, at a height.
fn fan(triangles: u32, height: f32) -> Mesh {
    let rim = |n: u32| Vec2::from_angle(n as f32 * 0.3) * (n as f32).sqrt().min(2.0);
    let uvs = Vec::from_iter((0..triangles + 2).map(rim));
    let positions =
        Vec::from_iter(uvs.iter().map(|it| Vec3::new(it.x, height + it.x * it.y, it.y)));
    let indices = Vec::from_iter((1..=triangles).flat_map(|n| [0, n, n + 1]));
    Mesh::new(&positions, indices).unwrap().with_uvs(&uvs).unwrap()
}

#[test]
fn meshes_agree_as_they_come_change_and_go_and_are_uploaded_once() {
    let on = |mesh: &str| {
        format!(
            r#"spawn: [Rate(300), Lifetime(9), MeshSurface("{mesh}", 2)], update: [Color("(abs(surface.uv), 1)")]"#
        )
    };
    let effect = effect("", &[&on("m"), &on("n"), r#"spawn: [OnDeath("a")]"#]);
    let mut twins = Twins::for_programs();
    let first = twins.add(&effect);
    let second = twins.add(&effect);
    [first, first, second].into_iter().for_each(|effect| _ = twins.spawn(effect, 3.0));
    twins.run(2);
    assert_eq!(twins.assert_agreement(&effect), [0; 3]);

    let (mut counts, mut births) = ([0; 3], [0; 2]);
    for (name, triangles) in
        [("m", 2000), ("n", 9), ("m", 1000), ("n", 6000), ("m", 0), ("m", 3), ("n", 0)]
    {
        let mesh = (triangles > 0).then(|| fan(triangles, triangles as f32 / 1000.0));
        twins.both(|effects| effects.set_surface_mesh(name, mesh.as_ref()).unwrap());
        let [changed, steady] = [1, 1].map(|frames| twins.run(frames).upload_bytes);
        assert!(steady < 8000, "{steady} bytes in a frame");
        if name == "m" {
            assert_eq!((changed - steady + 34) / 68 / 100, u64::from(triangles) / 100);
        }
        births[usize::from(name == "n")] = if mesh.is_some() { 30 } else { 0 };
        counts.iter_mut().zip(births).for_each(|(count, born)| *count += born);
        assert_eq!(twins.assert_agreement(&effect), counts);
    }
}

#[test]
fn a_lifetime_that_follows_the_mesh_lets_the_instance_complete() {
    let effect =
        effect("", &[r#"spawn: [Burst(9), MeshSurface("m"), Lifetime("0.01 * surface.uv.x")]"#]);
    let mut twins = Twins::for_programs();
    twins.both(|effects| effects.set_surface_mesh("m", &fan(9, 0.0)).unwrap());
    let instance = twins.play(&effect);
    (0..30).for_each(|_| twins.simulate(DT));
    let status = twins.both(|effects| effects.status(instance));
    assert_eq!(status, Some(framewright::particles::Status::Complete));
}

#[test]
fn a_height_field_agrees_far_from_the_origin() {
    let effect = effect(
        "",
        &[
            r#"spawn: [Burst(100), Lifetime(9), Box((9, 0, 9), (0, 1.5, 0)), Velocity("position * (-3, -4, -3)")],
            update: [Gravity, CollideHeightField("g", "(0, system.age, 0)"), Kill("collided")]"#,
            r#"spawn: [OnCollision("a"), Lifetime(9), Velocity("source.normal")]"#,
        ],
    );
    let heights = Vec::from_iter((0..30 * 20).map(|n| (n as f32 * 0.7).sin() * 0.3));
    let field =
        HeightField::new(&heights, 30, Vec2::new(0.2, 0.3), DVec3::new(1e7 - 3.0, 0.0, -3.0));
    let (mut twins, field) = (Twins::new(), field.unwrap());
    twins.both(|effects| effects.set_height_field("g", &field));
    let id = twins.add(&effect);
    twins.spawn(id, 1e7);
    twins.run(20);
    assert_eq!(twins.assert_agreement(&effect), [0, 100]);
}

#[test]
fn boxes_and_capsules_agree_as_they_turn() {
    let effect = effect(
        "",
        &[
            r#"spawn: [Burst(200), Lifetime(9), Box((3, 0, 1), (0, 1.5, 0)), Velocity((0, -6, 0))],
            update: [Gravity, CollideBox(size: (1, 0.2, 1), center: (-1, 0, 0), rotation: (10, 0, 30))]"#,
            r#"spawn: [Burst(200), Lifetime(9), Box((3, 0, 1), (0, 1.5, 0)), Velocity((0, -6, 0))],
            update: [Gravity, CollideCapsule(0.3, (-1, 0, 0), (1, 0.5, 0))]"#,
            r#"spawn: [OnCollision("a"), Lifetime(9), Velocity("source.normal")]"#,
            r#"spawn: [OnCollision("b"), Lifetime(9), Velocity("source.normal")]"#,
        ],
    );
    let mut twins = Twins::for_programs();
    let instance = twins.play(&effect);
    for frame in 0..20 {
        let pose = Transform::IDENTITY.rotated(Quat::from_rotation_x(frame as f32 / 60.0));
        twins.both(|effects| effects.set_transform(instance, pose).unwrap());
        twins.run(1);
    }
    let counts = twins.assert_agreement(&effect);
    assert!(counts[2] > 30 && counts[3] > 50, "{counts:?}");
}

/// A software driver ends a thread's loops after so many turns in all.
#[test]
fn long_walks_over_a_height_field_fit_the_dispatches_of_a_small_emitter() {
    let effect = effect(
        "",
        &[r#"capacity: 4096, spawn: [Burst(4096), Lifetime(9), Velocity((60, 0, 0))],
        update: [CollideHeightField("g")]"#],
    );
    let mut heights = [-1.0; 6000];
    heights[0] = 1.0;
    let field = HeightField::new(&heights, 3000, Vec2::new(0.04, 2.0), DVec3::new(-1.0, 0.0, -1.0));
    let mut twins = Twins::on(HeadlessDesc::default());
    let desc = RendererDesc::default().small_emitter_particles(20_000usize);
    twins.renderer = Renderer::new(twins.host.gpu(), desc).unwrap();
    let effects = &mut twins.gpu.effects;
    effects.set_height_field("g", &field.unwrap());
    let effect = effects.add(&effect).unwrap();
    let instance = effects.spawn(effect, InstanceDesc::default()).unwrap();
    (0..80).for_each(|_| twins.simulate(DT));
    twins.write();
    let dispatches = twins.submit().dispatches;
    assert!(dispatches <= 80, "{dispatches} dispatches are those of a large emitter");
    let records = twins.read().records(instance, 0).unwrap();
    assert!(records.len() == 4096 && records.iter().all(|it| (it.position.x - 80.0).abs() < 0.01));
}
