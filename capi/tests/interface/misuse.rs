//! Runs the programs that give the C interface wrong arguments, and call it out of order.

use std::fmt::Write;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use framewright_tests::hosts::{self, output_of};
use framewright_vulkan::shaders::{compile_wgsl, include};

use crate::{PREFIX, ROOT, compile, valgrind};

/// The list that `wrong_arguments.cpp` includes, made from the installed headers.
static DECLARATIONS: LazyLock<String> = LazyLock::new(|| {
    let read = |name| fs::read_to_string(PREFIX.join("include").join(name)).unwrap();
    let mut list = String::new();
    for line in (read("framewright.h") + &read("framewright_vulkan.h")).lines() {
        match line.split([' ', '(']).collect::<Vec<_>>()[..] {
            ["FwStatus", name, object, ..] if name.ends_with("_destroy") => {
                writeln!(list, "OBJECT({object}, {name})\nCALL({name})").unwrap();
            }
            ["FwStatus", name, ..] => writeln!(list, "CALL({name})").unwrap(),
            ["static", "inline", desc, name, ..] if name.starts_with("fw_default_") => {
                writeln!(list, "DEFAULT({desc}, {name})").unwrap();
            }
            _ => {}
        }
    }
    list
});

fn compile_on_engine(name: &str, setting: &str) -> PathBuf {
    let source = format!("tests/{name}.cpp");
    let engine = "examples/cpp_host/engine.cpp";
    compile(name, "c++", [&source, engine, "-std=c++17", setting, "-lvulkan"])
}

fn wrong_arguments() -> PathBuf {
    fs::write(PREFIX.join("declarations.inc"), &*DECLARATIONS).unwrap();
    compile_on_engine("wrong_arguments", &format!("-I{}", PREFIX.display()))
}

fn backend_misuse() -> PathBuf {
    let test = include::cull_test_wgsl() + "fn fw_keep(id: u32) -> bool { return true; }";
    let words = Vec::from_iter(compile_wgsl(&test, "cull").unwrap().iter().map(u32::to_string));
    compile_on_engine("misuse", &format!("-DKEEP_ALL={}", words.join(",")))
}

/// These answer no for an id that names nothing, or have nothing to undo.
const TAKE_ANY_ID: [&str; 3] =
    ["fw_residency_has_mesh", "fw_residency_has_texture", "fw_instance_unfollow"];

#[test]
fn every_function_answers_null_stale_and_wrong_arguments_with_a_status() {
    let answers = output_of(Command::new(wrong_arguments()).current_dir(&*PREFIX));
    let (ok, null, invalid, version, panic) = ("0", "1", "2", "5", "12");
    let is_wrong = |line: &&str| match line.split(' ').collect::<Vec<_>>()[..] {
        [name, "all", status] => {
            let expected = match name {
                "fw_check_version" => version,
                "fw_scope_wait" | "fw_scope_extend_until" | "fw_scope_cancel" => invalid,
                _ if name == "fw_set_logger" || name.ends_with("_destroy") => ok,
                _ if name.starts_with("fw_unpack_") => ok,
                _ => null,
            };
            status != expected
        }
        [name, "id" | "enum", status] if status == ok => !TAKE_ANY_ID.contains(&name),
        [_, _, status] => status == panic,
        _ => true,
    };
    let wrong: Vec<_> = answers.lines().filter(is_wrong).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");

    let functions = DECLARATIONS.matches("CALL(").count();
    assert!(functions > 300 && answers.matches(" all ").count() == functions);
    // If the plausible arguments were all refused, a wrong one would prove nothing.
    let accepted = answers.lines().filter_map(|line| line.strip_suffix(" plausible 0")).count();
    assert!(accepted > functions * 2 / 3, "only {accepted} of {functions}");
}

#[test]
fn backend_refuses_misuse() {
    hosts::validated(Command::new(backend_misuse()).current_dir(&*PREFIX));
}

#[test]
#[ignore = "a software driver is slow under valgrind; `./dev sanitize` runs it"]
fn every_function_is_clean_under_valgrind() {
    for program in [wrong_arguments(), backend_misuse()] {
        let mut command = valgrind();
        // Rust's handle of the main thread is never freed, and valgrind calls it possibly lost.
        command.args(["--errors-for-leak-kinds=definite", "--show-leak-kinds=definite"]);
        // The driver has been unloaded by the time that leaks are listed.
        command.arg("--keep-debuginfo=yes");
        output_of(command.arg(format!("--suppressions={ROOT}/tests/system.supp")).arg(program));
    }
}
