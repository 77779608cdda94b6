//! Holds what views draw against a model that looks at every primitive and every instance, while the
//! scene changes at random.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use framewright::glam::{DVec3, Quat, Vec3};
use framewright::math::Transform;
use framewright::scene::{
    Alpha, Material, MaterialId, Mesh, MeshId, MeshInstance, Primitive, PrimitiveId, Texture, View,
    ViewId,
};
use framewright_vulkan::Visible;
use proptest::prelude::*;
use proptest::test_runner::TestRunner;

use super::{every_host, studio};
use crate::culling::sees;
use crate::support::{Picture, Stage, cases};

/// A primitive's index, and an instance's number.
type Item = (u32, Option<u32>);

pub(super) struct Random {
    pub(super) stage: Stage,
    pub(super) random: Rng,
    origin: DVec3,
    meshes: Vec<MeshId>,
    materials: Vec<MaterialId>,
    /// Each primitive, with the instances that it was given.
    pub(super) primitives: Vec<(PrimitiveId, Option<Vec<MeshInstance>>)>,
    /// The primitives that may have taken another place in the order of drawing.
    reordered: BTreeSet<u32>,
}

impl Random {
    pub(super) fn new(seed: u64) -> Self {
        let (stage, mut random) = (Stage::new(), Rng::with_seed(seed));
        let origin = DVec3::new(1.0, 0.0, -1.0) * random.f64() * 1e7;
        let (meshes, materials, primitives, reordered) = Default::default();
        let mut it = Self { stage, random, origin, meshes, materials, primitives, reordered };
        for _ in 0..12 {
            let (mesh, material) = (it.mesh(), it.material());
            it.meshes.push(it.stage.add_mesh(mesh).unwrap());
            it.materials.push(it.stage.add_material(material).unwrap());
        }
        (0..150).for_each(|_| it.add());
        it
    }

    fn vector(&mut self, reach: f32) -> Vec3 {
        Vec3::from([(); 3].map(|()| (2.0 * self.random.f32() - 1.0) * reach))
    }

    fn mesh(&mut self) -> Mesh {
        let shape = |is_cube| if is_cube { Mesh::cube() } else { Mesh::quad() };
        let sizes = [0.4, 0.2, 0.1, 0.05].into_iter().take(self.random.usize(..5));
        let mesh = shape(self.random.bool());
        sizes.fold(mesh, |mesh, size| mesh.with_lod(shape(self.random.bool()), size).unwrap())
    }

    fn material(&mut self) -> Material {
        let alpha = [Alpha::Opaque, Alpha::Opaque, Alpha::Masked(0.5), Alpha::Blended]
            [self.random.usize(..4)];
        let texels = Vec::from_iter((0..16).map(|_| self.random.u8(64..)));
        let texture = self
            .random
            .bool()
            .then(|| self.stage.add_texture(Texture::new(2, 2, texels).unwrap()).unwrap());
        let material =
            Material::new(self.vector(1.0).abs().extend(0.8)).alpha(alpha).texture(texture);
        material.double_sided(self.random.u8(..4) == 0).unlit(self.random.bool())
    }

    fn instance(&mut self, reach: f32) -> MeshInstance {
        let scale = match self.random.u8(..20) {
            0 => Vec3::ZERO,
            1 => -Vec3::ONE,
            _ => self.vector(3.0).abs() + 0.2,
        };
        MeshInstance::at(self.vector(reach))
            .rotation(Quat::from_scaled_axis(self.vector(3.0)))
            .scale(scale)
    }

    fn instances(&mut self) -> Vec<MeshInstance> {
        let (count, reach) = (
            [0, 1, 64, 65, self.random.usize(..200)][self.random.usize(..5)],
            self.random.f32() * 12.0,
        );
        (0..count).map(|_| self.instance(reach)).collect()
    }

    pub(super) fn transform(&mut self) -> Transform {
        let mut instance = self.instance(40.0);
        instance.scale += 0.1;
        Transform::from_translation(self.origin) * instance.transform()
    }

    fn primitive(&mut self) -> Primitive {
        let (mesh, material) =
            (self.random.choice(&self.meshes), self.random.choice(&self.materials));
        let primitive =
            Primitive::new(*mesh.unwrap(), *material.unwrap()).layers(self.random.u32(1..4));
        primitive.visible(self.random.u8(..20) > 0).draw_distance(30.0 + 100.0 * self.random.f32())
    }

    fn add(&mut self) {
        let (primitive, transform) = (self.primitive(), self.transform());
        let id = self.stage.add(primitive, transform).unwrap();
        let instances = (self.random.u8(..8) == 0).then(|| self.instances());
        instances.iter().for_each(|it| self.stage.set_instances(id, it).unwrap());
        self.primitives.push((id, instances));
        self.reordered.insert(id.index());
    }

    pub(super) fn view(&mut self) -> View {
        let lens = match self.random.u8(..3) {
            0 => View::perspective(1.2, 1.7, 2.0, 60.0),
            1 => View::perspective(2.0, 0.8, 0.1, f32::INFINITY).layers(2),
            _ => View::orthographic(60.0, 40.0, -10.0, 90.0).draw_distance(50.0),
        };
        lens.looking(self.origin + self.vector(30.0).as_dvec3(), self.origin)
            .lod_scale(0.5 + self.random.f32())
    }

    pub(super) fn change(&mut self) {
        let (nth, more) = (self.random.usize(..self.primitives.len()), self.instances());
        let (primitive, transform) = (self.primitive(), self.transform());
        let (id, instances) = &mut self.primitives[nth];
        let (id, at) = (*id, self.random.usize(..=instances.as_ref().map_or(0, Vec::len)));
        let kind = self.random.u8(..12);
        self.reordered.extend((kind >= 2).then_some(id.index()));
        match kind {
            0 => self.stage.set_transform(id, transform).unwrap(),
            1 => (0..self.random.u8(..8)).for_each(|_| self.add()),
            2 | 3 => self.stage.remove(self.primitives.swap_remove(nth).0).unwrap(),
            4 => self.stage.edit(id, |it| *it = primitive).unwrap(),
            5 => self.stage.set_instances(id, instances.insert(more)).unwrap(),
            6 | 7 => {
                self.stage.update_instances(id, at, &more).unwrap();
                let instances = instances.get_or_insert_default();
                instances.splice(at..instances.len().min(at + more.len()), more);
            }
            8 => {
                self.stage.truncate_instances(id, at).unwrap();
                instances.iter_mut().for_each(|it| it.truncate(at));
            }
            9 => {
                self.stage.remove_instances(id).unwrap();
                *instances = None;
            }
            10 => {
                let (id, material) = (primitive.material.unwrap(), self.material());
                self.stage.set_material(id, material).unwrap();
                self.reordered
                    .extend(self.users(|it| it.material == Some(id)).iter().map(|it| it.index()));
            }
            _ => self.replace_mesh(primitive.mesh.unwrap()),
        }
    }

    fn users(&self, uses: impl Fn(Primitive) -> bool) -> Vec<PrimitiveId> {
        self.stage.primitives().filter(|&id| uses(self.stage.primitive(id).unwrap())).collect()
    }

    /// The new mesh takes the slot of the old, so its batches look the same as before.
    fn replace_mesh(&mut self, old: MeshId) {
        let (users, mesh) = (self.users(|it| it.mesh == Some(old)), self.mesh());
        users.iter().for_each(|&id| self.stage.edit(id, |it| it.mesh = None).unwrap());
        self.stage.remove_mesh(old).unwrap();
        let new = self.stage.add_mesh(mesh).unwrap();
        users.iter().for_each(|&id| self.stage.edit(id, |it| it.mesh = Some(new)).unwrap());
        *self.meshes.iter_mut().find(|it| **it == old).unwrap() = new;
        self.reordered.extend(users.iter().map(|it| it.index()));
    }

    /// The level of each item that a view draws, if all bounds and sizes were larger by `margin`.
    fn seen(&self, id: ViewId, margin: f64) -> BTreeMap<Item, u32> {
        let (view, mut seen) = (self.stage.view(id).unwrap(), BTreeMap::new());
        let followed = view.lod_view.map_or(view, |it| self.stage.view(it).unwrap());
        let scale = view.lod_scale * view.lod_view.map_or(1.0, |_| followed.lod_scale);
        for (id, instances) in &self.primitives {
            let (primitive, own) =
                (self.stage.primitive(*id).unwrap(), self.stage.transform(*id).unwrap());
            let mesh = self.stage.mesh(primitive.mesh.unwrap()).unwrap();
            let each = instances.iter().flatten().zip(0..).filter(|(it, _)| it.scale != Vec3::ZERO);
            let each = each.map(|(it, number)| (own * it.transform(), Some(number)));
            for (transform, number) in each.chain(instances.is_none().then_some((own, None))) {
                let bounds = mesh.bounds().transformed(&transform);
                let is_near = bounds.distance_to(followed.position)
                    <= f64::from(primitive.draw_distance) + margin;
                if is_near && sees(view, &primitive.draw_distance(f32::MAX), bounds, margin) {
                    let axes = [0, 1, 2]
                        .map(|n| transform.linear.col(n).length() * mesh.bounds().half_extent[n]);
                    let top = DVec3::new(
                        0.0,
                        Vec3::from(axes).length().into(),
                        -bounds.center.distance(followed.position),
                    );
                    let size = followed.projection.project_point3(top).y
                        * f64::from(scale)
                        * (1.0 + margin);
                    let lod = mesh.lods().iter().filter(|it| size < it.screen_size.into()).count();
                    seen.insert((id.index(), number), lod as u32);
                }
            }
        }
        seen
    }

    fn check(&self, view: ViewId, drawn: &[Visible]) {
        // Within 5 mm of an edge, rounding decides.
        let [surely, possibly] = [-5e-3, 5e-3].map(|margin| self.seen(view, margin));
        let found =
            BTreeMap::from_iter(drawn.iter().map(|it| ((it.primitive, it.instance), it.lod)));
        assert_eq!(found.len(), drawn.len(), "something is drawn twice");
        for (item, most) in &surely {
            assert!(
                found.get(item).is_some_and(|lod| lod <= most),
                "{item:?} is {:?}, not {most}",
                found.get(item)
            );
        }
        for (item, lod) in &found {
            assert!(
                possibly.get(item).is_some_and(|least| least <= lod),
                "{item:?} is drawn at {lod}"
            );
        }
    }

    /// The opaque items of `these` that are in `those` too, and have not had reason to move.
    fn in_both(&self, these: &[Visible], those: &[Visible]) -> Vec<Visible> {
        let is_opaque = |it: Primitive| {
            self.stage.material(it.material.unwrap()).unwrap().alpha != Alpha::Blended
        };
        let opaque = BTreeSet::from_iter(self.users(is_opaque).iter().map(|it| it.index()));
        let (kept, those) = (&opaque - &self.reordered, BTreeSet::from_iter(those));
        these
            .iter()
            .filter(|it| kept.contains(&it.primitive) && those.contains(it))
            .copied()
            .collect()
    }
}

#[test]
fn views_draw_what_the_model_sees_in_a_steady_order_and_alike_on_every_device() {
    let studios = std::cell::RefCell::new(every_host().map(studio));
    let outcome = TestRunner::new(cases(4)).run(&any::<u64>().no_shrink(), |seed| {
        let mut it = Random::new(seed);
        let views = [it.view(), it.view()].map(|view| it.stage.add_view(view).unwrap());
        let (mut before, mut compared) = (Vec::new(), 0);
        for frame in 0..12 {
            (0..[0, 1, 3, 25][frame % 4]).for_each(|_| it.change());
            let mut packet = it.stage.packet();
            // A moved primitive may have been mirrored, which is another draw.
            it.reordered.extend(packet.transforms().ranges().flatten().map(|it| it as u32));
            if frame % 3 == 2 {
                let view = it.view().lod_view(Some(views[0]).filter(|_| frame > 5));
                it.stage.set_view(views[1], view).unwrap();
                it.change();
                it.reordered.extend(it.stage.moved().map(|id| id.index()));
                packet.merge(&mut it.stage.packet()).unwrap();
            }
            it.stage.validate();

            let results = studios.borrow_mut().each_mut().map(|studio| {
                let results = studio.host.finish(|frame| {
                    studio.renderer.prepare(frame, &packet)?;
                    studio.screen.draw(frame, &studio.renderer, views[1])?;
                    let visible =
                        views.map(|view| studio.renderer.read_visible(frame, view).unwrap());
                    Ok((studio.screen.read(frame)?, visible))
                });
                (
                    Picture(results.0.bytes().unwrap().into()),
                    results.1.map(|it| it.drawn().unwrap()),
                )
            });
            let (picture, drawn) = &results[0];
            assert!(results.iter().all(|it| it.1 == *drawn));
            results.iter().for_each(|it| it.0.assert_like(picture));
            views.iter().zip(drawn).for_each(|(&view, drawn)| it.check(view, drawn));

            assert_eq!(it.in_both(&before, &drawn[0]), it.in_both(&drawn[0], &before));
            compared += it.in_both(&before, &drawn[0]).len();
            before.clone_from(&drawn[0]);
            it.reordered.clear();
        }
        assert!(compared > 200, "{compared}");
        Ok(())
    });
    outcome.unwrap();
}
