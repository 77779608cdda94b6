//! Uses the C interface as a host would: installed, and found through pkg-config or CMake.

mod header;
mod misuse;

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use framewright_tests::hosts::{self, output_of};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const WARNINGS: [&str; 6] = [
    "-Wall",
    "-Wextra",
    "-Wpedantic",
    "-Werror",
    "-Wno-unused-parameter",
    "-Wno-missing-field-initializers",
];

/// The libraries that Cargo built for this test, installed by CMake and then moved.
static PREFIX: LazyLock<PathBuf> = LazyLock::new(|| {
    let (build, installed, moved) = (scratch("package"), scratch("installed"), scratch("moved"));
    let libraries = std::env::current_exe().unwrap().with_file_name("");
    let mut configure = cmake(ROOT.as_ref(), &build, "FRAMEWRIGHT_PREBUILT", &libraries);
    output_of(configure.arg("-DCMAKE_INSTALL_LIBDIR=lib"));
    output_of(Command::new("cmake").arg("--install").arg(build).arg("--prefix").arg(&installed));
    fs::rename(installed, &moved).unwrap();
    moved
});

/// A path at which there is nothing.
fn scratch(name: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("capi").join(name);
    _ = fs::remove_dir_all(&path);
    path
}

fn cmake(source: &Path, build: &Path, setting: &str, value: &Path) -> Command {
    let mut command = Command::new("cmake");
    command.arg("-S").arg(source).arg("-B").arg(build);
    command.arg(format!("-D{setting}={}", value.display()));
    command
}

fn pkg_config(arguments: &[&str]) -> String {
    let mut command = Command::new("pkg-config");
    command.env("PKG_CONFIG_PATH", PREFIX.join("lib/pkgconfig"));
    output_of(command.args(arguments).arg("framewright"))
}

/// Builds a program on the shared library.
fn compile(
    name: &str,
    compiler: &str,
    arguments: impl IntoIterator<Item: AsRef<OsStr>>,
) -> PathBuf {
    let program = PREFIX.join(name);
    let mut command = Command::new(compiler);
    command.current_dir(ROOT).args(WARNINGS).args(arguments).args(["-g", "-pthread", "-o"]);
    command.arg(&program).args(pkg_config(&["--cflags", "--libs"]).split_whitespace());
    output_of(command.arg(format!("-Wl,-rpath,{}/lib", PREFIX.display())));
    program
}

#[test]
fn package_has_the_crates_version_and_the_shader_includes() {
    assert_eq!(pkg_config(&["--modversion"]).trim(), env!("CARGO_PKG_VERSION"));
    assert!(PREFIX.join("share/framewright/shaders/framewright.glsl").exists());
}

#[test]
fn package_knows_the_toolchains_of_other_platforms() {
    let source = Path::new(ROOT).join("tests/platforms");
    output_of(Command::new("cmake").arg("-S").arg(source).arg("-B").arg(scratch("platforms")));
}

#[test]
fn c_tests_pass_and_are_clean_under_valgrind() {
    let files = fs::read_dir(Path::new(ROOT).join("tests/c")).unwrap().map(|it| it.unwrap().path());
    let sources = files.filter(|file| file.extension() == Some("c".as_ref()));
    let program = compile("tests", "cc", sources.chain(["-std=c11".into()]));
    check_under_valgrind(&program);
}

/// The recipe for other coordinates is compiled as the manual has it.
#[test]
fn cpp_wrapper_and_the_manuals_recipe_pass_their_tests_under_valgrind() {
    let manual = fs::read_to_string(Path::new(ROOT).join("../docs/cpp.md")).unwrap();
    let recipe = manual.split("```").find(|it| it.starts_with("cpp\n// coordinates.hpp")).unwrap();
    fs::write(PREFIX.join("coordinates.hpp"), &recipe[3..]).unwrap();
    let folder = format!("-I{}", PREFIX.display());
    let arguments = ["tests/wrapper.cpp", "-std=c++17", "-fno-exceptions", "-fno-rtti", &folder];
    check_under_valgrind(&compile("wrapper", "c++", arguments));
}

#[test]
fn the_manuals_first_programs_run() {
    for (language, compiler, standard) in [("c", "cc", "-std=c11"), ("cpp", "c++", "-std=c++17")] {
        let page = Path::new(ROOT).join(format!("../docs/{language}.md"));
        let manual = fs::read_to_string(page).unwrap();
        let source = PREFIX.join(format!("first.{language}"));
        fs::write(&source, &manual.split("```").nth(1).unwrap()[language.len()..]).unwrap();
        let program = compile("first", compiler, [source, standard.into()]);
        output_of(&mut Command::new(program));
    }
}

fn check_under_valgrind(program: &Path) {
    output_of(Command::new(program).current_dir(&*PREFIX));
    output_of(valgrind().arg(program));
}

fn valgrind() -> Command {
    let mut valgrind = Command::new("valgrind");
    valgrind.args(["-q", "--error-exitcode=9", "--leak-check=full", "--fair-sched=yes"]);
    valgrind.current_dir(&*PREFIX);
    valgrind
}

#[test]
#[ignore = "the limits are for the workspace's own `dev` profile; `./dev test` runs it"]
fn calls_need_no_more_stack_than_the_manual_says() {
    let files = fs::read_dir(Path::new(ROOT).join("../runtime/effects")).unwrap();
    let effects =
        files.map(|it| it.unwrap().path()).filter(|it| it.extension() == Some("ron".as_ref()));
    let program = compile("stack", "cc", ["tests/stack.c", "-std=c11"]);
    let measured = output_of(Command::new(program).args(effects));
    let manual = fs::read_to_string(Path::new(ROOT).join("../docs/c.md")).unwrap();
    assert_eq!(measured.lines().count(), 7);
    for (name, bytes) in measured.lines().map(|line| line.split_once(' ').unwrap()) {
        let row = manual.lines().find(|row| row.starts_with(&format!("| `{name}` |"))).expect(name);
        let kib: usize = row.rsplit('|').nth(1).unwrap().trim().parse().unwrap();
        assert!(bytes.parse::<usize>().unwrap() <= kib << 10, "{name} needs {bytes} bytes");
    }
}

/// Each folder has a release's header, and a host that includes it from there.
#[test]
fn hosts_built_with_released_headers_still_work() {
    let releases = fs::read_dir(Path::new(ROOT).join("tests/released")).unwrap();
    for folder in releases.map(|it| it.unwrap().path()) {
        // The host does not call every function, so a table of their addresses is linked in too.
        let header = fs::read_to_string(folder.join("framewright.h")).unwrap();
        let declarations = header.lines().filter(|line| line.starts_with(['F', 'v', 'c']));
        let names =
            declarations.filter_map(|line| line.split_once('(')?.0.rsplit([' ', '*']).next());
        let names: Vec<_> = names.collect();
        assert!(names.len() > 130);
        let (table, prototypes, all) =
            (PREFIX.join("table.c"), names.join("(void), "), names.join(", "));
        fs::write(&table, format!("void {prototypes}(void);\nvoid (*all[])(void) = {{{all}}};\n"))
            .unwrap();
        let host = compile("released", "cc", [folder.join("host.c"), table, "-std=c11".into()]);
        output_of(&mut Command::new(host));
    }
}

#[test]
fn cpp_host_built_by_cmake_draws_the_stage_under_validation() {
    let (source, build) = (Path::new(ROOT).join("examples/cpp_host"), scratch("host"));
    let mut configure = cmake(&source, &build, "CMAKE_PREFIX_PATH", &PREFIX);
    output_of(configure.env("CXXFLAGS", WARNINGS.join(" ")));
    output_of(Command::new("cmake").arg("--build").arg(&build));
    hosts::check(&build.join("cpp_host"), &build.join("frame.ppm"));
}

#[test]
fn opengl_host_links_no_vulkan_and_draws_what_the_backend_does() {
    let (source, build) = (Path::new(ROOT).join("examples/gl_host"), scratch("gl_host"));
    let [host, drawn, reference] = ["gl_host", "gl.ppm", "vulkan.ppm"].map(|it| build.join(it));
    let mut configure = cmake(&source, &build, "CMAKE_PREFIX_PATH", &PREFIX);
    output_of(configure.env("CXXFLAGS", WARNINGS.join(" ")));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let backend = compile("gl_reference", "c++", ["tests/gl_reference.cpp", "-std=c++17"]);
            output_of(Command::new(backend).arg(&reference));
        });
        output_of(Command::new("cmake").arg("--build").arg(&build));
        output_of(Command::new(&host).arg(&drawn));
    });
    let libraries = output_of(Command::new("ldd").arg(host));
    assert!(libraries.contains("libEGL") && !libraries.contains("libvulkan"), "{libraries}");
    hosts::assert_alike(&drawn, &reference);
}
