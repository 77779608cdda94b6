//! Finds the assets that effects ask for by name, and keeps them current.
//!
//! An asset is read whole before the scene is touched, so a broken or half-written file changes
//! nothing.

mod files;
pub(crate) mod generated;
mod search;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use framewright::effect::{AssetKind, AssetUse};
use framewright::scene::{MaterialId, MeshId, Scene, SceneError, TextureId};

use crate::diagnostics::{Diagnostic, Kind};
use crate::watch::Watch;
use files::Contents;
use search::Search;

/// What the scene holds for one name.
#[derive(Clone, Copy, Default)]
struct Ids {
    texture: Option<TextureId>,
    mesh: Option<MeshId>,
    material: Option<MaterialId>,
}

impl Ids {
    fn add(contents: Contents, name: &str, scene: &mut Scene) -> Result<Self, SceneError> {
        let Contents { texture, mesh, material } = contents;
        let texture = texture.map(|it| scene.add_texture(it)).transpose()?;
        let mesh = mesh.map(|it| scene.add_mesh(it)).transpose()?;
        let material = material.map(|it| scene.add_material(it.texture(texture))).transpose()?;
        match (material, mesh, texture) {
            (Some(id), ..) => scene.name_material(name, id)?,
            (_, Some(id), _) => scene.name_mesh(name, id)?,
            (.., Some(id)) => scene.name_texture(name, id)?,
            _ => {}
        }
        Ok(Self { texture, mesh, material })
    }

    fn remove(self, scene: &mut Scene) -> Result<(), SceneError> {
        self.material.map_or(Ok(()), |id| scene.remove_material(id))?;
        self.mesh.map_or(Ok(()), |id| scene.remove_mesh(id))?;
        self.texture.map_or(Ok(()), |id| scene.remove_texture(id))
    }
}

/// A name that an effect has asked for.
struct Asset {
    kind: AssetKind,
    name: String,
    /// The first effect file that asked. The search begins beside it.
    effect: PathBuf,
    /// Every path that was tried or read.
    watch: Watch,
    /// The file that the search found.
    source: Option<PathBuf>,
    ids: Ids,
    /// Why the name could not be loaded, the last time that was tried.
    fault: Option<Diagnostic>,
}

impl Asset {
    fn load(&mut self, folders: &[PathBuf], largest_texture: u32, scene: &mut Scene) {
        self.watch = Watch::default();
        let (kind, name) = (self.kind, &*self.name);
        let search = Search::new(kind, &self.effect, folders);
        self.source = search.find(name, &self.watch);
        let Some(path) = &self.source else {
            self.fault = (!generated::names(kind).contains(&name)).then(|| search.explain(name));
            return;
        };
        let loaded = files::read(kind, path, &self.watch, largest_texture).and_then(|contents| {
            let new = Ids::add(contents, name, scene)?;
            Ok(std::mem::replace(&mut self.ids, new).remove(scene)?)
        });
        self.fault = loaded.err().map(|error| {
            let message = format!("cannot load the {kind} `{name}`: {}: {error:#}", path.display());
            Diagnostic::new(Kind::BadAsset, message).hint("export the file again")
        });
    }
}

/// The assets of a stage's effects. Names belong to the scene, so all effects share them.
#[derive(Default)]
pub(crate) struct Art {
    /// Where to look after an effect's own folder.
    folders: Vec<PathBuf>,
    assets: Vec<Asset>,
    /// The longest side of a texture that the device takes, once that is known.
    pub(crate) largest_texture: Option<u32>,
}

impl Art {
    pub(crate) fn new(folders: &[PathBuf]) -> Result<Self> {
        for folder in folders {
            ensure!(folder.is_dir(), "--assets {}: there is no such folder", folder.display());
        }
        Ok(Self { folders: folders.into(), ..Self::default() })
    }

    /// Loads an asset for an effect file, unless that has been tried or no file can hold its kind.
    pub(crate) fn request(&mut self, wanted: &AssetUse, effect: &Path, scene: &mut Scene) {
        if self.find(wanted).is_none() && !search::extensions(wanted.kind).is_empty() {
            let (kind, name, effect) = (wanted.kind, wanted.name.clone(), effect.into());
            let (watch, source, ids, fault) = Default::default();
            let mut asset = Asset { kind, name, effect, watch, source, ids, fault };
            asset.load(&self.folders, self.largest_texture.unwrap_or(u32::MAX), scene);
            self.assets.push(asset);
        }
    }

    /// Loads again whatever has been saved, and says so. It returns whether there was anything.
    pub(crate) fn reload_saved(&mut self, scene: &mut Scene) -> bool {
        let mut any = false;
        for asset in self.assets.iter_mut().filter(|asset| asset.watch.has_changed()) {
            asset.load(&self.folders, self.largest_texture.unwrap_or(u32::MAX), scene);
            if let Asset { fault: None, source: Some(path), .. } = asset {
                eprintln!("reloaded {}", path.display());
            }
            any = true;
        }
        any
    }

    /// What an effect file's author should know about an asset that it has requested.
    pub(crate) fn warning(&self, wanted: &AssetUse, effect: &Path) -> Option<Diagnostic> {
        let asset @ Asset { kind, name, .. } = self.find(wanted)?;
        let clash = || {
            let real = |path: &PathBuf| path.canonicalize().ok();
            let own = Search::new(*kind, effect, &self.folders).find(name, &Watch::default());
            let own = own.filter(|own| real(own) != asset.source.as_ref().and_then(real))?;
            let (own, first) = (own.display(), asset.effect.display());
            let message = format!("{own} is not used: {first} also has a {kind} `{name}`");
            Some(Diagnostic::new(Kind::BadAsset, message).hint("give one of them another name"))
        };
        let others = (asset.effect != effect).then(clash).flatten();
        Some(others.or_else(|| asset.fault.clone())?.at(effect, wanted.line, wanted.column))
    }

    fn find(&self, wanted: &AssetUse) -> Option<&Asset> {
        self.assets.iter().find(|it| it.kind == wanted.kind && it.name == wanted.name)
    }

    /// The meshes that have come from files, by name.
    pub(crate) fn meshes(&self) -> impl Iterator<Item = (&str, MeshId)> {
        self.assets.iter().filter_map(|asset| Some((&*asset.name, asset.ids.mesh?)))
    }
}
