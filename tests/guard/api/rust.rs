//! The surface of a crate, from its rustdoc JSON. Hidden items are not in it.
//!
//! `public-api` prints each item as a line. Such a line spells a type by the module that defines it,
//! which may be private, so a move would look like a change. Here an item is declared under each of
//! its public paths, and the types within its line lose their modules.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use public_api::{Builder, PublicApi, PublicItem};
use rustdoc_types::{
    Attribute, Crate, GenericBound, Id, Item, ItemEnum, StructKind, Trait, Type, VariantKind,
};

use crate::surface::Surface;
use crate::twins::Member;

/// Traits that the compiler implements, and that a stable program cannot name.
const UNSTABLE_TRAITS: [&str; 3] = ["Freeze", "StructuralPartialEq", "UnsafeUnpin"];

fn read(json: &Path) -> (PublicApi, Crate) {
    let api = Builder::from_rustdoc_json(json).omit_blanket_impls(true);
    let api = api.include_function_parameter_names(false).build().unwrap();
    (api, serde_json::from_slice(&fs::read(json).unwrap()).unwrap())
}

/// A crate's free functions, its types' own methods, its traits' methods and its structs' named fields.
/// `label` stands for the crate.
pub(crate) fn members(json: &Path, label: &str) -> Vec<Member> {
    let (api, krate) = read(json);
    let member = |public: &PublicItem| {
        let (item, parent) = (&krate.index[&public.id()], &krate.index[&public.parent_id()?]);
        let owner = match (&item.inner, &parent.inner) {
            (ItemEnum::Function(_), ItemEnum::Module(_)) => label.to_owned(),
            (ItemEnum::Function(_), ItemEnum::Trait(_)) => {
                format!("{label}::{}", parent.name.as_ref()?)
            }
            (ItemEnum::Function(_), ItemEnum::Impl(block)) if block.trait_.is_none() => {
                let Type::ResolvedPath(path) = &block.for_ else { return None };
                format!("{label}::{}", path.path.rsplit("::").next()?)
            }
            (ItemEnum::StructField(_), ItemEnum::Struct(owner))
                if matches!(owner.kind, StructKind::Plain { .. }) =>
            {
                format!("{label}::{}", parent.name.as_ref()?)
            }
            _ => return None,
        };
        Some((owner, item.name.clone()?))
    };
    api.items().filter_map(member).collect()
}

pub(crate) fn surface(json: &Path) -> Surface {
    let (api, krate) = read(json);
    let mut children = HashMap::<_, Vec<_>>::new();
    for item in api.items() {
        children.entry(item.parent_id()).or_default().push(item);
    }

    let (reader, mut surface) = (Reader { krate: &krate, children }, Surface::default());
    for item in api.items() {
        let parent = item.parent_id().map(|id| &krate.index[&id].inner);
        if let Some(ItemEnum::Module(_)) = parent {
            reader.declare(&mut surface, &public_path(item), item);
        }
    }
    surface
}

/// The path of a module's item, which is the first in its line.
fn public_path(item: &PublicItem) -> String {
    let line = item.to_string();
    let path = line.split(|it| !in_path(it)).find(|word| word.contains("::"));
    path.expect("a module's item has a path").trim_end_matches(':').into()
}

fn in_path(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_' || letter == ':'
}

struct Reader<'a> {
    krate: &'a Crate,
    /// The public items within each item: a type's fields and impls, an impl's methods.
    children: HashMap<Option<Id>, Vec<&'a PublicItem>>,
}

impl Reader<'_> {
    /// Declares `public` and what it holds. `owner` is the public path that leads to it.
    fn declare(&self, surface: &mut Surface, owner: &str, public: &PublicItem) {
        let item = &self.krate.index[&public.id()];
        let line = self.without_modules(&public.to_string());
        let mut children = self.children.get(&Some(item.id)).cloned().unwrap_or_default();
        let mut owner = owner.to_owned();
        match &item.inner {
            // Its items are declared under their own paths.
            ItemEnum::Module(_) => children.clear(),
            ItemEnum::Impl(block) => {
                let Some(implemented) = &block.trait_ else {
                    // The methods count, with the block's bounds, but not which block they are in.
                    let owner = if line.contains('<') { format!("{owner}, {line}") } else { owner };
                    return children.iter().for_each(|it| self.declare(surface, &owner, it));
                };
                let name = implemented.path.rsplit("::").next().unwrap_or_default();
                if block.is_negative || UNSTABLE_TRAITS.contains(&name) {
                    return;
                }
                // The trait decides the signatures of its methods.
                children.retain(|it| !matches!(self.inner(&it.id()), ItemEnum::Function(_)));
            }
            ItemEnum::Variant(_) => owner = format!("{owner}::{}", self.name(&item.id)),
            // A cast and a derived order both show where a variant stands.
            ItemEnum::Enum(it) if it.variants.iter().all(|id| self.is_plain(id)) => {
                for (place, id) in it.variants.iter().enumerate() {
                    surface.declare(format!("{owner}::{} is variant {place}", self.name(id)));
                }
            }
            ItemEnum::Trait(it) if it.is_dyn_compatible => surface.declare(format!("dyn {owner}")),
            _ => {}
        }

        // Each attribute and `const` is a promise of its own, which a later release may add.
        let mut line = &*line.replace("#[non_exhaustive] ", "");
        while let Some((attribute, rest)) = line.split_once("] ").filter(|_| line.starts_with('#'))
        {
            surface.declare(format!("{owner}: {attribute}]"));
            line = rest;
        }
        if let ItemEnum::Function(_) = item.inner {
            surface.declare(format!("{owner}: {}", line.replacen("pub const ", "pub ", 1)));
        }
        // A tuple struct whose only field is private may become any other struct.
        surface.declare(format!("{owner}: {}", line.replace("(_)", "")));
        if let Some(members) = self.closed_members(item) {
            surface.close(owner.clone(), members.iter().map(|id| self.name(id)));
        }
        children.iter().for_each(|child| self.declare(surface, &owner, child));
    }

    /// The members that a program must name to build, match or implement `item`, if it can.
    fn closed_members(&self, item: &Item) -> Option<Vec<Id>> {
        if item.attrs.contains(&Attribute::NonExhaustive) {
            return None;
        }
        match &item.inner {
            ItemEnum::Struct(it) => match &it.kind {
                StructKind::Unit => Some(Vec::new()),
                StructKind::Tuple(fields) => fields.iter().copied().collect(),
                StructKind::Plain { fields, has_stripped_fields } => {
                    (!has_stripped_fields).then(|| fields.clone())
                }
            },
            ItemEnum::Variant(it) => match &it.kind {
                VariantKind::Plain => Some(Vec::new()),
                VariantKind::Tuple(fields) => fields.iter().copied().collect(),
                VariantKind::Struct { fields, has_stripped_fields } => {
                    (!has_stripped_fields).then(|| fields.clone())
                }
            },
            ItemEnum::Enum(it) => (!it.has_stripped_variants).then(|| it.variants.clone()),
            ItemEnum::Trait(it) => (!self.is_sealed(it))
                .then(|| it.items.iter().copied().filter(|id| self.is_required(id)).collect()),
            _ => None,
        }
    }

    /// Whether a supertrait is ours and not public, so that no program can implement it.
    fn is_sealed(&self, item: &Trait) -> bool {
        item.bounds.iter().any(|bound| {
            let GenericBound::TraitBound { trait_, .. } = bound else {
                return false;
            };
            let is_foreign = self.krate.paths.get(&trait_.id).is_some_and(|it| it.crate_id != 0);
            !is_foreign && !self.children.values().flatten().any(|it| it.id() == trait_.id)
        })
    }

    fn is_plain(&self, variant: &Id) -> bool {
        matches!(self.inner(variant), ItemEnum::Variant(it) if it.kind == VariantKind::Plain)
    }

    fn is_required(&self, member: &Id) -> bool {
        match self.inner(member) {
            ItemEnum::Function(function) => !function.has_body,
            ItemEnum::AssocConst { value, .. } => value.is_none(),
            _ => true,
        }
    }

    fn inner(&self, id: &Id) -> &ItemEnum {
        &self.krate.index[id].inner
    }

    fn name(&self, id: &Id) -> String {
        self.krate.index[id].name.clone().unwrap_or_default()
    }

    /// Drops the modules from each path in `line`. Another project's path keeps its crate.
    fn without_modules(&self, line: &str) -> String {
        let is_foreign = |name: &str| {
            !name.starts_with("framewright")
                && self.krate.external_crates.values().any(|it| it.name == name)
        };
        let shorten = |mut path: &str| {
            let krate = path.split_once("::").map(|it| it.0).filter(|it| is_foreign(it));
            while let Some((module, rest)) = path.split_once("::")
                && module.starts_with(char::is_lowercase)
            {
                path = rest;
            }
            krate.map_or(path.into(), |krate| format!("{krate}::{path}"))
        };
        line.split_inclusive(|it| !in_path(it)).map(shorten).collect()
    }
}

#[test]
fn crate_may_gain_and_move_items_but_not_change_them() {
    let source = "
        mod inner { #[derive(Clone)] pub struct Id(u32); }
        pub use inner::Id;
        mod private { pub trait Sealed {} }
        pub mod scene {
            #[non_exhaustive] pub struct Desc { pub layers: u32, }
            pub struct Point { pub x: f32, }
            pub enum Filter { Near, Far { scale: f32, }, }
            #[non_exhaustive] pub enum Error { Stale, }
            pub trait Host { fn run(&self); }
            pub trait Ours: crate::private::Sealed { fn own(&self); }
            pub struct Scene { count: usize }
            impl Scene {
                pub fn add(&mut self, desc: Desc) -> Option<crate::Id> { None }
                pub const fn empty() {}
            }
        }
    ";
    let compatible = [
        ("inner", "moved"),
        ("pub use inner::Id;", "pub use inner::Id; pub use scene::Desc; pub fn more() {}"),
        ("pub struct Id(u32);", "pub struct Id { index: u32 }"),
        ("pub layers: u32,", "pub layers: u32, pub more: bool,"),
        ("Stale,", "Stale, Full,"),
        ("fn run(&self);", "fn run(&self); fn stop(&self) {}"),
        ("fn own(&self);", "fn own(&self); fn more(&self);"),
        ("pub fn add(&mut self, desc", "} impl Scene { pub const fn add(&mut self, it"),
    ];
    let breaking = [
        ("pub fn add", "#[doc(hidden)] pub fn add"),
        ("pub use inner::Id;", "use inner::Id; pub mod ids { pub use crate::inner::Id; }"),
        ("desc: Desc", "desc: &Desc"),
        ("const fn", "fn"),
        ("#[derive(Clone)]", ""),
        ("count: usize", "count: std::rc::Rc<usize>"),
        ("layers: u32", "layers: u64"),
        ("pub x: f32,", "pub x: f32, pub y: f32,"),
        ("pub x: f32,", "pub x: f32, y: f32,"),
        ("pub struct Point", "#[non_exhaustive] pub struct Point"),
        ("Near,", "Near, Middle,"),
        ("Stale,", "Full, Stale,"),
        ("scale: f32,", "scale: f32, bias: f32,"),
        ("fn run(&self);", "fn run(&self); fn stop(&self);"),
        ("fn run(&self);", "fn run(&self); fn each<T>(&self) {}"),
    ];
    let read = |source: &str| {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("sample.rs"), source).unwrap();
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/api/rustdoc-json.sh");
        let mut rustdoc = std::process::Command::new(script);
        rustdoc.current_dir(&folder).args(["--edition=2024", "-Awarnings", "sample.rs"]);
        assert!(rustdoc.status().unwrap().success(), "{source}");
        surface(&folder.path().join("doc/sample.json"))
    };
    crate::surface::assert_verdicts(read, source, &compatible, &breaking);
}
