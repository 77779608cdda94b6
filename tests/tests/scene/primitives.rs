//! What the scene accepts, refuses and remembers.

use std::hash::Hasher;

use framewright::StateHasher;
use framewright::glam::{DVec3, Quat, Vec2, Vec3};
use framewright::jobs::Scheduler;
use framewright::math::{Bounds, Transform};
use framewright::scene::{
    Lighting, Lightmap, Material, Mesh, PointLight, Primitive, Scene, SceneError, Texture, View,
};

use crate::support::{Stage, at};

fn hash(scene: &Scene) -> u64 {
    let mut hasher = StateHasher::new();
    scene.hash_into(&mut hasher);
    hasher.finish()
}

#[test]
fn primitive_reads_back_exactly_as_it_was_given() {
    let mut stage = Stage::new();
    let primitive = stage
        .cube
        .bounds(Bounds::from_min_max(Vec3::NEG_ONE, Vec3::splat(3.0)))
        .visible(false)
        .layers(6)
        .draw_distance(50.0)
        .flags(0xa5)
        .lightmap(Lightmap::new(700, Vec2::new(0.5, 0.25), Vec2::new(0.1, 0.2)))
        .custom([1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0]);
    let transform = at(1e10 + 0.001, 0.1, -7.0).rotated(Quat::from_rotation_x(1.0));
    let id = stage.add(primitive, transform).unwrap();
    assert_eq!((stage.primitive(id), stage.transform(id)), (Some(primitive), Some(transform)));
}

#[test]
fn world_bounds_follow_the_transform_and_the_mesh() {
    let mut stage = Stage::new();
    let turned = Quat::from_rotation_z(std::f32::consts::FRAC_PI_2);
    let (cube, quad) = (stage.cube, stage.quad);
    let id = stage
        .add(cube, Transform::new(DVec3::splat(10.0), turned, Vec3::new(2.0, -4.0, 6.0)))
        .unwrap();
    let bounds = stage.world_bounds(id).unwrap();
    assert!(
        bounds.center == DVec3::splat(10.0)
            && bounds.half_extent.abs_diff_eq(DVec3::new(2.0, 1.0, 3.0), 1e-5)
    );
    stage.edit(id, |primitive| primitive.mesh = Some(quad)).unwrap();
    assert!(
        stage.world_bounds(id).unwrap().half_extent.abs_diff_eq(DVec3::new(2.0, 1.0, 0.0), 1e-5)
    );
}

#[test]
fn stale_id_never_reaches_the_next_owner_of_its_slot() {
    let mut stage = Stage::new();
    let old = stage.fill(1)[0];
    stage.edit(old, |primitive| primitive.flags = 9).unwrap();
    stage.remove(old).unwrap();
    let new = stage.fill(1)[0];
    assert_eq!((new.index(), stage.primitive(new)), (old.index(), Some(stage.cube)));

    let (before, stale) = (hash(&stage), Err(SceneError::Stale("primitive")));
    assert_eq!(stage.set_transform(old, at(1.0, 1.0, 1.0)), stale);
    assert_eq!(stage.teleport(old, at(1.0, 1.0, 1.0)), stale);
    assert_eq!(stage.edit(old, |primitive| primitive.visible = false), stale);
    assert_eq!(stage.remove(old), stale);
    assert_eq!((stage.primitive(old), stage.transform(old), hash(&stage)), (None, None, before));
}

#[test]
fn values_that_are_not_finite_are_refused_and_change_nothing() {
    let mut stage = Stage::new();
    let (id, view, cube) = (stage.fill(2)[0], stage.flat_view(), stage.cube);
    stage.packet();
    let before = hash(&stage);
    for bad in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
        let mut transforms = vec![at(0.0, bad.into(), 0.0), at(2e11, 0.0, 0.0)];
        transforms.extend((0..9).map(|n| {
            let mut transform = Transform::IDENTITY;
            transform.linear.as_mut()[n] = bad;
            transform
        }));
        let mut outcomes = vec![
            stage.edit(id, |primitive| primitive.custom[7] = bad),
            stage.edit(id, |primitive| primitive.lightmap.bias.x = bad),
            stage.edit(id, |primitive| primitive.draw_distance = -bad.abs()),
            stage
                .add(
                    cube.bounds(Bounds { center: Vec3::splat(bad), half_extent: Vec3::ONE }),
                    Transform::IDENTITY,
                )
                .map(drop),
            stage.add_material(Material::new([bad; 4])).map(drop),
            stage.add_light(PointLight::new(DVec3::ZERO, Vec3::ONE, bad)).map(drop),
            stage.set_lighting(Lighting::new(Vec3::splat(bad), Vec3::ONE, Vec3::ONE)),
            stage.set_view(view, View::perspective(bad, 1.0, 0.1, 10.0)),
            stage.set_view(view, View::perspective(1.0, 1.0, 10.0, 0.1)),
        ];
        for transform in transforms {
            outcomes.extend([stage.set_transform(id, transform), stage.teleport(id, transform)]);
            outcomes.extend([
                stage.add(cube, transform).map(drop),
                stage.add_dynamic(view, cube, transform),
            ]);
        }
        for (n, outcome) in outcomes.iter().enumerate() {
            assert!(matches!(outcome, Err(SceneError::InvalidValue { .. })), "{n}: {outcome:?}");
        }
    }
    assert_eq!((hash(&stage), stage.packet().primitive_bytes()), (before, 0));
}

#[test]
fn broken_mesh_or_texture_is_refused_with_the_cause() {
    let corners = [Vec3::ZERO, Vec3::X, Vec3::Y];
    assert!(matches!(
        Mesh::new(&corners, [0, 1, 3]),
        Err(SceneError::IndexOutOfRange { index: 3, vertices: 3, .. })
    ));
    assert!(Mesh::new(&corners, [0, 1]).is_err() && Mesh::new(&[], []).is_err());
    assert!(Mesh::new(&[Vec3::NAN; 3], [0, 1, 2]).is_err());
    let short = Mesh::new(&corners, [0, 1, 2]).unwrap().with_normals(&[Vec3::Z]);
    assert_eq!(short.unwrap_err().to_string(), "expected 3 normals, but got 1");
    assert!(Texture::new(0, 1, []).is_err() && Texture::new(2, 2, [0; 15]).is_err());
    assert!(Texture::new(u32::MAX, u32::MAX, []).is_err());
}

#[test]
fn asset_cannot_be_removed_from_under_its_users() {
    let mut stage = Stage::new();
    let texture = stage.add_texture(Texture::new(1, 1, [0; 4]).unwrap()).unwrap();
    let square = stage.square_of(Material::default().texture(texture));
    let (mesh, material) = (square.mesh.unwrap(), square.material.unwrap());
    let id = stage.add(square, Transform::IDENTITY).unwrap();
    assert_eq!(stage.remove_texture(texture), Err(SceneError::InUse("texture")));
    assert_eq!(stage.remove_material(material), Err(SceneError::InUse("material")));
    assert_eq!(stage.remove_mesh(mesh), Err(SceneError::InUse("mesh")));

    stage.remove(id).unwrap();
    assert_eq!(
        [stage.remove_mesh(mesh), stage.remove_material(material), stage.remove_texture(texture)],
        [const { Ok(()) }; 3]
    );
    assert_eq!(stage.add(square, Transform::IDENTITY), Err(SceneError::Stale("mesh")));
    assert_eq!(
        stage.add_material(Material::default().texture(texture)),
        Err(SceneError::Stale("texture"))
    );
}

#[test]
fn bulk_move_equals_moves_one_by_one_at_any_worker_count() {
    // In order; in order but for one seam between parts; and shuffled with repeats.
    let orders: [fn(usize) -> usize; 3] =
        [|n| 2 * n, |n| (n + 7952) % 10_000, |n| n * n * 7 % 19_997];
    for (order, workers) in
        orders.into_iter().flat_map(|order| [0, 3].map(|workers| (order, workers)))
    {
        let [mut bulk, mut single] = [Stage::new(), Stage::new()];
        bulk.scheduler = Scheduler::new(workers).unwrap();
        let (all, _) = (bulk.fill(20_000), single.fill(20_000));
        let _ = (bulk.packet(), single.packet());
        let moves = (0..10_000).map(|n| (all[order(n)], at(0.0, n as f64, 0.0)));
        moves.clone().for_each(|(id, transform)| single.set_transform(id, transform).unwrap());
        let (ids, transforms): (Vec<_>, Vec<_>) = moves.unzip();
        bulk.move_all(&ids, &transforms).unwrap();

        assert_eq!(hash(&bulk), hash(&single));
        assert!(bulk.packet().transforms().runs().eq(single.packet().transforms().runs()));
    }
}

#[test]
fn bulk_move_with_one_bad_entry_moves_nothing() {
    let mut stage = Stage::new();
    let ids = stage.fill(9000);
    stage.remove(ids[8000]).unwrap();
    stage.packet();
    let (before, mut transforms) = (hash(&stage), vec![at(0.0, 1.0, 0.0); 9000]);
    assert!(matches!(
        stage.move_all(&ids, &transforms),
        Err(SceneError::InBulk { position: 8000, cause, .. }) if *cause == SceneError::Stale("primitive")
    ));
    transforms[7000].linear.y_axis.z = f32::NAN;
    assert!(matches!(
        stage.move_all(&ids[..8000], &transforms[..8000]),
        Err(SceneError::InBulk { position: 7000, .. })
    ));
    assert!(matches!(
        stage.move_all(&ids[..5], &transforms[..4]),
        Err(SceneError::WrongLength { .. })
    ));
    assert_eq!((hash(&stage), stage.moved().count()), (before, 0));
}

#[test]
fn scene_lists_what_moved_and_what_was_edited() {
    let mut stage = Stage::new();
    let ids = stage.fill(10);
    stage.packet();
    stage.set_transform(ids[7], at(0.0, 1.0, 0.0)).unwrap();
    stage.edit(ids[5], |primitive| primitive.visible = false).unwrap();
    stage.remove(ids[3]).unwrap();
    stage.remove(ids[2]).unwrap();
    let new = stage.fill(1)[0];
    assert!(stage.moved().eq([new, ids[7]]) && stage.edited().eq([new, ids[5]]));
    stage.packet();
    assert_eq!(stage.moved().chain(stage.edited()).count(), 0);
}

#[test]
fn hash_does_not_depend_on_who_looks_at_the_scene() {
    let mut stage = Stage::new();
    let (cube, before) = (stage.cube, hash(&stage));
    let views = [0.5, 2.0].map(|aspect| {
        let view = stage.add_view(View::perspective(1.0, aspect, 0.1, 99.0)).unwrap();
        stage.add_dynamic(view, cube, Transform::IDENTITY).unwrap();
        assert_eq!(hash(&stage), before);
        view
    });
    stage.set_view(views[0], View::orthographic(3.0, 1.0, 0.0, 9.0).layers(2)).unwrap();
    stage.remove_view(views[1]).unwrap();
    assert_eq!(hash(&stage), before);
}

#[test]
fn hash_sees_every_change_but_not_whether_packets_are_written() {
    let changes: [fn(&mut Stage); 9] = [
        |stage| drop(stage.fill(3)),
        |stage| {
            let id = stage.primitives().next().unwrap();
            stage.set_transform(id, at(f64::MIN_POSITIVE, 0.0, 0.0)).unwrap();
        },
        |stage| {
            let id = stage.primitives().last().unwrap();
            stage.edit(id, |primitive: &mut Primitive| primitive.custom[7] = 1.0).unwrap();
        },
        |stage| {
            let (view, square) = (stage.flat_view(), stage.square_of(Material::default()));
            stage.add_dynamic(view, square, Transform::IDENTITY).unwrap();
        },
        |stage| _ = stage.square(Material::default(), Transform::IDENTITY),
        |stage| {
            let material = stage.cube.material.unwrap();
            stage.set_material(material, Material::default().unlit(true)).unwrap();
        },
        |stage| _ = stage.add_texture(Texture::new(1, 1, [0; 4]).unwrap()).unwrap(),
        |stage| _ = stage.add_light(PointLight::new(DVec3::ZERO, Vec3::ONE, 1.0)).unwrap(),
        |stage| stage.set_lighting(Lighting::new(Vec3::X, Vec3::ONE, Vec3::ONE)).unwrap(),
    ];
    let (mut client, mut server) = (Stage::new(), Stage::new());
    for change in changes {
        let before = hash(&server);
        change(&mut server);
        change(&mut client);
        client.packet();
        assert!(hash(&server) != before && hash(&server) == hash(&client));
    }
}

#[test]
fn dynamic_primitives_keep_no_asset_from_being_removed() {
    let mut stage = Stage::new();
    let view = stage.flat_view();
    let (cube, quad, ahead) = (stage.cube, stage.quad, Transform::IDENTITY);
    let paint = stage.add_material(Material::default()).unwrap();
    let (mesh, white) = (cube.mesh.unwrap(), cube.material.unwrap());
    stage.add(cube, ahead).unwrap();
    for primitive in [Primitive::new(quad, white), cube, Primitive::new(mesh, paint)] {
        stage.add_dynamic(view, primitive, ahead).unwrap();
    }
    assert_eq!(stage.remove_mesh(mesh), Err(SceneError::InUse("mesh")));
    assert_eq!((stage.remove_mesh(quad), stage.remove_material(paint)), (Ok(()), Ok(())));
    let packet = stage.packet();
    let [left] = packet.dynamic_primitives().1 else { panic!("one is to be left") };
    assert_eq!((left.mesh(), left.material()), (Some(mesh.index()), Some(white.index())));
}
