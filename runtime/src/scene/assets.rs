//! Meshes, textures and materials. Each counts its users, and cannot be removed while it has any.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use framewright_shaders::internal::Marks;

use super::store::Store;
use super::{Alpha, Material, MaterialId, Mesh, MeshId, Scene, SceneError, Texture, TextureId};
use crate::hash::StateHasher;
use crate::id::RawId;
use crate::packet::AssetChange;

#[derive(Debug)]
struct Entry<T> {
    asset: Arc<T>,
    /// A hash of the contents, taken once so that hashing the scene does not read them again.
    digest: u64,
    /// How many primitives use the mesh or material, or how many materials use the texture.
    users: u32,
}

pub(super) trait Asset {
    /// What errors call an asset of this type.
    const KIND: &'static str;
    fn hash_into(&self, hasher: &mut StateHasher);

    fn digest(&self) -> u64 {
        let mut hasher = StateHasher::new();
        self.hash_into(&mut hasher);
        hasher.finish()
    }
}

impl Asset for Mesh {
    const KIND: &'static str = "mesh";

    fn hash_into(&self, hasher: &mut StateHasher) {
        hasher.write_pod(self.vertices());
        hasher.write_pod(self.indices());
        for lod in self.lods() {
            hasher.write_pod(&[lod.screen_size]);
            lod.mesh.hash_into(hasher);
        }
    }
}

impl Asset for Texture {
    const KIND: &'static str = "texture";

    fn hash_into(&self, hasher: &mut StateHasher) {
        (self.size(), self.rgba(), self.filter(), self.wrap()).hash(hasher);
    }
}

impl Asset for Material {
    const KIND: &'static str = "material";

    fn hash_into(&self, hasher: &mut StateHasher) {
        hasher.write_pod(&[self.base_color, self.emissive.extend(self.alpha_cutoff())]);
        let alpha = std::mem::discriminant(&self.alpha);
        (self.texture, alpha, self.double_sided, self.unlit).hash(hasher);
    }
}

#[derive(Debug)]
pub(super) struct Assets<T> {
    store: Store<Entry<T>>,
    /// The slots that have been filled, changed or emptied since the last packet.
    changed: Marks,
}

impl<T: Asset> Default for Assets<T> {
    fn default() -> Self {
        Self { store: Store::new(T::KIND), changed: Marks::default() }
    }
}

impl<T: Asset> Assets<T> {
    fn add(&mut self, asset: Arc<T>) -> Result<RawId, SceneError> {
        let id = self.store.insert(Entry { digest: asset.digest(), asset, users: 0 })?;
        self.changed.insert(id.slot());
        Ok(id)
    }

    fn remove(&mut self, id: RawId) -> Result<Arc<T>, SceneError> {
        if self.store.get(id)?.users > 0 {
            return Err(SceneError::InUse(self.store.kind));
        }
        self.changed.insert(id.slot());
        Ok(self.store.remove(id)?.asset)
    }

    pub(super) fn get(&self, id: RawId) -> Result<&T, SceneError> {
        Ok(&self.store.get(id)?.asset)
    }

    pub(super) fn at(&self, index: u32) -> Option<&T> {
        Some(&self.store.pool.at(index)?.asset)
    }

    pub(super) fn id(&self, index: u32) -> Option<RawId> {
        self.store.pool.id(index)
    }

    /// Adds `change` to the users of the asset in slot `index`, which may be `NONE`.
    pub(super) fn count_users(&mut self, index: u32, change: i32) {
        if let Some((_, entry)) = self.store.pool.at_mut(index) {
            entry.users = entry.users.wrapping_add_signed(change);
        }
    }

    pub(super) fn resend(&mut self) {
        self.changed.extend(self.store.pool.values().map(|(id, _)| id.slot()));
    }

    pub(super) fn take_changes(&mut self, changes: &mut Vec<AssetChange<T>>) {
        changes.clear();
        changes.extend(self.changed.iter().map(|slot| AssetChange {
            index: slot as u32,
            asset: self.store.pool.at(slot as u32).map(|entry| entry.asset.clone()),
        }));
        self.changed.clear();
    }

    pub(super) fn hash_into(&self, hasher: &mut StateHasher) {
        self.store.hash_into(hasher, |entry, hasher| hasher.write_u64(entry.digest));
    }

    #[cfg(any(test, feature = "validate"))]
    pub(super) fn values(&self) -> impl Iterator<Item = &T> {
        self.store.pool.values().map(|(_, entry)| &*entry.asset)
    }

    /// Checks the counts of users against the slot that each user names, which may be `NONE`.
    #[cfg(any(test, feature = "validate"))]
    pub(super) fn validate(&self, used: impl Iterator<Item = u32>) {
        let (pool, kind) = (&self.store.pool, T::KIND);
        pool.validate(|_| false);
        let mut counts = vec![0; pool.slot_count()];
        used.filter(|&index| index != crate::packet::StateRecord::NONE)
            .for_each(|index| counts[index as usize] += 1);
        for (index, count) in (0..).zip(counts) {
            let users = pool.at(index).map_or(0, |entry| entry.users);
            assert_eq!(users, count, "the users of {kind} {index}");
        }
    }
}

/// Meshes, textures and materials. The scene keeps their data, so that it can send it again.
impl Scene {
    /// Adds a mesh.
    pub fn add_mesh(&mut self, mesh: impl Into<Arc<Mesh>>) -> Result<MeshId, SceneError> {
        self.meshes.add(mesh.into()).map(MeshId)
    }

    /// Removes a mesh that no primitive uses. Dynamic primitives that use it go with it.
    pub fn remove_mesh(&mut self, id: MeshId) -> Result<(), SceneError> {
        self.evict_dynamics(self.meshes.store.get(id.0)?.users, |state| state.mesh == id.index());
        self.meshes.remove(id.0)?;
        self.names_mut().meshes.retain(|_, named| named.id != id);
        Ok(())
    }

    /// A mesh, unless it has been removed.
    pub fn mesh(&self, id: MeshId) -> Option<&Mesh> {
        self.meshes.get(id.0).ok()
    }

    /// Adds a texture.
    pub fn add_texture(
        &mut self,
        texture: impl Into<Arc<Texture>>,
    ) -> Result<TextureId, SceneError> {
        self.textures.add(texture.into()).map(TextureId)
    }

    /// Removes a texture that no material uses.
    pub fn remove_texture(&mut self, id: TextureId) -> Result<(), SceneError> {
        self.textures.remove(id.0)?;
        self.names_mut().textures.retain(|_, named| *named != id);
        Ok(())
    }

    /// A texture, unless it has been removed.
    pub fn texture(&self, id: TextureId) -> Option<&Texture> {
        self.textures.get(id.0).ok()
    }

    /// Adds a material.
    pub fn add_material(&mut self, material: Material) -> Result<MaterialId, SceneError> {
        self.check_material(&material)?;
        let id = self.materials.add(Arc::new(material))?;
        self.count_texture_users(&material, 1);
        Ok(MaterialId(id))
    }

    /// Changes a material, for all the primitives that use it. To start or stop blending takes a
    /// pass over all the primitives; any other change touches none.
    pub fn set_material(&mut self, id: MaterialId, material: Material) -> Result<(), SceneError> {
        self.check_material(&material)?;
        let entry = self.materials.store.get_mut(id.0)?;
        let old = std::mem::replace(Arc::make_mut(&mut entry.asset), material);
        entry.digest = material.digest();
        self.materials.changed.insert(id.0.slot());
        self.count_texture_users(&old, -1);
        self.count_texture_users(&material, 1);

        let blended = material.alpha == Alpha::Blended;
        if blended != (old.alpha == Alpha::Blended) {
            for (slot, state) in self.states.iter().enumerate() {
                if state.material() == Some(id.index()) && state.mesh().is_some() {
                    self.blending.set_blended(slot, blended);
                }
            }
        }
        Ok(())
    }

    /// Removes a material that no primitive uses. Dynamic primitives that use it go with it.
    pub fn remove_material(&mut self, id: MaterialId) -> Result<(), SceneError> {
        let users = self.materials.store.get(id.0)?.users;
        self.evict_dynamics(users, |state| state.material == id.index());
        let material = self.materials.remove(id.0)?;
        self.count_texture_users(&material, -1);
        self.names_mut().materials.retain(|_, named| *named != id);
        Ok(())
    }

    /// A material, unless it has been removed.
    pub fn material(&self, id: MaterialId) -> Option<&Material> {
        self.materials.get(id.0).ok()
    }

    fn check_material(&self, material: &Material) -> Result<(), SceneError> {
        material.texture.map(|texture| self.textures.get(texture.0)).transpose()?;
        material.check()
    }

    fn count_texture_users(&mut self, material: &Material, change: i32) {
        if let Some(texture) = material.texture {
            self.textures.count_users(texture.index(), change);
        }
    }
}
