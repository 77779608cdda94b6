//! Generates the header, and holds the one in `include/` to it.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

use framewright_tests::hosts::output_of;

use crate::{ROOT, WARNINGS};

/// An `fw_default_` function for each `growing!` line in a folder's sources. It is inline, so the
/// size that it passes is that of the header which the host was compiled with.
fn defaults(folders: &[&str]) -> String {
    let files =
        folders.iter().flat_map(|folder| fs::read_dir(Path::new(ROOT).join(folder)).unwrap());
    let sources: String =
        files.filter_map(|file| fs::read_to_string(file.unwrap().path()).ok()).collect();
    let mut structs: Vec<_> = (sources.lines())
        .filter_map(|line| {
            line.strip_prefix("growing!(")?.strip_suffix(");")?.split_once(", fw_init_")
        })
        .collect();
    structs.sort_unstable();
    structs.into_iter().fold(String::new(), |mut text, (name, short)| {
        writeln!(text, "void fw_init_{short}({name} *target, uint32_t size);").unwrap();
        writeln!(text, "static inline {name} fw_default_{short}(void) {{").unwrap();
        writeln!(text, "    {name} value;\n    fw_init_{short}(&value, sizeof value);").unwrap();
        writeln!(text, "    return value;\n}}\n").unwrap();
        text
    })
}

/// Writes each `wrapper<T> name` as `T name`, with `stars` before the name.
fn unwrap_types(header: &str, wrapper: &str, stars: &str) -> String {
    let opening = format!("{wrapper}<");
    let mut parts = header.split(&opening);
    let start = parts.next().unwrap().to_owned();
    parts.fold(start, |text, part| {
        let (inner, rest) = part.split_once("> ").unwrap();
        let name = inner.trim_end_matches('*');
        format!("{text}{} {}{stars}{rest}", name.trim_end(), &inner[name.len()..])
    })
}

/// Gives each enum a last value, so that it is 32 bits wide for every compiler, and so that C++
/// lets it hold the values of later releases. It also drops cbindgen's conditions on each value.
fn widen_enums(header: &str) -> String {
    let (mut text, mut open) = (String::new(), None);
    for line in header.lines() {
        match open {
            None => open = line.strip_prefix("typedef enum ").and_then(|it| it.strip_suffix(" {")),
            Some(_) if line.starts_with('#') => continue,
            Some(name) if line.starts_with('}') => {
                let words = name.chars().flat_map(|letter| {
                    letter.is_uppercase().then_some('_').into_iter().chain(letter.to_uppercase())
                });
                let prefix: String = words.skip(1).collect();
                writeln!(text, "    {prefix}_MAX_ENUM = 0x7FFFFFFF,").unwrap();
                open = None;
            }
            Some(_) => {}
        }
        writeln!(text, "{line}").unwrap();
    }
    text
}

fn generate() -> String {
    let mut config = cbindgen::Config::from_file(Path::new(ROOT).join("cbindgen.toml")).unwrap();
    config.trailer = Some(format!(
        r#"// Each fw_default_ function gives a struct with its size and its defaults.

#ifdef __cplusplus
extern "C" {{
#endif

{}#if defined(VK_VERSION_1_0)

{}#endif

#ifdef __cplusplus
}}  // extern "C"
#endif
"#,
        defaults(&["src", "src/packet", "src/scene"]),
        defaults(&["src/vulkan"]),
    ));
    let sources =
        cbindgen::Builder::new().with_config(config).with_src(Path::new(ROOT).join("src/lib.rs"));
    let mut bytes = Vec::new();
    sources.generate().unwrap().write(&mut bytes);

    let vulkan = "#endif\n\n#if defined(VK_VERSION_1_0)\n";
    let header = String::from_utf8(bytes).unwrap().replace(vulkan, "\n").replace("struct Fw", "Fw");
    let header = header.replace("typedef Fw", "typedef struct Fw").replace("enum Fw", "Fw");
    let header = header.replace("typedef Fw", "typedef enum Fw");
    // Within its own definition, a struct has no other name yet.
    let header = header.replace("const FwNode *children", "const struct FwNode *children");
    let header = header.replace("Out<Choice<FwStream>>", "Out<FwStream>");
    let header = widen_enums(&unwrap_types(&unwrap_types(&header, "Choice", ""), "Out", "*"));
    // Rust takes objects by shared reference because they lock themselves. To C they are not constant.
    let declared =
        header.lines().filter_map(|it| it.strip_prefix("typedef struct ")?.strip_suffix(';'));
    let objects = declared.filter_map(|it| Some(it.split_once(' ')?.0));
    // No call changes these.
    let is_constant =
        |name: &&str| name.ends_with("Data") || ["FwDetachedContext", "FwComponent"].contains(name);
    objects.filter(|name| !is_constant(name)).fold(header.clone(), |header, name| {
        header.replace(&format!("const {name} *"), &format!("{name} *"))
    })
}

/// Moves what needs Vulkan's types into a header of its own, which includes them.
fn split(whole: &str) -> [(&'static str, String); 2] {
    let (mut core, mut backend, mut is_in_backend) = (String::new(), String::new(), false);
    for line in whole.lines() {
        match line {
            "#if defined(VK_VERSION_1_0)" => is_in_backend = true,
            "#endif" if is_in_backend => {
                is_in_backend = false;
                backend.push('\n');
            }
            _ => writeln!(if is_in_backend { &mut backend } else { &mut core }, "{line}").unwrap(),
        }
    }
    core += "\n#if defined(VK_VERSION_1_0)\n#include \"framewright_vulkan.h\"\n#endif\n";
    let backend = format!(
        r#"// The Vulkan backend of Framewright's C interface. Generated from the Rust sources: do not edit.
// The rules at the top of framewright.h hold here too.

#pragma once

#ifndef VK_VERSION_1_0
#include <vulkan/vulkan.h>
#endif

#include "framewright.h"

#ifdef __cplusplus
extern "C" {{
#endif

{backend}
#ifdef __cplusplus
}}  // extern "C"
#endif
"#
    );
    let tidy = |text: String| {
        let paragraphs =
            text.split("\n\n").map(|it| it.trim_matches('\n')).filter(|it| !it.is_empty());
        paragraphs.collect::<Vec<_>>().join("\n\n") + "\n"
    };
    [("framewright.h", tidy(core)), ("framewright_vulkan.h", tidy(backend))]
}

#[test]
fn header_is_what_the_sources_generate() {
    for (name, generated) in split(&generate()) {
        let path = Path::new(ROOT).join("include").join(name);
        if std::env::var_os("FRAMEWRIGHT_WRITE_HEADER").is_some() {
            fs::write(&path, &generated).unwrap();
        }
        let stored = fs::read_to_string(path).unwrap().replace("\r\n", "\n");
        assert!(
            stored == generated,
            "{name} has drifted; run this with FRAMEWRIGHT_WRITE_HEADER=1"
        );
    }
}

/// Platforms' headers define these, which would replace any name of ours that is spelled the same.
const MACROS: &str = "near far min max small interface pascal hyper IN OUT CONST ERROR OPAQUE DELETE \
    Yield None Status Bool True False Success Always Above emit signals slots check verify require";

/// `./dev package` does the same with the real `windows.h`.
#[test]
fn headers_declare_the_backend_in_any_order_and_after_the_platforms_macros() {
    let (vulkan, core, backend) = ("vulkan/vulkan.h", "framewright.h", "framewright_vulkan.h");
    let wrapper = "framewright.hpp";
    let orders: [&[_]; 6] = [
        &[vulkan, core],
        &[backend],
        &[core, vulkan, backend],
        &[core, backend, vulkan],
        &[core, vulkan, wrapper],
        &[wrapper, backend, vulkan],
    ];
    let source = Path::new(env!("CARGO_TARGET_TMPDIR")).join("order.c");
    for order in orders {
        let mut text = String::new();
        if order.contains(&wrapper) {
            // The standard library is not ours to test.
            text += "#include <cstring>\n#include <initializer_list>\n#include <iterator>\n#include <string_view>\n";
        }
        MACROS.split_whitespace().for_each(|name| writeln!(text, "#define {name} @").unwrap());
        order.iter().for_each(|header| writeln!(text, "#include <{header}>").unwrap());
        fs::write(&source, text + "FwStatus (*destroy)(FwGpu *) = fw_gpu_destroy;\n").unwrap();
        let language =
            if order.contains(&wrapper) { ["-xc++", "-std=c++17"] } else { ["-xc", "-std=c11"] };
        let mut compiler = Command::new("cc");
        compiler
            .current_dir(ROOT)
            .args(WARNINGS)
            .args(language)
            .args(["-fsyntax-only", "-Iinclude"]);
        output_of(compiler.arg(&source));
    }
}

#[test]
fn wrapper_has_an_owner_for_each_object() {
    let read = |name| fs::read_to_string(Path::new(ROOT).join("include").join(name)).unwrap();
    for (header, wrapper) in
        [("framewright.h", "framewright.hpp"), ("framewright_vulkan.h", "framewright_vulkan.hpp")]
    {
        let (declarations, owners) = (read(header), read(wrapper));
        let functions =
            declarations.lines().filter_map(|it| it.strip_prefix("FwStatus ")?.split_once('('));
        for (name, _) in functions.filter(|it| it.0.ends_with("_destroy")) {
            assert!(
                owners.contains(&format!(", {name}>;")),
                "add an Owner for {name} to {wrapper}"
            );
        }
    }
}

/// A later release would put a field in such padding, and read an older host's rubbish from it.
#[test]
fn only_the_transform_which_cannot_grow_ends_in_padding() {
    let mut compiler = Command::new("cc");
    compiler.current_dir(ROOT).env("LC_ALL", "C").args(["-fsyntax-only", "-Wpadded"]);
    compiler.args(["-include", "vulkan/vulkan.h", "-Iinclude", "tests/c/main.c"]);
    let warnings = String::from_utf8(compiler.output().unwrap().stderr).unwrap();
    let padded: Vec<_> = warnings.split("warning:").filter(|it| it.contains("boundary")).collect();
    assert!(matches!(padded[..], [only] if only.contains("FwTransform")), "{padded:#?}");
}
