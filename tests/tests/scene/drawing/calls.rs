//! How many calls a view takes, and what a change costs in a scene of many meshes and materials.

use framewright::glam::Vec3;
use framewright::scene::{Alpha, Filter, Material, MaterialId, Mesh, MeshId, Primitive, Texture};
use framewright_vulkan::ash::vk::Format;
use framewright_vulkan::headless::{Offscreen, OffscreenDesc};

use super::{every_host, studio};
use crate::support::{BLUE, GREEN, Host, RED, Stage, Studio, WHITE, at, paint};

fn color_of(number: usize) -> [u8; 3] {
    [RED, GREEN, BLUE][number % 3]
}

fn textured(stage: &mut Stage, color: [u8; 3]) -> Material {
    let texture = Texture::new(1, 1, [color[0], color[1], color[2], 255])
        .unwrap()
        .with_filter(Filter::Nearest);
    paint(WHITE).texture(stage.add_texture(texture).unwrap())
}

/// Every pair of so many meshes and textured materials, of which the flat view sees a few.
fn pairs(stage: &mut Stage, meshes: usize, materials: usize) -> (Vec<MeshId>, Vec<MaterialId>) {
    let meshes = Vec::from_iter((0..meshes).map(|_| stage.add_mesh(Mesh::quad()).unwrap()));
    let materials = Vec::from_iter((0..materials).map(|n| {
        let material = textured(stage, color_of(n));
        stage.add_material(material).unwrap()
    }));
    for (x, &mesh) in (0..).zip(&meshes) {
        for (y, &material) in (0..).zip(&materials) {
            stage
                .add(
                    Primitive::new(mesh, material),
                    at(f64::from(x) - 3.5, f64::from(y) - 3.5, -5.0),
                )
                .unwrap();
        }
    }
    (meshes, materials)
}

#[test]
fn view_takes_a_call_for_each_pair_or_material_or_one_for_all_as_the_device_allows() {
    for mut studio in every_host().map(studio) {
        let (mut stage, features) = (Stage::new(), studio.host.gpu().draw_features());
        let (view, (_, materials)) = (stage.flat_view(), pairs(&mut stage, 150, 10));
        let calls = |one_for_all: bool| match (features.multi_draw, one_for_all) {
            (false, _) => 1500,
            (true, false) => 10,
            (true, true) => 1,
        };
        let picture = studio.shoot(&mut stage, view);
        assert!(
            (0..64)
                .all(|n| picture.color((n / 8) as f32 - 3.5, (n % 8) as f32 - 3.5)
                    == color_of(n % 8))
        );
        assert_eq!(studio.draw_calls, calls(features.indexed_materials));

        // A shadow pass reads no opaque material.
        let desc = OffscreenDesc::new(8, 8).color_format(Format::UNDEFINED);
        let shadow = Offscreen::new(&studio.host, &studio.renderer, desc).unwrap();
        let depth = studio.host.finish(|frame| {
            studio.renderer.prepare(frame, &stage.packet())?;
            assert_eq!(shadow.draw(frame, &studio.renderer, view)?, calls(true));
            shadow.read(frame)
        });
        assert_eq!(depth.to_vec::<f32>().unwrap(), [0.5; 64]);

        for &id in &materials {
            let material = stage.material(id).unwrap().alpha(Alpha::Blended);
            stage.set_material(id, material).unwrap();
        }
        assert!(studio.shoot(&mut stage, view) == picture);
        assert_eq!(studio.draw_calls, if features.indexed_materials { 1 } else { 9 * 9 });
    }
}

#[test]
fn one_new_primitive_uploads_little_among_20_000_pairs_also_in_a_pair_of_its_own() {
    let (mut host, mut stage) = (Host::new(), Stage::new());
    let (mut renderer, (meshes, materials)) = (host.renderer(), pairs(&mut stage, 2000, 10));
    stage.flat_view();
    let mut bytes = |stage: &mut Stage| {
        host.finish(|frame| renderer.prepare(frame, &stage.packet())).scene_bytes
    };
    bytes(&mut stage);
    for kind in 0..3 {
        let each = (0..100).map(|n| {
            let mesh =
                if kind == 1 { stage.add_mesh(Mesh::quad()).unwrap() } else { meshes[n * 7] };
            let material = if kind == 2 {
                stage.add_material(Material::default()).unwrap()
            } else {
                materials[n % 10]
            };
            stage.add(Primitive::new(mesh, material), at(0.0, 0.0, 0.0)).unwrap();
            bytes(&mut stage)
        });
        let mean = each.sum::<u64>() / 100;
        assert!(mean < [256, 1024, 2048][kind], "{mean} bytes for kind {kind}");
    }
}

#[test]
fn meshes_and_textures_that_come_and_go_never_disturb_frames_in_flight_or_other_meshes() {
    for Studio { screen, mut renderer, mut host, .. } in every_host().map(studio) {
        let (mut stage, mut live) = (Stage::new(), std::collections::VecDeque::new());
        let view = stage.flat_view();
        let pictures = Vec::from_iter((0..30).map(|n: usize| {
            // Unused vertices make meshes of many sizes, some too large for the pages so far.
            let mut corners = vec![Vec3::ZERO; n * n * n % 31 * 1500];
            let first = corners.len() as u32;
            corners.extend(Mesh::quad().vertices().iter().map(|it| Vec3::from(it.position)));
            let mesh = Mesh::new(&corners, [0, 1, 2, 0, 2, 3].map(|it| first + it)).unwrap();
            let material = textured(&mut stage, color_of(n));
            let primitive = Primitive::new(
                stage.add_mesh(mesh).unwrap(),
                stage.add_material(material).unwrap(),
            );
            let id = stage.add(primitive, at((n % 7) as f64 - 3.0, 0.0, -1.0)).unwrap();
            live.push_back((id, primitive, material.texture.unwrap()));
            if live.len() > 4 {
                let (id, primitive, texture) = live.pop_front().unwrap();
                stage.remove(id).unwrap();
                stage.remove_mesh(primitive.mesh.unwrap()).unwrap();
                stage.remove_material(primitive.material.unwrap()).unwrap();
                stage.remove_texture(texture).unwrap();
            }
            let picture = host.frame(|frame| {
                renderer.prepare(frame, &stage.packet())?;
                screen.draw(frame, &renderer, view)?;
                screen.read(frame)
            });
            picture.unwrap()
        }));
        host.wait().unwrap();
        for (frame, picture) in pictures.iter().enumerate() {
            let picture = crate::support::Picture(picture.bytes().unwrap().into());
            for n in frame.saturating_sub(3)..=frame {
                assert_eq!(
                    picture.color((n % 7) as f32 - 3.0, 0.0),
                    color_of(n),
                    "{n} in frame {frame}"
                );
            }
        }
    }
}

#[test]
fn textures_beyond_one_table_are_drawn_too() {
    let mut studio = studio(Host::with(Default::default()));
    let mut stage = Stage::new();
    let (view, materials) =
        (stage.flat_view(), Vec::from_iter((0..4100).map(|n| textured(&mut stage, color_of(n)))));
    let shown = [(-3.0, 0), (-1.0, 4094), (1.0, 4095), (3.0, 4099)];
    _ = shown.map(|(x, n)| stage.square(materials[n], at(x, 0.0, -1.0)));
    let picture = studio.shoot(&mut stage, view);
    assert!(shown.iter().all(|&(x, n)| picture.color(x as f32, 0.0) == color_of(n)));
}
