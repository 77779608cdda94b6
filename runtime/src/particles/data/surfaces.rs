//! The meshes and height fields that effects ask for by name. All instances of all effects share each.

use crate::StateHasher;
use crate::effect::definition::Definition;
use crate::packet::gpu::SurfaceData;
use crate::packet::{AssetKind, AssetNames};
use crate::scene::{Mesh, Scene};
use std::collections::BTreeMap;
use std::hash::Hash;
use std::sync::{Arc, Weak};

/// The data of each entry of [`Surfaces`] at one moment. A job keeps the list that it was dispatched with.
pub(crate) type SurfaceList = [Option<Arc<SurfaceData>>];

/// Where one of an effect's tables finds its surface.
pub(crate) struct SurfaceBinding {
    table: usize,
    entry: usize,
    /// Tells the entry that a plan uses it.
    _user: Arc<()>,
}

/// The surface of one of an effect's tables, if it is one and has been given.
pub(crate) fn find_surface<'a>(
    bindings: &[SurfaceBinding],
    list: Option<&'a SurfaceList>,
    table: usize,
) -> Option<&'a Arc<SurfaceData>> {
    list?.get(bindings.iter().find(|binding| binding.table == table)?.entry)?.as_ref()
}

#[derive(Default)]
struct Entry {
    /// What the host has given to the effects themselves. It goes before the scene's mesh.
    given: Option<Arc<SurfaceData>>,
    /// The scene's mesh of this name, while an effect uses it, and what has been made of that.
    of_scene: Option<(Weak<Mesh>, Option<Arc<SurfaceData>>)>,
    /// Each binding has a clone.
    users: Arc<()>,
}

/// Entries are never removed, so bindings stay valid.
#[derive(Default)]
pub(crate) struct Surfaces {
    entries: Vec<Entry>,
    /// The index of each entry, by its kind and name.
    indices: BTreeMap<(AssetKind, String), usize>,
    /// The scene's names as the entries last followed them, unless they must look again.
    followed: Option<Arc<AssetNames>>,
    /// `None` until there has been any entry.
    pub(crate) list: Option<Arc<SurfaceList>>,
}

impl Surfaces {
    fn entry(&mut self, kind: AssetKind, name: &str) -> usize {
        *self.indices.entry((kind, name.into())).or_insert_with(|| {
            self.entries.push(Entry::default());
            self.entries.len() - 1
        })
    }

    pub(crate) fn bind(&mut self, effect: &Definition) -> Vec<SurfaceBinding> {
        self.note_change_of_users();
        let tables = effect.tables.iter().enumerate();
        let bind = |(table, (kind, name))| {
            let entry = self.entry(kind, name);
            SurfaceBinding { table, entry, _user: self.entries[entry].users.clone() }
        };
        tables.filter_map(|(index, table)| Some((index, table.surface()?))).map(bind).collect()
    }

    /// Has the next [`follow`](Self::follow) take the meshes that are now needed, and drop the others.
    pub(crate) fn note_change_of_users(&mut self) {
        self.followed = None;
    }

    pub(crate) fn give(&mut self, kind: AssetKind, name: &str, data: Option<Arc<SurfaceData>>) {
        let entry = self.entry(kind, name);
        self.entries[entry].given = data;
        self.note_change_of_users();
        self.publish();
    }

    fn given(&self) -> impl Iterator<Item = (&(AssetKind, String), &SurfaceData)> {
        let all = self.indices.iter();
        all.filter_map(|(key, &entry)| Some((key, self.entries[entry].given.as_deref()?)))
    }

    pub(crate) fn given_names(&self, kind: AssetKind) -> impl Iterator<Item = &str> {
        self.given().filter(move |(key, _)| key.0 == kind).map(|(key, _)| key.1.as_str())
    }

    /// Takes the meshes that effects spawn on from the scene, if their names or contents have changed.
    #[inline]
    pub(crate) fn follow(&mut self, scene: &Scene) {
        let is_current = |names: &Arc<AssetNames>| Arc::ptr_eq(names, scene.names());
        if !(self.entries.is_empty() || self.followed.as_ref().is_some_and(is_current)) {
            framewright_jobs::with_default_float_mode(|| self.take_meshes(scene));
        }
    }

    fn take_meshes(&mut self, scene: &Scene) {
        self.followed = Some(scene.names().clone());
        for ((_, name), &entry) in self.indices.iter().filter(|it| it.0.0 == AssetKind::Mesh) {
            let entry = &mut self.entries[entry];
            let is_needed = entry.given.is_none() && Arc::strong_count(&entry.users) > 1;
            let mesh = scene.named_mesh(name).filter(|_| is_needed);
            if mesh.map(Arc::as_ptr) == entry.of_scene.as_ref().map(|it| it.0.as_ptr()) {
                continue;
            }
            entry.of_scene = mesh.map(|mesh| {
                // Whether a streamed mesh still has its data depends on the packets that have been
                // written, and the simulation must not.
                let data = (!mesh.is_streamed()).then(|| SurfaceData::of_mesh(mesh)).flatten();
                if data.is_none() {
                    log::warn!(
                        "nothing spawns on the mesh `{name}`, which is streamed or too large: give \
                         a mesh of that name to `Effects::set_surface_mesh`"
                    );
                }
                (Arc::downgrade(mesh), data.map(Arc::new))
            });
        }
        self.publish();
    }

    fn publish(&mut self) {
        let data = |it: &Entry| it.given.clone().or_else(|| it.of_scene.as_ref()?.1.clone());
        self.list = Some(self.entries.iter().map(data).collect());
    }

    /// The scene hashes its own meshes.
    pub(crate) fn hash_into(&self, hasher: &mut StateHasher) {
        self.given().for_each(|(key, data)| (key, data.digest).hash(hasher));
    }
}
