//! Checks all that the scene keeps about its primitives against the primitives themselves.

use super::transforms::mirrors;
use super::{Scene, TextureId};

impl Scene {
    /// Checks the scene's invariants, in time that follows its size.
    ///
    /// # Panics
    ///
    /// If one is broken, which is a fault in this library.
    pub fn validate(&self) {
        self.slots.validate(|()| false);
        self.views.pool.validate(|_| false);
        self.lights.pool.validate(|_| false);
        self.validate_streams();
        self.validate_assets();
        self.interpolation.validate(|slot| self.slots.id(slot).is_some());
        let slots = || self.slots.ids().map(|id| id.slot());
        self.instances.validate(slots().filter(|&slot| self.states[slot].has_instances()));
        let blended = slots().filter(|&slot| self.is_blended(&self.states[slot]));
        assert!(blended.eq(self.blending.slots()), "the set of blended primitives is wrong");
    }

    fn validate_streams(&self) {
        let end = self.slots.ids().last().map_or(0, |id| id.slot() + 1);
        let host_lengths = self.streams.iter().map(|stream| stream.len());
        for length in host_lengths.chain([self.transforms.len(), self.states.len()]) {
            assert_eq!(length, end, "a stream does not end with the highest occupied slot");
        }
        let is_zero = |bytes: &[u8]| bytes.iter().fold(0, |all, byte| all | byte) == 0;
        let host_streams = Vec::from_iter(self.streams.iter().map(|stream| {
            let mut bytes = Vec::new();
            stream.for_each_page(&mut |page| bytes.extend_from_slice(page));
            bytes
        }));
        for (slot, state) in self.states.iter().enumerate() {
            if self.slots.id(slot as u32).is_some() {
                assert!(state.is_live(), "the occupied slot {slot} is not live");
                continue;
            }
            let host_records =
                host_streams.iter().map(|it| &it[slot * it.len() / end..][..it.len() / end]);
            let mut records = host_records.chain([bytemuck::bytes_of(state)]);
            assert!(records.all(is_zero), "a record of the free slot {slot} is not zero");
        }
        for slot in self.unsent.iter() {
            let is_marked = self.states.marks().contains(slot);
            let is_coming = is_marked && self.transforms.marks().contains(slot);
            assert!(is_coming, "the next packet would leave out the new primitive in slot {slot}");
        }
    }

    fn validate_assets(&self) {
        let primitives = || {
            let slots = self.slots.ids().map(|id| id.slot());
            let persistent = slots.map(|slot| (&self.states[slot], self.may_mirror(slot)));
            let dynamic = self.dynamics.iter();
            persistent.chain(dynamic.map(|it| (&it.state, mirrors(&it.transform.transform()))))
        };
        self.meshes.validate(primitives().map(|(state, _)| state.mesh));
        self.materials.validate(primitives().map(|(state, _)| state.material));
        let textures =
            self.materials.values().flat_map(|material| material.all_textures()).flatten();
        self.textures.validate(textures.map(TextureId::index));
        self.batches.validate(primitives());

        self.meshes.validate_names(self.names.meshes.iter().map(|(name, it)| (name, it.id.0)));
        self.textures.validate_names(self.names.textures.iter().map(|(name, id)| (name, id.0)));
        self.materials.validate_names(self.names.materials.iter().map(|(name, id)| (name, id.0)));
    }
}

#[cfg(test)]
mod tests {
    use glam::{DVec3, Quat, Vec3};

    use super::super::transforms::StampedTransform;
    use super::super::{Material, Mesh, Primitive};
    use super::*;
    use crate::damage::assert_each_is_found;
    use crate::math::Transform;
    use crate::packet::StateRecord;

    /// Slots 0 and 2 hold new cubes, and slot 1 is free.
    fn sample() -> Scene {
        let mut scene = Scene::default();
        let mesh = scene.add_mesh(Mesh::cube()).unwrap();
        let cube = Primitive::new(mesh, scene.add_material(Material::default()).unwrap());
        let ids = [(); 3].map(|()| scene.add(cube, Transform::IDENTITY).unwrap());
        scene.remove(ids[1]).unwrap();
        scene
    }

    fn mirror_unnoticed(scene: &mut Scene) {
        let mirrored = Transform::new(DVec3::ZERO, Quat::IDENTITY, Vec3::NEG_ONE);
        scene.transforms[0] = StampedTransform::new(&mirrored, scene.stamp());
    }

    #[test]
    fn validate_names_the_damage_to_each_part() {
        assert_each_is_found(
            sample,
            Scene::validate,
            &[
                (|it| it.slots.expire(0), "free list"),
                (|it| it.transforms.resize(4), "highest occupied"),
                (|it| it.states[1].layers = 1, "not zero"),
                (|it| it.transforms.parts_mut().1.remove(2), "leave out"),
                (|it| it.meshes.count_users(0, 1), "users of mesh"),
                (|it| it.batches.remove_primitive(0), "primitives in batch"),
                (mirror_unnoticed, "mirrors"),
                (|it| it.states[0].flags |= StateRecord::INSTANCED, "with instances"),
                (|it| it.blending.set_blended(2, true), "blended"),
            ],
        );
    }
}
