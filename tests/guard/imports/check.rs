//! Works out which module each path leads to, and holds that against the layers.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use crate::paths::{self, Mention};

type Layers<'a> = [(&'a str, &'a [&'a str])];

/// Lists what breaks the `layers` in the `sources`, which are crates' `src` folders under `root`.
pub(crate) fn faults(root: &Path, sources: &[String], layers: &Layers) -> Vec<String> {
    let mut faults = BTreeSet::new();
    for source in sources {
        let mut tree = Tree::default();
        tree.read(root, source, &[]);
        let layers_of = |module: &[String]| {
            let folder = [std::slice::from_ref(source), module].concat().join("/");
            layers.iter().find(|row| row.0 == folder).map_or(&[][..], |row| row.1)
        };
        for (path, module) in &tree.folders {
            let (name, parent) = module.split_last().expect("the root is not listed");
            if position(layers_of(parent), name).is_none() {
                faults.insert(format!("{path} has no layer"));
            }
        }
        for (file, mention) in &tree.mentions {
            let Some(target) = tree.resolve(mention) else { continue };
            let shared = mention.module.iter().zip(&target).take_while(|(a, b)| a == b).count();
            let layers = layers_of(&target[..shared]);
            let [from, to] = [&mention.module, &target].map(|module| {
                let named = module.get(shared).and_then(|name| position(layers, name));
                named.or_else(|| position(layers, "*"))
            });
            if to < from {
                let path = mention.segments.join("::");
                faults.insert(format!("{file} imports {path}, which is above it"));
            }
        }
    }
    for (folder, layers) in layers {
        let names = layers.iter().flat_map(|layer| layer.split(' '));
        for name in names.filter(|&name| name != "*") {
            let path = root.join(folder).join(name);
            if !path.exists() && !path.with_extension("rs").exists() {
                faults.insert(format!("{folder}/{name} has a layer, but does not exist"));
            }
        }
        assert!(position(layers, "*").is_some(), "{folder} has no layer for its other files");
    }
    faults.into_iter().collect()
}

/// The layer that lists `name`, counted from the top.
fn position(layers: &[&str], name: &str) -> Option<usize> {
    layers.iter().position(|layer| layer.split(' ').any(|it| it == name))
}

/// One crate's sources. A module is the list of its names from the crate's root.
#[derive(Default)]
struct Tree {
    /// Every module that is a file or a folder.
    modules: BTreeSet<Vec<String>>,
    /// Those that are folders, each after its path on disk.
    folders: Vec<(String, Vec<String>)>,
    /// Each path in the sources, after the file that it is in.
    mentions: Vec<(String, Mention)>,
}

impl Tree {
    fn read(&mut self, root: &Path, folder: &str, module: &[String]) {
        for entry in fs::read_dir(root.join(folder)).unwrap() {
            let path = entry.unwrap().path();
            let shown = format!("{folder}/{}", path.file_name().unwrap().display());
            let name = path.file_stem().unwrap().display().to_string();
            let child = match &name[..] {
                name if name.ends_with("tests") => continue,
                "lib" | "main" | "mod" => module.to_vec(),
                _ => [module, &[name]].concat(),
            };
            if path.is_dir() {
                let known = self.modules.len();
                self.read(root, &shown, &child);
                // A folder of shaders or of tests alone is no layer.
                if self.modules.len() > known {
                    self.folders.push((shown, child));
                }
            } else if path.extension().is_some_and(|it| it == "rs") {
                let mut found = Vec::new();
                paths::find(fs::read_to_string(path).unwrap().parse().unwrap(), &child, &mut found);
                self.mentions.extend(found.into_iter().map(|mention| (shown.clone(), mention)));
                self.modules.insert(child);
            }
        }
    }

    /// The module that a path leads to, or `None` if it does not start with one of this crate's.
    ///
    /// A name that the path takes from one of the importer's own ancestors, such as `crate::Error`,
    /// is followed to where that ancestor has it from.
    fn resolve(&self, mention: &Mention) -> Option<Vec<String>> {
        let mut at = mention.module.clone();
        for (index, segment) in mention.segments.iter().enumerate() {
            let child = [&at, std::slice::from_ref(segment)].concat();
            match &segment[..] {
                "crate" => at.clear(),
                "super" => _ = at.pop(),
                "self" => {}
                _ if self.modules.contains(&child) => at = child,
                _ if index == 0 => return None,
                _ if at.len() < mention.module.len() && mention.module.starts_with(&at) => {
                    let mut all = self.mentions.iter().map(|(_, mention)| mention);
                    let used = all.find(|it| it.module == at && it.binds.as_ref() == Some(segment));
                    return used.map_or(Some(at), |used| self.resolve(used));
                }
                _ => break,
            }
        }
        Some(at)
    }
}
