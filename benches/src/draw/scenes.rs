//! The scenes of the `draw` suite.

use std::f32::consts::{PI, TAU};

use framewright::glam::{DVec3, Quat, Vec3};
use framewright::math::Transform;
use framewright::scene::{Material, Mesh, MeshInstance, Primitive, Scene, Texture, View};

pub(super) fn lens() -> View {
    View::perspective(1.0, 1.0, 0.1, f32::INFINITY)
}

fn primitive(scene: &mut Scene, mesh: Mesh) -> Primitive {
    let material = scene.add_material(Material::new([0.3, 0.6, 0.2, 1.0])).unwrap();
    Primitive::new(scene.add_mesh(mesh).unwrap(), material)
}

/// Each of `meshes` cubes in 10 of 500 textured materials, on a grid of which the origin sees a few.
/// It returns one of the pairs.
pub(super) fn pairs(scene: &mut Scene, meshes: usize) -> Primitive {
    let material = |n: usize| {
        let texture = Texture::new(2, 2, [n as u8, (n / 2) as u8, 99, 255].repeat(4)).unwrap();
        let texture = scene.add_texture(texture).unwrap();
        scene.add_material(Material::default().texture(texture)).unwrap()
    };
    let materials = Vec::from_iter((0..500).map(material));
    let meshes = Vec::from_iter((0..meshes).map(|_| scene.add_mesh(Mesh::cube()).unwrap()));
    for pair in 0..10 * meshes.len() {
        let place =
            Transform::from_xyz((pair % 150) as f64 * 2.0, (pair / 150) as f64 * 2.0, -30.0);
        scene.add(Primitive::new(meshes[pair / 10], materials[pair * 7 % 500]), place).unwrap();
    }
    Primitive::new(meshes[0], materials[0])
}

/// A million cubes, scattered over 1,000 patches of 100 by 100: a primitive for each patch, or one
/// for each cube. It returns a view that sees a fiftieth of them.
pub(super) fn million_trees(scene: &mut Scene, is_instanced: bool) -> View {
    let (tree, mut random) = (primitive(scene, Mesh::cube()), fastrand::Rng::with_seed(1));
    for patch in 0..1000 {
        let corner =
            Transform::from_xyz(f64::from(patch % 40) * 100.0, 0.0, f64::from(patch / 40) * -100.0);
        let trees = Vec::from_iter((0..1000).map(|_| {
            let place = Vec3::new(random.f32(), 0.0, random.f32()) * 100.0;
            MeshInstance::at(place).rotation(Quat::from_rotation_y(random.f32() * TAU))
        }));
        if is_instanced {
            let id = scene.add(tree, corner).unwrap();
            scene.set_instances(id, &trees).unwrap();
        } else {
            trees.iter().for_each(|it| _ = scene.add(tree, corner * it.transform()).unwrap());
        }
    }
    lens().placed(DVec3::new(2030.0, 2.0, -570.0), Quat::IDENTITY).draw_distance(630.0)
}

/// One cube in view, after so many others have been added. It returns a way to remove those.
pub(super) fn survivor(scene: &mut Scene, others: usize) -> impl FnOnce(&mut Scene) + use<> {
    let (cube, place) = (primitive(scene, Mesh::cube()), Transform::from_xyz(0.0, 0.0, -5.0));
    let ids = Vec::from_iter((0..others).map(|_| scene.add(cube, place).unwrap()));
    scene.add(cube, place).unwrap();
    move |scene| ids.into_iter().for_each(|id| scene.remove(id).unwrap())
}

/// A crown that is 8 high and 4 wide, with `2 * around * down` triangles.
fn crown(around: u32, down: u32) -> Mesh {
    let point = |n: u32| {
        let (turn, drop) =
            ((n % around) as f32 / around as f32 * TAU, (n / around) as f32 / down as f32 * PI);
        Vec3::new(turn.cos() * drop.sin(), drop.cos(), turn.sin() * drop.sin())
    };
    let normals = Vec::from_iter((0..around * (down + 1)).map(point));
    let quad = |n: u32| {
        let next = n - n % around + (n + 1) % around;
        [n, next, next + around, n, next + around, n + around]
    };
    let positions = Vec::from_iter(normals.iter().map(|&it| it * Vec3::new(2.0, 4.0, 2.0)));
    let indices = Vec::from_iter((0..around * down).flat_map(quad));
    Mesh::new(&positions, indices).unwrap().with_normals(&normals).unwrap()
}

/// 20,000 trees that are all in view, from 20 to 1,000 away. It returns that view.
pub(super) fn visible_trees(scene: &mut Scene, has_lods: bool) -> View {
    let mut mesh = crown(40, 25);
    if has_lods {
        mesh = mesh.with_lod(crown(10, 10), 0.1).unwrap().with_lod(crown(3, 2), 0.03).unwrap();
    }
    let (tree, mut random) = (primitive(scene, mesh), fastrand::Rng::with_seed(1));
    let trees = Vec::from_iter((0..20_000).map(|_| {
        let depth = 20.0 + 980.0 * random.f32().sqrt();
        MeshInstance::at(Vec3::new((random.f32() - 0.5) * depth, -8.0, -depth))
    }));
    let id = scene.add(tree, Transform::IDENTITY).unwrap();
    scene.set_instances(id, &trees).unwrap();
    lens()
}

/// 160,000 boxes on a grid of 400 by 400. It returns the view for each frame.
///
/// In the city the camera is in a street, and walls hide all but the near blocks. In the open it looks
/// straight down, so that no box hides another.
pub(super) fn boxes(scene: &mut Scene, is_city: bool) -> impl Fn(u32) -> View + use<> {
    let cube = primitive(scene, Mesh::cube());
    for n in 0..160_000 {
        let place =
            Transform::from_xyz(f64::from(n % 400) * 2.0 - 399.0, 0.5, f64::from(n / 400) * -2.0);
        scene.add(cube, place).unwrap();
    }
    let wall = primitive(scene, Mesh::cube());
    for n in (-10..10).filter(|_| is_city) {
        let place =
            Transform::from_xyz(f64::from(n) * 40.0 + 20.0, 15.0, -135.0 - f64::from(n & 1) * 6.0);
        scene.add(wall, place.scaled(Vec3::new(52.0, 30.0, 1.0))).unwrap();
    }
    move |frame| {
        let (aside, wide) =
            (f64::from(frame) * 0.5, View::perspective(1.6, 1.0, 0.1, f32::INFINITY));
        match is_city {
            true => {
                wide.looking(DVec3::new(aside, 20.0, 12.0), DVec3::new(1.5 * aside, 0.0, -150.0))
            }
            false => wide.looking(DVec3::new(aside, 340.0, -400.0), DVec3::new(aside, 0.0, -400.0)),
        }
    }
}
