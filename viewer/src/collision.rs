//! Answers `CollideHost` from the triangles of a scene, and from the floor.
//!
//! There are two levels of bounding volume hierarchy (BVH): one over the triangles of each mesh, and
//! one over the places where meshes stand. So an animation rebuilds only the small upper level of
//! what moves. Each is built by the first query that needs it.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use framewright::glam::{DAffine3, DVec3, Vec3, Vec3A};
use framewright::math::{Bounds, Transform};
use framewright::particles::{Effects, Hit};
use framewright::scene::{Mesh, MeshId, PrimitiveId, Scene};
use obvhs::BvhBuildParams;
use obvhs::aabb::Aabb;
use obvhs::bvh2::{Bvh2, builder::build_bvh2};
use obvhs::ray::{Ray, RayHit};

use crate::gltf;

/// The BVH is in single precision, and multiplies its coordinates. What lies farther out is left out.
const FARTHEST: f32 = 1e12;

/// A fraction of a segment, and a normal of any length that points back along it.
type Contact = (f64, DVec3);

/// Items, and a BVH over their boxes.
struct Tree<T> {
    items: Vec<T>,
    /// With the index in `items` of each box that it was built from.
    bvh: OnceLock<(Bvh2, Vec<usize>)>,
}

trait Collider {
    fn corners(&self) -> [Vec3; 2];
    fn cast(&self, from: DVec3, to: DVec3) -> Option<Contact>;
}

impl<T: Collider> Tree<T> {
    fn new(items: Vec<T>) -> Arc<Self> {
        Arc::new(Self { items, bvh: OnceLock::new() })
    }

    fn build(&self) -> (Bvh2, Vec<usize>) {
        let boxes = self.items.iter().enumerate().filter_map(|(index, item)| {
            let [min, max] = item.corners().map(Vec3A::from);
            // The margin covers the rounding of a ray, and gives a flat box some depth.
            let margin = 1e-5 * min.abs().max(max.abs()).max_element() + 1e-6;
            let is_near = [min, max].iter().all(|it| it.abs().cmplt(Vec3A::splat(FARTHEST)).all());
            is_near.then(|| (Aabb::new(min - margin, max + margin), index))
        });
        let (boxes, indices): (Vec<_>, Vec<_>) = boxes.unzip();
        if boxes.is_empty() {
            return Default::default();
        }
        (build_bvh2(&boxes, BvhBuildParams::fastest_build(), &mut Duration::default()), indices)
    }

    fn cast(&self, from: DVec3, to: DVec3) -> Option<Contact> {
        let (bvh, indices) = self.bvh.get_or_init(|| self.build());
        let (origin, length) = (from.as_vec3a(), from.distance(to));
        let direction = (to - from).try_normalize()?.as_vec3a();
        if indices.is_empty() || !origin.is_finite() {
            return None;
        }
        let mut nearest = None;
        let ray = Ray::new(origin, direction, 0.0, length as f32 * 1.001);
        bvh.ray_traverse(ray, &mut RayHit::none(), |_, leaf| {
            let found = self.items[indices[bvh.primitive_indices[leaf] as usize]].cast(from, to);
            nearest = nearer(nearest, found);
            found.map_or(f32::INFINITY, |(fraction, _)| (fraction * length) as f32)
        });
        nearest
    }
}

fn nearer(a: Option<Contact>, b: Option<Contact>) -> Option<Contact> {
    a.into_iter().chain(b).min_by(|a, b| a.0.total_cmp(&b.0))
}

/// It is solid from both sides.
struct Triangle([Vec3; 3]);

impl Collider for Triangle {
    fn corners(&self) -> [Vec3; 2] {
        let [a, b, c] = self.0;
        [a.min(b).min(c), a.max(b).max(c)]
    }

    fn cast(&self, from: DVec3, to: DVec3) -> Option<Contact> {
        // Neighbours overlap by this share, so that nothing slips through the edge between them.
        const OVERLAP: f64 = 1e-9;
        let [a, b, c] = self.0.map(|corner| corner.as_dvec3());
        let (normal, path) = ((b - a).cross(c - a), to - from);
        let (approach, sweep) = (normal.dot(path), (a - from).cross(path));
        let fraction = normal.dot(a - from) / approach;
        let (u, v) = (sweep.dot(c - a) / approach, sweep.dot(a - b) / approach);
        let is_inside = u >= -OVERLAP && v >= -OVERLAP && u + v <= 1.0 + OVERLAP;
        (is_inside && (0.0..=1.0).contains(&fraction))
            .then(|| (fraction, normal * -approach.signum()))
    }
}

/// A mesh, in its own space.
#[derive(Clone)]
struct Shape {
    triangles: Arc<Tree<Triangle>>,
    bounds: Bounds,
}

impl Shape {
    fn new(mesh: &Mesh) -> Self {
        let corner = |index: u32| Vec3::from(mesh.vertices()[index as usize].position);
        let triangles = mesh.indices().as_chunks().0.iter().map(|it| Triangle(it.map(corner)));
        Self { triangles: Tree::new(triangles.collect()), bounds: mesh.bounds() }
    }
}

/// A mesh in one place.
struct Body {
    shape: Shape,
    transform: Transform,
}

impl Collider for Body {
    fn corners(&self) -> [Vec3; 2] {
        let bounds = self.shape.bounds.transformed(&self.transform);
        [bounds.min().as_vec3(), bounds.max().as_vec3()]
    }

    fn cast(&self, from: DVec3, to: DVec3) -> Option<Contact> {
        let Transform { translation, linear } = self.transform;
        let to_world = DAffine3::from_mat3_translation(linear.as_dmat3(), translation);
        let to_mesh = (to_world.matrix3.determinant() != 0.0).then(|| to_world.inverse())?;
        let [from, to] = [from, to].map(|point| to_mesh.transform_point3(point));
        let (fraction, normal) = self.shape.triangles.cast(from, to)?;
        Some((fraction, to_mesh.matrix3.transpose() * normal))
    }
}

/// What particles collide with. A clone is cheap, and keeps the pose that it was made in.
#[derive(Clone, Default)]
pub(crate) struct Colliders {
    meshes: Arc<HashMap<MeshId, Shape>>,
    /// The primitives that an animation moves.
    animated: Arc<[PrimitiveId]>,
    still: Option<Arc<Tree<Body>>>,
    moving: Option<Arc<Tree<Body>>>,
    /// The height of the floor, which has no edge and stops only what comes from above.
    pub(crate) floor: Option<f64>,
}

impl Colliders {
    /// Takes in every primitive that the scene has now.
    pub(crate) fn new(scene: &Scene, animated: Vec<PrimitiveId>) -> Self {
        let mut meshes = HashMap::new();
        for id in scene.primitives().filter_map(|id| scene.primitive(id)?.mesh) {
            let mesh = scene.mesh(id).expect("a primitive keeps its mesh in the scene");
            meshes.entry(id).or_insert_with(|| Shape::new(mesh));
        }
        let is_animated: HashSet<_> = animated.iter().copied().collect();
        let mut all = Self { meshes: meshes.into(), animated: animated.into(), ..Self::default() };
        all.still = all.bodies(scene, scene.primitives().filter(|id| !is_animated.contains(id)));
        all.follow(scene);
        all
    }

    pub(crate) fn is_animated(&self) -> bool {
        !self.animated.is_empty()
    }

    /// Takes the pose that the animated primitives have now.
    pub(crate) fn follow(&mut self, scene: &Scene) {
        self.moving = self.bodies(scene, self.animated.iter().copied());
    }

    /// Has the effects collide with these colliders as they are now.
    pub(crate) fn install(&self, effects: &mut Effects) {
        let colliders = self.clone();
        effects.set_collision_query(move |from, to| colliders.cast(from, to));
    }

    /// Where a segment first meets anything.
    pub(crate) fn cast(&self, from: DVec3, to: DVec3) -> Option<Hit> {
        let floor = self.floor.filter(|&height| from.y >= height && to.y < height);
        let floor = floor.map(|height| ((from.y - height) / (from.y - to.y), DVec3::Y));
        let trees = self.still.iter().chain(&self.moving);
        let (fraction, normal) = trees.map(|tree| tree.cast(from, to)).fold(floor, nearer)?;
        Some(Hit::new(fraction as f32, normal.try_normalize()?.as_vec3()))
    }

    fn bodies(
        &self,
        scene: &Scene,
        primitives: impl Iterator<Item = PrimitiveId>,
    ) -> Option<Arc<Tree<Body>>> {
        let places = primitives.flat_map(|id| gltf::placed_meshes(scene, id));
        let bodies =
            places.map(|(mesh, transform)| Body { shape: self.meshes[&mesh].clone(), transform });
        Some(Tree::new(bodies.collect())).filter(|tree| !tree.items.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use framewright::glam::{EulerRot, Quat};
    use framewright::scene::{Material, MeshInstance, Primitive};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn point(extent: f64) -> impl Strategy<Value = DVec3> {
        proptest::array::uniform3(-extent..extent).prop_map(DVec3::from)
    }

    fn place() -> impl Strategy<Value = Transform> {
        (point(3.0), point(3.0), point(2.0)).prop_map(|(position, angles, scale)| {
            let [x, y, z] = angles.as_vec3().to_array();
            let scale = (scale + 0.5 * scale.signum()).as_vec3();
            Transform::new(position, Quat::from_euler(EulerRot::XYZ, x, y, z), scale)
        })
    }

    /// Where a segment crosses a face of the unit cube, found without any triangles.
    fn cross_cube(place: &Transform, from: DVec3, to: DVec3) -> Option<Contact> {
        let inverse = place.linear.as_dmat3().inverse();
        let [from, to] = [from, to].map(|it| inverse * (it - place.translation));
        let faces = (0..6).map(|face| {
            let (axis, side) = (face / 2, face as f64 % 2.0 - 0.5);
            let fraction = (side - from[axis]) / (to - from)[axis];
            let is_on = from.lerp(to, fraction).abs().max_element() < 0.5 + 1e-9;
            let normal = inverse.row(axis) * (from - to)[axis];
            (is_on && (0.0..=1.0).contains(&fraction)).then_some((fraction, normal))
        });
        faces.fold(None, nearer)
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn query_finds_the_first_face_of_still_moved_and_instanced_cubes(
            mut places in proptest::collection::vec(place(), 2..8),
            moved in place(),
            segments in proptest::collection::vec((point(5.0), point(3.0)), 20),
        ) {
            let mut scene = Scene::default();
            let material = scene.add_material(Material::new([1.0; 4])).unwrap();
            let cube = Primitive::new(scene.add_mesh(Mesh::cube()).unwrap(), material);
            let ids: Vec<_> = places.iter().map(|&it| scene.add(cube, it).unwrap()).collect();
            let instances = [Vec3::ZERO, 2.0 * Vec3::X].map(MeshInstance::at);
            scene.set_instances(ids[1], &instances).unwrap();
            places.push(places[1] * instances[1].transform());

            let mut colliders = Colliders::new(&scene, vec![ids[0]]);
            scene.set_transform(ids[0], moved).unwrap();
            places[0] = moved;
            colliders.follow(&scene);
            for (from, to) in segments {
                let wanted = places.iter().map(|it| cross_cube(it, from, to)).fold(None, nearer);
                let found = colliders.cast(from, to);
                prop_assert_eq!(found.is_some(), wanted.is_some());
                if let Some((found, (fraction, normal))) = found.zip(wanted) {
                    prop_assert!((f64::from(found.fraction) - fraction).abs() < 1e-5);
                    prop_assert!(found.normal.as_dvec3().abs_diff_eq(normal.normalize(), 1e-4));
                }
            }
        }
    }

    #[test]
    fn nothing_slips_through_the_edge_between_two_triangles() {
        let mut scene = Scene::default();
        let material = scene.add_material(Material::new([1.0; 4])).unwrap();
        let quad = Primitive::new(scene.add_mesh(Mesh::quad()).unwrap(), material);
        scene.add(quad, Transform::IDENTITY).unwrap();
        let colliders = Colliders::new(&scene, Vec::new());
        for (x, y) in [(0.0, 0.0), (0.1, 0.1), (0.3, -0.3), (0.5, 0.5)] {
            for z in [1.0, -1.0] {
                let hit = colliders.cast(DVec3::new(x, y, z), DVec3::new(x, y, -z));
                assert_eq!(hit, Some(Hit::new(0.5, Vec3::Z * z as f32)));
            }
        }
    }
}
