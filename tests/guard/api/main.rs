//! `api CURRENT RELEASE...` fails if CURRENT breaks a program that was written against a RELEASE,
//! or has a Rust function or field that `capi/twins.txt` does not account for.
//!
//! Each argument is a folder that `run.sh` has filled with the crates' rustdoc JSON, the C header
//! and the shader includes. Every file is read into a [`Surface`], and compared with the file of the
//! same name.
//!
//! | In | It refuses | It allows |
//! |---|---|---|
//! | The four library crates | A public path, signature, field, variant or trait impl that is gone or changed, `Send` and `Sync` included. A new member of an exhaustive struct or enum. A new order of an enum that has no fields. A new required method of a trait that hosts implement. | New items. Growth of what is `#[non_exhaustive]`. A move between private modules. Any change to hidden items. |
//! | The C header | A function, field, enum value or macro that is gone or changed. Growth of a struct that has no `size`, or that another holds by value. | New declarations. New fields at the end of a struct with a `size`. |
//! | The shader includes | An `fw_` function that is gone or changed, or a field of a struct that one takes or returns | New functions. Any change to the records. |
//!
//! It compares text, so it also refuses some harmless changes, such as a renamed lifetime or a looser
//! bound. It does not see the values of Rust constants, the versions of glam and ash, or any behaviour.

mod c;
mod declarations;
mod rust;
mod shaders;
mod surface;
mod twins;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use surface::Surface;

/// A header, with the backend's in the place where it includes that.
fn with_backend(header: &Path) -> String {
    let backend = fs::read_to_string(header.with_file_name("framewright_vulkan.h"));
    let backend = backend.unwrap_or_default().replace("#pragma once", "");
    fs::read_to_string(header).unwrap().replace("#include \"framewright_vulkan.h\"", &backend)
}

fn read(file: &Path) -> Surface {
    if !file.exists() {
        return Surface::default();
    }
    let text = || fs::read_to_string(file).unwrap();
    match file.extension().and_then(|it| it.to_str()) {
        Some("json") => rust::surface(file),
        Some("h") => c::surface(&with_backend(file)),
        Some("wgsl" | "glsl" | "hlsl") => shaders::surface(&text()),
        _ => panic!("{} is in no language that this check reads", file.display()),
    }
}

/// Whether each Rust function and field has a twin in C, or a reason to have none.
fn has_twins(current: &Path) -> bool {
    let crates =
        [("", "runtime"), ("_jobs", "jobs"), ("_shaders", "shaders"), ("_vulkan", "vulkan")];
    let read =
        |(suffix, label)| rust::members(&current.join(format!("framewright{suffix}.json")), label);
    let members: BTreeSet<_> = crates.into_iter().flat_map(read).collect();
    let table = fs::read_to_string(current.join("twins.txt")).unwrap();
    let faults = twins::faults(&members, &with_backend(&current.join("framewright.h")), &table);
    match faults.is_empty() {
        true => println!(
            "all {} Rust functions and fields have a twin in C, or a reason",
            members.len()
        ),
        false => println!("Rust and C DIFFER:\n  {}", faults.join("\n  ")),
    }
    faults.is_empty()
}

fn main() -> ExitCode {
    let folders: Vec<_> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [current, releases @ ..] = &folders[..] else { panic!("usage: api CURRENT RELEASE...") };
    assert!(!releases.is_empty(), "there is no release to compare with");

    let mut code = if has_twins(current) { ExitCode::SUCCESS } else { ExitCode::FAILURE };
    for release in releases {
        let version = release.file_name().unwrap().display();
        let mut files: Vec<_> =
            fs::read_dir(release).unwrap().map(|file| file.unwrap().file_name()).collect();
        files.sort();
        for file in files {
            let (released, name) = (read(&release.join(&file)), file.display());
            assert!(released.len() > 0, "nothing was found in {name} of {version}");
            let breaks = released.breaks_in(&read(&current.join(&file)));
            if breaks.is_empty() {
                println!("{name} keeps all {} declarations of {version}", released.len());
            } else {
                println!("{name} BREAKS {version}:\n  {}", breaks.join("\n  "));
                code = ExitCode::FAILURE;
            }
        }
    }
    code
}
