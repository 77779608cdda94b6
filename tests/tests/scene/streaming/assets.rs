//! Meshes and textures that keep to a budget, are replaced, and leave no copy on the CPU.

use std::cell::RefCell;
use std::sync::Arc;

use framewright::StateHasher;
use framewright::glam::{Vec2, Vec3, Vec4};
use framewright::packet::FramePacket;
use framewright::scene::{Alpha, Filter, Mesh, SceneError, Texture, TextureFormat};
use framewright_tests::allocations::Meter;
use framewright_vulkan::{Error, Renderer, RendererDesc};
use proptest::prelude::*;

use crate::memory::counting_host;
use crate::support::{BLACK, BLUE, GREEN, Picture, RED, Stage, Studio, WHITE, at, cases, paint};

fn plain(color: [u8; 3], side: u32) -> Texture {
    Texture::new(side, side, [color[0], color[1], color[2], 255].repeat((side * side) as usize))
        .unwrap()
}

/// A square of this side, cut into strips so that it takes many bytes.
fn strips(side: f32, count: u32) -> Mesh {
    let uvs = Vec::from_iter(
        (0..=count).flat_map(|n| [0.0, 1.0].map(|y| Vec2::new(n as f32 / count as f32, y))),
    );
    let positions = Vec::from_iter(uvs.iter().map(|&it| ((it - 0.5) * side).extend(0.0)));
    let indices = Vec::from_iter((0..count).flat_map(|n| [0, 2, 3, 0, 3, 1].map(|it| 2 * n + it)));
    let mesh = Mesh::new(&positions, indices).unwrap().with_uvs(&uvs).unwrap();
    if count.is_multiple_of(2) {
        mesh
    } else {
        mesh.with_tangents(&vec![Vec4::X; uvs.len()]).unwrap()
    }
}

#[derive(Clone, Copy, Debug)]
enum Change {
    /// Gives a square new contents, or with `anew` new assets.
    Set {
        square: usize,
        anew: bool,
        streamed: bool,
        size: u32,
        color: usize,
    },
    Budget(u64),
    Resend,
    /// Fails that allocation of the next frame, if it has so many.
    Fail(usize),
    Frame,
}

fn change() -> impl Strategy<Value = Change> {
    prop_oneof![
        4 => (0..4usize, any::<bool>(), any::<bool>(), 1..40u32, 0..3usize)
            .prop_map(|(square, anew, streamed, size, color)| Change::Set { square, anew, streamed, size, color }),
        1 => prop_oneof![200..3000u64, Just(u64::MAX)].prop_map(Change::Budget),
        1 => Just(Change::Resend),
        3 => (1..6usize).prop_map(Change::Fail),
        8 => Just(Change::Frame),
    ]
}

#[test]
fn square_is_absent_or_whole_and_is_the_latest_once_resident_through_any_failure() {
    let (host, allocations) = counting_host();
    let studio = RefCell::new(Studio::with(host, RendererDesc::default(), |it| it));
    proptest!(cases(24), |(changes in prop::collection::vec(change(), 1..60))| {
        let (Studio { screen, host, .. }, mut stage) = (&mut *studio.borrow_mut(), Stage::new());
        let (view, mut budget, mut failing) = (stage.flat_view(), 1500, None);
        let mut renderer = Renderer::new(host.gpu(), RendererDesc::default().asset_budget(budget)).unwrap();
        let add = |stage: &mut Stage, n: usize, mesh: Arc<Mesh>, texture: Arc<Texture>| {
            let (mesh, texture) = (stage.add_mesh(mesh).unwrap(), stage.add_texture(texture).unwrap());
            let material = paint(WHITE).texture(texture).alpha([Alpha::Opaque, Alpha::Blended][n % 2]);
            let material = stage.add_material(material).unwrap();
            let id = stage.add(framewright::scene::Primitive::new(mesh, material), at(2.0 * n as f64 - 3.0, 0.0, -1.0));
            (id.unwrap(), material, mesh, texture)
        };
        let mut squares = [0, 1, 2, 3].map(|n| (add(&mut stage, n, strips(2.0, 2).into(), plain(RED, 2).into()), RED));
        let (residency, mut failed) = (renderer.residency(), None::<FramePacket>);
        for change in changes.into_iter().chain([Change::Budget(u64::MAX), Change::Frame, Change::Frame]) {
            match change {
                Change::Set { square, anew, streamed, size, color } => {
                    let ((id, material, old_mesh, old_texture), own) = &mut squares[square];
                    *own = [RED, GREEN, BLUE][color];
                    let (mesh, texture) = (strips(2.0, size), plain(*own, size));
                    let (mesh, texture) = if streamed { (mesh.into_streamed(), texture.into_streamed()) } else { (mesh.into(), texture.into()) };
                    if anew {
                        stage.remove(*id).and(stage.remove_material(*material)).unwrap();
                        stage.remove_mesh(*old_mesh).and(stage.remove_texture(*old_texture)).unwrap();
                        squares[square].0 = add(&mut stage, square, mesh, texture);
                    } else {
                        stage.set_mesh(*old_mesh, mesh).and(stage.set_texture(*old_texture, texture)).unwrap();
                    }
                }
                Change::Budget(bytes) => { budget = bytes; renderer.set_asset_budget(bytes); }
                Change::Resend => stage.resend(),
                Change::Fail(nth) => failing = Some(nth),
                Change::Frame => {
                    let mut packet = stage.packet();
                    let is_retry = failed.take().map(|mut earlier| {
                        earlier.merge(&mut packet).unwrap();
                        packet = earlier;
                    });
                    let drawn = host.finish(|frame| {
                        let requests = allocations.lock().unwrap().requests;
                        allocations.lock().unwrap().failing = failing.take().map(|nth| requests + nth);
                        let stats = renderer.prepare(frame, &packet);
                        allocations.lock().unwrap().failing = None;
                        let Ok(stats) = stats else { return Ok(None) };
                        screen.draw(frame, &renderer, view)?;
                        Ok(Some((stats, screen.read(frame)?)))
                    });
                    let Some((stats, picture)) = drawn else {
                        failed = Some(packet);
                        continue;
                    };
                    prop_assert!(stats.asset_bytes <= budget || is_retry.is_some());
                    let picture = Picture(picture.bytes().unwrap().into());
                    let mut shown = 0;
                    for (n, &((_, _, mesh, texture), color)) in squares.iter().enumerate() {
                        let found = picture.color(2.0 * n as f32 - 3.0, 0.0);
                        let is_resident = residency.has_mesh(mesh) && residency.has_texture(texture);
                        let is_missing = stage.missing_meshes().any(|it| it == mesh);
                        prop_assert!(!is_resident || found == color);
                        prop_assert!(is_resident != is_missing || residency.pending_bytes() > 0);
                        prop_assert!(!is_missing || found == BLACK);
                        shown += 256 * usize::from(found != BLACK);
                    }
                    prop_assert_eq!([RED, GREEN, BLUE].map(|it| picture.count(it)).iter().sum::<usize>(), shown);
                    prop_assert_eq!(picture.count(BLACK), 64 * 64 - shown);
                }
            }
            stage.validate();
        }
        prop_assert_eq!(residency.pending_bytes(), 0);
    });
}

#[test]
fn old_contents_are_drawn_until_all_of_the_new_have_come_and_bounds_follow_the_mesh() {
    let (mut studio, mut stage) = (Studio::new(), Stage::new());
    let (view, texture) = (stage.flat_view(), stage.add_texture(plain(RED, 1)).unwrap());
    stage.square(paint(WHITE).texture(texture), at(5.5, 0.0, -1.0));
    stage.square(paint(WHITE).texture(texture), at(-2.0, 0.0, -1.0));
    assert_eq!(studio.shoot(&mut stage, view).count(RED), 256);

    studio.renderer.set_asset_budget(1024);
    stage.set_texture(texture, plain(GREEN, 32)).unwrap();
    let counts = [(); 5].map(|()| studio.shoot(&mut stage, view).count(GREEN));
    assert_eq!(
        (counts, studio.renderer.residency().has_texture(texture)),
        ([0, 0, 0, 256, 256], true)
    );
    let quad = stage.quad;
    stage.set_mesh(quad, strips(2.0, 2)).unwrap();
    assert_eq!(studio.shoot(&mut stage, view).count(GREEN), 1024 + 4 * 32);
}

#[test]
fn streamed_assets_leave_no_copy_and_hash_the_same_before_and_after() {
    let (mut studio, mut stage) = (Studio::new(), Stage::new());
    let (mesh, texture) = (strips(1.0, 9).into_streamed(), plain(BLUE, 64).into_streamed());
    let weak = (Arc::downgrade(&mesh), Arc::downgrade(&texture));
    let (view, mesh, texture) =
        (stage.flat_view(), stage.add_mesh(mesh).unwrap(), stage.add_texture(texture).unwrap());
    stage.quad = mesh;
    stage.square(paint(WHITE).texture(texture), at(0.0, 0.0, -1.0));
    let hash = |stage: &Stage| {
        let mut hasher = StateHasher::new();
        stage.hash_into(&mut hasher);
        std::hash::Hasher::finish(&hasher)
    };
    let before = hash(&stage);
    assert_eq!(studio.shoot(&mut stage, view).count(BLUE), 256);
    assert_eq!((weak.0.strong_count(), weak.1.strong_count(), hash(&stage)), (0, 0, before));

    let (empty, blank) =
        (stage.mesh(mesh).unwrap().clone(), stage.texture(texture).unwrap().clone());
    assert!(
        stage.add_mesh(empty.clone()).is_err()
            && stage.set_texture(texture, blank.clone()).is_err()
    );
    assert!(Mesh::cube().with_lod(empty, 0.5).is_err() && blank.with_mipmaps().is_err());
}

#[test]
fn removing_a_named_asset_allocates_little_however_many_names_packets_share() {
    let (mut stage, meter) = (Stage::new(), Meter::new());
    let meshes = Vec::from_iter((0..20_000).map(|_| stage.add_mesh(Mesh::quad()).unwrap()));
    meshes
        .iter()
        .enumerate()
        .for_each(|(n, &it)| stage.name_mesh(&format!("mesh {n}"), it).unwrap());
    stage.name_mesh("mesh 1", meshes[0]).unwrap();
    let earlier = stage.packet();
    assert!(meter.allocations_in(|| stage.remove_mesh(meshes[0]).unwrap()) < 40);
    stage.validate();
    let found =
        |packet: &FramePacket| ["mesh 0", "mesh 1", "mesh 2"].map(|it| packet.names().mesh(it));
    assert_eq!(found(&earlier), [meshes[0], meshes[0], meshes[2]].map(Some));
    assert_eq!(found(&stage.packet()), [None, None, Some(meshes[2])]);
}

#[test]
fn wrong_sizes_and_chains_are_refused_and_mipmaps_average_light() {
    let of = |format, sizes: &[usize]| {
        Texture::from_levels(format, 10, 6, sizes.iter().map(|&it| vec![0; it]))
    };
    assert!(
        of(TextureFormat::Bc1, &[48, 16, 8, 8]).is_ok()
            && of(TextureFormat::Astc(10, 5), &[32, 16]).is_ok()
    );
    assert!(matches!(
        of(TextureFormat::Bc1, &[48, 8]),
        Err(SceneError::WrongLength { expected: 16, found: 8, .. })
    ));
    for refused in [
        of(TextureFormat::Bc1, &[]),
        of(TextureFormat::Bc1, &[48, 16, 8, 8, 8]),
        of(TextureFormat::Astc(7, 0), &[16]),
        of(TextureFormat::R16Float, &[120]).and_then(Texture::with_mipmaps),
        Texture::from_levels(TextureFormat::R8, u32::MAX, 0, [[0]]),
    ] {
        assert!(matches!(refused, Err(SceneError::InvalidValue { .. })));
    }
    let last = |texture: Texture| texture.with_mipmaps().unwrap().levels().last().unwrap().to_vec();
    assert_eq!(
        last(Texture::new(2, 1, [0, 77, 0, 0, 255, 77, 0, 255]).unwrap()),
        [188, 77, 0, 128]
    );
    assert_eq!(last(Texture::from_levels(TextureFormat::R8, 1, 3, [[0, 30, 240]]).unwrap()), [90]);
    assert!(Mesh::quad().with_joints(&[[0; 4]; 3], &[Vec4::X; 4]).is_err());
    assert!(Mesh::quad().with_tangents(&[Vec3::NAN.extend(1.0); 4]).is_err());
}

#[test]
fn each_format_shows_its_own_mipmaps_or_is_refused_with_the_feature_that_it_needs() {
    use TextureFormat::*;
    let astc =
        [[0xfc, 0xfd, 255, 255, 255, 255, 255, 255], [255, 255, 0, 0, 0, 0, 255, 255]].concat();
    // One block of each that is red.
    let formats = [
        (R8, vec![255], ""),
        (Rgba8, vec![255, 0, 0, 255], ""),
        (Rgba16Float, vec![0, 0x3c, 0, 0, 0, 0, 0, 0x3c], ""),
        (Bc1Srgb, vec![0, 0xf8, 0, 0, 0, 0, 0, 0], "textureCompressionBC"),
        (Bc5, [[255, 0, 0, 0, 0, 0, 0, 0], [0; 8]].concat(), "textureCompressionBC"),
        (Etc2Rgb, vec![0xff, 0, 0, 0, 255, 255, 0, 0], "textureCompressionETC2"),
        (AstcSrgb(6, 5), astc.clone(), "textureCompressionASTC_LDR"),
        (Astc(12, 12), astc, "textureCompressionASTC_LDR"),
    ];
    for mut studio in crate::drawing::both_hosts(Default::default()).map(crate::drawing::studio) {
        let mut stage = Stage::new();
        let (view, id) = (stage.flat_view(), stage.add_texture(plain(BLUE, 1)).unwrap());
        stage.square(paint(WHITE).texture(id), at(0.0, 0.0, -1.0));
        studio.renderer.set_asset_budget(1000);
        for (format, block, feature) in &formats {
            // The square is 16 pixels wide, so it shows the second level.
            let level =
                |side, block: &[u8]| block.repeat(format.level_bytes([side, side]) / block.len());
            let levels = [level(32, &vec![0; block.len()]), level(16, block), level(8, block)];
            let texture =
                Texture::from_levels(*format, 32, 32, levels).unwrap().with_filter(Filter::Nearest);
            stage.set_texture(id, texture.with_name("bark")).unwrap();
            let mut packet = stage.packet();
            let prepared = studio.host.finish(|frame| Ok(studio.renderer.prepare(frame, &packet)));
            if !studio.host.gpu().supports(*format) {
                assert!(
                    matches!(&prepared, Err(Error::Unsupported(it)) if it.contains("bark") && it.ends_with(feature))
                );
                assert!(!feature.is_empty());
                stage.set_texture(id, plain(RED, 1)).unwrap();
                packet.merge(&mut stage.packet()).unwrap();
                studio.host.finish(|frame| studio.renderer.prepare(frame, &packet));
            }
            while studio.renderer.residency().pending_bytes() > 0 {
                studio.shoot(&mut stage, view);
            }
            let picture = studio.shoot(&mut stage, view);
            [(-0.9, 0.9), (0.8, -0.8)]
                .into_iter()
                .for_each(|(x, y)| picture.assert_near(x, y, RED));
        }
    }
}

#[test]
fn dynamic_item_is_culled_by_the_mesh_that_replaced_its_own() {
    let (mut studio, mut stage) = (Studio::new(), Stage::new());
    let (view, square, quad) = (stage.flat_view(), stage.square_of(paint(RED)), stage.quad);
    stage.add_dynamic(view, square, at(6.0, 0.0, -1.0)).unwrap();
    stage.set_mesh(quad, strips(8.0, 1)).unwrap();
    assert!(studio.shoot(&mut stage, view).count(RED) > 0);
}

#[test]
fn texture_that_is_replaced_faster_than_the_budget_can_carry_it_still_arrives() {
    let (mut studio, mut stage) = (Studio::new(), Stage::new());
    let (view, texture) = (stage.flat_view(), stage.add_texture(plain(RED, 1)).unwrap());
    stage.square(paint(WHITE).texture(texture), at(0.0, 0.0, -1.0));
    studio.shoot(&mut stage, view);
    studio.renderer.set_asset_budget(3000);
    let counts = [(); 10].map(|()| {
        stage.set_texture(texture, plain(GREEN, 32)).unwrap();
        studio.shoot(&mut stage, view).count(GREEN)
    });
    assert!(counts.contains(&256), "{counts:?}");
}

#[test]
fn failed_prepare_keeps_the_old_contents_of_what_it_was_replacing() {
    let (host, allocations) = counting_host();
    let (mut studio, mut failures) = (Studio::with(host, Default::default(), |it| it), 0);
    for nth in 1..4 {
        let mut stage = Stage::new();
        studio.renderer.set_asset_budget(u64::MAX);
        let (view, texture) = (stage.flat_view(), stage.add_texture(plain(RED, 1)).unwrap());
        stage.square(paint(WHITE).texture(texture), at(0.0, 0.0, -1.0));
        studio.shoot(&mut stage, view);
        studio.renderer.set_asset_budget(1000);
        stage.set_texture(texture, plain(GREEN, 2)).unwrap();
        stage.add_texture(plain(BLUE, 2)).unwrap();
        let mut packet = stage.packet();
        let has_failed = studio.host.finish(|frame| {
            let requests = allocations.lock().unwrap().requests;
            allocations.lock().unwrap().failing = Some(requests + nth);
            let has_failed = studio.renderer.prepare(frame, &packet).is_err();
            allocations.lock().unwrap().failing = None;
            Ok(has_failed)
        });
        if has_failed {
            failures += 1;
            // This one is too large to arrive in the two frames that follow.
            stage.set_texture(texture, plain(GREEN, 32)).unwrap();
            packet.merge(&mut stage.packet()).unwrap();
            studio.host.finish(|frame| studio.renderer.prepare(frame, &packet));
            let picture = studio.shoot(&mut stage, view);
            assert_eq!(picture.count(RED) + picture.count(GREEN), 256, "allocation {nth}");
        }
    }
    assert!(failures > 0);
}
