//! Levels of detail.

use framewright::glam::{DVec3, Quat, Vec3};
use framewright::scene::{Alpha, Mesh, MeshInstance, View};
use framewright_vulkan::headless::HeadlessDesc;

use super::{both_hosts, studio};
use crate::support::{BLACK, BLUE, GREEN, RED, Stage, WHITE, at, paint};

fn square(color: [u8; 3]) -> Mesh {
    Mesh::quad().with_colors(&[paint(color).base_color; 4]).unwrap()
}

#[test]
fn level_follows_size_on_screen_in_the_view_or_in_the_one_that_it_names() {
    for (mut studio, alpha) in both_hosts(HeadlessDesc::default())
        .map(studio)
        .into_iter()
        .zip([Alpha::Opaque, Alpha::Blended])
    {
        let mut stage = Stage::new();
        let mesh =
            square(RED).with_lod(square(GREEN), 0.2).unwrap().with_lod(square(BLUE), 0.1).unwrap();
        let mut tree = stage.square_of(paint(WHITE).alpha(alpha)).draw_distance(9.5);
        tree.mesh = Some(stage.add_mesh(mesh).unwrap());
        let row = stage.add(tree, at(0.0, 0.0, -1.0)).unwrap();
        let places = [-3.0, -1.0, 1.0, 3.0];
        stage.set_instances(row, &places.map(|x| MeshInstance::at(Vec3::X * x))).unwrap();

        // A square's sphere has a radius of 0.71. With this lens, the levels change at 3.5 and 7.1.
        let lens = View::perspective(std::f32::consts::FRAC_PI_2, 1.0, 0.1, 99.0);
        let from = |x| lens.placed(DVec3::new(x, 0.0, -1.0), Quat::IDENTITY);
        let (camera, shadow) = (stage.add_view(from(-5.0)).unwrap(), stage.flat_view());
        let flat = *stage.view(shadow).unwrap();
        let mut colors = |stage: &mut Stage, view: View| {
            stage.set_view(shadow, view).unwrap();
            let picture = studio.shoot(stage, shadow);
            places.map(|x| picture.color(x, 0.0))
        };
        assert_eq!(colors(&mut stage, flat), [GREEN; 4]);
        assert_eq!(colors(&mut stage, flat.lod_scale(1.2)), [RED; 4]);
        assert_eq!(colors(&mut stage, flat.lod_view(camera)), [RED, GREEN, GREEN, BLUE]);
        stage.set_view(camera, from(7.5)).unwrap();
        assert_eq!(colors(&mut stage, flat.lod_view(camera)), [BLACK, BLUE, GREEN, GREEN]);
        stage.remove_view(camera).unwrap();
        assert_eq!(colors(&mut stage, flat.lod_view(camera)), [GREEN; 4]);
    }
}

#[test]
fn levels_must_shrink_be_few_and_have_none_of_their_own() {
    let with = |sizes: &[f32]| {
        sizes.iter().try_fold(Mesh::quad(), |it, &size| it.with_lod(Mesh::cube(), size))
    };
    let sizes = [8.0, 7.0, 6.0, 5.0, 4.0, 3.0, 2.0, 1.0];
    assert_eq!(with(&sizes[..7]).unwrap().bounds(), Mesh::cube().bounds());
    for bad in [&sizes[..], &[0.1, 0.1], &[0.0], &[f32::NAN], &[f32::INFINITY]] {
        assert!(with(bad).is_err(), "{bad:?}");
    }
    assert!(Mesh::quad().with_lod(with(&[0.1]).unwrap(), 0.5).is_err());
}
