//! Refuses an import that goes up the order of the folders, so that no circle can form among them.

mod check;
mod paths;

use std::fs;
use std::path::Path;

/// Each folder that has folders in it, with its layers from the top down.
///
/// A layer lists modules, which may import from one another and from the layers after it. `*` stands
/// for the files that are not named, `mod.rs` or `lib.rs` among them. Every folder must be named.
/// Modules called `tests`, and files whose names end in that, are not checked.
#[rustfmt::skip]
const LAYERS: &[(&str, &[&str])] = &[
    ("jobs/src", &["*", "graph", "scope", "detached event_future loops", "executor", "ranking",
        "trace", "threads", "arena error float_mode pool sharing shuffle sync task"]),
    ("shaders/src", &["*", "wgsl", "records", "dirty"]),
    ("runtime/src", &["*", "world", "fx", "particles", "tick", "scene", "effect", "packet",
        "slots", "damage hash id math peak prefetch"]),
    ("runtime/src/particles", &["*", "api", "manager", "batch", "emitter", "plan", "gpu", "vm",
        "renderers", "data"]),
    ("runtime/src/packet", &["* geometry"]),
    ("runtime/src/tick", &["*", "schedule", "queues", "types"]),
    ("runtime/src/effect", &["*", "compiler", "modules", "expression", "compiled", "ir",
        "document"]),
    ("runtime/src/effect/compiler", &["* contacts"]),
    ("vulkan/src", &["*", "headless", "renderer", "culling", "simulation", "particles",
        "assets graphics pyramid", "persistent", "base"]),
    ("capi/src", &["vulkan", "inspect", "packet", "instances", "scene", "*"]),
    ("viewer/src", &["*", "check play", "window", "player", "render_thread", "compositor presenter",
        "demo schedule", "trial", "stage", "effects gallery ground", "art collision", "battle gltf",
        "arguments floor sheet summary", "camera critical_path diagnostics parameters visibility watch"]),
    ("viewer/src/window", &["*", "workbench", "figures gizmo gui orbit playback viewport"]),
    ("benches/src", &["*", "bin", "draw", "fx", "gpu_particles", "jobs", "particles", "ticks", "upload",
        "report"]),
];

#[test]
fn no_import_goes_up() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let crates = fs::read_dir(&root).unwrap().map(|entry| entry.unwrap().file_name());
    let sources = crates.map(|name| format!("{}/src", name.display()));
    let sources: Vec<_> = sources.filter(|source| root.join(source).is_dir()).collect();
    let faults = check::faults(&root, &sources, LAYERS);
    assert!(faults.is_empty(), "\n{}\n\nThe order is in {}.", faults.join("\n"), file!());
}

/// The faults of a small crate, once `text` has been written to its `file`.
fn faults_with(file: &str, text: &str) -> Vec<String> {
    let root = tempfile::tempdir().unwrap();
    let files = [
        ("lib.rs", "pub use high::{High, inner::Deep as Renamed}; pub use low::Low; struct Root;"),
        ("high/mod.rs", "use crate::low::Low; pub struct High;"),
        ("high/inner.rs", "use super::{High, super::Low}; pub struct Deep;"),
        ("low/mod.rs", "pub struct Low;"),
        (file, text),
    ];
    for (file, text) in files {
        let path = root.path().join("src").join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    check::faults(root.path(), &["src".into()], &[("src", &["*", "high", "low"])])
}

#[test]
fn import_that_goes_up_is_found_however_it_is_written() {
    for text in [
        "use crate::high::High;",
        "use crate::{low::Low, high::{self, inner}};",
        "use super::super::high::*;",
        "use crate::High;",
        "use crate::Renamed;",
        "use crate::Root;",
        "use crate::*;",
        "fn f() -> Option<crate::high::High> { None }",
        "fn f() { assert!(crate::high::is_high::<u8>()); }",
        "mod nested { use super::super::super::high; }",
    ] {
        let faults = faults_with("low/file.rs", text);
        assert!(!faults.is_empty(), "`{text}` passes");
        assert!(faults.iter().all(|it| it.starts_with("src/low/file.rs imports")), "{faults:?}");
    }
}

#[test]
fn peers_comments_visibilities_and_tests_are_no_faults() {
    for text in [
        "use super::Low; use crate::Low as Same; use std::high::High;",
        "/// [`crate::high::High`]\nconst TEXT: &str = \"crate::high\";",
        "pub(crate) struct A; pub(in crate::low) struct B;",
        "mod nested { use super::super::Low; }",
        "mod tests { use crate::high::High; }",
    ] {
        assert_eq!(faults_with("low/file.rs", text), [""; 0], "{text}");
    }
    assert_eq!(faults_with("low/tests/mod.rs", "use crate::High;"), [""; 0]);
}

#[test]
fn folder_with_no_place_in_the_order_is_a_fault() {
    assert_eq!(faults_with("new/mod.rs", ""), ["src/new has no layer"]);
    assert_eq!(faults_with("low/new/mod.rs", ""), ["src/low/new has no layer"]);
}
