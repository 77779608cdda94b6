//! Turns an asset's name into the path of a file.

use std::path::{Component, Path, PathBuf};

use framewright::effect::{AssetKind, nearest_name};

use super::generated;
use crate::diagnostics::{Diagnostic, Kind};
use crate::watch::Watch;

/// The files that can hold a kind of asset, in the order in which they are tried.
pub(super) fn extensions(kind: AssetKind) -> &'static [&'static str] {
    match kind {
        AssetKind::Texture => &["png"],
        AssetKind::Mesh => &["gltf", "glb"],
        AssetKind::Material => &["gltf", "glb", "png"],
        _ => &[],
    }
}

/// Windows takes a backslash for a separator and a colon for a drive. They are refused everywhere,
/// so that an effect finds the same files on every system.
fn stays_inside(name: &str) -> bool {
    let descends = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    !name.contains(['\\', ':']) && Path::new(name).components().all(descends)
}

/// The folders in which one effect file's assets of one kind may lie, in order.
pub(super) struct Search {
    kind: AssetKind,
    folders: Vec<PathBuf>,
}

impl Search {
    pub(super) fn new(kind: AssetKind, effect: &Path, others: &[PathBuf]) -> Self {
        let own = effect.parent().unwrap_or(Path::new(""));
        Self { kind, folders: [own.into()].into_iter().chain(others.iter().cloned()).collect() }
    }

    /// The first file that has the name. `watch` gets every path that is tried.
    pub(super) fn find(&self, name: &str, watch: &Watch) -> Option<PathBuf> {
        let mut paths = self.folders.iter().filter(|_| stays_inside(name)).flat_map(|folder| {
            extensions(self.kind).iter().map(move |it| folder.join(format!("{name}.{it}")))
        });
        paths.find(|path| {
            watch.add(path);
            path.is_file()
        })
    }

    /// Says that a name has no file, and what to do about it.
    pub(super) fn explain(&self, name: &str) -> Diagnostic {
        let hint = if !stays_inside(name) {
            "a name cannot leave its folder, or have `\\` or `:`; give other folders with `--assets DIR`"
                .into()
        } else if let Some(nearest) = self.nearest(name) {
            format!("did you mean `{nearest}`?")
        } else {
            let files = extensions(self.kind).iter().map(|it| format!("{name:.64}.{it}"));
            let files = files.collect::<Vec<_>>().join(" or ");
            format!("put {files} beside the effect, or in a folder given with `--assets DIR`")
        };
        Diagnostic::new(Kind::UnknownAsset, format!("unknown {} `{name:.64}`", self.kind))
            .hint(hint)
    }

    fn nearest(&self, name: &str) -> Option<String> {
        let within = &name[..name.rfind('/').map_or(0, |at| at + 1)];
        let mut known = Vec::from_iter(generated::names(self.kind).iter().map(|it| it.to_string()));
        for folder in &self.folders {
            let entries = Path::new(".").join(folder).join(within).read_dir();
            for path in entries.into_iter().flatten().flatten().map(|entry| entry.path()) {
                let file = path.file_name().and_then(|it| it.to_str()).filter(|_| path.is_file());
                let stem = file.and_then(|file| self.without_extension(file));
                known.extend(stem.map(|stem| format!("{within}{stem}")));
            }
        }
        // The hint must not depend on the order of a folder.
        known.sort_unstable();
        let bare = self.without_extension(name).unwrap_or(name);
        nearest_name(bare, known.iter().map(String::as_str)).map(String::from)
    }

    fn without_extension<'a>(&self, file: &'a str) -> Option<&'a str> {
        let (stem, extension) = file.rsplit_once('.')?;
        extensions(self.kind).contains(&extension).then_some(stem)
    }
}
