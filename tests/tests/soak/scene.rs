//! Random changes to the scene.

use framewright::glam::{DVec3, Vec3};
use framewright::scene::*;

use crate::churn::{Game, Parts, place, transform};
use crate::id_list::IdList;

pub(crate) struct Population {
    pub(crate) primitives: IdList<PrimitiveId>,
    meshes: IdList<MeshId>,
    textures: IdList<TextureId>,
    materials: IdList<MaterialId>,
    lights: IdList<LightId>,
    views: IdList<ViewId>,
}

fn view(eye: DVec3) -> View {
    View::perspective(1.0, 1.0, 0.1, f32::INFINITY).looking(eye + DVec3::Z * 25.0, DVec3::ZERO)
}

impl Population {
    pub(crate) fn new(scene: &mut Scene) -> Self {
        scene.add_view(view(DVec3::ZERO)).unwrap();
        Self {
            primitives: IdList::new(6000),
            meshes: IdList::new(4),
            textures: IdList::new(4),
            materials: IdList::new(6),
            lights: IdList::new(8),
            views: IdList::new(1),
        }
    }

    pub(crate) fn empty(&mut self, scene: &mut Scene) {
        self.primitives.ids.drain(..).for_each(|id| scene.remove(id).unwrap());
        self.materials.ids.drain(..).for_each(|id| scene.remove_material(id).unwrap());
        self.textures.ids.drain(..).for_each(|id| scene.remove_texture(id).unwrap());
        self.meshes.ids.drain(..).for_each(|id| scene.remove_mesh(id).unwrap());
        self.lights.ids.drain(..).for_each(|id| scene.remove_light(id).unwrap());
        self.views.ids.drain(..).for_each(|id| scene.remove_view(id).unwrap());
    }
}

pub(crate) fn meddle(game: &mut Game, Parts { scene, scheduler, .. }: &mut Parts<'_>) {
    let Game { random, scene: it, .. } = game;
    let mut primitive = Primitive::default();
    (primitive.mesh, primitive.material) = (it.meshes.pick(random), it.materials.pick(random));
    let (id, to) = (it.primitives.pick(random), transform(random));
    // A spike is large enough for the parallel paths, and an ebb takes it away again.
    let many = if random.u16(..500) == 0 { 5000 } else { 0 };
    match (random.u8(..30), id) {
        (0..4, _) => (0..=many).for_each(|_| {
            it.primitives.add(|| scene.add(primitive, transform(random)));
        }),
        (4..8, _) => {
            (0..if many > 0 { many } else { it.primitives.ids.len() / 16 }).for_each(|_| {
                it.primitives.remove(random, |id| scene.remove(id).is_ok());
            })
        }
        (8..11, Some(id)) => _ = scene.set_transform(id, to),
        (11, Some(id)) => _ = scene.teleport(id, to),
        (12, Some(id)) => _ = scene.edit(id, |old| *old = primitive.visible(random.u8(..8) > 0)),
        (13, _) => {
            let ids = &it.primitives.ids[..random.usize(..=it.primitives.ids.len())];
            _ = scene.set_transforms(scheduler, ids, &vec![to; ids.len()]);
        }
        (14, _) => it.meshes.add(|| {
            scene.add_mesh(if random.bool() {
                Mesh::cube().with_lod(Mesh::quad(), 0.1)?
            } else {
                Mesh::quad()
            })
        }),
        (15, _) => it.meshes.remove(random, |id| scene.remove_mesh(id).is_ok()),
        (16, _) => {
            let [width, height] = [random.u32(1..20), random.u32(1..20)];
            let pixels = vec![random.u8(..); (width * height * 4) as usize];
            it.textures.remove(random, |id| scene.remove_texture(id).is_ok());
            it.textures.add(|| scene.add_texture(Texture::new(width, height, pixels)?));
        }
        (17 | 18, _) => {
            let alpha = if random.u8(..4) == 0 { Alpha::Blended } else { Alpha::Opaque };
            let material = Material::new([random.f32(), 0.5, 0.5, 0.7]).alpha(alpha);
            let material = material.texture(it.textures.pick(random));
            match it.materials.pick(random).filter(|_| random.bool()) {
                Some(id) => _ = scene.set_material(id, material),
                None => it.materials.add(|| scene.add_material(material)),
            }
        }
        (19, _) => it.materials.remove(random, |id| scene.remove_material(id).is_ok()),
        (20, _) => {
            it.lights.add(|| scene.add_light(PointLight::new(place(random), Vec3::ONE, 9.0)))
        }
        (21, _) => it.lights.remove(random, |id| scene.remove_light(id).is_ok()),
        (22, _) if random.bool() => {
            it.views.add(|| scene.add_view(view(place(random)).occlusion(true)))
        }
        (22, _) => it.views.remove(random, |id| scene.remove_view(id).is_ok()),
        (23 | 24, Some(id)) => {
            let instances = Vec::from_iter(
                (0..random.u8(..150)).map(|_| MeshInstance::at(place(random).as_vec3())),
            );
            _ = match random.u8(..4) {
                0 => scene.set_instances(id, &instances),
                1 => scene.update_instances(id, random.usize(..9), &instances),
                2 => scene.truncate_instances(id, instances.len()),
                _ => scene.remove_instances(id),
            }
        }
        (26, Some(id)) => _ = scene.set_position(id, to.translation),
        (27, _) => {
            let ids = &it.primitives.ids[..random.usize(..=it.primitives.ids.len())];
            scene.for_each_chunk(scheduler, |chunk| {
                ids.iter().for_each(|&id| _ = chunk.set_position(id, to.translation))
            });
        }
        (28, _) => {
            _ = it.meshes.pick(random).map(|id| scene.set_mesh(id, Mesh::quad().into_streamed()))
        }
        (29, _) => {
            let texture = Texture::new(3, 5, [random.u8(..); 60]).unwrap().into_streamed();
            _ = it.textures.pick(random).map(|id| scene.set_texture(id, texture));
        }
        _ => _ = it.views.pick(random).map(|view| scene.add_dynamic(view, primitive, to)),
    }
}
