//! The assets of one kind. Each counts its users, and cannot be removed while it has any.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use framewright_shaders::internal::Marks;

use super::store::Store;
use super::{Material, Mesh, SceneError, Texture};
use crate::hash::StateHasher;
use crate::id::RawId;
use crate::packet::AssetChange;
use crate::packet::error::require;

#[derive(Debug)]
struct Entry<T> {
    asset: Arc<T>,
    /// A hash of the contents, taken when the scene is first hashed.
    digest: OnceLock<u64>,
    /// The names that effects know it by.
    names: BTreeSet<String>,
    /// How many primitives use the mesh or material, or how many materials use the texture.
    users: u32,
}

pub(super) trait Asset: Sized {
    /// What errors call an asset of this type.
    const KIND: &'static str;
    fn hash_into(&self, hasher: &mut StateHasher);

    /// Whether a renderer can be sent it. A streamed one that has been taken out of a scene cannot.
    fn has_data(&self) -> bool {
        true
    }

    /// What the scene keeps once a packet has carried it, if that is not all.
    fn once_sent(&self) -> Option<Self> {
        None
    }

    fn digest(&self) -> u64 {
        let mut hasher = StateHasher::new();
        self.hash_into(&mut hasher);
        hasher.finish()
    }
}

impl Asset for Mesh {
    const KIND: &'static str = "mesh";

    fn hash_into(&self, hasher: &mut StateHasher) {
        hasher.write_u64(Mesh::digest(self));
        hasher.write_pod(&[self.bounds().center, self.bounds().half_extent]);
    }

    fn has_data(&self) -> bool {
        !self.indices().is_empty()
    }

    fn once_sent(&self) -> Option<Self> {
        self.is_streamed().then(|| self.without_data())
    }
}

impl Asset for Texture {
    const KIND: &'static str = "texture";

    fn hash_into(&self, hasher: &mut StateHasher) {
        (Texture::digest(self), self.filter(), self.wrap()).hash(hasher);
    }

    fn has_data(&self) -> bool {
        self.levels().len() > 0
    }

    fn once_sent(&self) -> Option<Self> {
        self.is_streamed().then(|| self.without_data())
    }
}

impl Asset for Material {
    const KIND: &'static str = "material";

    fn hash_into(&self, hasher: &mut StateHasher) {
        hasher.write_pod(&[self.base_color, self.emissive.extend(self.alpha_cutoff())]);
        let alpha = std::mem::discriminant(&self.alpha);
        hasher.write_pod(&self.constants);
        (self.all_textures(), alpha, self.double_sided, self.unlit).hash(hasher);
    }
}

#[derive(Debug)]
pub(super) struct Assets<T> {
    store: Store<Entry<T>>,
    /// The slots that have been filled, changed or emptied since the last packet.
    changed: Marks,
    /// The slots whose data was dropped, and then had to be sent again.
    missing: Marks,
}

impl<T: Asset> Default for Assets<T> {
    fn default() -> Self {
        Self { store: Store::new(T::KIND), changed: Marks::default(), missing: Marks::default() }
    }
}

impl<T: Asset> Assets<T> {
    pub(super) fn add(&mut self, asset: Arc<T>) -> Result<RawId, SceneError> {
        require(asset.has_data(), T::KIND, "one whose data has not been dropped")?;
        let entry = Entry { asset, digest: OnceLock::new(), names: BTreeSet::new(), users: 0 };
        let id = self.store.insert(entry)?;
        self.changed.insert(id.slot());
        Ok(id)
    }

    /// Gives an asset new contents, and returns the old.
    pub(super) fn replace(&mut self, id: RawId, asset: Arc<T>) -> Result<Arc<T>, SceneError> {
        require(asset.has_data(), T::KIND, "one whose data has not been dropped")?;
        let entry = self.store.get_mut(id)?;
        self.changed.insert(id.slot());
        self.missing.remove(id.slot());
        entry.digest.take();
        Ok(std::mem::replace(&mut entry.asset, asset))
    }

    /// Changes an asset in place, which allocates only while a packet shares it.
    pub(super) fn get_mut(&mut self, id: RawId) -> Result<&mut T, SceneError>
    where
        T: Clone,
    {
        let entry = self.store.get_mut(id)?;
        self.changed.insert(id.slot());
        entry.digest.take();
        Ok(Arc::make_mut(&mut entry.asset))
    }

    /// Returns the asset and its names.
    pub(super) fn remove(&mut self, id: RawId) -> Result<(Arc<T>, BTreeSet<String>), SceneError> {
        if self.users(id)? > 0 {
            return Err(SceneError::InUse(self.store.kind));
        }
        self.changed.insert(id.slot());
        self.missing.remove(id.slot());
        self.store.remove(id).map(|entry| (entry.asset, entry.names))
    }

    pub(super) fn users(&self, id: RawId) -> Result<u32, SceneError> {
        Ok(self.store.get(id)?.users)
    }

    pub(super) fn names(&self, id: RawId) -> Result<&BTreeSet<String>, SceneError> {
        Ok(&self.store.get(id)?.names)
    }

    /// Notes that a name has gone to an asset, from the one that had it.
    pub(super) fn give_name(
        &mut self,
        name: &str,
        from: Option<RawId>,
        to: RawId,
    ) -> Result<(), SceneError> {
        self.store.get(to)?;
        if let Some(from) = from {
            self.store.get_mut(from)?.names.remove(name);
        }
        self.store.get_mut(to)?.names.insert(name.into());
        Ok(())
    }

    pub(super) fn missing(&self) -> impl Iterator<Item = RawId> {
        self.missing.iter().filter_map(|slot| self.id(slot as u32))
    }

    pub(super) fn get(&self, id: RawId) -> Result<&T, SceneError> {
        Ok(&self.store.get(id)?.asset)
    }

    pub(super) fn shared(&self, id: RawId) -> Option<&Arc<T>> {
        Some(&self.store.get(id).ok()?.asset)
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
        for (id, entry) in self.store.pool.values() {
            if entry.asset.has_data() { &mut self.changed } else { &mut self.missing }
                .insert(id.slot());
        }
    }

    pub(super) fn take_changes(&mut self, changes: &mut Vec<AssetChange<T>>) {
        changes.clear();
        changes.extend(self.changed.iter().map(|slot| {
            let index = slot as u32;
            let Some((id, entry)) = self.store.pool.at_mut(index) else {
                return AssetChange { index, asset: None, id: 0 };
            };
            let kept = entry.asset.once_sent().map_or_else(|| entry.asset.clone(), Arc::new);
            let asset = Some(std::mem::replace(&mut entry.asset, kept));
            AssetChange { index, asset, id: id.to_bits() }
        }));
        self.changed.clear();
    }

    pub(super) fn hash_into(&self, hasher: &mut StateHasher) {
        self.store.hash_into(hasher, |entry, hasher| {
            hasher.write_u64(*entry.digest.get_or_init(|| Asset::digest(&*entry.asset)))
        });
    }

    #[cfg(any(test, feature = "validate"))]
    pub(super) fn values(&self) -> impl Iterator<Item = &T> {
        self.store.pool.values().map(|(_, entry)| &*entry.asset)
    }

    /// Checks the assets' names against the asset of each name.
    #[cfg(any(test, feature = "validate"))]
    pub(super) fn validate_names<'a>(&self, named: impl Iterator<Item = (&'a String, RawId)>) {
        let has =
            |(name, id): &(&String, RawId)| self.names(*id).is_ok_and(|it| it.contains(*name));
        let count = named.inspect(|it| assert!(has(it), "a name has outlived its asset")).count();
        let own: usize = self.store.pool.values().map(|(_, entry)| entry.names.len()).sum();
        assert_eq!(own, count, "the names of each {}", T::KIND);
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
