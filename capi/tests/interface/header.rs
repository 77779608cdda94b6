//! Generates the header, and holds the one in `include/` to it.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use crate::ROOT;

/// Rust takes these by shared reference because they lock themselves. To C they are not constant.
const OBJECTS: [&str; 8] =
    ["Scheduler", "Graph", "Event", "World", "Packet", "Gpu", "Renderer", "Pass"];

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
        defaults(&["src", "src/scene"]),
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
    OBJECTS.iter().fold(header, |header, name| {
        header.replace(&format!("const Fw{name} *"), &format!("Fw{name} *"))
    })
}

#[test]
fn header_is_what_the_sources_generate() {
    let (path, generated) = (Path::new(ROOT).join("include/framewright.h"), generate());
    if std::env::var_os("FRAMEWRIGHT_WRITE_HEADER").is_some() {
        fs::write(&path, &generated).unwrap();
    }
    let stored = fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    assert!(
        stored == generated,
        "the header has drifted; run this with FRAMEWRIGHT_WRITE_HEADER=1"
    );
}
