//! Instances within a primitive.

use framewright::StateHasher;
use framewright::glam::{Quat, Vec3};
use framewright::scene::{Alpha, Material, MeshInstance, SceneError};
use framewright_vulkan::headless::HeadlessDesc;

use super::{both_hosts, studio};
use crate::support::{BLACK, BLUE, GREEN, RED, Stage, Studio, at, paint};

fn row(count: usize) -> Vec<MeshInstance> {
    (0..count).map(|n| MeshInstance::at(Vec3::X * n as f32)).collect()
}

#[test]
fn instances_look_like_the_same_number_of_primitives() {
    let parent = at(0.5, 0.0, -5.0).scaled(Vec3::new(1.0, -1.0, 0.5));
    let instances = Vec::from_iter((0..9).map(|n| {
        let place = MeshInstance::at(
            Vec3::new((n % 3) as f32 - 1.0, (n / 3) as f32 - 1.0, n as f32 / 9.0) * 2.0,
        );
        let scale = Vec3::new(if n % 2 == 0 { 2.5 } else { -1.0 }, 0.75, 1.5);
        place.rotation(Quat::from_scaled_axis(Vec3::new(0.3, 0.5, 0.2) * n as f32)).scale(scale)
    }));
    for alpha in [Alpha::Opaque, Alpha::Blended] {
        let [together, apart] = [true, false].map(|is_instanced| {
            let (mut stage, material) =
                (Stage::new(), Material::new([1.0, 0.5, 0.2, 0.6]).alpha(alpha));
            let (view, mut cube) = (stage.flat_view(), stage.cube);
            cube.material = Some(stage.add_material(material).unwrap());
            let id = stage.add(cube.visible(is_instanced), parent).unwrap();
            stage.set_instances(id, &instances).unwrap();
            for n in (0..9).filter(|_| !is_instanced) {
                let place = parent * stage.instance(id, n).unwrap().transform();
                stage.add(cube, place).unwrap();
            }
            Studio::new().shoot(&mut stage, view)
        });
        together.assert_like(&apart);
        assert!(together.count(BLACK) < 3500);
    }
}

#[test]
fn only_the_instances_that_changed_are_uploaded_and_a_move_of_their_primitive_uploads_none() {
    let (mut studio, mut stage) = (Studio::new(), Stage::new());
    let (view, crowd, mut all) =
        (stage.flat_view(), stage.square(paint(RED), at(0.0, 0.0, -1.0)), row(10_000));
    let mut bytes = |stage: &mut Stage| {
        studio.shoot(stage, view);
        (studio.stats.instances.bytes, studio.stats.scene_bytes)
    };
    stage.set_instances(crowd, &all).unwrap();
    assert_eq!(bytes(&mut stage).0, 32 * 10_000);
    all[5000].position.y = 1.0;
    stage.set_instances(crowd, &all).unwrap();
    assert_eq!(bytes(&mut stage), (32, 32 + 48));
    stage.update_instances(crowd, 9998, &row(5)).unwrap();
    assert_eq!(bytes(&mut stage).0, 5 * 32);
    stage.set_transform(crowd, at(1.0, 0.0, -1.0)).unwrap();
    assert_eq!(bytes(&mut stage), (0, 64));
}

#[test]
fn bad_instance_is_named_and_changes_nothing() {
    let mut stage = Stage::new();
    let id = stage.fill(1)[0];
    let hash = |stage: &Stage| {
        let mut hasher = StateHasher::new();
        stage.hash_into(&mut hasher);
        std::hash::Hasher::finish(&hasher)
    };
    let good = MeshInstance::at(Vec3::ONE);
    let plain = hash(&stage);
    for bad in [
        MeshInstance::at(Vec3::NAN),
        good.scale(Vec3::MAX),
        good.rotation(Quat::from_array([0.0; 4])),
    ] {
        let error = stage.set_instances(id, &[good, bad]).unwrap_err();
        assert!(matches!(error, SceneError::InBulk { position: 1, .. }), "{error}");
    }
    assert!(stage.update_instances(id, 1, &[good]).is_err());
    assert_eq!((hash(&stage), stage.instance_count(id)), (plain, None));

    let hashes = [good, good.custom(1)]
        .map(|it| stage.set_instances(id, &[it]).map(|()| hash(&stage)).unwrap());
    assert!(hashes[0] != hashes[1] && !hashes.contains(&plain));
    assert_eq!(stage.world_bounds(id).unwrap().center, Vec3::ONE.as_dvec3());
    stage.remove_instances(id).unwrap();
    assert_eq!(hash(&stage), plain);
    stage.remove(id).unwrap();
    assert_eq!(stage.set_instances(id, &[good]), Err(SceneError::Stale("primitive")));
}

#[test]
fn survivors_of_an_unloaded_world_take_little_room_and_are_drawn_as_before() {
    let (mut studio, mut stage) = (Studio::new(), Stage::new());
    let (view, red, patch) = (stage.flat_view(), stage.square_of(paint(RED)), row(1000));
    let patches = Vec::from_iter((0..200).map(|n| {
        let id = stage.add(red, at(-998.0, f64::from(n % 100 - 98) * 2.0, -1.0)).unwrap();
        stage.set_instances(id, &patch).map(|()| id).unwrap()
    }));
    let (_, before) = studio.shoot_and_list(&mut stage, view);
    let gone = patches.iter().filter(|id| id.index() % 100 < 96);
    gone.for_each(|&id| stage.remove(id).unwrap());
    stage.validate();
    assert!(studio.shoot_and_list(&mut stage, view).1 == before && before.len() == 48);
    assert!(studio.renderer.buffers().instances.bytes() < 32 * 100_000);
}

#[test]
fn coplanar_instances_and_primitives_keep_their_order_while_others_come_and_go() {
    for mut studio in both_hosts(HeadlessDesc::default()).map(studio) {
        let mut stage = Stage::new();
        let view = stage.flat_view();
        // Each half of this mesh has a colour, so of two that are turned differently the later shows.
        let colors = [RED, GREEN].map(|it| [paint(it).base_color; 4]);
        let corners = [0.0, -1.0].map(|x| {
            [[x, -1.0], [x + 1.0, -1.0], [x + 1.0, 1.0], [x, 1.0]]
                .map(|[x, y]| Vec3::new(x, y, 0.0))
        });
        let mesh = framewright::scene::Mesh::new(
            corners.as_flattened(),
            [0, 1, 2, 0, 2, 3, 4, 5, 6, 4, 6, 7],
        )
        .unwrap();
        let mut tile = stage.square_of(paint([255; 3]));
        tile.mesh = Some(stage.add_mesh(mesh.with_colors(colors.as_flattened()).unwrap()).unwrap());
        let turn = |n: usize| {
            Quat::from_xyzw(0.0, 0.0, f32::from(n % 1000 == 999), f32::from(n % 1000 != 999))
        };

        let mut others =
            Vec::from_iter((0..50).map(|_| stage.add(tile, at(0.0, 3.0, -1.0)).unwrap()));
        (0..1000).for_each(|n| _ = stage.add(tile, at(-2.0, 0.0, -1.0).rotated(turn(n))).unwrap());
        let pile = stage.add(tile, at(2.0, 0.0, -1.0)).unwrap();
        stage
            .set_instances(
                pile,
                &Vec::from_iter((0..3000).map(|n| MeshInstance::at(Vec3::ZERO).rotation(turn(n)))),
            )
            .unwrap();
        for frame in 0..10 {
            others.drain(..5).for_each(|id| stage.remove(id).unwrap());
            others.extend((0..frame).map(|_| stage.add(tile, at(0.0, 3.0, -1.0)).unwrap()));
            stage.square(paint(BLUE), at(0.0, -3.0, -1.0));
            let picture = studio.shoot(&mut stage, view);
            assert_eq!(
                [-2.5, -1.5, 1.5, 2.5].map(|x| picture.color(x, 0.0)),
                [RED, GREEN, RED, GREEN]
            );
        }
    }
}

#[test]
fn room_to_grow_never_takes_instances_that_fit_past_the_least_limit() {
    let mut stage = Stage::new();
    let ids = stage.fill(3);
    let tree = |n: usize| MeshInstance::at(Vec3::X).custom(n as u32);
    let (mut lengths, mut copy) = ([1_400_000, 5, 1_400_000], Vec::new());
    for (id, len) in ids.iter().zip(lengths) {
        stage.set_instances(*id, &Vec::from_iter((0..len).map(tree))).unwrap();
    }
    for (nth, more) in [(0, 1), (2, 900_000), (0, (1 << 22) - 3_700_006)] {
        let added = Vec::from_iter((lengths[nth]..lengths[nth] + more).map(tree));
        stage.update_instances(ids[nth], lengths[nth], &added).unwrap();
        lengths[nth] += more;
        let packet = stage.packet();
        assert!(packet.instances().stream_len() <= 1 << 22);
        packet.instances().apply_to(&mut copy);
    }
    stage.resend();
    for (range, len) in stage.packet().instance_ranges().records().iter().zip(lengths) {
        assert!(range.records().map(|at| copy[at as usize].custom()).eq(0..len as u32));
    }
}

#[test]
fn small_runs_send_only_themselves_after_large_ones_have_left_holes() {
    let mut stage = Stage::new();
    let (ids, many) = (stage.fill(80), vec![MeshInstance::at(Vec3::ZERO); 60_000]);
    ids[..64].iter().for_each(|&id| stage.set_instances(id, &many).unwrap());
    let mut packet = stage.packet();
    // One more instance moves a run to the end.
    for &id in ids[..24].iter().step_by(2) {
        stage.update_instances(id, 60_000, &many[..1]).unwrap();
    }
    stage.write(&mut packet);
    for &id in &ids[64..69] {
        stage.set_instances(id, &row(100)).unwrap();
        stage.write(&mut packet);
        assert_eq!(packet.instances().records().len(), 100);
    }
}
